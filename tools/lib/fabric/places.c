// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/places.h"

/* A short list can repeat a large fabric many times. */
#define MAX_PLACES	(1U << 24)

/* The names from PREFIX<first> to PREFIX<last>. */
struct range {
	char prefix[SPX_NAME_SIZE];
	int width;		/* of numbers with leading zeros */
	guint64 first;
	guint64 last;
	guint64 step;
};

/* Cuts the digits off the end of @name. */
static bool cut_number(char *name, guint64 *number, int *width)
{
	char *digits = name + strlen(name);

	while (digits > name && g_ascii_isdigit(digits[-1]))
		digits--;
	if (!g_ascii_string_to_unsigned(digits, 10, 0, U32_MAX, number, NULL))
		return false;
	*width = *digits == '0' ? strlen(digits) : 0;
	*digits = '\0';
	return true;
}

/* FIRST-LAST[/STEP]. Names may have hyphens of their own, so each hyphen is tried. */
static bool parse_range(const char *text, struct range *range)
{
	const char *end = strchrnul(text, '/');

	range->step = 1;
	if (*end && !g_ascii_string_to_unsigned(end + 1, 10, 1, U32_MAX, &range->step, NULL))
		return false;

	for (const char *c = text; c < end; c++) {
		g_autofree char *first = NULL;
		g_autofree char *last = NULL;
		int width;

		if (*c != '-')
			continue;
		first = g_strndup(text, c - text);
		last = g_strndup(c + 1, end - c - 1);
		if (cut_number(first, &range->first, &range->width) &&
		    cut_number(last, &range->last, &width) && (!*last || same_word(first, last)))
			return g_strlcpy(range->prefix, first, SPX_NAME_SIZE) < SPX_NAME_SIZE;
	}
	return false;
}

static struct value_text range_name(const struct range *range, guint64 number)
{
	struct value_text name;

	g_snprintf(name.text, sizeof(name.text), "%s%0*u", range->prefix, range->width,
		   (u32)number);
	return name;
}

static bool check_rising(const struct range *range, const char *text, GError **error)
{
	return range->first <= range->last ||
	       fail(error, "the range '%s' falls; put the lower name first", text);
}

/* The index that @name would have, if the node has a port of about that name. */
static bool guess_port(const struct node *node, const char *name, u32 *port)
{
	g_autofree char *prefix = g_strdup(name);
	guint64 number, part = 0;
	size_t length;
	int width;

	if (!cut_number(prefix, &number, &width))
		return false;
	length = strlen(prefix);
	if (length && g_ascii_tolower(prefix[length - 1]) == 's') {
		prefix[length - 1] = '\0';
		part = number;
		if (!cut_number(prefix, &number, &width))
			return false;
	}

	number -= node->kind == SPX_NODE_SWITCH;
	if (number >= node->cages)
		return false;
	*port = spx_panel_index(node->cages, number, part < port_parts(node, number) ? part : 0);
	return true;
}

static struct value_text last_part_name(const struct node *node, u32 cage)
{
	return port_name(node, spx_panel_index(node->cages, cage, port_parts(node, cage) - 1));
}

static bool add_port(GArray *places, const struct node *node, const char *name, GError **error)
{
	struct place place = { .node = node->index };
	bool near = guess_port(node, name, &place.port);
	u32 cage = spx_panel_cage(node->cages, place.port);

	if (near && same_word(name, port_name(node, place.port).text)) {
		g_array_append_val(places, place);
		return true;
	}
	if (near && port_parts(node, cage) > 1)
		return fail(error, "%s has no port '%s'; swp%u is split into %s to %s", node->name,
			    name, cage + 1, port_name(node, cage).text,
			    last_part_name(node, cage).text);
	if (node->cages == 1 && port_parts(node, 0) == 1)
		return fail(error, "%s has no port '%s'; its only port is %s", node->name, name,
			    port_name(node, 0).text);
	return fail(error, "%s has no port '%s'; its ports are %s to %s", node->name, name,
		    port_name(node, 0).text, last_part_name(node, node->cages - 1).text);
}

/* Adds @node itself if @ports is NULL. */
static bool add_node(GArray *places, const struct node *node, const char *ports, GError **error)
{
	struct place place = { node->index, NO_INDEX };
	struct range range;

	if (!ports) {
		g_array_append_val(places, place);
		return true;
	}
	if (!parse_range(ports, &range))
		return add_port(places, node, ports, error);
	if (!check_rising(&range, ports, error))
		return false;
	for (guint64 i = range.first; i <= range.last; i += range.step)
		if (!add_port(places, node, range_name(&range, i).text, error))
			return false;
	return true;
}

static bool add_named(const struct fabric *fabric, GArray *places, const char *name,
		      const char *ports, unsigned int allowed, GError **error)
{
	const struct node *node = fabric_find_node(fabric, name);
	const char *wanted = kind_name(allowed & PLACE_HOST ? SPX_NODE_HOST : SPX_NODE_SWITCH);

	if (!node && (allowed & PLACE_NODE) == PLACE_NODE)
		return fail_code(error, ENOENT,
				 "fabric %s has no node '%s'; see 'spx host show' and 'spx switch show'",
				 fabric->name, name);
	if (!node)
		return fail_code(error, ENOENT, "fabric %s has no %s '%s'; see 'spx %s show'",
				 fabric->name, wanted, name, wanted);
	if (!(allowed & BIT(node->kind)))
		return fail(error, "%s is a %s; name a %s", name, kind_name(node->kind), wanted);
	return add_node(places, node, ports, error);
}

static bool add_item(const struct fabric *fabric, GArray *places, char *item, unsigned int allowed,
		     GError **error)
{
	char *ports = strchr(item, ':');
	struct range range;

	if (ports && !(allowed & PLACE_PORT))
		return fail(error, "'%s' is a port; name the node alone", item);
	if (ports)
		*ports++ = '\0';

	if (same_word(item, "all")) {
		for (u32 i = 0; i < fabric->nodes->len; i++) {
			const struct node *node = fabric_node(fabric, i);

			if (allowed & BIT(node->kind) && !add_node(places, node, ports, error))
				return false;
		}
		return true;
	}

	if (fabric_find_node(fabric, item) || !parse_range(item, &range))
		return add_named(fabric, places, item, ports, allowed, error);
	if (!check_rising(&range, item, error))
		return false;
	for (guint64 i = range.first; i <= range.last; i += range.step)
		if (!add_named(fabric, places, range_name(&range, i).text, ports, allowed, error))
			return false;
	return true;
}

GArray *places_parse(const struct fabric *fabric, const char *text, unsigned int allowed,
		     GError **error)
{
	g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct place));
	g_auto(GStrv) items = g_strsplit(text, ",", 0);

	if (!*text || g_strv_contains((const char * const *)items, "")) {
		g_set_error(error, SPX_ERROR, EINVAL,
			    "'%s' lacks a name; write a list without spaces, as in h0-h3,h8", text);
		return NULL;
	}
	for (char **item = items; *item; item++) {
		if (!add_item(fabric, places, *item, allowed, error))
			return NULL;
		if (places->len > MAX_PLACES) {
			g_set_error(error, SPX_ERROR, E2BIG,
				    "a list names at most %u nodes or ports; name each once",
				    MAX_PLACES);
			return NULL;
		}
	}
	return g_steal_pointer(&places);
}

static void add_link(const struct fabric *fabric, GArray *links, GHashTable *seen,
		     struct place place)
{
	struct port *port = fabric_port(fabric, place);

	if (!port_has_link(port) || !g_hash_table_add(seen, port))
		return;
	if (port_is_cabled(port))
		g_hash_table_add(seen, fabric_port(fabric, port_peer(port)));
	g_array_append_val(links, place);
}

GArray *places_parse_links(const struct fabric *fabric, const char *text, GError **error)
{
	g_autoptr(GArray) places = places_parse(fabric, text, PLACE_NODE | PLACE_PORT, error);
	g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct place));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	if (!places)
		return NULL;
	for (u32 i = 0; i < places->len; i++) {
		struct place place = place_at(places, i);
		u32 ports = fabric_node(fabric, place.node)->port_count;

		if (place.port == NO_INDEX) {
			for (place.port = 0; place.port < ports; place.port++)
				add_link(fabric, links, seen, place);
		} else if (port_has_link(fabric_port(fabric, place))) {
			add_link(fabric, links, seen, place);
		} else {
			g_set_error(error, SPX_ERROR, ENOLINK,
				    "%s has no cable; connect it with 'spx link add'",
				    place_name(fabric, place).text);
			return NULL;
		}
	}
	return g_steal_pointer(&links);
}

bool place_parse(const struct fabric *fabric, const char *text, unsigned int allowed,
		 struct place *place, GError **error)
{
	g_autoptr(GArray) places = places_parse(fabric, text, allowed, error);

	if (!places)
		return false;
	if (places->len != 1)
		return fail(error, "'%s' is a list; name just one", text);
	*place = place_at(places, 0);
	if (allowed & PLACE_PORT && place->port == NO_INDEX)
		return fail(error, "'%s' lacks a port; write NODE:PORT, as in %s", text,
			    place_name(fabric, (struct place){ place->node, 0 }).text);
	return true;
}

/* How many of @nodes a range from the first one names. */
static u32 run_length(const struct fabric *fabric, const u32 *nodes, u32 count)
{
	struct range range = {};
	u32 length = 1;

	g_strlcpy(range.prefix, fabric_node(fabric, nodes[0])->name, sizeof(range.prefix));
	if (!cut_number(range.prefix, &range.first, &range.width) || strchr(range.prefix, '-'))
		return 1;
	while (length < count && g_str_equal(fabric_node(fabric, nodes[length])->name,
					     range_name(&range, range.first + length).text))
		length++;
	return length;
}

void places_print(GString *out, const struct fabric *fabric, const u32 *nodes, u32 count)
{
	for (u32 i = 0, length; i < count; i += length) {
		const char *first = fabric_node(fabric, nodes[i])->name;
		g_autofree char *range = NULL;

		length = run_length(fabric, &nodes[i], count - i);
		range = g_strdup_printf("%s-%s", first,
					fabric_node(fabric, nodes[i + length - 1])->name);
		if (fabric_find_node(fabric, range))
			length = 1;
		g_string_append_printf(out, "%s%s", i ? "," : "", length > 1 ? range : first);
	}
}
