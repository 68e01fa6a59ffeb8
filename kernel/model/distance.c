// SPDX-License-Identifier: GPL-2.0
/*
 * Long links. The round trip of a fabric's longest is what its NICs allow for in
 * their windows, and what they take a path's to be until they have measured it.
 */
#include "kernel/model/nic.h"

/* Beyond this, NVIDIA speaks of separate sites. */
#define LONG_LINK_MM	500000
#define SHORT_WINDOW	1024
#define MAX_WINDOW	BIT(20)
/* One for the link, and one for queues or a second link */
#define ROUND_TRIPS	2

static u64 long_round_trip(const struct spx_port *port)
{
	return port->peer && port->params[SPX_PARAM_LENGTH] > LONG_LINK_MM ? 2 * port->delay : 0;
}

u64 spx_line_rate(const struct spx_node *host)
{
	u64 speed = 0;

	for (unsigned int i = 0; i < host->port_count; i++)
		if (host->ports[i].peer)
			speed += host->ports[i].params[SPX_PARAM_SPEED];
	return speed;
}

u64 spx_long_haul_bytes(const struct spx_node *host)
{
	return ROUND_TRIPS * host->fabric->long_haul / SPX_NS * spx_line_rate(host) / 8000;
}

void spx_nic_size_windows(struct spx_nic *nic)
{
	const u64 *params = nic->node.params;
	bool automatic = params[SPX_PARAM_WINDOW] == SPX_AUTO;
	u64 window = automatic ? SHORT_WINDOW : params[SPX_PARAM_WINDOW];
	u64 more = automatic ? spx_long_haul_bytes(&nic->node) / params[SPX_PARAM_ROCE_MTU] : 0;

	nic->windows[SPX_IN_FABRIC] = spx_min(window * nic->node.port_count + more, MAX_WINDOW);
	nic->windows[SPX_ON_THIS_NIC] = window;
	nic->windows[SPX_BEYOND_UPLINK] = params[SPX_PARAM_FOREIGN_WINDOW];
}

/* The search ends at one as long as @most. Such links mostly join the last switches. */
static u64 longest_round_trip(const struct spx_fabric *fabric, u64 most)
{
	u64 longest = 0;

	for (u32 i = fabric->node_count; i-- && longest < most;)
		for (unsigned int port = 0; port < fabric->nodes[i]->port_count; port++)
			longest = spx_max(longest, long_round_trip(&fabric->nodes[i]->ports[port]));
	return longest;
}

void spx_distance_changed(struct spx_port *port, u64 old_delay)
{
	struct spx_fabric *fabric = port->node->fabric;
	u64 before = fabric->long_haul;

	if (long_round_trip(port) >= before)
		fabric->long_haul = long_round_trip(port);
	else if (2 * old_delay == before)
		fabric->long_haul = longest_round_trip(fabric, before);

	if (port->node->kind == SPX_NODE_HOST)
		spx_nic_size_windows(spx_nic_of(port->node));
	for (u32 i = 0; fabric->long_haul != before && i < fabric->node_count; i++)
		if (fabric->nodes[i]->kind == SPX_NODE_HOST)
			spx_nic_size_windows(spx_nic_of(fabric->nodes[i]));
}
