// SPDX-License-Identifier: GPL-2.0
/* Fabric files, from their bytes to the model. What one of them saves must open again. */
#include "selftests/fuzz/session_lib.h"
#include "selftests/fuzz/words_lib.h"
#include "tools/lib/commands/help.h"
#include "tools/lib/traffic/tables.h"
#include "tools/spx/client.h"
#include "tools/spx/input.h"

/* What the client does with a line, but for opening files and starting programs */
static void execute_line(struct user *user, char **words, GError **error)
{
	const char *paths[TABLE_COUNT] = {}, *input = NULL;
	struct request request = { .kind = REQUEST_LINE };
	struct args args = { .next = words };

	if (!client_parse_options(&args, &request, NULL, error))
		return;
	if (g_strv_length(request.words) >= 3)
		tables_find_paths(request.words, paths, &input);
	if (help_wanted(request.words))
		g_free(help_text(request.words, error));
	else
		user_execute(user, &request, error);
}

/*
 * Returns what it saved, if anything, and gives the first error. It goes on after one, as a
 * user with a live fabric would.
 */
static char *execute_file(const void *data, size_t size, GError **error)
{
	FILE *file = memory_file(data, size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fileno(file));
	g_autoptr(GArray) lines = script_read(path, error);
	struct user user;
	char *saved;

	fclose(file);
	user_start(&user, &user_ops, &user);
	for (guint i = 0; lines && i < lines->len; i++) {
		g_autoptr(GError) problem = NULL;

		execute_line(&user, g_array_index(lines, struct script_line, i).words, &problem);
		if (problem && !*error)
			g_propagate_error(error, g_steal_pointer(&problem));
	}
	if (!*error)
		user_execute(&user, &(struct request){ .kind = REQUEST_COMMIT }, error);
	saved = g_steal_pointer(&user.saved);
	user_stop(&user);
	return saved;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	return mutate_words(data, size, max_size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *saved = execute_file(data, size, &error);

	g_clear_error(&error);
	if (saved)
		g_free(execute_file(saved, strlen(saved), &error));
	if (error && error->code != ENOMEM)
		g_error("%s, in the saved file:\n%s", error->message, saved);
	return 0;
}
