/* SPDX-License-Identifier: GPL-2.0 */
/* Longest-prefix match, and the groups of next hops that it leads to. */
#ifndef SPX_MODEL_FIB_H
#define SPX_MODEL_FIB_H

#include "kernel/model/forward.h"
#include "kernel/model/table.h"

struct spx_hop {
	struct spx_ip gateway;
	union {
		struct {
			u32 running_total;	/* of the weights, through this hop */
			u32 as_wide;	/* where in @ports the hops with no less weight are */
		};
		u64 packets;	/* of a bucket, since they were last taken */
	};
	u16 interface;
	u16 weight;
	bool used;		/* of a bucket */
};

/* Where a route leads. Routes that agree share one. */
struct spx_group {
	struct spx_entry entry;
	u32 users;
	u32 total_weight;
	u16 count;
	u8 action;
	bool uniform;
	bool direct;		/* all hops are ports' own interfaces, and may be reordered */
	bool resilient;
	u8 words;		/* in each bitmap; a split adds ports later */
	u64 *ports;		/* bitmaps, one per weight; NULL if a port repeats */
	struct spx_hop hops[];	/* by interface, or by bucket */
};

/*
 * A route's target is one word: 0 for no route, or the address of its group. Most
 * routes of a large fabric lead down one port, and need no group. Theirs has this
 * bit, with the port and the IPv4 gateway (0 for none) above it.
 */
#define SPX_FIB_LONE_HOP	1

static inline u64 spx_lone_hop(u16 port, u32 gateway)
{
	return (u64)gateway << 32 | (u64)port << 16 | SPX_FIB_LONE_HOP;
}

static inline u16 spx_lone_port(u64 target)
{
	return target >> 16;
}

static inline u32 spx_lone_gateway(u64 target)
{
	return target >> 32;
}

/* NULL if it has none. */
static inline struct spx_group *spx_group_of(u64 target)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return target & SPX_FIB_LONE_HOP ? NULL : (struct spx_group *)target;
}

/* A node of a trie in which no node has a lone child and no route. */
struct spx_prefix {
	spx_u128 first;
	struct spx_prefix *parent;
	struct spx_prefix *children[2];
	u64 target;
	u64 cover;		/* while flattening: its own target, or the nearest above */
	u8 length;		/* of 128 bits, for IPv4 too */
};

/* A row of address ranges of one size, such as a spine's leaves or a leaf's hosts */
struct spx_span {
	struct spx_ip first;
	u32 stride;		/* the size; 0 for a single range, which may have any */
	u32 target;		/* the index of its first range's */
};

/* While the trie keeps still, it is flattened into spans. A Clos switch has a handful. */
struct spx_fib {
	struct spx_span *spans;
	u64 *targets;			/* by range; in the allocation of @spans */
	u32 span_count;			/* 0 after a change */
	bool wide;			/* some span starts beyond 2^64 */
	u32 target_count;
	u32 route_count;
	u32 walks;			/* lookups in the trie since the change */
	struct spx_prefix *root;
};

u64 spx_fib_get(struct spx_fib *fib, spx_u128 first, unsigned int length);
/* Replaces any target that the prefix had. False if out of memory. */
bool spx_fib_set(const struct spx_fabric_ops *ops, struct spx_fib *fib, spx_u128 first,
		 unsigned int length, u64 target);
/* These return the target that they took out, or 0. */
u64 spx_fib_remove(const struct spx_fabric_ops *ops, struct spx_fib *fib, spx_u128 first,
		   unsigned int length);
u64 spx_fib_remove_any(const struct spx_fabric_ops *ops, struct spx_fib *fib);
/* Makes the spans now. Without memory, or routes, there are still none. */
void spx_fib_flatten(const struct spx_fabric_ops *ops, struct spx_fib *fib);
/* Looks up in the trie, for a table without spans. */
u64 spx_fib_walk(const struct spx_fabric_ops *ops, struct spx_fib *fib, spx_u128 address);

static inline spx_u128 spx_ip_number(struct spx_ip ip)
{
	return (spx_u128)ip.high << 64 | ip.low;
}

static inline spx_u128 spx_host_bits(unsigned int length)
{
	return length < 128 ? ~(spx_u128)0 >> length : 0;
}

/* Only for a table with spans */
static inline u64 spx_fib_lookup(const struct spx_fib *fib, struct spx_ip ip)
{
	const struct spx_span *span = fib->spans;
	u32 count;

	if (likely(!fib->wide && !ip.high))
		for (count = fib->span_count; count > 1; count -= count / 2)
			span += span[count / 2].first.low <= ip.low ? count / 2 : 0;
	else
		for (count = fib->span_count; count > 1; count -= count / 2)
			span += spx_ip_number(span[count / 2].first) <= spx_ip_number(ip) ?
				count / 2 : 0;
	return fib->targets[span->target +
			    (span->stride ? (u32)(ip.low - span->first.low) / span->stride : 0)];
}

#endif /* SPX_MODEL_FIB_H */
