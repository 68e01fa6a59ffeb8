// SPDX-License-Identifier: GPL-2.0
/* Memory windows of types 1 and 2B. A bound window borrows its region's pages. */
#include "kernel/nic/mr.h"

#define KEY_LOW_BYTE	GENMASK(SPX_KEY_SLOT_SHIFT - 1, 0)

struct spx_ib_mw {
	struct ib_mw ibmw;
	struct spx_ib_region region;
	struct spx_ib_mr *mr;		/* NULL unless bound */
	struct spx_charge charge;
};

static struct spx_ib_mw *to_mw(struct spx_ib_region *window)
{
	return container_of(window, struct spx_ib_mw, region);
}

/* Needs the lock. */
void spx_ib_unbind_window(struct spx_ib_region *window)
{
	struct spx_ib_mw *mw = to_mw(window);

	if (mw->mr)
		mw->mr->windows--;
	mw->mr = NULL;
	window->access = 0;
	window->qpn = 0;
}

/* The memory that @binding may open a window on, or NULL. */
static struct spx_ib_mr *find_memory(const struct ib_pd *pd, const struct spx_ib_binding *binding)
{
	struct spx_ib_region *region = spx_ib_key_find(pd, binding->region_key);
	u32 needed = IB_ACCESS_MW_BIND;

	if (binding->access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		needed |= IB_ACCESS_LOCAL_WRITE;
	if (!region || region->kind != SPX_REGION_FIXED || region->key != binding->region_key ||
	    needed & ~region->access ||
	    !spx_ib_region_covers(region, binding->start, binding->length))
		return NULL;
	return spx_ib_region_mr(region);
}

/* Type 1 is rebound at will, and closed by a length of 0. Type 2 is invalidated first. */
static bool may_bind(struct spx_ib_region *window, const struct spx_ib_binding *binding)
{
	if (window->kind == SPX_REGION_WINDOW_1)
		return !(binding->access & IB_ZERO_BASED);
	return window->kind == SPX_REGION_WINDOW_2 && !to_mw(window)->mr && binding->length;
}

/* False, with nothing changed, if the bind is not allowed. Needs the lock. */
bool spx_ib_bind_window(const struct ib_qp *ibqp, const struct spx_ib_binding *binding)
{
	struct spx_ib_region *window = spx_ib_key_find(ibqp->pd, binding->window_key);
	struct spx_ib_mr *mr = binding->length ? find_memory(ibqp->pd, binding) : NULL;

	if (!window || !may_bind(window, binding) || (binding->length && !mr))
		return false;

	spx_ib_unbind_window(window);
	window->key = (window->key & ~KEY_LOW_BYTE) | (binding->key & KEY_LOW_BYTE);
	if (!mr)
		return true;

	to_mw(window)->mr = mr;
	mr->windows++;
	window->access = binding->access & SPX_ACCESS_REMOTE;
	window->start = binding->access & IB_ZERO_BASED ? 0 : binding->start;
	window->length = binding->length;
	window->page_origin = mr->region.page_origin - (binding->start - window->start);
	window->page_shift = mr->region.page_shift;
	window->pages = mr->region.pages;
	window->paging = mr->region.paging;
	if (window->kind == SPX_REGION_WINDOW_2)
		window->qpn = ibqp->qp_num;
	return true;
}

static int alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct spx_ib_mw *mw = container_of(ibmw, struct spx_ib_mw, ibmw);
	struct spx_ib_region *window = &mw->region;
	int err;

	window->pd = ibmw->pd;
	window->kind = ibmw->type == IB_MW_TYPE_1 ? SPX_REGION_WINDOW_1 : SPX_REGION_WINDOW_2;
	err = spx_charge_take(&mw->charge, sizeof(*mw)) ?: spx_ib_key_add(window);
	if (err)
		spx_charge_release(&mw->charge);
	ibmw->rkey = window->key;
	return err;
}

static int dealloc_mw(struct ib_mw *ibmw)
{
	struct spx_ib_region *window = &container_of(ibmw, struct spx_ib_mw, ibmw)->region;
	struct spx_core *core = to_spx_dev(ibmw->device)->core;

	spx_core_lock(core);
	spx_ib_unbind_window(window);
	spx_ib_key_remove(window);
	spx_core_unlock(core);
	spx_charge_release(&to_mw(window)->charge);
	return 0;
}

const struct ib_device_ops spx_ib_mw_ops = {
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, spx_ib_mw, ibmw),
};
