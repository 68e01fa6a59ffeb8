/* SPDX-License-Identifier: GPL-2.0 */
/* A YAML document, read by libyaml. Even with its aliases followed, it has a bounded size. */
#ifndef SPX_LIB_YAML_TREE_H
#define SPX_LIB_YAML_TREE_H

#include "tools/lib/base/text.h"

enum tree_kind {
	TREE_SCALAR,
	TREE_LIST,
	TREE_MAP,
};

struct tree_value {
	enum tree_kind kind;
	u32 line;
	u32 weight;			/* the values in it, with aliases followed */
	u32 depth;			/* likewise */
	const char *text;		/* "" for null, a list or a map */
	u32 count;
	struct tree_value **items;	/* a map's are its keys and values in turn */
};

struct yaml_tree {
	const struct tree_value *root;	/* NULL if there is no document */
	GPtrArray *values;
	GStringChunk *strings;
};

/* The caller clears @tree, even after a failure. */
bool yaml_tree_read(const struct text *text, struct yaml_tree *tree, GError **error);
void yaml_tree_clear(struct yaml_tree *tree);

/* NULL unless @map is one and has @key, in any letter case, or merges one that has. */
const struct tree_value *tree_get(const struct tree_value *map, const char *key);
/* That value's text, or "". */
const char *tree_text(const struct tree_value *map, const char *key);

#endif /* SPX_LIB_YAML_TREE_H */
