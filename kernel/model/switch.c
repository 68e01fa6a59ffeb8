// SPDX-License-Identifier: GPL-2.0
/* A packet's way through a switch: route, admit to the buffer, queue, mark. */
#include "kernel/model/switch.h"
#include "kernel/model/wire.h"

/* How far below its threshold a paused class must be to resume: two jumbo frames. */
#define RESUME_CELLS	96
/* Of each queue outside RoCE's classes, so that a full buffer still passes CNPs. */
#define RESERVED_CELLS	128

static void set_grade(struct spx_switch *sw, struct spx_port *port, unsigned int grade)
{
	u64 bit = BIT_ULL(port->index % 64);

	port->grade = grade;
	for (unsigned int i = 0; i < SPX_GRADES; i++) {
		u64 *word = &sw->at_most[i][port->index / 64];

		*word = grade <= i ? *word | bit : *word & ~bit;
	}
}

static inline unsigned int grade_of(const struct spx_switch *sw, const struct spx_port *port)
{
	if (unlikely(!port->carrier))
		return SPX_GRADE_DEAD;
	return (port->cells >= sw->grade_cells[0]) + (port->cells >= sw->grade_cells[1]) +
	       (port->cells >= sw->grade_cells[2]);
}

static inline void regrade(struct spx_switch *sw, struct spx_port *port)
{
	if (grade_of(sw, port) != port->grade)
		set_grade(sw, port, grade_of(sw, port));
}

static inline u32 free_cells(const struct spx_switch *sw)
{
	return sw->buffer_cells > sw->used_cells ? sw->buffer_cells - sw->used_cells : 0;
}

/* The dynamic threshold: a region may hold alpha times the free buffer. */
static inline bool under_threshold(const struct spx_switch *sw, u32 cells, u32 alpha)
{
	return (u64)cells << 16 < (u64)alpha * free_cells(sw);
}

static bool admit_to_headroom(struct spx_port *in, unsigned int class, u32 cells)
{
	struct spx_class *ingress = &in->classes[class];
	bool fits = ingress->headroom_cells + cells <= in->headroom;

	if (fits)
		ingress->headroom_cells += cells;
	/* Only a packet that leaves can end the pause. */
	if (ingress->headroom_cells || ingress->ingress_cells)
		spx_pfc_request(in, in->pausing | BIT(class));
	return fits;
}

/* A lossless class is limited where it comes in, and a lossy one where it goes out. */
static inline bool admit(struct spx_switch *sw, struct spx_port *out, struct spx_packet *packet)
{
	unsigned int class = packet->class;
	u32 cells = spx_cells(packet->length);
	u32 queued = out->classes[class].queue_cells;
	struct spx_port *in = packet->port;
	bool fits = cells <= free_cells(sw);

	if (in && (in->lossless & BIT(class))) {
		if (unlikely(!fits ||
			     !under_threshold(sw, in->classes[class].ingress_cells, in->alpha)))
			return admit_to_headroom(in, class, cells);
	} else if (out->roce & BIT(class)) {
		if (!fits || !under_threshold(sw, queued, out->alpha))
			return false;
	} else if (queued + cells > RESERVED_CELLS &&
		   (!fits || !under_threshold(sw, queued, out->lossy_alpha))) {
		return false;
	}
	if (in)
		in->classes[class].ingress_cells += cells;
	sw->used_cells += cells;
	return true;
}

/* Headroom empties first, so that it is whole again before the peer resumes. */
static inline void release(struct spx_switch *sw, const struct spx_packet *packet)
{
	unsigned int class = packet->class;
	u32 cells = spx_cells(packet->length), headroom;
	struct spx_port *in = packet->port;
	struct spx_class *ingress;

	if (unlikely(!in)) {
		sw->used_cells -= cells;
		return;
	}
	ingress = &in->classes[class];
	headroom = spx_min(cells, ingress->headroom_cells);
	ingress->headroom_cells -= headroom;
	ingress->ingress_cells -= cells - headroom;
	sw->used_cells -= cells - headroom;

	if (unlikely(in->pausing & BIT(class)) && !ingress->headroom_cells &&
	    (!ingress->ingress_cells ||
	     under_threshold(sw, ingress->ingress_cells + RESUME_CELLS, in->alpha)))
		spx_pfc_request(in, in->pausing & ~BIT(class));
}

static void mark(struct spx_port *port, struct spx_packet *packet, u32 cells)
{
	unsigned int ecn = packet->tos & SPX_ECN_MASK;

	if (!ecn || ecn == SPX_ECN_CE || !(port->marked & BIT(packet->class)))
		return;
	if (cells <= port->ecn_max &&
	    (u64)spx_random(&port->node->dice) * (port->ecn_max - port->ecn_min) >=
	    port->ecn_odds * (cells - port->ecn_min))
		return;
	packet->tos |= SPX_ECN_CE;
	port->counters[SPX_COUNTER_ECN_MARKS]++;
	port->class_counters[packet->class][SPX_CLASS_MARKS]++;
	port->node->fabric->totals.ecn_marks++;
}

void spx_switch_transmit(struct spx_port *port, unsigned int class)
{
	struct spx_switch *sw = spx_switch_of(port->node);
	struct spx_class *egress = &port->classes[class];
	struct spx_packet *packet = spx_port_dequeue(port, egress);

	if (egress->queue.head)
		__builtin_prefetch(egress->queue.head);
	else
		port->backlog &= ~BIT(class);
	spx_port_charge(egress, packet);
	release(sw, packet);
	regrade(sw, port);
	if (egress->queue_cells > port->ecn_min)
		mark(port, packet, egress->queue_cells);
	spx_port_send(spx_wheel_of(&sw->node), port, packet);
}

static inline void egress(struct spx_switch *sw, struct spx_port *port, struct spx_packet *packet)
{
	struct spx_wheel *wheel = spx_wheel_of(&sw->node);

	if (spx_port_clear(port, packet->class, wheel->now)) {
		spx_port_send(wheel, port, packet);
	} else if (likely(port->carrier && admit(sw, port, packet))) {
		spx_port_enqueue(port, packet);
		regrade(sw, port);
		spx_port_wake(wheel, port);
	} else {
		spx_port_drop(port, packet);
	}
}

void spx_switch_egress(struct spx_port *port, struct spx_packet *packet)
{
	egress(spx_switch_of(port->node), port, packet);
}

/* Linux gets the frames that the router cannot handle. RoCE has no bytes to give it. */
static void trap(struct spx_port *port, struct spx_packet *packet)
{
	if (packet->kind != SPX_PACKET_FRAME) {
		spx_port_drop(port, packet);
		return;
	}
	port->counters[SPX_COUNTER_TRAPS]++;
	spx_frame_deliver(port, packet);
}

static inline const struct spx_hop *choose_hop(struct spx_switch *sw, const struct spx_group *group,
					       const struct spx_packet *packet)
{
	bool adaptive = (packet->flags & SPX_PKT_SPRAYED) && sw->adaptive;
	const struct spx_hop *hop = group->hops;
	u32 draw;

	if (group->count == 1)
		return hop;
	draw = adaptive ? spx_random(&sw->node.dice) :
			  spx_mix((u64)sw->hash_seed << 32 | packet->hash);
	hop = group->uniform ? &hop[spx_scale(draw, group->count)] :
			       spx_group_weighted(group, draw);
	if (sw->node.ports[hop->port].grade < (adaptive ? 1 : SPX_GRADE_DEAD))
		return hop;
	return spx_group_divert(sw, group, hop, draw, adaptive);
}

void spx_switch_receive(struct spx_port *in, struct spx_packet *packet)
{
	struct spx_switch *sw = spx_switch_of(in->node);
	struct spx_neighbour *neighbour;
	const struct spx_group *group;
	const struct spx_hop *hop;
	struct spx_port *out;
	struct spx_ip address;

	if (unlikely(!(packet->flags & SPX_PKT_ROUTABLE) || packet->ttl <= 1 ||
		     (packet->dst_mac != in->mac && packet->dst_mac)))
		goto trap;
	address = spx_packet_dst(packet);
	group = spx_fib_lookup(&sw->fibs[!!(packet->flags & SPX_PKT_IPV6)], address);
	if (unlikely(!group || group->action == SPX_ROUTE_TRAP))
		goto trap;
	hop = likely(group->count) ? choose_hop(sw, group, packet) : NULL;
	if (unlikely(!hop)) {
		spx_port_drop(in, packet);
		return;
	}

	out = &sw->node.ports[hop->port];
	if (unlikely(packet->length > out->mtu + SPX_ETH_HEADER + SPX_FCS))
		goto trap;
	if (likely(spx_ip_is_set(hop->gateway)))
		address = hop->gateway;
	neighbour = &out->neighbour;
	if (unlikely(!spx_ip_equal(neighbour->address, address))) {
		neighbour = spx_neighbour_find(out, address);
		if (!neighbour) {
			if (sw->node.ops && packet->kind != SPX_PACKET_FRAME)
				sw->node.ops->resolve(sw->node.driver, out->index, address);
			goto trap;
		}
	}
	neighbour->used = true;
	packet->dst_mac = neighbour->mac;
	packet->flags |= SPX_PKT_ROUTED;
	packet->ttl--;
	egress(sw, out, packet);
	return;

trap:
	trap(in, packet);
}

void spx_switch_carrier_changed(struct spx_port *port)
{
	struct spx_switch *sw = spx_switch_of(port->node);
	struct spx_packet *packet;

	for (unsigned int class = 0; class < SPX_CLASSES; class++) {
		while ((packet = spx_port_dequeue(port, &port->classes[class]))) {
			release(sw, packet);
			spx_port_drop(port, packet);
		}
	}
	port->backlog = 0;
	regrade(sw, port);
}

void spx_switch_configure(struct spx_switch *sw)
{
	struct spx_node *node = &sw->node;

	sw->hash_seed = spx_mix2(~node->fabric->params[SPX_PARAM_SEED], node->index);
	sw->adaptive = node->params[SPX_PARAM_AR];
	sw->buffer_cells = node->params[SPX_PARAM_BUFFER] / SPX_CELL;
	for (unsigned int i = 0; i < SPX_GRADES - 1; i++)
		sw->grade_cells[i] = spx_cells(node->params[SPX_PARAM_AR_LOW + i]);
	for (unsigned int i = 0; i < node->port_count; i++)
		set_grade(sw, &node->ports[i], grade_of(sw, &node->ports[i]));
}

struct spx_node *spx_switch_alloc(struct spx_fabric *fabric)
{
	struct spx_switch *sw = fabric->ops->alloc(sizeof(*sw));

	if (!sw)
		return NULL;
	spx_table_init(&sw->groups);
	return &sw->node;
}

void spx_switch_destroy(struct spx_switch *sw)
{
	const struct spx_fabric_ops *ops = sw->node.fabric->ops;

	for (unsigned int ipv6 = 0; ipv6 < ARRAY_SIZE(sw->fibs); ipv6++) {
		spx_route_flush(&sw->node, ipv6);
		ops->free(sw->fibs[ipv6].routes);
		ops->free(sw->fibs[ipv6].starts);
		ops->free(sw->fibs[ipv6].targets);
	}
	spx_table_destroy(ops, &sw->groups);
}
