// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/timer.h"

static inline void link_at(struct spx_timer **link, struct spx_timer *timer)
{
	*link = timer;
	if (timer)
		timer->link = link;
}

/* The later of two heaps becomes the first child of the other, which is returned. */
static inline struct spx_timer *meld(struct spx_timer *a, struct spx_timer *b)
{
	bool a_first = a->time == b->time ? a->order < b->order : spx_before(a->time, b->time);
	struct spx_timer *parent = a_first ? a : b, *child = a_first ? b : a;

	link_at(&child->next, parent->child);
	link_at(&parent->child, child);
	return parent;
}

/* Melding siblings in pairs first is what keeps the heap shallow. */
static struct spx_timer *meld_all(struct spx_timer *rest)
{
	struct spx_timer *pairs = NULL, *heap;

	while ((heap = rest)) {
		rest = heap->next ? heap->next->next : NULL;
		if (heap->next)
			heap = meld(heap, heap->next);
		heap->next = pairs;
		pairs = heap;
	}
	heap = pairs;
	for (pairs = heap->next; pairs; pairs = rest) {
		rest = pairs->next;
		heap = meld(heap, pairs);
	}
	return heap;
}

void spx_timer_remove(struct spx_wheel *wheel, struct spx_timer *timer)
{
	struct spx_inbox *inbox = timer->inbox;
	struct spx_timer *heir = timer->next;
	bool was_first = timer == inbox->timers;

	if (timer->child) {
		heir = meld_all(timer->child);
		link_at(&heir->next, timer->next);
	}
	link_at(timer->link, heir);
	timer->link = NULL;
	if (!was_first)
		return;
	if (heir)
		inbox->timer_at = heir->time;
	wheel->bound = 0;
	/* An idle fabric has nothing on the wheel. */
	if (inbox != wheel->running && !spx_before(inbox->due, wheel->end)) {
		spx_wheel_remove(wheel, inbox);
		spx_wheel_add(wheel, inbox);
	}
}

void spx_timer_add(struct spx_wheel *wheel, struct spx_timer *timer)
{
	struct spx_inbox *inbox = timer->inbox;

	spx_timer_stop(wheel, timer);
	timer->time = timer->deadline;
	timer->child = NULL;
	if (inbox->timers && meld(inbox->timers, timer) != timer)
		return;
	timer->next = NULL;
	link_at(&inbox->timers, timer);
	inbox->timer_at = timer->time;
	wheel->bound = 0;
	spx_wheel_expect(wheel, inbox, timer->time);
}
