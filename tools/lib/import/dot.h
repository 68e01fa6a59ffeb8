/* SPDX-License-Identifier: GPL-2.0 */
/* Graphviz's DOT language, read by libcgraph. */
#ifndef SPX_LIB_DOT_H
#define SPX_LIB_DOT_H

#include "tools/lib/base/text.h"

#define MAX_DOT_ATTRIBUTES	12

enum dot_kind {
	DOT_GRAPH,
	DOT_NODE,
	DOT_EDGE,
	DOT_END,	/* never visited */
};

struct dot_item {
	enum dot_kind kind;
	u32 line;
	const char *names[2];			/* a node's, or an edge's tail and head */
	const char *values[MAX_DOT_ATTRIBUTES];	/* "" for those that it lacks */
};

typedef bool (*dot_visitor)(const struct dot_item *item, void *data, GError **error);

/*
 * Visits the graph, then its nodes and edges in the order of the file, with the values
 * of @attributes, which end with NULL and match in any letter case. Every edge counts,
 * in a strict graph too.
 */
bool dot_read(const struct text *text, const char * const *attributes, dot_visitor visit,
	      void *data, GError **error);

#endif /* SPX_LIB_DOT_H */
