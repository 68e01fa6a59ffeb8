// SPDX-License-Identifier: GPL-2.0
/* The spx bus: a device for each node, bound to the driver of its kind. */
#include <linux/delay.h>
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "kernel/compat.h"
#include "kernel/core/fabric.h"
#include "kernel/core/netdev.h"
#include "kernel/model/panel.h"
#include "kernel/model/rdma.h"

/* For the drivers of all a fabric's nodes together. */
#define SPX_SYNC_TIMEOUT	(30 * HZ)
#define SPX_BORROW_TIMEOUT	(10 * HZ)
#define SPX_BORROW_POLL_MS	20

static const struct {
	const char *name;
	const char *missing;
} spx_kinds[__SPX_NODE_KIND_COUNT] = {
	[SPX_NODE_SWITCH] = { "switch", "the switch driver is missing; run modprobe spx_switch" },
	[SPX_NODE_HOST] = { "host", "the NIC driver is missing; run modprobe spx_nic" },
};

static DEFINE_MUTEX(spx_drivers_lock);
static struct spx_driver *spx_drivers[__SPX_NODE_KIND_COUNT];
static DEFINE_IDA(spx_device_ids);
static atomic_t spx_unreleased_devices;

static struct spx_device *to_spx_device(struct device *dev)
{
	return container_of(dev, struct spx_device, dev);
}

static void spx_device_deliver(void *driver, unsigned int port, void *frame,
			       const struct spx_delivery *delivery)
{
	struct spx_device *sdev = driver;

	spx_netdev_deliver(sdev->netdevs[port], frame, delivery);
}

static void spx_device_port_changed(void *driver, unsigned int port)
{
	struct spx_device *sdev = driver;

	if (!sdev->netdevs[port])
		return;

	spx_netdev_port_changed(sdev->netdevs[port], port);
	if (sdev->active && sdev->driver->port_changed)
		sdev->driver->port_changed(sdev, port);
}

static void spx_device_resolve(void *driver, unsigned int interface, struct spx_ip address)
{
	struct spx_device *sdev = driver;

	if (sdev->active && sdev->driver->resolve)
		sdev->driver->resolve(sdev, interface, address);
}

static void spx_device_learned(void *driver, u32 domain, u64 mac, struct spx_attachment at,
			       u32 remote)
{
	struct spx_device *sdev = driver;

	if (sdev->active && sdev->driver->learned)
		sdev->driver->learned(sdev, domain, mac, at, remote);
}

static void spx_device_emit(void *driver, unsigned int port, const u8 *bytes, unsigned int length)
{
	struct spx_device *sdev = driver;

	spx_uplink_emit(sdev->netdevs[port], bytes, length);
}

static void spx_device_capture(void *driver, unsigned int port, const u8 *bytes,
			       unsigned int length)
{
	struct spx_device *sdev = driver;

	spx_capture_frame(sdev->core, spx_node_port(sdev->node, port), bytes, length);
}

static const struct spx_node_ops spx_device_ops = {
	.deliver	= spx_device_deliver,
	.port_changed	= spx_device_port_changed,
	.resolve	= spx_device_resolve,
	.learned	= spx_device_learned,
	.emit		= spx_device_emit,
	.capture	= spx_device_capture,
};

/* Cuts the model's ties to the driver. Needs the lock. */
static void spx_device_unbind(struct spx_device *sdev)
{
	spx_node_bind(sdev->node, NULL, NULL);
}

static void spx_device_remove_netdevs(struct spx_device *sdev)
{
	LIST_HEAD(netdevs);

	spx_core_lock(sdev->core);
	spx_device_unbind(sdev);
	spx_core_unlock(sdev->core);

	rtnl_lock();
	spx_netdevs_queue_unregister(sdev, &netdevs);
	unregister_netdevice_many(&netdevs);
	rtnl_unlock();
	spx_netdevs_free(sdev);
}

/* Only spx_device_add() binds a driver, because it wants the outcome. */
static int spx_bus_match(struct device *dev, spx_match_driver *driver)
{
	return 0;
}

static int spx_bus_probe(struct device *dev)
{
	struct spx_device *sdev = to_spx_device(dev);
	int err;

	err = sdev->driver->probe(sdev, sdev->extack);
	if (err)
		spx_device_remove_netdevs(sdev);
	return err;
}

static spx_bus_type spx_bus = {
	.name	= "spx",
	.match	= spx_bus_match,
	.probe	= spx_bus_probe,
};

int spx_driver_register(struct spx_driver *driver, struct module *owner)
{
	int err;

	driver->driver.bus = &spx_bus;
	driver->driver.owner = owner;
	driver->driver.suppress_bind_attrs = true;
	err = driver_register(&driver->driver);
	if (err)
		return err;

	mutex_lock(&spx_drivers_lock);
	spx_drivers[driver->kind] = driver;
	mutex_unlock(&spx_drivers_lock);
	return 0;
}
EXPORT_SYMBOL_GPL(spx_driver_register);

void spx_driver_unregister(struct spx_driver *driver)
{
	mutex_lock(&spx_drivers_lock);
	spx_drivers[driver->kind] = NULL;
	mutex_unlock(&spx_drivers_lock);
	driver_unregister(&driver->driver);
}
EXPORT_SYMBOL_GPL(spx_driver_unregister);

/* Loads no module: one that registered a netlink family would wait for this request. */
static struct spx_driver *spx_driver_get(enum spx_node_kind kind)
{
	struct spx_driver *driver;

	mutex_lock(&spx_drivers_lock);
	driver = spx_drivers[kind];
	if (driver && !try_module_get(driver->driver.owner))
		driver = NULL;
	mutex_unlock(&spx_drivers_lock);
	return driver;
}

static void spx_device_release(struct device *dev)
{
	struct spx_device *sdev = to_spx_device(dev);

	kfree(sdev->netdevs);
	kfree(sdev);
	rcu_read_lock();	/* see spx_bus_unregister() */
	if (atomic_dec_and_test(&spx_unreleased_devices))
		wake_up_var(&spx_unreleased_devices);
	rcu_read_unlock();
}

/* Gives the device its node in the model. */
static int spx_device_add_node(struct spx_device *sdev, const char *name,
			       enum spx_switch_model model, unsigned int ports)
{
	struct spx_core *core = sdev->core;
	const char *why = NULL;
	struct spx_device *other;
	unsigned long index;
	int err;

	xa_for_each(&core->devices, index, other) {
		if (!strcmp(spx_node_name(other->node), name)) {
			NL_SET_ERR_MSG(sdev->extack, "a node of that name exists; choose another");
			return -EEXIST;
		}
	}

	spx_core_lock(core);
	if (sdev->driver->kind == SPX_NODE_SWITCH)
		err = spx_switch_add(core->fabric, name, model, ports, &sdev->node, &why);
	else
		err = spx_node_add(core->fabric, name, SPX_NODE_HOST, ports, &sdev->node, &why);
	if (!err)
		sdev->port_count = spx_node_slots(sdev->node);
	spx_core_unlock(core);
	return spx_explain(sdev->extack, err, why);
}

static void spx_device_remove_node(struct spx_device *sdev)
{
	const char *why = NULL;

	spx_core_lock(sdev->core);
	xa_erase(&sdev->core->devices, spx_node_index(sdev->node));
	WARN(spx_node_remove(sdev->node, &why), "spx: %s\n", why);
	spx_core_unlock(sdev->core);
}

static int spx_device_register(struct spx_device *sdev)
{
	int err;

	sdev->netdevs = kcalloc(sdev->port_count, sizeof(*sdev->netdevs), GFP_KERNEL);
	if (!sdev->netdevs)
		return -ENOMEM;

	err = xa_reserve(&sdev->core->devices, spx_node_index(sdev->node), GFP_KERNEL);
	if (err)
		return err;

	/* NCCL takes NICs whose names differ only near the end for one card. */
	err = dev_set_name(&sdev->dev, "spx%u.%s", sdev->id, spx_kinds[sdev->driver->kind].name);
	if (err)
		return err;

	err = device_add(&sdev->dev);
	if (err)
		return err;

	spx_core_lock(sdev->core);
	spx_node_bind(sdev->node, &spx_device_ops, sdev);
	spx_core_unlock(sdev->core);

	err = device_driver_attach(&sdev->driver->driver, &sdev->dev);
	if (err)
		device_del(&sdev->dev);
	return err;
}

/* Undoes spx_device_alloc(). */
static void spx_device_free(struct spx_device *sdev)
{
	ida_free(&spx_device_ids, sdev->id);
	put_net(sdev->net);
	module_put(sdev->driver->driver.owner);
	put_device(&sdev->dev);
}

static void spx_device_remove_driver(struct work_struct *work)
{
	struct spx_device *sdev = container_of(work, struct spx_device, remove_work);

	spx_core_lock(sdev->core);
	sdev->active = false;
	spx_core_unlock(sdev->core);

	if (sdev->driver->remove)
		sdev->driver->remove(sdev);
}

static struct spx_device *spx_device_alloc(struct spx_core *core, enum spx_node_kind kind,
					   struct net *net, struct netlink_ext_ack *extack)
{
	struct spx_driver *driver;
	struct spx_device *sdev;
	int id;

	driver = spx_driver_get(kind);
	if (!driver)
		return ERR_PTR(spx_explain(extack, -ENODEV, spx_kinds[kind].missing));

	sdev = kzalloc(sizeof(*sdev), GFP_KERNEL);
	id = sdev ? ida_alloc_max(&spx_device_ids, SPX_MAX_DEVICES - 1, GFP_KERNEL) : -ENOMEM;
	if (id < 0) {
		kfree(sdev);
		module_put(driver->driver.owner);
		if (id == -ENOSPC)
			NL_SET_ERR_MSG(extack, "a machine has at most " __stringify(SPX_MAX_DEVICES)
				       " nodes; delete a fabric");
		return ERR_PTR(id);
	}

	atomic_inc(&spx_unreleased_devices);
	device_initialize(&sdev->dev);
	sdev->dev.bus = &spx_bus;
	sdev->dev.release = spx_device_release;
	device_set_pm_not_required(&sdev->dev);
	INIT_WORK(&sdev->remove_work, spx_device_remove_driver);
	sdev->core = core;
	sdev->net = get_net(net);
	sdev->id = id;
	sdev->driver = driver;
	return sdev;
}

/* Returns the node's index. */
int spx_device_add(struct spx_core *core, const char *name, enum spx_node_kind kind,
		   enum spx_switch_model model, unsigned int ports, struct net *net,
		   struct netlink_ext_ack *extack)
{
	struct spx_device *sdev;
	int err, index;

	sdev = spx_device_alloc(core, kind, net, extack);
	if (IS_ERR(sdev))
		return PTR_ERR(sdev);
	sdev->extack = extack;

	err = spx_device_add_node(sdev, name, model, ports);
	if (err)
		goto free_device;

	err = spx_device_register(sdev);
	if (err)
		goto remove_node;

	/* Requests can name the node only from here on. Its slot is reserved. */
	spx_core_lock(core);
	index = spx_node_index(sdev->node);
	xa_store(&core->devices, index, sdev, GFP_KERNEL);
	sdev->extack = NULL;
	sdev->active = true;
	spx_core_unlock(core);
	return index;

remove_node:
	spx_device_remove_node(sdev);
free_device:
	spx_device_free(sdev);
	return err;
}

int spx_device_remove(struct spx_device *sdev, struct netlink_ext_ack *extack)
{
	struct spx_core *core = sdev->core;
	const char *why = NULL;
	int err;

	/* Once no request can name the node, it gets no new cable or flow. */
	spx_core_lock(core);
	err = spx_node_may_remove(sdev->node, &why);
	if (!err) {
		xa_erase(&core->devices, spx_node_index(sdev->node));
		spx_captures_end(core, sdev->node);
	}
	spx_core_unlock(core);
	if (err)
		return spx_explain(extack, err, why);

	spx_device_remove_driver(&sdev->remove_work);
	spx_device_remove_netdevs(sdev);
	device_del(&sdev->dev);
	spx_device_remove_node(sdev);
	spx_device_free(sdev);
	return 0;
}

/* Most of a removal is waiting for RCU, so all nodes take each step together. */
void spx_devices_remove_all(struct spx_core *core)
{
	struct spx_device *sdev;
	unsigned long index;
	LIST_HEAD(netdevs);

	xa_for_each(&core->devices, index, sdev)
		queue_work(system_unbound_wq, &sdev->remove_work);
	xa_for_each(&core->devices, index, sdev)
		flush_work(&sdev->remove_work);

	spx_core_lock(core);
	xa_for_each(&core->devices, index, sdev)
		spx_device_unbind(sdev);
	spx_core_unlock(core);

	rtnl_lock();
	xa_for_each(&core->devices, index, sdev) {
		spx_uplinks_destroy(sdev);
		spx_netdevs_queue_unregister(sdev, &netdevs);
	}
	unregister_netdevice_many(&netdevs);
	rtnl_unlock();

	/* No request looks at the devices of a dead fabric, so this needs no lock. */
	xa_for_each(&core->devices, index, sdev) {
		xa_erase(&core->devices, index);
		spx_netdevs_free(sdev);
		device_del(&sdev->dev);
		spx_device_free(sdev);
		cond_resched();
	}
}

int spx_devices_sync(struct spx_core *core)
{
	unsigned long index, deadline;
	struct spx_device *sdev;
	int err = 0;

	xa_for_each(&core->devices, index, sdev) {
		err = spx_netdevs_sync(sdev);
		if (err)
			return err;
	}

	/* Linux may still be announcing the last change, to the drivers among others. */
	rtnl_lock();
	rtnl_unlock();

	deadline = jiffies + SPX_SYNC_TIMEOUT;
	xa_for_each(&core->devices, index, sdev) {
		int result = sdev->driver->sync ? sdev->driver->sync(sdev, deadline) : 0;

		/* A driver says only once that it has run out of memory. */
		if (result && err != -ENOMEM)
			err = result;
	}
	return err;
}

/* The caller has a lock that nests inside @nodes_lock, so it must not wait for good. */
int spx_nodes_borrow(struct spx_device *sdev, struct netlink_ext_ack *extack)
{
	unsigned long deadline = jiffies + SPX_BORROW_TIMEOUT;

	while (!mutex_trylock(&sdev->core->nodes_lock)) {
		if (READ_ONCE(sdev->core->dead) || time_after(jiffies, deadline))
			return spx_explain(extack, -EBUSY, "the fabric is busy; try again");
		if (msleep_interruptible(SPX_BORROW_POLL_MS))
			return -EINTR;
	}
	return 0;
}
EXPORT_SYMBOL_GPL(spx_nodes_borrow);

void spx_nodes_return(struct spx_device *sdev)
{
	mutex_unlock(&sdev->core->nodes_lock);
}
EXPORT_SYMBOL_GPL(spx_nodes_return);

int spx_bus_register(void)
{
	return bus_register(&spx_bus);
}

void spx_bus_unregister(void)
{
	/* devlink lets go of a device only later, from a work item, and that runs our code. */
	wait_var_event(&spx_unreleased_devices, !atomic_read(&spx_unreleased_devices));
	synchronize_rcu_tasks();
	bus_unregister(&spx_bus);
}
