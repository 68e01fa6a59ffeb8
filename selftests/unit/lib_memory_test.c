// SPDX-License-Identifier: GPL-2.0
/* The simulator's allocator. */
#include "selftests/unit/model_rig.h"
#include "tools/lib/sim/memory.h"

#define BLOCKS	200

static struct block {
	u8 *bytes;
	size_t size;
} blocks[BLOCKS];

static void assert_filled(const struct block *block, u8 value)
{
	assert_int_equal(block->bytes[0], value);
	assert_int_equal(memcmp(block->bytes, block->bytes + 1, block->size - 1), 0);
}

static void blocks_are_zeroed_aligned_and_apart(void **state)
{
	u64 dice = 5;

	for (unsigned int i = 0; i < 3000 + BLOCKS; i++) {
		unsigned int index = i < 3000 ? rig_below(&dice, BLOCKS) : i - 3000;
		struct block *block = &blocks[index];

		if (block->bytes)
			assert_filled(block, index + 1);
		model_free(block->bytes);
		if (i >= 3000)
			continue;
		/* Around each power of two, up to 4 MB */
		block->size = (4UL << rig_below(&dice, 21)) + rig_below(&dice, 5) - 2;
		block->bytes = i % 8 ? model_alloc(block->size) : model_alloc_sparse(block->size);
		assert_non_null(block->bytes);
		assert_int_equal((uintptr_t)block->bytes % SPX_CACHE_LINE, 0);
		assert_filled(block, 0);
		memset(block->bytes, (int)index + 1, block->size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_are_zeroed_aligned_and_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
