/* SPDX-License-Identifier: GPL-2.0 */
/* A fuzzer's choices: the bytes of libFuzzer's input and then zeros, or with none, random(). */
#ifndef SPX_SELFTESTS_DICE_H
#define SPX_SELFTESTS_DICE_H

#include <stdlib.h>

#include "kernel/model/ip.h"

struct dice {
	const u8 *bytes;
	size_t left;
};

static inline u64 roll_bytes(struct dice *dice, unsigned int count)
{
	u64 value = 0;

	while (count--) {
		value <<= 8;
		if (!dice->bytes) {
			value |= random() & 0xff;
		} else if (dice->left) {
			value |= *dice->bytes++;
			dice->left--;
		}
	}
	return value;
}

/* Below @sides, which is not 0. */
static inline u64 roll(struct dice *dice, u64 sides)
{
	return roll_bytes(dice, spx_highest_bit(sides) / 8 + 1) % sides;
}

/* False once the input has run out, so that this can guard what is rare. */
static inline bool one_in(struct dice *dice, unsigned int times)
{
	return roll(dice, times) == times - 1;
}

/* Up to @most, with all magnitudes alike. */
static inline u64 roll_magnitude(struct dice *dice, u64 most)
{
	unsigned int bits = roll(dice, spx_highest_bit(most | 1) + 1);

	return spx_min(BIT_ULL(bits) - 1 + roll(dice, BIT_ULL(bits) + 1), most);
}

/* Next to where an integer of some width overflows. */
static inline u64 roll_extreme(struct dice *dice)
{
	static const u64 edges[] = { 0, BIT_ULL(16), BIT_ULL(31), BIT_ULL(32), BIT_ULL(63) };
	u64 edge = edges[roll(dice, ARRAY_SIZE(edges))];

	return edge + roll(dice, 3) - 1;
}

#endif /* SPX_SELFTESTS_DICE_H */
