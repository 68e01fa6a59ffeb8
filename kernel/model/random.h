/* SPDX-License-Identifier: GPL-2.0 */
/* Hashing, and the dice that each node throws for itself. */
#ifndef SPX_MODEL_RANDOM_H
#define SPX_MODEL_RANDOM_H

#include "kernel/model/env.h"
#include "uapi/spx.h"

/* The finaliser of SplitMix64: each bit of @x reaches each bit of the result. */
static inline u64 spx_mix(u64 x)
{
	x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
	return x ^ (x >> 31);
}

static inline u64 spx_mix2(u64 a, u64 b)
{
	return spx_mix(spx_mix(a + 0x9e3779b97f4a7c15ULL) + b);
}

/* The good half of Knuth's 64-bit linear congruential generator. */
static inline u32 spx_random(u64 *dice)
{
	*dice = *dice * 6364136223846793005ULL + 1442695040888963407ULL;
	return *dice >> 32;
}

/* Maps a uniform @value onto 0 .. @range - 1. */
static inline u32 spx_scale(u32 value, u32 range)
{
	return ((u64)value * range) >> 32;
}

/* spx_random() is below this with @probability. */
static inline u64 spx_odds(u64 probability)
{
	return (probability << 32) / SPX_ONE;
}

/* The position of the bit that has @n set bits below it. */
static inline unsigned int spx_nth_bit(u64 word, unsigned int n)
{
	while (n--)
		word &= word - 1;
	return spx_lowest_bit(word);
}

#endif /* SPX_MODEL_RANDOM_H */
