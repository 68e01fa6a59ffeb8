/* SPDX-License-Identifier: GPL-2.0 */
/* What telemetry keeps in a fabric and in its ports, and where the model reports to it. */
#ifndef SPX_MODEL_OBSERVER_H
#define SPX_MODEL_OBSERVER_H

#include "kernel/model/list.h"
#include "kernel/model/packet.h"
#include "kernel/model/table.h"
#include "kernel/model/telemetry.h"

struct spx_record;
struct spx_scout;

struct spx_event_log {
	struct spx_table table;
	struct spx_record **records;
	u32 count;
	u32 capacity;
	struct spx_list by_age;		/* the stalest first */
	struct spx_list news;
	u64 last_id;
	u64 lost;
	void (*announce)(void *owner);
	void *owner;
};

struct spx_observer {
	bool attentive;		/* the engine calls spx_observer_step() */
	bool sampling;		/* and stops at @sample_at */
	bool tracing;		/* all ports take their slow paths */
	bool changed;		/* the ports' recent bytes are to start again */
	u32 watch_count;
	u64 sample_at;
	u64 steps;
	u64 surveys;
	struct spx_scout *scout;	/* while one is in a switch */
	struct spx_list watches;
	struct spx_event_log log;
};

struct spx_switch_observer {
	u64 diverted;
	u64 grade_changes;
	/* The routes that the last survey has tried */
	u64 survey;
	u64 routes[8];
};

/* A link, route or parameter has changed, and with it perhaps the way that traffic spreads. */
static inline void spx_observe_change(struct spx_observer *observer)
{
	observer->changed = true;
	observer->attentive = true;
}

/* events.c. @packet may be NULL. */
void spx_events_init(struct spx_event_log *log);
void spx_observe(struct spx_port *port, enum spx_event_type type, unsigned int cause,
		 const struct spx_packet *packet);
void spx_observe_drop(struct spx_port *port, const struct spx_packet *packet,
		      enum spx_reason reason);
void spx_observe_carrier(struct spx_port *port);

/* stats.c */
void spx_recent_restart(struct spx_fabric *fabric);

/* watch.c */
void spx_observer_init(struct spx_observer *observer);
/* Called between the engine's steps. Returns its work, as a number of events. */
unsigned int spx_observer_step(struct spx_fabric *fabric);

/* trace.c, only while @tracing */
void spx_trace_leaving(struct spx_port *port, struct spx_packet *packet);
void spx_trace_step(struct spx_port *port, const struct spx_packet *packet, enum spx_step step,
		    enum spx_reason reason);

#endif /* SPX_MODEL_OBSERVER_H */
