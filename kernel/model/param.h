/* SPDX-License-Identifier: GPL-2.0 */
/* What each parameter is called, what it may be, and its default. */
#ifndef SPX_MODEL_PARAM_H
#define SPX_MODEL_PARAM_H

#include "kernel/model/env.h"
#include "uapi/spx.h"

enum spx_unit {
	SPX_UNIT_ON_OFF,
	SPX_UNIT_UP_DOWN,	/* typed without its keyword */
	SPX_UNIT_COUNT,
	SPX_UNIT_BYTES,
	SPX_UNIT_TIME,
	SPX_UNIT_SPEED,
	SPX_UNIT_RATE,		/* bit/s, typed as a speed is; 0 is none */
	SPX_UNIT_LENGTH,
	SPX_UNIT_PROBABILITY,	/* parts of SPX_ONE */
	SPX_UNIT_FACTOR,	/* parts of SPX_ONE */
	SPX_UNIT_CHOICE,	/* an index into @choices */
	SPX_UNIT_CLASSES,	/* a mask of traffic classes */
	SPX_UNIT_DSCPS,		/* a mask of DSCPs */
	SPX_UNIT_ADDRESS,
	SPX_UNIT_CC,		/* an argument of spx_cc_name() */
};

/* What has a parameter. */
#define SPX_ON_FABRIC		BIT(0)
#define SPX_ON_LINK		BIT(1)
#define SPX_ON_SWITCH		BIT(2)
#define SPX_ON_SWITCH_PORT	BIT(3)
#define SPX_ON_HOST		BIT(4)
#define SPX_ON_HOST_PORT	BIT(5)

struct spx_param_info {
	const char *name;
	const char *help;
	enum spx_unit unit;
	u8 scope;		/* SPX_ON_* */
	bool may_be_auto;	/* SPX_AUTO is in range too */
	bool internal;		/* set when building, not by `set` commands */
	bool in_row;		/* one of several whose names differ in a digit */
	u64 min;
	u64 max;
	u64 initial;
	const char * const *choices;	/* max + 1 of them */
};

#define SPX_PARAM(keyword, on, kind, least, most, first, text, ...) {			\
	.name = (keyword), .scope = (on), .unit = SPX_UNIT_##kind, .min = (least),	\
	.max = (most), .initial = (first), .help = (text), __VA_ARGS__			\
}

/* Some parameters, with their values. */
struct spx_params {
	bool present[__SPX_PARAM_COUNT];
	u64 value[__SPX_PARAM_COUNT];
};

enum spx_switch_model {
	SPX_MODEL_SN5600,
	SPX_MODEL_SN5400,
	SPX_MODEL_SN6800,
	SPX_MODEL_GENERIC,
	__SPX_MODEL_COUNT
};

extern const char * const spx_switch_model_names[__SPX_MODEL_COUNT];

enum spx_trust {
	SPX_TRUST_DSCP,		/* or the PCP, for what is not IP and where no DSCP is mapped */
	SPX_TRUST_PCP,
};

enum spx_transport {
	SPX_TRANSPORT_SELECTIVE,	/* sprayed, and taken out of order */
	SPX_TRANSPORT_GO_BACK_N,
};

enum spx_placement {
	SPX_PLACEMENT_ORDERED,
	SPX_PLACEMENT_DIRECT,
};

enum spx_plb {
	SPX_PLB_PER_PLANE,
	SPX_PLB_GLOBAL,
	SPX_PLB_ROUND_ROBIN,
};

static inline void spx_params_put(struct spx_params *params, enum spx_param id, u64 value)
{
	params->present[id] = true;
	params->value[id] = value;
}

/* The first that is present from @id on, or __SPX_PARAM_COUNT. */
static inline enum spx_param spx_params_from(const struct spx_params *params, enum spx_param id)
{
	const bool *found = memchr(params->present + id, true, __SPX_PARAM_COUNT - id);

	return found ? found - params->present : __SPX_PARAM_COUNT;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @id */
#define spx_for_each_param(id, params)							\
	for (enum spx_param id = spx_params_from(params, 0); id < __SPX_PARAM_COUNT;	\
	     id = spx_params_from(params, id + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * From SPX_PARAM_CC_FIRST to _LAST, the answer depends on the algorithm @cc.
 * NULL if there is no such parameter.
 */
const struct spx_param_info *spx_param_info(enum spx_param id, unsigned int cc);
bool spx_param_in_range(const struct spx_param_info *info, u64 value);

/*
 * A switch's port is spare until a cable first joins it to another node, or it
 * becomes an uplink. For a few parameters it then has what Linux finds on a
 * Spectrum at boot, and not its switch's values. This puts those into @params.
 */
void spx_params_spare(struct spx_params *params);

/* NULL past the last congestion-control algorithm. */
const char *spx_cc_name(unsigned int cc);

#endif /* SPX_MODEL_PARAM_H */
