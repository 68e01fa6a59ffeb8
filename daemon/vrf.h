/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tenant in a switch, as FRR expects a layer-3 VNI:
 *
 *	NAME		the VRF, which has the hosts' ports and the bridge
 *	  brVNI		a bridge with the router's MAC and no address
 *	    vniVNI	VXLAN from the switch's loopback address
 */
#ifndef SPXD_VRF_H
#define SPXD_VRF_H

#include "daemon/netlink.h"
#include "daemon/stack.h"

/* Ifindexes, or 0 */
struct vrf_tunnel {
	u32 bridge;
	u32 vxlan;
};

/* Makes the switch's VRFs those of @router. Users' own stay. */
bool vrfs_set(const char *netns_path, struct nl_sock *sock, const struct router *router,
	      GError **error);
/* Turns @set into that of the VRF that all @routes are in, and enters their tunnels' far ends. */
bool vrf_prepare_routes(const char *netns_path, struct route_set *set, const struct route *routes,
			u32 count, GError **error);

/* In the thread's namespace */
struct vrf_tunnel vrf_find_tunnel(u32 vni);
/* These two make a far end reachable. Its loopback address is the last 32 bits of @address. */
bool vrf_enter_mac(struct netlink *nl, u32 vxlan, u32 loopback, GError **error);
bool vrf_enter_neighbour(struct netlink *nl, int family, u32 bridge, struct in6_addr address,
			 GError **error);

#endif /* SPXD_VRF_H */
