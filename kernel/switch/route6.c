// SPDX-License-Identifier: GPL-2.0
/* What is particular to IPv6 routes. Linux keeps each hop as a route, in a ring of siblings. */
#include <net/addrconf.h>

#include "kernel/switch/route.h"

/*
 * Linux does not tell when a hop dies or revives. Ports stay, since the model goes
 * by their carrier. Other devices are looked at again when their state changes.
 */
static void spx_route6_read_paths(const struct spx_fib_route *route, struct spx_paths *paths)
{
	for (unsigned int i = 0; i < route->sibling_count; i++) {
		const struct fib_nh_common *hop = &route->ipv6[i]->fib6_nh->nh_common;

		if (route->sibling_count > 1 && hop->nhc_dev && !spx_netdev_switch(hop->nhc_dev) &&
		    READ_ONCE(hop->nhc_flags) & (RTNH_F_DEAD | RTNH_F_LINKDOWN))
			paths->stacked = true;
		else
			spx_paths_add_common(paths, hop);
	}
}

/* Each hop of a multipath route has a line in `ip route`, and tools count the flags there. */
static void spx_route6_report(struct spx_swdev *sw, struct spx_fib_route *route,
			      struct spx_route_flags flags)
{
	bool by_hop = flags.offload && route->sibling_count > 1;

	for (unsigned int i = 0; i < route->sibling_count; i++) {
		struct fib6_info *sibling = route->ipv6[i];

		if (!sibling->nh)
			set_mask_bits(&sibling->fib6_nh->fib_nh_flags, RTNH_F_OFFLOAD,
				      by_hop ? RTNH_F_OFFLOAD : 0);
		fib6_info_hw_flags_set(sw->sdev->net, sibling, flags.offload && !by_hop, flags.trap,
				       flags.failed);
	}
}

static bool spx_route6_has(const struct spx_fib_route *route, const struct fib6_info *sibling)
{
	for (unsigned int i = 0; i < route->sibling_count; i++)
		if (route->ipv6[i] == sibling)
			return true;
	return false;
}

/* Also drops what has left Linux's tree unannounced, as when its replacement was refused. */
static bool spx_route6_subtract(struct spx_fib_route *route, const struct spx_fib_route *deleted)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < route->sibling_count; i++) {
		struct fib6_info *sibling = route->ipv6[i];

		if (spx_route6_has(deleted, sibling) || !rcu_access_pointer(sibling->fib6_node))
			fib6_info_release(sibling);
		else
			route->ipv6[kept++] = sibling;
	}
	route->sibling_count = kept;
	return kept;
}

static void spx_route6_release(struct spx_fib_route *route)
{
	for (unsigned int i = 0; i < route->sibling_count; i++)
		fib6_info_release(route->ipv6[i]);
}

static const struct spx_family spx_ipv6 = {
	.ipv6		= true,
	.read_paths	= spx_route6_read_paths,
	.report		= spx_route6_report,
	.subtract	= spx_route6_subtract,
	.release	= spx_route6_release,
};

static u8 spx_route6_type(const struct fib6_info *first)
{
	/* No packet is routed to these, and every port has the same prefix. */
	if (ipv6_addr_type(&first->fib6_dst.addr) & (IPV6_ADDR_LINKLOCAL | IPV6_ADDR_MULTICAST))
		return RTN_LOCAL;
	return first->fib6_type;
}

int spx_route6_notify(struct spx_swdev *sw, unsigned long type, struct fib_notifier_info *info)
{
	struct fib6_entry_notifier_info *entry = container_of(info, typeof(*entry), info);
	bool deleted = type == FIB_EVENT_ENTRY_DEL;
	struct fib6_info *first, *sibling;
	struct spx_fib_route *route;
	unsigned int count;

	if (type != FIB_EVENT_ENTRY_REPLACE && type != FIB_EVENT_ENTRY_APPEND && !deleted)
		return NOTIFY_DONE;

	/* A mapped prefix matches nothing on a wire, and the model would take it for IPv4. */
	first = entry->rt;
	if (!spx_table_is_offloaded(first->fib6_table->tb6_id) ||
	    ipv6_addr_v4mapped(&first->fib6_dst.addr))
		return NOTIFY_DONE;

	/* Appended hops are in the ring already, so the whole ring replaces the route. */
	count = 1 + (deleted ? entry->nsiblings : READ_ONCE(first->fib6_nsiblings));
	route = spx_event_alloc(sw, struct_size(route, ipv6, count));
	if (!route)
		return NOTIFY_DONE;

	route->family = &spx_ipv6;
	route->prefix = spx_ip_of(AF_INET6, &first->fib6_dst.addr);
	route->length = first->fib6_dst.plen;
	route->table = first->fib6_table->tb6_id;
	route->type = spx_route6_type(first);
	route->object = first->nh ? first->nh->id : 0;
	route->hop_count = count;
	if (first->fib6_src.plen)
		route->refusal = "an spx switch routes by destination only; leave out the source";

	/* A multipath route is announced without its table's lock, so a hop may be expiring. */
	for (sibling = first; count--; sibling = list_next_entry(sibling, fib6_siblings))
		if (fib6_info_hold_safe(sibling))
			route->ipv6[route->sibling_count++] = sibling;
	return spx_route_notify(sw, route, deleted, info->extack);
}
