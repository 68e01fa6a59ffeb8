// SPDX-License-Identifier: GPL-2.0
/*
 * Each island lists its addresses, and so does each switch those that are on it.
 * A host merges the lists that its ports lead to. It uses every port that gets
 * there, unless some get there through a single switch: the others would only
 * load the fabric.
 */
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/routing/reach.h"

#define NEVER	(~0ULL)
/* A host has a cursor for the island of each port, and then one for the switch. */
#define CURSORS	(2 * SPX_MAX_PLANES)

struct reach {
	const struct paths *paths;
	/* By list_key(): the u64 addresses at which ranges start and end */
	GHashTable *islands;
	GHashTable *switches;
};

/* Goes through the list of one port. It is within a range while an odd number is left. */
struct cursor {
	const u64 *next;
	u32 left;
};

static void *list_key(const struct tenant *tenant, u32 node)
{
	return GSIZE_TO_POINTER((tenant ? (u64)tenant->vrf.vni << 32 : 0) | node);
}

struct reach *reach_new(const struct paths *paths)
{
	struct reach *reach = g_new(struct reach, 1);

	reach->paths = paths;
	reach->islands = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	reach->switches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return reach;
}

void reach_free(struct reach *reach)
{
	g_hash_table_unref(reach->switches);
	g_hash_table_unref(reach->islands);
	g_free(reach);
}

static void add_range(GHashTable *lists, void *key, u32 first, u32 last)
{
	const u64 bounds[] = { first, last + 1ULL };
	GArray *list = g_hash_table_lookup(lists, key);

	if (!list) {
		list = g_array_new(false, false, sizeof(u64));
		g_hash_table_insert(lists, key, list);
	}
	if (list->len && g_array_index(list, u64, list->len - 1) >= first)
		g_array_index(list, u64, list->len - 1) = bounds[1];
	else
		g_array_append_vals(list, bounds, ARRAY_SIZE(bounds));
}

void reach_add(struct reach *reach, const struct tenant *tenant, u32 first, u32 last,
	       const u32 *goals, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		add_range(reach->islands, list_key(tenant, paths_island(reach->paths, goals[i])),
			  first, last);
		add_range(reach->switches, list_key(tenant, goals[i]), first, last);
	}
}

static struct cursor cursor_at(GHashTable *lists, void *key)
{
	const GArray *list = g_hash_table_lookup(lists, key);

	return list ? (struct cursor){ (const u64 *)list->data, list->len } : (struct cursor){};
}

static u64 next_bound(const struct cursor *cursors)
{
	u64 bound = NEVER;

	for (u32 i = 0; i < CURSORS; i++)
		if (cursors[i].left)
			bound = spx_min(bound, *cursors[i].next);
	return bound;
}

/* Returns the cursors whose lists have the addresses from @bound on. */
static u32 pass_bound(struct cursor *cursors, u64 bound)
{
	u32 within = 0;

	for (u32 i = 0; i < CURSORS; i++) {
		if (cursors[i].left && *cursors[i].next == bound) {
			cursors[i].next++;
			cursors[i].left--;
		}
		within |= cursors[i].left % 2 << i;
	}
	return within;
}

static void append(GArray *ranges, struct spx_reach range)
{
	struct spx_reach *last = ranges->len ?
				 &g_array_index(ranges, struct spx_reach, ranges->len - 1) : NULL;

	if (last && last->ports == range.ports && last->last + 1 == range.first)
		last->last = range.last;
	else
		g_array_append_val(ranges, range);
}

GArray *reach_of(const struct reach *reach, const struct node *host)
{
	GArray *ranges = g_array_new(false, false, sizeof(struct spx_reach));
	struct cursor cursors[CURSORS] = {};
	u32 cabled = 0, working = 0;

	for (u32 i = 0; i < host->port_count; i++) {
		u32 peer = host->ports[i].peer_node;

		if (!port_is_cabled(&host->ports[i]))
			continue;
		cabled |= BIT(i);
		working |= host->ports[i].carrier << i;
		cursors[i] = cursor_at(reach->islands,
				       list_key(host->tenant, paths_island(reach->paths, peer)));
		cursors[SPX_MAX_PLANES + i] = cursor_at(reach->switches,
							list_key(host->tenant, peer));
	}
	for (u64 bound = next_bound(cursors); bound != NEVER; bound = next_bound(cursors)) {
		u32 within = pass_bound(cursors, bound), near = within >> SPX_MAX_PLANES;
		u32 ports = near & working ? near : within & cabled;

		if (ports && ports != cabled)
			append(ranges, (struct spx_reach){ bound, next_bound(cursors) - 1, ports });
	}
	return ranges;
}
