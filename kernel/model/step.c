// SPDX-License-Identifier: GPL-2.0
/* One step of the engine: each node that is due runs its events. */
#include "kernel/model/nic.h"
#include "kernel/model/switch.h"

/* Keys hold 52 bits of time. */
#define REBASE_AFTER	BIT_ULL(51)
/* So many stay in the cache. */
#define FEW_NODES	32
#define FEW_QPS		4

static __always_inline void receive(struct spx_port *port, struct spx_packet *packet,
				    bool at_switch)
{
	if (unlikely(port->odd_rx || (packet->flags & SPX_PKT_FRAMED))) {
		if (!spx_port_arriving(port, packet))
			return;
	} else {
		if (likely(packet->kind != SPX_PACKET_PAUSE))
			packet->class = packet->tos >> 5;
		if (!spx_port_accept(port, packet))
			return;
	}
	if (unlikely(packet->kind == SPX_PACKET_PAUSE))
		spx_pfc_receive(port, packet);
	else if (at_switch)
		spx_switch_receive(port, packet);
	else
		spx_nic_receive(packet);
}

static __always_inline void arrive(struct spx_wheel *wheel, struct spx_node *node, size_t index,
				   bool at_switch)
{
	struct spx_inbox *inbox = &node->inbox;
	struct spx_packet *packet = inbox->heads[index], *next = packet->next;
	struct spx_port *port = &node->ports[index];
	u64 key = SPX_NO_KEY;

	inbox->heads[index] = next;
	if (next) {
		spx_packet_prefetch(next, !at_switch);
		/* Not even on a cable that has been shortened does one overtake another. */
		key = spx_key(wheel, spx_before(packet->next_at, wheel->now) ? wheel->now :
									       packet->next_at,
			      SPX_KEY_ARRIVAL + index);
	} else {
		spx_port_feeder(port)->last = NULL;
	}
	spx_tree_set(inbox->tree, spx_inbox_leaf(inbox, index, true), key);
	packet->port = port;
	packet->time = wheel->now;
	receive(port, packet, at_switch);
}

static __always_inline void transmit(struct spx_wheel *wheel, struct spx_node *node, size_t index,
				     bool at_switch)
{
	struct spx_port *port = &node->ports[index];
	unsigned int ready = spx_port_ready(port);
	u64 key;

	/* A packet may have found the port clear since the event was made. */
	if (likely(ready && !spx_port_busy(port, wheel->now))) {
		if (unlikely(ready & SPX_PAUSE_DUE))
			spx_pfc_send(port);
		else if (at_switch)
			spx_switch_transmit(port, spx_port_pick(port, ready));
		else
			spx_nic_transmit(port);
	}
	key = spx_key(wheel, spx_port_free_from(port, wheel->now), index);
	port->awake = spx_port_ready(port);
	spx_tree_set(node->inbox.tree, spx_inbox_leaf(&node->inbox, index, false),
		     port->awake ? key : SPX_NO_KEY);
}

static inline void expire(struct spx_wheel *wheel, struct spx_timer *timer)
{
	wheel->now = timer->time;
	spx_timer_remove(wheel, timer);
	if (timer->deadline == wheel->now)
		timer->fire(timer);
	else
		spx_timer_add(wheel, timer);
}

static __always_inline unsigned int run_events(struct spx_wheel *wheel, struct spx_node *node,
					       bool at_switch)
{
	struct spx_inbox *inbox = &node->inbox;
	unsigned int count = 0;

	for (;;) {
		bool timed = inbox->timers && spx_before(inbox->timer_at, wheel->end);
		u64 key;

		wheel->bound = spx_key(wheel, timed ? inbox->timer_at + 1 : wheel->end, 0);
		for (; (key = inbox->tree[1]) < wheel->bound; count++) {
			wheel->now = spx_key_time(wheel, key);
			if (key & SPX_KEY_ARRIVAL)
				arrive(wheel, node, key % SPX_MAX_SWITCH_PORTS, at_switch);
			else
				transmit(wheel, node, key % SPX_MAX_SWITCH_PORTS, at_switch);
		}
		if (!wheel->bound)
			continue;
		if (!timed)
			return count;
		expire(wheel, inbox->timers);
		count++;
	}
}

static inline bool is_busy(const struct spx_node *node)
{
	return node->inbox.events >= 4U * node->port_count;
}

static inline bool has_many_qps(struct spx_node *node)
{
	return node->kind == SPX_NODE_HOST && spx_nic_of(node)->qps.count > FEW_QPS;
}

static inline void prefetch_ports(const struct spx_node *node)
{
	for (unsigned int i = 0; i < node->port_count; i++)
		spx_prefetch_all(&node->ports[i], SPX_PORT_HOT_BYTES);
}

/*
 * In a large fabric a node has left the cache by its next step. A busy one will need all
 * its ports, and fetched together they wait for memory only once. A host has too little
 * to fetch for that, so it is fetched while the two nodes before it run.
 */
static void prefetch(struct spx_node *node, struct spx_inbox *next, u64 until)
{
	if (node->kind == SPX_NODE_SWITCH)
		prefetch_ports(node);
	for (unsigned int i = 0; i < node->port_count; i++)
		spx_packet_prefetch(node->inbox.heads[i], node->kind == SPX_NODE_HOST);
	for (unsigned int i = 0; i < node->port_count; i++) {
		spx_prefetch(node->ports[i].last, 0);
		spx_packet_prefetch(node->ports[i].data.queue.head, false);
	}
	if (has_many_qps(node))
		spx_nic_prefetch_arrivals(spx_nic_of(node), until, true);
	if (!next)
		return;
	spx_prefetch_all(next->next, offsetof(struct spx_nic, reach));
	node = container_of(next, struct spx_node, inbox);
	if (node->kind == SPX_NODE_HOST && is_busy(node)) {
		spx_prefetch(next->tree, 0);
		spx_prefetch(next->heads, 0);
		prefetch_ports(node);
		spx_nic_prefetch(spx_nic_of(node));
		if (has_many_qps(node))
			spx_nic_prefetch_arrivals(spx_nic_of(node), until, false);
	}
}

static unsigned int run_node(struct spx_wheel *wheel, struct spx_node *node)
{
	struct spx_inbox *inbox = &node->inbox;

	wheel->running = inbox;
	if (node->fabric->node_count > FEW_NODES && is_busy(node))
		prefetch(node, wheel->open, wheel->end);
	spx_inbox_settle(inbox);
	if (node->kind == SPX_NODE_SWITCH)
		inbox->events = run_events(wheel, node, true);
	else
		inbox->events = run_events(wheel, node, false);
	return inbox->events;
}

static unsigned int run_open_slot(struct spx_wheel *wheel)
{
	struct spx_inbox *inbox;
	unsigned int count = 0;

	while ((inbox = wheel->open)) {
		wheel->open = inbox->next;
		if (wheel->open)
			wheel->open->link = &wheel->open;
		if (spx_before(inbox->due, wheel->end))
			count += run_node(wheel, container_of(inbox, struct spx_node, inbox));
		inbox->link = NULL;
		spx_wheel_add(wheel, inbox);
	}
	return count;
}

static void rebase(struct spx_fabric *fabric)
{
	u64 later = fabric->wheel.now - SPX_WINDOW - fabric->wheel.base;

	for (u32 i = 0; i < fabric->node_count; i++)
		spx_inbox_rebase(&fabric->nodes[i]->inbox, later);
	fabric->wheel.base += later;
}

unsigned int spx_engine_step(struct spx_fabric *fabric, u64 end)
{
	struct spx_wheel *wheel = &fabric->wheel;
	bool has_nodes = spx_wheel_skip(wheel, end);
	unsigned int count = 0;

	if (unlikely(wheel->now - wheel->base > REBASE_AFTER))
		rebase(fabric);
	if (!has_nodes)
		return 0;
	if (unlikely(fabric->short_steps))
		end = spx_earlier(end, wheel->now + SPX_SLOT);
	spx_wheel_begin(wheel, spx_earlier(end, wheel->now + spx_lookahead(fabric)));
	/* Nodes that have run may go back into the last slot, so that comes first. */
	for (u64 time = wheel->end - 1; !spx_before(time, wheel->slot); time -= SPX_SLOT) {
		if (!spx_wheel_has_nodes(wheel, time))
			continue;
		spx_wheel_open(wheel, time);
		count += run_open_slot(wheel);
	}
	spx_wheel_finish(wheel);
	return count;
}
