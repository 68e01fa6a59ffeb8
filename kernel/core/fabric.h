/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of spx_core.ko.
 *
 * Lock order: a fabric's @nodes_lock, a switch's devlink lock, RTNL, the list of
 * fabrics, the fabric's @lock, its @work_lock.
 */
#ifndef SPX_CORE_FABRIC_H
#define SPX_CORE_FABRIC_H

#include <linux/hrtimer.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "kernel/core/core.h"

#define SPX_PASS_EVENTS		128
#define SPX_NEVER		U64_MAX		/* as a delay */

struct spx_core {
	struct mutex lock;		/* the model, and all below that names no other */
	struct spx_fabric *fabric;

	u64 wall;			/* when the last pass began, in ns */
	u64 clock;			/* the fabric time that it reached */
	u64 timer_due;			/* on the wall clock */
	u64 stalled_until;		/* on the wall clock: a capture's reader is waited for */
	unsigned int alloc_scope;	/* the lock's holder's, to restore */
	bool wanted;			/* a pass is due; lockless, see spx_thread_wake() */

	spinlock_t work_lock;		/* these two lists */
	struct list_head queued;
	struct list_head deferred;

	struct task_struct *thread;
	bool resting;			/* the thread's own; others read it as a hint */
	wait_queue_head_t thread_wait;
	struct hrtimer timer;

	struct spx_pace *pace;		/* while programs run on the fabric's time */
	u64 pace_key;			/* that admits them */
	u64 pace_key_expiry;		/* on the wall clock; counts only without @pace */
	u32 slowdown;			/* of their CPU time */

	struct sock *holder;		/* the netlink socket that owns the hold */
	u32 holder_portid;		/* its address, or 0 */
	bool held;			/* the clock stands at its hold */
	wait_queue_head_t held_wait;

	struct xarray captures;		/* by their sockets' port ids */
	unsigned int capture_count;
	unsigned long capture_news;	/* changes when a reader should look again */
	wait_queue_head_t capture_wait;

	struct xarray watchers;		/* by their sockets' port ids */
	struct delayed_work news;	/* multicasts the events that have changed */
	u64 born;			/* on the wall clock */

	struct mutex nodes_lock;	/* adding and removing nodes, ports and links; syncing */
	struct xarray devices;		/* by node index; written under both mutexes */
	bool dead;			/* being deleted: requests fail */

	struct spx_params params;	/* see spx_core_params() */

	struct kref kref;
	u32 id;
	char name[SPX_NAME_SIZE];
	char note[SPX_NOTE_SIZE];
};

/* engine.c */
int spx_core_start(struct spx_core *core);
void spx_core_stop(struct spx_core *core);
/* Has the thread make a pass. For any context. */
void spx_engine_request(struct spx_core *core);
/* As spx_core_unlock(), but first runs the engine for a bounded time. */
void spx_core_run_and_unlock(struct spx_core *core);

/* fabric.c. The two lookups take a reference. */
int spx_core_create(const char *name, const char *note, struct netlink_ext_ack *extack);
int spx_core_delete(struct spx_core *core);
struct spx_core *spx_core_find(const char *name);
struct spx_core *spx_core_from(unsigned long id);
void spx_core_put(struct spx_core *core);
/* These two need the lock. */
int spx_core_hold(struct spx_core *core, struct sock *sk, u32 portid, u64 time,
		  struct netlink_ext_ack *extack);
int spx_core_release(struct spx_core *core, struct sock *sk, struct netlink_ext_ack *extack);
void spx_cores_forget_socket(u32 portid);

/* capture.c */
void spx_capture_frame(struct spx_core *core, struct spx_port *port, const u8 *bytes,
		       unsigned int length);
void spx_captures_end(struct spx_core *core, const struct spx_node *node);
void spx_capture_end_orphan(struct spx_core *core, u32 portid);

/* nl_event.c */
void spx_events_start(struct spx_core *core);
void spx_events_stop(struct spx_core *core);

/* nl_watch.c */
void spx_watchers_end(struct spx_core *core);
void spx_watcher_end_orphan(struct spx_core *core, u32 portid);

/* bus.c */
int spx_bus_register(void);
void spx_bus_unregister(void);
/* These need @nodes_lock. */
int spx_device_add(struct spx_core *core, const char *name, enum spx_node_kind kind,
		   enum spx_switch_model model, unsigned int ports, struct net *net,
		   struct netlink_ext_ack *extack);
int spx_device_remove(struct spx_device *sdev, struct netlink_ext_ack *extack);
void spx_devices_remove_all(struct spx_core *core);
int spx_devices_sync(struct spx_core *core);

/* netlink.c */
int spx_netlink_register(void);
void spx_netlink_unregister(void);

#endif /* SPX_CORE_FABRIC_H */
