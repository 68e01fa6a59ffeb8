// SPDX-License-Identifier: GPL-2.0
/* What the shared buffer holds and allows, in bytes. */
#include "kernel/model/switch.h"

static u64 bytes_of(u32 cells)
{
	return (u64)cells * SPX_CELL;
}

static u32 size_of(const struct spx_switch *sw, unsigned int pool)
{
	return sw->pools[pool].size == SPX_UNLIMITED ? sw->buffer_cells : sw->pools[pool].size;
}

void spx_pool_describe(const struct spx_node *node, unsigned int pool,
		       struct spx_pool_report *report)
{
	const struct spx_switch *sw = spx_switch_of(node);

	*report = (struct spx_pool_report){
		.bytes = bytes_of(sw->pools[pool].usage.cells),
		.peak = bytes_of(sw->pools[pool].usage.peak),
		.size = bytes_of(size_of(sw, pool)),
		.is_static = sw->pools[pool].is_static,
	};
}

static void describe(const struct spx_switch *sw, struct spx_usage usage, struct spx_limit limit,
		     struct spx_region_report *report)
{
	u64 threshold = spx_highest_bit(limit.alpha) + SPX_UNIT_THRESHOLD - SPX_ALPHA_SHIFT;

	if (!sw->pools[limit.pool].is_static)
		threshold = spx_max(spx_min(threshold, SPX_MAX_THRESHOLD), SPX_MIN_THRESHOLD);
	else
		threshold = bytes_of(limit.cells == SPX_UNLIMITED ? size_of(sw, limit.pool) :
								    limit.cells);
	*report = (struct spx_region_report){
		.bytes = bytes_of(usage.cells),
		.peak = bytes_of(usage.peak),
		.threshold = threshold,
		.pool = limit.pool,
	};
}

static struct spx_limit no_limit(unsigned int pool)
{
	return (struct spx_limit){ SPX_UNLIMITED, SPX_UNLIMITED, pool, true };
}

static void describe_cpu(const struct spx_switch *sw, enum spx_region_kind kind, unsigned int index,
			 struct spx_region_report *report)
{
	struct spx_usage usage = {};

	if (kind == SPX_REGION_CLASS && index < SPX_CLASSES)
		usage.peak = sw->cpu_peaks[index];
	else if (kind == SPX_REGION_POOL && index >= SPX_POOL_FROM_CPU)
		usage = sw->pools[index].usage;
	if (kind != SPX_REGION_POOL)
		index = kind == SPX_REGION_CLASS ? SPX_POOL_TO_CPU : SPX_POOL_FROM_CPU;
	describe(sw, usage, no_limit(index), report);
}

static void describe_buffer(const struct spx_port *port, unsigned int buffer,
			    struct spx_region_report *report)
{
	struct spx_usage usage = { .peak = spx_class_read(port, buffer)->buffer_peak };
	const struct spx_qos *qos = port->qos;
	struct spx_limit limit = spx_buffer_limit(qos, buffer);
	bool lossless = false;

	for (unsigned int priority = 0; priority < SPX_CLASSES; priority++) {
		if (qos->buffer_of[priority] != buffer)
			continue;
		usage.cells += spx_class_read(port, priority)->ingress_cells;
		lossless |= !!(qos->lossless & BIT(priority));
	}
	describe(spx_switch_of(port->node), usage,
		 limit.automatic && !lossless ? no_limit(limit.pool) : limit, report);
}

static void describe_class(const struct spx_port *port, unsigned int class,
			   struct spx_region_report *report)
{
	const struct spx_class *queue = spx_class_read(port, class);
	struct spx_usage usage = {
		.cells = queue->queue_cells - port->extra->flooded[class].cells,
		.peak = queue->queue_peak,
	};
	struct spx_limit limit = port->qos->egress[class];
	bool lossless = spx_classes_of(port->qos, port->qos->lossless) & BIT(class);

	describe(spx_switch_of(port->node), usage,
		 limit.automatic && lossless ? no_limit(limit.pool) : limit, report);
}

void spx_region_describe(const struct spx_node *node, const struct spx_port *port,
			 enum spx_region_kind kind, unsigned int index,
			 struct spx_region_report *report)
{
	const struct spx_switch *sw = spx_switch_of(node);

	if (!port)
		describe_cpu(sw, kind, index, report);
	else if (kind == SPX_REGION_BUFFER)
		describe_buffer(port, index, report);
	else if (kind == SPX_REGION_CLASS && index < SPX_CLASSES)
		describe_class(port, index, report);
	else if (kind == SPX_REGION_CLASS)
		describe(sw, port->extra->flooded[index - SPX_CLASSES], no_limit(SPX_POOL_FLOOD),
			 report);
	else if (index <= SPX_POOL_FLOOD)
		describe(sw, spx_pool_usage(port, index), port->qos->pools[index], report);
	else
		describe(sw, (struct spx_usage){}, no_limit(index), report);
}

static void clear_class_peaks(struct spx_port *port)
{
	u32 buffers[SPX_CLASSES] = {};

	for (unsigned int i = 0; i < SPX_CLASSES; i++)
		buffers[port->qos->buffer_of[i]] += spx_class_read(port, i)->ingress_cells;
	for (unsigned int i = 0; i < SPX_CLASSES; i++) {
		struct spx_usage *flooded = &spx_port_extra(port)->flooded[i];
		struct spx_class *class = spx_class_of(port, i);

		class->buffer_peak = buffers[i];
		class->queue_peak = class->queue_cells - flooded->cells;
		flooded->peak = flooded->cells;
	}
}

void spx_buffer_clear_peaks(struct spx_node *node)
{
	struct spx_switch *sw = spx_switch_of(node);

	memset(sw->cpu_peaks, 0, sizeof(sw->cpu_peaks));
	for (unsigned int pool = 0; pool < __SPX_POOL_COUNT; pool++)
		sw->pools[pool].usage.peak = sw->pools[pool].usage.cells;
	for (struct spx_port *port = node->ports; port < node->ports + node->port_count; port++) {
		for (unsigned int pool = 0; pool <= SPX_POOL_FLOOD; pool++)
			spx_pool_share(port, pool)->peak = spx_pool_usage(port, pool).cells;
		clear_class_peaks(port);
	}
}
