// SPDX-License-Identifier: GPL-2.0
/* The commands that change parameters, now or at a time. */
#include "tools/lib/agenda.h"
#include "tools/lib/base/params.h"
#include "tools/lib/clock.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/restore.h"

#define DEFAULT_FLAPS	10
#define MAX_FLAPS	10000

static bool is_empty(const struct spx_params *params)
{
	return !memchr(params->present, true, sizeof(params->present));
}

static bool changes_routes(const struct spx_params *params)
{
	return params->present[SPX_PARAM_LINK_UP] || params->present[SPX_PARAM_SPEED] ||
	       params->present[SPX_PARAM_SWITCH_UP] || params->present[SPX_PARAM_WEIGHTS];
}

bool command_schedule(struct command *cmd, GError **error)
{
	GQueue events = G_QUEUE_INIT;

	if (cmd->only_check)
		return true;
	events_add(&events, *cmd->at, g_strdupv(cmd->words));
	return agenda_put(cmd->fabric, 0, &events, error);
}

static void set_speed(struct fabric *fabric, struct place place, u32 speed)
{
	struct port *port = fabric_port(fabric, place);

	node_record_speed(fabric_node(fabric, place.node), place.port, speed);
	if (port_is_cabled(port))
		node_record_speed(fabric_node(fabric, port->peer_node), port->peer_port, speed);
}

/* Keeps the snapshot true. */
static void record(struct fabric *fabric, struct place place, const struct spx_params *params)
{
	if (params->present[SPX_PARAM_CC])
		fabric_node(fabric, place.node)->cc = params->value[SPX_PARAM_CC];
	if (params->present[SPX_PARAM_SPEED])
		set_speed(fabric, place, params->value[SPX_PARAM_SPEED]);
	for (enum spx_param id = 1; place.node == NO_INDEX && id < __SPX_PARAM_COUNT; id++)
		if (params->present[id])
			spx_params_put(&fabric->params, id, params->value[id]);
}

/* All has been checked that the model would refuse, so a list is not left half done. */
static bool apply(struct command *cmd, const struct place *places, u32 count,
		  const struct spx_params *params, GError **error)
{
	struct fabric *fabric = cmd->fabric;

	if (is_empty(params))
		return fail(error, "there is nothing to set; see 'spx %s help'", cmd->args.topic);
	if (cmd->at)
		return command_schedule(cmd, error);

	fabric->unconverged |= changes_routes(params);
	fabric->impaired |= params_impair_link(params);
	for (u32 i = 0; i < count; i++) {
		if (!fabric_call(fabric, set, places[i].node, places[i].port, params, error))
			return false;
		record(fabric, places[i], params);
	}
	return true;
}

static bool do_fabric_set(struct command *cmd, GError **error)
{
	const struct place whole = { NO_INDEX, NO_INDEX };
	struct spx_params params = {};

	/* The other fabric commands take its name, so users give it here too. */
	if (g_strv_length(cmd->args.next) % 2)
		args_accept(&cmd->args, cmd->fabric->name);
	return args_parse_params(&cmd->args, NULL, SPX_ON_FABRIC, 0, &params, error) &&
	       apply(cmd, &whole, 1, &params, error);
}

const struct command_info cmd_fabric_set = {
	.name = "fabric set",
	.usage = "PARAMETER VALUE...",
	.help = "Change the fabric's own parameters.\n",
	.flags = NEEDS_FABRIC | SCHEDULABLE,
	.scope = SPX_ON_FABRIC,
	.execute = do_fabric_set,
};

static bool set_nodes(struct command *cmd, enum spx_node_kind kind, GError **error)
{
	const char *list = args_need(&cmd->args, "the list of nodes", error);
	unsigned int scope = node_scope(kind), cc = param_default(SPX_PARAM_CC);
	g_autoptr(GArray) places = NULL;
	struct spx_params params = {};
	bool mixed = false;

	if (list)
		places = places_parse(cmd->fabric, list, BIT(kind) | PLACE_PORT, error);
	if (!places)
		return false;
	for (u32 i = 0; i < places->len; i++) {
		const struct node *node = fabric_node(cmd->fabric, place_at(places, i).node);

		if (place_at(places, i).port != NO_INDEX)
			scope = port_scope(kind);
		mixed |= i && node->cc != cc;
		cc = node->cc;
	}

	if (!args_parse_params(&cmd->args, NULL, scope, cc, &params, error))
		return false;
	if (mixed && params_tune_cc(&params) && !params.present[SPX_PARAM_CC])
		return fail(error, "these hosts differ in congestion control; name one with 'cc'");
	return apply(cmd, (struct place *)places->data, places->len, &params, error);
}

static bool do_switch_set(struct command *cmd, GError **error)
{
	return set_nodes(cmd, SPX_NODE_SWITCH, error);
}

const struct command_info cmd_switch_set = {
	.name = "switch set",
	.usage = "LIST [up|down] [PARAMETER VALUE]...",
	.help = "Change switches or their ports. LIST is like all, leaf0-leaf3,spine0 or\n"
		"leaf0:swp1-swp8. A port's parameter, set on a switch, reaches all its ports.\n",
	.flags = NEEDS_FABRIC | SCHEDULABLE,
	.scope = SCOPE_SWITCH,
	.execute = do_switch_set,
};

static bool do_host_set(struct command *cmd, GError **error)
{
	return set_nodes(cmd, SPX_NODE_HOST, error);
}

const struct command_info cmd_host_set = {
	.name = "host set",
	.usage = "LIST PARAMETER VALUE...",
	.help = "Change hosts or their ports. LIST is like all, h0-h15,h20, h0-h63/8 or h0:p1.\n"
		"Setting cc resets the algorithm's own parameters.\n",
	.flags = NEEDS_FABRIC | SCHEDULABLE,
	.scope = SCOPE_HOST,
	.execute = do_host_set,
};

/* Tries @speed in the snapshot, which it leaves as it was. */
static bool check_speed(struct fabric *fabric, GArray *links, u32 speed, GError **error)
{
	g_autofree u32 *before = g_new(u32, links->len);
	bool ok = true;

	for (u32 i = 0; i < links->len; i++) {
		before[i] = fabric_port(fabric, place_at(links, i))->speed;
		set_speed(fabric, place_at(links, i), speed);
	}
	for (u32 i = 0; ok && i < links->len; i++) {
		struct place place = place_at(links, i);
		const struct port *port = fabric_port(fabric, place);

		ok = build_check_load(fabric, place, error) &&
		     (!port_is_cabled(port) || build_check_load(fabric, port_peer(port), error));
	}
	for (u32 i = 0; i < links->len; i++)
		set_speed(fabric, place_at(links, i), before[i]);
	return ok;
}

static bool flap(struct command *cmd, const char *list, u64 period, u64 count, GError **error)
{
	u64 start = cmd->at ? *cmd->at : 0;
	GQueue events = G_QUEUE_INIT;

	if (count > (SPX_MAX_TIME - start) / period)
		return fail(error, "the flapping would last beyond %s; give a lower count",
			    unit_format(SPX_UNIT_TIME, SPX_MAX_TIME).text);
	for (u64 i = 0; i < 2 * count; i++) {
		g_autofree char *line = g_strdup_printf("link set %s %s", list,
							i % 2 ? "up" : "down");

		events_add(&events, start + i * period / 2, g_strsplit(line, " ", 0));
	}
	return agenda_put(cmd->fabric, 0, &events, error);
}

static bool do_link_set(struct command *cmd, GError **error)
{
	const char *list = args_need(&cmd->args, "a NODE:PORT", error);
	u64 period = 0, count = 0;
	const struct keyword keywords[] = {
		KEYWORD_TIME("flap", SPX_US, &period),
		KEYWORD_COUNT("count", 1, MAX_FLAPS, &count),
		{}
	};
	g_autoptr(GArray) links = list ? places_parse_links(cmd->fabric, list, error) : NULL;
	struct spx_params params = {};

	if (!links || !args_parse_params(&cmd->args, keywords, SPX_ON_LINK, 0, &params, error))
		return false;
	if (count && !period)
		return fail(error, "'count' counts flaps; add 'flap PERIOD'");
	if (period && !is_empty(&params))
		return fail(error, "'flap' goes alone; set the rest with another command");
	if (period)
		return flap(cmd, list, period, count ?: DEFAULT_FLAPS, error);

	if (params.present[SPX_PARAM_SPEED] &&
	    !check_speed(cmd->fabric, links, params.value[SPX_PARAM_SPEED], error))
		return false;
	return apply(cmd, (struct place *)links->data, links->len, &params, error);
}

const struct command_info cmd_link_set = {
	.name = "link set",
	.usage = "LIST [up|down] [PARAMETER VALUE]... | LIST flap PERIOD [count N]",
	.help = "Change links, in both directions. LIST names either end, like h0:p0 or\n"
		"leaf0-leaf3:swp9; a node stands for all its links. From the start of the next\n"
		"run, a flapping link is down for the first half of each of N periods [10].\n",
	.flags = NEEDS_FABRIC | SCHEDULABLE,
	.scope = SPX_ON_LINK,
	.execute = do_link_set,
};

static bool do_fabric_reroute(struct command *cmd, GError **error)
{
	struct fabric *fabric = command_named_fabric(cmd, error);

	if (!fabric || (fabric->be->live && !fabric_restore(fabric, error)))
		return false;
	fabric->unrouted = true;
	return fabric_commit(fabric, error);
}

const struct command_info cmd_fabric_reroute = {
	.name = "fabric reroute",
	.usage = "[NAME]",
	.help = "Install static routes for the links that have carrier now, without delay.\n",
	.execute = do_fabric_reroute,
};
