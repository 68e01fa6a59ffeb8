// SPDX-License-Identifier: GPL-2.0
/*
 * Priority flow control. Each pause frame names all lossless priorities: for the
 * longest time if they are to stop, and for none if they may go.
 */
#include "kernel/model/classifier.h"

/* 65535 quanta of 512 bits */
#define PAUSE_BYTES	(0xffffULL * 64)

static u64 pause_time(const struct spx_port *port)
{
	return (PAUSE_BYTES * port->byte_time) >> SPX_BYTE_TIME_SHIFT;
}

static void count(struct spx_port *port, unsigned int priorities, enum spx_class_counter id,
		  u64 more)
{
	for (; priorities; priorities &= priorities - 1)
		spx_port_extra(port)->class_counters[spx_lowest_bit(priorities)][id] += more;
}

static void announce(struct spx_port *port, unsigned int priorities)
{
	struct spx_port_extra *extra = spx_port_extra(port);
	u64 now = spx_now(port->node);

	count(port, extra->announced, SPX_CLASS_TX_PAUSE_TIME, now - extra->pausing_since);
	count(port, priorities, SPX_CLASS_TX_PAUSES, 1);
	extra->announced = priorities;
	extra->pausing_since = now;
}

static void schedule_frame(struct spx_port *port)
{
	port->backlog |= SPX_PAUSE_DUE;
	spx_port_wake(spx_wheel_of(port->node), port);
}

static void refresh(struct spx_timer *timer)
{
	schedule_frame(spx_timer_port(timer, pause_refresh));
}

static void expire(struct spx_timer *timer)
{
	spx_pfc_obey(spx_timer_port(timer, pause_expiry), 0);
}

void spx_pfc_init(struct spx_port_extra *extra)
{
	spx_port_timer_init(extra->port, &extra->pause_refresh, SPX_TIMER_PAUSE_REFRESH, refresh);
	spx_port_timer_init(extra->port, &extra->pause_expiry, SPX_TIMER_PAUSE_EXPIRY, expire);
}

void spx_pfc_reset(struct spx_port *port)
{
	port->pausing = 0;
	port->backlog &= ~SPX_PAUSE_DUE;
	if (!spx_port_has_extra(port))
		return;
	announce(port, 0);
	spx_timer_stop(spx_wheel_of(port->node), &spx_port_extra(port)->pause_refresh);
	spx_watchdog_reset(port);
	spx_pfc_obey(port, 0);
}

/*
 * The cells that can still come in after a port decides to pause: a round trip
 * of the cable and both nodes, and four frames (the one that crossed the
 * threshold, the one that delays the pause frame, the one on its way in, and the
 * one that the peer has just begun). Smallest frames take most cells per byte.
 */
u32 spx_pfc_headroom(const struct spx_port *port)
{
	const struct spx_port *peer = port->peer ? port->peer : port;
	u64 round_trip, bytes;

	round_trip = port->delay + port->pipeline + peer->delay + peer->pipeline;
	bytes = (round_trip << SPX_BYTE_TIME_SHIFT) / port->byte_time +
		4 * (spx_max(port->mtu, peer->mtu) + SPX_MIN_FRAME);
	return spx_div_up(bytes, SPX_MIN_FRAME + SPX_FRAME_GAP) +
	       2 * spx_cells(spx_div_up(port->qos->params[SPX_PARAM_PFC_DELAY], 8));
}

/* As in mlxsw, a buffer that is in use has room for two frames at least. */
static u32 least_cells(const struct spx_port *port)
{
	return 2 * spx_cells(port->mtu);
}

static u32 buffer_cells(const struct spx_port *port, unsigned int buffer, u32 automatic)
{
	u64 size = port->qos->params[SPX_PARAM_BUFFER_SIZES + buffer];

	return size == SPX_AUTO ? automatic : spx_max(spx_cells(size), least_cells(port));
}

u32 spx_pfc_room(const struct spx_port *port, unsigned int priority)
{
	return buffer_cells(port, port->qos->buffer_of[priority], port->headroom);
}

void spx_pfc_describe(const struct spx_port *port, struct spx_pfc_report *report)
{
	const struct spx_acl *egress = port->extra->acls[true];
	const struct spx_qos *qos = port->qos;
	u32 automatic[SPX_CLASSES] = {};

	*report = (struct spx_pfc_report){
		.mirror_bytes = egress && egress->mirrors ? spx_cells(SPX_MAX_FRAME) * SPX_CELL : 0,
		.pausing = port->pausing,
		.paused = port->paused,
		.stormed = port->extra->watchdog.stormed,
	};
	memcpy(report->buffer_of, qos->buffer_of, sizeof(report->buffer_of));
	for (unsigned int priority = 0; priority < SPX_CLASSES; priority++)
		automatic[qos->buffer_of[priority]] =
			qos->mates[priority] & qos->lossless ? port->headroom : least_cells(port);
	for (unsigned int buffer = 0; buffer < SPX_CLASSES; buffer++)
		report->buffer_bytes[buffer] =
			(u64)buffer_cells(port, buffer, automatic[buffer]) * SPX_CELL;
}

void spx_pfc_request(struct spx_port *port, unsigned int priorities)
{
	if (priorities == port->pausing || !port->carrier)
		return;
	port->pausing = priorities;
	schedule_frame(port);
}

void spx_pfc_send(struct spx_port *port)
{
	struct spx_port_extra *extra = spx_port_extra(port);
	struct spx_fabric *fabric = port->node->fabric;
	struct spx_wheel *wheel = &fabric->wheel;
	struct spx_packet *packet;

	port->backlog &= ~SPX_PAUSE_DUE;
	if (port->pausing)
		spx_timer_start(wheel, &extra->pause_refresh, wheel->now + pause_time(port) / 2);
	else
		spx_timer_stop(wheel, &extra->pause_refresh);

	packet = spx_packet_alloc(fabric, SPX_PACKET_PAUSE);
	if (!packet)
		return;
	packet->flags = 0;
	packet->class = SPX_NO_CLASS;
	packet->length = SPX_MIN_FRAME;
	packet->named = port->qos->roce | extra->announced;
	packet->paused = port->pausing;
	if (port->pausing & ~extra->announced)
		spx_observe(port, SPX_EVENT_CONGESTION, SPX_CAUSE_PAUSE_SENT, NULL);
	announce(port, port->pausing);
	if (port->pausing) {
		extra->counters[SPX_COUNTER_TX_PAUSES]++;
		fabric->totals.pauses++;
	}
	spx_port_send(wheel, port, packet, SPX_NO_CLASS);
}

void spx_pfc_obey(struct spx_port *port, unsigned int priorities)
{
	struct spx_port_extra *extra = spx_port_extra(port);
	struct spx_wheel *wheel = spx_wheel_of(port->node);

	count(port, port->paused, SPX_CLASS_RX_PAUSE_TIME, wheel->now - extra->paused_since);
	extra->paused_since = wheel->now;
	port->paused = priorities & port->qos->lossless;
	if (port->paused)
		spx_timer_start(wheel, &extra->pause_expiry, wheel->now + pause_time(port));
	else
		spx_timer_stop(wheel, &extra->pause_expiry);
	spx_watchdog_notice(port);
	spx_port_reblock(port);
}

void spx_pfc_receive(struct spx_port *port, struct spx_packet *packet)
{
	if (packet->paused)
		spx_port_extra(port)->counters[SPX_COUNTER_RX_PAUSES]++;
	count(port, packet->paused, SPX_CLASS_RX_PAUSES, 1);
	spx_pfc_obey(port, (port->paused & ~packet->named) | packet->paused);
	spx_packet_free(port->node->fabric, packet);
}
