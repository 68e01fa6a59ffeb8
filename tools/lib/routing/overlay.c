// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/address.h"
#include "tools/lib/routing/overlay.h"

/* One of a switch's VRFs */
struct member {
	u32 vni;
	struct network *network;
	u32 position;		/* of the switch in @network */
};

struct end {
	GArray *members;	/* NULL if it has none */
};

struct overlay {
	const struct fabric *fabric;
	const struct paths *paths;
	GHashTable *networks;	/* by tenant */
	struct end *ends;	/* by the switches' ordinals */
	struct next_hop hops[SPX_MAX_PLANES];
};

static struct end *end_at(const struct overlay *overlay, u32 index)
{
	return &overlay->ends[fabric_node(overlay->fabric, index)->ordinal];
}

static void free_network(void *network)
{
	network_destroy(network);
	g_free(network);
}

static void add_switch(struct overlay *overlay, const struct node *node)
{
	g_autoptr(GPtrArray) tenants = tenants_of_switch(overlay->fabric, node);
	struct end *end = end_at(overlay, node->index);

	if (tenants->len)
		end->members = g_array_new(false, false, sizeof(struct member));
	for (u32 i = 0; i < tenants->len; i++) {
		struct network *network = g_hash_table_lookup(overlay->networks, tenants->pdata[i]);
		struct member member = {
			.vni = tenant_at(tenants, i)->vrf.vni,
			.network = network,
			.position = network->switches->len,
		};

		network_add_switch(network, node->index);
		/* Without it, Linux would go on to the main table. */
		route_table_add_prefix(&network->tables[member.position], (struct prefix){}, NULL,
				       0);
		g_array_append_val(end->members, member);
	}
}

struct overlay *overlay_new(const struct fabric *fabric, const struct paths *paths)
{
	struct overlay *overlay = g_new0(struct overlay, 1);

	overlay->fabric = fabric;
	overlay->paths = paths;
	overlay->networks = g_hash_table_new_full(NULL, NULL, NULL, free_network);
	overlay->ends = g_new0(struct end, fabric->switch_count);
	for (u32 i = 0; i < fabric->tenants->len; i++) {
		struct network *network = g_new(struct network, 1);

		network_init(network);
		g_hash_table_insert(overlay->networks, fabric->tenants->pdata[i], network);
	}
	for (u32 i = 0; fabric->tenants->len && i < fabric->nodes->len; i++)
		if (fabric_node(fabric, i)->kind == SPX_NODE_SWITCH)
			add_switch(overlay, fabric_node(fabric, i));
	return overlay;
}

void overlay_free(struct overlay *overlay)
{
	for (u32 i = 0; i < overlay->fabric->switch_count; i++)
		g_clear_pointer(&overlay->ends[i].members, g_array_unref);
	g_free(overlay->ends);
	g_hash_table_unref(overlay->networks);
	g_free(overlay);
}

bool overlay_ends_at(const struct overlay *overlay, const struct node *node)
{
	return end_at(overlay, node->index)->members;
}

const struct network *overlay_network(const struct overlay *overlay, const struct tenant *tenant)
{
	return g_hash_table_lookup(overlay->networks, tenant);
}

u32 overlay_next_hops(struct overlay *overlay, u32 from, const struct node *host,
		      const struct next_hop **hops)
{
	const struct fabric *fabric = overlay->fabric;
	u32 count = 0;

	for (u32 i = 0; i < host->port_count; i++) {
		u32 leaf = host->ports[i].peer_node, gateway, n = 0;

		if (!host->ports[i].carrier ||
		    paths_island(overlay->paths, leaf) != paths_island(overlay->paths, from))
			continue;
		gateway = address_loopback(fabric, fabric_node(fabric, leaf));
		while (n < count && overlay->hops[n].gateway != gateway)
			n++;
		if (n == count)
			overlay->hops[count++] = (struct next_hop){ gateway, TUNNEL_PORT, 1 };
	}
	*hops = overlay->hops;
	return count;
}

void overlay_take_routes(struct overlay *overlay, const struct node *node, GArray *routes)
{
	const GArray *members = end_at(overlay, node->index)->members;

	for (u32 i = 0; members && i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		struct route_table *table = &member->network->tables[member->position];

		route_table_flush(table);
		for (u32 j = 0; j < table->routes->len; j++)
			g_array_index(table->routes, struct route, j).vni = member->vni;
		g_array_append_vals(routes, table->routes->data, table->routes->len);
	}
}
