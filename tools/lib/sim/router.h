/* SPDX-License-Identifier: GPL-2.0 */
/* What Linux and the driver make of a live switch's interfaces, VRFs and routes, in `spx sim`. */
#ifndef SPX_LIB_SIM_ROUTER_H
#define SPX_LIB_SIM_ROUTER_H

#include "tools/lib/backend.h"

struct sim_router;

struct sim_router *sim_router_new(struct spx_node *node);
void sim_router_free(void *router);

/* As the back end's operations of these names, but with the model's kind of result. */
int sim_router_set(struct sim_router *sim, const struct router *router, const char **why);
int sim_router_interface_set(struct sim_router *sim, const struct interface *interface,
			     const char **why);
int sim_router_routes_set(struct sim_router *sim, const struct route *routes, u32 count,
			  const char **why);

#endif /* SPX_LIB_SIM_ROUTER_H */
