// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/command.h"
#include "tools/lib/version.h"

static bool print_versions(struct command *cmd, GError **error)
{
	g_autofree char *text = version_text(cmd->be->live, cmd->json);

	if (!args_end(&cmd->args, error))
		return false;
	command_print(cmd, g_string_new(text));
	return !cmd->be->live || version_check_modules(error);
}

const struct command_info cmd_version = {
	.name = "version",
	.usage = "",
	.help = "Print the versions of spx, of spxd if it answers, and of the loaded modules.\n"
		"If spxd finds that they differ, that is an error. 'spx --version' gives only spx's.\n",
	.execute = print_versions,
};
