/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sessions on a simulator whose user presses Ctrl-C after a few hundred events. As in spxd,
 * no path that a command names is opened, and no program is started.
 */
#ifndef SPX_FUZZ_SESSION_LIB_H
#define SPX_FUZZ_SESSION_LIB_H

#include "selftests/fuzz/fuzz_lib.h"
#include "tools/lib/commands/command.h"

struct rig {
	struct backend *be;
	struct session *session;
	char *file;		/* what any path holds; if NULL, there are a few small files */
	char *saved;		/* the last output of `fabric save` */
};

/* These get the rig as their data. */
extern const struct session_ops rig_ops;

void rig_start(struct rig *rig, const struct session_ops *ops, void *data);
void rig_stop(struct rig *rig);
/* Whether the current request has had its events. */
bool rig_interrupted(void *data);
/* session_execute(), with files in memory where @request has none. */
enum outcome rig_execute(struct rig *rig, const struct request *request, GError **error);
/* A file in memory with these contents. */
FILE *rig_file(const void *data, size_t size);

/* Whole targets, for a file of @start and then @data */

void fuzz_import(const char *start, const uint8_t *data, size_t size);
void fuzz_run(const char *command, const char *start, const uint8_t *data, size_t size);

#endif /* SPX_FUZZ_SESSION_LIB_H */
