// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/command.h"
#include "tools/lib/routing/bgp.h"
#include "tools/lib/routing/bgp_config.h"

#define POLL		(250 * G_TIME_SPAN_MILLISECOND)
/* Longer than any of FRR's own delays between hearing of a change and passing it on */
#define QUIET		G_TIME_SPAN_SECOND
/* For a session that does not come up, while nothing else happens */
#define PATIENCE	(20 * G_TIME_SPAN_SECOND)

/* Generous, since an emulated CPU takes seconds to start one switch's daemons. */
static gint64 deadline(const struct fabric *fabric)
{
	return g_get_monotonic_time() + (120 + 20 * fabric->switch_count) * G_TIME_SPAN_SECOND;
}

static bool pause_for(struct fabric *fabric, const char *progress, bool may_stop, GError **error)
{
	session_progress(fabric->session, progress);
	session_step_aside(fabric->session);
	g_usleep(POLL);
	session_step_in(fabric->session);
	if (may_stop && session_interrupted(fabric->session))
		return fail_code(error, EINTR, "interrupted");
	return fabric->loaded || fabric_load(fabric, error);
}

/* Returns how many switches need another round. One that fails does not hold up the others. */
static u32 configure_round(struct fabric *fabric, GError **first_error)
{
	struct bandwidths bandwidths;
	u32 starting = 0;

	bandwidths_init(&bandwidths, fabric);
	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct node *node = fabric_node(fabric, i);
		GError **error = *first_error ? NULL : first_error;
		g_autofree char *config = NULL;
		bool ready;

		if (node->kind != SPX_NODE_SWITCH)
			continue;
		config = bgp_config(&bandwidths, node);
		if (fabric_call(fabric, frr_set, i, config, &ready, error))
			starting += !ready;
		else
			g_prefix_error(error, "%s: ", node->name);
	}
	bandwidths_destroy(&bandwidths);
	return starting;
}

static bool await_start(struct fabric *fabric, u32 starting, GError **first_error, GError **error)
{
	gint64 end = deadline(fabric);

	for (; starting; starting = configure_round(fabric, first_error)) {
		g_autofree char *progress = g_strdup_printf("starting FRR: %u switches to go",
							    starting);

		if (g_get_monotonic_time() > end)
			return fail_code(error, ETIMEDOUT,
					 "FRR did not start in %u switches; give the machine more CPUs, or use 'routing static'",
					 starting);
		/* A fabric that stays must not be left with half of FRR. */
		if (!pause_for(fabric, progress, session_is_building(fabric), error))
			return false;
	}
	return true;
}

bool bgp_configure(struct fabric *fabric, GError **error)
{
	g_autoptr(GError) first_error = NULL;
	u32 starting;

	if (!fabric_runs_bgp(fabric))
		return true;
	starting = configure_round(fabric, &first_error);
	fabric->bgp_busy = await_start(fabric, starting, &first_error, error);
	fabric->bgp_new = fabric->bgp_busy && !first_error && !fabric->impaired &&
			  starting == fabric->switch_count;
	if (starting)
		session_progress(fabric->session, "");
	if (!fabric->bgp_busy || !first_error)
		return fabric->bgp_busy;
	g_propagate_error(error, g_steal_pointer(&first_error));
	return false;
}

/* Its @expected is only this end's view. */
static struct bgp_session describe_session(const struct fabric *fabric, struct place place,
					   const struct frr_status *status)
{
	struct value_text name = port_name(fabric_node(fabric, place.node), place.port);
	const char *state = status->running ? "Unconfigured" : "Stopped";
	struct bgp_session session = { .place = place };

	for (u32 i = 0; i < status->peers->len; i++) {
		const struct bgp_peer *peer = &g_array_index(status->peers, struct bgp_peer, i);

		if (!g_str_equal(peer->name, name.text))
			continue;
		state = peer->shut_down ? "Shutdown" : peer->state;
		session.expected = !peer->shut_down && fabric_port(fabric, place)->carrier;
		session.established = g_str_equal(peer->state, "Established");
		session.drops = peer->drops;
		g_strlcpy(session.bfd, peer->bfd, sizeof(session.bfd));
	}
	g_strlcpy(session.state, state, sizeof(session.state));
	return session;
}

static bool survey_switch(struct fabric *fabric, const struct node *node, GArray *sessions,
			  u64 *activity, GError **error)
{
	g_autoptr(GArray) peers = g_array_new(false, false, sizeof(struct bgp_peer));
	struct frr_status status = { .peers = peers };

	if (!fabric_call(fabric, frr_get, node->index, &status, error))
		return fail_in(error, "%s: ", node->name);
	*activity += status.activity;
	for (u32 i = 0; i < node->port_count; i++) {
		struct bgp_session session;

		if (!port_joins_switches(fabric, &node->ports[i]))
			continue;
		session = describe_session(fabric, (struct place){ node->index, i }, &status);
		*activity += session.established;
		g_array_append_val(sessions, session);
	}
	return true;
}

static GArray *survey(struct fabric *fabric, u64 *activity, GError **error)
{
	g_autoptr(GArray) sessions = g_array_new(false, false, sizeof(struct bgp_session));
	g_autoptr(GHashTable) willing = g_hash_table_new(NULL, NULL);
	struct bgp_session *all;

	for (u32 i = 0; fabric_runs_bgp(fabric) && i < fabric->nodes->len; i++)
		if (fabric_node(fabric, i)->kind == SPX_NODE_SWITCH &&
		    !survey_switch(fabric, fabric_node(fabric, i), sessions, activity, error))
			return NULL;

	all = (struct bgp_session *)sessions->data;
	for (u32 i = 0; i < sessions->len; i++)
		if (all[i].expected)
			g_hash_table_add(willing, fabric_port(fabric, all[i].place));
	for (u32 i = 0; i < sessions->len; i++) {
		struct place peer = port_peer(fabric_port(fabric, all[i].place));

		all[i].expected &= g_hash_table_contains(willing, fabric_port(fabric, peer));
	}
	return g_steal_pointer(&sessions);
}

GArray *bgp_sessions(struct fabric *fabric, GError **error)
{
	u64 activity = 0;

	return survey(fabric, &activity, error);
}

/* The first that is not as it should be, or NULL. Sets *@count to how many there are. */
static const struct bgp_session *find_pending(const struct fabric *fabric, const GArray *sessions,
					      u32 *count)
{
	const struct bgp_session *first = NULL;

	*count = 0;
	for (u32 i = sessions->len; i--;) {
		const struct bgp_session *session = &g_array_index(sessions, struct bgp_session, i);
		bool expected = session->expected ||
				(fabric->bgp_new && fabric_port(fabric, session->place)->carrier);

		if (session->established != expected) {
			first = session;
			++*count;
		}
	}
	return first;
}

/* In a fabric that users have had, a session may be down because they broke it. */
static bool await_quiet(struct fabric *fabric, GError **error)
{
	gint64 end = deadline(fabric), changed = g_get_monotonic_time();
	u64 last_activity = 0;

	for (;;) {
		gint64 now = g_get_monotonic_time();
		g_autofree char *progress = NULL;
		const struct bgp_session *pending;
		g_autoptr(GArray) sessions = NULL;
		u64 activity = 0;
		u32 count;

		sessions = survey(fabric, &activity, error);
		if (!sessions)
			return false;
		if (activity != last_activity)
			changed = g_get_monotonic_time();
		last_activity = activity;

		pending = find_pending(fabric, sessions, &count);
		if (now - changed > (pending ? PATIENCE : QUIET) || now > end)
			return !pending || !fabric->bgp_new ||
			       fail_code(error, ETIMEDOUT,
					 "the BGP session on %s stays %s; check the link, or use 'routing static'",
					 place_name(fabric, pending->place).text, pending->state);
		progress = g_strdup_printf("waiting for BGP: %u sessions to go", (count + 1) / 2);
		if (!pause_for(fabric, progress, true, error))
			return false;
	}
}

bool bgp_converge(struct fabric *fabric, GError **error)
{
	bool ok;

	if (!fabric->bgp_busy)
		return true;
	fabric->bgp_busy = false;
	ok = fabric_load(fabric, error) && await_quiet(fabric, error);
	fabric->bgp_new = false;
	session_progress(fabric->session, "");
	return ok && fabric_call(fabric, settle, error);
}
