// SPDX-License-Identifier: GPL-2.0
/* These take the place of tools/lib/sim/memory.c and tools/lib/base/room.c. */
#include <stdlib.h>

#include "tools/lib/base/room.h"
#include "tools/lib/sim/memory.h"

/* Enough for three tiers of a few switches. It is what keeps fabrics and runs small. */
#define ROOM	(256 << 10)

/* A block of its own for each, so that the sanitizer sees its ends. */
void *model_alloc(size_t size)
{
	void *block;

	return posix_memalign(&block, SPX_CACHE_LINE, size) ? NULL : memset(block, 0, size);
}

void *model_alloc_late(size_t size)
{
	return model_alloc(size);
}

void *model_alloc_sparse(size_t size)
{
	return model_alloc(size);
}

void model_free(void *memory)
{
	free(memory);
}

bool room_check(u64 bytes, const char *what, GError **error)
{
	return bytes <= ROOM || fail_code(error, ENOMEM, "%s is too large for a fuzzer", what);
}

u64 room_part(u64 bytes)
{
	return bytes;
}
