// SPDX-License-Identifier: GPL-2.0
/*
 * Hosts with consecutive addresses and the same attachment form one destination,
 * which takes one search. Destinations are taken in order, and a switch whose way
 * stays the same is passed over: its last range grows when it is next looked at.
 * What a switch cannot reach gets a blackhole, so that Linux stays silent and a
 * live run matches a simulated one.
 *
 * Where BGP runs, a switch gets only the routes over its own links to hosts and
 * to the outside, and hosts still learn here which of their ports lead where.
 */
#include <malloc.h>

#include "tools/lib/base/params.h"
#include "tools/lib/base/room.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/routing/bgp.h"
#include "tools/lib/routing/outside.h"
#include "tools/lib/routing/overlay.h"
#include "tools/lib/routing/paths.h"
#include "tools/lib/routing/reach.h"
#include "tools/lib/routing/route_table.h"
#include "tools/lib/routing/routing.h"

#define ROUTE_COST	64	/* bytes */

/* A host's /31, that of the link on @port of a switch, or with NO_INDEX its loopback. */
struct subnet {
	u32 first;
	u32 last;
	u32 port;
	const struct node *node;
};

struct destination {
	const struct subnet *subnets;
	u32 count;
};

struct routing {
	struct fabric *fabric;
	struct paths *paths;
	GArray *subnets;
	GArray *destinations;
	GArray *outside;		/* struct prefix */
	struct network main;		/* of all switches */
	const struct destination *last;	/* that @main has taken */
	const struct destination **lasts;	/* the same for each of its tables */
	struct overlay *overlay;
	struct reach *reach;
};

static bool is_host(const struct subnet *subnet)
{
	return subnet->node->kind == SPX_NODE_HOST;
}

static u32 last_address(const struct destination *destination)
{
	return destination->subnets[destination->count - 1].last;
}

static const struct tenant *tenant_of(const struct subnet *subnet)
{
	return subnet->node->tenant;
}

static u64 subnet_order(const struct subnet *subnet)
{
	return (tenant_of(subnet) ? (u64)tenant_of(subnet)->vrf.vni << 32 : 0) | subnet->first;
}

static gint compare_subnets(gconstpointer a, gconstpointer b)
{
	return (subnet_order(a) > subnet_order(b)) - (subnet_order(a) < subnet_order(b));
}

static void add_subnet(struct routing *routing, const struct node *node, u32 port, u32 address)
{
	struct subnet subnet = { address, address, port, node };

	if (port != NO_INDEX) {
		subnet.first = address_subnet(address);
		subnet.last = subnet.first + 1;
	}
	g_array_append_val(routing->subnets, subnet);
}

static void collect_subnets(struct routing *routing, const struct node *node)
{
	const struct fabric *fabric = routing->fabric;

	if (node->kind == SPX_NODE_HOST) {
		add_subnet(routing, node, 0, node->address);
		return;
	}
	if (fabric_runs_bgp(fabric) || overlay_ends_at(routing->overlay, node))
		add_subnet(routing, node, NO_INDEX, address_loopback(fabric, node));
	/* Only Linux sends to a switch's port, and BGP's are unnumbered. */
	if (!fabric->be->live || fabric->plan.bgp)
		return;
	for (u32 i = 0; i < node->port_count; i++)
		if (node->ports[i].address &&
		    fabric_link_starts_at(fabric, (struct place){ node->index, i }))
			add_subnet(routing, node, i, node->ports[i].address);
}

static bool continues(const struct subnet *before, const struct subnet *subnet)
{
	const struct node *a = before->node, *b = subnet->node;

	if (!is_host(before) || !is_host(subnet) || subnet->first != before->first + 2 ||
	    a->tenant != b->tenant || a->port_count != b->port_count)
		return false;
	for (u32 i = 0; i < a->port_count; i++)
		if (a->ports[i].peer_node != b->ports[i].peer_node ||
		    a->ports[i].carrier != b->ports[i].carrier)
			return false;
	return true;
}

static void collect_destinations(struct routing *routing)
{
	const struct subnet *subnets = (const struct subnet *)routing->subnets->data;

	for (u32 i = 0; i < routing->subnets->len;) {
		struct destination destination = { .subnets = &subnets[i] };

		do {
			destination.count++;
			i++;
		} while (i < routing->subnets->len && continues(&subnets[i - 1], &subnets[i]));
		g_array_append_val(routing->destinations, destination);
	}
}

static void search(struct routing *routing, const struct destination *destination)
{
	const struct subnet *subnet = destination->subnets;
	const struct node *node = subnet->node;
	u32 goals[SPX_MAX_PLANES];
	u32 count = 0;

	if (is_host(subnet)) {
		for (u32 i = 0; i < node->port_count; i++)
			if (node->ports[i].carrier)
				goals[count++] = node->ports[i].peer_node;
	} else if (subnet->port == NO_INDEX || node->ports[subnet->port].carrier) {
		goals[count++] = node->index;
	}
	paths_search(routing->paths, goals, count);
	reach_add(routing->reach, tenant_of(subnet), subnet->first, last_address(destination),
		  goals, count);
}

/* How many interfaces the switch @index has in @subnet. */
static u32 attachments(const struct subnet *subnet, u32 index)
{
	const struct node *node = subnet->node;
	u32 count = 0;

	if (subnet->port == NO_INDEX)
		return index == node->index;
	if (!is_host(subnet))
		return index == node->index || index == node->ports[subnet->port].peer_node;
	for (u32 i = 0; i < node->port_count; i++)
		count += node->ports[i].peer_node == index;
	return count;
}

/* After the search for @subnet: none if the switch @index is a goal or cut off. */
static u32 next_hops(struct routing *routing, const struct subnet *subnet, u32 index,
		     const struct next_hop **hops)
{
	u32 count = paths_next_hops(routing->paths, index, hops);

	if (count && tenant_of(subnet))
		return overlay_next_hops(routing->overlay, index, subnet->node, hops);
	return count;
}

/*
 * A leaf's connected route is enough for a host on one working link. A /32
 * overrides it to spread over several, or to go round a dead one.
 */
static void route_own_host(struct routing *routing, struct route_table *table, u32 index,
			   const struct subnet *subnet)
{
	const struct node *leaf = fabric_node(routing->fabric, index);
	const struct node *host = subnet->node;
	struct next_hop direct[SPX_MAX_PLANES];
	const struct next_hop *hops;
	u32 count = 0;

	if (!paths_reach(routing->paths, index) || paths_next_hops(routing->paths, index, &hops)) {
		count = next_hops(routing, subnet, index, &hops);
		if (!fabric_runs_bgp(routing->fabric))
			route_table_add(table, host->address, host->address, hops, count);
	} else if (attachments(subnet, index) > 1) {
		for (u32 i = 0; i < leaf->port_count; i++)
			if (leaf->ports[i].peer_node == host->index && leaf->ports[i].carrier)
				direct[count++] = (struct next_hop){ host->address, i, 1 };
		route_table_add(table, host->address, host->address, direct, count);
	}
}

static void route_switch(struct routing *routing, struct route_table *table, u32 index,
			 const struct destination *destination)
{
	const struct subnet *subnets = destination->subnets;
	const struct next_hop *hops;
	u32 count = next_hops(routing, subnets, index, &hops);

	if (!attachments(subnets, index)) {
		if (!fabric_runs_bgp(routing->fabric))
			route_table_add(table, subnets->first, last_address(destination), hops,
					count);
	} else if (is_host(subnets)) {
		for (u32 i = 0; i < destination->count; i++)
			route_own_host(routing, table, index, &subnets[i]);
	}
}

static void route_tenant(struct routing *routing, const struct destination *destination)
{
	const struct network *network = overlay_network(routing->overlay,
							tenant_of(destination->subnets));

	for (u32 i = 0; i < network->switches->len; i++)
		route_switch(routing, &network->tables[i], g_array_index(network->switches, u32, i),
			     destination);
}

/* Whether the switches that it is attached to are just the goals of its search. */
static bool is_plain(const struct destination *destination)
{
	const struct node *node = destination->subnets->node;

	for (u32 i = 0; is_host(destination->subnets) && i < node->port_count; i++)
		if (port_is_cabled(&node->ports[i]) && !node->ports[i].carrier)
			return false;
	return is_host(destination->subnets);
}

static void catch_up(struct routing *routing, u32 ordinal)
{
	if (routing->last && routing->lasts[ordinal] != routing->last)
		route_table_extend(&routing->main.tables[ordinal], last_address(routing->last));
}

static void route_main(struct routing *routing, const struct destination *destination)
{
	const struct destination *last = routing->last;
	const GArray *switches = routing->main.switches;

	if (last && last_address(last) + 1 == destination->subnets->first && is_plain(last) &&
	    is_plain(destination) && !fabric_runs_bgp(routing->fabric))
		switches = paths_changed(routing->paths);
	for (u32 i = 0; i < switches->len; i++) {
		const struct node *node = fabric_node(routing->fabric,
						      g_array_index(switches, u32, i));

		catch_up(routing, node->ordinal);
		route_switch(routing, &routing->main.tables[node->ordinal], node->index,
			     destination);
		routing->lasts[node->ordinal] = destination;
	}
	routing->last = destination;
}

/* How far routes aggregate is not known beforehand, so their memory is checked on the way. */
static bool check_room(u64 routes, GError **error)
{
	return room_check(routes * ROUTE_COST, "routing the rest of the fabric", error);
}

static bool compute(struct routing *routing, GError **error)
{
	const struct destination *destinations = (struct destination *)routing->destinations->data;

	for (u32 i = 0; i < routing->destinations->len; i++) {
		if (!check_room(routing->fabric->switch_count, error))
			return false;
		search(routing, &destinations[i]);
		if (tenant_of(destinations[i].subnets))
			route_tenant(routing, &destinations[i]);
		else
			route_main(routing, &destinations[i]);
	}
	for (u32 i = 0; i < routing->main.switches->len; i++)
		catch_up(routing, i);
	for (u32 i = 0; i < routing->outside->len; i++)
		outside_route(routing->fabric, routing->paths,
			      g_array_index(routing->outside, struct prefix, i),
			      routing->main.switches, routing->main.tables);
	return true;
}

/* The machine keeps its default route, and gets one to just what the fabric has. */
static bool install_init_host(struct routing *routing, const struct node *host, GError **error)
{
	const struct next_hop gateway = { .gateway = address_peer(host->address), .weight = 1 };
	struct route_table table;
	bool ok;

	route_table_init(&table);
	for (u32 i = 0; i < routing->subnets->len; i++) {
		const struct subnet *subnet = &g_array_index(routing->subnets, struct subnet, i);

		if (tenant_of(subnet) == host->tenant)
			route_table_add(&table, subnet->first, subnet->last, &gateway, 1);
	}
	for (u32 i = 0; !host->tenant && i < routing->outside->len; i++)
		route_table_add_prefix(&table, g_array_index(routing->outside, struct prefix, i),
				       &gateway, 1);
	route_table_flush(&table);
	ok = fabric_call(routing->fabric, routes_set, host->index,
			 (struct route *)table.routes->data, table.routes->len, error);
	route_table_destroy(&table);
	return ok || fail_in(error, "routes of %s: ", host->name);
}

static bool install_reach(struct routing *routing, const struct destination *hosts, GError **error)
{
	g_autoptr(GArray) ranges = NULL;

	if (!is_host(hosts->subnets) || hosts->subnets->node->port_count == 1)
		return true;
	ranges = reach_of(routing->reach, hosts->subnets->node);
	for (u32 i = 0; i < hosts->count; i++)
		if (!fabric_call(routing->fabric, reach_set, hosts->subnets[i].node->index,
				 (struct spx_reach *)ranges->data, ranges->len, error))
			return fail_in(error, "%s: ", hosts->subnets[i].node->name);
	return true;
}

static bool install(struct routing *routing, GError **error)
{
	struct fabric *fabric = routing->fabric;

	for (u32 i = 0; i < routing->main.switches->len; i++) {
		u32 index = g_array_index(routing->main.switches, u32, i);
		struct route_table *table = &routing->main.tables[i];

		route_table_flush(table);
		overlay_take_routes(routing->overlay, fabric_node(fabric, index), table->routes);
		if (!check_room(table->routes->len, error))
			return false;
		if (!fabric_call(fabric, routes_set, index, (struct route *)table->routes->data,
				 table->routes->len, error))
			return fail_in(error, "routes of %s: ", fabric_node(fabric, index)->name);
	}
	for (u32 i = 0; fabric->be->live && i < fabric->nodes->len; i++)
		if (fabric_node(fabric, i)->init_netns &&
		    !install_init_host(routing, fabric_node(fabric, i), error))
			return false;
	for (u32 i = 0; i < routing->destinations->len; i++)
		if (!install_reach(routing,
				   &g_array_index(routing->destinations, struct destination, i),
				   error))
			return false;
	return true;
}

static void routing_init(struct routing *routing, struct fabric *fabric)
{
	routing->fabric = fabric;
	routing->paths = paths_new(fabric, fabric->params.value[SPX_PARAM_WEIGHTS]);
	routing->subnets = g_array_new(false, false, sizeof(struct subnet));
	routing->outside = outside_prefixes(fabric);
	routing->overlay = overlay_new(fabric, routing->paths);
	routing->destinations = g_array_new(false, false, sizeof(struct destination));
	routing->last = NULL;
	routing->lasts = g_new0(const struct destination *, fabric->switch_count);
	routing->reach = reach_new(routing->paths);

	network_init(&routing->main);
	for (u32 i = 0; i < fabric->nodes->len; i++) {
		collect_subnets(routing, fabric_node(fabric, i));
		if (fabric_node(fabric, i)->kind == SPX_NODE_SWITCH)
			network_add_switch(&routing->main, i);
	}
	g_array_sort(routing->subnets, compare_subnets);
	collect_destinations(routing);
}

static void routing_destroy(struct routing *routing)
{
	network_destroy(&routing->main);
	reach_free(routing->reach);
	g_free(routing->lasts);
	overlay_free(routing->overlay);
	g_array_unref(routing->destinations);
	g_array_unref(routing->outside);
	g_array_unref(routing->subnets);
	paths_free(routing->paths);
}

bool routing_update(struct fabric *fabric, GError **error)
{
	struct routing routing;
	bool ok;

	if (!fabric_call(fabric, settle, error) || !fabric_load(fabric, error))
		return false;

	routing_init(&routing, fabric);
	ok = compute(&routing, error) && install(&routing, error);
	routing_destroy(&routing);
	/* The model has its own memory, and so would never reuse what the tables took. */
	malloc_trim(0);
	return ok && bgp_configure(fabric, error) && fabric_call(fabric, settle, error);
}
