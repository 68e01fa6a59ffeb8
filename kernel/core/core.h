/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What spx_core.ko offers the switch and NIC drivers, besides the model.
 *
 * Each fabric has one mutex, "the lock". Every call into the model needs it,
 * and every operation that the model calls has it. It nests inside RTNL and the
 * RDMA core's locks, so its holder must not take those, touch user memory, or
 * wait for anything that needs the fabric to run. Allocations under it start no
 * I/O, whatever their flags.
 */
#ifndef SPX_CORE_CORE_H
#define SPX_CORE_CORE_H

#include <linux/device.h>
#include <linux/list.h>
#include <linux/netdevice.h>
#include <linux/netlink.h>
#include <linux/workqueue.h>

#include "kernel/model/model.h"

/* A fabric in the kernel: the model, its lock and its thread. */
struct spx_core;
struct spx_stat_list;

/* Fails a request with a sentence that is not a literal. */
static inline int spx_explain(struct netlink_ext_ack *extack, int err, const char *why)
{
	if (err && extack)
		extack->_msg = why;
	return err;
}

/* The engine */

/* For calls that may sleep. Locking brings an idle clock up to date, and runs some queued work. */
void spx_core_lock(struct spx_core *core);
/* Runs deferred work, and leaves new events and queued work to the thread. */
void spx_core_unlock(struct spx_core *core);

/* Empty parameters, which are too large for the stack. They last until the lock is dropped. */
struct spx_params *spx_core_params(struct spx_core *core);

/*
 * A function to call with the lock held, outside any call into the model. While
 * it waits, asking again changes nothing; once it has begun, asking again runs
 * it again.
 */
struct spx_work {
	struct list_head entry;
	void (*func)(struct spx_work *work);
};

static inline void spx_work_init(struct spx_work *work, void (*func)(struct spx_work *work))
{
	INIT_LIST_HEAD(&work->entry);
	work->func = func;
}

/*
 * Has the engine call @work soon, even while the clock is held. For any context,
 * with or without the lock; never calls @work itself.
 */
void spx_work_queue(struct spx_core *core, struct spx_work *work);
/*
 * As spx_work_queue(), for a system call that may sleep and does not have the
 * lock. If the lock is free, the caller runs @work and then the engine, for a
 * bounded time. @was_empty says that the device had run out of work on this queue.
 */
void spx_work_doorbell(struct spx_core *core, struct spx_work *work, bool was_empty);
/*
 * As spx_work_queue(), if the engine's thread can work beside the caller: it is on another
 * CPU, or @even_here. False if the caller should use spx_work_doorbell().
 */
bool spx_work_hand_over(struct spx_core *core, struct spx_work *work, bool even_here);
/*
 * Calls @work when this pass of the engine ends, or else just before the lock
 * is dropped. Needs the lock. Passes last tens of microseconds.
 */
void spx_work_defer(struct spx_core *core, struct spx_work *work);
/*
 * Forgets @work if it is queued or deferred. Needs the lock, so @work is not
 * running either, and can be freed if nothing asks for it again.
 */
void spx_work_cancel(struct spx_core *core, struct spx_work *work);

/*
 * The calling process is making a QP. If it runs on fabric time, the clock waits
 * for its threads from now on. Needs the lock.
 */
void spx_core_expect_rdma(struct spx_core *core);

/* Not a static key: QEMU before 8.1 can crash if code is patched while it runs. */
extern atomic_t spx_any_pace;
void __spx_core_arrival(struct spx_core *core, const struct task_struct *owner);

/*
 * Precedes writing what the process of @owner may be polling for: a completion, or
 * a message's last bytes. If it runs on fabric time, the clock then waits for it.
 * Needs the lock. @owner is NULL for the kernel.
 */
static inline void spx_core_arrival(struct spx_core *core, const struct task_struct *owner)
{
	if (unlikely(atomic_read(&spx_any_pace)))
		__spx_core_arrival(core, owner);
}

/* The bus */

#define SPX_RDMA_NAME_SIZE	64

/* A node. It outlives its driver's use of it, and holds @net and the driver's module. */
struct spx_device {
	struct device dev;
	struct spx_core *core;
	struct spx_node *node;
	struct net *net;
	unsigned int id;		/* unique on the machine; the lowest free one */
	unsigned int port_count;	/* with the slots that only a split puts to use */

	/* The core's own: */
	struct spx_driver *driver;
	struct netlink_ext_ack *extack;
	struct spx_netdev **netdevs;	/* by port; NULL for a slot that is not in use */
	struct work_struct remove_work;
	bool active;			/* between probe() and remove(); under the lock */
};

/*
 * The core binds the model's node operations and owns the netdevs. A driver
 * keeps its state in dev_set_drvdata(); memory from devm_kzalloc() lasts until
 * after the netdevs are unregistered. Only @probe is required.
 */
struct spx_driver {
	struct device_driver driver;	/* set its name */
	enum spx_node_kind kind;

	/* What its netdevs have beyond the core's. These are called with RTNL. */
	const struct dcbnl_rtnl_ops *dcbnl_ops;
	void (*list_stats)(struct net_device *netdev, struct spx_stat_list *list);

	/* These four are called without RTNL or the lock. */

	/* On failure, the core removes the netdevs that were added. */
	int (*probe)(struct spx_device *sdev, struct netlink_ext_ack *extack);
	/*
	 * Called while the netdevs are still registered and the engine still runs,
	 * for many nodes at once. The fabric may be paused or cut, so do not wait
	 * for packets.
	 */
	void (*remove)(struct spx_device *sdev);
	/* Waits until all that Linux has told the driver has taken effect, or @deadline. */
	int (*sync)(struct spx_device *sdev, unsigned long deadline);
	/* As spx_port_split(), with the netdevs. No node or cable comes or goes meanwhile. */
	int (*split)(struct spx_device *sdev, unsigned int port, unsigned int parts,
		     struct netlink_ext_ack *extack);

	/* These are called with the lock, between probe() and remove(). */

	/* Copies the RDMA device's name, for dumps. */
	void (*rdma_name)(struct spx_device *sdev, char name[SPX_RDMA_NAME_SIZE]);
	/* As in struct spx_node_ops. The netdev's carrier is already up to date. */
	void (*port_changed)(struct spx_device *sdev, unsigned int port);
	void (*resolve)(struct spx_device *sdev, unsigned int interface, struct spx_ip address);
	void (*learned)(struct spx_device *sdev, u32 domain, u64 mac, struct spx_attachment at,
			u32 remote);

	/*
	 * Called from NAPI for each frame of a switch, also after remove(). The frame
	 * goes on to Linux if this returns true, unless it was @dropped.
	 */
	bool (*trapped)(struct spx_device *sdev, unsigned int port, struct sk_buff *skb,
			enum spx_reason reason, bool dropped);

	/* As ndo_setup_tc(), also after remove(). Filters are the core's. */
	int (*setup_tc)(struct net_device *netdev, enum tc_setup_type type, void *offload);
};

int spx_driver_register(struct spx_driver *driver, struct module *owner);
void spx_driver_unregister(struct spx_driver *driver);

/* Keeps the fabric's nodes and cables as they are, for a split that the driver starts itself. */
int spx_nodes_borrow(struct spx_device *sdev, struct netlink_ext_ack *extack);
void spx_nodes_return(struct spx_device *sdev);

/* Netdevs */

/*
 * Registers a netdev called @name in the node's namespace, over @port, or over
 * all of a host's ports with SPX_ANY_PORT. Only for probe() and splits. The
 * netdev is complete: it carries frames, and keeps its state, MAC, MTU and carrier
 * in step with the model. Its MAC and its ifindex are unique on the machine.
 * The core unregisters and frees it after remove(). Takes RTNL and the lock.
 * @devlink_port may be NULL. Returns an ERR_PTR() on failure.
 */
struct net_device *spx_netdev_add(struct spx_device *sdev, unsigned int port, const char *name,
				  struct devlink_port *devlink_port,
				  struct netlink_ext_ack *extack);
/* Unregisters and frees the netdev of a port with no cable. Only for splits. */
void spx_netdev_del(struct net_device *netdev);
/* The node of any netdev, or NULL if it is not from spx_netdev_add(). */
struct spx_device *spx_netdev_device(const struct net_device *netdev);
/* The first port under one of our netdevs. */
unsigned int spx_netdev_port(const struct net_device *netdev);
/* In Mb/s, summed over the ports that have carrier. For any context. */
u32 spx_netdev_speed(const struct net_device *netdev);
/* Summed over the netdev's ports. For any context, so the counters may be a moment apart. */
void spx_netdev_counters(const struct net_device *netdev, u64 sums[__SPX_COUNTER_COUNT]);
void spx_netdev_class_counters(const struct net_device *netdev, unsigned int class,
			       u64 sums[SPX_CLASS_COUNTER_COUNT]);

static inline bool spx_netdev_is_host(const struct net_device *netdev)
{
	return spx_netdev_device(netdev)->driver->kind == SPX_NODE_HOST;
}

/* For Linux's interfaces that carry no message: logs @why, and returns -EINVAL. */
int spx_netdev_refuse(const struct net_device *netdev, const char *why);

/* A netdev's parameters, under the lock. A host's ports are set together; the first is read. */

struct spx_port *spx_netdev_first_port(const struct net_device *netdev);
int spx_netdev_set_params(struct net_device *netdev, const struct spx_params *params);

static inline u64 spx_netdev_param(const struct net_device *netdev, enum spx_param id)
{
	return spx_port_param(spx_netdev_first_port(netdev), id);
}

/* The priorities that pause and are paused. */
static inline u8 spx_netdev_pfc(const struct net_device *netdev)
{
	if (!spx_netdev_param(netdev, SPX_PARAM_PFC))
		return 0;
	return spx_netdev_param(netdev, SPX_PARAM_LOSSLESS_CLASSES);
}

#endif /* SPX_CORE_CORE_H */
