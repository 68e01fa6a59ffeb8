/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The switch driver. Linux is the control plane: notifiers turn its changes
 * into events, and the engine applies those to the model, in order, with the
 * fabric's lock held. That lock guards all state here that names no other.
 * What must be read under RTNL is left to a work item: see topology.h.
 */
#ifndef SPX_SWITCH_SWITCH_H
#define SPX_SWITCH_SWITCH_H

#include <linux/idr.h>
#include <linux/if_vlan.h>
#include <linux/notifier.h>
#include <linux/rbtree.h>
#include <linux/xarray.h>

#include "kernel/core/core.h"
#include "kernel/model/forward.h"

struct spx_events {
	spinlock_t lock;		/* all of this, and queueing @work */
	struct list_head list;
	unsigned long added;
	unsigned long applied;		/* under the fabric's lock */
	bool lost;			/* for want of memory */
	bool closed;
	struct spx_work work;
};

struct spx_router {
	struct notifier_block fib_notifier;
	struct notifier_block object_notifier;
	struct xarray tables;		/* by Linux's id */
	struct ida table_numbers;	/* the model's */
	atomic_t route_counts[2];	/* IPv4's and IPv6's, with those that wait as events */
	struct xarray objects;		/* next-hop objects, by id */
	unsigned int object_count;
	struct delayed_work activity;	/* of resilient groups */
	int main_rules[2];		/* IPv4's and IPv6's rules that lead to the main table */
	bool failed;			/* for good: Linux does all the routing */
	bool failure_told;		/* by a sync; under the fabric's nodes_lock */
};

struct spx_neighbours {
	struct rb_root tracked;		/* all in the model but the ports' permanent ones */
	struct delayed_work keep_alive;
};

struct spx_topology {
	spinlock_t lock;		/* these three, and queueing @work */
	bool stale;			/* the devices have changed */
	bool closed;
	struct rb_root told;		/* what Linux has said of MACs since the last pass */
	struct delayed_work work;
	unsigned long pause;		/* before it, in jiffies */

	/* Under RTNL */
	struct xarray members;		/* bridge ports that we have told Linux are offloaded */
	DECLARE_BITMAP(vids, VLAN_N_VID);	/* all that a bridge has ever had */

	/* Written under both RTNL and the fabric's lock */
	u32 pass;			/* what the last one did not meet is gone */
	struct xarray interfaces;	/* by ifindex, but for the ports' own */
	struct xarray interface_ids;	/* the same, by id */
	struct rb_root bridge_ports;
	struct rb_root macs;

	struct rb_root learned;		/* by the model, since the last pass */
	struct delayed_work ageing;
};

struct spx_swdev {
	struct spx_device *sdev;
	struct spx_events events;
	struct spx_router router;
	struct spx_neighbours neighbours;
	struct spx_topology topology;
	struct xarray qdiscs;		/* struct spx_qdiscs, by port */
	struct spx_devlink *devlink;
	struct net_device *ports[];	/* NULL for a slot that is not in use */
};

/* The start of a change that waits for the engine. */
struct spx_event {
	struct list_head entry;
	void (*apply)(struct spx_swdev *sw, struct spx_event *event);
	/* Optional. Drops the event's references, whether it was applied or not. */
	void (*release)(struct spx_event *event);
};

/* The start of an entry of a tree. */
struct spx_key {
	struct rb_node node;
	struct spx_ip address;
	int number;
};

/* An address of @family in network byte order. Any other family gives none. */
static inline struct spx_ip spx_ip_of(u8 family, const void *address)
{
	if (family == AF_INET)
		return spx_ip4(spx_load(address, sizeof(__be32)));
	return family == AF_INET6 ? spx_ip_load(address) : (struct spx_ip){};
}

/* Fails Linux's request from a notifier, if there is a reason to. */
static inline int spx_veto(struct netlink_ext_ack *extack, int err, const char *why)
{
	return why ? notifier_from_errno(spx_explain(extack, err, why)) : NOTIFY_DONE;
}

/* For what cannot be honoured, where Linux does not ask. */
#define spx_switch_warn(sw, format, ...) ({					\
	struct spx_device *__sdev = (sw)->sdev;					\
										\
	dev_warn_ratelimited(&__sdev->dev, "%s " format "\n",			\
			     spx_node_name(__sdev->node), ##__VA_ARGS__);	\
})

/* tree.c */
void *spx_tree_find(struct rb_root *tree, struct spx_ip address, int number);
void *spx_tree_get(struct rb_root *tree, struct spx_ip address, int number, size_t size, gfp_t gfp);
void spx_tree_delete(struct rb_root *tree, struct spx_key *key);
void spx_tree_clear(struct rb_root *tree);
void *spx_tree_next(struct rb_root *tree, struct spx_key *key);

/* In order. The body may delete @entry. */
#define spx_tree_for_each(entry, next, tree)					\
	for ((next) = spx_tree_next(tree, NULL);				\
	     ((entry) = (next)) && ((next) = spx_tree_next(tree, (void *)(entry)), true);)

/* main.c */
struct spx_swdev *spx_switch_in(const struct net *net);
struct spx_swdev *spx_netdev_switch(const struct net_device *netdev);

/* event.c */
void spx_events_open(struct spx_swdev *sw);
void spx_events_close(struct spx_swdev *sw);
void spx_events_flush(struct spx_swdev *sw);
void spx_events_lose(struct spx_swdev *sw);
void *spx_event_alloc(struct spx_swdev *sw, size_t size);
void spx_event_queue(struct spx_swdev *sw, struct spx_event *event);

/* router.c */
int spx_router_start(struct spx_swdev *sw, struct netlink_ext_ack *extack);
void spx_router_stop(struct spx_swdev *sw);
void spx_router_fail(struct spx_swdev *sw, const char *why);
void spx_router_follow_interfaces(struct spx_swdev *sw);
void spx_router_notify_priority(const struct net *net);
void spx_router_show_priority(struct spx_swdev *sw);

/* neighbour.c */
void spx_neighbours_init(struct spx_swdev *sw);
void spx_neighbours_stop(struct spx_swdev *sw);
void spx_neighbour_notify(struct neighbour *neighbour);
void spx_neighbour_resolve(struct spx_swdev *sw, unsigned int interface, struct spx_ip address);
void spx_neighbours_forget(struct spx_swdev *sw, unsigned int interface);
void spx_neighbours_replay(struct spx_swdev *sw);

#endif /* SPX_SWITCH_SWITCH_H */
