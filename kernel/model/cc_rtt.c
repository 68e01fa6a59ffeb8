// SPDX-License-Identifier: GPL-2.0
/*
 * Congestion control by RTT probes and ECN. This is our own law: it has the
 * signals and cases of NVIDIA's public RTT template and takes its steps from the
 * published Spectrum-X parameters, but the production law is closed.
 *
 * A path has an allowance of bytes per round trip. Each round trip it shrinks for
 * every CNP, and in proportion if the queueing delay is over a threshold. Then it
 * grows by a step that goes with its fourth root. A small share so grows faster
 * than a large one, and paths that see the same queue settle at equal shares.
 */
#include "kernel/model/cc.h"

enum { THRESHOLD, CNP_CUT, MAX_CNP_CUT, GAIN };
enum { ALLOWANCE, MEASURED, UPDATED_AT, CNP_CUTS, LEAST_RTT };

/*
 * Times the target RTT. One such sample is believed, and the window then sets the
 * pace, so that the path starts again as the queue ends.
 */
#define FAR_OVER	2
/* Times the threshold: the longest round trip on which CNPs count in full */
#define NEAR		2
#define MIN_ALLOWANCE	256

static const struct spx_param_info params[] = {
	[THRESHOLD] =
		SPX_PARAM("delay-threshold", SPX_ON_HOST, TIME, SPX_US, 10 * SPX_MS,
			  13 * SPX_US, "queueing delay above which the allowance falls"),
	[CNP_CUT] =
		SPX_PARAM("cnp-cut", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE / 2,
			  SPX_ONE / 100 * 3, "cut for each CNP"),
	[MAX_CNP_CUT] =
		SPX_PARAM("max-cnp-cut", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE / 2,
			  SPX_ONE / 5, "for all CNPs of a round trip"),
	[GAIN] =
		SPX_PARAM("gain", SPX_ON_HOST, PROBABILITY, SPX_ONE / 1000, SPX_ONE,
			  SPX_ONE / 100 * 4, "growth per round trip, at the full allowance"),
};

static u64 target_rtt(const struct spx_cc_env *env)
{
	return env->base_rtt + env->params[THRESHOLD];
}

static u32 full_allowance(const struct spx_cc_env *env)
{
	return spx_min(spx_cc_line_bytes(env, target_rtt(env)), BIT(31));
}

/* Returns it, cut to the full allowance. */
static u32 allow(struct spx_cc *cc, const struct spx_cc_env *env, u64 allowance, u64 rtt)
{
	u64 line = spx_cc_line_bytes(env, spx_min(rtt, FAR_OVER * target_rtt(env)));

	allowance = spx_min(spx_max(allowance, MIN_ALLOWANCE), full_allowance(env));
	cc->rate = allowance < line ? spx_div_up(allowance * SPX_LINE_RATE, line) : SPX_LINE_RATE;
	/* A quarter more, for what has arrived since the last probe. */
	cc->window = allowance + allowance / 4;
	return allowance;
}

/* Enough for line rate with short queues: what all senders start with can meet in one. */
static u64 first_allowance(const struct spx_cc_env *env)
{
	u64 threshold = env->params[THRESHOLD];

	return spx_cc_line_bytes(env, spx_max(env->base_rtt, threshold / 2) + threshold / 4);
}

static void rtt_init(struct spx_cc *cc, const struct spx_cc_env *env)
{
	cc->state[ALLOWANCE] = allow(cc, env, first_allowance(env), 0);
	cc->state[UPDATED_AT] = env->now;
}

/*
 * A queue that is marked is a small part of what a long path holds, and a cut of
 * more than that part would only leave the link idle.
 */
static u64 cut_for_distance(const struct spx_cc_env *env, u64 cut)
{
	u64 distance = spx_min(env->base_rtt, env->long_haul), near = NEAR * env->params[THRESHOLD];

	return distance > near ? cut * (near / SPX_NS) / (distance / SPX_NS) : cut;
}

static void rtt_cnp(struct spx_cc *cc, const struct spx_cc_env *env)
{
	u64 cuts = cc->state[CNP_CUTS] + cut_for_distance(env, env->params[CNP_CUT]);

	cc->state[CNP_CUTS] = spx_min(cuts, cut_for_distance(env, env->params[MAX_CNP_CUT]));
}

static u32 geometric_mean(u32 small, u32 large)
{
	u64 product = (u64)small * large;
	u64 root = spx_min(large, 2ULL << spx_highest_bit(product | 1) / 2);

	while (root * root > product)
		root = (root + product / root) / 2;
	return root;
}

static u64 next_allowance(const struct spx_cc *cc, const struct spx_cc_env *env, u64 rtt)
{
	u64 full = full_allowance(env), allowance = spx_min(cc->state[ALLOWANCE], full);
	u32 reach = geometric_mean(geometric_mean(allowance, full), full);

	allowance -= spx_cc_times(allowance, cc->state[CNP_CUTS]);
	if (rtt > target_rtt(env))
		allowance = allowance * (target_rtt(env) / SPX_NS) / (rtt / SPX_NS);
	return allowance + spx_cc_times(reach, env->params[GAIN]) + 1;
}

static void rtt_sample(struct spx_cc *cc, const struct spx_cc_env *env, u64 rtt)
{
	u64 *state = cc->state, allowance;

	if (!state[MEASURED])
		state[ALLOWANCE] = first_allowance(env);
	state[MEASURED] = true;
	/* A probe takes one path of many, and one slow path is the switches' business. */
	if (!state[LEAST_RTT] || rtt < state[LEAST_RTT] || rtt > FAR_OVER * target_rtt(env))
		state[LEAST_RTT] = rtt;
	allowance = allow(cc, env, next_allowance(cc, env, state[LEAST_RTT]), rtt);

	/* Every answer counts at once, but steps add up only once their effect can show. */
	if (env->now - state[UPDATED_AT] >= rtt) {
		state[ALLOWANCE] = allowance;
		state[CNP_CUTS] = 0;
		state[LEAST_RTT] = 0;
		state[UPDATED_AT] = env->now;
	}
}

const struct spx_cc_algorithm spx_cc_rtt = {
	.name = "rtt",
	.params = params,
	.param_count = ARRAY_SIZE(params),
	.per_destination = true,
	.init = rtt_init,
	.cnp = rtt_cnp,
	.rtt = rtt_sample,
};
