// SPDX-License-Identifier: GPL-2.0
/* Static routes. Only those that differ are touched, and never anyone else's. */
#include <netlink/cache.h>
#include <netlink/route/route.h>

#include "daemon/stack.h"

/* Above the metrics of `ip route add` and of routing daemons, so that theirs win. */
#define ROUTE_METRIC	100
/* The most that a request needs besides its next hops, and for each */
#define ROUTE_BYTES	4096
#define HOP_BYTES	32
/* Linux cannot dump a route of more than 32 KB, and may then end the dump without an error. */
#define MAX_HOPS(family)	((family) == AF_INET6 ? 1100U : 2000U)

struct installed_route {
	gint64 key;
	u32 prefix;
	u32 length;
	struct rtnl_route *route;
};

struct dump {
	const struct route_set *set;
	GHashTable *installed;
	bool ended;
};

struct comparison {
	const struct route *route;
	const struct route_set *set;
	u32 hop;
	bool same;
};

static gint64 route_key(u32 prefix, u32 length)
{
	return (gint64)length << 32 | prefix;
}

/* Its last 32 bits */
static u32 address_value(struct nl_addr *address)
{
	unsigned int length = address ? nl_addr_get_len(address) : 0;

	if (length < sizeof(u32))
		return 0;
	return spx_load((u8 *)nl_addr_get_binary_addr(address) + length - sizeof(u32), sizeof(u32));
}

static void free_installed(void *data)
{
	struct installed_route *installed = data;

	rtnl_route_put(installed->route);
	g_free(installed);
}

static void note_installed(struct nl_object *object, void *data)
{
	struct rtnl_route *route = (struct rtnl_route *)object;
	struct nl_addr *destination = rtnl_route_get_dst(route);
	struct installed_route *installed;
	const struct dump *dump = data;

	if (rtnl_route_get_table(route) != dump->set->table ||
	    rtnl_route_get_priority(route) != dump->set->metric)
		return;

	installed = g_new(struct installed_route, 1);
	installed->prefix = address_value(destination);
	installed->length = nl_addr_get_prefixlen(destination) -
			    (dump->set->family == AF_INET6 ? IPV6_FIXED_BITS : 0);
	installed->key = route_key(installed->prefix, installed->length);
	installed->route = route;
	rtnl_route_get(route);
	g_hash_table_replace(dump->installed, &installed->key, installed);
}

static int read_route(struct nl_msg *message, void *dump)
{
	return MIN(nl_msg_parse(message, note_installed, dump), NL_OK);
}

/* libnl takes a dump that failed for one that is complete. */
static int read_end(struct nl_msg *message, void *data)
{
	int result = *(int *)nlmsg_data(nlmsg_hdr(message));
	struct dump *dump = data;

	dump->ended = true;
	return result < 0 ? -nl_syserr2nlerr(result) : NL_STOP;
}

/* Until a socket has read something, a dump's parts have one page: too little for a wide route. */
static int widen_dumps(struct nl_sock *sock)
{
	int result;

	nl_socket_set_msg_buf_size(sock, SPX_MAX_REPLY);
	result = nl_send_simple(sock, NLMSG_NOOP, 0, NULL, 0);
	return result < 0 ? result : nl_wait_for_ack(sock);
}

/* libnl's cache would fetch and parse all tables. A strict dump lets the kernel filter. */
static int dump_routes(struct nl_sock *sock, struct dump *dump)
{
	struct rtmsg filter = { .rtm_family = dump->set->family, .rtm_protocol = ROUTE_PROTOCOL };
	int on = 1, result;

	if (setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_GET_STRICT_CHK, &on,
		       sizeof(on)))
		return -nl_syserr2nlerr(errno);

	result = widen_dumps(sock);
	if (result >= 0)
		result = nl_send_simple(sock, RTM_GETROUTE, NLM_F_DUMP, &filter, sizeof(filter));
	if (result < 0)
		return result;

	nl_socket_modify_cb(sock, NL_CB_VALID, NL_CB_CUSTOM, read_route, dump);
	nl_socket_modify_cb(sock, NL_CB_FINISH, NL_CB_CUSTOM, read_end, dump);
	result = nl_recvmsgs_default(sock);
	nl_socket_modify_cb(sock, NL_CB_VALID, NL_CB_DEFAULT, NULL, NULL);
	nl_socket_modify_cb(sock, NL_CB_FINISH, NL_CB_DEFAULT, NULL, NULL);
	/* Without the memory for a wide IPv6 route, Linux sends an empty part. */
	return result < 0 || dump->ended ? result : -NLE_NOMEM;
}

/* Linux counts weights from 0, and keeps none for a lone next hop. */
static u8 linux_weight(const struct route *route, u32 hop)
{
	return route->hop_count > 1 ? route->hops[hop].weight - 1 : 0;
}

static u32 hop_ifindex(const struct route_set *set, const struct next_hop *hop)
{
	return hop->port == TUNNEL_PORT ? set->tunnel : set->ifindexes[hop->port];
}

static void compare_hop(struct rtnl_nexthop *installed, void *data)
{
	struct comparison *comparison = data;
	const struct next_hop *hop = &comparison->route->hops[comparison->hop];

	if (rtnl_route_nh_get_ifindex(installed) != hop_ifindex(comparison->set, hop) ||
	    address_value(rtnl_route_nh_get_gateway(installed)) != hop->gateway ||
	    rtnl_route_nh_get_weight(installed) != linux_weight(comparison->route, comparison->hop))
		comparison->same = false;
	comparison->hop++;
}

static bool same_route(struct rtnl_route *installed, const struct route *route,
		       const struct route_set *set)
{
	struct comparison comparison = { .route = route, .set = set, .same = true };

	if (!route->hop_count)
		return rtnl_route_get_type(installed) == RTN_BLACKHOLE;
	if (rtnl_route_get_nnexthops(installed) != route->hop_count)
		return false;

	rtnl_route_foreach_nexthop(installed, compare_hop, &comparison);
	return comparison.same;
}

static struct rtnl_route *new_route(const struct route_set *set, u32 prefix, u32 length, u8 type)
{
	struct rtnl_route *route = must_alloc(rtnl_route_alloc());
	struct nl_addr *destination = stack_address(set->family, prefix, length);

	rtnl_route_set_dst(route, destination);
	rtnl_route_set_type(route, type);
	rtnl_route_set_scope(route, type == RTN_LOCAL ? RT_SCOPE_HOST : RT_SCOPE_UNIVERSE);
	rtnl_route_set_protocol(route, ROUTE_PROTOCOL);
	rtnl_route_set_table(route, set->table);
	rtnl_route_set_priority(route, set->metric);
	nl_addr_put(destination);
	return route;
}

static int replace_route(struct nl_sock *sock, const struct route_set *set,
			 const struct route *route)
{
	struct rtnl_route *request = new_route(set, route->prefix, route->length,
					       route->hop_count ? RTN_UNICAST : RTN_BLACKHOLE);
	int result;

	for (u32 i = 0; i < route->hop_count; i++) {
		struct nl_addr *gateway = stack_address(set->family, route->hops[i].gateway, 32);
		struct rtnl_nexthop *hop = must_alloc(rtnl_route_nh_alloc());

		rtnl_route_nh_set_ifindex(hop, hop_ifindex(set, &route->hops[i]));
		if (route->hops[i].port == TUNNEL_PORT)
			rtnl_route_nh_set_flags(hop, RTNH_F_ONLINK);
		rtnl_route_nh_set_gateway(hop, gateway);
		rtnl_route_nh_set_weight(hop, linux_weight(route, i));
		rtnl_route_add_nexthop(request, hop);
		nl_addr_put(gateway);
	}
	if (set->source) {
		struct nl_addr *source = stack_address(set->family, set->source, 32);

		rtnl_route_set_pref_src(request, source);
		nl_addr_put(source);
	}
	/* libnl's requests do not grow. The size is global, but its users take turns. */
	nlmsg_set_default_size(ROUTE_BYTES + route->hop_count * HOP_BYTES);
	result = rtnl_route_add(sock, request, NLM_F_REPLACE);
	rtnl_route_put(request);
	return result;
}

static int delete_route(struct nl_sock *sock, const struct route_set *set,
			const struct installed_route *installed)
{
	struct rtnl_route *request = new_route(set, installed->prefix, installed->length,
					       rtnl_route_get_type(installed->route));
	int result = rtnl_route_delete(sock, request, 0);

	rtnl_route_put(request);
	return result == -NLE_OBJ_NOTFOUND ? 0 : result;
}

struct route_set stack_node_routes(int family, const u32 *ifindexes)
{
	return (struct route_set){ family, ifindexes, RT_TABLE_MAIN, ROUTE_METRIC, 0, 0 };
}

bool stack_route_local(struct nl_sock *sock, const struct route_set *set, GError **error)
{
	struct rtnl_route *request = new_route(set, set->source, 32, RTN_LOCAL);
	struct rtnl_nexthop *hop = must_alloc(rtnl_route_nh_alloc());
	int result;

	/* With another metric, it is no member of the set. */
	rtnl_route_set_priority(request, set->metric - 1);
	rtnl_route_nh_set_ifindex(hop, set->ifindexes[0]);
	rtnl_route_add_nexthop(request, hop);
	result = rtnl_route_add(sock, request, NLM_F_REPLACE);
	rtnl_route_put(request);
	return stack_check(result, "add a local route", error);
}

bool stack_routes_set(struct nl_sock *sock, const struct route_set *set, const struct route *routes,
		      u32 count, GError **error)
{
	g_autoptr(GHashTable) stale = NULL;
	struct dump dump = { .set = set };
	struct installed_route *installed;
	GHashTableIter iter;

	for (u32 i = 0; i < count; i++)
		if (routes[i].hop_count > MAX_HOPS(set->family))
			return fail(error, "a route has %u next hops, but Linux can list only %u",
				    routes[i].hop_count, MAX_HOPS(set->family));

	stale = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_installed);
	dump.installed = stale;
	if (!stack_check(dump_routes(sock, &dump), "read the routes", error))
		return false;

	/* New routes come first, so that no destination is left without one meanwhile. */
	for (u32 i = 0; i < count; i++) {
		gint64 key = route_key(routes[i].prefix, routes[i].length);

		installed = g_hash_table_lookup(stale, &key);
		if ((!installed || !same_route(installed->route, &routes[i], set)) &&
		    !stack_check(replace_route(sock, set, &routes[i]),
				 "add a route (has a port lost its address?)", error))
			return false;
		g_hash_table_remove(stale, &key);
	}

	g_hash_table_iter_init(&iter, stale);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&installed)) {
		if (!stack_check(delete_route(sock, set, installed), "delete a route", error))
			return false;
	}
	return true;
}
