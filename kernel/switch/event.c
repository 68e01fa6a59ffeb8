// SPDX-License-Identifier: GPL-2.0
/* Carries changes from Linux's notifiers, which cannot sleep, to the engine. */
#include <linux/slab.h>

#include "kernel/switch/switch.h"

/* In one pass of the engine, so that a burst of routes does not stall traffic. */
#define SPX_EVENT_BUDGET	32

static void spx_event_free(struct spx_event *event)
{
	if (event->release)
		event->release(event);
	kfree(event);
}

static struct spx_event *spx_events_take(struct spx_events *events)
{
	struct spx_event *event;

	spin_lock_bh(&events->lock);
	event = list_first_entry_or_null(&events->list, struct spx_event, entry);
	if (event)
		list_del(&event->entry);
	spin_unlock_bh(&events->lock);
	return event;
}

static void spx_events_apply(struct spx_work *work)
{
	struct spx_swdev *sw = container_of(work, struct spx_swdev, events.work);
	struct spx_events *events = &sw->events;

	if (READ_ONCE(events->lost))
		spx_router_fail(sw, "out of memory");

	for (unsigned int i = 0; i < SPX_EVENT_BUDGET; i++) {
		struct spx_event *event = spx_events_take(events);

		if (!event)
			return;
		event->apply(sw, event);
		spx_event_free(event);
		events->applied++;
	}
	spx_work_queue(sw->sdev->core, work);
}

/* A change was lost for want of memory, so offload ends. */
void spx_events_lose(struct spx_swdev *sw)
{
	struct spx_events *events = &sw->events;

	spin_lock_bh(&events->lock);
	WRITE_ONCE(events->lost, true);
	if (!events->closed)
		spx_work_queue(sw->sdev->core, &events->work);
	spin_unlock_bh(&events->lock);
}

/* Zeroed room for an event, or for what it carries. On failure, offload ends. */
void *spx_event_alloc(struct spx_swdev *sw, size_t size)
{
	void *event = kzalloc(size, GFP_ATOMIC | __GFP_NOWARN);

	if (!event)
		spx_events_lose(sw);
	return event;
}

void spx_event_queue(struct spx_swdev *sw, struct spx_event *event)
{
	struct spx_events *events = &sw->events;

	spin_lock_bh(&events->lock);
	if (events->closed) {
		spx_event_free(event);
	} else {
		list_add_tail(&event->entry, &events->list);
		WRITE_ONCE(events->added, events->added + 1);
		spx_work_queue(sw->sdev->core, &events->work);
	}
	spin_unlock_bh(&events->lock);
}

/* Applies the events so far. Later ones do not prolong it. */
void spx_events_flush(struct spx_swdev *sw)
{
	struct spx_events *events = &sw->events;
	unsigned long target = READ_ONCE(events->added);
	bool done;

	do {
		spx_core_lock(sw->sdev->core);
		spx_events_apply(&events->work);
		done = events->applied >= target;
		spx_core_unlock(sw->sdev->core);
		cond_resched();
	} while (!done);
}

void spx_events_open(struct spx_swdev *sw)
{
	spin_lock_init(&sw->events.lock);
	INIT_LIST_HEAD(&sw->events.list);
	spx_work_init(&sw->events.work, spx_events_apply);
}

/* Discards the events that wait, and all that come. */
void spx_events_close(struct spx_swdev *sw)
{
	struct spx_events *events = &sw->events;
	struct spx_event *event;

	spin_lock_bh(&events->lock);
	events->closed = true;
	spin_unlock_bh(&events->lock);

	spx_core_lock(sw->sdev->core);
	spx_work_cancel(sw->sdev->core, &events->work);
	while ((event = spx_events_take(events)))
		spx_event_free(event);
	spx_core_unlock(sw->sdev->core);
}
