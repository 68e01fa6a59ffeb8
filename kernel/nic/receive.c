// SPDX-License-Identifier: GPL-2.0
/* Receive queues, a QP's own or shared. Kernel users fill the same kind of ring as programs do. */
#include "kernel/nic/qp.h"

/* Raises *@depth to what the queue really holds. */
int spx_ib_rq_create(struct spx_ib_rq *rq, const struct ib_pd *pd, u32 *depth, u32 max_sge,
		     struct ib_udata *udata, struct mminfo *info)
{
	int err;

	spin_lock_init(&rq->post_lock);
	rq->pd = pd;
	rq->max_sge = max_sge;
	err = spx_ring_create(&rq->ring, *depth, spx_ib_receive_size(rq), udata, info);
	*depth = rq->ring.mask;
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
int spx_ib_rq_post(struct spx_ib_rq *rq, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one(rq, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&rq->post_lock, flags);
	return err;
}

int spx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);
	int err;

	if (ibqp->srq || READ_ONCE(qp->state) == IB_QPS_RESET) {
		*bad_wr = wr;
		return -EINVAL;
	}
	err = spx_ib_rq_post(qp->rq, wr, bad_wr);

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
	struct spx_ring *ring = &qp->rq->ring;
	const struct rxe_recv_wqe *wqe;
	u32 count;

	if (receive->taken)
		return true;
	if (!spx_ring_filled(ring, ring->index))
		return false;

	wqe = spx_ring_slot(ring, ring->index);
	count = min(READ_ONCE(wqe->dma.num_sge), qp->rq->max_sge);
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
	if (unlikely(qp->rq->limit))
		spx_ib_srq_check_limit(qp->ibqp.srq);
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

static void fail_receive(struct spx_ib_qp *qp, enum ib_wc_status status)
{
	struct ib_wc wc = { .status = status, .opcode = IB_WC_RECV };

	qp->dev->counters[SPX_IB_RECEIVE_ERRORS]++;
	if (status == IB_WC_WR_FLUSH_ERR)
		qp->dev->counters[SPX_IB_RECEIVE_FLUSHES]++;
	else if (status == IB_WC_LOC_LEN_ERR)
		qp->dev->counters[SPX_IB_RECEIVE_LENGTH_ERRORS]++;
	spx_ib_complete_receive(qp, &wc, false);
}

/* Fails the request that was taken, and returns what to tell the model. */
enum spx_status spx_ib_refuse_message(struct spx_ib_qp *qp, enum ib_wc_status status)
{
	fail_receive(qp, status);
	if (spx_ib_is_reliable(qp)) {
		qp->error_completed = true;
	} else if (status != IB_WC_LOC_LEN_ERR) {
		/* The model stops only RC. A long message is the sender's fault, not the QP's. */
		qp->must_fail = true;
		spx_ib_kick(qp);
	}

	if (status == IB_WC_LOC_LEN_ERR)
		return SPX_REMOTE_INVALID;
	return status == IB_WC_LOC_PROT_ERR ? SPX_REMOTE_OPERATION : SPX_REMOTE_ACCESS;
}

/* How many requests a QP in error has yet to flush. Those in a shared queue are not its own. */
u32 spx_ib_receives_to_flush(const struct spx_ib_qp *qp)
{
	const struct spx_ring *ring = &qp->rq->ring;

	return qp->receive.taken + (qp->ibqp.srq ? 0 : spx_ring_filled(ring, ring->index));
}

/* Flushes up to @budget requests, and has the engine come back for the rest. */
void spx_ib_flush_receives(struct spx_ib_qp *qp, u32 budget)
{
	u32 count = min(spx_ib_receives_to_flush(qp), budget);

	if (count == budget)
		spx_ib_kick(qp);
	while (count-- && spx_ib_take_receive(qp))
		fail_receive(qp, IB_WC_WR_FLUSH_ERR);
}
