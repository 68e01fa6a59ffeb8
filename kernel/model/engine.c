// SPDX-License-Identifier: GPL-2.0
/* Runs the events, a step at a time. Jobs end and holds take effect between steps. */
#include "kernel/model/job.h"
#include "kernel/model/nic.h"
#include "kernel/model/switch.h"

static inline void arrive(struct spx_packet *packet)
{
	struct spx_port *port = packet->port;

	if (unlikely(port->odd_rx || (packet->flags & SPX_PKT_FRAMED))) {
		if (!spx_port_arriving(port, packet))
			return;
	} else {
		if (likely(packet->kind != SPX_PACKET_PAUSE))
			packet->class = packet->tos >> 5;
		if (!spx_port_accept(port, packet))
			return;
	}
	if (unlikely(packet->kind == SPX_PACKET_PAUSE))
		spx_pfc_receive(port, packet);
	else if (port->node->kind == SPX_NODE_SWITCH)
		spx_switch_receive(port, packet);
	else
		spx_nic_receive(packet);
}

static inline void transmit(struct spx_wheel *wheel, struct spx_port *port)
{
	unsigned int ready = spx_port_ready(port);

	/* A packet may have found the port clear since the event was made. */
	if (likely(ready && !spx_port_busy(port, wheel->now))) {
		if (unlikely(ready & SPX_PAUSE_DUE))
			spx_pfc_send(port);
		else if (port->node->kind == SPX_NODE_SWITCH)
			spx_switch_transmit(port, spx_port_pick(port, ready));
		else
			spx_nic_transmit(port);
	}
	spx_port_wake(wheel, port);
}

static inline void expire(struct spx_wheel *wheel, struct spx_timer *timer)
{
	if (timer->deadline == wheel->now)
		timer->fire(timer);
	else
		spx_wheel_add(wheel, &timer->event, timer->deadline);
}

static inline void dispatch(struct spx_wheel *wheel, struct spx_event *event)
{
	event->link = NULL;
	wheel->now = event->time;
	if (event->order < SPX_ORDER_ARRIVAL)
		transmit(wheel, container_of(event, struct spx_port, transmit));
	else if (event->order < SPX_ORDER_LOOPBACK)
		arrive(container_of(event, struct spx_packet, event));
	else if (event->order < SPX_ORDER_TIMER)
		spx_nic_receive(container_of(event, struct spx_packet, event));
	else
		expire(wheel, container_of(event, struct spx_timer, event));
}

static inline unsigned int run_bins(struct spx_wheel *wheel)
{
	unsigned int count = 0;

	for (unsigned int word = 0; word < ARRAY_SIZE(wheel->bin_map); word++) {
		for (u64 bits; (bits = wheel->bin_map[word]); count++) {
			struct spx_event **bin = &wheel->bins[word * 64 + spx_lowest_bit(bits)];
			struct spx_event *event = *bin;

			*bin = event->next;
			wheel->bin_map[word] = bits & (bits - !event->next);
			dispatch(wheel, event);
		}
	}
	return count;
}

static inline u64 earlier(u64 a, u64 b)
{
	return spx_before(a, b) ? a : b;
}

/* Where the clock must stand still for a moment, or for longer. */
static inline u64 next_stop(const struct spx_fabric *fabric, u64 until)
{
	if (fabric->holding)
		until = earlier(until, fabric->hold_at);
	if (unlikely(fabric->observer.sampling))
		until = earlier(until, fabric->observer.sample_at);
	return fabric->jobs_running ? earlier(until, fabric->reap_at) : until;
}

unsigned int spx_engine_step(struct spx_fabric *fabric, u64 end)
{
	struct spx_wheel *wheel = &fabric->wheel;
	struct spx_tray *tray = spx_wheel_open(wheel, end);
	unsigned int count = 0;

	if (!tray)
		return 0;
	end = earlier(end, earlier(wheel->window + SPX_WINDOW, wheel->now + fabric->lookahead));
	do {
		tray = spx_wheel_sort(wheel, tray, end);
		count += run_bins(wheel);
	} while (tray);
	spx_wheel_close(wheel, end);
	return count;
}

unsigned int spx_engine_run(struct spx_fabric *fabric, u64 until, unsigned int budget)
{
	struct spx_wheel *wheel = &fabric->wheel;
	unsigned int count = 0;
	u64 end;

	if (unlikely(fabric->observer.attentive))
		count += spx_observer_step(fabric);
	while (spx_before(wheel->now, end = next_stop(fabric, until)) && count < budget) {
		if (unlikely(fabric->slice))
			count += fabric->slice->step(fabric, end);
		else
			count += spx_engine_step(fabric, end);
		if (fabric->jobs_running && unlikely(wheel->now == fabric->reap_at))
			spx_jobs_reap(fabric);
		if (unlikely(fabric->observer.attentive))
			count += spx_observer_step(fabric);
	}
	fabric->observer.steps += count;
	return count;
}

static bool is_held(const struct spx_fabric *fabric)
{
	return fabric->holding && fabric->hold_at == fabric->wheel.now;
}

bool spx_engine_next(struct spx_fabric *fabric, u64 *until)
{
	if (is_held(fabric))
		return false;
	if (spx_wheel_next(&fabric->wheel, until))
		*until += SPX_WINDOW;
	else if (fabric->holding || fabric->jobs_running)
		*until = fabric->holding ? fabric->hold_at : fabric->reap_at;
	else
		return false;
	*until = next_stop(fabric, *until);
	return true;
}

void spx_engine_hold(struct spx_fabric *fabric, u64 time)
{
	fabric->holding = true;
	fabric->hold_at = spx_before(fabric->wheel.now, time) ? time : fabric->wheel.now;
}

void spx_engine_pull_hold(struct spx_fabric *fabric)
{
	fabric->hold_at = fabric->wheel.now;
}

void spx_engine_release(struct spx_fabric *fabric)
{
	fabric->holding = false;
}

u64 spx_engine_now(const struct spx_fabric *fabric)
{
	return fabric->wheel.now;
}

void spx_engine_status(const struct spx_fabric *fabric, struct spx_status_report *status)
{
	status->now = fabric->wheel.now;
	status->held = is_held(fabric);
	status->packets = fabric->pool.in_use;
	status->jobs_running = fabric->jobs_running;
}
