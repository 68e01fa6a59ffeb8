// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the members of Linux's bridges into the model's bridge ports, one for
 * each VLAN. Linux stands in for the foreign members, at SPX_CPU.
 */
#include <linux/slab.h>

#include "kernel/switch/topology.h"

/* What one pass knows of the bridge that it is at. */
struct spx_bridge_plan {
	struct spx_swdev *sw;
	struct net_device *bridge;
	unsigned int interface;
	bool has_foreign;
	bool ports_changed;		/* of all bridges: some have come, gone or moved */
};

static bool spx_member_is_claimed(struct spx_swdev *sw, const struct net_device *member)
{
	return xa_load(&sw->topology.members, member->ifindex);
}

/* Also before the member leaves its bridge, which would otherwise lose count. */
void spx_member_release(struct spx_swdev *sw, struct net_device *member)
{
	if (!xa_erase(&sw->topology.members, member->ifindex))
		return;

	switchdev_bridge_port_unoffload(member, NULL, NULL, NULL);
	if (netif_is_vxlan(member))
		vxlan_fdb_clear_offload(member, htonl(spx_tunnel_vni(member)));
}

static struct net_device *spx_any_port(struct spx_swdev *sw)
{
	struct net_device *netdev;

	for_each_netdev(sw->sdev->net, netdev)
		if (spx_netdev_switch(netdev))
			return netdev;
	return NULL;
}

/*
 * Linux does not repeat among these what the model has flooded. It knows them
 * by their switch's id, so a VLAN or a tunnel borrows that of a port.
 */
static void spx_member_claim(struct spx_swdev *sw, struct net_device *member, bool replay)
{
	struct notifier_block *vlans = replay ? &spx_switchdev_blocking_notifier : NULL;
	struct notifier_block *macs = replay ? &spx_switchdev_notifier : NULL;
	struct xarray *members = &sw->topology.members;
	struct net_device *port = spx_any_port(sw);
	int err = port ? xa_insert(members, member->ifindex, xa_mk_value(1), GFP_KERNEL) : -ENODEV;

	if (!err)
		err = switchdev_bridge_port_offload(member, port, NULL, macs, vlans, false, NULL);
	if (!err)
		return;

	xa_erase(members, member->ifindex);
	if (err == -ENOMEM)
		spx_events_lose(sw);
	else
		spx_switch_warn(sw, "cannot bridge %s, and drops its RDMA: error %d", member->name,
				err);
}

static bool spx_member_is_fit(struct spx_swdev *sw, struct net_device *member,
			      struct net_device *bridge)
{
	enum spx_role role = spx_role_of(member);
	const char *why;

	if (role != SPX_ROLE_TUNNEL)
		return role == SPX_ROLE_PORT || role == SPX_ROLE_SUBPORT;

	/* Linux does not ask before it changes a tunnel. */
	why = spx_tunnel_refusal(member);
	if (why)
		spx_switch_warn(sw, "drops the RDMA of %s: %s", member->name, why);
	return !why && (!br_vlan_enabled(bridge) || spx_native_vlan(member));
}

static void spx_bridge_claim(struct spx_swdev *sw, struct net_device *bridge)
{
	struct net_device *member;
	struct list_head *iter;
	bool known = false;

	netdev_for_each_lower_dev(bridge, member, iter)
		known |= spx_member_is_claimed(sw, member);

	netdev_for_each_lower_dev(bridge, member, iter) {
		if (!spx_member_is_fit(sw, member, bridge)) {
			spx_member_release(sw, member);
		} else if (!spx_member_is_claimed(sw, member)) {
			/* The first asks for the VLANs and MACs that the bridge has so far. */
			spx_member_claim(sw, member, !known);
			known = true;
		}
	}
}

/* Tells Linux which members the model will bridge. Needs RTNL, and not the fabric's lock. */
void spx_members_claim(struct spx_swdev *sw)
{
	struct net_device *netdev;

	for_each_netdev(sw->sdev->net, netdev)
		if (netif_is_bridge_master(netdev))
			spx_bridge_claim(sw, netdev);
}

/* Where a member's frames of @domain come and go, if it is in that domain. */
struct spx_attachment spx_member_attachment(struct spx_swdev *sw, struct net_device *member,
					    u32 domain)
{
	if (!spx_member_is_claimed(sw, member))
		return (struct spx_attachment){ SPX_CPU, domain };
	if (netif_is_vxlan(member))
		return (struct spx_attachment){ SPX_TUNNEL, spx_tunnel_vni(member) };
	if (is_vlan_dev(member))
		return spx_subport_attachment(member);
	return (struct spx_attachment){ spx_netdev_port(member), spx_domain_vid(domain) };
}

struct spx_brport *spx_brport_find(struct spx_swdev *sw, struct spx_attachment at)
{
	return spx_tree_find(&sw->topology.bridge_ports, (struct spx_ip){ at.port, at.tag }, 0);
}

static void spx_brport_plan(struct spx_bridge_plan *plan, struct net_device *member,
			    const struct spx_bridge_port_config *config)
{
	struct spx_swdev *sw = plan->sw;
	struct spx_attachment at = spx_member_attachment(sw, member, config->domain);
	struct spx_brport *port;

	port = spx_tree_get(&sw->topology.bridge_ports, (struct spx_ip){ at.port, at.tag }, 0,
			    sizeof(*port), GFP_KERNEL);
	if (!port) {
		spx_router_fail(sw, "out of memory");
		return;
	}

	if (port->member != member->ifindex || port->config.domain != config->domain) {
		spx_bridge_port_remove(sw->sdev->node, at);
		port->changed = true;
		plan->ports_changed = true;
	}
	port->changed |= !!memcmp(&port->config, config, sizeof(*config));
	memcpy(&port->config, config, sizeof(*config));
	port->at = at;
	port->member = member->ifindex;
	port->pass = sw->topology.pass;
}

/* Puts a member in a VLAN's domain, and Linux with it. */
static void spx_member_plan_vlan(struct spx_bridge_plan *plan, struct net_device *member, u16 vid,
				 struct spx_bridge_port_config *config)
{
	struct spx_bridge_port_config cpu = {
		.domain = spx_domain(plan->interface, vid),
		.floods = SPX_FLOOD_BROADCAST | SPX_FLOOD_MULTICAST |
			  (plan->has_foreign ? SPX_FLOOD_UNICAST : 0),
	};

	config->domain = cpu.domain;
	spx_brport_plan(plan, member, config);
	spx_brport_plan(plan, plan->bridge, &cpu);
}

static u8 spx_member_state(const struct net_device *member)
{
	switch (br_port_get_stp_state(member)) {
	case BR_STATE_FORWARDING:
		return SPX_STP_FORWARDING;
	case BR_STATE_LEARNING:
		return SPX_STP_LEARNING;
	default:
		return SPX_STP_BLOCKING;
	}
}

/* Linux gives a tagged frame to the port's VLAN device, if it has one, and not to the bridge. */
static bool spx_port_has_subport(struct net_device *port, u16 vid)
{
	struct net_device *upper;
	struct list_head *iter;

	netdev_for_each_upper_dev_rcu(port, upper, iter)
		if (is_vlan_dev(upper) && vlan_dev_vlan_id(upper) == vid)
			return true;
	return false;
}

static void spx_member_plan(struct spx_bridge_plan *plan, struct net_device *member)
{
	bool aware = br_vlan_enabled(plan->bridge);
	struct spx_bridge_port_config config = {
		.state = spx_member_state(member),
		.learning = br_port_flag_is_set(member, BR_LEARNING) &&
			    br_get_ageing_time(plan->bridge),
		.isolated = br_port_flag_is_set(member, BR_ISOLATED),
	};
	struct bridge_vlan_info info;
	unsigned int vid;

	if (br_port_flag_is_set(member, BR_FLOOD))
		config.floods |= SPX_FLOOD_UNICAST;
	if (br_port_flag_is_set(member, BR_MCAST_FLOOD))
		config.floods |= SPX_FLOOD_MULTICAST;
	if (br_port_flag_is_set(member, BR_BCAST_FLOOD))
		config.floods |= SPX_FLOOD_BROADCAST;
	if (netif_is_vxlan(member))
		spx_tunnel_describe(member, &config);

	if (!aware || netif_is_vxlan(member)) {
		spx_member_plan_vlan(plan, member, aware ? spx_native_vlan(member) : 0, &config);
		return;
	}

	for_each_set_bit(vid, plan->sw->topology.vids, VLAN_N_VID) {
		if (br_vlan_get_info(member, vid, &info) || spx_port_has_subport(member, vid))
			continue;
		config.pvid = info.flags & BRIDGE_VLAN_INFO_PVID;
		config.untagged = info.flags & BRIDGE_VLAN_INFO_UNTAGGED;
		spx_member_plan_vlan(plan, member, vid, &config);
	}
}

static void spx_bridge_plan(struct spx_bridge_plan *plan, struct net_device *bridge)
{
	int interface = spx_interface_id(plan->sw, bridge->ifindex);
	struct net_device *member;
	struct list_head *iter;

	if (interface < 0)
		return;

	plan->bridge = bridge;
	plan->interface = interface;
	plan->has_foreign = false;
	netdev_for_each_lower_dev(bridge, member, iter)
		plan->has_foreign |= !spx_member_is_claimed(plan->sw, member);

	netdev_for_each_lower_dev(bridge, member, iter) {
		if (spx_member_is_claimed(plan->sw, member))
			spx_member_plan(plan, member);
		cond_resched();
	}
}

static void spx_brport_offload(struct spx_swdev *sw, struct spx_brport *port)
{
	struct net_device *member = __dev_get_by_index(sw->sdev->net, port->member);
	const char *why = NULL;
	int err = 0;

	if (port->changed)
		err = spx_bridge_port_set(sw->sdev->node, port->at, &port->config, &why);
	/* After a failure, the next pass tries again. */
	port->changed = err;
	if (!err && port->at.port == SPX_TUNNEL)
		err = spx_tunnel_offload_flood(sw, member, &why);

	if (err == -ENOMEM)
		spx_router_fail(sw, "out of memory");
	else if (err)
		spx_switch_warn(sw, "cannot bridge %s: %s", member->name, why);
}

static void spx_port_offload_filter(struct spx_swdev *sw, unsigned int index)
{
	struct spx_port *port = spx_node_port(sw->sdev->node, index);
	struct net_device *netdev = sw->ports[index];
	bool bridged = netdev && spx_member_is_claimed(sw, netdev);

	if (port)
		spx_port_filter_vlans(port, bridged &&
				      br_vlan_enabled(netdev_master_upper_dev_get(netdev)));
}

/* Returns whether bridge ports have come, gone or moved. */
bool spx_bridges_offload(struct spx_swdev *sw)
{
	struct rb_root *ports = &sw->topology.bridge_ports;
	struct spx_bridge_plan plan = { .sw = sw };
	struct spx_brport *port, *next;
	struct net_device *netdev;

	for (unsigned int index = 0; index < sw->sdev->port_count; index++)
		spx_port_offload_filter(sw, index);
	for_each_netdev(sw->sdev->net, netdev)
		if (netif_is_bridge_master(netdev))
			spx_bridge_plan(&plan, netdev);

	spx_tree_for_each(port, next, ports) {
		if (port->pass == sw->topology.pass)
			continue;
		spx_bridge_port_remove(sw->sdev->node, port->at);
		spx_tree_delete(ports, &port->key);
		plan.ports_changed = true;
	}

	spx_tree_for_each(port, next, ports) {
		spx_brport_offload(sw, port);
		cond_resched();
	}
	return plan.ports_changed;
}
