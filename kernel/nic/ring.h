/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rings as the rxe provider lays them out. A user can write all of one at any
 * time, so its geometry and our own index are kept here, and the other side's
 * index is masked whenever it is read.
 */
#ifndef SPX_NIC_RING_H
#define SPX_NIC_RING_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

struct spx_ring {
	struct rxe_queue_buf *shared;
	u32 mask;		/* also the capacity: one slot stays empty */
	u32 slot_shift;
	u32 index;		/* the engine's; it runs freely */
	struct rdma_user_mmap_entry *mapping;	/* NULL for a kernel user */
};

extern const struct ib_device_ops spx_ib_ring_ops;

/* With @udata the user may map the ring, and @info says how. */
int spx_ring_create(struct spx_ring *ring, u32 capacity, size_t slot_size,
		    struct ib_udata *udata, struct mminfo *info);
void spx_ring_destroy(struct spx_ring *ring);
void spx_ring_reset(struct spx_ring *ring);
void spx_ring_replace(struct spx_ring *ring, struct spx_ring *spare, u32 first, u32 count);

static inline u32 spx_ring_mask(u32 capacity)
{
	return roundup_pow_of_two(capacity + 1) - 1;
}

static inline void *spx_ring_slot(const struct spx_ring *ring, u32 index)
{
	return ring->shared->data + ((size_t)(index & ring->mask) << ring->slot_shift);
}

/* How many slots are filled from the consumer's @index on. */
static inline u32 spx_ring_filled(const struct spx_ring *ring, u32 index)
{
	/* Pairs with the producer's release: read the slots after the index. */
	return (smp_load_acquire(&ring->shared->producer_index) - index) & ring->mask;
}

/* Whether the producer must leave the slot at its @index empty. */
static inline bool spx_ring_is_full(const struct spx_ring *ring, u32 index)
{
	/* Pairs with the consumer's release: reuse a slot only after it was read. */
	return !((smp_load_acquire(&ring->shared->consumer_index) - index - 1) & ring->mask);
}

static inline void spx_ring_set_producer(struct spx_ring *ring, u32 index)
{
	/* Pairs with spx_ring_filled(), or its like in the provider. */
	smp_store_release(&ring->shared->producer_index, index & ring->mask);
}

static inline void spx_ring_set_consumer(struct spx_ring *ring, u32 index)
{
	/* Pairs with spx_ring_is_full(), or its like in the provider. */
	smp_store_release(&ring->shared->consumer_index, index & ring->mask);
}

#endif /* SPX_NIC_RING_H */
