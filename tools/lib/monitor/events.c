// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/fabric.h"
#include "tools/lib/monitor/events.h"
#include "tools/lib/monitor/headers.h"

const char * const event_type_names[] = {
	[SPX_EVENT_DROP] = "drop",
	[SPX_EVENT_LAYER1] = "layer-1",
	[SPX_EVENT_CONGESTION] = "congestion",
};

static const struct spx_reason_info causes[__SPX_CAUSE_COUNT] = {
	[SPX_CAUSE_CARRIER_LOST] = { "carrier_lost", "the link went down" },
	[SPX_CAUSE_CARRIER_RESTORED] = { "carrier_restored", "the link came up again" },
	[SPX_CAUSE_QUEUE_THRESHOLD] = { "queue_threshold", "a queue grew beyond ecn-max" },
	[SPX_CAUSE_PAUSE_SENT] = { "pause_sent", "the port began to pause its peer" },
};

/* The kernel's module may be newer than this program. */
static const struct spx_reason_info unknown = { "unknown", "this spx is too old to name it" };

static const char *event_type_name(enum spx_event_type type)
{
	return type < ARRAY_SIZE(event_type_names) ? event_type_names[type] : unknown.name;
}

const struct spx_reason_info *reason_info(u64 reason)
{
	return spx_reason_info(reason) ?: &unknown;
}

static const struct spx_reason_info *cause_of(const struct spx_event_report *event)
{
	u64 cause = event->field[SPX_EVENT_CAUSE];

	if (event->field[SPX_EVENT_TYPE] == SPX_EVENT_DROP)
		return reason_info(cause);
	return cause && cause < ARRAY_SIZE(causes) ? &causes[cause] : &unknown;
}

static const char *event_reason(const struct spx_event_report *event)
{
	return cause_of(event)->name;
}

static const char *event_description(const struct spx_event_report *event)
{
	return cause_of(event)->text;
}

/* An event, with what orders it */
struct ranked {
	struct spx_event_report event;
	u64 site_count;		/* of all flows of its port and cause */
};

static int compare(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static int compare_fields(const struct ranked *a, const struct ranked *b, u32 first, u32 last)
{
	int order = 0;

	for (u32 i = first; !order && i <= last; i++)
		order = compare(a->event.field[i], b->event.field[i]);
	return order;
}

static int compare_sites(const void *a, const void *b)
{
	return compare_fields(a, b, SPX_EVENT_NODE, SPX_EVENT_CAUSE);
}

/* A NIC discards packets for these reasons when something else has gone wrong first. */
static bool is_aftermath(const struct spx_event_report *event)
{
	u64 reason = event->field[SPX_EVENT_CAUSE];

	return event->field[SPX_EVENT_TYPE] == SPX_EVENT_DROP &&
	       (reason == SPX_REASON_OUT_OF_WINDOW || reason == SPX_REASON_NO_QP ||
		reason == SPX_REASON_STALE_PAYLOAD);
}

static int compare_ranks(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;

	return compare(is_aftermath(&a->event), is_aftermath(&b->event)) ?:
	       compare_fields(a, b, SPX_EVENT_TYPE, SPX_EVENT_TYPE) ?:
	       compare(b->site_count, a->site_count) ?: compare_sites(a, b) ?:
	       compare_fields(b, a, SPX_EVENT_COUNT, SPX_EVENT_COUNT) ?:
	       compare_fields(a, b, SPX_EVENT_SRC_HIGH, SPX_EVENT_DST_LOW);
}

void events_sort(GArray *events)
{
	g_autofree struct ranked *all = g_new(struct ranked, events->len + 1);
	u32 count = events->len;

	for (u32 i = 0; i < count; i++)
		all[i].event = *event_at(events, i);
	qsort(all, count, sizeof(*all), compare_sites);
	for (u32 first = 0, end = 0; first < count;) {
		u64 sum = 0;

		while (end < count && !compare_sites(&all[first], &all[end]))
			sum += all[end++].event.field[SPX_EVENT_COUNT];
		while (first < end)
			all[first++].site_count = sum;
	}
	qsort(all, count, sizeof(*all), compare_ranks);
	for (u32 i = 0; i < count; i++)
		*event_at(events, i) = all[i].event;
}

GArray *events_read(struct backend *be, const char *fabric, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct spx_event_report));

	if (!be->ops->telemetry->events_get(be, fabric, events, error))
		return NULL;
	/* The log keeps a place for a port's flows beyond SPX_MAX_EVENT_FLOWS. */
	for (u32 i = events->len; i--;)
		if (!event_at(events, i)->field[SPX_EVENT_COUNT])
			g_array_remove_index_fast(events, i);
	events_sort(events);
	return g_steal_pointer(&events);
}

/* A host's IPv6 address ends in its IPv4 address. One that tenants share names no host. */
static const char *host_with(const struct fabric_stats *stats, struct spx_ip ip)
{
	const char *name = NULL;

	if (!spx_ip_is4(ip) && ip.high != spx_ip_load(ipv6_mirror(0).s6_addr).high)
		return NULL;
	for (u32 i = 0; (u32)ip.low && i < stats->nodes->len; i++) {
		if (stats_node(stats, i)->stats.value[SPX_NODE_STAT_ADDRESS] != (u32)ip.low)
			continue;
		if (name)
			return NULL;
		name = stats_node(stats, i)->name;
	}
	return name;
}

static json_t *address_to_json(struct spx_ip ip)
{
	return spx_ip_is_set(ip) ? json_string(ip_format(ip).text) : json_null();
}

json_t *event_to_json(const struct spx_event_report *event, const struct fabric_stats *stats)
{
	const u64 *field = event->field;
	struct spx_ip src = { field[SPX_EVENT_SRC_HIGH], field[SPX_EVENT_SRC_LOW] };
	struct spx_ip dst = { field[SPX_EVENT_DST_HIGH], field[SPX_EVENT_DST_LOW] };
	u32 node = field[SPX_EVENT_NODE], port = field[SPX_EVENT_PORT];
	bool removed = node >= stats->nodes->len;
	json_t *headers = NULL;

	if (event->head_length) {
		headers = headers_to_json(event->head, event->head_length);
		json_object_set_new(headers, "length", json_integer(field[SPX_EVENT_LENGTH]));
		json_object_set_new(headers, "priority", json_integer(field[SPX_EVENT_PRIORITY]));
	}
	return json_pack("{ss, ss, ss, sI, so, so, ss?, ss?, ss, ss, sf, sf, so?}",
			 "node", removed ? "?" : stats_node(stats, node)->name,
			 "port", removed ? "?" : stats_name_port(stats, node, port).text,
			 "reason", event_reason(event),
			 "count", (json_int_t)field[SPX_EVENT_COUNT],
			 "src", address_to_json(src), "dst", address_to_json(dst),
			 "src_host", host_with(stats, src), "dst_host", host_with(stats, dst),
			 "type", event_type_name(field[SPX_EVENT_TYPE]),
			 "description", event_description(event),
			 "first_us", (double)field[SPX_EVENT_FIRST_TIME] / SPX_US,
			 "last_us", (double)field[SPX_EVENT_LAST_TIME] / SPX_US,
			 "headers", headers);
}
