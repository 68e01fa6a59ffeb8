// SPDX-License-Identifier: GPL-2.0
/* The send queue, and what the model asks of the requests in it. post.c fills it. */
#include "kernel/nic/qp.h"

/* At most, what the model keeps for each request. */
#define MODEL_REQUEST_SIZE	(sizeof(struct spx_request) + sizeof(struct spx_av) + sizeof(u64))

static const u8 wc_statuses[] = {
	[SPX_OK] = IB_WC_SUCCESS,
	[SPX_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[SPX_LOCAL_LENGTH] = IB_WC_LOC_LEN_ERR,
	[SPX_LOCAL_PROTECTION] = IB_WC_LOC_PROT_ERR,
	[SPX_LOCAL_OPERATION] = IB_WC_LOC_QP_OP_ERR,
	[SPX_REMOTE_INVALID] = IB_WC_REM_INV_REQ_ERR,
	[SPX_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[SPX_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[SPX_RETRY_EXCEEDED] = IB_WC_RETRY_EXC_ERR,
	[SPX_RNR_RETRY_EXCEEDED] = IB_WC_RNR_RETRY_EXC_ERR,
};

int spx_ib_sq_create(struct spx_ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata,
		     struct mminfo *info)
{
	struct ib_qp_cap *cap = &init->cap;
	struct spx_ib_sq *sq = &qp->sq;
	/* Inline data and SGEs share their room. The provider writes one SGE unasked. */
	u32 room = max_t(u32, ALIGN(cap->max_inline_data, sizeof(struct ib_sge)),
			 max(cap->max_send_sge, 1U) * sizeof(struct ib_sge));

	spin_lock_init(&sq->post_lock);
	sq->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	sq->mask = spx_ring_mask(cap->max_send_wr);
	sq->max_inline = room;
	sq->max_sge = min_t(u32, room / sizeof(struct ib_sge), SPX_IB_MAX_SGE);
	sq->stride = sizeof(struct spx_ib_send) + sizeof(struct ib_sge) + room;
	if (udata && spx_pin_take(&sq->pin, (sq->mask + 1) * (sq->stride + MODEL_REQUEST_SIZE)))
		return -ENOMEM;
	sq->sends = kvmalloc_array(sq->mask + 1, sq->stride, SPX_IB_GFP);
	if (!sq->sends)
		return -ENOMEM;

	cap->max_send_wr = sq->mask;
	cap->max_send_sge = sq->max_sge;
	cap->max_inline_data = sq->max_inline;
	if (!udata)
		return 0;
	return spx_ring_create(&sq->ring, sq->mask, sizeof(struct rxe_send_wqe) + room, udata,
			       info);
}

void spx_ib_sq_destroy(struct spx_ib_sq *sq)
{
	spx_ring_destroy(&sq->ring);
	kvfree(sq->sends);
	spx_pin_release(&sq->pin);
}

void spx_ib_sq_reset(struct spx_ib_sq *sq)
{
	spin_lock_irq(&sq->post_lock);
	sq->written = 0;
	sq->posted = 0;
	sq->completed = 0;
	spin_unlock_irq(&sq->post_lock);

	if (sq->ring.shared)
		spx_ring_reset(&sq->ring);
}

/* Requests under way */

/* The request fails when it is the oldest: see spx_ib_oldest_send_is_doomed(). */
void spx_ib_send_lost_memory(struct spx_ib_qp *qp, struct spx_ib_send *send)
{
	send->memory_gone = true;
	spx_ib_kick(qp);
}

enum spx_status spx_ib_gather(void *owner, const struct spx_segment *segment, void *bytes)
{
	struct ib_sge range = spx_ib_remote_range(segment);
	enum spx_copy_result result;
	struct spx_ib_send *send;
	struct spx_cursor from;

	if (segment->op == SPX_OP_READ) {
		from = spx_ib_remote_cursor(owner, &range, segment->offset, IB_ACCESS_REMOTE_READ);
		result = spx_ib_copy_out(bytes, &from, segment->length);
		return result == SPX_COPIED ? SPX_OK : SPX_REMOTE_ACCESS;
	}

	send = spx_ib_send_at(owner, segment->request);
	/* As in copy_request(). */
	if (unlikely(segment->message_length != send->request.length))
		return SPX_LOCAL_PROTECTION;
	from = spx_ib_send_cursor(send, segment->offset, SPX_ACCESS_LOCAL_READ);
	result = spx_ib_copy_out(bytes, &from, segment->length);
	if (result == SPX_BAD_SOURCE)
		spx_ib_send_lost_memory(owner, send);
	if (result == SPX_ABSENT)
		return SPX_PAGE_ABSENT;
	return result == SPX_COPIED ? SPX_OK : SPX_LOCAL_PROTECTION;
}

enum spx_status spx_ib_execute(void *owner, u32 number)
{
	const struct spx_ib_send *send = spx_ib_send_at(owner, number);
	struct spx_ib_qp *qp = owner;
	bool done;

	qp->sq.local_requests--;
	if (send->wc_opcode == IB_WC_REG_MR)
		done = spx_ib_register_fast(&qp->ibqp, &send->binding);
	else if (send->wc_opcode == IB_WC_BIND_MW)
		done = spx_ib_bind_window(&qp->ibqp, &send->binding);
	else
		done = spx_ib_invalidate(&qp->ibqp, send->request.immediate, false);
	return done ? SPX_OK : SPX_LOCAL_PROTECTION;
}

/* Completion */

static void count_error(struct spx_ib_dev *dev, enum spx_status status)
{
	dev->counters[SPX_IB_SEND_ERRORS]++;
	if (status == SPX_FLUSHED)
		dev->counters[SPX_IB_SEND_FLUSHES]++;
	else if (status == SPX_RETRY_EXCEEDED)
		dev->counters[SPX_IB_RETRY_ERRORS]++;
	else if (status == SPX_RNR_RETRY_EXCEEDED)
		dev->counters[SPX_IB_RNR_RETRY_ERRORS]++;
	else if (status == SPX_REMOTE_ACCESS)
		dev->counters[SPX_IB_SEND_ACCESS_ERRORS]++;
	else if (status == SPX_REMOTE_INVALID)
		dev->counters[SPX_IB_SEND_INVALID_ERRORS]++;
}

/* Frees the oldest slot. A program may post into it as soon as it sees the completion. */
static __always_inline void retire_send(struct spx_ib_qp *qp)
{
	struct spx_ib_sq *sq = &qp->sq;

	/* Pairs with post_kernel_send(). */
	smp_store_release(&sq->completed, sq->completed + 1);
	if (qp->is_user)
		spx_ring_set_consumer(&sq->ring, sq->completed);
}

static void report_send(struct spx_ib_qp *qp, const struct spx_ib_send *send,
			enum spx_status status)
{
	struct ib_wc wc = {
		.wr_id = send->wr_id,
		.status = wc_statuses[status],
		.opcode = send->wc_opcode,
		.byte_len = send->request.length,
		.qp = &qp->ibqp,
		.port_num = SPX_IB_PORT,
	};

	if (unlikely(status == SPX_LOCAL_PROTECTION) && send->request.op == SPX_OP_LOCAL)
		wc.status = IB_WC_MW_BIND_ERR;
	retire_send(qp);
	if (unlikely(!spx_ib_cq_add(qp->ibqp.send_cq, &wc, false)))
		spx_ib_qp_overran(qp);
}

void spx_ib_complete_send(void *owner, u32 number, enum spx_status status)
{
	struct spx_ib_qp *qp = owner;
	const struct spx_ib_send *send = spx_ib_send_at(qp, number);

	if (unlikely(status != SPX_OK)) {
		if (send->memory_gone && !qp->sq.failed)
			status = SPX_LOCAL_PROTECTION;
		qp->sq.failed = true;
		count_error(qp->dev, status);
	}

	if (send->signaled || status != SPX_OK)
		report_send(qp, send, status);
	else
		retire_send(qp);

	if (unlikely(qp->draining) && qp->sq.completed == qp->sq.posted)
		spx_ib_qp_drained(qp);
	if (unlikely(spx_ib_oldest_send_is_doomed(qp)))
		spx_ib_kick(qp);
}
