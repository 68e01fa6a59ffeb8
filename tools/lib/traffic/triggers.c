// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/traffic/traffic.h"
#include "tools/lib/traffic/triggers.h"

/* A run without time, in which every flow that starts and has an end finishes. */
struct rehearsal {
	const GArray *flows;
	u32 *firings;		/* these two by trigger */
	u32 *waiter;
	u32 *next_waiter;	/* by flow */
	u32 *started;		/* in order */
	u32 count;
};

static void fire(struct rehearsal *run, u32 trigger)
{
	u32 *waiter = &run->waiter[trigger];

	run->firings[trigger]++;
	while (*waiter != NO_INDEX &&
	       flow_at(run->flows, *waiter)[SPX_FLOW_FIRINGS] <= run->firings[trigger]) {
		run->started[run->count++] = *waiter;
		*waiter = run->next_waiter[*waiter];
	}
}

static u32 first_stuck(const GArray *flows, u32 triggers)
{
	g_autofree u32 *firings = g_new0(u32, triggers + 1);
	g_autofree u32 *waiter = g_new(u32, triggers + 1);
	g_autofree u32 *next_waiter = g_new(u32, flows->len);
	g_autofree u32 *started = g_new(u32, flows->len);
	struct rehearsal run = { flows, firings, waiter, next_waiter, started, 0 };
	u32 stuck = NO_INDEX;

	for (u32 i = 0; i <= triggers; i++)
		waiter[i] = NO_INDEX;
	for (u32 i = flows->len; i--;) {
		u32 trigger = flow_at(flows, i)[SPX_FLOW_WAITS];

		next_waiter[i] = waiter[trigger];
		waiter[trigger] = i;
	}
	/* Trigger 0 has the flows that wait for none. */
	fire(&run, 0);
	for (u32 i = 0; i < run.count; i++) {
		const u64 *flow = flow_at(flows, started[i]);

		if (flow[SPX_FLOW_SIZE]) {
			fire(&run, flow[SPX_FLOW_FIRES_ACKED]);
			fire(&run, flow[SPX_FLOW_FIRES_ARRIVED]);
		}
	}
	for (u32 i = 1; i <= triggers; i++)
		stuck = MIN(stuck, waiter[i]);
	return stuck;
}

u32 triggers_resolve(const GArray *triggers, GArray *flows)
{
	g_autofree u32 *waiters = g_new0(u32, triggers->len + 1);

	for (u32 i = 0; i < flows->len; i++) {
		u64 *flow = flow_at(flows, i), number = flow[SPX_FLOW_WAITS];

		if (number)
			flow[SPX_FLOW_FIRINGS] = trigger_at(triggers, number)->multishot ?
					++waiters[number] : trigger_at(triggers, number)->count;
	}
	return first_stuck(flows, triggers->len);
}
