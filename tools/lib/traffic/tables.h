/* SPDX-License-Identifier: GPL-2.0 */
/* The CSV files that `run` and `wait` write. */
#ifndef SPX_LIB_TABLES_H
#define SPX_LIB_TABLES_H

#include <stdio.h>

#include "tools/lib/base/args.h"

struct command;

enum table { TABLE_FLOWS, TABLE_SIZES, TABLE_COUNT };

extern const char * const table_keywords[TABLE_COUNT];

/* All are NULL for a table that is not wanted. */
struct tables {
	const char *paths[TABLE_COUNT];
	FILE *files[TABLE_COUNT];
	GString *rows[TABLE_COUNT];
};

#define KEYWORD_TABLE(table, tables)	KEYWORD_TEXT(table_keywords[table], &(tables)->paths[table])

static inline bool tables_wanted(const struct tables *tables)
{
	return tables->paths[TABLE_FLOWS] || tables->paths[TABLE_SIZES];
}

/* For the client, which opens them: finds the @paths in any command's @words, and its @input. */
void tables_find_paths(char **words, const char *paths[TABLE_COUNT], const char **input);
/* Takes the request's files for the paths. */
bool tables_open(struct tables *tables, struct command *cmd, GError **error);
/* Replaces the files' contents. Other sessions get turns meanwhile. */
bool tables_write(struct tables *tables, struct command *cmd, GError **error);
void tables_clear(struct tables *tables);

#endif /* SPX_LIB_TABLES_H */
