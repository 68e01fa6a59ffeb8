/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fabric's clock, under this session's hold, and what happens as it moves:
 * `at` commands, and new routes when the convergence delay has passed. Since the
 * clock stands still for each, they land on the same picosecond in both back ends.
 *
 * Other sessions get turns during these calls, so no struct node outlives one.
 */
#ifndef SPX_LIB_CLOCK_H
#define SPX_LIB_CLOCK_H

#include "tools/lib/fabric/fabric.h"

/* Stops the clock now. */
bool clock_hold(struct fabric *fabric, GError **error);
/*
 * Lets the clock run towards @limit for a short wall time. It has stopped if
 * status.held is set: at @limit, at an event, or at the end of a job.
 */
bool clock_step(struct fabric *fabric, u64 limit, GError **error);
/* Lets the fabric empty, unless traffic keeps coming or is stuck. */
bool clock_drain(struct fabric *fabric, GError **error);
/* Executes at once the commands of the timeline, and adds their number to @count. */
bool clock_catch_up(struct fabric *fabric, u32 *count, GError **error);
/* Follows the timeline to its end, or catches up when interrupted. Then ends the hold. */
bool clock_play(struct fabric *fabric, u32 *late, GError **error);

/* Does what is owed to the fabric: addresses, the convergence delay and routes. */
bool fabric_commit(struct fabric *fabric, GError **error);
/* Ends the hold. */
bool clock_release(struct fabric *fabric, GError **error);
/* Ends the session's business with the fabric. Commands not yet due return to the agenda. */
bool clock_finish(struct fabric *fabric, GError **error);
/* Drops the timeline, and the hold. */
void clock_forget(struct fabric *fabric);

#endif /* SPX_LIB_CLOCK_H */
