// SPDX-License-Identifier: GPL-2.0
/*
 * The PFC watchdog. A priority that is paused for some polls on end loses its
 * queue, and all that arrives for it, until a poll finds that no pause has come.
 */
#include "kernel/model/switch.h"

static void arm(struct spx_port *port)
{
	struct spx_watchdog *watchdog = &spx_port_extra(port)->watchdog;
	struct spx_wheel *wheel = spx_wheel_of(port->node);

	watchdog->unbroken = port->paused;
	watchdog->heard = 0;
	spx_timer_start(wheel, &watchdog->timer,
			wheel->now + port->qos->params[SPX_PARAM_WATCHDOG_INTERVAL]);
}

static void poll(struct spx_timer *timer)
{
	struct spx_port *port = spx_timer_port(timer, watchdog.timer);
	struct spx_watchdog *watchdog = &spx_port_extra(port)->watchdog;

	watchdog->stormed &= watchdog->heard | port->paused;
	for (unsigned int priority = 0; priority < SPX_CLASSES; priority++) {
		u8 *polls = &watchdog->polls[priority];

		*polls = watchdog->unbroken & ~watchdog->stormed & BIT(priority) ? *polls + 1 : 0;
		if (*polls < port->qos->params[SPX_PARAM_WATCHDOG_POLLS])
			continue;
		watchdog->stormed |= BIT(priority);
		spx_port_count(port, priority, SPX_CLASS_STORMS);
		spx_switch_flush(port, port->qos->class_of[priority], SPX_REASON_WATCHDOG);
	}
	if (port->paused || watchdog->stormed)
		arm(port);
	spx_port_reblock(port);
}

/* NULL if the port has never been paused. */
static struct spx_watchdog *watchdog_of(struct spx_port *port)
{
	return spx_port_has_extra(port) ? &spx_port_extra(port)->watchdog : NULL;
}

void spx_watchdog_reset(struct spx_port *port)
{
	struct spx_watchdog *watchdog = watchdog_of(port);

	if (!watchdog)
		return;
	spx_timer_stop(spx_wheel_of(port->node), &watchdog->timer);
	memset(watchdog->polls, 0, sizeof(watchdog->polls));
	watchdog->stormed = 0;
}

void spx_watchdog_notice(struct spx_port *port)
{
	struct spx_watchdog *watchdog = watchdog_of(port);

	if (!watchdog)
		return;
	watchdog->unbroken &= port->paused;
	watchdog->heard |= port->paused;
	if (port->paused && !spx_timer_pending(&watchdog->timer) &&
	    port->qos->params[SPX_PARAM_WATCHDOG])
		arm(port);
}

void spx_watchdog_init(struct spx_port_extra *extra)
{
	spx_port_timer_init(extra->port, &extra->watchdog.timer, SPX_TIMER_WATCHDOG, poll);
}
