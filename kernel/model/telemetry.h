/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looking at a fabric. Nothing here changes what happens to a packet. The rules
 * at the top of model.h apply, and uapi/spx_telemetry.h has the arrays' indexes.
 */
#ifndef SPX_MODEL_TELEMETRY_H
#define SPX_MODEL_TELEMETRY_H

#include "kernel/model/model.h"
#include "uapi/spx_telemetry.h"

/* Statistics */

struct spx_node_stats {
	u64 value[__SPX_NODE_STAT_COUNT];
	u64 pools[__SPX_POOL_COUNT][__SPX_POOL_STAT_COUNT];
};

struct spx_port_stats {
	u64 counters[__SPX_COUNTER_COUNT];
	u64 value[__SPX_PORT_STAT_COUNT];
	u64 drops[__SPX_REASON_COUNT];
	u64 classes[SPX_CLASSES][__SPX_CLASS_STAT_COUNT];
	u64 histograms[__SPX_HISTOGRAM_COUNT][__SPX_HISTOGRAM_FIELD_COUNT];
};

/* Leaves the wall clock's fields 0. */
void spx_clock_stats(const struct spx_fabric *fabric, u64 stats[__SPX_CLOCK_STAT_COUNT]);
void spx_node_stats(struct spx_node *node, struct spx_node_stats *stats);
void spx_port_stats(struct spx_port *port, struct spx_port_stats *stats);

/* What Just Happened */

struct spx_event_report {
	u64 field[__SPX_EVENT_FIELD_COUNT];
	u32 head_length;
	u8 head[SPX_EVENT_HEAD];	/* the first packet's headers, as on the wire */
};

/* The log's events are in no order. False past the last one. */
bool spx_event_get(const struct spx_fabric *fabric, u32 index, struct spx_event_report *report);
/* Takes the next of those that have changed since they were last taken. */
bool spx_event_take_news(struct spx_fabric *fabric, struct spx_event_report *report);
/* @announce, which may be NULL, is called when there is news and there was none. */
void spx_events_bind(struct spx_fabric *fabric, void (*announce)(void *owner), void *owner);
void spx_events_clear(struct spx_fabric *fabric);

/* Watches */

struct spx_watch;

struct spx_target {
	u64 field[__SPX_TARGET_FIELD_COUNT];
};

struct spx_row {
	u64 field[__SPX_ROW_FIELD_COUNT];
};

/* Queues and flows get a row every @interval, while the fabric has traffic. */
int spx_watch_add(struct spx_fabric *fabric, const struct spx_target *targets, u32 count,
		  u64 interval, struct spx_watch **added, const char **why);
/* Reports the interval that has begun, and makes no more rows. */
void spx_watch_end(struct spx_watch *watch);
/* The owner removes a watch before its fabric goes. */
void spx_watch_remove(struct spx_watch *watch);
/* The oldest row, or NULL. It stays until it is popped. */
const struct spx_row *spx_watch_peek(const struct spx_watch *watch);
void spx_watch_pop(struct spx_watch *watch);
u64 spx_watch_lost(const struct spx_watch *watch);

/* Following routes, without sending anything */

typedef void (*spx_row_visitor)(const struct spx_row *row, void *data);

/* Visits the steps that a packet would take now. */
int spx_scout_probe(struct spx_fabric *fabric, const struct spx_target *probe,
		    spx_row_visitor visit, void *data, const char **why);

#define SPX_MAX_FAULTS		16

/* Tries every way from each of the hosts @sources to the host @dst, and visits the first faults. */
int spx_scout_faults(struct spx_fabric *fabric, const u32 *sources, u32 count, u32 dst,
		     spx_row_visitor visit, void *data, const char **why);

#endif /* SPX_MODEL_TELEMETRY_H */
