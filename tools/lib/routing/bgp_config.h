/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPX_LIB_BGP_CONFIG_H
#define SPX_LIB_BGP_CONFIG_H

#include "tools/lib/routing/bandwidth.h"

/* The frr.conf of a switch. No link's carrier has a part in it. The caller frees it. */
char *bgp_config(const struct bandwidths *bandwidths, const struct node *node);

#endif /* SPX_LIB_BGP_CONFIG_H */
