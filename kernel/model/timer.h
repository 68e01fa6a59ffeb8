/* SPDX-License-Identifier: GPL-2.0 */
/* Timers. Each node keeps its own in a pairing heap, which needs no memory but theirs. */
#ifndef SPX_MODEL_TIMER_H
#define SPX_MODEL_TIMER_H

#include "kernel/model/wheel.h"

/* Putting a timer off is free: it keeps its @time, and is moved when that comes. */
struct spx_timer {
	struct spx_timer **link;	/* what points here; NULL unless pending */
	u64 time;
	u64 deadline;
	struct spx_timer *child;
	struct spx_timer *next;
	struct spx_inbox *inbox;
	void (*fire)(struct spx_timer *timer);
	u32 order;			/* among the node's simultaneous ones */
};

void spx_timer_add(struct spx_wheel *wheel, struct spx_timer *timer);
void spx_timer_remove(struct spx_wheel *wheel, struct spx_timer *timer);

static inline bool spx_timer_pending(const struct spx_timer *timer)
{
	return timer->link;
}

static inline void spx_timer_stop(struct spx_wheel *wheel, struct spx_timer *timer)
{
	if (spx_timer_pending(timer))
		spx_timer_remove(wheel, timer);
}

static inline void spx_timer_start(struct spx_wheel *wheel, struct spx_timer *timer, u64 deadline)
{
	if (spx_before(deadline, wheel->now))
		deadline = wheel->now;
	timer->deadline = deadline;
	if (!spx_timer_pending(timer) || spx_before(deadline, timer->time))
		spx_timer_add(wheel, timer);
}

#endif /* SPX_MODEL_TIMER_H */
