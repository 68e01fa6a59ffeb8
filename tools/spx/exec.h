/* SPDX-License-Identifier: GPL-2.0 */
/* Running a program in a node, as `ip netns exec` would, under the node's host name. */
#ifndef SPX_EXEC_H
#define SPX_EXEC_H

#include "tools/lib/error.h"

struct program {
	const char *fabric;
	const char *node;
	char **argv;
	char **environment;	/* NULL: ours */
};

/* Whether both names are a live node's, letter for letter. */
bool node_exists(const char *fabric, const char *node);
/* Becomes the program. Returns only on failure, with the exit status that a shell would give. */
int program_exec(const struct program *program, GError **error);
/* Runs it as a child, and returns its exit status. Sets @error unless that is 0. */
int program_spawn(const struct program *program, GError **error);

#endif /* SPX_EXEC_H */
