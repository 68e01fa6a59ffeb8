/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sessions on a simulator whose user presses Ctrl-C after a few hundred events. As in spxd,
 * no path that a command names is opened, and no program is started.
 */
#ifndef SPX_FUZZ_SESSION_LIB_H
#define SPX_FUZZ_SESSION_LIB_H

#include "selftests/fuzz/fuzz_lib.h"
#include "tools/lib/commands/command.h"

struct user {
	struct backend *be;
	struct session *session;
	char *file;		/* what any path holds; if NULL, there are a few small files */
	char *saved;		/* the last output of `fabric save` */
};

/* These get the user as their data. */
extern const struct session_ops user_ops;

void user_start(struct user *user, const struct session_ops *ops, void *data);
void user_stop(struct user *user);
/* Whether the current request has had its events. */
bool user_interrupted(void *data);
/* session_execute(), with files in memory where @request has none. */
enum outcome user_execute(struct user *user, const struct request *request, GError **error);
/* A file in memory with these contents. */
FILE *memory_file(const void *data, size_t size);

/* Whole targets, for a file of @start and then @data */

void fuzz_import(const char *start, const uint8_t *data, size_t size);
void fuzz_run(const char *command, const char *start, const uint8_t *data, size_t size);

#endif /* SPX_FUZZ_SESSION_LIB_H */
