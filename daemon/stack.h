/* SPDX-License-Identifier: GPL-2.0 */
/* A node's IP stack: sysctls, links, addresses, neighbours and static routes. */
#ifndef SPXD_STACK_H
#define SPXD_STACK_H

#include <netlink/netlink.h>

#include "daemon/util.h"
#include "tools/lib/backend.h"

/* stack.c */

/* Prepares the thread's new namespace, before the node's netdevs appear in it. */
bool stack_prepare(enum spx_node_kind kind, GError **error);
/* A socket in the namespace at @netns_path, for all that follows. */
struct nl_sock *stack_open(const char *netns_path, GError **error);

/* Turns a libnl result into ours. */
bool stack_check(int result, const char *action, GError **error);
struct nl_addr *stack_address(u32 address, u32 prefix_length);

bool stack_link_flags(struct nl_sock *sock, u32 ifindex, u32 *flags, GError **error);
/* Gives a netdev its MAC, MTU and address, and brings it up. */
bool stack_link_configure(struct nl_sock *sock, u32 ifindex, const struct interface *interface,
			  GError **error);
void stack_link_unconfigure(struct nl_sock *sock, u32 ifindex, const struct interface *interface);
bool stack_neighbour_set(struct nl_sock *sock, u32 ifindex, const struct interface *interface,
			 GError **error);

/* route.c */

/* Makes spx's own routes equal to @routes. @ifindexes is indexed by port. */
bool stack_routes_set(struct nl_sock *sock, const u32 *ifindexes, const struct route *routes,
		      u32 count, GError **error);

#endif /* SPXD_STACK_H */
