// SPDX-License-Identifier: GPL-2.0
/* What an RC requester does with acknowledgments, responses and silence. */
#include "kernel/model/qp.h"

/* Each waits twice as long as the last. After them only the QP's time-out is left. */
#define MAX_TAIL_PROBES	10
/* Between tries at a page that is being brought in. */
#define PAGE_WAIT	(300 * SPX_US)

static bool outstanding(const struct spx_requester *req, u32 psn)
{
	return psn - req->oldest < req->unsent - req->oldest;
}

static void progress(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	req->progress_at = spx_qp_wheel(qp)->now;
	req->quiet_since = req->progress_at;
	req->retries = 0;
	req->rnr_retries = 0;
	req->tail_probes = 0;
	req->rewound = false;
}

/* It rises at once and falls slowly: it only serves to tell when silence is too long. */
static void measure_rtt(struct spx_requester *req, u64 rtt)
{
	req->rtt = rtt > req->rtt ? spx_min(rtt, 10 * SPX_SEC) : req->rtt - (req->rtt - rtt) / 8;
}

static u64 tail_deadline(const struct spx_qp *qp)
{
	const struct spx_requester *req = &qp->requester;
	u64 rtt = req->rtt ? req->rtt : spx_qp_fabric(qp)->long_haul;
	u64 wait = qp->nic->node.params[SPX_PARAM_TAIL_WAIT] + 2 * rtt;

	return req->quiet_since + (wait << req->tail_probes);
}

/* Not to other NICs: asked again for a READ's end, Soft-RoCE will never repeat its start. */
static bool may_probe_tail(const struct spx_qp *qp)
{
	return qp->requester.tail_probes < MAX_TAIL_PROBES && qp->av.where != SPX_BEYOND_UPLINK;
}

void spx_completer_watch(struct spx_qp *qp, bool more_to_send)
{
	struct spx_requester *req = &qp->requester;
	bool probes = !more_to_send && may_probe_tail(qp);
	u64 deadline = req->progress_at + qp->limits.timeout;

	if (req->rnr_waiting)
		return;
	if (req->oldest == req->unsent || (!probes && !qp->limits.timeout)) {
		spx_timer_stop(spx_qp_wheel(qp), &req->timer);
		return;
	}
	if (probes && (!qp->limits.timeout || spx_before(tail_deadline(qp), deadline)))
		deadline = tail_deadline(qp);
	spx_timer_start(spx_qp_wheel(qp), &req->timer, deadline);
}

static void carry_on(struct spx_qp *qp)
{
	if (qp->state != SPX_QP_SENDING)
		return;
	spx_completer_watch(qp, spx_requester_ready(qp));
	spx_qp_wake(qp);
}

/* Sends nothing for @delay, and then @psn again. The time-out starts anew after it. */
static void back_off(struct spx_qp *qp, u32 psn, u64 delay)
{
	struct spx_requester *req = &qp->requester;
	struct spx_wheel *wheel = spx_qp_wheel(qp);

	if (qp->flags & SPX_PKT_SPRAYED) {
		req->lone_due = true;
		req->lone_psn = psn;
	} else if (qp->type == SPX_QP_RC) {
		spx_requester_rewind(qp, psn);
	}
	req->rnr_waiting = true;
	spx_timer_start(wheel, &req->timer, wheel->now + delay);
}

void spx_completer_await_page(struct spx_qp *qp)
{
	if (!qp->requester.rnr_waiting)
		back_off(qp, qp->requester.oldest, PAGE_WAIT);
}

/* False if the packet is not what request @number asked for. */
static bool describe_response(const struct spx_qp *qp, u32 number, const struct spx_packet *packet,
			      struct spx_segment *segment)
{
	const struct spx_wqe *wqe = spx_qp_wqe(qp, number);
	u32 offset = (packet->psn - wqe->psn) << qp->mtu_shift;
	u32 rest = wqe->request.length - offset;

	segment->op = wqe->request.op;
	segment->flags = (offset ? 0 : SPX_MSG_FIRST) | (rest > spx_qp_mtu(qp) ? 0 : SPX_MSG_LAST);
	segment->offset = offset;
	segment->message_length = wqe->request.length;
	segment->key = wqe->request.key;
	segment->address = wqe->request.address;
	segment->request = number;
	return packet->data.payload == spx_min(rest, spx_qp_mtu(qp)) &&
	       (packet->op == SPX_OP_READ) == (segment->op == SPX_OP_READ);
}

/* Frees the packet. False if the response is as missing as before. */
static bool commit_response(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	struct spx_wqe *wqe = spx_qp_wqe(qp, req->completed);
	enum spx_status status = SPX_LOCAL_LENGTH;
	struct spx_segment segment;

	if (describe_response(qp, req->completed, packet, &segment))
		status = spx_payload_place(qp, packet, &segment);
	if (unlikely(status == SPX_SOURCE_GONE)) {
		spx_port_drop(packet->port, packet, SPX_REASON_STALE_PAYLOAD);
		return false;
	}
	spx_packet_free(spx_qp_fabric(qp), packet);
	if (unlikely(status == SPX_PAGE_ABSENT)) {
		spx_completer_await_page(qp);
		return false;
	}
	if (unlikely(status)) {
		wqe->request.status = status;
		return true;
	}
	req->oldest++;
	progress(qp);
	return true;
}

/* Moves @oldest on through the first request. False if there is nothing to move for. */
static inline bool advance(struct spx_qp *qp, const struct spx_wqe *wqe, u32 end)
{
	struct spx_requester *req = &qp->requester;
	struct spx_packet *packet;

	if (spx_op_fetches(wqe->request.op)) {
		packet = spx_reorder_take(&req->responses, req->oldest);
		return packet && commit_response(qp, packet);
	}
	if (!spx_psn_before(req->oldest, req->acked))
		return false;
	req->oldest = spx_psn_before(req->acked, end) ? req->acked : end;
	progress(qp);
	return true;
}

void spx_completer_retire(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	while (qp->state == SPX_QP_SENDING && req->completed != req->posted) {
		const struct spx_wqe *wqe = spx_qp_wqe(qp, req->completed);
		u32 end;

		spx_requester_pass_local(qp);
		end = wqe->psn + wqe->packets;
		if (unlikely(wqe->request.status)) {
			spx_qp_fail(qp, wqe->request.status, false);
			return;
		}
		if (req->completed == req->started)
			break;
		if (req->oldest != end) {
			if (!advance(qp, wqe, end))
				break;
			continue;
		}
		/* After going back, acknowledgments can overtake what is being sent. */
		if (unlikely(req->sending == req->completed)) {
			req->sending++;
			req->next = end;
		}
		req->reads -= spx_op_fetches(wqe->request.op);
		qp->ops->complete(qp->owner, req->completed++, SPX_OK);
	}
	if (unlikely(spx_psn_before(req->next, req->oldest)))
		req->next = req->oldest;
}

static void acknowledge(struct spx_qp *qp, u32 expected)
{
	struct spx_requester *req = &qp->requester;

	if (spx_psn_before(req->acked, expected) && !spx_psn_before(req->unsent, expected)) {
		req->acked = expected;
		spx_completer_retire(qp);
	}
}

static void hold_response(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	struct spx_segment segment;

	if (unlikely(qp->nic->direct) && !spx_reorder_has(&req->responses, packet->psn) &&
	    describe_response(qp, spx_requester_find(qp, packet->psn), packet, &segment))
		spx_payload_place_early(qp, packet, &segment);
	qp->reordered += spx_reorder_hold(qp, &req->responses, packet);
	spx_reorder_watch(qp, &req->responses);
}

static void receive_response(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	u32 psn = packet->psn;

	if (!outstanding(req, psn) ||
	    !spx_op_fetches(spx_qp_wqe(qp, spx_requester_find(qp, psn))->request.op)) {
		spx_packet_free(spx_qp_fabric(qp), packet);
		return;
	}
	/* A READ is executed in its turn, so all before it has been. */
	acknowledge(qp, psn + 1);
	req->quiet_since = spx_qp_wheel(qp)->now;
	measure_rtt(req, 2 * (packet->time - packet->sent));
	spx_reorder_note(&req->responses, packet);

	if (unlikely(qp->state != SPX_QP_SENDING)) {
		spx_packet_free(spx_qp_fabric(qp), packet);
	} else if (psn == req->oldest) {
		if (commit_response(qp, packet))
			spx_completer_retire(qp);
	} else if (spx_reorder_make_room(qp, &req->responses, req->oldest, packet)) {
		hold_response(qp, packet);
	} else {
		qp->nic->counters[SPX_IMPLIED_NAKS] += !req->rewound;
		if (!req->rewound)
			spx_requester_rewind(qp, req->oldest);
		req->rewound = true;
		spx_packet_free(spx_qp_fabric(qp), packet);
	}
}

/* A round of NAKs lists all the gaps, so it replaces any earlier one. */
static void receive_gaps(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;

	qp->nic->counters[SPX_SEQUENCE_NAKS]++;
	if (packet->reply.round != req->gap_round)
		spx_fifo_free(spx_qp_fabric(qp), &req->gaps);
	req->gap_round = packet->reply.round;
	spx_fifo_push(&req->gaps, packet);
}

/* 10, 20, 30, 40, 60, 80, 120 us and so on; code 0 is the longest, as if it were 32. */
static u64 rnr_delay(unsigned int code)
{
	code = (code - 1) % 32 + 1;
	return 10 * SPX_US * (code == 1 ? 1 : (2ULL + code % 2) << (code / 2 - 1));
}

static void receive_rnr(struct spx_qp *qp, const struct spx_packet *packet, struct spx_wqe *wqe)
{
	struct spx_requester *req = &qp->requester;

	qp->nic->counters[SPX_RNR_NAKS]++;
	if (req->rnr_waiting)
		return;
	/* The wire has no room for the cause. */
	if (!(packet->flags & SPX_PKT_FOREIGN) && packet->reply.status == SPX_PAGE_ABSENT)
		back_off(qp, packet->psn, PAGE_WAIT);
	else if (qp->limits.rnr_retries == SPX_RNR_RETRY_FOREVER ||
		 req->rnr_retries++ < qp->limits.rnr_retries)
		back_off(qp, packet->psn, rnr_delay(packet->reply.rnr_timer));
	else
		wqe->request.status = SPX_RNR_RETRY_EXCEEDED;
}

static void receive_nak(struct spx_qp *qp, const struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	struct spx_wqe *wqe;

	if (qp->state != SPX_QP_SENDING || !outstanding(req, packet->psn))
		return;
	wqe = spx_qp_wqe(qp, spx_requester_find(qp, packet->psn));
	qp->nic->counters[SPX_SEQUENCE_NAKS] += packet->kind == SPX_PACKET_SEQUENCE_NAK;
	if (packet->kind == SPX_PACKET_ERROR_NAK)
		wqe->request.status = packet->reply.status;
	else if (spx_psn_before(packet->psn, req->acked))
		return;
	else if (packet->kind == SPX_PACKET_RNR_NAK)
		receive_rnr(qp, packet, wqe);
	else
		spx_requester_rewind(qp, packet->psn);
	spx_completer_retire(qp);
}

void spx_completer_receive(struct spx_qp *qp, struct spx_packet *packet)
{
	if (unlikely(qp->state != SPX_QP_SENDING)) {
		spx_packet_free(spx_qp_fabric(qp), packet);
		return;
	}
	if (packet->kind == SPX_PACKET_RESPONSE) {
		receive_response(qp, packet);
	} else if (unlikely(packet->kind == SPX_PACKET_GAP_NAK)) {
		receive_gaps(qp, packet);
	} else {
		/* Each of the others names the packet that the responder expects. */
		measure_rtt(&qp->requester, spx_qp_wheel(qp)->now - packet->reply.echo);
		acknowledge(qp, packet->psn);
		if (unlikely(packet->kind != SPX_PACKET_ACK))
			receive_nak(qp, packet);
		spx_packet_free(spx_qp_fabric(qp), packet);
	}
	carry_on(qp);
}

/*
 * The last packet again shows the responder any gap before it. Where only
 * responses are missing, the READ's last one shows them to the requester.
 */
static void probe_tail(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;
	const struct spx_wqe *wqe = spx_qp_wqe(qp, req->completed);

	req->lone_due = true;
	req->lone_psn = req->next - 1;
	if (spx_op_fetches(wqe->request.op) && spx_psn_before(wqe->psn, req->acked))
		req->lone_psn = wqe->psn + wqe->packets - 1;
	req->rewound = false;
	req->tail_probes++;
	qp->nic->counters[SPX_TAIL_PROBES]++;
}

static void timer_expired(struct spx_timer *timer)
{
	struct spx_qp *qp = container_of(timer, struct spx_qp, requester.timer);
	struct spx_requester *req = &qp->requester;
	u64 now = spx_qp_wheel(qp)->now;

	if (req->rnr_waiting) {
		req->rnr_waiting = false;
		req->retries = 0;
		req->tail_probes = 0;
		req->responses.silences = 0;
		req->progress_at = now;
		req->quiet_since = now;
	} else if (qp->limits.timeout && now - req->progress_at >= qp->limits.timeout) {
		qp->nic->counters[SPX_ACK_TIMEOUTS]++;
		if (req->retries++ >= qp->limits.retries) {
			spx_qp_fail(qp, SPX_RETRY_EXCEEDED, false);
			return;
		}
		req->progress_at = now;
		spx_requester_rewind(qp, req->oldest);
	} else if (!spx_requester_ready(qp) && may_probe_tail(qp) &&
		   !spx_before(now, tail_deadline(qp))) {
		probe_tail(qp);
	}
	carry_on(qp);
}

static void responses_overdue(struct spx_timer *timer)
{
	struct spx_qp *qp = container_of(timer, struct spx_qp, requester.responses.timer);
	struct spx_requester *req = &qp->requester;
	struct spx_fifo naks = {};

	spx_reorder_report(qp, &req->responses, req->oldest, &naks);
	if (naks.head) {
		qp->nic->counters[SPX_IMPLIED_NAKS]++;
		spx_fifo_free(spx_qp_fabric(qp), &req->gaps);
		req->gaps = naks;
		spx_qp_wake(qp);
	}
}

void spx_completer_init(struct spx_qp *qp)
{
	spx_timer_init(&qp->requester.timer, &qp->nic->node, timer_expired);
	spx_timer_init(&qp->requester.responses.timer, &qp->nic->node, responses_overdue);
}

void spx_completer_stop(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	spx_timer_stop(spx_qp_wheel(qp), &req->timer);
	spx_fifo_free(spx_qp_fabric(qp), &req->gaps);
	spx_reorder_clear(qp, &req->responses);
	progress(qp);
	req->reads = 0;
	req->rtt = 0;
	req->lone_due = false;
	req->rnr_waiting = false;
}
