// SPDX-License-Identifier: GPL-2.0
/* How far and how fast the clock moves while programs run on it. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timex.h>

#include "kernel/core/pace.h"

/*
 * In an empty fabric whose programs all sleep, they may be waiting for something
 * that we cannot see. So the clock starts slowly, and its speed is the time since
 * the last RDMA divided by this, up to the wall's.
 */
#define SPX_RAMP_NS		(3 * NSEC_PER_MSEC)
#define SPX_RAMP_STEP_NS	NSEC_PER_MSEC
/* Whatever programs do, packets get this far in this time, so that control traffic survives. */
#define SPX_STALL_STEP		(5 * SPX_US)
#define SPX_STALL_NS		(250 * NSEC_PER_MSEC)

atomic_t spx_any_pace __read_mostly;
EXPORT_SYMBOL_GPL(spx_any_pace);

static void spx_pace_publish(struct spx_pace *pace, u64 time)
{
	u64 passed = time - pace->time + pace->fraction;

	if (!spx_before(pace->time, time))
		return;
	pace->time = time;
	pace->fraction = passed % SPX_NS;
	WRITE_ONCE(pace->monotonic, pace->monotonic + passed / SPX_NS);
}

/* In picoseconds to the wall's nanosecond, times SPX_RAMP_NS. */
static u64 spx_ramp_speed(const struct spx_pace *pace, u64 time)
{
	u64 full = SPX_RAMP_NS * SPX_NS;

	return clamp(time - pace->stirred_at, full / pace->core->slowdown, full);
}

static u64 spx_ramp(const struct spx_pace *pace, u64 time, u64 elapsed_ns)
{
	while (elapsed_ns && time - pace->stirred_at < SPX_RAMP_NS * SPX_NS) {
		u64 step_ns = min_t(u64, elapsed_ns, SPX_RAMP_STEP_NS);

		time += step_ns * spx_ramp_speed(pace, time) / SPX_RAMP_NS;
		elapsed_ns -= step_ns;
	}
	return time + elapsed_ns * SPX_NS;
}

static u64 spx_pace_goal(const struct spx_pace *pace, const struct spx_status_report *status,
			 u64 elapsed_ns)
{
	if (pace->earned)
		return pace->limit;
	if (status->packets)
		return spx_earlier(pace->limit, status->now + elapsed_ns * SPX_NS);
	return spx_earlier(pace->limit, spx_ramp(pace, pace->time, elapsed_ns));
}

/* Runs the model one step at a time, and stops as soon as a thread may have been woken. */
void spx_pace_run(struct spx_pace *pace, u64 elapsed_ns)
{
	struct spx_core *core = pace->core;
	struct spx_status_report status;
	unsigned int events = 0;
	u64 goal;

	spx_engine_status(core->fabric, &status);
	goal = spx_pace_goal(pace, &status, elapsed_ns);

	while (spx_before(status.now, goal) && !status.held && !pace->interrupted &&
	       events < SPX_PASS_EVENTS) {
		bool had_packets = status.packets;
		u64 start = status.now;

		events += spx_engine_run(core->fabric, goal, 1);
		spx_engine_status(core->fabric, &status);
		if (had_packets || pace->anyone_awake)
			pace->awake += status.now - start;
		/* Deferred work delivers frames to Linux. */
		if (!list_empty(&core->deferred) || (had_packets && !status.packets))
			break;
	}

	if (spx_before(status.now, pace->time)) {
		spx_engine_run(core->fabric, pace->time, UINT_MAX);
		pace->awake += spx_engine_now(core->fabric) - status.now;
	}
	spx_pace_publish(pace, spx_engine_now(core->fabric));
}

/* The limit that working threads may set, which is @limit unless packets have waited too long. */
static u64 spx_pace_bound_stall(struct spx_pace *pace, u64 limit, bool stalling)
{
	u64 ticked_ns = atomic64_read(&pace->ticked_ns);
	bool overdue = ticked_ns - pace->stalled_ticked_ns >= SPX_STALL_NS;

	if (stalling && pace->time - pace->stalled_at < SPX_STALL_STEP)
		return overdue ? spx_later(limit, pace->stalled_at + SPX_STALL_STEP) : limit;

	pace->report.overruns += overdue;
	pace->stalled_at = pace->time;
	pace->stalled_ticked_ns = ticked_ns;
	return limit;
}

/* Decides what the next pass may do. Follows all that could have woken a thread. */
void spx_pace_review(struct spx_pace *pace)
{
	u64 waiters = pace->time + SPX_MAX_TIME, workers = waiters;
	bool working = false, timing = false, stalling;
	u64 quiet_ns = U64_MAX;
	struct spx_status_report status;
	struct spx_thread *thread;

	spx_threads_look(pace);
	pace->interrupted = false;
	pace->anyone_awake = false;
	list_for_each_entry(thread, &pace->threads, entry) {
		if (spx_thread_waits(thread)) {
			waiters = spx_earlier(waiters, thread->horizon);
			timing |= thread->state == SPX_THREAD_TIMING;
		} else if (thread->state != SPX_THREAD_ASLEEP) {
			pace->anyone_awake = true;
		}
		/* The drivers need a fabric that runs in order to leave it. */
		if (thread->state == SPX_THREAD_WORKING && !pace->core->dead) {
			workers = spx_earlier(workers, thread->horizon);
			quiet_ns = min(quiet_ns, thread->quiet_ns);
			working = true;
		}
	}

	spx_engine_status(pace->core->fabric, &status);
	stalling = working && status.packets && !status.held;
	pace->limit = spx_earlier(spx_pace_bound_stall(pace, workers, stalling), waiters);
	pace->earned = working || timing;
	if (pace->anyone_awake)
		spx_threads_sample(pace, stalling ? quiet_ns : U64_MAX);
}

/* The wall time until another pass is due, not counting those that ticks ask for. */
u64 spx_pace_delay(struct spx_pace *pace)
{
	struct spx_fabric *fabric = pace->core->fabric;
	struct spx_status_report status;
	u64 until, distance;

	spx_engine_status(fabric, &status);
	if (status.held)
		return SPX_NEVER;
	if (spx_before(status.now, pace->time))
		return 0;
	if (pace->earned)
		return spx_before(status.now, pace->limit) ? 0 : SPX_NEVER;

	until = spx_engine_next(fabric, &until) ? spx_earlier(until, pace->limit) : pace->limit;
	distance = spx_before(status.now, until) ? until - status.now : 0;
	if (distance >= SPX_MAX_TIME)
		return SPX_NEVER;
	if (status.packets || pace->time - pace->stirred_at >= SPX_RAMP_NS * SPX_NS)
		return DIV_ROUND_UP(distance, SPX_NS);

	distance = min(distance, SPX_RAMP_STEP_NS * SPX_NS);
	return min_t(u64, DIV_ROUND_UP(distance * SPX_RAMP_NS, spx_ramp_speed(pace, pace->time)),
		     SPX_RAMP_STEP_NS);
}

static void spx_pace_stir(struct spx_pace *pace)
{
	pace->stirred_at = pace->time;
	if (!pace->starting)
		pace->report.active += pace->awake;
	pace->starting = false;
	pace->awake = 0;
}

void spx_pace_doorbell(struct spx_pace *pace, bool queue_was_empty)
{
	struct spx_thread *thread = spx_thread_find(pace, current);

	if (!thread)
		return;

	spx_thread_enlist(pace, thread);
	if (queue_was_empty && thread->has_posted) {
		pace->report.software += pace->time -
					 spx_later(thread->busy_since, pace->software_until);
		pace->software_until = pace->time;
	}
	thread->has_posted = true;
	WRITE_ONCE(thread->heard, true);
	spx_thread_stir(pace, thread);
	spx_pace_stir(pace);
}

void spx_core_expect_rdma(struct spx_core *core)
{
	struct spx_thread *thread;
	struct task_struct *task;

	lockdep_assert_held(&core->lock);
	if (!core->pace)
		return;

	rcu_read_lock();
	for_each_thread(current, task) {
		thread = spx_thread_find(core->pace, task);
		if (thread)
			spx_thread_enlist(core->pace, thread);
	}
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(spx_core_expect_rdma);

void __spx_core_arrival(struct spx_core *core, const struct task_struct *owner)
{
	struct spx_pace *pace = core->pace;
	struct spx_thread *thread;
	bool found = false;
	u64 now;

	lockdep_assert_held(&core->lock);
	if (!pace || !owner)
		return;

	now = spx_engine_now(core->fabric);
	list_for_each_entry(thread, &pace->threads, entry) {
		if (thread->task->signal != owner->signal)
			continue;
		/* Later arrivals join the first one, until the model has caught up. */
		if (!spx_before(now, pace->time))
			spx_pace_publish(pace, now + SPX_REACTION);
		spx_thread_stir(pace, thread);
		found = true;
	}
	if (!found)
		return;

	smp_wmb(); /* whoever sees the arrival reads the new time */
	pace->interrupted = true;
	spx_pace_stir(pace);
}
EXPORT_SYMBOL_GPL(__spx_core_arrival);

/* Programs' clocks start from the kernel's. */
static void spx_pace_begin(struct spx_pace *pace, struct spx_core *core)
{
	ktime_t now = ktime_get();

	pace->epoch.tsc = get_cycles();
#ifdef CONFIG_X86
	pace->epoch.tsc_khz = tsc_khz;
#endif
	pace->epoch.monotonic = now;
	pace->epoch.realtime = ktime_mono_to_real(now);
	pace->epoch.boottime = ktime_mono_to_any(now, TK_OFFS_BOOT);
	pace->epoch.tai = ktime_mono_to_any(now, TK_OFFS_TAI);

	pace->core = core;
	pace->monotonic = now;
	pace->time = spx_engine_now(core->fabric);
	pace->stirred_at = pace->time - SPX_SILENCE_NS * SPX_NS;
	pace->software_until = pace->time;
	pace->starting = true;
	WRITE_ONCE(core->pace, pace);
	spx_engine_short_steps(core->fabric, true);
}

static struct spx_pace *spx_pace_alloc(void)
{
	struct spx_pace *pace = kzalloc(sizeof(*pace), GFP_KERNEL);

	if (pace && !spx_threads_init(pace))
		return pace;
	kfree(pace);
	return NULL;
}

/* NULL for want of memory. The caller keeps a reference to @core. */
struct spx_pace *spx_pace_get(struct spx_core *core)
{
	struct spx_pace *pace;

	atomic_inc(&spx_any_pace);
	spx_core_lock(core);
	pace = core->pace ?: spx_pace_alloc();
	if (pace && !pace->files++)
		spx_pace_begin(pace, core);
	spx_core_unlock(core);

	if (!pace)
		atomic_dec(&spx_any_pace);
	return pace;
}

void spx_pace_put(struct spx_pace *pace)
{
	struct spx_core *core = pace->core;
	bool last;

	spx_core_lock(core);
	last = !--pace->files;
	if (last) {
		WRITE_ONCE(core->pace, NULL);
		spx_engine_short_steps(core->fabric, false);
	}
	spx_core_unlock(core);
	atomic_dec(&spx_any_pace);

	if (last) {
		spx_threads_destroy(pace);
		kfree(pace);
	}
}
