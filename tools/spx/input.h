/* SPDX-License-Identifier: GPL-2.0 */
/* Users' files, however their editors saved them. */
#ifndef SPX_INPUT_H
#define SPX_INPUT_H

#include "tools/lib/base/text.h"

/* Of a fabric file or a report */
#define MAX_INPUT_SIZE	(1U << 30)

struct script_line {
	unsigned int number;
	char **words;		/* at least one */
};

/*
 * UTF-8, with no byte order mark and only "\n" to end lines. The caller frees it. "-" is standard
 * input. The file may be compressed with gzip, and @limit is on what it then holds.
 */
char *input_read(const char *path, size_t limit, GError **error);
/* The struct script_line of each command in a fabric file, or NULL. */
GArray *script_read(const char *path, GError **error);

#endif /* SPX_INPUT_H */
