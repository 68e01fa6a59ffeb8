// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/heap.h"

static bool precedes(struct spx_due a, struct spx_due b)
{
	return a.time != b.time ? a.time < b.time : a.index < b.index;
}

void spx_heap_push(struct spx_heap *heap, u64 time, u32 index)
{
	struct spx_due item = { time, index };
	u32 hole = heap->count++;

	for (; hole && precedes(item, heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->items[hole] = heap->items[(hole - 1) / 2];
	heap->items[hole] = item;
}

struct spx_due spx_heap_pop(struct spx_heap *heap)
{
	struct spx_due *items = heap->items;
	struct spx_due first = items[0], last = items[--heap->count];
	u32 hole = 0;

	for (u32 child = 1; child < heap->count; hole = child, child = 2 * hole + 1) {
		child += child + 1 < heap->count && precedes(items[child + 1], items[child]);
		if (!precedes(items[child], last))
			break;
		items[hole] = items[child];
	}
	items[hole] = last;
	return first;
}
