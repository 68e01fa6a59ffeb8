/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rank 0 runs the session. What that asks of the back end becomes an order, which every
 * rank obeys on its own copy of the fabric.
 */
#ifndef SPX_RANKS_ORDER_H
#define SPX_RANKS_ORDER_H

#include "tools/lib/backend.h"
#include "tools/ranks/slice.h"

/* A longer array goes in several orders. */
#define ORDER_ITEMS	1024

struct order {
	const char *fabric;
	struct reader args;
	void *asker;		/* for the answer: in rank 0, what order_join() was given */
	GError **error;
};

typedef bool (*obey_fn)(struct order *order);

/* This rank's simulator, and the operations that it has by itself */
extern struct backend *local;
extern const struct backend_ops *local_ops;

#define local_call(order, op, ...) \
	local_ops->op(local, (order)->fabric, ##__VA_ARGS__, (order)->error)
#define local_telemetry(order, op, ...) \
	local_ops->telemetry->op(local, (order)->fabric, ##__VA_ARGS__, (order)->error)

struct slice *slice_named(const char *fabric);

/* Returns the message for its arguments. order_post() or order_join() follows. */
GString *order_begin(obey_fn obey, const char *fabric);
/* Its one argument is the index of @item in @list, which every rank keeps in the same order. */
void order_begin_for(obey_fn obey, const char *fabric, GPtrArray *list, const void *item);
/* Obeys the order here. If that works, the others will too, some time before the next join. */
bool order_post(GError **error);
/* All obey it at once, so they can trade. They all fail, or none does. */
bool order_join(void *asker, GError **error);
/* Has the ranks meet if a command may have changed what a meeting tells. */
void order_meeting(const char *fabric);
/* The other ranks obey until rank 0 dismisses them. */
void orders_serve(void);
void orders_dismiss(void);

/* Each fills in its share of the operations. */
void changes_install(struct backend_ops *ops);
void runs_install(struct backend_ops *ops);
void counters_install(struct backend_ops *ops, struct telemetry_ops *telemetry);
void probe_install(struct telemetry_ops *telemetry);
void watches_install(struct telemetry_ops *telemetry);
void taps_install(struct backend_ops *ops);

/* After the clock has run, these hand rank 0's sinks what all ranks have seen. */
void watches_collect(const char *fabric);
void taps_collect(const char *fabric);

#endif /* SPX_RANKS_ORDER_H */
