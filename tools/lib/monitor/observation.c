// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/monitor/observation.h"

#define POLL_MS		100

static bool await_end(struct observation *observation, GError **error)
{
	const struct observation_ops *ops = observation->ops;
	struct session *session = observation->cmd.session;
	bool ok = true;

	if (ops->progress)
		session_progress(session, ops->progress);
	while (ok && !g_atomic_int_get(&observation->sink.ended) && !session_interrupted(session)) {
		if (ops->poll) {
			ok = ops->poll(observation, POLL_MS, error);
		} else {
			session_step_aside(session);
			g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
			session_step_in(session);
		}
	}
	if (ops->progress)
		session_progress(session, "");
	return ok;
}

bool observation_run(struct observation *observation, const struct observation_ops *ops,
		     const struct command *cmd, GError **error)
{
	observation->ops = ops;
	observation->cmd = (struct command){
		.session = cmd->session,
		.be = cmd->be,
		.fabric = cmd->fabric,
		.json = cmd->json,
	};
	/* The end of the command, or of its file, ends it. */
	g_queue_push_tail(&cmd->fabric->observations, observation);
	return cmd->in_file || await_end(observation, error);
}

u64 observation_stop_watch(struct observation *observation, void *watch)
{
	struct command *cmd = &observation->cmd;
	u64 lost;

	session_step_aside(cmd->session);
	lost = cmd->be->ops->telemetry->watch_stop(watch);
	session_step_in(cmd->session);
	return lost;
}

bool observation_check_written(const char *path, int err, GError **error)
{
	/* A reader such as `head` may leave when it has seen enough. */
	return !err || err == EPIPE ||
	       fail_code(error, err, "cannot write %s: %s", path, g_strerror(err));
}

bool observations_poll(struct fabric *fabric, GError **error)
{
	for (GList *item = fabric->observations.head; item; item = item->next) {
		struct observation *observation = item->data;

		if (observation->ops->poll && !observation->ops->poll(observation, 0, error))
			return false;
	}
	return true;
}

static gint compare_ends(gconstpointer a, gconstpointer b, void *unused)
{
	const struct observation *x = a, *y = b;

	return y->ops->ends_first - x->ops->ends_first;
}

bool observations_end(struct fabric *fabric, GError **error)
{
	struct observation *observation;
	bool ok = true;

	g_queue_sort(&fabric->observations, compare_ends, NULL);
	while ((observation = g_queue_pop_head(&fabric->observations)))
		ok &= observation->ops->end(observation, ok ? error : NULL);
	return ok;
}
