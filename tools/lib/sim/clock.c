// SPDX-License-Identifier: GPL-2.0
/* A simulated fabric's clock. */
#include "tools/lib/sim/sim.h"
#include "tools/lib/sim/tap.h"
#include "tools/lib/sim/telemetry.h"

#define EVENT_BUDGET	50000	/* between looks at the wall clock */

static bool sim_hold(struct backend *be, const char *name, const u64 *time,
		     struct spx_status_report *status, GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);

	fabric->holding = true;
	spx_engine_hold(fabric->model, time ? *time : spx_engine_now(fabric->model));
	spx_engine_status(fabric->model, status);
	return true;
}

void sim_backend_observe(struct backend *be, sim_observer observer, void *data)
{
	struct sim *sim = sim_of(be);

	sim->observer = observer;
	sim->observer_data = data;
}

void sim_backend_drive(struct backend *be, sim_driver driver)
{
	sim_of(be)->driver = driver;
}

/* Sets @status, and returns the time to which the clock may run. */
static u64 look(struct backend *be, const char *fabric, struct spx_status_report *status)
{
	struct sim *sim = sim_of(be);

	spx_engine_status(sim_model(be, fabric), status);
	if (!sim->observer)
		return status->now + SPX_MAX_TIME;
	return status->now + sim->observer(sim->observer_data, fabric, status);
}

/* The clock moves only here, and only towards a hold. */
static bool sim_wait(struct backend *be, const char *name, u32 wait_ms,
		     struct spx_status_report *status, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + wait_ms * G_TIME_SPAN_MILLISECOND;
	sim_driver driver = sim_of(be)->driver;
	struct sim_fabric *fabric = sim_fabric(be, name);
	u64 until;

	sim_taps_update(&fabric->taps);
	until = look(be, name, status);
	while (fabric->holding && !status->held && g_get_monotonic_time() < deadline) {
		if (driver)
			driver(name, until, EVENT_BUDGET);
		else
			spx_engine_run(fabric->model, until, EVENT_BUDGET);
		sim_watches_drain(&fabric->watches);
		until = look(be, name, status);
	}
	return true;
}

static bool sim_release(struct backend *be, const char *name, GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);

	fabric->holding = false;
	spx_engine_release(fabric->model);
	return true;
}

void sim_clock_install(struct backend_ops *ops)
{
	ops->hold = sim_hold;
	ops->wait = sim_wait;
	ops->release = sim_release;
}
