// SPDX-License-Identifier: GPL-2.0
/* Runs the events, a step at a time. Jobs end and holds take effect between steps. */
#include "kernel/model/job.h"

/* Where the clock must stand still for a moment, or for longer. */
static inline u64 next_stop(const struct spx_fabric *fabric, u64 until)
{
	if (fabric->holding)
		until = spx_earlier(until, fabric->hold_at);
	if (unlikely(fabric->observer.sampling))
		until = spx_earlier(until, fabric->observer.sample_at);
	return fabric->jobs_running ? spx_earlier(until, fabric->reap_at) : until;
}

unsigned int spx_engine_run(struct spx_fabric *fabric, u64 until, unsigned int budget)
{
	struct spx_wheel *wheel = &fabric->wheel;
	unsigned int count = 0;
	u64 end;

	if (unlikely(fabric->observer.attentive))
		count += spx_observer_step(fabric);
	while (spx_before(wheel->now, end = next_stop(fabric, until)) && count < budget) {
		if (unlikely(fabric->slice))
			count += fabric->slice->step(fabric, end);
		else
			count += spx_engine_step(fabric, end);
		if (fabric->jobs_running && unlikely(wheel->now == fabric->reap_at))
			spx_jobs_reap(fabric);
		if (unlikely(fabric->observer.attentive))
			count += spx_observer_step(fabric);
	}
	fabric->observer.steps += count;
	return count;
}

static bool is_held(const struct spx_fabric *fabric)
{
	return fabric->holding && fabric->hold_at == fabric->wheel.now;
}

bool spx_engine_next(struct spx_fabric *fabric, u64 *until)
{
	if (is_held(fabric))
		return false;
	if (spx_wheel_next(&fabric->wheel, until))
		*until += SPX_SLOT;
	else if (fabric->holding || fabric->jobs_running)
		*until = fabric->holding ? fabric->hold_at : fabric->reap_at;
	else
		return false;
	*until = next_stop(fabric, *until);
	return true;
}

void spx_engine_hold(struct spx_fabric *fabric, u64 time)
{
	fabric->holding = true;
	fabric->hold_at = spx_before(fabric->wheel.now, time) ? time : fabric->wheel.now;
}

void spx_engine_pull_hold(struct spx_fabric *fabric)
{
	fabric->hold_at = fabric->wheel.now;
}

void spx_engine_release(struct spx_fabric *fabric)
{
	fabric->holding = false;
}

void spx_engine_short_steps(struct spx_fabric *fabric, bool on)
{
	fabric->short_steps = on;
}

u64 spx_engine_now(const struct spx_fabric *fabric)
{
	return fabric->wheel.now;
}

void spx_engine_status(const struct spx_fabric *fabric, struct spx_status_report *status)
{
	status->now = fabric->wheel.now;
	status->held = is_held(fabric);
	status->packets = fabric->pool.in_use;
	status->jobs_running = fabric->jobs_running;
}
