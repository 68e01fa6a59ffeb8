/* SPDX-License-Identifier: GPL-2.0 */
/* What ranks tell each other: items as they are in memory, since all run one program. */
#ifndef SPX_RANKS_MESSAGE_H
#define SPX_RANKS_MESSAGE_H

#include <glib.h>

#include "kernel/model/env.h"

/* A message is written to a GString, and read in place. */
struct reader {
	const char *next;
	const char *end;
};

static inline size_t padded(size_t size)
{
	return spx_div_up(size, sizeof(u64)) * sizeof(u64);
}

/* Each packet between ranks comes this way, and so the usual case calls nothing. */
static inline void put_bytes(GString *message, const void *bytes, size_t size)
{
	size_t start = message->len;

	if (likely(start + padded(size) < message->allocated_len))
		message->len += padded(size);
	else
		g_string_set_size(message, start + padded(size));
	if (size)
		memcpy(message->str + start, bytes, size);
}

static inline const void *take_bytes(struct reader *reader, size_t size)
{
	const void *bytes = reader->next;

	g_assert(padded(size) <= reader->end - reader->next);
	reader->next += padded(size);
	return bytes;
}

#define put_item(message, item)		put_bytes(message, item, sizeof(*(item)))
#define take_item(reader, type)		((const type *)take_bytes(reader, sizeof(type)))

static inline void put_number(GString *message, u64 number)
{
	put_item(message, &number);
}

static inline u64 take_number(struct reader *reader)
{
	return *take_item(reader, u64);
}

static inline void put_array(GString *message, const void *items, size_t count, size_t item_size)
{
	put_number(message, count);
	put_bytes(message, items, count * item_size);
}

static inline const void *take_array(struct reader *reader, u32 *count, size_t item_size)
{
	*count = take_number(reader);
	return take_bytes(reader, *count * item_size);
}

static inline void put_text(GString *message, const char *text)
{
	put_array(message, text, strlen(text) + 1, 1);
}

static inline const char *take_text(struct reader *reader)
{
	return take_bytes(reader, take_number(reader));
}

static inline bool has_more(const struct reader *reader)
{
	return reader->next != reader->end;
}

#endif /* SPX_RANKS_MESSAGE_H */
