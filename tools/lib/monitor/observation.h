/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command that keeps looking at a fabric. On the command line it lasts until it
 * has enough or the user interrupts it; in a file, over the commands that follow.
 */
#ifndef SPX_LIB_OBSERVATION_H
#define SPX_LIB_OBSERVATION_H

#include "tools/lib/commands/command.h"

struct observation;

struct observation_ops {
	const char *progress;		/* what it says meanwhile, or NULL */
	bool ends_first;		/* before those of the other kinds */
	/* Prints any news, after waiting up to @wait_ms for some. Optional. */
	bool (*poll)(struct observation *observation, u32 wait_ms, GError **error);
	/* Ends it, prints what it found, and frees it. */
	bool (*end)(struct observation *observation, GError **error);
};

struct observation {
	const struct observation_ops *ops;
	struct command cmd;		/* for printing, and its fabric */
	struct row_sink sink;		/* its @ended ends the observation */
};

/* Takes over @observation, which has begun. */
bool observation_run(struct observation *observation, const struct observation_ops *ops,
		     const struct command *cmd, GError **error);
/* Stops a watch that feeds the observation's sink, and returns how many rows were lost. */
u64 observation_stop_watch(struct observation *observation, void *watch);
/* Whether its file @path is in order, after writes that ended with the errno @err, or 0. */
bool observation_check_written(const char *path, int err, GError **error);

/* For the session's observations of @fabric. Other sessions get turns meanwhile. */
bool observations_poll(struct fabric *fabric, GError **error);
bool observations_end(struct fabric *fabric, GError **error);

#endif /* SPX_LIB_OBSERVATION_H */
