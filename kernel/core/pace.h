/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Paces a fabric by the programs that run on its time. A thread of theirs that
 * could run holds the clock back, to the CPU time that it has had, divided by
 * the slowdown. One that sleeps does not. Documentation/fabric-time.md has the
 * whole argument.
 *
 * pace.c moves the clock, pace_thread.c watches the threads, pace_wait.c serves
 * their calls, and pace_dev.c is the device. All is under the fabric's lock,
 * unless it says otherwise. Times are the fabric's, and those named _ns the wall's.
 */
#ifndef SPX_CORE_PACE_H
#define SPX_CORE_PACE_H

#include <linux/hashtable.h>
#include <linux/smp.h>

#include "kernel/core/fabric.h"
#include "uapi/spx_clock.h"

/*
 * From an arrival until its program can act on it. The model cannot stop sooner:
 * it runs up to this much at a time.
 */
#define SPX_REACTION		(263 * SPX_NS)
/* What one sample of a running thread is worth, while packets are under way. */
#define SPX_SAMPLE		(100 * SPX_NS)
/* After this long without RDMA, in fabric time or CPU time, a program is on wall time. */
#define SPX_SILENCE_NS		(250 * NSEC_PER_MSEC)

enum spx_thread_state {
	SPX_THREAD_OUTSIDE,	/* its process has made no QP, and only reads the clock */
	SPX_THREAD_ASLEEP,	/* in Linux, or stopped */
	SPX_THREAD_POLLING,	/* asleep here, until an arrival or its @horizon */
	SPX_THREAD_TIMING,	/* the same, and it has spent the wall time to get there */
	SPX_THREAD_WORKING,	/* the clock does not pass its @horizon */
	SPX_THREAD_LOOSE,	/* awake, but silent or starved for too long to wait for */
};

struct spx_thread {
	struct list_head entry;
	struct hlist_node hash;
	struct rcu_head rcu;
	struct task_struct *task;
	int siblings;		/* the size of its process, when that was last looked at */

	enum spx_thread_state state;	/* the thread reads it without the lock */
	u64 horizon;
	wait_queue_head_t wait;

	atomic_t sampled_ns;	/* CPU time that is not yet in @horizon */
	u64 woken_ns;		/* when it was last found to have woken */
	u64 ticked_ns;		/* the pace's, at the last look */
	u64 starved_ns;		/* how long it has been waiting for a CPU */
	u64 unheard_ns;		/* CPU time since its last call or RDMA */
	u64 quiet_ns;		/* CPU time since its last RDMA */

	u64 stirred_at;		/* its last RDMA: a doorbell or an arrival */
	bool stirred;		/* since its last WAIT */
	u64 busy_since;		/* for the report */
	bool has_posted;
	/* A moment on both clocks. From there on, its clock never gains on the wall. */
	u64 mark;
	u64 mark_ns;

	/* The thread also writes these, without the lock. */
	bool heard;		/* it has called since the last look */
	unsigned int reads;	/* of the clock, since its last RDMA or wait */
	unsigned long sleeps;	/* the task's count, at its last read */
};

struct spx_pace {
	struct spx_core *core;
	unsigned int files;
	struct spx_clock_join epoch;

	u64 time;		/* what programs see; up to SPX_REACTION ahead of the model */
	u64 monotonic;		/* the same in their terms; read without the lock */
	u32 fraction;		/* of a nanosecond */

	struct list_head threads;	/* that are not outside */
	struct list_head outsiders;
	DECLARE_HASHTABLE(by_task, 8);	/* RCU */
	unsigned int thread_count;

	/* What the last look at the threads allows */
	u64 limit;
	bool earned;		/* the clock may go to @limit at once */
	bool anyone_awake;
	bool interrupted;	/* an arrival has made all that out of date */
	u64 stirred_at;

	/* Ticks sample the threads. Their sum is wall time, less what a hypervisor took. */
	struct hrtimer tick;
	u32 tick_ns;
	atomic64_t ticked_ns;
	cpumask_var_t cpus;	/* to sample at the next tick */
	call_single_data_t __percpu *samplers;

	/* Since when packets have been waiting for threads, without much progress */
	u64 stalled_at;
	u64 stalled_ticked_ns;

	struct spx_clock_report report;
	u64 awake;		/* becomes active time at the next RDMA */
	u64 software_until;	/* counted already */
	bool starting;		/* the time until the next RDMA is a program's start-up */
};

static inline u64 spx_later(u64 a, u64 b)
{
	return spx_before(a, b) ? b : a;
}

static inline bool spx_thread_waits(const struct spx_thread *thread)
{
	enum spx_thread_state state = READ_ONCE(thread->state);

	return state == SPX_THREAD_POLLING || state == SPX_THREAD_TIMING;
}

/* pace.c. The first two take the lock. */
struct spx_pace *spx_pace_get(struct spx_core *core);
void spx_pace_put(struct spx_pace *pace);
void spx_pace_run(struct spx_pace *pace, u64 elapsed_ns);
void spx_pace_review(struct spx_pace *pace);
u64 spx_pace_delay(struct spx_pace *pace);
void spx_pace_doorbell(struct spx_pace *pace, bool queue_was_empty);

/* pace_thread.c. The first three need no lock. */
int spx_threads_init(struct spx_pace *pace);
void spx_threads_destroy(struct spx_pace *pace);
struct spx_thread *spx_thread_find(struct spx_pace *pace, const struct task_struct *task);
struct spx_thread *spx_thread_enrol_current(struct spx_pace *pace);
void spx_thread_enlist(struct spx_pace *pace, struct spx_thread *thread);
void spx_thread_stir(struct spx_pace *pace, struct spx_thread *thread);
void spx_thread_resume(struct spx_pace *pace, struct spx_thread *thread);
void spx_threads_look(struct spx_pace *pace);
void spx_threads_sample(struct spx_pace *pace, u64 quiet_ns);

/* pace_wait.c. These take the lock if they need it. */
int spx_pace_read(struct spx_pace *pace, u64 *monotonic);
int spx_pace_lag(struct spx_pace *pace, s64 *lag_ns);
int spx_pace_wait(struct spx_pace *pace);

/* pace_dev.c */
int spx_pace_register(void);
void spx_pace_unregister(void);

#endif /* SPX_CORE_PACE_H */
