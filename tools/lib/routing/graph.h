/* SPDX-License-Identifier: GPL-2.0 */
/* A fabric's switches and the working links between them, laid out for searching. */
#ifndef SPX_LIB_GRAPH_H
#define SPX_LIB_GRAPH_H

#include "tools/lib/fabric/fabric.h"

/* One for each port of a switch */
struct edge {
	u32 to;			/* NO_INDEX unless a working link leads to another switch */
	u32 speed;
	u32 bundle;		/* the speed of all parallel links together */
	u32 gateway;
	u32 back;		/* the index of the edge at the link's other end */
};

struct vertex {
	u32 first_edge;
	u32 edge_count;
	u32 island;		/* the first switch of those that it reaches */
	u32 twin;		/* the first with the same neighbours and speeds, in order */
};

struct graph {
	GArray *switches;		/* their indexes */
	struct vertex *vertices;	/* by node; those of hosts are unused */
	struct edge *edges;
	u32 edge_count;
};

/* The next edge of @node that leads on: the first after NULL, and NULL after the last. */
static inline struct edge *edge_after(const struct graph *graph, u32 node, struct edge *edge)
{
	struct edge *first = graph->edges + graph->vertices[node].first_edge;
	const struct edge *end = first + graph->vertices[node].edge_count;

	for (edge = edge ? edge + 1 : first; edge < end; edge++)
		if (edge->to != NO_INDEX)
			return edge;
	return NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @it */
#define for_each_edge(it, graph, node) \
	for (struct edge *it = edge_after(graph, node, NULL); it; it = edge_after(graph, node, it))
/* NOLINTEND(bugprone-macro-parentheses) */

void graph_init(struct graph *graph, const struct fabric *fabric);
void graph_destroy(struct graph *graph);

#endif /* SPX_LIB_GRAPH_H */
