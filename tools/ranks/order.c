// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/sim/sim.h"
#include "tools/ranks/order.h"

/* The others work on one batch while rank 0 makes the next. */
#define BATCH_BYTES	(256 << 10)

struct backend *local;
const struct backend_ops *local_ops;

static GString *batch;
static size_t last_order;	/* where it starts in @batch */
static bool dismissed;

struct slice *slice_named(const char *fabric)
{
	return slice_of(sim_model(local, fabric));
}

/* All ranks run one program, each at its own address. So a function is named by its distance. */
GString *order_begin(obey_fn obey, const char *fabric)
{
	if (!batch)
		batch = g_string_new(NULL);
	last_order = batch->len;
	put_number(batch, (uintptr_t)obey - (uintptr_t)order_begin);
	put_text(batch, fabric);
	return batch;
}

void order_begin_for(obey_fn obey, const char *fabric, GPtrArray *list, const void *item)
{
	guint index;

	g_ptr_array_find(list, item, &index);
	put_number(order_begin(obey, fabric), index);
}

/* Leaves @order's arguments at the next order. */
static bool obey_next(struct order *order)
{
	obey_fn obey = (obey_fn)((uintptr_t)order_begin + take_number(&order->args));

	order->fabric = take_text(&order->args);
	return obey(order);
}

static bool obey_last(void *asker, GError **error)
{
	struct order order = {
		.args = { batch->str + last_order, batch->str + batch->len },
		.asker = asker,
		.error = error,
	};

	return obey_next(&order);
}

static void send_batch(bool joined)
{
	for_each_other_rank(rank) {
		put_number(world.out[rank], joined ? last_order : batch->len);
		put_bytes(world.out[rank], batch->str, batch->len);
	}
	world_trade();
}

bool order_post(GError **error)
{
	if (!obey_last(NULL, error)) {
		g_string_truncate(batch, last_order);
		return false;
	}
	if (batch->len >= BATCH_BYTES) {
		send_batch(false);
		g_string_truncate(batch, 0);
	}
	return true;
}

/* Only want of memory can make one rank fail alone. */
static void check_alike(const GError *error)
{
	if (error->code == ENOMEM)
		world_give_up(error->message);
}

bool order_join(void *asker, GError **error)
{
	GError *failure = NULL;
	bool ok;

	send_batch(true);
	ok = obey_last(asker, &failure);
	g_string_truncate(batch, 0);
	if (!ok) {
		check_alike(failure);
		g_propagate_error(error, failure);
	}
	return ok;
}

static bool obey_meeting(struct order *order)
{
	slice_meet(slice_named(order->fabric), 0);
	return true;
}

void order_meeting(const char *fabric)
{
	if (!slice_named(fabric)->changed)
		return;
	order_begin(obey_meeting, fabric);
	order_join(NULL, NULL);
}

/* It takes a copy, since an order may trade. */
static void obey_batch(struct reader *reader)
{
	size_t posted = take_number(reader), size = reader->end - reader->next;
	g_autofree char *orders = g_memdup2(reader->next, size);
	g_autoptr(GError) error = NULL;
	struct order order = { .args = { orders, orders + size }, .error = &error };

	while (order.args.next < orders + posted)
		if (!obey_next(&order))
			world_give_up(error->message);
	if (has_more(&order.args) && !obey_next(&order))
		check_alike(error);
}

void orders_serve(void)
{
	while (!dismissed) {
		world_trade();
		obey_batch(&world.in[0]);
	}
}

static bool obey_dismissal(struct order *order)
{
	dismissed = true;
	return true;
}

void orders_dismiss(void)
{
	order_begin(obey_dismissal, "");
	order_join(NULL, NULL);
	g_string_free(g_steal_pointer(&batch), true);
}
