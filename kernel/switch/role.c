// SPDX-License-Identifier: GPL-2.0
/*
 * What each device in a switch's namespace is to the model, and what is refused.
 * Linux could forward for more kinds of device, but would lose their RDMA.
 */
#include <linux/if_macvlan.h>

#include "kernel/switch/topology.h"

#define SPX_REFUSED_FLAGS	(BR_HAIRPIN_MODE | BR_PORT_LOCKED | BR_MULTICAST_TO_UNICAST)

static const char spx_no_stacked_tags[] = "an spx switch has only 802.1Q; leave out 802.1ad";
static const char spx_no_mst[] = "an spx switch has one spanning tree; set mst_enabled 0";

static struct net_device *spx_vlan_lower(const struct net_device *vlan)
{
	return vlan_dev_priv(vlan)->real_dev;
}

/* The roles that a member of a bridge can have. */
static enum spx_role spx_member_role(const struct net_device *netdev)
{
	const struct net_device *lower = is_vlan_dev(netdev) ? spx_vlan_lower(netdev) : netdev;

	if (netif_is_vxlan(netdev) && netif_is_bridge_port(netdev))
		return SPX_ROLE_TUNNEL;
	if (!spx_netdev_switch(lower) || !net_eq(dev_net(lower), dev_net(netdev)))
		return SPX_ROLE_FOREIGN;
	return lower == netdev ? SPX_ROLE_PORT : SPX_ROLE_SUBPORT;
}

static bool spx_bridge_is_foreign(struct net_device *bridge)
{
	struct list_head *iter = &bridge->adj_list.lower;
	struct net_device *member;
	bool foreign = false;

	rcu_read_lock();
	while ((member = netdev_next_lower_dev_rcu(bridge, &iter))) {
		foreign = spx_member_role(member) == SPX_ROLE_FOREIGN;
		if (!foreign)
			break;
	}
	rcu_read_unlock();
	return foreign;
}

static enum spx_role spx_lower_role(const struct net_device *netdev, struct net_device *lower)
{
	return net_eq(dev_net(lower), dev_net(netdev)) ? spx_role_of(lower) : SPX_ROLE_FOREIGN;
}

/* For a device in a switch's namespace. Needs no lock. */
enum spx_role spx_role_of(struct net_device *netdev)
{
	enum spx_role role = spx_member_role(netdev);

	if (role != SPX_ROLE_FOREIGN)
		return role;
	if (netif_is_bridge_master(netdev) && !spx_bridge_is_foreign(netdev))
		return SPX_ROLE_BRIDGE;
	if (is_vlan_dev(netdev) &&
	    spx_lower_role(netdev, spx_vlan_lower(netdev)) == SPX_ROLE_BRIDGE)
		return SPX_ROLE_SVI;
	if (netif_is_macvlan(netdev) &&
	    spx_lower_role(netdev, macvlan_dev_real_dev(netdev)) != SPX_ROLE_FOREIGN)
		return SPX_ROLE_MACVLAN;
	return SPX_ROLE_FOREIGN;
}

struct spx_attachment spx_subport_attachment(const struct net_device *subport)
{
	return (struct spx_attachment) {
		.port = spx_netdev_port(spx_vlan_lower(subport)),
		.tag = vlan_dev_vlan_id(subport),
	};
}

/* The VLAN that a bridge or its member has untagged in both directions, or 0. */
u16 spx_native_vlan(const struct net_device *netdev)
{
	struct bridge_vlan_info info;
	u16 vid;

	if (br_vlan_get_pvid(netdev, &vid) || br_vlan_get_info(netdev, vid, &info))
		return 0;
	return info.flags & BRIDGE_VLAN_INFO_UNTAGGED ? vid : 0;
}

static const char *spx_tunnel_join_refusal(struct net_device *tunnel, struct net_device *bridge)
{
	struct net_device *other;

	for_each_netdev(dev_net(tunnel), other) {
		if (other == tunnel || spx_member_role(other) != SPX_ROLE_TUNNEL)
			continue;
		if (spx_tunnel_vni(other) == spx_tunnel_vni(tunnel))
			return "another tunnel of this spx switch has that VNI; choose another";
		if (netdev_master_upper_dev_get(other) == bridge && !br_vlan_enabled(bridge))
			return "spx takes one tunnel in a VLAN-unaware bridge; use another bridge";
	}
	return spx_tunnel_refusal(tunnel) ?: spx_tunnel_entries_refusal(tunnel);
}

static const char *spx_join_refusal(struct net_device *member, enum spx_role role,
				    struct net_device *bridge)
{
	u16 protocol;

	if (!br_vlan_get_proto(bridge, &protocol) && protocol != ETH_P_8021Q)
		return spx_no_stacked_tags;
	if (br_mst_enabled(bridge))
		return spx_no_mst;

	switch (role) {
	case SPX_ROLE_PORT:
		return NULL;
	case SPX_ROLE_TUNNEL:
		return spx_tunnel_join_refusal(member, bridge);
	case SPX_ROLE_SUBPORT:
		if (br_vlan_enabled(bridge))
			return "spx takes no VLAN device in a VLAN-aware bridge; add its port";
		return NULL;
	default:
		return "an spx switch bridges only ports, their VLANs and VXLAN; add one of those";
	}
}

static const char *spx_vlan_device_refusal(struct net_device *lower, enum spx_role role,
					   struct net_device *vlan)
{
	if (vlan_dev_vlan_proto(vlan) != htons(ETH_P_8021Q))
		return spx_no_stacked_tags;
	if (!vlan_dev_vlan_id(vlan))
		return "an spx switch has no device for VLAN 0; use the one below it";
	if (role == SPX_ROLE_BRIDGE && !br_vlan_enabled(lower))
		return "spx takes no VLAN device on a VLAN-unaware bridge; set vlan_filtering 1";
	if (role != SPX_ROLE_PORT && role != SPX_ROLE_BRIDGE)
		return "an spx switch has VLAN devices only on ports and bridges; use one of those";
	return NULL;
}

static const char *spx_macvlan_refusal(struct net_device *lower, struct net_device *macvlan)
{
	struct net_device *other;
	struct list_head *iter;
	unsigned int macs = 2;		/* the device's own, and this one */

	netdev_for_each_upper_dev_rcu(lower, other, iter)
		macs += other != macvlan && netif_is_macvlan(other);
	if (macs > SPX_INTERFACE_MACS)
		return "an interface of an spx switch has " __stringify(SPX_INTERFACE_MACS)
		       " MACs at most; use fewer macvlans";
	return NULL;
}

/* Of @upper on @lower, and of all that is on @upper. Linux bounds the depth. */
static const char *spx_stack_refusal(struct net_device *lower, enum spx_role role,
				     struct net_device *upper)
{
	struct net_device *above;
	struct list_head *iter;
	const char *why;

	if (role == SPX_ROLE_FOREIGN || netif_is_l3_master(upper))
		return NULL;

	if (netif_is_bridge_master(upper)) {
		why = spx_join_refusal(lower, role, upper);
		role = SPX_ROLE_BRIDGE;
	} else if (is_vlan_dev(upper)) {
		why = spx_vlan_device_refusal(lower, role, upper);
		role = role == SPX_ROLE_PORT ? SPX_ROLE_SUBPORT : SPX_ROLE_SVI;
	} else if (netif_is_macvlan(upper)) {
		why = spx_macvlan_refusal(lower, upper);
		role = SPX_ROLE_MACVLAN;
	} else if (netif_is_lag_master(upper)) {
		return "an spx switch has no bonds; route over the ports with a multipath route";
	} else if (netif_is_vxlan(upper)) {
		return spx_tunnel_refusal(upper) ?: "an spx switch routes VXLAN; leave out dev";
	} else {
		return "an spx switch offloads only bridges, VLANs, macvlans and VRFs; use those";
	}

	netdev_for_each_upper_dev_rcu(upper, above, iter)
		why = why ?: spx_stack_refusal(upper, role, above);
	return why;
}

/* These three need RTNL, and return NULL for what is accepted. */
const char *spx_link_refusal(struct net_device *lower, struct net_device *upper)
{
	return spx_stack_refusal(lower, spx_role_of(lower), upper);
}

/* Linux has made the change already, and undoes it if we refuse. */
static const char *spx_filtering_refusal(struct net_device *bridge)
{
	struct net_device *other;
	struct list_head *iter;
	const char *why = NULL;

	netdev_for_each_lower_dev(bridge, other, iter)
		why = why ?: spx_link_refusal(other, bridge);
	return why;
}

const char *spx_attribute_refusal(struct net_device *netdev, const struct switchdev_attr *attr)
{
	if (spx_role_of(netdev) == SPX_ROLE_FOREIGN)
		return NULL;

	switch (attr->id) {
	case SWITCHDEV_ATTR_ID_BRIDGE_VLAN_FILTERING:
		return spx_filtering_refusal(netdev);
	case SWITCHDEV_ATTR_ID_BRIDGE_VLAN_PROTOCOL:
		return attr->u.vlan_protocol == ETH_P_8021Q ? NULL : spx_no_stacked_tags;
	case SWITCHDEV_ATTR_ID_BRIDGE_MST:
		return attr->u.mst ? spx_no_mst : NULL;
	case SWITCHDEV_ATTR_ID_PORT_PRE_BRIDGE_FLAGS:
		if (attr->u.brport_flags.val & attr->u.brport_flags.mask & SPX_REFUSED_FLAGS)
			return "spx has no hairpin, locked or mcast_to_unicast; leave those off";
		return NULL;
	default:
		return NULL;
	}
}

const char *spx_vlan_refusal(struct net_device *netdev, const struct switchdev_obj_port_vlan *vlan)
{
	const u16 native = BRIDGE_VLAN_INFO_PVID | BRIDGE_VLAN_INFO_UNTAGGED;
	struct net_device *bridge = netdev_master_upper_dev_get(netdev), *other;
	struct list_head *iter;

	if (!bridge || spx_member_role(netdev) != SPX_ROLE_TUNNEL ||
	    (vlan->flags & native) != native)
		return NULL;

	netdev_for_each_lower_dev(bridge, other, iter)
		if (other != netdev && netif_is_vxlan(other) && spx_native_vlan(other) == vlan->vid)
			return "the VLAN has a tunnel; use another, or set vlan_default_pvid 0";
	return NULL;
}
