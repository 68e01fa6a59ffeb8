// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/traffic/tiers.h"

/* Each node's hops from the nearest host, plus 1. */
static u32 *measure_heights(const struct fabric *fabric)
{
	g_autofree u32 *queue = g_new(u32, fabric->nodes->len);
	u32 *heights = g_new0(u32, fabric->nodes->len);
	u32 count = 0;

	for (u32 i = 0; i < fabric->nodes->len; i++) {
		if (fabric_node(fabric, i)->kind == SPX_NODE_HOST) {
			heights[i] = 1;
			queue[count++] = i;
		}
	}
	for (u32 i = 0; i < count; i++) {
		const struct node *node = fabric_node(fabric, queue[i]);

		for (u32 port = 0; port < node->port_count; port++) {
			u32 peer = node->ports[port].peer_node;

			if (peer != NO_INDEX && !heights[peer]) {
				heights[peer] = heights[node->index] + 1;
				queue[count++] = peer;
			}
		}
	}
	return heights;
}

struct tiers {
	const struct fabric *fabric;
	u32 *heights;
	GArray *switches[NAMED_TIERS];	/* their indices */
};

struct tiers *tiers_new(const struct fabric *fabric)
{
	struct tiers *tiers = g_new(struct tiers, 1);

	tiers->fabric = fabric;
	tiers->heights = measure_heights(fabric);
	for (u32 tier = 0; tier < NAMED_TIERS; tier++) {
		tiers->switches[tier] = g_array_new(false, false, sizeof(u32));
		for (u32 i = 0; i < fabric->nodes->len; i++)
			if (tiers->heights[i] == tier + 2)
				g_array_append_val(tiers->switches[tier], i);
	}
	return tiers;
}

void tiers_free(struct tiers *tiers)
{
	for (u32 tier = 0; tier < NAMED_TIERS; tier++)
		g_array_unref(tiers->switches[tier]);
	g_free(tiers->heights);
	g_free(tiers);
}

bool tiers_find_uplink(const struct tiers *tiers, u32 tier, u64 number, u64 link,
		       struct place *place, GError **error)
{
	const GArray *switches = tiers->switches[tier];
	const struct node *node;
	u32 uplinks = 0;

	if (number >= switches->len)
		return fail(error, "there is no switch %llu in that tier, which has %u", number,
			    switches->len);
	node = fabric_node(tiers->fabric, g_array_index(switches, u32, number));
	for (u32 port = 0; port < node->port_count; port++) {
		u32 peer = node->ports[port].peer_node;

		if (peer != NO_INDEX && tiers->heights[peer] > tiers->heights[node->index] &&
		    uplinks++ == link) {
			*place = (struct place){ node->index, port };
			return true;
		}
	}
	return fail(error, "there is no uplink %llu on %s, which has %u", link, node->name,
		    uplinks);
}
