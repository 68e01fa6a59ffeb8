// SPDX-License-Identifier: GPL-2.0
/* `netns`, by which `exec` and users find a node's namespace. */
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/places.h"

static bool do_netns(struct command *cmd, GError **error)
{
	const char *word = args_need(&cmd->args, "the node", error);
	bool path = args_accept(&cmd->args, "path");
	struct fabric *fabric = cmd->fabric;
	g_autofree char *name = NULL;
	const struct node *node;
	struct place place;

	if (!word)
		return false;
	if (!cmd->be->live)
		return fail(error,
			    "a simulated node runs no programs; use 'spx -b' for a live fabric");
	if (!args_end(&cmd->args, error) ||
	    !place_parse(fabric, word, PLACE_NODE, &place, error))
		return false;
	node = fabric_node(fabric, place.node);
	if (node->init_netns && !path)
		return fail(error,
			    "%s is in the machine's own namespace, which has no name; add 'path'",
			    node->name);
	name = g_strdup_printf(path ? NETNS_HANDLE : "%s-%s", fabric->name, node->name);

	/* A program is about to use the fabric, and through its uplinks perhaps others. */
	if (!session_make_ready(cmd->session, error))
		return false;
	if (cmd->json)
		command_print_json(cmd, json_string(name));
	else
		command_printf(cmd, "%s\n", name);
	return true;
}

const struct command_info cmd_netns = {
	.name = "netns",
	.usage = "NODE [path]",
	.help = "Print the name of a node's network namespace, or a path for nsenter.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_netns,
};
