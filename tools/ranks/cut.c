// SPDX-License-Identifier: GPL-2.0
#include "tools/ranks/cut.h"
#include "tools/ranks/world.h"

/* The receiver's copy of the sending port has that half of the cable. */
struct crossing {
	u64 arrival;
	u32 node;
	u32 port;
};

/* A simulation has no payloads, so a packet owns nothing else. */
void cut_put_packet(GString *message, const struct spx_packet *packet)
{
	if (packet->compact)
		put_bytes(message, packet, SPX_COMPACT_PACKET);
	else
		put_item(message, packet);
	if (packet->kind == SPX_PACKET_TUNNEL)
		cut_put_packet(message, packet->inner);
}

struct spx_packet *cut_take_packet(struct reader *reader, struct spx_fabric *model)
{
	const struct spx_packet *sent = (const void *)reader->next;
	struct spx_packet *packet = spx_pool_take(model, sent->kind, sent->compact);

	if (!packet)
		world_give_up("out of memory");
	if (sent->compact)
		memcpy(packet, take_bytes(reader, SPX_COMPACT_PACKET), SPX_COMPACT_PACKET);
	else
		*packet = *take_item(reader, struct spx_packet);
	packet->port = NULL;
	if (packet->kind == SPX_PACKET_TUNNEL)
		packet->inner = cut_take_packet(reader, model);
	return packet;
}

u64 cut_send(GString *message, struct spx_port *port, struct spx_packet *packet)
{
	struct crossing crossing = {
		.arrival = spx_now(port->node) + port->delay +
			   spx_max(spx_port_wire_time(port, packet->length), port->pipeline),
		.node = port->node->index,
		.port = port->index,
	};

	spx_port_count_tx(port, packet);
	put_item(message, &crossing);
	cut_put_packet(message, packet);
	spx_packet_free(port->node->fabric, packet);
	return crossing.arrival;
}

void cut_end(GString *message)
{
	struct crossing none = { .node = U32_MAX };

	put_item(message, &none);
}

void cut_receive(struct reader *reader, struct spx_fabric *model)
{
	const struct crossing *crossing;

	while ((crossing = take_item(reader, struct crossing))->node != U32_MAX)
		spx_cable_carry(&model->wheel, &model->nodes[crossing->node]->ports[crossing->port],
				cut_take_packet(reader, model), crossing->arrival);
}
