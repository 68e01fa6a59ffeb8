/* SPDX-License-Identifier: GPL-2.0 */
/* A Spectrum-4: router, shared buffer and adaptive routing. */
#ifndef SPX_MODEL_SWITCH_H
#define SPX_MODEL_SWITCH_H

#include "kernel/model/port.h"
#include "kernel/model/table.h"

#define SPX_PORT_WORDS		(SPX_MAX_SWITCH_PORTS / 64)
/* A port's grade is the number of thresholds that its queues have reached. */
#define SPX_GRADES		4
#define SPX_GRADE_DEAD		SPX_GRADES

struct spx_hop {
	struct spx_ip gateway;
	u16 port;
	u16 weight;
	u32 running_total;	/* of the weights, through this hop */
	u32 as_wide;		/* where in @ports the hops with no less weight are */
};

/* Where a route leads. Routes that agree share one. */
struct spx_group {
	struct spx_entry entry;
	u32 users;
	u32 total_weight;
	u16 count;
	u8 action;
	bool uniform;
	u64 *ports;		/* bitmaps, one per weight; NULL if a port repeats */
	struct spx_hop hops[];	/* by port */
};

struct spx_route {
	spx_u128 first;
	spx_u128 last;
	struct spx_group *group;
};

/* The routes are flattened into address ranges, for a short binary search. */
struct spx_fib {
	spx_u128 *starts;
	struct spx_group **targets;	/* NULL where there is no route */
	u32 range_count;		/* 0 after a change */
	u32 route_count;
	bool wide;			/* some range starts beyond 2^64 */
	struct spx_route *routes;	/* by first address, then the widest first */
	u32 route_capacity;
	u32 start_capacity;
	u32 target_capacity;
};

struct spx_switch {
	struct spx_node node;
	u32 hash_seed;
	bool adaptive;
	u32 buffer_cells;
	u32 used_cells;
	u32 grade_cells[SPX_GRADES - 1];
	struct spx_fib fibs[2];	/* IPv4 and IPv6 */
	struct spx_table groups;
	u64 at_most[SPX_GRADES][SPX_PORT_WORDS];	/* the ports of a grade or better */
};

static inline struct spx_switch *spx_switch_of(struct spx_node *node)
{
	return container_of(node, struct spx_switch, node);
}

struct spx_node *spx_switch_alloc(struct spx_fabric *fabric);
void spx_switch_destroy(struct spx_switch *sw);
void spx_switch_configure(struct spx_switch *sw);
void spx_switch_carrier_changed(struct spx_port *port);
void spx_switch_receive(struct spx_port *port, struct spx_packet *packet);
/* Sends the packet, or buffers it. Its @port is NULL if it comes from Linux. */
void spx_switch_egress(struct spx_port *port, struct spx_packet *packet);
void spx_switch_transmit(struct spx_port *port, unsigned int class);

void spx_fib_flatten(struct spx_fib *fib);

struct spx_group *spx_group_get(struct spx_switch *sw, enum spx_route_action action,
				const struct spx_next_hop *hops, unsigned int count);
void spx_group_put(struct spx_switch *sw, struct spx_group *group);
const struct spx_hop *spx_group_weighted(const struct spx_group *group, u32 draw);
/* The hop to take in place of @drawn, which is dead or has a queue. NULL if all are dead. */
const struct spx_hop *spx_group_divert(struct spx_switch *sw, const struct spx_group *group,
				       const struct spx_hop *drawn, u32 draw, bool adaptive);

struct spx_neighbour *spx_neighbour_find(struct spx_port *port, struct spx_ip address);

static inline spx_u128 spx_ip_number(struct spx_ip ip)
{
	return (spx_u128)ip.high << 64 | ip.low;
}

static inline const struct spx_group *spx_fib_lookup(struct spx_fib *fib, struct spx_ip ip)
{
	const spx_u128 *start = fib->starts;
	u32 count;

	if (unlikely(!fib->range_count)) {
		if (!fib->route_count)
			return NULL;
		spx_fib_flatten(fib);
	}
	if (likely(!fib->wide && !ip.high))
		for (count = fib->range_count; count > 1; count -= count / 2)
			start += (u64)start[count / 2] <= ip.low ? count / 2 : 0;
	else
		for (count = fib->range_count; count > 1; count -= count / 2)
			start += start[count / 2] <= spx_ip_number(ip) ? count / 2 : 0;
	return fib->targets[start - fib->starts];
}

#endif /* SPX_MODEL_SWITCH_H */
