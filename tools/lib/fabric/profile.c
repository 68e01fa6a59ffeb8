// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/args.h"
#include "tools/lib/base/params.h"
#include "tools/lib/fabric/profile.h"

/*
 * The NIC's own DCQCN steps date from 40G, and take seconds to refill a 400G link.
 * These are the paper's, times ten.
 */
#define DCQCN_TUNING "rate-period 55us ai-rate 400M hai-rate 2G"

static const struct profile profiles[] = {
	{
		/* The model's defaults */
		.name = "spectrum-x",
	}, {
		.name = "ethernet",
		.switches = "ar off",
		.hosts = "cc dcqcn " DCQCN_TUNING " transport go-back-n",
	}, {
		.name = "lossy",
		.switches = "ar off pfc off",
		.hosts = "cc dcqcn " DCQCN_TUNING " transport go-back-n pfc off",
	},
};

const struct profile *profile_default(void)
{
	return &profiles[0];
}

const struct profile *profile_find(const char *name, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		if (same_word(name, profiles[i].name))
			return &profiles[i];
		g_string_append_printf(names, "%s%s", i ? "|" : "", profiles[i].name);
	}
	g_set_error(error, SPX_ERROR, EINVAL, "profile takes %s, not '%s'", names->str, name);
	return NULL;
}

bool profile_params(const struct profile *profile, unsigned int scope, struct spx_params *params,
		    GError **error)
{
	const char *text = scope & SPX_ON_FABRIC ? profile->fabric :
			   scope & SPX_ON_SWITCH ? profile->switches : profile->hosts;
	g_auto(GStrv) words = g_strsplit(text ?: "", " ", 0);
	struct args args = { .next = words, .topic = "fabric add" };

	return args_parse_params(&args, NULL, scope, param_default(SPX_PARAM_CC), params, error) ||
	       fail_in(error, "profile %s: ", profile->name);
}

bool profile_of_node(const struct profile *profile, enum spx_node_kind kind,
		     struct spx_params *params, GError **error)
{
	struct spx_params set = {};
	u64 cc;

	if (kind == SPX_NODE_HOST)
		spx_params_put(&set, SPX_PARAM_MTU, SPX_HOST_MTU);
	if (!profile_params(profile, node_scope(kind), &set, error))
		return false;
	cc = params_get_or(&set, SPX_PARAM_CC, param_default(SPX_PARAM_CC));
	for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++)
		if (spx_param_info(id, cc))
			spx_params_put(params, id,
				       params_get_or(&set, id, spx_param_info(id, cc)->initial));
	return true;
}
