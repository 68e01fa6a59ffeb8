// SPDX-License-Identifier: GPL-2.0
/* Jobs of built-in traffic, and their flows. */
#include "tools/lib/sim/sim.h"

static struct spx_job *find_job(struct backend *be, const char *fabric, u32 job)
{
	return spx_job_find(sim_model(be, fabric), job);
}

static bool sim_job_new(struct backend *be, const char *fabric, const char *name, const char *note,
			const u64 settings[__SPX_JOB_SETTING_COUNT], u32 *job, GError **error)
{
	const char *why;

	return check(spx_job_add(sim_model(be, fabric), name, note, settings, job, &why), &why,
		     error);
}

static bool sim_job_del(struct backend *be, const char *fabric, u32 job, GError **error)
{
	spx_job_remove(find_job(be, fabric, job));
	return true;
}

static bool sim_job_start(struct backend *be, const char *fabric, GError **error)
{
	const char *why;

	return check(spx_jobs_start(sim_model(be, fabric), &why), &why, error);
}

static bool sim_job_stop(struct backend *be, const char *fabric, u32 job, GError **error)
{
	spx_job_stop(find_job(be, fabric, job));
	return true;
}

static bool sim_job_get(struct backend *be, const char *fabric, GArray *jobs, GError **error)
{
	struct spx_fabric *model = sim_model(be, fabric);
	struct spx_job_info info;

	for (struct spx_job *job = spx_job_from(model, 1); job;
	     job = spx_job_from(model, info.id + 1)) {
		spx_job_describe(job, &info);
		g_array_append_val(jobs, info);
	}
	return true;
}

static bool sim_flow_new(struct backend *be, const char *fabric, u32 id, const struct flow *flows,
			 u32 count, GError **error)
{
	struct spx_job *job = find_job(be, fabric, id);
	const char *why;

	for (u32 i = 0; i < count; i++)
		if (!check(spx_job_add_flow(job, flows[i].field, &why), &why, error))
			return false;
	return true;
}

static bool sim_flow_get(struct backend *be, const char *fabric, u32 id, GArray *flows,
			 GError **error)
{
	struct spx_job *job = find_job(be, fabric, id);
	struct flow flow;

	for (u32 i = 0; spx_job_flow(job, i, flow.field); i++)
		g_array_append_val(flows, flow);
	return true;
}

static bool sim_series_get(struct backend *be, const char *fabric, u32 id, GArray *samples,
			   GError **error)
{
	struct spx_job *job = find_job(be, fabric, id);
	u64 bytes;

	for (u32 i = 0; spx_job_sample(job, i, &bytes); i++)
		g_array_append_val(samples, bytes);
	return true;
}

void sim_jobs_install(struct backend_ops *ops)
{
	ops->job_new = sim_job_new;
	ops->job_del = sim_job_del;
	ops->job_start = sim_job_start;
	ops->job_stop = sim_job_stop;
	ops->job_get = sim_job_get;
	ops->flow_new = sim_flow_new;
	ops->flow_get = sim_flow_get;
	ops->series_get = sim_series_get;
}
