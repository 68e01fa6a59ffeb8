// SPDX-License-Identifier: GPL-2.0
/* A job's life: staged, running, ended. */
#include "kernel/model/schedule.h"

static struct spx_job *job_at(const struct spx_fabric *fabric, struct spx_list *link)
{
	return link == &fabric->jobs ? NULL : container_of(link, struct spx_job, link);
}

static struct spx_job *first_job(const struct spx_fabric *fabric)
{
	return job_at(fabric, fabric->jobs.next);
}

struct spx_job *spx_job_after(const struct spx_job *job)
{
	return job_at(job->fabric, job->link.next);
}

static enum spx_job_state state_of(const struct spx_job *job)
{
	return job->info.results[SPX_RESULT_STATE];
}

static int check_settings(const u64 *settings, const char **why)
{
	if (settings[SPX_JOB_DSCP] > 64)
		return spx_refuse(why, -ERANGE, "a DSCP is 0 to 63");
	if (settings[SPX_JOB_LOAD] > SPX_ONE ||
	    (settings[SPX_JOB_LOAD] && settings[SPX_JOB_LOAD] < SPX_ONE / 10000))
		return spx_refuse(why, -ERANGE, "a load is 0.0001 to 1");
	if (settings[SPX_JOB_ROUNDS] > U32_MAX)
		return spx_refuse(why, -ERANGE, "a job has at most 4294967295 rounds");
	if (!settings[SPX_JOB_ROUNDS] && !settings[SPX_JOB_DURATION])
		return spx_refuse(why, -EINVAL, "a job needs a number of rounds or a duration");
	if (settings[SPX_JOB_SCHEDULED] &&
	    (settings[SPX_JOB_LOAD] || settings[SPX_JOB_COMPUTE] || settings[SPX_JOB_ROUNDS] > 1))
		return spx_refuse(why, -EINVAL, "a scheduled job has no load, compute or rounds");
	for (enum spx_job_setting id = SPX_JOB_COMPUTE; id <= SPX_JOB_SAMPLE; id++)
		if (settings[id] > SPX_MAX_TIME)
			return spx_refuse(why, -ERANGE, "a job's times are at most a day");
	return 0;
}

int spx_job_add(struct spx_fabric *fabric, const char *name, const char *note,
		const u64 settings[__SPX_JOB_SETTING_COUNT], u32 *id, const char **why)
{
	int err = check_settings(settings, why);
	struct spx_job *job;

	if (err)
		return err;
	if (strlen(name) >= SPX_NAME_SIZE || (note && strlen(note) >= SPX_NOTE_SIZE))
		return spx_refuse(why, -ENAMETOOLONG, "the job's name or note is too long");
	if (fabric->job_count == SPX_MAX_JOBS)
		return spx_refuse(why, -ENOSPC, "a fabric has at most 256 jobs at a time");
	job = fabric->ops->alloc(sizeof(*job));
	if (!job)
		return spx_no_memory(why);

	job->fabric = fabric;
	job->info.id = ++fabric->last_job_id;
	memcpy(job->info.name, name, strlen(name));
	if (note)
		memcpy(job->info.note, note, strlen(note));
	memcpy(job->info.settings, settings, sizeof(job->info.settings));
	job->limit = SPX_MAX_TIME;
	for (enum spx_job_setting end = SPX_JOB_DURATION; end <= SPX_JOB_TIMEOUT; end++)
		if (settings[end])
			job->limit = spx_min(job->limit, settings[end]);
	spx_list_append(&fabric->jobs, &job->link);
	fabric->job_count++;
	*id = job->info.id;
	return 0;
}

struct spx_job *spx_job_from(const struct spx_fabric *fabric, u32 id)
{
	struct spx_job *job = first_job(fabric);

	while (job && job->info.id < id)
		job = spx_job_after(job);
	return job;
}

struct spx_job *spx_job_find(const struct spx_fabric *fabric, u32 id)
{
	struct spx_job *job = spx_job_from(fabric, id);

	return job && job->info.id == id ? job : NULL;
}

static bool is_host(const struct spx_fabric *fabric, u64 index)
{
	return index < fabric->node_count && fabric->nodes[index]->kind == SPX_NODE_HOST;
}

static int check_unscheduled(const u64 *flow, const char **why)
{
	for (enum spx_flow_field id = SPX_FLOW_START; id <= SPX_FLOW_FIRES_ARRIVED; id++)
		if (flow[id])
			return spx_refuse(why, -EINVAL, "only a scheduled job's flows have a plan");
	return 0;
}

int spx_job_add_flow(struct spx_job *job, const u64 flow[__SPX_FLOW_FIELD_COUNT], const char **why)
{
	u64 size = flow[SPX_FLOW_SIZE], messages = flow[SPX_FLOW_MESSAGES];
	struct spx_flow *flows;
	int err;

	if (state_of(job) != SPX_JOB_STAGED)
		return spx_refuse(why, -EBUSY, "the job has already started");
	if (!is_host(job->fabric, flow[SPX_FLOW_SRC]) || !is_host(job->fabric, flow[SPX_FLOW_DST]))
		return spx_refuse(why, -EINVAL, "a flow runs between two hosts");
	if (size > SPX_MAX_FLOW_SIZE || !messages || messages > U32_MAX ||
	    spx_div_up(size, messages) > SPX_MAX_MESSAGE)
		return spx_refuse(why, -ERANGE, "a flow is at most 2^50 bytes, a message 1G");
	if (flow[SPX_FLOW_AFTER] > SPX_MAX_FLOWS || flow[SPX_FLOW_LEAD] > U32_MAX)
		return spx_refuse(why, -ERANGE, "a flow's dependency is out of range");
	if (job->flow_count == SPX_MAX_FLOWS)
		return spx_refuse(why, -ENOSPC, "a job has at most 4194304 flows");
	flows = spx_array_reserve(job->fabric->ops, job->flows, &job->flow_capacity,
				  job->flow_count + 1, sizeof(*flows));
	if (!flows)
		return spx_no_memory(why);

	job->flows = flows;
	err = spx_job_is_scheduled(job) ? spx_schedule_add(job, flow, why) :
					  check_unscheduled(flow, why);
	if (err)
		return err;
	flows[job->flow_count++] = (struct spx_flow){
		.src = flow[SPX_FLOW_SRC],
		.dst = flow[SPX_FLOW_DST],
		.size = size,
		.messages = messages,
		.after = flow[SPX_FLOW_AFTER],
		.lead = flow[SPX_FLOW_LEAD],
	};
	return 0;
}

bool spx_jobs_use(const struct spx_fabric *fabric, const struct spx_node *node)
{
	for (const struct spx_job *job = first_job(fabric); job; job = spx_job_after(job))
		for (u32 i = 0; i < job->flow_count; i++)
			if (job->flows[i].src == node->index || job->flows[i].dst == node->index)
				return true;
	return false;
}

static int check_flows(const struct spx_job *job, const char **why)
{
	if (!job->flow_count)
		return spx_refuse(why, -EINVAL, "a job has no flows");
	for (u32 i = 0; i < job->flow_count; i++) {
		const struct spx_flow *flow = &job->flows[i];

		if (!flow->after)
			continue;
		if (flow->after > job->flow_count || job->flows[flow->after - 1].dst != flow->src ||
		    job->flows[flow->after - 1].messages != flow->messages)
			return spx_refuse(why, -EINVAL, "a flow cannot follow the one it names");
	}
	return 0;
}

void spx_job_look_at(struct spx_job *job, u64 elapsed)
{
	struct spx_fabric *fabric = job->fabric;
	u64 time = job->info.results[SPX_RESULT_START] + elapsed;

	if (spx_before(time, fabric->reap_at))
		fabric->reap_at = time;
}

static void end_after(struct spx_job *job, u64 elapsed)
{
	job->ends_after = elapsed;
	spx_job_look_at(job, elapsed);
}

void spx_job_over(struct spx_job *job, u64 elapsed)
{
	end_after(job, spx_min(job->ends_after, elapsed + SPX_WINDOW));
}

static void start(struct spx_job *job)
{
	struct spx_fabric *fabric = job->fabric;

	job->info.results[SPX_RESULT_STATE] = SPX_JOB_RUNNING;
	job->info.results[SPX_RESULT_START] = fabric->wheel.now;
	job->totals_before = fabric->totals;
	job->unfinished = job->flow_count;
	if (!fabric->jobs_running++)
		fabric->reap_at = fabric->wheel.now + SPX_MAX_TIME;
	end_after(job, job->limit);
	if (spx_job_is_scheduled(job))
		spx_schedule_start(job);
	else
		spx_flows_start(job);
}

static int prepare(struct spx_job *job, const char **why)
{
	int err = check_flows(job, why);

	if (err)
		return err;
	spx_flows_choose_mtus(job);
	if (spx_job_is_scheduled(job))
		return spx_schedule_prepare(job, why);
	return spx_flows_connect(job) ? spx_no_memory(why) : 0;
}

static void disconnect(struct spx_job *job)
{
	if (spx_job_is_scheduled(job))
		spx_schedule_cancel(job);
	else
		spx_flows_disconnect(job);
}

int spx_jobs_start(struct spx_fabric *fabric, const char **why)
{
	u64 seed = fabric->params[SPX_PARAM_SEED];
	struct spx_job *job;
	int err = 0;

	for (job = first_job(fabric); job && !err; job = spx_job_after(job)) {
		if (state_of(job) != SPX_JOB_STAGED)
			continue;
		seed = spx_mix2(seed, job->info.settings[SPX_JOB_SEED]);
		err = prepare(job, why);
	}
	if (!err && !fabric->jobs_running && !fabric->pool.in_use)
		spx_fabric_restart(fabric, seed);
	for (job = first_job(fabric); job; job = spx_job_after(job)) {
		if (state_of(job) != SPX_JOB_STAGED)
			continue;
		if (err)
			disconnect(job);
		else
			start(job);
	}
	return err;
}

static void take_totals(const struct spx_job *job, u64 *results)
{
	const struct spx_totals *now = &job->fabric->totals, *before = &job->totals_before;

	results[SPX_RESULT_ELAPSED] = spx_job_age(job);
	results[SPX_RESULT_DROPS] = now->drops - before->drops;
	results[SPX_RESULT_ECN_MARKS] = now->ecn_marks - before->ecn_marks;
	results[SPX_RESULT_PAUSES] = now->pauses - before->pauses;
	results[SPX_RESULT_INTRUDERS] = now->intruders - before->intruders;
}

/* It has had to try again, and still nothing got through. */
static bool is_cut_off(const struct spx_job *job, u32 index)
{
	const struct spx_flow *flow = &job->flows[index];
	const struct spx_qp *qp = spx_job_is_scheduled(job) ? spx_transfer_source(job, index) :
							      flow->connection->source;

	return qp && !flow->bytes && spx_flow_has_retried(qp);
}

static void merge(struct spx_job *job)
{
	if (job->fabric->slice)
		job->fabric->slice->merge_job(job);
}

/* Gives each flow its last state, which its source knows once it has heard from its sink. */
static void close_flows(struct spx_job *job, enum spx_flow_state unfinished)
{
	merge(job);
	for (u32 i = 0; i < job->flow_count; i++) {
		struct spx_flow *flow = &job->flows[i];

		if (flow->state == SPX_FLOW_UNFINISHED && !job->fabric->nodes[flow->src]->remote)
			flow->state = is_cut_off(job, i) ? SPX_FLOW_FAILED : unfinished;
	}
	disconnect(job);
	merge(job);
}

static void end(struct spx_job *job, enum spx_flow_state unfinished)
{
	struct spx_fabric *fabric = job->fabric;
	u64 *results = job->info.results, last_delivery = 0;
	bool all_finished = true;

	close_flows(job, unfinished);
	for (u32 i = 0; i < job->flow_count; i++) {
		const struct spx_flow *flow = &job->flows[i];

		all_finished &= flow->state == SPX_FLOW_FINISHED || flow->state == SPX_FLOW_STOPPED;
		last_delivery = spx_max(last_delivery, flow->last_delivery);
	}
	take_totals(job, results);
	if (all_finished)
		results[SPX_RESULT_ELAPSED] = last_delivery;
	results[SPX_RESULT_STATE] = SPX_JOB_ENDED;
	fabric->jobs_running--;
	spx_engine_pull_hold(fabric);
}

void spx_jobs_reap(struct spx_fabric *fabric)
{
	fabric->reap_at = fabric->wheel.now + SPX_MAX_TIME;
	for (struct spx_job *job = first_job(fabric); job; job = spx_job_after(job)) {
		bool stuck = false;

		if (state_of(job) != SPX_JOB_RUNNING)
			continue;
		if (spx_job_is_scheduled(job)) {
			stuck = spx_schedule_watch(job);
			spx_triggers_apply(job);
		}
		if (spx_job_age(job) < job->ends_after && !stuck)
			end_after(job, job->ends_after);
		else if (job->ends_after == job->info.settings[SPX_JOB_DURATION] && !stuck)
			end(job, SPX_FLOW_UNFINISHED);
		else
			end(job, SPX_FLOW_FAILED);
	}
}

void spx_job_stop(struct spx_job *job)
{
	if (state_of(job) == SPX_JOB_RUNNING)
		end(job, SPX_FLOW_UNFINISHED);
}

void spx_job_remove(struct spx_job *job)
{
	struct spx_fabric *fabric = job->fabric;

	spx_job_stop(job);
	spx_list_remove(&job->link);
	fabric->job_count--;
	fabric->ops->free(job->flows);
	fabric->ops->free(job->plans);
	fabric->ops->free(job->series);
	fabric->ops->free(job);
}

static u64 elapsed_of(const struct spx_job *job)
{
	if (state_of(job) == SPX_JOB_RUNNING)
		return spx_job_age(job);
	return job->info.results[SPX_RESULT_ELAPSED];
}

static u32 sample_count(const struct spx_job *job)
{
	u64 interval = job->info.settings[SPX_JOB_SAMPLE];

	return interval ? spx_min(spx_div_up(elapsed_of(job), interval), SPX_MAX_SAMPLES) : 0;
}

void spx_job_describe(const struct spx_job *job, struct spx_job_info *info)
{
	u64 *results = info->results;

	*info = job->info;
	if (state_of(job) == SPX_JOB_RUNNING)
		take_totals(job, results);
	results[SPX_RESULT_FLOWS] = job->flow_count;
	results[SPX_RESULT_SAMPLES] = sample_count(job);
	results[SPX_RESULT_PACKETS] = job->latency.count;
	results[SPX_RESULT_LATENCY_P50] = spx_histogram_percentile(&job->latency, 50);
	results[SPX_RESULT_LATENCY_P99] = spx_histogram_percentile(&job->latency, 99);
	results[SPX_RESULT_LATENCY_MAX] = job->latency.max;
}

bool spx_job_flow(const struct spx_job *job, u32 index, u64 fields[__SPX_FLOW_FIELD_COUNT])
{
	const struct spx_flow *flow;

	if (index >= job->flow_count)
		return false;
	flow = &job->flows[index];
	memset(fields, 0, __SPX_FLOW_FIELD_COUNT * sizeof(*fields));
	if (spx_job_is_scheduled(job))
		spx_schedule_describe(job, index, fields);
	fields[SPX_FLOW_SRC] = flow->src;
	fields[SPX_FLOW_DST] = flow->dst;
	fields[SPX_FLOW_SIZE] = flow->size;
	fields[SPX_FLOW_MESSAGES] = flow->messages;
	fields[SPX_FLOW_AFTER] = flow->after;
	fields[SPX_FLOW_LEAD] = flow->lead;
	fields[SPX_FLOW_MTU] = flow->mtu;
	fields[SPX_FLOW_STATE] = flow->state;
	fields[SPX_FLOW_BYTES] = flow->bytes;
	fields[SPX_FLOW_ELAPSED] = flow->state == SPX_FLOW_FINISHED ? flow->last_delivery :
								      elapsed_of(job);
	return true;
}

bool spx_job_sample(const struct spx_job *job, u32 index, u64 *bytes)
{
	*bytes = index < job->series_capacity ? job->series[index] : 0;
	return index < sample_count(job);
}
