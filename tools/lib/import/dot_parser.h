/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that runs libcgraph for dot_read(). For each item it writes strings that
 * end with NUL: the kind, the line, both names, and the values. The last has the kind
 * DOT_END, and as its first name the error, if any.
 */
#ifndef SPX_LIB_DOT_PARSER_H
#define SPX_LIB_DOT_PARSER_H

#include <stdio.h>

#include "tools/lib/import/dot.h"

/* What a file of @size bytes may grow to. A few subgraphs can stand for billions of edges. */
static inline size_t dot_budget(size_t size)
{
	return (32U << 20) + 32 * size;
}

bool dot_parser_load(GError **error);
/* Only in a child, which it ends. It takes no lock that another thread may have held. */
void dot_parser_run(const char *text, const char * const *attributes, FILE *out) G_GNUC_NORETURN;

#endif /* SPX_LIB_DOT_PARSER_H */
