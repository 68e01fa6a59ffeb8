// SPDX-License-Identifier: GPL-2.0
/* `switch split` and `switch unsplit`, which do what devlink's commands do, in both back ends. */
#include "tools/lib/clock.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/switch_model.h"

static bool check_uncabled(const struct fabric *fabric, const struct node *node, u32 cage,
			   GError **error)
{
	for (u32 part = 0; part < SPX_MAX_SPLIT && part < node->ports[cage].parts; part++) {
		struct place place = { node->index, spx_panel_index(node->cages, cage, part) };

		if (port_has_link(fabric_port(fabric, place)))
			return fail_code(error, EBUSY,
					 "%s has a cable; remove it first with 'spx link del'",
					 place_name(fabric, place).text);
	}
	return true;
}

static bool check_cage(const struct fabric *fabric, struct place place, u32 parts, GError **error)
{
	const struct node *node = fabric_node(fabric, place.node);
	struct value_text name = place_name(fabric, place);

	if (place.port == NO_INDEX)
		return fail(error, "'%s' lacks a port; write NODE:PORT, as in %s", node->name,
			    place_name(fabric, (struct place){ place.node, 0 }).text);
	if (spx_panel_slots(node->model, node->cages) == node->cages)
		return fail(error,
			    "%s has more ports than an %s has cages, so they are split already; add it with 'ports %u' or fewer",
			    node->name, switch_model_name(node->model).text,
			    switch_model_cages(node->model));
	if (parts > 1 && port_parts(node, place.port) > 1)
		return fail(error, "%s is split already; use 'spx switch unsplit' first",
			    name.text);
	if (parts == 1 && port_parts(node, place.port) == 1)
		return fail(error, "%s is not split; name a port such as swp1s0", name.text);
	return check_uncabled(fabric, node, spx_panel_cage(node->cages, place.port), error);
}

/* A port that has just lost its link must go down before its netdev goes away. */
static bool finish_unlinking(struct fabric *fabric, GArray *places, GError **error)
{
	for (u32 i = 0; i < fabric->new_interfaces->len; i++)
		for (u32 j = 0; j < places->len; j++)
			if (place_at(fabric->new_interfaces, i).node == place_at(places, j).node)
				return fabric_commit(fabric, error);
	return true;
}

static bool split(struct fabric *fabric, const char *list, u32 parts, GError **error)
{
	g_autoptr(GArray) places = places_parse(fabric, list, PLACE_SWITCH | PLACE_PORT, error);

	if (!places)
		return false;
	for (u32 i = 0; i < places->len; i++)
		if (!check_cage(fabric, place_at(places, i), parts, error))
			return false;
	if (!finish_unlinking(fabric, places, error))
		return false;

	for (u32 i = 0; i < places->len; i++) {
		struct place place = place_at(places, i);
		struct node *node = fabric_node(fabric, place.node);

		/* The list may name a cage more than once. */
		if (port_parts(node, place.port) == parts)
			continue;
		if (!fabric_call(fabric, port_split, place.node, place.port, parts, error))
			return fail_in(error, "%s: ", place_name(fabric, place).text);
		node_record_parts(node, place.port, parts);
	}
	return true;
}

static bool do_switch_split(struct command *cmd, GError **error)
{
	const char *list = args_need(&cmd->args, "a NODE:PORT", error);
	u64 count = 0;
	const struct keyword keywords[] = {
		KEYWORD_COUNT("count", 0, U32_MAX, &count),
		{}
	};

	if (!list || !args_parse(&cmd->args, keywords, error))
		return false;
	if (count != 2 && count != SPX_MAX_SPLIT)
		return fail(error, "a port splits in 2 or 4; give 'count 2' or 'count 4'");
	return split(cmd->fabric, list, count, error);
}

const struct command_info cmd_switch_split = {
	.name = "switch split",
	.usage = "LIST count 2|4",
	.help = "Split ports that have no cable, as devlink does. leaf0:swp1 becomes swp1s0,\n"
		"swp1s1 and so on, which share its speed.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_switch_split,
};

static bool do_switch_unsplit(struct command *cmd, GError **error)
{
	const char *list = args_need(&cmd->args, "a NODE:PORT", error);

	return list && args_end(&cmd->args, error) && split(cmd->fabric, list, 1, error);
}

const struct command_info cmd_switch_unsplit = {
	.name = "switch unsplit",
	.usage = "LIST",
	.help = "Join split ports that have no cables. Name any of them, as leaf0:swp1s0.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_switch_unsplit,
};
