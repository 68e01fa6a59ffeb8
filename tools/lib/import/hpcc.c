// SPDX-License-Identifier: GPL-2.0
/*
 * The topologies of HPCC's ns-3 and its descendants: a header with counts, the ids of
 * the switches, and for each link `a b rate delay error_rate`. The counts rule, since
 * files often go on with links that are not wanted, and with prose.
 */
#include <math.h>
#include <stdio.h>

#include "tools/lib/import/topology.h"

#define HPCC_WORDS	3	/* nodes switches links */
#define POWERTCP_WORDS	4	/* nodes switches tors links */
#define SIMAI_WORDS	6	/* nodes gpus_per_server nvswitches switches links gpu_type */

struct header {
	u64 nodes;
	u64 nvswitches;
	u64 switches;
	u64 links;
};

static bool read_count(struct text *text, const char *what, u64 *count, GError **error)
{
	return text_number(text, what, text_word(text), 0, U32_MAX, count, error);
}

static bool read_header(struct text *text, struct header *header, GError **error)
{
	u32 words = text_next_line(text) ? text_word_count(text) : 0;
	u64 unused;

	if (words != HPCC_WORDS && words != POWERTCP_WORDS && words != SIMAI_WORDS)
		return text_fail(text, error,
				 "a topology's header has 3 words (HPCC), 4 (PowerTCP) or 6 (SimAI), not %u%s",
				 words, words == 1 ? "; a file of flows is for 'run flows'" : "");
	if (!read_count(text, "the count of nodes", &header->nodes, error) ||
	    (words == SIMAI_WORDS &&
	     (!read_count(text, "the count of GPUs in a server", &unused, error) ||
	      !read_count(text, "the count of NVSwitches", &header->nvswitches, error))) ||
	    !read_count(text, "the count of switches", &header->switches, error) ||
	    (words == POWERTCP_WORDS && !read_count(text, "the count of ToRs", &unused, error)) ||
	    !read_count(text, "the count of links", &header->links, error))
		return false;
	text_word(text);

	if (!header->nodes || header->nvswitches + header->switches > header->nodes)
		return text_fail(text, error, "the header counts %llu switches among %llu nodes",
				 header->nvswitches + header->switches, header->nodes);
	return true;
}

static bool read_roles(struct text *text, const struct header *header, u8 *roles, GError **error)
{
	memset(roles, ROLE_HOST, header->nodes);
	for (u64 i = 0, id; i < header->nvswitches + header->switches; i++) {
		if (!text_number(text, "a switch's id", text_token(text), 0, header->nodes - 1, &id,
				 error))
			return false;
		if (roles[id] != ROLE_HOST)
			return text_fail(text, error,
					 "switch %llu comes twice among the %llu that the header counts",
					 id, header->nvswitches + header->switches);
		roles[id] = i < header->nvswitches ? ROLE_NVSWITCH : ROLE_SWITCH;
	}
	return true;
}

/* The links' ends are ids until now. Hosts come first, and those with cables are h0, h1... */
static void add_nodes(struct topology *topology, const u8 *roles, u32 count)
{
	g_autofree u32 *indexes = g_new(u32, count);
	g_autofree bool *cabled = g_new0(bool, count);
	u32 hosts = 0;

	for (u32 i = 0; i < topology->links->len; i++) {
		const struct topology_end *ends = topology_link(topology, i)->ends;

		for (int side = 0; side < 2; side++)
			cabled[ends[side].node] |= roles[ends[!side].node] != ROLE_HOST;
	}
	for (enum role role = ROLE_HOST; role <= ROLE_NVSWITCH; role++) {
		for (u32 id = 0; id < count; id++) {
			char name[SPX_NAME_SIZE];

			if (roles[id] != role)
				continue;
			if (role != ROLE_HOST)
				sprintf(name, role == ROLE_SWITCH ? "switch%u" : "nvswitch%u", id);
			else if (cabled[id])
				sprintf(name, "h%u", hosts++);
			else
				sprintf(name, "id %u", id);
			indexes[id] = topology->nodes->len;
			topology_add_node(topology, name, role, 0)->id = id;
		}
	}
	for (u32 i = 0; i < topology->links->len; i++) {
		struct topology_link *link = topology_link(topology, i);

		for (struct topology_end *end = link->ends; end < link->ends + 2; end++) {
			end->node = indexes[end->node];
			topology_node(topology, end->node)->line = link->line;
		}
	}
}

/* In bit/s, of a unit such as Gbps, Mb/s or KiB/s; 0 if it is none. */
static double rate_scale(const char *unit)
{
	static const char prefixes[] = "kmgt";
	const char *prefix = *unit ? strchr(prefixes, g_ascii_tolower(*unit)) : NULL;
	double scale = 1;

	if (prefix) {
		bool binary = g_ascii_tolower(*++unit) == 'i';

		unit += binary;
		for (const char *step = prefixes; step <= prefix; step++)
			scale *= binary ? 1024 : 1000;
	}
	if (!strcmp(unit, "Bps") || !strcmp(unit, "B/s"))
		return 8 * scale;
	/* In capitals, GBPS is still what everyone writes, but GB/S could be either. */
	return !*unit || same_word(unit, "bps") || !strcmp(unit, "b/s") ? scale : 0;
}

static bool parse_rate(struct text *text, const char *word, u32 *speed, GError **error)
{
	const struct spx_param_info *info = spx_param_info(SPX_PARAM_SPEED, 0);
	char *unit;
	double megabits = g_ascii_strtod(word, &unit) / 1e6;

	if (!g_ascii_isdigit(*word) || !rate_scale(unit))
		return text_fail(text, error, "a link's rate is like 100Gbps, not '%s'", word);
	megabits = megabits * rate_scale(unit) + 0.5;
	if (megabits < info->min || megabits >= info->max + 1)
		return text_fail(text, error, "the rate %s is out of range; give %sbps to %sbps",
				 word, value_format(info, info->min).text,
				 value_format(info, info->max).text);
	*speed = megabits;
	return true;
}

static bool parse_delay(struct text *text, const char *word, u32 *length, GError **error)
{
	const struct spx_param_info info = {
		.name = "a link's delay",
		.unit = SPX_UNIT_TIME,
		.max = MAX_TOPOLOGY_DELAY,
	};
	/* To ns-3, a bare number is seconds. */
	bool bare = g_ascii_isdigit(word[strlen(word) - 1]);
	g_autofree char *time = g_strconcat(word, bare ? "s" : "", NULL);
	u64 delay;

	if (!text_parse(text, &info, time, &delay, error))
		return false;
	*length = topology_length(delay);
	return true;
}

static bool parse_loss(struct text *text, const char *word, u32 *loss, GError **error)
{
	char *end;
	double rate = g_ascii_strtod(word, &end);

	if (*end || !(rate >= 0 && rate <= 1))
		return text_fail(text, error, "a link's error rate is from 0 to 1, not '%s'", word);
	*loss = llround(rate * SPX_ONE);
	return true;
}

static bool read_link(struct topology *topology, struct text *text, const struct header *header,
		      GError **error)
{
	struct topology_link *link;
	const char *words[5];
	u32 line = 0;
	u64 ids[2];

	for (u32 i = 0; i < ARRAY_SIZE(words); i++) {
		words[i] = text_token(text);
		if (!words[i])
			return text_fail(text, error,
					 "the file ends after %u of the %llu links that its header counts",
					 topology->links->len, header->links);
		if (i < 2 && !text_number(text, "a node's id", words[i], 0, header->nodes - 1,
					  &ids[i], error))
			return false;
		line = line ?: text->line;
		if (line != text->line)
			return text_fail_at(text, line, error,
					    "a link has 5 words, 'a b rate delay error_rate', and this has %u; are the header's counts right?",
					    i);
	}
	link = topology_add_link(topology, ids[0], ids[1], line);
	return parse_rate(text, words[2], &link->speed, error) &&
	       parse_delay(text, words[3], &link->length, error) &&
	       parse_loss(text, words[4], &link->loss, error);
}

bool topology_read_hpcc(struct topology *topology, struct text *text, GError **error)
{
	g_autofree u8 *roles = NULL;
	struct header header = {};

	if (!read_header(text, &header, error) ||
	    !topology_check_size(topology, text->line, header.nodes, header.links, error))
		return false;
	roles = g_malloc(header.nodes);
	if (!read_roles(text, &header, roles, error))
		return false;
	for (u64 i = 0; i < header.links; i++)
		if (!read_link(topology, text, &header, error))
			return false;
	add_nodes(topology, roles, header.nodes);
	while (text_next_line(text))
		topology_remark(topology, LEFT_SURPLUS_LINE, NULL);
	return true;
}
