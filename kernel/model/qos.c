// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/port.h"

#define ECN_STEP_CELLS	64	/* Spectrum-4 rounds its thresholds up to this */
#define MAX_QUANTUM	10240	/* at least a frame */
#define MIN_QUANTUM	32

struct spx_rate spx_rate_of(u64 bits_per_second, u64 burst)
{
	struct spx_rate rate = {};

	if (bits_per_second)
		rate.byte_time = spx_max((8 * SPX_SEC << SPX_BYTE_TIME_SHIFT) / bits_per_second, 1);
	rate.burst_time = spx_rate_time(&rate, burst);
	return rate;
}

u64 spx_rate_time(const struct spx_rate *rate, u64 bytes)
{
	spx_u128 time = (spx_u128)bytes * rate->byte_time >> SPX_BYTE_TIME_SHIFT;

	return time < SPX_MAX_TIME / 4 ? time : SPX_MAX_TIME / 4;
}

static u64 param_or(const u64 *params, unsigned int id, u64 automatic)
{
	return params[id] == SPX_AUTO ? automatic : params[id];
}

unsigned int spx_dscp_priority(const u64 *params, unsigned int dscp)
{
	if (params[SPX_PARAM_TRUST] == SPX_TRUST_DSCP)
		for (unsigned int priority = SPX_CLASSES; priority--;)
			if (params[SPX_PARAM_DSCP_MAP_FIRST + priority] & BIT_ULL(dscp))
				return priority;
	return params[SPX_PARAM_DEFAULT_PRIO];
}

struct spx_ramp_setting spx_ramp_setting(const u64 *params, unsigned int class)
{
	return (struct spx_ramp_setting){
		.min = param_or(params, SPX_PARAM_TC_ECN_MINS + class, params[SPX_PARAM_ECN_MIN]),
		.max = param_or(params, SPX_PARAM_TC_ECN_MAXES + class, params[SPX_PARAM_ECN_MAX]),
		.probability = param_or(params, SPX_PARAM_TC_ECN_PROBS + class,
					params[SPX_PARAM_ECN_PROB]),
	};
}

static void derive_dscps(struct spx_qos *qos)
{
	const u64 *params = qos->params;

	for (unsigned int priority = 0; priority < SPX_CLASSES; priority++) {
		u64 dscps = params[SPX_PARAM_DSCP_MAP_FIRST + priority];

		if (!dscps)
			continue;
		qos->dscp_of[priority] = spx_highest_bit(dscps);
		qos->trusts_dscp = params[SPX_PARAM_TRUST] == SPX_TRUST_DSCP;
	}
	qos->rewrites_dscp = qos->trusts_dscp && params[SPX_PARAM_DSCP_REWRITE];
	qos->plain_dscps = true;
	for (unsigned int dscp = 0; dscp < SPX_DSCPS; dscp++) {
		qos->priority_of[dscp] = spx_dscp_priority(params, dscp);
		qos->plain_dscps &= qos->priority_of[dscp] == dscp / 8;
	}
}

static struct spx_limit limit_of(u64 pool, u64 threshold, u32 automatic_alpha)
{
	struct spx_limit limit = { automatic_alpha, SPX_UNLIMITED, pool, true };

	if (threshold == SPX_AUTO)
		return limit;
	limit.automatic = false;
	limit.cells = spx_cells(threshold);
	limit.alpha = threshold > SPX_MAX_THRESHOLD ? SPX_UNLIMITED :
		      1U << (threshold + SPX_ALPHA_SHIFT - SPX_UNIT_THRESHOLD);
	return limit;
}

static u32 alpha_of(const struct spx_qos *qos, enum spx_param id)
{
	return (qos->params[id] << SPX_ALPHA_SHIFT) / SPX_ONE;
}

struct spx_limit spx_buffer_limit(const struct spx_qos *qos, unsigned int buffer)
{
	return limit_of(qos->params[SPX_PARAM_BUFFER_POOLS + buffer],
			qos->params[SPX_PARAM_BUFFER_THRESHOLDS + buffer],
			alpha_of(qos, SPX_PARAM_ALPHA));
}

static void derive_priorities(struct spx_qos *qos)
{
	const u64 *params = qos->params;
	u8 users[SPX_CLASSES] = {};
	unsigned int priority;

	qos->roce = params[SPX_PARAM_LOSSLESS_CLASSES];
	qos->lossless = params[SPX_PARAM_PFC] ? qos->roce : 0;
	for (priority = 0; priority < SPX_CLASSES; priority++) {
		unsigned int class = params[SPX_PARAM_PRIO_TCS + priority];
		unsigned int buffer = param_or(params, SPX_PARAM_PRIO_BUFFERS + priority, class);

		qos->class_of[priority] = class;
		qos->buffer_of[priority] = buffer;
		users[buffer] |= BIT(priority);
		qos->ingress[priority] = spx_buffer_limit(qos, buffer);
	}
	for (priority = 0; priority < SPX_CLASSES; priority++)
		qos->mates[priority] = users[qos->buffer_of[priority]];
	qos->roce_classes = spx_classes_of(qos, qos->roce);
}

static u32 ecn_cells(u64 bytes)
{
	return spx_div_up(spx_cells(bytes), ECN_STEP_CELLS) * ECN_STEP_CELLS;
}

static void derive_classes(struct spx_qos *qos)
{
	const u64 *params = qos->params;
	u64 heaviest = 1;
	unsigned int class;

	qos->strict = params[SPX_PARAM_STRICT_CLASSES];
	qos->marked = params[SPX_PARAM_ECN] ? params[SPX_PARAM_ECN_CLASSES] : 0;
	qos->dropped_early = params[SPX_PARAM_RED_CLASSES];
	for (class = 0; class < SPX_CLASSES; class++)
		if (!(qos->strict & BIT(class)))
			heaviest = spx_max(heaviest, params[SPX_PARAM_TC_WEIGHTS + class]);

	for (class = 0; class < SPX_CLASSES; class++) {
		u64 weight = spx_min(params[SPX_PARAM_TC_WEIGHTS + class], heaviest);
		struct spx_ramp_setting ramp = spx_ramp_setting(params, class);
		bool roce = qos->roce_classes & BIT(class);

		qos->quanta[class] = spx_max(MAX_QUANTUM * weight / heaviest, MIN_QUANTUM);
		qos->egress[class] =
			limit_of(params[SPX_PARAM_TC_POOLS + class],
				 params[SPX_PARAM_TC_THRESHOLDS + class],
				 alpha_of(qos, roce ? SPX_PARAM_ALPHA : SPX_PARAM_LOSSY_ALPHA));
		qos->ramps[class] = (struct spx_ramp){
			.min = ecn_cells(ramp.min),
			.max = ecn_cells(ramp.max),
			.odds = spx_odds(ramp.probability),
		};
	}
}

/* With less burst than a frame, a class would lose its credit while another is sending. */
static void derive_rate(struct spx_qos *qos, unsigned int index, u64 rate, u64 burst)
{
	qos->rates[index] = spx_rate_of(rate, spx_max(burst, SPX_MAX_FRAME));
	qos->shaped |= !!rate;
}

static void derive(struct spx_qos *qos)
{
	const u64 *params = qos->params;

	derive_dscps(qos);
	derive_priorities(qos);
	derive_classes(qos);
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		derive_rate(qos, class, params[SPX_PARAM_TC_MAXRATES + class],
			    params[SPX_PARAM_TC_BURSTS + class]);
	derive_rate(qos, SPX_CLASSES, params[SPX_PARAM_MAXRATE], params[SPX_PARAM_BURST]);
	for (unsigned int pool = 0; pool <= SPX_POOL_FLOOD; pool++) {
		qos->pools[pool] = limit_of(pool, params[SPX_PARAM_POOL_THRESHOLDS + pool],
					    SPX_UNLIMITED);
		qos->limits_pools |= pool != SPX_POOL_FLOOD && !qos->pools[pool].automatic;
	}
	qos->divided = qos->limits_pools;
	for (unsigned int i = 0; i < SPX_CLASSES; i++)
		qos->divided |= qos->mates[i] != BIT(i) || !qos->ingress[i].automatic ||
				!qos->egress[i].automatic ||
				qos->ingress[i].pool != SPX_POOL_INGRESS ||
				qos->egress[i].pool != SPX_POOL_EGRESS;
	qos->plain = !qos->divided && qos->class_of[SPX_DATA_CLASS] == SPX_DATA_CLASS &&
		     qos->buffer_of[SPX_DATA_CLASS] == SPX_DATA_CLASS &&
		     (qos->lossless & ~qos->dropped_early & BIT(SPX_DATA_CLASS));
}

u64 *spx_qos_draft(struct spx_fabric *fabric, const struct spx_qos *qos)
{
	if (qos)
		memcpy(fabric->draft, qos->params, sizeof(fabric->draft));
	else
		memset(fabric->draft, 0, sizeof(fabric->draft));
	return fabric->draft;
}

struct spx_qos *spx_qos_get(struct spx_fabric *fabric)
{
	struct spx_entry *entry;
	struct spx_qos *qos;
	u64 key = 0;

	for (unsigned int id = 0; id < __SPX_PARAM_COUNT; id++)
		key += spx_mix(fabric->draft[id] + BIT_ULL(48) * id);
	for (entry = spx_table_find(&fabric->qos, key); entry; entry = spx_table_next(entry)) {
		qos = container_of(entry, struct spx_qos, entry);
		if (!memcmp(qos->params, fabric->draft, sizeof(qos->params)))
			return spx_qos_share(qos);
	}

	qos = fabric->ops->alloc(sizeof(*qos));
	if (!qos)
		return NULL;
	memcpy(qos->params, fabric->draft, sizeof(qos->params));
	derive(qos);
	spx_table_add(fabric->ops, &fabric->qos, &qos->entry, key);
	return spx_qos_share(qos);
}

void spx_qos_put(struct spx_fabric *fabric, struct spx_qos *qos)
{
	if (!qos || --qos->users)
		return;
	spx_table_remove(&fabric->qos, &qos->entry);
	fabric->ops->free(qos);
}
