// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/switch_model.h"

struct switch_limits {
	unsigned int cages;
	unsigned int ports;	/* with every cage split as far as it goes */
	u64 cage_speed;
};

static const struct switch_limits limits[] = {
	[SPX_MODEL_SN5600] = { .cages = 64, .ports = 256, .cage_speed = 800000 },
	[SPX_MODEL_SN5400] = { .cages = 64, .ports = 256, .cage_speed = 400000 },
};

struct value_text switch_model_name(enum spx_switch_model model)
{
	return value_format(spx_param_info(SPX_PARAM_SWITCH_MODEL, 0), model);
}

unsigned int switch_model_cages(enum spx_switch_model model)
{
	return limits[model].cages;
}

bool switch_model_check(enum spx_switch_model model, const char *who,
			const struct switch_load *load, GError **error)
{
	const struct switch_limits *limit = &limits[model];
	u64 capacity = limit->cages * limit->cage_speed;

	if (load->ports > limit->ports)
		return fail(error,
			    "%s needs %llu ports, but an %s has at most %u; use more switches",
			    who, load->ports, switch_model_name(model).text, limit->ports);
	if (load->fastest > limit->cage_speed)
		return fail(error, "%s needs a %s port, but an %s stops at %s; use slower links",
			    who, unit_format(SPX_UNIT_SPEED, load->fastest).text,
			    switch_model_name(model).text,
			    unit_format(SPX_UNIT_SPEED, limit->cage_speed).text);
	if (load->total > capacity)
		return fail(error,
			    "%s needs %g Tb/s over %llu ports, but an %s has %g; use fewer or slower links",
			    who, load->total / 1e6, load->ports, switch_model_name(model).text,
			    capacity / 1e6);
	return true;
}
