// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the model against the wall clock. Whoever has the lock runs it in short
 * passes, and on leaving arranges for the thread to do the rest.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/sched/mm.h>
#include <linux/sched/rt.h>

#include "kernel/core/pace.h"

#define SPX_PASS_WORKS		64
/* The longest that a doorbell or the thread keeps the lock. */
#define SPX_STINT_NS		(200 * NSEC_PER_USEC)
/* An event this near is cheaper to spin for than to sleep for. */
#define SPX_SPIN_NS		(4 * NSEC_PER_USEC)
/*
 * How late the thread may wake. In an empty fabric only time-outs remain, most
 * of them stale, and they are not worth a timer for each doorbell.
 */
#define SPX_BUSY_SLACK_NS	(20 * NSEC_PER_USEC)
#define SPX_EMPTY_SLACK_NS	NSEC_PER_MSEC
/* The threads rest after a burst, so that together they take at most 7/8 of any CPU. */
#define SPX_BURST_NS		(2 * NSEC_PER_MSEC)
#define SPX_WORK_PER_REST	7

/* The wall time at which the threads will have rested for all their work on this CPU. */
static DEFINE_PER_CPU(u64, spx_rested_at);

static bool spx_thread_can_run(struct spx_core *core)
{
	return READ_ONCE(core->wanted) && !mutex_is_locked(&core->lock);
}

/*
 * Called after setting @wanted and after unlocking. Of two callers that race, at
 * least one sees the other's change, so a request is never lost, and the thread
 * stays asleep while someone else can serve it.
 */
static void spx_thread_wake(struct spx_core *core)
{
	smp_mb(); /* pairs with itself, and with the thread's wait */
	if (spx_thread_can_run(core) && waitqueue_active(&core->thread_wait)) /* see above */
		wake_up(&core->thread_wait);
}

void spx_engine_request(struct spx_core *core)
{
	WRITE_ONCE(core->wanted, true);
	spx_thread_wake(core);
}

static enum hrtimer_restart spx_engine_timer(struct hrtimer *timer)
{
	spx_engine_request(container_of(timer, struct spx_core, timer));
	return HRTIMER_NORESTART;
}

static void spx_work_add(struct spx_core *core, struct spx_work *work, struct list_head *list)
{
	unsigned long flags;

	spin_lock_irqsave(&core->work_lock, flags);
	if (list_empty(&work->entry))
		list_add_tail(&work->entry, list);
	spin_unlock_irqrestore(&core->work_lock, flags);
}

/* Runs up to @budget of what is on @list now. What these functions add waits for the next call. */
static void spx_work_run(struct spx_core *core, struct list_head *list, unsigned int budget)
{
	struct spx_work *work;
	LIST_HEAD(batch);

	if (list_empty(list))
		return;

	spin_lock_irq(&core->work_lock);
	list_splice_init(list, &batch);
	while (budget-- && (work = list_first_entry_or_null(&batch, struct spx_work, entry))) {
		list_del_init(&work->entry);
		spin_unlock_irq(&core->work_lock);
		work->func(work);
		spin_lock_irq(&core->work_lock);
	}
	if (!list_empty(&batch)) {
		list_splice(&batch, list);
		WRITE_ONCE(core->wanted, true);
	}
	spin_unlock_irq(&core->work_lock);
}

/* Gives the model the wall time since the last call. What it cannot use is lost. */
static void spx_engine_advance(struct spx_core *core)
{
	u64 wall = ktime_get_ns();
	u64 elapsed = wall - core->wall;
	u64 now;

	core->wall = wall;
	if (wall < core->stalled_until)
		return;

	elapsed = min(elapsed, SPX_MAX_TIME / SPX_NS);
	if (unlikely(core->pace)) {
		spx_pace_run(core->pace, elapsed);
		core->clock = spx_engine_now(core->fabric);
		return;
	}

	core->clock += elapsed * SPX_NS;
	spx_engine_run(core->fabric, core->clock, SPX_PASS_EVENTS);

	now = spx_engine_now(core->fabric);
	if (spx_before(now, core->clock))
		core->clock = now;
}

/* Ends a pass, or other work that may have woken a program. */
static void spx_engine_conclude(struct spx_core *core)
{
	spx_work_run(core, &core->deferred, UINT_MAX);
	if (unlikely(core->pace))
		spx_pace_review(core->pace);
}

static void spx_engine_pass(struct spx_core *core)
{
	if (READ_ONCE(core->wanted)) {
		/* A request that this pass misses stays set, for the next. */
		smp_store_mb(core->wanted, false);
	}

	spx_engine_advance(core);
	spx_work_run(core, &core->queued, SPX_PASS_WORKS);
	spx_engine_conclude(core);
}

/* Follows taking the lock. */
static void spx_engine_enter(struct spx_core *core)
{
	/* Reclaim must not wait for storage that is behind this fabric. */
	core->alloc_scope = memalloc_noio_save();
	spx_engine_pass(core);
}

/* The wall time from the start of the last pass until another is due. */
static u64 spx_engine_delay(struct spx_core *core)
{
	u64 until;

	if (READ_ONCE(core->wanted) || !list_empty(&core->deferred))
		return 0;
	if (core->wall < core->stalled_until)
		return core->stalled_until - core->wall;
	if (unlikely(core->pace))
		return spx_pace_delay(core->pace);
	if (!spx_engine_next(core->fabric, &until))
		return SPX_NEVER;
	return spx_before(core->clock, until) ? DIV_ROUND_UP(until - core->clock, SPX_NS) : 0;
}

static void spx_engine_set_timer(struct spx_core *core, u64 delay)
{
	struct spx_status_report status;
	u64 latest;

	spx_engine_status(core->fabric, &status);
	latest = core->wall + delay + (status.packets ? SPX_BUSY_SLACK_NS : SPX_EMPTY_SLACK_NS);
	if (core->timer_due > core->wall && core->timer_due <= latest)
		return;

	core->timer_due = latest;
	hrtimer_start(&core->timer, ns_to_ktime(latest), HRTIMER_MODE_ABS);
}

static void spx_engine_report_hold(struct spx_core *core)
{
	struct spx_status_report status;

	spx_engine_status(core->fabric, &status);
	WRITE_ONCE(core->held, status.held);
	if (status.held)
		wake_up_all(&core->held_wait);
}

/* Unlocks, and has the thread make a pass after @delay. */
static void spx_engine_leave(struct spx_core *core, u64 delay)
{
	if (delay <= SPX_SPIN_NS)
		WRITE_ONCE(core->wanted, true);
	else if (delay != SPX_NEVER)
		spx_engine_set_timer(core, delay);

	if (core->holder || core->held)
		spx_engine_report_hold(core);

	memalloc_noio_restore(core->alloc_scope);
	mutex_unlock(&core->lock);
	spx_thread_wake(core);
}

/* After a first pass: makes more while they are due, for one stint, and unlocks. */
static void spx_engine_finish_stint(struct spx_core *core)
{
	u64 end = core->wall + SPX_STINT_NS;
	u64 delay;

	for (;;) {
		delay = spx_engine_delay(core);
		if (delay > SPX_SPIN_NS || core->wall >= end || need_resched())
			break;
		spx_engine_pass(core);
	}
	spx_engine_leave(core, delay);
}

void spx_core_lock(struct spx_core *core)
{
	mutex_lock(&core->lock);
	spx_engine_enter(core);
}
EXPORT_SYMBOL_GPL(spx_core_lock);

void spx_core_unlock(struct spx_core *core)
{
	spx_engine_conclude(core);
	spx_engine_leave(core, spx_engine_delay(core));
}
EXPORT_SYMBOL_GPL(spx_core_unlock);

void spx_core_run_and_unlock(struct spx_core *core)
{
	spx_engine_conclude(core);
	spx_engine_finish_stint(core);
}

void spx_work_queue(struct spx_core *core, struct spx_work *work)
{
	spx_work_add(core, work, &core->queued);
	smp_wmb(); /* a pass that clears the request finds the work */
	spx_engine_request(core);
}
EXPORT_SYMBOL_GPL(spx_work_queue);

/* The request must be posted before its thread lets the clock go on, so this waits for the lock. */
static void spx_work_paced_doorbell(struct spx_core *core, struct spx_work *work, bool was_empty)
{
	spx_core_lock(core);
	if (core->pace)
		spx_pace_doorbell(core->pace, was_empty);
	work->func(work);
	spx_core_run_and_unlock(core);
}

static bool spx_caller_is_real_time(void)
{
	return current->prio < MAX_RT_PRIO;
}

/* Preempted with the lock, such a caller could keep the whole fabric waiting for seconds. */
static bool spx_caller_comes_last(void)
{
	return (task_nice(current) > 0 || current->policy == SCHED_IDLE) &&
	       !spx_caller_is_real_time();
}

void spx_work_doorbell(struct spx_core *core, struct spx_work *work, bool was_empty)
{
	if (unlikely(READ_ONCE(core->pace))) {
		spx_work_paced_doorbell(core, work, was_empty);
		return;
	}
	if (unlikely(spx_caller_comes_last()) || !mutex_trylock(&core->lock)) {
		spx_work_queue(core, work);
		return;
	}

	spx_engine_enter(core);
	work->func(work);
	spx_engine_finish_stint(core);
}
EXPORT_SYMBOL_GPL(spx_work_doorbell);

bool spx_work_hand_over(struct spx_core *core, struct spx_work *work, bool even_here)
{
	/* A real-time caller may go on to poll, and so keep the thread from running. */
	if (unlikely(READ_ONCE(core->pace)) || READ_ONCE(core->resting) ||
	    spx_caller_is_real_time() || num_online_cpus() == 1)
		return false;
	if (!even_here && task_cpu(core->thread) == raw_smp_processor_id())
		return false;
	spx_work_queue(core, work);
	return true;
}
EXPORT_SYMBOL_GPL(spx_work_hand_over);

void spx_work_defer(struct spx_core *core, struct spx_work *work)
{
	lockdep_assert_held(&core->lock);
	spx_work_add(core, work, &core->deferred);
}

void spx_work_cancel(struct spx_core *core, struct spx_work *work)
{
	unsigned long flags;

	lockdep_assert_held(&core->lock);
	spin_lock_irqsave(&core->work_lock, flags);
	list_del_init(&work->entry);
	spin_unlock_irqrestore(&core->work_lock, flags);
}
EXPORT_SYMBOL_GPL(spx_work_cancel);

/*
 * After working since @start, when this CPU's rest was to end at @owed. Others may have
 * worked here while the thread slept. A race with one only misjudges a stint.
 */
static void spx_thread_rest(struct spx_core *core, u64 start, u64 owed)
{
	u64 now = ktime_get_ns(), work = now - start;
	u64 rested_at = max(this_cpu_read(spx_rested_at),
			    max(owed, start) + work + work / SPX_WORK_PER_REST);
	unsigned long rest_us = (rested_at - now) / NSEC_PER_USEC;

	this_cpu_write(spx_rested_at, rested_at);
	if (rested_at - now <= SPX_BURST_NS / SPX_WORK_PER_REST)
		return;
	WRITE_ONCE(core->resting, true);
	usleep_range_state(rest_us, rest_us, TASK_IDLE);
	WRITE_ONCE(core->resting, false);
}

static int spx_engine_thread(void *data)
{
	struct spx_core *core = data;
	u64 start, owed;

	for (;;) {
		wait_event_idle(core->thread_wait,
				spx_thread_can_run(core) || kthread_should_stop());
		if (kthread_should_stop())
			return 0;
		if (!mutex_trylock(&core->lock))
			continue;

		start = ktime_get_ns();
		owed = this_cpu_read(spx_rested_at);
		spx_engine_enter(core);
		spx_engine_finish_stint(core);
		spx_thread_rest(core, start, owed);
		cond_resched();
	}
}

int spx_core_start(struct spx_core *core)
{
	mutex_init(&core->lock);
	spin_lock_init(&core->work_lock);
	INIT_LIST_HEAD(&core->queued);
	INIT_LIST_HEAD(&core->deferred);
	init_waitqueue_head(&core->thread_wait);
	init_waitqueue_head(&core->held_wait);
	hrtimer_init(&core->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	core->timer.function = spx_engine_timer;
	core->wall = ktime_get_ns();
	core->clock = spx_engine_now(core->fabric);

	core->thread = kthread_run(spx_engine_thread, core, "spx/%s", core->name);
	if (IS_ERR(core->thread))
		return PTR_ERR(core->thread);

	/* RDMA programs poll without sleeping, and would starve an ordinary thread. */
	sched_set_fifo_low(core->thread);
	return 0;
}

/* Nobody else can reach the fabric any more. */
void spx_core_stop(struct spx_core *core)
{
	kthread_stop(core->thread);
	hrtimer_cancel(&core->timer);
	mutex_destroy(&core->lock);
}
