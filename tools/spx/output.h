/* SPDX-License-Identifier: GPL-2.0 */
/* The files that commands write, opened with the user's own rights before anything runs. */
#ifndef SPX_OUTPUT_H
#define SPX_OUTPUT_H

#include <stdio.h>

#include "tools/lib/session.h"

struct output {
	FILE *file;		/* NULL if the command writes none */
	const char *created;	/* its path, if it is new */
};

/* Whether the command @words is one that writes until it is stopped. */
bool output_is_recording(char **words);
/*
 * Gives @request the files that it writes, from REQUEST_FILES @outputs, and keeps
 * their contents. "-" takes over standard output.
 */
bool outputs_open(struct output *outputs, struct request *request, GError **error);
/* Fails if one of @outputs is the file @input, by whatever name. */
bool outputs_spare(const struct output *outputs, const char *input, GError **error);
void outputs_close(struct output *outputs);
/* Opens a zeroed @output on a @path, which must outlive it. */
bool output_open_path(struct output *output, const char *path, GError **error);
/* Removes a new file to which nothing was written. */
void output_close(struct output *output);

#endif /* SPX_OUTPUT_H */
