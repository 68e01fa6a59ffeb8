// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/address.h"
#include "tools/lib/routing/graph.h"

/* A live fabric may change while it is read, so both ends must agree. */
static bool leads_on(const struct fabric *fabric, const struct node *node, const struct port *port)
{
	const struct port *far;

	if (!port->carrier || !port_is_cabled(port) || port->peer_node == node->index ||
	    fabric_node(fabric, port->peer_node)->kind != SPX_NODE_SWITCH)
		return false;
	far = fabric_port(fabric, port_peer(port));
	return far->carrier && far->peer_node == node->index &&
	       far->peer_port == port - node->ports;
}

static void add_edges(struct graph *graph, const struct fabric *fabric, const struct node *node,
		      u32 *bundles)
{
	struct edge *edges = graph->edges + graph->vertices[node->index].first_edge;

	for (u32 i = 0; i < node->port_count; i++) {
		const struct port *port = &node->ports[i];

		edges[i].to = NO_INDEX;
		if (!leads_on(fabric, node, port))
			continue;
		edges[i].to = port->peer_node;
		edges[i].speed = port->speed;
		edges[i].gateway = address_peer(port->address);
		edges[i].back = graph->vertices[port->peer_node].first_edge + port->peer_port;
		bundles[port->peer_node] = 0;
	}
	for_each_edge(edge, graph, node->index)
		bundles[edge->to] += edge->speed;
	for_each_edge(edge, graph, node->index)
		edge->bundle = bundles[edge->to];
}

static void find_islands(struct graph *graph)
{
	g_autofree u32 *stack = g_new(u32, graph->switches->len);

	for (u32 i = 0; i < graph->switches->len; i++) {
		u32 first = g_array_index(graph->switches, u32, i), depth = 0;

		if (graph->vertices[first].island != NO_INDEX)
			continue;
		graph->vertices[first].island = first;
		stack[depth++] = first;
		while (depth) {
			u32 node = stack[--depth];

			for_each_edge(edge, graph, node) {
				if (graph->vertices[edge->to].island != NO_INDEX)
					continue;
				graph->vertices[edge->to].island = first;
				stack[depth++] = edge->to;
			}
		}
	}
}

static GBytes *describe_links(const struct graph *graph, u32 node)
{
	u64 *links = g_new(u64, graph->vertices[node].edge_count);
	u32 count = 0;

	for_each_edge(edge, graph, node)
		links[count++] = (u64)edge->to << 32 | edge->speed;
	return g_bytes_new_take(links, count * sizeof(*links));
}

static void find_twins(struct graph *graph)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							     (GDestroyNotify)g_bytes_unref, NULL);

	for (u32 i = 0; i < graph->switches->len; i++) {
		u32 node = g_array_index(graph->switches, u32, i);
		g_autoptr(GBytes) links = describe_links(graph, node);
		const struct vertex *first = g_hash_table_lookup(firsts, links);

		graph->vertices[node].twin = first ? first->twin : node;
		if (!first)
			g_hash_table_insert(firsts, g_bytes_ref(links), &graph->vertices[node]);
	}
}

void graph_init(struct graph *graph, const struct fabric *fabric)
{
	g_autofree u32 *bundles = g_new0(u32, fabric->nodes->len);

	*graph = (struct graph){
		.switches = g_array_new(false, false, sizeof(u32)),
		.vertices = g_new0(struct vertex, fabric->nodes->len),
	};
	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct node *node = fabric_node(fabric, i);

		if (node->kind != SPX_NODE_SWITCH)
			continue;
		g_array_append_val(graph->switches, i);
		graph->vertices[i] = (struct vertex){
			.first_edge = graph->edge_count,
			.edge_count = node->port_count,
			.island = NO_INDEX,
		};
		graph->edge_count += node->port_count;
	}
	graph->edges = g_new0(struct edge, graph->edge_count);
	for (u32 i = 0; i < graph->switches->len; i++)
		add_edges(graph, fabric,
			  fabric_node(fabric, g_array_index(graph->switches, u32, i)), bundles);
	find_islands(graph);
	find_twins(graph);
}

void graph_destroy(struct graph *graph)
{
	g_free(graph->edges);
	g_free(graph->vertices);
	g_array_unref(graph->switches);
}
