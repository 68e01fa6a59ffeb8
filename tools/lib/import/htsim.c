// SPDX-License-Identifier: GPL-2.0
/* htsim's .topo: the dimensions of a fat tree, as `Key number` lines, tier by tier. */
#include "tools/lib/import/topology.h"

#define MAX_TIERS	3
#define MAX_GBPS	(SPX_MAX_SPEED / 1000)

enum key {
	/* The header's */
	NODES,
	TIERS,
	PODSIZE,
	/* Each tier's */
	SPEED,
	LINK_LATENCY,
	RADIX_DOWN,
	RADIX_UP,
	SWITCH_LATENCY,
	OVERSUBSCRIBED,
	BUNDLE,
	QUEUE_UP,
	QUEUE_DOWN,
	__KEY_COUNT
};

static const struct {
	const char *name;
	u64 least;
	u64 most;
} keys[__KEY_COUNT] = {
	[NODES]		 = { "Nodes", 1, U32_MAX },
	[TIERS]		 = { "Tiers", 2, MAX_TIERS },
	[PODSIZE]	 = { "Podsize", 1, U32_MAX },
	[SPEED]		 = { "Downlink_speed_Gbps", 1, MAX_GBPS },
	[LINK_LATENCY]	 = { "Downlink_Latency_ns", 0, MAX_TOPOLOGY_DELAY / SPX_NS },
	[RADIX_DOWN]	 = { "Radix_Down", 1, SPX_MAX_SWITCH_PORTS },
	[RADIX_UP]	 = { "Radix_Up", 0, SPX_MAX_SWITCH_PORTS },
	[SWITCH_LATENCY] = { "Switch_Latency_ns", 0, SPX_MS / SPX_NS },
	[OVERSUBSCRIBED] = { "Oversubscribed", 1, U32_MAX },
	[BUNDLE]	 = { "Bundle", 1, SPX_MAX_SWITCH_PORTS },
	[QUEUE_UP]	 = { "Queue_Up", 0, G_MAXINT64 },
	[QUEUE_DOWN]	 = { "Queue_Down", 0, G_MAXINT64 },
};

/* The header, or a tier */
struct section {
	u32 line;
	u64 value[__KEY_COUNT];
	u32 lines[__KEY_COUNT];		/* 0 for a key that is not given */

	/* A tier's, worked out */
	u64 count;			/* of its switches */
	u64 below;			/* the nodes under each of them */
	u64 above;
	u32 first;			/* the index of its first node */
};

struct tree {
	struct topology *topology;
	struct text *text;
	struct section header;
	struct section tiers[MAX_TIERS];
};

static bool open_tier(struct tree *tree, struct section **section, GError **error)
{
	struct text *text = tree->text;
	u64 tier;

	if (!tree->header.lines[TIERS])
		return text_fail(text, error, "'Tiers' is missing before the first tier");
	if (!text_number(text, "Tier", text_word(text), 0, tree->header.value[TIERS] - 1, &tier,
			 error))
		return false;
	*section = &tree->tiers[tier];
	if ((*section)->line)
		return text_fail(text, error, "Tier %llu was described already, at line %u", tier,
				 (*section)->line);
	(*section)->line = text->line;
	(*section)->value[BUNDLE] = 1;
	return true;
}

static bool read_key(struct tree *tree, const char *word, struct section *section, GError **error)
{
	struct text *text = tree->text;
	enum key key = 0;

	while (key < __KEY_COUNT && !same_word(word, keys[key].name))
		key++;
	if (key == __KEY_COUNT)
		return text_fail(text, error, "'%s' is no key of an htsim topology%s", word,
				 same_word(word, "Connections") ?
				 "; a connection matrix is for 'run flows'" : "");
	if (section == &tree->header ? key >= SPEED : key < SPEED)
		return text_fail(text, error, "%s belongs %s 'Tier' line", keys[key].name,
				 key < SPEED ? "before the first" : "after a");
	if (section->lines[key])
		return text_fail(text, error, "%s was given already, at line %u", keys[key].name,
				 section->lines[key]);
	if (key >= QUEUE_UP)
		topology_remark(tree->topology, LEFT_QUEUE_SIZE, NULL);
	section->lines[key] = text->line;
	return text_number(text, keys[key].name, text_word(text), keys[key].least, keys[key].most,
			   &section->value[key], error);
}

static bool read_sections(struct tree *tree, GError **error)
{
	struct section *section = &tree->header;
	struct text *text = tree->text;

	while (text_next_line(text)) {
		const char *word = text_word(text);

		section->line = section->line ?: text->line;
		if (same_word(word, "Tier") ? !open_tier(tree, &section, error) :
					      !read_key(tree, word, section, error))
			return false;
		word = text_word(text);
		if (word)
			return text_fail(text, error, "unexpected '%s' after the number", word);
	}
	return true;
}

static bool need_keys(const struct tree *tree, const struct section *section, enum key first,
		      enum key last, GError **error)
{
	for (enum key key = first; key <= last; key++)
		if (!section->lines[key])
			return text_fail_at(tree->text, section->line, error, "%s lacks %s",
					    first == NODES ? "the header" : "this tier",
					    keys[key].name);
	return true;
}

/* Sets @quotient, or fails at @key of @section. */
static bool divide(const struct tree *tree, const struct section *section, enum key key,
		   const char *what, u64 divisor, u64 *quotient, GError **error)
{
	*quotient = section->value[key] / divisor;
	if (*quotient && !(section->value[key] % divisor))
		return true;
	return text_fail_at(tree->text, section->lines[key], error,
			    "%s %llu is no multiple of %s, %llu", keys[key].name,
			    section->value[key], what, divisor);
}

static bool check_keys(struct tree *tree, GError **error)
{
	struct section *header = &tree->header;
	u64 tiers = header->value[TIERS];

	if (!need_keys(tree, header, NODES, tiers == MAX_TIERS ? PODSIZE : TIERS, error))
		return false;
	for (u32 i = 0; i < tiers; i++) {
		if (!tree->tiers[i].line)
			return text_fail_at(tree->text, header->lines[TIERS], error,
					    "there are %llu tiers, but no 'Tier %u' follows", tiers,
					    i);
		if (!need_keys(tree, &tree->tiers[i], SPEED, i + 1 < tiers ? RADIX_UP : RADIX_DOWN,
			       error))
			return false;
	}
	if (tree->tiers[0].value[BUNDLE] != 1)
		return text_fail_at(tree->text, tree->tiers[0].lines[BUNDLE], error,
				    "a host has one link, so Tier 0 takes no Bundle");
	if (!header->lines[PODSIZE]) {
		header->value[PODSIZE] = header->value[NODES];
		header->lines[PODSIZE] = header->lines[NODES];
	}
	if (tiers < MAX_TIERS && header->value[PODSIZE] != header->value[NODES])
		return text_fail_at(tree->text, header->lines[PODSIZE], error,
				    "two tiers make one pod, so Podsize must be %llu",
				    header->value[NODES]);
	return true;
}

static bool measure(struct tree *tree, GError **error)
{
	struct section *header = &tree->header, *tiers = tree->tiers;
	u64 nodes = header->value[NODES], links = 0, pods;

	tiers[0].below = tiers[0].value[RADIX_DOWN];
	if (!divide(tree, header, NODES, "Podsize", header->value[PODSIZE], &pods, error) ||
	    !divide(tree, header, PODSIZE, "Tier 0's Radix_Down", tiers[0].below, &tiers[1].below,
		    error))
		return false;
	tiers[2].below = pods;
	for (u32 i = 0; i + 1 < header->value[TIERS]; i++)
		if (!divide(tree, &tiers[i], RADIX_UP, "the next tier's Bundle",
			    tiers[i + 1].value[BUNDLE], &tiers[i].above, error))
			return false;
	tiers[0].count = pods * tiers[1].below;
	tiers[1].count = pods * tiers[0].above;
	tiers[2].count = tiers[0].above * tiers[1].above;

	for (struct section *tier = tiers; tier < tiers + header->value[TIERS]; tier++) {
		if (tier->value[RADIX_DOWN] != tier->below * tier->value[BUNDLE])
			return text_fail_at(tree->text, tier->lines[RADIX_DOWN], error,
					    "Radix_Down must be %llu, for %llu switches below in bundles of %llu",
					    tier->below * tier->value[BUNDLE], tier->below,
					    tier->value[BUNDLE]);
		nodes += tier->count;
		links += tier->count * tier->value[RADIX_DOWN];
	}
	return topology_check_size(tree->topology, header->lines[NODES], nodes, links, error);
}

static void add_nodes(struct topology *topology, const char *prefix, enum role role, u32 count,
		      const struct section *section)
{
	g_autofree char *latency = g_strdup_printf("latency %lluns",
						   section->value[SWITCH_LATENCY]);
	const char *settings = role == ROLE_SWITCH ? topology_keep(topology, latency) : NULL;

	for (u32 i = 0; i < count; i++) {
		char name[SPX_NAME_SIZE];

		g_snprintf(name, sizeof(name), "%s%u", prefix, i);
		topology_add_node(topology, name, role, section->line)->settings = settings;
	}
}

/* From the node @lower to the switch @number of @tier */
static void add_bundle(struct topology *topology, u32 lower, const struct section *tier, u32 number)
{
	for (u32 i = 0; i < tier->value[BUNDLE]; i++) {
		struct topology_link *link = topology_add_link(topology, lower,
							       tier->first + number, tier->line);

		link->speed = tier->value[SPEED] * 1000;
		link->length = topology_length(tier->value[LINK_LATENCY] * SPX_NS);
	}
}

/* Tier by tier, so that each switch has its downlinks first. */
static void add_links(const struct tree *tree)
{
	const struct section *tor = &tree->tiers[0], *agg = &tree->tiers[1];
	u32 aggs_in_pod = tor->above;

	for (u32 host = 0; host < tree->header.value[NODES]; host++)
		add_bundle(tree->topology, host, tor, host / tor->below);
	for (u32 i = 0; i < tor->count; i++)
		for (u32 up = 0; up < aggs_in_pod; up++)
			add_bundle(tree->topology, tor->first + i, agg,
				   i / agg->below * aggs_in_pod + up);
	for (u32 i = 0; i < agg->count; i++)
		for (u32 up = 0; up < agg->above; up++)
			add_bundle(tree->topology, agg->first + i, &tree->tiers[2],
				   i % aggs_in_pod + up * aggs_in_pod);
}

bool topology_read_htsim(struct topology *topology, struct text *text, GError **error)
{
	static const char * const names[MAX_TIERS] = { "leaf", "spine", "core" };
	struct tree tree = { .topology = topology, .text = text };

	if (!read_sections(&tree, error) || !check_keys(&tree, error) || !measure(&tree, error))
		return false;

	add_nodes(topology, "h", ROLE_HOST, tree.header.value[NODES], &tree.header);
	for (u32 i = 0; i < MAX_TIERS; i++) {
		tree.tiers[i].first = topology->nodes->len;
		add_nodes(topology, names[i], ROLE_SWITCH, tree.tiers[i].count, &tree.tiers[i]);
	}
	add_links(&tree);
	return true;
}
