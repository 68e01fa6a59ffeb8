// SPDX-License-Identifier: GPL-2.0
/* Packets between the QPs of one NIC. They take a port's time, but need no cable. */
#include "kernel/model/nic.h"

static void come_back(struct spx_timer *timer)
{
	struct spx_port_extra *extra = container_of(timer, struct spx_port_extra, loopback);
	struct spx_wheel *wheel = spx_wheel_of(extra->port->node);
	struct spx_packet *packet = spx_fifo_pop(&extra->looped);

	if (extra->looped.head)
		spx_timer_start(wheel, timer, extra->looped.head->time);
	spx_nic_receive(packet);
}

void spx_loopback_init(struct spx_port_extra *extra)
{
	spx_port_timer_init(extra->port, &extra->loopback, SPX_TIMER_LOOPBACK, come_back);
}

void spx_nic_loop_back(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_port_extra *extra = spx_port_extra(port);
	struct spx_node *node = port->node;

	port->free_at = spx_now(node) + spx_port_wire_time(port, packet->length);
	packet->port = port;
	packet->dst_mac = 0;
	packet->time = port->free_at + 2 * node->params[SPX_PARAM_NIC_LATENCY];
	if (!extra->looped.head)
		spx_timer_start(spx_wheel_of(node), &extra->loopback, packet->time);
	spx_fifo_push(&extra->looped, packet);
}
