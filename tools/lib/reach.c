// SPDX-License-Identifier: GPL-2.0
/* Each island lists its addresses, and a host merges the lists of those that it is on. */
#include "tools/lib/reach.h"
#include "tools/lib/tenant.h"

#define NEVER	(~0ULL)

struct reach {
	const struct paths *paths;
	GHashTable *lists;	/* by list_key(): the u64 addresses at which ranges start and end */
};

/* Goes through the list of one port. It is within a range while an odd number is left. */
struct cursor {
	const u64 *next;
	u32 left;
};

static void *list_key(const struct reach *reach, const struct tenant *tenant, u32 node)
{
	return GSIZE_TO_POINTER((tenant ? (u64)tenant->vrf.vni << 32 : 0) |
				paths_island(reach->paths, node));
}

struct reach *reach_new(const struct paths *paths)
{
	struct reach *reach = g_new(struct reach, 1);

	reach->paths = paths;
	reach->lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return reach;
}

void reach_free(struct reach *reach)
{
	g_hash_table_unref(reach->lists);
	g_free(reach);
}

void reach_add(struct reach *reach, const struct tenant *tenant, u32 first, u32 last,
	       const u32 *goals, u32 count)
{
	const u64 bounds[] = { first, last + 1ULL };

	for (u32 i = 0; i < count; i++) {
		void *key = list_key(reach, tenant, goals[i]);
		GArray *list = g_hash_table_lookup(reach->lists, key);

		if (!list) {
			list = g_array_new(false, false, sizeof(u64));
			g_hash_table_insert(reach->lists, key, list);
		}
		if (list->len && g_array_index(list, u64, list->len - 1) >= first)
			g_array_index(list, u64, list->len - 1) = bounds[1];
		else
			g_array_append_vals(list, bounds, ARRAY_SIZE(bounds));
	}
}

static u64 next_bound(const struct cursor *cursors)
{
	u64 bound = NEVER;

	for (u32 i = 0; i < SPX_MAX_PLANES; i++)
		if (cursors[i].left)
			bound = spx_min(bound, *cursors[i].next);
	return bound;
}

/* Returns the ports that lead to the addresses from @bound on. */
static u32 pass_bound(struct cursor *cursors, u64 bound)
{
	u32 ports = 0;

	for (u32 i = 0; i < SPX_MAX_PLANES; i++) {
		if (cursors[i].left && *cursors[i].next == bound) {
			cursors[i].next++;
			cursors[i].left--;
		}
		ports |= cursors[i].left % 2 << i;
	}
	return ports;
}

GArray *reach_of(const struct reach *reach, const struct node *host)
{
	GArray *ranges = g_array_new(false, false, sizeof(struct spx_reach));
	struct cursor cursors[SPX_MAX_PLANES] = {};
	u32 cabled = 0;

	for (u32 i = 0; i < host->port_count; i++) {
		const GArray *list;

		if (!port_is_cabled(&host->ports[i]))
			continue;
		cabled |= BIT(i);
		list = g_hash_table_lookup(reach->lists,
					   list_key(reach, host->tenant, host->ports[i].peer_node));
		if (list)
			cursors[i] = (struct cursor){ (const u64 *)list->data, list->len };
	}
	for (u64 bound = next_bound(cursors); bound != NEVER; bound = next_bound(cursors)) {
		struct spx_reach range = { .first = bound, .ports = pass_bound(cursors, bound) };

		range.last = next_bound(cursors) - 1;
		if (range.ports && range.ports != cabled)
			g_array_append_val(ranges, range);
	}
	return ranges;
}
