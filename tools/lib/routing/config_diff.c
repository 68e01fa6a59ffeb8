// SPDX-License-Identifier: GPL-2.0
/* A command is known by its path: the lines that open its blocks, and then its own. */
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "tools/lib/routing/config_diff.h"

struct config {
	GPtrArray *paths;	/* in order */
	GHashTable *set;
};

struct script {
	GString *text;
	GPtrArray *open;	/* the lines that opened the blocks that it is in */
};

static struct config config_read(const char *text)
{
	struct config config = {
		.paths = g_ptr_array_new_with_free_func(g_free),
		.set = g_hash_table_new(g_str_hash, g_str_equal),
	};
	g_autoptr(GPtrArray) outer = g_ptr_array_new();
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (char **line = lines; *line; line++) {
		size_t depth = strspn(*line, " ");
		const char *command = *line + depth;
		char *path;

		if (!*command || *command == '!' || g_str_has_prefix(command, "exit"))
			continue;
		g_ptr_array_set_size(outer, MIN(depth, outer->len));
		path = outer->len ? g_strjoin("\n", outer->pdata[outer->len - 1], command, NULL) :
				    g_strdup(command);
		g_ptr_array_add(outer, path);
		g_ptr_array_add(config.paths, path);
		g_hash_table_add(config.set, path);
	}
	return config;
}

static void config_destroy(struct config *config)
{
	g_hash_table_unref(config->set);
	g_ptr_array_unref(config->paths);
}

static void close_blocks(struct script *script, guint depth)
{
	while (script->open->len > depth) {
		g_ptr_array_set_size(script->open, script->open->len - 1);
		g_string_append_printf(script->text, "%*sexit\n", script->open->len, "");
	}
}

static void write_command(struct script *script, const char *path, bool negated, bool opens)
{
	g_auto(GStrv) lines = g_strsplit(path, "\n", 0);
	guint last = g_strv_length(lines) - 1, depth = 0;

	while (depth < MIN(last, script->open->len) &&
	       g_str_equal(lines[depth], script->open->pdata[depth]))
		depth++;
	close_blocks(script, depth);
	/* FRR refuses "no description" with the text. */
	if (negated && g_str_has_prefix(lines[last], "description "))
		lines[last][strlen("description")] = '\0';
	for (; depth <= last; depth++) {
		g_string_append_printf(script->text, "%*s%s%s\n", depth, "",
				       negated && depth == last ? "no " : "", lines[depth]);
		if (depth < last || opens)
			g_ptr_array_add(script->open, g_strdup(lines[depth]));
	}
}

/* An empty route-map clause opens a block too. */
static bool opens_block(const struct config *config, guint index)
{
	const char *path = config->paths->pdata[index];
	g_autofree char *inside = g_strconcat(path, "\n", NULL);

	return (g_str_has_prefix(path, "route-map ") && !strchr(path, '\n')) ||
	       (index + 1 < config->paths->len &&
		g_str_has_prefix(config->paths->pdata[index + 1], inside));
}

/* FRR keeps the blocks of interfaces and address families, which can only be emptied. */
static bool is_removed(const struct config *after, const char *path)
{
	const char *newline = strrchr(path, '\n');
	const char *command = newline ? newline + 1 : path;

	return !g_hash_table_contains(after->set, path) &&
	       !g_str_has_prefix(command, "interface ") &&
	       !g_str_has_prefix(command, "address-family ");
}

static bool goes_with_block(const struct config *after, const char *path)
{
	for (const char *end = strchr(path, '\n'); end; end = strchr(end + 1, '\n')) {
		g_autofree char *block = g_strndup(path, end - path);

		if (is_removed(after, block))
			return true;
	}
	return false;
}

char *config_diff(const char *before, const char *after)
{
	g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
	struct config old = config_read(before), new = config_read(after);
	struct script script = { g_string_new(NULL), open };

	/* A line can depend on those above it. */
	for (guint i = old.paths->len; i--;)
		if (is_removed(&new, old.paths->pdata[i]) &&
		    !goes_with_block(&new, old.paths->pdata[i]))
			write_command(&script, old.paths->pdata[i], true, false);
	for (guint i = 0; i < new.paths->len; i++)
		if (!g_hash_table_contains(old.set, new.paths->pdata[i]))
			write_command(&script, new.paths->pdata[i], false, opens_block(&new, i));
	close_blocks(&script, 0);

	config_destroy(&old);
	config_destroy(&new);
	return g_string_free(script.text, false);
}
