// SPDX-License-Identifier: GPL-2.0
/*
 * A breadth-first search from the goals, which also estimates the capacity from
 * each switch to them. A neighbour contributes the lesser of the links to it and
 * its own capacity. The sum of these would count twice a bottleneck that several
 * neighbours share, as cores share the spine below them, so it is limited by
 * the capacity of the first switch where all paths meet again. On a Clos network
 * that is the maximum flow.
 *
 * Other switches use a neighbour's links too. So a neighbour that has less left
 * than its peers gets less weight, even while it could carry all of this switch's.
 *
 * Twins, such as the leaves of one pod, look the same from beyond their neighbours.
 * When the goals are twins of the last search's, only they and those neighbours
 * are done again. So a fabric takes one whole search per pod, not one per leaf.
 */
#include "tools/lib/routing/graph.h"
#include "tools/lib/routing/paths.h"

#define UNREACHED	U32_MAX
#define UNLIMITED	U32_MAX
#define MAX_WEIGHT	255

/* A switch's way to the goals */
struct way {
	u32 distance;
	u32 capacity;
	u32 width;		/* its capacity, were the paths never to meet again */
	u32 funnel;		/* where they all do before a goal, or NO_INDEX */
	u32 hop_count;
};

struct paths {
	struct graph graph;
	bool weighted;
	struct way *ways;		/* by node */
	struct next_hop *hops;		/* a switch's start at its first edge */
	GArray *goals;			/* of the last search */
	GArray *queue;			/* the switches that it has worked out, nearest first */
	bool partial;			/* it has left the others as they were */
};

#define node_at(array, i)	g_array_index(array, u32, i)

struct paths *paths_new(const struct fabric *fabric, bool weighted)
{
	struct paths *paths = g_new0(struct paths, 1);

	graph_init(&paths->graph, fabric);
	paths->weighted = weighted;
	paths->ways = g_new0(struct way, fabric->nodes->len);
	paths->hops = g_new(struct next_hop, paths->graph.edge_count);
	paths->goals = g_array_new(false, false, sizeof(u32));
	paths->queue = g_array_new(false, false, sizeof(u32));
	return paths;
}

void paths_free(struct paths *paths)
{
	g_array_unref(paths->queue);
	g_array_unref(paths->goals);
	g_free(paths->hops);
	g_free(paths->ways);
	graph_destroy(&paths->graph);
	g_free(paths);
}

u32 paths_island(const struct paths *paths, u32 node)
{
	return paths->graph.vertices[node].island;
}

static struct next_hop *hops_of(const struct paths *paths, u32 node)
{
	return &paths->hops[paths->graph.vertices[node].first_edge];
}

/* By port */
static const struct edge *edges_of(const struct paths *paths, u32 node)
{
	return &paths->graph.edges[paths->graph.vertices[node].first_edge];
}

/* The first switch that all paths from both @a and @b pass. */
static u32 meeting_point(const struct way *ways, u32 a, u32 b)
{
	while (a != b && a != NO_INDEX && b != NO_INDEX) {
		if (ways[a].distance > ways[b].distance)
			a = ways[a].funnel;
		else
			b = ways[b].funnel;
	}
	return a == b ? a : NO_INDEX;
}

/* The smallest weights in the ratio of @shares, or the nearest that fit. */
static void set_weights(struct next_hop *hops, const u32 *shares, u32 count)
{
	u32 divisor = 0, largest = 0;

	for (u32 i = 0; i < count; i++) {
		if (shares[i] != divisor)
			divisor = gcd(shares[i], divisor);
		largest = spx_max(largest, shares[i]);
	}
	if (!divisor || largest == divisor)
		return;
	for (u32 i = 0; i < count; i++) {
		if (largest / divisor <= MAX_WEIGHT)
			hops[i].weight = shares[i] / divisor;
		else
			hops[i].weight = spx_max(((u64)shares[i] * MAX_WEIGHT + largest / 2) /
						 largest, 1);
	}
}

/* What a link can carry towards the goals, when its far end can carry @capacity. */
static u32 edge_share(const struct edge *edge, u32 capacity)
{
	if (capacity >= edge->bundle)
		return edge->speed;
	return spx_max((u64)capacity * edge->speed / edge->bundle, 1);
}

static void weigh(const struct way *ways, const struct edge *edges, struct next_hop *hops,
		  u32 count)
{
	u64 bundle = 1, capacity = 1, width = 1;
	u32 shares[SPX_MAX_SWITCH_PORTS];

	for (u32 i = 0; i < count; i++) {
		const struct edge *edge = &edges[hops[i].port];

		bundle = spx_max(bundle, edge->bundle);
		capacity = spx_max(capacity, ways[edge->to].capacity);
		width = spx_max(width, ways[edge->to].width);
	}
	for (u32 i = 0; i < count; i++) {
		const struct edge *edge = &edges[hops[i].port];
		const struct way *next = &ways[edge->to];
		u64 best = spx_min(bundle, capacity);

		shares[i] = edge_share(edge, spx_min(best * next->capacity / capacity,
						     best * next->width / width));
	}
	set_weights(hops, shares, count);
}

/* @node has all its hops, and so has all that is nearer to the goals. */
static void measure(struct paths *paths, u32 node)
{
	const struct edge *edges = edges_of(paths, node);
	struct next_hop *hops = hops_of(paths, node);
	struct way *way = &paths->ways[node];
	u64 capacity = 0, width = 0;

	if (!way->hop_count)
		return;
	way->funnel = way->distance > 1 ? edges[hops->port].to : NO_INDEX;
	for (u32 i = 0; i < way->hop_count; i++) {
		const struct edge *edge = &edges[hops[i].port];

		way->funnel = meeting_point(paths->ways, way->funnel, edge->to);
		capacity += edge_share(edge, paths->ways[edge->to].capacity);
		width += spx_min(edge->speed, paths->ways[edge->to].capacity);
	}
	if (way->funnel != NO_INDEX)
		capacity = spx_min(capacity, paths->ways[way->funnel].capacity);
	way->capacity = spx_min(capacity, UNLIMITED);
	way->width = spx_min(width, UNLIMITED);
	if (paths->weighted && way->hop_count > 1)
		weigh(paths->ways, edges, hops, way->hop_count);
}

/* Keeps them sorted by port. */
static void add_hop(struct paths *paths, u32 node, const struct edge *edge)
{
	struct next_hop hop = { edge->gateway, edge - edges_of(paths, node), 1 };
	struct next_hop *hops = hops_of(paths, node);
	u32 i = paths->ways[node].hop_count++;

	for (; i && hops[i - 1].port > hop.port; i--)
		hops[i] = hops[i - 1];
	hops[i] = hop;
}

static void enqueue(struct paths *paths, u32 node, u32 distance)
{
	paths->ways[node] = (struct way){ distance, UNLIMITED, UNLIMITED, NO_INDEX, 0 };
	g_array_append_val(paths->queue, node);
}

static void forget(struct paths *paths, const GArray *nodes, u32 farthest)
{
	for (u32 i = 0; i < nodes->len; i++)
		if (paths->ways[node_at(nodes, i)].distance <= farthest)
			paths->ways[node_at(nodes, i)] = (struct way){ .distance = UNREACHED };
}

/* Works from the goals' ends of the links, since a neighbour has many that lead elsewhere. */
static void visit_neighbours(struct paths *paths)
{
	for (u32 i = 0; i < paths->goals->len; i++) {
		for_each_edge(edge, &paths->graph, node_at(paths->goals, i)) {
			if (!paths_reach(paths, edge->to))
				enqueue(paths, edge->to, 1);
			if (paths->ways[edge->to].distance)
				add_hop(paths, edge->to, &paths->graph.edges[edge->back]);
		}
	}
	for (u32 i = 0; i < paths->queue->len; i++)
		measure(paths, node_at(paths->queue, i));
}

static void visit(struct paths *paths, u32 node)
{
	u32 distance = paths->ways[node].distance;

	for_each_edge(edge, &paths->graph, node) {
		if (!paths_reach(paths, edge->to))
			enqueue(paths, edge->to, distance + 1);
		else if (distance > 1 && paths->ways[edge->to].distance < distance)
			add_hop(paths, node, edge);
	}
	if (distance > 1)
		measure(paths, node);
}

static bool are_twins(const struct graph *graph, const GArray *a, const GArray *b)
{
	for (u32 i = 0; a->len == b->len && i < a->len; i++)
		if (graph->vertices[node_at(a, i)].twin != graph->vertices[node_at(b, i)].twin)
			return false;
	return a->len && a->len == b->len;
}

/* A former goal is a twin of a present one, and so has the same neighbours. */
static void visit_former_goal(struct paths *paths, u32 node)
{
	if (paths_reach(paths, node))
		return;
	enqueue(paths, node, 2);
	visit(paths, node);
	if (!paths->ways[node].hop_count)
		paths->ways[node].distance = UNREACHED;
}

static GArray *distinct(const u32 *nodes, u32 count)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *array = g_array_new(false, false, sizeof(u32));

	for (u32 i = 0; i < count; i++)
		if (g_hash_table_add(seen, GUINT_TO_POINTER(nodes[i])))
			g_array_append_val(array, nodes[i]);
	return array;
}

void paths_search(struct paths *paths, const u32 *goals, u32 count)
{
	g_autoptr(GArray) former = paths->goals;

	paths->goals = distinct(goals, count);
	paths->partial = are_twins(&paths->graph, former, paths->goals);
	forget(paths, paths->partial ? paths->queue : paths->graph.switches,
	       paths->partial ? 1 : UNREACHED);
	g_array_set_size(paths->queue, 0);

	for (u32 i = 0; i < paths->goals->len; i++)
		enqueue(paths, node_at(paths->goals, i), 0);
	visit_neighbours(paths);
	for (u32 i = 0; paths->partial && i < former->len; i++)
		visit_former_goal(paths, node_at(former, i));
	for (u32 i = paths->goals->len; !paths->partial && i < paths->queue->len; i++)
		visit(paths, node_at(paths->queue, i));
}

const GArray *paths_changed(const struct paths *paths)
{
	return paths->partial ? paths->queue : paths->graph.switches;
}

bool paths_reach(const struct paths *paths, u32 node)
{
	return paths->ways[node].distance != UNREACHED;
}

u32 paths_capacity(const struct paths *paths, u32 node)
{
	return paths->ways[node].capacity;
}

u32 paths_next_hops(const struct paths *paths, u32 node, const struct next_hop **hops)
{
	*hops = hops_of(paths, node);
	return paths->ways[node].hop_count;
}
