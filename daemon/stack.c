// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <linux/if.h>
#include <linux/if_ether.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/neighbour.h>

#include "daemon/netns.h"
#include "daemon/stack.h"

#define LOOPBACK_IFINDEX	1
#define LINK_PREFIX_LENGTH	31

/* A new namespace inherits ipv4/conf from the machine, so usual values are set too. */
static const struct sysctl {
	const char *name;
	const char *value[__SPX_NODE_KIND_COUNT];	/* a switch's, a host's; NULL: left alone */
} sysctls[] = {
	{ "ipv4/ip_forward",				{ "1", "0" } },
	{ "ipv4/conf/all/rp_filter",			{ "0", "0" } },
	{ "ipv4/conf/default/rp_filter",		{ "0", "0" } },
	{ "ipv4/conf/all/send_redirects",		{ "0" } },
	{ "ipv4/conf/default/send_redirects",		{ "0" } },
	{ "ipv4/conf/default/ignore_routes_with_linkdown", { "1" } },
	{ "ipv4/fib_multipath_hash_policy",		{ "1" } },
	/* traceroute gets every answer, from the port that its probe came in on. */
	{ "ipv4/icmp_errors_use_inbound_ifaddr",	{ "1" } },
	{ "ipv4/icmp_ratemask",				{ "0", "0" } },
	/* Silence. lo keeps ::1, and a NIC its link-local GIDs, which come from its MAC. */
	{ "ipv4/conf/all/arp_notify",			{ "0", "0" } },
	{ "ipv4/conf/default/arp_notify",		{ "0", "0" } },
	{ "ipv6/conf/default/disable_ipv6",		{ "1", "1" } },
};

static bool write_sysctl(int net_fd, const char *name, const char *value, GError **error)
{
	auto_close int fd = openat(net_fd, name, O_WRONLY | O_CLOEXEC);

	/* The kernel may lack IPv6. */
	if (fd < 0 && errno == ENOENT)
		return true;
	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		return fail_errno(error, "cannot set /proc/sys/net/%s", name);
	return true;
}

static bool write_sysctls(enum spx_node_kind kind, GError **error)
{
	auto_close int net_fd = open("/proc/sys/net", O_PATH | O_CLOEXEC);

	if (net_fd < 0)
		return fail_errno(error, "cannot open /proc/sys/net");

	for (size_t i = 0; i < ARRAY_SIZE(sysctls); i++) {
		const char *value = sysctls[i].value[kind];

		if (value && !write_sysctl(net_fd, sysctls[i].name, value, error))
			return false;
	}
	return true;
}

bool stack_check(int result, const char *action, GError **error)
{
	return result >= 0 || fail_code(error, EIO, "cannot %s: %s", action, nl_geterror(result));
}

static struct nl_sock *connect_here(GError **error)
{
	struct nl_sock *sock = must_alloc(nl_socket_alloc());

	if (!stack_check(nl_connect(sock, NETLINK_ROUTE), "open rtnetlink", error))
		g_clear_pointer(&sock, nl_socket_free);
	return sock;
}

struct nl_sock *stack_open(const char *netns_path, GError **error)
{
	struct nl_sock *sock;

	if (!netns_enter(netns_path, error))
		return NULL;
	sock = connect_here(error);
	netns_leave();
	return sock;
}

struct nl_addr *stack_address(u32 address, u32 prefix_length)
{
	u32 bytes = htobe32(address);
	struct nl_addr *result = must_alloc(nl_addr_build(AF_INET, &bytes, sizeof(bytes)));

	nl_addr_set_prefixlen(result, prefix_length);
	return result;
}

static struct nl_addr *mac_address(u64 mac)
{
	u64 bytes = htobe64(mac << 16);

	return must_alloc(nl_addr_build(AF_LLC, &bytes, ETH_ALEN));
}

/* Also sets the MAC and MTU, given an @interface. */
static int change_link(struct nl_sock *sock, u32 ifindex, bool up,
		       const struct interface *interface)
{
	struct rtnl_link *link = must_alloc(rtnl_link_alloc());
	struct rtnl_link *change = must_alloc(rtnl_link_alloc());
	int result;

	rtnl_link_set_ifindex(link, ifindex);
	if (up)
		rtnl_link_set_flags(change, IFF_UP);
	else
		rtnl_link_unset_flags(change, IFF_UP);
	if (interface) {
		struct nl_addr *mac = mac_address(interface->mac);

		rtnl_link_set_addr(change, mac);
		rtnl_link_set_mtu(change, interface->mtu);
		nl_addr_put(mac);
	}

	result = rtnl_link_change(sock, link, change, 0);
	rtnl_link_put(change);
	rtnl_link_put(link);
	return result;
}

bool stack_prepare(enum spx_node_kind kind, GError **error)
{
	struct nl_sock *sock;
	int result;

	if (!write_sysctls(kind, error))
		return false;

	sock = connect_here(error);
	if (!sock)
		return false;
	result = change_link(sock, LOOPBACK_IFINDEX, true, NULL);
	nl_socket_free(sock);
	return stack_check(result, "bring lo up", error);
}

bool stack_link_flags(struct nl_sock *sock, u32 ifindex, u32 *flags, GError **error)
{
	struct rtnl_link *link;

	if (!stack_check(rtnl_link_get_kernel(sock, ifindex, NULL, &link), "read a link", error))
		return false;
	*flags = rtnl_link_get_flags(link);
	rtnl_link_put(link);
	return true;
}

static int change_address(struct nl_sock *sock, u32 ifindex, u32 address, bool add)
{
	struct nl_addr *local = stack_address(address, LINK_PREFIX_LENGTH);
	struct rtnl_addr *entry = must_alloc(rtnl_addr_alloc());
	int result;

	rtnl_addr_set_ifindex(entry, ifindex);
	rtnl_addr_set_local(entry, local);
	result = add ? rtnl_addr_add(sock, entry, NLM_F_REPLACE) : rtnl_addr_delete(sock, entry, 0);
	rtnl_addr_put(entry);
	nl_addr_put(local);
	return result;
}

bool stack_link_configure(struct nl_sock *sock, u32 ifindex, const struct interface *interface,
			  GError **error)
{
	return stack_check(change_link(sock, ifindex, true, interface), "set a link up", error) &&
	       stack_check(change_address(sock, ifindex, interface->address, true),
			   "add an address", error);
}

/* Its neighbours and routes go with it. */
void stack_link_unconfigure(struct nl_sock *sock, u32 ifindex, const struct interface *interface)
{
	change_address(sock, ifindex, interface->address, false);
	change_link(sock, ifindex, false, NULL);
}

bool stack_neighbour_set(struct nl_sock *sock, u32 ifindex, const struct interface *interface,
			 GError **error)
{
	struct nl_addr *address = stack_address(interface->peer_address, 32);
	struct rtnl_neigh *neighbour = must_alloc(rtnl_neigh_alloc());
	struct nl_addr *mac = mac_address(interface->peer_mac);
	int result;

	rtnl_neigh_set_ifindex(neighbour, ifindex);
	rtnl_neigh_set_dst(neighbour, address);
	rtnl_neigh_set_lladdr(neighbour, mac);
	rtnl_neigh_set_state(neighbour, NUD_PERMANENT);
	result = rtnl_neigh_add(sock, neighbour, NLM_F_CREATE | NLM_F_REPLACE);
	rtnl_neigh_put(neighbour);
	nl_addr_put(address);
	nl_addr_put(mac);
	return stack_check(result, "add a neighbour", error);
}
