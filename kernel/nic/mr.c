// SPDX-License-Identifier: GPL-2.0
/* Memory regions and their keys. */
#include <linux/random.h>
#include <rdma/ib_umem.h>

#include "kernel/nic/mr.h"

#define FIRST_SLOT_COUNT	16

/* Asking for huge pages or for relaxed ordering is only a hint. */
#define SUPPORTED_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC | \
				 IB_ACCESS_MW_BIND | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

static int resize_keys(struct spx_ib_keys *keys, u32 slot_count)
{
	struct spx_ib_keys resized = { .mask = slot_count - 1, .count = keys->count };

	resized.slots = kvcalloc(slot_count, sizeof(*resized.slots), GFP_KERNEL);
	if (!resized.slots)
		return -ENOMEM;

	/* Keys that differ under the old mask differ under the wider one too. */
	for (u32 i = 0; keys->count && i <= keys->mask; i++) {
		if (keys->slots[i])
			*spx_ib_key_slot(&resized, keys->slots[i]->key) = keys->slots[i];
	}
	kvfree(keys->slots);
	*keys = resized;
	return 0;
}

int spx_ib_keys_init(struct spx_ib_keys *keys)
{
	return resize_keys(keys, FIRST_SLOT_COUNT);
}

void spx_ib_keys_destroy(struct spx_ib_keys *keys)
{
	kvfree(keys->slots);
}

/*
 * All 32 bits of a key are random. Drawing until one falls in a free slot takes
 * two tries on average at worst, and spares lookups any probing.
 */
static int add_key(struct spx_ib_keys *keys, struct spx_ib_mr *mr)
{
	if (keys->count == SPX_IB_MAX_MR)
		return -ENOMEM;
	if (keys->count > keys->mask / 2 && resize_keys(keys, 2 * (keys->mask + 1)))
		return -ENOMEM;

	/* Programs use 0 for "no key". */
	do {
		mr->key = get_random_u32();
	} while (!(mr->key >> SPX_KEY_SLOT_SHIFT) || *spx_ib_key_slot(keys, mr->key));

	*spx_ib_key_slot(keys, mr->key) = mr;
	keys->count++;
	return 0;
}

static void free_mr(struct spx_ib_mr *mr)
{
	ib_umem_release(mr->umem);
	kvfree(mr->pages);
	kfree(mr);
}

static struct spx_ib_mr *alloc_mr(struct ib_pd *pd, u64 start, u64 length, int access)
{
	struct spx_ib_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);

	if (!mr)
		return NULL;
	mr->pd = pd;
	mr->start = start;
	mr->length = length;
	mr->access = access;
	return mr;
}

/* Gives @mr a key, or frees it. */
static struct ib_mr *publish_mr(struct spx_ib_mr *mr)
{
	struct spx_ib_dev *dev = to_spx_dev(mr->pd->device);
	int err;

	spx_core_lock(dev->core);
	err = add_key(&dev->keys, mr);
	spx_core_unlock(dev->core);
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.lkey = mr->key;
	mr->ibmr.rkey = mr->key;
	return &mr->ibmr;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct spx_ib_mr *mr = alloc_mr(pd, 0, U64_MAX, access);

	return mr ? publish_mr(mr) : ERR_PTR(-ENOMEM);
}

/* A huge page is listed as its small ones, so that one shift finds any address. */
static int pin_pages(struct spx_ib_mr *mr, u64 user_address)
{
	struct sg_page_iter iter;
	struct ib_umem *umem;
	size_t count;

	umem = ib_umem_get(mr->pd->device, user_address, mr->length, mr->access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;
	mr->page_origin = mr->start - offset_in_page(user_address);

	count = DIV_ROUND_UP(offset_in_page(user_address) + mr->length, PAGE_SIZE);
	mr->pages = kvmalloc_array(count, sizeof(*mr->pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!mr->pages)
		return -ENOMEM;

	count = 0;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[count++] = page_address(sg_page_iter_page(&iter));
	return 0;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 user_address, u64 length, u64 start,
				 int access, struct ib_udata *udata)
{
	struct spx_ib_mr *mr;
	int err;

	if (access & ~SUPPORTED_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	if (!length || start + length - 1 < start)
		return ERR_PTR(-EINVAL);

	mr = alloc_mr(pd, start, length, access);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	err = pin_pages(mr, user_address);
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}
	return publish_mr(mr);
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct spx_ib_mr *mr = container_of(ibmr, struct spx_ib_mr, ibmr);
	struct spx_ib_dev *dev = to_spx_dev(ibmr->device);

	spx_core_lock(dev->core);
	*spx_ib_key_slot(&dev->keys, mr->key) = NULL;
	dev->keys.count--;
	spx_core_unlock(dev->core);

	free_mr(mr);
	return 0;
}

const struct ib_device_ops spx_ib_mr_ops = {
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
};
