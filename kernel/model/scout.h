/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scout is a packet that asks the way. It goes through a switch's own pipeline
 * while the clock stands, and is caught where it would be queued or dropped. It is
 * never counted, policed, mirrored or learned from.
 */
#ifndef SPX_MODEL_SCOUT_H
#define SPX_MODEL_SCOUT_H

#include "kernel/model/switch.h"

/* Of routes in one switch: out of a tunnel, and into another */
#define SPX_SCOUT_CHOICES	3

/* Which next hop to take at each route that it meets, for trying them all */
struct spx_choices {
	u16 picks[SPX_SCOUT_CHOICES];
	u16 counts[SPX_SCOUT_CHOICES];
	u8 made;
	u64 first_route;	/* names that route and what was sent to it; 0 if it met none */
};

struct spx_scout {
	struct spx_choices *choices;	/* NULL: it fares as any packet would */
	struct spx_node *goal;
	u64 latency;			/* of a probe, so far */

	/* What became of it in the last switch */
	struct spx_port *port;		/* that it leaves by, or is dropped at */
	struct spx_packet *packet;	/* NULL if dropped */
	enum spx_reason reason;
};

/* port.c: false if a NIC's access list has taken the packet. */
bool spx_nic_passes(struct spx_port *port, bool egress, struct spx_packet *packet);

/* For the pipeline. The first takes the packet over. */
void spx_scout_leaves(struct spx_port *port, struct spx_packet *packet);
void spx_scout_dropped(struct spx_port *port, enum spx_reason reason);
/* NULL if all are dead. */
struct spx_hop *spx_scout_choose(struct spx_switch *sw, struct spx_group *group,
				 const struct spx_packet *packet);
/* The same for a lone hop: false if it is dead. */
bool spx_scout_follow(struct spx_switch *sw, u64 target, const struct spx_packet *packet);

static inline bool spx_scout_chooses(const struct spx_switch *sw, const struct spx_packet *packet)
{
	return spx_packet_is_scout(packet) && sw->node.fabric->observer.scout->choices;
}

/* An RDMA WRITE as @probe describes it, which is valid; NULL if out of memory. */
struct spx_packet *spx_scout_new(struct spx_fabric *fabric, const struct spx_target *probe);
/*
 * Takes @packet over the cable of @from, and through the switch there. If a host is
 * there and takes it, the scout has no @port, no @packet and no @reason.
 */
void spx_scout_advance(struct spx_scout *scout, struct spx_port *from, struct spx_packet *packet);

#endif /* SPX_MODEL_SCOUT_H */
