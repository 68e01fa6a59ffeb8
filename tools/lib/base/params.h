/* SPDX-License-Identifier: GPL-2.0 */
/* The model's parameters in words and JSON. All of it follows spx_param_info(). */
#ifndef SPX_LIB_PARAMS_H
#define SPX_LIB_PARAMS_H

#include <jansson.h>

#include "tools/lib/base/units.h"

#define SCOPE_SWITCH	(SPX_ON_SWITCH | SPX_ON_SWITCH_PORT)
#define SCOPE_HOST	(SPX_ON_HOST | SPX_ON_HOST_PORT)

/* A node's scope includes its ports'. */
static inline unsigned int node_scope(enum spx_node_kind kind)
{
	return kind == SPX_NODE_HOST ? SCOPE_HOST : SCOPE_SWITCH;
}

static inline unsigned int port_scope(enum spx_node_kind kind)
{
	return kind == SPX_NODE_HOST ? SPX_ON_HOST_PORT : SPX_ON_SWITCH_PORT;
}

static inline u64 param_default(enum spx_param id)
{
	return spx_param_info(id, 0)->initial;
}

static inline u64 params_get_or(const struct spx_params *params, enum spx_param id, u64 otherwise)
{
	return params->present[id] ? params->value[id] : otherwise;
}

/* NULL unless `set` takes @id in @scope. */
const struct spx_param_info *param_settable(enum spx_param id, unsigned int scope, unsigned int cc);
bool params_impair_link(const struct spx_params *params);
/* Whether @params has one from SPX_PARAM_CC_FIRST on. */
bool params_tune_cc(const struct spx_params *params);

/*
 * Appends " KEYWORD VALUE" for each parameter of @scope that `set` would need to
 * turn @base (NULL: anything) into @params. Long lines are broken with @wrap.
 */
void params_print(GString *out, const struct spx_params *params, const struct spx_params *base,
		  unsigned int scope, const char *wrap);
void params_to_json(json_t *object, const struct spx_params *params, unsigned int scope);
void params_help(GString *out, unsigned int scope);

#endif /* SPX_LIB_PARAMS_H */
