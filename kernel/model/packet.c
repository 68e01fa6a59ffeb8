// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/fabric.h"

/* With its link, a block fits 32 KB. */
#define BLOCK_BYTES	(32768 - 64)
#define FULL_STRIDE	192	/* whole cache lines */

static_assert(sizeof(struct spx_packet) <= FULL_STRIDE);

struct spx_pool_block {
	u8 bytes[BLOCK_BYTES];
	struct spx_pool_block *next;
};

bool spx_pool_grow(struct spx_fabric *fabric, bool compact)
{
	struct spx_pool_block *block = fabric->ops->alloc(sizeof(*block));
	size_t stride = compact && !SPX_POISONS ? SPX_COMPACT_PACKET : FULL_STRIDE;
	struct spx_pool *pool = &fabric->pool;

	if (!block)
		return false;
	block->next = pool->blocks[compact];
	pool->blocks[compact] = block;
	for (size_t i = BLOCK_BYTES / stride; i--;) {
		struct spx_packet *packet = (struct spx_packet *)(block->bytes + i * stride);

		if (compact)
			spx_poison((u8 *)packet + SPX_COMPACT_PACKET, stride - SPX_COMPACT_PACKET);
		packet->compact = compact;
		packet->next = pool->free[compact];
		pool->free[compact] = packet;
	}
	return true;
}

static void free_payloads(struct spx_fabric *fabric, struct spx_pool_block *block)
{
	for (size_t i = 0; i < BLOCK_BYTES / FULL_STRIDE; i++) {
		struct spx_packet *packet = (struct spx_packet *)(block->bytes + i * FULL_STRIDE);

		/* A tunnel's inner packet is in a block too. */
		if ((packet->flags & SPX_PKT_OWNS) && packet->kind != SPX_PACKET_TUNNEL)
			spx_packet_free_payload(fabric, packet);
	}
}

void spx_pool_destroy(struct spx_fabric *fabric)
{
	struct spx_pool_block *block;

	for (unsigned int compact = 0; compact < 2; compact++) {
		while ((block = fabric->pool.blocks[compact])) {
			if (!compact)
				free_payloads(fabric, block);
			fabric->pool.blocks[compact] = block->next;
			spx_unpoison(block, sizeof(*block));
			fabric->ops->free(block);
		}
	}
}

static void free_bytes(struct spx_fabric *fabric, struct spx_packet *packet)
{
	if (!(packet->flags & SPX_PKT_OWNS))
		return;
	if (packet->kind == SPX_PACKET_FRAME)
		fabric->ops->free_frame(packet->frame);
	else
		fabric->ops->free(packet->copy);
	packet->flags &= ~SPX_PKT_OWNS;
}

void spx_packet_free_payload(struct spx_fabric *fabric, struct spx_packet *packet)
{
	if (packet->kind != SPX_PACKET_TUNNEL) {
		free_bytes(fabric, packet);
		return;
	}
	free_bytes(fabric, packet->inner);
	spx_pool_return(&fabric->pool, packet->inner);
	packet->flags &= ~SPX_PKT_OWNS;
}

/* With the bytes that it owns. A tunnel's copy has no inner packet yet. */
static struct spx_packet *copy_one(struct spx_fabric *fabric, const struct spx_packet *packet)
{
	struct spx_packet *copy = spx_packet_alloc(fabric, packet->kind);

	if (!copy)
		return NULL;
	spx_packet_assign(copy, packet);
	copy->flags &= ~SPX_PKT_OWNS;
	if (!(packet->flags & SPX_PKT_OWNS) || packet->kind == SPX_PACKET_TUNNEL)
		return copy;

	if (packet->kind == SPX_PACKET_FRAME)
		copy->frame = fabric->ops->copy_frame(packet->frame);
	else
		copy->copy = fabric->ops->alloc_bytes(packet->data.payload);
	if (!copy->copy) {
		spx_packet_free(fabric, copy);
		return NULL;
	}
	if (packet->kind != SPX_PACKET_FRAME)
		memcpy(copy->copy, packet->copy, packet->data.payload);
	copy->flags |= SPX_PKT_OWNS;
	return copy;
}

struct spx_packet *spx_packet_copy(struct spx_fabric *fabric, const struct spx_packet *packet)
{
	struct spx_packet *copy = copy_one(fabric, packet);

	if (!copy || packet->kind != SPX_PACKET_TUNNEL)
		return copy;
	copy->inner = copy_one(fabric, packet->inner);
	if (!copy->inner) {
		spx_packet_free(fabric, copy);
		return NULL;
	}
	copy->flags |= SPX_PKT_OWNS;
	return copy;
}

bool spx_packet_push_tag(struct spx_packet *packet, u16 tag)
{
	if (packet->tags == SPX_MAX_TAGS || packet->length + SPX_TAG > SPX_MAX_FRAME + SPX_FCS)
		return false;
	packet->inner_vlan = packet->vlan;
	packet->vlan = tag;
	packet->tags++;
	packet->length += SPX_TAG;
	return true;
}

u16 spx_packet_pop_tag(struct spx_packet *packet)
{
	u16 tag = packet->vlan;

	packet->vlan = packet->inner_vlan;
	packet->tags--;
	packet->length = spx_max(packet->length - SPX_TAG, SPX_MIN_FRAME);
	return tag;
}

void spx_fifo_free(struct spx_fabric *fabric, struct spx_fifo *fifo)
{
	struct spx_packet *packet;

	while ((packet = spx_fifo_pop(fifo)))
		spx_packet_free(fabric, packet);
}
