// SPDX-License-Identifier: GPL-2.0
#include <linux/if.h>

#include "daemon/guard.h"
#include "daemon/journal.h"
#include "daemon/keeper.h"
#include "daemon/machine.h"
#include "daemon/netns.h"
#include "daemon/network.h"
#include "daemon/store.h"
#include "daemon/sysctl.h"
#include "daemon/vrf.h"

#define CARRIER_SECONDS	30
#define POLL_US		5000

/* A socket in one node at a time, opened only if there is work. */
struct visitor {
	const struct live_node *node;
	struct nl_sock *sock;
};

static void leave(struct visitor *visitor)
{
	g_clear_pointer(&visitor->sock, nl_socket_free);
}

#define auto_leave	__attribute__((__cleanup__(leave)))

static bool visit(struct visitor *visitor, const struct live_node *node, GError **error)
{
	if (!visitor->sock || visitor->node != node) {
		leave(visitor);
		visitor->node = node;
		visitor->sock = stack_open(node->netns_path, error);
	}
	return visitor->sock;
}

/* All that Linux forgets when the netdev goes down. */
static bool reach_peer(const struct visitor *visitor, const struct interface *interface,
		       GError **error)
{
	const struct next_hop gateway = { .gateway = interface->peer_address, .weight = 1 };
	const struct route default_route = { .hop_count = 1, .hops = &gateway };
	const struct live_node *node = visitor->node;

	if (is_unnumbered(interface))
		return stack_neighbour_set(visitor->sock, AF_INET6,
					   node->ifindexes[interface->port], interface, error);

	for (int family = AF_INET; family; family = next_family(family, interface->ipv6)) {
		struct route_set set = stack_node_routes(family, node->ifindexes);

		if (interface->peer_address &&
		    !stack_neighbour_set(visitor->sock, family, node->ifindexes[interface->port],
					 interface, error))
			return false;
		if (node->kind == SPX_NODE_HOST && !node->init_netns &&
		    !stack_routes_set(visitor->sock, &set, &default_route, 1, error))
			return false;
	}
	return true;
}

/* Linux follows the MTU by itself, so it matters only whether there is one yet. */
static bool same_interface(const struct interface *a, const struct interface *b)
{
	return a->address == b->address && a->length == b->length &&
	       a->peer_address == b->peer_address && a->mac == b->mac &&
	       a->peer_mac == b->peer_mac && !a->mtu == !b->mtu && a->metric == b->metric &&
	       a->ipv6 == b->ipv6 && a->vrf.vni == b->vrf.vni &&
	       g_str_equal(a->vrf.name, b->vrf.name) && a->partial == b->partial;
}

static bool add_ipv6(const struct visitor *visitor, u32 ifindex, const struct interface *interface,
		     GError **error)
{
	bool ok;

	if (!netns_enter(visitor->node->netns_path, error))
		return false;
	ok = sysctl_enable_ipv6(visitor->node->kind, ifindex, !interface->peer_address,
				!interface->peer_mac, error);
	netns_leave();
	return ok && (!interface->ipv6 ||
		      stack_address_add(visitor->sock, AF_INET6, ifindex, interface, error));
}

static bool claim_port(const struct live_node *node, u32 ifindex, bool claimed, GError **error)
{
	bool ok;

	if (node->kind != SPX_NODE_SWITCH)
		return true;
	if (!netns_enter(node->netns_path, error))
		return false;
	ok = sysctl_claim_port(ifindex, claimed, error);
	netns_leave();
	return ok;
}

static bool bring_up(const struct visitor *visitor, u32 ifindex, const struct interface *interface,
		     GError **error)
{
	if (visitor->node->init_netns && !sysctl_silence_netdev(ifindex, error))
		return false;
	if (interface->vrf.vni &&
	    !stack_link_join(visitor->sock, ifindex, interface->vrf.name, error))
		return false;
	if (!stack_link_up(visitor->sock, ifindex, interface, error))
		return false;
	return !interface->address ||
	       stack_address_add(visitor->sock, AF_INET, ifindex, interface, error);
}

/* What it takes to change an interface, as two rounds over all of them. */
enum round {
	ROUND_IPV4,
	ROUND_REST,
};

/* Before Linux is changed, so that a failure or a dead spxd leaves nothing that looks complete. */
static bool store_partial(const struct live_fabric *fabric, struct interface interface,
			  GError **error)
{
	interface.partial = true;
	return store_set_interface(fabric->name, &interface, error);
}

static bool configure(const struct live_fabric *fabric, struct live_node *node,
		      struct visitor *visitor, const struct interface *interface, enum round round,
		      GError **error)
{
	bool ipv6 = interface->ipv6 || is_unnumbered(interface);
	u32 ifindex = node->ifindexes[interface->port];
	struct interface old;

	/* Setting even the same MAC would flush the neighbours and the GIDs. */
	if (!store_get_interface(fabric->name, interface->node, interface->port, &old, error))
		return false;
	if (old.guarded != interface->guarded) {
		old.node = interface->node;
		old.port = interface->port;
		old.guarded = interface->guarded;
		if (!guard_set(node->netns_path, ifindex, old.guarded, error) ||
		    !store_set_interface(fabric->name, &old, error))
			return false;
	}
	if (same_interface(&old, interface))
		return true;
	if (!visit(visitor, node, error))
		return false;

	if (round == ROUND_IPV4) {
		if (old.mtu && !store_partial(fabric, old, error))
			return false;
		if (old.mtu)
			stack_link_unconfigure(visitor->sock, ifindex, &old);
		if (store_partial(fabric, *interface, error) &&
		    claim_port(node, ifindex, interface->mtu, error) &&
		    (!interface->mtu || bring_up(visitor, ifindex, interface, error)))
			return true;
	} else if ((!ipv6 || add_ipv6(visitor, ifindex, interface, error)) &&
		   reach_peer(visitor, interface, error) &&
		   store_set_interface(fabric->name, interface, error)) {
		return true;
	}
	stack_link_unconfigure(visitor->sock, ifindex, interface);
	return false;
}

static bool configure_round(const struct live_fabric *fabric, const struct interface *interfaces,
			    u32 count, enum round round, GError **error)
{
	auto_leave struct visitor visitor = {};

	for (u32 i = 0; i < count; i++) {
		struct live_node *node = inventory_node(fabric, interfaces[i].node, error);

		if (!node)
			return false;
		g_assert(interfaces[i].port < node->netdev_count);
		if (!configure(fabric, node, &visitor, &interfaces[i], round, error))
			return fail_in(error, "%s: ", node->name);
	}
	return true;
}

static bool configure_all(struct backend *be, const struct live_fabric *fabric,
			  const struct interface *interfaces, u32 count, GError **error)
{
	bool ipv6 = false, machine = false;

	if (!configure_round(fabric, interfaces, count, ROUND_IPV4, error))
		return false;
	for (u32 i = 0; i < count; i++) {
		struct interface stored;

		ipv6 |= interfaces[i].ipv6;
		if (!inventory_node(fabric, interfaces[i].node, NULL)->init_netns)
			continue;
		if (!store_get_interface(fabric->name, interfaces[i].node, 0, &stored, error))
			return false;
		machine |= stored.partial;
	}
	/* GIDs are numbered as they come, and IPv4's must be first. */
	return (!machine || machine_rules_set(fabric, error)) &&
	       (!ipv6 || family_sync(be, fabric->name, error)) &&
	       configure_round(fabric, interfaces, count, ROUND_REST, error);
}

bool network_interfaces_set(struct backend *be, const char *name,
			    const struct interface *interfaces, u32 count, GError **error)
{
	struct live_fabric *fabric = inventory_get(be, name, error);
	bool ok;

	if (!fabric || !journal_clear(name, error) || !inventory_scan(be, fabric, error))
		return false;

	watch_mute(fabric->watch, true);
	ok = configure_all(be, fabric, interfaces, count, error);
	watch_mute(fabric->watch, false);
	return ok;
}

/* The old one works until the new one listens. */
static bool renew_keeper(struct live_node *node, const struct router *router, GError **error)
{
	GSource *old = node->keeper;
	bool late = !old && node->unchecked;

	node->keeper = router->vrf_count ? keeper_new(node->netns_path, router, late, error) : NULL;
	if (old)
		keeper_free(old);
	return node->keeper || !router->vrf_count;
}

bool network_router_set(struct backend *be, const char *name, const struct router *router,
			GError **error)
{
	const struct interface lo = { .address = router->loopback, .length = 32 };
	struct live_fabric *fabric = inventory_get(be, name, error);
	struct live_node *node = fabric ? inventory_node(fabric, router->node, error) : NULL;
	auto_leave struct visitor visitor = {};
	bool ok;

	if (!node || !visit(&visitor, node, error))
		return false;
	for (int family = AF_INET; family; family = next_family(family, router->ipv6)) {
		if (!router->has_loopback)
			stack_address_remove(visitor.sock, family, LOOPBACK_IFINDEX, &lo);
		else if (!stack_address_add(visitor.sock, family, LOOPBACK_IFINDEX, &lo, error))
			return false;
	}

	watch_mute(fabric->watch, true);
	ok = vrfs_set(node->netns_path, visitor.sock, router, error);
	watch_mute(fabric->watch, false);
	return ok && renew_keeper(node, router, error);
}

/* The @routes are all of one table, which for a VRF is never empty. */
static bool set_table(const struct visitor *visitor, bool ipv6, const struct route *routes,
		      u32 count, u32 vni, GError **error)
{
	const struct live_node *node = visitor->node;

	for (int family = AF_INET; family; family = next_family(family, ipv6)) {
		struct route_set set = stack_node_routes(family, node->ifindexes);

		if ((vni && !vrf_prepare_routes(node->netns_path, &set, routes, count, error)) ||
		    !stack_routes_set(visitor->sock, &set, routes, count, error))
			return false;
	}
	return true;
}

static bool set_routes(const struct live_fabric *fabric, const struct visitor *visitor,
		       const struct route *routes, u32 count, GError **error)
{
	const struct live_node *node = visitor->node;
	struct interface interface = {};

	/* Any addressed interface tells whether the fabric has IPv6. */
	for (u32 port = 0; !interface.address && port < node->netdev_count; port++)
		if (!store_get_interface(fabric->name, node->index, port, &interface, error))
			return false;
	if (node->init_netns)
		return machine_routes_set(visitor->sock, node, &interface, routes, count, error);

	for (u32 first = 0, end = 0, vni = 0;; first = end, vni = routes[end].vni) {
		while (end < count && routes[end].vni == vni)
			end++;
		if (!set_table(visitor, interface.ipv6, routes + first, end - first, vni, error))
			return false;
		if (end == count)
			return true;
	}
}

bool network_routes_set(struct backend *be, const char *name, u32 index,
			const struct route *routes, u32 count, GError **error)
{
	struct live_fabric *fabric = inventory_get(be, name, error);
	struct live_node *node = fabric ? inventory_node(fabric, index, error) : NULL;
	auto_leave struct visitor visitor = {};

	if (!node)
		return false;
	if (!visit(&visitor, node, error) || !set_routes(fabric, &visitor, routes, count, error))
		return fail_in(error, "%s: ", node->name);
	return true;
}

/* Linux starts the queue and revives the routes when it sets IFF_RUNNING, up to 1 s late. */
static bool await_carrier(struct nl_sock *sock, u32 ifindex, u32 *flags, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + CARRIER_SECONDS * G_USEC_PER_SEC;

	while (stack_link_flags(sock, ifindex, flags, error)) {
		if (!(*flags & IFF_RUNNING) == !(*flags & IFF_LOWER_UP) || (*flags & IFF_DORMANT))
			return true;
		if (g_get_monotonic_time() > deadline)
			return fail_code(error, ETIMEDOUT, "waited %d s for carrier: see `dmesg`",
					 CARRIER_SECONDS);
		g_usleep(POLL_US);
	}
	return false;
}

static bool settle_netdevs(const struct live_fabric *fabric, struct live_node *node,
			   GError **error)
{
	auto_leave struct visitor visitor = {};

	for (u32 port = 0; port < node->netdev_count; port++) {
		struct live_netdev *netdev = &node->netdevs[port];
		struct interface interface = {};
		u32 flags;

		if (node->unchecked &&
		    !store_get_interface(fabric->name, node->index, port, &interface, error))
			return false;
		if (!interface.mac && netdev->carrier == netdev->settled_carrier)
			continue;

		if (!visit(&visitor, node, error) ||
		    !await_carrier(visitor.sock, node->ifindexes[port], &flags, error))
			return false;
		netdev->settled_carrier = netdev->carrier;

		/* This fails if the user has taken the address away, and is then not wanted. */
		if (interface.mac && (flags & IFF_UP))
			reach_peer(&visitor, &interface, NULL);
	}
	return true;
}

static bool settle_node(const struct live_fabric *fabric, struct live_node *node, GError **error)
{
	if (!node->watched && !watch_add_node(fabric->watch, node->index, node->netns_path,
					      node->init_netns ? node->ifindexes[0] : 0, error))
		return false;
	node->watched = true;

	node->unchecked |= watch_take_change(fabric->watch, node->index);
	if (!settle_netdevs(fabric, node, error))
		return false;
	node->unchecked = false;
	return true;
}

bool network_settle(struct backend *be, const char *name, GError **error)
{
	struct live_fabric *fabric = inventory_get(be, name, error);

	if (!fabric || !family_sync(be, name, error) || !inventory_scan(be, fabric, error))
		return false;

	for (u32 i = 0; i < fabric->nodes->len; i++) {
		struct live_node *node = fabric->nodes->pdata[i];

		if (!settle_node(fabric, node, error))
			return fail_in(error, "%s: ", node->name);
	}
	/* Linux has told the drivers more in the meantime. */
	return family_sync(be, name, error);
}
