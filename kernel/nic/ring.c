// SPDX-License-Identifier: GPL-2.0
/* The memory of rings, and mapping it to users. */
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <rdma/uverbs_ioctl.h>

#include "kernel/nic/nic.h"
#include "kernel/nic/ring.h"

/* Owns a user's ring, which a racing mmap() may need after its queue is gone. */
struct ring_mapping {
	struct rdma_user_mmap_entry entry;
	void *memory;
};

static struct ring_mapping *to_mapping(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct ring_mapping, entry);
}

int spx_pin_take(struct spx_pin *pin, size_t size)
{
	struct mm_struct *mm = current->mm;
	size_t pages = PFN_UP(size);

	if (atomic64_add_return(pages, &mm->pinned_vm) > PFN_DOWN(rlimit(RLIMIT_MEMLOCK)) &&
	    !capable(CAP_IPC_LOCK)) {
		atomic64_sub(pages, &mm->pinned_vm);
		return -ENOMEM;
	}
	mmgrab(mm);
	*pin = (struct spx_pin) { mm, pages };
	return 0;
}

/* Also takes a zeroed pin. */
void spx_pin_release(struct spx_pin *pin)
{
	if (!pin->mm)
		return;
	atomic64_sub(pin->pages, &pin->mm->pinned_vm);
	mmdrop(pin->mm);
}

static int offer_to_user(struct spx_ring *ring, size_t size, struct ib_udata *udata,
			 struct mminfo *info)
{
	struct spx_ib_ucontext *context;
	struct ring_mapping *mapping;
	int err;

	context = rdma_udata_to_drv_context(udata, struct spx_ib_ucontext, ibucontext);
	mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping)
		return -ENOMEM;
	mapping->memory = ring->shared;

	err = rdma_user_mmap_entry_insert(&context->ibucontext, &mapping->entry, size);
	if (err) {
		kfree(mapping);
		return err;
	}
	ring->mapping = &mapping->entry;
	info->offset = rdma_user_mmap_get_offset(&mapping->entry);
	info->size = size;
	return 0;
}

/* Even after a failure, the ring is to be destroyed. */
int spx_ring_create(struct spx_ring *ring, u32 capacity, size_t slot_size,
		    struct ib_udata *udata, struct mminfo *info)
{
	size_t size;

	ring->mask = spx_ring_mask(capacity);
	ring->slot_shift = order_base_2(slot_size);
	size = PAGE_ALIGN(sizeof(*ring->shared) + ((size_t)(ring->mask + 1) << ring->slot_shift));

	if (udata && spx_pin_take(&ring->pin, size))
		return -ENOMEM;

	/* Not vmalloc_user(), which charges no cgroup. */
	ring->shared = __vmalloc(size, SPX_IB_GFP | __GFP_ZERO);
	if (!ring->shared)
		return -ENOMEM;
	ring->shared->index_mask = ring->mask;
	ring->shared->log2_elem_size = ring->slot_shift;
	return udata ? offer_to_user(ring, size, udata, info) : 0;
}

/* Also takes a zeroed ring that was never created. */
void spx_ring_destroy(struct spx_ring *ring)
{
	if (ring->mapping)
		rdma_user_mmap_entry_remove(ring->mapping);
	else
		vfree(ring->shared);
	spx_pin_release(&ring->pin);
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
	rdma_user_mmap_entry_put(entry);
	return err;
}

static void ring_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct ring_mapping *mapping = to_mapping(entry);

	vfree(mapping->memory);
	kfree(mapping);
}

const struct ib_device_ops spx_ib_ring_ops = {
	.mmap = ring_mmap,
	.mmap_free = ring_mmap_free,
};
