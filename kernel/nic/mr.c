// SPDX-License-Identifier: GPL-2.0
/* Memory regions: a user's, the kernel's DMA key, and fast registration. */
#include <rdma/ib_umem.h>

#include "kernel/nic/mr.h"

/* Asking for huge pages or for relaxed ordering is only a hint. */
#define SUPPORTED_ACCESS	(IB_ACCESS_LOCAL_WRITE | SPX_ACCESS_REMOTE | IB_ACCESS_MW_BIND | \
				 IB_ACCESS_HUGETLB | IB_ACCESS_ON_DEMAND | IB_ACCESS_OPTIONAL)

static struct spx_ib_mr *to_spx_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct spx_ib_mr, ibmr);
}

static struct spx_ib_mr *new_mr(struct ib_pd *pd, u64 start, u64 length, u32 access)
{
	struct spx_ib_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);

	if (mr)
		mr->region = (struct spx_ib_region) {
			.pd = pd,
			.start = start,
			.length = length,
			.access = access,
			.page_shift = PAGE_SHIFT,
		};
	return mr;
}

static void free_mr(struct spx_ib_mr *mr)
{
	ib_umem_release(mr->umem);
	spx_paging_destroy(mr->region.paging);
	kvfree(mr->region.pages);
	spx_charge_release(&mr->charge);
	kfree(mr);
}

static int alloc_page_list(struct spx_ib_mr *mr, size_t count)
{
	mr->region.pages = kvmalloc_array(count, sizeof(*mr->region.pages), SPX_IB_GFP);
	return mr->region.pages ? 0 : -ENOMEM;
}

/* Gives @mr a key, unless making it has ended in @err. On failure, frees it. */
static struct ib_mr *publish_mr(struct spx_ib_mr *mr, int err)
{
	if (!err)
		err = spx_ib_key_add(&mr->region);
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.lkey = mr->region.key;
	mr->ibmr.rkey = mr->region.key;
	return &mr->ibmr;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct spx_ib_mr *mr = new_mr(pd, 0, U64_MAX, access | SPX_ACCESS_LOCAL_READ);

	return mr ? publish_mr(mr, 0) : ERR_PTR(-ENOMEM);
}

/* A huge page is listed as its small ones, so that one shift finds any address. */
static int pin_pages(struct spx_ib_mr *mr, u64 user_address, int access)
{
	struct spx_ib_region *region = &mr->region;
	struct sg_page_iter iter;
	struct ib_umem *umem;
	size_t count = 0;

	umem = ib_umem_get(region->pd->device, user_address, region->length, access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;

	if (alloc_page_list(mr, PFN_UP(offset_in_page(user_address) + region->length)))
		return -ENOMEM;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		region->pages[count++] = page_address(sg_page_iter_page(&iter));
	return 0;
}

static int watch_pages(struct spx_ib_region *region, u64 user_address)
{
	struct spx_paging *paging;

	/* This is how a program asks for all of its address space. */
	if (!user_address && region->length == U64_MAX)
		region->length = TASK_SIZE;
	if (user_address > TASK_SIZE || region->length > TASK_SIZE - user_address)
		return -EINVAL;

	paging = spx_paging_create(user_address & PAGE_MASK,
				   PAGE_ALIGN(offset_in_page(user_address) + region->length));
	if (IS_ERR(paging))
		return PTR_ERR(paging);
	region->paging = paging;
	return 0;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 user_address, u64 length, u64 start,
				 int access, struct ib_udata *udata)
{
	struct spx_ib_mr *mr;

	if (access & ~SUPPORTED_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	if (!length || start + length - 1 < start)
		return ERR_PTR(-EINVAL);

	mr = new_mr(pd, start, length, access | SPX_ACCESS_LOCAL_READ);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->region.page_origin = start - offset_in_page(user_address);
	if (spx_charge_take(&mr->charge, sizeof(*mr)))
		return publish_mr(mr, -ENOMEM);
	if (access & IB_ACCESS_ON_DEMAND)
		return publish_mr(mr, watch_pages(&mr->region, user_address));
	return publish_mr(mr, pin_pages(mr, user_address, access));
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct spx_core *core = to_spx_dev(ibmr->device)->core;
	struct spx_ib_mr *mr = to_spx_mr(ibmr);
	bool has_windows;

	spx_core_lock(core);
	has_windows = mr->windows;
	if (!has_windows)
		spx_ib_key_remove(&mr->region);
	spx_core_unlock(core);
	if (has_windows)
		return -EBUSY;

	free_mr(mr);
	return 0;
}

/* Fast registration */

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct spx_ib_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > SPX_IB_MAX_FAST_PAGES)
		return ERR_PTR(-EINVAL);

	mr = new_mr(pd, 0, 0, 0);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->region.kind = SPX_REGION_FAST;
	mr->max_pages = max_pages;
	err = alloc_page_list(mr, 2 * max_pages);
	if (!err)
		mr->mapped = mr->region.pages + max_pages;
	return publish_mr(mr, err);
}

/* With no DMA device, the core's DMA addresses are the kernel's own. */
static int map_page(struct ib_mr *ibmr, u64 address)
{
	struct spx_ib_mr *mr = to_spx_mr(ibmr);

	if (mr->mapped_count == mr->max_pages)
		return -ENOMEM;
	mr->mapped[mr->mapped_count++] = (void *)address;
	return 0;
}

static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *list, int count, unsigned int *offset)
{
	to_spx_mr(ibmr)->mapped_count = 0;
	return ib_sg_to_pages(ibmr, list, count, offset, map_page);
}

/* Puts what was last mapped under the new key. False unless the region is free. Needs the lock. */
bool spx_ib_register_fast(const struct ib_qp *ibqp, const struct spx_ib_binding *binding)
{
	struct spx_ib_region *region = spx_ib_key_find(ibqp->pd, binding->key);
	const struct spx_ib_mr *mr;
	u64 count;

	if (!region || region->kind != SPX_REGION_FAST || region->access)
		return false;
	mr = spx_ib_region_mr(region);
	count = READ_ONCE(mr->mapped_count);
	if (!count)
		return false;

	region->start = mr->ibmr.iova;
	region->length = mr->ibmr.length;
	region->page_shift = ilog2(mr->ibmr.page_size);
	region->page_origin = region->start & ~(BIT_ULL(region->page_shift) - 1);
	if (region->start - region->page_origin + region->length > count << region->page_shift)
		return false;

	memcpy(region->pages, mr->mapped, count * sizeof(*region->pages));
	region->key = binding->key;
	region->access = binding->access | SPX_ACCESS_LOCAL_READ;
	return true;
}

const struct ib_device_ops spx_ib_mr_ops = {
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	.alloc_mr = alloc_mr,
	.map_mr_sg = map_mr_sg,
};
