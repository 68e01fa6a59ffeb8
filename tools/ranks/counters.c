// SPDX-License-Identifier: GPL-2.0
/* Counters and events. Rank 0 takes each node's from the rank that runs it. */
#include "tools/lib/monitor/stats.h"
#include "tools/ranks/order.h"

struct port_walk {
	const struct slice *slice;
	port_visitor visit;
	void *data;
};

/* Before the first run, all copies of a fabric are alike. */
static bool is_split(const char *fabric)
{
	return slice_named(fabric)->owners->len;
}

static void put_counters(const struct port_info *port, void *slice)
{
	if (slice_owns(slice, port->node))
		put_item(world.out[0], &port->counters);
}

static bool obey_port_get(struct order *order)
{
	u32 node = take_number(&order->args);

	if (world.rank)
		local_call(order, port_get, node, put_counters, slice_named(order->fabric));
	world_trade();
	return true;
}

static void visit_with_counters(const struct port_info *port, void *data)
{
	const struct port_walk *walk = data;
	u32 owner = slice_owner(walk->slice, port->node);
	struct port_info whole = *port;

	if (owner)
		memcpy(whole.counters, take_bytes(&world.in[owner], sizeof(whole.counters)),
		       sizeof(whole.counters));
	walk->visit(&whole, walk->data);
}

static bool port_get(struct backend *be, const char *fabric, u32 node, port_visitor visit,
		     void *data, GError **error)
{
	struct port_walk walk = { slice_named(fabric), visit, data };

	if (node == NO_INDEX ? is_split(fabric) : !slice_owns(walk.slice, node)) {
		put_number(order_begin(obey_port_get, fabric), node);
		order_join(NULL, NULL);
	}
	return local_ops->port_get(be, fabric, node, visit_with_counters, &walk, error);
}

static void put_stats(struct spx_node *node)
{
	struct spx_node_stats node_stats;
	struct spx_port_stats port_stats;
	struct spx_port *port;

	spx_node_stats(node, &node_stats);
	put_item(world.out[0], &node_stats);
	for (u32 i = 0; (port = spx_node_port(node, i)); i++) {
		if (!spx_port_cabled(port))
			continue;
		spx_port_stats(port, &port_stats);
		put_item(world.out[0], &port_stats);
	}
}

static void take_stats(struct reader *reader, const struct fabric_stats *stats, u32 index)
{
	struct node_stats *node = stats_node(stats, index);

	node->stats = *take_item(reader, struct spx_node_stats);
	for (u32 i = 0; i < node->linked_ports; i++)
		stats_port_at(stats, node->first_port + i)->stats =
			*take_item(reader, struct spx_port_stats);
}

static bool obey_stats_get(struct order *order)
{
	const struct slice *slice = slice_named(order->fabric);

	if (world.rank) {
		put_number(world.out[0], slice->model->observer.log.lost);
		for (u32 i = 0; i < slice->model->node_count; i++)
			if (slice_owns(slice, i))
				put_stats(slice->model->nodes[i]);
	}
	world_trade();
	return true;
}

static bool stats_get(struct backend *be, const char *fabric, struct fabric_stats *stats,
		      GError **error)
{
	const struct slice *slice = slice_named(fabric);

	order_meeting(fabric);
	if (!local_ops->telemetry->stats_get(be, fabric, stats, error))
		return false;
	if (!is_split(fabric))
		return true;
	order_begin(obey_stats_get, fabric);
	order_join(NULL, NULL);
	for_each_other_rank(rank)
		stats->clock[SPX_CLOCK_STAT_EVENTS_LOST] += take_number(&world.in[rank]);
	for (u32 i = 0; i < stats->nodes->len; i++)
		if (!slice_owns(slice, i))
			take_stats(&world.in[slice_owner(slice, i)], stats, i);
	return true;
}

/* Each rank numbers its own events, so an id takes in the node. */
static bool obey_events_get(struct order *order)
{
	const struct slice *slice = slice_named(order->fabric);
	bool only_news = take_number(&order->args);
	struct spx_event_report event;

	for (u32 i = 0; only_news ? spx_event_take_news(slice->model, &event) :
				    spx_event_get(slice->model, i, &event); i++) {
		u64 node = event.field[SPX_EVENT_NODE];

		event.field[SPX_EVENT_ID] = event.field[SPX_EVENT_ID] * SPX_MAX_NODES + node;
		if (slice_owns(slice, node))
			put_item(world.out[0], &event);
	}
	world_trade();
	for (u32 rank = 0; !world.rank && rank < world.size; rank++)
		while (has_more(&world.in[rank]))
			g_array_append_vals(order->asker,
					    take_item(&world.in[rank], struct spx_event_report), 1);
	return true;
}

static bool events_get(struct backend *be, const char *fabric, GArray *events, GError **error)
{
	put_number(order_begin(obey_events_get, fabric), false);
	return order_join(events, error);
}

static bool obey_events_clear(struct order *order)
{
	return local_telemetry(order, events_clear);
}

static bool events_clear(struct backend *be, const char *fabric, GError **error)
{
	order_begin(obey_events_clear, fabric);
	return order_post(error);
}

/* A listener is its fabric's name. */
static bool listen_start(struct backend *be, const char *fabric, void **listener, GError **error)
{
	*listener = g_strdup(fabric);
	return true;
}

static bool listen_read(void *fabric, u32 wait_ms, GArray *events, GError **error)
{
	put_number(order_begin(obey_events_get, fabric), true);
	return order_join(events, error);
}

void counters_install(struct backend_ops *ops, struct telemetry_ops *telemetry)
{
	ops->port_get = port_get;
	telemetry->stats_get = stats_get;
	telemetry->events_get = events_get;
	telemetry->events_clear = events_clear;
	telemetry->listen_start = listen_start;
	telemetry->listen_read = listen_read;
	telemetry->listen_stop = g_free;
}
