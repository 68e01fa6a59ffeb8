// SPDX-License-Identifier: GPL-2.0
/* The memory of rings, and mapping it to users. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <rdma/uverbs_ioctl.h>

#include "kernel/nic/nic.h"
#include "kernel/nic/ring.h"

/*
 * Owns a user's ring. A program can keep the pages mapped after its queue is
 * gone, so they count towards its limit until it has unmapped them too.
 */
struct ring_mapping {
	struct rdma_user_mmap_entry entry;
	struct kref kref;		/* one for @entry, and one for each VMA */
	struct spx_pin pin;
	void *memory;
};

static struct ring_mapping *to_mapping(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct ring_mapping, entry);
}

static void free_mapping(struct kref *kref)
{
	struct ring_mapping *mapping = container_of(kref, struct ring_mapping, kref);

	vfree(mapping->memory);
	spx_pin_release(&mapping->pin);
	kfree(mapping);
}

/* Not vmalloc_user(), which charges no cgroup. */
static void *alloc_ring(size_t size)
{
	return __vmalloc(size, SPX_IB_GFP | __GFP_ZERO);
}

/* Sets @ring->shared, unless memory or the user's limit runs out. */
static void alloc_user_ring(struct spx_ring *ring, size_t size, struct ib_udata *udata,
			    struct mminfo *info)
{
	struct spx_ib_ucontext *context;
	struct ring_mapping *mapping;

	context = rdma_udata_to_drv_context(udata, struct spx_ib_ucontext, ibucontext);
	mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping)
		return;
	kref_init(&mapping->kref);

	if (!spx_pin_take(&mapping->pin, size))
		mapping->memory = alloc_ring(size);
	if (!mapping->memory ||
	    rdma_user_mmap_entry_insert(&context->ibucontext, &mapping->entry, size)) {
		kref_put(&mapping->kref, free_mapping);
		return;
	}
	ring->shared = mapping->memory;
	ring->mapping = &mapping->entry;
	info->offset = rdma_user_mmap_get_offset(&mapping->entry);
	info->size = size;
}

int spx_ring_create(struct spx_ring *ring, u32 capacity, size_t slot_size,
		    struct ib_udata *udata, struct mminfo *info)
{
	size_t size;

	ring->mask = spx_ring_mask(capacity);
	ring->slot_shift = order_base_2(slot_size);
	size = PAGE_ALIGN(sizeof(*ring->shared) + ((size_t)(ring->mask + 1) << ring->slot_shift));

	if (udata)
		alloc_user_ring(ring, size, udata, info);
	else
		ring->shared = alloc_ring(size);
	if (!ring->shared)
		return -ENOMEM;
	ring->shared->index_mask = ring->mask;
	ring->shared->log2_elem_size = ring->slot_shift;
	return 0;
}

/* Also takes a zeroed ring, and one that could not be created. */
void spx_ring_destroy(struct spx_ring *ring)
{
	if (ring->mapping)
		rdma_user_mmap_entry_remove(ring->mapping);
	else
		vfree(ring->shared);
}

/*
 * Moves @count slots from @first on to the start of the new ring @spare, and
 * exchanges the two. The engine's index is left at 0.
 */
void spx_ring_replace(struct spx_ring *ring, struct spx_ring *spare, u32 first, u32 count)
{
	for (u32 i = 0; i < count; i++)
		memcpy(spx_ring_slot(spare, i), spx_ring_slot(ring, first + i),
		       BIT(ring->slot_shift));
	spx_ring_set_producer(spare, count);
	swap(*ring, *spare);
}

void spx_ring_reset(struct spx_ring *ring)
{
	ring->index = 0;
	spx_ring_set_producer(ring, 0);
	spx_ring_set_consumer(ring, 0);
}

/* A VMA can outlast the device, and so holds the module. */
static void ring_vma_open(struct vm_area_struct *vma)
{
	struct ring_mapping *mapping = vma->vm_private_data;

	__module_get(THIS_MODULE);
	kref_get(&mapping->kref);
}

static void ring_vma_close(struct vm_area_struct *vma)
{
	struct ring_mapping *mapping = vma->vm_private_data;

	kref_put(&mapping->kref, free_mapping);
	module_put(THIS_MODULE);
}

static const struct vm_operations_struct ring_vma_ops = {
	.open = ring_vma_open,
	.close = ring_vma_close,
};

/*
 * The mapping holds its pages and is never revoked, so a program still finds
 * its last completions after the device has gone.
 */
static int ring_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(context, vma);
	int err = 0;

	if (!entry)
		return -EINVAL;
	for (size_t offset = 0; !err && offset < entry->npages * PAGE_SIZE; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(to_mapping(entry)->memory + offset));
	if (!err) {
		vma->vm_ops = &ring_vma_ops;
		vma->vm_private_data = to_mapping(entry);
		ring_vma_open(vma);
	}
	rdma_user_mmap_entry_put(entry);
	return err;
}

static void ring_mmap_free(struct rdma_user_mmap_entry *entry)
{
	kref_put(&to_mapping(entry)->kref, free_mapping);
}

const struct ib_device_ops spx_ib_ring_ops = {
	.mmap = ring_mmap,
	.mmap_free = ring_mmap_free,
};
