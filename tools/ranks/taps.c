// SPDX-License-Identifier: GPL-2.0
/* Captures. Every rank taps the port, and the one that sees its frames sends them to rank 0. */
#include "tools/ranks/order.h"

struct tap {
	struct frame_sink collector;
	struct frame_sink *sink;	/* only in rank 0 */
	char *fabric;
	void *local;
	GString *frames;
	bool sated;
};

static struct tap *take_tap(struct order *order)
{
	return slice_named(order->fabric)->taps->pdata[take_number(&order->args)];
}

static void begin_for(obey_fn obey, const struct tap *tap)
{
	order_begin_for(obey, tap->fabric, slice_named(tap->fabric)->taps, tap);
}

static bool keep_frame(struct frame_sink *collector, u64 time, const u8 *bytes, u32 length)
{
	struct tap *tap = container_of(collector, struct tap, collector);

	if (tap->sated)
		return false;
	put_number(tap->frames, time);
	put_array(tap->frames, bytes, length, 1);
	return true;
}

static void ignore_idleness(struct frame_sink *collector, bool ended)
{
}

static bool obey_start(struct order *order)
{
	u32 node = take_number(&order->args), port = take_number(&order->args);
	g_autofree struct tap *tap = g_new0(struct tap, 1);

	tap->collector = (struct frame_sink){ keep_frame, ignore_idleness };
	if (!local_call(order, capture_start, node, port, &tap->collector, &tap->local))
		return false;
	tap->fabric = g_strdup(order->fabric);
	tap->frames = g_string_new(NULL);
	g_ptr_array_add(slice_named(order->fabric)->taps, g_steal_pointer(&tap));
	return true;
}

static bool capture_start(struct backend *be, const char *fabric, u32 node, u32 port,
			  struct frame_sink *sink, void **handle, GError **error)
{
	GString *message = order_begin(obey_start, fabric);
	GPtrArray *taps = slice_named(fabric)->taps;
	struct tap *tap;

	put_number(message, node);
	put_number(message, port);
	if (!order_post(error))
		return false;
	tap = taps->pdata[taps->len - 1];
	tap->sink = sink;
	sink->idle(sink, false);
	*handle = tap;
	return true;
}

static bool obey_collect(struct order *order)
{
	struct tap *tap = take_tap(order);

	put_bytes(world.out[0], tap->frames->str, tap->frames->len);
	g_string_truncate(tap->frames, 0);
	world_trade();
	return true;
}

static bool obey_sated(struct order *order)
{
	take_tap(order)->sated = true;
	return true;
}

/* Returns whether @sink wants more. */
static bool deliver(struct reader *reader, struct frame_sink *sink)
{
	while (has_more(reader)) {
		u64 time = take_number(reader);
		u32 length;
		const u8 *bytes = take_array(reader, &length, 1);

		if (!sink->frame(sink, time, bytes, length))
			return false;
	}
	return true;
}

static void collect(void *data, void *unused)
{
	struct tap *tap = data;

	if (tap->sated)
		return;
	begin_for(obey_collect, tap);
	order_join(NULL, NULL);
	for (u32 rank = 0; rank < world.size; rank++) {
		if (!deliver(&world.in[rank], tap->sink)) {
			begin_for(obey_sated, tap);
			order_post(NULL);
			return;
		}
	}
}

void taps_collect(const char *fabric)
{
	g_ptr_array_foreach(slice_named(fabric)->taps, collect, NULL);
}

static bool obey_stop(struct order *order)
{
	g_autofree struct tap *tap = take_tap(order);

	g_ptr_array_remove(slice_named(order->fabric)->taps, tap);
	local_ops->capture_stop(local, tap->local);
	g_string_free(tap->frames, true);
	g_free(tap->fabric);
	return true;
}

static u64 capture_stop(struct backend *be, void *tap)
{
	collect(tap, NULL);
	begin_for(obey_stop, tap);
	order_post(NULL);
	return 0;
}

void taps_install(struct backend_ops *ops)
{
	ops->capture_start = capture_start;
	ops->capture_stop = capture_stop;
}
