/* SPDX-License-Identifier: GPL-2.0 */
/* Routes and next hops, in a form that both IP versions share. */
#ifndef SPX_SWITCH_ROUTE_H
#define SPX_SWITCH_ROUTE_H

#include <net/fib_notifier.h>
#include <net/ip6_fib.h>
#include <net/ip_fib.h>

#include "kernel/switch/switch.h"

/* Where a route or a next-hop object leads. */
struct spx_paths {
	struct spx_next_hop *hops;	/* with room for all, or NULL to only count them */
	unsigned int count;		/* over the switch's ports */
	bool elsewhere;			/* there is one over another device */
	bool encapsulated;
	bool blackhole;
	bool no_carrier;		/* Linux may be using another route instead */
};

/* The flags that `ip route` shows. */
struct spx_route_flags {
	bool offload;
	bool trap;
	bool failed;
};

/* Linux's best route of a prefix in one table, with references to what it is made of. */
struct spx_fib_route {
	const struct spx_family *family;
	struct spx_ip prefix;
	unsigned int length;
	u32 table;
	u32 metric;
	u8 type;			/* RTN_* */
	u32 object;			/* the id of its next-hop object, or 0 */
	const char *refusal;		/* why the model cannot match packets as it does */
	unsigned int hop_count;		/* if it has no object */

	struct fib_rt_info ipv4;
	unsigned int sibling_count;
	struct fib6_info *ipv6[];	/* Linux has one for each hop */
};

struct spx_family {
	bool ipv6;
	/* Only for a route without an object. */
	void (*read_paths)(struct spx_switch *sw, const struct spx_fib_route *route,
			   struct spx_paths *paths);
	void (*report)(struct spx_switch *sw, struct spx_fib_route *route,
		       struct spx_route_flags flags);
	/* Optional. Takes @deleted's hops out of @route, and returns whether some remain. */
	bool (*subtract)(struct spx_fib_route *route, const struct spx_fib_route *deleted);
	void (*release)(struct spx_fib_route *route);
};

/* Only the main and local tables matter, because other rules are refused. */
static inline bool spx_table_is_offloaded(u32 table)
{
	return table == RT_TABLE_MAIN || table == RT_TABLE_LOCAL;
}

/* Fails Linux's request from a notifier. */
static inline int spx_veto(struct netlink_ext_ack *extack, const char *why)
{
	if (extack)
		extack->_msg = why;
	return notifier_from_errno(-EOPNOTSUPP);
}

/* route.c */
int spx_route_notify(struct spx_switch *sw, struct spx_fib_route *route, bool deleted,
		     struct netlink_ext_ack *extack);
void spx_routes_update(struct spx_switch *sw,
		       bool (*match)(const struct spx_fib_route *route, const void *data),
		       const void *data);
void spx_routes_forget(struct spx_switch *sw);

/* route4.c and route6.c */
int spx_route4_notify(struct spx_switch *sw, unsigned long type, struct fib_notifier_info *info);
int spx_route6_notify(struct spx_switch *sw, unsigned long type, struct fib_notifier_info *info);

/* next_hop.c */
void spx_paths_add_common(struct spx_switch *sw, struct spx_paths *paths,
			  const struct fib_nh_common *hop);
const char *spx_paths_refusal(const struct spx_paths *paths);
const struct spx_paths *spx_object_paths(struct spx_switch *sw, u32 id);
int spx_objects_start(struct spx_switch *sw, struct netlink_ext_ack *extack);
void spx_objects_stop(struct spx_switch *sw);

#endif /* SPX_SWITCH_ROUTE_H */
