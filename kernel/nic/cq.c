// SPDX-License-Identifier: GPL-2.0
/* Completion queues. */
#include <rdma/uverbs_ioctl.h>

#include "kernel/nic/cq.h"

/* Programs read the flags as they are, and this one has another bit in libibverbs. */
#define USER_WC_WITH_INVALIDATE	BIT(3)

static struct spx_ib_cq *to_spx_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct spx_ib_cq, ibcq);
}

/*
 * ConnectX puts a RoCE datagram's IP version in place of the service level.
 * UCX needs it to find the destination address, or drops the datagram.
 */
static const u8 packet_types[] = { [RDMA_NETWORK_IPV6] = 1, [RDMA_NETWORK_IPV4] = 2 };

static void write_user_wc(struct ib_uverbs_wc *slot, const struct ib_wc *wc)
{
	*slot = (struct ib_uverbs_wc) {
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.byte_len = wc->byte_len,
		.ex.imm_data = wc->ex.imm_data,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.wc_flags = (wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM)) |
			    (wc->wc_flags & IB_WC_WITH_INVALIDATE ? USER_WC_WITH_INVALIDATE : 0),
		.sl = packet_types[wc->network_hdr_type],
		.port_num = wc->port_num,
	};
}

static void report_overrun(struct spx_ib_cq *cq)
{
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	cq->overrun = true;
	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
}

/*
 * The engine is our interrupt context. Its lock serialises the handlers, and
 * since a kernel post only queues, none is ever called from one.
 */
static void notify(struct spx_ib_cq *cq)
{
	atomic_set(&cq->armed, 0);
	if (!cq->ibcq.comp_handler)
		return;

	/* A handler may raise a softirq. */
	local_bh_disable();
	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	local_bh_enable();
}

bool spx_ib_cq_add(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited)
{
	struct spx_ib_cq *cq = to_spx_cq(ibcq);
	struct spx_ring *ring = &cq->ring;
	void *slot = spx_ring_slot(ring, ring->index);
	int armed;

	if (unlikely(cq->overrun))
		return false;
	if (unlikely(spx_ring_is_full(ring, ring->index))) {
		report_overrun(cq);
		return false;
	}

	spx_ib_announce(wc->qp);
	if (ring->mapping)
		write_user_wc(slot, wc);
	else
		*(struct ib_wc *)slot = *wc;
	spx_ring_set_producer(ring, ++ring->index);

	/* Pairs with req_notify_cq(): we see the arming, or the next poll sees the entry. */
	smp_mb();
	armed = atomic_read(&cq->armed);
	if (armed && (armed & IB_CQ_NEXT_COMP || solicited || wc->status != IB_WC_SUCCESS))
		notify(cq);
	return true;
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct spx_ib_cq *cq = to_spx_cq(ibcq);

	atomic_or(flags & IB_CQ_SOLICITED_MASK, &cq->armed);
	/* Pairs with spx_ib_cq_add(). */
	smp_mb__after_atomic();
	return flags & IB_CQ_REPORT_MISSED_EVENTS &&
	       spx_ring_filled(&cq->ring, READ_ONCE(cq->polled));
}

/* Users poll their rings themselves, and cannot reach this. */
static int poll_cq(struct ib_cq *ibcq, int limit, struct ib_wc *wc)
{
	struct spx_ib_cq *cq = to_spx_cq(ibcq);
	unsigned long flags;
	int count;

	spin_lock_irqsave(&cq->poll_lock, flags);
	count = min_t(int, limit, spx_ring_filled(&cq->ring, cq->polled));
	for (int i = 0; i < count; i++)
		wc[i] = *(struct ib_wc *)spx_ring_slot(&cq->ring, cq->polled + i);
	WRITE_ONCE(cq->polled, cq->polled + count);
	spx_ring_set_consumer(&cq->ring, cq->polled);
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return count;
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	spx_ring_destroy(&to_spx_cq(ibcq)->ring);
	atomic_dec(&to_spx_dev(ibcq->device)->cq_count);
	return 0;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     spx_create_cq_bundle *bundle)
{
	struct ib_udata *udata = spx_create_cq_udata(bundle);
	struct spx_ib_cq *cq = to_spx_cq(ibcq);
	struct rxe_create_cq_resp response = {};
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > SPX_IB_MAX_CQE || (udata && udata->outlen < sizeof(response)))
		return -EINVAL;
	if (!spx_ib_charge(&to_spx_dev(ibcq->device)->cq_count, SPX_IB_MAX_CQ))
		return -ENOMEM;

	spin_lock_init(&cq->poll_lock);
	err = spx_ring_create(&cq->ring, attr->cqe,
			      udata ? sizeof(struct ib_uverbs_wc) : sizeof(struct ib_wc),
			      udata, &response.mi);
	if (!err && udata)
		err = ib_copy_to_udata(udata, &response, sizeof(response));
	if (err) {
		destroy_cq(ibcq, udata);
		return err;
	}
	ibcq->cqe = cq->ring.mask;
	return 0;
}

/* Exchanges the queue's ring with @spare, if its completions fit in @capacity. */
static int move_completions(struct spx_ib_cq *cq, struct spx_ring *spare, u32 capacity)
{
	struct spx_core *core = to_spx_dev(cq->ibcq.device)->core;
	struct spx_ring *ring = &cq->ring;
	u32 count;

	spx_core_lock(core);
	count = (ring->index - READ_ONCE(ring->shared->consumer_index)) & ring->mask;
	if (count <= capacity) {
		spx_ring_replace(ring, spare, ring->index - count, count);
		ring->index = count;
		cq->ibcq.cqe = ring->mask;
	}
	spx_core_unlock(core);
	return count <= capacity ? 0 : -EINVAL;
}

static int resize_cq(struct ib_cq *ibcq, int capacity, struct ib_udata *udata)
{
	struct rxe_resize_cq_resp response = {};
	struct spx_ring spare = {};
	int err;

	/* Nothing in the kernel resizes a queue. */
	if (!udata)
		return -EOPNOTSUPP;
	if (capacity <= 0 || capacity > SPX_IB_MAX_CQE || udata->outlen < sizeof(response))
		return -EINVAL;

	err = spx_ring_create(&spare, capacity, sizeof(struct ib_uverbs_wc), udata, &response.mi) ?:
	      ib_copy_to_udata(udata, &response, sizeof(response)) ?:
	      move_completions(to_spx_cq(ibcq), &spare, capacity);
	spx_ring_destroy(&spare);
	return err;
}

const struct ib_device_ops spx_ib_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.resize_cq = resize_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, spx_ib_cq, ibcq),
};
