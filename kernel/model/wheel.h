/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event queue.
 *
 * Nothing crosses a cable in less than the lookahead, so for a step of that
 * length the nodes are independent, and each runs all its events while its state
 * is in the cache. A node's own events run by time and then by @order. Results
 * therefore depend neither on the steps nor on which node runs first.
 *
 * Time is cut into windows, which no step crosses. An event of the next few
 * windows waits in its node's inbox, unsorted. A later one waits on a wheel of
 * windows, and one later still on a coarser wheel.
 */
#ifndef SPX_MODEL_WHEEL_H
#define SPX_MODEL_WHEEL_H

#include "kernel/model/model.h"

#define SPX_WINDOW		BIT_ULL(18)	/* 262 ns */
#define SPX_MIN_LOOKAHEAD	(4 * SPX_NS)
#define SPX_INBOX_WINDOWS	8
#define SPX_BINS		256		/* that sort one window */
#define SPX_WHEEL_SLOTS		4096
#define SPX_CHUNK_EVENTS	14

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

/* Arrays, so that a node's events can be fetched from memory all at once. */
struct spx_chunk {
	struct spx_chunk *next;
	u32 count;
	struct spx_event *events[SPX_CHUNK_EVENTS];
};

/* A node's events of one window. */
struct spx_tray {
	struct spx_chunk *chunks;
	struct spx_event *chain;	/* those that found no memory for a chunk */
	struct spx_tray *next;		/* among the window's trays that are in use */
	bool listed;
};

struct spx_inbox {
	struct spx_tray trays[SPX_INBOX_WINDOWS];
};

struct spx_dial {
	u64 summary;			/* of the words of @map that are not 0 */
	u64 map[SPX_WHEEL_SLOTS / 64];
	struct spx_event *slots[SPX_WHEEL_SLOTS];
};

struct spx_wheel {
	u64 now;
	u64 window;		/* the start of the present one */
	u64 sorted;		/* how much of it, for the running node, is in @bins */
	struct spx_inbox **inboxes;	/* by node */
	struct spx_chunk *spare;
	const struct spx_fabric_ops *ops;
	u32 inbox_capacity;
	struct spx_tray *first[SPX_INBOX_WINDOWS];
	struct spx_tray *last[SPX_INBOX_WINDOWS];
	u64 bin_map[SPX_BINS / 64];
	struct spx_event *bins[SPX_BINS];
	struct spx_dial fine;
	struct spx_dial coarse;
};

/* Putting a timer off is free: its event stays, and is moved when it comes up. */
struct spx_timer {
	struct spx_event event;
	u64 deadline;
	void (*fire)(struct spx_timer *timer);
};

int spx_wheel_add_node(struct spx_wheel *wheel, u32 node, struct spx_inbox *inbox);
/* The node has no events left. */
void spx_wheel_remove_node(struct spx_wheel *wheel, u32 node);
void spx_wheel_destroy(struct spx_wheel *wheel);
void spx_wheel_add_slow(struct spx_wheel *wheel, struct spx_event *event);
void spx_wheel_remove(struct spx_wheel *wheel, struct spx_event *event);

/* The start of the first window that may have events. False if there is none. */
bool spx_wheel_next(const struct spx_wheel *wheel, u64 *window);
/*
 * Moves the clock to the first time before @until at which a window has events,
 * and takes that window's trays. If there is none, moves it to @until.
 */
struct spx_tray *spx_wheel_open(struct spx_wheel *wheel, u64 until);
/* Sorts the tray's events before @end into the bins, and returns the next tray. */
struct spx_tray *spx_wheel_sort(struct spx_wheel *wheel, struct spx_tray *tray, u64 end);
/* All trays have been run up to @end. */
void spx_wheel_close(struct spx_wheel *wheel, u64 end);

static inline unsigned int spx_tray_of(u64 time)
{
	return time / SPX_WINDOW % SPX_INBOX_WINDOWS;
}

static inline unsigned int spx_bin_of(u64 time)
{
	return time / (SPX_WINDOW / SPX_BINS) % SPX_BINS;
}

static inline void spx_wheel_bin(struct spx_wheel *wheel, struct spx_event *event)
{
	unsigned int bin = spx_bin_of(event->time);
	struct spx_event **link = &wheel->bins[bin], *other;

	while ((other = *link) && (other->time < event->time ||
				   (other->time == event->time && other->order < event->order)))
		link = &other->next;
	event->next = other;
	event->link = link;
	*link = event;
	wheel->bin_map[bin / 64] |= BIT_ULL(bin % 64);
}

/* @time is not in the past, and for another node than the running one, a lookahead away. */
static inline void spx_wheel_add(struct spx_wheel *wheel, struct spx_event *event, u64 time)
{
	u64 ahead = time - wheel->window;
	struct spx_chunk *chunk;

	event->time = time;
	if (ahead < wheel->sorted) {
		spx_wheel_bin(wheel, event);
		return;
	}
	chunk = wheel->inboxes[event->node]->trays[spx_tray_of(time)].chunks;
	if (unlikely(ahead >= SPX_INBOX_WINDOWS * SPX_WINDOW || !chunk ||
		     chunk->count == SPX_CHUNK_EVENTS)) {
		spx_wheel_add_slow(wheel, event);
		return;
	}
	event->next = NULL;
	event->link = &chunk->events[chunk->count++];
	*event->link = event;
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
