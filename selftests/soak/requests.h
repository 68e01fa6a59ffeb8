/* SPDX-License-Identifier: GPL-2.0 */
/* The contents of requests to the model, most of them valid and many at their limits. */
#ifndef SPX_SELFTESTS_REQUESTS_H
#define SPX_SELFTESTS_REQUESTS_H

#include "kernel/model/telemetry.h"
#include "selftests/soak/dice.h"

/* The nodes that a request may name. The hosts follow each other. */
struct cast {
	u32 nodes;
	u32 first_host;
	u32 hosts;
	u32 ports;
};

static inline u32 roll_host(struct dice *dice, const struct cast *cast)
{
	if (one_in(dice, 16))
		return roll(dice, cast->nodes + 1);
	return cast->first_host + roll(dice, cast->hosts);
}

static inline u64 roll_within(struct dice *dice, u64 least, u64 most)
{
	switch (roll(dice, 4)) {
	case 0:
		return least;
	case 1:
		return most;
	default:
		return least + roll_magnitude(dice, most - least);
	}
}

/* Adds one parameter that an object of @scope has, with its algorithm if it belongs to one. */
static inline void roll_param(struct dice *dice, unsigned int scope, struct spx_params *params)
{
	enum spx_param id = roll(dice, __SPX_PARAM_COUNT);
	const struct spx_param_info *info;
	unsigned int algorithms = 1, cc;

	while (spx_cc_name(algorithms))
		algorithms++;
	cc = roll(dice, algorithms);
	while (!(info = spx_param_info(id, cc)) || !(info->scope & scope))
		id = (id + 1) % __SPX_PARAM_COUNT;

	if (id >= SPX_PARAM_CC && id <= SPX_PARAM_CC_LAST)
		spx_params_put(params, SPX_PARAM_CC, cc);
	if (id == SPX_PARAM_CC)
		return;
	if (one_in(dice, 4))
		spx_params_put(params, id, info->may_be_auto ? SPX_AUTO : info->initial);
	else
		spx_params_put(params, id, roll_within(dice, info->min, info->max));
}

/* These three fill arrays that are all 0. */
static inline void roll_settings(struct dice *dice, u64 settings[__SPX_JOB_SETTING_COUNT])
{
	settings[SPX_JOB_SEED] = roll(dice, 4);
	settings[SPX_JOB_DSCP] = roll(dice, 65);
	settings[SPX_JOB_SCHEDULED] = one_in(dice, 3);
	settings[SPX_JOB_ROUNDS] = 1;
	for (enum spx_job_setting id = SPX_JOB_DURATION; id <= SPX_JOB_SAMPLE; id++)
		if (one_in(dice, 3))
			settings[id] = roll_within(dice, 1, SPX_MAX_TIME);
	if (settings[SPX_JOB_SCHEDULED])
		return;

	settings[SPX_JOB_ROUNDS] = roll_within(dice, !settings[SPX_JOB_DURATION], U32_MAX);
	if (one_in(dice, 4))
		settings[SPX_JOB_LOAD] = roll_within(dice, SPX_ONE / 10000, SPX_ONE);
	if (one_in(dice, 4))
		settings[SPX_JOB_COMPUTE] = roll_within(dice, 1, SPX_MAX_TIME);
}

static inline void roll_plan(struct dice *dice, u64 flow[__SPX_FLOW_FIELD_COUNT])
{
	flow[SPX_FLOW_MESSAGES] = spx_min(flow[SPX_FLOW_MESSAGES], spx_max(flow[SPX_FLOW_SIZE], 1));
	flow[SPX_FLOW_DSCP] = roll(dice, 65);
	for (enum spx_flow_field id = SPX_FLOW_START; id <= SPX_FLOW_STOP; id++)
		if (one_in(dice, 3))
			flow[id] = roll_within(dice, 1, SPX_MAX_TIME);
	for (enum spx_flow_field id = SPX_FLOW_SHARES; id <= SPX_FLOW_FIRES_ARRIVED; id++)
		if (one_in(dice, 4))
			flow[id] = 1 + roll(dice, 3);
}

static inline void roll_flow(struct dice *dice, const struct cast *cast, bool scheduled,
			     u64 flow[__SPX_FLOW_FIELD_COUNT])
{
	flow[SPX_FLOW_SRC] = roll_host(dice, cast);
	flow[SPX_FLOW_DST] = roll_host(dice, cast);
	flow[SPX_FLOW_SIZE] = roll_magnitude(dice, one_in(dice, 4) ? SPX_MAX_FLOW_SIZE : BIT(20));
	flow[SPX_FLOW_MESSAGES] = flow[SPX_FLOW_SIZE] / SPX_MAX_MESSAGE + 1;
	if (one_in(dice, 4))
		flow[SPX_FLOW_MESSAGES] = roll_within(dice, flow[SPX_FLOW_MESSAGES], U32_MAX);

	if (scheduled) {
		roll_plan(dice, flow);
	} else if (one_in(dice, 8)) {
		flow[SPX_FLOW_AFTER] = 1 + roll(dice, 3);
		flow[SPX_FLOW_LEAD] = roll_within(dice, 0, U32_MAX);
	}
}

static inline void roll_target(struct dice *dice, const struct cast *cast, bool probe,
			       struct spx_target *target)
{
	u64 *field = target->field;

	field[SPX_TARGET_KIND] = probe ? SPX_TARGET_PROBE : roll(dice, SPX_TARGET_PROBE);
	if (field[SPX_TARGET_KIND] == SPX_TARGET_QUEUE) {
		field[SPX_TARGET_NODE] = roll(dice, cast->nodes);
		field[SPX_TARGET_PORT] = roll_magnitude(dice, cast->ports);
		field[SPX_TARGET_CLASS] = roll(dice, SPX_CLASSES + 1);
		return;
	}
	field[SPX_TARGET_NODE] = roll_host(dice, cast);
	field[SPX_TARGET_PEER] = roll_host(dice, cast);
	field[SPX_TARGET_EVERY] = roll(dice, 4);
	field[SPX_TARGET_DSCP] = roll(dice, 65);
	field[SPX_TARGET_LENGTH] = roll_magnitude(dice, 4096);
	field[SPX_TARGET_UDP_PORT] = roll_bytes(dice, 2);
}

static inline struct spx_reach roll_reach(struct dice *dice, u32 after)
{
	struct spx_reach range = { .first = after + 1 + roll_magnitude(dice, U32_MAX / 4) };

	range.last = range.first + roll_magnitude(dice, U32_MAX / 4);
	range.ports = roll_magnitude(dice, U32_MAX);
	return range;
}

#endif /* SPX_SELFTESTS_REQUESTS_H */
