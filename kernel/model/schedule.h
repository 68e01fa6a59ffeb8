/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scheduled job. Its flows start at times or triggers of their own (schedule.c),
 * and have QPs only while they run (transfer.c).
 *
 * Each end of a flow is the business of its own host. A trigger whose flows are
 * all on one host acts there at once. Any other is applied between the engine's
 * steps, SPX_TRIGGER_DELAY after it fired. Only the times of its firings count, so
 * the order in which hosts run does not.
 */
#ifndef SPX_MODEL_SCHEDULE_H
#define SPX_MODEL_SCHEDULE_H

#include "kernel/model/job.h"

#define SPX_NO_FLOW	U32_MAX

/* One end of a connection. */
struct spx_half {
	struct spx_endpoint *open;	/* or NULL */
	u32 qpn;
	u32 flows_left;
};

/* What a flow of a scheduled job has besides. The first fields are those of uapi/spx.h. */
struct spx_plan {
	u64 start;
	u64 stop;
	u64 started;
	u64 completed;
	u32 waits;
	u32 firings;
	u32 fires_acked;
	u32 fires_arrived;
	u32 opener;		/* the first flow of its connection */
	u32 next_waiter;	/* for its trigger */
	u32 next_queued;	/* on its connection */
	u8 dscp;

	/* Only an opener's are used. */
	bool broken;
	u32 sink_psn;		/* where the sink was when it closed */
	struct spx_half source;
	struct spx_half sink;
};

static inline bool spx_job_is_scheduled(const struct spx_job *job)
{
	return job->info.settings[SPX_JOB_SCHEDULED];
}

/* For the flow that is about to be appended. */
int spx_schedule_add(struct spx_job *job, const u64 *fields, const char **why);
void spx_schedule_describe(const struct spx_job *job, u32 index, u64 *fields);
/* Does all that can fail. */
int spx_schedule_prepare(struct spx_job *job, const char **why);
void spx_schedule_start(struct spx_job *job);
/*
 * Whether all flows that are left wait for triggers which nothing can fire any more.
 * If that may soon be so, it has the job looked at then. Slices must just have met.
 */
bool spx_schedule_watch(struct spx_job *job);
/* Undoes the preparation and the start, and closes all connections. */
void spx_schedule_cancel(struct spx_job *job);

/* @trigger may be 0, for none. */
void spx_trigger_fire(struct spx_job *job, u32 trigger);
/* Queues a firing, at @elapsed, of a trigger whose flows are on several hosts. */
void spx_trigger_log(struct spx_job *job, u32 trigger, u64 elapsed);
/* Applies that queue, between steps. */
void spx_triggers_apply(struct spx_job *job);

/* Gives both ends of each connection their QP numbers. */
void spx_transfers_number(struct spx_job *job);
void spx_transfer_start(struct spx_job *job, u32 index);
/* The QP on which flow @index is the next to complete, or NULL. */
const struct spx_qp *spx_transfer_source(const struct spx_job *job, u32 index);
void spx_transfers_close(struct spx_job *job);

#endif /* SPX_MODEL_SCHEDULE_H */
