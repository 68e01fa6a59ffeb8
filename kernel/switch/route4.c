// SPDX-License-Identifier: GPL-2.0
/*
 * IPv4 routes. Linux tells us only of the best route of each prefix in each
 * table, and looks up the local and main tables as one, local first. A route
 * that the model cannot follow becomes a trap, so that a shorter prefix does
 * not take its packets.
 */
#include <linux/slab.h>
#include <net/fib_notifier.h>
#include <net/ip_fib.h>

#include "kernel/switch/switch.h"

/* A slot is empty without its @fi, to which it has a reference. */
struct spx_prefix {
	struct fib_rt_info local;
	struct fib_rt_info main;
};

struct spx_route_event {
	struct spx_event event;
	struct fib_rt_info route;
	bool removed;
};

struct spx_next_hop_event {
	struct spx_event event;
	const struct fib_info *fi;	/* only to compare with */
};

enum spx_route_state {
	SPX_ROUTE_UNUSED,
	SPX_ROUTE_OFFLOADED,
	SPX_ROUTE_TRAPPED,
	SPX_ROUTE_REFUSED,
};

/* Neighbouring prefixes get neighbouring keys, which keeps the xarray small. */
static unsigned long spx_prefix_key(const struct fib_rt_info *route)
{
	return BIT(route->dst_len) | (unsigned long)ntohl(route->dst) >> (32 - route->dst_len);
}

static struct fib_rt_info *spx_prefix_best(struct spx_prefix *prefix)
{
	return prefix->local.fi ? &prefix->local : &prefix->main;
}

/* Sets the flags that `ip route` shows. */
static void spx_route4_report(struct spx_switch *sw, struct fib_rt_info *route,
			      enum spx_route_state state)
{
	if (!route->fi)
		return;

	route->offload = state == SPX_ROUTE_OFFLOADED;
	route->trap = state == SPX_ROUTE_TRAPPED;
	route->offload_failed = state == SPX_ROUTE_REFUSED;
	fib_alias_hw_flags_set(sw->sdev->net, route);
}

static void spx_route4_clear(struct spx_switch *sw, struct fib_rt_info *route)
{
	if (!route->fi)
		return;

	spx_route4_report(sw, route, SPX_ROUTE_UNUSED);
	fib_info_put(route->fi);
	route->fi = NULL;
}

/*
 * A hop that only lacks carrier stays: the model goes round it by itself, and
 * must see the same group here as in the simulator. The flags can change under
 * us, but an event follows each change.
 */
static bool spx_next_hop_alive(const struct fib_nh *nh)
{
	return !(READ_ONCE(nh->fib_nh_flags) & RTNH_F_DEAD);
}

/* Returns how many @hops it filled; none if Linux has to forward. */
static unsigned int spx_route4_get_hops(struct spx_switch *sw, const struct fib_info *fi,
					struct spx_next_hop *hops)
{
	unsigned int count = 0;
	bool carrier = false;

	for (int i = 0; i < fi->fib_nhs; i++) {
		const struct fib_nh *nh = &fi->fib_nh[i];
		__be32 gateway = nh->fib_nh_gw_family == AF_INET ? nh->fib_nh_gw4 : 0;

		if (!nh->fib_nh_dev || !spx_next_hop_alive(nh))
			continue;
		if (spx_switch_of(nh->fib_nh_dev) != sw || nh->fib_nh_lws ||
		    nh->fib_nh_gw_family == AF_INET6)
			return 0;

		hops[count++] = (struct spx_next_hop) {
			.gateway = gateway ? spx_ip4(ntohl(gateway)) : (struct spx_ip){},
			.port = spx_netdev_port(nh->fib_nh_dev),
			.weight = max(nh->fib_nh_weight, 1),
		};
		carrier |= !(READ_ONCE(nh->fib_nh_flags) & RTNH_F_LINKDOWN);
		if (gateway)
			spx_neighbour_resolve(nh->fib_nh_dev, gateway);
	}
	/* With no carrier at all, Linux may have another route to fall back on. */
	return carrier ? count : 0;
}

static enum spx_route_state spx_route4_offload(struct spx_switch *sw,
					       const struct fib_rt_info *route)
{
	enum spx_route_action action = SPX_ROUTE_BLACKHOLE;
	struct spx_next_hop *hops = NULL;
	unsigned int count = 0;
	const char *why;
	int err;

	/* A route for one DSCP hides the prefix's other routes from us. */
	if (route->dscp || route->fi->nh ||
	    (route->type != RTN_UNICAST && route->type != RTN_BLACKHOLE))
		return SPX_ROUTE_TRAPPED;

	if (route->type == RTN_UNICAST) {
		hops = kmalloc_array(route->fi->fib_nhs, sizeof(*hops), GFP_KERNEL);
		if (!hops)
			return SPX_ROUTE_REFUSED;

		action = SPX_ROUTE_FORWARD;
		count = spx_route4_get_hops(sw, route->fi, hops);
		if (!count) {
			kfree(hops);
			return SPX_ROUTE_TRAPPED;
		}
	}

	err = spx_route_set(sw->sdev->node, spx_ip4(ntohl(route->dst)), route->dst_len, action,
			    hops, count, &why);
	kfree(hops);
	return err ? SPX_ROUTE_REFUSED : SPX_ROUTE_OFFLOADED;
}

/* Brings the model in line with a prefix. May end in spx_route4_forget_all(). */
static void spx_route4_update(struct spx_switch *sw, struct spx_prefix *prefix)
{
	struct fib_rt_info *route = spx_prefix_best(prefix);
	enum spx_route_state state = SPX_ROUTE_UNUSED;
	struct spx_node *node = sw->sdev->node;
	struct spx_ip address = spx_ip4(ntohl(route->dst));
	const char *why;

	if (!spx_router_offloads(&sw->router)) {
		spx_route_remove(node, address, route->dst_len);
	} else {
		state = spx_route4_offload(sw, route);
		if (state != SPX_ROUTE_OFFLOADED &&
		    spx_route_set(node, address, route->dst_len, SPX_ROUTE_TRAP, NULL, 0, &why)) {
			spx_router_fail(sw, why);
			return;
		}
	}

	spx_route4_report(sw, route, state);
	if (route != &prefix->main)
		spx_route4_report(sw, &prefix->main, SPX_ROUTE_UNUSED);
}

void spx_route4_update_all(struct spx_switch *sw)
{
	struct spx_prefix *prefix;
	unsigned long key;

	xa_for_each(&sw->router.prefixes, key, prefix) {
		spx_route4_update(sw, prefix);
		cond_resched();
	}
}

void spx_route4_forget_all(struct spx_switch *sw)
{
	struct spx_prefix *prefix;
	unsigned long key;

	spx_route_flush(sw->sdev->node, false);
	xa_for_each(&sw->router.prefixes, key, prefix) {
		spx_route4_clear(sw, &prefix->local);
		spx_route4_clear(sw, &prefix->main);
		kfree(prefix);
		cond_resched();
	}
	xa_destroy(&sw->router.prefixes);
}

static struct spx_prefix *spx_prefix_get(struct spx_switch *sw, unsigned long key)
{
	struct spx_prefix *prefix = xa_load(&sw->router.prefixes, key);

	if (prefix)
		return prefix;

	prefix = kzalloc(sizeof(*prefix), GFP_KERNEL);
	if (!prefix || xa_insert(&sw->router.prefixes, key, prefix, GFP_KERNEL)) {
		kfree(prefix);
		return NULL;
	}
	return prefix;
}

static void spx_route4_apply(struct spx_switch *sw, struct spx_event *event)
{
	struct spx_route_event *change = container_of(event, struct spx_route_event, event);
	struct fib_rt_info *route = &change->route, *slot;
	unsigned long key = spx_prefix_key(route);
	struct spx_prefix *prefix;

	if (sw->router.failed)
		return;

	prefix = spx_prefix_get(sw, key);
	if (!prefix) {
		spx_router_fail(sw, "out of memory");
		return;
	}

	slot = route->tb_id == RT_TABLE_LOCAL ? &prefix->local : &prefix->main;
	spx_route4_clear(sw, slot);
	if (!change->removed) {
		*slot = *route;
		fib_info_hold(slot->fi);
	}

	if (spx_prefix_best(prefix)->fi) {
		spx_route4_update(sw, prefix);
	} else {
		spx_route_remove(sw->sdev->node, spx_ip4(ntohl(route->dst)), route->dst_len);
		kfree(xa_erase(&sw->router.prefixes, key));
	}
}

static void spx_route4_release(struct spx_event *event)
{
	fib_info_put(container_of(event, struct spx_route_event, event)->route.fi);
}

static void spx_route4_notify_entry(struct spx_switch *sw, struct fib_notifier_info *info,
				    bool removed)
{
	struct fib_entry_notifier_info *entry = container_of(info, typeof(*entry), info);
	struct spx_route_event *change;

	/* Other tables matter only under custom rules, or where these two have no route. */
	if (entry->tb_id != RT_TABLE_MAIN && entry->tb_id != RT_TABLE_LOCAL)
		return;

	change = spx_event_alloc(sw, sizeof(*change));
	if (!change)
		return;

	/* A replay runs under RCU, and can meet a route that is being freed. */
	if (!refcount_inc_not_zero(&entry->fi->fib_clntref)) {
		kfree(change);
		return;
	}

	change->route = (struct fib_rt_info) {
		.fi = entry->fi,
		.tb_id = entry->tb_id,
		.dst = htonl(entry->dst),
		.dst_len = entry->dst_len,
		.dscp = entry->dscp,
		.type = entry->type,
	};
	change->removed = removed;
	change->event.apply = spx_route4_apply;
	change->event.release = spx_route4_release;
	spx_event_queue(sw, &change->event);
}

static void spx_route4_apply_next_hop(struct spx_switch *sw, struct spx_event *event)
{
	struct spx_next_hop_event *change = container_of(event, struct spx_next_hop_event, event);
	struct spx_prefix *prefix;
	unsigned long key;

	xa_for_each(&sw->router.prefixes, key, prefix)
		if (spx_prefix_best(prefix)->fi == change->fi)
			spx_route4_update(sw, prefix);
}

static void spx_route4_notify_next_hop(struct spx_switch *sw, struct fib_notifier_info *info)
{
	struct fib_nh_notifier_info *hop = container_of(info, typeof(*hop), info);
	struct spx_next_hop_event *change = spx_event_alloc(sw, sizeof(*change));

	if (!change)
		return;

	change->fi = hop->fib_nh->nh_parent;
	change->event.apply = spx_route4_apply_next_hop;
	spx_event_queue(sw, &change->event);
}

void spx_route4_notify(struct spx_switch *sw, unsigned long type, struct fib_notifier_info *info)
{
	switch (type) {
	case FIB_EVENT_ENTRY_REPLACE:
	case FIB_EVENT_ENTRY_DEL:
		spx_route4_notify_entry(sw, info, type == FIB_EVENT_ENTRY_DEL);
		break;
	case FIB_EVENT_NH_ADD:
	case FIB_EVENT_NH_DEL:
		spx_route4_notify_next_hop(sw, info);
		break;
	}
}
