// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/params.h"

#define WRAP_COLUMN	78
#define HELP_INDENT	30

const struct spx_param_info *param_settable(enum spx_param id, unsigned int scope, unsigned int cc)
{
	const struct spx_param_info *info = spx_param_info(id, cc);

	return info && info->scope & scope && !info->internal ? info : NULL;
}

static bool belongs_to_cc(enum spx_param id)
{
	return id >= SPX_PARAM_CC_FIRST && id <= SPX_PARAM_CC_LAST;
}

bool params_impair_link(const struct spx_params *params)
{
	return params_get_or(params, SPX_PARAM_LOSS, 0) ||
	       params_get_or(params, SPX_PARAM_CORRUPT, 0);
}

bool params_tune_cc(const struct spx_params *params)
{
	for (int id = SPX_PARAM_CC_FIRST; id <= SPX_PARAM_CC_LAST; id++)
		if (params->present[id])
			return true;
	return false;
}

static const struct spx_param_info *shown(const struct spx_params *params, enum spx_param id,
					  unsigned int scope)
{
	if (!params->present[id])
		return NULL;
	return param_settable(id, scope, params_get_or(params, SPX_PARAM_CC, 0));
}

/* Rows are long, so a full list leaves out their parameters that have the default. */
static bool is_quiet(const struct spx_params *params, enum spx_param id)
{
	unsigned int cc = params_get_or(params, SPX_PARAM_CC, 0);
	const struct spx_param_info *info = spx_param_info(id, cc);

	return info->in_row && params->value[id] == info->initial;
}

static bool differs(const struct spx_params *params, const struct spx_params *base,
		    enum spx_param id)
{
	if (!base)
		return !is_quiet(params, id);
	if (!base->present[id] || base->value[id] != params->value[id])
		return true;
	return belongs_to_cc(id) && base->value[SPX_PARAM_CC] != params->value[SPX_PARAM_CC];
}

static size_t column(const GString *out)
{
	const char *newline = memrchr(out->str, '\n', out->len);

	return newline ? out->str + out->len - newline - 1 : out->len;
}

static bool maps_dscps(enum spx_param id)
{
	return id >= SPX_PARAM_DSCP_MAP_FIRST && id <= SPX_PARAM_DSCP_MAP_LAST;
}

static void print_param(GString *out, const struct spx_param_info *info, u64 number,
			const char *wrap, bool new_line)
{
	struct value_text value = value_format(info, number);

	if (wrap &&
	    (new_line || column(out) + strlen(info->name) + strlen(value.text) + 2 > WRAP_COLUMN))
		g_string_append(out, wrap);
	if (info->unit != SPX_UNIT_UP_DOWN)
		g_string_append_printf(out, " %s", info->name);
	g_string_append_printf(out, " %s", value.text);
}

void params_print(GString *out, const struct spx_params *params, const struct spx_params *base,
		  unsigned int scope, const char *wrap)
{
	/* The DSCP map comes last and, if whole, on lines of its own. */
	for (int map = 0; map <= 1; map++) {
		for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++) {
			const struct spx_param_info *info = shown(params, id, scope);

			if (info && maps_dscps(id) == map && differs(params, base, id))
				print_param(out, info, params->value[id], wrap,
					    !base && id == SPX_PARAM_DSCP_MAP_FIRST);
		}
	}
}

static json_t *value_to_json(const struct spx_param_info *info, u64 value)
{
	if (info->unit == SPX_UNIT_ON_OFF || info->unit == SPX_UNIT_UP_DOWN)
		return json_boolean(value);
	if ((info->unit == SPX_UNIT_COUNT || info->unit == SPX_UNIT_BYTES) && value <= G_MAXINT64)
		return json_integer(value);
	return json_string(value_format(info, value).text);
}

void params_to_json(json_t *object, const struct spx_params *params, unsigned int scope)
{
	for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++) {
		const struct spx_param_info *info = shown(params, id, scope);

		if (info && !is_quiet(params, id))
			json_object_set_new(object,
					    info->unit == SPX_UNIT_UP_DOWN ? "up" : info->name,
					    value_to_json(info, params->value[id]));
	}
}

static void param_help(GString *out, const struct spx_param_info *info)
{
	g_autofree char *syntax = value_syntax(info);
	g_autofree char *name = g_strdup(info->name);

	/* The first of a row speaks for it. */
	if (info->in_row && !strchr(name, '0'))
		return;
	if (info->in_row)
		g_strdelimit(name, "0", 'N');
	if (info->unit == SPX_UNIT_UP_DOWN)
		g_string_append_printf(out, "  %s", syntax);
	else
		g_string_append_printf(out, "  %s %s", name, syntax);
	if (column(out) >= HELP_INDENT)
		g_string_append_c(out, '\n');
	g_string_append_printf(out, "%*s%s [%s]\n", (int)(HELP_INDENT - column(out)), "",
			       info->help, value_format(info, info->initial).text);
}

static void help_section(GString *out, const char *title, unsigned int scope, unsigned int cc,
			 bool cc_own)
{
	for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++) {
		const struct spx_param_info *info = param_settable(id, scope, cc);

		if (!info || belongs_to_cc(id) != cc_own)
			continue;
		if (title)
			g_string_append_printf(out, "\n%s:\n", title);
		title = NULL;
		param_help(out, info);
	}
}

void params_help(GString *out, unsigned int scope)
{
	help_section(out, "Parameters [and their defaults]", scope, 0, false);
	for (unsigned int cc = 0; spx_cc_name(cc); cc++) {
		g_autofree char *title = g_strdup_printf("With cc %s", spx_cc_name(cc));

		help_section(out, title, scope, cc, true);
	}
}
