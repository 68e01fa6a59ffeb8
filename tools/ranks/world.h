/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that mpirun has started, and the one way in which they talk. */
#ifndef SPX_RANKS_WORLD_H
#define SPX_RANKS_WORLD_H

#include "tools/lib/base/error.h"
#include "tools/ranks/message.h"

struct world {
	u32 rank;
	u32 size;
	/* By rank, this one included */
	GString **out;		/* for the next trade */
	struct reader *in;	/* from the last */
};

extern struct world world;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @other */
#define for_each_other_rank(other) \
	for (u32 other = !world.rank; other < world.size; other += 1 + (other + 1 == world.rank))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Leaves the size at 1, and MPI alone, unless mpirun has started several ranks. */
bool world_join(GError **error);
void world_leave(void);
/* Ends this rank, whereupon mpirun ends the others. */
G_NORETURN void world_give_up(const char *why);
/* All ranks call this together. It delivers each message of @out, and empties it. */
void world_trade(void);

#endif /* SPX_RANKS_WORLD_H */
