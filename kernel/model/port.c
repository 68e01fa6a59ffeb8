// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/port.h"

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

bool spx_port_loses(struct spx_port *port)
{
	if (!port->carrier || happens(port, SPX_PARAM_LOSS))
		return true;
	if (!happens(port, SPX_PARAM_CORRUPT))
		return false;
	port->counters[SPX_COUNTER_FCS_ERRORS]++;
	return true;
}

void spx_port_drop(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_fabric *fabric = port->node->fabric;

	port->counters[SPX_COUNTER_DROPS]++;
	fabric->totals.drops++;
	spx_packet_free(fabric, packet);
}

void spx_port_counters(const struct spx_port *port, u64 counters[__SPX_COUNTER_COUNT])
{
	memcpy(counters, port->counters, sizeof(port->counters));
	counters[SPX_COUNTER_TX_BYTES] = port->tx_bytes;
	counters[SPX_COUNTER_TX_PACKETS] = port->tx_packets;
	counters[SPX_COUNTER_RX_BYTES] = port->rx_bytes;
	counters[SPX_COUNTER_RX_PACKETS] = port->rx_packets;
	counters[SPX_COUNTER_MAX_QUEUE_BYTES] = (u64)port->max_cells * SPX_CELL;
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

void spx_port_set_mac(struct spx_port *port, u64 mac)
{
	port->mac = mac;
}

void spx_port_set_mtu(struct spx_port *port, unsigned int mtu)
{
	port->params[SPX_PARAM_MTU] = spx_min(mtu, SPX_MAX_MTU);
	spx_link_configure(port);
}
