// SPDX-License-Identifier: GPL-2.0
/* The orders that build and change a fabric. */
#include "tools/lib/sim/sim.h"
#include "tools/ranks/order.h"

/* A port, and what an order says of it besides */
struct place {
	u32 node;
	u32 port;
	u32 peer_node;
	u32 peer_port;
	u32 parts;
};

static bool changed(const struct order *order)
{
	struct slice *slice = slice_named(order->fabric);

	slice->changed = true;
	slice->rewired = true;
	return true;
}

static GString *begin_at(obey_fn obey, const char *fabric, struct place place)
{
	GString *message = order_begin(obey, fabric);

	put_item(message, &place);
	return message;
}

static void put_params(GString *message, const struct spx_params *params)
{
	spx_for_each_param(id, params) {
		put_number(message, id);
		put_number(message, params->value[id]);
	}
	put_number(message, __SPX_PARAM_COUNT);
}

static void take_params(struct reader *reader, struct spx_params *params)
{
	for (u64 id; (id = take_number(reader)) != __SPX_PARAM_COUNT;)
		spx_params_put(params, id, take_number(reader));
}

static bool obey_fabric_new(struct order *order)
{
	if (!local_call(order, fabric_new, take_text(&order->args)))
		return false;
	slice_new(sim_model(local, order->fabric));
	return true;
}

static bool fabric_new(struct backend *be, const char *fabric, const char *note, GError **error)
{
	put_text(order_begin(obey_fabric_new, fabric), note);
	return order_post(error);
}

/* Its jobs end with it, which takes all ranks. */
static bool obey_fabric_del(struct order *order)
{
	struct slice *slice = slice_named(order->fabric);
	bool ok = local_call(order, fabric_del);

	slice_free(slice);
	return ok;
}

static bool fabric_del(struct backend *be, const char *fabric, GError **error)
{
	order_begin(obey_fabric_del, fabric);
	return order_join(NULL, error);
}

static bool obey_node_new(struct order *order)
{
	struct slice *slice = slice_named(order->fabric);
	struct node_info node = {};

	g_strlcpy(node.name, take_text(&order->args), sizeof(node.name));
	node.kind = take_number(&order->args);
	node.port_count = take_number(&order->args);
	node.init_netns = take_number(&order->args);
	spx_params_put(&node.params, SPX_PARAM_SWITCH_MODEL, take_number(&order->args));
	if (!local_call(order, node_new, &node))
		return false;
	/* Otherwise it waits for its cables, and for the next run. */
	if (slice->model->jobs_running)
		slice_place(slice);
	return changed(order);
}

static bool node_new(struct backend *be, const char *fabric, const struct node_info *node,
		     GError **error)
{
	GString *message = order_begin(obey_node_new, fabric);

	put_text(message, node->name);
	put_number(message, node->kind);
	put_number(message, node->port_count);
	put_number(message, node->init_netns);
	put_number(message, node->params.value[SPX_PARAM_SWITCH_MODEL]);
	return order_post(error);
}

static bool obey_node_del(struct order *order)
{
	GArray *owners = slice_named(order->fabric)->owners;
	u32 node = take_number(&order->args);

	if (!local_call(order, node_del, node))
		return false;
	g_array_set_size(owners, MIN(owners->len, node));
	return changed(order);
}

static bool node_del(struct backend *be, const char *fabric, u32 node, GError **error)
{
	put_number(order_begin(obey_node_del, fabric), node);
	return order_post(error);
}

static bool obey_link_new(struct order *order)
{
	const struct place *at = take_item(&order->args, struct place);

	return local_call(order, link_new, at->node, at->port, at->peer_node, at->peer_port) &&
	       changed(order);
}

static bool link_new(struct backend *be, const char *fabric, u32 node, u32 port, u32 peer_node,
		     u32 peer_port, GError **error)
{
	begin_at(obey_link_new, fabric, (struct place){ node, port, peer_node, peer_port, 0 });
	return order_post(error);
}

static bool obey_link_del(struct order *order)
{
	const struct place *at = take_item(&order->args, struct place);

	return local_call(order, link_del, at->node, at->port) && changed(order);
}

static bool link_del(struct backend *be, const char *fabric, u32 node, u32 port, GError **error)
{
	/* What has been sent must be on the cable first. */
	order_meeting(fabric);
	begin_at(obey_link_del, fabric, (struct place){ .node = node, .port = port });
	return order_post(error);
}

static bool obey_port_split(struct order *order)
{
	const struct place *at = take_item(&order->args, struct place);

	return local_call(order, port_split, at->node, at->port, at->parts) && changed(order);
}

static bool port_split(struct backend *be, const char *fabric, u32 node, u32 port, u32 parts,
		       GError **error)
{
	begin_at(obey_port_split, fabric,
		 (struct place){ .node = node, .port = port, .parts = parts });
	return order_post(error);
}

static bool obey_set(struct order *order)
{
	const struct place *at = take_item(&order->args, struct place);
	struct spx_params params = {};

	take_params(&order->args, &params);
	return local_call(order, set, at->node, at->port, &params) && changed(order);
}

static bool set(struct backend *be, const char *fabric, u32 node, u32 port,
		const struct spx_params *params, GError **error)
{
	put_params(begin_at(obey_set, fabric, (struct place){ .node = node, .port = port }),
		   params);
	return order_post(error);
}

static bool obey_reach_set(struct order *order)
{
	u32 node = take_number(&order->args), count;
	const struct spx_reach *ranges = take_array(&order->args, &count, sizeof(*ranges));

	return local_call(order, reach_set, node, ranges, count) && changed(order);
}

static bool reach_set(struct backend *be, const char *fabric, u32 node,
		      const struct spx_reach *ranges, u32 count, GError **error)
{
	GString *message = order_begin(obey_reach_set, fabric);

	put_number(message, node);
	put_array(message, ranges, count, sizeof(*ranges));
	return order_post(error);
}

static bool obey_router_set(struct order *order)
{
	struct router router = *take_item(&order->args, struct router);

	router.vrfs = take_array(&order->args, &router.vrf_count, sizeof(*router.vrfs));
	return local_call(order, router_set, &router) && changed(order);
}

static bool router_set(struct backend *be, const char *fabric, const struct router *router,
		       GError **error)
{
	GString *message = order_begin(obey_router_set, fabric);

	put_item(message, router);
	put_array(message, router->vrfs, router->vrf_count, sizeof(*router->vrfs));
	return order_post(error);
}

static bool obey_interfaces_set(struct order *order)
{
	u32 count;
	const struct interface *interfaces = take_array(&order->args, &count, sizeof(*interfaces));

	return local_call(order, interfaces_set, interfaces, count) && changed(order);
}

static bool interfaces_set(struct backend *be, const char *fabric,
			   const struct interface *interfaces, u32 count, GError **error)
{
	bool ok = true;

	for (u32 i = 0; ok && i < count; i += ORDER_ITEMS) {
		put_array(order_begin(obey_interfaces_set, fabric), interfaces + i,
			  MIN(count - i, ORDER_ITEMS), sizeof(*interfaces));
		ok = order_post(error);
	}
	return ok;
}

static bool repeats_hops(const struct route *routes, u32 index)
{
	const struct route *route = &routes[index];

	return index && route->hops == route[-1].hops && route->hop_count == route[-1].hop_count;
}

static bool obey_routes_set(struct order *order)
{
	u32 node = take_number(&order->args), count;
	const struct route *sent = take_array(&order->args, &count, sizeof(*sent));
	g_autofree struct route *routes = g_memdup2(sent, count * sizeof(*sent));

	for (u32 i = 0; i < count; i++)
		routes[i].hops = repeats_hops(sent, i) ? routes[i - 1].hops :
				 take_bytes(&order->args, sent[i].hop_count * sizeof(*sent->hops));
	return local_call(order, routes_set, node, routes, count) && changed(order);
}

static bool routes_set(struct backend *be, const char *fabric, u32 node,
		       const struct route *routes, u32 count, GError **error)
{
	GString *message = order_begin(obey_routes_set, fabric);

	put_number(message, node);
	put_array(message, routes, count, sizeof(*routes));
	for (u32 i = 0; i < count; i++)
		if (!repeats_hops(routes, i))
			put_bytes(message, routes[i].hops,
				  routes[i].hop_count * sizeof(*routes->hops));
	return order_post(error);
}

void changes_install(struct backend_ops *ops)
{
	ops->fabric_new = fabric_new;
	ops->fabric_del = fabric_del;
	ops->node_new = node_new;
	ops->node_del = node_del;
	ops->link_new = link_new;
	ops->link_del = link_del;
	ops->port_split = port_split;
	ops->set = set;
	ops->reach_set = reach_set;
	ops->router_set = router_set;
	ops->interfaces_set = interfaces_set;
	ops->routes_set = routes_set;
}
