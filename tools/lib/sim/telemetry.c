// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/monitor/stats.h"
#include "tools/lib/sim/sim.h"
#include "tools/lib/sim/telemetry.h"

struct sim_watch {
	GQueue *watches;
	struct spx_watch *watch;
	struct row_sink *sink;
};

static bool stats_get(struct backend *be, const char *fabric, struct fabric_stats *stats,
		      GError **error)
{
	struct spx_fabric *model = sim_model(be, fabric);
	struct spx_node *node;
	struct spx_port *port;

	spx_clock_stats(model, stats->clock);
	for (u32 i = 0; (node = spx_fabric_node(model, i)); i++) {
		spx_node_stats(node, stats_add_node(stats, spx_node_name(node)));
		for (u32 j = 0; (port = spx_node_port(node, j)); j++)
			if (spx_port_cabled(port))
				spx_port_stats(port, stats_add_port(stats, j));
	}
	return true;
}

static bool events_get(struct backend *be, const char *fabric, GArray *events, GError **error)
{
	struct spx_event_report event;

	for (u32 i = 0; spx_event_get(sim_model(be, fabric), i, &event); i++)
		g_array_append_val(events, event);
	return true;
}

static bool events_clear(struct backend *be, const char *fabric, GError **error)
{
	spx_events_clear(sim_model(be, fabric));
	return true;
}

/* A simulation has one session, and so one listener, which can take the news for itself. */
static bool listen_start(struct backend *be, const char *fabric, void **listener, GError **error)
{
	*listener = sim_model(be, fabric);
	return true;
}

static bool listen_read(void *model, u32 wait_ms, GArray *events, GError **error)
{
	struct spx_event_report event;

	while (spx_event_take_news(model, &event))
		g_array_append_val(events, event);
	return true;
}

static void listen_stop(void *model)
{
}

static bool watch_start(struct backend *be, const char *fabric, const struct spx_target *targets,
			u32 count, u64 interval, struct row_sink *sink, void **handle,
			GError **error)
{
	struct sim_watch watch = { .watches = &sim_fabric(be, fabric)->watches, .sink = sink };
	const char *why;
	int err;

	err = spx_watch_add(sim_model(be, fabric), targets, count, interval, &watch.watch, &why);
	if (!check(err, &why, error))
		return false;
	*handle = g_memdup2(&watch, sizeof(watch));
	g_queue_push_tail(watch.watches, *handle);
	return true;
}

static void drain(void *data, void *unused)
{
	struct sim_watch *watch = data;
	const struct spx_row *row;

	while (!watch->sink->ended && (row = spx_watch_peek(watch->watch))) {
		if (!watch->sink->row(watch->sink, row)) {
			watch->sink->ended = true;
			spx_watch_end(watch->watch);
		}
		spx_watch_pop(watch->watch);
	}
}

void sim_watches_drain(GQueue *watches)
{
	g_queue_foreach(watches, drain, NULL);
}

static u64 watch_stop(void *handle)
{
	g_autofree struct sim_watch *watch = handle;
	u64 lost;

	spx_watch_end(watch->watch);
	drain(watch, NULL);
	lost = spx_watch_lost(watch->watch);
	spx_watch_remove(watch->watch);
	g_queue_remove(watch->watches, watch);
	return lost;
}

static bool probe(struct backend *be, const char *fabric, const struct spx_target *target,
		  spx_row_visitor visit, void *data, GError **error)
{
	const char *why;
	int err = spx_scout_probe(sim_model(be, fabric), target, visit, data, &why);

	return check(err, &why, error);
}

static bool faults_get(struct backend *be, const char *fabric, const u32 *sources, u32 count,
		       u32 dst, spx_row_visitor visit, void *data, GError **error)
{
	const char *why;
	int err = spx_scout_faults(sim_model(be, fabric), sources, count, dst, visit, data, &why);

	return check(err, &why, error);
}

const struct telemetry_ops sim_telemetry_ops = {
	.stats_get = stats_get,
	.events_get = events_get,
	.events_clear = events_clear,
	.listen_start = listen_start,
	.listen_read = listen_read,
	.listen_stop = listen_stop,
	.watch_start = watch_start,
	.watch_stop = watch_stop,
	.probe = probe,
	.faults_get = faults_get,
};
