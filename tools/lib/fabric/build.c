// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/args.h"
#include "tools/lib/base/params.h"
#include "tools/lib/base/room.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/switch_model.h"
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/fabric/uplink.h"
#include "tools/lib/traffic/host_id.h"

#define HOST_CABLE_LENGTH	3000
#define SWITCH_CABLE_LENGTH	30000
#define MAX_LIVE_NODES		4096
#define MAX_BGP_SWITCHES	256
/* Above zebra's, so that a route from BGP takes over when the link to a host is dead. */
#define HOST_LINK_METRIC	256
#define VXLAN_OVERHEAD		50
#define FRR_COST		(45 << 20)

/* The bytes that each takes, cabled and routed. Documentation/limits.md has the method. */
static const struct growth simulated_cost = { .hosts = 2048, .switches = 10240, .ports = 640 };
static const struct growth live_cost = {
	.hosts = 1200 << 10,
	.switches = 400 << 10,
	.ports = 64 << 10,
};

static bool check_memory(const struct fabric *fabric, struct growth growth, GError **error)
{
	struct growth cost = fabric->be->live ? live_cost : simulated_cost;

	if (fabric_runs_bgp(fabric))
		cost.switches += FRR_COST;
	return room_check(growth.hosts * cost.hosts + growth.switches * cost.switches +
			  growth.ports * cost.ports,
			  fabric->nodes->len ? "another node" : "the fabric", error);
}

bool build_check_size(const struct fabric *fabric, struct growth growth, GError **error)
{
	u64 nodes = fabric->nodes->len + growth.hosts + growth.switches;
	u64 switches = fabric->switch_count + growth.switches;

	if (fabric_runs_bgp(fabric) && switches > MAX_BGP_SWITCHES)
		return fail(error,
			    "%llu switches are more than the %u that run BGP; use 'routing static'",
			    switches, MAX_BGP_SWITCHES);
	if (fabric->be->live && nodes > MAX_LIVE_NODES)
		return fail(error, "%llu nodes are more than a live fabric's %u; use 'spx sim'",
			    nodes, MAX_LIVE_NODES);
	if (nodes > SPX_MAX_NODES)
		return fail(error, "%llu nodes are more than a fabric's %u; make it smaller", nodes,
			    SPX_MAX_NODES);
	return check_memory(fabric, growth, error);
}

bool build_node_params(const struct fabric *fabric, enum spx_node_kind kind,
		       struct spx_params *params, GError **error)
{
	*params = (struct spx_params){};
	return profile_params(fabric->plan.profile, node_scope(kind), params, error);
}

static bool check_host_id(const struct fabric *fabric, const struct spx_params *params,
			  GError **error)
{
	const struct node *twin = host_with_id(fabric->hosts_by_id,
					       params_get_or(params, SPX_PARAM_HOST_ID, SPX_AUTO));

	return !twin || fail_code(error, EEXIST, "%s has the id %u; give another", twin->name,
				  twin->id);
}

static bool address_host(struct fabric *fabric, struct spx_params *params, GError **error)
{
	u32 subnet;

	if (params->present[SPX_PARAM_ADDRESS])
		return address_check_host(fabric, params->value[SPX_PARAM_ADDRESS], error);
	if (!address_next(fabric, POOL_HOSTS, &subnet, error))
		return false;
	spx_params_put(params, SPX_PARAM_ADDRESS, address_peer(subnet));
	return true;
}

bool build_node(struct fabric *fabric, const char *name, const struct node_info *node,
		GError **error)
{
	struct place place = { fabric->nodes->len, 0 };
	enum spx_node_kind kind = node->kind;
	struct growth growth = { kind == SPX_NODE_HOST, kind == SPX_NODE_SWITCH, node->port_count };
	struct node_info info = *node;

	if (!name_check(kind_name(kind), name, NODE_NAME_EXTRA, error) ||
	    !build_check_size(fabric, growth, error))
		return false;
	if (fabric_find_node(fabric, name))
		return fail_code(error, EEXIST,
				 "fabric %s already has a node '%s'; choose another name",
				 fabric->name, name);
	if (kind == SPX_NODE_HOST && (!check_host_id(fabric, &info.params, error) ||
				      !address_host(fabric, &info.params, error)))
		return false;
	if (kind == SPX_NODE_SWITCH && address_has_loopbacks(fabric) &&
	    !address_check_loopbacks(fabric, fabric->switch_count + 1, error))
		return false;

	g_strlcpy(info.name, name, sizeof(info.name));
	if (!fabric_call(fabric, node_new, &info, error))
		return fail_in(error, "%s: ", name);
	if (!fabric_call(fabric, set, place.node, NO_INDEX, &info.params, error)) {
		fabric_call(fabric, node_del, place.node, NULL);
		return fail_in(error, "%s: ", name);
	}

	address_claim(fabric, fabric_record_node(fabric, &info)->address);
	if (kind == SPX_NODE_HOST)
		g_array_append_val(fabric->new_interfaces, place);
	fabric->unrouted = true;
	return true;
}

/* In Mb/s. Only a split sets a port apart from the switch's others. */
static u32 split_speed(const struct node *node, u32 port)
{
	u32 parts = port_parts(node, port);

	return parts > 1 ? spx_switch_spec(node->model)->cage_speed / parts : U32_MAX;
}

/* Of a link that asks for none */
static u32 default_speed(const struct fabric *fabric, struct place end)
{
	return spx_min(param_default(SPX_PARAM_SPEED),
		       split_speed(fabric_node(fabric, end.node), end.port));
}

bool build_check_load(const struct fabric *fabric, struct place place, GError **error)
{
	const struct node *node = fabric_node(fabric, place.node);
	struct switch_load load = {
		.fastest = node->ports[place.port].speed,
		.total = node->load,
	};

	if (node->kind != SPX_NODE_SWITCH)
		return true;
	if (load.fastest > split_speed(node, place.port))
		return fail(error, "%s is one of %u in its cage and stops at %s; use a slower link",
			    place_name(fabric, place).text, port_parts(node, place.port),
			    unit_format(SPX_UNIT_SPEED, split_speed(node, place.port)).text);
	if (switch_model_check(node->model, node->name, &load, NULL))
		return true;

	/* Only the message needs them counted. */
	for (u32 i = 0; i < node->port_count; i++)
		load.ports += node->ports[i].speed > 0;
	return switch_model_check(node->model, node->name, &load, error);
}

static bool check_free(const struct fabric *fabric, struct place place, GError **error)
{
	const struct port *port = fabric_port(fabric, place);

	return !port_has_link(port) ||
	       fail_code(error, EBUSY, "%s is already cabled to %s; use a free port",
			 place_name(fabric, place).text,
			 port->uplink ? port->uplink->interface :
					place_name(fabric, port_peer(port)).text);
}

static bool check_ends(const struct fabric *fabric, const struct place ends[2], GError **error)
{
	const struct node *a = fabric_node(fabric, ends[0].node);
	const struct node *b = fabric_node(fabric, ends[1].node);

	if (a == b && ends[0].port == ends[1].port)
		return fail(error, "both ends are %s; a link joins two ports",
			    place_name(fabric, ends[0]).text);
	if (a == b && a->kind == SPX_NODE_HOST)
		return fail(error, "both ends are on %s; cable a host to a switch", a->name);
	if (a->kind == SPX_NODE_HOST && b->kind == SPX_NODE_HOST)
		return fail(error, "%s and %s are both hosts; cable each to a switch", a->name,
			    b->name);
	return check_free(fabric, ends[0], error) && check_free(fabric, ends[1], error);
}

static bool set_address(struct fabric *fabric, struct place place, u32 address, GError **error)
{
	struct spx_params params = {};

	spx_params_put(&params, SPX_PARAM_ADDRESS, address);
	return fabric_node(fabric, place.node)->kind == SPX_NODE_HOST ||
	       fabric_call(fabric, set, place.node, place.port, &params, error);
}

/* Gives the back end a link that the snapshot has. */
static bool create_link(struct fabric *fabric, const struct place ends[2],
			const struct spx_params *params, GError **error)
{
	bool ok;

	if (!fabric_call(fabric, link_new, ends[0].node, ends[0].port, ends[1].node, ends[1].port,
			 error))
		return false;

	ok = fabric_call(fabric, set, ends[0].node, ends[0].port, params, error);
	for (int i = 0; ok && i < 2; i++)
		ok = set_address(fabric, ends[i], fabric_port(fabric, ends[i])->address, error);
	if (!ok)
		fabric_call(fabric, link_del, ends[0].node, ends[0].port, NULL);
	return ok;
}

bool build_link(struct fabric *fabric, struct place a, struct place b,
		const struct spx_params *params, GError **error)
{
	/* A host's end comes second, and so has the odd address. */
	bool swap = fabric_node(fabric, a.node)->kind == SPX_NODE_HOST;
	struct place ends[2] = { swap ? b : a, swap ? a : b };
	const struct node *far = fabric_node(fabric, ends[1].node);
	u32 speed = params_get_or(params, SPX_PARAM_SPEED,
				  spx_min(default_speed(fabric, a), default_speed(fabric, b)));
	bool to_host = far->kind == SPX_NODE_HOST;
	u32 subnet = address_subnet(far->address);
	bool looped = a.node == b.node;
	struct spx_params link = *params;

	if (!check_ends(fabric, ends, error) ||
	    (!to_host && !looped && !address_next(fabric, POOL_LINKS, &subnet, error)))
		return false;
	spx_params_put(&link, SPX_PARAM_SPEED, speed);
	if (!link.present[SPX_PARAM_LENGTH])
		spx_params_put(&link, SPX_PARAM_LENGTH,
			       to_host ? HOST_CABLE_LENGTH : SWITCH_CABLE_LENGTH);

	for (int i = 0; i < 2; i++) {
		struct port *port = fabric_port(fabric, ends[i]);

		port->peer_node = ends[!i].node;
		port->peer_port = ends[!i].port;
		port->address = looped ? 0 : subnet + i;
		node_record_speed(fabric_node(fabric, ends[i].node), ends[i].port, speed);
	}
	if (!build_check_load(fabric, ends[0], error) ||
	    !build_check_load(fabric, ends[1], error) || !create_link(fabric, ends, &link, error)) {
		fabric->loaded = false;
		return false;
	}

	if (!to_host)
		address_claim(fabric, subnet);
	g_array_append_vals(fabric->new_interfaces, ends, to_host ? 1 : 2);
	fabric->impaired |= params_impair_link(params);
	fabric->unrouted = true;
	return true;
}

bool build_uplink(struct fabric *fabric, struct place place, const struct uplink *uplink,
		  const struct spx_params *params, GError **error)
{
	struct node *node = fabric_node(fabric, place.node);
	bool fits;

	if (node->kind != SPX_NODE_SWITCH)
		return fail(error, "%s is a host; an uplink is a port of a switch", node->name);
	if (!check_free(fabric, place, error) || !uplink_check(fabric, uplink, error))
		return false;

	node_record_speed(node, place.port,
			  params_get_or(params, SPX_PARAM_SPEED, default_speed(fabric, place)));
	fits = build_check_load(fabric, place, error);
	node_record_speed(node, place.port, 0);
	if (!fits || !fabric_call(fabric, uplink_new, place.node, place.port, uplink, error))
		return false;
	if (!fabric_call(fabric, set, place.node, place.port, params, error)) {
		fabric_call(fabric, link_del, place.node, place.port, NULL);
		return false;
	}

	g_array_append_val(fabric->new_interfaces, place);
	fabric->loaded = false;
	fabric->unrouted = true;
	return true;
}

bool build_unlink(struct fabric *fabric, struct place place, GError **error)
{
	const struct port *port = fabric_port(fabric, place);
	struct place ends[2] = { place, port_peer(port) };

	if (!fabric_call(fabric, link_del, place.node, place.port, error))
		return false;

	fabric->loaded = false;
	fabric->unrouted = true;
	for (int i = 0; i < (port->uplink ? 1 : 2); i++) {
		if (fabric_node(fabric, ends[i].node)->kind == SPX_NODE_SWITCH)
			g_array_append_val(fabric->new_interfaces, ends[i]);
		if (!set_address(fabric, ends[i], 0, error))
			return false;
	}
	return true;
}

bool build_readdress(struct fabric *fabric, struct node *host, u32 address, GError **error)
{
	struct place place = { host->index, 0 };
	struct spx_params params = {};

	fabric->unrouted = true;
	g_array_append_val(fabric->new_interfaces, place);
	spx_params_put(&params, SPX_PARAM_ADDRESS, address);
	if (!fabric_call(fabric, set, host->index, NO_INDEX, &params, error))
		return false;
	host->address = address;

	for (u32 i = 0; i < host->port_count; i++) {
		if (!port_is_cabled(&host->ports[i]))
			continue;
		place = port_peer(&host->ports[i]);
		g_array_append_val(fabric->new_interfaces, place);
		if (!set_address(fabric, place, address_peer(address), error))
			return false;
	}
	return true;
}

/* Whether a switch's port leads to a host or to the outside. */
static bool is_edge(const struct fabric *fabric, struct place place)
{
	const struct port *port = fabric_port(fabric, place);

	if (!port_is_cabled(port))
		return port->uplink;
	return fabric_node(fabric, port->peer_node)->kind == SPX_NODE_HOST;
}

static struct interface describe_interface(const struct fabric *fabric, struct place place)
{
	struct interface interface = { .node = place.node, .port = place.port };
	const struct node *node = fabric_node(fabric, place.node);
	const struct port *port = fabric_port(fabric, place);

	/* Spare ports, and those cabled to their own switch, are the user's. */
	if (node->kind == SPX_NODE_SWITCH &&
	    (!port_has_link(port) || port->peer_node == place.node))
		return interface;

	if (port->uplink) {
		interface.address = port->uplink->address.address;
		interface.length = port->uplink->address.length;
	} else {
		interface.address = node->kind == SPX_NODE_HOST ? node->address : port->address;
		interface.length = LINK_PREFIX_LENGTH;
		interface.peer_address = address_peer(interface.address);
		interface.peer_mac = address_mac(interface.peer_address);
	}
	interface.mac = interface.address ? address_mac(interface.address) : 0;
	interface.mtu = port->mtu;
	if (port_is_cabled(port) && fabric_node(fabric, port->peer_node)->tenant)
		interface.vrf = fabric_node(fabric, port->peer_node)->tenant->vrf;
	else if (fabric->tenants->len && is_edge(fabric, place))
		interface.guarded = true;
	if (fabric_runs_bgp(fabric) && node->kind == SPX_NODE_SWITCH) {
		if (port_joins_switches(fabric, port)) {
			interface.address = 0;
			interface.peer_address = 0;
		} else {
			interface.metric = HOST_LINK_METRIC;
		}
	}
	interface.ipv6 = fabric->plan.ipv6 && interface.address;
	return interface;
}

static bool publish_names(struct fabric *fabric, GError **error)
{
	g_autofree struct host_name *hosts = g_new(struct host_name, fabric->nodes->len);
	u32 count = 0;

	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct node *node = fabric_node(fabric, i);

		if (node->kind == SPX_NODE_HOST)
			hosts[count++] = (struct host_name){ node->name, node->address,
							     fabric->plan.ipv6 };
	}
	return fabric_call(fabric, names_set, hosts, count, error);
}

static bool configure_router(struct fabric *fabric, const struct node *node, GError **error)
{
	g_autoptr(GPtrArray) tenants = tenants_of_switch(fabric, node);
	g_autofree struct vrf *vrfs = g_new(struct vrf, tenants->len);
	struct router router = {
		.node = node->index,
		.loopback = address_loopback(fabric, node),
		.has_loopback = tenants->len || fabric_runs_bgp(fabric),
		.ipv6 = fabric->plan.ipv6,
		.mtu = param_default(SPX_PARAM_MTU),
		.vrf_count = tenants->len,
		.vrfs = vrfs,
	};

	for (struct place place = { node->index, 0 }; place.port < node->port_count; place.port++) {
		router.mtu = spx_max(router.mtu, fabric_port(fabric, place)->mtu);
		/* Every edge's guard comes with the first tenant, and goes with the last. */
		if ((fabric->tenants->len || fabric->lost_tenants) && is_edge(fabric, place))
			g_array_append_val(fabric->new_interfaces, place);
	}
	router.mtu -= VXLAN_OVERHEAD;
	for (u32 i = 0; i < tenants->len; i++)
		vrfs[i] = tenant_at(tenants, i)->vrf;
	return fabric_call(fabric, router_set, &router, error) ||
	       fail_in(error, "%s: ", node->name);
}

static bool configure_routers(struct fabric *fabric, GError **error)
{
	if (!address_has_loopbacks(fabric) && !fabric->lost_tenants)
		return true;
	for (u32 i = 0; i < fabric->nodes->len; i++)
		if (fabric_node(fabric, i)->kind == SPX_NODE_SWITCH &&
		    !configure_router(fabric, fabric_node(fabric, i), error))
			return false;
	fabric->lost_tenants = false;
	return true;
}

bool build_configure(struct fabric *fabric, GError **error)
{
	g_autofree struct interface *interfaces = NULL;
	u32 count = 0;

	if (!fabric_load(fabric, error) || !configure_routers(fabric, error))
		return false;

	interfaces = g_new(struct interface, fabric->new_interfaces->len);
	for (u32 i = 0; i < fabric->new_interfaces->len; i++) {
		struct place place = place_at(fabric->new_interfaces, i);

		if (place.node >= fabric->nodes->len ||
		    place.port >= fabric_node(fabric, place.node)->port_count)
			return fail_code(error, ESTALE,
					 "fabric %s was replaced meanwhile; try again",
					 fabric->name);
		if (!fabric_port(fabric, place)->described)
			interfaces[count++] = describe_interface(fabric, place);
		fabric_port(fabric, place)->described = true;
	}
	g_free(g_array_steal(fabric->new_interfaces, NULL));
	return fabric_call(fabric, interfaces_set, interfaces, count, error) &&
	       publish_names(fabric, error);
}
