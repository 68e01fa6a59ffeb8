/* SPDX-License-Identifier: GPL-2.0 */
/* The operations of a back end that only look. The rules of backend.h apply, but for turns. */
#ifndef SPX_LIB_TELEMETRY_H
#define SPX_LIB_TELEMETRY_H

#include "kernel/model/telemetry.h"
#include "tools/lib/base/error.h"

struct backend;
struct fabric_stats;

/* Where a watch's rows go. Another thread may call it. */
struct row_sink {
	/* Returns whether it wants more. */
	bool (*row)(struct row_sink *sink, const struct spx_row *row);
	int ended;		/* atomic: no more will come */
};

struct telemetry_ops {
	/* Adds to @stats, which is empty. */
	bool (*stats_get)(struct backend *be, const char *fabric, struct fabric_stats *stats,
			  GError **error);

	/* Appends a struct spx_event_report for each in the log. */
	bool (*events_get)(struct backend *be, const char *fabric, GArray *events, GError **error);
	bool (*events_clear)(struct backend *be, const char *fabric, GError **error);
	bool (*listen_start)(struct backend *be, const char *fabric, void **listener,
			     GError **error);
	/* Appends the events that have changed, at first all. Some may come twice, or stale. */
	bool (*listen_read)(void *listener, u32 wait_ms, GArray *events, GError **error);
	void (*listen_stop)(void *listener);

	bool (*watch_start)(struct backend *be, const char *fabric,
			    const struct spx_target *targets, u32 count, u64 interval,
			    struct row_sink *sink, void **watch, GError **error);
	/* Delivers what waits, and returns how many rows were lost. */
	u64 (*watch_stop)(void *watch);

	/* As spx_scout_probe() and spx_scout_faults() */
	bool (*probe)(struct backend *be, const char *fabric, const struct spx_target *probe,
		      spx_row_visitor visit, void *data, GError **error);
	bool (*faults_get)(struct backend *be, const char *fabric, const u32 *sources, u32 count,
			   u32 dst, spx_row_visitor visit, void *data, GError **error);
};

/* As fabric_call() */
#define telemetry_call(fabric, op, ...) \
	((fabric)->be->ops->telemetry->op((fabric)->be, (fabric)->name, __VA_ARGS__))

#endif /* SPX_LIB_TELEMETRY_H */
