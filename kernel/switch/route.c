// SPDX-License-Identifier: GPL-2.0
/*
 * Routes of both IP versions. Linux tells us only of the best route of each
 * prefix in each table, and the local table comes before the main one.
 *
 * A trapped frame goes to Linux, but a trapped RDMA packet is lost. So a route
 * that the model cannot follow is refused. Where Linux asks nobody, it becomes
 * a trap if there is room, lest a shorter prefix take its packets. The log says so.
 */
#include <linux/slab.h>

#include "kernel/switch/route.h"

struct spx_fib_prefix {
	struct spx_key key;		/* its number is the length */
	struct spx_fib_table *table;
	struct spx_fib_route *local;
	struct spx_fib_route *main;	/* or that of any other table */
};

struct spx_route_event {
	struct spx_event event;
	struct spx_fib_route *route;
	bool deleted;
};

static void spx_route_free(struct spx_fib_route *route)
{
	if (!route)
		return;

	if (route->count)
		atomic_dec(route->count);
	route->family->release(route);
	kfree(route);
}

static void spx_route_unflag(struct spx_swdev *sw, struct spx_fib_route *route)
{
	if (route)
		route->family->report(sw, route, (struct spx_route_flags){});
}

static struct spx_route_key spx_prefix_key(const struct spx_fib_prefix *prefix)
{
	return (struct spx_route_key) {
		.prefix = prefix->key.address,
		.length = prefix->key.number,
		.table = prefix->table->number,
	};
}

/*
 * These four fail, and say @why, if the model cannot follow the route. With neither
 * an error nor @offloaded, its packets are meant for Linux.
 */
static int spx_route_follow_paths(struct spx_swdev *sw, struct spx_route_key key,
				  const struct spx_paths *paths, bool *offloaded, const char **why)
{
	struct spx_next_hop *hops;
	int err = 0;

	if (!paths->count || paths->no_carrier)
		return 0;

	hops = spx_paths_translate(sw, paths, offloaded);
	if (!hops)
		return -ENOMEM;
	if (*offloaded)
		err = spx_route_set(sw->sdev->node, key, SPX_ROUTE_FORWARD, hops, paths->count,
				    why);
	kvfree(hops);
	return err;
}

static int spx_route_follow_object(struct spx_swdev *sw, struct spx_route_key key,
				   struct spx_fib_route *route, bool *offloaded, const char **why)
{
	const struct spx_object *object = xa_load(&sw->router.objects, route->object);

	/* Linux has just deleted it, and its routes are about to go. */
	if (!object)
		return 0;

	route->stacked = object->paths.stacked || object->resilient;
	if (!object->resilient)
		return spx_route_follow_paths(sw, key, &object->paths, offloaded, why);

	*offloaded = object->offloaded;
	return *offloaded ? spx_route_set_resilient(sw->sdev->node, key, route->object, why) : 0;
}

static int spx_route_follow_hops(struct spx_swdev *sw, struct spx_route_key key,
				 struct spx_fib_route *route, bool *offloaded, const char **why)
{
	struct spx_paths paths = {};
	int err;

	paths.hops = kmalloc_array(route->hop_count, sizeof(*paths.hops), GFP_KERNEL);
	if (!paths.hops)
		return -ENOMEM;

	route->family->read_paths(route, &paths);
	route->stacked = paths.stacked;
	*why = spx_paths_refusal(&paths);
	err = *why ? -EOPNOTSUPP : spx_route_follow_paths(sw, key, &paths, offloaded, why);
	kfree(paths.hops);
	return err;
}

static int spx_route_offload(struct spx_swdev *sw, struct spx_route_key key,
			     struct spx_fib_route *route, bool *offloaded, const char **why)
{
	*why = route->refusal;
	if (*why)
		return -EOPNOTSUPP;
	if (route->type == RTN_UNICAST && route->object)
		return spx_route_follow_object(sw, key, route, offloaded, why);
	if (route->type == RTN_UNICAST)
		return spx_route_follow_hops(sw, key, route, offloaded, why);

	*offloaded = route->type == RTN_BLACKHOLE;
	if (!*offloaded)
		return 0;
	return spx_route_set(sw->sdev->node, key, SPX_ROUTE_BLACKHOLE, NULL, 0, why);
}

static enum spx_route_action spx_route_trap(const struct spx_fib_route *route)
{
	switch (route->type) {
	case RTN_LOCAL:
	case RTN_BROADCAST:
	case RTN_ANYCAST:
	case RTN_MULTICAST:
		return SPX_ROUTE_LOCAL;
	case RTN_UNREACHABLE:
	case RTN_PROHIBIT:
		return SPX_ROUTE_REJECT;
	default:
		return SPX_ROUTE_EXTERNAL;
	}
}

/* Brings the model in line with a prefix. On failure, the router has forgotten all of them. */
static bool spx_prefix_update(struct spx_swdev *sw, struct spx_fib_prefix *prefix)
{
	struct spx_fib_route *route = prefix->local ?: prefix->main;
	struct spx_route_key key = spx_prefix_key(prefix);
	struct spx_route_flags flags = {};
	const char *why;
	int err;

	if (route != prefix->main)
		spx_route_unflag(sw, prefix->main);
	if (key.table == SPX_MAIN_TABLE && sw->router.main_rules[route->family->ipv6] <= 0) {
		spx_route_remove(sw->sdev->node, key);
		spx_route_unflag(sw, route);
		return true;
	}

	err = spx_route_offload(sw, key, route, &flags.offload, &why);
	if (err != -ENOMEM && (err || !flags.offload))
		err = spx_route_set(sw->sdev->node, key, spx_route_trap(route), NULL, 0, &why);
	/* A full table has no room for the trap either, but its other routes are sound. */
	if (err && err != -ENOSPC) {
		spx_router_fail(sw, err == -ENOMEM ? "out of memory" : why);
		return false;
	}

	if (why) {
		spx_switch_warn(sw, "sends no RDMA by a route marked rt_offload_failed: %s", why);
		flags.offload = false;
	}
	flags.failed = why;
	flags.trap = !why && !flags.offload;
	route->family->report(sw, route, flags);
	return true;
}

/* Looks again at the routes in use that @match chooses. */
void spx_routes_update(struct spx_swdev *sw,
		       bool (*match)(const struct spx_fib_route *route, const void *data),
		       const void *data)
{
	struct spx_fib_prefix *prefix, *next;
	struct spx_fib_table *table;
	unsigned long id;

	xa_for_each(&sw->router.tables, id, table) {
		spx_tree_for_each(prefix, next, &table->prefixes) {
			if (match(prefix->local ?: prefix->main, data) &&
			    !spx_prefix_update(sw, prefix))
				return;
			cond_resched();
		}
	}
}

void spx_routes_forget(struct spx_swdev *sw)
{
	struct spx_fib_prefix *prefix, *next;
	struct spx_fib_table *table;
	unsigned long id;

	spx_route_flush(sw->sdev->node, false);
	spx_route_flush(sw->sdev->node, true);
	xa_for_each(&sw->router.tables, id, table) {
		spx_tree_for_each(prefix, next, &table->prefixes) {
			spx_route_unflag(sw, prefix->local);
			spx_route_unflag(sw, prefix->main);
			spx_route_free(prefix->local);
			spx_route_free(prefix->main);
			cond_resched();
		}
		spx_tree_clear(&table->prefixes);
	}
}

static void spx_slot_change(struct spx_swdev *sw, struct spx_fib_route **slot,
			    struct spx_route_event *change)
{
	const struct spx_fib_route *route = change->route;

	spx_route_unflag(sw, *slot);
	if (!change->deleted) {
		swap(*slot, change->route);
	} else if (*slot && !(route->family->subtract && route->family->subtract(*slot, route))) {
		spx_route_free(*slot);
		*slot = NULL;
	}
}

static void spx_prefix_delete(struct spx_swdev *sw, struct spx_fib_prefix *prefix)
{
	spx_route_remove(sw->sdev->node, spx_prefix_key(prefix));
	spx_tree_delete(&prefix->table->prefixes, &prefix->key);
}

static void spx_routes_apply_prune(struct spx_swdev *sw, struct spx_event *event)
{
	static const struct spx_fib_route none;
	struct spx_fib_prefix *prefix, *next;
	struct spx_fib_table *table;
	unsigned long id;

	xa_for_each(&sw->router.tables, id, table) {
		spx_tree_for_each(prefix, next, &table->prefixes) {
			struct spx_fib_route *route = prefix->main;

			if (!route || !route->family->subtract ||
			    route->family->subtract(route, &none))
				continue;
			spx_route_free(route);
			prefix->main = NULL;
			if (!prefix->local)
				spx_prefix_delete(sw, prefix);
		}
	}
}

/*
 * Linux does not announce that it has deleted an IPv6 multipath route by a later
 * hop's device, and our references would keep the hops' netdevs from going.
 */
void spx_routes_prune(struct spx_swdev *sw)
{
	struct spx_event *event = spx_event_alloc(sw, sizeof(*event));

	if (!event)
		return;
	event->apply = spx_routes_apply_prune;
	spx_event_queue(sw, event);
}

static void spx_route_apply(struct spx_swdev *sw, struct spx_event *event)
{
	struct spx_route_event *change = container_of(event, struct spx_route_event, event);
	struct spx_fib_route *route = change->route;
	struct spx_fib_prefix *prefix;
	struct spx_fib_table *table;

	if (sw->router.failed)
		return;

	table = spx_table_get(sw, route->table);
	if (!table) {
		route->family->report(sw, route, (struct spx_route_flags){ .failed = true });
		return;
	}

	prefix = spx_tree_get(&table->prefixes, route->prefix, route->length, sizeof(*prefix),
			      GFP_KERNEL);
	if (!prefix) {
		spx_router_fail(sw, "out of memory");
		return;
	}

	prefix->table = table;
	spx_slot_change(sw, route->table == RT_TABLE_LOCAL ? &prefix->local : &prefix->main,
			change);

	if (prefix->local || prefix->main) {
		spx_prefix_update(sw, prefix);
	} else {
		spx_prefix_delete(sw, prefix);
		spx_table_put(sw, table);
	}
}

static void spx_route_release(struct spx_event *event)
{
	spx_route_free(container_of(event, struct spx_route_event, event)->route);
}

static atomic_t *spx_route_count(struct spx_swdev *sw, const struct spx_fib_route *route)
{
	return &sw->router.route_counts[route->family->ipv6];
}

static const char *spx_route_refusal(struct spx_swdev *sw, const struct spx_fib_route *route)
{
	struct spx_paths paths = {};
	const char *why;

	if (route->refusal)
		return route->refusal;

	/* An object was judged when it was made. */
	if (route->type == RTN_UNICAST && !route->object)
		route->family->read_paths(route, &paths);
	why = spx_paths_refusal(&paths);
	/* Linux does not say whether a route replaces another, so a full table takes neither. */
	if (atomic_read(spx_route_count(sw, route)) >= SPX_MAX_ROUTES)
		why = "an spx switch takes " __stringify(SPX_MAX_ROUTES)
		      " routes of each IP version at most; delete some";
	return why && (!route->family->may_veto || route->family->may_veto(sw, route)) ? why : NULL;
}

/* Takes over @route, and returns what the notifier is to. Without @extack, Linux is not asking. */
int spx_route_notify(struct spx_swdev *sw, struct spx_fib_route *route, bool deleted,
		     struct netlink_ext_ack *extack)
{
	const char *refusal = extack && !deleted ? spx_route_refusal(sw, route) : NULL;
	struct spx_route_event *change = refusal ? NULL : spx_event_alloc(sw, sizeof(*change));

	if (change) {
		if (!deleted) {
			route->count = spx_route_count(sw, route);
			atomic_inc(route->count);
		}
		change->route = route;
		change->deleted = deleted;
		change->event.apply = spx_route_apply;
		change->event.release = spx_route_release;
		spx_event_queue(sw, &change->event);
	} else {
		spx_route_free(route);
	}
	return spx_veto(extack, -EOPNOTSUPP, refusal);
}
