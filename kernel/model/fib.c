// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/fib.h"

/* Flattening costs about as much as one walk for this many routes. */
#define ROUTES_PER_WALK	8

static bool contains(const struct spx_prefix *prefix, spx_u128 address)
{
	return (address & ~spx_host_bits(prefix->length)) == prefix->first;
}

static struct spx_prefix **child_towards(struct spx_prefix *prefix, spx_u128 address)
{
	return &prefix->children[prefix->length < 128 && (address >> (127 - prefix->length) & 1)];
}

/* The whole address space, in order */
struct ranges {
	u32 count;
	struct {
		spx_u128 first;
		u64 target;
	} at[];
};

static void add_range(struct ranges *ranges, spx_u128 first, u64 target)
{
	u32 count = ranges->count;

	if (count && ranges->at[count - 1].first == first)
		count--;
	if (!count || ranges->at[count - 1].target != target) {
		ranges->at[count].first = first;
		ranges->at[count++].target = target;
	}
	ranges->count = count;
}

static u64 cover_above(const struct spx_prefix *prefix)
{
	return prefix->parent ? prefix->parent->cover : 0;
}

/* Ends the ranges of @prefix and of the parents that end with it. Returns what comes next. */
static struct spx_prefix *leave(struct ranges *ranges, struct spx_prefix *prefix)
{
	for (; prefix; prefix = prefix->parent) {
		spx_u128 end = (prefix->first | spx_host_bits(prefix->length)) + 1;
		struct spx_prefix *sibling = prefix->parent ? prefix->parent->children[1] : NULL;

		if (prefix->target && end)
			add_range(ranges, end, cover_above(prefix));
		if (sibling && sibling != prefix)
			return sibling;
	}
	return NULL;
}

static void list_ranges(struct ranges *ranges, struct spx_prefix *prefix)
{
	add_range(ranges, 0, 0);
	while (prefix) {
		prefix->cover = prefix->target ?: cover_above(prefix);
		if (prefix->target)
			add_range(ranges, prefix->first, prefix->target);
		prefix = prefix->children[0] ?: prefix->children[1] ?: leave(ranges, prefix);
	}
}

/* Of any but the last */
static spx_u128 range_size(const struct ranges *ranges, u32 index)
{
	return ranges->at[index + 1].first - ranges->at[index].first;
}

/* The range after the span that starts with @start. Offsets in a row fit 32 bits. */
static u32 span_end(const struct ranges *ranges, u32 start)
{
	u32 end = start + 1;

	while (end + 1 < ranges->count && range_size(ranges, end) == range_size(ranges, start) &&
	       ranges->at[end + 1].first - ranges->at[start].first <= U32_MAX)
		end++;
	return end;
}

static void make_spans(const struct spx_fabric_ops *ops, struct spx_fib *fib,
		       const struct ranges *ranges)
{
	u32 count = 0;

	for (u32 i = 0; i < ranges->count; i = span_end(ranges, i))
		count++;
	fib->spans = ops->alloc(count * sizeof(*fib->spans) + ranges->count * sizeof(u64));
	if (!fib->spans)
		return;

	fib->targets = (u64 *)(fib->spans + count);
	fib->target_count = ranges->count;
	for (u32 i = 0; i < ranges->count; i++)
		fib->targets[i] = ranges->at[i].target;
	for (u32 i = 0, end; i < ranges->count; i = end) {
		end = span_end(ranges, i);
		fib->spans[fib->span_count++] = (struct spx_span){
			.first = { ranges->at[i].first >> 64, ranges->at[i].first },
			.stride = end > i + 1 ? range_size(ranges, i) : 0,
			.target = i,
		};
	}
	fib->wide = fib->spans[count - 1].first.high;
}

void spx_fib_flatten(const struct spx_fabric_ops *ops, struct spx_fib *fib)
{
	struct ranges *ranges;

	if (!fib->root || fib->span_count)
		return;
	fib->walks = 0;
	ranges = ops->alloc(sizeof(*ranges) + (2 * fib->route_count + 1) * sizeof(ranges->at[0]));
	if (!ranges)
		return;
	list_ranges(ranges, fib->root);
	make_spans(ops, fib, ranges);
	ops->free(ranges);
}

u64 spx_fib_walk(const struct spx_fabric_ops *ops, struct spx_fib *fib, spx_u128 address)
{
	struct spx_prefix *prefix = fib->root;
	u64 best = 0;

	if (prefix && fib->walks++ >= fib->route_count / ROUTES_PER_WALK)
		spx_fib_flatten(ops, fib);
	for (; prefix && contains(prefix, address); prefix = *child_towards(prefix, address))
		best = prefix->target ?: best;
	return best;
}

/* The link at which the prefix is or belongs. */
static struct spx_prefix **locate(struct spx_fib *fib, spx_u128 first, unsigned int length,
				  struct spx_prefix **parent)
{
	struct spx_prefix **link = &fib->root;

	for (*parent = NULL; *link && (*link)->length < length && contains(*link, first);) {
		*parent = *link;
		link = child_towards(*link, first);
	}
	return link;
}

static bool is_at(const struct spx_prefix *prefix, spx_u128 first, unsigned int length)
{
	return prefix && prefix->first == first && prefix->length == length;
}

static struct spx_prefix *find(struct spx_fib *fib, spx_u128 first, unsigned int length)
{
	struct spx_prefix *parent, *prefix = *locate(fib, first, length, &parent);

	return is_at(prefix, first, length) ? prefix : NULL;
}

u64 spx_fib_get(struct spx_fib *fib, spx_u128 first, unsigned int length)
{
	struct spx_prefix *prefix = find(fib, first, length);

	return prefix ? prefix->target : 0;
}

static struct spx_prefix *new_prefix(const struct spx_fabric_ops *ops, spx_u128 address,
				     unsigned int length)
{
	struct spx_prefix *prefix = ops->alloc(sizeof(*prefix));

	if (prefix) {
		prefix->first = address & ~spx_host_bits(length);
		prefix->length = length;
	}
	return prefix;
}

static void adopt(struct spx_prefix *parent, struct spx_prefix *child)
{
	*child_towards(parent, child->first) = child;
	child->parent = parent;
}

static unsigned int common_bits(spx_u128 a, spx_u128 b)
{
	spx_u128 differing = a ^ b;

	return differing >> 64 ? 63 - spx_highest_bit(differing >> 64) :
				 127 - spx_highest_bit(differing);
}

/* Or finds it. */
static struct spx_prefix *insert(const struct spx_fabric_ops *ops, struct spx_fib *fib,
				 spx_u128 first, unsigned int length)
{
	struct spx_prefix *parent, **link = locate(fib, first, length, &parent);
	struct spx_prefix *prefix, *top;

	if (is_at(*link, first, length))
		return *link;
	prefix = new_prefix(ops, first, length);
	top = prefix;
	if (prefix && *link && !contains(prefix, (*link)->first)) {
		top = new_prefix(ops, first, common_bits(first, (*link)->first));
		if (top)
			adopt(top, prefix);
	}
	if (!top) {
		ops->free(prefix);
		return NULL;
	}
	if (*link)
		adopt(top, *link);
	top->parent = parent;
	*link = top;
	return prefix;
}

static void changed(const struct spx_fabric_ops *ops, struct spx_fib *fib)
{
	ops->free(fib->spans);
	fib->spans = NULL;
	fib->span_count = 0;
	fib->walks = 0;
}

bool spx_fib_set(const struct spx_fabric_ops *ops, struct spx_fib *fib, spx_u128 first,
		 unsigned int length, u64 target)
{
	struct spx_prefix *prefix = insert(ops, fib, first, length);

	if (!prefix)
		return false;
	fib->route_count += !prefix->target;
	prefix->target = target;
	changed(ops, fib);
	return true;
}

static u64 take_out(const struct spx_fabric_ops *ops, struct spx_fib *fib,
		    struct spx_prefix *prefix)
{
	u64 target = prefix ? prefix->target : 0;

	if (!target)
		return 0;
	prefix->target = 0;
	while (prefix && !prefix->target && !(prefix->children[0] && prefix->children[1])) {
		struct spx_prefix *child = prefix->children[0] ?: prefix->children[1];
		struct spx_prefix *parent = prefix->parent;

		*(parent ? child_towards(parent, prefix->first) : &fib->root) = child;
		if (child)
			child->parent = parent;
		ops->free(prefix);
		prefix = parent;
	}
	fib->route_count--;
	changed(ops, fib);
	return target;
}

u64 spx_fib_remove(const struct spx_fabric_ops *ops, struct spx_fib *fib, spx_u128 first,
		   unsigned int length)
{
	return take_out(ops, fib, find(fib, first, length));
}

u64 spx_fib_remove_any(const struct spx_fabric_ops *ops, struct spx_fib *fib)
{
	struct spx_prefix *prefix = fib->root;

	while (prefix && !prefix->target)
		prefix = prefix->children[0];
	return take_out(ops, fib, prefix);
}
