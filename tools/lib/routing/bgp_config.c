// SPDX-License-Identifier: GPL-2.0
/* Documentation/bgp.md explains this configuration. */
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/routing/bgp_config.h"

/* Each switch has its own, so that any graph works and any detour can be taken. */
#define FIRST_ASN	4200000000U

#define FAMILY		"  neighbor FABRIC activate\n  redistribute connected\n"

/* zebra 8.4 does not repair the next-hop objects that Linux deletes when a link flaps. */
static const char preamble[] =
	"frr defaults datacenter\n"
	"no zebra nexthop kernel enable\n"
	"bgp route-map delay-timer 1\n"
	"!\n"
	"bfd\n"
	" profile fabric\n"
	"  transmit-interval 1000\n"
	"  receive-interval 1000\n"
	"  detect-multiplier 10\n"
	" exit\n"
	"exit\n"
	"!\n";

static const char peer_group[] =
	" coalesce-time 100\n"
	" neighbor FABRIC peer-group\n"
	" neighbor FABRIC remote-as external\n"
	" neighbor FABRIC timers 10 60\n"
	" neighbor FABRIC timers connect 2\n"
	" neighbor FABRIC bfd\n"
	" neighbor FABRIC bfd profile fabric\n";

/* The parts that grow with each link to another switch */
struct parts {
	GString *interfaces;
	GString *route_maps;
	GString *neighbours;
	GString *policies;
	GHashTable *map_names;
	unsigned int filters;		/* a bit for each length of AS path that they match */
};

/* A route map is named after its values, so a changed speed means another map. */
static const char *add_route_map(struct parts *parts, const struct bandwidth_policy *policy)
{
	GString *text = g_string_new(NULL);
	char *name;

	g_string_printf(text, "BANDWIDTH-%u", policy->value[0]);
	for (u32 hops = 1; hops < BANDWIDTH_HOPS; hops++)
		if (policy->value[hops])
			g_string_append_printf(text, "-%uAT%u", policy->value[hops], hops);
	name = g_string_free(text, false);
	if (!g_hash_table_add(parts->map_names, name))
		return name;

	for (u32 hops = 0; hops < BANDWIDTH_HOPS; hops++) {
		if (!policy->value[hops])
			continue;
		parts->filters |= BIT(hops);
		g_string_append_printf(parts->route_maps,
				       "route-map %s permit %u\n"
				       " match as-path HOPS-%u\n"
				       " set extcommunity bandwidth %u\n"
				       "exit\n",
				       name, 10 * (hops + 1), hops, policy->value[hops]);
	}
	g_string_append_printf(parts->route_maps, "route-map %s permit 100\nexit\n!\n", name);
	return name;
}

static void add_link(struct parts *parts, const struct bandwidths *bandwidths, struct place place)
{
	const struct fabric *fabric = bandwidths->fabric;
	struct value_text peer = place_name(fabric, port_peer(fabric_port(fabric, place)));
	struct value_text port = port_name(fabric_node(fabric, place.node), place.port);
	struct bandwidth_policy policy = bandwidth_policy(bandwidths, place);

	g_string_append_printf(parts->interfaces,
			       "interface %s\n description %s\n ipv6 nd ra-interval 3\nexit\n",
			       port.text, peer.text);
	g_string_append_printf(parts->neighbours, " neighbor %s interface peer-group FABRIC\n",
			       port.text);
	g_string_append_printf(parts->policies, "  neighbor %s route-map %s out\n", port.text,
			       add_route_map(parts, &policy));
}

static void print_filters(GString *out, unsigned int filters)
{
	for (u32 hops = 0; hops < BANDWIDTH_HOPS; hops++) {
		if (!(filters & BIT(hops)))
			continue;
		g_string_append_printf(out, "bgp as-path access-list HOPS-%u seq 5 permit ^", hops);
		for (u32 i = 0; i < hops; i++)
			g_string_append(out, i ? "_[0-9]+" : "[0-9]+");
		g_string_append(out, "$\n");
	}
}

static bool leads_outside(const struct node *node)
{
	for (u32 i = 0; i < node->port_count; i++)
		if (node->ports[i].uplink && node->ports[i].uplink->route_count)
			return true;
	return false;
}

static void print_family(GString *out, const char *family, const char *lines)
{
	if (*lines)
		g_string_append_printf(out, " address-family %s\n%s exit-address-family\n", family,
				       lines);
}

static void print_unicast(GString *out, const struct fabric *fabric, const char *lines)
{
	print_family(out, "ipv4 unicast", lines);
	if (fabric->plan.ipv6)
		print_family(out, "ipv6 unicast", lines);
}

/* @vrf is NULL for the fabric's own network. */
static void open_router(GString *out, const struct fabric *fabric, const struct node *node,
			const char *vrf)
{
	g_string_append_printf(out,
			       "router bgp %u%s%s\n"
			       " bgp router-id %s\n"
			       " bgp bestpath as-path multipath-relax\n",
			       FIRST_ASN + node->ordinal, vrf ? " vrf " : "", vrf ?: "",
			       unit_format(SPX_UNIT_ADDRESS, address_loopback(fabric, node)).text);
}

/* Its hosts' subnets go out as EVPN routes of type 5. */
static void print_tenant(GString *out, const struct fabric *fabric, const struct node *node,
			 const struct vrf *vrf)
{
	g_string_append_printf(out, "!\nvrf %s\n vni %u\nexit-vrf\n", vrf->name, vrf->vni);
	open_router(out, fabric, node, vrf->name);
	print_unicast(out, fabric, "  redistribute connected\n");
	print_family(out, "l2vpn evpn", fabric->plan.ipv6 ?
		     "  advertise ipv4 unicast\n  advertise ipv6 unicast\n" :
		     "  advertise ipv4 unicast\n");
	g_string_append(out, "exit\n");
}

/* The families come before the neighbours, because a new one resets a session. */
static void print_router(GString *out, const struct fabric *fabric, const struct node *node,
			 const struct parts *parts)
{
	open_router(out, fabric, node, NULL);
	if (!fabric->params.value[SPX_PARAM_WEIGHTS])
		g_string_append(out, " bgp bestpath bandwidth ignore\n");
	g_string_append(out, peer_group);
	print_unicast(out, fabric, leads_outside(node) ? FAMILY "  redistribute kernel\n" : FAMILY);
	print_family(out, "l2vpn evpn", "  neighbor FABRIC activate\n  advertise-all-vni\n");
	g_string_append(out, parts->neighbours->str);
	print_unicast(out, fabric, parts->policies->str);
	g_string_append(out, "exit\n");
}

char *bgp_config(const struct bandwidths *bandwidths, const struct node *node)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) interfaces = g_string_new(NULL), route_maps = g_string_new(NULL);
	g_autoptr(GString) neighbours = g_string_new(NULL), policies = g_string_new(NULL);
	struct parts parts = { interfaces, route_maps, neighbours, policies, names, 0 };
	const struct fabric *fabric = bandwidths->fabric;
	g_autoptr(GPtrArray) tenants = tenants_of_switch(fabric, node);
	GString *out = g_string_new(NULL);

	for (u32 i = 0; i < node->port_count; i++)
		if (port_joins_switches(fabric, &node->ports[i]))
			add_link(&parts, bandwidths, (struct place){ node->index, i });

	g_string_printf(out, "! %s of fabric %s. After an edit: spx bgp restart %s\n%s%s!\n",
			node->name, fabric->name, node->name, preamble, interfaces->str);
	print_filters(out, parts.filters);
	g_string_append(out, route_maps->str);
	print_router(out, fabric, node, &parts);
	for (u32 i = 0; i < tenants->len; i++)
		print_tenant(out, fabric, node, &tenant_at(tenants, i)->vrf);
	return g_string_free(out, false);
}
