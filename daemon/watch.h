/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notices when a user takes a netdev of a fabric down or up. Linux then drops
 * its permanent neighbours and its routes, and never brings them back.
 */
#ifndef SPXD_WATCH_H
#define SPXD_WATCH_H

#include "daemon/util.h"

struct watch;

/* A change calls repair_schedule() for @fabric. */
struct watch *watch_new(const char *fabric, GError **error);
void watch_free(struct watch *watch);

/* A node in the machine's namespace gives its netdev as @home_ifindex, and any other 0. */
bool watch_add_node(struct watch *watch, u32 node, const char *netns_path, u32 home_ifindex,
		    GError **error);
/* Whether a netdev of @node has gone down or up since the last call. */
bool watch_take_change(struct watch *watch, u32 node);
/* While the daemon changes links itself, no repair is scheduled. */
void watch_mute(struct watch *watch, bool muted);

#endif /* SPXD_WATCH_H */
