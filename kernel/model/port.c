// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/classifier.h"
#include "kernel/model/scout.h"
#include "kernel/model/wire.h"

const struct spx_port_extra spx_no_extra;

bool spx_ports_alloc(struct spx_node *node)
{
	const struct spx_fabric_ops *ops = node->fabric->ops;
	bool sparse = node->slots > node->cages && ops->alloc_sparse;

	node->ports = (sparse ? ops->alloc_sparse : ops->alloc)(node->slots * sizeof(*node->ports));
	if (!node->ports)
		return false;
	node->port_count = node->cages;
	if (!ops->alloc_late)
		node->extras = ops->alloc(node->slots * sizeof(*node->extras));
	return (ops->alloc_late || node->extras) &&
	       spx_inbox_reserve(ops, &node->inbox, node->port_count);
}

struct spx_port_extra *spx_port_add_extra(struct spx_port *port)
{
	struct spx_node *node = port->node;
	struct spx_port_extra *extra = node->extras ? &node->extras[port->index] :
						      node->fabric->ops->alloc_late(sizeof(*extra));

	port->extra = extra;
	extra->port = port;
	spx_loopback_init(extra);
	spx_pfc_init(extra);
	spx_shaper_init(extra);
	spx_watchdog_init(extra);
	return extra;
}

/* Their order must not depend on when the port came to need them. */
void spx_port_timer_init(struct spx_port *port, struct spx_timer *timer, enum spx_port_timer which,
			 void (*fire)(struct spx_timer *timer))
{
	timer->inbox = &port->node->inbox;
	timer->fire = fire;
	timer->order = port->index;
	if (which != SPX_TIMER_LOOPBACK)
		timer->order = SPX_MAX_SWITCH_PORTS + (SPX_PORT_TIMERS - 1) * port->index +
			       which - 1;
}

void spx_port_init(struct spx_port *port, struct spx_node *node, unsigned int index)
{
	port->node = node;
	port->index = index;
	port->parts = 1;
	port->enabled = true;
	port->extra = &spx_no_extra;
}

void spx_port_destroy(struct spx_port *port)
{
	struct spx_fabric *fabric = port->node->fabric;
	struct spx_port_extra *extra;

	if (!spx_port_has_extra(port))
		return;
	extra = spx_port_extra(port);
	spx_acl_flush(port, false);
	spx_acl_flush(port, true);
	spx_pfc_reset(port);
	spx_shaper_reset(port);
	spx_timer_stop(&fabric->wheel, &extra->loopback);
	spx_fifo_free(fabric, &extra->looped);
	fabric->ops->free(extra->drops);
	if (!port->node->extras)
		fabric->ops->free(extra);
	port->extra = &spx_no_extra;
}

void spx_port_restart(struct spx_port *port)
{
	port->free_at = spx_now(port->node);
	port->turn = 0;
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		if (spx_class_read(port, class)->deficit)
			spx_class_of(port, class)->deficit = 0;
	if (port->qos->shaped)
		spx_shaper_reset(port);
	if (port->qos->params[SPX_PARAM_WATCHDOG] && !port->paused) {
		spx_watchdog_reset(port);
		spx_port_reblock(port);
	}
}

static bool leads_to_remote(const struct spx_port *port)
{
	return port->node->fabric->slice && port->peer && spx_port_far_node(port)->remote;
}

void spx_port_review(struct spx_port *port)
{
	const struct spx_port_extra *extra = port->extra;
	bool host = port->node->kind == SPX_NODE_HOST;
	bool odd = !port->carrier || port->tapped || port->uplink ||
		   port->node->fabric->observer.tracing;

	port->odd_tx = odd || port->qos->shaped || (host && extra->acls[true]) ||
		       leads_to_remote(port);
	port->odd_rx = odd || !port->qos->plain_dscps || (host && extra->acls[false]) ||
		       port->params[SPX_PARAM_LOSS] || port->params[SPX_PARAM_CORRUPT];
	port->plain = port->carrier && port->qos->plain;
	port->odd_switching = extra->interface || extra->whole || extra->native ||
			      extra->filters_vlans || extra->acls[false] || extra->acls[true] ||
			      port->qos->rewrites_dscp;
}

void spx_port_reblock(struct spx_port *port)
{
	port->blocked = spx_classes_of(port->qos, port->paused | port->extra->watchdog.stormed) |
			port->extra->shaper.throttled;
	spx_port_wake(spx_wheel_of(port->node), port);
}

/* Strict classes first, from the highest; the rest share by deficit round robin. */
unsigned int spx_port_arbitrate(struct spx_port *port, unsigned int ready)
{
	const struct spx_qos *qos = port->qos;

	if (ready & qos->strict)
		return spx_highest_bit(ready & qos->strict);

	while (!(ready & BIT(port->turn)) || spx_class_of(port, port->turn)->deficit <= 0) {
		port->turn = (port->turn + 1) % SPX_CLASSES;
		if ((ready & BIT(port->turn)) && spx_class_of(port, port->turn)->deficit <= 0)
			spx_class_of(port, port->turn)->deficit += qos->quanta[port->turn];
	}
	return port->turn;
}

static bool happens(struct spx_port *port, enum spx_param probability)
{
	return port->params[probability] &&
	       spx_random(&port->node->dice) < spx_odds(port->params[probability]);
}

static enum spx_reason cable_fault(struct spx_port *port)
{
	if (!port->carrier)
		return SPX_REASON_LINK_DOWN;
	if (happens(port, SPX_PARAM_LOSS))
		return SPX_REASON_CABLE_LOSS;
	if (!happens(port, SPX_PARAM_CORRUPT))
		return SPX_REASON_NONE;
	spx_port_extra(port)->counters[SPX_COUNTER_FCS_ERRORS]++;
	return SPX_REASON_FCS_ERROR;
}

static void capture(struct spx_port *port, const struct spx_packet *packet,
		    const struct spx_port *from, const struct spx_port *to)
{
	struct spx_node *node = port->node;
	unsigned int length;

	if (!port->tapped || !node->ops)
		return;
	spx_wire_encode(node->fabric, packet, from, to, &length);
	node->ops->capture(node->driver, port->index, node->fabric->wire, length);
}

/* A switch's lists are part of its pipeline. A NIC's are next to the wire, below its transport. */
bool spx_nic_passes(struct spx_port *port, bool egress, struct spx_packet *packet)
{
	enum spx_verdict verdict;

	if (port->node->kind != SPX_NODE_HOST || !port->extra->acls[egress] ||
	    packet->kind == SPX_PACKET_PAUSE)
		return true;
	verdict = spx_acl_apply(port, egress, packet);
	if (verdict != SPX_VERDICT_TRAP)
		return verdict != SPX_VERDICT_TAKEN;
	if (spx_packet_is_parsed(packet)) {
		packet->flags &= ~SPX_PKT_FOREIGN;
		return true;
	}
	spx_port_drop(port, packet, SPX_REASON_ACL_TRAP);
	return false;
}

bool spx_port_arriving(struct spx_port *port, struct spx_packet *packet)
{
	enum spx_reason fault = cable_fault(port);

	if (port->uplink && port->extra->uplink_frames)
		spx_port_extra(port)->uplink_frames--;
	if (packet->kind != SPX_PACKET_PAUSE)
		packet->class = spx_port_priority(port, packet);
	if (fault) {
		spx_port_drop(port, packet, fault);
		return false;
	}
	capture(port, packet, port->peer, port);
	if (!spx_port_accept(port, packet) || !spx_nic_passes(port, false, packet))
		return false;
	if (port->node->fabric->observer.tracing && port->node->kind == SPX_NODE_HOST)
		spx_trace_step(port, packet, SPX_STEP_ARRIVED, SPX_REASON_NONE);
	return true;
}

/* The far end of an uplink is not ours, so its cable loses frames here. */
static void leave_by_uplink(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_node *node = port->node;
	enum spx_reason fault = node->ops ? cable_fault(port) : SPX_REASON_LINK_DOWN;
	unsigned int length;

	if (!fault && !spx_wire_encode(node->fabric, packet, port, NULL, &length))
		fault = SPX_REASON_STALE_PAYLOAD;
	if (fault) {
		spx_port_drop(port, packet, fault);
		return;
	}
	spx_port_count_tx(port, packet);
	node->ops->emit(node->driver, port->index, node->fabric->wire, length);
	spx_packet_free(node->fabric, packet);
}

bool spx_port_leaving(struct spx_port *port, struct spx_packet *packet)
{
	if (port->node->fabric->observer.tracing)
		spx_trace_leaving(port, packet);
	if (!port->carrier) {
		spx_port_drop(port, packet, SPX_REASON_LINK_DOWN);
		return false;
	}
	if (!spx_nic_passes(port, true, packet))
		return false;
	if (port->qos->shaped && packet->kind != SPX_PACKET_PAUSE)
		spx_shaper_charge(port, packet);
	capture(port, packet, port, port->peer);
	if (port->uplink)
		leave_by_uplink(port, packet);
	else if (leads_to_remote(port))
		port->node->fabric->slice->send(port, packet);
	else
		return true;
	return false;
}

void spx_port_count_drop(struct spx_port *port, const struct spx_packet *packet,
			 enum spx_reason reason)
{
	if (spx_packet_is_scout(packet)) {
		spx_scout_dropped(port, reason);
		return;
	}
	spx_observe_drop(port, packet, reason);
	spx_port_extra(port)->counters[SPX_COUNTER_DROPS]++;
	spx_port_count(port, packet->class, SPX_CLASS_DROPS);
	port->node->fabric->totals.drops++;
	if (port->node->kind == SPX_NODE_SWITCH)
		spx_switch_of(port->node)->drops[reason]++;
}

void spx_port_drop(struct spx_port *port, struct spx_packet *packet, enum spx_reason reason)
{
	spx_port_count_drop(port, packet, reason);
	if (port->node->kind == SPX_NODE_SWITCH)
		spx_switch_dropped(port, packet, reason);
	spx_packet_free(port->node->fabric, packet);
}

void spx_port_counters(const struct spx_port *port, u64 counters[__SPX_COUNTER_COUNT])
{
	memcpy(counters, port->extra->counters, sizeof(port->extra->counters));
	for (unsigned int i = 0; i <= SPX_NO_CLASS; i++) {
		const struct spx_class *class = spx_class_read(port, i);

		counters[SPX_COUNTER_TX_BYTES] += class->tx_bytes;
		counters[SPX_COUNTER_TX_PACKETS] += class->tx_packets;
		counters[SPX_COUNTER_RX_BYTES] += class->rx_bytes;
		counters[SPX_COUNTER_RX_PACKETS] += class->rx_packets;
	}
	counters[SPX_COUNTER_MAX_QUEUE_BYTES] = (u64)port->max_cells * SPX_CELL;
}

void spx_class_counters(const struct spx_port *port, unsigned int class,
			u64 counters[SPX_CLASS_COUNTER_COUNT])
{
	const struct spx_class *counted = spx_class_read(port, class);

	memcpy(counters, port->extra->class_counters[class],
	       sizeof(port->extra->class_counters[class]));
	counters[SPX_CLASS_TX_BYTES] = counted->tx_bytes;
	counters[SPX_CLASS_TX_PACKETS] = counted->tx_packets;
	counters[SPX_CLASS_RX_BYTES] = counted->rx_bytes;
	counters[SPX_CLASS_RX_PACKETS] = counted->rx_packets;
}

struct spx_node *spx_port_node(const struct spx_port *port)
{
	return port->node;
}

unsigned int spx_port_index(const struct spx_port *port)
{
	return port->index;
}

struct spx_port *spx_port_peer(const struct spx_port *port)
{
	return port->peer;
}

bool spx_port_cabled(const struct spx_port *port)
{
	return port->peer || port->uplink;
}

bool spx_port_carrier(const struct spx_port *port)
{
	return port->carrier;
}

u64 spx_port_param(const struct spx_port *port, enum spx_param id)
{
	return id < ARRAY_SIZE(port->params) ? port->params[id] : port->qos->params[id];
}

void spx_port_enable(struct spx_port *port, bool enabled)
{
	port->enabled = enabled;
	spx_link_configure(port);
}

void spx_port_tap(struct spx_port *port, bool tapped)
{
	port->tapped = tapped;
	spx_link_configure(port);
}

void spx_port_set_mac(struct spx_port *port, u64 mac)
{
	port->mac = mac;
}
