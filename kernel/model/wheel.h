/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event queue: a timing wheel of ticks for the next 16 us, and a coarse one
 * for later.
 *
 * Nothing crosses a cable in less than a tick, so within a tick the nodes are
 * independent. Only each node's own events are sorted, by time and then by
 * @order, and results do not depend on which node runs first.
 */
#ifndef SPX_MODEL_WHEEL_H
#define SPX_MODEL_WHEEL_H

#include "kernel/model/model.h"

#define SPX_TICK_SHIFT		12
#define SPX_TICK		BIT_ULL(SPX_TICK_SHIFT)
#define SPX_SLOTS		4096
#define SPX_HORIZON		(SPX_SLOTS * SPX_TICK)
#define SPX_CHUNK_EVENTS	30

/* What an event is, and its rank among a node's simultaneous ones. */
#define SPX_ORDER_TRANSMIT	0			/* plus the port */
#define SPX_ORDER_ARRIVAL	SPX_MAX_SWITCH_PORTS	/* plus the port */
#define SPX_ORDER_LOOPBACK	(2 * SPX_MAX_SWITCH_PORTS)	/* plus the port */
#define SPX_ORDER_TIMER		(3 * SPX_MAX_SWITCH_PORTS)	/* plus a serial number */

struct spx_event {
	u64 time;
	struct spx_event *next;
	struct spx_event **link;	/* what points here; NULL unless pending */
	u32 node;
	u32 order;
};

/* Arrays, so that a tick's events can be fetched from memory all at once. */
struct spx_chunk {
	struct spx_chunk *next;
	u32 count;
	struct spx_event *events[SPX_CHUNK_EVENTS];
};

struct spx_slot {
	struct spx_event *chain;	/* the first event, and any that found no chunk */
	struct spx_chunk *chunks;
};

struct spx_slot_map {
	u64 summary;
	u64 words[SPX_SLOTS / 64];
};

struct spx_wheel {
	u64 now;
	u64 base;		/* the start of the tick that runs, or runs next */
	u64 open;		/* how much from @base has left its slot: a tick or 0 */
	u64 cascade_at;		/* when a far bucket must next be looked at */
	const struct spx_fabric_ops *ops;
	struct spx_chunk *spare;
	struct spx_event **due;	/* the running tick's sorted events, by node */
	u32 *active;		/* the nodes that have any */
	u32 due_capacity;
	u32 active_capacity;
	struct spx_slot_map near_map;
	struct spx_slot_map far_map;
	struct spx_slot near[SPX_SLOTS];
	struct spx_event *far[SPX_SLOTS];
};

/* Putting a timer off is free: its event stays, and is moved when it comes up. */
struct spx_timer {
	struct spx_event event;
	u64 deadline;
	void (*fire)(struct spx_timer *timer);
};

int spx_wheel_reserve(struct spx_wheel *wheel, u32 nodes);
void spx_wheel_destroy(struct spx_wheel *wheel);
void spx_wheel_add_slow(struct spx_wheel *wheel, struct spx_event *event);
void spx_wheel_remove(struct spx_wheel *wheel, struct spx_event *event);

/* No event lies before *@time, a tick's start. False if there is none at all. */
bool spx_wheel_next(const struct spx_wheel *wheel, u64 *time);
/*
 * Moves to the next tick before @until that has events, sorts them into @due,
 * and returns how many nodes are @active. If there is none, moves to @until
 * and returns 0.
 */
u32 spx_wheel_open_tick(struct spx_wheel *wheel, u64 until);

static inline void spx_wheel_close_tick(struct spx_wheel *wheel)
{
	wheel->open = 0;
	wheel->base += SPX_TICK;
	wheel->now = wheel->base;
}

static inline u64 spx_tick_up(u64 time)
{
	return (time + SPX_TICK - 1) & ~(SPX_TICK - 1);
}

static inline void spx_slot_map_set(struct spx_slot_map *map, unsigned int slot)
{
	map->words[slot / 64] |= BIT_ULL(slot % 64);
	map->summary |= BIT_ULL(slot / 64);
}

/* @time is not in the past, and for another node than the running one, a tick ahead. */
static inline void spx_wheel_add(struct spx_wheel *wheel, struct spx_event *event, u64 time)
{
	unsigned int index = (time >> SPX_TICK_SHIFT) % SPX_SLOTS;
	struct spx_slot *slot = &wheel->near[index];
	struct spx_chunk *chunk = slot->chunks;
	u64 ahead = time - wheel->base;
	struct spx_event **link;

	event->time = time;
	if (unlikely(ahead < wheel->open || ahead >= SPX_HORIZON)) {
		spx_wheel_add_slow(wheel, event);
		return;
	}
	if (!slot->chain) {
		link = &slot->chain;
		spx_slot_map_set(&wheel->near_map, index);
	} else if (likely(chunk && chunk->count < SPX_CHUNK_EVENTS)) {
		link = &chunk->events[chunk->count++];
	} else {
		spx_wheel_add_slow(wheel, event);
		return;
	}
	event->next = NULL;
	event->link = link;
	*link = event;
}

static inline bool spx_timer_pending(const struct spx_timer *timer)
{
	return timer->event.link;
}

static inline void spx_timer_stop(struct spx_wheel *wheel, struct spx_timer *timer)
{
	if (spx_timer_pending(timer))
		spx_wheel_remove(wheel, &timer->event);
}

static inline void spx_timer_start(struct spx_wheel *wheel, struct spx_timer *timer, u64 deadline)
{
	if (spx_before(deadline, wheel->now))
		deadline = wheel->now;
	timer->deadline = deadline;
	if (spx_timer_pending(timer)) {
		if (!spx_before(deadline, timer->event.time))
			return;
		spx_wheel_remove(wheel, &timer->event);
	}
	spx_wheel_add(wheel, &timer->event, deadline);
}

#endif /* SPX_MODEL_WHEEL_H */
