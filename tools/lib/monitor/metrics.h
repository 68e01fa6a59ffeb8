/* SPDX-License-Identifier: GPL-2.0 */
/* Fabrics' statistics in Prometheus's text format. Documentation/monitoring.md lists them. */
#ifndef SPX_LIB_METRICS_H
#define SPX_LIB_METRICS_H

#include "tools/lib/monitor/stats.h"

#define METRICS_CONTENT_TYPE	"text/plain; version=0.0.4; charset=utf-8"

/* What has a series of a metric, and the enum that the metric's @field is of. */
enum metric_source {
	METRIC_OF_CLOCK,	/* enum spx_clock_stat */
	METRIC_OF_NODE,		/* enum spx_node_stat */
	METRIC_OF_POOL,		/* enum spx_pool_stat */
	METRIC_OF_CABLE,	/* none: the labels say it all */
	METRIC_OF_COUNTERS,	/* a port's enum spx_counter */
	METRIC_OF_PORT,		/* enum spx_port_stat */
	METRIC_OF_CLASS,	/* enum spx_class_stat */
	METRIC_OF_REASON,	/* none: a port's drops for one reason */
	METRIC_OF_HISTOGRAMS,	/* a port's enum spx_histogram_id */
	METRIC_SOURCE_COUNT
};

/* Of a field. Prometheus wants seconds and bytes. */
enum metric_unit {
	METRIC_AS_IS,
	METRIC_PS,
	METRIC_NS,
	METRIC_MBPS,
};

/* A name that ends in _total is a counter's. */
struct metric {
	const char *name;
	const char *help;
	enum metric_source source;
	unsigned int field;
	unsigned int kinds;	/* of the nodes that have it, as bits */
	enum metric_unit unit;	/* of a histogram, its sum's */
};

/* Ends with an empty one. */
extern const struct metric metrics[];

/* Of @fabric, or of all if it is NULL. Like stats_read(), this needs no session. */
GString *metrics_text(struct backend *be, const char *fabric, GError **error);

#endif /* SPX_LIB_METRICS_H */
