// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/wheel.h"
#include "kernel/model/table.h"

/* A far bucket is half the horizon, and moves to the ticks one bucket early. */
#define BUCKET		(SPX_HORIZON / 2)

static unsigned int bucket_of(u64 time)
{
	return time / BUCKET % SPX_SLOTS;
}

static void map_clear(struct spx_slot_map *map, unsigned int slot)
{
	map->words[slot / 64] &= ~BIT_ULL(slot % 64);
	if (!map->words[slot / 64])
		map->summary &= ~BIT_ULL(slot / 64);
}

/* How far the first set slot is from @slot, going round. There is one. */
static inline unsigned int map_distance(const struct spx_slot_map *map, unsigned int slot)
{
	u64 rest = map->words[slot / 64] >> (slot % 64);
	unsigned int word;

	if (rest)
		return spx_lowest_bit(rest);
	rest = map->summary & (~1ULL << (slot / 64));
	word = spx_lowest_bit(rest ? rest : map->summary);
	return (word * 64 + spx_lowest_bit(map->words[word]) - slot) % SPX_SLOTS;
}

static void chain_push(struct spx_event **link, struct spx_event *event)
{
	event->next = *link;
	event->link = link;
	if (event->next)
		event->next->link = &event->next;
	*link = event;
}

static inline bool runs_before(const struct spx_event *a, const struct spx_event *b)
{
	return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static inline void make_due(struct spx_event **link, struct spx_event *event)
{
	while (*link && runs_before(*link, event))
		link = &(*link)->next;
	event->next = *link;
	*link = event;
}

static void add_near(struct spx_wheel *wheel, struct spx_event *event)
{
	struct spx_slot *slot = &wheel->near[(event->time >> SPX_TICK_SHIFT) % SPX_SLOTS];
	struct spx_chunk *chunk = wheel->spare;

	if (chunk)
		wheel->spare = chunk->next;
	else
		chunk = wheel->ops->alloc(sizeof(*chunk));
	if (!chunk) {
		chain_push(&slot->chain, event);
		return;
	}
	chunk->next = slot->chunks;
	chunk->count = 1;
	chunk->events[0] = NULL;
	slot->chunks = chunk;
	chain_push(&chunk->events[0], event);
}

static void add_far(struct spx_wheel *wheel, struct spx_event *event)
{
	u64 cascade_at = (event->time & ~(BUCKET - 1)) - BUCKET;

	/* An event that is turns away comes up early, and goes back. */
	cascade_at = wheel->base + (cascade_at - wheel->base - 1) % (SPX_SLOTS * BUCKET) + 1;
	if (!wheel->far_map.summary || spx_before(cascade_at, wheel->cascade_at))
		wheel->cascade_at = cascade_at;
	spx_slot_map_set(&wheel->far_map, bucket_of(event->time));
	chain_push(&wheel->far[bucket_of(event->time)], event);
}

void spx_wheel_add_slow(struct spx_wheel *wheel, struct spx_event *event)
{
	u64 ahead = event->time - wheel->base;

	if (ahead < wheel->open) {
		event->link = &wheel->due[event->node];
		make_due(event->link, event);
	} else if (ahead < SPX_HORIZON) {
		add_near(wheel, event);
	} else {
		add_far(wheel, event);
	}
}

void spx_wheel_remove(struct spx_wheel *wheel, struct spx_event *event)
{
	unsigned int index = (event->time >> SPX_TICK_SHIFT) % SPX_SLOTS;
	unsigned int bucket = bucket_of(event->time);
	struct spx_event **link = event->link;

	event->link = NULL;
	if (event->time - wheel->base < wheel->open) {
		for (link = &wheel->due[event->node]; *link != event;)
			link = &(*link)->next;
		*link = event->next;
		return;
	}

	*link = event->next;
	if (event->next)
		event->next->link = link;
	else if (link == &wheel->far[bucket])
		map_clear(&wheel->far_map, bucket);
	else if (link == &wheel->near[index].chain && !wheel->near[index].chunks)
		map_clear(&wheel->near_map, index);
}

static void cascade(struct spx_wheel *wheel)
{
	u64 start = (wheel->base & ~(BUCKET - 1)) + BUCKET;
	unsigned int bucket = bucket_of(start);
	struct spx_event *event = wheel->far[bucket], *next;

	wheel->far[bucket] = NULL;
	map_clear(&wheel->far_map, bucket);
	if (wheel->far_map.summary)
		wheel->cascade_at = start + map_distance(&wheel->far_map,
							 bucket_of(start + BUCKET)) * BUCKET;
	for (; event; event = next) {
		next = event->next;
		spx_wheel_add(wheel, event, event->time);
	}
}

static inline u64 next_near(const struct spx_wheel *wheel)
{
	unsigned int index = (wheel->base >> SPX_TICK_SHIFT) % SPX_SLOTS;

	return wheel->base + map_distance(&wheel->near_map, index) * SPX_TICK;
}

bool spx_wheel_next(const struct spx_wheel *wheel, u64 *time)
{
	bool near = wheel->near_map.summary, far = wheel->far_map.summary;

	if (near)
		*time = next_near(wheel);
	if (far && (!near || spx_before(wheel->cascade_at + BUCKET, *time)))
		*time = wheel->cascade_at + BUCKET;
	return near || far;
}

static inline u32 *sort_in(struct spx_wheel *wheel, struct spx_event *event, u32 *active)
{
	struct spx_event **link = &wheel->due[event->node];

	if (!*link)
		*active++ = event->node;
	make_due(link, event);
	return active;
}

/* Newest first, since events mostly come in the order that they will run in. */
static inline u32 sort_tick(struct spx_wheel *wheel)
{
	unsigned int index = (wheel->base >> SPX_TICK_SHIFT) % SPX_SLOTS;
	struct spx_slot *slot = &wheel->near[index];
	struct spx_event *event, *next;
	u32 *active = wheel->active;
	struct spx_chunk *chunk;

	while ((chunk = slot->chunks)) {
		for (u32 i = 0; i < chunk->count; i++)
			__builtin_prefetch(chunk->events[i]);
		for (u32 i = chunk->count; i--;)
			if (likely(chunk->events[i]))
				active = sort_in(wheel, chunk->events[i], active);
		slot->chunks = chunk->next;
		chunk->next = wheel->spare;
		wheel->spare = chunk;
	}
	for (event = slot->chain; event; event = next) {
		next = event->next;
		active = sort_in(wheel, event, active);
	}
	slot->chain = NULL;
	map_clear(&wheel->near_map, index);
	return active - wheel->active;
}

u32 spx_wheel_open_tick(struct spx_wheel *wheel, u64 until)
{
	for (;;) {
		u64 next = until;
		u32 nodes;

		if (likely(wheel->near_map.summary)) {
			u64 near = next_near(wheel);

			if (spx_before(near, until))
				next = near;
		}
		if (wheel->far_map.summary && unlikely(!spx_before(next, wheel->cascade_at))) {
			wheel->base = wheel->cascade_at;
			cascade(wheel);
			continue;
		}
		wheel->base = next;
		if (next == until) {
			wheel->now = until;
			return 0;
		}
		nodes = sort_tick(wheel);
		if (likely(nodes)) {
			wheel->open = SPX_TICK;
			return nodes;
		}
	}
}

int spx_wheel_reserve(struct spx_wheel *wheel, u32 nodes)
{
	void *array;

	array = spx_array_reserve(wheel->ops, wheel->due, &wheel->due_capacity, nodes,
				  sizeof(struct spx_event *));
	if (!array)
		return -ENOMEM;
	wheel->due = array;
	array = spx_array_reserve(wheel->ops, wheel->active, &wheel->active_capacity, nodes,
				  sizeof(*wheel->active));
	if (!array)
		return -ENOMEM;
	wheel->active = array;
	return 0;
}

static void free_chunks(struct spx_wheel *wheel, struct spx_chunk *chunk)
{
	while (chunk) {
		struct spx_chunk *next = chunk->next;

		wheel->ops->free(chunk);
		chunk = next;
	}
}

void spx_wheel_destroy(struct spx_wheel *wheel)
{
	for (unsigned int i = 0; i < SPX_SLOTS; i++)
		free_chunks(wheel, wheel->near[i].chunks);
	free_chunks(wheel, wheel->spare);
	wheel->ops->free(wheel->due);
	wheel->ops->free(wheel->active);
}
