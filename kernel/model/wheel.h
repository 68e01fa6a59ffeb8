/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clock, and the nodes that wait for it.
 *
 * Nothing crosses a cable in less than the lookahead, so for a step of that
 * length the nodes are independent, and each runs all its events while its state
 * is in the cache. Results therefore depend neither on the steps nor on which
 * node runs first.
 *
 * A node with events waits in the slot of its first, on a fine wheel or, if that
 * is over a turn away, on a coarse one.
 */
#ifndef SPX_MODEL_WHEEL_H
#define SPX_MODEL_WHEEL_H

#include "kernel/model/inbox.h"

#define SPX_SLOT		BIT_ULL(18)	/* 262 ns */
#define SPX_WINDOW		BIT_ULL(20)	/* 1.05 us: no step is longer */
#define SPX_MIN_LOOKAHEAD	(4 * SPX_NS)
#define SPX_WHEEL_SLOTS		4096
/* A coarse slot is a whole turn of the fine wheel, and is emptied as that turn begins. */
#define SPX_FINE_TURN		(SPX_WHEEL_SLOTS * SPX_SLOT)

struct spx_dial {
	u64 summary;			/* of the words of @map that are not 0 */
	u64 map[SPX_WHEEL_SLOTS / 64];
	struct spx_inbox *slots[SPX_WHEEL_SLOTS];
};

struct spx_wheel {
	u64 now;
	u64 base;		/* of keys */
	u64 bound;		/* the running node has no timer before this key; 0 if unknown */
	u64 end;		/* of the step, and between steps @now */
	u64 slot;		/* the start of the one that the step began in */
	struct spx_inbox *running;
	struct spx_inbox *open;	/* the rest of the slot that is being run */
	struct spx_dial fine;
	struct spx_dial coarse;
};

void spx_wheel_move(struct spx_wheel *wheel, struct spx_inbox *inbox, u64 due);
void spx_wheel_remove(struct spx_wheel *wheel, struct spx_inbox *inbox);

/* The start of the first slot that may have events. False if there is none. */
bool spx_wheel_next(const struct spx_wheel *wheel, u64 *slot);
/* Moves the clock to the first slot that has nodes. False if it gets to @until first. */
bool spx_wheel_skip(struct spx_wheel *wheel, u64 until);
void spx_wheel_finish(struct spx_wheel *wheel);

static inline unsigned int spx_slot_of(u64 time, u64 width)
{
	return time / width % SPX_WHEEL_SLOTS;
}

static inline void spx_dial_add(struct spx_dial *dial, unsigned int slot, struct spx_inbox *inbox)
{
	inbox->link = &dial->slots[slot];
	inbox->next = dial->slots[slot];
	dial->slots[slot] = inbox;
	if (inbox->next) {
		inbox->next->link = &inbox->next;
		return;
	}
	dial->map[slot / 64] |= BIT_ULL(slot % 64);
	dial->summary |= BIT_ULL(slot / 64);
}

static inline struct spx_inbox *spx_dial_take(struct spx_dial *dial, unsigned int slot)
{
	struct spx_inbox *chain = dial->slots[slot];

	dial->slots[slot] = NULL;
	dial->map[slot / 64] &= ~BIT_ULL(slot % 64);
	if (!dial->map[slot / 64])
		dial->summary &= ~BIT_ULL(slot / 64);
	return chain;
}

static __always_inline void spx_wheel_place(struct spx_wheel *wheel, struct spx_inbox *inbox,
					    u64 due)
{
	inbox->due = due;
	if (likely(due - wheel->slot < SPX_FINE_TURN))
		spx_dial_add(&wheel->fine, spx_slot_of(due, SPX_SLOT), inbox);
	else
		spx_dial_add(&wheel->coarse, spx_slot_of(due, SPX_FINE_TURN), inbox);
}

/* Begins a step that lasts until @end, or until the fine wheel has turned. */
static inline void spx_wheel_begin(struct spx_wheel *wheel, u64 end)
{
	wheel->end = spx_earlier(end, wheel->slot - wheel->slot % SPX_FINE_TURN + SPX_FINE_TURN);
}

static inline bool spx_wheel_has_nodes(const struct spx_wheel *wheel, u64 time)
{
	return wheel->fine.slots[spx_slot_of(time, SPX_SLOT)];
}

static __always_inline u64 spx_key(const struct spx_wheel *wheel, u64 time, unsigned int rank)
{
	return (time - wheel->base) * SPX_KEY_RANKS + rank;
}

static inline u64 spx_key_time(const struct spx_wheel *wheel, u64 key)
{
	return wheel->base + key / SPX_KEY_RANKS;
}

/* Puts a node that is not on the wheel where its first event belongs, if it has one. */
static __always_inline void spx_wheel_add(struct spx_wheel *wheel, struct spx_inbox *inbox)
{
	u64 due = inbox->timer_at;

	spx_inbox_settle(inbox);
	if (inbox->tree[1] != SPX_NO_KEY) {
		due = spx_key_time(wheel, inbox->tree[1]);
		if (inbox->timers)
			due = spx_earlier(due, inbox->timer_at);
	} else if (!inbox->timers) {
		return;
	}
	spx_wheel_place(wheel, inbox, spx_before(due, wheel->end) ? wheel->end : due);
}

/* Makes @open the nodes of the slot that has @time. There are some. */
static inline void spx_wheel_open(struct spx_wheel *wheel, u64 time)
{
	wheel->open = spx_dial_take(&wheel->fine, spx_slot_of(time, SPX_SLOT));
	wheel->open->link = &wheel->open;
}

/* The node has a new event. A running node is past its @due, and so stays where it is. */
static __always_inline void spx_wheel_expect(struct spx_wheel *wheel, struct spx_inbox *inbox,
					     u64 time)
{
	if (!inbox->link || spx_before(time, inbox->due))
		spx_wheel_move(wheel, inbox, time);
}

#endif /* SPX_MODEL_WHEEL_H */
