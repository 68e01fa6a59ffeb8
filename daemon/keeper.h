/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When the best path of an EVPN route changes, zebra 8.4 handles the withdrawal
 * after the announcement, and so deletes the neighbour and the MAC of a leaf that
 * it still routes to. A keeper puts them back in the tenants' tunnels of a switch.
 * One that is no longer needed does no harm, as a leaf's MAC never changes.
 */
#ifndef SPXD_KEEPER_H
#define SPXD_KEEPER_H

#include "daemon/util.h"
#include "tools/lib/backend.h"

/* It works in the main loop. If @late, it first makes up for a time without. NULL on failure. */
GSource *keeper_new(const char *netns_path, const struct router *router, bool late,
		    GError **error);
void keeper_free(GSource *keeper);

#endif /* SPXD_KEEPER_H */
