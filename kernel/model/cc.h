/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Congestion control. An algorithm hears what happens on a path, and answers by
 * setting a rate and perhaps a window. The NIC does the pacing and the probing.
 */
#ifndef SPX_MODEL_CC_H
#define SPX_MODEL_CC_H

#include "kernel/model/model.h"

/* A rate is a share of one port's line rate. */
#define SPX_LINE_RATE		(1U << 30)
#define SPX_CC_STATE		8

struct spx_cc {
	u32 rate;		/* 1 to SPX_LINE_RATE, where it starts */
	u32 window;		/* bytes in flight, for an algorithm with rtt(); 0: any */
	u64 state[SPX_CC_STATE];	/* the algorithm's own; starts as zero */
};

struct spx_cc_env {
	u64 now;
	u64 speed;		/* of the port, in Mb/s */
	u64 base_rtt;		/* with empty queues; @long_haul until the path has been probed */
	u64 long_haul;		/* the round trip of the fabric's longest link beyond 500 m, or 0 */
	const u64 *params;	/* the host's values of the algorithm's parameters */
};

/* All hooks are optional. */
struct spx_cc_algorithm {
	const char *name;
	const struct spx_param_info *params;
	unsigned int param_count;	/* up to SPX_CC_PARAMS */
	/* Sprayed QPs with one destination and class share their contexts. */
	bool per_destination;

	void (*init)(struct spx_cc *cc, const struct spx_cc_env *env);
	/* @bytes left, or with 0, the path is held back and time has passed. */
	void (*sent)(struct spx_cc *cc, const struct spx_cc_env *env, u32 bytes);
	void (*cnp)(struct spx_cc *cc, const struct spx_cc_env *env);
	/* A probe, queued behind the data, was answered. Paths are probed if this is set. */
	void (*rtt)(struct spx_cc *cc, const struct spx_cc_env *env, u64 rtt);
};

extern const struct spx_cc_algorithm spx_cc_rtt;
extern const struct spx_cc_algorithm spx_cc_dcqcn;
extern const struct spx_cc_algorithm spx_cc_none;

/* NULL past the last one. */
const struct spx_cc_algorithm *spx_cc_algorithm(unsigned int index);

/* @value times a parameter of SPX_UNIT_FACTOR or SPX_UNIT_PROBABILITY. */
static inline u64 spx_cc_times(u32 value, u64 factor)
{
	return value * factor / SPX_ONE;
}

/* A speed in Mb/s as a rate, at most the line's. */
static inline u32 spx_cc_rate_of(const struct spx_cc_env *env, u64 speed)
{
	return spx_min(speed, env->speed) * SPX_LINE_RATE / env->speed;
}

/* What the line sends in @time, up to a second. */
static inline u64 spx_cc_line_bytes(const struct spx_cc_env *env, u64 time)
{
	return spx_min(time, SPX_SEC) * env->speed / 8000000;
}

#endif /* SPX_MODEL_CC_H */
