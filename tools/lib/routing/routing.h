/* SPDX-License-Identifier: GPL-2.0 */
/* Static routing, for any graph. */
#ifndef SPX_LIB_ROUTING_H
#define SPX_LIB_ROUTING_H

#include "tools/lib/fabric/fabric.h"

/* Reloads @fabric, and routes it over the links that have carrier now. */
bool routing_update(struct fabric *fabric, GError **error);

#endif /* SPX_LIB_ROUTING_H */
