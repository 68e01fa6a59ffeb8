// SPDX-License-Identifier: GPL-2.0
/* Nodes, ports and links, and their parameters. */
#include "tools/lib/sim/router.h"
#include "tools/lib/sim/sim.h"

static bool sim_node_new(struct backend *be, const char *name, const struct node_info *info,
			 GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);
	struct spx_node *node;
	const char *why;
	int err;

	if (info->kind == SPX_NODE_SWITCH)
		err = spx_switch_add(fabric->model, info->name,
				     info->params.value[SPX_PARAM_SWITCH_MODEL], info->port_count,
				     &node, &why);
	else
		err = spx_node_add(fabric->model, info->name, info->kind, info->port_count, &node,
				   &why);
	if (!check(err, &why, error))
		return false;
	if (info->kind == SPX_NODE_SWITCH)
		g_hash_table_insert(fabric->routers, GUINT_TO_POINTER(spx_node_index(node)),
				    sim_router_new(node));
	if (info->init_netns)
		g_hash_table_add(fabric->init_hosts, GUINT_TO_POINTER(spx_node_index(node)));
	return true;
}

static bool sim_node_del(struct backend *be, const char *fabric, u32 node, GError **error)
{
	const char *why;

	g_hash_table_remove(sim_fabric(be, fabric)->routers, GUINT_TO_POINTER(node));
	g_hash_table_remove(sim_fabric(be, fabric)->init_hosts, GUINT_TO_POINTER(node));
	return check(spx_node_remove(sim_node(be, fabric, node), &why), &why, error);
}

/* The nodes that @index stands for are from *@first to before the result. */
static u32 node_span(const struct spx_fabric *model, u32 index, u32 *first)
{
	*first = index == NO_INDEX ? 0 : index;
	return index == NO_INDEX ? spx_fabric_node_count(model) : index + 1;
}

static bool sim_node_get(struct backend *be, const char *fabric, u32 index, node_visitor visit,
			 void *data, GError **error)
{
	GHashTable *init_hosts = sim_fabric(be, fabric)->init_hosts;
	struct spx_fabric *model = sim_model(be, fabric);

	for (u32 end = node_span(model, index, &index); index < end; index++) {
		struct spx_node *node = spx_fabric_node(model, index);
		struct node_info info = {
			.index = index,
			.kind = spx_node_kind(node),
			.port_count = spx_node_cages(node),
			.init_netns = g_hash_table_contains(init_hosts, GUINT_TO_POINTER(index)),
		};

		g_strlcpy(info.name, spx_node_name(node), sizeof(info.name));
		spx_params_get(model, node, NULL, &info.params);
		visit(&info, data);
	}
	return true;
}

static bool sim_link_new(struct backend *be, const char *fabric, u32 node, u32 port, u32 peer_node,
			 u32 peer_port, GError **error)
{
	const char *why;

	return check(spx_link_add(sim_port(be, fabric, node, port),
				  sim_port(be, fabric, peer_node, peer_port), &why), &why, error);
}

static bool sim_uplink_new(struct backend *be, const char *fabric, u32 node, u32 port,
			   const struct uplink *uplink, GError **error)
{
	return fail_code(error, EOPNOTSUPP,
			 "a simulation has no interface %s for an uplink; use 'spx -b' for a live fabric",
			 uplink->interface);
}

static bool sim_link_del(struct backend *be, const char *fabric, u32 node, u32 port, GError **error)
{
	spx_link_remove(sim_port(be, fabric, node, port));
	return true;
}

static bool sim_port_split(struct backend *be, const char *fabric, u32 node, u32 port, u32 parts,
			   GError **error)
{
	const char *why;

	return check(spx_port_split(sim_port(be, fabric, node, port), parts, &why), &why, error);
}

static void read_wiring(struct spx_port *port, struct port_info *info)
{
	static const enum spx_param ids[] = { SPX_PARAM_ADDRESS, SPX_PARAM_MTU, SPX_PARAM_SPEED };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		spx_params_put(&info->params, ids[i], spx_port_param(port, ids[i]));
	info->params.present[SPX_PARAM_SPEED] = spx_port_peer(port);
}

static void read_everything(struct spx_port *port, struct port_info *info)
{
	struct spx_node *node = spx_port_node(port);

	spx_params_get(spx_node_fabric(node), node, port, &info->params);
	spx_port_counters(port, info->counters);
}

static void visit_ports(struct spx_fabric *model, u32 index,
			void (*read)(struct spx_port *port, struct port_info *info),
			port_visitor visit, void *data)
{
	struct port_info info = {};

	for (u32 end = node_span(model, index, &info.node); info.node < end; info.node++) {
		struct spx_node *node = spx_fabric_node(model, info.node);

		for (info.port = 0; info.port < spx_node_port_count(node); info.port++) {
			struct spx_port *port = spx_node_port(node, info.port);
			struct spx_port *peer = spx_port_peer(port);

			info.parts = spx_port_parts(port);
			if (!info.parts)
				continue;
			info.peer_node = peer ? spx_node_index(spx_port_node(peer)) : NO_INDEX;
			info.peer_port = peer ? spx_port_index(peer) : NO_INDEX;
			info.carrier = spx_port_carrier(port);
			read(port, &info);
			visit(&info, data);
		}
	}
}

static bool sim_port_get(struct backend *be, const char *fabric, u32 index, port_visitor visit,
			 void *data, GError **error)
{
	visit_ports(sim_model(be, fabric), index, read_everything, visit, data);
	return true;
}

static bool sim_port_list(struct backend *be, const char *fabric, port_visitor visit, void *data,
			  GError **error)
{
	visit_ports(sim_model(be, fabric), NO_INDEX, read_wiring, visit, data);
	return true;
}

static bool sim_set(struct backend *be, const char *fabric, u32 index, u32 port,
		    const struct spx_params *params, GError **error)
{
	struct spx_node *node = index == NO_INDEX ? NULL : sim_node(be, fabric, index);
	const char *why;

	return check(spx_params_set(sim_model(be, fabric), node,
				    port == NO_INDEX ? NULL : spx_node_port(node, port), params,
				    &why), &why, error);
}

static bool sim_reach_set(struct backend *be, const char *fabric, u32 node,
			  const struct spx_reach *ranges, u32 count, GError **error)
{
	const char *why;

	return check(spx_reach_set(sim_node(be, fabric, node), ranges, count, &why), &why, error);
}

void sim_nodes_install(struct backend_ops *ops)
{
	ops->node_new = sim_node_new;
	ops->node_del = sim_node_del;
	ops->node_get = sim_node_get;
	ops->link_new = sim_link_new;
	ops->uplink_new = sim_uplink_new;
	ops->link_del = sim_link_del;
	ops->port_split = sim_port_split;
	ops->port_get = sim_port_get;
	ops->port_list = sim_port_list;
	ops->set = sim_set;
	ops->reach_set = sim_reach_set;
}
