// SPDX-License-Identifier: GPL-2.0
/*
 * Congestion control by RTT probes and ECN. This is our own law: it has the
 * signals and cases of NVIDIA's public RTT template and takes its steps from the
 * published Spectrum-X parameters, but the production law is closed.
 *
 * A path has an allowance of bytes per round trip. Each round trip it shrinks in
 * proportion if the queueing delay is over a threshold, shrinks a little if a
 * CNP came, and grows otherwise. A fixed step is always added, which evens out
 * the shares of paths that see the same queue.
 */
#include "kernel/model/cc.h"

enum { THRESHOLD, CNP_CUT, GAIN, STEP };
enum { ALLOWANCE, MEASURED, UPDATED_AT, GOT_CNP };

/* Behind a longer queue the window sets the pace, so the path restarts as the queue ends. */
#define LONGEST_PACE	2

static const struct spx_param_info params[] = {
	[THRESHOLD] =
		SPX_PARAM("delay-threshold", SPX_ON_HOST, TIME, SPX_US, 10 * SPX_MS,
			  13 * SPX_US, "queueing delay above which the allowance falls"),
	[CNP_CUT] =
		SPX_PARAM("cnp-cut", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE / 2,
			  SPX_ONE / 100 * 3, "cut for a round trip with a CNP"),
	[GAIN] =
		SPX_PARAM("gain", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE,
			  SPX_ONE / 100 * 6, "growth in a round trip with no queue"),
	[STEP] =
		SPX_PARAM("step", SPX_ON_HOST, BYTES, 64, BIT(24),
			  4096, "added in every round trip"),
};

static u64 target_rtt(const struct spx_cc_env *env)
{
	return env->base_rtt + env->params[THRESHOLD];
}

/* Returns it, cut to what the line can send in a round trip at the threshold. */
static u32 allow(struct spx_cc *cc, const struct spx_cc_env *env, u64 allowance, u64 rtt)
{
	u64 target = target_rtt(env);
	u64 line = spx_cc_line_bytes(env, spx_min(rtt, LONGEST_PACE * target));

	allowance = spx_min(allowance, spx_min(spx_cc_line_bytes(env, target), BIT(31)));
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

static void rtt_cnp(struct spx_cc *cc, const struct spx_cc_env *env)
{
	cc->state[GOT_CNP] = true;
}

static u64 scaled(const struct spx_cc *cc, const struct spx_cc_env *env, u64 rtt)
{
	u64 allowance = cc->state[ALLOWANCE], target = target_rtt(env);
	const u64 *param = env->params;

	if (cc->state[GOT_CNP])
		allowance -= spx_cc_times(allowance, param[CNP_CUT]);
	if (rtt > target)
		return allowance * (target / SPX_NS) / (rtt / SPX_NS);
	if (cc->state[GOT_CNP])
		return allowance;
	/* The gain fades as the queue builds. */
	return allowance + spx_cc_times(allowance, param[GAIN]) * ((target - rtt) / SPX_NS) /
			   (param[THRESHOLD] / SPX_NS);
}

static void rtt_sample(struct spx_cc *cc, const struct spx_cc_env *env, u64 rtt)
{
	u64 *state = cc->state, allowance;

	if (!state[MEASURED])
		state[ALLOWANCE] = spx_min(first_allowance(env), BIT(31));
	state[MEASURED] = true;
	allowance = allow(cc, env, scaled(cc, env, rtt) + env->params[STEP], rtt);

	/* Every answer counts at once, but steps add up only once their effect can show. */
	if (env->now - state[UPDATED_AT] >= rtt) {
		state[ALLOWANCE] = allowance;
		state[GOT_CNP] = false;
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
