/* SPDX-License-Identifier: GPL-2.0 */
/*
 * In a parallel simulation every process has a copy of the fabric, and runs the events
 * of one slice of its nodes. The other nodes are @remote: they follow the commands, but
 * never get a packet. This is where the model meets tools/ranks.
 */
#ifndef SPX_MODEL_SLICE_H
#define SPX_MODEL_SLICE_H

#include "kernel/model/model.h"

struct spx_packet;
struct spx_scout;

struct spx_slice_ops {
	/* Takes over a packet that @port has begun to send to a remote node. */
	void (*send)(struct spx_port *port, struct spx_packet *packet);
	/* Has the other processes log this firing too. */
	void (*fire)(struct spx_job *job, u32 trigger, u64 elapsed);

	/* Every process calls the rest at the same point, and waits there for the others. */

	/* In place of spx_engine_step(). Returns how many events they all ran. */
	unsigned int (*step)(struct spx_fabric *fabric, u64 end);
	/* Brings together what the two ends of each flow know. */
	void (*merge_job)(struct spx_job *job);
	/* Makes the scout what it is in the process that has @node. */
	void (*follow_scout)(struct spx_scout *scout, const struct spx_node *node);
};

/* Moves the clock towards @end, and runs at most a lookahead's events. Returns how many. */
unsigned int spx_engine_step(struct spx_fabric *fabric, u64 end);

#endif /* SPX_MODEL_SLICE_H */
