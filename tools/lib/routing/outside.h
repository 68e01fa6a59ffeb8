/* SPDX-License-Identifier: GPL-2.0 */
/* Routes to what lies beyond a fabric's uplinks. */
#ifndef SPX_LIB_OUTSIDE_H
#define SPX_LIB_OUTSIDE_H

#include "tools/lib/routing/paths.h"
#include "tools/lib/routing/route_table.h"

/* Returns a struct prefix for each uplink's subnet and routes, each prefix once. */
GArray *outside_prefixes(const struct fabric *fabric);
/* Adds @prefix to @tables, which has one table for each index in @switches. */
void outside_route(const struct fabric *fabric, struct paths *paths, struct prefix prefix,
		   const GArray *switches, struct route_table *tables);

#endif /* SPX_LIB_OUTSIDE_H */
