// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/sim/tap.h"

struct sim_tap {
	GQueue *taps;
	struct spx_fabric *model;
	struct spx_port *port;
	struct frame_sink *sink;	/* NULL once it has had enough */
};

/* Any one of a node's taps stands in as its driver, and serves them all. */
static void on_frame(void *driver, unsigned int index, const u8 *bytes, unsigned int length)
{
	const struct sim_tap *any = driver;
	struct spx_port *port = spx_node_port(spx_port_node(any->port), index);

	for (GList *item = any->taps->head; item; item = item->next) {
		struct sim_tap *tap = item->data;

		if (tap->port == port && tap->sink &&
		    !tap->sink->frame(tap->sink, spx_engine_now(tap->model), bytes, length))
			tap->sink = NULL;
	}
}

static void ignore_change(void *driver, unsigned int port)
{
}

static void ignore_neighbour(void *driver, unsigned int port, struct spx_ip address)
{
}

/* A simulation has no frames from Linux to deliver, and no uplinks. */
static const struct spx_node_ops tap_ops = {
	.port_changed = ignore_change,
	.resolve = ignore_neighbour,
	.capture = on_frame,
};

static void detach(void *data, void *unused)
{
	struct sim_tap *tap = data;

	spx_port_tap(tap->port, false);
	spx_node_bind(spx_port_node(tap->port), NULL, NULL);
}

static void attach(void *data, void *unused)
{
	struct sim_tap *tap = data;

	if (!tap->sink)
		return;
	spx_node_bind(spx_port_node(tap->port), &tap_ops, tap);
	spx_port_tap(tap->port, true);
}

void sim_taps_update(GQueue *taps)
{
	g_queue_foreach(taps, detach, NULL);
	g_queue_foreach(taps, attach, NULL);
}

struct sim_tap *sim_tap_new(GQueue *taps, struct spx_fabric *model, struct spx_port *port,
			    struct frame_sink *sink)
{
	struct sim_tap *tap = g_new(struct sim_tap, 1);

	*tap = (struct sim_tap){ taps, model, port, sink };
	g_queue_push_tail(taps, tap);
	attach(tap, NULL);
	sink->idle(sink, false);
	return tap;
}

void sim_tap_free(struct sim_tap *tap)
{
	detach(tap, NULL);
	g_queue_remove(tap->taps, tap);
	sim_taps_update(tap->taps);
	g_free(tap);
}
