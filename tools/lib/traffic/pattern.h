/* SPDX-License-Identifier: GPL-2.0 */
/* The built-in traffic patterns, as flows of the model. */
#ifndef SPX_LIB_PATTERN_H
#define SPX_LIB_PATTERN_H

#include "tools/lib/backend.h"

#define FLOW_COST	400	/* bytes of memory, without a connection */

struct workload;

/* The file that a pattern takes. Those with one make scheduled jobs: see traffic.h. */
enum pattern_input { INPUT_NONE, INPUT_FLOWS, INPUT_CDF };

struct pattern {
	const char *name;
	u64 default_size;
	/* How often a collective passes (n - 1) / n of its buffer on; 0 for other patterns. */
	unsigned int passes;
	bool computes;
	enum pattern_input input;
	/* Appends the struct flow of one round. Each @qps in a row join the same pair of hosts. */
	bool (*generate)(const struct workload *workload, GArray *flows, GError **error);
};

struct workload {
	const struct pattern *pattern;
	const u32 *hosts;
	u32 host_count;
	u64 size;
	u64 qps;
	u64 seed;
};

const struct pattern *pattern_find(const char *name, GError **error);

#endif /* SPX_LIB_PATTERN_H */
