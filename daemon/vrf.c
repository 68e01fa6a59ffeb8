// SPDX-License-Identifier: GPL-2.0
/* Not with libnl, which lacks some of these attributes and loses the driver's refusals. */
#include <endian.h>
#include <net/if.h>
#include <linux/fib_rules.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>

#include "daemon/netlink.h"
#include "daemon/netns.h"
#include "daemon/sysctl.h"
#include "daemon/vrf.h"
#include "tools/lib/fabric/address.h"

/* A device's group marks it as spx's, and has its VNI. */
#define GROUP_MARK	0x53000000U
/* Until it is up. Such a device was left by a failure or a dead spxd, and is made anew. */
#define GROUP_UNFINISHED	0x52000000U
#define VNI_MASK	0x00ffffffU
/* Clear of Linux's own tables, and of those that users like */
#define FIRST_TABLE	100000
/* FRR reads the top byte as the distance, so any route of a user's or of BGP wins. */
#define VRF_METRIC	0xff002000U
#define TOS_INHERIT	1
#define TUNNEL_TTL	64
#define LOCAL_PRIORITY	32765
#define DUMP_TRIES	10

enum device {
	DEVICE_VRF,
	DEVICE_BRIDGE,
	DEVICE_VXLAN,
	DEVICE_COUNT
};

struct found_device {
	char name[IF_NAMESIZE];
	u32 group;
};

static struct value_text device_name(const struct vrf *vrf, enum device device)
{
	struct value_text name;

	if (device == DEVICE_VRF)
		g_strlcpy(name.text, vrf->name, IF_NAMESIZE);
	else
		g_snprintf(name.text, IF_NAMESIZE, "%s%u", device == DEVICE_BRIDGE ? "br" : "vni",
			   vrf->vni);
	return name;
}

static u32 device_index(const struct vrf *vrf, enum device device)
{
	return if_nametoindex(device_name(vrf, device).text);
}

static void put_mac(struct nlmsghdr *request, u16 type, u64 mac)
{
	u64 bytes = htobe64(mac << 16);

	mnl_attr_put(request, type, ETH_ALEN, &bytes);
}

static struct nlmsghdr *link_request(struct netlink *nl, u16 type, const char *name, u32 flags)
{
	struct nlmsghdr *request = netlink_request(nl, type, !name);
	struct ifinfomsg *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	header->ifi_flags = flags;
	header->ifi_change = flags;
	if (name)
		mnl_attr_put_strz(request, IFLA_IFNAME, name);
	return request;
}

static void put_settings(struct nlmsghdr *request, const struct router *router, u32 vni,
			 enum device device)
{
	static const char * const kinds[DEVICE_COUNT] = { "vrf", "bridge", "vxlan" };
	struct nlattr *info = mnl_attr_nest_start(request, IFLA_LINKINFO), *data;

	mnl_attr_put_strz(request, IFLA_INFO_KIND, kinds[device]);
	data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	if (device == DEVICE_VRF) {
		mnl_attr_put_u32(request, IFLA_VRF_TABLE, FIRST_TABLE + vni);
	} else if (device == DEVICE_BRIDGE) {
		mnl_attr_put_u8(request, IFLA_BR_MCAST_SNOOPING, 0);
	} else {
		mnl_attr_put_u32(request, IFLA_VXLAN_ID, vni);
		mnl_attr_put_u32(request, IFLA_VXLAN_LOCAL, htonl(router->loopback));
		mnl_attr_put_u16(request, IFLA_VXLAN_PORT, htons(VXLAN_UDP_PORT));
		mnl_attr_put_u8(request, IFLA_VXLAN_TOS, TOS_INHERIT);
		mnl_attr_put_u8(request, IFLA_VXLAN_TTL, TUNNEL_TTL);
		mnl_attr_put_u8(request, IFLA_VXLAN_LEARNING, 0);
		mnl_attr_put_u8(request, IFLA_VXLAN_UDP_CSUM, 0);
	}
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);
}

static bool create(struct netlink *nl, const struct router *router, const struct vrf *vrf,
		   enum device device, GError **error)
{
	struct value_text name = device_name(vrf, device);
	struct nlmsghdr *request = link_request(nl, RTM_NEWLINK, name.text, 0);
	u32 ifindex;

	if (if_nametoindex(name.text))
		return fail_code(error, EEXIST,
				 "an interface has that name; give the tenant another name or 'vni'");
	request->nlmsg_flags |= NLM_F_CREATE | NLM_F_EXCL;
	mnl_attr_put_u32(request, IFLA_GROUP, GROUP_UNFINISHED | vrf->vni);
	if (device != DEVICE_VRF) {
		mnl_attr_put_u32(request, IFLA_MTU, router->mtu);
		put_mac(request, IFLA_ADDRESS, address_mac(router->loopback));
	}
	put_settings(request, router, vrf->vni, device);
	if (!netlink_talk(nl, NULL, NULL, error))
		return false;
	if (device == DEVICE_VRF)
		return true;

	ifindex = if_nametoindex(name.text);
	return sysctl_claim_port(ifindex, true, error) &&
	       (device != DEVICE_BRIDGE || !router->ipv6 ||
		sysctl_enable_ipv6(SPX_NODE_SWITCH, ifindex, false, false, error));
}

/* The far ends' MACs come with their routes. */
static bool stop_learning(struct netlink *nl, const char *name, GError **error)
{
	struct nlmsghdr *request = link_request(nl, RTM_NEWLINK, name, 0);
	struct nlattr *info = mnl_attr_nest_start(request, IFLA_LINKINFO);
	struct nlattr *data = mnl_attr_nest_start(request, IFLA_INFO_SLAVE_DATA);

	mnl_attr_put_u8(request, IFLA_BRPORT_LEARNING, 0);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);
	return netlink_talk(nl, NULL, NULL, error);
}

/* Each device is in the one before it. */
static bool start(struct netlink *nl, const struct vrf *vrf, enum device device, GError **error)
{
	struct value_text name = device_name(vrf, device);

	if (device != DEVICE_VRF) {
		u32 master = device_index(vrf, device - 1);

		if (!master)
			return fail_errno(error, "cannot find its master");
		mnl_attr_put_u32(link_request(nl, RTM_NEWLINK, name.text, 0), IFLA_MASTER, master);
		if (!netlink_talk(nl, NULL, NULL, error) ||
		    (device == DEVICE_VXLAN && !stop_learning(nl, name.text, error)))
			return false;
	}
	link_request(nl, RTM_NEWLINK, name.text, IFF_UP);
	if (!netlink_talk(nl, NULL, NULL, error))
		return false;
	mnl_attr_put_u32(link_request(nl, RTM_NEWLINK, name.text, 0), IFLA_GROUP,
			 GROUP_MARK | vrf->vni);
	return netlink_talk(nl, NULL, NULL, error);
}

/* It may have been sent before, or the kernel may lack IPv6. */
static bool send_local_rule(struct netlink *nl, u16 type, int family, u32 priority, GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct nlmsghdr *request = netlink_request(nl, type, false);
	struct fib_rule_hdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	if (type == RTM_NEWRULE)
		request->nlmsg_flags |= NLM_F_EXCL;
	header->family = family;
	header->action = FR_ACT_TO_TBL;
	header->table = RT_TABLE_LOCAL;
	mnl_attr_put_u32(request, FRA_PRIORITY, priority);
	if (netlink_talk(nl, NULL, NULL, &cause) || cause->code == EAFNOSUPPORT ||
	    cause->code == (type == RTM_NEWRULE ? EEXIST : ENOENT))
		return true;
	return fail_code(error, cause->code, "cannot move the local table's rule: %s",
			 cause->message);
}

/* Ahead of the VRFs' tables, the local one would take tenants' packets. */
static bool demote_local_table(struct netlink *nl, GError **error)
{
	for (int family = AF_INET; family; family = next_family(family, true))
		if (!send_local_rule(nl, RTM_NEWRULE, family, LOCAL_PRIORITY, error) ||
		    !send_local_rule(nl, RTM_DELRULE, family, 0, error))
			return false;
	return true;
}

static void note_device(const struct nlmsghdr *reply, void *devices)
{
	const struct nlattr *group = netlink_find(reply, sizeof(struct ifinfomsg), IFLA_GROUP);
	const struct nlattr *name = netlink_find(reply, sizeof(struct ifinfomsg), IFLA_IFNAME);
	struct found_device device = { .group = group ? mnl_attr_get_u32(group) : 0 };
	u32 mark = device.group & ~VNI_MASK;

	if (!name || (mark != GROUP_MARK && mark != GROUP_UNFINISHED))
		return;
	g_strlcpy(device.name, mnl_attr_get_str(name), sizeof(device.name));
	g_array_append_val(devices, device);
}

static bool find_devices(struct netlink *nl, GArray *devices, GError **error)
{
	g_autoptr(GError) cause = NULL;

	for (int i = 0; i < DUMP_TRIES && (!cause || cause->code == EAGAIN); i++) {
		g_clear_error(&cause);
		g_array_set_size(devices, 0);
		mnl_attr_put_u32(link_request(nl, RTM_GETLINK, NULL, 0), IFLA_EXT_MASK,
				 RTEXT_FILTER_SKIP_STATS);
		if (netlink_talk(nl, note_device, devices, &cause))
			return true;
	}
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

static bool is_wanted(const struct router *router, const struct found_device *found)
{
	for (u32 i = 0; i < router->vrf_count; i++) {
		const struct vrf *vrf = &router->vrfs[i];

		if (found->group != (GROUP_MARK | vrf->vni))
			continue;
		for (enum device device = 0; device < DEVICE_COUNT; device++)
			if (g_str_equal(found->name, device_name(vrf, device).text))
				return true;
	}
	return false;
}

/* A route that drops has no device, so it would outlive its VRF. */
static bool empty_table(struct nl_sock *sock, const struct router *router, u32 vni, GError **error)
{
	struct route_set set = { .table = FIRST_TABLE + vni, .metric = VRF_METRIC };

	for (u32 i = 0; i < router->vrf_count; i++)
		if (router->vrfs[i].vni == vni)
			return true;
	for (set.family = AF_INET; set.family; set.family = next_family(set.family, router->ipv6))
		if (!stack_routes_set(sock, &set, NULL, 0, error))
			return false;
	return true;
}

/* Deletes spx's devices that @router has no use for, and adds the others' names to @kept. */
static bool prune(struct netlink *nl, struct nl_sock *sock, const struct router *router,
		  GHashTable *kept, GError **error)
{
	g_autoptr(GArray) devices = g_array_new(false, false, sizeof(struct found_device));

	if (!find_devices(nl, devices, error))
		return false;
	for (u32 i = devices->len; i--;) {
		const struct found_device *found = &g_array_index(devices, struct found_device, i);

		if (is_wanted(router, found)) {
			g_hash_table_add(kept, g_strdup(found->name));
			continue;
		}
		if (!empty_table(sock, router, found->group & VNI_MASK, error))
			return false;
		link_request(nl, RTM_DELLINK, found->name, 0);
		if (!netlink_talk(nl, NULL, NULL, error))
			return fail_in(error, "cannot delete %s: ", found->name);
	}
	return true;
}

static bool complete(struct netlink *nl, const struct router *router, const struct vrf *vrf,
		     GHashTable *kept, GError **error)
{
	bool changed = false;

	for (enum device device = 0; device < DEVICE_COUNT; device++) {
		struct value_text name = device_name(vrf, device);
		bool missing = !g_hash_table_contains(kept, name.text);

		if (missing && !changed && !demote_local_table(nl, error))
			return false;
		changed |= missing;
		if ((missing && !create(nl, router, vrf, device, error)) ||
		    (changed && !start(nl, vrf, device, error)))
			return fail_in(error, "cannot make %s: ", name.text);
	}
	return true;
}

bool vrfs_set(const char *netns_path, struct nl_sock *sock, const struct router *router,
	      GError **error)
{
	g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct netlink *nl;
	bool ok;

	if (!netns_enter(netns_path, error))
		return false;
	nl = netlink_new(NETLINK_ROUTE);
	ok = prune(nl, sock, router, kept, error);
	for (u32 i = 0; ok && i < router->vrf_count; i++)
		ok = complete(nl, router, &router->vrfs[i], kept, error);
	netlink_free(nl);
	netns_leave();
	return ok;
}

struct vrf_tunnel vrf_find_tunnel(u32 vni)
{
	const struct vrf vrf = { .vni = vni };

	return (struct vrf_tunnel){ device_index(&vrf, DEVICE_BRIDGE),
				    device_index(&vrf, DEVICE_VXLAN) };
}

/* A neighbour, or with AF_BRIDGE an entry of a forwarding database */
static bool set_entry(struct netlink *nl, struct ndmsg header, struct in6_addr address,
		      GError **error)
{
	struct nlmsghdr *request = netlink_request(nl, RTM_NEWNEIGH, false);

	request->nlmsg_flags |= NLM_F_CREATE | NLM_F_REPLACE;
	header.ndm_state = header.ndm_flags == NTF_MASTER ? NUD_NOARP : NUD_PERMANENT;
	memcpy(mnl_nlmsg_put_extra_header(request, sizeof(header)), &header, sizeof(header));
	put_mac(request, NDA_LLADDR, address_mac(ntohl(address.s6_addr32[3])));
	if (header.ndm_family == AF_INET6)
		mnl_attr_put(request, NDA_DST, sizeof(address), &address);
	else if (header.ndm_flags != NTF_MASTER)
		mnl_attr_put_u32(request, NDA_DST, address.s6_addr32[3]);
	return netlink_talk(nl, NULL, NULL, error) ||
	       fail_in(error, "cannot enter a tunnel's far end: ");
}

bool vrf_enter_mac(struct netlink *nl, u32 vxlan, u32 loopback, GError **error)
{
	struct ndmsg own = { .ndm_family = AF_BRIDGE, .ndm_ifindex = vxlan, .ndm_flags = NTF_SELF };
	struct ndmsg bridges = own;

	bridges.ndm_flags = NTF_MASTER;
	return set_entry(nl, own, ipv6_mirror(loopback), error) &&
	       set_entry(nl, bridges, ipv6_mirror(loopback), error);
}

bool vrf_enter_neighbour(struct netlink *nl, int family, u32 bridge, struct in6_addr address,
			 GError **error)
{
	return set_entry(nl, (struct ndmsg){ .ndm_family = family, .ndm_ifindex = bridge },
			 address, error);
}

bool vrf_prepare_routes(const char *netns_path, struct route_set *set, const struct route *routes,
			u32 count, GError **error)
{
	g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
	struct vrf_tunnel tunnel;
	struct netlink *nl;
	bool ok = true;

	if (!netns_enter(netns_path, error))
		return false;
	nl = netlink_new(NETLINK_ROUTE);
	tunnel = vrf_find_tunnel(routes->vni);
	set->tunnel = tunnel.bridge;
	set->table = FIRST_TABLE + routes->vni;
	set->metric = VRF_METRIC;
	for (u32 i = 0; ok && i < count; i++) {
		for (u32 j = 0; ok && j < routes[i].hop_count; j++) {
			const struct next_hop *hop = &routes[i].hops[j];

			if (hop->port == TUNNEL_PORT &&
			    g_hash_table_add(reached, GUINT_TO_POINTER(hop->gateway)))
				ok = vrf_enter_mac(nl, tunnel.vxlan, hop->gateway, error) &&
				     vrf_enter_neighbour(nl, set->family, tunnel.bridge,
							 ipv6_mirror(hop->gateway), error);
		}
	}
	netlink_free(nl);
	netns_leave();
	return ok;
}
