// SPDX-License-Identifier: GPL-2.0
/*
 * What spx makes of anything that the DOT parser's process may say. A line is an item:
 * "g", "n" or "e" for its kind, two names, and the attributes' values, with '|' between them.
 */
#include "selftests/fuzz/session_lib.h"
#include "selftests/fuzz/words_lib.h"
#include "tools/lib/import/dot.h"

#define START	"//\n"

bool dot_read(const struct text *text, const char * const *attributes, dot_visitor visit,
	      void *data, GError **error)
{
	g_autofree char *copy = g_strdup(text->bytes + strlen(START));
	struct dot_item item = {};

	for (char *rest = copy; rest && *rest;) {
		char *line = strsep(&rest, "\n");
		char kind = *strsep(&line, "|");

		item.kind = kind == 'g' ? DOT_GRAPH : kind == 'n' ? DOT_NODE : DOT_EDGE;
		item.line++;
		for (size_t i = 0; i < ARRAY_SIZE(item.names); i++)
			item.names[i] = strsep(&line, "|") ?: "";
		for (size_t i = 0; attributes[i]; i++)
			item.values[i] = strsep(&line, "|") ?: "";
		if (!visit(&item, data, error))
			return false;
	}
	return true;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	return mutate_words(data, size, max_size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import(START, data, size);
	return 0;
}
