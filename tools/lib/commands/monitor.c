// SPDX-License-Identifier: GPL-2.0
/* `metrics` and `snapshot`: what spxd also serves over HTTP. */
#include "tools/lib/commands/command.h"
#include "tools/lib/monitor/metrics.h"
#include "tools/lib/monitor/snapshot.h"

static bool do_metrics(struct command *cmd, GError **error)
{
	struct fabric *fabric = NULL;
	GString *text;

	if (cmd->json)
		return fail(error, "metrics are Prometheus's text; for JSON, use 'spx -j stats'");
	if (cmd->fabric_name || *cmd->args.next) {
		fabric = command_named_fabric(cmd, error);
		if (!fabric)
			return false;
	}
	text = metrics_text(cmd->be, fabric ? fabric->name : NULL, error);
	if (text)
		command_print(cmd, text);
	return text;
}

const struct command_info cmd_metrics = {
	.name = "metrics",
	.usage = "[NAME]",
	.help = "Print what Prometheus gets from spxd, of one fabric or of all.\n",
	.execute = do_metrics,
};

static bool do_snapshot(struct command *cmd, GError **error)
{
	struct fabric *fabric = session_fabric(cmd->session, cmd->fabric_name, error);
	g_autoptr(json_t) snapshot = NULL;
	json_t *events;

	if (!fabric || !args_end(&cmd->args, error))
		return false;
	snapshot = snapshot_read(cmd->be, fabric->name, NULL, error);
	events = snapshot ? snapshot_events(cmd->be, fabric->name, error) : NULL;
	if (!events)
		return false;
	json_object_set_new(snapshot, "events", events);
	command_print_json(cmd, g_steal_pointer(&snapshot));
	return true;
}

const struct command_info cmd_snapshot = {
	.name = "snapshot",
	.usage = "",
	.help = "Print the topology and counters behind 'top' and the web page, as JSON.\n",
	.execute = do_snapshot,
};
