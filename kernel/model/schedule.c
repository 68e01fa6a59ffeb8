// SPDX-License-Identifier: GPL-2.0
/* When the flows of a scheduled job start. */
#include "kernel/model/heap.h"
#include "kernel/model/schedule.h"

#define SEVERAL_HOSTS	U32_MAX
/* By then a firing has been applied, and all slices have heard what it started. */
#define SETTLING	(2 * SPX_TRIGGER_DELAY)

static_assert(SPX_TRIGGER_DELAY > SPX_WINDOW, "no host may have run past a trigger's effect");

struct sender {
	struct spx_job *job;
	struct spx_heap due;		/* its flows whose time is known */
	struct spx_timer timer;
};

struct trigger {
	u32 firings;
	u32 waiter;			/* the next to start */
	u32 host;			/* of all its flows, plus 1; or SEVERAL_HOSTS */
};

struct spx_schedule {
	struct sender *senders;		/* by node */
	u32 sender_count;
	struct trigger *triggers;	/* by number */
	struct spx_heap firings;	/* its memory goes on with the senders' heaps */
	u64 last_firing;		/* of those */
};

static int check_sharing(const struct spx_job *job, const u64 *fields, const char **why)
{
	u64 opener = fields[SPX_FLOW_SHARES] - 1;

	if (opener >= job->flow_count || job->plans[opener].opener != opener ||
	    job->flows[opener].src != fields[SPX_FLOW_SRC] ||
	    job->flows[opener].dst != fields[SPX_FLOW_DST])
		return spx_refuse(why, -EINVAL, "a flow cannot share the connection that it names");
	if (fields[SPX_FLOW_STOP] || job->plans[opener].stop)
		return spx_refuse(why, -EINVAL, "flows that share a connection have no stop");
	return 0;
}

int spx_schedule_add(struct spx_job *job, const u64 *fields, const char **why)
{
	struct spx_plan *plans;

	if (fields[SPX_FLOW_AFTER] || fields[SPX_FLOW_LEAD])
		return spx_refuse(why, -EINVAL, "a scheduled flow follows triggers, not a flow");
	if (fields[SPX_FLOW_MESSAGES] > spx_max(fields[SPX_FLOW_SIZE], 1))
		return spx_refuse(why, -EINVAL, "a scheduled flow has no empty messages");
	if (fields[SPX_FLOW_START] > SPX_MAX_TIME || fields[SPX_FLOW_STOP] > SPX_MAX_TIME)
		return spx_refuse(why, -ERANGE, "a flow's times are at most a day");
	if (fields[SPX_FLOW_DSCP] > 64)
		return spx_refuse(why, -ERANGE, "a DSCP is 0 to 63");
	if (fields[SPX_FLOW_WAITS] > SPX_MAX_TRIGGERS || fields[SPX_FLOW_FIRINGS] > U32_MAX ||
	    fields[SPX_FLOW_FIRES_ACKED] > SPX_MAX_TRIGGERS ||
	    fields[SPX_FLOW_FIRES_ARRIVED] > SPX_MAX_TRIGGERS)
		return spx_refuse(why, -ERANGE, "a flow's trigger is out of range");
	if (fields[SPX_FLOW_SHARES] && check_sharing(job, fields, why))
		return -EINVAL;
	plans = spx_array_reserve(job->fabric->ops, job->plans, &job->plan_capacity,
				  job->flow_count + 1, sizeof(*plans));
	if (!plans)
		return spx_no_memory(why);

	job->plans = plans;
	plans[job->flow_count] = (struct spx_plan){
		.start = fields[SPX_FLOW_START],
		.stop = fields[SPX_FLOW_STOP],
		.waits = fields[SPX_FLOW_WAITS],
		.firings = fields[SPX_FLOW_FIRINGS],
		.fires_acked = fields[SPX_FLOW_FIRES_ACKED],
		.fires_arrived = fields[SPX_FLOW_FIRES_ARRIVED],
		.opener = fields[SPX_FLOW_SHARES] ? fields[SPX_FLOW_SHARES] - 1 : job->flow_count,
		.dscp = fields[SPX_FLOW_DSCP],
	};
	return 0;
}

void spx_schedule_describe(const struct spx_job *job, u32 index, u64 *fields)
{
	const struct spx_plan *plan = &job->plans[index];

	fields[SPX_FLOW_START] = plan->start;
	fields[SPX_FLOW_STOP] = plan->stop;
	fields[SPX_FLOW_DSCP] = plan->dscp;
	fields[SPX_FLOW_SHARES] = plan->opener == index ? 0 : plan->opener + 1;
	fields[SPX_FLOW_WAITS] = plan->waits;
	fields[SPX_FLOW_FIRINGS] = plan->firings;
	fields[SPX_FLOW_FIRES_ACKED] = plan->fires_acked;
	fields[SPX_FLOW_FIRES_ARRIVED] = plan->fires_arrived;
	fields[SPX_FLOW_STARTED] = plan->started;
	fields[SPX_FLOW_COMPLETED] = plan->completed;
}

static void await_first(struct sender *sender)
{
	const struct spx_job *job = sender->job;

	if (sender->due.count)
		spx_timer_start(&job->fabric->wheel, &sender->timer,
				job->info.results[SPX_RESULT_START] + sender->due.items[0].time);
}

static void start_due_flows(struct spx_timer *timer)
{
	struct sender *sender = container_of(timer, struct sender, timer);

	while (sender->due.count && sender->due.items[0].time <= spx_job_age(sender->job))
		spx_transfer_start(sender->job, spx_heap_pop(&sender->due).index);
	await_first(sender);
}

/* Nothing but the time holds flow @index back after @elapsed. */
static void release(struct spx_job *job, u32 index, u64 elapsed)
{
	struct sender *sender = &job->schedule->senders[job->flows[index].src];

	if (job->fabric->nodes[job->flows[index].src]->remote)
		return;
	job->active++;
	spx_heap_push(&sender->due, spx_max(elapsed, job->plans[index].start), index);
	await_first(sender);
}

static void release_waiters(struct spx_job *job, struct trigger *trigger, u64 elapsed)
{
	trigger->firings++;
	while (trigger->waiter != SPX_NO_FLOW &&
	       job->plans[trigger->waiter].firings <= trigger->firings) {
		release(job, trigger->waiter, elapsed);
		trigger->waiter = job->plans[trigger->waiter].next_waiter;
	}
}

void spx_trigger_log(struct spx_job *job, u32 trigger, u64 elapsed)
{
	job->schedule->last_firing = spx_max(job->schedule->last_firing, elapsed);
	spx_heap_push(&job->schedule->firings, elapsed + SPX_TRIGGER_DELAY, trigger);
	spx_job_look_at(job, elapsed + SPX_TRIGGER_DELAY);
}

void spx_trigger_fire(struct spx_job *job, u32 trigger)
{
	if (!trigger)
		return;
	if (job->schedule->triggers[trigger].host != SEVERAL_HOSTS) {
		release_waiters(job, &job->schedule->triggers[trigger], spx_job_age(job));
		return;
	}
	spx_trigger_log(job, trigger, spx_job_age(job));
	if (job->fabric->slice)
		job->fabric->slice->fire(job, trigger, spx_job_age(job));
}

/* Only those from before the last step: all that are earlier are then known, on any rank. */
void spx_triggers_apply(struct spx_job *job)
{
	struct spx_heap *firings = &job->schedule->firings;
	u64 known = spx_job_age(job) + SPX_TRIGGER_DELAY - SPX_WINDOW;

	while (firings->count && firings->items[0].time < known) {
		struct spx_due firing = spx_heap_pop(firings);

		release_waiters(job, &job->schedule->triggers[firing.index], firing.time);
	}
	if (firings->count)
		spx_job_look_at(job, firings->items[0].time);
}

bool spx_schedule_watch(struct spx_job *job)
{
	u64 settled = spx_max(job->last_finish, job->schedule->last_firing) + SETTLING;

	if (job->active || job->active_elsewhere)
		return false;
	if (spx_job_age(job) >= settled)
		return true;
	spx_job_look_at(job, settled);
	return false;
}

static void involve(struct trigger *trigger, u32 host)
{
	trigger->host = !trigger->host || trigger->host == host + 1 ? host + 1 : SEVERAL_HOSTS;
}

/* Trigger 0 takes the flows that have none, and is never fired. */
static int link_triggers(struct spx_job *job, u32 last_trigger, const char **why)
{
	struct trigger *triggers = job->schedule->triggers;

	for (u32 i = 0; i <= last_trigger; i++)
		triggers[i].waiter = SPX_NO_FLOW;
	for (u32 i = job->flow_count; i--;) {
		struct spx_plan *plan = &job->plans[i];
		struct trigger *awaited = &triggers[plan->waits];

		if (plan->waits && awaited->waiter != SPX_NO_FLOW &&
		    job->plans[awaited->waiter].firings < plan->firings)
			return spx_refuse(why, -EINVAL, "a trigger's flows are out of order");
		plan->next_waiter = awaited->waiter;
		awaited->waiter = i;
		involve(awaited, job->flows[i].src);
		involve(&triggers[plan->fires_acked], job->flows[i].src);
		involve(&triggers[plan->fires_arrived], job->flows[i].dst);
	}
	return 0;
}

static void set_up_senders(struct spx_job *job, struct spx_due *room)
{
	struct spx_schedule *schedule = job->schedule;

	schedule->sender_count = job->fabric->node_count;
	for (u32 i = 0; i < job->flow_count; i++)
		schedule->senders[job->flows[i].src].due.count++;
	for (u32 i = 0; i < schedule->sender_count; i++) {
		struct sender *sender = &schedule->senders[i];
		u32 flows = sender->due.count;

		sender->job = job;
		sender->due = (struct spx_heap){ .items = room };
		spx_timer_init(&sender->timer, job->fabric->nodes[i], start_due_flows);
		room += flows;
	}
}

int spx_schedule_prepare(struct spx_job *job, const char **why)
{
	const struct spx_fabric_ops *ops = job->fabric->ops;
	struct spx_schedule *schedule = ops->alloc(sizeof(*schedule));
	u32 last_trigger = 0;
	size_t firings = 0;

	if (!schedule)
		return spx_no_memory(why);
	job->schedule = schedule;
	for (u32 i = 0; i < job->flow_count; i++) {
		const struct spx_plan *plan = &job->plans[i];

		last_trigger = spx_max(spx_max(last_trigger, plan->waits),
				       spx_max(plan->fires_acked, plan->fires_arrived));
		firings += !!plan->fires_acked + !!plan->fires_arrived;
	}
	schedule->senders = ops->alloc(job->fabric->node_count * sizeof(*schedule->senders));
	schedule->triggers = ops->alloc((last_trigger + 1UL) * sizeof(*schedule->triggers));
	schedule->firings.items = ops->alloc((firings + job->flow_count) * sizeof(struct spx_due));
	if (!schedule->senders || !schedule->triggers || !schedule->firings.items)
		return spx_no_memory(why);
	set_up_senders(job, schedule->firings.items + firings);
	return link_triggers(job, last_trigger, why);
}

void spx_schedule_start(struct spx_job *job)
{
	spx_transfers_number(job);
	for (u32 i = 0; i < job->flow_count; i++)
		if (!job->plans[i].waits)
			release(job, i, 0);
	if (!job->fabric->slice)
		spx_schedule_watch(job);
}

void spx_schedule_cancel(struct spx_job *job)
{
	const struct spx_fabric_ops *ops = job->fabric->ops;
	struct spx_schedule *schedule = job->schedule;

	if (!schedule)
		return;
	spx_transfers_close(job);
	for (u32 i = 0; i < schedule->sender_count; i++)
		spx_timer_stop(&job->fabric->wheel, &schedule->senders[i].timer);
	ops->free(schedule->senders);
	ops->free(schedule->triggers);
	ops->free(schedule->firings.items);
	ops->free(schedule);
	job->schedule = NULL;
}
