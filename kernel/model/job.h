/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Built-in workloads. A job's flows write to each other through the same QPs
 * as programs do, with no payload. What they add up does not depend on order.
 */
#ifndef SPX_MODEL_JOB_H
#define SPX_MODEL_JOB_H

#include "kernel/model/histogram.h"
#include "kernel/model/qp.h"

/* What a flow needs only while it runs. */
struct spx_connection {
	struct spx_job *job;
	struct spx_flow *flow;
	struct spx_qp *sink;
	u64 arrived;		/* messages, as are the next two */
	u64 posted;
	u64 completed;
	struct spx_qp *source;
	u32 depth;
	bool computed;		/* for the round that the next message opens */
	struct spx_connection *after;
	struct spx_connection *followers;
	struct spx_connection *next_follower;
	struct spx_timer compute_timer;
	struct spx_pacer pacer;
};

struct spx_flow {
	u64 bytes;
	u64 last_delivery;	/* since the job's start */
	u64 size;
	u32 src;
	u32 dst;
	u32 messages;
	u32 after;
	u32 lead;
	u16 mtu;		/* as it was at the job's start, for both ends */
	u8 state;
	struct spx_connection *connection;
};

static_assert(offsetof(struct spx_flow, dst) < SPX_QP_RECORD_BYTES);

struct spx_job {
	struct spx_fabric *fabric;
	struct spx_list link;
	u64 limit;		/* these three since its start */
	u64 ends_after;
	u64 last_finish;
	u32 unfinished;
	u32 active;		/* if scheduled: unfinished flows that wait for no trigger, */
	u32 active_elsewhere;	/* and those of the other slices */
	struct spx_flow *flows;
	u32 flow_count;
	u32 flow_capacity;
	struct spx_plan *plans;		/* beside @flows; these three: see schedule.h */
	u32 plan_capacity;
	struct spx_schedule *schedule;
	u64 *series;
	u32 series_capacity;
	struct spx_totals totals_before;
	struct spx_job_info info;
	struct spx_histogram latency;
};

static inline u64 spx_job_age(const struct spx_job *job)
{
	return job->fabric->wheel.now - job->info.results[SPX_RESULT_START];
}

static inline u32 spx_flow_message_bytes(const struct spx_flow *flow, u64 index)
{
	return flow->size / flow->messages + (index < flow->size % flow->messages);
}

/* Has spx_jobs_reap() called no later than @elapsed, which is at least a window away. */
void spx_job_look_at(struct spx_job *job, u64 elapsed);
struct spx_job *spx_job_after(const struct spx_job *job);
/* Ends the jobs whose time has come. Called between steps. */
void spx_jobs_reap(struct spx_fabric *fabric);
/* The job was over at @elapsed. It ends a window later, which no node has reached yet. */
void spx_job_over(struct spx_job *job, u64 elapsed);
bool spx_jobs_use(const struct spx_fabric *fabric, const struct spx_node *node);

void spx_flows_choose_mtus(struct spx_job *job);
/* Connects one end of flow @index to the QP @peer_qpn. @dscp is as the job's setting. */
int spx_flow_connect_end(struct spx_job *job, u32 index, struct spx_qp *qp, bool sends,
			 u32 peer_qpn, u32 psn, u8 dscp);
void spx_flow_close_end(struct spx_job *job, struct spx_qp *qp);
void spx_flow_count_delivery(struct spx_job *job, struct spx_flow *flow,
			     const struct spx_segment *segment);
bool spx_flow_has_retried(const struct spx_qp *source);
void spx_flow_finish(struct spx_job *job, struct spx_flow *flow, enum spx_flow_state state);
/* As a QP's failed(), which has nothing to add to the failed request's completion. */
void spx_flow_qp_failed(void *owner, enum spx_status status, bool responder);

/* Connects all the job's flows, or none. */
int spx_flows_connect(struct spx_job *job);
void spx_flows_start(struct spx_job *job);
void spx_flows_disconnect(struct spx_job *job);

#endif /* SPX_MODEL_JOB_H */
