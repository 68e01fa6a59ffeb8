/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the web page and `spx top` show of a fabric, as JSON:
 *
 *	{"name",
 *	 "nodes": [{"name", "kind"}],
 *	 "ports": [{"node", "name", "peer"}],	indexes; "peer" is null for an uplink
 *	 "frames": [{"t_us", COLUMN: [a value for each port]...}],
 *	 "details": {"NODE:PORT": {"classes", "depth", "wait_us", "latency_us"}}}
 *
 * A frame is one moment. Counters are totals, so rates come from two frames.
 */
#ifndef SPX_LIB_SNAPSHOT_H
#define SPX_LIB_SNAPSHOT_H

#include <jansson.h>

#include "tools/lib/monitor/stats.h"

/* Far smaller than the statistics, so that a history can be kept. */
struct frame;

/* @time is in picoseconds. Free it with g_free(). */
struct frame *frame_new(const struct fabric_stats *stats, u64 time);
u64 frame_time(const struct frame *frame);

/* With the topology of @stats. @frames may be older than some of its links. */
json_t *snapshot_new(const char *fabric, const struct fabric_stats *stats,
		     struct frame * const *frames, u32 frame_count);
/* Of the port named @only, such as "leaf0:swp1", or of all for NULL. */
void snapshot_add_details(json_t *snapshot, const struct fabric_stats *stats, const char *only);

/* These two need no session. */

/* One frame, now, and the details of @port if there is such a one. */
json_t *snapshot_read(struct backend *be, const char *fabric, const char *port, GError **error);
/* The latest elements of `spx -j drops`, drops first, without any packet's headers. */
json_t *snapshot_events(struct backend *be, const char *fabric, GError **error);

#endif /* SPX_LIB_SNAPSHOT_H */
