/* SPDX-License-Identifier: GPL-2.0 */
/* The report of a run. Its JSON is the one source of the text, and of `compare`. */
#ifndef SPX_LIB_REPORT_H
#define SPX_LIB_REPORT_H

#include <jansson.h>

#include "tools/lib/fabric/fabric.h"
#include "tools/lib/traffic/pattern.h"
#include "tools/lib/traffic/tables.h"

/* What a job's note keeps of its `run` command, for whichever session reports it. */
struct job_facts {
	const struct pattern *pattern;
	u32 hosts;
	u32 qps;
	u64 size;
	u64 round_bytes;
	bool background;

	/* Of a scheduled job */
	u64 last_start;
	u32 format;
	u32 start_unit;
	u32 endless;
	u32 triggers;
	u32 failures;
	double cdf_mean;
};

/* The caller frees it. */
char *job_note(const struct job_facts *facts);
/* False if spx did not make the job. */
bool job_facts_read(const struct spx_job_info *job, struct job_facts *facts);

/* Of a job that spx made and that has ended, @interrupted if by the user. NULL on failure. */
json_t *report_new(struct fabric *fabric, const struct spx_job_info *job, bool interrupted,
		   struct tables *tables, GError **error);
/* Whether it makes the exit status 1. */
bool report_failed(const json_t *report);
/* The value at @path, such as "bytes" or "flow_gbps.min", or NULL. */
json_t *report_field(const json_t *report, const char *path);
void report_print(GString *out, const json_t *report);

/* Figures, with the precision that reports give them */
json_t *report_real(double value);
json_t *report_us(double picoseconds);
/* For sorting doubles. */
int compare_reals(const void *a, const void *b);

#endif /* SPX_LIB_REPORT_H */
