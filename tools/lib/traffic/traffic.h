/* SPDX-License-Identifier: GPL-2.0 */
/* Users' own traffic, from a file of flows or of sizes, as the flows of a scheduled job. */
#ifndef SPX_LIB_TRAFFIC_H
#define SPX_LIB_TRAFFIC_H

#include "tools/lib/base/text.h"
#include "tools/lib/fabric/fabric.h"

#define MAX_FLOW_FILE		(256U << 20)
#define MAX_CDF_FILE		(1U << 20)

enum traffic_format {
	FORMAT_AUTO,
	FORMAT_HTSIM,
	FORMAT_HPCC,
	FORMAT_CONWEAVE,
	FORMAT_NS3_RDMA,
	FORMAT_COUNT
};

enum start_unit {
	START_AUTO,
	START_PS,
	START_NS,
	START_US,
	START_UNIT_COUNT
};

extern const char * const traffic_formats[FORMAT_COUNT];
extern const char * const start_units[START_UNIT_COUNT];

struct traffic {
	/* What to make */
	const struct fabric *fabric;
	const GArray *hosts;	/* struct place */
	bool by_id;		/* topology ids, where a format has them, instead of those */
	u64 format;		/* these two are settled by reading, if they matter */
	u64 start_unit;
	u64 load;		/* the rest are for random arrivals */
	u64 seed;
	u64 duration;		/* 0: until there are @count */
	u64 count;

	/* The results. The caller provides the arrays. */
	GArray *flows;		/* struct flow */
	GArray *failures;	/* struct place: the links that are absent */
	u32 triggers;
	double cdf_mean;

	GHashTable *ids;	/* while they are in use */
};

bool traffic_read_flows(struct traffic *traffic, struct text *text, GError **error);
bool traffic_poisson(struct traffic *traffic, struct text *cdf, GError **error);
/* Of the flows that wait for no trigger; 0 for those of a pattern. */
u64 traffic_first_start(const GArray *flows);

/* For the formats */

#define NO_HEADING \
	"a file of flows begins with htsim's 'Nodes', or with a count alone; put '#' before a title"

bool traffic_read_htsim(struct traffic *traffic, struct text *text, GError **error);
bool traffic_read_hpcc(struct traffic *traffic, struct text *text, GError **error);

/* Whether there is memory for so many flows */
bool traffic_check_room(u64 flows, GError **error);
/* Gives @flow the hosts that a file numbers @src and @dst. */
bool traffic_set_ends(const struct traffic *traffic, struct flow *flow, u64 src, u64 dst,
		      GError **error);
/* A @size of 0 is endless. */
void traffic_set_size(struct flow *flow, u64 size);
/* Reads @word, which is NULL if it is missing, as a decimal that is not negative. */
bool traffic_decimal(const struct text *text, const char *what, const char *word, double *value,
		     GError **error);
/* Turns a number of @unit into a time. */
bool traffic_time(double number, u64 unit, u64 *time, GError **error);

static inline u64 *flow_at(const GArray *flows, u32 index)
{
	return g_array_index(flows, struct flow, index).field;
}

#endif /* SPX_LIB_TRAFFIC_H */
