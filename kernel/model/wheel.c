// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/wheel.h"
#include "kernel/model/table.h"

/* A coarse slot is a whole turn of the fine wheel, and is emptied as that turn begins. */
#define FINE_TURN	(SPX_WHEEL_SLOTS * SPX_WINDOW)

static unsigned int slot_of(u64 time, u64 width)
{
	return time / width % SPX_WHEEL_SLOTS;
}

static void chain_push(struct spx_event **link, struct spx_event *event)
{
	event->next = *link;
	event->link = link;
	if (event->next)
		event->next->link = &event->next;
	*link = event;
}

static void dial_add(struct spx_dial *dial, unsigned int slot, struct spx_event *event)
{
	dial->map[slot / 64] |= BIT_ULL(slot % 64);
	dial->summary |= BIT_ULL(slot / 64);
	chain_push(&dial->slots[slot], event);
}

static struct spx_event *dial_take(struct spx_dial *dial, unsigned int slot)
{
	struct spx_event *chain = dial->slots[slot];

	dial->slots[slot] = NULL;
	dial->map[slot / 64] &= ~BIT_ULL(slot % 64);
	if (!dial->map[slot / 64])
		dial->summary &= ~BIT_ULL(slot / 64);
	return chain;
}

/* From @time to the start of the next slot in use, going round. There is one. */
static inline u64 dial_wait(const struct spx_dial *dial, u64 time, u64 width)
{
	unsigned int slot = slot_of(time + width, width), word = slot / 64;
	u64 bits = dial->map[word] & (~0ULL << slot % 64);

	if (!bits) {
		u64 later = dial->summary & (~1ULL << word);

		word = spx_lowest_bit(later ? later : dial->summary);
		bits = dial->map[word];
	}
	return ((word * 64 + spx_lowest_bit(bits) - slot) % SPX_WHEEL_SLOTS + 1) * width -
	       time % width;
}

static void add_to_inbox(struct spx_wheel *wheel, struct spx_event *event)
{
	unsigned int index = spx_tray_of(event->time);
	struct spx_tray *tray = &wheel->inboxes[event->node]->trays[index];
	struct spx_chunk *chunk = wheel->spare;

	if (!tray->listed) {
		*(wheel->first[index] ? &wheel->last[index]->next : &wheel->first[index]) = tray;
		wheel->last[index] = tray;
		tray->next = NULL;
		tray->listed = true;
	}
	if (likely(chunk))
		wheel->spare = chunk->next;
	else
		chunk = wheel->ops->alloc(sizeof(*chunk));
	if (unlikely(!chunk)) {
		chain_push(&tray->chain, event);
		return;
	}
	chunk->next = tray->chunks;
	chunk->count = 1;
	chunk->events[0] = event;
	tray->chunks = chunk;
	event->next = NULL;
	event->link = &chunk->events[0];
}

void spx_wheel_add_slow(struct spx_wheel *wheel, struct spx_event *event)
{
	u64 ahead = event->time - wheel->window;

	if (likely(ahead < SPX_INBOX_WINDOWS * SPX_WINDOW))
		add_to_inbox(wheel, event);
	else if (ahead < FINE_TURN)
		dial_add(&wheel->fine, slot_of(event->time, SPX_WINDOW), event);
	else
		dial_add(&wheel->coarse, slot_of(event->time, FINE_TURN), event);
}

void spx_wheel_remove(struct spx_wheel *wheel, struct spx_event *event)
{
	unsigned int fine = slot_of(event->time, SPX_WINDOW), bin = spx_bin_of(event->time);
	unsigned int coarse = slot_of(event->time, FINE_TURN);
	struct spx_event **link = event->link;

	event->link = NULL;
	if (event->time - wheel->window < wheel->sorted) {
		for (link = &wheel->bins[bin]; *link != event;)
			link = &(*link)->next;
		*link = event->next;
		if (!wheel->bins[bin])
			wheel->bin_map[bin / 64] &= ~BIT_ULL(bin % 64);
		return;
	}

	*link = event->next;
	if (event->next)
		event->next->link = link;
	else if (link == &wheel->fine.slots[fine])
		dial_take(&wheel->fine, fine);
	else if (link == &wheel->coarse.slots[coarse])
		dial_take(&wheel->coarse, coarse);
}

/* From the present window to the next that needs a look; 0 if there is none. */
static inline u64 wait_for_window(const struct spx_wheel *wheel)
{
	u64 wait = ~0ULL;

	for (u64 ahead = SPX_WINDOW; ahead < SPX_INBOX_WINDOWS * SPX_WINDOW; ahead += SPX_WINDOW) {
		if (wheel->first[spx_tray_of(wheel->window + ahead)]) {
			if (ahead == SPX_WINDOW)
				return ahead;
			wait = ahead;
			break;
		}
	}
	if (wheel->fine.summary)
		wait = spx_min(wait, dial_wait(&wheel->fine, wheel->window, SPX_WINDOW));
	if (wheel->coarse.summary)
		wait = spx_min(wait, dial_wait(&wheel->coarse, wheel->window, FINE_TURN));
	return wait == ~0ULL ? 0 : wait;
}

bool spx_wheel_next(const struct spx_wheel *wheel, u64 *window)
{
	*window = wheel->window;
	if (wheel->first[spx_tray_of(wheel->window)])
		return true;
	*window += wait_for_window(wheel);
	return *window != wheel->window;
}

/* An event that is whole turns away goes back where it was. */
static void add_chain(struct spx_wheel *wheel, struct spx_event *event)
{
	while (event) {
		struct spx_event *next = event->next;

		spx_wheel_add(wheel, event, event->time);
		event = next;
	}
}

static inline void enter_window(struct spx_wheel *wheel, u64 window)
{
	wheel->window = window;
	wheel->now = window;
	if (unlikely(window % FINE_TURN == 0))
		add_chain(wheel, dial_take(&wheel->coarse, slot_of(window, FINE_TURN)));
	if (wheel->fine.slots[slot_of(window, SPX_WINDOW)])
		add_chain(wheel, dial_take(&wheel->fine, slot_of(window, SPX_WINDOW)));
}

struct spx_tray *spx_wheel_open(struct spx_wheel *wheel, u64 until)
{
	for (;;) {
		struct spx_tray *trays = wheel->first[spx_tray_of(wheel->window)];
		u64 rest = until - wheel->window, wait;

		if (trays && wheel->now != until) {
			wheel->first[spx_tray_of(wheel->window)] = NULL;
			return trays;
		}
		if (rest < SPX_WINDOW) {
			wheel->now = until;
			return NULL;
		}
		wait = wait_for_window(wheel);
		if (!wait || wait > rest)
			wait = rest - rest % SPX_WINDOW;
		enter_window(wheel, wheel->window + wait);
	}
}

void spx_wheel_close(struct spx_wheel *wheel, u64 end)
{
	wheel->sorted = 0;
	wheel->now = end;
	if (end - wheel->window == SPX_WINDOW)
		enter_window(wheel, end);
}

static inline void sort_in(struct spx_wheel *wheel, struct spx_event *event)
{
	if (likely(event->time - wheel->window < wheel->sorted))
		spx_wheel_bin(wheel, event);
	else
		spx_wheel_add(wheel, event, event->time);
}

/* Newest first, since events mostly come in the order that they will run in. */
struct spx_tray *spx_wheel_sort(struct spx_wheel *wheel, struct spx_tray *tray, u64 end)
{
	struct spx_tray taken = *tray;
	struct spx_chunk *chunk;

	*tray = (struct spx_tray){};
	wheel->sorted = end - wheel->window;
	for (chunk = taken.chunks; chunk; chunk = chunk->next)
		for (u32 i = 0; i < chunk->count; i++)
			__builtin_prefetch(chunk->events[i]);
	if (taken.next)
		__builtin_prefetch(taken.next->chunks);

	while ((chunk = taken.chunks)) {
		for (u32 i = chunk->count; i--;)
			if (likely(chunk->events[i]))
				sort_in(wheel, chunk->events[i]);
		taken.chunks = chunk->next;
		chunk->next = wheel->spare;
		wheel->spare = chunk;
	}
	add_chain(wheel, taken.chain);
	return taken.next;
}

int spx_wheel_add_node(struct spx_wheel *wheel, u32 node, struct spx_inbox *inbox)
{
	struct spx_inbox **inboxes = spx_array_reserve(wheel->ops, wheel->inboxes,
						       &wheel->inbox_capacity, node + 1,
						       sizeof(struct spx_inbox *));

	if (!inboxes)
		return -ENOMEM;
	wheel->inboxes = inboxes;
	inboxes[node] = inbox;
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

void spx_wheel_remove_node(struct spx_wheel *wheel, u32 node)
{
	for (unsigned int i = 0; i < SPX_INBOX_WINDOWS; i++) {
		struct spx_tray *tray = &wheel->inboxes[node]->trays[i];
		struct spx_tray **link = &wheel->first[i], *before = NULL;

		if (!tray->listed)
			continue;
		for (; *link != tray; link = &before->next)
			before = *link;
		*link = tray->next;
		if (!tray->next)
			wheel->last[i] = before;
		free_chunks(wheel, tray->chunks);
	}
}

void spx_wheel_destroy(struct spx_wheel *wheel)
{
	for (unsigned int i = 0; i < SPX_INBOX_WINDOWS; i++)
		for (struct spx_tray *tray = wheel->first[i]; tray; tray = tray->next)
			free_chunks(wheel, tray->chunks);
	free_chunks(wheel, wheel->spare);
	wheel->ops->free(wheel->inboxes);
}
