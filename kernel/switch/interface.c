// SPDX-License-Identifier: GPL-2.0
/* Router interfaces: ports, their VLANs, bridges and theirs, each in the table of its VRF. */
#include <linux/etherdevice.h>
#include <linux/if_macvlan.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/l3mdev.h>

#include "kernel/switch/route.h"
#include "kernel/switch/topology.h"

/* Any but a port's own. */
struct spx_rif {
	u32 id;
	int ifindex;
	u32 pass;
	bool live;
	struct spx_attachment at;	/* with a tag of 0 while it has nowhere to be */
};

/* The id of a device's interface, or an errno. */
int spx_interface_id(struct spx_swdev *sw, int ifindex)
{
	struct spx_rif *interface = xa_load(&sw->topology.interfaces, ifindex);
	struct net_device *netdev;
	int id = -ENODEV;

	if (interface)
		return interface->id;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(sw->sdev->net, ifindex);
	if (netdev && spx_netdev_switch(netdev))
		id = spx_netdev_port(netdev);
	rcu_read_unlock();
	return id;
}

/* The same for a next hop. A macvlan sends through the interface below it. */
int spx_egress_interface_id(struct spx_swdev *sw, int ifindex)
{
	int id = spx_interface_id(sw, ifindex);
	struct net_device *netdev;

	if (id >= 0)
		return id;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(sw->sdev->net, ifindex);
	if (netdev && spx_role_of(netdev) == SPX_ROLE_MACVLAN)
		id = spx_interface_id(sw, macvlan_dev_real_dev(netdev)->ifindex);
	rcu_read_unlock();
	return id;
}

/* Under RCU. NULL if the device has gone. */
struct net_device *spx_interface_netdev(struct spx_swdev *sw, unsigned int id)
{
	struct spx_rif *interface;

	if (id < sw->sdev->port_count)
		return sw->ports[id];

	interface = xa_load(&sw->topology.interface_ids, id);
	return interface ? dev_get_by_index_rcu(sw->sdev->net, interface->ifindex) : NULL;
}

static void spx_interface_free(struct spx_topology *topology, struct spx_rif *interface)
{
	xa_erase(&topology->interfaces, interface->ifindex);
	xa_erase(&topology->interface_ids, interface->id);
	kfree(interface);
}

static struct spx_rif *spx_interface_create(struct spx_topology *topology, int ifindex)
{
	struct spx_rif *interface = kzalloc(sizeof(*interface), GFP_KERNEL);
	int err;

	if (!interface)
		return ERR_PTR(-ENOMEM);

	err = xa_alloc(&topology->interface_ids, &interface->id, interface,
		       XA_LIMIT(SPX_MAX_SWITCH_PORTS, SPX_MAX_INTERFACES - 1), GFP_KERNEL);
	if (err) {
		kfree(interface);
		return ERR_PTR(err);
	}

	interface->ifindex = ifindex;
	if (xa_insert(&topology->interfaces, ifindex, interface, GFP_KERNEL)) {
		spx_interface_free(topology, interface);
		return ERR_PTR(-ENOMEM);
	}
	return interface;
}

static bool spx_is_interface(struct net_device *netdev)
{
	enum spx_role role = spx_role_of(netdev);

	return role == SPX_ROLE_BRIDGE || role == SPX_ROLE_SVI ||
	       (role == SPX_ROLE_SUBPORT && !netif_is_bridge_port(netdev));
}

/* The bridge that an interface is, or is a VLAN of. NULL on a port. */
static struct net_device *spx_interface_bridge(struct net_device *netdev)
{
	if (is_vlan_dev(netdev))
		netdev = vlan_dev_priv(netdev)->real_dev;
	return netif_is_bridge_master(netdev) ? netdev : NULL;
}

/* The VLAN whose frames Linux's bridge would pass up to @netdev, or an errno. */
static int spx_interface_vid(struct net_device *netdev, struct net_device *bridge)
{
	struct bridge_vlan_info info;

	if (!br_vlan_enabled(bridge))
		return netdev == bridge ? 0 : -ENOENT;
	if (netdev == bridge)
		return spx_native_vlan(bridge) ?: -ENOENT;
	if (br_vlan_get_info(bridge, vlan_dev_vlan_id(netdev), &info) ||
	    !(info.flags & BRIDGE_VLAN_INFO_BRENTRY) || info.flags & BRIDGE_VLAN_INFO_UNTAGGED)
		return -ENOENT;
	return info.vid;
}

static struct spx_attachment spx_interface_place(struct spx_swdev *sw, struct net_device *netdev)
{
	struct net_device *bridge = spx_interface_bridge(netdev);
	int id, vid;

	if (!netif_running(netdev))
		return (struct spx_attachment){};
	if (!bridge)
		return spx_subport_attachment(netdev);

	id = spx_interface_id(sw, bridge->ifindex);
	vid = spx_interface_vid(netdev, bridge);
	if (id < 0 || vid < 0)
		return (struct spx_attachment){};
	return (struct spx_attachment){ SPX_CPU, spx_domain(id, vid) };
}

/*
 * Numbers the interfaces, and takes those out of the model that have gone or
 * moved. Returns whether any has come, gone, or changed its state.
 */
bool spx_interfaces_plan(struct spx_swdev *sw)
{
	struct spx_topology *topology = &sw->topology;
	struct spx_rif *interface;
	struct net_device *netdev;
	bool changed = false;
	unsigned long id;

	for_each_netdev(sw->sdev->net, netdev) {
		if (!spx_is_interface(netdev))
			continue;

		interface = xa_load(&topology->interfaces, netdev->ifindex);
		if (!interface) {
			interface = spx_interface_create(topology, netdev->ifindex);
			changed = true;
		}
		if (interface == ERR_PTR(-ENOMEM)) {
			spx_router_fail(sw, "out of memory");
			continue;
		}
		if (IS_ERR(interface)) {
			spx_switch_warn(sw, "drops the RDMA of %s: it has room for %u interfaces",
					netdev->name, SPX_MAX_INTERFACES - SPX_MAX_SWITCH_PORTS);
			continue;
		}
		interface->pass = topology->pass;
		if (interface->live != (netif_running(netdev) && netif_oper_up(netdev))) {
			interface->live = !interface->live;
			changed = true;
		}
	}

	xa_for_each(&topology->interface_ids, id, interface) {
		struct spx_attachment at;

		if (interface->pass != topology->pass) {
			spx_interface_remove(sw->sdev->node, id);
			spx_neighbours_forget(sw, id);
			spx_interface_free(topology, interface);
			changed = true;
			continue;
		}

		at = spx_interface_place(sw, __dev_get_by_index(sw->sdev->net, interface->ifindex));
		if (at.port != interface->at.port || at.tag != interface->at.tag)
			spx_interface_remove(sw->sdev->node, id);
		interface->at = at;
	}
	return changed;
}

static bool spx_is_addressed(struct net_device *netdev)
{
	struct in_device *ipv4 = __in_dev_get_rtnl(netdev);
	struct inet6_dev *ipv6 = __in6_dev_get(netdev);

	return (ipv4 && rcu_access_pointer(ipv4->ifa_list)) ||
	       (ipv6 && !list_empty(&ipv6->addr_list));
}

static void spx_interface_offload(struct spx_swdev *sw, unsigned int id, struct net_device *netdev,
				  struct spx_attachment at)
{
	struct net_device *bridge = spx_interface_bridge(netdev), *upper;
	struct spx_interface_config config = { .at = at };
	u32 vrf = l3mdev_fib_table(netdev);
	int table = spx_table_bind(sw, vrf);
	bool routes = id < SPX_MAX_SWITCH_PORTS || vrf || spx_is_addressed(netdev);
	struct list_head *iter;
	unsigned int macs = 0;
	const char *why;
	int err;

	config.macs[macs++] = ether_addr_to_u64(netdev->dev_addr);
	netdev_for_each_upper_dev_rcu(netdev, upper, iter) {
		/* Linux routes for a macvlan in another VRF or namespace. */
		if (macs == SPX_INTERFACE_MACS || spx_role_of(upper) != SPX_ROLE_MACVLAN ||
		    !netif_running(upper) || l3mdev_fib_table(upper) != vrf)
			continue;
		config.macs[macs++] = ether_addr_to_u64(upper->dev_addr);
		routes |= spx_is_addressed(upper);
	}

	config.table = max(table, 0);
	config.mtu = min_t(unsigned int, netdev->mtu, SPX_MAX_MTU);
	config.disabled = table < 0 || !routes || (bridge && list_empty(&bridge->adj_list.lower));
	err = spx_interface_set(sw->sdev->node, id, &config, &why);
	if (err == -ENOMEM)
		spx_router_fail(sw, why);
	else if (err)
		spx_switch_warn(sw, "cannot route for %s: %s", netdev->name, why);
}

void spx_interfaces_offload(struct spx_swdev *sw)
{
	struct spx_rif *interface;
	unsigned long id;

	for (unsigned int port = 0; port < sw->sdev->port_count; port++) {
		struct net_device *netdev = sw->ports[port];

		if (netdev && netdev_has_any_upper_dev(netdev))
			spx_interface_offload(sw, port, netdev, (struct spx_attachment){ port });
		else
			spx_interface_remove(sw->sdev->node, port);
	}

	xa_for_each(&sw->topology.interface_ids, id, interface)
		if (interface->at.tag)
			spx_interface_offload(sw, id,
					      __dev_get_by_index(sw->sdev->net, interface->ifindex),
					      interface->at);
}

void spx_interfaces_free(struct spx_swdev *sw)
{
	struct spx_rif *interface;
	unsigned long id;

	xa_for_each(&sw->topology.interface_ids, id, interface)
		spx_interface_free(&sw->topology, interface);
}
