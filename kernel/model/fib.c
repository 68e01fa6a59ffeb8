// SPDX-License-Identifier: GPL-2.0
/* IPv4 longest-prefix match. */
#include "kernel/model/switch.h"

static u64 span_of(unsigned int length)
{
	return BIT_ULL(32 - length);
}

static void add_range(struct spx_fib *fib, u64 start, struct spx_group *target)
{
	u32 count = fib->range_count;

	if (start > U32_MAX)
		return;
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
	const struct spx_route *open[33];
	unsigned int depth = 0;

	add_range(fib, 0, NULL);
	for (u32 i = 0; i <= fib->route_count; i++) {
		u64 start = i < fib->route_count ? fib->routes[i].prefix : span_of(0);

		while (depth) {
			u64 end = open[depth - 1]->prefix + span_of(open[depth - 1]->length);

			if (end > start)
				break;
			depth--;
			add_range(fib, end, depth ? open[depth - 1]->group : NULL);
		}
		if (i < fib->route_count) {
			open[depth++] = &fib->routes[i];
			add_range(fib, start, fib->routes[i].group);
		}
	}
}

/* Returns whether the route exists, and in *@index where it is or belongs. */
static bool locate(const struct spx_fib *fib, u32 prefix, unsigned int length, u32 *index)
{
	u32 low = 0, high = fib->route_count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;
		const struct spx_route *route = &fib->routes[middle];

		if (route->prefix < prefix || (route->prefix == prefix && route->length < length))
			low = middle + 1;
		else
			high = middle;
	}
	*index = low;
	return low < fib->route_count && fib->routes[low].prefix == prefix &&
	       fib->routes[low].length == length;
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

static int check_route(const struct spx_node *node, u32 prefix, unsigned int length,
		       enum spx_route_action action, const struct spx_next_hop *hops,
		       unsigned int hop_count, const char **why)
{
	if (node->kind != SPX_NODE_SWITCH)
		return spx_refuse(why, -EINVAL, "only a switch has routes");
	if (length > 32 || (prefix & (span_of(length) - 1)))
		return spx_refuse(why, -EINVAL, "the prefix has bits set beyond its length");
	if (action == SPX_ROUTE_FORWARD && (!hop_count || hop_count > SPX_MAX_SWITCH_PORTS))
		return spx_refuse(why, -EINVAL, "a route has 1 to 512 next hops");
	for (unsigned int i = 0; i < hop_count; i++)
		if (hops[i].port >= node->port_count || !hops[i].weight)
			return spx_refuse(why, -EINVAL, "a next hop needs a port and a weight");
	return 0;
}

int spx_route_set(struct spx_node *node, u32 prefix, unsigned int length,
		  enum spx_route_action action, const struct spx_next_hop *hops,
		  unsigned int hop_count, const char **why)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_fib *fib = &sw->fib;
	struct spx_group *group;
	bool exists;
	u32 index;
	int err;

	if (action != SPX_ROUTE_FORWARD)
		hop_count = 0;
	err = check_route(node, prefix, length, action, hops, hop_count, why);
	if (err)
		return err;
	exists = locate(fib, prefix, length, &index);
	if (!exists && fib->route_count == SPX_MAX_ROUTES)
		return spx_refuse(why, -ENOSPC, "a switch has at most 262144 routes");
	if (!exists && !reserve_route(node->fabric->ops, fib))
		return spx_no_memory(why);
	group = spx_group_get(sw, action, hops, hop_count);
	if (!group)
		return spx_no_memory(why);

	if (exists)
		spx_group_put(sw, fib->routes[index].group);
	else
		memmove(&fib->routes[index + 1], &fib->routes[index],
			(fib->route_count++ - index) * sizeof(*fib->routes));
	fib->routes[index] = (struct spx_route){ prefix, length, group };
	fib->range_count = 0;
	return 0;
}

void spx_route_remove(struct spx_node *node, u32 prefix, unsigned int length)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_fib *fib = &sw->fib;
	u32 index;

	if (node->kind != SPX_NODE_SWITCH || !locate(fib, prefix, length, &index))
		return;
	spx_group_put(sw, fib->routes[index].group);
	memmove(&fib->routes[index], &fib->routes[index + 1],
		(--fib->route_count - index) * sizeof(*fib->routes));
	fib->range_count = 0;
}

void spx_route_flush(struct spx_node *node)
{
	struct spx_switch *sw = spx_switch_of(node);

	if (node->kind != SPX_NODE_SWITCH)
		return;
	while (sw->fib.route_count)
		spx_group_put(sw, sw->fib.routes[--sw->fib.route_count].group);
	sw->fib.range_count = 0;
}
