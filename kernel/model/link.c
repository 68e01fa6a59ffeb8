// SPDX-License-Identifier: GPL-2.0
/* Cables, and the working values of the ports at their ends. */
#include "kernel/model/nic.h"
#include "kernel/model/panel.h"
#include "kernel/model/switch.h"

#define HOST_CABLE_MM	3000

static bool is_host(const struct spx_port *port)
{
	return port->node->kind == SPX_NODE_HOST;
}

static bool is_alive(const struct spx_port *port)
{
	return port->enabled && (is_host(port) || port->node->params[SPX_PARAM_SWITCH_UP]);
}

static u64 nic_latency(const struct spx_port *port)
{
	return is_host(port) ? port->node->params[SPX_PARAM_NIC_LATENCY] : 0;
}

u64 spx_lookahead_find(struct spx_fabric *fabric)
{
	fabric->lookahead = SPX_WINDOW;
	for (u32 i = 0; i < fabric->node_count; i++) {
		const struct spx_node *node = fabric->nodes[i];

		for (u32 j = 0; j < node->port_count; j++)
			if (node->ports[j].peer)
				fabric->lookahead = spx_min(fabric->lookahead,
							    spx_port_least_flight(&node->ports[j]));
	}
	return fabric->lookahead;
}

/*
 * The nodes' own delays are added to the cable's, so that a packet needs one
 * event per hop. A switch cuts through: its pipeline starts at the first bit.
 */
static void configure_wire(struct spx_port *port)
{
	struct spx_fabric *fabric = port->node->fabric;
	const struct spx_port *peer = port->peer;
	bool was_quickest = spx_port_least_flight(port) == fabric->lookahead;

	port->far_inbox = &spx_port_feeder(port)->node->inbox;
	port->far_index = spx_port_feeder(port)->index;
	port->byte_time = (8000000ULL << SPX_BYTE_TIME_SHIFT) / port->params[SPX_PARAM_SPEED];
	port->mtu = port->params[SPX_PARAM_MTU];
	port->delay = port->params[SPX_PARAM_LENGTH] * SPX_PS_PER_MM;
	if (peer) {
		port->pipeline = is_host(peer) ? 0 : peer->node->params[SPX_PARAM_SWITCH_LATENCY];
		port->delay += nic_latency(port) + nic_latency(peer);
		if (spx_port_least_flight(port) < SPX_MIN_LOOKAHEAD)
			port->delay = SPX_MIN_LOOKAHEAD;
	}
	if (peer && spx_port_least_flight(port) <= fabric->lookahead)
		fabric->lookahead = spx_port_least_flight(port);
	else if (was_quickest)
		fabric->lookahead = 0;
}

static void configure_pfc(struct spx_port *port)
{
	const struct spx_qos *qos = port->qos;
	u64 headroom = qos->params[SPX_PARAM_HEADROOM];

	port->headroom = headroom == SPX_AUTO ? spx_pfc_headroom(port) : spx_cells(headroom);
	spx_pfc_request(port, port->pausing & qos->lossless);
	if (port->paused & ~qos->lossless)
		spx_pfc_obey(port, port->paused);
}

static void configure_carrier(struct spx_port *port)
{
	struct spx_node *node = port->node;
	const u32 *params = port->params;
	bool had_carrier = port->carrier;

	port->carrier = params[SPX_PARAM_LINK_UP] && is_alive(port) &&
			(port->peer ? is_alive(port->peer) : port->extra->uplink_carrier);
	spx_port_review(port);
	if (port->carrier != had_carrier) {
		spx_observe_carrier(port);
		spx_pfc_reset(port);
		if (is_host(port))
			spx_nic_carrier_changed(port);
		else
			spx_switch_carrier_changed(port);
	}
	if (node->ops)
		node->ops->port_changed(node->driver, port->index);
}

void spx_link_configure(struct spx_port *port)
{
	struct spx_port *peer = port->peer;
	u64 old_delay = port->delay;

	spx_observe_change(&port->node->fabric->observer);
	configure_wire(port);
	if (peer) {
		configure_wire(peer);
		spx_distance_changed(peer, old_delay);
		configure_pfc(peer);
		configure_carrier(peer);
	}
	spx_distance_changed(port, old_delay);
	configure_pfc(port);
	configure_carrier(port);
}

static void fit_speed(struct spx_port *port, const struct spx_port *end)
{
	if (end && end->parts > 1)
		port->params[SPX_PARAM_SPEED] = spx_min(port->params[SPX_PARAM_SPEED],
							spx_port_max_speed(end));
}

static void plug(struct spx_port *port, struct spx_port *peer)
{
	port->peer = peer;
	for (enum spx_param id = SPX_PARAM_LINK_UP; id <= SPX_PARAM_CORRUPT; id++)
		port->params[id] = spx_param_info(id, 0)->initial;
	fit_speed(port, port);
	fit_speed(port, peer);
	if (is_host(port) || !peer || is_host(peer))
		port->params[SPX_PARAM_LENGTH] = HOST_CABLE_MM;
}

/* What a former cable still carries keeps its place in line. */
static void swap_feeders(struct spx_port *a, struct spx_port *b)
{
	struct spx_packet *last = a->last;

	a->last = b->last;
	b->last = last;
}

int spx_link_add(struct spx_port *a, struct spx_port *b, const char **why)
{
	if (a == b)
		return spx_refuse(why, -EINVAL, "a cable needs two different ports");
	if (!a->parts || !b->parts)
		return spx_refuse(why, -ENOENT, "only a split makes this port");
	if (spx_port_cabled(a) || spx_port_cabled(b))
		return spx_refuse(why, -EBUSY, "the port already has a cable");
	if (a->node != b->node && !spx_ports_join(a, b))
		return spx_no_memory(why);
	plug(a, b);
	plug(b, a);
	swap_feeders(a, b);
	spx_link_configure(a);
	return 0;
}

void spx_link_remove(struct spx_port *port)
{
	struct spx_port *peer = port->peer;

	if (!peer)
		return;
	port->peer = NULL;
	peer->peer = NULL;
	swap_feeders(port, peer);
	spx_link_configure(port);
	spx_link_configure(peer);
}

int spx_uplink_add(struct spx_port *port, const char **why)
{
	if (is_host(port))
		return spx_refuse(why, -EINVAL, "an uplink is a port of a switch");
	if (spx_port_cabled(port))
		return spx_refuse(why, -EBUSY, "the port already has a cable");
	if (!spx_ports_join(port, NULL))
		return spx_no_memory(why);
	plug(port, NULL);
	port->uplink = true;
	spx_port_extra(port)->uplink_frames = 0;
	port->node->fabric->uplinks++;
	spx_uplink_set_carrier(port, true);
	return 0;
}

void spx_uplink_remove(struct spx_port *port)
{
	port->node->fabric->uplinks -= port->uplink;
	port->uplink = false;
	spx_port_extra(port)->uplink_frames = 0;
	spx_uplink_set_carrier(port, false);
}

void spx_uplink_set_carrier(struct spx_port *port, bool carrier)
{
	spx_port_extra(port)->uplink_carrier = port->uplink && carrier;
	spx_link_configure(port);
}

bool spx_fabric_has_uplink(const struct spx_fabric *fabric)
{
	return fabric->uplinks;
}
