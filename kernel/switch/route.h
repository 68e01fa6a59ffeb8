/* SPDX-License-Identifier: GPL-2.0 */
/* Routes and next hops, in a form that both IP versions share. */
#ifndef SPX_SWITCH_ROUTE_H
#define SPX_SWITCH_ROUTE_H

#include <net/fib_notifier.h>
#include <net/ip6_fib.h>
#include <net/ip_fib.h>
#include <net/nexthop.h>

#include "kernel/switch/switch.h"

/* A next hop as Linux has it. Which interface that is can change. */
struct spx_fib_hop {
	struct spx_ip gateway;
	int ifindex;
	u32 id;				/* of its object, if Linux tells it */
	u16 weight;
	bool blackhole;
	bool encapsulated;
};

/* Where a route or a next-hop object leads. */
struct spx_paths {
	struct spx_fib_hop *hops;		/* with room for all, or NULL to only count them */
	unsigned int count;
	bool inside;			/* there is one over the switch's own devices */
	bool elsewhere;			/* there is one over another device */
	bool stacked;			/* there is one that is not over a port itself */
	bool encapsulated;
	bool no_carrier;		/* Linux may be using another route instead */
};

/* A copy of a next-hop object, because Linux tells of a change before it makes it. */
struct spx_object {
	struct spx_paths paths;
	bool resilient;			/* its hops are its buckets */
	bool offloaded;
	struct xarray packets;		/* by member's id; counted, and not yet reported */
	struct spx_fib_hop hops[];
};

/* One of Linux's tables. The main one includes the local one. */
struct spx_fib_table {
	u32 id;
	u32 number;			/* in the model */
	u32 pass;			/* the last in which an interface was bound to it */
	struct rb_root prefixes;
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
	atomic_t *count;		/* that it is part of, if any */
	struct spx_ip prefix;
	unsigned int length;
	u32 table;
	u8 type;			/* RTN_* */
	u32 object;			/* the id of its next-hop object, or 0 */
	const char *refusal;		/* why the model cannot match packets as it does */
	unsigned int hop_count;		/* if it has no object */
	bool stacked;			/* depends on more interfaces than the ports' own */

	struct fib_rt_info ipv4;
	unsigned int sibling_count;
	struct fib6_info *ipv6[];	/* Linux has one for each hop */
};

struct spx_family {
	bool ipv6;
	/* Only for a route without an object. */
	void (*read_paths)(const struct spx_fib_route *route, struct spx_paths *paths);
	void (*report)(struct spx_swdev *sw, struct spx_fib_route *route,
		       struct spx_route_flags flags);
	/* Optional. Takes @deleted's hops out of @route, and returns whether some remain. */
	bool (*subtract)(struct spx_fib_route *route, const struct spx_fib_route *deleted);
	/* Optional. Whether Linux would heed a veto, where its notifier has an extack. */
	bool (*may_veto)(struct spx_swdev *sw, const struct spx_fib_route *route);
	void (*release)(struct spx_fib_route *route);
};

/* Linux looks in the default table after the main one. The model traps such packets. */
static inline bool spx_table_is_offloaded(u32 table)
{
	return table != RT_TABLE_DEFAULT;
}

/* table.c */
struct spx_fib_table *spx_table_get(struct spx_swdev *sw, u32 id);
void spx_table_put(struct spx_swdev *sw, struct spx_fib_table *table);
int spx_table_bind(struct spx_swdev *sw, u32 id);
void spx_tables_sweep(struct spx_swdev *sw);
void spx_tables_init(struct spx_swdev *sw);
void spx_tables_free(struct spx_swdev *sw);

/* route.c */
int spx_route_notify(struct spx_swdev *sw, struct spx_fib_route *route, bool deleted,
		     struct netlink_ext_ack *extack);
void spx_routes_prune(struct spx_swdev *sw);
void spx_routes_update(struct spx_swdev *sw,
		       bool (*match)(const struct spx_fib_route *route, const void *data),
		       const void *data);
void spx_routes_forget(struct spx_swdev *sw);

/* route4.c and route6.c */
int spx_route4_notify(struct spx_swdev *sw, unsigned long type, struct fib_notifier_info *info);
int spx_route6_notify(struct spx_swdev *sw, unsigned long type, struct fib_notifier_info *info);

/* next_hop.c */
void spx_paths_add_common(struct spx_paths *paths, const struct fib_nh_common *hop);
void spx_paths_add_single(struct spx_paths *paths, const struct nh_notifier_single_info *hop,
			  unsigned int weight);
const char *spx_paths_refusal(const struct spx_paths *paths);
bool spx_hop_translate(struct spx_swdev *sw, const struct spx_fib_hop *hop,
		       struct spx_next_hop *to);
struct spx_next_hop *spx_paths_translate(struct spx_swdev *sw, const struct spx_paths *paths,
					 bool *offloaded);

/* object.c */
void spx_objects_follow_interfaces(struct spx_swdev *sw);
int spx_objects_start(struct spx_swdev *sw, struct netlink_ext_ack *extack);
void spx_objects_stop(struct spx_swdev *sw);

#endif /* SPX_SWITCH_ROUTE_H */
