// SPDX-License-Identifier: GPL-2.0
/*
 * Congestion control by RTT probes and ECN. This is our own law: it has the
 * shape of NVIDIA's public RTT template and takes its steps from the published
 * Spectrum-X parameters, but the production law is closed.
 *
 * Once per round trip the rate falls if the queueing delay is over a threshold,
 * falls a little if a CNP came, and rises otherwise. A window of what the rate
 * sends in a round trip at that threshold keeps a sudden queue from growing.
 */
#include "kernel/model/cc.h"

enum { THRESHOLD, DELAY_CUT, CNP_CUT, GAIN, STEP, MIN_RATE };
enum { BASE_RTT, UPDATED_AT, GOT_CNP };

static const struct spx_param_info params[] = {
	[THRESHOLD] =
		SPX_PARAM("delay-threshold", SPX_ON_HOST, TIME, SPX_US, 100 * SPX_MS,
			  13 * SPX_US, "queueing delay above which the rate falls"),
	[DELAY_CUT] =
		SPX_PARAM("delay-cut", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE / 2,
			  SPX_ONE / 10, "cut for a round trip above the threshold"),
	[CNP_CUT] =
		SPX_PARAM("cnp-cut", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE / 2,
			  SPX_ONE / 100 * 3, "cut for a round trip with a CNP"),
	[GAIN] =
		SPX_PARAM("gain", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE,
			  SPX_ONE / 100 * 6, "growth in a round trip with no queue"),
	[STEP] =
		SPX_PARAM("step", SPX_ON_HOST, PROBABILITY, 1000, SPX_ONE,
			  SPX_ONE / 10000, "share of line rate added in a round trip with no cut"),
	[MIN_RATE] =
		SPX_PARAM("min-share", SPX_ON_HOST, PROBABILITY, 1000, SPX_ONE,
			  SPX_ONE / 10000, "least share of line rate"),
};

static void set_rate(struct spx_cc *cc, const struct spx_cc_env *env, u64 rate)
{
	u64 round_trip = cc->state[BASE_RTT] + env->params[THRESHOLD];

	rate = spx_max(rate, spx_cc_times(SPX_LINE_RATE, env->params[MIN_RATE]));
	cc->rate = spx_min(rate, SPX_LINE_RATE);
	cc->window = spx_min(spx_cc_bytes_in(env, cc->rate, round_trip) + 1, U32_MAX);
}

static void rtt_init(struct spx_cc *cc, const struct spx_cc_env *env)
{
	cc->state[UPDATED_AT] = env->now;
	set_rate(cc, env, SPX_LINE_RATE);
}

static void rtt_cnp(struct spx_cc *cc, const struct spx_cc_env *env)
{
	cc->state[GOT_CNP] = true;
}

static u64 next_rate(u32 rate, const u64 *param, u64 delay, bool got_cnp)
{
	if (delay > param[THRESHOLD])
		return rate - spx_cc_times(rate, param[DELAY_CUT]);
	if (got_cnp)
		return rate - spx_cc_times(rate, param[CNP_CUT]);
	/* The gain fades as the queue builds; the step makes shares converge. */
	return rate + spx_cc_times(SPX_LINE_RATE, param[STEP]) +
	       spx_cc_times(rate, param[GAIN]) * ((param[THRESHOLD] - delay) / SPX_NS) /
	       (param[THRESHOLD] / SPX_NS);
}

static void rtt_sample(struct spx_cc *cc, const struct spx_cc_env *env,
		       const struct spx_cc_sample *sample)
{
	u64 *state = cc->state, rate = cc->rate, delay;

	if (!state[BASE_RTT] || sample->rtt < state[BASE_RTT])
		state[BASE_RTT] = sample->rtt;
	delay = sample->rtt - state[BASE_RTT];

	/* Only a probe that left after the last update shows its effect. */
	if (env->now - state[UPDATED_AT] >= sample->rtt) {
		rate = next_rate(rate, env->params, delay, state[GOT_CNP]);
		state[GOT_CNP] = false;
		state[UPDATED_AT] = env->now;
	}
	/* Behind a long queue, what gets through is the path's share: go there now. */
	if (delay > env->params[THRESHOLD])
		rate = spx_min(rate, spx_max(sample->delivered, cc->rate / 2));
	set_rate(cc, env, rate);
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
