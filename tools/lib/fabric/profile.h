/* SPDX-License-Identifier: GPL-2.0 */
/* A profile is what a fabric and each of its new nodes are set to. */
#ifndef SPX_LIB_PROFILE_H
#define SPX_LIB_PROFILE_H

#include "tools/lib/base/units.h"

/* Each member but the name is in the words of `set`. */
struct profile {
	const char *name;
	const char *fabric;
	const char *switches;
	const char *hosts;
};

const struct profile *profile_default(void);
const struct profile *profile_find(const char *name, GError **error);
/* Adds to @params what @profile sets in @scope: a fabric's, a switch's or a host's. */
bool profile_params(const struct profile *profile, unsigned int scope, struct spx_params *params,
		    GError **error);
/* Every parameter that a new node starts with, the model's defaults too. */
bool profile_of_node(const struct profile *profile, enum spx_node_kind kind,
		     struct spx_params *params, GError **error);

#endif /* SPX_LIB_PROFILE_H */
