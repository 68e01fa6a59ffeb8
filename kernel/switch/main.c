// SPDX-License-Identifier: GPL-2.0
/* The switch driver's life cycle. */
#include <linux/module.h>
#include <net/netevent.h>
#include <net/netns/generic.h>

#include "kernel/switch/devlink.h"
#include "kernel/switch/qos.h"
#include "kernel/switch/topology.h"
#include "uapi/spx_version.h"

struct spx_net {
	struct spx_swdev __rcu *sw;	/* written under RTNL */
	int taken;
};

static unsigned int spx_net_id;

static struct pernet_operations spx_net_ops = {
	.id	= &spx_net_id,
	.size	= sizeof(struct spx_net),
};

/* The namespace's switch, if any. Needs RTNL or RCU. */
struct spx_swdev *spx_switch_in(const struct net *net)
{
	struct spx_net *state = net_generic(net, spx_net_id);

	return rcu_dereference_rtnl(state->sw);
}

static void spx_switch_leave_net(void *state)
{
	WRITE_ONCE(((struct spx_net *)state)->taken, false);
}

/*
 * Comes first, since a switch that is refused later would clear the offload flags
 * of the other's routes. Lasts until the ports have gone.
 */
static int spx_switch_take_net(struct spx_device *sdev, struct netlink_ext_ack *extack)
{
	struct spx_net *state = net_generic(sdev->net, spx_net_id);

	if (xchg(&state->taken, true))
		return spx_explain(extack, -EEXIST,
				   "the namespace has a switch already; use an empty namespace");
	return devm_add_action_or_reset(&sdev->dev, spx_switch_leave_net, state);
}

/* Has all that happens in the namespace reach @sw from now on, or no longer. */
static void spx_switch_attach(struct spx_swdev *sw, bool attached)
{
	struct spx_net *state = net_generic(sw->sdev->net, spx_net_id);

	rtnl_lock();
	rcu_assign_pointer(state->sw, attached ? sw : NULL);
	rtnl_unlock();
}

/* The switch that @netdev is a port of, if any. It lasts as long as the netdev. */
struct spx_swdev *spx_netdev_switch(const struct net_device *netdev)
{
	struct spx_device *sdev = spx_netdev_device(netdev);

	return sdev && sdev->driver->kind == SPX_NODE_SWITCH ? dev_get_drvdata(&sdev->dev) : NULL;
}

static void spx_switch_remove(struct spx_device *sdev)
{
	struct spx_swdev *sw = dev_get_drvdata(&sdev->dev);

	spx_devlink_unregister(sw->devlink);
	spx_events_close(sw);
	spx_topology_stop(sw);
	spx_switch_attach(sw, false);
	/* This waits for RCU, and so for the notifiers that have found the switch. */
	spx_router_stop(sw);
	spx_neighbours_stop(sw);
}

static int spx_switch_probe(struct spx_device *sdev, struct netlink_ext_ack *extack)
{
	struct spx_swdev *sw;
	int err;

	err = spx_switch_take_net(sdev, extack);
	if (err)
		return err;

	sw = devm_kzalloc(&sdev->dev, struct_size(sw, ports, sdev->port_count), GFP_KERNEL);
	if (!sw)
		return -ENOMEM;

	sw->sdev = sdev;
	xa_init(&sw->qdiscs);
	err = spx_devlink_create(sw);
	if (err)
		return err;

	spx_events_open(sw);
	spx_neighbours_init(sw);
	spx_topology_init(sw);
	dev_set_drvdata(&sdev->dev, sw);

	err = spx_router_start(sw, extack) ?: spx_devlink_register(sw->devlink, extack);
	if (err) {
		spx_switch_remove(sdev);
		return err;
	}

	spx_switch_attach(sw, true);
	spx_topology_wake(sw, true);	/* for the devices that came first */
	return 0;
}

static int spx_switch_sync(struct spx_device *sdev, unsigned long deadline)
{
	struct spx_swdev *sw = dev_get_drvdata(&sdev->dev);

	spx_topology_flush(sw);
	spx_events_flush(sw);

	/* Only once, or the rest of the fabric could never be changed again. */
	if (!READ_ONCE(sw->router.failed) || sw->router.failure_told)
		return 0;
	sw->router.failure_told = true;
	return -ENOMEM;
}

static void spx_switch_resolve(struct spx_device *sdev, unsigned int interface,
			       struct spx_ip address)
{
	spx_neighbour_resolve(dev_get_drvdata(&sdev->dev), interface, address);
}

static void spx_switch_learned(struct spx_device *sdev, u32 domain, u64 mac,
			       struct spx_attachment at, u32 remote)
{
	spx_fdb_learned(dev_get_drvdata(&sdev->dev), domain, mac, at, remote);
}

static void spx_switch_port_changed(struct spx_device *sdev, unsigned int port)
{
	struct spx_swdev *sw = dev_get_drvdata(&sdev->dev);

	spx_sb_follow_size(sw->devlink);
	spx_router_show_priority(sw);
}

static struct spx_driver spx_switch_driver = {
	.driver.name	= KBUILD_MODNAME,
	.kind		= SPX_NODE_SWITCH,
	.dcbnl_ops	= &spx_switch_dcb_ops,
	.setup_tc	= spx_qdisc_setup,
	.list_stats	= spx_switch_list_stats,
	.probe		= spx_switch_probe,
	.remove		= spx_switch_remove,
	.sync		= spx_switch_sync,
	.port_changed	= spx_switch_port_changed,
	.resolve	= spx_switch_resolve,
	.learned	= spx_switch_learned,
	.split		= spx_switch_split,
	.trapped	= spx_switch_trapped,
};

static int spx_netevent_notify(struct notifier_block *block, unsigned long type, void *data)
{
	if (type == NETEVENT_NEIGH_UPDATE)
		spx_neighbour_notify(data);
	else if (type == NETEVENT_IPV4_FWD_UPDATE_PRIORITY_UPDATE)
		spx_router_notify_priority(data);
	return NOTIFY_DONE;
}

static struct notifier_block spx_netevent_notifier = {
	.notifier_call = spx_netevent_notify,
};

static int __init spx_switch_init(void)
{
	int err;

	spx_traps_init();
	err = register_pernet_subsys(&spx_net_ops);
	if (err)
		return err;

	err = register_netevent_notifier(&spx_netevent_notifier);
	if (err)
		goto unregister_net;

	err = spx_topology_register();
	if (err)
		goto unregister_netevents;

	err = spx_driver_register(&spx_switch_driver, THIS_MODULE);
	if (err)
		goto unregister_topology;
	return 0;

unregister_topology:
	spx_topology_unregister();
unregister_netevents:
	unregister_netevent_notifier(&spx_netevent_notifier);
unregister_net:
	unregister_pernet_subsys(&spx_net_ops);
	return err;
}

static void __exit spx_switch_exit(void)
{
	spx_driver_unregister(&spx_switch_driver);
	spx_topology_unregister();
	unregister_netevent_notifier(&spx_netevent_notifier);
	unregister_pernet_subsys(&spx_net_ops);
}

module_init(spx_switch_init);
module_exit(spx_switch_exit);

MODULE_DESCRIPTION("Driver for the switches of an spx fabric");
MODULE_LICENSE("GPL");
MODULE_VERSION(SPX_VERSION);
