// SPDX-License-Identifier: GPL-2.0
/* Traffic leaves by the nearest switches with a working uplink to its destination. */
#include "tools/lib/routing/outside.h"

static bool same_network(struct prefix a, struct prefix b)
{
	return a.length == b.length && prefix_has(a, b.address);
}

static bool among(const struct prefix *prefixes, u32 count, struct prefix prefix)
{
	for (u32 i = 0; i < count; i++)
		if (same_network(prefixes[i], prefix))
			return true;
	return false;
}

static void add_once(GArray *prefixes, struct prefix prefix)
{
	if (!among((struct prefix *)prefixes->data, prefixes->len, prefix))
		g_array_append_val(prefixes, prefix);
}

GArray *outside_prefixes(const struct fabric *fabric)
{
	GArray *prefixes = g_array_new(false, false, sizeof(struct prefix));

	for (u32 i = 0; i < fabric->uplinks->len; i++) {
		const struct uplink *uplink = g_ptr_array_index(fabric->uplinks, i);

		if (uplink->address.address)
			add_once(prefixes, uplink->address);
		for (u32 j = 0; j < uplink->route_count; j++)
			add_once(prefixes, uplink->routes[j]);
	}
	return prefixes;
}

/* A switch's own ways out to a prefix */
struct exits {
	bool connected;		/* it is the subnet of an uplink, and Linux has the route */
	bool working;
	u32 count;
	struct next_hop gateways[SPX_MAX_SWITCH_PORTS];
};

static void find_exits(const struct node *node, struct prefix prefix, struct exits *exits)
{
	exits->connected = false;
	exits->working = false;
	exits->count = 0;
	for (u32 i = 0; i < node->port_count; i++) {
		const struct uplink *uplink = node->ports[i].uplink;

		if (!uplink || !uplink->address.address)
			continue;
		if (same_network(uplink->address, prefix))
			exits->connected = true;
		else if (!among(uplink->routes, uplink->route_count, prefix))
			continue;
		else if (node->ports[i].carrier)
			exits->gateways[exits->count++] =
				(struct next_hop){ uplink->gateway, i, 1 };
		exits->working |= node->ports[i].carrier;
	}
}

void outside_route(const struct fabric *fabric, struct paths *paths, struct prefix prefix,
		   const GArray *switches, struct route_table *tables)
{
	g_autofree u32 *goals = g_new(u32, switches->len);
	const u32 *indexes = (const u32 *)switches->data;
	struct exits exits;
	u32 count = 0;

	for (u32 i = 0; i < switches->len; i++) {
		find_exits(fabric_node(fabric, indexes[i]), prefix, &exits);
		if (exits.working)
			goals[count++] = indexes[i];
	}
	paths_search(paths, goals, count);

	for (u32 i = 0; i < switches->len; i++) {
		const struct next_hop *hops = exits.gateways;

		find_exits(fabric_node(fabric, indexes[i]), prefix, &exits);
		count = exits.count ?: paths_next_hops(paths, indexes[i], &hops);
		if (!exits.connected && (exits.count || !fabric_runs_bgp(fabric)))
			route_table_add_prefix(&tables[i], prefix, hops, count);
	}
}
