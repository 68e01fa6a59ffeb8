// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/json.h"
#include "tools/lib/fabric/fabric.h"
#include "tools/lib/monitor/events.h"
#include "tools/lib/monitor/snapshot.h"

#define MAX_SHOWN_EVENTS	100

enum column {
	COLUMN_SPEED,		/* Mb/s; 0 without carrier */
	COLUMN_TX_BYTES,
	COLUMN_RX_BYTES,
	COLUMN_QUEUE_BYTES,
	COLUMN_PAUSE_TIME,	/* by its peer, in all priorities */
	COLUMN_ECN_MARKS,
	COLUMN_DROPS,
	COLUMN_COUNT
};

static const char * const column_names[COLUMN_COUNT] = {
	[COLUMN_SPEED] = "speed",
	[COLUMN_TX_BYTES] = "tx_bytes",
	[COLUMN_RX_BYTES] = "rx_bytes",
	[COLUMN_QUEUE_BYTES] = "queue_bytes",
	[COLUMN_PAUSE_TIME] = "paused_ns",
	[COLUMN_ECN_MARKS] = "ecn_marks",
	[COLUMN_DROPS] = "drops",
};

struct reading {
	struct place place;
	u64 value[COLUMN_COUNT];
};

struct frame {
	u64 time;
	u32 count;
	struct reading readings[];
};

static struct reading read_port(const struct port_stats *port)
{
	const struct spx_port_stats *own = &port->stats;
	bool carrier = own->value[SPX_PORT_STAT_CARRIER];
	u64 paused = 0;

	for (u32 class = 0; class < SPX_CLASSES; class++)
		paused += own->classes[class][SPX_CLASS_STAT_RX_PAUSE_TIME];
	return (struct reading){ { port->node, port->port }, {
		[COLUMN_SPEED] = carrier ? own->value[SPX_PORT_STAT_SPEED] : 0,
		[COLUMN_TX_BYTES] = own->counters[SPX_COUNTER_TX_BYTES],
		[COLUMN_RX_BYTES] = own->counters[SPX_COUNTER_RX_BYTES],
		[COLUMN_QUEUE_BYTES] = own->value[SPX_PORT_STAT_QUEUE_BYTES],
		[COLUMN_PAUSE_TIME] = paused / SPX_NS,
		[COLUMN_ECN_MARKS] = own->counters[SPX_COUNTER_ECN_MARKS],
		[COLUMN_DROPS] = own->counters[SPX_COUNTER_DROPS],
	} };
}

struct frame *frame_new(const struct fabric_stats *stats, u64 time)
{
	struct frame *frame = g_malloc(sizeof(*frame) + stats->ports->len * sizeof(struct reading));

	frame->time = time;
	frame->count = stats->ports->len;
	for (u32 i = 0; i < frame->count; i++)
		frame->readings[i] = read_port(stats_port_at(stats, i));
	return frame;
}

u64 frame_time(const struct frame *frame)
{
	return frame->time;
}

static u32 index_of(const struct fabric_stats *stats, const struct port_stats *port)
{
	return port - stats_port_at(stats, 0);
}

static json_t *frame_to_json(const struct frame *frame, const struct fabric_stats *stats)
{
	g_autofree const u64 **values = g_new0(const u64 *, stats->ports->len);
	json_t *object = json_pack("{sf}", "t_us", (double)frame->time / SPX_US);

	for (const struct reading *old = frame->readings; old < frame->readings + frame->count;
	     old++) {
		const struct port_stats *port = stats_port(stats, old->place.node, old->place.port);

		if (port)
			values[index_of(stats, port)] = old->value;
	}
	for (u32 id = 0; id < COLUMN_COUNT; id++) {
		json_t *column = json_array();

		for (u32 i = 0; i < stats->ports->len; i++)
			json_array_append_new(column, json_integer(values[i] ? values[i][id] : 0));
		json_object_set_new(object, column_names[id], column);
	}
	return object;
}

static json_t *node_to_json(const struct node_stats *node)
{
	return json_pack("{ss, ss}", "name", node->name,
			 "kind", kind_name(node->stats.value[SPX_NODE_STAT_KIND]));
}

static json_t *port_to_json(const struct fabric_stats *stats, const struct port_stats *port)
{
	const struct port_stats *peer = stats_peer(stats, port);

	return json_pack("{si ss so?}", "node", port->node,
			 "name", stats_port_name(stats, port).text,
			 "peer", peer ? json_integer(index_of(stats, peer)) : NULL);
}

json_t *snapshot_new(const char *fabric, const struct fabric_stats *stats,
		     struct frame * const *frames, u32 frame_count)
{
	json_t *nodes = json_array(), *ports = json_array(), *history = json_array();

	for (u32 i = 0; i < stats->nodes->len; i++)
		json_array_append_new(nodes, node_to_json(stats_node(stats, i)));
	for (u32 i = 0; i < stats->ports->len; i++)
		json_array_append_new(ports, port_to_json(stats, stats_port_at(stats, i)));
	for (u32 i = 0; i < frame_count; i++)
		json_array_append_new(history, frame_to_json(frames[i], stats));
	return json_pack("{so?, so, so, so, s{}}", "name", json_string(fabric), "nodes", nodes,
			 "ports", ports, "frames", history, "details");
}

static json_t *class_to_json(const struct port_stats *port, u32 class)
{
	const u64 *fields = port->stats.classes[class];

	return json_pack("{si, sI, sI, sI, sI, sI}", "class", class,
			 "tx_bytes", fields[SPX_CLASS_STAT_TX_BYTES],
			 "queue_bytes", fields[SPX_CLASS_STAT_QUEUE_BYTES],
			 "max_queue_bytes", fields[SPX_CLASS_STAT_QUEUE_PEAK],
			 "ecn_marks", fields[SPX_CLASS_STAT_ECN_MARKS],
			 "drops", fields[SPX_CLASS_STAT_DROPS]);
}

static json_t *histogram_to_json(const struct port_stats *port, enum spx_histogram_id id)
{
	double base = id == SPX_HISTOGRAM_DEPTH ? SPX_DEPTH_BASE : (double)SPX_TIME_BASE / SPX_US;
	const u64 *fields = port->stats.histograms[id];
	json_t *buckets = json_array();

	for (u32 i = 0; i < SPX_BUCKETS; i++)
		json_array_append_new(buckets, json_integer(fields[SPX_HISTOGRAM_FIRST + i]));
	return json_pack("{sf so}", "base", base, "buckets", buckets);
}

static json_t *details_to_json(const struct port_stats *port)
{
	json_t *classes = json_array();

	for (u32 class = 0; class < SPX_CLASSES; class++)
		if (stats_class_is_used(port, class))
			json_array_append_new(classes, class_to_json(port, class));
	return json_pack("{so, so, so, so}", "classes", classes,
			 "depth", histogram_to_json(port, SPX_HISTOGRAM_DEPTH),
			 "wait_us", histogram_to_json(port, SPX_HISTOGRAM_WAIT),
			 "latency_us", histogram_to_json(port, SPX_HISTOGRAM_LATENCY));
}

void snapshot_add_details(json_t *snapshot, const struct fabric_stats *stats, const char *only)
{
	for (u32 i = 0; i < stats->ports->len; i++) {
		const struct port_stats *port = stats_port_at(stats, i);
		g_autofree char *label = g_strconcat(stats_node(stats, port->node)->name, ":",
						     stats_port_name(stats, port).text, NULL);

		if (!only || !strcmp(label, only))
			json_object_set_new(json_object_get(snapshot, "details"), label,
					    details_to_json(port));
	}
}

json_t *snapshot_read(struct backend *be, const char *fabric, const char *port, GError **error)
{
	struct fabric_stats *stats = stats_read(be, fabric, error);
	g_autofree struct frame *frame = NULL;
	json_t *snapshot;

	if (!stats)
		return NULL;
	frame = frame_new(stats, stats->clock[SPX_CLOCK_STAT_TIME]);
	snapshot = snapshot_new(fabric, stats, &frame, 1);
	if (port && *port)
		snapshot_add_details(snapshot, stats, port);
	stats_free(stats);
	return snapshot;
}

static gint compare_events(gconstpointer a, gconstpointer b)
{
	const u64 *first = ((const struct spx_event_report *)a)->field;
	const u64 *second = ((const struct spx_event_report *)b)->field;

	if (first[SPX_EVENT_TYPE] != second[SPX_EVENT_TYPE])
		return first[SPX_EVENT_TYPE] < second[SPX_EVENT_TYPE] ? -1 : 1;
	return spx_before(first[SPX_EVENT_LAST_TIME], second[SPX_EVENT_LAST_TIME]) -
	       spx_before(second[SPX_EVENT_LAST_TIME], first[SPX_EVENT_LAST_TIME]);
}

/* Any user of the machine can open the page, and only root may see packets. */
static json_t *public_event(const struct spx_event_report *event, const struct fabric_stats *stats)
{
	static const char * const keys[] = {
		"node", "port", "type", "reason", "description", "count", "src", "dst", "src_host",
		"dst_host", "last_us",
	};
	g_autoptr(json_t) whole = event_to_json(event, stats);
	json_t *part = json_object();

	for (u32 i = 0; i < G_N_ELEMENTS(keys); i++)
		json_object_set(part, keys[i], json_object_get(whole, keys[i]));
	return part;
}

json_t *snapshot_events(struct backend *be, const char *fabric, GError **error)
{
	g_autoptr(GArray) events = events_read(be, fabric, error);
	struct fabric_stats *stats = events ? stats_read(be, fabric, error) : NULL;
	json_t *list;

	if (!stats)
		return NULL;
	list = json_array();
	g_array_sort(events, compare_events);
	for (u32 i = 0; i < MIN(events->len, MAX_SHOWN_EVENTS); i++)
		json_array_append_new(list, public_event(event_at(events, i), stats));
	stats_free(stats);
	return list;
}
