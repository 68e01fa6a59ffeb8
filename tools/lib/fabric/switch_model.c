// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/switch_model.h"

struct value_text switch_model_name(enum spx_switch_model model)
{
	return value_format(spx_param_info(SPX_PARAM_SWITCH_MODEL, 0), model);
}

unsigned int switch_model_cages(enum spx_switch_model model)
{
	return spx_switch_spec(model)->cages;
}

static struct value_text with_article(enum spx_switch_model model)
{
	struct value_text text = { "a generic switch" };

	if (model != SPX_MODEL_GENERIC)
		g_snprintf(text.text, sizeof(text.text), "an %s", switch_model_name(model).text);
	return text;
}

bool switch_model_check(enum spx_switch_model model, const char *who,
			const struct switch_load *load, GError **error)
{
	const struct spx_switch_spec *limit = spx_switch_spec(model);
	u64 capacity = (u64)limit->cages * limit->cage_speed;
	u32 ports = limit->cages * SPX_MAX_SPLIT;

	if (load->ports > ports)
		return fail(error,
			    "%s needs %llu ports, but %s has at most %u; use more switches",
			    who, load->ports, with_article(model).text, ports);
	if (load->fastest > limit->cage_speed)
		return fail(error, "%s needs a %s port, but %s stops at %s; use slower links",
			    who, unit_format(SPX_UNIT_SPEED, load->fastest).text,
			    with_article(model).text,
			    unit_format(SPX_UNIT_SPEED, limit->cage_speed).text);
	if (load->total > capacity)
		return fail(error,
			    "%s needs %g Tb/s over %llu ports, but %s has %g; use fewer or slower links",
			    who, load->total / 1e6, load->ports, with_article(model).text,
			    capacity / 1e6);
	return true;
}
