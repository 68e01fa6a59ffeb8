// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/address.h"
#include "tools/lib/args.h"
#include "tools/lib/build.h"
#include "tools/lib/params.h"
#include "tools/lib/places.h"
#include "tools/lib/switch_model.h"

#define HOST_CABLE_LENGTH	3000
#define SWITCH_CABLE_LENGTH	30000
#define MAX_LIVE_NODES		4096

bool build_check_size(const struct fabric *fabric, u64 nodes, GError **error)
{
	nodes += fabric->nodes->len;
	if (fabric->be->live && nodes > MAX_LIVE_NODES)
		return fail(error, "%llu nodes are more than a live fabric's %u; use 'spx sim'",
			    nodes, MAX_LIVE_NODES);
	if (nodes > SPX_MAX_NODES)
		return fail(error, "%llu nodes are more than a fabric's %u; make it smaller", nodes,
			    SPX_MAX_NODES);
	return true;
}

bool build_node_params(const struct fabric *fabric, enum spx_node_kind kind,
		       struct spx_params *params, GError **error)
{
	*params = (struct spx_params){};
	return profile_params(fabric->profile, node_scope(kind), params, error);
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

bool build_node(struct fabric *fabric, const char *name, enum spx_node_kind kind, u32 port_count,
		const struct spx_params *params, GError **error)
{
	struct node_info info = { .kind = kind, .port_count = port_count, .params = *params };
	struct place place = { fabric->nodes->len, 0 };

	if (!name_check(kind_name(kind), name, "_.-", error) || !build_check_size(fabric, 1, error))
		return false;
	if (fabric_find_node(fabric, name))
		return fail_code(error, EEXIST,
				 "fabric %s already has a node '%s'; choose another name",
				 fabric->name, name);
	if (kind == SPX_NODE_HOST && !address_host(fabric, &info.params, error))
		return false;

	if (!fabric_call(fabric, node_new, name, kind, port_count, error))
		return fail_in(error, "%s: ", name);
	if (!fabric_call(fabric, set, place.node, NO_INDEX, &info.params, error)) {
		fabric_call(fabric, node_del, place.node, NULL);
		return fail_in(error, "%s: ", name);
	}

	g_strlcpy(info.name, name, sizeof(info.name));
	fabric_record_node(fabric, &info);
	if (kind == SPX_NODE_HOST)
		g_array_append_val(fabric->new_interfaces, place);
	fabric->unrouted = true;
	return true;
}

bool build_check_load(const struct node *node, GError **error)
{
	struct switch_load load = {};

	if (node->kind != SPX_NODE_SWITCH)
		return true;
	for (u32 i = 0; i < node->port_count; i++)
		if (port_is_cabled(&node->ports[i]))
			switch_load_add(&load, 1, node->ports[i].speed);
	return switch_model_check(node->model, node->name, &load, error);
}

static bool check_ends(const struct fabric *fabric, const struct place ends[2], GError **error)
{
	const struct node *a = fabric_node(fabric, ends[0].node);
	const struct node *b = fabric_node(fabric, ends[1].node);

	if (a == b)
		return fail(error, "both ends are on %s; a link joins two nodes", a->name);
	if (a->kind == SPX_NODE_HOST && b->kind == SPX_NODE_HOST)
		return fail(error, "%s and %s are both hosts; cable each to a switch", a->name,
			    b->name);
	for (int i = 0; i < 2; i++) {
		const struct port *port = fabric_port(fabric, ends[i]);

		if (port_is_cabled(port))
			return fail_code(error, EBUSY,
					 "%s is already cabled to %s; use a free port",
					 place_name(fabric, ends[i]).text,
					 place_name(fabric, port_peer(port)).text);
	}
	return true;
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
	for (int i = 0; ok && i < 2; i++) {
		struct spx_params address = {};

		if (fabric_node(fabric, ends[i].node)->kind == SPX_NODE_HOST)
			continue;
		spx_params_put(&address, SPX_PARAM_ADDRESS, fabric_port(fabric, ends[i])->address);
		ok = fabric_call(fabric, set, ends[i].node, ends[i].port, &address, error);
	}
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
	u32 speed = params_get_or(params, SPX_PARAM_SPEED, param_default(SPX_PARAM_SPEED));
	bool to_host = far->kind == SPX_NODE_HOST;
	u32 subnet = address_subnet(far->address);
	struct spx_params link = *params;

	if (!check_ends(fabric, ends, error) ||
	    (!to_host && !address_next(fabric, POOL_LINKS, &subnet, error)))
		return false;
	spx_params_put(&link, SPX_PARAM_SPEED, speed);
	if (!link.present[SPX_PARAM_LENGTH])
		spx_params_put(&link, SPX_PARAM_LENGTH,
			       to_host ? HOST_CABLE_LENGTH : SWITCH_CABLE_LENGTH);

	for (int i = 0; i < 2; i++)
		*fabric_port(fabric, ends[i]) = (struct port){
			.peer_node = ends[!i].node,
			.peer_port = ends[!i].port,
			.address = subnet + i,
			.speed = speed,
		};
	if (!build_check_load(fabric_node(fabric, ends[0].node), error) ||
	    !build_check_load(far, error) || !create_link(fabric, ends, &link, error)) {
		fabric->loaded = false;
		return false;
	}

	address_claim(fabric, subnet);
	g_array_append_vals(fabric->new_interfaces, ends, to_host ? 1 : 2);
	fabric->unrouted = true;
	return true;
}

static struct interface describe_interface(const struct fabric *fabric, struct place place)
{
	const struct node *node = fabric_node(fabric, place.node);
	const struct port *port = fabric_port(fabric, place);
	u32 address = node->kind == SPX_NODE_HOST ? node->address : port->address;

	return (struct interface){
		.node = place.node,
		.port = place.port,
		.address = address,
		.peer_address = address_peer(address),
		.mac = address_mac(address),
		.peer_mac = address_mac(address_peer(address)),
		.mtu = port->mtu,
	};
}

static bool publish_names(struct fabric *fabric, GError **error)
{
	g_autofree struct host_name *hosts = g_new(struct host_name, fabric->nodes->len);
	u32 count = 0;

	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct node *node = fabric_node(fabric, i);

		if (node->kind == SPX_NODE_HOST)
			hosts[count++] = (struct host_name){ node->name, node->address };
	}
	return fabric_call(fabric, names_set, hosts, count, error);
}

bool build_configure(struct fabric *fabric, GError **error)
{
	g_autofree struct interface *interfaces = NULL;
	u32 count = fabric->new_interfaces->len;

	if (!fabric_load(fabric, error))
		return false;

	interfaces = g_new(struct interface, count);
	for (u32 i = 0; i < count; i++) {
		struct place place = place_at(fabric->new_interfaces, i);

		if (place.node >= fabric->nodes->len ||
		    place.port >= fabric_node(fabric, place.node)->port_count)
			return fail_code(error, ESTALE,
					 "fabric %s was replaced meanwhile; try again",
					 fabric->name);
		interfaces[i] = describe_interface(fabric, place);
	}
	g_array_set_size(fabric->new_interfaces, 0);
	return fabric_call(fabric, interfaces_set, interfaces, count, error) &&
	       publish_names(fabric, error);
}
