/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's parameters of priorities, queues and buffers, with what follows from
 * them. Ports that agree share one copy, which never changes.
 */
#ifndef SPX_MODEL_QOS_H
#define SPX_MODEL_QOS_H

#include "kernel/model/table.h"

#define SPX_DSCPS		64
#define SPX_UNLIMITED		U32_MAX
#define SPX_ALPHA_SHIFT		16
/* By default the priority is DSCP / 8. */
#define SPX_PLAIN_DSCPS(priority)	(0xffULL << 8 * (priority))

/* Where that puts RoCE, and its CNPs and probe replies */
#define SPX_DATA_CLASS		3
#define SPX_CONTROL_CLASS	6

/* How much a region may hold. */
struct spx_limit {
	u32 alpha;		/* in a dynamic pool */
	u32 cells;		/* in a static one */
	u8 pool;
	bool automatic;		/* then a packet is limited where it comes in or out, not both */
};

/* A class's own ECN ramp, or else its port's, in the parameters' units */
struct spx_ramp_setting {
	u64 min;
	u64 max;
	u64 probability;
};

struct spx_ramp {
	u32 min;		/* as @max, in cells */
	u32 max;
	u64 odds;
};

/* A token bucket, in time. */
struct spx_rate {
	u64 byte_time;		/* 0: no limit */
	u64 burst_time;
};

struct spx_qos {
	struct spx_entry entry;

	/* By priority */
	u8 class_of[SPX_CLASSES];
	u8 mates[SPX_CLASSES];		/* the priorities that have the same buffer */
	u8 buffer_of[SPX_CLASSES];
	u8 dscp_of[SPX_CLASSES];
	/* Masks of priorities */
	u8 lossless;			/* that pause and are paused */
	u8 roce;			/* that are lossless if PFC is on */
	/* Masks of traffic classes */
	u8 roce_classes;
	u8 strict;
	u8 marked;
	u8 dropped_early;

	bool plain_dscps;
	bool trusts_dscp;
	bool rewrites_dscp;
	bool limits_pools;		/* other than that of flooded packets */
	bool divided;			/* by pools or thresholds, or has mates */
	bool plain;			/* RoCE is lossless, in the default regions */
	bool shaped;
	u32 users;

	u8 priority_of[SPX_DSCPS];
	struct spx_limit ingress[SPX_CLASSES];		/* by priority */
	struct spx_limit egress[SPX_CLASSES];
	struct spx_ramp ramps[SPX_CLASSES];
	u16 quanta[SPX_CLASSES];
	struct spx_limit pools[SPX_POOL_FLOOD + 1];
	struct spx_rate rates[SPX_CLASSES + 1];		/* the last is the port's */
	u64 params[__SPX_PARAM_COUNT];			/* those that are not QoS are 0 */
};

/* The parameters of @qos, or zeros, to be edited for spx_qos_get(). */
u64 *spx_qos_draft(struct spx_fabric *fabric, const struct spx_qos *qos);
/* NULL if out of memory. */
struct spx_qos *spx_qos_get(struct spx_fabric *fabric);
/* Takes NULL. */
void spx_qos_put(struct spx_fabric *fabric, struct spx_qos *qos);

static inline struct spx_qos *spx_qos_share(struct spx_qos *qos)
{
	qos->users++;
	return qos;
}

/* The traffic classes that have any of @priorities. */
static inline unsigned int spx_classes_of(const struct spx_qos *qos, unsigned int priorities)
{
	unsigned int classes = 0;

	for (; priorities; priorities &= priorities - 1)
		classes |= BIT(qos->class_of[spx_lowest_bit(priorities)]);
	return classes;
}

/* These two take a port's parameters, by id. Of priorities that claim a DSCP, the highest wins. */
unsigned int spx_dscp_priority(const u64 *params, unsigned int dscp);
struct spx_ramp_setting spx_ramp_setting(const u64 *params, unsigned int class);

struct spx_limit spx_buffer_limit(const struct spx_qos *qos, unsigned int buffer);
struct spx_rate spx_rate_of(u64 bits_per_second, u64 burst);
u64 spx_rate_time(const struct spx_rate *rate, u64 bytes);

/* A time from before the clock wrapped is no debt. */
static inline u64 spx_debt(u64 paid_until, u64 now)
{
	return paid_until - now < SPX_MAX_TIME ? paid_until - now : 0;
}

#endif /* SPX_MODEL_QOS_H */
