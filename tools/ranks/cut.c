// SPDX-License-Identifier: GPL-2.0
/*
 * Copying a packet is mostly waiting for memory. So a step only lists its packets, and they
 * are copied together, each fetched well ahead. Those that come in take the places of those
 * that have gone, since the pool's free list cannot be read ahead.
 */
#include "tools/ranks/cut.h"
#include "tools/ranks/world.h"

#define AHEAD	16

/* The receiver's copy of the sending port has that half of the cable. */
struct crossing {
	u64 arrival;
	u32 node;
	u32 port;
};

struct lane {
	GString *crossings;
	GString *packets;	/* pointers */
};

struct cut {
	bool used;
	u64 first_arrival;
	GString *vacant[2];	/* pointers to packets, by whether they are compact */
	struct lane lanes[];	/* by rank */
};

static struct spx_packet **packets_of(const GString *list, size_t *count)
{
	*count = list->len / sizeof(struct spx_packet *);
	return (struct spx_packet **)list->str;
}

static void list_packet(GString *list, struct spx_packet *packet)
{
	put_bytes(list, &packet, sizeof(struct spx_packet *));
}

/* A simulation has no payloads, so only a tunnel owns anything. */
void cut_put_packet(GString *message, const struct spx_packet *packet)
{
	if (packet->compact)
		put_bytes(message, packet, SPX_COMPACT_PACKET);
	else
		put_item(message, packet);
	if (packet->kind == SPX_PACKET_TUNNEL)
		cut_put_packet(message, packet->inner);
}

static const struct spx_packet *peek(const struct reader *reader)
{
	return (const void *)reader->next;
}

static struct spx_packet *fill(struct spx_packet *packet, struct reader *reader,
			       struct spx_fabric *model)
{
	if (peek(reader)->compact)
		memcpy(packet, take_bytes(reader, SPX_COMPACT_PACKET), SPX_COMPACT_PACKET);
	else
		*packet = *take_item(reader, struct spx_packet);
	packet->port = NULL;
	if (packet->kind == SPX_PACKET_TUNNEL)
		packet->inner = cut_take_packet(reader, model);
	return packet;
}

struct spx_packet *cut_take_packet(struct reader *reader, struct spx_fabric *model)
{
	struct spx_packet *packet = spx_pool_take(model, peek(reader)->kind, peek(reader)->compact);

	if (!packet)
		world_give_up("out of memory");
	return fill(packet, reader, model);
}

void cut_send(struct cut *cut, u32 rank, struct spx_port *port, struct spx_packet *packet)
{
	struct crossing crossing = {
		.arrival = spx_now(port->node) +
			   spx_port_flight(port, spx_port_wire_time(port, packet->length)),
		.node = port->node->index,
		.port = port->index,
	};

	spx_port_count_tx(port, packet);
	put_item(cut->lanes[rank].crossings, &crossing);
	list_packet(cut->lanes[rank].packets, packet);
	if (!cut->used || spx_before(crossing.arrival, cut->first_arrival))
		cut->first_arrival = crossing.arrival;
	cut->used = true;
}

bool cut_first_arrival(const struct cut *cut, u64 *time)
{
	*time = cut->first_arrival;
	return cut->used;
}

static void put_lane(struct cut *cut, struct lane *lane, GString *message, struct spx_fabric *model)
{
	size_t count;
	struct spx_packet **packets = packets_of(lane->packets, &count);

	put_array(message, lane->crossings->str, count, sizeof(struct crossing));
	for (size_t i = 0; i < count; i++) {
		if (i + AHEAD < count)
			spx_packet_prefetch(packets[i + AHEAD], true);
		cut_put_packet(message, packets[i]);
		if (packets[i]->flags & SPX_PKT_OWNS)
			spx_packet_free_payload(model, packets[i]);
		list_packet(cut->vacant[packets[i]->compact], packets[i]);
	}
	g_string_truncate(lane->crossings, 0);
	g_string_truncate(lane->packets, 0);
}

void cut_put(struct cut *cut, struct spx_fabric *model)
{
	for_each_other_rank(rank)
		put_lane(cut, &cut->lanes[rank], world.out[rank], model);
	cut->used = false;
}

static struct spx_packet *take_vacant(GString *vacant)
{
	size_t count;
	struct spx_packet **packets = packets_of(vacant, &count);

	if (!count)
		return NULL;
	if (count > AHEAD)
		spx_packet_prefetch(packets[count - 1 - AHEAD], true);
	vacant->len -= sizeof(struct spx_packet *);
	return packets[count - 1];
}

static struct spx_port *sender_of(const struct spx_fabric *model, const struct crossing *crossing)
{
	return &model->nodes[crossing->node]->ports[crossing->port];
}

static void take_lane(struct cut *cut, struct reader *reader, struct spx_fabric *model)
{
	u32 count;
	const struct crossing *crossings = take_array(reader, &count, sizeof(*crossings));

	for (u32 i = 0; i < count; i++) {
		struct spx_packet *packet = take_vacant(cut->vacant[peek(reader)->compact]);

		if (i + AHEAD < count) {
			spx_prefetch(sender_of(model, &crossings[i + AHEAD]), 0);
			spx_prefetch(sender_of(model, &crossings[i + AHEAD / 2])->last, 0);
		}
		packet = packet ? fill(packet, reader, model) : cut_take_packet(reader, model);
		spx_cable_carry(&model->wheel, sender_of(model, &crossings[i]), packet,
				crossings[i].arrival);
	}
}

void cut_take(struct cut *cut, struct spx_fabric *model)
{
	struct spx_packet *packet;

	for_each_other_rank(rank)
		take_lane(cut, &world.in[rank], model);
	for (u32 i = 0; i < ARRAY_SIZE(cut->vacant); i++)
		while ((packet = take_vacant(cut->vacant[i])))
			spx_packet_free(model, packet);
}

struct cut *cut_new(void)
{
	struct cut *cut = g_malloc0(sizeof(*cut) + world.size * sizeof(*cut->lanes));

	for (u32 i = 0; i < ARRAY_SIZE(cut->vacant); i++)
		cut->vacant[i] = g_string_new(NULL);
	for_each_other_rank(rank)
		cut->lanes[rank] = (struct lane){ g_string_new(NULL), g_string_new(NULL) };
	return cut;
}

void cut_free(struct cut *cut)
{
	for (u32 i = 0; i < ARRAY_SIZE(cut->vacant); i++)
		g_string_free(cut->vacant[i], true);
	for_each_other_rank(rank) {
		g_string_free(cut->lanes[rank].crossings, true);
		g_string_free(cut->lanes[rank].packets, true);
	}
	g_free(cut);
}
