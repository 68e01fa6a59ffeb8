/* SPDX-License-Identifier: GPL-2.0 */
/* Links as htsim names them: by a switch's tier, its place in that tier, and its uplink. */
#ifndef SPX_LIB_TIERS_H
#define SPX_LIB_TIERS_H

#include "tools/lib/fabric/fabric.h"

#define NAMED_TIERS	3	/* the switches with hosts are tier 0 */

struct tiers;

/* Valid for as long as the snapshot. */
struct tiers *tiers_new(const struct fabric *fabric);
void tiers_free(struct tiers *tiers);
/* Switches and uplinks count from 0, in the order of nodes and ports. */
bool tiers_find_uplink(const struct tiers *tiers, u32 tier, u64 number, u64 link,
		       struct place *place, GError **error);

#endif /* SPX_LIB_TIERS_H */
