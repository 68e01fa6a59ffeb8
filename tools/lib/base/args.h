/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a command, and its `KEYWORD VALUE` arguments. */
#ifndef SPX_LIB_ARGS_H
#define SPX_LIB_ARGS_H

#include "tools/lib/base/units.h"

struct args {
	char **next;		/* ends with NULL */
	const char *topic;	/* the command, as `help` knows it */
};

/* An argument that is not a parameter of the model. A list ends with an empty one. */
struct keyword {
	struct spx_param_info info;
	u64 *value;
	const char **text;
	bool *flag;
};

#define KEYWORD_VALUE(word, kind, least, most, where) \
	{ .info = { .name = (word), .unit = (kind), .min = (least), .max = (most) }, \
	  .value = (where) }
#define KEYWORD_COUNT(word, least, most, where) \
	KEYWORD_VALUE(word, SPX_UNIT_COUNT, least, most, where)
#define KEYWORD_TIME(word, least, where) \
	KEYWORD_VALUE(word, SPX_UNIT_TIME, least, SPX_MAX_TIME, where)
#define KEYWORD_TEXT(word, where)	{ .info.name = (word), .text = (where) }
#define KEYWORD_FLAG(word, where)	{ .info.name = (word), .flag = (where) }

/* One that takes the values of the parameter @id. */
struct keyword keyword_like(const char *name, enum spx_param id, u64 *value);

/* The next word, or NULL at the end. */
const char *args_next(struct args *args);
/* Takes the next word if it is @word. */
bool args_accept(struct args *args, const char *word);
/* The next word, or NULL and an error that asks for @what. */
const char *args_need(struct args *args, const char *what, GError **error);
bool args_end(struct args *args, GError **error);

/* Reads all remaining words as @keywords. */
bool args_parse(struct args *args, const struct keyword *keywords, GError **error);
/*
 * Also adds to @params the parameters of @scope (SPX_ON_*). @cc is the algorithm
 * in use, until @params names another. @keywords may be NULL.
 */
bool args_parse_params(struct args *args, const struct keyword *keywords, unsigned int scope,
		       unsigned int cc, struct spx_params *params, GError **error);

/* Checks the name of a new @what, which may also contain the characters @extra. */
bool name_check(const char *what, const char *name, const char *extra, GError **error);
#define NODE_NAME_EXTRA	"_.-"
/* A table whose keys are names in any letter case. It owns neither keys nor values. */
GHashTable *name_table_new(void);
/* The words of @text, which may be NULL. The caller frees them. */
char **words_split(const char *text);

#endif /* SPX_LIB_ARGS_H */
