/* SPDX-License-Identifier: GPL-2.0 */
/* The `at` commands that wait for the next run. The back end keeps them as a fabric file. */
#ifndef SPX_LIB_AGENDA_H
#define SPX_LIB_AGENDA_H

#include "tools/lib/fabric/fabric.h"

struct command;

struct event {
	u64 time;
	char **words;		/* a command; NULL for the end of convergence */
};

/* Takes over @words, and adds an event after all that are not later. */
void events_add(GQueue *events, u64 time, char **words);
void event_free(void *event);

/* Adds the agenda to @events, with times counted from @start, and empties it. */
bool agenda_take(struct fabric *fabric, u64 start, GQueue *events, GError **error);
/* The reverse, which leaves @events empty. */
bool agenda_put(struct fabric *fabric, u64 start, GQueue *events, GError **error);
/* Appends it to a fabric file. A command that a later change has made impossible is a comment. */
bool agenda_save(const struct command *cmd, struct fabric *fabric, GString *out, GError **error);

#endif /* SPX_LIB_AGENDA_H */
