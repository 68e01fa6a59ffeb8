// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/cc.h"

const struct spx_cc_algorithm spx_cc_none = {
	.name = "none",
};

/* The first is the default. Netlink names one by its index, so add yours last. */
static const struct spx_cc_algorithm * const algorithms[] = {
	&spx_cc_rtt,
	&spx_cc_dcqcn,
	&spx_cc_none,
};

const struct spx_cc_algorithm *spx_cc_algorithm(unsigned int index)
{
	return index < ARRAY_SIZE(algorithms) ? algorithms[index] : NULL;
}

const char *spx_cc_name(unsigned int cc)
{
	return spx_cc_algorithm(cc) ? spx_cc_algorithm(cc)->name : NULL;
}
