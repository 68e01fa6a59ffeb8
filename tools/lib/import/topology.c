// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/args.h"
#include "tools/lib/import/topology.h"

#define MAX_EXAMPLES	4

static const struct {
	const char *verb;
	const char *one;
	const char *many;
} phrases[__REMARK_COUNT] = {
	[LEFT_MANAGEMENT_NODE] = { "left out", "management node", "management nodes" },
	[LEFT_MANAGEMENT_LINK] = { "left out", "management link", "management links" },
	[LEFT_STUB] = { "left out", "fake node", "fake nodes" },
	[LEFT_STUB_LINK] = { "left out", "link to a fake node", "links to fake nodes" },
	[LEFT_OUTSIDE_LINK] = { "left out", "link to the outside", "links to the outside" },
	[LEFT_SELF_LOOP] = { "left out", "self-loop", "self-loops" },
	[LEFT_REPEATED_LINK] = { "left out", "repeat of a link", "repeats of links" },
	[LEFT_HOST_LINK] = { "left out", "link between two hosts", "links between two hosts" },
	[LEFT_UNCABLED_HOST] = { "left out", "uncabled host", "uncabled hosts" },
	[LEFT_SURPLUS_LINE] = { "left out", "line after the links that the header counts",
				"lines after the links that the header counts" },
	[LEFT_QUEUE_SIZE] = { "left out", "queue size, as ports share a buffer",
			      "queue sizes, as ports share a buffer" },
	[GUESSED_SWITCH] = { "took", "node for a switch", "nodes for switches" },
	[RENAMED_PORT] = { "renamed", "switch port", "switch ports" },
	[BEYOND_MODEL] = { "chose a larger model for", "switch", "switches" },
};

static void clear_node(void *node)
{
	g_free(((struct topology_node *)node)->parts);
}

struct topology *topology_new(const struct text *text)
{
	struct topology *topology = g_new0(struct topology, 1);

	topology->text = text;
	topology->nodes = g_array_new(false, false, sizeof(struct topology_node));
	topology->links = g_array_new(false, false, sizeof(struct topology_link));
	topology->names = name_table_new();
	topology->strings = g_string_chunk_new(65536);
	g_array_set_clear_func(topology->nodes, clear_node);
	for (enum remark remark = 0; remark < __REMARK_COUNT; remark++)
		topology->remarks[remark].examples = g_string_new(NULL);
	return topology;
}

void topology_free(struct topology *topology)
{
	for (enum remark remark = 0; remark < __REMARK_COUNT; remark++)
		g_string_free(topology->remarks[remark].examples, true);
	g_string_chunk_free(topology->strings);
	g_hash_table_unref(topology->names);
	g_free(topology->ends);
	g_array_unref(topology->links);
	g_array_unref(topology->nodes);
	g_free(topology);
}

const char *topology_keep(struct topology *topology, const char *string)
{
	return string && *string ? g_string_chunk_insert_const(topology->strings, string) : NULL;
}

bool topology_check_size(const struct topology *topology, u32 line, u64 nodes, u64 links,
			 GError **error)
{
	if (nodes > MAX_TOPOLOGY_NODES)
		return topology_fail(topology, line, error,
				     "%llu nodes are more than the limit of %u", nodes,
				     MAX_TOPOLOGY_NODES);
	if (links > MAX_TOPOLOGY_LINKS)
		return topology_fail(topology, line, error,
				     "%llu links are more than the limit of %u", links,
				     MAX_TOPOLOGY_LINKS);
	return true;
}

u32 topology_find(const struct topology *topology, const char *name)
{
	void *index;

	if (!g_hash_table_lookup_extended(topology->names, name, NULL, &index))
		return UNSTATED;
	return GPOINTER_TO_UINT(index);
}

struct topology_node *topology_add_node(struct topology *topology, const char *name,
					enum role role, u32 line)
{
	char *copy = g_string_chunk_insert(topology->strings, name);
	struct topology_node node = { .name = copy, .role = role, .line = line, .id = UNSTATED };

	g_hash_table_insert(topology->names, copy, GUINT_TO_POINTER(topology->nodes->len));
	g_array_append_val(topology->nodes, node);
	return topology_node(topology, topology->nodes->len - 1);
}

struct topology_link *topology_add_link(struct topology *topology, u32 a, u32 b, u32 line)
{
	struct topology_link link = {
		.ends = { { .node = a, .port = UNSTATED }, { .node = b, .port = UNSTATED } },
		.line = line,
		.length = UNSTATED,
	};

	g_array_append_val(topology->links, link);
	return topology_link(topology, topology->links->len - 1);
}

static struct topology_end *end_at(const struct topology *topology, u32 i)
{
	return &topology_link(topology, i / 2)->ends[i % 2];
}

void topology_index_ends(struct topology *topology)
{
	u32 count = 2 * topology->links->len, first = 0;

	topology->ends = g_renew(struct topology_end *, topology->ends, count + 1);
	for (u32 i = 0; i < topology->nodes->len; i++)
		topology_node(topology, i)->end_count = 0;
	for (u32 i = 0; i < count; i++)
		topology_node(topology, end_at(topology, i)->node)->end_count++;
	for (u32 i = 0; i < topology->nodes->len; i++) {
		struct topology_node *node = topology_node(topology, i);

		node->first_end = first;
		first += node->end_count;
		node->end_count = 0;
	}
	for (u32 i = 0; i < count; i++) {
		struct topology_node *node = topology_node(topology, end_at(topology, i)->node);

		topology->ends[node->first_end + node->end_count++] = end_at(topology, i);
	}
}

struct topology_link *topology_link_of(const struct topology *topology,
				       const struct topology_end *end)
{
	size_t offset = (const char *)end - topology->links->data;

	return topology_link(topology, offset / sizeof(struct topology_link));
}

u32 topology_peer(const struct topology *topology, const struct topology_end *end)
{
	const struct topology_link *link = topology_link_of(topology, end);

	return link->ends[end == link->ends].node;
}

void topology_remark(struct topology *topology, enum remark remark, const char *example)
{
	GString *examples = topology->remarks[remark].examples;
	u32 count = ++topology->remarks[remark].count;

	if (example && count <= MAX_EXAMPLES + 1)
		g_string_append_printf(examples, "%s%.80s", count > 1 ? ", " : ": ",
				       count > MAX_EXAMPLES ? "..." : example);
}

char *topology_remark_text(const struct topology *topology, enum remark remark)
{
	u32 count = topology->remarks[remark].count;

	if (!count)
		return NULL;
	return g_strdup_printf("%s %u %s%s", phrases[remark].verb, count,
			       count == 1 ? phrases[remark].one : phrases[remark].many,
			       topology->remarks[remark].examples->str);
}
