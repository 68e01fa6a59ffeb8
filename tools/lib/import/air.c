// SPDX-License-Identifier: GPL-2.0
/* The topology.dot of Cumulus Linux and NVIDIA Air, and what `fabric export` adds to it. */
#include "tools/lib/import/dot.h"
#include "tools/lib/import/topology.h"

enum attribute {
	FUNCTION,
	OS,
	SPEED,
	LENGTH,
	SETTINGS,
	PORT,			/* the tail's, and then the head's */
	PORT_SETTINGS = PORT + 2,
};

static const char * const attributes[] = {
	"function", "os", "speed", "length", "spx", "tailport", "headport", "left_spx", "right_spx",
	NULL
};

static const struct {
	const char *name;
	enum role role;
} functions[] = {
	{ "host", ROLE_HOST },
	{ "server", ROLE_HOST },
	{ "switch", ROLE_SWITCH },
	{ "leaf", ROLE_SWITCH },
	{ "tor", ROLE_SWITCH },
	{ "spine", ROLE_SWITCH },
	{ "superspine", ROLE_SWITCH },
	{ "exit", ROLE_SWITCH },
	{ "internet", ROLE_SWITCH },
	{ "oob-switch", ROLE_MANAGEMENT },
	{ "oob-server", ROLE_MANAGEMENT },
	{ "mgmt", ROLE_MANAGEMENT },
	{ "fake", ROLE_STUB },
};

static enum role role_of(const struct dot_item *node)
{
	const char *name = node->names[0], *os = node->values[OS];

	/* Files call oob-mgmt-switch a leaf. */
	if (!*node->values[SETTINGS] && strcasestr(name, "oob-mgmt"))
		return ROLE_MANAGEMENT;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (same_word(node->values[FUNCTION], functions[i].name))
			return functions[i].role;
	return strcasestr(os, "cumulus") || strcasestr(os, "sonic") ? ROLE_SWITCH : ROLE_UNKNOWN;
}

/* To libcgraph, Leaf1 and leaf1 are two nodes. */
static bool add_node(struct topology *topology, const struct dot_item *item, GError **error)
{
	u32 index = topology_find(topology, item->names[0]);
	enum role role = role_of(item);
	struct topology_node *node;

	/* DOT reads leaf-1 as the two nodes leaf and -1. */
	if (*item->names[0] == '-')
		return topology_fail(topology, item->line, error,
				     "a name with '%s' in it needs quotation marks",
				     item->names[0]);
	if (index == UNSTATED)
		node = topology_add_node(topology, item->names[0], role, item->line);
	else
		node = topology_node(topology, index);
	if (node->role && role && node->role != role)
		return topology_fail(topology, item->line, error,
				     "%s and %s are different things, but their names differ only in case",
				     node->name, item->names[0]);
	node->role = node->role ?: role;
	node->settings = node->settings ?: topology_keep(topology, item->values[SETTINGS]);
	node->exact = node->settings;
	return true;
}

static bool parse_value(const struct topology *topology, const struct dot_item *item,
			enum attribute attribute, enum spx_param id, u32 *value, GError **error)
{
	u64 number = *value;

	if (*item->values[attribute] &&
	    !value_parse(spx_param_info(id, 0), item->values[attribute], &number, error))
		return topology_fail_in(topology, item->line, error);
	*value = number;
	return true;
}

static bool add_link(struct topology *topology, const struct dot_item *item, GError **error)
{
	u32 tail = topology_find(topology, item->names[0]);
	u32 head = topology_find(topology, item->names[1]);
	struct topology_link *link;

	/* The parser's process is not trusted. */
	if (tail == UNSTATED || head == UNSTATED)
		return topology_fail(topology, item->line, error, "an edge comes before its nodes");
	link = topology_add_link(topology, tail, head, item->line);
	link->settings = topology_keep(topology, item->values[SETTINGS]);
	for (int side = 0; side < 2; side++) {
		struct topology_end *end = &link->ends[side];
		struct topology_node *node = topology_node(topology, end->node);

		end->name = topology_keep(topology, item->values[PORT + side]);
		end->settings = topology_keep(topology, item->values[PORT_SETTINGS + side]);
		node->line = spx_min(node->line, item->line);
		if (node->role == ROLE_UNKNOWN && !g_ascii_strncasecmp(end->name ?: "", "swp", 3))
			node->role = ROLE_SWITCH;
	}
	return parse_value(topology, item, SPEED, SPX_PARAM_SPEED, &link->speed, error) &&
	       parse_value(topology, item, LENGTH, SPX_PARAM_LENGTH, &link->length, error);
}

static bool add_item(const struct dot_item *item, void *data, GError **error)
{
	struct topology *topology = data;

	if (item->kind == DOT_GRAPH) {
		topology->options = topology_keep(topology, item->values[SETTINGS]);
		return true;
	}
	return (item->kind == DOT_NODE ? add_node : add_link)(topology, item, error) &&
	       topology_check_size(topology, item->line, topology->nodes->len, topology->links->len,
				   error);
}

bool topology_read_dot(struct topology *topology, struct text *text, GError **error)
{
	topology->eth0_manages = true;
	return dot_read(text, attributes, add_item, topology, error);
}
