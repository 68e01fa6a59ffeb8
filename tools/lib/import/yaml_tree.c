// SPDX-License-Identifier: GPL-2.0
/* libyaml's own loader knows no limits, and takes quadratic time over nesting and anchors. */
#include <dlfcn.h>
#include <yaml.h>

#include "tools/lib/import/yaml_tree.h"

#define MAX_DEPTH	64
#define MAX_VALUES	(1U << 21)
#define MAX_TAGS	64
#define MAX_SCALAR	1024	/* the rest, of a script or a configuration, is not kept */
#define MERGE_KEY	"<<"

#define FIND(reader, library, name)	((reader)->name = dlsym(library, "yaml_" #name))

struct reader {
	/* Loaded when it is needed, so that spx starts as fast without it. */
	typeof(yaml_parser_initialize) *parser_initialize;
	typeof(yaml_parser_set_input_string) *parser_set_input_string;
	typeof(yaml_parser_parse) *parser_parse;
	typeof(yaml_parser_delete) *parser_delete;
	typeof(yaml_event_delete) *event_delete;

	const struct text *text;
	struct yaml_tree *tree;
	yaml_parser_t parser;
	yaml_event_t event;
	GHashTable *anchors;
	u64 weight;		/* of all so far */
};

static bool load_libyaml(struct reader *reader, GError **error)
{
	void *library = dlopen("libyaml-0.so.2", RTLD_LAZY);

	if (library && FIND(reader, library, parser_initialize) &&
	    FIND(reader, library, parser_set_input_string) && FIND(reader, library, parser_parse) &&
	    FIND(reader, library, parser_delete) && FIND(reader, library, event_delete))
		return true;
	return fail_code(error, ENOPKG, "reading YAML needs libyaml; install libyaml-0-2");
}

static bool refuse_syntax(const struct reader *reader, GError **error)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *next = reader->text->bytes, *end;
	const char *problem = parser->problem ?: "out of memory";
	u32 line = 1;

	/* An error in the bytes has an offset, and any other a line. */
	while ((end = strchr(next, '\n')) &&
	       (parser->error == YAML_READER_ERROR ?
		end - reader->text->bytes < parser->problem_offset :
		line <= parser->problem_mark.line)) {
		next = end + 1;
		line++;
	}
	if (next[strspn(next, " ")] == '\t')
		return text_fail_at(reader->text, line, error,
				    "YAML does not allow a tab in the indentation; use spaces");
	if (strstr(reader->text->bytes, "{{"))
		return text_fail_at(reader->text, line, error,
				    "%s; if this is a template, render it first", problem);
	return text_fail_at(reader->text, line, error, "%s%s%s", problem,
			    parser->context ? " " : "", parser->context ?: "");
}

static bool next_event(struct reader *reader, GError **error)
{
	reader->event_delete(&reader->event);
	return reader->parser_parse(&reader->parser, &reader->event) ||
	       refuse_syntax(reader, error);
}

#define fail_here(reader, error, ...) \
	text_fail_at((reader)->text, (reader)->event.start_mark.line + 1, error, __VA_ARGS__)

/* Counts one more value, which has @weight and reaches @depth. */
static bool account(struct reader *reader, u32 weight, u32 depth, GError **error)
{
	reader->weight += weight;
	if (depth > MAX_DEPTH)
		return fail_here(reader, error, "it nests deeper than the limit of %u", MAX_DEPTH);
	if (reader->weight > MAX_VALUES)
		return fail_here(reader, error,
				 "with its aliases followed, it has more values than the limit of %u",
				 MAX_VALUES);
	return true;
}

static const char *scalar_text(struct reader *reader)
{
	const char *text = (const char *)reader->event.data.scalar.value;

	if (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (same_word(text, "null") || same_word(text, "~")))
		return "";
	return g_string_chunk_insert_len(reader->tree->strings, text, strnlen(text, MAX_SCALAR));
}

static struct tree_value *read_value(struct reader *reader, u32 depth, GError **error);

static bool read_items(struct reader *reader, struct tree_value *value, u32 depth, GError **error)
{
	while (next_event(reader, error)) {
		struct tree_value *item;

		if (reader->event.type == YAML_SEQUENCE_END_EVENT ||
		    reader->event.type == YAML_MAPPING_END_EVENT)
			return true;
		item = read_value(reader, depth + 1, error);
		if (!item)
			break;
		if (!(value->count & (value->count - 1)))
			value->items = g_renew(struct tree_value *, value->items,
					       2 * value->count ?: 1);
		value->items[value->count++] = item;
		value->weight += item->weight;
		value->depth = spx_max(value->depth, item->depth + 1);
	}
	return false;
}

static struct tree_value *read_alias(struct reader *reader, u32 depth, GError **error)
{
	const char *name = (const char *)reader->event.data.alias.anchor;
	struct tree_value *value = g_hash_table_lookup(reader->anchors, name);

	if (!value)
		(void)fail_here(reader, error, "the alias *%s has no finished anchor before it",
				name);
	return value && account(reader, value->weight, depth + value->depth, error) ? value : NULL;
}

/* From the current event on */
static struct tree_value *read_value(struct reader *reader, u32 depth, GError **error)
{
	const yaml_event_t *event = &reader->event;
	g_autofree char *anchor = NULL;
	struct tree_value *value;

	if (event->type == YAML_ALIAS_EVENT)
		return read_alias(reader, depth, error);
	if (!account(reader, 1, depth, error))
		return NULL;

	value = g_new(struct tree_value, 1);
	*value = (struct tree_value){ .line = event->start_mark.line + 1, .weight = 1, .text = "" };
	g_ptr_array_add(reader->tree->values, value);
	if (event->type == YAML_SCALAR_EVENT) {
		anchor = g_strdup((char *)event->data.scalar.anchor);
		value->text = scalar_text(reader);
	} else if (event->type == YAML_SEQUENCE_START_EVENT) {
		anchor = g_strdup((char *)event->data.sequence_start.anchor);
		value->kind = TREE_LIST;
	} else {
		anchor = g_strdup((char *)event->data.mapping_start.anchor);
		value->kind = TREE_MAP;
	}
	if (value->kind != TREE_SCALAR && !read_items(reader, value, depth, error))
		return NULL;
	if (anchor)
		g_hash_table_insert(reader->anchors, g_steal_pointer(&anchor), value);
	return value;
}

static bool read_stream(struct reader *reader, GError **error)
{
	while (next_event(reader, error)) {
		const struct tree_value *root;

		if (reader->event.type == YAML_STREAM_END_EVENT)
			return true;
		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		root = next_event(reader, error) ? read_value(reader, 0, error) : NULL;
		if (!root)
			break;
		if (!root->count && !*root->text)
			continue;
		if (reader->tree->root)
			return text_fail_at(reader->text, root->line, error,
					    "a second document starts here; keep one in a file");
		reader->tree->root = root;
	}
	return false;
}

/* libyaml holds each against all before it, within one event. */
static bool check_tag_directives(const struct text *text, GError **error)
{
	u32 count = 0;

	for (const char *tag = text->bytes; (tag = strstr(tag, "%TAG")); tag++)
		if (++count > MAX_TAGS)
			return text_fail_at(text, 0, error,
					    "it has more %%TAG directives than the limit of %u",
					    MAX_TAGS);
	return true;
}

static void free_value(void *value)
{
	g_free(((struct tree_value *)value)->items);
	g_free(value);
}

bool yaml_tree_read(const struct text *text, struct yaml_tree *tree, GError **error)
{
	struct reader reader = { .text = text, .tree = tree };
	bool ok;

	*tree = (struct yaml_tree){
		.values = g_ptr_array_new_with_free_func(free_value),
		.strings = g_string_chunk_new(65536),
	};
	if (!check_tag_directives(text, error) || !load_libyaml(&reader, error))
		return false;
	if (!reader.parser_initialize(&reader.parser))
		return fail_code(error, ENOMEM, "out of memory");
	reader.parser_set_input_string(&reader.parser, (const u8 *)text->bytes,
				       strlen(text->bytes));
	reader.anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	ok = read_stream(&reader, error);
	g_hash_table_unref(reader.anchors);
	reader.event_delete(&reader.event);
	reader.parser_delete(&reader.parser);
	return ok;
}

void yaml_tree_clear(struct yaml_tree *tree)
{
	g_ptr_array_unref(tree->values);
	g_string_chunk_free(tree->strings);
}

const struct tree_value *tree_get(const struct tree_value *map, const char *key)
{
	const struct tree_value *merged = NULL, *value = NULL;

	for (u32 i = 0; map && map->kind == TREE_MAP && i < map->count; i += 2) {
		if (same_word(map->items[i]->text, key))
			return map->items[i + 1];
		if (same_word(map->items[i]->text, MERGE_KEY))
			merged = map->items[i + 1];
	}
	if (!merged || merged->kind != TREE_LIST)
		return merged ? tree_get(merged, key) : NULL;
	for (u32 i = 0; !value && i < merged->count; i++)
		value = tree_get(merged->items[i], key);
	return value;
}

const char *tree_text(const struct tree_value *map, const char *key)
{
	const struct tree_value *value = tree_get(map, key);

	return value ? value->text : "";
}
