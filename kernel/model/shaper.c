// SPDX-License-Identifier: GPL-2.0
/* Rate limits of a port and its classes. A frame that overdraws one blocks those after it. */
#include "kernel/model/port.h"

static void throttle(struct spx_port *port)
{
	struct spx_wheel *wheel = spx_wheel_of(port->node);
	struct spx_shaper *shaper = &spx_port_extra(port)->shaper;
	u64 wait = SPX_MAX_TIME;

	shaper->throttled = 0;
	for (unsigned int i = 0; i <= SPX_CLASSES; i++) {
		u64 debt = spx_debt(shaper->paid_until[i], wheel->now);
		u64 burst = port->qos->rates[i].burst_time;

		if (debt <= burst)
			continue;
		shaper->throttled |= i < SPX_CLASSES ? BIT(i) : SPX_ALL_CLASSES;
		wait = spx_min(wait, debt - burst);
	}
	if (shaper->throttled)
		spx_timer_start(wheel, &shaper->timer, wheel->now + wait);
	else
		spx_timer_stop(wheel, &shaper->timer);
	spx_port_reblock(port);
}

static void expire(struct spx_timer *timer)
{
	throttle(spx_timer_port(timer, shaper.timer));
}

static void pay(struct spx_port *port, unsigned int index, u32 bytes)
{
	u64 *paid_until = &spx_port_extra(port)->shaper.paid_until[index];
	u64 now = spx_now(port->node);

	*paid_until = now + spx_debt(*paid_until, now) +
		      spx_rate_time(&port->qos->rates[index], bytes);
}

void spx_shaper_charge(struct spx_port *port, const struct spx_packet *packet)
{
	pay(port, port->qos->class_of[packet->class], packet->length);
	pay(port, SPX_CLASSES, packet->length);
	throttle(port);
}

void spx_shaper_reset(struct spx_port *port)
{
	for (unsigned int i = 0; i <= SPX_CLASSES; i++)
		spx_port_extra(port)->shaper.paid_until[i] = spx_now(port->node);
	throttle(port);
}

void spx_shaper_init(struct spx_port_extra *extra)
{
	spx_port_timer_init(extra->port, &extra->shaper.timer, SPX_TIMER_SHAPER, expire);
}
