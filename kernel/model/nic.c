// SPDX-License-Identifier: GPL-2.0
/* A NIC's ports: what they send next, and who gets what they receive. */
#include "kernel/model/qp.h"

/* Of frames and replies on a port. Only a long pause fills it. */
#define QUEUE_CELLS	65536

void spx_nic_send(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_wheel *wheel = spx_wheel_of(port->node);
	unsigned int class = spx_class_of(packet->tos);

	if (spx_port_clear(port, class, wheel->now)) {
		spx_port_send(wheel, port, packet);
	} else if (likely(port->classes[class].queue_cells < QUEUE_CELLS)) {
		spx_port_enqueue(port, packet);
		spx_port_wake(wheel, port);
	} else {
		spx_port_drop(port, packet);
	}
}

static bool transmit_class(struct spx_port *port, struct spx_class *class, struct spx_list *paths)
{
	struct spx_packet *packet = spx_port_dequeue(port, class);

	if (packet) {
		spx_port_charge(class, packet);
		spx_port_send(spx_wheel_of(port->node), port, packet);
		return true;
	}
	while (!spx_list_empty(paths)) {
		struct spx_path *path = container_of(paths->next, struct spx_path, ready);

		spx_list_remove(&path->ready);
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

		sent = transmit_class(port, &port->classes[class], &plane->ready[class]) ||
		       spx_port_busy(port, spx_now(port->node));
		if (!port->classes[class].queue.head && spx_list_empty(&plane->ready[class]))
			port->backlog &= ~BIT(class);
	}
}

/* A stalled NIC pauses at the first packet, and has only its headroom for the rest. */
static void leave_undrained(struct spx_nic *nic, struct spx_port *port, struct spx_packet *packet)
{
	unsigned int class = spx_class_of(packet->tos);
	u32 *cells = &port->classes[class].headroom_cells;

	spx_pfc_request(port, (port->pausing | BIT(class)) & port->lossless);
	if (*cells + spx_cells(packet->length) > port->headroom) {
		spx_port_drop(port, packet);
		return;
	}
	*cells += spx_cells(packet->length);
	spx_fifo_push(&nic->undrained, packet);
}

void spx_nic_receive(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_nic *nic = spx_nic_of(port->node);

	if (unlikely(nic->stalled) && (port->roce & BIT(spx_class_of(packet->tos)))) {
		leave_undrained(nic, port, packet);
	} else if (packet->kind == SPX_PACKET_FRAME) {
		spx_frame_deliver(port, packet);
	} else if (unlikely(packet->dst_mac != port->mac && packet->dst_mac && port->mac)) {
		spx_port_drop(port, packet);
	} else if (likely(packet->kind >= SPX_PACKET_REQUEST)) {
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

		port->classes[spx_class_of(packet->tos)].headroom_cells = 0;
		packet->event.time = spx_now(&nic->node);
		spx_nic_receive(port, packet);
	}
	for (unsigned int i = 0; i < nic->node.port_count; i++)
		spx_pfc_request(&nic->node.ports[i], 0);
}

void spx_nic_configure(struct spx_nic *nic)
{
	const u64 *params = nic->node.params;
	const struct spx_cc_algorithm *cc = spx_cc_algorithm(params[SPX_PARAM_CC]);

	nic->window = params[SPX_PARAM_WINDOW] * nic->node.port_count;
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
	struct spx_packet *packet;

	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		while ((packet = spx_port_dequeue(port, &port->classes[class])))
			spx_port_drop(port, packet);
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

static void forget_copy(struct spx_node *host, struct spx_packet *packet)
{
	if (packet->kind == SPX_PACKET_DATAGRAM && packet->data.src_node == host->index)
		spx_packet_free_payload(host->fabric, packet);
}

void spx_node_forget_copies(struct spx_node *host)
{
	if (spx_nic_of(host)->free_copy)
		spx_pool_visit(host->fabric, forget_copy, host);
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
}
