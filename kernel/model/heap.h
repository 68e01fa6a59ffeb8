/* SPDX-License-Identifier: GPL-2.0 */
/* A binary heap of times, in memory that its user provides. */
#ifndef SPX_MODEL_HEAP_H
#define SPX_MODEL_HEAP_H

#include "kernel/model/env.h"

struct spx_due {
	u64 time;
	u32 index;	/* breaks ties, so that the order of pushing does not matter */
};

struct spx_heap {
	struct spx_due *items;	/* the first is the earliest */
	u32 count;
};

void spx_heap_push(struct spx_heap *heap, u64 time, u32 index);
struct spx_due spx_heap_pop(struct spx_heap *heap);

#endif /* SPX_MODEL_HEAP_H */
