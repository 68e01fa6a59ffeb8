// SPDX-License-Identifier: GPL-2.0
/*
 * The threads that run on a fabric's time: whether they are awake, and how much
 * CPU they have had. The scheduler's accounting will not do for that, because in
 * a guest it may include what the hypervisor took. So we count the interrupts
 * that find a thread running. However long a CPU was away, that is one sample.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "kernel/core/pace.h"

#define SPX_MIN_TICK_NS		(20 * NSEC_PER_USEC)
#define SPX_MAX_TICK_NS		(400 * NSEC_PER_USEC)
#define SPX_TICK_RANGE		16	/* the longest tick, in shortest ones */
#define SPX_TICK_PRECISION	4
/* The clock no longer waits for a thread that has had no CPU for this long. */
#define SPX_STARVED_NS		NSEC_PER_SEC

/* The result lasts until the task exits, or the pace ends. */
struct spx_thread *spx_thread_find(struct spx_pace *pace, const struct task_struct *task)
{
	struct spx_thread *thread;

	rcu_read_lock();
	hash_for_each_possible_rcu(pace->by_task, thread, hash, (unsigned long)task)
		if (thread->task == task)
			break;
	rcu_read_unlock();
	return thread;
}

static void spx_thread_remove(struct spx_pace *pace, struct spx_thread *thread)
{
	pace->thread_count--;
	list_del(&thread->entry);
	hash_del_rcu(&thread->hash);
	put_task_struct(thread->task);
	kfree_rcu(thread, rcu);
}

static bool spx_task_is_gone(const struct task_struct *task)
{
	return READ_ONCE(task->flags) & PF_EXITING;
}

static struct spx_thread *spx_thread_enrol(struct spx_pace *pace, struct task_struct *task,
					   gfp_t gfp)
{
	struct spx_thread *thread = spx_thread_find(pace, task), *next;

	if (thread)
		return thread;

	/* Nothing else looks at these. */
	list_for_each_entry_safe(thread, next, &pace->outsiders, entry)
		if (spx_task_is_gone(thread->task))
			spx_thread_remove(pace, thread);
	if (pace->thread_count == SPX_CLOCK_MAX_THREADS)
		return ERR_PTR(-EUSERS);
	thread = kzalloc(sizeof(*thread), gfp);
	if (!thread)
		return ERR_PTR(-ENOMEM);

	thread->task = get_task_struct(task);
	init_waitqueue_head(&thread->wait);
	list_add_tail(&thread->entry, &pace->outsiders);
	hash_add_rcu(pace->by_task, &thread->hash, (unsigned long)task);
	pace->thread_count++;
	return thread;
}

struct spx_thread *spx_thread_enrol_current(struct spx_pace *pace)
{
	/* Charged to no cgroup, whose reclaim the whole fabric would wait for. */
	return spx_thread_enrol(pace, current, GFP_KERNEL);
}

/* From now on the clock waits for the thread, and from the next look for its whole process. */
void spx_thread_enlist(struct spx_pace *pace, struct spx_thread *thread)
{
	if (thread->state != SPX_THREAD_OUTSIDE)
		return;

	thread->stirred_at = pace->stirred_at;
	thread->busy_since = pace->time;
	thread->mark = pace->time;
	thread->mark_ns = pace->core->wall;
	WRITE_ONCE(thread->state, SPX_THREAD_ASLEEP);
	list_move_tail(&thread->entry, &pace->threads);
}

static void spx_thread_enlist_siblings(struct spx_pace *pace, struct spx_thread *thread)
{
	int count = get_nr_threads(thread->task);
	struct spx_thread *sibling;
	struct task_struct *task;

	if (thread->siblings == count)
		return;

	thread->siblings = count;
	rcu_read_lock();
	for_each_thread(thread->task, task) {
		if (spx_task_is_gone(task))
			continue;
		sibling = spx_thread_enrol(pace, task, GFP_NOWAIT | __GFP_NOWARN);
		if (IS_ERR(sibling))
			continue;
		spx_thread_enlist(pace, sibling);
		sibling->siblings = count;
	}
	rcu_read_unlock();
}

/*
 * What a thread does happens now, so it forfeits its lead over the slower ones.
 * It keeps one sample, or threads that never rest could stop the clock.
 */
static void spx_thread_pull_back(struct spx_pace *pace, struct spx_thread *thread)
{
	thread->horizon = spx_earlier(thread->horizon, pace->time + SPX_SAMPLE);
	WRITE_ONCE(thread->unheard_ns, 0);
}

/* The thread has rung a doorbell, or something has arrived for its process. */
void spx_thread_stir(struct spx_pace *pace, struct spx_thread *thread)
{
	if (spx_thread_waits(thread)) {
		thread->horizon = pace->time;
	} else {
		thread->stirred = true;
		spx_thread_pull_back(pace, thread);
	}
	WRITE_ONCE(thread->reads, 0);
	thread->quiet_ns = 0;
	thread->stirred_at = pace->time;
	thread->busy_since = spx_engine_now(pace->core->fabric);
	thread->mark = pace->time;
	thread->mark_ns = pace->core->wall;
}

/* The thread has woken, or is about to. */
void spx_thread_resume(struct spx_pace *pace, struct spx_thread *thread)
{
	WRITE_ONCE(thread->state, SPX_THREAD_WORKING);
	thread->horizon = pace->time;
	thread->woken_ns = pace->core->wall;
	thread->ticked_ns = atomic64_read(&pace->ticked_ns);
	thread->starved_ns = 0;
	atomic_set(&thread->sampled_ns, 0);
	/* Unless an arrival woke it */
	if (pace->time - thread->busy_since > SPX_REACTION)
		thread->busy_since = pace->time;
}

/* As for a page fault or a lock: part of its work, which it does not choose to wait for. */
static bool spx_task_is_blocked(const struct task_struct *task)
{
	return (READ_ONCE(task->__state) & TASK_IDLE) == TASK_UNINTERRUPTIBLE;
}

static bool spx_task_is_awake(const struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

#ifdef CONFIG_SMP
	/* It may have changed its state only to look at what it waits for. */
	if (READ_ONCE(task->on_cpu))
		return true;
#endif
	return state == TASK_RUNNING || state == TASK_WAKING || spx_task_is_blocked(task);
}

/* Turns the CPU time that an awake thread has had into fabric time. */
static void spx_thread_credit(struct spx_pace *pace, struct spx_thread *thread)
{
	u64 ticks_ns = atomic64_read(&pace->ticked_ns) - thread->ticked_ns;
	u64 cpu_ns = atomic_xchg(&thread->sampled_ns, 0);
	bool heard = READ_ONCE(thread->heard);

	thread->ticked_ns += ticks_ns;
	if (spx_task_is_blocked(thread->task))
		cpu_ns = ticks_ns;
	cpu_ns = min(cpu_ns, pace->core->wall - thread->woken_ns);

	thread->horizon = spx_later(thread->horizon, pace->time);
	if (heard) {
		WRITE_ONCE(thread->heard, false);
		spx_thread_pull_back(pace, thread);
	}
	thread->horizon += cpu_ns * SPX_NS / pace->core->slowdown;
	thread->quiet_ns += cpu_ns;
	WRITE_ONCE(thread->unheard_ns, thread->unheard_ns + cpu_ns);
	thread->starved_ns = cpu_ns || heard ? 0 : thread->starved_ns + ticks_ns;
}

static void spx_thread_look(struct spx_pace *pace, struct spx_thread *thread)
{
	bool starved;

	if (spx_thread_waits(thread)) {
		if (spx_before(pace->time, thread->horizon))
			return;
		spx_thread_resume(pace, thread);
		wake_up(&thread->wait);
	} else if (!spx_task_is_awake(thread->task)) {
		WRITE_ONCE(thread->state, SPX_THREAD_ASLEEP);
		return;
	} else if (thread->state == SPX_THREAD_ASLEEP) {
		spx_thread_resume(pace, thread);
	}

	spx_thread_credit(pace, thread);
	starved = thread->starved_ns >= SPX_STARVED_NS;
	pace->report.overruns += starved && thread->state == SPX_THREAD_WORKING;
	if (starved || thread->unheard_ns >= SPX_SILENCE_NS) {
		WRITE_ONCE(thread->state, SPX_THREAD_LOOSE);
		thread->horizon = pace->time;
	} else {
		WRITE_ONCE(thread->state, SPX_THREAD_WORKING);
	}
	cpumask_set_cpu(task_cpu(thread->task), pace->cpus);
}

/* Brings every thread's state and horizon up to date, and wakes those whose wait is over. */
void spx_threads_look(struct spx_pace *pace)
{
	struct spx_thread *thread, *next;
	bool changed = false;

	list_for_each_entry_safe(thread, next, &pace->threads, entry) {
		if (spx_task_is_gone(thread->task)) {
			spx_thread_remove(pace, thread);
			changed = true;
		}
	}
	list_for_each_entry(thread, &pace->threads, entry) {
		/* A new thread may have taken the place of one that has gone. */
		if (changed)
			thread->siblings = 0;
		spx_thread_enlist_siblings(pace, thread);
		spx_thread_look(pace, thread);
	}
}

static void spx_sample_cpu(void *data)
{
	struct spx_pace *pace = data;
	struct spx_thread *thread;

	/* The task may be exiting. */
	rcu_read_lock();
	thread = spx_thread_find(pace, current);
	if (thread)
		atomic_add(READ_ONCE(pace->tick_ns), &thread->sampled_ns);
	rcu_read_unlock();
}

static enum hrtimer_restart spx_threads_tick(struct hrtimer *timer)
{
	struct spx_pace *pace = container_of(timer, struct spx_pace, tick);
	unsigned int cpu;

	atomic64_add(READ_ONCE(pace->tick_ns), &pace->ticked_ns);
	for_each_cpu(cpu, pace->cpus) {
		cpumask_clear_cpu(cpu, pace->cpus);
		/* Refused while that CPU has yet to answer the last one. */
		smp_call_function_single_async(cpu, per_cpu_ptr(pace->samplers, cpu));
	}
	spx_engine_request(pace->core);
	return HRTIMER_NORESTART;
}

/*
 * Arranges one more sample of the threads that are awake, and a pass after it. The
 * longer they have all been computing, @quiet_ns, the less precision is needed.
 */
void spx_threads_sample(struct spx_pace *pace, u64 quiet_ns)
{
	u64 shortest_ns = clamp_t(u64, pace->core->slowdown * SPX_SAMPLE / SPX_NS, SPX_MIN_TICK_NS,
				  SPX_MAX_TICK_NS);
	u32 tick_ns = clamp(quiet_ns / SPX_TICK_PRECISION, shortest_ns,
			    shortest_ns * SPX_TICK_RANGE);

	if (hrtimer_is_queued(&pace->tick) && pace->tick_ns <= 2 * tick_ns)
		return;

	WRITE_ONCE(pace->tick_ns, tick_ns);
	hrtimer_start(&pace->tick, tick_ns, HRTIMER_MODE_REL);
}

int spx_threads_init(struct spx_pace *pace)
{
	unsigned int cpu;

	INIT_LIST_HEAD(&pace->threads);
	INIT_LIST_HEAD(&pace->outsiders);
	hrtimer_init(&pace->tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	pace->tick.function = spx_threads_tick;

	if (!zalloc_cpumask_var(&pace->cpus, GFP_KERNEL))
		return -ENOMEM;
	pace->samplers = alloc_percpu(call_single_data_t);
	if (!pace->samplers) {
		free_cpumask_var(pace->cpus);
		return -ENOMEM;
	}
	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(pace->samplers, cpu), spx_sample_cpu, pace);
	return 0;
}

/* The fabric has let go of @pace. */
void spx_threads_destroy(struct spx_pace *pace)
{
	struct spx_thread *thread, *next;

	hrtimer_cancel(&pace->tick);
	/* Every CPU enters the interrupt that takes its last sample, and then leaves it. */
	kick_all_cpus_sync();
	synchronize_rcu();

	list_splice_init(&pace->outsiders, &pace->threads);
	list_for_each_entry_safe(thread, next, &pace->threads, entry)
		spx_thread_remove(pace, thread);
	free_percpu(pace->samplers);
	free_cpumask_var(pace->cpus);
}
