// SPDX-License-Identifier: GPL-2.0
/* `bgp show` and `bgp restart`. */
#include "tools/lib/clock.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/routing/bgp.h"

#define ROW	"%-20s %-20s %-13s %-10s %5s\n"

/* Also starts FRR, if a file has put that off. */
static GArray *listed_switches(struct command *cmd, const char *list, GError **error)
{
	struct fabric *fabric = cmd->fabric;

	if (!list || !args_end(&cmd->args, error))
		return NULL;
	if (!fabric->plan.bgp)
		g_set_error(error, SPX_ERROR, EINVAL,
			    "fabric %s has static routes; build it with 'routing bgp'",
			    fabric->name);
	else if (!fabric->be->live)
		g_set_error(error, SPX_ERROR, EOPNOTSUPP,
			    "a simulation computes BGP's routes, and has no sessions; use 'spx -b' for a live fabric");
	else if (fabric_commit(fabric, error) && fabric_load(fabric, error))
		return places_parse(fabric, list, PLACE_SWITCH, error);
	return NULL;
}

static json_t *session_to_json(const struct fabric *fabric, const struct bgp_session *session)
{
	struct place peer = port_peer(fabric_port(fabric, session->place));
	const struct node *node = fabric_node(fabric, session->place.node);
	const struct node *far = fabric_node(fabric, peer.node);

	return json_pack("{ss, ss, ss, ss, ss, sb, ss?, si}", "node", node->name,
			 "port", port_name(node, session->place.port).text, "peer_node", far->name,
			 "peer_port", port_name(far, peer.port).text, "state", session->state,
			 "established", session->established,
			 "bfd", *session->bfd ? session->bfd : NULL, "drops", session->drops);
}

static void print_session(GString *out, const struct fabric *fabric,
			  const struct bgp_session *session)
{
	struct place peer = port_peer(fabric_port(fabric, session->place));

	g_string_append_printf(out, ROW, place_name(fabric, session->place).text,
			       place_name(fabric, peer).text, session->state,
			       *session->bfd ? session->bfd : "-",
			       unit_format(SPX_UNIT_COUNT, session->drops).text);
}

static bool do_bgp_show(struct command *cmd, GError **error)
{
	g_autoptr(GArray) switches = listed_switches(cmd, args_next(&cmd->args) ?: "all", error);
	g_autoptr(GArray) sessions = switches ? bgp_sessions(cmd->fabric, error) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(json_t) json = json_array();

	if (!sessions)
		return false;
	g_string_printf(text, ROW, "port", "peer", "bgp", "bfd", "drops");
	for (u32 i = 0; i < switches->len; i++) {
		for (u32 j = 0; j < sessions->len; j++) {
			struct bgp_session *session = (struct bgp_session *)sessions->data + j;

			if (session->place.node != place_at(switches, i).node)
				continue;
			json_array_append_new(json, session_to_json(cmd->fabric, session));
			print_session(text, cmd->fabric, session);
		}
	}
	if (cmd->json)
		command_print_json(cmd, g_steal_pointer(&json));
	else
		command_print(cmd, g_steal_pointer(&text));
	return true;
}

const struct command_info cmd_bgp_show = {
	.name = "bgp show",
	.usage = "[LIST]",
	.help = "Print the BGP and BFD sessions of switches [all], with 'routing bgp'.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_bgp_show,
};

static bool do_bgp_restart(struct command *cmd, GError **error)
{
	const char *list = args_need(&cmd->args, "the list of switches", error);
	g_autoptr(GArray) switches = listed_switches(cmd, list, error);
	struct fabric *fabric = cmd->fabric;

	if (!switches)
		return false;
	for (u32 i = 0; i < switches->len; i++)
		if (!fabric_call(fabric, frr_stop, place_at(switches, i).node, error))
			return false;
	if (!bgp_configure(fabric, error))
		return false;
	/* These configurations may be anyone's. */
	fabric->bgp_new = false;
	return true;
}

const struct command_info cmd_bgp_restart = {
	.name = "bgp restart",
	.usage = "LIST",
	.help = "Start FRR anew in these switches, each with its /etc/frr/frr.conf.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_bgp_restart,
};
