// SPDX-License-Identifier: GPL-2.0
/* The shared buffer: admission, headroom, and when to pause and resume. */
#include "kernel/model/cells.h"

/* How far below its threshold a paused buffer must be to resume: two jumbo frames. */
#define RESUME_CELLS	96
/* Of each queue outside RoCE's classes, so that a full buffer still passes CNPs. */
#define RESERVED_CELLS	128

static inline u32 free_cells(const struct spx_switch *sw, unsigned int index)
{
	const struct spx_buffer_pool *pool = &sw->pools[index];

	return spx_min(spx_left_of(sw->buffer_cells, sw->used_cells),
		       spx_left_of(pool->size, pool->usage.cells));
}

/* The dynamic threshold lets a region hold alpha times what is free. */
static inline bool under(const struct spx_switch *sw, const struct spx_limit *limit, u32 cells)
{
	if (unlikely(sw->pools[limit->pool].is_static))
		return cells < limit->cells;
	return (u64)cells << SPX_ALPHA_SHIFT < (u64)limit->alpha * free_cells(sw, limit->pool);
}

static inline bool pool_takes(const struct spx_switch *sw, const struct spx_port *port,
			      unsigned int pool, u32 cells)
{
	if (cells > free_cells(sw, pool))
		return false;
	return likely(!port->qos->limits_pools && pool != SPX_POOL_FLOOD) ||
	       under(sw, &port->qos->pools[pool], spx_pool_usage(port, pool).cells);
}

/*
 * What came in is counted by priority, so that a change of the map strands
 * nothing. These add up a buffer's priorities.
 */
static inline u32 shared_cells(const struct spx_port *in, unsigned int priorities)
{
	u32 cells = 0;

	for (; priorities; priorities &= priorities - 1)
		cells += spx_class_read(in, spx_lowest_bit(priorities))->ingress_cells;
	return cells;
}

static u32 headroom_cells(const struct spx_port *in, unsigned int priorities)
{
	u32 cells = 0;

	for (; priorities; priorities &= priorities - 1)
		cells += spx_class_read(in, spx_lowest_bit(priorities))->headroom_cells;
	return cells;
}

static bool admit_to_headroom(struct spx_port *in, unsigned int priority, u32 cells)
{
	unsigned int mates = in->qos->mates[priority];
	u32 held = headroom_cells(in, mates);
	bool fits = held + cells <= spx_pfc_room(in, priority);

	if (fits)
		spx_class_of(in, priority)->headroom_cells += cells;
	/* Only a packet that leaves can end the pause. */
	if (fits || held || shared_cells(in, mates))
		spx_pfc_request(in, in->pausing | (mates & in->qos->lossless));
	return fits;
}

void spx_buffer_resume(struct spx_switch *sw, struct spx_port *in, unsigned int priority)
{
	unsigned int mates = in->qos->mates[priority];
	u32 cells = shared_cells(in, mates);

	if (!headroom_cells(in, mates) &&
	    (!cells || under(sw, &in->qos->ingress[priority], cells + RESUME_CELLS)))
		spx_pfc_request(in, in->pausing & ~mates);
}

static inline bool is_lossless(const struct spx_packet *packet)
{
	return packet->port && (packet->port->qos->lossless & BIT(packet->class)) &&
	       !(packet->flags & SPX_PKT_FLOODED);
}

/* Unless thresholds are set, what is lossless is limited where it comes in, and the rest out. */
static bool fits(const struct spx_switch *sw, const struct spx_port *out, unsigned int class,
		 const struct spx_packet *packet, u32 cells)
{
	const struct spx_limit *ingress, *egress = &out->qos->egress[class];
	const struct spx_port *in = packet->port;
	bool lossless = is_lossless(packet);

	if (packet->flags & SPX_PKT_FLOODED) {
		if (!pool_takes(sw, out, SPX_POOL_FLOOD, cells))
			return false;
	} else if (!pool_takes(sw, out, egress->pool, cells) ||
		   (!(lossless && egress->automatic) &&
		    !under(sw, egress, spx_class_read(out, class)->queue_cells))) {
		return false;
	}
	if (!in)
		return true;
	ingress = &in->qos->ingress[packet->class];
	return pool_takes(sw, in, ingress->pool, cells) &&
	       ((!lossless && ingress->automatic) ||
		under(sw, ingress, shared_cells(in, in->qos->mates[packet->class])));
}

enum spx_reason spx_buffer_admit(struct spx_switch *sw, struct spx_port *out, unsigned int class,
				 const struct spx_packet *packet)
{
	u32 cells = spx_cells(packet->length);
	bool shared = fits(sw, out, class, packet, cells);
	unsigned int priority = packet->class;
	struct spx_port *in = packet->port;

	if (!shared && is_lossless(packet)) {
		if (!admit_to_headroom(in, priority, cells))
			return SPX_REASON_HEADROOM_FULL;
	} else if (!shared && ((out->qos->roce_classes & BIT(class)) ||
			       spx_class_read(out, class)->queue_cells + cells > RESERVED_CELLS)) {
		return SPX_REASON_TAIL_DROP;
	} else if (in) {
		spx_charge_ingress(sw, in, priority, in->qos->ingress[priority].pool, cells);
		spx_raise_peak(&spx_class_of(in, in->qos->buffer_of[priority])->buffer_peak,
			       shared_cells(in, in->qos->mates[priority]));
	} else {
		sw->used_cells += cells;
		spx_use_cells(&sw->pools[SPX_POOL_FROM_CPU].usage, cells);
	}
	if (packet->flags & SPX_PKT_FLOODED) {
		spx_use_cells(&spx_port_extra(out)->flooded[class], cells);
		spx_charge(sw, out, SPX_POOL_FLOOD, cells);
	} else {
		spx_charge_egress(sw, out, class, out->qos->egress[class].pool, cells);
	}
	return SPX_REASON_NONE;
}

void spx_buffer_release(struct spx_switch *sw, struct spx_port *out, unsigned int class,
			const struct spx_packet *packet)
{
	u32 cells = spx_cells(packet->length);
	struct spx_port *in = packet->port;

	if (unlikely(packet->flags & SPX_PKT_FLOODED)) {
		spx_port_extra(out)->flooded[class].cells -= cells;
		spx_uncharge(sw, out, SPX_POOL_FLOOD, cells);
	} else {
		spx_uncharge(sw, out, out->qos->egress[class].pool, cells);
	}
	if (likely(in)) {
		spx_release_ingress(sw, in, packet->class, in->qos->ingress[packet->class].pool,
				    cells);
	} else {
		sw->pools[SPX_POOL_FROM_CPU].usage.cells -= cells;
		sw->used_cells -= cells;
	}
}

void spx_buffer_pass_to_cpu(struct spx_port *in, unsigned int class,
			    const struct spx_packet *packet)
{
	struct spx_switch *sw = spx_switch_of(in->node);
	unsigned int pool = in->qos->ingress[packet->class].pool;
	u32 cells = spx_cells(packet->length);

	spx_charge(sw, in, pool, cells);
	spx_uncharge(sw, in, pool, cells);
	spx_raise_peak(&spx_class_of(in, in->qos->buffer_of[packet->class])->buffer_peak,
		       shared_cells(in, in->qos->mates[packet->class]) + cells);
	spx_raise_peak(&sw->cpu_peaks[class], cells);
	spx_raise_peak(&sw->pools[SPX_POOL_TO_CPU].usage.peak, cells);
}

void spx_buffer_rebind(struct spx_port *port)
{
	struct spx_switch *sw = spx_switch_of(port->node);
	const struct spx_qos *qos = port->qos;

	for (unsigned int pool = 0; pool < SPX_POOL_FLOOD; pool++)
		if (spx_pool_usage(port, pool).cells)
			spx_uncharge(sw, port, pool, spx_pool_usage(port, pool).cells);
	for (unsigned int i = 0; sw->used_cells + port->cells && i < SPX_CLASSES; i++) {
		const struct spx_class *class = spx_class_read(port, i);

		spx_charge(sw, port, qos->ingress[i].pool, class->ingress_cells);
		spx_charge(sw, port, qos->egress[i].pool,
			   class->queue_cells - port->extra->flooded[i].cells);
	}
	for (unsigned int priority = 0; priority < SPX_CLASSES; priority++)
		if (port->pausing & BIT(priority))
			spx_buffer_resume(sw, port, priority);
}

void spx_buffer_configure(struct spx_switch *sw)
{
	const u64 *params = sw->node.params;

	sw->buffer_cells = params[SPX_PARAM_BUFFER] / SPX_CELL;
	for (unsigned int i = 0; i < __SPX_POOL_COUNT; i++) {
		u64 size = i < SPX_POOL_FLOOD ? params[SPX_PARAM_POOL_SIZES + i] : SPX_AUTO;

		sw->pools[i].size = size == SPX_AUTO ? SPX_UNLIMITED : spx_cells(size);
		sw->pools[i].is_static = (params[SPX_PARAM_STATIC_POOLS] | BIT(SPX_POOL_FLOOD)) &
					 BIT(i);
	}
	sw->divided = params[SPX_PARAM_STATIC_POOLS] ||
		      sw->pools[SPX_POOL_INGRESS].size != SPX_UNLIMITED ||
		      sw->pools[SPX_POOL_EGRESS].size != SPX_UNLIMITED;
}
