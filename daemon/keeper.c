// SPDX-License-Identifier: GPL-2.0
#include <glib-unix.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>

#include "daemon/keeper.h"
#include "daemon/netns.h"
#include "daemon/vrf.h"
#include "tools/lib/fabric/address.h"

#define EVENT_BYTES	(4 << 20)

struct keeper {
	struct netlink *requests;
	struct netlink *events;
	GHashTable *tunnels;	/* a VXLAN device's ifindex, by its own or its bridge's */
	u32 loopback;
};

struct far_end {
	int family;
	u32 ifindex;
	struct in6_addr address;
};

static void restore_mac(struct keeper *keeper, u32 ifindex, const struct nlattr *attr)
{
	u64 mac = spx_load(mnl_attr_get_payload(attr), ETH_ALEN);
	u32 loopback = mac;

	if (mac == address_mac(loopback) && loopback != keeper->loopback)
		vrf_enter_mac(keeper->requests, ifindex, loopback, NULL);
}

/* zebra's IPv6 routes lead to the IPv4 address, mapped. */
static struct in6_addr read_address(const struct nlattr *attr)
{
	struct in6_addr address = { .s6_addr32[2] = htonl(0xffff) };
	size_t length = MIN(mnl_attr_get_payload_len(attr), sizeof(address));

	memcpy(address.s6_addr + sizeof(address) - length, mnl_attr_get_payload(attr), length);
	return address;
}

static void restore_neighbour(struct keeper *keeper, const struct ndmsg *header,
			      const struct nlattr *attr)
{
	struct in6_addr address = read_address(attr);

	if (IN6_IS_ADDR_V4MAPPED(&address))
		vrf_enter_neighbour(keeper->requests, header->ndm_family, header->ndm_ifindex,
				    address, NULL);
}

static void restore(struct keeper *keeper, const struct nlmsghdr *event)
{
	const struct ndmsg *header = mnl_nlmsg_get_payload(event);
	bool is_mac = header->ndm_family == AF_BRIDGE;
	const struct nlattr *attr = netlink_find(event, sizeof(*header),
						 is_mac ? NDA_LLADDR : NDA_DST);

	if (!attr || !g_hash_table_contains(keeper->tunnels, GUINT_TO_POINTER(header->ndm_ifindex)))
		return;
	if (is_mac)
		restore_mac(keeper, header->ndm_ifindex, attr);
	else
		restore_neighbour(keeper, header, attr);
}

static void note_hop(GArray *ends, int family, u32 ifindex, const struct nlattr *gateway)
{
	struct far_end end = { family, ifindex, read_address(gateway) };

	if (mnl_attr_get_type(gateway) == RTA_GATEWAY && IN6_IS_ADDR_V4MAPPED(&end.address))
		g_array_append_val(ends, end);
}

static void note_route(const struct nlmsghdr *reply, void *ends)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(reply);
	const struct nlattr *gateway = netlink_find(reply, sizeof(*route), RTA_GATEWAY);
	const struct nlattr *device = netlink_find(reply, sizeof(*route), RTA_OIF);
	const struct nlattr *hops = netlink_find(reply, sizeof(*route), RTA_MULTIPATH);
	struct rtnexthop *hop = hops ? mnl_attr_get_payload(hops) : NULL;
	int left = hops ? mnl_attr_get_payload_len(hops) : 0;

	if (route->rtm_protocol != RTPROT_BGP)
		return;
	if (gateway && device)
		note_hop(ends, route->rtm_family, mnl_attr_get_u32(device), gateway);
	for (; left > 0; left -= RTNH_ALIGN(hop->rtnh_len), hop = RTNH_NEXT(hop))
		if (hop->rtnh_len > sizeof(*hop))
			note_hop(ends, route->rtm_family, hop->rtnh_ifindex, (void *)(hop + 1));
}

/* For when events were missed: enters each far end that a route of BGP's leads to. */
static void restore_all(struct keeper *keeper)
{
	g_autoptr(GArray) ends = g_array_new(false, false, sizeof(struct far_end));

	mnl_nlmsg_put_extra_header(netlink_request(keeper->requests, RTM_GETROUTE, true),
				   sizeof(struct rtmsg));
	netlink_talk(keeper->requests, note_route, ends, NULL);
	for (u32 i = 0; i < ends->len; i++) {
		const struct far_end *end = &g_array_index(ends, struct far_end, i);
		void *vxlan = g_hash_table_lookup(keeper->tunnels, GUINT_TO_POINTER(end->ifindex));

		if (!vxlan)
			continue;
		vrf_enter_mac(keeper->requests, GPOINTER_TO_UINT(vxlan),
			      ntohl(end->address.s6_addr32[3]), NULL);
		vrf_enter_neighbour(keeper->requests, end->family, end->ifindex, end->address,
				    NULL);
	}
}

static gboolean on_events(int fd, GIOCondition condition, void *keeper)
{
	union {
		struct nlmsghdr header;
		char bytes[1024];
	} event;
	bool missed = false;
	ssize_t length;

	while ((length = recv(fd, &event, sizeof(event), MSG_DONTWAIT)) > 0 ||
	       (length < 0 && errno == ENOBUFS)) {
		missed |= length < 0;
		if (mnl_nlmsg_ok(&event.header, length) && event.header.nlmsg_type == RTM_DELNEIGH)
			restore(keeper, &event.header);
	}
	if (missed)
		restore_all(keeper);
	return G_SOURCE_CONTINUE;
}

static void destroy(void *data)
{
	struct keeper *keeper = data;

	netlink_free(keeper->requests);
	netlink_free(keeper->events);
	g_hash_table_unref(keeper->tunnels);
	g_free(keeper);
}

/* In the switch's namespace */
static bool listen_to(struct keeper *keeper, const struct router *router, GError **error)
{
	int group = RTNLGRP_NEIGH, size = EVENT_BYTES, fd;

	for (u32 i = 0; i < router->vrf_count; i++) {
		struct vrf_tunnel tunnel = vrf_find_tunnel(router->vrfs[i].vni);
		void *vxlan = GUINT_TO_POINTER(tunnel.vxlan);

		g_hash_table_insert(keeper->tunnels, vxlan, vxlan);
		g_hash_table_insert(keeper->tunnels, GUINT_TO_POINTER(tunnel.bridge), vxlan);
	}
	if (!netlink_connect(keeper->requests, error) || !netlink_connect(keeper->events, error))
		return false;
	fd = netlink_fd(keeper->events);
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group)))
		return fail_errno(error, "cannot listen to neighbour events");
	return true;
}

GSource *keeper_new(const char *netns_path, const struct router *router, bool late, GError **error)
{
	struct keeper *keeper;
	GSource *source;
	bool ok;

	if (!netns_enter(netns_path, error))
		return NULL;
	keeper = g_new(struct keeper, 1);
	keeper->requests = netlink_new(NETLINK_ROUTE);
	keeper->events = netlink_new(NETLINK_ROUTE);
	keeper->tunnels = g_hash_table_new(NULL, NULL);
	keeper->loopback = router->loopback;
	ok = listen_to(keeper, router, error);
	netns_leave();
	if (!ok) {
		destroy(keeper);
		return NULL;
	}
	if (late)
		restore_all(keeper);

	source = g_unix_fd_source_new(netlink_fd(keeper->events), G_IO_IN);
	g_source_set_callback(source, G_SOURCE_FUNC(on_events), keeper, destroy);
	g_source_attach(source, NULL);
	return source;
}

void keeper_free(GSource *keeper)
{
	g_source_destroy(keeper);
	g_source_unref(keeper);
}
