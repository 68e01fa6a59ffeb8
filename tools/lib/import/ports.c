// SPDX-License-Identifier: GPL-2.0
/*
 * From the names that a file gives ports to spx's. A switch keeps swp7 and swp7s1.
 * Another name keeps its last number if it can, so that eth3 and e1-3 are swp3.
 * The rest take the lowest free ports. A host's go by their names, or else their lines.
 */
#include <stdlib.h>

#include "kernel/model/panel.h"
#include "tools/lib/import/topology.h"

/* Beyond this, a foreign port's number would make more unused ports than it is worth. */
#define MAX_FOREIGN_NUMBER	64

struct panel {
	struct topology_end **ends;
	u32 end_count;
	u32 size;				/* the cages that may be used */
	u32 used;				/* all beyond are free */
	u8 parts[SPX_MAX_SWITCH_PORTS];		/* 0 while that is open */
	u8 taken[SPX_MAX_SWITCH_PORTS];		/* a bit for each part */
};

/* What follows @prefix and a number in @name, or NULL. */
static const char *scan_number(const char *name, const char *prefix, u64 *number)
{
	size_t length = strlen(prefix);
	char *end;

	if (!name || g_ascii_strncasecmp(name, prefix, length) || !g_ascii_isdigit(name[length]))
		return NULL;
	*number = g_ascii_strtoull(name + length, &end, 10);
	return end;
}

/* Until the number of cages is known, a port is its cage times SPX_MAX_SPLIT, plus its part. */
static bool take(struct panel *panel, struct topology_end *end, u64 cage, u64 part, u32 parts)
{
	if (cage >= panel->size || part >= parts || (panel->taken[cage] & BIT(part)) ||
	    (parts > 1 ? panel->parts[cage] == 1 : panel->parts[cage] > 1))
		return false;
	panel->parts[cage] = spx_max(panel->parts[cage], parts);
	panel->taken[cage] |= BIT(part);
	panel->used = spx_max(panel->used, cage + 1);
	end->port = cage * SPX_MAX_SPLIT + part;
	return true;
}

static void keep_own_name(struct panel *panel, struct topology_end *end, bool is_host)
{
	u64 number, part;
	const char *rest = scan_number(end->name, is_host ? "p" : "swp", &number);

	if (rest && !*rest) {
		take(panel, end, number - !is_host, 0, 1);
		return;
	}
	rest = scan_number(rest, "s", &part);
	if (rest && !*rest && !is_host)
		take(panel, end, number - 1, part, part < 2 ? 2 : SPX_MAX_SPLIT);
}

static void keep_last_number(struct panel *panel, struct topology_end *end)
{
	const char *digits = strchr(end->name, '\0');
	u64 number;

	while (digits > end->name && g_ascii_isdigit(digits[-1]))
		digits--;
	if (scan_number(digits, "", &number) && number <= MAX_FOREIGN_NUMBER)
		take(panel, end, number - 1, 0, 1);
}

static int compare_ends(const void *a, const void *b)
{
	const struct topology_end *x = *(struct topology_end * const *)a;
	const struct topology_end *y = *(struct topology_end * const *)b;

	return strverscmp(x->name ?: "", y->name ?: "") ?: (x > y) - (x < y);
}

static int compare_ports(const void *a, const void *b)
{
	return (int)(*(struct topology_end * const *)a)->port -
	       (int)(*(struct topology_end * const *)b)->port;
}

static bool fill_panel(struct panel *panel, const struct topology_node *node)
{
	bool is_host = node->role == ROLE_HOST;
	u32 cage = 0;

	for (u32 i = 0; (!is_host || node->exact) && i < panel->end_count; i++)
		keep_own_name(panel, panel->ends[i], is_host);
	for (u32 i = 0; !is_host && i < panel->end_count; i++)
		if (panel->ends[i]->port == UNSTATED && panel->ends[i]->name)
			keep_last_number(panel, panel->ends[i]);
	for (u32 i = 0; i < panel->end_count; i++)
		while (panel->ends[i]->port == UNSTATED && !take(panel, panel->ends[i], cage, 0, 1))
			if (++cage >= panel->size)
				return false;
	return true;
}

static void settle_port(struct topology *topology, const struct topology_node *node,
			struct topology_end *end)
{
	u32 cage = end->port / SPX_MAX_SPLIT;
	char name[SPX_PORT_NAME_SIZE], example[160];

	end->port = spx_panel_index(node->ports, cage, end->port % SPX_MAX_SPLIT);
	if (!end->name || node->role == ROLE_HOST)
		return;
	spx_panel_name(name, node->ports, end->port, node->parts ? node->parts[cage] : 1);
	if (same_word(name, end->name))
		return;
	g_snprintf(example, sizeof(example), "%s:%s to %s", node->name, end->name, name);
	topology_remark(topology, RENAMED_PORT, example);
}

bool topology_number_ports(struct topology *topology, struct topology_node *node, GError **error)
{
	u32 most = node->role == ROLE_HOST ? SPX_MAX_PLANES : SPX_MAX_SWITCH_PORTS;
	struct panel panel = {
		.ends = &topology->ends[node->first_end],
		.end_count = node->end_count,
		.size = node->ports ?: most,
	};

	if (node->parts)
		memcpy(panel.parts, node->parts, node->ports);
	qsort(panel.ends, panel.end_count, sizeof(*panel.ends), compare_ends);
	if (!fill_panel(&panel, node))
		return topology_fail(topology, node->line, error,
				     "the %s %s has %u cables, but at most %u ports",
				     node->role == ROLE_HOST ? "host" : "switch", node->name,
				     node->end_count, panel.size);

	node->ports = node->ports ?: spx_max(panel.used, 1);
	g_clear_pointer(&node->parts, g_free);
	for (u32 cage = 0; !node->parts && cage < node->ports; cage++)
		if (panel.parts[cage] > 1)
			node->parts = g_memdup2(panel.parts, sizeof(panel.parts));
	qsort(panel.ends, panel.end_count, sizeof(*panel.ends), compare_ports);
	for (u32 i = 0; i < panel.end_count; i++)
		settle_port(topology, node, panel.ends[i]);
	return true;
}
