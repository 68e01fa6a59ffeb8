/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A node's events. They run by time; simultaneous ones in this order: transmissions
 * by port, arrivals by port, timers by age.
 *
 * A port has at most one transmission due, and a cable delivers in the order of sending.
 * So each port has just two events that can be next, and these play a tournament: no
 * event needs memory of its own, and none is ever sorted. Timers are in a heap.
 */
#ifndef SPX_MODEL_INBOX_H
#define SPX_MODEL_INBOX_H

#include "kernel/model/model.h"

/* A key is a time since the wheel's @base, with a rank among simultaneous events below it. */
#define SPX_KEY_ARRIVAL		SPX_MAX_SWITCH_PORTS	/* plus the port, as for a transmission */
#define SPX_KEY_RANKS		(2ULL * SPX_MAX_SWITCH_PORTS)
#define SPX_NO_KEY		(~0ULL)

struct spx_packet;
struct spx_timer;

struct spx_inbox {
	/* On the wheel */
	u64 due;			/* no event is sooner */
	struct spx_inbox *next;
	struct spx_inbox **link;	/* what points here; NULL if it has no events */

	/* Entry i is the least of 2i and 2i + 1. The leaves are the ports' events. */
	u64 *tree;
	struct spx_packet **heads;	/* by port, the first packet on its way in */
	struct spx_timer *timers;
	u64 timer_at;			/* of the first, if there is one */
	u16 width;			/* ports that there is room for: a power of two */
	u16 news;			/* see spx_inbox_announce() */
	u32 events;			/* in its last step */
};

/* Makes room for @ports. False if out of memory. */
bool spx_inbox_reserve(const struct spx_fabric_ops *ops, struct spx_inbox *inbox,
		       unsigned int ports);
/* Counts the keys from a base that is @later. */
void spx_inbox_rebase(struct spx_inbox *inbox, u64 later);

static inline size_t spx_inbox_leaf(const struct spx_inbox *inbox, size_t port, bool arrival)
{
	return 2 * (inbox->width + port) + arrival;
}

static __always_inline void spx_tree_set(u64 *tree, size_t index, u64 key)
{
	tree[index] = key;
	do {
		index ^= 1;
		key = spx_min(key, tree[index]);
		index /= 2;
		tree[index] = key;
	} while (index > 1);
}

static inline u16 *spx_inbox_news(const struct spx_inbox *inbox)
{
	return (u16 *)(inbox->heads + inbox->width);
}

/*
 * Gives an empty cable its first packet. The tree may be far from the sender's cache, so
 * only the leaf is written, and the node itself plays the matches: see spx_inbox_settle().
 */
static inline void spx_inbox_announce(struct spx_inbox *inbox, unsigned int port,
				      struct spx_packet *packet, u64 key)
{
	inbox->heads[port] = packet;
	inbox->tree[spx_inbox_leaf(inbox, port, true)] = key;
	spx_inbox_news(inbox)[inbox->news++] = port;
}

static __always_inline void spx_inbox_settle(struct spx_inbox *inbox)
{
	for (unsigned int i = 0; i < inbox->news; i++) {
		size_t leaf = spx_inbox_leaf(inbox, spx_inbox_news(inbox)[i], true);

		spx_tree_set(inbox->tree, leaf, inbox->tree[leaf]);
	}
	inbox->news = 0;
}

#endif /* SPX_MODEL_INBOX_H */
