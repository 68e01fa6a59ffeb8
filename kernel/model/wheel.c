// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/wheel.h"

/* From @time to the start of the next slot in use, going round. There is one. */
static inline u64 dial_wait(const struct spx_dial *dial, u64 time, u64 width)
{
	unsigned int slot = spx_slot_of(time + width, width), word = slot / 64;
	u64 bits = dial->map[word] & (~0ULL << slot % 64);

	if (!bits) {
		u64 later = dial->summary & (~1ULL << word);

		word = spx_lowest_bit(later ? later : dial->summary);
		bits = dial->map[word];
	}
	return ((word * 64 + spx_lowest_bit(bits) - slot) % SPX_WHEEL_SLOTS + 1) * width -
	       time % width;
}

void spx_wheel_remove(struct spx_wheel *wheel, struct spx_inbox *inbox)
{
	unsigned int fine = spx_slot_of(inbox->due, SPX_SLOT);
	unsigned int coarse = spx_slot_of(inbox->due, SPX_FINE_TURN);
	struct spx_inbox **link = inbox->link;

	if (!link)
		return;
	inbox->link = NULL;
	*link = inbox->next;
	if (inbox->next)
		inbox->next->link = link;
	else if (link == &wheel->fine.slots[fine])
		spx_dial_take(&wheel->fine, fine);
	else if (link == &wheel->coarse.slots[coarse])
		spx_dial_take(&wheel->coarse, coarse);
}

/* What a driver does to one node from an event of another waits for the next step. */
void spx_wheel_move(struct spx_wheel *wheel, struct spx_inbox *inbox, u64 due)
{
	if (unlikely(spx_before(due, wheel->end))) {
		due = wheel->end;
		if (inbox->link && !spx_before(due, inbox->due))
			return;
	}
	if (inbox->link && (due ^ inbox->due) < SPX_SLOT) {
		inbox->due = due;
		return;
	}
	spx_wheel_remove(wheel, inbox);
	spx_wheel_place(wheel, inbox, due);
}

/* From the present slot to the next that needs a look; 0 if there is none. */
static inline u64 wait_for_slot(const struct spx_wheel *wheel)
{
	u64 wait = ~0ULL;

	if (wheel->fine.summary)
		wait = dial_wait(&wheel->fine, wheel->slot, SPX_SLOT);
	if (wheel->coarse.summary)
		wait = spx_min(wait, dial_wait(&wheel->coarse, wheel->slot, SPX_FINE_TURN));
	return wait == ~0ULL ? 0 : wait;
}

bool spx_wheel_next(const struct spx_wheel *wheel, u64 *slot)
{
	*slot = wheel->slot;
	if (spx_wheel_has_nodes(wheel, wheel->slot))
		return true;
	*slot += wait_for_slot(wheel);
	return *slot != wheel->slot;
}

/* No turn begins after the present slot and before that of @time. */
static inline void advance(struct spx_wheel *wheel, u64 time)
{
	u64 slot = time - time % SPX_SLOT;
	bool turned = slot != wheel->slot && slot % SPX_FINE_TURN == 0;
	struct spx_inbox *inbox, *next;

	wheel->now = time;
	wheel->end = time;
	wheel->slot = slot;
	if (likely(!turned))
		return;
	/* A node that is whole turns away goes back where it was. */
	inbox = spx_dial_take(&wheel->coarse, spx_slot_of(slot, SPX_FINE_TURN));
	for (; inbox; inbox = next) {
		next = inbox->next;
		spx_wheel_place(wheel, inbox, inbox->due);
	}
}

bool spx_wheel_skip(struct spx_wheel *wheel, u64 until)
{
	while (wheel->now != until && !spx_wheel_has_nodes(wheel, wheel->slot)) {
		u64 wait = wait_for_slot(wheel);

		advance(wheel, wait && wait < until - wheel->slot ? wheel->slot + wait : until);
	}
	return wheel->now != until;
}

void spx_wheel_finish(struct spx_wheel *wheel)
{
	wheel->running = NULL;
	advance(wheel, wheel->end);
}
