/* SPDX-License-Identifier: GPL-2.0 */
/* All that the model takes from its surroundings, kernel or C library. */
#ifndef SPX_MODEL_ENV_H
#define SPX_MODEL_ENV_H

#ifdef __KERNEL__

#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/container_of.h>
#include <linux/crc32.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/limits.h>
#include <linux/string.h>
#include <linux/types.h>

#define spx_crc32(crc, bytes, length)	(~crc32_le(~(crc), bytes, length))

#else

#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int32_t s32;
typedef long long s64;

#define U32_MAX			UINT32_MAX
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define noinline		__attribute__((__noinline__))
#define hweight64(x)		__builtin_popcountll(x)
#define spx_crc32		crc32
#define container_of(ptr, type, member) \
	((type *)((char *)(ptr) - offsetof(type, member)))

#endif

/* AddressSanitizer can be told what part of a block is out of bounds. */
#if defined(__SANITIZE_ADDRESS__) && !defined(__KERNEL__)
#include <sanitizer/asan_interface.h>
#define SPX_POISONS			true
#define spx_poison(start, size)		ASAN_POISON_MEMORY_REGION(start, size)
#define spx_unpoison(start, size)	ASAN_UNPOISON_MEMORY_REGION(start, size)
#else
#define SPX_POISONS			false
#define spx_poison(start, size)		((void)(start), (void)(size))
#define spx_unpoison(start, size)	((void)(start), (void)(size))
#endif

#define spx_u128	unsigned __int128

static_assert(sizeof(long) == 8, "the model divides 64-bit numbers freely");

static inline u64 spx_min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 spx_max(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 spx_div_up(u64 dividend, u64 divisor)
{
	return (dividend + divisor - 1) / divisor;
}

#define SPX_CACHE_LINE		64

/* Takes any address. Without the asm, GCC drops calls to functions that only prefetch. */
static inline void spx_prefetch(const void *start, size_t offset)
{
	/* Adding to a null pointer is undefined. */
	__builtin_prefetch((const void *)((uintptr_t)start + offset));
	asm volatile("");
}

/* For a @start that is on a cache line, and a constant @size */
static __always_inline void spx_prefetch_all(const void *start, size_t size)
{
#pragma GCC unroll 16
	for (size_t offset = 0; offset < size; offset += SPX_CACHE_LINE)
		spx_prefetch(start, offset);
}

static inline bool spx_take_flag(bool *flag)
{
	bool was_set = *flag;

	*flag = false;
	return was_set;
}

/* Neither is defined for 0. */
static inline unsigned int spx_lowest_bit(u64 word)
{
	return __builtin_ctzll(word);
}

static inline unsigned int spx_highest_bit(u64 word)
{
	return 63 - __builtin_clzll(word);
}

#endif /* SPX_MODEL_ENV_H */
