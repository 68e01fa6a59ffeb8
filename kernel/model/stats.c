// SPDX-License-Identifier: GPL-2.0
/* Gathers the counters and gauges of a fabric, a node or a port. */
#include "kernel/model/nic.h"
#include "kernel/model/switch.h"

static const u8 transport_stats[SPX_TRANSPORT_COUNTER_COUNT] = {
	[SPX_OUT_OF_SEQUENCE] = SPX_NODE_STAT_OUT_OF_SEQUENCE,
	[SPX_DUPLICATE_REQUESTS] = SPX_NODE_STAT_DUPLICATE_REQUESTS,
	[SPX_SEQUENCE_NAKS] = SPX_NODE_STAT_SEQUENCE_NAKS,
	[SPX_IMPLIED_NAKS] = SPX_NODE_STAT_IMPLIED_NAKS,
	[SPX_RNR_NAKS] = SPX_NODE_STAT_RNR_NAKS,
	[SPX_ACK_TIMEOUTS] = SPX_NODE_STAT_ACK_TIMEOUTS,
	[SPX_TAIL_PROBES] = SPX_NODE_STAT_TAIL_PROBES,
	[SPX_CNPS_IGNORED] = SPX_NODE_STAT_CNPS_IGNORED,
	[SPX_ICRC_ERRORS] = SPX_NODE_STAT_ICRC_ERRORS,
};

static const u8 class_stats[SPX_CLASS_COUNTER_COUNT] = {
	[SPX_CLASS_TX_BYTES] = SPX_CLASS_STAT_TX_BYTES,
	[SPX_CLASS_TX_PACKETS] = SPX_CLASS_STAT_TX_PACKETS,
	[SPX_CLASS_RX_BYTES] = SPX_CLASS_STAT_RX_BYTES,
	[SPX_CLASS_RX_PACKETS] = SPX_CLASS_STAT_RX_PACKETS,
	[SPX_CLASS_DROPS] = SPX_CLASS_STAT_DROPS,
	[SPX_CLASS_MARKS] = SPX_CLASS_STAT_ECN_MARKS,
	[SPX_CLASS_TX_PAUSES] = SPX_CLASS_STAT_TX_PAUSES,
	[SPX_CLASS_RX_PAUSES] = SPX_CLASS_STAT_RX_PAUSES,
	[SPX_CLASS_TX_PAUSE_TIME] = SPX_CLASS_STAT_TX_PAUSE_TIME,
	[SPX_CLASS_RX_PAUSE_TIME] = SPX_CLASS_STAT_RX_PAUSE_TIME,
	[SPX_CLASS_STORMS] = SPX_CLASS_STAT_STORMS,
};

/* A table leaves out what has no statistic, as 0. */
static void translate(u64 *stats, const u8 *table, const u64 *counters, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (table[i])
			stats[table[i]] = counters[i];
}

void spx_clock_stats(const struct spx_fabric *fabric, u64 stats[__SPX_CLOCK_STAT_COUNT])
{
	struct spx_status_report status;

	spx_engine_status(fabric, &status);
	memset(stats, 0, __SPX_CLOCK_STAT_COUNT * sizeof(*stats));
	stats[SPX_CLOCK_STAT_TIME] = status.now;
	stats[SPX_CLOCK_STAT_STEPS] = fabric->observer.steps;
	stats[SPX_CLOCK_STAT_HELD] = status.held;
	stats[SPX_CLOCK_STAT_PACKETS] = status.packets;
	stats[SPX_CLOCK_STAT_JOBS_RUNNING] = status.jobs_running;
	stats[SPX_CLOCK_STAT_EVENTS_LOST] = fabric->observer.log.lost;
}

static void read_switch(const struct spx_switch *sw, struct spx_node_stats *stats)
{
	struct spx_pool_report pool;

	stats->value[SPX_NODE_STAT_AR_DIVERTED] = sw->observer.diverted;
	stats->value[SPX_NODE_STAT_AR_GRADE_CHANGES] = sw->observer.grade_changes;
	for (unsigned int i = 0; i < __SPX_POOL_COUNT; i++) {
		spx_pool_describe(&sw->node, i, &pool);
		stats->pools[i][SPX_POOL_STAT_SIZE] = pool.size;
		stats->pools[i][SPX_POOL_STAT_BYTES] = pool.bytes;
		stats->pools[i][SPX_POOL_STAT_PEAK] = pool.peak;
	}
}

static void read_nic(const struct spx_nic *nic, u64 *stats)
{
	stats[SPX_NODE_STAT_ADDRESS] = spx_host_address(&nic->node);
	if (!nic->node.fabric->observer.changed)
		stats[SPX_NODE_STAT_RECENT_HASHED] = nic->hashed_bytes;
	stats[SPX_NODE_STAT_RDMA_TX_BYTES] = nic->traffic.tx.bytes;
	stats[SPX_NODE_STAT_RDMA_TX_PACKETS] = nic->traffic.tx.packets;
	stats[SPX_NODE_STAT_RDMA_RX_BYTES] = nic->traffic.rx.bytes;
	stats[SPX_NODE_STAT_RDMA_RX_PACKETS] = nic->traffic.rx.packets;
	stats[SPX_NODE_STAT_QPS] = nic->qps.count;
	translate(stats, transport_stats, nic->counters, ARRAY_SIZE(transport_stats));
}

void spx_node_stats(struct spx_node *node, struct spx_node_stats *stats)
{
	memset(stats, 0, sizeof(*stats));
	stats->value[SPX_NODE_STAT_KIND] = node->kind;
	stats->value[SPX_NODE_STAT_PORTS] = node->cages;
	if (node->kind == SPX_NODE_SWITCH)
		read_switch(spx_switch_of(node), stats);
	else
		read_nic(spx_nic_of(node), stats->value);
}

static void read_classes(const struct spx_port *port, struct spx_port_stats *stats)
{
	u64 counters[SPX_CLASS_COUNTER_COUNT];
	struct spx_region_report buffer;

	for (unsigned int i = 0; i < SPX_CLASSES; i++) {
		const struct spx_class *queue = spx_class_read(port, i);
		u64 *class = stats->classes[i];

		spx_class_counters(port, i, counters);
		translate(class, class_stats, counters, ARRAY_SIZE(class_stats));
		class[SPX_CLASS_STAT_PAUSING] = port->pausing >> i & 1;
		class[SPX_CLASS_STAT_PAUSED] = port->paused >> i & 1;
		class[SPX_CLASS_STAT_STORMED] = port->extra->watchdog.stormed >> i & 1;
		class[SPX_CLASS_STAT_QUEUE_BYTES] = (u64)queue->queue_cells * SPX_CELL;
		if (port->qos->lossless & BIT(i))
			class[SPX_CLASS_STAT_HEADROOM] = (u64)spx_pfc_room(port, i) * SPX_CELL;
		if (port->node->kind == SPX_NODE_HOST)
			continue;
		class[SPX_CLASS_STAT_QUEUE_PEAK] = (u64)queue->queue_peak * SPX_CELL;
		if (!queue->buffer_peak)
			continue;
		spx_region_describe(port->node, port, SPX_REGION_BUFFER, i, &buffer);
		class[SPX_CLASS_STAT_BUFFER_BYTES] = buffer.bytes;
		class[SPX_CLASS_STAT_BUFFER_PEAK] = buffer.peak;
	}
}

/* What the buckets lack of @total goes into the first. */
static void read_histogram(u64 *histogram, const struct spx_port *port, enum spx_tally tally,
			   u64 total)
{
	histogram[SPX_HISTOGRAM_SUM] = port->sums[tally];
	for (unsigned int i = 0; i < SPX_BUCKETS; i++) {
		u64 count = port->extra->overflows[i][tally] << 16 | port->buckets[i][tally];

		histogram[SPX_HISTOGRAM_FIRST + i] = count;
		total -= spx_min(total, count);
	}
	histogram[SPX_HISTOGRAM_FIRST] += total;
}

static void read_paths(const struct spx_port *port, u64 *stats)
{
	struct spx_list *peers = &spx_nic_of(port->node)->all_peers;
	u64 slowest = SPX_LINE_RATE;

	for (struct spx_list *link = peers->next; link != peers; link = link->next) {
		const struct spx_peer *peer = container_of(link, struct spx_peer, all);
		const struct spx_path *path = &peer->paths[port->index];

		if (!peer->connected || !(peer->sprayed || (peer->planes & BIT(port->index))))
			continue;
		stats[SPX_PORT_STAT_PATHS]++;
		stats[SPX_PORT_STAT_PATHS_FAILED] += path->failed;
		stats[SPX_PORT_STAT_PATHS_THROTTLED] += path->cc->rate < SPX_LINE_RATE;
		stats[SPX_PORT_STAT_PATH_MAX_RTT] = spx_max(stats[SPX_PORT_STAT_PATH_MAX_RTT],
							    path->rtt);
		slowest = spx_min(slowest, path->cc->rate);
	}
	if (stats[SPX_PORT_STAT_PATHS])
		stats[SPX_PORT_STAT_PATH_MIN_RATE] = slowest * stats[SPX_PORT_STAT_SPEED] /
						     SPX_LINE_RATE;
	stats[SPX_PORT_STAT_PATH_FAILURES] = port->extra->path_failures;
	stats[SPX_PORT_STAT_RATE_CUTS] = port->rate_cuts;
}

void spx_port_stats(struct spx_port *port, struct spx_port_stats *stats)
{
	u64 *value = stats->value, sent;

	memset(stats, 0, sizeof(*stats));
	spx_port_counters(port, stats->counters);
	if (port->extra->drops)
		memcpy(stats->drops, port->extra->drops, sizeof(stats->drops));
	read_classes(port, stats);

	value[SPX_PORT_STAT_CARRIER] = port->carrier;
	value[SPX_PORT_STAT_CARRIER_LOSSES] = port->extra->carrier_losses;
	value[SPX_PORT_STAT_DISABLED] = !port->enabled;
	value[SPX_PORT_STAT_SPEED] = port->params[SPX_PARAM_SPEED];
	value[SPX_PORT_STAT_PEER_NODE] = port->peer ? port->peer->node->index + 1 : 0;
	value[SPX_PORT_STAT_PEER_PORT] = port->peer ? port->peer->index : 0;
	value[SPX_PORT_STAT_QUEUE_BYTES] = (u64)port->cells * SPX_CELL;
	value[SPX_PORT_STAT_HEADROOM_NEEDED] = (u64)spx_pfc_headroom(port) * SPX_CELL;
	if (!port->node->fabric->observer.changed)
		value[SPX_PORT_STAT_RECENT_BYTES] = stats->counters[SPX_COUNTER_TX_BYTES] -
						    port->old_bytes;

	if (port->node->kind == SPX_NODE_HOST) {
		read_paths(port, value);
		read_histogram(stats->histograms[SPX_HISTOGRAM_LATENCY], port, SPX_TALLY_TIME, 0);
		return;
	}
	value[SPX_PORT_STAT_PARTS] = port->parts;
	value[SPX_PORT_STAT_AR_GRADE] = port->grade;
	sent = stats->counters[SPX_COUNTER_TX_PACKETS];
	read_histogram(stats->histograms[SPX_HISTOGRAM_DEPTH], port, SPX_TALLY_DEPTH, sent);
	read_histogram(stats->histograms[SPX_HISTOGRAM_WAIT], port, SPX_TALLY_TIME, sent);
}

void spx_recent_restart(struct spx_fabric *fabric)
{
	u64 counters[__SPX_COUNTER_COUNT];

	for (u32 i = 0; i < fabric->node_count; i++) {
		struct spx_node *node = fabric->nodes[i];

		if (node->kind == SPX_NODE_HOST)
			spx_nic_of(node)->hashed_bytes = 0;
		for (unsigned int port = 0; port < node->port_count; port++) {
			spx_port_counters(&node->ports[port], counters);
			node->ports[port].old_bytes = counters[SPX_COUNTER_TX_BYTES];
		}
	}
	fabric->observer.changed = false;
}
