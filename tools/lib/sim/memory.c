// SPDX-License-Identifier: GPL-2.0
/*
 * A large simulation waits for memory, so its blocks are whole cache lines, without
 * headers, on huge pages. Each arena has a map of the sizes of its blocks.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "kernel/model/env.h"
#include "tools/lib/base/room.h"
#include "tools/lib/sim/memory.h"

#define ARENA		(32UL << 20)	/* and its alignment */
#define SLAB		(64UL << 10)
#define SLAB_BLOCK	(SLAB / 2)	/* the largest that shares a slab */
#define LARGEST		(ARENA / 16)	/* and that shares an arena */
/* Steps of a line for small sizes, and of a slab for large ones */
#define SIZES		(SLAB_BLOCK / SPX_CACHE_LINE + LARGEST / SLAB + 1)
/* A small simulation is over before huge pages pay for being cleared. */
#define SMALL_PAGES	(2UL << 20)

struct arena {
	size_t alone;			/* if it is one block: the length of its mapping */
	u16 sizes[ARENA / SLAB];
};

static struct size {
	void *freed;
	char *fresh;
	char *end;
} sizes[SIZES];

static char *next_slab, *arena_end;

static struct arena *arena_of(void *memory)
{
	return (struct arena *)((char *)memory - (uintptr_t)memory % ARENA);
}

static struct arena *map_arena(size_t length)
{
	char *start = mmap(NULL, length + ARENA, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *aligned;

	if (start == MAP_FAILED)
		return NULL;
	aligned = (char *)arena_of(start + ARENA);
	munmap(start, aligned - start);
	munmap(aligned + length, start + ARENA - aligned);
	return (struct arena *)aligned;
}

static void *alloc_alone(size_t size)
{
	size_t length = spx_div_up(size + SPX_CACHE_LINE, SLAB) * SLAB;
	struct arena *arena = map_arena(length);

	if (!arena)
		return NULL;
	arena->alone = length;
	return (char *)arena + SPX_CACHE_LINE;
}

static size_t block_size(size_t index)
{
	size_t lines = SLAB_BLOCK / SPX_CACHE_LINE;

	return index > lines ? (index - lines) * SLAB : index * SPX_CACHE_LINE;
}

static bool refill(unsigned int index, size_t size)
{
	size_t length = spx_div_up(size, SLAB) * SLAB;

	if (length > (size_t)(arena_end - next_slab)) {
		size_t small = arena_end ? 0 : SMALL_PAGES;
		char *arena = (char *)map_arena(ARENA);

		if (!arena)
			return false;
		madvise(arena + small, ARENA - small, MADV_HUGEPAGE);
		next_slab = arena + SLAB;
		arena_end = arena + ARENA;
	}
	arena_of(next_slab)->sizes[(uintptr_t)next_slab % ARENA / SLAB] = index;
	sizes[index].fresh = next_slab;
	next_slab += length;
	sizes[index].end = next_slab;
	return true;
}

void *model_alloc(size_t size)
{
	unsigned int index = spx_div_up(spx_max(size, 1), SPX_CACHE_LINE);
	struct size *list;
	void *block;

	if (size > LARGEST)
		return alloc_alone(size);
	if (size > SLAB_BLOCK)
		index = SLAB_BLOCK / SPX_CACHE_LINE + spx_div_up(size, SLAB);
	list = &sizes[index];
	block = list->freed;
	if (block) {
		list->freed = *(void **)block;
		room_kept -= block_size(index);
		return memset(block, 0, size);
	}
	size = block_size(index);
	if (size > (size_t)(list->end - list->fresh) && !refill(index, size))
		return NULL;
	block = list->fresh;
	list->fresh += size;
	return block;
}

void *model_alloc_late(size_t size)
{
	void *block = model_alloc(size);

	if (!block) {
		fputs("spx: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return block;
}

void *model_alloc_sparse(size_t size)
{
	return size > 4 * SLAB ? alloc_alone(size) : model_alloc(size);
}

void model_free(void *memory)
{
	struct arena *arena = arena_of(memory);
	struct size *list;

	if (!memory)
		return;
	if (arena->alone) {
		munmap(arena, arena->alone);
		return;
	}
	list = &sizes[arena->sizes[(uintptr_t)memory % ARENA / SLAB]];
	*(void **)memory = list->freed;
	list->freed = memory;
	room_kept += block_size(list - sizes);
}
