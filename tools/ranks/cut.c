// SPDX-License-Identifier: GPL-2.0
#include "tools/ranks/cut.h"
#include "tools/ranks/world.h"

struct arrival {
	u64 time;
	u32 node;
	u32 port;
};

/* A simulation has no payloads, so a packet owns nothing else. */
void cut_put_packet(GString *message, const struct spx_packet *packet)
{
	put_item(message, packet);
	if (packet->kind == SPX_PACKET_TUNNEL)
		cut_put_packet(message, packet->inner);
}

struct spx_packet *cut_take_packet(struct reader *reader, struct spx_fabric *model)
{
	const struct spx_packet *sent = take_item(reader, struct spx_packet);
	struct spx_packet *packet = spx_packet_alloc(model, sent->kind);

	if (!packet)
		world_give_up("out of memory");
	*packet = *sent;
	packet->port = NULL;
	if (packet->kind == SPX_PACKET_TUNNEL)
		packet->inner = cut_take_packet(reader, model);
	return packet;
}

u64 cut_send(GString *message, struct spx_port *port, struct spx_packet *packet)
{
	struct arrival arrival = {
		.time = spx_now(port->node) + port->delay +
			spx_max(spx_port_wire_time(port, packet->length), port->pipeline),
		.node = port->peer_node,
		.port = port->peer_index,
	};

	spx_port_count_tx(port, packet);
	put_item(message, &arrival);
	cut_put_packet(message, packet);
	spx_packet_free(port->node->fabric, packet);
	return arrival.time;
}

void cut_end(GString *message)
{
	struct arrival none = { .node = U32_MAX };

	put_item(message, &none);
}

void cut_receive(struct reader *reader, struct spx_fabric *model)
{
	const struct arrival *arrival;

	while ((arrival = take_item(reader, struct arrival))->node != U32_MAX) {
		struct spx_packet *packet = cut_take_packet(reader, model);

		packet->port = spx_node_port(model->nodes[arrival->node], arrival->port);
		packet->event.node = arrival->node;
		packet->event.order = SPX_ORDER_ARRIVAL + arrival->port;
		spx_wheel_add(&model->wheel, &packet->event, arrival->time);
	}
}
