/* SPDX-License-Identifier: GPL-2.0 */
/* A rank's part in one fabric: see kernel/model/slice.h. */
#ifndef SPX_RANKS_SLICE_H
#define SPX_RANKS_SLICE_H

#include "kernel/model/fabric.h"
#include "tools/ranks/world.h"

struct slice {
	struct spx_slice_ops ops;
	struct spx_fabric *model;
	GArray *owners;		/* u32, the rank of each node that has been placed */

	bool changed;		/* by a command, since the ranks last met */
	bool rewired;		/* and @longest_step may be wrong */
	u64 longest_step;
	u64 quiet_until;	/* no rank has an event before this */
	u32 packets_elsewhere;	/* which the model's count includes */

	/* For the next meeting */
	struct cut *cut;
	GString *firings;	/* of triggers */

	GPtrArray *watches;
	GPtrArray *taps;
};

static inline struct slice *slice_of(const struct spx_fabric *model)
{
	return container_of((struct spx_slice_ops *)model->slice, struct slice, ops);
}

/* Until a node is placed, it has seen no packet, and is the same in all ranks. */
static inline u32 slice_owner(const struct slice *slice, u64 node)
{
	return node < slice->owners->len ? g_array_index(slice->owners, u32, node) : 0;
}

static inline bool slice_owns(const struct slice *slice, u64 node)
{
	return slice_owner(slice, node) == world.rank;
}

void slice_new(struct spx_fabric *model);
/* After its model */
void slice_free(struct slice *slice);
/* Gives each new node to a rank, for good. */
void slice_place(struct slice *slice);
void results_fire(struct spx_job *job, u32 trigger, u64 elapsed);

/* All ranks call the rest together. */

/*
 * Delivers the packets between them, and gives each the whole fabric's count of packets
 * and news of the jobs. Returns the sum of their @events.
 */
u64 slice_meet(struct slice *slice, u64 events);

/* results.c */
void results_put(struct slice *slice);
void results_take(struct slice *slice);
void results_merge_job(struct spx_job *job);

/* probe.c */
void probe_follow(struct spx_scout *scout, const struct spx_node *node);

#endif /* SPX_RANKS_SLICE_H */
