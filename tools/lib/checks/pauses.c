// SPDX-License-Identifier: GPL-2.0
/*
 * Pause storms. Pauses that lead to a port which sends at its line's rate are
 * PFC at work. A storm leads to one that does not: a stalled NIC, a shaped
 * queue, or a ring of queues that wait for each other.
 */
#include "tools/lib/checks/check.h"

static u64 class_stat(const struct end *end, u32 class, enum spx_class_stat id)
{
	return end->stats->classes[class][id];
}

static u32 class_of(const struct end *end, u32 priority)
{
	return end_is_host(end) ? priority : end->params.value[SPX_PARAM_PRIO_TCS + priority];
}

static bool has_queue(const struct end *end, u32 priority)
{
	return class_stat(end, class_of(end, priority), SPX_CLASS_STAT_QUEUE_BYTES);
}

/* The end that @end holds back, or NULL. */
static struct end *victim_of(const struct end *end, u32 priority)
{
	return class_stat(end, priority, SPX_CLASS_STAT_PAUSING) ? end->peer : NULL;
}

/* One priority's pauses */
struct storm {
	struct inspection *in;
	u32 priority;
	bool *explained;	/* by node: it lies upstream of a root that has been reported */
	/* Of the last root */
	u32 ports;
	u32 hosts;
};

/* Follows the pauses upstream from a node that cannot drain. */
static void spread_from(struct storm *storm, u32 root)
{
	struct inspection *in = storm->in;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GQueue nodes = G_QUEUE_INIT;

	storm->ports = 0;
	storm->hosts = 0;
	g_hash_table_add(seen, GUINT_TO_POINTER(root));
	g_queue_push_tail(&nodes, GUINT_TO_POINTER(root));
	while (nodes.length) {
		u32 node = GPOINTER_TO_UINT(g_queue_pop_head(&nodes));

		storm->explained[node] = true;
		for_each_end_of(end, in, node) {
			const struct end *victim = victim_of(end, storm->priority);
			void *next = victim ? GUINT_TO_POINTER(victim->place.node) : NULL;

			storm->ports += !!victim;
			if (victim && end_is_host(victim))
				storm->hosts += g_hash_table_add(seen, next);
			else if (victim && has_queue(victim, storm->priority) &&
				 g_hash_table_add(seen, next))
				g_queue_push_tail(&nodes, next);
		}
	}
}

static void report_storm(struct storm *storm, const struct end *root, const char *cause,
			 const char *remedy)
{
	finding_add(storm->in, root->place, "pause-storm",
		    "a pause storm on priority %u starts here, where %s, and holds back %u port%s and %u host%s; %s",
		    storm->priority, cause, storm->ports, storm->ports == 1 ? "" : "s",
		    storm->hosts, storm->hosts == 1 ? "" : "s", remedy);
}

static void check_nic(struct storm *storm, const struct end *end)
{
	g_autofree char *remedy = NULL;

	if (!victim_of(end, storm->priority))
		return;
	spread_from(storm, end->place.node);
	remedy = g_strdup_printf("use 'spx host set %s stall off', or contain it with 'spx "
				 "switch set %s watchdog on'",
				 end->node->name, end_name(storm->in, end->peer));
	report_storm(storm, end, "the NIC has stalled", remedy);
}

static void check_shaper(struct storm *storm, const struct end *end)
{
	u32 class = class_of(end, storm->priority);
	enum spx_param id = end_param(end, MAXRATE) ? SPX_PARAM_MAXRATE :
						      SPX_PARAM_TC_MAXRATES + class;
	u64 rate = end->params.value[id];
	g_autofree char *remedy = NULL;
	g_autofree char *cause = NULL;

	if (!rate || rate >= end_param(end, SPEED) * 1000000 || !has_queue(end, storm->priority) ||
	    class_stat(end, storm->priority, SPX_CLASS_STAT_PAUSED))
		return;
	spread_from(storm, end->place.node);
	if (!storm->ports)
		return;
	cause = g_strdup_printf("a shaper allows only %s", unit_format(SPX_UNIT_RATE, rate).text);
	remedy = g_strdup_printf("use '%s %s 0'", end_setter(storm->in, end).text,
				 spx_param_info(id, 0)->name);
	report_storm(storm, end, cause, remedy);
}

/* A queue of @node that waits for a switch of @stuck, unless it also has one that does not. */
static const struct end *waiting_end(const struct storm *storm, u32 node, const bool *stuck)
{
	const struct end *waiting = NULL;

	for_each_end_of(end, storm->in, node) {
		if (!has_queue(end, storm->priority))
			continue;
		if (!end->peer || !stuck[end->peer->place.node] ||
		    !class_stat(end, storm->priority, SPX_CLASS_STAT_PAUSED) ||
		    !victim_of(end->peer, storm->priority))
			return NULL;
		waiting = waiting ?: end;
	}
	return waiting;
}

static void check_deadlock(struct storm *storm)
{
	struct inspection *in = storm->in;
	u32 count = in->fabric->nodes->len, node = 0;
	g_autofree bool *stuck = g_new(bool, count);
	g_autoptr(GString) ring = g_string_new(NULL);
	const struct end *first, *end;

	for (u32 i = 0; i < count; i++)
		stuck[i] = in->tiers[i] && !storm->explained[i];
	for (bool changed = true; changed;) {
		changed = false;
		for (u32 i = 0; i < count; i++) {
			if (stuck[i] && !waiting_end(storm, i, stuck)) {
				stuck[i] = false;
				changed = true;
			}
		}
	}
	while (node < count && !stuck[node])
		node++;
	if (node == count)
		return;

	/* All that are left wait for one another, so any walk ends up going round. */
	for (u32 i = 0; i < count; i++)
		node = waiting_end(storm, node, stuck)->peer->place.node;
	first = waiting_end(storm, node, stuck);
	for (end = first; !ring->len || end != first;
	     end = waiting_end(storm, end->peer->place.node, stuck))
		g_string_append_printf(ring, "%s%s", ring->len ? ", " : "", end_name(in, end));
	finding_add(in, first->place, "pfc-deadlock",
		    "on priority %u the queues of %s pause each other for good; remove the loop in their routes, and free them with 'spx switch set all watchdog on'",
		    storm->priority, ring->str);
}

/* Such a NIC has paused nothing yet, or has no PFC. */
static void check_quiet_stall(struct inspection *in, u32 node)
{
	const struct end *first = end_from(in, NULL, node);

	if (!first || !end_is_host(first) || !in->node_params[node].value[SPX_PARAM_STALL])
		return;
	for_each_end_of(end, in, node)
		for (u32 priority = 0; priority < SPX_CLASSES; priority++)
			if (victim_of(end, priority))
				return;
	finding_add(in, first->place, "nic-stall",
		    "the NIC has stalled, and will pause or drop the RoCE that reaches it; use 'spx host set %s stall off'",
		    first->node->name);
}

void check_pauses(struct inspection *in)
{
	u32 count = in->fabric->nodes->len;

	for (u32 priority = 0; priority < SPX_CLASSES; priority++) {
		g_autofree bool *explained = g_new0(bool, count);
		struct storm storm = { .in = in, .priority = priority, .explained = explained };

		for_each_end(end, in)
			(end_is_host(end) ? check_nic : check_shaper)(&storm, end);
		check_deadlock(&storm);
	}
	for (u32 i = 0; i < count; i++)
		check_quiet_stall(in, i);

	for_each_end(end, in)
		for (u32 priority = 0; end->peer && priority < SPX_CLASSES; priority++)
			if (class_stat(end, priority, SPX_CLASS_STAT_STORMED))
				finding_add(in, end->place, "watchdog",
					    "the watchdog drops priority %u, because %s keeps pausing it; it recovers when that port's node drains",
					    priority, end_name(in, end->peer));
}
