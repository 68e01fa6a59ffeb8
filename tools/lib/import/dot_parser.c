// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <graphviz/cgraph.h>
#include <malloc.h>
#include <unistd.h>

#include "tools/lib/import/dot_parser.h"

#define MAX_DEPTH	32
#define FIND(library, name)	(cgraph.name = dlsym(library, #name))

/* Loaded when it is needed, so that spx starts as fast without it. */
static struct {
	typeof(agread) *agread;
	typeof(agnameof) *agnameof;
	typeof(agnxtattr) *agnxtattr;
	typeof(agxget) *agxget;
	typeof(agseterrf) *agseterrf;
	typeof(AgIdDisc) *AgIdDisc;
} cgraph;

struct object {
	Agobj_t *object;
	u32 line;
};

/* Most of libcgraph's callbacks take no argument of the caller's. */
static struct {
	FILE *out;
	const char * const *attributes;
	const char *start;
	const char *next;	/* of the text */
	u32 line;		/* the last that libcgraph was given */
	u32 node_lines[2];	/* where the last two nodes were named; an edge's tail first */
	size_t budget;
	size_t allocated;
	Agraph_t *graph;
	struct object *objects;
	size_t count;
	size_t room;
} parser;

bool dot_parser_load(GError **error)
{
	static GMutex lock;

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	void *library = dlopen("libcgraph.so.6", RTLD_NOW);

	if (library && FIND(library, agread) && FIND(library, agnameof) &&
	    FIND(library, agnxtattr) && FIND(library, agxget) && FIND(library, agseterrf) &&
	    FIND(library, AgIdDisc))
		return true;
	return fail_code(error, ENOPKG, "reading DOT needs libcgraph; install libcgraph6");
}

static void put(const char *string)
{
	fwrite(string, 1, strlen(string) + 1, parser.out);
}

static void put_start(enum dot_kind kind, u32 line, const char *first, const char *second)
{
	fprintf(parser.out, "%d%c%u%c", kind, '\0', line, '\0');
	put(first);
	put(second);
}

static void G_GNUC_NORETURN finish(const char *problem)
{
	put_start(DOT_END, parser.line, problem, "");
	for (size_t i = 0; parser.attributes[i]; i++)
		put("");
	_exit(fflush(parser.out) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* A message comes in pieces. Its line number is wrong after a comment like "# 2 spines". */
static int complain(char *piece)
{
	const char *near = strstr(piece, " near '"), *number = strstr(piece, " number '");
	char problem[200];

	if (!strchr(piece, '\n'))
		return 0;
	if (strstr(piece, "memory exhausted"))
		finish("a chain of edges is too long; write each edge by itself");
	if (number)
		snprintf(problem, sizeof(problem),
			 "a word that starts with %.*s needs quotation marks",
			 (int)spx_min(strcspn(number + 9, "'"), 40), number + 9);
	else if (near)
		snprintf(problem, sizeof(problem), "syntax error%.*s",
			 (int)spx_min(strcspn(near, "\n"), 80), near);
	else if (strstr(piece, " scanning "))
		finish("a quotation mark, '<' or comment is not closed, or is too long");
	else
		finish("the graph ends too early; is a '}' missing?");
	finish(problem);
}

/* A line at a time, to know where the parser is. */
static int feed(void *channel, char *buffer, int size)
{
	size_t length = strnlen(parser.next, size);
	const char *end = memchr(parser.next, '\n', length);

	if (end)
		length = end + 1 - parser.next;
	if (length && (parser.next == parser.start || parser.next[-1] == '\n'))
		parser.line++;
	memcpy(buffer, parser.next, length);
	parser.next += length;
	return length;
}

static void *resize(void *state, void *block, size_t old_size, size_t size)
{
	parser.allocated -= malloc_usable_size(block);
	block = parser.allocated + size <= parser.budget ? realloc(block, size ?: 1) : NULL;
	if (!block)
		finish("it expands past the limit for a file of its size; list edges one by one");
	parser.allocated += malloc_usable_size(block);
	if (size > old_size)
		memset((char *)block + old_size, 0, size - old_size);
	return block;
}

static void *allocate(void *state, size_t size)
{
	return resize(state, NULL, 0, size);
}

static void release(void *state, void *block)
{
	parser.allocated -= malloc_usable_size(block);
	free(block);
}

static void *open_heap(Agdisc_t *discipline)
{
	return NULL;
}

/* An edge is made only once the next statement has begun, so its line is its tail's. */
static long map_name(void *state, int type, char *name, IDTYPE *id, int create)
{
	if (type == AGNODE && !create) {
		parser.node_lines[0] = parser.node_lines[1];
		parser.node_lines[1] = parser.line;
	}
	return cgraph.AgIdDisc->map(state, type, name, id, create);
}

static void note_graph(Agraph_t *graph)
{
	u32 depth = 0;

	if (!graph->parent && parser.graph)
		finish("a second graph starts here; keep one in a file");
	if (!graph->parent)
		parser.graph = graph;
	/* It would merge parallel cables. */
	graph->desc.strict = false;
	for (; graph->parent; graph = graph->parent)
		if (++depth > MAX_DEPTH)
			finish("subgraphs nest deeper than the limit of " G_STRINGIFY(MAX_DEPTH));
}

static void note_object(void *state, int type, void *object)
{
	if (type == AGRAPH) {
		note_graph(object);
		if (object != parser.graph)
			return;
	}
	if (parser.count == parser.room) {
		parser.room = 2 * parser.room + 64;
		parser.objects = resize(NULL, parser.objects, parser.count * sizeof(struct object),
					parser.room * sizeof(struct object));
	}
	parser.objects[parser.count++] = (struct object){
		object, type == AGEDGE ? parser.node_lines[0] : parser.line
	};
}

/* Each spelling of each attribute of objects of @type, with the attribute's index. */
struct spellings {
	size_t count;
	Agsym_t *symbols[4 * MAX_DOT_ATTRIBUTES];
	size_t indexes[4 * MAX_DOT_ATTRIBUTES];
};

static void find_spellings(int type, struct spellings *spellings)
{
	for (Agsym_t *symbol = NULL; (symbol = cgraph.agnxtattr(parser.graph, type, symbol));) {
		for (size_t i = 0; parser.attributes[i]; i++) {
			if (!same_word(symbol->name, parser.attributes[i]))
				continue;
			if (spellings->count == ARRAY_SIZE(spellings->symbols))
				finish("attributes have too many spellings; use lower case");
			spellings->symbols[spellings->count] = symbol;
			spellings->indexes[spellings->count++] = i;
		}
	}
}

static void put_object(const struct object *item, const struct spellings *spellings)
{
	const char *values[MAX_DOT_ATTRIBUTES] = {};
	Agedge_t *edge = (Agedge_t *)item->object;

	if (AGTYPE(item->object) == AGRAPH)
		put_start(DOT_GRAPH, item->line, "", "");
	else if (AGTYPE(item->object) == AGNODE)
		put_start(DOT_NODE, item->line, cgraph.agnameof(item->object), "");
	else
		put_start(DOT_EDGE, item->line, cgraph.agnameof(agtail(edge)),
			  cgraph.agnameof(aghead(edge)));

	for (size_t i = 0; i < spellings->count; i++) {
		const char *value = cgraph.agxget(item->object, spellings->symbols[i]);

		if (*value)
			values[spellings->indexes[i]] = value;
	}
	for (size_t i = 0; parser.attributes[i]; i++)
		put(values[i] ?: "");
}

void dot_parser_run(const char *text, const char * const *attributes, FILE *out)
{
	Agmemdisc_t memory = { open_heap, allocate, resize, release, NULL };
	Agiodisc_t io = { .afread = feed };
	Agiddisc_t ids = *cgraph.AgIdDisc;
	Agdisc_t discipline = { &memory, &ids, &io };
	struct spellings spellings[AGEDGE + 1] = {};

	parser.out = out;
	parser.attributes = attributes;
	parser.start = text;
	parser.next = text;
	parser.budget = dot_budget(strlen(text));
	ids.map = map_name;
	ids.idregister = note_object;
	cgraph.agseterrf(complain);

	if (!cgraph.agread(NULL, &discipline))
		finish("there is no graph");
	/* What follows may be the rest of a graph that was closed too early. */
	cgraph.agread(NULL, &discipline);

	for (int type = AGRAPH; type <= AGEDGE; type++)
		find_spellings(type, &spellings[type]);
	for (const struct object *item = parser.objects; item < parser.objects + parser.count;
	     item++)
		put_object(item, &spellings[spx_min(AGTYPE(item->object) + 0, AGEDGE)]);
	finish("");
}
