// SPDX-License-Identifier: GPL-2.0
/* The one copy that a packet's payload makes, from list of buffers to list of buffers. */
#include "kernel/nic/mr.h"

#define BLOCK_WORDS	16
#define BOUNCE_BYTES	512
#define TLB_SETS	64
#define READ_ACCESS	(SPX_ACCESS_LOCAL_READ | IB_ACCESS_REMOTE_READ)

struct unaligned_word {
	u64 value;
} __packed;

/*
 * Not memcpy(), which may store in any order: programs poll a buffer's last
 * byte. A long unrolled loop is also the fastest copy under emulation.
 */
static __always_inline void copy_rising(void *to, const void *from, u32 length)
{
	const struct unaligned_word *from_word = from;
	struct unaligned_word *to_word = to;
	u32 words = length / sizeof(u64);

	for (; words >= BLOCK_WORDS; words -= BLOCK_WORDS) {
#pragma GCC unroll 16
		for (int i = 0; i < BLOCK_WORDS; i++) {
			to_word[i] = from_word[i];
			barrier();
		}
		to_word += BLOCK_WORDS;
		from_word += BLOCK_WORDS;
	}
	while (words--) {
		*to_word++ = *from_word++;
		barrier();
	}
	for (u32 i = round_down(length, sizeof(u64)); i < length; i++)
		WRITE_ONCE(((u8 *)to)[i], ((const u8 *)from)[i]);
}

/*
 * An emulator's TLB is direct-mapped, and a copy between two pages that share an entry
 * misses on every word. Buffers in huge pages often lie like that.
 */
static __always_inline bool pages_collide(const void *a, const void *b)
{
	return !(((uintptr_t)a ^ (uintptr_t)b) / PAGE_SIZE % TLB_SETS);
}

static noinline void copy_bouncing(void *to, const void *from, u32 length)
{
	u8 bounce[BOUNCE_BYTES] __uninitialized;

	for (u32 done = 0; done < length; done += BOUNCE_BYTES) {
		u32 piece = min_t(u32, length - done, BOUNCE_BYTES);

		copy_rising(bounce, from + done, piece);
		copy_rising(to + done, bounce, piece);
	}
}

/*
 * The byte at @cursor, or NULL for a bad key. Cuts *@length to what follows it in
 * one piece. Memory that is paged on demand is found only if @paged.
 */
static __always_inline void *locate(struct spx_cursor *cursor, u32 *length, bool paged)
{
	const struct spx_ib_region *region;
	u64 address, page_size, offset;

	while (cursor->offset >= cursor->sge->length) {
		cursor->offset -= cursor->sge->length;
		cursor->sge++;
	}
	address = cursor->sge->addr + cursor->offset;
	*length = min(*length, cursor->sge->length - cursor->offset);
	if (!cursor->pd)
		return (void *)address;

	region = spx_ib_grantor(cursor);
	if (unlikely(!region))
		return NULL;
	if (!region->pages && !region->paging)
		return (void *)address;

	address -= region->page_origin;
	page_size = BIT_ULL(region->page_shift);
	offset = address & (page_size - 1);
	*length = min_t(u64, *length, page_size - offset);
	if (likely(region->pages))
		return region->pages[address >> region->page_shift] + offset;
	if (!paged)
		return NULL;
	return spx_paging_locate(region->paging, address, cursor->sge->length - cursor->offset,
				 !(cursor->access & READ_ACCESS));
}

/* The byte at @cursor, as from spx_paging_locate(), whose rules apply. */
void *spx_ib_locate(struct spx_cursor *cursor)
{
	u32 length = 1;

	return locate(cursor, &length, true);
}

/* Leaves in *@length what was not copied. */
static __always_inline enum spx_copy_result copy_pieces(struct spx_cursor *to,
							struct spx_cursor *from, u32 *length,
							bool paged)
{
	while (*length) {
		u32 piece = *length;
		void *target = locate(to, &piece, paged);
		void *source = locate(from, &piece, paged);

		if (unlikely(!target))
			return SPX_BAD_TARGET;
		if (unlikely(!source))
			return SPX_BAD_SOURCE;
		if (paged && (IS_ERR(target) || IS_ERR(source)))
			return SPX_ABSENT;

		if (unlikely(pages_collide(target, source)))
			copy_bouncing(target, source, piece);
		else
			copy_rising(target, source, piece);
		to->offset += piece;
		from->offset += piece;
		*length -= piece;
	}
	return SPX_COPIED;
}

static noinline enum spx_copy_result copy_paged(struct spx_cursor *to, struct spx_cursor *from,
						u32 length)
{
	enum spx_copy_result result;

	spx_paging_enter();
	result = copy_pieces(to, from, &length, true);
	spx_paging_leave();
	return result;
}

/* Pinned memory is tried first, so that it pays nothing for paging. */
enum spx_copy_result spx_ib_copy(struct spx_cursor *to, struct spx_cursor *from, u32 length)
{
	if (likely(copy_pieces(to, from, &length, false) == SPX_COPIED))
		return SPX_COPIED;
	return copy_paged(to, from, length);
}

/* These two copy from and to the kernel's own memory. */

enum spx_copy_result spx_ib_copy_in(struct spx_cursor *to, const void *bytes, u32 length)
{
	struct ib_sge buffer = { .addr = (uintptr_t)bytes, .length = length };
	struct spx_cursor from = { .sge = &buffer };

	return spx_ib_copy(to, &from, length);
}

enum spx_copy_result spx_ib_copy_out(void *bytes, struct spx_cursor *from, u32 length)
{
	struct ib_sge buffer = { .addr = (uintptr_t)bytes, .length = length };
	struct spx_cursor to = { .sge = &buffer };

	return spx_ib_copy(&to, from, length);
}
