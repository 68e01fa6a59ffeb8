// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/agenda.h"
#include "tools/lib/clock.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/traffic/runner.h"

/*
 * Flows that get no answer fail by themselves, but one that is paused for good
 * never sends. So a job without an end of its own is stopped after this long
 * without a delivery.
 */
#define PATIENCE	SPX_SEC
#define PROGRESS_EVERY	(250 * G_TIME_SPAN_MILLISECOND)

struct runner {
	struct fabric *fabric;
	u32 id;
	GArray *jobs;		/* struct spx_job_info of those that it waits for */
	struct tables *tables;
	bool interrupted;
	bool stalled;

	u64 checkpoint;		/* when to see whether @delivered has grown */
	u64 delivered;
	gint64 last_progress;	/* on the wall clock */
	bool progress_shown;
};

#define job_at(jobs, i)		(&g_array_index(jobs, struct spx_job_info, i))

static bool has_ended(const struct spx_job_info *job)
{
	return job->results[SPX_RESULT_STATE] == SPX_JOB_ENDED;
}

/* A foreground job's session has the hold, so one that is found under ours has lost it. */
static bool remove_orphans(struct fabric *fabric, GError **error)
{
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct spx_job_info));
	struct job_facts facts;

	if (!fabric_call(fabric, job_get, jobs, error))
		return false;
	for (u32 i = 0; i < jobs->len; i++)
		if (job_facts_read(job_at(jobs, i), &facts) && !facts.background &&
		    !fabric_call(fabric, job_del, job_at(jobs, i)->id, error))
			return false;
	return true;
}

bool runner_prepare(struct fabric *fabric, GError **error)
{
	if (!clock_hold(fabric, error) || !remove_orphans(fabric, error) ||
	    !fabric_commit(fabric, error) || !clock_hold(fabric, error))
		return false;
	return fabric->status.jobs_running || clock_drain(fabric, error);
}

static bool refresh(struct runner *runner, GError **error)
{
	struct job_facts facts;

	g_array_set_size(runner->jobs, 0);
	if (!fabric_call(runner->fabric, job_get, runner->jobs, error))
		return false;
	for (u32 i = runner->jobs->len; i--;) {
		const struct spx_job_info *job = job_at(runner->jobs, i);

		/* What another session has staged meanwhile waits for the next start. */
		if (!job_facts_read(job, &facts) || (runner->id && job->id != runner->id) ||
		    job->results[SPX_RESULT_STATE] == SPX_JOB_STAGED)
			g_array_remove_index(runner->jobs, i);
	}
	return true;
}

static const struct spx_job_info *first_running(const struct runner *runner)
{
	for (u32 i = 0; i < runner->jobs->len; i++)
		if (!has_ended(job_at(runner->jobs, i)))
			return job_at(runner->jobs, i);
	return NULL;
}

static void show_progress(struct runner *runner, const struct spx_job_info *job)
{
	double elapsed = runner->fabric->status.now - job->results[SPX_RESULT_START];
	const u64 *settings = job->settings;
	g_autofree char *text = NULL;
	struct job_facts facts;
	double done = 0;

	if (g_get_monotonic_time() - runner->last_progress < PROGRESS_EVERY)
		return;
	runner->last_progress = g_get_monotonic_time();
	runner->progress_shown = true;

	if (settings[SPX_JOB_ROUNDS] && job_facts_read(job, &facts) && !facts.endless)
		done = (double)job->results[SPX_RESULT_BYTES] / facts.round_bytes /
		       settings[SPX_JOB_ROUNDS];
	if (settings[SPX_JOB_DURATION])
		done = MAX(done, elapsed / settings[SPX_JOB_DURATION]);
	text = g_strdup_printf("%s: %.0f%% after %.3f ms of fabric time", job->name, 100 * done,
			       elapsed / SPX_MS);
	session_progress(runner->fabric->session, text);
}

/* How long the job may yet rightly be silent, besides the usual patience. */
static u64 pause_to_come(const struct fabric *fabric, const struct spx_job_info *job)
{
	u64 age = fabric->status.now - job->results[SPX_RESULT_START];
	struct job_facts facts;

	if (job_facts_read(job, &facts) && facts.last_start > age)
		return facts.last_start - age;
	return job->settings[SPX_JOB_COMPUTE];
}

static bool ends_by_itself(const struct spx_job_info *job)
{
	return job->settings[SPX_JOB_DURATION] || job->settings[SPX_JOB_TIMEOUT];
}

/* Sets the next checkpoint. Returns whether the jobs can be given up. */
static bool check_stalled(struct runner *runner)
{
	struct fabric *fabric = runner->fabric;
	bool stalled = g_queue_is_empty(&fabric->timeline);
	u64 delivered = 0, pause = 0;

	for (u32 i = 0; i < runner->jobs->len; i++) {
		const struct spx_job_info *job = job_at(runner->jobs, i);

		delivered += job->results[SPX_RESULT_BYTES];
		pause = spx_max(pause, pause_to_come(fabric, job));
		stalled &= has_ended(job) || !ends_by_itself(job);
	}
	stalled &= delivered == runner->delivered;
	/* A command still to come may help, and then deserves a whole interval. */
	runner->delivered = g_queue_is_empty(&fabric->timeline) ? delivered : ~0ULL;
	runner->checkpoint = fabric->status.now + PATIENCE + pause;
	return stalled;
}

static bool follow(struct runner *runner, GError **error)
{
	struct fabric *fabric = runner->fabric;

	if (!refresh(runner, error))
		return false;
	check_stalled(runner);
	while (first_running(runner) && !runner->stalled) {
		runner->interrupted = session_interrupted(fabric->session);
		if (runner->interrupted)
			break;
		show_progress(runner, first_running(runner));
		if (!clock_step(fabric, runner->checkpoint, error) || !refresh(runner, error))
			return false;
		if (fabric->status.held && !spx_before(fabric->status.now, runner->checkpoint))
			runner->stalled = check_stalled(runner);
	}
	return clock_hold(fabric, error);
}

/* Stops what still runs, and turns the jobs into reports. */
static bool collect(struct runner *runner, json_t *reports, GError **error)
{
	g_autoptr(GHashTable) stopped = g_hash_table_new(NULL, NULL);
	struct fabric *fabric = runner->fabric;

	if (!refresh(runner, error))
		return false;
	for (u32 i = 0; i < runner->jobs->len; i++) {
		const struct spx_job_info *job = job_at(runner->jobs, i);

		if (has_ended(job))
			continue;
		if (!fabric_call(fabric, job_stop, job->id, error))
			return false;
		g_hash_table_add(stopped, GUINT_TO_POINTER(job->id));
	}

	if (!refresh(runner, error))
		return false;
	for (u32 i = 0; i < runner->jobs->len; i++) {
		const struct spx_job_info *job = job_at(runner->jobs, i);
		bool cut = g_hash_table_contains(stopped, GUINT_TO_POINTER(job->id));
		json_t *report = report_new(fabric, job, cut && runner->interrupted, runner->tables,
					    error);

		if (!report)
			return false;
		json_object_set_new(report, "stalled", json_boolean(cut && runner->stalled));
		json_array_append_new(reports, report);
	}
	return true;
}

/* After the last job: what the timeline still has is done, and the fabric empties. */
static bool wind_down(struct fabric *fabric, json_t *reports, GError **error)
{
	u32 late = 0;

	if (!clock_hold(fabric, error))
		return false;
	if (!fabric->status.jobs_running &&
	    (!clock_catch_up(fabric, &late, error) || !clock_drain(fabric, error)))
		return false;
	for (size_t i = 0; i < json_array_size(reports); i++)
		json_object_set_new(json_array_get(reports, i), "late_commands",
				    json_integer(late));
	return true;
}

/* The agenda belongs to the next job that runs, not to a `wait` that finds none. */
static bool start(struct fabric *fabric, GError **error)
{
	if (!fabric_call(fabric, job_start, error) || !clock_hold(fabric, error))
		return false;
	return !fabric->status.jobs_running ||
	       agenda_take(fabric, fabric->status.now, &fabric->timeline, error);
}

json_t *runner_run(struct fabric *fabric, u32 id, struct tables *tables, GError **error)
{
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct spx_job_info));
	g_autoptr(json_t) reports = json_array();
	struct runner runner = {
		.fabric = fabric,
		.id = id,
		.jobs = jobs,
		.tables = tables,
		.last_progress = g_get_monotonic_time(),
	};
	bool ok = start(fabric, error) && follow(&runner, error) &&
		  collect(&runner, reports, error) && wind_down(fabric, reports, error);

	if (runner.progress_shown)
		session_progress(fabric->session, "");
	if (!ok) {
		if (id)
			fabric_call(fabric, job_del, id, NULL);
		clock_forget(fabric);
		return NULL;
	}

	for (u32 i = 0; i < jobs->len; i++)
		if (!fabric_call(fabric, job_del, job_at(jobs, i)->id, error))
			return NULL;
	if (!fabric->status.jobs_running && !clock_release(fabric, error))
		return NULL;
	return g_steal_pointer(&reports);
}
