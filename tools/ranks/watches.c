// SPDX-License-Identifier: GPL-2.0
/* Samples and traces. Every rank has every watch, and rank 0 merges their rows. */
#include "kernel/model/watch.h"
#include "tools/ranks/order.h"

/* Only in rank 0 does it have a sink. */
struct watch {
	char *fabric;
	struct spx_watch *model;
	struct row_sink *sink;
	u64 lost;
};

static struct watch *take_watch(struct order *order)
{
	return slice_named(order->fabric)->watches->pdata[take_number(&order->args)];
}

static void begin_for(obey_fn obey, const struct watch *watch)
{
	order_begin_for(obey, watch->fabric, slice_named(watch->fabric)->watches, watch);
}

static bool obey_start(struct order *order)
{
	struct slice *slice = slice_named(order->fabric);
	u64 interval = take_number(&order->args);
	struct watch watch = {};
	const struct spx_target *targets;
	const char *why;
	u32 count;
	int err;

	targets = take_array(&order->args, &count, sizeof(*targets));
	err = spx_watch_add(slice->model, targets, count, interval, &watch.model, &why);
	if (err)
		return fail_code(order->error, -err, "%s", why);
	watch.fabric = g_strdup(order->fabric);
	g_ptr_array_add(slice->watches, g_memdup2(&watch, sizeof(watch)));
	return true;
}

static bool watch_start(struct backend *be, const char *fabric, const struct spx_target *targets,
			u32 count, u64 interval, struct row_sink *sink, void **handle,
			GError **error)
{
	GPtrArray *watches = slice_named(fabric)->watches;
	struct watch *watch;
	GString *message;

	order_meeting(fabric);
	message = order_begin(obey_start, fabric);
	put_number(message, interval);
	put_array(message, targets, count, sizeof(*targets));
	if (!order_post(error))
		return false;
	watch = watches->pdata[watches->len - 1];
	watch->sink = sink;
	*handle = watch;
	return true;
}

static void deliver(struct row_sink *sink, const struct spx_row *row)
{
	if (!sink->ended && !sink->row(sink, row))
		sink->ended = true;
}

static int compare_times(const void *first, const void *second)
{
	u64 a = ((const struct spx_row *)first)->field[SPX_ROW_TIME];
	u64 b = ((const struct spx_row *)second)->field[SPX_ROW_TIME];

	return spx_before(b, a) - spx_before(a, b);
}

/* Each step of a packet is seen by one rank. */
static void merge_steps(struct watch *watch)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct spx_row));

	for (u32 rank = 0; rank < world.size; rank++)
		while (has_more(&world.in[rank]))
			g_array_append_vals(rows, take_item(&world.in[rank], struct spx_row), 1);
	g_array_sort(rows, compare_times);
	for (u32 i = 0; i < rows->len; i++)
		deliver(watch->sink, &g_array_index(rows, struct spx_row, i));
}

/* All ranks take each sample. It is 0 wherever a rank has nothing to tell. */
static void merge_samples(struct watch *watch)
{
	while (has_more(&world.in[0])) {
		struct spx_row row = *take_item(&world.in[0], struct spx_row);

		for_each_other_rank(rank) {
			const struct spx_row *other = take_item(&world.in[rank], struct spx_row);

			for (u32 i = SPX_ROW_FIRST; i < __SPX_ROW_FIELD_COUNT; i++)
				row.field[i] += other->field[i];
		}
		deliver(watch->sink, &row);
	}
}

static bool obey_collect(struct order *order)
{
	struct watch *watch = take_watch(order);
	const struct spx_row *row;
	u64 lost = 0;

	put_number(world.out[0], spx_watch_lost(watch->model));
	for (; (row = spx_watch_peek(watch->model)); spx_watch_pop(watch->model))
		put_item(world.out[0], row);
	world_trade();
	if (world.rank)
		return true;
	for (u32 rank = 0; rank < world.size; rank++)
		lost += take_number(&world.in[rank]);
	if (watch->model->interval) {
		watch->lost = spx_watch_lost(watch->model);
		merge_samples(watch);
	} else {
		watch->lost = lost;
		merge_steps(watch);
	}
	return true;
}

static bool obey_end(struct order *order)
{
	spx_watch_end(take_watch(order)->model);
	return true;
}

static void end(struct watch *watch)
{
	order_meeting(watch->fabric);
	begin_for(obey_end, watch);
	order_post(NULL);
}

static void collect(struct watch *watch)
{
	begin_for(obey_collect, watch);
	order_join(NULL, NULL);
}

void watches_collect(const char *fabric)
{
	GPtrArray *watches = slice_named(fabric)->watches;

	for (u32 i = 0; i < watches->len; i++) {
		struct watch *watch = watches->pdata[i];

		if (watch->sink->ended)
			continue;
		collect(watch);
		if (watch->sink->ended)
			end(watch);
	}
}

static bool obey_remove(struct order *order)
{
	g_autofree struct watch *watch = take_watch(order);

	g_ptr_array_remove(slice_named(order->fabric)->watches, watch);
	spx_watch_remove(watch->model);
	g_free(watch->fabric);
	return true;
}

static u64 watch_stop(void *handle)
{
	struct watch *watch = handle;
	u64 lost;

	end(watch);
	collect(watch);
	lost = watch->lost;
	begin_for(obey_remove, watch);
	order_post(NULL);
	return lost;
}

void watches_install(struct telemetry_ops *telemetry)
{
	telemetry->watch_start = watch_start;
	telemetry->watch_stop = watch_stop;
}
