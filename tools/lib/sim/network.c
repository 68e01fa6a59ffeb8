// SPDX-License-Identifier: GPL-2.0
/* The operations that Linux does in a live fabric: interfaces, routes and names. */
#include "tools/lib/sim/router.h"
#include "tools/lib/sim/sim.h"

/* NULL for a host */
static struct sim_router *find_router(struct backend *be, const char *fabric, u32 node)
{
	return g_hash_table_lookup(sim_fabric(be, fabric)->routers, GUINT_TO_POINTER(node));
}

static bool sim_set_router(struct backend *be, const char *fabric, const struct router *router,
			   GError **error)
{
	const char *why;

	return check(sim_router_set(find_router(be, fabric, router->node), router, &why), &why,
		     error);
}

static bool sim_interfaces_set(struct backend *be, const char *fabric,
			       const struct interface *interfaces, u32 count, GError **error)
{
	const char *why;

	for (u32 i = 0; i < count; i++) {
		struct sim_router *router = find_router(be, fabric, interfaces[i].node);
		struct spx_node *node = sim_node(be, fabric, interfaces[i].node);

		for (u32 j = 0; !router && j < spx_node_port_count(node); j++)
			spx_port_set_mac(spx_node_port(node, j), interfaces[i].mac);
		if (router &&
		    !check(sim_router_interface_set(router, &interfaces[i], &why), &why, error))
			return false;
	}
	return true;
}

static bool sim_routes_set(struct backend *be, const char *fabric, u32 index,
			   const struct route *routes, u32 count, GError **error)
{
	const char *why;

	return check(sim_router_routes_set(find_router(be, fabric, index), routes, count, &why),
		     &why, error);
}

/* No program runs on a simulated host, so none resolves a name. */
static bool sim_names_set(struct backend *be, const char *fabric, const struct host_name *hosts,
			  u32 count, GError **error)
{
	return true;
}

void sim_network_install(struct backend_ops *ops)
{
	ops->router_set = sim_set_router;
	ops->interfaces_set = sim_interfaces_set;
	ops->routes_set = sim_routes_set;
	ops->names_set = sim_names_set;
}
