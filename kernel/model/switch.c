// SPDX-License-Identifier: GPL-2.0
/* A switch's queues: what enters and leaves them, and the grades that they give their ports. */
#include "kernel/model/cells.h"
#include "kernel/model/scout.h"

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

static __always_inline void regrade(struct spx_switch *sw, struct spx_port *port)
{
	if (grade_of(sw, port) != port->grade) {
		set_grade(sw, port, grade_of(sw, port));
		sw->observer.grade_changes++;
	}
}

static bool is_congested(struct spx_port *port, unsigned int class)
{
	const struct spx_ramp *ramp = &port->qos->ramps[class];
	u32 cells = spx_class_read(port, class)->queue_cells;

	if (cells <= ramp->min)
		return false;
	return cells > ramp->max ||
	       (u64)spx_random(&port->node->dice) * (ramp->max - ramp->min) <
	       ramp->odds * (cells - ramp->min);
}

static void mark(struct spx_port *port, unsigned int class, struct spx_packet *packet)
{
	unsigned int ecn = packet->tos & SPX_ECN_MASK;

	if (!ecn || ecn == SPX_ECN_CE || !(port->qos->marked & BIT(class)) ||
	    !is_congested(port, class))
		return;
	packet->tos |= SPX_ECN_CE;
	spx_port_extra(port)->counters[SPX_COUNTER_ECN_MARKS]++;
	spx_port_count(port, packet->class, SPX_CLASS_MARKS);
	spx_port_count(port, class, SPX_CLASS_QUEUE_MARKS);
	port->node->fabric->totals.ecn_marks++;
}

static __always_inline void transmit(struct spx_port *port, unsigned int class, bool plain)
{
	struct spx_switch *sw = spx_switch_of(port->node);
	struct spx_wheel *wheel = spx_wheel_of(&sw->node);
	struct spx_class *egress = spx_class_of(port, class);
	struct spx_packet *packet = spx_port_dequeue(port, egress);

	spx_packet_prefetch(egress->queue.head, false);
	port->backlog &= ~(!egress->queue.head << class);
	spx_port_charge(egress, packet);
	spx_port_tally(port, SPX_TALLY_TIME, wheel->now - packet->time);
	spx_port_tally(port, SPX_TALLY_DEPTH, (u64)egress->queue_cells * SPX_CELL);
	if (plain)
		spx_buffer_release_plain(sw, port, packet);
	else
		spx_buffer_release(sw, port, class, packet);
	regrade(sw, port);
	if (egress->queue_cells > port->qos->ramps[class].min)
		mark(port, class, packet);
	spx_port_send(wheel, port, packet, plain ? class : packet->class);
}

void spx_switch_transmit(struct spx_port *port, unsigned int class)
{
	if (likely(class == SPX_DATA_CLASS && spx_buffer_is_plain(port, port->data.queue.head)))
		transmit(port, SPX_DATA_CLASS, true);
	else
		transmit(port, class, false);
}

static bool drops_early(struct spx_port *port, unsigned int class, const struct spx_packet *packet)
{
	if ((port->qos->marked & BIT(class)) && (packet->tos & SPX_ECN_MASK))
		return false;
	return is_congested(port, class);
}

static enum spx_reason admit(struct spx_port *port, unsigned int class,
			     const struct spx_packet *packet)
{
	if (unlikely(!port->carrier))
		return SPX_REASON_LINK_DOWN;
	if (unlikely(port->blocked) &&
	    (spx_classes_of(port->qos, port->extra->watchdog.stormed) & BIT(class)))
		return SPX_REASON_WATCHDOG;
	if (unlikely(port->qos->dropped_early & BIT(class)) && drops_early(port, class, packet))
		return SPX_REASON_EARLY_DROP;
	return spx_buffer_admit(spx_switch_of(port->node), port, class, packet);
}

static void refuse(struct spx_port *port, unsigned int class, struct spx_packet *packet,
		   enum spx_reason reason)
{
	if (reason == SPX_REASON_TAIL_DROP)
		spx_port_count(port, class, SPX_CLASS_QUEUE_DROPS);
	else if (reason == SPX_REASON_EARLY_DROP)
		spx_port_count(port, class, SPX_CLASS_EARLY_DROPS);
	spx_port_drop(reason == SPX_REASON_HEADROOM_FULL ? packet->port : port, packet, reason);
}

/* Whether the packet takes its queue beyond the end of the ECN ramp. */
static inline bool crosses_threshold(const struct spx_port *port, unsigned int class,
				     const struct spx_packet *packet)
{
	return port->qos->ramps[class].max - spx_class_read(port, class)->queue_cells <
	       spx_cells(packet->length);
}

static __always_inline void enqueue(struct spx_wheel *wheel, struct spx_port *port,
				    unsigned int class, struct spx_packet *packet)
{
	if (unlikely(crosses_threshold(port, class, packet)))
		spx_observe(port, SPX_EVENT_CONGESTION, SPX_CAUSE_QUEUE_THRESHOLD, packet);
	spx_port_enqueue(port, class, packet);
	regrade(spx_switch_of(port->node), port);
	spx_port_wake(wheel, port);
}

static noinline void buffer(struct spx_port *port, unsigned int class, struct spx_packet *packet)
{
	enum spx_reason reason = admit(port, class, packet);

	if (unlikely(reason))
		refuse(port, class, packet, reason);
	else
		enqueue(spx_wheel_of(port->node), port, class, packet);
}

void spx_switch_egress(struct spx_port *port, struct spx_packet *packet)
{
	unsigned int priority = packet->class, class = port->qos->class_of[priority];
	struct spx_wheel *wheel = spx_wheel_of(port->node);

	if (spx_packet_is_scout(packet))
		spx_scout_leaves(port, packet);
	else if (spx_port_clear(port, class, wheel->now))
		spx_port_send(wheel, port, packet, priority);
	else if (likely(!port->blocked && spx_buffer_is_plain(port, packet) &&
			spx_buffer_admit_plain(spx_switch_of(port->node), port, packet)))
		enqueue(wheel, port, SPX_DATA_CLASS, packet);
	else
		buffer(port, class, packet);
}

void spx_switch_flush(struct spx_port *port, unsigned int class, enum spx_reason reason)
{
	struct spx_switch *sw = spx_switch_of(port->node);

	while (spx_class_read(port, class)->queue.head) {
		struct spx_packet *packet = spx_port_dequeue(port, spx_class_of(port, class));

		spx_buffer_release(sw, port, class, packet);
		spx_port_drop(port, packet, reason);
	}
	port->backlog &= ~BIT(class);
	regrade(sw, port);
}

void spx_switch_carrier_changed(struct spx_port *port)
{
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		spx_switch_flush(port, class, SPX_REASON_LINK_DOWN);
	port->backlog = 0;
}

void spx_switch_configure(struct spx_switch *sw)
{
	struct spx_node *node = &sw->node;

	sw->hash_seed = spx_mix2(~node->fabric->params[SPX_PARAM_SEED], node->index);
	sw->adaptive = node->params[SPX_PARAM_AR];
	sw->updates_priority = node->params[SPX_PARAM_UPDATE_PRIORITY];
	spx_buffer_configure(sw);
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
	spx_table_init(&sw->vrfs);
	spx_table_init(&sw->groups);
	spx_table_init(&sw->resilient_groups);
	spx_table_init(&sw->interfaces);
	spx_table_init(&sw->placed_interfaces);
	spx_table_init(&sw->neighbours);
	spx_table_init(&sw->domains);
	spx_table_init(&sw->bridge_ports);
	spx_table_init(&sw->macs);
	return &sw->node;
}

void spx_switch_destroy(struct spx_switch *sw)
{
	const struct spx_fabric_ops *ops = spx_switch_ops(sw);

	spx_route_flush(&sw->node, false);
	spx_route_flush(&sw->node, true);
	spx_table_destroy(ops, &sw->groups);
	spx_table_destroy(ops, &sw->placed_interfaces);
	spx_table_free(ops, &sw->resilient_groups);
	spx_table_free(ops, &sw->interfaces);
	spx_table_free(ops, &sw->vrfs);
	spx_table_free(ops, &sw->neighbours);
}
