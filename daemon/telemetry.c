// SPDX-License-Identifier: GPL-2.0
#include "daemon/message.h"
#include "daemon/telemetry.h"
#include "tools/lib/monitor/stats.h"

/* An attribute's length has 16 bits. */
#define SOURCES_PER_REQUEST	8192

static void read_rows(const struct nlattr *nest, u64 *values, u32 rows, u32 columns)
{
	const struct nlattr *row;

	if (!nest)
		return;
	mnl_attr_for_each_nested(row, nest) {
		size_t index = mnl_attr_get_type(row) - 1U;

		if (index < rows)
			message_values(row, values + index * columns, NULL, columns);
	}
}

#define READ_ARRAY(reply, type, array) \
	message_values(message_find(reply, type), array, NULL, ARRAY_SIZE(array))
#define READ_TABLE(reply, type, table)						\
	read_rows(message_find(reply, type), (u64 *)(table), ARRAY_SIZE(table),	\
		  ARRAY_SIZE((table)[0]))

static void read_node(const struct nlmsghdr *reply, struct fabric_stats *stats)
{
	struct spx_node_stats *node;
	char name[SPX_NAME_SIZE];

	message_text(reply, SPX_A_NAME, name, sizeof(name));
	node = stats_add_node(stats, name);
	READ_ARRAY(reply, SPX_A_STATS, node->value);
	READ_TABLE(reply, SPX_A_POOLS, node->pools);
}

static void read_port(const struct nlmsghdr *reply, struct spx_port_stats *port)
{
	READ_ARRAY(reply, SPX_A_COUNTERS, port->counters);
	READ_ARRAY(reply, SPX_A_STATS, port->value);
	READ_ARRAY(reply, SPX_A_DROPS, port->drops);
	READ_TABLE(reply, SPX_A_CLASSES, port->classes);
	READ_TABLE(reply, SPX_A_HISTOGRAMS, port->histograms);
}

static void read_stats(const struct nlmsghdr *reply, void *data)
{
	u32 port = message_u32(reply, SPX_A_PORT, NO_INDEX);
	struct fabric_stats *stats = data;

	if (port != NO_INDEX)
		read_port(reply, stats_add_port(stats, port));
	else if (message_find(reply, SPX_A_NODE))
		read_node(reply, stats);
	else
		READ_ARRAY(reply, SPX_A_STATS, stats->clock);
}

static bool stats_get(struct backend *be, const char *fabric, struct fabric_stats *stats,
		      GError **error)
{
	message_new_dump(be, SPX_CMD_STATS_GET, fabric);
	return message_send(be, read_stats, stats, error);
}

static bool events_clear(struct backend *be, const char *fabric, GError **error)
{
	message_new(be, SPX_CMD_EVENT_CLEAR, fabric);
	return message_send(be, NULL, NULL, error);
}

struct row_visit {
	spx_row_visitor visit;
	void *data;
};

static void visit_rows(const struct nlmsghdr *reply, void *data)
{
	const struct row_visit *visit = data;

	family_read_rows(reply, visit->visit, visit->data);
}

static bool probe(struct backend *be, const char *fabric, const struct spx_target *target,
		  spx_row_visitor visit, void *data, GError **error)
{
	message_put_values(message_new(be, SPX_CMD_PROBE, fabric), SPX_A_TARGET, target->field,
			   NULL, ARRAY_SIZE(target->field));
	return message_send(be, visit_rows, &(struct row_visit){ visit, data }, error);
}

static bool faults_get(struct backend *be, const char *fabric, const u32 *sources, u32 count,
		       u32 dst, spx_row_visitor visit, void *data, GError **error)
{
	for (u32 first = 0; first < count; first += SOURCES_PER_REQUEST) {
		struct nlmsghdr *request = message_new_at(be, SPX_CMD_FAULTS_GET, fabric, dst,
							  NO_INDEX);

		mnl_attr_put(request, SPX_A_SOURCES,
			     MIN(count - first, SOURCES_PER_REQUEST) * sizeof(*sources),
			     sources + first);
		if (!message_send(be, visit_rows, &(struct row_visit){ visit, data }, error))
			return false;
	}
	return true;
}

const struct telemetry_ops family_telemetry_ops = {
	.stats_get	= stats_get,
	.events_get	= family_events_get,
	.events_clear	= events_clear,
	.listen_start	= listener_start,
	.listen_read	= listener_read,
	.listen_stop	= listener_stop,
	.watch_start	= watcher_start,
	.watch_stop	= watcher_stop,
	.probe		= probe,
	.faults_get	= faults_get,
};
