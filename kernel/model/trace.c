// SPDX-License-Identifier: GPL-2.0
/*
 * Follows real packets, from the ports' slow paths. A packet carries no mark: each
 * hop knows it by a hash of its headers and the time at which it was sent.
 */
#include "kernel/model/watch.h"

#define FLOW_COUNT(watched, id)		((watched)->counts[SPX_TRAFFIC_##id - SPX_ROW_FIRST])

static bool is_data(const struct spx_packet *packet)
{
	if (packet->kind == SPX_PACKET_FRAME)
		return !(packet->flags & SPX_PKT_NOT_IP);
	return packet->kind >= SPX_PACKET_REQUEST && packet->kind <= SPX_PACKET_DATAGRAM;
}

/* A packet's event comes when the switch's pipeline has run and its last bit is in. */
static u64 time_in_switch(const struct spx_port *port, const struct spx_packet *packet)
{
	u64 receiving = packet->port ? spx_port_wire_time(packet->port, packet->length) : 0;

	return spx_now(port->node) - packet->time +
	       spx_max(receiving, port->node->params[SPX_PARAM_SWITCH_LATENCY]);
}

struct spx_row spx_step_row(const struct spx_port *port, const struct spx_packet *packet,
			    enum spx_step step)
{
	unsigned int class = port->qos->class_of[packet->class % SPX_CLASSES];
	u64 cells = spx_class_read(port, class)->queue_cells;
	struct spx_row row = {
		.field[SPX_ROW_TIME] = spx_now(port->node),
		.field[SPX_STEP_KIND] = step,
		.field[SPX_STEP_NODE] = port->node->index,
		.field[SPX_STEP_PORT] = port->index,
		.field[SPX_STEP_QUEUE_BYTES] = cells * SPX_CELL,
	};

	if (step == SPX_STEP_FORWARDED)
		row.field[SPX_STEP_LATENCY] = time_in_switch(port, packet);
	else if (step == SPX_STEP_ARRIVED)
		row.field[SPX_STEP_LATENCY] = spx_now(port->node) - packet->sent;
	return row;
}

static void count(struct spx_watched *watched, const struct spx_packet *packet, enum spx_step step)
{
	if (step == SPX_STEP_SENT) {
		FLOW_COUNT(watched, TX_BYTES) += packet->length;
	} else if (step == SPX_STEP_ARRIVED) {
		FLOW_COUNT(watched, RX_BYTES) += packet->length;
		FLOW_COUNT(watched, MARKS) += (packet->tos & SPX_ECN_MASK) == SPX_ECN_CE;
	} else if (step == SPX_STEP_DROPPED) {
		FLOW_COUNT(watched, DROPS)++;
	}
}

/* Hosts of different tenants may share an address. */
static bool concerns(const struct spx_watched *watched, const struct spx_port *port,
		     const struct spx_packet *packet, enum spx_step step)
{
	const u64 *field = watched->target.field;

	return field[SPX_TARGET_KIND] != SPX_TARGET_QUEUE && packet->src == watched->src &&
	       packet->dst == watched->dst &&
	       (step != SPX_STEP_SENT || port->node->index == field[SPX_TARGET_NODE]) &&
	       (step != SPX_STEP_ARRIVED || port->node->index == field[SPX_TARGET_PEER]);
}

void spx_trace_step(struct spx_port *port, const struct spx_packet *packet, enum spx_step step,
		    enum spx_reason reason)
{
	const struct spx_packet *inner = spx_packet_innermost(packet);

	if (!is_data(inner))
		return;
	spx_for_each_watch(watch, &port->node->fabric->observer) {
		for (u32 i = 0; watch->traces && i < watch->count; i++) {
			struct spx_watched *watched = &watch->targets[i];
			u64 id, every = watched->target.field[SPX_TARGET_EVERY];
			struct spx_row row;

			if (!concerns(watched, port, inner, step))
				continue;
			if (watched->target.field[SPX_TARGET_KIND] == SPX_TARGET_FLOW) {
				count(watched, packet, step);
				continue;
			}
			id = spx_mix2(inner->sent, (u64)inner->plane << 32 | inner->hash);
			if (every && id % every)
				continue;
			row = spx_step_row(port, packet, step);
			row.field[SPX_STEP_PACKET] = id;
			row.field[SPX_STEP_REASON] = reason;
			spx_watch_push(watch, watched, &row);
		}
	}
}

void spx_trace_leaving(struct spx_port *port, struct spx_packet *packet)
{
	bool at_host = port->node->kind == SPX_NODE_HOST;

	/* Linux hands over many frames at one time, and nothing else reads theirs. */
	if (at_host && packet->kind == SPX_PACKET_FRAME)
		packet->sent = spx_now(port->node);
	spx_trace_step(port, packet, at_host ? SPX_STEP_SENT : SPX_STEP_FORWARDED, SPX_REASON_NONE);
}
