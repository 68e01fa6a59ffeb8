/* SPDX-License-Identifier: GPL-2.0 */
/* Taking jobs from their start to their reports, in the same steps on both back ends. */
#ifndef SPX_LIB_RUNNER_H
#define SPX_LIB_RUNNER_H

#include "tools/lib/traffic/report.h"

/* In place of a job's id: all the background jobs. */
#define ALL_JOBS	0

/* Holds the clock, with the fabric routed and, unless jobs are running, idle. */
bool runner_prepare(struct fabric *fabric, GError **error);
/*
 * Starts what is staged, and waits for the job @id. Returns an array of reports,
 * or NULL. The hold stays for as long as other jobs run.
 */
json_t *runner_run(struct fabric *fabric, u32 id, struct tables *tables, GError **error);

#endif /* SPX_LIB_RUNNER_H */
