// SPDX-License-Identifier: GPL-2.0
/* Turns an RC QP's requests into packets, for the first time or again. */
#include "kernel/model/qp.h"

#define LAST_FLAGS	(SPX_MSG_IMMEDIATE | SPX_MSG_INVALIDATE | SPX_MSG_SOLICITED)
/* Other NICs may acknowledge only when asked. */
#define FOREIGN_ACK_EVERY	16

static inline bool may_start(const struct spx_qp *qp, const struct spx_request *request)
{
	const struct spx_requester *req = &qp->requester;

	if (request->status || ((request->flags & SPX_MSG_FENCE) && req->reads) ||
	    ((request->flags & SPX_MSG_BARRIER) && req->completed != req->started))
		return false;
	return !spx_op_fetches(request->op) || req->reads < qp->limits.reads;
}

static inline bool can_send_next(const struct spx_qp *qp)
{
	const struct spx_requester *req = &qp->requester;
	const struct spx_request *request = &spx_qp_wqe(qp, req->sending)->request;

	if (req->sending == req->posted || req->next - req->oldest >= spx_qp_window(qp))
		return false;
	return likely(req->sending != req->started) ||
	       (request->op != SPX_OP_LOCAL && may_start(qp, request));
}

void spx_requester_pass_local(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	for (; req->sending != req->posted; req->sending++) {
		struct spx_wqe *wqe = spx_qp_wqe(qp, req->sending);

		if (likely(wqe->request.op != SPX_OP_LOCAL))
			return;
		if (req->sending != req->started)
			continue;
		if (!may_start(qp, &wqe->request))
			return;
		wqe->request.status = qp->ops->execute(qp->owner, req->sending);
		if (wqe->request.status)
			return;
		wqe->psn = req->next;
		wqe->packets = 0;
		req->started++;
	}
}

bool spx_requester_ready(const struct spx_qp *qp)
{
	const struct spx_requester *req = &qp->requester;

	if (unlikely(qp->state != SPX_QP_SENDING || req->rnr_waiting))
		return false;
	if (unlikely(qp->type != SPX_QP_RC))
		return req->completed != req->posted;
	return req->gaps.head || req->lone_due || can_send_next(qp);
}

u32 spx_requester_find(const struct spx_qp *qp, u32 psn)
{
	u32 request = qp->requester.completed;

	for (u32 count = qp->requester.started - request; count > 1; count -= count / 2)
		if (!spx_psn_before(psn, spx_qp_wqe(qp, request + count / 2)->psn))
			request += count / 2;
	return request;
}

void spx_requester_rewind(struct spx_qp *qp, u32 psn)
{
	struct spx_requester *req = &qp->requester;

	req->next = psn;
	req->sending = spx_requester_find(qp, psn);
	req->lone_due = false;
	spx_fifo_free(spx_qp_fabric(qp), &req->gaps);
}

void spx_requester_fill(struct spx_qp *qp, struct spx_packet *packet, u32 number, u32 psn, u32 end)
{
	const struct spx_wqe *wqe = spx_qp_wqe(qp, number);
	const struct spx_request *request = &wqe->request;
	u32 offset = (psn - wqe->psn) << qp->mtu_shift, rest = request->length - offset;
	u32 headers = 0, flags = offset ? 0 : SPX_MSG_FIRST;

	spx_qp_address(qp, packet);
	packet->psn = psn;
	packet->op = request->op;
	packet->data.key = request->key;
	if (!(qp->flags & SPX_PKT_BUILTIN)) {
		packet->data.address = request->address;
		packet->data.request = number;
		packet->data.immediate = request->immediate;
	}
	if (unlikely(spx_op_fetches(request->op))) {
		packet->message_flags = SPX_MSG_FIRST | SPX_MSG_LAST;
		packet->data.address += offset;
		packet->data.offset = 0;
		packet->data.message_length = spx_min(rest, (u64)(end - psn) << qp->mtu_shift);
		packet->compare = request->compare;
		packet->operand = request->operand;
		spx_qp_refer(qp, packet, request->op == SPX_OP_READ ? SPX_RETH : SPX_ATOMIC_ETH, 0);
		return;
	}

	if (!offset && request->op == SPX_OP_WRITE)
		headers = SPX_RETH;
	if (rest <= spx_qp_mtu(qp)) {
		flags |= SPX_MSG_LAST | (request->flags & LAST_FLAGS);
		headers += spx_immediate_bytes(request);
		packet->flags |= SPX_PKT_ACK_REQUEST;
	}
	packet->message_flags = flags;
	packet->data.offset = offset;
	packet->data.message_length = request->length;
	spx_qp_refer(qp, packet, headers, spx_min(rest, spx_qp_mtu(qp)));
}

static void count_retransmit(struct spx_qp *qp, const struct spx_packet *packet)
{
	qp->retransmits++;
	spx_port_extra(&qp->nic->node.ports[packet->plane])->counters[SPX_COUNTER_RETRANSMITS]++;
}

/*
 * Sends @psn again, unless that is no longer needed. One READ request covers a
 * run of up to @run PSNs. Returns how many it covered.
 */
static u32 resend(struct spx_qp *qp, struct spx_packet *packet, u32 psn, u32 run)
{
	struct spx_requester *req = &qp->requester;
	const struct spx_wqe *wqe;
	u32 number;

	if (psn - req->oldest >= req->next - req->oldest)
		return 0;
	number = spx_requester_find(qp, psn);
	wqe = spx_qp_wqe(qp, number);
	if (!spx_op_fetches(wqe->request.op) && spx_psn_before(psn, req->acked))
		return 0;
	run = spx_op_fetches(wqe->request.op) ? spx_min(run, wqe->psn + wqe->packets - psn) : 1;
	spx_requester_fill(qp, packet, number, psn, psn + run);
	packet->flags |= SPX_PKT_ACK_REQUEST;
	count_retransmit(qp, packet);
	return run;
}

static bool send_missing(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	struct spx_packet *nak;
	u32 covered = 0;

	if (req->lone_due) {
		req->lone_due = false;
		covered = resend(qp, packet, req->lone_psn, 1);
	}
	while (!covered && (nak = req->gaps.head)) {
		unsigned int first = spx_lowest_bit(nak->reply.missing);
		u64 present = ~(nak->reply.missing >> first);

		covered = resend(qp, packet, nak->psn + first,
				 present ? spx_lowest_bit(present) : 64);
		for (u32 i = 0; i < spx_max(covered, 1); i++)
			nak->reply.missing &= nak->reply.missing - 1;
		if (!nak->reply.missing)
			spx_packet_free(spx_qp_fabric(qp), spx_fifo_pop(&req->gaps));
	}
	return covered;
}

static inline void send_next(struct spx_qp *qp, struct spx_packet *packet, u64 now)
{
	struct spx_requester *req = &qp->requester;
	struct spx_wqe *wqe = spx_qp_wqe(qp, req->sending);
	u32 end;

	if (req->sending == req->started) {
		wqe->psn = req->next;
		wqe->packets = spx_qp_packets(qp, wqe->request.length);
		req->reads += spx_op_fetches(wqe->request.op);
		req->started++;
	}
	if (req->oldest == req->unsent)
		req->progress_at = now;
	end = wqe->psn + wqe->packets;
	spx_requester_fill(qp, packet, req->sending, req->next, end);
	if (unlikely(req->next != req->unsent))
		count_retransmit(qp, packet);

	req->next = spx_op_fetches(wqe->request.op) ? end : req->next + 1;
	if (req->next == end) {
		req->sending++;
		spx_requester_pass_local(qp);
	}
	if (spx_psn_before(req->unsent, req->next))
		req->unsent = req->next;
	/* Neither a small window nor a slow rate may leave the responder counting for ever. */
	if (req->next - req->oldest >= spx_qp_window(qp) ||
	    (qp->av.where == SPX_BEYOND_UPLINK && req->next % FOREIGN_ACK_EVERY == 0) ||
	    (qp->limits.timeout && now - req->progress_at > qp->limits.timeout / 8))
		packet->flags |= SPX_PKT_ACK_REQUEST;
}

bool spx_requester_transmit(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	u64 now = spx_qp_wheel(qp)->now;
	bool sent = unlikely(req->gaps.head || req->lone_due) && send_missing(qp, packet), more;

	if (likely(!sent && can_send_next(qp))) {
		send_next(qp, packet, now);
		sent = true;
	}
	req->quiet_since = now;
	more = req->gaps.head || can_send_next(qp);
	if (!more || !spx_timer_pending(&req->timer))
		spx_completer_watch(qp, more);
	return sent;
}
