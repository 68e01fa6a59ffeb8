// SPDX-License-Identifier: GPL-2.0
/* The receive queue. Kernel users fill the same kind of ring as programs do. */
#include "kernel/nic/qp.h"

int spx_ib_rq_create(struct spx_ib_rq *rq, struct ib_qp_cap *cap, struct ib_udata *udata,
		     struct mminfo *info)
{
	int err;

	spin_lock_init(&rq->post_lock);
	rq->max_sge = cap->max_recv_sge;
	err = spx_ring_create(&rq->ring, cap->max_recv_wr,
			      sizeof(struct rxe_recv_wqe) + rq->max_sge * sizeof(struct ib_sge),
			      udata, info);
	cap->max_recv_wr = rq->ring.mask;
	return err;
}

void spx_ib_rq_reset(struct spx_ib_rq *rq)
{
	spin_lock_irq(&rq->post_lock);
	rq->written = 0;
	spx_ring_reset(&rq->ring);
	spin_unlock_irq(&rq->post_lock);
}

static int post_one(struct spx_ib_rq *rq, const struct ib_recv_wr *wr)
{
	struct rxe_recv_wqe *wqe = spx_ring_slot(&rq->ring, rq->written);

	if (wr->num_sge < 0 || wr->num_sge > rq->max_sge)
		return -EINVAL;
	if (spx_ring_is_full(&rq->ring, rq->written))
		return -ENOMEM;

	wqe->wr_id = wr->wr_id;
	wqe->dma.num_sge = wr->num_sge;
	for (int i = 0; i < wr->num_sge; i++)
		((struct ib_sge *)wqe->dma.sge)[i] = wr->sg_list[i];
	spx_ring_set_producer(&rq->ring, ++rq->written);
	return 0;
}

/* Users fill their rings themselves, and cannot reach this. */
int spx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->rq.post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = READ_ONCE(qp->state) == IB_QPS_RESET ? -EINVAL : post_one(&qp->rq, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&qp->rq.post_lock, flags);

	/* Pairs with note_error(). */
	smp_mb();
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		spx_ib_kick(qp);
	return err;
}

/* Makes sure that @qp->receive holds a request. False if none is posted. */
bool spx_ib_take_receive(struct spx_ib_qp *qp)
{
	struct spx_ib_receive *receive = &qp->receive;
	struct spx_ring *ring = &qp->rq.ring;
	const struct rxe_recv_wqe *wqe;
	u32 count;

	if (receive->taken)
		return true;
	if (!spx_ring_filled(ring, ring->index))
		return false;

	wqe = spx_ring_slot(ring, ring->index);
	count = min(READ_ONCE(wqe->dma.num_sge), qp->rq.max_sge);
	receive->taken = true;
	receive->wr_id = READ_ONCE(wqe->wr_id);
	receive->length = 0;
	for (u32 i = 0; i < count; i++) {
		const struct rxe_sge *sge = &wqe->dma.sge[i];

		receive->sge[i].addr = READ_ONCE(sge->addr);
		receive->sge[i].length = READ_ONCE(sge->length);
		receive->sge[i].lkey = READ_ONCE(sge->lkey);
		receive->length += receive->sge[i].length;
	}
	spx_ring_set_consumer(ring, ++ring->index);
	return true;
}

/* Completes the request that was taken, and fills in what @wc says of it and its QP. */
void spx_ib_complete_receive(struct spx_ib_qp *qp, struct ib_wc *wc, bool solicited)
{
	wc->wr_id = qp->receive.wr_id;
	wc->qp = &qp->ibqp;
	wc->port_num = SPX_IB_PORT;
	qp->receive.taken = false;
	if (unlikely(!spx_ib_cq_add(qp->ibqp.recv_cq, wc, solicited)))
		spx_ib_qp_overran(qp);
}

void spx_ib_fail_receive(struct spx_ib_qp *qp, enum ib_wc_status status)
{
	struct ib_wc wc = { .status = status, .opcode = IB_WC_RECV };

	qp->dev->counters[SPX_IB_RECEIVE_ERRORS]++;
	if (status == IB_WC_WR_FLUSH_ERR)
		qp->dev->counters[SPX_IB_RECEIVE_FLUSHES]++;
	spx_ib_complete_receive(qp, &wc, false);
}

void spx_ib_flush_receives(struct spx_ib_qp *qp)
{
	/* Counted first, or a program that keeps posting would keep the lock. */
	u32 count = qp->receive.taken + spx_ring_filled(&qp->rq.ring, qp->rq.ring.index);

	while (count-- && spx_ib_take_receive(qp))
		spx_ib_fail_receive(qp, IB_WC_WR_FLUSH_ERR);
}
