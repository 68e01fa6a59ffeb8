// SPDX-License-Identifier: GPL-2.0
/* A VRF's VNI also numbers its table and its bridge's domain. */
#include "kernel/model/forward.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/sim/router.h"

/* A switch has about a route for each port, and smaller tables are not worth sealing. */
#define SEAL_FROM_PORTS	32

struct sim_router {
	struct spx_node *node;
	u32 loopback;		/* or 0 */
	GArray *vnis;		/* in the order of their bridges' interfaces */
	GArray *tables;		/* by port, as far as any has been set */
};

struct sim_router *sim_router_new(struct spx_node *node)
{
	struct sim_router *sim = g_new0(struct sim_router, 1);

	sim->node = node;
	sim->vnis = g_array_new(false, false, sizeof(u32));
	sim->tables = g_array_new(false, true, sizeof(u32));
	return sim;
}

void sim_router_free(void *router)
{
	struct sim_router *sim = router;

	g_array_unref(sim->vnis);
	g_array_unref(sim->tables);
	g_free(sim);
}

static struct spx_attachment tunnel(u32 vni)
{
	return (struct spx_attachment){ .port = SPX_TUNNEL, .tag = vni };
}

static struct spx_attachment bridge(u32 vni)
{
	return (struct spx_attachment){ .port = SPX_CPU, .tag = vni };
}

static unsigned int bridge_interface(const struct sim_router *sim, u32 vni)
{
	unsigned int i = 0;

	while (i < sim->vnis->len && g_array_index(sim->vnis, u32, i) != vni)
		i++;
	return SPX_MAX_SWITCH_PORTS + i;
}

static int add_vrf(struct sim_router *sim, const struct router *router, u32 vni, const char **why)
{
	const struct spx_bridge_port_config port = {
		.domain = vni,
		.tunnel = {
			.local = router->loopback,
			.table = SPX_MAIN_TABLE,
			.udp_port = VXLAN_UDP_PORT,
			.inherit_tos = true,
		},
	};
	const struct spx_interface_config interface = {
		.at = bridge(vni),
		.macs = { address_mac(router->loopback) },
		.table = vni,
		.mtu = router->mtu,
	};

	g_array_append_val(sim->vnis, vni);
	return spx_bridge_port_set(sim->node, tunnel(vni), &port, why) ?:
	       spx_interface_set(sim->node, bridge_interface(sim, vni), &interface, why);
}

int sim_router_set(struct sim_router *sim, const struct router *router, const char **why)
{
	int err = 0;

	for (u32 i = 0; i < sim->vnis->len; i++) {
		spx_interface_remove(sim->node, SPX_MAX_SWITCH_PORTS + i);
		spx_bridge_port_remove(sim->node, tunnel(g_array_index(sim->vnis, u32, i)));
	}
	g_array_set_size(sim->vnis, 0);

	sim->loopback = router->has_loopback ? router->loopback : 0;
	for (u32 i = 0; !err && i < router->vrf_count; i++)
		err = add_vrf(sim, router, router->vrfs[i].vni, why);
	return err;
}

int sim_router_interface_set(struct sim_router *sim, const struct interface *interface,
			     const char **why)
{
	const struct spx_interface_config config = {
		.at.port = interface->port,
		.table = interface->vrf.vni,
	};
	int err = 0;

	spx_port_set_mac(spx_node_port(sim->node, interface->port), interface->mac);
	g_array_set_size(sim->tables, spx_max(sim->tables->len, interface->port + 1));
	g_array_index(sim->tables, u32, interface->port) = config.table;
	if (config.table)
		err = spx_interface_set(sim->node, interface->port, &config, why);
	else
		spx_interface_remove(sim->node, interface->port);
	if (err || !interface->peer_address)
		return err;
	return spx_neighbour_set(sim->node, interface->port, spx_ip4(interface->peer_address),
				 interface->peer_mac, why);
}

/* Linux makes these from its addresses. Only those to hosts and tunnels carry traffic here. */
static int add_own_routes(struct sim_router *sim, const char **why)
{
	struct spx_route_key key = { spx_ip4(sim->loopback), 32, SPX_MAIN_TABLE };
	int err = sim->loopback ? spx_route_set(sim->node, key, SPX_ROUTE_LOCAL, NULL, 0, why) : 0;

	for (u32 i = 0; !err && i < sim->tables->len; i++) {
		struct spx_port *port = spx_node_port(sim->node, i);
		struct spx_next_hop hop = { .interface = i, .weight = 1 };
		struct spx_port *peer = port ? spx_port_peer(port) : NULL;

		if (!peer || spx_node_kind(spx_port_node(peer)) != SPX_NODE_HOST)
			continue;
		key.prefix = spx_ip4(spx_port_param(port, SPX_PARAM_ADDRESS));
		key.length = LINK_PREFIX_LENGTH;
		key.table = g_array_index(sim->tables, u32, i);
		err = spx_route_set(sim->node, key, SPX_ROUTE_FORWARD, &hop, 1, why);
	}
	return err;
}

static int reach_far_end(struct sim_router *sim, u32 vni, u32 loopback, const char **why)
{
	u64 mac = address_mac(loopback);

	return spx_mac_set(sim->node, tunnel(vni), mac, loopback, true, why) ?:
	       spx_neighbour_set(sim->node, bridge_interface(sim, vni), spx_ip4(loopback), mac,
				 why);
}

static int add_route(struct sim_router *sim, const struct route *route, const char **why)
{
	struct spx_route_key key = { spx_ip4(route->prefix), route->length, route->vni };
	struct spx_next_hop hops[SPX_MAX_SWITCH_PORTS];
	int err = 0;

	for (u32 i = 0; !err && i < route->hop_count; i++) {
		const struct next_hop *hop = &route->hops[i];

		hops[i] = (struct spx_next_hop){
			.gateway = spx_ip4(hop->gateway),
			.interface = hop->port,
			.weight = hop->weight,
		};
		if (hop->port == TUNNEL_PORT) {
			hops[i].interface = bridge_interface(sim, route->vni);
			err = reach_far_end(sim, route->vni, hop->gateway, why);
		}
	}
	return err ?: spx_route_set(sim->node, key,
				    route->hop_count ? SPX_ROUTE_FORWARD : SPX_ROUTE_BLACKHOLE,
				    hops, route->hop_count, why);
}

int sim_router_routes_set(struct sim_router *sim, const struct route *routes, u32 count,
			  const char **why)
{
	int err = 0;

	spx_route_flush(sim->node, false);
	for (u32 i = 0; !err && i < count; i++)
		err = add_route(sim, &routes[i], why);
	err = err ?: add_own_routes(sim, why);
	if (spx_node_port_count(sim->node) >= SEAL_FROM_PORTS)
		spx_route_seal(sim->node);
	return err;
}
