// SPDX-License-Identifier: GPL-2.0
/* Watches the devices in the switches' namespaces, and makes the passes over them. */
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "kernel/switch/route.h"
#include "kernel/switch/topology.h"

static void spx_topology_pass(struct work_struct *work)
{
	struct spx_swdev *sw = container_of(work, struct spx_swdev, topology.work.work);
	struct spx_topology *topology = &sw->topology;
	bool stale, interfaces_changed, ports_changed = false;
	unsigned long start;

	rtnl_lock();
	start = jiffies;
	spin_lock_bh(&topology->lock);
	stale = topology->stale;
	topology->stale = false;
	spin_unlock_bh(&topology->lock);

	if (stale)
		spx_members_claim(sw);

	spx_core_lock(sw->sdev->core);
	if (stale) {
		/* What goes, goes first: a VLAN can turn from bridged to routed, and back. */
		topology->pass++;
		interfaces_changed = spx_interfaces_plan(sw);
		ports_changed = spx_bridges_offload(sw);
		spx_interfaces_offload(sw);
		spx_tables_sweep(sw);
		if (interfaces_changed) {
			spx_neighbours_replay(sw);
			spx_router_follow_interfaces(sw);
		}
	}
	spx_fdb_update(sw, ports_changed);
	spx_core_unlock(sw->sdev->core);

	/* So that a long script of changes is not slowed by a pass after each. */
	WRITE_ONCE(topology->pause, min_t(unsigned long, 2 * (jiffies - start), HZ));
	rtnl_unlock();
}

/* Asks for a pass, over the devices too if they are @stale. For any context but an interrupt. */
void spx_topology_wake(struct spx_swdev *sw, bool stale)
{
	struct spx_topology *topology = &sw->topology;

	spin_lock_bh(&topology->lock);
	topology->stale |= stale;
	if (!topology->closed)
		queue_delayed_work(system_highpri_wq, &topology->work, READ_ONCE(topology->pause));
	spin_unlock_bh(&topology->lock);
}

void spx_topology_flush(struct spx_swdev *sw)
{
	flush_delayed_work(&sw->topology.work);
}

/* The ports of a plain routed fabric need no pass. */
static bool spx_netdev_matters(struct net_device *netdev, unsigned long event)
{
	switch (event) {
	case NETDEV_CHANGEUPPER:
		return true;
	case NETDEV_REGISTER:
	case NETDEV_UNREGISTER:
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEADDR:
	case NETDEV_CHANGEMTU:
		if (spx_netdev_switch(netdev))
			return netdev_has_any_upper_dev(netdev);
		return netdev->type == ARPHRD_ETHER;
	default:
		return false;
	}
}

static int spx_netdev_notify(struct notifier_block *block, unsigned long event, void *data)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(data);
	struct spx_swdev *sw = spx_switch_in(dev_net(netdev));
	struct netdev_notifier_changeupper_info *link = data;

	if (!sw)
		return NOTIFY_DONE;

	if (event == NETDEV_PRECHANGEUPPER && link->linking)
		return spx_veto(link->info.extack, -EOPNOTSUPP,
				spx_link_refusal(netdev, link->upper_dev));
	if (event == NETDEV_PRECHANGEUPPER && netif_is_bridge_master(link->upper_dev))
		spx_member_release(sw, netdev);
	if (event == NETDEV_UNREGISTER)
		spx_routes_prune(sw);
	if (spx_netdev_matters(netdev, event))
		spx_topology_wake(sw, true);
	return NOTIFY_DONE;
}

/* An interface other than a port's own is disabled while it has no address. */
static int spx_address_notify(struct net_device *netdev)
{
	struct spx_swdev *sw = spx_switch_in(dev_net(netdev));

	if (sw && netdev->type == ARPHRD_ETHER && !spx_netdev_switch(netdev))
		spx_topology_wake(sw, true);
	return NOTIFY_DONE;
}

static int spx_address4_notify(struct notifier_block *block, unsigned long event, void *data)
{
	return spx_address_notify(((struct in_ifaddr *)data)->ifa_dev->dev);
}

static int spx_address6_notify(struct notifier_block *block, unsigned long event, void *data)
{
	return spx_address_notify(((struct inet6_ifaddr *)data)->idev->dev);
}

/* Linux takes -EOPNOTSUPP to mean that it may go ahead, so a refusal is -EINVAL. */
static int spx_attribute_notify(struct spx_swdev *sw, struct switchdev_notifier_info *info)
{
	struct switchdev_notifier_port_attr_info *set = container_of(info, typeof(*set), info);
	const char *why = spx_attribute_refusal(info->dev, set->attr);

	if (why)
		set->handled = true;
	spx_topology_wake(sw, true);
	return spx_veto(info->extack, -EINVAL, why);
}

static int spx_vlan_notify(struct spx_swdev *sw, struct switchdev_notifier_info *info, bool added)
{
	struct switchdev_notifier_port_obj_info *change = container_of(info, typeof(*change), info);
	const struct switchdev_obj_port_vlan *vlan = SWITCHDEV_OBJ_PORT_VLAN(change->obj);
	const char *why;

	if (change->obj->id != SWITCHDEV_OBJ_ID_PORT_VLAN)
		return NOTIFY_DONE;

	why = added ? spx_vlan_refusal(info->dev, vlan) : NULL;
	if (why)
		change->handled = true;
	__set_bit(vlan->vid, sw->topology.vids);
	spx_topology_wake(sw, true);
	return spx_veto(info->extack, -EINVAL, why);
}

/* For both of switchdev's chains. */
static int spx_switchdev_notify(struct notifier_block *block, unsigned long type, void *data)
{
	struct switchdev_notifier_info *info = data;
	struct spx_swdev *sw = spx_switch_in(dev_net(info->dev));

	if (!sw)
		return NOTIFY_DONE;

	switch (type) {
	case SWITCHDEV_PORT_ATTR_SET:
		return spx_attribute_notify(sw, info);
	case SWITCHDEV_PORT_OBJ_ADD:
	case SWITCHDEV_PORT_OBJ_DEL:
		return spx_vlan_notify(sw, info, type == SWITCHDEV_PORT_OBJ_ADD);
	default:
		return spx_fdb_notify(sw, type, info);
	}
}

static struct notifier_block spx_netdev_notifier = { .notifier_call = spx_netdev_notify };
static struct notifier_block spx_address4_notifier = { .notifier_call = spx_address4_notify };
static struct notifier_block spx_address6_notifier = { .notifier_call = spx_address6_notify };
struct notifier_block spx_switchdev_notifier = { .notifier_call = spx_switchdev_notify };
struct notifier_block spx_switchdev_blocking_notifier = { .notifier_call = spx_switchdev_notify };

int spx_topology_register(void)
{
	int err = register_netdevice_notifier(&spx_netdev_notifier);

	if (err)
		return err;

	/* These fail only for a block that is registered already. */
	register_inetaddr_notifier(&spx_address4_notifier);
	register_inet6addr_notifier(&spx_address6_notifier);
	register_switchdev_notifier(&spx_switchdev_notifier);
	register_switchdev_blocking_notifier(&spx_switchdev_blocking_notifier);
	return 0;
}

void spx_topology_unregister(void)
{
	unregister_switchdev_blocking_notifier(&spx_switchdev_blocking_notifier);
	unregister_switchdev_notifier(&spx_switchdev_notifier);
	unregister_inet6addr_notifier(&spx_address6_notifier);
	unregister_inetaddr_notifier(&spx_address4_notifier);
	unregister_netdevice_notifier(&spx_netdev_notifier);
}

void spx_topology_init(struct spx_swdev *sw)
{
	struct spx_topology *topology = &sw->topology;

	spin_lock_init(&topology->lock);
	topology->pass = 1;	/* what no pass has seen has 0 */
	INIT_DELAYED_WORK(&topology->work, spx_topology_pass);
	xa_init(&topology->members);
	xa_init(&topology->interfaces);
	xa_init_flags(&topology->interface_ids, XA_FLAGS_ALLOC);
	spx_fdb_init(sw);
}

/* The events are closed. The model's node is about to go, so it is left as it is. */
void spx_topology_stop(struct spx_swdev *sw)
{
	struct spx_topology *topology = &sw->topology;
	struct net_device *netdev;

	spin_lock_bh(&topology->lock);
	topology->closed = true;
	spin_unlock_bh(&topology->lock);
	cancel_delayed_work_sync(&topology->work);
	spx_fdb_stop(sw);

	rtnl_lock();
	for_each_netdev(sw->sdev->net, netdev)
		spx_member_release(sw, netdev);
	spx_core_lock(sw->sdev->core);
	spx_tree_clear(&topology->bridge_ports);
	spx_interfaces_free(sw);
	spx_core_unlock(sw->sdev->core);
	rtnl_unlock();
}
