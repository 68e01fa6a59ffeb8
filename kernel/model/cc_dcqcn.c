// SPDX-License-Identifier: GPL-2.0
/*
 * DCQCN's reaction point, with the ConnectX's law and defaults, or the law of
 * the paper (Zhu et al., SIGCOMM 2015). Its timers cost no events: they are
 * caught up with whenever the path sends or hears a CNP.
 */
#include "kernel/model/cc.h"

enum {
	LAW, GAIN, ALPHA_PERIOD, FIRST_RATE, CUT_PERIOD, MAX_CUT, MIN_RATE, RATE_PERIOD,
	RATE_BYTES, RECOVERY_STEPS, AI, HAI, CLAMP,
};

enum { LAW_NIC, LAW_PAPER };

/* TARGET is 0 while the path is not limited. */
enum { TARGET, ALPHA, ALPHA_AT, RATE_AT, CUT_AT, TIMER_STEPS, BYTES, PENDING };

#define PENDING_ALPHA	BIT(0)	/* a CNP came in this period of alpha's */
#define PENDING_CUT	BIT(1)	/* one came too soon after a cut */
/* After this many steps at once, any rate is far on its way back. */
#define MAX_CATCH_UP	4096

static const char * const laws[] = { "nic", "paper" };

static const struct spx_param_info params[] = {
	[LAW] =
		SPX_PARAM("law", SPX_ON_HOST, CHOICE, 0, LAW_PAPER,
			  0, "whose rules for alpha and for increase", .choices = laws),
	[GAIN] =
		SPX_PARAM("g", SPX_ON_HOST, FACTOR, 1000, SPX_ONE,
			  SPX_ONE * 5 / 1024, "gain of alpha's average"),
	[ALPHA_PERIOD] =
		SPX_PARAM("alpha-period", SPX_ON_HOST, TIME, 100 * SPX_NS, SPX_SEC,
			  SPX_US, "between updates of alpha"),
	[FIRST_RATE] =
		SPX_PARAM("first-rate", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE,
			  SPX_ONE / 100 * 85, "share left by the first CNP; 0: a plain cut"),
	[CUT_PERIOD] =
		SPX_PARAM("cut-period", SPX_ON_HOST, TIME, 0, SPX_SEC,
			  4 * SPX_US, "least time between cuts"),
	[MAX_CUT] =
		SPX_PARAM("max-cut", SPX_ON_HOST, PROBABILITY, 0, SPX_ONE,
			  SPX_ONE / 2, "the cut when alpha is 1"),
	[MIN_RATE] =
		SPX_PARAM("min-rate", SPX_ON_HOST, SPEED, 1, 1600000,
			  1, "least rate"),
	[RATE_PERIOD] =
		SPX_PARAM("rate-period", SPX_ON_HOST, TIME, SPX_US, SPX_SEC,
			  300 * SPX_US, "between increases by time"),
	[RATE_BYTES] =
		SPX_PARAM("rate-bytes", SPX_ON_HOST, BYTES, 16384, BIT_ULL(40),
			  32767ULL * 64, "between increases by bytes"),
	[RECOVERY_STEPS] =
		SPX_PARAM("recovery-steps", SPX_ON_HOST, COUNT, 0, 1000,
			  1, "increases before the target rises"),
	[AI] =
		SPX_PARAM("ai-rate", SPX_ON_HOST, SPEED, 1, 1600000,
			  5, "additive increase"),
	[HAI] =
		SPX_PARAM("hai-rate", SPX_ON_HOST, SPEED, 1, 1600000,
			  50, "hyper increase"),
	[CLAMP] =
		SPX_PARAM("clamp-target", SPX_ON_HOST, ON_OFF, 0, 1,
			  0, "each cut lowers the target, not only one after a timed increase"),
};

/* Alpha is in parts of SPX_ONE. */
static u64 decay(u64 alpha, u64 gain, u64 periods)
{
	for (u64 keep = SPX_ONE - gain; periods; periods /= 2, keep = spx_cc_times(keep, keep))
		if (periods % 2)
			alpha = spx_cc_times(alpha, keep);
	return alpha;
}

static void update_alpha(u64 *state, const u64 *param, u64 now)
{
	u64 periods = (now - state[ALPHA_AT]) / param[ALPHA_PERIOD];

	if (!periods)
		return;
	state[ALPHA_AT] += periods * param[ALPHA_PERIOD];
	if (state[PENDING] & PENDING_ALPHA) {
		state[ALPHA] = decay(state[ALPHA], param[GAIN], 1) + param[GAIN];
		periods--;
	}
	state[ALPHA] = decay(state[ALPHA], param[GAIN], periods);
	state[PENDING] &= ~PENDING_ALPHA;
}

static void increase(struct spx_cc *cc, const struct spx_cc_env *env)
{
	const u64 *param = env->params;
	u64 *state = cc->state, byte_steps = state[BYTES] / param[RATE_BYTES];
	u64 most = spx_max(state[TIMER_STEPS], byte_steps);
	u64 least = spx_min(state[TIMER_STEPS], byte_steps);
	u64 recovery = param[RECOVERY_STEPS];

	if (param[LAW] == LAW_NIC)
		least = --most;	/* it counts a step after taking it, and either kind will do */
	if (most >= recovery)
		state[TARGET] += spx_cc_rate_of(env, least > recovery ? param[HAI] : param[AI]);
	state[TARGET] = spx_min(state[TARGET], SPX_LINE_RATE);
	cc->rate = spx_div_up(cc->rate + state[TARGET], 2);
}

static void cut(struct spx_cc *cc, const struct spx_cc_env *env)
{
	const u64 *param = env->params;
	u64 *state = cc->state, rate = cc->rate;

	if (param[CLAMP] || state[TIMER_STEPS])
		state[TARGET] = rate;
	if (rate == SPX_LINE_RATE && param[FIRST_RATE])
		rate = spx_cc_times(rate, param[FIRST_RATE]);
	else
		rate -= spx_cc_times(rate, spx_cc_times(state[ALPHA], param[MAX_CUT]));
	cc->rate = spx_max(rate, spx_cc_rate_of(env, param[MIN_RATE]));
	state[CUT_AT] = env->now;
	state[RATE_AT] = env->now;
	state[TIMER_STEPS] = 0;
	state[BYTES] = 0;
	state[PENDING] &= ~PENDING_CUT;
}

static void dcqcn_sent(struct spx_cc *cc, const struct spx_cc_env *env, u32 bytes)
{
	const u64 *param = env->params;
	u64 *state = cc->state;

	if (!state[TARGET])
		return;
	if ((state[PENDING] & PENDING_CUT) && env->now - state[CUT_AT] >= param[CUT_PERIOD]) {
		update_alpha(state, param, env->now);
		cut(cc, env);
	}
	for (u32 steps = 0; env->now - state[RATE_AT] >= param[RATE_PERIOD]; steps++) {
		state[RATE_AT] = steps < MAX_CATCH_UP ? state[RATE_AT] + param[RATE_PERIOD] :
							env->now;
		state[TIMER_STEPS]++;
		increase(cc, env);
	}
	state[BYTES] += bytes;
	if (state[BYTES] % param[RATE_BYTES] < bytes)
		increase(cc, env);
}

static void dcqcn_cnp(struct spx_cc *cc, const struct spx_cc_env *env)
{
	const u64 *param = env->params;
	u64 *state = cc->state;
	bool first = !state[TARGET];

	if (first) {
		state[TARGET] = SPX_LINE_RATE;
		state[ALPHA] = SPX_ONE;
		state[ALPHA_AT] = env->now;
	} else {
		dcqcn_sent(cc, env, 0);
		update_alpha(state, param, env->now);
	}

	if (first || env->now - state[CUT_AT] >= param[CUT_PERIOD])
		cut(cc, env);
	else
		state[PENDING] |= PENDING_CUT;

	if (param[LAW] == LAW_PAPER) {
		state[ALPHA] = decay(state[ALPHA], param[GAIN], 1) + param[GAIN];
		state[ALPHA_AT] = env->now;
	} else {
		state[PENDING] |= PENDING_ALPHA;
	}
}

const struct spx_cc_algorithm spx_cc_dcqcn = {
	.name = "dcqcn",
	.params = params,
	.param_count = ARRAY_SIZE(params),
	.sent = dcqcn_sent,
	.cnp = dcqcn_cnp,
};
