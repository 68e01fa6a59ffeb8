/* SPDX-License-Identifier: GPL-2.0 */
/* What each model of switch can be cabled to. */
#ifndef SPX_LIB_SWITCH_MODEL_H
#define SPX_LIB_SWITCH_MODEL_H

#include "kernel/model/panel.h"
#include "tools/lib/base/units.h"

/* What a switch is asked to carry. Speeds are in Mb/s. */
struct switch_load {
	u64 ports;
	u64 fastest;
	u64 total;
};

static inline void switch_load_add(struct switch_load *load, u64 ports, u64 speed)
{
	load->ports += ports;
	load->total += ports * speed;
	if (ports)
		load->fastest = spx_max(load->fastest, speed);
}

struct value_text switch_model_name(enum spx_switch_model model);
/* The number of its ports when none is split. */
unsigned int switch_model_cages(enum spx_switch_model model);
/* @who names the switch in the error. */
bool switch_model_check(enum spx_switch_model model, const char *who,
			const struct switch_load *load, GError **error);

#endif /* SPX_LIB_SWITCH_MODEL_H */
