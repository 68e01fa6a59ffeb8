/* SPDX-License-Identifier: GPL-2.0 */
/* A port of a switch or NIC: egress queues, scheduler, PFC, and its half of the cable. */
#ifndef SPX_MODEL_PORT_H
#define SPX_MODEL_PORT_H

#include "kernel/model/fabric.h"

/* In a port's backlog, above the classes: a pause frame waits to be sent. */
#define SPX_PAUSE_DUE		BIT(SPX_CLASSES)
#define SPX_ALL_CLASSES		0xff
#define SPX_BYTE_TIME_SHIFT	16

struct spx_neighbour {
	struct spx_ip address;
	u64 mac : 48;
	u64 used : 1;
};

/* The queue of a traffic class, and all else of the priority with the same number. */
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
	u32 queue_peak;
	u32 buffer_peak;	/* of the ingress buffer with this number */
};

struct spx_usage {
	u32 cells;
	u32 peak;
};

struct spx_shaper {
	u64 paid_until[SPX_CLASSES + 1];	/* as the rates of struct spx_qos */
	struct spx_timer timer;
	u8 throttled;		/* classes */
};

struct spx_watchdog {
	struct spx_timer timer;
	u8 polls[SPX_CLASSES];
	/* Priorities. Since the last poll: paused throughout, and paused at all. */
	u8 unbroken;
	u8 heard;
	u8 stormed;
};

enum spx_tally {
	SPX_TALLY_TIME,		/* a switch's waits, or a NIC's latencies */
	SPX_TALLY_DEPTH,
	SPX_TALLIES
};

/* Simultaneous ones fire in this order, but all loopbacks first, and before any QP's. */
enum spx_port_timer {
	SPX_TIMER_LOOPBACK,
	SPX_TIMER_PAUSE_REFRESH,
	SPX_TIMER_PAUSE_EXPIRY,
	SPX_TIMER_SHAPER,
	SPX_TIMER_WATCHDOG,
	SPX_PORT_TIMERS
};

/* What most ports of a large fabric never need. Without it, all of this reads as zero. */
struct spx_port_extra {
	struct spx_port *port;
	struct spx_acl *acls[2];		/* ingress and egress */
	struct spx_interface *interface;	/* its own, if that is set */
	struct spx_bridge_port *whole;		/* attached at no VLAN */
	struct spx_bridge_port *native;		/* the PVID */
	bool filters_vlans;

	bool uplink_carrier;
	u32 uplink_frames;	/* on their way in */
	u64 uplink_free_at;	/* of the cable's inbound half */

	/* But for those that are in the port itself */
	struct spx_class classes[SPX_NO_CLASS + 1];
	struct spx_usage pools[SPX_POOL_FLOOD + 1];
	struct spx_usage flooded[SPX_CLASSES];	/* of each queue's cells */

	struct spx_fifo looped;
	struct spx_timer loopback;
	struct spx_timer pause_refresh;
	struct spx_timer pause_expiry;
	u64 pausing_since;	/* these two as far as they are not yet counted */
	u64 paused_since;
	u8 announced;		/* the priorities of the last pause frame sent */
	struct spx_shaper shaper;
	struct spx_watchdog watchdog;

	u64 counters[__SPX_COUNTER_COUNT];	/* those that are not in a class */
	u64 class_counters[SPX_NO_CLASS + 1][SPX_CLASS_TX_BYTES];
	u64 *drops;				/* by reason, from the first drop on */
	u64 carrier_losses;
	u64 path_failures;
	u64 overflows[SPX_BUCKETS][SPX_TALLIES];	/* of the port's @buckets */
};

struct spx_port {
	struct spx_node *node;
	struct spx_port *peer;
	/* Its half of the cable. Without a peer, that is the half that leads to itself. */
	struct spx_inbox *far_inbox;
	struct spx_packet *last;
	u64 free_at;
	u64 byte_time;
	u64 delay;		/* from the first bit out to the first bit in */
	u32 pipeline;		/* the far switch's, which runs while the bits come in */
	u16 far_index;
	u16 index;

	struct spx_qos *qos;
	u64 mac;
	struct spx_neighbour neighbour;	/* the first */
	u32 cells;		/* in all queues */
	u32 max_cells;
	u16 backlog;		/* the classes with something to send */
	u16 mtu;
	u8 blocked;		/* the classes that are paused, stormed or throttled */
	u8 grade;		/* for adaptive routing */
	u8 pausing;		/* the priorities that the peer is to hold back */
	u8 paused;		/* and those that it has paused */
	u8 turn;		/* the round robin's class */
	bool awake;		/* it has a transmission in the node's inbox */
	bool carrier;
	bool odd_tx;		/* these need the slow paths: see spx_port_review() */
	bool odd_rx;
	bool odd_switching;
	bool plain;		/* it has a carrier, and its @qos is plain */
	bool uplink;

	struct spx_class data;
	struct spx_usage ingress_pool;
	struct spx_usage egress_pool;
	/* A switch counts only the packets that waited. The others belong in the first bucket. */
	u64 sums[SPX_TALLIES];
	u16 buckets[SPX_BUCKETS][SPX_TALLIES];

	const struct spx_port_extra *extra;	/* to write to it, see spx_port_extra() */
	u64 old_bytes;				/* those sent that are not recent */
	struct spx_qos *next_qos;		/* while parameters are being set */
	u32 headroom;		/* in cells, of a buffer that has no size of its own */
	u32 chosen;		/* what was set on it while it was spare: see settings.c */
	struct spx_class control;
	u64 rate_cuts;
	u32 params[SPX_PARAM_MTU + 1];		/* the rest are in @qos */
	u8 parts;		/* as from spx_port_parts() */
	bool spare;
	bool enabled;
	bool tapped;
};

/* Four cache lines serve a port with short queues of RoCE. */
#define SPX_PORT_HOT_BYTES	256
static_assert(sizeof(struct spx_port) == 448);

extern const struct spx_port_extra spx_no_extra;

/* For all the node's @slots. False if out of memory. */
bool spx_ports_alloc(struct spx_node *node);
struct spx_port_extra *spx_port_add_extra(struct spx_port *port);
void spx_port_timer_init(struct spx_port *port, struct spx_timer *timer, enum spx_port_timer which,
			 void (*fire)(struct spx_timer *timer));
void spx_port_init(struct spx_port *port, struct spx_node *node, unsigned int index);
void spx_port_destroy(struct spx_port *port);
void spx_port_restart(struct spx_port *port);
/* Derives the working values of the port and its peer from their parameters. */
void spx_link_configure(struct spx_port *port);
/* Decides which of the slow paths the port needs. */
void spx_port_review(struct spx_port *port);
/* Follows a change of what is paused, stormed or throttled. */
void spx_port_reblock(struct spx_port *port);
unsigned int spx_port_arbitrate(struct spx_port *port, unsigned int ready);
/* The slow paths, for @odd_tx and @odd_rx. False if they have taken the packet. */
bool spx_port_leaving(struct spx_port *port, struct spx_packet *packet);
bool spx_port_arriving(struct spx_port *port, struct spx_packet *packet);
/* Every drop is counted here. The second also frees the packet. */
void spx_port_count_drop(struct spx_port *port, const struct spx_packet *packet,
			 enum spx_reason reason);
void spx_port_drop(struct spx_port *port, struct spx_packet *packet, enum spx_reason reason);

void spx_loopback_init(struct spx_port_extra *extra);

void spx_pfc_init(struct spx_port_extra *extra);
void spx_pfc_reset(struct spx_port *port);
/* In cells: what `auto` comes to, and what the buffer of @priority has. */
u32 spx_pfc_headroom(const struct spx_port *port);
u32 spx_pfc_room(const struct spx_port *port, unsigned int priority);
/* Has the peer hold back just these priorities. */
void spx_pfc_request(struct spx_port *port, unsigned int priorities);
void spx_pfc_obey(struct spx_port *port, unsigned int priorities);
void spx_pfc_send(struct spx_port *port);
void spx_pfc_receive(struct spx_port *port, struct spx_packet *packet);

void spx_shaper_init(struct spx_port_extra *extra);
void spx_shaper_reset(struct spx_port *port);
void spx_shaper_charge(struct spx_port *port, const struct spx_packet *packet);

void spx_watchdog_init(struct spx_port_extra *extra);
void spx_watchdog_reset(struct spx_port *port);
/* Follows each pause frame, and each change of what is paused. */
void spx_watchdog_notice(struct spx_port *port);

#define spx_timer_port(timer, member)	(container_of(timer, struct spx_port_extra, member)->port)

static inline bool spx_port_has_extra(const struct spx_port *port)
{
	return port->extra != &spx_no_extra;
}

static inline struct spx_port_extra *spx_port_extra(struct spx_port *port)
{
	if (likely(spx_port_has_extra(port)))
		return (struct spx_port_extra *)port->extra;
	return spx_port_add_extra(port);
}

static inline const struct spx_class *spx_class_read(const struct spx_port *port,
						     unsigned int class)
{
	if (class == SPX_DATA_CLASS)
		return &port->data;
	return class == SPX_CONTROL_CLASS ? &port->control : &port->extra->classes[class];
}

static inline struct spx_class *spx_class_of(struct spx_port *port, unsigned int class)
{
	if (likely(class == SPX_DATA_CLASS))
		return &port->data;
	return class == SPX_CONTROL_CLASS ? &port->control : &spx_port_extra(port)->classes[class];
}

static inline struct spx_usage spx_pool_usage(const struct spx_port *port, unsigned int pool)
{
	if (pool == SPX_POOL_INGRESS)
		return port->ingress_pool;
	return pool == SPX_POOL_EGRESS ? port->egress_pool : port->extra->pools[pool];
}

static inline struct spx_usage *spx_pool_share(struct spx_port *port, unsigned int pool)
{
	if (likely(pool == SPX_POOL_INGRESS))
		return &port->ingress_pool;
	return likely(pool == SPX_POOL_EGRESS) ? &port->egress_pool :
						 &spx_port_extra(port)->pools[pool];
}

static inline void spx_port_count(struct spx_port *port, unsigned int class,
				  enum spx_class_counter id)
{
	spx_port_extra(port)->class_counters[class][id]++;
}

static __always_inline void spx_port_tally(struct spx_port *port, enum spx_tally tally, u64 value)
{
	u64 base = tally == SPX_TALLY_TIME ? SPX_TIME_BASE : SPX_DEPTH_BASE;
	u64 bucket = spx_highest_bit((value - !!value) / base * 2 + 1);

	bucket = spx_min(bucket, SPX_BUCKETS - 1);
	port->sums[tally] += tally == SPX_TALLY_TIME ? value / SPX_NS : value;
	if (unlikely(!++port->buckets[bucket][tally]))
		spx_port_extra(port)->overflows[bucket][tally]++;
}

/* The priority of RoCE. In a NIC, that is also its traffic class. */
static inline unsigned int spx_port_classify(const struct spx_port *port, u8 tos)
{
	return port->qos->priority_of[tos >> 2];
}

static inline unsigned int spx_port_priority(const struct spx_port *port,
					     const struct spx_packet *packet)
{
	if (likely(!(packet->flags & SPX_PKT_FRAMED)) ||
	    (port->qos->trusts_dscp && !(packet->flags & SPX_PKT_NOT_IP)))
		return spx_port_classify(port, packet->tos);
	return packet->tags ? packet->vlan >> SPX_PCP_SHIFT :
			      port->qos->params[SPX_PARAM_DEFAULT_PRIO];
}

/* @from has sent the packet, and is NULL beyond an uplink. */
static inline u64 spx_packet_src_mac(const struct spx_packet *packet, const struct spx_port *from)
{
	if (packet->flags & SPX_PKT_FRAMED)
		return packet->src_mac;
	return from ? from->mac : 0;
}

static inline void spx_port_frame_packet(const struct spx_port *from, struct spx_packet *packet)
{
	if (!(packet->flags & SPX_PKT_FRAMED))
		spx_packet_set_src_mac(packet, spx_packet_src_mac(packet, from));
}

/* A frame may be longer than the MTU by its header, a VLAN tag and the FCS. */
static inline bool spx_port_oversize(const struct spx_port *port, const struct spx_packet *packet)
{
	return packet->length > port->mtu + SPX_ETH_HEADER + SPX_TAG + SPX_FCS;
}

/* Counts a packet that has arrived. False if it had to be dropped. */
static inline bool spx_port_accept(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_class *class;

	if (unlikely(spx_port_oversize(port, packet))) {
		spx_port_drop(port, packet, SPX_REASON_OVERSIZE);
		return false;
	}
	class = spx_class_of(port, packet->class);
	class->rx_bytes += packet->length;
	class->rx_packets++;
	return true;
}

static inline u64 spx_port_wire_time(const struct spx_port *port, u32 frame_bytes)
{
	return ((frame_bytes + SPX_FRAME_GAP) * port->byte_time) >> SPX_BYTE_TIME_SHIFT;
}

/* From when a frame begins to leave until the far node has it */
static inline u64 spx_port_flight(const struct spx_port *port, u64 wire_time)
{
	return port->delay + spx_max(wire_time, port->pipeline);
}

/* No packet that the port sends has its next event sooner. */
static inline u64 spx_port_least_flight(const struct spx_port *port)
{
	return spx_port_flight(port, 0);
}

/* A frame lasts under a millisecond, so a time from before the clock wrapped does not count. */
static inline bool spx_port_busy(const struct spx_port *port, u64 now)
{
	return port->free_at - now - 1 < SPX_MS;
}

static inline unsigned int spx_port_ready(const struct spx_port *port)
{
	return port->backlog & ~(unsigned int)port->blocked;
}

/* Whether a packet of @class would be the next to leave, and right now. */
static inline bool spx_port_clear(const struct spx_port *port, unsigned int class, u64 now)
{
	return !spx_port_ready(port) && !(port->blocked & BIT(class)) && !spx_port_busy(port, now);
}

static inline u64 spx_port_free_from(const struct spx_port *port, u64 time)
{
	return spx_port_busy(port, time) ? port->free_at : time;
}

/* Makes sure that the port looks at its backlog as soon as it is free. */
static inline void spx_port_wake_at(struct spx_wheel *wheel, struct spx_port *port, u64 time)
{
	struct spx_inbox *inbox = &port->node->inbox;

	if (port->awake || !spx_port_ready(port))
		return;
	port->awake = true;
	time = spx_port_free_from(port, time);
	spx_tree_set(inbox->tree, spx_inbox_leaf(inbox, port->index, false),
		     spx_key(wheel, time, port->index));
	spx_wheel_expect(wheel, inbox, time);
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

static __always_inline void spx_port_enqueue(struct spx_port *port, unsigned int class,
					     struct spx_packet *packet)
{
	struct spx_class *egress = spx_class_of(port, class);
	u32 cells = spx_cells(packet->length);

	spx_fifo_push(&egress->queue, packet);
	egress->queue_cells += cells;
	port->backlog |= BIT(class);
	port->cells += cells;
	port->max_cells = spx_max(port->max_cells, port->cells);
}

/* Leaves the backlog bit to the caller: a NIC has more to send than its queues hold. */
static inline struct spx_packet *spx_port_dequeue(struct spx_port *port, struct spx_class *class)
{
	struct spx_packet *packet = spx_fifo_pop(&class->queue);

	if (packet) {
		u32 cells = spx_cells(packet->length);

		class->queue_cells -= cells;
		port->cells -= cells;
	}
	return packet;
}

static inline void spx_class_count_tx(struct spx_class *class, const struct spx_packet *packet)
{
	class->tx_bytes += packet->length;
	class->tx_packets++;
}

static inline void spx_port_count_tx(struct spx_port *port, const struct spx_packet *packet)
{
	spx_class_count_tx(spx_class_of(port, packet->class), packet);
}

/* The port whose half of a cable leads to this one */
static inline struct spx_port *spx_port_feeder(struct spx_port *port)
{
	return port->peer ?: port;
}

/* The node that it sends to, found without a look at its peer */
static inline struct spx_node *spx_port_far_node(const struct spx_port *port)
{
	return container_of(port->far_inbox, struct spx_node, inbox);
}

static __always_inline void spx_cable_carry(struct spx_wheel *wheel, struct spx_port *from,
					    struct spx_packet *packet, u64 arrival)
{
	struct spx_packet *last = from->last;

	packet->next = NULL;
	from->last = packet;
	if (last) {
		last->next = packet;
		last->next_at = arrival;
		return;
	}
	spx_inbox_announce(from->far_inbox, from->far_index, packet,
			   spx_key(wheel, arrival, SPX_KEY_ARRIVAL + from->far_index));
	spx_wheel_expect(wheel, from->far_inbox, arrival);
}

/* For a packet from outside the model. It arrives after those that are on their way. */
static inline void spx_port_arrive_at(struct spx_port *port, struct spx_packet *packet, u64 time)
{
	spx_cable_carry(spx_wheel_of(port->node), spx_port_feeder(port), packet, time);
}

/* Puts a packet of @priority on the wire of a free port. Its next event is at the far end. */
static __always_inline void spx_port_send(struct spx_wheel *wheel, struct spx_port *port,
					  struct spx_packet *packet, unsigned int priority)
{
	u64 wire_time = spx_port_wire_time(port, packet->length);

	port->free_at = wheel->now + wire_time;
	if (likely(!port->odd_tx))
		spx_class_count_tx(spx_class_of(port, priority), packet);
	else if (spx_port_leaving(port, packet))
		spx_port_count_tx(port, packet);
	else
		return;
	spx_cable_carry(wheel, port, packet, wheel->now + spx_port_flight(port, wire_time));
}

#endif /* SPX_MODEL_PORT_H */
