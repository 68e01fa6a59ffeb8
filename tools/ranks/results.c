// SPDX-License-Identifier: GPL-2.0
/*
 * Jobs across ranks. All ranks learn when a job ends and what triggers have fired. Only
 * rank 0 reports, so whatever adds up is moved there, and starts again from 0 elsewhere.
 */
#include "kernel/model/schedule.h"
#include "tools/ranks/cut.h"
#include "tools/ranks/slice.h"

#define for_each_job(job, model)						\
	for (struct spx_list *link = (model)->jobs.next;			\
	     link != &(model)->jobs && ((job) = container_of(link, struct spx_job, link)); \
	     link = link->next)

static const enum spx_job_result sums[] = {
	SPX_RESULT_BYTES, SPX_RESULT_DIGEST, SPX_RESULT_RETRANSMITS, SPX_RESULT_REORDERED,
};

/* Of the flows whose source is the rank's */
struct progress {
	u64 finished;
	u64 active;
	u64 last_finish;
	u64 ends_after;
};

struct firing {
	u64 elapsed;
	u32 job;
	u32 trigger;
};

struct source_results {
	u64 state;
	u64 started;
	u64 completed;
};

static bool is_running(const struct spx_job *job)
{
	return job->info.results[SPX_RESULT_STATE] == SPX_JOB_RUNNING;
}

static void give_sums(void *numbers, size_t size)
{
	put_bytes(world.out[0], numbers, size);
	if (size)
		memset(numbers, 0, size);
}

static void add_sums(struct reader *reader, void *numbers, size_t size)
{
	const u64 *more = take_bytes(reader, size);

	for (size_t i = 0; i < size / sizeof(u64); i++)
		((u64 *)numbers)[i] += more[i];
}

void results_fire(struct spx_job *job, u32 trigger, u64 elapsed)
{
	struct firing firing = { elapsed, job->info.id, trigger };

	put_item(slice_of(job->fabric)->firings, &firing);
}

static struct progress progress_of(const struct spx_job *job)
{
	return (struct progress){
		.finished = job->flow_count - job->unfinished,
		.active = job->active,
		.last_finish = job->last_finish,
		.ends_after = job->ends_after,
	};
}

void results_put(struct slice *slice)
{
	struct spx_fabric *model = slice->model;
	struct spx_job *job;

	for_each_other_rank(rank) {
		put_array(world.out[rank], slice->firings->str,
			  slice->firings->len / sizeof(struct firing), sizeof(struct firing));
		for_each_job(job, model) {
			struct progress progress = progress_of(job);

			if (is_running(job))
				put_item(world.out[rank], &progress);
		}
	}
	g_string_truncate(slice->firings, 0);
	if (!world.rank)
		return;
	give_sums(&model->totals, sizeof(model->totals));
	for_each_job(job, model)
		for (u32 i = 0; is_running(job) && i < ARRAY_SIZE(sums); i++)
			give_sums(&job->info.results[sums[i]], sizeof(u64));
}

static void take_firings(struct reader *reader, struct spx_fabric *model)
{
	u32 count;
	const struct firing *firings = take_array(reader, &count, sizeof(*firings));

	for (u32 i = 0; i < count; i++)
		spx_trigger_log(spx_job_find(model, firings[i].job), firings[i].trigger,
				firings[i].elapsed);
}

static void take_progress(struct spx_job *job)
{
	struct progress all = progress_of(job);

	for_each_other_rank(rank) {
		const struct progress *other = take_item(&world.in[rank], struct progress);

		all.finished += other->finished;
		all.active += other->active;
		all.last_finish = spx_max(all.last_finish, other->last_finish);
		all.ends_after = spx_min(all.ends_after, other->ends_after);
	}
	job->last_finish = all.last_finish;
	job->active_elsewhere = all.active - job->active;
	if (job->schedule)
		spx_schedule_watch(job);
	if (all.finished == job->flow_count)
		all.ends_after = spx_min(all.ends_after, all.last_finish + LONGEST_STEP);
	if (all.ends_after < job->ends_after) {
		job->ends_after = all.ends_after;
		spx_job_look_at(job, all.ends_after);
	}
}

void results_take(struct slice *slice)
{
	struct spx_fabric *model = slice->model;
	struct spx_job *job;

	for_each_other_rank(rank)
		take_firings(&world.in[rank], model);
	for_each_job(job, model)
		if (is_running(job))
			take_progress(job);
	for (u32 rank = 1; !world.rank && rank < world.size; rank++) {
		add_sums(&world.in[rank], &model->totals, sizeof(model->totals));
		for_each_job(job, model)
			for (u32 i = 0; is_running(job) && i < ARRAY_SIZE(sums); i++)
				add_sums(&world.in[rank], &job->info.results[sums[i]], sizeof(u64));
	}
}

static void put_flow(const struct slice *slice, const struct spx_job *job, u32 index)
{
	const struct spx_flow *flow = &job->flows[index];
	u32 source = slice_owner(slice, flow->src), sink = slice_owner(slice, flow->dst);
	struct source_results results = { .state = flow->state };

	if (sink == world.rank && source != sink && source)
		put_number(world.out[source], flow->bytes);
	if (sink == world.rank && sink) {
		put_number(world.out[0], flow->bytes);
		put_number(world.out[0], flow->last_delivery);
	}
	if (source != world.rank || !source)
		return;
	if (spx_job_is_scheduled(job)) {
		results.started = job->plans[index].started;
		results.completed = job->plans[index].completed;
	}
	put_item(world.out[0], &results);
}

static void take_flow(const struct slice *slice, struct spx_job *job, u32 index)
{
	struct spx_flow *flow = &job->flows[index];
	u32 source = slice_owner(slice, flow->src), sink = slice_owner(slice, flow->dst);
	const struct source_results *results;

	if (sink != world.rank && (source == world.rank || !world.rank))
		flow->bytes = take_number(&world.in[sink]);
	if (world.rank)
		return;
	if (sink)
		flow->last_delivery = take_number(&world.in[sink]);
	if (!source)
		return;
	results = take_item(&world.in[source], struct source_results);
	flow->state = results->state;
	if (spx_job_is_scheduled(job)) {
		job->plans[index].started = results->started;
		job->plans[index].completed = results->completed;
	}
}

static void give_measurements(struct spx_job *job)
{
	give_sums(&job->latency, sizeof(job->latency));
	put_number(world.out[0], job->series_capacity);
	give_sums(job->series, job->series_capacity * sizeof(*job->series));
}

static void add_measurements(struct reader *reader, struct spx_job *job)
{
	u64 *series, count;

	spx_histogram_merge(&job->latency, take_item(reader, struct spx_histogram));
	count = take_number(reader);
	if (!count)
		return;
	series = spx_array_reserve(job->fabric->ops, job->series, &job->series_capacity, count,
				   sizeof(*series));
	if (!series)
		world_give_up("out of memory");
	job->series = series;
	add_sums(reader, series, count * sizeof(*series));
}

void results_merge_job(struct spx_job *job)
{
	struct slice *slice = slice_of(job->fabric);

	slice_meet(slice, 0);
	/* Another job's triggers may be applied next. */
	slice->quiet_until = spx_engine_now(job->fabric);
	for (u32 i = 0; i < job->flow_count; i++)
		put_flow(slice, job, i);
	if (world.rank)
		give_measurements(job);
	world_trade();
	for (u32 i = 0; i < job->flow_count; i++)
		take_flow(slice, job, i);
	for (u32 rank = 1; !world.rank && rank < world.size; rank++)
		add_measurements(&world.in[rank], job);
}
