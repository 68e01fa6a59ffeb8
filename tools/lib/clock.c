// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/agenda.h"
#include "tools/lib/clock.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/monitor/observation.h"
#include "tools/lib/routing/bgp.h"
#include "tools/lib/routing/routing.h"

#define SLICE_MS	100		/* of wall time, between looks for Ctrl-C */
#define FIRST_DRAIN	(16 * SPX_US)	/* each further step is twice as long */
#define LAST_DRAIN	(16 * SPX_MS)

bool clock_hold(struct fabric *fabric, GError **error)
{
	if (!fabric_call(fabric, hold, NULL, &fabric->status, error)) {
		if (error && g_error_matches(*error, SPX_ERROR, EBUSY)) {
			g_clear_error(error);
			return fail_code(error, EBUSY,
					 "another spx is running traffic on %s; wait for it, or use 'background'",
					 fabric->name);
		}
		return false;
	}
	fabric->holding = true;
	return true;
}

bool clock_release(struct fabric *fabric, GError **error)
{
	if (!fabric->holding)
		return true;
	fabric->holding = false;
	return fabric_call(fabric, release, error);
}

void clock_forget(struct fabric *fabric)
{
	g_queue_clear_full(&fabric->timeline, event_free);
	clock_release(fabric, NULL);
}

static u64 convergence_end(const struct fabric *fabric)
{
	return fabric->status.now + fabric->params.value[SPX_PARAM_CONVERGENCE];
}

static bool execute_event(struct fabric *fabric, const struct event *event, GError **error)
{
	struct command cmd = {
		.session = fabric->session,
		.be = fabric->be,
		.fabric_name = fabric->name,
	};
	g_autofree char *text = NULL;

	if (command_execute_timed(&cmd, event->words, error))
		return true;
	text = g_strjoinv(" ", event->words);
	return fail_in(error, "at ... %s: ", text);
}

static bool execute_due_events(struct fabric *fabric, GError **error)
{
	bool commanded = false, converged = false, ok = true;
	struct event *event;

	while (ok && (event = g_queue_peek_head(&fabric->timeline)) &&
	       !spx_before(fabric->status.now, event->time)) {
		g_queue_pop_head(&fabric->timeline);
		if (event->words) {
			commanded = true;
			ok = execute_event(fabric, event, error);
		} else {
			converged = true;
		}
		event_free(event);

		if (fabric->unconverged)
			events_add(&fabric->timeline, convergence_end(fabric), NULL);
		fabric->unconverged = false;
	}
	if (!ok)
		return false;
	if (converged)
		return routing_update(fabric, error);
	return !commanded || fabric_call(fabric, settle, error);
}

static bool wait_slice(struct fabric *fabric, GError **error)
{
	bool ok;

	session_step_aside(fabric->session);
	ok = fabric_call(fabric, wait, SLICE_MS, &fabric->status, error);
	session_step_in(fabric->session);
	return ok && observations_poll(fabric, error);
}

bool clock_step(struct fabric *fabric, u64 limit, GError **error)
{
	const struct event *next = g_queue_peek_head(&fabric->timeline);

	if (next && spx_before(next->time, limit))
		limit = next->time;
	/* Moving a hold that is not yet reached could undo its being pulled in by a job's end. */
	if (fabric->status.held && !fabric_call(fabric, hold, &limit, &fabric->status, error))
		return false;
	if (!fabric->status.held && !wait_slice(fabric, error))
		return false;
	return !fabric->status.held || execute_due_events(fabric, error);
}

/* Stops short when interrupted. */
static bool advance(struct fabric *fabric, u64 time, GError **error)
{
	do {
		if (session_interrupted(fabric->session))
			return clock_hold(fabric, error);
		if (!clock_step(fabric, time, error))
			return false;
	} while (!fabric->status.held || spx_before(fabric->status.now, time));
	return true;
}

bool clock_drain(struct fabric *fabric, GError **error)
{
	for (u64 step = FIRST_DRAIN; fabric->status.packets && step <= LAST_DRAIN; step *= 2)
		if (!advance(fabric, fabric->status.now + step, error))
			return false;
	return true;
}

bool clock_catch_up(struct fabric *fabric, u32 *count, GError **error)
{
	bool ok = true;

	while (ok && !g_queue_is_empty(&fabric->timeline)) {
		struct event *event = g_queue_pop_head(&fabric->timeline);

		if (event->words) {
			ok = execute_event(fabric, event, error);
			++*count;
		} else {
			fabric->unconverged = true;
		}
		event_free(event);
	}
	return ok;
}

/* Waits out the delay while another session drives the clock, or until it stops doing so. */
static bool follow_clock(struct fabric *fabric, GError **error)
{
	struct fabric_info info;
	u64 end;

	if (!fabric_call(fabric, fabric_get, &info, error))
		return false;
	fabric->status = info.status;
	end = convergence_end(fabric);
	do {
		fabric->status = info.status;
		session_step_aside(fabric->session);
		g_usleep(SLICE_MS * G_TIME_SPAN_MILLISECOND);
		session_step_in(fabric->session);
		if (!fabric_call(fabric, fabric_get, &info, error))
			return false;
	} while (spx_before(info.status.now, end) && info.status.now != fabric->status.now &&
		 !session_interrupted(fabric->session));
	return true;
}

static bool wait_for_convergence(struct fabric *fabric, GError **error)
{
	g_autoptr(GError) refusal = NULL;

	if (clock_hold(fabric, &refusal))
		return advance(fabric, convergence_end(fabric), error);
	if (refusal->code == EBUSY)
		return follow_clock(fabric, error);
	g_propagate_error(error, g_steal_pointer(&refusal));
	return false;
}

static bool commit_routes(struct fabric *fabric, GError **error)
{
	bool unconverged = fabric->unconverged, unrouted = fabric->unrouted;
	bool was_holding = fabric->holding;

	/* A failure is reported once, not by every later command. */
	fabric->unconverged = false;
	fabric->unrouted = false;
	if (!unconverged && !unrouted)
		return true;

	if (unrouted && !build_configure(fabric, error))
		return false;
	if (unconverged &&
	    (!fabric_call(fabric, settle, error) || !wait_for_convergence(fabric, error)))
		return false;
	return routing_update(fabric, error) && (was_holding || clock_release(fabric, error));
}

/* BGP needs its frames to move. Among running jobs it is left to catch up as they go. */
bool fabric_commit(struct fabric *fabric, GError **error)
{
	bool was_holding = fabric->holding;

	if (!fabric_runs_bgp(fabric) || (was_holding && fabric->status.jobs_running) ||
	    !(fabric->unconverged || fabric->unrouted || fabric->bgp_busy))
		return commit_routes(fabric, error);
	return clock_release(fabric, error) && commit_routes(fabric, error) &&
	       bgp_converge(fabric, error) && (!was_holding || clock_hold(fabric, error));
}

bool clock_play(struct fabric *fabric, u32 *late, GError **error)
{
	const struct event *next;

	while ((next = g_queue_peek_head(&fabric->timeline)) &&
	       !session_interrupted(fabric->session))
		if (!clock_step(fabric, next->time, error))
			return false;
	return clock_catch_up(fabric, late, error) && fabric_commit(fabric, error) &&
	       clock_release(fabric, error);
}

bool clock_finish(struct fabric *fabric, GError **error)
{
	bool ok = true;

	for (GList *item = fabric->timeline.head; item; item = item->next)
		fabric->unconverged |= !((struct event *)item->data)->words;
	if (!g_queue_is_empty(&fabric->timeline))
		ok = agenda_put(fabric, fabric->status.now, &fabric->timeline, error);
	/* Nothing crosses a simulated fabric but runs, and each commits for itself. */
	if (ok && fabric->be->live)
		ok = fabric_commit(fabric, error);
	return clock_release(fabric, ok ? error : NULL) && ok;
}
