/* SPDX-License-Identifier: GPL-2.0 */
/* Running a program in a node, as `ip netns exec` would, under the node's host name. */
#ifndef SPX_EXEC_H
#define SPX_EXEC_H

#include "tools/lib/base/error.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNALLED	128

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

/* Runs it as a child, one at a time. Until program_wait(), it gets the signals sent to us. */
bool program_start(const struct program *program, GError **error);
bool program_has_ended(void);
/* Returns its exit status. */
int program_wait(void);

#endif /* SPX_EXEC_H */
