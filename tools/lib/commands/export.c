// SPDX-License-Identifier: GPL-2.0
/*
 * `fabric export`: a topology.dot, as Cumulus Linux writes them. What other tools have
 * no attribute for is in `spx`, in the words of the commands, where it differs from the
 * profile. Links come in the order of their addresses, so an import gives those again.
 */
#include "tools/lib/base/params.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/commands/link_list.h"
#include "tools/lib/fabric/switch_model.h"
#include "tools/lib/traffic/host_id.h"

struct exporter {
	struct fabric *fabric;
	GString *out;
	struct spx_params profiles[__SPX_NODE_KIND_COUNT];
	struct spx_params node;		/* of the one whose ports are being visited */
	GArray *links;			/* struct listed_link, with their attributes */
	GHashTable *port_settings;	/* by struct port, if they are not its node's */
};

/* Of those that Cumulus Linux's tools know, the nearest. */
static const char *function_of(const struct fabric *fabric, const struct node *node)
{
	if (node->kind == SPX_NODE_HOST)
		return "host";
	for (u32 i = 0; i < node->port_count; i++)
		if (port_is_cabled(&node->ports[i]) &&
		    fabric_node(fabric, node->ports[i].peer_node)->kind == SPX_NODE_HOST)
			return "leaf";
	return "spine";
}

static void export_node(const struct node_info *info, void *data)
{
	struct exporter *exporter = data;
	const struct node *node = fabric_node(exporter->fabric, info->index);
	const char *separator = " split ";
	GString *out = exporter->out;

	g_string_append_printf(out, "  \"%s\" [function=\"%s\" spx=\"", node->name,
			       function_of(exporter->fabric, node));
	if (node->kind == SPX_NODE_HOST)
		g_string_append_printf(out, "planes %u address %s", node->port_count,
				       unit_format(SPX_UNIT_ADDRESS, node->home_address).text);
	else
		g_string_append_printf(out, "model %s ports %u",
				       switch_model_name(node->model).text, node->cages);
	host_id_print(out, node);
	for (u32 cage = 0; cage < node->cages; cage++) {
		if (port_parts(node, cage) == 1)
			continue;
		g_string_append_printf(out, "%sswp%u:%u", separator, cage + 1,
				       port_parts(node, cage));
		separator = ",";
	}
	params_print(out, &info->params, &exporter->profiles[node->kind], node_scope(node->kind),
		     NULL);
	g_string_append(out, "\"]\n");
	exporter->node = info->params;
}

/* The words that turn @base into @params, which the caller frees; or NULL if there are none. */
static char *differences(const struct spx_params *params, const struct spx_params *base,
			 unsigned int scope)
{
	g_autoptr(GString) words = g_string_new(NULL);

	params_print(words, params, base, scope, NULL);
	return words->len ? g_strdup(words->str + 1) : NULL;
}

static void append_attribute(GString *out, const char *name, const char *value)
{
	if (value)
		g_string_append_printf(out, " %s=\"%s\"", name, value);
}

static void export_link(struct exporter *exporter, struct place place,
			const struct spx_params *params)
{
	GString *attributes = g_string_new(NULL);
	g_autofree char *settings = NULL;
	struct spx_params base = *params;

	for (enum spx_param id = SPX_PARAM_LINK_UP; id <= SPX_PARAM_CORRUPT; id++)
		if (id != SPX_PARAM_SPEED && id != SPX_PARAM_LENGTH)
			spx_params_put(&base, id, param_default(id));
	settings = differences(params, &base, SPX_ON_LINK);
	g_string_printf(attributes, "speed=\"%s\" length=\"%s\"",
			unit_format(SPX_UNIT_SPEED, params->value[SPX_PARAM_SPEED]).text,
			unit_format(SPX_UNIT_LENGTH, params->value[SPX_PARAM_LENGTH]).text);
	append_attribute(attributes, "spx", settings);
	link_list_add(exporter->links, exporter->fabric, place, attributes);
}

static void export_port(const struct port_info *info, void *data)
{
	struct place place = { info->node, info->port };
	struct exporter *exporter = data;
	struct port *port = fabric_port(exporter->fabric, place);
	struct spx_params base;
	char *settings;

	if (!port_is_cabled(port))
		return;
	if (fabric_link_starts_at(exporter->fabric, place))
		export_link(exporter, place, &info->params);
	base = exporter->node;
	if (port->peer_node == place.node)
		spx_params_spare(&base);
	settings = differences(&info->params, &base,
			       port_scope(fabric_node(exporter->fabric, place.node)->kind));
	if (settings)
		g_hash_table_insert(exporter->port_settings, port, settings);
}

static void print_link(struct exporter *exporter, const struct listed_link *link)
{
	const struct fabric *fabric = exporter->fabric;
	struct place ends[2] = { link->place, port_peer(fabric_port(fabric, link->place)) };

	for (int side = 0; side < 2; side++) {
		const struct node *node = fabric_node(fabric, ends[side].node);

		g_string_append_printf(exporter->out, "%s\"%s\":\"%s\"", side ? " -- " : "  ",
				       node->name, port_name(node, ends[side].port).text);
	}
	g_string_append_printf(exporter->out, " [%s", link->text);
	for (int side = 0; side < 2; side++)
		append_attribute(exporter->out, side ? "right_spx" : "left_spx",
				 g_hash_table_lookup(exporter->port_settings,
						     fabric_port(fabric, ends[side])));
	g_string_append(exporter->out, "]\n");
}

static bool export(struct fabric *fabric, GString *out, GError **error)
{
	g_autoptr(GArray) links = link_list_new();
	g_autoptr(GHashTable) port_settings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree char *plan = fabric_plan_text(&fabric->plan);
	struct exporter exporter = {
		.fabric = fabric,
		.out = out,
		.links = links,
		.port_settings = port_settings,
	};

	for (enum spx_node_kind kind = 0; kind < __SPX_NODE_KIND_COUNT; kind++)
		if (!profile_of_node(fabric->plan.profile, kind, &exporter.profiles[kind], error))
			return false;

	g_string_printf(out, "graph \"%s\" {\n  spx=\"%s", fabric->name, plan);
	params_print(out, &fabric->params, NULL, SPX_ON_FABRIC, NULL);
	g_string_append(out, "\"\n");
	for (u32 i = 0; i < fabric->nodes->len; i++)
		if (!fabric_call(fabric, node_get, i, export_node, &exporter, error) ||
		    !fabric_call(fabric, port_get, i, export_port, &exporter, error))
			return false;
	link_list_sort(links);
	for (u32 i = 0; i < links->len; i++)
		print_link(&exporter, listed_link_at(links, i));
	g_string_append(out, "}\n");
	return true;
}

static bool do_fabric_export(struct command *cmd, GError **error)
{
	struct fabric *fabric = command_named_fabric(cmd, error);
	g_autoptr(GString) out = g_string_new(NULL);

	if (!fabric || !export(fabric, out, error))
		return false;
	if (fabric->tenants->len || fabric->uplinks->len)
		command_remark(cmd, "DOT leaves out tenants and uplinks; 'fabric save' keeps them");
	command_print_file(cmd, g_steal_pointer(&out));
	return true;
}

const struct command_info cmd_fabric_export = {
	.name = "fabric export",
	.usage = "[NAME]",
	.help = "Print a fabric as a Graphviz topology.dot, which 'import' reads back.\n",
	.execute = do_fabric_export,
};
