// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/if_ether.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/neighbour.h>

#include "daemon/netns.h"
#include "daemon/stack.h"
#include "daemon/sysctl.h"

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

struct nl_addr *stack_address(int family, u32 address, u32 prefix_length)
{
	struct in6_addr bytes = ipv6_mirror(address);
	struct nl_addr *result;

	if (family == AF_INET6) {
		result = nl_addr_build(family, &bytes, sizeof(bytes));
		prefix_length += IPV6_FIXED_BITS;
	} else {
		result = nl_addr_build(family, &bytes.s6_addr32[3], sizeof(address));
	}
	nl_addr_set_prefixlen(must_alloc(result), prefix_length);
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
	if (interface)
		rtnl_link_set_mtu(change, interface->mtu);
	if (interface && interface->mac) {
		struct nl_addr *mac = mac_address(interface->mac);

		rtnl_link_set_addr(change, mac);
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

	if (!sysctl_prepare_node(kind, error))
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

bool stack_link_find(struct nl_sock *sock, const char *name, u32 *ifindex, GError **error)
{
	struct rtnl_link *link;
	int result = rtnl_link_get_kernel(sock, 0, name, &link);
	bool ethernet;

	if (result == -NLE_NOMEM)
		return stack_check(result, "read a link", error);
	if (result < 0)
		return fail_code(error, ENODEV,
				 "there is no interface %s; see `ip link`, or add 'netns'", name);
	*ifindex = rtnl_link_get_ifindex(link);
	ethernet = rtnl_link_get_arptype(link) == ARPHRD_ETHER;
	rtnl_link_put(link);
	return ethernet || fail(error, "%s is not Ethernet; use a NIC, a tap or a veth", name);
}

bool stack_link_up(struct nl_sock *sock, u32 ifindex, const struct interface *interface,
		   GError **error)
{
	return stack_check(change_link(sock, ifindex, true, interface), "set a link up", error);
}

static int add_address(struct nl_sock *sock, struct rtnl_addr *entry, u32 metric)
{
	struct nl_msg *request;
	int result = rtnl_addr_build_add_request(entry, NLM_F_REPLACE, &request);

	if (result < 0)
		return result;
	if (metric)
		nla_put_u32(request, IFA_RT_PRIORITY, metric);
	return nl_send_sync(sock, request);
}

static int change_address(struct nl_sock *sock, int family, u32 ifindex,
			  const struct interface *interface, bool add)
{
	struct nl_addr *local = stack_address(family, interface->address, interface->length);
	struct rtnl_addr *entry = must_alloc(rtnl_addr_alloc());
	int result;

	rtnl_addr_set_ifindex(entry, ifindex);
	rtnl_addr_set_local(entry, local);
	if (family == AF_INET6)
		rtnl_addr_set_flags(entry, IFA_F_NODAD);
	result = add ? add_address(sock, entry, interface->metric) :
		       rtnl_addr_delete(sock, entry, 0);
	rtnl_addr_put(entry);
	nl_addr_put(local);
	return result;
}

bool stack_address_add(struct nl_sock *sock, int family, u32 ifindex,
		       const struct interface *interface, GError **error)
{
	return stack_check(change_address(sock, family, ifindex, interface, true),
			   family == AF_INET ? "add an address" : "add an IPv6 address", error);
}

void stack_address_remove(struct nl_sock *sock, int family, u32 ifindex,
			  const struct interface *interface)
{
	change_address(sock, family, ifindex, interface, false);
}

bool stack_link_join(struct nl_sock *sock, u32 ifindex, const char *vrf, GError **error)
{
	u32 master;

	return stack_link_find(sock, vrf, &master, error) &&
	       stack_check(rtnl_link_enslave_ifindex(sock, master, ifindex),
			   "move a port into its VRF", error);
}

/* Its neighbours and routes go with it. */
void stack_link_unconfigure(struct nl_sock *sock, u32 ifindex, const struct interface *interface)
{
	if (interface->ipv6)
		change_address(sock, AF_INET6, ifindex, interface, false);
	if (interface->address)
		change_address(sock, AF_INET, ifindex, interface, false);
	change_link(sock, ifindex, false, NULL);
	if (interface->vrf.vni)
		rtnl_link_release_ifindex(sock, ifindex);
}

/* The modified EUI-64 of RFC 4291 */
static struct nl_addr *link_local_address(u64 mac)
{
	u64 id = (mac >> 24 << 40 | 0xfffeULL << 24 | (mac & 0xffffff)) ^ BIT_ULL(57);
	u64 halves[] = { htobe64(0xfe80ULL << 48), htobe64(id) };

	return must_alloc(nl_addr_build(AF_INET6, halves, sizeof(halves)));
}

bool stack_neighbour_set(struct nl_sock *sock, int family, u32 ifindex,
			 const struct interface *interface, GError **error)
{
	struct nl_addr *address = is_unnumbered(interface) ?
				  link_local_address(interface->peer_mac) :
				  stack_address(family, interface->peer_address, 32);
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
