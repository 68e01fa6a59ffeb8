// SPDX-License-Identifier: GPL-2.0
/*
 * Cables join nodes into clusters, one grade of cable at a time: those of hosts, the
 * quick ones, and then tier after tier. A grade is left out if its clusters would be too
 * large to share evenly. The clusters go, largest first, to the rank with the least work.
 */
#include <stdlib.h>

#include "tools/ranks/cut.h"
#include "tools/ranks/partition.h"

#define MAX_TIER	6
/* A packet costs each of its hosts about twice what it costs a switch. */
#define HOST_WORK	2

enum {
	GRADE_HOST,
	GRADE_QUICK,				/* plus the bits of its delay */
	GRADE_TIER = GRADE_QUICK + 32,		/* plus the tiers of its ends */
	GRADE_COUNT = GRADE_TIER + 2 * MAX_TIER + 1,
};

struct cable {
	u32 ends[2];
};

struct cluster {
	u32 root;
	u64 work;
};

struct graph {
	u32 count;			/* of nodes */
	u32 ranks;
	u64 *work;
	GArray *cables[GRADE_COUNT];
};

static bool is_host(const struct spx_node *node)
{
	return spx_node_kind(node) == SPX_NODE_HOST;
}

/* The node at the far end of a port's cable, or NULL. */
static struct spx_node *neighbour(const struct spx_node *node, u32 port)
{
	return node->ports[port].peer ? spx_port_far_node(&node->ports[port]) : NULL;
}

/* How many cables each node is from the nearest host */
static u8 *find_tiers(const struct spx_fabric *model, u32 count)
{
	u8 *tiers = g_new(u8, count);

	for (u32 i = 0; i < count; i++)
		tiers[i] = is_host(spx_fabric_node(model, i)) ? 0 : MAX_TIER;
	for (u32 tier = 0; tier < MAX_TIER; tier++) {
		for (u32 i = 0; i < count; i++) {
			const struct spx_node *node = spx_fabric_node(model, i), *other;

			for (u32 j = 0; tiers[i] == tier && j < spx_node_port_count(node); j++) {
				other = neighbour(node, j);
				if (other && tiers[spx_node_index(other)] > tier)
					tiers[spx_node_index(other)] = tier + 1;
			}
		}
	}
	return tiers;
}

static u32 grade_of(const struct spx_port *port, u32 tier, u32 far_tier)
{
	u64 delay;

	if (!tier || !far_tier)
		return GRADE_HOST;
	delay = MIN(spx_port_least_flight(port), spx_port_least_flight(port->peer));
	if (delay < SPX_SLOT)
		return GRADE_QUICK + spx_highest_bit(delay);
	return GRADE_TIER + tier + far_tier;
}

static void add_node(struct graph *graph, const struct spx_node *node, const u8 *tiers)
{
	u32 index = spx_node_index(node), grade;

	graph->work[index] = 1;
	for (u32 i = 0; i < spx_node_port_count(node); i++) {
		const struct spx_port *port = spx_node_port(node, i);
		struct cable cable = { { index } };

		if (!neighbour(node, i))
			continue;
		graph->work[index] += spx_port_param(port, SPX_PARAM_SPEED) *
				      (is_host(node) ? HOST_WORK : 1);
		cable.ends[1] = spx_node_index(neighbour(node, i));
		if (index >= cable.ends[1])
			continue;
		grade = grade_of(port, tiers[index], tiers[cable.ends[1]]);
		g_array_append_val(graph->cables[grade], cable);
	}
}

/* A cluster is a tree in @parents. */
static u32 root_of(u32 *parents, u32 node)
{
	while (parents[node] != node) {
		parents[node] = parents[parents[node]];
		node = parents[node];
	}
	return node;
}

static void join(u32 *parents, const GArray *cables)
{
	for (u32 i = 0; i < cables->len; i++) {
		const struct cable *cable = &g_array_index(cables, struct cable, i);
		u32 a = root_of(parents, cable->ends[0]), b = root_of(parents, cable->ends[1]);

		parents[MAX(a, b)] = MIN(a, b);
	}
}

static int compare_clusters(const void *first, const void *second)
{
	const struct cluster *a = first, *b = second;

	if (a->work != b->work)
		return a->work > b->work ? -1 : 1;
	return a->root < b->root ? -1 : 1;
}

/* Sets @owners, and returns the work of the busiest rank. */
static u64 deal(const struct graph *graph, u32 *parents, u32 *owners)
{
	g_autofree struct cluster *clusters = g_new0(struct cluster, graph->count);
	g_autofree u64 *loads = g_new0(u64, graph->ranks);
	u64 most = 0;

	for (u32 i = 0; i < graph->count; i++) {
		clusters[i].root = i;
		clusters[root_of(parents, i)].work += graph->work[i];
	}
	qsort(clusters, graph->count, sizeof(*clusters), compare_clusters);
	for (u32 i = 0; i < graph->count && clusters[i].work; i++) {
		u32 least = 0;

		for (u32 rank = 1; rank < graph->ranks; rank++)
			if (loads[rank] < loads[least])
				least = rank;
		owners[clusters[i].root] = least;
		loads[least] += clusters[i].work;
		most = MAX(most, loads[least]);
	}
	for (u32 i = 0; i < graph->count; i++)
		owners[i] = owners[root_of(parents, i)];
	return most;
}

/* A cut through a quick cable shortens every step, so balance counts for less there. */
static u64 allowance(u32 grade, u64 work)
{
	return work + work / (grade < GRADE_TIER ? 2 : 32);
}

static void split(const struct graph *graph, u32 *owners)
{
	g_autofree u32 *parents = g_new(u32, graph->count);
	u64 ideal, kept;

	for (u32 i = 0; i < graph->count; i++)
		parents[i] = i;
	ideal = deal(graph, parents, owners);
	kept = ideal;
	for (u32 grade = 0; grade < GRADE_COUNT; grade++) {
		g_autofree u32 *joined = NULL;
		u64 most;

		if (!graph->cables[grade]->len)
			continue;
		joined = g_memdup2(parents, graph->count * sizeof(*parents));
		join(joined, graph->cables[grade]);
		most = deal(graph, joined, owners);
		if (most > MAX(kept, allowance(grade, ideal)))
			continue;
		memcpy(parents, joined, graph->count * sizeof(*parents));
		kept = most;
	}
	deal(graph, parents, owners);
}

static void place_all(u32 *owners, const struct spx_fabric *model, u32 ranks)
{
	struct graph graph = { .count = spx_fabric_node_count(model), .ranks = ranks };
	g_autofree u8 *tiers = find_tiers(model, graph.count);
	g_autofree u64 *work = g_new(u64, graph.count);

	graph.work = work;
	for (u32 grade = 0; grade < GRADE_COUNT; grade++)
		graph.cables[grade] = g_array_new(false, false, sizeof(struct cable));
	for (u32 i = 0; i < graph.count; i++)
		add_node(&graph, spx_fabric_node(model, i), tiers);
	split(&graph, owners);
	for (u32 grade = 0; grade < GRADE_COUNT; grade++)
		g_array_unref(graph.cables[grade]);
}

/* Switches take turns, and a host goes with its first switch. */
static void place_latecomers(u32 *owners, const struct spx_fabric *model, u32 first, u32 ranks)
{
	const struct spx_node *node;

	for (u32 i = first; spx_fabric_node(model, i); i++)
		owners[i] = i % ranks;
	for (u32 i = first; (node = spx_fabric_node(model, i)); i++)
		if (is_host(node) && neighbour(node, 0))
			owners[i] = owners[spx_node_index(neighbour(node, 0))];
}

void partition_extend(GArray *owners, const struct spx_fabric *model, u32 ranks)
{
	u32 placed = owners->len;

	g_array_set_size(owners, spx_fabric_node_count(model));
	if (placed)
		place_latecomers((u32 *)owners->data, model, placed, ranks);
	else if (owners->len)
		place_all((u32 *)owners->data, model, ranks);
}
