// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/wire.h"

void spx_port_init(struct spx_port *port, struct spx_node *node, unsigned int index)
{
	port->node = node;
	port->index = index;
	port->enabled = true;
	port->transmit.node = node->index;
	port->transmit.order = SPX_ORDER_TRANSMIT + index;
	memcpy(port->params, node->params, sizeof(port->params));
	spx_pfc_init(port);
}

void spx_port_destroy(struct spx_port *port)
{
	spx_pfc_reset(port);
	if (port->transmit.link)
		spx_wheel_remove(spx_wheel_of(port->node), &port->transmit);
	port->node->fabric->ops->free(port->more_neighbours);
}

void spx_port_restart(struct spx_port *port)
{
	port->free_at = spx_now(port->node);
	port->turn = 0;
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		port->classes[class].deficit = 0;
}

/* Strict classes first, from the highest; the rest share equally by deficit round robin. */
unsigned int spx_port_arbitrate(struct spx_port *port, unsigned int ready)
{
	if (ready & port->strict)
		return spx_highest_bit(ready & port->strict);

	while (!(ready & BIT(port->turn)) || port->classes[port->turn].deficit <= 0) {
		struct spx_class *class;

		port->turn = (port->turn + 1) % SPX_CLASSES;
		class = &port->classes[port->turn];
		if ((ready & BIT(port->turn)) && class->deficit <= 0)
			class->deficit += SPX_DWRR_QUANTUM;
	}
	return port->turn;
}

static bool happens(struct spx_port *port, enum spx_param probability)
{
	return port->params[probability] &&
	       spx_random(&port->node->dice) < spx_odds(port->params[probability]);
}

static bool loses(struct spx_port *port)
{
	if (!port->carrier || happens(port, SPX_PARAM_LOSS))
		return true;
	if (!happens(port, SPX_PARAM_CORRUPT))
		return false;
	port->counters[SPX_COUNTER_FCS_ERRORS]++;
	return true;
}

unsigned int spx_port_map_dscp(const struct spx_port *port, unsigned int dscp)
{
	unsigned int class = SPX_CLASSES - 1;

	while (class && !(port->params[SPX_PARAM_DSCP_MAP_FIRST + class] & BIT_ULL(dscp)))
		class--;
	return class;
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

bool spx_port_arriving(struct spx_port *port, struct spx_packet *packet)
{
	if (port->uplink_frames)
		port->uplink_frames--;
	if (packet->kind != SPX_PACKET_PAUSE)
		packet->class = spx_port_classify(port, packet->tos);
	if (loses(port)) {
		spx_port_drop(port, packet);
		return false;
	}
	capture(port, packet, port->peer, port);
	return true;
}

bool spx_port_leaving(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_node *node = port->node;
	unsigned int length;

	if (!port->carrier) {
		spx_port_drop(port, packet);
		return false;
	}
	capture(port, packet, port, port->peer);
	if (!port->uplink)
		return true;

	/* The far end of an uplink is not ours, so its cable loses frames here. */
	if (!node->ops || loses(port) ||
	    !spx_wire_encode(node->fabric, packet, port, NULL, &length)) {
		spx_port_drop(port, packet);
		return false;
	}
	spx_port_count_tx(port, packet);
	node->ops->emit(node->driver, port->index, node->fabric->wire, length);
	spx_packet_free(node->fabric, packet);
	return false;
}

void spx_port_drop(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_fabric *fabric = port->node->fabric;

	port->counters[SPX_COUNTER_DROPS]++;
	port->class_counters[packet->class][SPX_CLASS_DROPS]++;
	fabric->totals.drops++;
	spx_packet_free(fabric, packet);
}

void spx_port_counters(const struct spx_port *port, u64 counters[__SPX_COUNTER_COUNT])
{
	memcpy(counters, port->counters, sizeof(port->counters));
	for (unsigned int class = 0; class < ARRAY_SIZE(port->classes); class++) {
		counters[SPX_COUNTER_TX_BYTES] += port->classes[class].tx_bytes;
		counters[SPX_COUNTER_TX_PACKETS] += port->classes[class].tx_packets;
		counters[SPX_COUNTER_RX_BYTES] += port->classes[class].rx_bytes;
		counters[SPX_COUNTER_RX_PACKETS] += port->classes[class].rx_packets;
	}
	counters[SPX_COUNTER_MAX_QUEUE_BYTES] = (u64)port->max_cells * SPX_CELL;
}

void spx_class_counters(const struct spx_port *port, unsigned int class,
			u64 counters[SPX_CLASS_COUNTER_COUNT])
{
	memcpy(counters, port->class_counters[class], sizeof(port->class_counters[class]));
	counters[SPX_CLASS_TX_BYTES] = port->classes[class].tx_bytes;
	counters[SPX_CLASS_TX_PACKETS] = port->classes[class].tx_packets;
	counters[SPX_CLASS_RX_BYTES] = port->classes[class].rx_bytes;
	counters[SPX_CLASS_RX_PACKETS] = port->classes[class].rx_packets;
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

bool spx_port_carrier(const struct spx_port *port)
{
	return port->carrier;
}

u64 spx_port_param(const struct spx_port *port, enum spx_param id)
{
	return id < ARRAY_SIZE(port->params) ? port->params[id] : 0;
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

void spx_port_set_mtu(struct spx_port *port, unsigned int mtu)
{
	port->params[SPX_PARAM_MTU] = spx_min(mtu, SPX_MAX_MTU);
	spx_link_configure(port);
}
