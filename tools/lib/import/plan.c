// SPDX-License-Identifier: GPL-2.0
/* Fits a topology to a fabric, before anything is built: ports, models and addresses. */
#include "tools/lib/base/params.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/switch_model.h"
#include "tools/lib/import/import.h"

/* The smallest first */
static const enum spx_switch_model models[] = {
	SPX_MODEL_SN5600, SPX_MODEL_SN6800, SPX_MODEL_GENERIC
};

static enum spx_node_kind kind_of(const struct topology_node *node)
{
	return node->role == ROLE_HOST ? SPX_NODE_HOST : SPX_NODE_SWITCH;
}

bool import_node_settings(const struct topology *topology, const struct topology_node *node,
			  struct node_shape *shape, struct spx_params *params, GError **error)
{
	const char *split = NULL;
	const struct keyword host_keywords[] = {
		KEYWORD_COUNT("planes", 1, SPX_MAX_PLANES, &shape->ports),
		keyword_like("address", SPX_PARAM_ADDRESS, &shape->address),
		keyword_like("id", SPX_PARAM_HOST_ID, &shape->id),
		{}
	};
	const struct keyword switch_keywords[] = {
		keyword_like("model", SPX_PARAM_SWITCH_MODEL, &shape->model),
		KEYWORD_COUNT("ports", 1, SPX_MAX_SWITCH_PORTS, &shape->ports),
		KEYWORD_TEXT("split", &split),
		{}
	};
	bool is_host = node->role == ROLE_HOST;
	g_auto(GStrv) words = words_split(node->settings);
	struct args args = { .next = words, .topic = is_host ? "host set" : "switch set" };

	*shape = (struct node_shape){
		.model = SPX_AUTO,
		.id = node->id == UNSTATED ? SPX_AUTO : node->id,
	};
	if (!args_parse_params(&args, is_host ? host_keywords : switch_keywords,
			       node_scope(kind_of(node)), param_default(SPX_PARAM_CC), params,
			       error))
		return topology_fail_in(topology, node->line, error);
	shape->split = g_strdup(split);
	return true;
}

u32 import_link_speed(const struct import *import, const struct topology_link *link)
{
	enum role a = topology_node(import->topology, link->ends[0].node)->role;
	enum role b = topology_node(import->topology, link->ends[1].node)->role;
	const struct import_options *options = &import->options;

	if (a == ROLE_NVSWITCH || b == ROLE_NVSWITCH)
		return link->speed;
	if (a != ROLE_HOST && b != ROLE_HOST && options->uplink_speed)
		return options->uplink_speed;
	return options->speed ?: link->speed;
}

static bool parse_splits(struct topology_node *node, const char *list, GError **error)
{
	g_auto(GStrv) items = g_strsplit(list, ",", 0);

	node->parts = g_malloc0(SPX_MAX_SWITCH_PORTS);
	for (char **item = items; *item; item++) {
		char *end = *item;
		u64 cage = g_ascii_strncasecmp(end, "swp", 3) ? 0 :
			   g_ascii_strtoull(end + 3, &end, 10);

		if (!cage || cage > node->ports ||
		    (strcmp(end, ":2") != 0 && strcmp(end, ":4") != 0))
			return fail(error,
				    "split takes a list like swp1:2,swp3:4, within 'ports', not '%s'",
				    *item);
		node->parts[cage - 1] = g_ascii_digit_value(end[1]);
	}
	return true;
}

static bool model_fits(const struct import *import, const struct topology_node *node,
		       enum spx_switch_model model, GError **error)
{
	const struct topology *topology = import->topology;
	u32 cage_speed = spx_switch_spec(model)->cage_speed;
	struct switch_load load = {};

	if (node->parts && node->ports > switch_model_cages(model))
		return fail(error, "%s has split ports, so it can have only %u cages and not %u",
			    node->name, switch_model_cages(model), node->ports);
	for (u32 i = 0; i < node->end_count; i++) {
		const struct topology_end *end = topology->ends[node->first_end + i];
		u32 parts = node->parts ? node->parts[spx_panel_cage(node->ports, end->port)] : 1;
		u32 speed = import_link_speed(import, topology_link_of(topology, end));

		if (parts > 1 && speed > cage_speed / parts)
			return fail(error, "%s:%s is one of %u in its cage, and stops at %s",
				    node->name, end->name, parts,
				    unit_format(SPX_UNIT_SPEED, cage_speed / parts).text);
		switch_load_add(&load, 1, speed ?: spx_min(param_default(SPX_PARAM_SPEED),
							   cage_speed / parts));
	}
	load.ports = node->ports;
	return switch_model_check(model, node->name, &load, error);
}

static bool choose_model(struct import *import, u32 index, u64 model, GError **error)
{
	const struct topology_node *node = topology_node(import->topology, index);

	if (node->role == ROLE_NVSWITCH)
		model = SPX_MODEL_GENERIC;
	else if (import->options.model != SPX_AUTO)
		model = import->options.model;
	if (model == SPX_AUTO) {
		size_t i = 0;

		while (i + 1 < ARRAY_SIZE(models) && !model_fits(import, node, models[i], NULL))
			i++;
		model = models[i];
		if (i)
			topology_remark(import->topology, BEYOND_MODEL, node->name);
	}
	import->models[index] = model;
	return model_fits(import, node, model, error);
}

/* Keeps each port's name. */
static void add_spare_ports(struct topology *topology, struct topology_node *node, u32 count)
{
	for (u32 i = 0; i < node->end_count; i++) {
		struct topology_end *end = topology->ends[node->first_end + i];

		if (end->port >= node->ports)
			end->port += count;
	}
	node->ports += count;
}

static bool plan_node(struct import *import, const struct fabric *fabric, u32 index,
		      GError **error)
{
	struct topology *topology = import->topology;
	struct topology_node *node = topology_node(topology, index);
	struct node_shape shape = { .model = SPX_AUTO };
	g_autofree char *split = NULL;
	struct spx_params params;

	if (node->settings && (!build_node_params(fabric, kind_of(node), &params, error) ||
			       !import_node_settings(topology, node, &shape, &params, error)))
		return false;
	split = shape.split;
	node->ports = shape.ports;
	import->addresses[index] = import->options.new_addresses ? 0 : shape.address;
	if (!name_check(kind_name(kind_of(node)), node->name, NODE_NAME_EXTRA, error) ||
	    (split && !parse_splits(node, split, error)))
		return topology_fail_in(topology, node->line, error);
	if (!topology_number_ports(topology, node, error))
		return false;
	if (node->role == ROLE_HOST)
		return true;
	add_spare_ports(topology, node, import->options.spare_ports);
	return choose_model(import, index, shape.model, error) ||
	       topology_fail_in(topology, node->line, error);
}

static gint compare_attachments(gconstpointer a, gconstpointer b, gpointer data)
{
	const struct topology *topology = data;
	const struct topology_node *x = topology_node(topology, *(const u32 *)a);
	const struct topology_node *y = topology_node(topology, *(const u32 *)b);

	for (u32 i = 0; i < x->end_count && i < y->end_count; i++) {
		int order = topology_peer(topology, topology->ends[x->first_end + i]) -
			    topology_peer(topology, topology->ends[y->first_end + i]);

		if (order)
			return order;
	}
	return x->end_count - y->end_count;
}

/* The hosts of one switch get consecutive addresses, so that routes to them aggregate. */
static bool plan_addresses(struct import *import, const struct fabric *fabric, GError **error)
{
	g_autoptr(GArray) hosts = g_array_new(false, false, sizeof(u32));
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	struct topology *topology = import->topology;
	u32 number = 0;

	for (u32 i = 0; i < topology->nodes->len; i++)
		if (import->addresses[i])
			g_hash_table_add(taken, GUINT_TO_POINTER(import->addresses[i]));
		else if (topology_node(topology, i)->role == ROLE_HOST)
			g_array_append_val(hosts, i);
	g_array_sort_with_data(hosts, compare_attachments, topology);

	for (u32 i = 0; i < hosts->len; number++) {
		u32 address = address_peer(address_in_pool(fabric, POOL_HOSTS, number));

		if (!address_check_room(fabric, number + 1, error))
			return false;
		if (!g_hash_table_contains(taken, GUINT_TO_POINTER(address)))
			import->addresses[g_array_index(hosts, u32, i++)] = address;
	}
	return true;
}

/* The list names hosts that do not exist yet, so it is read against a sketch of the nodes. */
static bool mark_init_hosts(struct import *import, const struct fabric *fabric, GError **error)
{
	struct fabric *sketch = fabric_view_new(NULL, NULL, fabric->name);
	g_autoptr(GArray) places = NULL;

	for (u32 i = 0; i < import->topology->nodes->len; i++) {
		const struct topology_node *node = topology_node(import->topology, i);
		struct node_info info = { .kind = kind_of(node), .port_count = 1 };

		g_strlcpy(info.name, node->name, sizeof(info.name));
		fabric_record_node(sketch, &info);
	}
	places = places_parse(sketch, import->options.netns_init, PLACE_HOST, error);
	fabric_view_free(sketch);
	for (u32 i = 0; places && i < places->len; i++)
		import->init_netns[place_at(places, i).node] = true;
	return places || fail_in(error, "netns-init: ");
}

bool import_plan(struct import *import, const struct fabric *fabric, GError **error)
{
	struct topology *topology = import->topology;
	u32 count = topology->nodes->len;
	struct growth growth = {};

	import->models = g_new0(u8, count);
	import->addresses = g_new0(u32, count);
	import->init_netns = g_new0(bool, count);
	for (u32 i = 0; i < count; i++) {
		const struct topology_node *node = topology_node(topology, i);

		if (!plan_node(import, fabric, i, error))
			return false;
		growth.hosts += node->role == ROLE_HOST;
		growth.switches += node->role != ROLE_HOST;
		growth.ports += node->ports;
		if (growth.ports > MAX_TOPOLOGY_PORTS)
			return topology_fail(topology, node->line, error,
					     "with the unused ones, there are more ports than the limit of %llu",
					     MAX_TOPOLOGY_PORTS);
	}
	if (!build_check_size(fabric, growth, error))
		return topology_fail_in(topology, 0, error);
	return plan_addresses(import, fabric, error) &&
	       (!import->options.netns_init || mark_init_hosts(import, fabric, error));
}
