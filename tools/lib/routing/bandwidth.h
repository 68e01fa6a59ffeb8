/* SPDX-License-Identifier: GPL-2.0 */
/* What BGP's link-bandwidth community says on each link, for weights that follow capacity. */
#ifndef SPX_LIB_BANDWIDTH_H
#define SPX_LIB_BANDWIDTH_H

#include "tools/lib/fabric/fabric.h"

#define BANDWIDTH_HOPS	8

/* In the community's Mb/s, by the length of a route's AS path. With 0, FRR sums its own paths. */
struct bandwidth_policy {
	u32 value[BANDWIDTH_HOPS];
};

struct bandwidths {
	const struct fabric *fabric;
	u32 unit;		/* the speed that 1 Mb/s stands for */
	u32 *tiers;		/* by node: how far it is from a host */
};

void bandwidths_init(struct bandwidths *bandwidths, const struct fabric *fabric);
void bandwidths_destroy(struct bandwidths *bandwidths);
/* For the routes that are announced on @place, which joins two switches. */
struct bandwidth_policy bandwidth_policy(const struct bandwidths *bandwidths, struct place place);

#endif /* SPX_LIB_BANDWIDTH_H */
