/* SPDX-License-Identifier: GPL-2.0 */
/* What a `run` command asks for, and the flows that make it up. */
#ifndef SPX_LIB_RUN_H
#define SPX_LIB_RUN_H

#include "tools/lib/commands/command.h"
#include "tools/lib/traffic/report.h"
#include "tools/lib/traffic/traffic.h"

struct run {
	struct workload workload;
	const char *name;
	const char *hosts;
	const char *tenant;
	const char *path;		/* of the flows or sizes, for a scheduled pattern */
	struct traffic traffic;
	struct tables tables;
	u64 settings[__SPX_JOB_SETTING_COUNT];

	/* From run_plan() */
	GArray *flows;			/* struct flow, of one round */
	GArray *failures;		/* struct place */
	struct job_facts facts;
};

/* For a zeroed @run */
bool run_parse(struct command *cmd, struct run *run, GError **error);
bool run_plan(struct command *cmd, struct run *run, GError **error);
void run_clear(struct run *run);

#endif /* SPX_LIB_RUN_H */
