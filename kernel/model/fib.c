// SPDX-License-Identifier: GPL-2.0
/* Longest-prefix match. */
#include "kernel/model/switch.h"

static void add_range(struct spx_fib *fib, spx_u128 start, struct spx_group *target)
{
	u32 count = fib->range_count;

	if (count && fib->starts[count - 1] == start)
		count--;
	if (!count || fib->targets[count - 1] != target) {
		fib->starts[count] = start;
		fib->targets[count++] = target;
	}
	fib->range_count = count;
}

/* In sorted order, the routes that contain an address are nested, and form a stack. */
void spx_fib_flatten(struct spx_fib *fib)
{
	unsigned int depth = 0;
	u32 open[129];

	add_range(fib, 0, NULL);
	for (u32 i = 0; i <= fib->route_count; i++) {
		while (depth) {
			spx_u128 end = fib->routes[open[depth - 1]].last + 1;

			if (!end || (i < fib->route_count && end > fib->routes[i].first))
				break;
			depth--;
			add_range(fib, end, depth ? fib->routes[open[depth - 1]].group : NULL);
		}
		if (i < fib->route_count) {
			open[depth++] = i;
			add_range(fib, fib->routes[i].first, fib->routes[i].group);
		}
	}
	fib->wide = fib->starts[fib->range_count - 1] >> 64;
}

/* False if that is no prefix. */
static bool span(struct spx_route *route, struct spx_ip prefix, unsigned int length)
{
	unsigned int bits = spx_ip_is4(prefix) ? 32 : 128;
	spx_u128 hosts = length < bits ? ~(spx_u128)0 >> (128 - bits + length) : 0;

	route->first = spx_ip_number(prefix);
	route->last = route->first | hosts;
	return length <= bits && !(route->first & hosts);
}

/* Returns whether the route exists, and in *@index where it is or belongs. */
static bool locate(const struct spx_fib *fib, const struct spx_route *wanted, u32 *index)
{
	u32 low = 0, high = fib->route_count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;
		const struct spx_route *route = &fib->routes[middle];

		if (route->first < wanted->first ||
		    (route->first == wanted->first && route->last > wanted->last))
			low = middle + 1;
		else
			high = middle;
	}
	*index = low;
	return low < fib->route_count && fib->routes[low].first == wanted->first &&
	       fib->routes[low].last == wanted->last;
}

/* Also for the ranges, so that a lookup never allocates. */
static bool reserve_route(const struct spx_fabric_ops *ops, struct spx_fib *fib)
{
	u32 routes = fib->route_count + 1, ranges = 2 * routes + 1;
	void *array;

	array = spx_array_reserve(ops, fib->routes, &fib->route_capacity, routes,
				  sizeof(*fib->routes));
	if (!array)
		return false;
	fib->routes = array;
	array = spx_array_reserve(ops, fib->starts, &fib->start_capacity, ranges,
				  sizeof(*fib->starts));
	if (!array)
		return false;
	fib->starts = array;
	array = spx_array_reserve(ops, fib->targets, &fib->target_capacity, ranges,
				  sizeof(struct spx_group *));
	if (!array)
		return false;
	fib->targets = array;
	return true;
}

static int check_hops(const struct spx_node *node, enum spx_route_action action,
		      const struct spx_next_hop *hops, unsigned int hop_count, const char **why)
{
	if (node->kind != SPX_NODE_SWITCH)
		return spx_refuse(why, -EINVAL, "only a switch has routes");
	if (action == SPX_ROUTE_FORWARD && (!hop_count || hop_count > SPX_MAX_SWITCH_PORTS))
		return spx_refuse(why, -EINVAL, "a route has 1 to 512 next hops");
	for (unsigned int i = 0; i < hop_count; i++)
		if (hops[i].port >= node->port_count || !hops[i].weight)
			return spx_refuse(why, -EINVAL, "a next hop needs a port and a weight");
	return 0;
}

int spx_route_set(struct spx_node *node, struct spx_ip prefix, unsigned int length,
		  enum spx_route_action action, const struct spx_next_hop *hops,
		  unsigned int hop_count, const char **why)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_fib *fib = &sw->fibs[!spx_ip_is4(prefix)];
	struct spx_route route;
	bool exists;
	u32 index;
	int err;

	if (action != SPX_ROUTE_FORWARD)
		hop_count = 0;
	err = check_hops(node, action, hops, hop_count, why);
	if (err)
		return err;
	if (!span(&route, prefix, length))
		return spx_refuse(why, -EINVAL, "the prefix has bits set beyond its length");
	exists = locate(fib, &route, &index);
	if (!exists && fib->route_count == SPX_MAX_ROUTES)
		return spx_refuse(why, -ENOSPC, "a switch has at most 262144 routes");
	if (!exists && !reserve_route(node->fabric->ops, fib))
		return spx_no_memory(why);
	route.group = spx_group_get(sw, action, hops, hop_count);
	if (!route.group)
		return spx_no_memory(why);

	if (exists)
		spx_group_put(sw, fib->routes[index].group);
	else
		memmove(&fib->routes[index + 1], &fib->routes[index],
			(fib->route_count++ - index) * sizeof(*fib->routes));
	fib->routes[index] = route;
	fib->range_count = 0;
	return 0;
}

void spx_route_remove(struct spx_node *node, struct spx_ip prefix, unsigned int length)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_fib *fib = &sw->fibs[!spx_ip_is4(prefix)];
	struct spx_route route;
	u32 index;

	if (node->kind != SPX_NODE_SWITCH || !span(&route, prefix, length) ||
	    !locate(fib, &route, &index))
		return;
	spx_group_put(sw, fib->routes[index].group);
	memmove(&fib->routes[index], &fib->routes[index + 1],
		(--fib->route_count - index) * sizeof(*fib->routes));
	fib->range_count = 0;
}

void spx_route_flush(struct spx_node *node, bool ipv6)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_fib *fib = &sw->fibs[ipv6];

	if (node->kind != SPX_NODE_SWITCH)
		return;
	while (fib->route_count)
		spx_group_put(sw, fib->routes[--fib->route_count].group);
	fib->range_count = 0;
}
