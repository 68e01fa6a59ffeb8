/* SPDX-License-Identifier: GPL-2.0 */
/* What Just Happened: a fabric's log of drops and events. As stats.h, it needs no session. */
#ifndef SPX_LIB_EVENTS_H
#define SPX_LIB_EVENTS_H

#include <jansson.h>

#include "kernel/model/reason.h"
#include "tools/lib/monitor/stats.h"

#define event_at(events, i)	(&g_array_index(events, struct spx_event_report, i))

/* Each struct spx_event_report. Drops come first, from the port and reason with the most. */
GArray *events_read(struct backend *be, const char *fabric, GError **error);
void events_sort(GArray *events);

/* "drop", "layer-1" or "congestion" */
extern const char * const event_type_names[__SPX_EVENT_TYPE_COUNT];
/* Of an enum spx_reason; never NULL. */
const struct spx_reason_info *reason_info(u64 reason);
/* As an element of `spx -j drops`. @stats, read after the events, has the names. */
json_t *event_to_json(const struct spx_event_report *event, const struct fabric_stats *stats);

#endif /* SPX_LIB_EVENTS_H */
