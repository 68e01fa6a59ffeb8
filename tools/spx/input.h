/* SPDX-License-Identifier: GPL-2.0 */
/* Users' files, however their editors saved them. */
#ifndef SPX_INPUT_H
#define SPX_INPUT_H

#include "tools/lib/error.h"

struct script_line {
	unsigned int number;
	char **words;		/* at least one */
};

/* What messages call @path. "-" is standard input. */
const char *input_name(const char *path);
/* UTF-8, with no byte order mark and only "\n" to end lines. The caller frees it. */
char *input_read(const char *path, GError **error);
/* The struct script_line of each command in a fabric file, or NULL. */
GArray *script_read(const char *path, GError **error);

#endif /* SPX_INPUT_H */
