// SPDX-License-Identifier: GPL-2.0
/* From all that a file has to the part that is a fabric. */
#include "tools/lib/base/args.h"
#include "tools/lib/import/topology.h"

#define KEEP	__REMARK_COUNT

static const char * const switch_names[] = {
	"leaf", "spine", "superspine", "tor", "agg", "core", "exit", "border", "switch", "sw",
	"router", NULL
};

static const char * const host_names[] = { "host", "server", "client", "gpu", "pc", "h", NULL };

/* Why to leave it out, or KEEP */
typedef enum remark (*link_judge)(const struct topology *topology,
				  const struct topology_link *link);

static struct topology_node *node_at(const struct topology *topology,
				     const struct topology_link *link, int side)
{
	return topology_node(topology, link->ends[side].node);
}

/* A judge may look at other links, so all are judged before any goes. */
static void filter_links(struct topology *topology, link_judge judge)
{
	u32 count = topology->links->len, kept = 0;
	g_autofree u8 *verdicts = g_malloc(count);

	for (u32 i = 0; i < count; i++)
		verdicts[i] = judge(topology, topology_link(topology, i));
	for (u32 i = 0; i < count; i++)
		if (verdicts[i] == KEEP)
			*topology_link(topology, kept++) = *topology_link(topology, i);
		else
			topology_remark(topology, verdicts[i], NULL);
	g_array_set_size(topology->links, kept);
	topology_index_ends(topology);
}

static enum remark judge_ends(const struct topology *topology, const struct topology_link *link)
{
	const struct topology_node *a = node_at(topology, link, 0), *b = node_at(topology, link, 1);

	if (a->role == ROLE_MANAGEMENT || b->role == ROLE_MANAGEMENT)
		return LEFT_MANAGEMENT_LINK;
	if (a->role == ROLE_STUB || b->role == ROLE_STUB)
		return LEFT_STUB_LINK;
	return a == b && !a->exact ? LEFT_SELF_LOOP : KEEP;
}

/* A host that has nothing but eth0 must mean it for data. */
static enum remark judge_eth0(const struct topology *topology, const struct topology_link *link)
{
	for (int side = 0; side < 2; side++) {
		const struct topology_node *node = node_at(topology, link, side);

		if (same_word(link->ends[side].name ?: "", "eth0") &&
		    (node->role == ROLE_SWITCH || node->end_count > 1))
			return LEFT_MANAGEMENT_LINK;
	}
	return KEEP;
}

static enum remark judge_hosts(const struct topology *topology, const struct topology_link *link)
{
	return node_at(topology, link, 0)->role == ROLE_HOST &&
	       node_at(topology, link, 1)->role == ROLE_HOST ? LEFT_HOST_LINK : KEEP;
}

static enum remark judge_repeat(const struct topology *topology, const struct topology_link *link)
{
	return link->ends[0].node == UNSTATED ? LEFT_REPEATED_LINK : KEEP;
}

static bool same_end(const struct topology_end *a, const struct topology_end *b)
{
	return a->node == b->node && same_word(a->name ?: "", b->name ?: "");
}

static bool same_link(const struct topology_link *a, const struct topology_link *b)
{
	return (same_end(&a->ends[0], &b->ends[0]) && same_end(&a->ends[1], &b->ends[1])) ||
	       (same_end(&a->ends[0], &b->ends[1]) && same_end(&a->ends[1], &b->ends[0]));
}

/* Marks for judge_repeat() the links that an earlier one has listed, perhaps the other way. */
static bool mark_repeats(struct topology *topology, const struct topology_node *node,
			 GError **error)
{
	g_autoptr(GHashTable) ports = name_table_new();

	for (u32 i = 0; i < node->end_count; i++) {
		const struct topology_end *end = topology->ends[node->first_end + i];
		struct topology_link *link = topology_link_of(topology, end), *first;

		if (!end->name || link->ends[0].node == UNSTATED)
			continue;
		first = g_hash_table_lookup(ports, end->name);
		if (!first)
			g_hash_table_insert(ports, (char *)end->name, link);
		else if (first != link && same_link(first, link))
			link->ends[0].node = UNSTATED;
		else
			return topology_fail(topology, link->line, error,
					     "%s:%s has a cable already, from line %u", node->name,
					     end->name, first->line);
	}
	return true;
}

/* Where the last run of letters in @name, as in "dc1-leaf03", that is one of @words ends; or 0. */
static size_t last_word(const char *name, const char * const *words)
{
	size_t end = 0;

	for (size_t at = 0, length; name[at]; at += length ?: 1) {
		length = strspn(name + at, G_CSET_a_2_z G_CSET_A_2_Z);
		for (const char * const *word = words; *word; word++)
			if (strlen(*word) == length &&
			    !g_ascii_strncasecmp(name + at, *word, length))
				end = at + length;
	}
	return end;
}

/* "gpu-leaf1" is a leaf and "leaf1-gpu2" a host. So is "gpu2-leaf1", if it has just one cable. */
static enum role role_by_name(const struct topology_node *node)
{
	size_t host = last_word(node->name, host_names), sw = last_word(node->name, switch_names);

	if (host > sw || (host && node->end_count == 1))
		return ROLE_HOST;
	return sw ? ROLE_SWITCH : ROLE_UNKNOWN;
}

/* Hosts are cabled only to switches, and a switch with one cable would be of no use. */
static bool must_forward(const struct topology *topology, const struct topology_node *node)
{
	for (u32 i = 0; node->end_count > 1 && i < node->end_count; i++) {
		u32 peer = topology_peer(topology, topology->ends[node->first_end + i]);

		if (!role_is_switch(topology_node(topology, peer)->role))
			return true;
	}
	return node->end_count > SPX_MAX_PLANES;
}

static void guess_roles(struct topology *topology)
{
	g_autoptr(GPtrArray) switches = g_ptr_array_new();

	for (u32 i = 0; i < topology->nodes->len; i++) {
		struct topology_node *node = topology_node(topology, i);

		if (node->role != ROLE_UNKNOWN)
			continue;
		node->role = role_by_name(node);
		if (node->role == ROLE_SWITCH)
			topology_remark(topology, GUESSED_SWITCH, node->name);
	}
	/* All at once, so that the order of the file does not matter. */
	for (u32 i = 0; i < topology->nodes->len; i++) {
		struct topology_node *node = topology_node(topology, i);

		if (node->role == ROLE_UNKNOWN && must_forward(topology, node))
			g_ptr_array_add(switches, node);
		else if (node->role == ROLE_UNKNOWN)
			node->role = ROLE_HOST;
	}
	for (u32 i = 0; i < switches->len; i++) {
		struct topology_node *node = g_ptr_array_index(switches, i);

		node->role = ROLE_SWITCH;
		topology_remark(topology, GUESSED_SWITCH, node->name);
	}
}

static enum remark judge_node(const struct topology_node *node)
{
	if (node->role == ROLE_MANAGEMENT)
		return LEFT_MANAGEMENT_NODE;
	if (node->role == ROLE_STUB)
		return LEFT_STUB;
	/* It would fail every run that takes all hosts. */
	if (node->role == ROLE_HOST && !node->end_count && !node->exact)
		return LEFT_UNCABLED_HOST;
	return KEEP;
}

static void filter_nodes(struct topology *topology)
{
	g_autofree u32 *indexes = g_new(u32, topology->nodes->len);
	u32 kept = 0;

	for (u32 i = 0; i < topology->nodes->len; i++) {
		const struct topology_node *node = topology_node(topology, i);

		indexes[i] = kept;
		if (judge_node(node) == KEEP)
			*topology_node(topology, kept++) = *node;
		else
			topology_remark(topology, judge_node(node), node->name);
	}
	g_array_set_size(topology->nodes, kept);
	g_hash_table_remove_all(topology->names);
	for (u32 i = 0; i < 2 * topology->links->len; i++)
		topology->ends[i]->node = indexes[topology->ends[i]->node];
}

bool topology_prune(struct topology *topology, GError **error)
{
	filter_links(topology, judge_ends);
	for (u32 i = 0; i < topology->nodes->len; i++)
		if (!mark_repeats(topology, topology_node(topology, i), error))
			return false;
	filter_links(topology, judge_repeat);
	if (topology->eth0_manages)
		filter_links(topology, judge_eth0);
	guess_roles(topology);
	filter_links(topology, judge_hosts);
	filter_nodes(topology);

	if (topology->nodes->len || topology->options)
		return true;
	return topology_fail(topology, 0, error, "it has no switch, and so no fabric%s",
			     topology->remarks[LEFT_HOST_LINK].count ?
			     "; hosts cannot be cabled to each other" : "");
}
