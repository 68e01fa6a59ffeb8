// SPDX-License-Identifier: GPL-2.0
/* What is particular to IPv4 routes. */
#include <linux/inetdevice.h>
#include <linux/slab.h>

#include "kernel/switch/route.h"

struct spx_next_hop_event {
	struct spx_event event;
	const struct fib_info *fi;	/* only to compare with */
};

/*
 * A port that only lacks carrier stays: the model goes round it by itself, and
 * must see the same group here as in the simulator. The flags can change under
 * us, but an event follows each change.
 */
static void spx_route4_read_paths(const struct spx_fib_route *route, struct spx_paths *paths)
{
	paths->no_carrier = true;
	rcu_read_lock();
	for (unsigned int i = 0; i < route->hop_count; i++) {
		const struct fib_nh_common *hop = &route->ipv4.fi->fib_nh[i].nh_common;
		u8 flags = READ_ONCE(hop->nhc_flags);

		if (flags & RTNH_F_DEAD)
			continue;
		if (!(flags & RTNH_F_LINKDOWN) || !ip_ignore_linkdown(hop->nhc_dev))
			paths->no_carrier = false;
		else if (!spx_netdev_switch(hop->nhc_dev))
			continue;
		spx_paths_add_common(paths, hop);
	}
	rcu_read_unlock();
}

static bool spx_route4_is_chosen(struct fib_table *table, const struct spx_fib_route *route,
				 __be32 address)
{
	struct flowi4 flow = { .daddr = address };
	struct fib_result result;

	return !fib_table_lookup(table, &flow, &result,
				 FIB_LOOKUP_NOREF | FIB_LOOKUP_IGNORE_LINKSTATE) &&
	       result.fi == route->ipv4.fi && result.prefixlen == route->length;
}

/*
 * A route that succeeds a deleted one is announced just as a new one is, and a
 * veto is then ignored. But only a new one is already in use. If longer prefixes
 * hide both its ends, it is let in, and marked as failed.
 */
static bool spx_route4_may_veto(struct spx_swdev *sw, const struct spx_fib_route *route)
{
	/* It exists, so this only finds it. */
	struct fib_table *table = fib_new_table(sw->sdev->net, route->table);
	__be32 first = route->ipv4.dst, last = first | ~inet_make_mask(route->length);

	return spx_route4_is_chosen(table, route, first) ||
	       spx_route4_is_chosen(table, route, last);
}

static void spx_route4_report(struct spx_swdev *sw, struct spx_fib_route *route,
			      struct spx_route_flags flags)
{
	route->ipv4.offload = flags.offload;
	route->ipv4.trap = flags.trap;
	route->ipv4.offload_failed = flags.failed;
	fib_alias_hw_flags_set(sw->sdev->net, &route->ipv4);
}

static void spx_route4_release(struct spx_fib_route *route)
{
	fib_info_put(route->ipv4.fi);
}

static const struct spx_family spx_ipv4 = {
	.read_paths	= spx_route4_read_paths,
	.report		= spx_route4_report,
	.may_veto	= spx_route4_may_veto,
	.release	= spx_route4_release,
};

static int spx_route4_notify_entry(struct spx_swdev *sw, struct fib_notifier_info *info,
				   bool deleted)
{
	struct fib_entry_notifier_info *entry = container_of(info, typeof(*entry), info);
	struct fib_info *fi = entry->fi;
	struct spx_fib_route *route;

	route = spx_table_is_offloaded(entry->tb_id) ? spx_event_alloc(sw, sizeof(*route)) : NULL;
	if (!route)
		return NOTIFY_DONE;

	/* A replay runs under RCU, and can meet a route that is being freed. */
	if (!refcount_inc_not_zero(&fi->fib_clntref)) {
		kfree(route);
		return NOTIFY_DONE;
	}

	route->family = &spx_ipv4;
	route->prefix = spx_ip4(entry->dst);
	route->length = entry->dst_len;
	route->table = entry->tb_id;
	route->type = entry->type;
	route->object = fi->nh ? fi->nh->id : 0;
	route->hop_count = fi->fib_nhs;
	if (entry->dscp)
		route->refusal = "an spx switch routes by destination only; leave out the TOS";
	route->ipv4 = (struct fib_rt_info) {
		.fi = fi,
		.tb_id = entry->tb_id,
		.dst = htonl(entry->dst),
		.dst_len = entry->dst_len,
		.dscp = entry->dscp,
		.type = entry->type,
	};
	return spx_route_notify(sw, route, deleted, info->extack);
}

static bool spx_route4_uses(const struct spx_fib_route *route, const void *fi)
{
	return route->ipv4.fi == fi;
}

static void spx_route4_apply_next_hop(struct spx_swdev *sw, struct spx_event *event)
{
	spx_routes_update(sw, spx_route4_uses,
			  container_of(event, struct spx_next_hop_event, event)->fi);
}

static void spx_route4_notify_next_hop(struct spx_swdev *sw, struct fib_notifier_info *info)
{
	struct fib_nh_notifier_info *hop = container_of(info, typeof(*hop), info);
	struct spx_next_hop_event *change = spx_event_alloc(sw, sizeof(*change));

	if (!change)
		return;

	change->fi = hop->fib_nh->nh_parent;
	change->event.apply = spx_route4_apply_next_hop;
	spx_event_queue(sw, &change->event);
}

int spx_route4_notify(struct spx_swdev *sw, unsigned long type, struct fib_notifier_info *info)
{
	switch (type) {
	case FIB_EVENT_ENTRY_REPLACE:
	case FIB_EVENT_ENTRY_DEL:
		return spx_route4_notify_entry(sw, info, type == FIB_EVENT_ENTRY_DEL);
	case FIB_EVENT_NH_ADD:
	case FIB_EVENT_NH_DEL:
		spx_route4_notify_next_hop(sw, info);
		break;
	}
	return NOTIFY_DONE;
}
