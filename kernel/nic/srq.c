// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. QPs take requests from one as from their own: see receive.c. */
#include "kernel/nic/qp.h"

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	spx_ring_destroy(&to_spx_srq(ibsrq)->rq.ring);
	atomic_dec(&to_spx_dev(ibsrq->device)->srq_count);
	return 0;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct spx_ib_rq *rq = &to_spx_srq(ibsrq)->rq;
	struct rxe_create_srq_resp response = {};
	struct ib_srq_attr *attr = &init->attr;
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!attr->max_wr || attr->max_wr > SPX_IB_MAX_WR || attr->max_sge > SPX_IB_MAX_SGE ||
	    (udata && udata->outlen < sizeof(response)))
		return -EINVAL;
	if (!spx_ib_charge(&to_spx_dev(ibsrq->device)->srq_count, SPX_IB_MAX_SRQ))
		return -ENOMEM;

	attr->max_sge = max(attr->max_sge, 1U);
	err = spx_ib_rq_create(rq, ibsrq->pd, &attr->max_wr, attr->max_sge, udata, &response.mi);
	if (!err && udata)
		err = ib_copy_to_udata(udata, &response, sizeof(response));
	if (err)
		destroy_srq(ibsrq, udata);
	return err;
}

/* Makes the ring that a resize will move to, and tells the provider where to map it. */
static int offer_ring(struct spx_ring *ring, const struct spx_ib_rq *rq, u32 capacity,
		      struct ib_udata *udata)
{
	struct rxe_modify_srq_cmd command;
	struct mminfo info = {};
	int err;

	/* Nothing in the kernel resizes a queue. */
	if (!udata)
		return -EOPNOTSUPP;
	if (!capacity || capacity > SPX_IB_MAX_WR || udata->inlen < sizeof(command))
		return -EINVAL;

	err = ib_copy_from_udata(&command, udata, sizeof(command)) ?:
	      spx_ring_create(ring, capacity, spx_ib_receive_size(rq), udata, &info);
	if (!err && copy_to_user(u64_to_user_ptr(command.mmap_info_addr), &info, sizeof(info)))
		err = -EFAULT;
	return err;
}

/* For a resize, exchanges the queue's ring with @spare. Needs the lock. */
static int modify_locked(struct spx_ib_rq *rq, const struct ib_srq_attr *attr, int mask,
			 struct spx_ring *spare)
{
	u32 capacity = mask & IB_SRQ_MAX_WR ? attr->max_wr : rq->ring.mask;
	u32 limit = mask & IB_SRQ_LIMIT ? attr->srq_limit : rq->limit;
	u32 posted = spx_ring_filled(&rq->ring, rq->ring.index);

	if (limit > capacity || posted > capacity)
		return -EINVAL;
	if (mask & IB_SRQ_MAX_WR)
		spx_ring_replace(&rq->ring, spare, rq->ring.index, posted);
	rq->limit = limit;
	return 0;
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	struct spx_core *core = to_spx_dev(ibsrq->device)->core;
	struct spx_ib_rq *rq = &to_spx_srq(ibsrq)->rq;
	struct spx_ring spare = {};
	int err = 0;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EINVAL;
	if (mask & IB_SRQ_MAX_WR)
		err = offer_ring(&spare, rq, attr->max_wr, udata);
	if (!err) {
		spx_core_lock(core);
		err = modify_locked(rq, attr, mask, &spare);
		spx_core_unlock(core);
	}
	spx_ring_destroy(&spare);
	return err;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct spx_core *core = to_spx_dev(ibsrq->device)->core;
	const struct spx_ib_rq *rq = &to_spx_srq(ibsrq)->rq;

	spx_core_lock(core);
	attr->max_wr = rq->ring.mask;
	attr->max_sge = rq->max_sge;
	attr->srq_limit = rq->limit;
	spx_core_unlock(core);
	return 0;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return spx_ib_rq_post(&to_spx_srq(ibsrq)->rq, wr, bad_wr);
}

/* Tells the owner, once, that fewer requests are left than its limit. Needs the lock. */
void spx_ib_srq_check_limit(struct ib_srq *ibsrq)
{
	struct spx_ib_rq *rq = &to_spx_srq(ibsrq)->rq;
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};

	if (spx_ring_filled(&rq->ring, rq->ring.index) >= rq->limit)
		return;
	rq->limit = 0;
	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

const struct ib_device_ops spx_ib_srq_ops = {
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
	.post_srq_recv = post_srq_recv,

	INIT_RDMA_OBJ_SIZE(ib_srq, spx_ib_srq, ibsrq),
};
