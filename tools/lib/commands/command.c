// SPDX-License-Identifier: GPL-2.0
/* The way from words to a command, and what commands share. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/commands/command.h"

const struct command_info * const commands[] = {
#define COMMAND(name)	&cmd_##name,
#include "tools/lib/commands/list.h"
#undef COMMAND
	NULL
};

/* Whether @word is the first of @name. *@verb is then the second, or NULL. */
static bool match_object(const char *name, const char *word, const char **verb)
{
	const char *space = strchrnul(name, ' ');

	*verb = *space ? space + 1 : NULL;
	return strlen(word) == space - name && !g_ascii_strncasecmp(name, word, space - name);
}

const struct command_info *command_find(struct args *args, GError **error)
{
	g_autoptr(GString) verbs = g_string_new(NULL);
	const char *object = args_next(args) ?: "";
	const char *verb;

	for (unsigned int i = 0; commands[i]; i++) {
		const struct command_info *info = commands[i];

		if (!match_object(info->name, object, &verb))
			continue;
		if (!verb || args_accept(args, verb)) {
			args->topic = info->name;
			return info;
		}
		g_string_append_printf(verbs, "%s%s", verbs->len ? "|" : "", verb);
	}

	if (!verbs->len)
		g_set_error(error, SPX_ERROR, EINVAL, "unknown command '%s'; see 'spx help'",
			    object);
	else if (*args->next)
		g_set_error(error, SPX_ERROR, EINVAL, "unknown command '%s %s'; use '%s %s'",
			    object, *args->next, object, verbs->str);
	else
		g_set_error(error, SPX_ERROR, EINVAL, "'%s' needs a verb; use '%s %s'", object,
			    object, verbs->str);
	return NULL;
}

static struct fabric *loaded_fabric(struct command *cmd, const char *name, GError **error)
{
	struct fabric *fabric = session_fabric(cmd->session, name, error);

	return fabric && (fabric->loaded || fabric_load(fabric, error)) ? fabric : NULL;
}

struct fabric *command_named_fabric(struct command *cmd, GError **error)
{
	const char *name = args_next(&cmd->args) ?: cmd->fabric_name;

	return args_end(&cmd->args, error) ? loaded_fabric(cmd, name, error) : NULL;
}

bool command_execute(struct command *cmd, char **words, GError **error)
{
	const struct command_info *info;

	cmd->words = words;
	cmd->args.next = words;
	info = command_find(&cmd->args, error);
	if (!info)
		return false;
	if (cmd->at && !(info->flags & SCHEDULABLE))
		return fail(error,
			    "'%s' cannot be done at a time; 'at' takes a 'set' command, 'trace' or 'fabric validate'",
			    info->name);
	if (!info->execute)
		return fail(error, "'%s' works only on the command line", info->name);

	if (info->flags & NEEDS_FABRIC) {
		cmd->fabric = loaded_fabric(cmd, cmd->fabric_name, error);
		if (!cmd->fabric)
			return false;
	}
	return info->execute(cmd, error);
}

void command_printf(struct command *cmd, const char *format, ...)
{
	GString *text = g_string_new(NULL);
	va_list args;

	va_start(args, format);
	g_string_vprintf(text, format, args);
	va_end(args);
	command_print(cmd, text);
}

FILE *command_take_file(struct command *cmd, const char *path, GError **error)
{
	FILE *given = cmd->files ? cmd->files[cmd->files_taken++] : NULL;
	int fd = given ? fcntl(fileno(given), F_DUPFD_CLOEXEC, 0) : -1;
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file && fd >= 0)
		close(fd);
	if (!file)
		g_set_error(error, SPX_ERROR, EBADF, "%s did not come open for writing", path);
	return file;
}

bool command_empty_file(FILE *file, const char *path)
{
	struct stat status;

	return !strcmp(path, "-") || fstat(fileno(file), &status) || !S_ISREG(status.st_mode) ||
	       !ftruncate(fileno(file), 0);
}
