// SPDX-License-Identifier: GPL-2.0
/* `format`: which spx can read a fabric file. */
#include "tools/lib/commands/command.h"
#include "tools/lib/commands/format.h"

bool format_check(struct args *args, GError **error)
{
	const struct keyword keyword = KEYWORD_COUNT("format", 1, U32_MAX, NULL);
	const char *text = args_need(args, "the format's number", error);
	u64 format;

	if (!text || !value_parse(&keyword.info, text, &format, error))
		return false;
	if (format > FILE_FORMAT)
		return fail(error,
			    "this file has format %llu, but this spx reads up to %d; upgrade spx",
			    format, FILE_FORMAT);
	return true;
}

static bool do_format(struct command *cmd, GError **error)
{
	return format_check(&cmd->args, error) && args_end(&cmd->args, error);
}

const struct command_info cmd_format = {
	.name = "format",
	.usage = "N",
	.help = "In a fabric file: stop unless this spx reads format N.\n",
	.execute = do_format,
};
