/* SPDX-License-Identifier: GPL-2.0 */
/* A Spectrum-4: its tables, its shared buffer and its queues. */
#ifndef SPX_MODEL_SWITCH_H
#define SPX_MODEL_SWITCH_H

#include "kernel/model/fib.h"
#include "kernel/model/port.h"

#define SPX_PORT_WORDS		(SPX_MAX_SWITCH_PORTS / 64)
/* A port's grade is the number of thresholds that its queues have reached. */
#define SPX_GRADES		4
#define SPX_GRADE_DEAD		SPX_GRADES

/* A routing table. */
struct spx_vrf {
	struct spx_entry entry;
	struct spx_fib fibs[2];	/* IPv4 and IPv6 */
	u32 id;
	u32 users;		/* interfaces */
};

struct spx_interface {
	struct spx_entry entry;
	struct spx_entry placed;	/* unless it is a port's own */
	struct spx_interface_config config;
	struct spx_vrf *vrf;
	u16 id;
};

struct spx_buffer_pool {
	struct spx_usage usage;
	u32 size;
	bool is_static;
};

struct spx_switch {
	struct spx_node node;
	u32 hash_seed;
	bool adaptive;
	bool updates_priority;
	bool divided;		/* its first pools are not simply the whole buffer */
	u32 buffer_cells;
	u32 used_cells;
	u32 grade_cells[SPX_GRADES - 1];
	struct spx_vrf main;
	struct spx_buffer_pool pools[__SPX_POOL_COUNT];
	u64 at_most[SPX_GRADES][SPX_PORT_WORDS];	/* the ports of a grade or better */

	struct spx_table vrfs;		/* the others */
	struct spx_table groups;
	struct spx_table resilient_groups;
	struct spx_table interfaces;
	struct spx_table placed_interfaces;
	struct spx_table neighbours;	/* but for each port's first */
	struct spx_table domains;
	struct spx_table bridge_ports;
	struct spx_table macs;
	u32 route_counts[2];
	bool sealed;			/* see spx_route_seal() */

	struct spx_switch_observer observer;
	u32 cpu_peaks[SPX_CLASSES];
	bool reported[__SPX_REASON_COUNT];
	u64 drops[__SPX_REASON_COUNT];
};

static inline struct spx_switch *spx_switch_of(const struct spx_node *node)
{
	return container_of((struct spx_node *)node, struct spx_switch, node);
}

static inline const struct spx_fabric_ops *spx_switch_ops(const struct spx_switch *sw)
{
	return sw->node.fabric->ops;
}

/* For the setters of forward.h. */
static inline int spx_need_switch(const struct spx_node *node, const char **why)
{
	if (node->kind == SPX_NODE_SWITCH)
		return 0;
	return spx_refuse(why, -EINVAL, "only a switch routes and bridges");
}

static inline u64 spx_attachment_key(struct spx_attachment at)
{
	return spx_mix((u64)at.port << 32 | at.tag);
}

static inline u64 spx_route_lookup(const struct spx_switch *sw, struct spx_fib *fib,
				   struct spx_ip address)
{
	if (unlikely(!fib->span_count))
		return spx_fib_walk(spx_switch_ops(sw), fib, spx_ip_number(address));
	return spx_fib_lookup(fib, address);
}

/* switch.c */
struct spx_node *spx_switch_alloc(struct spx_fabric *fabric);
void spx_switch_destroy(struct spx_switch *sw);
void spx_switch_configure(struct spx_switch *sw);
void spx_switch_carrier_changed(struct spx_port *port);
/* Sends the packet, or buffers it. Its @port is NULL if it comes from Linux or a mirror. */
void spx_switch_egress(struct spx_port *port, struct spx_packet *packet);
void spx_switch_transmit(struct spx_port *port, unsigned int class);
void spx_switch_flush(struct spx_port *port, unsigned int class, enum spx_reason reason);

/* buffer.c */
void spx_buffer_configure(struct spx_switch *sw);
/* Follows a change of the port's QoS. */
void spx_buffer_rebind(struct spx_port *port);
/* Charges a packet that is about to be queued, or says why it must be dropped. */
enum spx_reason spx_buffer_admit(struct spx_switch *sw, struct spx_port *out, unsigned int class,
				 const struct spx_packet *packet);
void spx_buffer_release(struct spx_switch *sw, struct spx_port *out, unsigned int class,
			const struct spx_packet *packet);
/* Ends the pause of the buffer of @priority, if that has emptied enough. */
void spx_buffer_resume(struct spx_switch *sw, struct spx_port *in, unsigned int priority);
void spx_buffer_pass_to_cpu(struct spx_port *in, unsigned int class,
			    const struct spx_packet *packet);

/* router.c and ingress.c */
void spx_switch_receive(struct spx_port *port, struct spx_packet *packet);
void spx_switch_send_frame(struct spx_port *port, struct spx_packet *packet);

/* trap.c: counts a drop, and may give its frame to the driver. */
void spx_switch_dropped(struct spx_port *port, struct spx_packet *packet, enum spx_reason reason);

/* route.c. The first gives NULL for a table that does not exist. */
struct spx_vrf *spx_vrf_find(struct spx_switch *sw, u32 id);
int spx_vrf_get(struct spx_switch *sw, u32 id, struct spx_vrf **vrf, const char **why);
void spx_vrf_put(struct spx_switch *sw, struct spx_vrf *vrf);

/* group.c */
struct spx_group *spx_group_get(struct spx_switch *sw, enum spx_route_action action,
				const struct spx_next_hop *hops, unsigned int count);
void spx_group_put(struct spx_switch *sw, struct spx_group *group);
struct spx_hop *spx_group_weighted(struct spx_group *group, u32 draw);
/* The hop to take in place of @drawn, which is dead or has a queue. NULL if all are dead. */
struct spx_hop *spx_group_divert(struct spx_switch *sw, struct spx_group *group,
				 struct spx_hop *drawn, u32 draw, bool adaptive);
/* For a group that is not direct. */
struct spx_hop *spx_group_hashed(struct spx_switch *sw, struct spx_group *group, u32 draw,
				 bool uses);

/* resilient.c */
struct spx_group *spx_resilient_find(struct spx_switch *sw, u32 id);

/* interface.c and neighbour.c */
struct spx_interface *spx_interface_find(struct spx_switch *sw, unsigned int id);
struct spx_interface *spx_interface_at(struct spx_switch *sw, struct spx_attachment at);
struct spx_neighbour *spx_neighbour_find(struct spx_switch *sw, unsigned int interface,
					 struct spx_ip address);

/* domain.c */
void spx_domains_destroy(struct spx_switch *sw);

#endif /* SPX_MODEL_SWITCH_H */
