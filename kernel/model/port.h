/* SPDX-License-Identifier: GPL-2.0 */
/* A port of a switch or NIC: egress queues, scheduler, PFC, and its half of the cable. */
#ifndef SPX_MODEL_PORT_H
#define SPX_MODEL_PORT_H

#include "kernel/model/fabric.h"

/* In a port's backlog, above the classes: a pause frame waits to be sent. */
#define SPX_PAUSE_DUE		BIT(SPX_CLASSES)
#define SPX_DWRR_QUANTUM	10240	/* at least a frame */
#define SPX_BYTE_TIME_SHIFT	16
/* By default the priority is DSCP / 8. */
#define SPX_PLAIN_DSCPS(priority)	(0xffULL << 8 * (priority))

struct spx_neighbour {
	struct spx_ip address;
	u64 mac;
	bool used;
};

/* One traffic class of a port, in both directions. */
struct spx_class {
	struct spx_fifo queue;
	u32 queue_cells;
	s32 deficit;
	u32 ingress_cells;	/* what came in here, and is in the shared buffer */
	u32 headroom_cells;	/* and what is in the port's headroom */
	u64 tx_bytes;
	u64 tx_packets;
	u64 rx_bytes;
	u64 rx_packets;
};

struct spx_port {
	/* Sending */
	struct spx_node *node;
	struct spx_port *peer;
	u64 free_at;
	u64 byte_time;
	u64 delay;		/* from the first bit out to the first bit in */
	u32 pipeline;		/* the far switch's, which runs while the bits come in */
	u32 peer_node;
	u16 peer_index;
	u16 index;
	u16 backlog;		/* the classes with something to send */
	u16 mtu;
	u8 paused;		/* the classes that the peer has paused */
	u8 grade;		/* for adaptive routing */
	bool odd_tx;		/* no carrier, an uplink or a tap */
	bool odd_rx;		/* no carrier, a lossy cable, a tap or a DSCP map */
	u32 cells;		/* in all queues */

	u64 mac;
	struct spx_neighbour neighbour;	/* the first; a cable rarely has more */
	u32 max_cells;
	u8 lossless;		/* the classes that pause and are paused */
	u8 pausing;		/* those that the peer is to hold back */
	u8 marked;		/* those that get ECN marks */
	u8 turn;		/* the round robin's class */
	u8 roce;		/* the classes that are lossless if PFC is on */
	u8 strict;
	bool carrier;
	bool plain_dscps;
	u32 alpha;		/* as @lossy_alpha, times 2^16 */
	u32 ecn_min;		/* as @ecn_max and @headroom, in cells */
	u32 ecn_max;

	struct spx_event transmit;
	u32 lossy_alpha;
	u32 headroom;
	bool enabled;
	bool tapped;
	bool uplink;
	bool uplink_carrier;
	u32 uplink_frames;	/* on their way in */
	u64 uplink_free_at;	/* of the cable's inbound half */
	u64 ecn_odds;

	struct spx_class classes[SPX_NO_CLASS + 1];

	struct spx_timer pause_refresh;
	struct spx_timer pause_expiry;
	u64 pausing_since;	/* these two as far as they are not yet counted */
	u64 paused_since;
	u8 announced;		/* the classes of the last pause frame sent */
	struct spx_neighbour *more_neighbours;
	u32 more_count;
	u32 more_capacity;
	u64 counters[__SPX_COUNTER_COUNT];	/* those that are not above */
	u64 class_counters[SPX_NO_CLASS + 1][SPX_CLASS_TX_BYTES];
	u64 params[SPX_PARAM_ECN_PROB + 1];
};

void spx_port_init(struct spx_port *port, struct spx_node *node, unsigned int index);
void spx_port_destroy(struct spx_port *port);
void spx_port_restart(struct spx_port *port);
/* Derives the working values of the port and its peer from their parameters. */
void spx_link_configure(struct spx_port *port);
unsigned int spx_port_arbitrate(struct spx_port *port, unsigned int ready);
/* The slow paths, for @odd_tx and @odd_rx. False if they have taken the packet. */
bool spx_port_leaving(struct spx_port *port, struct spx_packet *packet);
bool spx_port_arriving(struct spx_port *port, struct spx_packet *packet);
unsigned int spx_port_map_dscp(const struct spx_port *port, unsigned int dscp);
void spx_port_drop(struct spx_port *port, struct spx_packet *packet);

void spx_pfc_init(struct spx_port *port);
void spx_pfc_reset(struct spx_port *port);
u32 spx_pfc_headroom(const struct spx_port *port);
/* Has the peer hold back just these classes. */
void spx_pfc_request(struct spx_port *port, unsigned int classes);
void spx_pfc_obey(struct spx_port *port, unsigned int classes);
void spx_pfc_send(struct spx_port *port);
void spx_pfc_receive(struct spx_port *port, struct spx_packet *packet);

static inline bool spx_port_cabled(const struct spx_port *port)
{
	return port->peer || port->uplink;
}

/* The priority, which is also the traffic class. */
static inline unsigned int spx_port_classify(const struct spx_port *port, u8 tos)
{
	return likely(port->plain_dscps) ? tos >> 5 : spx_port_map_dscp(port, tos >> 2);
}

static inline u64 spx_port_wire_time(const struct spx_port *port, u32 frame_bytes)
{
	return ((frame_bytes + SPX_FRAME_GAP) * port->byte_time) >> SPX_BYTE_TIME_SHIFT;
}

/* A frame lasts under a millisecond, so a time from before the clock wrapped does not count. */
static inline bool spx_port_busy(const struct spx_port *port, u64 now)
{
	return port->free_at - now - 1 < SPX_MS;
}

static inline unsigned int spx_port_ready(const struct spx_port *port)
{
	return port->backlog & ~(unsigned int)port->paused;
}

/* Whether a packet of @class would be the next to leave, and right now. */
static inline bool spx_port_clear(const struct spx_port *port, unsigned int class, u64 now)
{
	return !spx_port_ready(port) && !(port->paused & BIT(class)) && !spx_port_busy(port, now);
}

/* Makes sure that the port looks at its backlog as soon as it is free. */
static inline void spx_port_wake_at(struct spx_wheel *wheel, struct spx_port *port, u64 time)
{
	if (!port->transmit.link && spx_port_ready(port))
		spx_wheel_add(wheel, &port->transmit,
			      spx_port_busy(port, time) ? port->free_at : time);
}

static inline void spx_port_wake(struct spx_wheel *wheel, struct spx_port *port)
{
	spx_port_wake_at(wheel, port, wheel->now);
}

static inline unsigned int spx_port_pick(struct spx_port *port, unsigned int ready)
{
	if (likely(!(ready & (ready - 1))))
		return spx_lowest_bit(ready);
	return spx_port_arbitrate(port, ready);
}

static inline void spx_port_charge(struct spx_class *class, const struct spx_packet *packet)
{
	if (class->deficit > 0)
		class->deficit -= packet->length;
}

static inline void spx_port_enqueue(struct spx_port *port, struct spx_packet *packet)
{
	unsigned int class = packet->class;
	u32 cells = spx_cells(packet->length);

	spx_fifo_push(&port->classes[class].queue, packet);
	port->classes[class].queue_cells += cells;
	port->backlog |= BIT(class);
	port->cells += cells;
	if (port->cells > port->max_cells)
		port->max_cells = port->cells;
}

/* Leaves the backlog bit to the caller: a NIC has more to send than its queues hold. */
static inline struct spx_packet *spx_port_dequeue(struct spx_port *port, struct spx_class *class)
{
	struct spx_packet *packet = spx_fifo_pop(&class->queue);

	if (packet) {
		class->queue_cells -= spx_cells(packet->length);
		port->cells -= spx_cells(packet->length);
	}
	return packet;
}

static inline void spx_port_count_tx(struct spx_port *port, const struct spx_packet *packet)
{
	port->classes[packet->class].tx_bytes += packet->length;
	port->classes[packet->class].tx_packets++;
}

/* Puts a packet on the wire of a free port. Its next event is at the far end. */
static inline void spx_port_send(struct spx_wheel *wheel, struct spx_port *port,
				 struct spx_packet *packet)
{
	u64 wire_time = spx_port_wire_time(port, packet->length);

	port->free_at = wheel->now + wire_time;
	if (unlikely(port->odd_tx) && !spx_port_leaving(port, packet))
		return;
	spx_port_count_tx(port, packet);
	packet->port = port->peer;
	packet->event.node = port->peer_node;
	packet->event.order = SPX_ORDER_ARRIVAL + port->peer_index;
	spx_wheel_add(wheel, &packet->event,
		      wheel->now + port->delay + spx_max(wire_time, port->pipeline));
}

#endif /* SPX_MODEL_PORT_H */
