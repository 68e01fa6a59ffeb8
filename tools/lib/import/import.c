// SPDX-License-Identifier: GPL-2.0
/* Reads a topology in whichever format it has, and says what became of it. */
#include "tools/lib/import/import.h"

#define SPACE	" \t\n\v\f"

typedef bool (*topology_reader)(struct topology *topology, struct text *text, GError **error);

/* Whether @start has one of @words, and no more letters. */
static bool starts_with(const char *start, const char * const *words)
{
	for (; *words; words++)
		if (!g_ascii_strncasecmp(start, *words, strlen(*words)) &&
		    !g_ascii_isalpha(start[strlen(*words)]))
			return true;
	return false;
}

/* By the first word after the comments. A file's name says little: many end in .txt. */
static topology_reader choose_reader(const char *start)
{
	static const char * const dot_words[] = { "graph", "digraph", "strict", NULL };
	static const char * const htsim_words[] = { "nodes", "tiers", "podsize", NULL };
	size_t length = strcspn(start, SPACE);

	if (g_ascii_isdigit(*start))
		return topology_read_hpcc;
	if (g_str_has_prefix(start, "//") || g_str_has_prefix(start, "/*"))
		return topology_read_dot;
	if (start[length - 1] == ':' || *start == '{' || *start == '%' ||
	    g_str_has_prefix(start, "---"))
		return topology_read_clab;
	if (starts_with(start, dot_words))
		return topology_read_dot;
	return starts_with(start, htsim_words) ? topology_read_htsim : NULL;
}

static bool read_topology(struct topology *topology, struct text *text, GError **error)
{
	const char *start = text->bytes;
	topology_reader reader;
	u32 line = 1;

	while (*start == '#' || (*start && strchr(SPACE, *start))) {
		line += *start == '\n';
		start = *start == '#' ? strchrnul(start, '\n') : start + 1;
	}
	if (!*start)
		return text_fail_at(text, 0, error, "it is empty");
	reader = choose_reader(start);
	if (!reader)
		return text_fail_at(text, line, error,
				    "no topology (DOT, containerlab, htsim, HPCC) starts with '%.*s'; put '#' before a title",
				    (int)spx_min(strcspn(start, SPACE), 40), start);
	return reader(topology, text, error) && topology_prune(topology, error);
}

bool import_read(struct import *import, struct command *cmd, const char *path, GError **error)
{
	bool ok;

	import->text = command_read_text(cmd, path, MAX_TOPOLOGY_BYTES, error);
	if (!import->text)
		return false;
	import->topology = topology_new(import->text);
	session_step_aside(cmd->session);
	ok = read_topology(import->topology, import->text, error);
	session_step_in(cmd->session);
	return ok;
}

void import_report(const struct import *import, struct command *cmd)
{
	const struct topology *topology = import->topology;
	u32 hosts = 0, switches, links = topology->links->len;

	for (u32 i = 0; i < topology->nodes->len; i++)
		hosts += topology_node(topology, i)->role == ROLE_HOST;
	switches = topology->nodes->len - hosts;
	command_remark(cmd, "%s: %u host%s, %u switch%s and %u link%s", import->text->name,
		       hosts, hosts == 1 ? "" : "s", switches, switches == 1 ? "" : "es",
		       links, links == 1 ? "" : "s");
	for (enum remark remark = 0; remark < __REMARK_COUNT; remark++) {
		g_autofree char *text = topology_remark_text(topology, remark);

		if (text)
			command_remark(cmd, "%s: %s", import->text->name, text);
	}
}

void import_clear(struct import *import)
{
	g_free(import->init_netns);
	g_free(import->addresses);
	g_free(import->models);
	g_clear_pointer(&import->topology, topology_free);
	text_clear(&import->text);
}
