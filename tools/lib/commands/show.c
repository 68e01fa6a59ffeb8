// SPDX-License-Identifier: GPL-2.0
/* The commands that only look. */
#include "tools/lib/base/params.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/switch_model.h"
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/fabric/uplink.h"
#include "tools/lib/traffic/host_id.h"

#define INDENT		"\n   "
#define COUNTER_WIDTH	12

/* What a command prints: one of @text and @json grows. */
struct listing {
	struct fabric *fabric;
	GString *text;
	json_t *json;
	/* What is still wanted of the node being visited: its cabled ports, or these */
	const struct place *wanted;
	const struct place *wanted_end;
	port_visitor visit_port;
};

static const char * const counter_names[] = {
	[SPX_COUNTER_TX_BYTES] = "tx_bytes",
	[SPX_COUNTER_TX_PACKETS] = "tx_packets",
	[SPX_COUNTER_RX_BYTES] = "rx_bytes",
	[SPX_COUNTER_RX_PACKETS] = "rx_packets",
	[SPX_COUNTER_DROPS] = "drops",
	[SPX_COUNTER_ECN_MARKS] = "ecn_marks",
	[SPX_COUNTER_TX_PAUSES] = "tx_pauses",
	[SPX_COUNTER_RX_PAUSES] = "rx_pauses",
	[SPX_COUNTER_MAX_QUEUE_BYTES] = "max_queue_bytes",
	[SPX_COUNTER_TRAPS] = "traps",
	[SPX_COUNTER_FCS_ERRORS] = "fcs_errors",
	[SPX_COUNTER_RETRANSMITS] = "retransmits",
	[SPX_COUNTER_TX_CNPS] = "tx_cnps",
	[SPX_COUNTER_RX_CNPS] = "rx_cnps",
};

static_assert(ARRAY_SIZE(counter_names) == __SPX_COUNTER_COUNT, "each counter needs a name");

static struct listing listing_begin(struct command *cmd, port_visitor visit_port)
{
	return (struct listing){
		.fabric = cmd->fabric,
		.text = cmd->json ? NULL : g_string_new(NULL),
		.json = cmd->json ? json_array() : NULL,
		.visit_port = visit_port,
	};
}

/* Prints the listing if @ok, and frees it. */
static bool listing_end(struct command *cmd, struct listing *listing, bool ok)
{
	if (listing->json && ok)
		command_print_json(cmd, listing->json);
	else if (listing->json)
		json_decref(listing->json);
	else
		command_print(cmd, ok ? listing->text : g_string_truncate(listing->text, 0));
	return ok;
}

/* Ends an entry, whose start is @object or in the text, with its parameters. */
static void list_params(struct listing *listing, json_t *object, const struct spx_params *params,
			unsigned int scope)
{
	if (listing->json) {
		params_to_json(object, params, scope);
		json_array_append_new(listing->json, object);
		return;
	}
	json_decref(object);
	params_print(listing->text, params, NULL, scope, INDENT);
	g_string_append_c(listing->text, '\n');
}

static json_t *describe_host(struct listing *listing, const struct node *node, const char *rdma)
{
	struct value_text address = unit_format(SPX_UNIT_ADDRESS, node->address);
	struct value_text address6 = ipv6_format(node->address);
	bool ipv6 = listing->fabric->plan.ipv6;

	if (listing->json)
		return json_pack("{ss, ss, ss?, ss?, ss?, si, ss?, so?}", "name", node->name,
				 "address", address.text, "address6", ipv6 ? address6.text : NULL,
				 "rdma", rdma, "netns", node->init_netns ? "init" : NULL,
				 "planes", node->port_count,
				 "tenant", node->tenant ? node->tenant->name : NULL,
				 "id", node->id == NO_INDEX ? NULL : json_integer(node->id));

	g_string_append_printf(listing->text, "%s address %s", node->name, address.text);
	host_id_print(listing->text, node);
	if (ipv6)
		g_string_append_printf(listing->text, " address6 %s", address6.text);
	if (node->tenant)
		g_string_append_printf(listing->text, " tenant %s", node->tenant->name);
	if (rdma)
		g_string_append_printf(listing->text, " rdma %s", rdma);
	g_string_append_printf(listing->text, " planes %u%s" INDENT, node->port_count,
			       node->init_netns ? " netns init" : "");
	return NULL;
}

static json_t *describe_switch(struct listing *listing, const struct node *node)
{
	struct value_text model = switch_model_name(node->model);
	g_autoptr(json_t) splits = json_object();
	const char *separator = " split ", *name;
	json_t *count;

	for (u32 cage = 0; cage < node->cages; cage++) {
		char whole[SPX_PORT_NAME_SIZE];

		if (port_parts(node, cage) == 1)
			continue;
		spx_panel_name(whole, node->cages, cage, 1);
		json_object_set_new(splits, whole, json_integer(port_parts(node, cage)));
	}
	if (listing->json)
		return json_pack("{ss ss si sO}", "name", node->name, "model", model.text,
				 "ports", node->cages, "split", splits);

	g_string_append_printf(listing->text, "%s model %s ports %u", node->name, model.text,
			       node->cages);
	json_object_foreach(splits, name, count) {
		g_string_append_printf(listing->text, "%s%s:%lld", separator, name,
				       json_integer_value(count));
		separator = ",";
	}
	g_string_append(listing->text, INDENT);
	return NULL;
}

static void list_node(const struct node_info *info, void *data)
{
	struct listing *listing = data;
	const struct node *node = fabric_node(listing->fabric, info->index);
	json_t *object;

	if (node->kind == SPX_NODE_HOST)
		object = describe_host(listing, node, info->rdma);
	else
		object = describe_switch(listing, node);
	list_params(listing, object, &info->params, node_scope(node->kind));
}

static json_t *port_object(const struct listing *listing, const struct port_info *info)
{
	const struct node *node = fabric_node(listing->fabric, info->node);

	return json_pack("{ss ss}", "node", node->name, "port", port_name(node, info->port).text);
}

static struct value_text port_label(const struct listing *listing, const struct port_info *info)
{
	return place_name(listing->fabric, (struct place){ info->node, info->port });
}

static void list_port(const struct port_info *info, void *data)
{
	struct listing *listing = data;

	if (listing->text)
		g_string_append(listing->text, port_label(listing, info).text);
	list_params(listing, port_object(listing, info), &info->params,
		    port_scope(fabric_node(listing->fabric, info->node)->kind));
}

static void describe_peer(struct listing *listing, json_t *object, struct place peer)
{
	const struct node *node = fabric_node(listing->fabric, peer.node);

	json_object_update_new(object, json_pack("{ss ss}", "peer_node", node->name,
						 "peer_port", port_name(node, peer.port).text));
	if (listing->text)
		g_string_append_printf(listing->text, " %s",
				       place_name(listing->fabric, peer).text);
}

static void describe_uplink(struct listing *listing, json_t *object, const struct uplink *uplink)
{
	json_object_update_new(object, json_pack("{sn sn}", "peer_node", "peer_port"));
	uplink_to_json(object, uplink);
	if (listing->text)
		uplink_print(listing->text, uplink);
}

static void list_link(const struct port_info *info, void *data)
{
	struct listing *listing = data;
	struct place place = { info->node, info->port };
	const struct port *port = fabric_port(listing->fabric, place);
	json_t *object = port_object(listing, info);

	if (listing->text)
		g_string_append(listing->text, port_label(listing, info).text);
	if (port->uplink)
		describe_uplink(listing, object, port->uplink);
	else
		describe_peer(listing, object, port_peer(port));
	json_object_set_new(object, "carrier", json_boolean(info->carrier));
	if (listing->text && !info->carrier)
		g_string_append(listing->text, " NO-CARRIER");
	list_params(listing, object, &info->params, SPX_ON_LINK);
}

/* The text has room for the counters up to the longest queue. */
static int column_width(enum spx_counter id)
{
	if (id > SPX_COUNTER_MAX_QUEUE_BYTES)
		return 0;
	return spx_max(strlen(counter_names[id]), id <= SPX_COUNTER_RX_PACKETS ? COUNTER_WIDTH : 8);
}

static void list_counters(const struct port_info *info, void *data)
{
	struct listing *listing = data;
	json_t *object;

	if (listing->text) {
		g_string_append_printf(listing->text, "%-16s", port_label(listing, info).text);
		for (enum spx_counter id = 1; column_width(id); id++)
			g_string_append_printf(listing->text, " %*llu", column_width(id),
					       info->counters[id]);
		g_string_append_c(listing->text, '\n');
		return;
	}
	object = port_object(listing, info);
	for (enum spx_counter id = 1; id < __SPX_COUNTER_COUNT; id++)
		json_object_set_new(object, counter_names[id], json_integer(info->counters[id]));
	json_array_append_new(listing->json, object);
}

static void filter_port(const struct port_info *info, void *data)
{
	struct listing *listing = data;
	bool linked = info->peer_node != NO_INDEX || info->uplink;

	while (listing->wanted->port < info->port && listing->wanted + 1 < listing->wanted_end)
		listing->wanted++;
	if (listing->wanted->port == NO_INDEX ? linked : info->port == listing->wanted->port)
		listing->visit_port(info, listing);
}

/* Whether one visit to a node's ports, which come in order, can serve both. */
static bool comes_later_in_node(struct place first, struct place second)
{
	return first.node == second.node && first.port < second.port && second.port != NO_INDEX;
}

/* A node in @places goes to @visit_node if there is one, or else stands for its cabled ports. */
static bool list_places(struct listing *listing, GArray *places, node_visitor visit_node,
			GError **error)
{
	bool ok = places;

	for (u32 i = 0; ok && i < places->len; i++) {
		struct place place = place_at(places, i);

		listing->wanted = &g_array_index(places, struct place, i);
		while (i + 1 < places->len &&
		       comes_later_in_node(place_at(places, i), place_at(places, i + 1)))
			i++;
		listing->wanted_end = &g_array_index(places, struct place, i + 1);
		if (visit_node && place.port == NO_INDEX)
			ok = fabric_call(listing->fabric, node_get, place.node, visit_node, listing,
					 error);
		else
			ok = fabric_call(listing->fabric, port_get, place.node, filter_port,
					 listing, error);
	}
	return ok;
}

static GArray *listed_places(struct command *cmd, unsigned int kinds, GError **error)
{
	const char *list = args_next(&cmd->args) ?: "all";

	if (!args_end(&cmd->args, error))
		return NULL;
	if (!kinds)
		return places_parse_links(cmd->fabric, list, error);
	return places_parse(cmd->fabric, list, kinds | PLACE_PORT, error);
}

static bool show_nodes(struct command *cmd, unsigned int kinds, GError **error)
{
	g_autoptr(GArray) places = listed_places(cmd, kinds, error);
	struct listing listing = listing_begin(cmd, list_port);

	return listing_end(cmd, &listing, list_places(&listing, places, list_node, error));
}

static bool do_switch_show(struct command *cmd, GError **error)
{
	return show_nodes(cmd, PLACE_SWITCH, error);
}

const struct command_info cmd_switch_show = {
	.name = "switch show",
	.usage = "[LIST]",
	.help = "Print the parameters of switches or ports, in the words that 'set' takes.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_switch_show,
};

static bool do_host_show(struct command *cmd, GError **error)
{
	return show_nodes(cmd, PLACE_HOST, error);
}

const struct command_info cmd_host_show = {
	.name = "host show",
	.usage = "[LIST]",
	.help = "Print the address, RDMA device and parameters of hosts, or of their ports.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_host_show,
};

static bool do_link_show(struct command *cmd, GError **error)
{
	g_autoptr(GArray) links = listed_places(cmd, 0, error);
	struct listing listing = listing_begin(cmd, list_link);

	return listing_end(cmd, &listing, list_places(&listing, links, NULL, error));
}

const struct command_info cmd_link_show = {
	.name = "link show",
	.usage = "[LIST]",
	.help = "Print the ends, carrier and parameters of links.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_link_show,
};

static bool do_stats(struct command *cmd, GError **error)
{
	g_autoptr(GArray) places = listed_places(cmd, PLACE_NODE, error);
	struct listing listing = listing_begin(cmd, list_counters);

	if (listing.text) {
		g_string_append_printf(listing.text, "%-16s", "port");
		for (enum spx_counter id = 1; column_width(id); id++)
			g_string_append_printf(listing.text, " %*s", column_width(id),
					       counter_names[id]);
		g_string_append_c(listing.text, '\n');
	}
	return listing_end(cmd, &listing, list_places(&listing, places, NULL, error));
}

const struct command_info cmd_stats = {
	.name = "stats",
	.usage = "[LIST]",
	.help = "Print the counters of ports, such as leaf0:swp1, or of nodes' cabled ports.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_stats,
};

static bool list_fabric(struct command *cmd, struct listing *listing, const char *name,
			GError **error)
{
	struct fabric *fabric = session_fabric(cmd->session, name, error);
	g_autofree char *plan = NULL;
	u32 hosts = 0, links = 0;

	if (!fabric || !fabric_load(fabric, error))
		return false;
	for (u32 i = 0; i < fabric->nodes->len; i++) {
		hosts += fabric_node(fabric, i)->kind == SPX_NODE_HOST;
		for (u32 port = 0; port < fabric_node(fabric, i)->port_count; port++)
			links += fabric_link_starts_at(fabric, (struct place){ i, port });
	}

	plan = fabric_plan_text(&fabric->plan);
	if (listing->text)
		g_string_append_printf(listing->text, "%s hosts %u switches %u links %u %s" INDENT,
				       fabric->name, hosts, fabric->nodes->len - hosts, links,
				       plan);
	list_params(listing,
		    json_pack("{ss, si, si, si, ss, ss, sb, ss}", "name", fabric->name,
			      "hosts", hosts, "switches", fabric->nodes->len - hosts,
			      "links", links, "profile", fabric->plan.profile->name,
			      "addresses", prefix_format(address_range(fabric)).text,
			      "ipv6", fabric->plan.ipv6,
			      "routing", fabric->plan.bgp ? "bgp" : "static"),
		    &fabric->params, SPX_ON_FABRIC);
	return true;
}

static bool do_fabric_show(struct command *cmd, GError **error)
{
	const char *name = args_next(&cmd->args) ?: cmd->fabric_name;
	g_autoptr(GPtrArray) names = NULL;
	struct listing listing;
	bool ok = true;

	if (args_end(&cmd->args, error))
		names = session_fabric_names(cmd->session, error);
	if (!names)
		return false;

	listing = listing_begin(cmd, NULL);
	if (!name && !session_fabric(cmd->session, NULL, NULL)) {
		for (guint i = 0; ok && i < names->len; i++)
			ok = list_fabric(cmd, &listing, g_ptr_array_index(names, i), error);
		return listing_end(cmd, &listing, ok);
	}

	/* The one fabric that is meant is an object, not an array. */
	ok = list_fabric(cmd, &listing, name, error);
	if (ok && listing.json) {
		g_autoptr(json_t) array = listing.json;

		listing.json = json_incref(json_array_get(array, 0));
	}
	return listing_end(cmd, &listing, ok);
}

const struct command_info cmd_fabric_show = {
	.name = "fabric show",
	.usage = "[NAME]",
	.help = "Print a fabric's size, profile and parameters, or every fabric's.\n",
	.execute = do_fabric_show,
};
