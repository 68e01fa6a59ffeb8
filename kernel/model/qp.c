// SPDX-License-Identifier: GPL-2.0
/* A QP's life, and what its requester and responder share. */
#include "kernel/model/qp.h"

#define FIRST_QPN	16
#define LAST_QPN	0xfffffe
#define MAX_MTU_SHIFT	12
#define MAX_DEPTH	BIT(20)

static_assert(sizeof(struct spx_packet) + sizeof(void *) <= SPX_KEPT_PACKET_BYTES);
static_assert(sizeof(struct spx_qp) + sizeof(struct spx_peer) +
	      SPX_MAX_PLANES * sizeof(struct spx_path) +
	      SPX_MAX_READS * sizeof(struct spx_atomic_result) +
	      (size_t)(SPX_READ_STEP + SPX_MAX_NAKS) * SPX_KEPT_PACKET_BYTES <= SPX_QP_BYTES);

struct spx_qp *spx_qp_find(const struct spx_nic *nic, u32 qpn)
{
	struct spx_entry *entry = spx_table_find(&nic->qps, qpn);

	return entry ? container_of(entry, struct spx_qp, entry) : NULL;
}

/* Numbers come round slowly, so that a late packet does not meet a new QP. */
u32 spx_qp_next_number(struct spx_nic *nic)
{
	do {
		nic->last_qpn = nic->last_qpn < LAST_QPN ? spx_max(nic->last_qpn + 1, FIRST_QPN) :
							   FIRST_QPN;
	} while (spx_qp_find(nic, nic->last_qpn));
	return nic->last_qpn;
}

struct spx_qp *spx_qp_create_as(struct spx_node *host, u32 qpn, enum spx_qp_type type, u32 depth,
				const struct spx_qp_ops *ops, void *owner)
{
	size_t per_request = sizeof(struct spx_wqe) +
			     (type < SPX_QP_UD ? 0 : sizeof(struct spx_av));
	struct spx_nic *nic = spx_nic_of(host);
	struct spx_qp *qp;

	if (depth > MAX_DEPTH || nic->qps.count >= LAST_QPN - FIRST_QPN || spx_qp_find(nic, qpn))
		return NULL;
	if (depth > 1)
		depth = 2U << spx_highest_bit(depth - 1);
	qp = host->fabric->ops->alloc(sizeof(*qp) + depth * per_request);
	if (!qp)
		return NULL;
	qp->nic = nic;
	qp->ops = ops;
	qp->owner = owner;
	qp->type = type;
	qp->mtu_shift = MAX_MTU_SHIFT;
	qp->generation = ++nic->last_generation;
	qp->requester.wqes = (struct spx_wqe *)(qp + 1);
	qp->requester.avs = (struct spx_av *)(qp->requester.wqes + depth);
	qp->requester.mask = depth ? depth - 1 : 0;
	spx_completer_init(qp);
	spx_responder_init(qp);
	spx_table_add(host->fabric->ops, &nic->qps, &qp->entry, qpn);
	return qp;
}

struct spx_qp *spx_qp_create(struct spx_node *host, enum spx_qp_type type, u32 depth,
			     const struct spx_qp_ops *ops, void *owner)
{
	u32 qpn = type == SPX_QP_GSI ? SPX_QPN_GSI : spx_qp_next_number(spx_nic_of(host));

	return spx_qp_create_as(host, qpn, type, depth, ops, owner);
}

void spx_qp_destroy(struct spx_qp *qp)
{
	spx_qp_reset(qp);
	spx_multicast_forget(qp);
	spx_table_remove(&qp->nic->qps, &qp->entry);
	spx_qp_fabric(qp)->ops->free(qp);
}

u32 spx_qp_number(const struct spx_qp *qp)
{
	return qp->entry.key;
}

u8 spx_qp_tos(const struct spx_qp *qp, u8 tos)
{
	if (!tos)
		tos = qp->nic->node.params[SPX_PARAM_DSCP] << 2;
	return (tos & ~SPX_ECN_MASK) | SPX_ECN_ECT0;
}

static int connect_to(struct spx_qp *qp, const struct spx_qp_path *path, bool sends)
{
	bool sprayed = qp->type == SPX_QP_RC && path->av.where == SPX_IN_FABRIC &&
		       qp->nic->node.params[SPX_PARAM_TRANSPORT] == SPX_TRANSPORT_SELECTIVE;

	qp->av = path->av;
	qp->av.tos = spx_qp_tos(qp, path->av.tos);
	qp->hash = spx_av_hash(&qp->av);
	qp->flags = sprayed ? SPX_PKT_SPRAYED : 0;
	qp->mtu_shift = spx_highest_bit(path->mtu);
	qp->responder.expected = path->psn;
	qp->responder.cnp_at = spx_qp_wheel(qp)->now - SPX_MAX_TIME;
	if (sends) {
		qp->peer = spx_peer_get(qp->nic, &qp->av, spx_qp_number(qp), sprayed);
		if (!qp->peer)
			return -ENOMEM;
	}
	qp->state = SPX_QP_RECEIVING;
	return 0;
}

int spx_qp_connect(struct spx_qp *qp, const struct spx_qp_path *path)
{
	if (!spx_qp_is_datagram(qp))
		return connect_to(qp, path, true);
	qp->peer = spx_peer_get(qp->nic, NULL, spx_qp_number(qp), false);
	if (!qp->peer)
		return -ENOMEM;
	qp->state = SPX_QP_RECEIVING;
	return 0;
}

int spx_qp_connect_builtin(struct spx_qp *qp, const struct spx_qp_path *path, bool sends)
{
	int err = connect_to(qp, path, sends);

	qp->flags |= SPX_PKT_BUILTIN;
	return err;
}

void spx_qp_start(struct spx_qp *qp, u32 psn)
{
	struct spx_requester *req = &qp->requester;

	if (qp->state != SPX_QP_RECEIVING)
		return;
	req->sending = req->completed;
	req->started = req->completed;
	req->oldest = psn;
	req->next = psn;
	req->unsent = psn;
	req->acked = psn;
	qp->state = SPX_QP_SENDING;
}

void spx_qp_set_limits(struct spx_qp *qp, const struct spx_qp_limits *limits)
{
	qp->limits = *limits;
	qp->limits.timeout = spx_min(limits->timeout, SPX_MAX_TIME);
	qp->limits.reads = spx_max(limits->reads, 1);
	spx_qp_wake(qp);
}

static void stop(struct spx_qp *qp, enum spx_qp_state state, bool keep_reads)
{
	qp->state = state;
	spx_completer_stop(qp);
	spx_responder_stop(qp, keep_reads);
	if (qp->pacer)
		spx_timer_stop(spx_qp_wheel(qp), &qp->pacer->timer);
}

static void flush_requests(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	while (req->completed != req->posted)
		qp->ops->complete(qp->owner, req->completed++, SPX_FLUSHED);
}

void spx_qp_flush(struct spx_qp *qp)
{
	stop(qp, SPX_QP_ERROR, false);
	flush_requests(qp);
}

/* A responder still answers the READs before the bad request, and UC and UD still receive. */
void spx_qp_fail(struct spx_qp *qp, enum spx_status status, bool responder)
{
	if (qp->type == SPX_QP_RC)
		stop(qp, SPX_QP_ERROR, responder);
	else
		qp->state = SPX_QP_RECEIVING;
	if (!responder)
		qp->ops->complete(qp->owner, qp->requester.completed++, status);
	flush_requests(qp);
	qp->ops->failed(qp->owner, status, responder);
}

void spx_qp_reset(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	stop(qp, SPX_QP_RESET, false);
	spx_list_remove(&qp->ready);
	if (qp->peer)
		spx_peer_put(qp->peer);
	qp->peer = NULL;
	qp->generation = ++qp->nic->last_generation;
	req->completed = 0;
	req->sending = 0;
	req->started = 0;
	req->posted = 0;
}

void spx_qp_post(struct spx_qp *qp, const struct spx_request *request, const struct spx_av *av)
{
	struct spx_requester *req = &qp->requester;
	u32 number = req->posted++;

	if (unlikely(qp->state != SPX_QP_SENDING)) {
		flush_requests(qp);
		return;
	}
	if (!(qp->flags & SPX_PKT_BUILTIN))
		spx_qp_fabric(qp)->totals.intruders++;
	spx_qp_wqe(qp, number)->request = *request;
	if (spx_qp_is_datagram(qp) && av)
		req->avs[number & req->mask] = *av;
	if (unlikely(request->status || request->op == SPX_OP_LOCAL) && qp->type == SPX_QP_RC)
		spx_completer_retire(qp);
	spx_qp_wake(qp);
}

static inline bool has_packet(const struct spx_qp *qp)
{
	return qp->responder.reads || spx_requester_ready(qp);
}

void spx_qp_wake(struct spx_qp *qp)
{
	if (spx_listed(&qp->ready) || !has_packet(qp))
		return;
	if (qp->type != SPX_QP_RC && (!spx_unreliable_prepare(qp) || spx_listed(&qp->ready)))
		return;
	spx_list_append(&qp->peer->qps, &qp->ready);
	spx_peer_wake(qp->peer);
}

static void pace_expired(struct spx_timer *timer)
{
	spx_qp_wake(container_of(timer, struct spx_pacer, timer)->qp);
}

void spx_qp_pace(struct spx_qp *qp, struct spx_pacer *pacer, u64 byte_time, u64 first)
{
	pacer->byte_time = byte_time;
	pacer->next = first;
	pacer->qp = qp;
	spx_timer_init(&pacer->timer, &qp->nic->node, pace_expired);
	qp->pacer = pacer;
}

static bool pacer_sleeps(struct spx_pacer *pacer, struct spx_wheel *wheel)
{
	if (!spx_before(wheel->now, pacer->next))
		return false;
	spx_timer_start(wheel, &pacer->timer, pacer->next);
	return true;
}

/* Time lost in waiting for a port, up to a packet's gap, is made good. */
static void pacer_spend(struct spx_pacer *pacer, u64 now, const struct spx_packet *packet)
{
	u64 gap = ((packet->length + SPX_FRAME_GAP) * pacer->byte_time) >> SPX_BYTE_TIME_SHIFT;

	pacer->next = now - spx_min(now - pacer->next, gap) + gap;
}

bool spx_qp_transmit(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_wheel *wheel = spx_qp_wheel(qp);
	bool requests = spx_requester_ready(qp);

	if (unlikely(qp->type != SPX_QP_RC))
		return requests && spx_unreliable_transmit(qp, packet);
	if (unlikely(qp->pacer) && pacer_sleeps(qp->pacer, wheel))
		return false;

	/* With work in both directions, requests and responses alternate. */
	qp->answered = qp->responder.reads && !(requests && qp->answered);
	if (!qp->answered && !(requests && spx_requester_transmit(qp, packet))) {
		if (!qp->responder.reads)
			return false;
		qp->answered = true;
	}
	if (qp->answered)
		spx_responder_transmit(qp, packet);

	if (unlikely(qp->pacer)) {
		pacer_spend(qp->pacer, wheel->now, packet);
		if (has_packet(qp) && pacer_sleeps(qp->pacer, wheel))
			return true;
	}
	if (has_packet(qp) && !spx_listed(&qp->ready))
		spx_list_append(&qp->peer->qps, &qp->ready);
	return true;
}

struct spx_packet *spx_qp_reply(struct spx_qp *qp, enum spx_packet_kind kind, u32 length)
{
	bool compact = kind != SPX_PACKET_GAP_NAK && spx_ip_is4(qp->av.dst);
	struct spx_packet *packet = spx_pool_take(spx_qp_fabric(qp), kind, compact);

	if (likely(packet)) {
		spx_qp_address(qp, packet);
		packet->tos &= ~SPX_ECN_MASK;
		spx_packet_set_length(packet, length);
	}
	return packet;
}

/* The plane that has just delivered is the one most likely to work backwards. */
void spx_qp_send_reply(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_port *ports = qp->nic->node.ports;
	unsigned int plane = qp->responder.plane;

	if (unlikely(!ports[plane].carrier))
		plane = spx_lowest_bit(spx_planes_reaching(qp->nic, packet->dst));
	spx_nic_send(&ports[plane], packet);
}

/* At most once per interval, a CNP for each of the sender's planes that had a mark. */
static void notify_congestion(struct spx_qp *qp, struct spx_port *port)
{
	struct spx_responder *resp = &qp->responder;
	u64 now = spx_qp_wheel(qp)->now;

	if (now - resp->cnp_at < qp->nic->node.params[SPX_PARAM_CNP_INTERVAL])
		return;
	resp->cnp_at = now;
	for (; resp->marked; resp->marked &= resp->marked - 1) {
		struct spx_packet *cnp = spx_qp_reply(qp, SPX_PACKET_CNP, SPX_CNP_FRAME);

		if (!cnp)
			return;
		cnp->tos = SPX_CONTROL_TOS;
		cnp->plane = spx_lowest_bit(resp->marked);
		spx_port_extra(port)->counters[SPX_COUNTER_TX_CNPS]++;
		spx_qp_send_reply(qp, cnp);
	}
}

static void receive_cnp(struct spx_qp *qp, const struct spx_packet *packet)
{
	struct spx_peer *peer = qp->peer;
	struct spx_cc_env env;
	struct spx_path *path;
	struct spx_cc before;

	spx_port_extra(packet->port)->counters[SPX_COUNTER_RX_CNPS]++;
	if (!peer || !peer->cc->cnp || packet->plane >= qp->nic->node.port_count) {
		qp->nic->counters[SPX_CNPS_IGNORED]++;
		return;
	}
	path = &peer->paths[peer->sprayed ? packet->plane : spx_lowest_bit(peer->planes)];
	env = spx_path_env(path);
	before = *path->cc;
	peer->cc->cnp(path->cc, &env);
	spx_path_count_cut(path, before);
}

static inline bool accepts(const struct spx_qp *qp, const struct spx_packet *packet)
{
	if (!spx_qp_is_open(qp))
		return false;
	if (spx_qp_is_datagram(qp) || packet->kind == SPX_PACKET_DATAGRAM)
		return spx_qp_is_datagram(qp) && packet->kind == SPX_PACKET_DATAGRAM;
	if (packet->kind != SPX_PACKET_CNP &&
	    qp->type != (packet->kind == SPX_PACKET_UNRELIABLE ? SPX_QP_UC : SPX_QP_RC))
		return false;
	/* The wire does not name the sending QP. We can, and so keep its neighbours out. */
	if (unlikely(packet->src_qpn != qp->av.qpn) &&
	    !(packet->flags & (SPX_PKT_FOREIGN | SPX_PKT_BUILTIN)))
		return false;
	return spx_ip_equal(spx_packet_src(packet), qp->av.dst) &&
	       spx_ip_equal(spx_packet_dst(packet), qp->av.src) &&
	       !((packet->flags ^ qp->flags) & SPX_PKT_BUILTIN);
}

/* The wire has the low 24 bits of a PSN, and no echo of a time. */
static void widen_foreign(struct spx_qp *qp, struct spx_packet *packet)
{
	bool request = packet->kind == SPX_PACKET_REQUEST || packet->kind == SPX_PACKET_UNRELIABLE;
	u32 near = request ? qp->responder.expected : qp->requester.oldest;

	packet->psn = near + ((s32)((packet->psn - near) << 8) >> 8);
	if (packet->kind >= SPX_PACKET_ACK)
		packet->reply.echo = qp->requester.progress_at;
}

void spx_qp_receive(struct spx_nic *nic, struct spx_packet *packet)
{
	struct spx_qp *qp = spx_qp_find(nic, packet->dst_qpn);

	spx_rdma_count(&nic->traffic.rx, packet);
	if (unlikely(!qp && packet->dst_qpn == SPX_QPN_MULTICAST) &&
	    packet->kind == SPX_PACKET_DATAGRAM) {
		spx_multicast_receive(nic, packet);
		return;
	}
	if (unlikely(!qp) && (packet->flags & SPX_PKT_BUILTIN))
		qp = spx_transfer_accept(nic, packet);
	if (unlikely(!qp || !accepts(qp, packet))) {
		/* Replies to a closed QP, and the remains of a job, are no loss. */
		if (packet->kind >= SPX_PACKET_ACK || (packet->flags & SPX_PKT_BUILTIN))
			spx_packet_free(nic->node.fabric, packet);
		else
			spx_port_drop(packet->port, packet, SPX_REASON_NO_QP);
		return;
	}
	if (unlikely(packet->flags & SPX_PKT_FOREIGN))
		widen_foreign(qp, packet);
	if (packet->kind <= SPX_PACKET_UNRELIABLE) {
		nic->last_receiver = qp;
		spx_prefetch(qp->owner, 0);
		qp->responder.plane = packet->port->index;
		if ((packet->tos & SPX_ECN_MASK) == SPX_ECN_CE) {
			spx_port_count(packet->port, packet->class, SPX_CLASS_MARKS);
			qp->responder.marked |= BIT(packet->plane);
		}
		if (unlikely(qp->responder.marked))
			notify_congestion(qp, packet->port);
	}

	if (likely(packet->kind == SPX_PACKET_REQUEST)) {
		spx_responder_receive(qp, packet);
	} else if (packet->kind == SPX_PACKET_UNRELIABLE || packet->kind == SPX_PACKET_DATAGRAM) {
		spx_unreliable_receive(qp, packet);
	} else if (packet->kind == SPX_PACKET_CNP) {
		receive_cnp(qp, packet);
		spx_packet_free(nic->node.fabric, packet);
	} else {
		spx_completer_receive(qp, packet);
	}
}
