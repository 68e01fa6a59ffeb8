// SPDX-License-Identifier: GPL-2.0
/*
 * What a connected QP's packet does to memory when it arrives. An RC packet from
 * inside the fabric carries no bytes: they come straight from the memory of the
 * QP at the other end.
 */
#include "kernel/nic/qp.h"

static void note_arrival(struct spx_ib_qp *qp)
{
	if (likely(qp->established))
		return;
	qp->established = true;
	if (qp->state == IB_QPS_RTR)
		spx_ib_qp_event(qp, IB_EVENT_COMM_EST);
}

/* Copies a SEND's or WRITE's segment, and tells the requester if its memory is gone. */
static __always_inline enum spx_copy_result copy_request(struct spx_cursor *to,
							 const struct spx_segment *segment)
{
	enum spx_copy_result result;
	struct spx_ib_send *send;
	struct spx_cursor from;

	if (unlikely(!segment->source))
		return spx_ib_copy_in(to, segment->bytes, segment->length);

	send = spx_ib_send_at(segment->source, segment->request);
	/* The numbers by which a packet names its request do wrap. Never read past one. */
	if (unlikely(segment->message_length != send->request.length))
		return SPX_BAD_SOURCE;
	from = spx_ib_send_cursor(send, segment->offset, SPX_ACCESS_LOCAL_READ);
	result = spx_ib_copy(to, &from, segment->length);
	if (unlikely(result == SPX_BAD_SOURCE))
		spx_ib_send_lost_memory(segment->source, send);
	return result;
}

static enum spx_status finish_message(struct spx_ib_qp *qp, const struct spx_segment *segment,
				      enum ib_wc_opcode opcode)
{
	struct ib_wc wc = { .opcode = opcode, .src_qp = qp->attr.dest_qp_num };

	if (segment->flags & SPX_MSG_INVALIDATE) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = be32_to_cpu((__force __be32)segment->immediate);
		if (!spx_ib_invalidate(&qp->ibqp, wc.ex.invalidate_rkey, true))
			return spx_ib_refuse_message(qp, IB_WC_MW_BIND_ERR);
	}
	spx_ib_complete_message(qp, &wc, segment);
	return SPX_OK;
}

static enum spx_status place_send(struct spx_ib_qp *qp, const struct spx_segment *segment)
{
	struct spx_cursor to = spx_ib_receive_cursor(qp, segment->offset);
	enum spx_copy_result result;

	if (unlikely(!spx_ib_take_receive(qp)))
		return spx_ib_not_ready(qp);
	if (unlikely(segment->message_length > qp->receive.length))
		return spx_ib_refuse_message(qp, IB_WC_LOC_LEN_ERR);

	result = copy_request(&to, segment);
	if (unlikely(result == SPX_BAD_TARGET))
		return spx_ib_refuse_message(qp, IB_WC_LOC_PROT_ERR);
	if (unlikely(result != SPX_COPIED))
		return result == SPX_ABSENT ? SPX_PAGE_ABSENT : SPX_SOURCE_GONE;
	return segment->flags & SPX_MSG_LAST ? finish_message(qp, segment, IB_WC_RECV) : SPX_OK;
}

static enum spx_status place_write(struct spx_ib_qp *qp, const struct spx_segment *segment)
{
	struct ib_sge range = spx_ib_remote_range(segment);
	struct spx_cursor to = spx_ib_remote_cursor(qp, &range, segment->offset,
						    IB_ACCESS_REMOTE_WRITE);
	bool completes = segment->flags & SPX_MSG_LAST && segment->flags & SPX_MSG_IMMEDIATE;
	enum spx_copy_result result;

	if (unlikely(!(qp->attr.qp_access_flags & IB_ACCESS_REMOTE_WRITE)))
		return SPX_REMOTE_INVALID;
	if (completes && unlikely(!spx_ib_take_receive(qp)))
		return spx_ib_not_ready(qp);

	/* An empty WRITE touches no memory, and so needs no key. */
	result = copy_request(&to, segment);
	if (unlikely(result == SPX_BAD_TARGET))
		return completes && spx_ib_is_reliable(qp) ?
		       spx_ib_refuse_message(qp, IB_WC_LOC_ACCESS_ERR) : SPX_REMOTE_ACCESS;
	if (unlikely(result != SPX_COPIED))
		return result == SPX_ABSENT ? SPX_PAGE_ABSENT : SPX_SOURCE_GONE;

	if (segment->flags & SPX_MSG_LAST)
		qp->dev->counters[SPX_IB_RX_WRITES]++;
	return completes ? finish_message(qp, segment, IB_WC_RECV_RDMA_WITH_IMM) : SPX_OK;
}

static enum spx_status place_response(struct spx_ib_qp *qp, const struct spx_segment *segment)
{
	static const u8 statuses[] = {
		[SPX_COPIED] = SPX_OK,
		[SPX_BAD_SOURCE] = SPX_REMOTE_ACCESS,
		[SPX_BAD_TARGET] = SPX_LOCAL_PROTECTION,
		[SPX_ABSENT] = SPX_PAGE_ABSENT,
	};
	struct spx_cursor to = spx_ib_send_cursor(spx_ib_send_at(qp, segment->request),
						  segment->offset, IB_ACCESS_LOCAL_WRITE);
	struct ib_sge range = spx_ib_remote_range(segment);
	struct spx_cursor from;

	if (!segment->source)
		return statuses[spx_ib_copy_in(&to, segment->bytes, segment->length)];

	from = spx_ib_remote_cursor(segment->source, &range, segment->offset,
				    IB_ACCESS_REMOTE_READ);
	return statuses[spx_ib_copy(&to, &from, segment->length)];
}

enum spx_status spx_ib_place(void *owner, const struct spx_segment *segment)
{
	struct spx_ib_qp *qp = owner;

	note_arrival(qp);
	if (segment->flags & SPX_MSG_LAST) {
		spx_ib_announce(&qp->ibqp);
		spx_ib_count_message(qp->dev);
	}
	if (segment->op == SPX_OP_WRITE)
		return place_write(owner, segment);
	if (segment->op == SPX_OP_SEND)
		return place_send(owner, segment);
	return place_response(owner, segment);
}

enum spx_status spx_ib_check_read(void *owner, u32 key, u64 address, u32 length)
{
	struct ib_sge range = { .addr = address, .length = length, .lkey = key };
	struct spx_cursor from = spx_ib_remote_cursor(owner, &range, 0, IB_ACCESS_REMOTE_READ);
	struct spx_ib_qp *qp = owner;

	note_arrival(qp);
	if (!(qp->attr.qp_access_flags & IB_ACCESS_REMOTE_READ))
		return SPX_REMOTE_INVALID;
	if (length && !spx_ib_grantor(&from))
		return SPX_REMOTE_ACCESS;
	qp->dev->counters[SPX_IB_RX_READS]++;
	return SPX_OK;
}

/* The processor's own atomics, so these are atomic against programs and other NICs too. */
static enum spx_status apply_atomic(atomic64_t *word, const struct spx_request *request,
				    u64 *original)
{
	if (!word)
		return SPX_REMOTE_ACCESS;
	if (IS_ERR(word))
		return SPX_PAGE_ABSENT;
	/* A zero-based window can shift an address. */
	if (!IS_ALIGNED((uintptr_t)word, sizeof(*word)))
		return SPX_REMOTE_INVALID;

	if (request->op == SPX_OP_FETCH_ADD)
		*original = atomic64_fetch_add(request->operand, word);
	else
		*original = atomic64_cmpxchg(word, request->compare, request->operand);
	return SPX_OK;
}

enum spx_status spx_ib_atomic(void *owner, const struct spx_request *request, u64 *original)
{
	struct ib_sge range = { request->address, request->length, request->key };
	struct spx_cursor at = spx_ib_remote_cursor(owner, &range, 0, IB_ACCESS_REMOTE_ATOMIC);
	struct spx_ib_qp *qp = owner;
	enum spx_status status;

	note_arrival(qp);
	if (!(qp->attr.qp_access_flags & IB_ACCESS_REMOTE_ATOMIC) ||
	    !IS_ALIGNED(request->address, sizeof(u64)))
		return SPX_REMOTE_INVALID;

	spx_ib_announce(&qp->ibqp);
	spx_paging_enter();
	status = apply_atomic(spx_ib_locate(&at), request, original);
	spx_paging_leave();
	qp->dev->counters[SPX_IB_RX_ATOMICS] += status == SPX_OK;
	return status;
}
