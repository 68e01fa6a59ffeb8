// SPDX-License-Identifier: GPL-2.0
/* Executes an RC peer's requests in PSN order, and answers them. */
#include "kernel/model/qp.h"

/* READs and atomics to be answered, with room for those that ask for lost responses. */
#define MAX_READ_JOBS	(4 * SPX_MAX_READS)
#define ACK_FRAME	(SPX_ROCE_FRAME + SPX_AETH)

static struct spx_packet *make_answer(struct spx_qp *qp, enum spx_packet_kind kind, u64 echo)
{
	struct spx_packet *packet = spx_qp_reply(qp, kind, ACK_FRAME);

	if (likely(packet)) {
		packet->psn = qp->responder.expected;
		packet->reply.echo = echo;
		packet->reply.msn = qp->responder.msn;
		packet->reply.rnr_timer = qp->limits.rnr_timer;
		qp->responder.unacked = 0;
	}
	return packet;
}

static void answer(struct spx_qp *qp, enum spx_packet_kind kind, u64 echo)
{
	struct spx_packet *packet = make_answer(qp, kind, echo);

	if (likely(packet))
		spx_qp_send_reply(qp, packet);
}

static void send_nak(struct spx_qp *qp, struct spx_packet *request, enum spx_packet_kind kind,
		     enum spx_status status)
{
	struct spx_packet *packet = make_answer(qp, kind, request->sent);

	if (packet) {
		packet->psn = request->psn;
		packet->reply.status = status;
		spx_qp_send_reply(qp, packet);
	}
	spx_packet_free(spx_qp_fabric(qp), request);
}

static void refuse(struct spx_qp *qp, struct spx_packet *request, enum spx_status status)
{
	send_nak(qp, request, SPX_PACKET_ERROR_NAK, status);
	spx_qp_fail(qp, status, true);
}

/* Has the requester wait, and then send the expected packet again. */
static void put_off(struct spx_qp *qp, struct spx_packet *request, enum spx_status status)
{
	struct spx_responder *resp = &qp->responder;

	resp->not_ready = true;
	resp->nak_sent = true;
	resp->strayed_psn = request->psn;
	spx_timer_stop(spx_qp_wheel(qp), &resp->requests.timer);
	send_nak(qp, request, SPX_PACKET_RNR_NAK, status);
}

static u32 read_end(const struct spx_qp *qp, const struct spx_packet *read)
{
	return read->psn + spx_qp_packets(qp, read->data.message_length - read->data.offset);
}

static void drop_reads(struct spx_qp *qp, struct spx_packet *read)
{
	while (read) {
		struct spx_packet *next = read->next;

		spx_packet_free(spx_qp_fabric(qp), read);
		qp->responder.read_count--;
		read = next;
	}
}

static bool make_room_for_read(struct spx_qp *qp)
{
	struct spx_responder *resp = &qp->responder;

	if (likely(resp->read_count < SPX_READ_STEP + resp->extra_reads))
		return true;
	if (resp->read_count == MAX_READ_JOBS || !spx_qp_keep(qp, SPX_READ_STEP))
		return false;
	resp->extra_reads += SPX_READ_STEP;
	return true;
}

/* The request's packet stays as the job, and its @psn and @offset move on. */
static void queue_read(struct spx_qp *qp, struct spx_packet *read)
{
	struct spx_responder *resp = &qp->responder;
	struct spx_packet *before = NULL, *after = resp->reads;

	for (; after && !spx_psn_before(read->psn, after->psn); after = after->next)
		before = after;
	if ((before && spx_psn_before(read->psn, read_end(qp, before))) ||
	    !make_room_for_read(qp)) {
		spx_packet_free(spx_qp_fabric(qp), read);
		return;
	}
	/* A requester that goes back will ask for the later ones again. */
	if (!(qp->flags & SPX_PKT_SPRAYED)) {
		drop_reads(qp, after);
		after = NULL;
	}
	read->next = after;
	if (before)
		before->next = read;
	else
		resp->reads = read;
	resp->read_count++;
	spx_qp_wake(qp);
}

/* Leaves the result in the packet. A repeat gets that of the first time, if it is still kept. */
static enum spx_status execute_atomic(struct spx_qp *qp, struct spx_packet *packet)
{
	const struct spx_fabric_ops *ops = spx_qp_fabric(qp)->ops;
	struct spx_responder *resp = &qp->responder;
	struct spx_request request = {
		.op = packet->op,
		.length = SPX_ATOMIC_BYTES,
		.key = packet->data.key,
		.address = packet->data.address,
		.compare = packet->compare,
		.operand = packet->operand,
	};
	enum spx_status status;

	if (!resp->results)
		resp->results = ops->alloc(SPX_MAX_READS * sizeof(*resp->results));
	if (!resp->results)
		return SPX_NOT_READY;
	if (packet->psn != resp->expected) {
		for (u32 age = 1; age <= SPX_MAX_READS; age++) {
			const struct spx_atomic_result *result =
				&resp->results[(resp->result_count - age) % SPX_MAX_READS];

			if (result->valid && result->psn == packet->psn) {
				packet->data.address = result->original;
				return SPX_OK;
			}
		}
		return SPX_NOT_READY;
	}
	status = qp->ops->atomic(qp->owner, &request, &packet->data.address);
	if (status)
		return status;
	resp->results[resp->result_count++ % SPX_MAX_READS] =
		(struct spx_atomic_result){ packet->data.address, packet->psn, true };
	return SPX_OK;
}

/* Also for one that is asked for again: a READ perhaps with a part that is new. */
static bool execute_read(struct spx_qp *qp, struct spx_packet *read)
{
	struct spx_responder *resp = &qp->responder;
	u32 end = read_end(qp, read);
	bool is_new = spx_psn_before(resp->expected, end);
	enum spx_status status;

	if ((is_new && resp->offset) || read->data.message_length > SPX_MAX_MESSAGE)
		status = SPX_REMOTE_INVALID;
	else if (read->op == SPX_OP_READ)
		status = qp->ops->check_read(qp->owner, read->data.key, read->data.address,
					     read->data.message_length);
	else
		status = execute_atomic(qp, read);
	if (unlikely(status == SPX_NOT_READY)) {
		spx_port_drop(read->port, read, SPX_REASON_OUT_OF_WINDOW);
		return false;
	}
	if (unlikely(status == SPX_PAGE_ABSENT)) {
		put_off(qp, read, status);
		return false;
	}
	if (unlikely(status)) {
		/* A late repeat may find its key rightly gone. Only the requester can tell. */
		if (is_new)
			refuse(qp, read, status);
		else
			send_nak(qp, read, SPX_PACKET_ERROR_NAK, status);
		return false;
	}
	for (; resp->requests.held && spx_psn_before(resp->expected, end); resp->expected++) {
		struct spx_packet *part = spx_reorder_take(&resp->requests, resp->expected);

		if (part)
			spx_packet_free(spx_qp_fabric(qp), part);
	}
	if (is_new) {
		resp->expected = end;
		resp->msn++;
	}
	queue_read(qp, read);
	return true;
}

void spx_responder_transmit(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_responder *resp = &qp->responder;
	struct spx_packet *read = resp->reads;
	u32 rest = read->data.message_length - read->data.offset;
	u32 flags = (read->data.offset ? 0 : SPX_MSG_FIRST) |
		    (rest > spx_qp_mtu(qp) ? 0 : SPX_MSG_LAST);

	spx_qp_address(qp, packet);
	packet->kind = SPX_PACKET_RESPONSE;
	packet->psn = read->psn++;
	packet->op = read->op;
	packet->message_flags = flags;
	packet->data.address = read->data.address + read->data.offset;
	packet->data.key = read->data.key;
	packet->data.immediate = resp->msn;
	spx_qp_refer(qp, packet, flags ? SPX_AETH : 0, spx_min(rest, spx_qp_mtu(qp)));
	read->data.offset += spx_qp_mtu(qp);
	if (flags & SPX_MSG_LAST) {
		resp->reads = read->next;
		resp->read_count--;
		spx_packet_free(spx_qp_fabric(qp), read);
	}
}

static void not_executed(struct spx_qp *qp, struct spx_packet *packet, enum spx_status status)
{
	if (status == SPX_SOURCE_GONE)
		spx_port_drop(packet->port, packet, SPX_REASON_STALE_PAYLOAD);
	else if (status == SPX_NOT_READY || status == SPX_PAGE_ABSENT)
		put_off(qp, packet, status);
	else
		refuse(qp, packet, status);
}

/* Takes over the expected packet. False if the next one cannot follow. */
static inline bool execute(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_responder *resp = &qp->responder;
	enum spx_status status;

	if (unlikely(spx_op_fetches(packet->op)))
		return execute_read(qp, packet);
	status = spx_payload_accept(qp, packet);
	if (unlikely(status)) {
		not_executed(qp, packet, status);
		return false;
	}
	resp->msn += !resp->offset;
	resp->unacked += packet->flags & SPX_PKT_ACK_REQUEST ? qp->nic->ack_every : 1;
	spx_packet_free(spx_qp_fabric(qp), packet);
	return qp->state != SPX_QP_ERROR;
}

static void receive_early(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_responder *resp = &qp->responder;

	qp->nic->counters[SPX_OUT_OF_SEQUENCE]++;
	if (spx_reorder_make_room(qp, &resp->requests, resp->expected, packet)) {
		if (unlikely(qp->nic->direct) && packet->op == SPX_OP_WRITE &&
		    !spx_reorder_has(&resp->requests, packet->psn)) {
			struct spx_segment segment;

			spx_request_segment(packet, &segment);
			spx_payload_place_early(qp, packet, &segment);
		}
		/* A repeat means that the requester is not waiting out an RNR NAK. */
		if (spx_reorder_hold(qp, &resp->requests, packet))
			qp->reordered++;
		else
			resp->not_ready = false;
		if (!resp->not_ready)
			spx_reorder_watch(qp, &resp->requests);
		return;
	}
	/* One NAK for each pass of the requester. */
	if (!resp->nak_sent || !spx_psn_before(resp->strayed_psn, packet->psn))
		answer(qp, SPX_PACKET_SEQUENCE_NAK, packet->sent);
	resp->nak_sent = true;
	resp->strayed_psn = packet->psn;
	qp->reordered++;
	spx_packet_free(spx_qp_fabric(qp), packet);
}

void spx_responder_receive(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_responder *resp = &qp->responder;
	u64 echo = packet->sent;

	spx_reorder_note(&resp->requests, packet);
	if (spx_psn_before(resp->expected, packet->psn)) {
		receive_early(qp, packet);
		return;
	}
	qp->nic->counters[SPX_DUPLICATE_REQUESTS] += packet->psn != resp->expected;
	if (likely(packet->psn == resp->expected)) {
		bool was_not_ready = resp->not_ready;

		for (u32 ahead = 1; resp->requests.held && ahead <= 3; ahead++)
			spx_reorder_prefetch(&resp->requests, packet->psn + ahead);
		resp->nak_sent = false;
		resp->not_ready = false;
		if (unlikely(was_not_ready))
			spx_reorder_watch(qp, &resp->requests);
	} else if (spx_op_fetches(packet->op)) {
		if (!execute_read(qp, packet))
			return;
		packet = spx_reorder_take(&resp->requests, resp->expected);
	} else {
		resp->unacked += packet->flags & SPX_PKT_ACK_REQUEST ? qp->nic->ack_every : 1;
		spx_packet_free(spx_qp_fabric(qp), packet);
		packet = NULL;
	}

	while (packet && execute(qp, packet))
		packet = spx_reorder_take(&resp->requests, resp->expected);
	if (resp->unacked >= qp->nic->ack_every)
		answer(qp, SPX_PACKET_ACK, echo);
}

static void requests_overdue(struct spx_timer *timer)
{
	struct spx_qp *qp = container_of(timer, struct spx_qp, responder.requests.timer);
	struct spx_responder *resp = &qp->responder;
	struct spx_fifo naks = {};
	struct spx_packet *nak;

	spx_reorder_report(qp, &resp->requests, resp->expected, &naks);
	resp->gap_round++;
	while ((nak = spx_fifo_pop(&naks))) {
		nak->reply.round = resp->gap_round;
		nak->reply.msn = resp->msn;
		spx_qp_send_reply(qp, nak);
	}
}

void spx_responder_init(struct spx_qp *qp)
{
	spx_timer_init(&qp->responder.requests.timer, &qp->nic->node, requests_overdue);
}

void spx_responder_stop(struct spx_qp *qp, bool keep_reads)
{
	struct spx_responder *resp = &qp->responder;

	spx_reorder_clear(qp, &resp->requests);
	if (!keep_reads) {
		drop_reads(qp, resp->reads);
		resp->reads = NULL;
		spx_qp_keep(qp, -(long)resp->extra_reads);
		resp->extra_reads = 0;
	}
	spx_qp_fabric(qp)->ops->free(resp->results);
	resp->results = NULL;
	resp->msn = 0;
	resp->unacked = 0;
	resp->offset = 0;
	resp->marked = 0;
	resp->not_ready = false;
	resp->nak_sent = false;
}
