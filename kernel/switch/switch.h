/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The switch driver. Linux is the control plane: notifiers turn its changes
 * into events, and the engine applies those to the model, in order, with the
 * fabric's lock held. That lock guards all state here that names no other.
 */
#ifndef SPX_SWITCH_SWITCH_H
#define SPX_SWITCH_SWITCH_H

#include <linux/notifier.h>
#include <linux/xarray.h>

#include "kernel/core/core.h"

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
	struct xarray prefixes;
	int main_rules;			/* policy rules that send all to the main table */
	int custom_rules;		/* those that the model cannot follow */
	bool failed;			/* for good: Linux does all the routing */
};

struct spx_neighbours {
	struct xarray ageing;		/* those in the model that Linux could forget */
	struct delayed_work keep_alive;
};

struct spx_switch {
	struct spx_device *sdev;
	struct spx_events events;
	struct spx_router router;
	struct spx_neighbours neighbours;
	struct net_device *ports[];
};

/* The start of a change that waits for the engine. */
struct spx_event {
	struct list_head entry;
	void (*apply)(struct spx_switch *sw, struct spx_event *event);
	/* Optional. Drops the event's references, whether it was applied or not. */
	void (*release)(struct spx_event *event);
};

/* main.c */
struct spx_switch *spx_switch_of(const struct net_device *netdev);

/* event.c */
void spx_events_init(struct spx_switch *sw);
void spx_events_close(struct spx_switch *sw);
void spx_events_flush(struct spx_switch *sw);
void *spx_event_alloc(struct spx_switch *sw, size_t size);
void spx_event_queue(struct spx_switch *sw, struct spx_event *event);

/* router.c */
int spx_router_start(struct spx_switch *sw, struct netlink_ext_ack *extack);
void spx_router_stop(struct spx_switch *sw);
void spx_router_fail(struct spx_switch *sw, const char *why);

static inline bool spx_router_offloads(const struct spx_router *router)
{
	return !router->failed && router->main_rules > 0 && !router->custom_rules;
}

/* route4.c */
struct fib_notifier_info;
void spx_route4_notify(struct spx_switch *sw, unsigned long type, struct fib_notifier_info *info);
void spx_route4_update_all(struct spx_switch *sw);
void spx_route4_forget_all(struct spx_switch *sw);

/* neighbour.c */
int spx_neighbour_notifier_register(void);
void spx_neighbour_notifier_unregister(void);
void spx_neighbours_init(struct spx_switch *sw);
void spx_neighbours_stop(struct spx_switch *sw);
void spx_neighbour_resolve(struct net_device *netdev, __be32 address);

#endif /* SPX_SWITCH_SWITCH_H */
