/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A switch's shared buffer and queues, as its driver reads them. Parameters set them.
 *
 * A packet's priority gives it a headroom buffer where it comes in, and a traffic
 * class where it goes out. Each of those two regions is bound to a pool, and each
 * port has a threshold of its own in each pool. Flooded and mirrored packets share
 * their class's queue, but count as class 8 to 15, in SPX_POOL_FLOOD.
 */
#ifndef SPX_MODEL_BUFFER_H
#define SPX_MODEL_BUFFER_H

#include "kernel/model/model.h"

#define SPX_CELL		192
/* In a dynamic pool a threshold t allows 2^(t - 10) times its free part. In a static one, bytes. */
#define SPX_MIN_THRESHOLD	3
#define SPX_UNIT_THRESHOLD	10
#define SPX_MAX_THRESHOLD	16

enum spx_region_kind {
	SPX_REGION_BUFFER,	/* index 0 to 7 */
	SPX_REGION_CLASS,	/* 0 to 15 */
	SPX_REGION_POOL,	/* the port's share of enum spx_pool_id */
};

struct spx_region_report {
	u64 bytes;
	u64 peak;
	u64 threshold;		/* the nearest, where the parameter is `auto` */
	u8 pool;
};

struct spx_pool_report {
	u64 bytes;
	u64 peak;
	u64 size;
	bool is_static;
};

/* With @port NULL: the CPU's port, which a trapped frame passes through in no time. */
void spx_region_describe(const struct spx_node *node, const struct spx_port *port,
			 enum spx_region_kind kind, unsigned int index,
			 struct spx_region_report *report);
void spx_pool_describe(const struct spx_node *node, unsigned int pool,
		       struct spx_pool_report *report);
void spx_buffer_clear_peaks(struct spx_node *node);

/* The rest are for a host's ports too. */

struct spx_pfc_report {
	u8 buffer_of[SPX_CLASSES];	/* by priority, with `auto` worked out */
	u64 buffer_bytes[SPX_CLASSES];	/* 0 for one that no priority uses */
	u64 mirror_bytes;		/* set aside while the port has an egress mirror */
	/* Masks of priorities: */
	u8 pausing;			/* the peer is to hold them back */
	u8 paused;
	u8 stormed;			/* the watchdog drops them */
};

void spx_pfc_describe(const struct spx_port *port, struct spx_pfc_report *report);

#endif /* SPX_MODEL_BUFFER_H */
