// SPDX-License-Identifier: GPL-2.0
/* The orders for the clock and for jobs. */
#include "tools/ranks/order.h"

static bool fabric_get(struct backend *be, const char *fabric, struct fabric_info *info,
		       GError **error)
{
	order_meeting(fabric);
	return local_ops->fabric_get(be, fabric, info, error);
}

static bool obey_hold(struct order *order)
{
	struct spx_status_report status;

	return local_call(order, hold, take_item(&order->args, u64), &status);
}

static bool hold(struct backend *be, const char *fabric, const u64 *time,
		 struct spx_status_report *status, GError **error)
{
	const struct spx_fabric *model = slice_named(fabric)->model;

	order_meeting(fabric);
	put_number(order_begin(obey_hold, fabric), time ? *time : spx_engine_now(model));
	if (!order_post(error))
		return false;
	spx_engine_status(model, status);
	return true;
}

static bool obey_release(struct order *order)
{
	return local_call(order, release);
}

static bool release(struct backend *be, const char *fabric, GError **error)
{
	order_begin(obey_release, fabric);
	return order_post(error);
}

static bool obey_run(struct order *order)
{
	struct slice *slice = slice_named(order->fabric);
	u64 until = take_number(&order->args);

	/* What an earlier run has left may find its way to a new node. */
	if (slice->model->pool.in_use)
		slice_place(slice);
	spx_engine_run(slice->model, until, take_number(&order->args));
	return true;
}

static void run(const char *fabric, u64 until, unsigned int budget)
{
	GString *message = order_begin(obey_run, fabric);

	put_number(message, until);
	put_number(message, budget);
	order_join(NULL, NULL);
	watches_collect(fabric);
	taps_collect(fabric);
}

static bool wait_for_hold(struct backend *be, const char *fabric, u32 wait_ms,
			  struct spx_status_report *status, GError **error)
{
	order_meeting(fabric);
	return local_ops->wait(be, fabric, wait_ms, status, error);
}

static bool obey_job_new(struct order *order)
{
	const char *name = take_text(&order->args);
	const char *note = take_text(&order->args);
	u32 job;

	return local_call(order, job_new, name, note,
			  take_bytes(&order->args, __SPX_JOB_SETTING_COUNT * sizeof(u64)), &job);
}

static bool job_new(struct backend *be, const char *fabric, const char *name, const char *note,
		    const u64 settings[__SPX_JOB_SETTING_COUNT], u32 *job, GError **error)
{
	GString *message = order_begin(obey_job_new, fabric);

	put_text(message, name);
	put_text(message, note ?: "");
	put_bytes(message, settings, __SPX_JOB_SETTING_COUNT * sizeof(u64));
	if (!order_post(error))
		return false;
	*job = slice_named(fabric)->model->last_job_id;
	return true;
}

static bool obey_flow_new(struct order *order)
{
	u32 job = take_number(&order->args), count;
	const struct flow *flows = take_array(&order->args, &count, sizeof(*flows));

	return local_call(order, flow_new, job, flows, count);
}

static bool flow_new(struct backend *be, const char *fabric, u32 job, const struct flow *flows,
		     u32 count, GError **error)
{
	bool ok = true;

	for (u32 i = 0; ok && i < count; i += ORDER_ITEMS) {
		GString *message = order_begin(obey_flow_new, fabric);

		put_number(message, job);
		put_array(message, flows + i, MIN(count - i, ORDER_ITEMS), sizeof(*flows));
		ok = order_post(error);
	}
	return ok;
}

static bool obey_job_start(struct order *order)
{
	struct slice *slice = slice_named(order->fabric);

	slice_place(slice);
	slice->changed = true;
	return local_call(order, job_start);
}

static bool job_start(struct backend *be, const char *fabric, GError **error)
{
	order_meeting(fabric);
	order_begin(obey_job_start, fabric);
	return order_join(NULL, error);
}

static bool obey_job_stop(struct order *order)
{
	return local_call(order, job_stop, take_number(&order->args));
}

static bool job_stop(struct backend *be, const char *fabric, u32 job, GError **error)
{
	put_number(order_begin(obey_job_stop, fabric), job);
	return order_join(NULL, error);
}

static bool obey_job_del(struct order *order)
{
	return local_call(order, job_del, take_number(&order->args));
}

static bool job_del(struct backend *be, const char *fabric, u32 job, GError **error)
{
	put_number(order_begin(obey_job_del, fabric), job);
	return order_join(NULL, error);
}

/* Until a job ends, its packets, latencies, flows and series are only those of rank 0. */
static bool job_get(struct backend *be, const char *fabric, GArray *jobs, GError **error)
{
	order_meeting(fabric);
	return local_ops->job_get(be, fabric, jobs, error);
}

void runs_install(struct backend_ops *ops)
{
	sim_backend_drive(local, run);
	ops->fabric_get = fabric_get;
	ops->hold = hold;
	ops->wait = wait_for_hold;
	ops->release = release;
	ops->job_new = job_new;
	ops->flow_new = flow_new;
	ops->job_start = job_start;
	ops->job_stop = job_stop;
	ops->job_del = job_del;
	ops->job_get = job_get;
}
