// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/fabric.h"

/* With its link, a block fits 32 KB. */
#define BLOCK_PACKETS	170

struct spx_pool_block {
	struct spx_packet packets[BLOCK_PACKETS];
	struct spx_pool_block *next;
};

bool spx_pool_grow(struct spx_fabric *fabric)
{
	struct spx_pool_block *block = fabric->ops->alloc(sizeof(*block));
	struct spx_pool *pool = &fabric->pool;

	if (!block)
		return false;
	block->next = pool->blocks;
	pool->blocks = block;
	for (unsigned int i = BLOCK_PACKETS; i--;) {
		spx_packet_link(&block->packets[i], pool->free);
		pool->free = &block->packets[i];
	}
	return true;
}

void spx_pool_visit(struct spx_fabric *fabric,
		    void (*visit)(struct spx_node *node, struct spx_packet *packet),
		    struct spx_node *node)
{
	for (struct spx_pool_block *block = fabric->pool.blocks; block; block = block->next)
		for (unsigned int i = 0; i < BLOCK_PACKETS; i++)
			if (block->packets[i].kind != SPX_PACKET_FREE)
				visit(node, &block->packets[i]);
}

void spx_pool_destroy(struct spx_fabric *fabric)
{
	struct spx_pool_block *block;

	while ((block = fabric->pool.blocks)) {
		for (unsigned int i = 0; i < BLOCK_PACKETS; i++)
			if (block->packets[i].flags & SPX_PKT_OWNS)
				spx_packet_free_payload(fabric, &block->packets[i]);
		fabric->pool.blocks = block->next;
		fabric->ops->free(block);
	}
}

void spx_packet_free_payload(struct spx_fabric *fabric, struct spx_packet *packet)
{
	if (packet->kind == SPX_PACKET_FRAME)
		fabric->ops->free_frame(packet->frame);
	else
		fabric->ops->free(packet->copy);
	packet->flags &= ~SPX_PKT_OWNS;
}

void spx_fifo_free(struct spx_fabric *fabric, struct spx_fifo *fifo)
{
	struct spx_packet *packet;

	while ((packet = spx_fifo_pop(fifo)))
		spx_packet_free(fabric, packet);
}
