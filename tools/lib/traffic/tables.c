// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/command.h"
#include "tools/lib/traffic/tables.h"

static_assert(TABLE_COUNT <= REQUEST_FILES, "the client opens each table's file");

const char * const table_keywords[] = { "csv", "slowdown-csv" };

static const char * const headings[TABLE_COUNT] = {
	"job,flow,src,dst,size_bytes,delivered_bytes,state,start_us,fct_us,ideal_us,slowdown\n",
	"job,min_bytes,max_bytes,flows,slowdown_mean,slowdown_p50,slowdown_p95,slowdown_p99,slowdown_max,fct_mean_us,fct_p50_us,fct_p95_us,fct_p99_us,fct_max_us\n",
};

void tables_find_paths(char **words, const char *paths[TABLE_COUNT], const char **input)
{
	struct args args = { .next = words };
	const char *keyword, *value;

	if (args_accept(&args, "run")) {
		if (args_accept(&args, "flows"))
			*input = args_next(&args);
		else
			args_next(&args);
	} else if (!args_accept(&args, "wait")) {
		return;
	}
	while ((keyword = args_next(&args))) {
		if (same_word(keyword, "background"))
			continue;
		value = args_next(&args);
		if (same_word(keyword, "cdf"))
			*input = value;
		for (enum table table = 0; table < TABLE_COUNT; table++)
			if (same_word(keyword, table_keywords[table]))
				paths[table] = value;
	}
}

bool tables_open(struct tables *tables, struct command *cmd, GError **error)
{
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		if (!tables->paths[table])
			continue;
		tables->files[table] = command_take_file(cmd, tables->paths[table], error);
		if (!tables->files[table])
			return false;
		tables->rows[table] = g_string_new(headings[table]);
	}
	return true;
}

bool tables_write(struct tables *tables, struct command *cmd, GError **error)
{
	bool ok = true;

	session_step_aside(cmd->session);
	for (enum table table = 0; ok && table < TABLE_COUNT; table++) {
		const char *path = tables->paths[table];
		FILE *file = tables->files[table];

		if (file && (!command_empty_file(file, path) ||
			     fputs(tables->rows[table]->str, file) == EOF || fflush(file)))
			ok = fail_code(error, errno, "cannot write %s: %s", path, strerror(errno));
	}
	session_step_in(cmd->session);
	return ok;
}

void tables_clear(struct tables *tables)
{
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		g_clear_pointer(&tables->files[table], fclose);
		if (tables->rows[table])
			g_string_free(g_steal_pointer(&tables->rows[table]), true);
	}
}
