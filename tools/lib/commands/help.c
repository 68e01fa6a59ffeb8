// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/params.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/commands/help.h"

static const char overview[] =
	"Usage: spx [-j] [-f FABRIC] COMMAND\n"
	"       spx [-j] [-f FABRIC] -b FILE\n"
	"\n"
	"  -j         print JSON, one value on a line\n"
	"  -f FABRIC  the fabric that is meant, if there are several\n"
	"  -b FILE    execute a fabric file: commands without 'spx', one on a line\n"
	"\n"
	"Commands:\n";

static const char epilogue[] =
	"\n"
	"Units: 400G; 100ns 5us 2ms 1s; 4096 64K 2M 1G; 3m 80km; 0.01 or 1%.\n"
	"'help' after any command explains it. To begin:\n"
	"  spx fabric add lab clos leaves 2 spines 2 hosts 2\n"
	"  spx run permutation\n";

bool help_word(const char *word)
{
	return same_word(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

bool help_wanted(char **words)
{
	guint count = g_strv_length(words);

	/* What follows the node is another program's. */
	if (count > 2 && same_word(words[0], "exec"))
		return false;
	if (count && same_word(words[0], "mpirun"))
		return count == 2 && help_word(words[1]);
	return count && (help_word(words[0]) || help_word(words[count - 1]));
}

static void append_usage(GString *out, const char *lead, const struct command_info *info)
{
	g_string_append_printf(out, "%s%s%s%s\n", lead, info->name, *info->usage ? " " : "",
			       info->usage);
}

/* The commands whose names start with @prefix */
static void append_usages(GString *out, const char *lead, const char *prefix)
{
	for (unsigned int i = 0; commands[i]; i++)
		if (!g_ascii_strncasecmp(commands[i]->name, prefix, strlen(prefix)))
			append_usage(out, lead, commands[i]);
}

char *help_text(char **words, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct args args = { .next = words + help_word(words[0]) };
	const struct command_info *info;

	if (!args.next[0] || help_word(args.next[0])) {
		g_string_append(out, overview);
		append_usages(out, "  ", "");
		return g_strconcat(out->str, epilogue, NULL);
	}

	if (!args.next[1] || help_word(args.next[1])) {
		g_autofree char *object = g_strconcat(args.next[0], " ", NULL);

		append_usages(out, "  spx ", object);
		if (out->len)
			return g_strdup_printf("Usage:\n%s\n'spx %sVERB help' says more.\n",
					       out->str, object);
	}

	info = command_find(&args, error);
	if (!info)
		return NULL;
	append_usage(out, "Usage: spx ", info);
	g_string_append_printf(out, "\n%s", info->help);
	params_help(out, info->scope);
	return g_strdup(out->str);
}
