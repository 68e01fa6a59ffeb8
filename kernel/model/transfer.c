// SPDX-License-Identifier: GPL-2.0
/*
 * The connections of a scheduled job. The source opens when a flow starts, and the
 * sink when a packet comes: a WRITE's key names the job and the flow.
 * Each closes when its flows are done or stopped. If the last acknowledgment was lost,
 * the repeated packet opens the sink again, for just long enough to be answered.
 * A sink cannot know that its source has failed, and then stays until the job ends.
 */
#include "kernel/model/schedule.h"

#define MAX_DEPTH	128
/* After a flow's stop, its sink waits so long for what is still on its way. */
#define LINGER		(10 * SPX_MS)

/* A place among the messages of a connection's flows. */
struct cursor {
	u32 flow;
	u64 message;
};

struct spx_endpoint {
	struct spx_job *job;
	struct spx_qp *qp;
	struct spx_timer closing;	/* a QP cannot be destroyed by its own operations */
	u32 opener;

	/* Only a source's. Flows go in the order in which they start. */
	u32 room;			/* for more requests */
	u32 last_flow;
	struct cursor posting;
	struct cursor completing;
};

static struct spx_plan *opener_of(const struct spx_endpoint *end)
{
	return &end->job->plans[end->opener];
}

static void close_half(struct spx_half *half)
{
	struct spx_endpoint *end = half->open;

	if (!end)
		return;
	spx_flow_close_end(end->job, end->qp);
	spx_timer_stop(&end->job->fabric->wheel, &end->closing);
	end->job->fabric->ops->free(end);
	half->open = NULL;
}

static void close_after(struct spx_endpoint *end, u64 elapsed)
{
	spx_timer_start(&end->job->fabric->wheel, &end->closing,
			end->job->info.results[SPX_RESULT_START] + elapsed);
}

static void finish(struct spx_job *job, u32 index, enum spx_flow_state state)
{
	job->plans[index].completed = spx_job_age(job);
	spx_flow_finish(job, &job->flows[index], state);
	job->active--;
	if (!job->fabric->slice)
		spx_schedule_watch(job);
}

/* What it still has to send has failed, or has met its stop. */
static void close_source(struct spx_timer *timer)
{
	struct spx_endpoint *end = container_of(timer, struct spx_endpoint, closing);
	struct spx_plan *opener = opener_of(end);
	struct spx_job *job = end->job;

	if (opener->stop && !end->qp->requester.acked && spx_flow_has_retried(end->qp))
		opener->broken = true;
	for (u32 i = end->completing.flow; i != SPX_NO_FLOW; i = job->plans[i].next_queued)
		finish(job, i, opener->broken ? SPX_FLOW_FAILED : SPX_FLOW_STOPPED);
	close_half(&opener->source);
}

static void close_sink(struct spx_timer *timer)
{
	struct spx_endpoint *end = container_of(timer, struct spx_endpoint, closing);

	opener_of(end)->sink_psn = end->qp->responder.expected;
	close_half(&opener_of(end)->sink);
}

/* Returns whether that was the flow's last message. */
static bool advance(const struct spx_job *job, struct cursor *cursor)
{
	const struct spx_flow *flow = &job->flows[cursor->flow];

	if (++cursor->message < flow->messages || !flow->size)
		return false;
	*cursor = (struct cursor){ .flow = job->plans[cursor->flow].next_queued };
	return true;
}

static void post_messages(struct spx_endpoint *end)
{
	while (end->room && end->posting.flow != SPX_NO_FLOW) {
		const struct spx_flow *flow = &end->job->flows[end->posting.flow];
		struct spx_request request = {
			.op = SPX_OP_WRITE,
			.length = flow->size ? spx_flow_message_bytes(flow, end->posting.message) :
					       SPX_MAX_MESSAGE,
			.key = end->job->info.id * SPX_MAX_FLOWS + end->posting.flow,
		};

		end->room--;
		advance(end->job, &end->posting);
		spx_qp_post(end->qp, &request, NULL);
	}
}

static void transfer_complete(void *owner, u32 request, enum spx_status status)
{
	struct spx_endpoint *end = owner;
	struct spx_plan *opener = opener_of(end);
	struct spx_job *job = end->job;
	u32 index = end->completing.flow;

	if (status) {
		opener->broken = true;
		close_after(end, spx_job_age(job));
		return;
	}
	if (advance(job, &end->completing)) {
		finish(job, index, SPX_FLOW_FINISHED);
		spx_trigger_fire(job, job->plans[index].fires_acked);
		if (!--opener->source.flows_left)
			close_after(end, spx_job_age(job));
	}
	end->room++;
	post_messages(end);
}

/* A key has room for only the low bits of the job's id. */
static bool is_key_of(const struct spx_job *job, u32 key)
{
	return job->schedule && key - job->info.id * SPX_MAX_FLOWS < job->flow_count;
}

static enum spx_status transfer_place(void *owner, const struct spx_segment *segment)
{
	struct spx_endpoint *end = owner;
	u32 index = segment->key % SPX_MAX_FLOWS;
	struct spx_job *job = end->job;
	struct spx_flow *flow;

	/* After a QP's number has come round, the packet may be another job's. */
	if (unlikely(!is_key_of(job, segment->key)))
		return SPX_REMOTE_INVALID;
	flow = &job->flows[index];
	spx_flow_count_delivery(job, flow, segment);
	/* Only once, whatever comes: the schedule has room for one firing. */
	if (segment->length && flow->bytes == flow->size) {
		spx_trigger_fire(job, job->plans[index].fires_arrived);
		if (!--opener_of(end)->sink.flows_left)
			close_after(end, spx_job_age(job));
	}
	return SPX_OK;
}

static const struct spx_qp_ops transfer_ops = {
	.place = transfer_place,
	.complete = transfer_complete,
	.failed = spx_flow_qp_failed,
};

/* NULL if out of memory. */
static struct spx_endpoint *open_half(struct spx_job *job, u32 opener, bool sends)
{
	const struct spx_flow *flow = &job->flows[opener];
	struct spx_node *host = job->fabric->nodes[sends ? flow->src : flow->dst];
	struct spx_endpoint *end = job->fabric->ops->alloc(sizeof(*end));
	struct spx_plan *plan = &job->plans[opener];
	struct spx_half *half = sends ? &plan->source : &plan->sink;

	if (!end)
		return NULL;
	half->open = end;
	end->job = job;
	end->opener = opener;
	end->room = sends ? spx_min(half->flows_left + 1, MAX_DEPTH) : 0;
	end->posting.flow = SPX_NO_FLOW;
	end->completing.flow = SPX_NO_FLOW;
	spx_timer_init(&end->closing, host, sends ? close_source : close_sink);
	end->qp = spx_qp_create_as(host, half->qpn, SPX_QP_RC, end->room, &transfer_ops, end);
	if (!end->qp ||
	    spx_flow_connect_end(job, opener, end->qp, sends,
				 sends ? plan->sink.qpn : plan->source.qpn,
				 sends ? 0 : plan->sink_psn,
				 plan->dscp ? plan->dscp : job->info.settings[SPX_JOB_DSCP]))
		close_half(half);
	return half->open;
}

void spx_transfer_start(struct spx_job *job, u32 index)
{
	struct spx_plan *plan = &job->plans[index], *opener = &job->plans[plan->opener];
	struct spx_endpoint *end = opener->source.open;

	plan->started = spx_job_age(job) + 1;
	if (!end && !opener->broken)
		end = open_half(job, plan->opener, true);
	if (!end || opener->broken) {
		finish(job, index, SPX_FLOW_FAILED);
		return;
	}
	plan->next_queued = SPX_NO_FLOW;
	if (end->completing.flow == SPX_NO_FLOW)
		end->completing.flow = index;
	else
		job->plans[end->last_flow].next_queued = index;
	if (end->posting.flow == SPX_NO_FLOW)
		end->posting.flow = index;
	end->last_flow = index;
	if (plan->stop)
		close_after(end, spx_max(plan->stop, spx_job_age(job)));
	post_messages(end);
}

static bool is_for_sink_of(const struct spx_job *job, const struct spx_packet *packet)
{
	u32 opener;

	if (!is_key_of(job, packet->data.key))
		return false;
	opener = job->plans[packet->data.key % SPX_MAX_FLOWS].opener;
	return job->flows[opener].dst == packet->port->node->index &&
	       job->plans[opener].sink.qpn == packet->dst_qpn;
}

struct spx_qp *spx_transfer_accept(struct spx_nic *nic, const struct spx_packet *packet)
{
	struct spx_endpoint *end;
	struct spx_half *sink;
	struct spx_job *job;
	u32 opener;

	if (packet->kind != SPX_PACKET_REQUEST)
		return NULL;
	job = spx_job_from(nic->node.fabric, 0);
	while (job && !is_for_sink_of(job, packet))
		job = spx_job_after(job);
	if (!job)
		return NULL;
	opener = job->plans[packet->data.key % SPX_MAX_FLOWS].opener;
	sink = &job->plans[opener].sink;
	end = open_half(job, opener, false);
	if (end && !sink->flows_left)
		close_after(end, spx_job_age(job));
	else if (end && job->plans[opener].stop)
		close_after(end, spx_max(job->plans[opener].stop, spx_job_age(job)) + LINGER);
	return end ? end->qp : NULL;
}

const struct spx_qp *spx_transfer_source(const struct spx_job *job, u32 index)
{
	const struct spx_endpoint *end = job->plans[job->plans[index].opener].source.open;

	return end && end->completing.flow == index ? end->qp : NULL;
}

void spx_transfers_number(struct spx_job *job)
{
	struct spx_node **nodes = job->fabric->nodes;

	for (u32 i = 0; i < job->flow_count; i++) {
		struct spx_plan *opener = &job->plans[job->plans[i].opener];

		opener->source.flows_left++;
		opener->sink.flows_left++;
		if (job->plans[i].opener != i)
			continue;
		opener->source.qpn = spx_qp_next_number(spx_nic_of(nodes[job->flows[i].src]));
		opener->sink.qpn = spx_qp_next_number(spx_nic_of(nodes[job->flows[i].dst]));
	}
}

void spx_transfers_close(struct spx_job *job)
{
	for (u32 i = 0; i < job->flow_count; i++) {
		close_half(&job->plans[i].source);
		close_half(&job->plans[i].sink);
	}
}
