// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/args.h"
#include "tools/lib/base/params.h"

struct keyword keyword_like(const char *name, enum spx_param id, u64 *value)
{
	struct keyword keyword = { .info = *spx_param_info(id, 0), .value = value };

	keyword.info.name = name;
	return keyword;
}

const char *args_next(struct args *args)
{
	return *args->next ? *args->next++ : NULL;
}

bool args_accept(struct args *args, const char *word)
{
	return *args->next && same_word(*args->next, word) && args_next(args);
}

const char *args_need(struct args *args, const char *what, GError **error)
{
	if (!*args->next)
		g_set_error(error, SPX_ERROR, EINVAL, "%s is missing; see 'spx %s help'", what,
			    args->topic);
	return args_next(args);
}

bool args_end(struct args *args, GError **error)
{
	return !*args->next ||
	       fail(error, "unexpected '%s'; see 'spx %s help'", *args->next, args->topic);
}

static const char *need_value(struct args *args, const char *keyword, GError **error)
{
	g_autofree char *what = g_strdup_printf("the value of '%s'", keyword);

	return args_need(args, what, error);
}

static bool parse_keyword(struct args *args, const struct keyword *keyword, GError **error)
{
	const char *text;

	if (keyword->flag) {
		*keyword->flag = true;
		return true;
	}
	text = need_value(args, keyword->info.name, error);
	if (!text)
		return false;
	if (keyword->text) {
		*keyword->text = text;
		return true;
	}
	return value_parse(&keyword->info, text, keyword->value, error);
}

static bool names_param(const char *word, const struct spx_param_info *info)
{
	if (info->unit == SPX_UNIT_UP_DOWN)
		return same_word(word, "up") || same_word(word, "down");
	return same_word(word, info->name);
}

static enum spx_param find_param(const char *word, unsigned int scope, unsigned int cc)
{
	for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++) {
		const struct spx_param_info *info = param_settable(id, scope, cc);

		if (info && names_param(word, info))
			return id;
	}
	return SPX_PARAM_UNSPEC;
}

static bool refuse_word(struct args *args, const char *word, unsigned int scope, GError **error)
{
	unsigned int node_scope = (scope & SPX_ON_SWITCH_PORT ? SPX_ON_SWITCH : 0) |
				  (scope & SPX_ON_HOST_PORT ? SPX_ON_HOST : 0);

	for (unsigned int cc = 0; spx_cc_name(cc); cc++) {
		if (find_param(word, scope, cc))
			return fail(error,
				    "'%s' belongs to another algorithm; put 'cc %s' before it",
				    word, spx_cc_name(cc));
		if (find_param(word, node_scope, cc))
			return fail(error, "'%s' is set on a whole node; leave out the port", word);
	}
	return fail(error, "unknown word '%s'; see 'spx %s help'", word, args->topic);
}

static bool parse_param(struct args *args, const char *word, unsigned int scope, unsigned int cc,
			struct spx_params *params, GError **error)
{
	enum spx_param id = find_param(word, scope, cc);
	const struct spx_param_info *info;
	u64 value;

	if (!id)
		return refuse_word(args, word, scope, error);
	info = spx_param_info(id, cc);
	if (info->unit != SPX_UNIT_UP_DOWN)
		word = need_value(args, info->name, error);
	if (!word || !value_parse(info, word, &value, error))
		return false;

	/* What was given for the old algorithm would mean something else to the new. */
	if (id == SPX_PARAM_CC && value != cc)
		for (int own = SPX_PARAM_CC_FIRST; own <= SPX_PARAM_CC_LAST; own++)
			params->present[own] = false;
	spx_params_put(params, id, value);
	return true;
}

static const struct keyword *find_keyword(const struct keyword *keyword, const char *word)
{
	for (; keyword && keyword->info.name; keyword++)
		if (same_word(word, keyword->info.name))
			return keyword;
	return NULL;
}

bool args_parse_params(struct args *args, const struct keyword *keywords, unsigned int scope,
		       unsigned int cc, struct spx_params *params, GError **error)
{
	while (*args->next) {
		const char *word = args_next(args);
		const struct keyword *keyword = find_keyword(keywords, word);

		if (params->present[SPX_PARAM_CC])
			cc = params->value[SPX_PARAM_CC];
		if (keyword ? !parse_keyword(args, keyword, error) :
			      !parse_param(args, word, scope, cc, params, error))
			return false;
	}
	return true;
}

bool args_parse(struct args *args, const struct keyword *keywords, GError **error)
{
	struct spx_params none = {};

	return args_parse_params(args, keywords, 0, 0, &none, error);
}

bool name_check(const char *what, const char *name, const char *extra, GError **error)
{
	bool valid = g_ascii_isalnum(*name);

	for (const char *c = name; *c; c++)
		valid &= g_ascii_isalnum(*c) || strchr(extra, *c);
	if (!valid)
		return fail(error,
			    "'%s' cannot name a %s; use a letter or digit, then those or '%s'",
			    name, what, extra);
	if (strlen(name) >= SPX_NAME_SIZE)
		return fail(error, "'%s' is too long for a %s's name; use at most %d characters",
			    name, what, SPX_NAME_SIZE - 1);
	if (same_word(name, "all") || same_word(name, "help"))
		return fail(error, "'%s' is a keyword; choose another name for the %s", name, what);
	return true;
}

static guint hash_name(gconstpointer name)
{
	guint hash = 0;

	for (const char *c = name; *c; c++)
		hash = hash * 33 + g_ascii_tolower(*c);
	return hash;
}

static gboolean equal_names(gconstpointer a, gconstpointer b)
{
	return same_word(a, b);
}

GHashTable *name_table_new(void)
{
	return g_hash_table_new(hash_name, equal_names);
}

char **words_split(const char *text)
{
	char **words = g_strsplit_set(text ?: "", " \t\n", 0), **kept = words;

	for (char **word = words; *word; word++)
		if (**word)
			*kept++ = *word;
		else
			g_free(*word);
	*kept = NULL;
	return words;
}
