/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the cells of the shared buffer. Inline, so that a constant class or pool is free. */
#ifndef SPX_MODEL_CELLS_H
#define SPX_MODEL_CELLS_H

#include "kernel/model/switch.h"

static inline u32 spx_left_of(u32 size, u32 used)
{
	return size > used ? size - used : 0;
}

static inline void spx_raise_peak(u32 *peak, u32 cells)
{
	*peak = cells > *peak ? cells : *peak;
}

static inline void spx_use_cells(struct spx_usage *usage, u32 cells)
{
	usage->cells += cells;
	spx_raise_peak(&usage->peak, usage->cells);
}

static inline void spx_charge(struct spx_switch *sw, struct spx_port *port, unsigned int pool,
			      u32 cells)
{
	spx_use_cells(spx_pool_share(port, pool), cells);
	spx_use_cells(&sw->pools[pool].usage, cells);
}

static inline void spx_uncharge(struct spx_switch *sw, struct spx_port *port, unsigned int pool,
				u32 cells)
{
	spx_pool_share(port, pool)->cells -= cells;
	sw->pools[pool].usage.cells -= cells;
}

/* An egress pool also counts what waits in headroom. */
static __always_inline void spx_charge_egress(struct spx_switch *sw, struct spx_port *out,
					      unsigned int class, unsigned int pool, u32 cells)
{
	struct spx_class *egress = spx_class_of(out, class);
	u32 held = egress->queue_cells + cells;

	if (unlikely(sw->pools[SPX_POOL_FLOOD].usage.cells))
		held -= out->extra->flooded[class].cells;
	spx_raise_peak(&egress->queue_peak, held);
	spx_charge(sw, out, pool, cells);
}

static __always_inline void spx_charge_ingress(struct spx_switch *sw, struct spx_port *in,
					       unsigned int priority, unsigned int pool, u32 cells)
{
	spx_class_of(in, priority)->ingress_cells += cells;
	sw->used_cells += cells;
	spx_charge(sw, in, pool, cells);
}

/* Headroom empties first, so that it is whole again before the peer resumes. */
static __always_inline void spx_release_ingress(struct spx_switch *sw, struct spx_port *in,
						unsigned int priority, unsigned int pool, u32 cells)
{
	struct spx_class *ingress = spx_class_of(in, priority);

	if (unlikely(ingress->headroom_cells)) {
		u32 headroom = spx_min(cells, ingress->headroom_cells);

		ingress->headroom_cells -= headroom;
		cells -= headroom;
	}
	ingress->ingress_cells -= cells;
	sw->used_cells -= cells;
	spx_uncharge(sw, in, pool, cells);
	if (unlikely(in->pausing) && (in->pausing & in->qos->mates[priority]))
		spx_buffer_resume(sw, in, priority);
}

/* Whether it is RoCE, between ports that have the default buffers */
static inline bool spx_buffer_is_plain(const struct spx_port *out, const struct spx_packet *packet)
{
	return out->plain && packet->class == SPX_DATA_CLASS && packet->port &&
	       packet->port->plain && !(packet->flags & (SPX_PKT_FLOODED | SPX_PKT_SCOUT));
}

/* For such a packet, spx_buffer_admit() comes to one threshold. False leaves it to that. */
static __always_inline bool spx_buffer_admit_plain(struct spx_switch *sw, struct spx_port *out,
						   const struct spx_packet *packet)
{
	u32 cells = spx_cells(packet->length), room = spx_left_of(sw->buffer_cells, sw->used_cells);
	struct spx_port *in = packet->port;
	u64 alpha = in->qos->ingress[SPX_DATA_CLASS].alpha;

	if (unlikely(sw->divided || cells > room ||
		     (u64)in->data.ingress_cells << SPX_ALPHA_SHIFT >= alpha * room))
		return false;
	spx_charge_ingress(sw, in, SPX_DATA_CLASS, SPX_POOL_INGRESS, cells);
	spx_raise_peak(&in->data.buffer_peak, in->data.ingress_cells);
	spx_charge_egress(sw, out, SPX_DATA_CLASS, SPX_POOL_EGRESS, cells);
	return true;
}

static __always_inline void spx_buffer_release_plain(struct spx_switch *sw, struct spx_port *out,
						     const struct spx_packet *packet)
{
	u32 cells = spx_cells(packet->length);

	spx_uncharge(sw, out, SPX_POOL_EGRESS, cells);
	spx_release_ingress(sw, packet->port, SPX_DATA_CLASS, SPX_POOL_INGRESS, cells);
}

#endif /* SPX_MODEL_CELLS_H */
