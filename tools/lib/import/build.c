// SPDX-License-Identifier: GPL-2.0
/* Builds a topology that import_plan() has fitted. */
#include "tools/lib/base/params.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/import/import.h"

/* Below this, ECN's thresholds would shrink to a packet or two. */
#define LEAST_ECN_SPEED	25000

static bool split_ports(struct fabric *fabric, const struct topology_node *node, GError **error)
{
	struct node *built = fabric_node(fabric, fabric->nodes->len - 1);

	for (u32 cage = 0; node->parts && cage < node->ports; cage++) {
		if (node->parts[cage] <= 1)
			continue;
		if (!fabric_call(fabric, port_split, built->index, cage, node->parts[cage], error))
			return false;
		node_record_parts(built, cage, node->parts[cage]);
	}
	return true;
}

/* @info has the node's kind and the profile's parameters. */
static bool add_node(const struct import *import, struct fabric *fabric, u32 index,
		     struct node_info info, GError **error)
{
	const struct topology_node *node = topology_node(import->topology, index);
	struct node_shape shape;

	if (!import_node_settings(import->topology, node, &shape, &info.params, error))
		return false;
	g_free(shape.split);
	info.port_count = node->ports;
	info.init_netns = import->init_netns[index];
	if (info.kind == SPX_NODE_HOST) {
		spx_params_put(&info.params, SPX_PARAM_ADDRESS, import->addresses[index]);
		spx_params_put(&info.params, SPX_PARAM_HOST_ID, shape.id);
	} else {
		spx_params_put(&info.params, SPX_PARAM_SWITCH_MODEL, import->models[index]);
	}
	return (build_node(fabric, node->name, &info, error) && split_ports(fabric, node, error)) ||
	       topology_fail_in(import->topology, node->line, error);
}

static bool add_nodes(const struct import *import, struct fabric *fabric, GError **error)
{
	struct node_info host = { .kind = SPX_NODE_HOST }, sw = { .kind = SPX_NODE_SWITCH };

	if (!build_node_params(fabric, host.kind, &host.params, error) ||
	    !build_node_params(fabric, sw.kind, &sw.params, error))
		return false;
	for (u32 i = 0; i < import->topology->nodes->len; i++) {
		bool is_host = topology_node(import->topology, i)->role == ROLE_HOST;

		if (session_interrupted(fabric->session))
			return fail_code(error, EINTR, "interrupted");
		if (!add_node(import, fabric, i, is_host ? host : sw, error))
			return false;
	}
	return true;
}

static bool parse_settings(const char *settings, const char *topic, unsigned int scope,
			   struct spx_params *params, GError **error)
{
	g_auto(GStrv) words = words_split(settings);
	struct args args = { .next = words, .topic = topic };

	return args_parse_params(&args, NULL, scope, 0, params, error);
}

/* The defaults are for the default speed. In proportion, marks start at the same delay. */
static void scale_ecn(struct spx_params *params, u32 speed)
{
	for (enum spx_param id = SPX_PARAM_ECN_MIN; id <= SPX_PARAM_ECN_MAX; id++)
		spx_params_put(params, id, param_default(id) * spx_max(speed, LEAST_ECN_SPEED) /
					   param_default(SPX_PARAM_SPEED));
}

static bool set_port(const struct import *import, struct fabric *fabric,
		     const struct topology_end *end, GError **error)
{
	const struct node *node = fabric_node(fabric, end->node);
	const char *topic = node->kind == SPX_NODE_HOST ? "host set" : "switch set";
	u32 speed = node->ports[end->port].speed;
	bool scaled = node->kind == SPX_NODE_SWITCH && speed != param_default(SPX_PARAM_SPEED) &&
		      !topology_node(import->topology, end->node)->exact;
	struct spx_params params;

	if (!scaled && !end->settings)
		return true;
	params = (struct spx_params){};
	if (scaled)
		scale_ecn(&params, speed);
	return parse_settings(end->settings, topic, port_scope(node->kind), &params, error) &&
	       fabric_call(fabric, set, end->node, end->port, &params, error);
}

static bool add_link(const struct import *import, struct fabric *fabric,
		     const struct topology_link *link, GError **error)
{
	const struct topology_end *ends = link->ends;
	u32 speed = import_link_speed(import, link);
	struct spx_params params = {};

	if (!parse_settings(link->settings, "link add", SPX_ON_LINK, &params, error))
		return false;
	if (speed)
		spx_params_put(&params, SPX_PARAM_SPEED, speed);
	if (link->length != UNSTATED)
		spx_params_put(&params, SPX_PARAM_LENGTH, link->length);
	if (link->loss)
		spx_params_put(&params, SPX_PARAM_LOSS, link->loss);
	return build_link(fabric, (struct place){ ends[0].node, ends[0].port },
			  (struct place){ ends[1].node, ends[1].port }, &params, error) &&
	       set_port(import, fabric, &ends[0], error) &&
	       set_port(import, fabric, &ends[1], error);
}

bool import_build(const struct import *import, struct fabric *fabric, GError **error)
{
	const struct topology *topology = import->topology;

	if (!add_nodes(import, fabric, error))
		return false;
	for (u32 i = 0; i < topology->links->len; i++)
		if (!add_link(import, fabric, topology_link(topology, i), error))
			return topology_fail_in(topology, topology_link(topology, i)->line, error);
	return true;
}
