/* SPDX-License-Identifier: GPL-2.0 */
/* The completion times and slowdowns of a scheduled job's flows. */
#ifndef SPX_LIB_COMPLETION_H
#define SPX_LIB_COMPLETION_H

#include "tools/lib/traffic/report.h"

/* Adds them to @report, and their rows to @tables. */
bool completion_report(struct fabric *fabric, const char *job, const GArray *flows, json_t *report,
		       struct tables *tables, GError **error);

#endif /* SPX_LIB_COMPLETION_H */
