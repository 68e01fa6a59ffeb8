/* SPDX-License-Identifier: GPL-2.0 */
/* The tenants' static routes. A leaf reaches a host by a tunnel to one of the host's leaves. */
#ifndef SPX_LIB_OVERLAY_H
#define SPX_LIB_OVERLAY_H

#include "tools/lib/fabric/tenant.h"
#include "tools/lib/routing/paths.h"
#include "tools/lib/routing/route_table.h"

struct overlay;

struct overlay *overlay_new(const struct fabric *fabric, const struct paths *paths);
void overlay_free(struct overlay *overlay);
/* Whether the switch @node has tunnels. */
bool overlay_ends_at(const struct overlay *overlay, const struct node *node);
/* Its leaves, each with a table that drops whatever it is given no route for. */
const struct network *overlay_network(const struct overlay *overlay, const struct tenant *tenant);
/* Returns how many the switch @from has. They last until the next call. */
u32 overlay_next_hops(struct overlay *overlay, u32 from, const struct node *host,
		      const struct next_hop **hops);
/* Appends each struct route of the switch's VRFs. Their hops last as long as @overlay. */
void overlay_take_routes(struct overlay *overlay, const struct node *node, GArray *routes);

#endif /* SPX_LIB_OVERLAY_H */
