// SPDX-License-Identifier: GPL-2.0
/* A NIC's ports: what they send next, and who gets what they receive. */
#include "kernel/model/qp.h"
#include "kernel/model/wire.h"

/* Of frames and replies on a port. Only a long pause fills it. */
#define QUEUE_CELLS	65536
#define PREFETCHED_ARRIVALS	64

void spx_nic_send(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_wheel *wheel = spx_wheel_of(port->node);
	unsigned int class = spx_port_priority(port, packet);

	packet->class = class;
	if (spx_port_clear(port, class, wheel->now)) {
		spx_nic_put(wheel, port, packet);
	} else if (likely(spx_class_read(port, class)->queue_cells < QUEUE_CELLS)) {
		spx_port_enqueue(port, class, packet);
		spx_port_wake(wheel, port);
	} else {
		spx_port_drop(port, packet, SPX_REASON_TAIL_DROP);
	}
}

/* Of a path that has waited long, and then of the next one, which can lead to its QP in turn. */
static void prefetch_paths(const struct spx_list *paths, unsigned int plane)
{
	const struct spx_path *path = container_of(paths->next, struct spx_path, ready);

	spx_prefetch_all(container_of(path->peer->qps.next, struct spx_qp, ready),
			 SPX_QP_SENDER_BYTES);
	path = container_of(path->ready.next, struct spx_path, ready);
	spx_prefetch_all(path, sizeof(*path));
	spx_prefetch_all(container_of(path - plane, struct spx_peer, paths[0]),
			 sizeof(struct spx_peer));
}

void spx_nic_prefetch(const struct spx_nic *nic)
{
	const struct spx_node *node = &nic->node;

	spx_prefetch(nic->qps.buckets, 0);
	spx_prefetch(&node->params[SPX_PARAM_PROBE_TIMEOUT], 0);
	spx_prefetch_all(nic->last_receiver, SPX_QP_RECEIVER_BYTES);
	spx_prefetch_all(nic->last_sender, SPX_QP_SENDER_BYTES);
	spx_prefetch_all(nic->last_peer, sizeof(struct spx_peer));
	for (unsigned int i = 0; i < node->port_count; i++) {
		spx_prefetch(&nic->planes[i].ready[SPX_DATA_CLASS], 0);
		spx_prefetch_all((const char *)nic->last_peer + sizeof(struct spx_peer) +
				 i * sizeof(struct spx_path), sizeof(struct spx_path));
	}
}

static __always_inline void prefetch_for(const struct spx_nic *nic,
					 const struct spx_packet *packet, bool owners)
{
	const struct spx_entry *entry = nic->qps.buckets[packet->dst_qpn & nic->qps.mask];
	const struct spx_qp *qp;

	if (!entry)
		return;
	qp = container_of(entry, struct spx_qp, entry);
	if (packet->kind == SPX_PACKET_REQUEST && owners) {
		spx_prefetch(qp->owner, 0);
		spx_prefetch(qp->record, 0);
		spx_prefetch(qp->record, SPX_QP_RECORD_BYTES - 1);
	} else if (packet->kind == SPX_PACKET_REQUEST) {
		spx_prefetch_all(qp, SPX_QP_RECEIVER_BYTES);
	} else if (packet->kind == SPX_PACKET_ACK && !owners) {
		spx_prefetch_all(qp, SPX_QP_SENDER_BYTES);
	}
}

void spx_nic_prefetch_arrivals(const struct spx_nic *nic, u64 until, bool owners)
{
	for (unsigned int i = 0; i < nic->node.port_count; i++) {
		const struct spx_packet *packet = nic->node.inbox.heads[i];

		for (int left = PREFETCHED_ARRIVALS; packet && left; left--) {
			prefetch_for(nic, packet, owners);
			if (!packet->next || !spx_before(packet->next_at, until))
				break;
			packet = packet->next;
		}
	}
}

static bool transmit_class(struct spx_port *port, struct spx_class *class, struct spx_list *paths)
{
	struct spx_packet *packet = spx_port_dequeue(port, class);

	if (packet) {
		spx_nic_put(spx_wheel_of(port->node), port, packet);
		return true;
	}
	while (!spx_list_empty(paths)) {
		struct spx_path *path = container_of(paths->next, struct spx_path, ready);

		spx_list_remove(&path->ready);
		if (!spx_list_empty(paths))
			prefetch_paths(paths, port->index);
		if (spx_path_transmit(path, port))
			return true;
	}
	return false;
}

void spx_nic_transmit(struct spx_port *port)
{
	struct spx_plane *plane = &spx_nic_of(port->node)->planes[port->index];
	bool sent = false;
	unsigned int ready;

	while (!sent && (ready = spx_port_ready(port) & ~SPX_PAUSE_DUE)) {
		unsigned int class = spx_port_pick(port, ready);
		struct spx_class *queued = spx_class_of(port, class);

		sent = transmit_class(port, queued, &plane->ready[class]) ||
		       spx_port_busy(port, spx_now(port->node));
		if (!queued->queue.head && spx_list_empty(&plane->ready[class]))
			port->backlog &= ~BIT(class);
	}
}

/* A stalled NIC pauses at the first packet, and has only its headroom for the rest. */
static void leave_undrained(struct spx_nic *nic, struct spx_port *port, struct spx_packet *packet)
{
	unsigned int class = packet->class;
	u32 *cells = &spx_class_of(port, class)->headroom_cells;

	spx_pfc_request(port, (port->pausing | BIT(class)) & port->qos->lossless);
	if (*cells + spx_cells(packet->length) > port->headroom) {
		nic->traffic.buffer_discards[class]++;
		spx_port_drop(port, packet, SPX_REASON_NIC_STALLED);
		return;
	}
	*cells += spx_cells(packet->length);
	spx_fifo_push(&nic->undrained, packet);
}

static inline bool is_for(const struct spx_port *port, const struct spx_packet *packet)
{
	return packet->dst_mac == port->mac || !packet->dst_mac || !port->mac;
}

static void deliver(struct spx_port *port, struct spx_packet *packet)
{
	const struct spx_packet *frame = packet->kind == SPX_PACKET_TUNNEL ? packet->inner : packet;
	struct spx_delivery delivery = {};

	if (!port->node->ops || frame->kind != SPX_PACKET_FRAME) {
		spx_port_drop(port, packet, SPX_REASON_NO_QP);
		return;
	}
	spx_frame_deliver(port, packet, &delivery);
	spx_packet_free(port->node->fabric, packet);
}

/* What a bridge floods is no loss. */
static void ignore(struct spx_port *port, struct spx_packet *packet)
{
	if (packet->flags & SPX_PKT_FLOODED)
		spx_packet_free(port->node->fabric, packet);
	else
		spx_port_drop(port, packet, SPX_REASON_WRONG_MAC);
}

/* RoCE from outside is a frame like any other, until it reaches a NIC. */
static void receive_frame(struct spx_nic *nic, struct spx_port *port, struct spx_packet *packet)
{
	int err;

	if (!(packet->flags & SPX_PKT_FOREIGN) || !is_for(port, packet)) {
		deliver(port, packet);
		return;
	}
	err = spx_wire_decode(nic->node.fabric, packet);
	nic->counters[SPX_ICRC_ERRORS] += err == -EBADMSG;
	if (err)
		spx_port_drop(port, packet,
			      err == -EBADMSG ? SPX_REASON_BAD_ICRC : SPX_REASON_MALFORMED);
	else
		spx_qp_receive(nic, packet);
}

void spx_nic_receive(struct spx_packet *packet)
{
	struct spx_port *port = packet->port;
	struct spx_nic *nic = spx_nic_of(port->node);

	if (unlikely(nic->stalled) && (port->qos->roce & BIT(packet->class))) {
		leave_undrained(nic, port, packet);
	} else if (spx_packet_is_parsed(packet)) {
		receive_frame(nic, port, packet);
	} else if (unlikely(!is_for(port, packet))) {
		ignore(port, packet);
	} else if (likely(packet->kind >= SPX_PACKET_REQUEST)) {
		if (packet->kind <= SPX_PACKET_DATAGRAM)
			spx_port_tally(port, SPX_TALLY_TIME, packet->time - packet->sent);
		spx_qp_receive(nic, packet);
	} else if (packet->kind == SPX_PACKET_PROBE) {
		spx_probe_answer(port, packet);
	} else {
		spx_probe_answered(nic, packet);
		spx_packet_free(nic->node.fabric, packet);
	}
}

static void drain(struct spx_nic *nic)
{
	struct spx_packet *packet;

	while ((packet = spx_fifo_pop(&nic->undrained))) {
		struct spx_port *port = packet->port;

		spx_class_of(port, packet->class)->headroom_cells = 0;
		packet->time = spx_now(&nic->node);
		spx_nic_receive(packet);
	}
	for (unsigned int i = 0; i < nic->node.port_count; i++)
		spx_pfc_request(&nic->node.ports[i], 0);
}

void spx_nic_configure(struct spx_nic *nic)
{
	const u64 *params = nic->node.params;
	const struct spx_cc_algorithm *cc = spx_cc_algorithm(params[SPX_PARAM_CC]);

	spx_nic_size_windows(nic);
	nic->direct = params[SPX_PARAM_PLACEMENT] == SPX_PLACEMENT_DIRECT;
	nic->ack_every = params[SPX_PARAM_ACK_EVERY];
	if (nic->cc != cc || nic->plb != params[SPX_PARAM_PLB]) {
		nic->cc = cc;
		nic->plb = params[SPX_PARAM_PLB];
		spx_peers_restart(nic);
	}
	nic->stalled = params[SPX_PARAM_STALL];
	if (!nic->stalled)
		drain(nic);
}

static void drop_queued(struct spx_port *port)
{
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		while (spx_class_read(port, class)->queue.head)
			spx_port_drop(port, spx_port_dequeue(port, spx_class_of(port, class)),
				      SPX_REASON_LINK_DOWN);
}

void spx_nic_carrier_changed(struct spx_port *port)
{
	struct spx_nic *nic = spx_nic_of(port->node);

	if (port->carrier) {
		nic->carriers |= BIT(port->index);
	} else {
		nic->carriers &= ~BIT(port->index);
		drop_queued(port);
	}
	spx_peers_steer(nic);
}

void spx_nic_drop_queued(struct spx_nic *nic)
{
	for (unsigned int i = 0; i < nic->node.port_count; i++)
		drop_queued(&nic->node.ports[i]);
	spx_fifo_free(nic->node.fabric, &nic->undrained);
}

unsigned int spx_planes_reaching(const struct spx_nic *nic, u32 address)
{
	const struct spx_reach *range = nic->reach;

	if (!nic->carriers)
		return BIT(0);
	if (!nic->reach_count)
		return nic->carriers;
	for (u32 count = nic->reach_count; count > 1; count -= count / 2)
		range += range[count / 2].first <= address ? count / 2 : 0;
	if (address >= range->first && address <= range->last && (range->ports & nic->carriers))
		return range->ports & nic->carriers;
	return nic->carriers;
}

int spx_reach_set(struct spx_node *node, const struct spx_reach *ranges, unsigned int count,
		  const char **why)
{
	const struct spx_fabric_ops *ops = node->fabric->ops;
	struct spx_nic *nic = spx_nic_of(node);
	struct spx_reach *copy = NULL;

	if (node->kind != SPX_NODE_HOST)
		return spx_refuse(why, -EINVAL, "only a host has a list of reach");
	if (count > SPX_MAX_REACH)
		return spx_refuse(why, -ENOSPC, "a list of reach has at most 4096 ranges");
	for (unsigned int i = 0; i < count; i++)
		if (ranges[i].first > ranges[i].last ||
		    (i && ranges[i].first <= ranges[i - 1].last))
			return spx_refuse(why, -EINVAL, "the ranges must rise and not overlap");
	if (count) {
		copy = ops->alloc(count * sizeof(*copy));
		if (!copy)
			return spx_no_memory(why);
		memcpy(copy, ranges, count * sizeof(*copy));
	}
	ops->free(nic->reach);
	nic->reach = copy;
	nic->reach_count = count;
	spx_peers_steer(nic);
	return 0;
}

u64 spx_transport_counter(struct spx_node *host, enum spx_transport_counter id)
{
	return spx_nic_of(host)->counters[id];
}

void spx_nic_counters(struct spx_node *host, struct spx_nic_counters *counters)
{
	*counters = spx_nic_of(host)->traffic;
}

struct spx_node *spx_nic_alloc(struct spx_fabric *fabric, unsigned int ports)
{
	struct spx_nic *nic = fabric->ops->alloc(sizeof(*nic) + ports * sizeof(nic->planes[0]));

	if (!nic)
		return NULL;
	spx_table_init(&nic->qps);
	spx_table_init(&nic->peers);
	spx_list_init(&nic->all_peers);
	for (unsigned int i = 0; i < ports; i++)
		for (unsigned int class = 0; class < SPX_CLASSES; class++)
			spx_list_init(&nic->planes[i].ready[class]);
	return &nic->node;
}

void spx_nic_destroy(struct spx_nic *nic)
{
	const struct spx_fabric_ops *ops = nic->node.fabric->ops;

	spx_table_destroy(ops, &nic->qps);
	spx_table_destroy(ops, &nic->peers);
	ops->free(nic->reach);
	ops->free(nic->members);
}
