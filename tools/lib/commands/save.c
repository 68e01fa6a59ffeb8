// SPDX-License-Identifier: GPL-2.0
/*
 * `fabric save`. Nodes come in their order and links in that of their addresses,
 * so the file gives every index and address again, unless a link was deleted. It
 * states every parameter, and so does not depend on the defaults of the spx that
 * reads it.
 */
#include "tools/lib/agenda.h"
#include "tools/lib/base/params.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/commands/link_list.h"
#include "tools/lib/fabric/switch_model.h"
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/fabric/uplink.h"
#include "tools/lib/traffic/host_id.h"

#define CONTINUE	" \\\n   "

struct saver {
	struct fabric *fabric;
	GString *nodes;		/* their `add` lines */
	GArray *links;		/* struct listed_link */
	GString *settings;

	/* The first node of each kind sets all; the others state where they differ. */
	struct spx_params first[__SPX_NODE_KIND_COUNT];
	bool seen[__SPX_NODE_KIND_COUNT];
	struct spx_params node;	/* of the one whose ports are being visited */
};

static void save_settings(struct saver *saver, enum spx_node_kind kind, const char *target,
			  const struct spx_params *params, const struct spx_params *base,
			  unsigned int scope)
{
	GString *out = saver->settings;
	size_t start = out->len, bare;

	g_string_append_printf(out, "%s set %s", kind_name(kind), target);
	bare = out->len;
	params_print(out, params, base, scope, CONTINUE);
	if (out->len == bare)
		g_string_truncate(out, start);
	else
		g_string_append_c(out, '\n');
}

static void save_splits(GString *out, const struct node *node)
{
	for (u32 cage = 0; cage < node->cages; cage++)
		if (port_parts(node, cage) > 1)
			g_string_append_printf(out, "switch split %s:swp%u count %u\n", node->name,
					       cage + 1, port_parts(node, cage));
}

static void save_node(const struct node_info *info, void *data)
{
	struct saver *saver = data;
	const struct node *node = fabric_node(saver->fabric, info->index);
	enum spx_node_kind kind = node->kind;

	if (kind == SPX_NODE_HOST)
		g_string_append_printf(saver->nodes, "host add %s planes %u address %s%s",
				       node->name, node->port_count,
				       unit_format(SPX_UNIT_ADDRESS, node->home_address).text,
				       node->init_netns ? " netns init" : "");
	else
		g_string_append_printf(saver->nodes, "switch add %s model %s ports %u",
				       node->name, switch_model_name(node->model).text,
				       node->cages);
	host_id_print(saver->nodes, node);
	g_string_append_c(saver->nodes, '\n');
	save_splits(saver->nodes, node);

	if (!saver->seen[kind]) {
		saver->seen[kind] = true;
		saver->first[kind] = info->params;
		save_settings(saver, kind, "all", &info->params, NULL, node_scope(kind));
	}
	save_settings(saver, kind, node->name, &info->params, &saver->first[kind],
		      node_scope(kind));
	saver->node = info->params;
}

static void save_link(struct saver *saver, struct place place, const struct spx_params *params)
{
	const struct port *port = fabric_port(saver->fabric, place);
	GString *line = g_string_new(NULL);
	struct spx_params base = {};

	for (enum spx_param id = 1; id < SPX_PARAM_CC_FIRST; id++)
		if (id != SPX_PARAM_SPEED && id != SPX_PARAM_LENGTH)
			spx_params_put(&base, id, param_default(id));
	g_string_printf(line, "link add %s", place_name(saver->fabric, place).text);
	if (port->uplink)
		uplink_print(line, port->uplink);
	else
		g_string_append_printf(line, " %s",
				       place_name(saver->fabric, port_peer(port)).text);
	params_print(line, params, &base, SPX_ON_LINK, NULL);
	g_string_append_c(line, '\n');
	link_list_add(saver->links, saver->fabric, place, line);
}

static void save_port(const struct port_info *info, void *data)
{
	struct place place = { info->node, info->port };
	struct saver *saver = data;
	enum spx_node_kind kind = fabric_node(saver->fabric, info->node)->kind;
	const struct port *port = fabric_port(saver->fabric, place);
	struct spx_params base = saver->node;

	if (fabric_link_starts_at(saver->fabric, place))
		save_link(saver, place, &info->params);
	if (kind == SPX_NODE_SWITCH && !port->uplink &&
	    (port_peer(port).node == NO_INDEX || port_peer(port).node == place.node))
		spx_params_spare(&base);
	save_settings(saver, kind, place_name(saver->fabric, place).text, &info->params, &base,
		      port_scope(kind));
}

static bool save(struct fabric *fabric, GString *out, GError **error)
{
	g_autoptr(GArray) links = link_list_new();
	g_autoptr(GString) settings = g_string_new(NULL);
	struct saver saver = {
		.fabric = fabric,
		.nodes = out,
		.links = links,
		.settings = settings,
	};
	g_autofree char *plan = fabric_plan_text(&fabric->plan);

	g_string_printf(out, "format %d\nfabric add %s %s", FILE_FORMAT, fabric->name, plan);
	params_print(out, &fabric->params, NULL, SPX_ON_FABRIC, CONTINUE);
	g_string_append_c(out, '\n');

	for (u32 i = 0; i < fabric->nodes->len; i++)
		if (!fabric_call(fabric, node_get, i, save_node, &saver, error) ||
		    !fabric_call(fabric, port_get, i, save_port, &saver, error))
			return false;

	link_list_sort(links);
	for (u32 i = 0; i < links->len; i++)
		g_string_append(out, listed_link_at(links, i)->text);
	for (u32 i = 0; i < fabric->tenants->len; i++) {
		g_string_append(out, "tenant add ");
		tenant_print(out, fabric, tenant_at(fabric->tenants, i));
		g_string_append_c(out, '\n');
	}
	g_string_append(out, settings->str);
	return true;
}

static bool do_fabric_save(struct command *cmd, GError **error)
{
	struct fabric *fabric = command_named_fabric(cmd, error);
	g_autoptr(GString) out = g_string_new(NULL);

	if (!fabric || !save(fabric, out, error) || !agenda_save(cmd, fabric, out, error))
		return false;
	command_print_file(cmd, g_steal_pointer(&out));
	return true;
}

const struct command_info cmd_fabric_save = {
	.name = "fabric save",
	.usage = "[NAME]",
	.help = "Print a fabric file that rebuilds the fabric, for 'spx -b' or 'spx sim'.\n",
	.execute = do_fabric_save,
};
