// SPDX-License-Identifier: GPL-2.0
/*
 * No one knows how long the runs will take. So frames start close together, and
 * whenever there are too many, every other one goes and the interval doubles.
 */
#include "tools/lib/monitor/recording.h"
#include "tools/lib/monitor/snapshot.h"

#define FIRST_INTERVAL	(2 * SPX_US)
#define MIN_FRAMES	8
#define MAX_FRAMES	128
#define MAX_READINGS	(1U << 17)	/* frames times ports: about 4 MB of report */

struct run_span {
	u32 id;
	char name[SPX_NAME_SIZE];
	u64 clock;		/* the fabric's, at its start */
	u64 start;
	u64 end;
	bool running;
};

struct history {
	GPtrArray *frames;
	GArray *runs;		/* struct run_span */
	u64 interval;
	u64 elapsed;
	/* At the last look: */
	u64 now;
	bool running;
};

struct recording {
	struct backend *be;
	GHashTable *histories;	/* by the fabric's name */
};

static void free_history(void *data)
{
	struct history *history = data;

	g_ptr_array_unref(history->frames);
	g_array_unref(history->runs);
	g_free(history);
}

static struct history *history_of(struct recording *recording, const char *fabric)
{
	struct history *history = g_hash_table_lookup(recording->histories, fabric);

	if (history)
		return history;
	history = g_new0(struct history, 1);
	history->frames = g_ptr_array_new_with_free_func(g_free);
	history->runs = g_array_new(false, false, sizeof(struct run_span));
	history->interval = FIRST_INTERVAL;
	g_hash_table_insert(recording->histories, g_strdup(fabric), history);
	return history;
}

static void note_run(struct history *history, const struct spx_job_info *job)
{
	struct run_span run = {
		.id = job->id,
		.clock = history->now,
		.start = history->elapsed,
		.running = true,
	};

	for (u32 i = history->runs->len; i--;) {
		struct run_span *known = &g_array_index(history->runs, struct run_span, i);

		if (known->id == job->id) {
			known->running = true;
			return;
		}
	}
	g_strlcpy(run.name, job->name, sizeof(run.name));
	g_array_append_val(history->runs, run);
}

static void note_runs(struct backend *be, const char *fabric, struct history *history)
{
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct spx_job_info));

	for (u32 i = 0; i < history->runs->len; i++) {
		struct run_span *run = &g_array_index(history->runs, struct run_span, i);

		if (run->running)
			run->end = history->elapsed;
		run->running = false;
	}
	be->ops->job_get(be, fabric, jobs, NULL);
	for (u32 i = 0; i < jobs->len; i++) {
		const struct spx_job_info *job = &g_array_index(jobs, struct spx_job_info, i);

		if (job->results[SPX_RESULT_STATE] == SPX_JOB_RUNNING)
			note_run(history, job);
	}
}

static void add_frame(struct backend *be, const char *fabric, struct history *history)
{
	struct fabric_stats *stats = stats_read(be, fabric, NULL);
	u32 most = CLAMP(MAX_READINGS / MAX(stats->ports->len, 1), MIN_FRAMES, MAX_FRAMES);

	g_ptr_array_add(history->frames, frame_new(stats, history->elapsed));
	stats_free(stats);
	if (history->frames->len <= most)
		return;
	for (u32 i = 1; i < history->frames->len; i++)
		g_ptr_array_remove_index(history->frames, i);
	history->interval *= 2;
}

static u64 next_frame_time(const struct history *history)
{
	return history->frames->len * history->interval;
}

static u64 look(void *data, const char *fabric, const struct spx_status_report *status)
{
	struct recording *recording = data;
	struct history *history = history_of(recording, fabric);

	if (history->running)
		history->elapsed += status->now - history->now;
	history->now = status->now;
	history->running = status->jobs_running;
	note_runs(recording->be, fabric, history);
	if (!history->running)
		return SPX_MAX_TIME;

	while (history->elapsed >= next_frame_time(history))
		add_frame(recording->be, fabric, history);
	return next_frame_time(history) - history->elapsed;
}

struct recording *recording_new(struct backend *be)
{
	struct recording *recording = g_new(struct recording, 1);

	recording->be = be;
	recording->histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_history);
	sim_backend_observe(be, look, recording);
	return recording;
}

void recording_free(struct recording *recording)
{
	sim_backend_observe(recording->be, NULL, NULL);
	g_hash_table_unref(recording->histories);
	g_free(recording);
}

static json_t *runs_to_json(const GArray *runs)
{
	json_t *list = json_array();

	for (u32 i = 0; i < runs->len; i++) {
		const struct run_span *run = &g_array_index(runs, struct run_span, i);

		json_array_append_new(list, json_pack("{ss, sf, sf, sf}", "name", run->name,
						      "clock_us", (double)run->clock / SPX_US,
						      "start_us", (double)run->start / SPX_US,
						      "end_us", (double)run->end / SPX_US));
	}
	return list;
}

/* It takes the place of one that is too near: rates over so short a time are noise. */
static void add_last_frame(struct history *history, const struct fabric_stats *stats)
{
	GPtrArray *frames = history->frames;

	if (frames->len > 1 &&
	    history->elapsed - frame_time(frames->pdata[frames->len - 1]) < history->interval / 2)
		g_ptr_array_set_size(frames, frames->len - 1);
	g_ptr_array_add(frames, frame_new(stats, history->elapsed));
}

json_t *recording_finish(struct recording *recording, const char *fabric, GError **error)
{
	json_t *snapshot, *events = snapshot_events(recording->be, fabric, error);
	struct history *history = history_of(recording, fabric);
	struct fabric_stats *stats;

	if (!events)
		return NULL;
	stats = stats_read(recording->be, fabric, NULL);
	add_last_frame(history, stats);
	snapshot = snapshot_new(fabric, stats, (struct frame **)history->frames->pdata,
				history->frames->len);
	snapshot_add_details(snapshot, stats, NULL);
	json_object_set_new(snapshot, "runs", runs_to_json(history->runs));
	json_object_set_new(snapshot, "events", events);
	stats_free(stats);
	g_hash_table_remove(recording->histories, fabric);
	return snapshot;
}
