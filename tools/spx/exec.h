/* SPDX-License-Identifier: GPL-2.0 */
/* Running a program in a node, as `ip netns exec` would. */
#ifndef SPX_EXEC_H
#define SPX_EXEC_H

#include "tools/lib/error.h"

bool netns_exists(const char *netns);
/* Becomes the program. Returns only on failure, with the exit status that a shell would give. */
int exec_in_netns(const char *netns, char **argv, GError **error);
/* Runs it as a child, and returns its exit status. Sets @error unless that is 0. */
int spawn_in_netns(const char *netns, char **argv, GError **error);

#endif /* SPX_EXEC_H */
