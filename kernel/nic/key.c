// SPDX-License-Identifier: GPL-2.0
/* A PD's table of memory keys, and their invalidation. */
#include <linux/random.h>

#include "kernel/nic/mr.h"

#define FIRST_SLOT_COUNT	16

int spx_ib_keys_init(struct spx_ib_keys *keys)
{
	keys->mask = FIRST_SLOT_COUNT - 1;
	keys->slots = kvcalloc(FIRST_SLOT_COUNT, sizeof(*keys->slots), GFP_KERNEL_ACCOUNT);
	return keys->slots ? 0 : -ENOMEM;
}

void spx_ib_keys_destroy(struct spx_ib_keys *keys)
{
	kvfree(keys->slots);
}

/* A table does not shrink, so its PD pays for it, and not the keys that made it grow. */
static int grow_keys(struct spx_ib_pd *pd)
{
	struct spx_ib_keys *keys = &pd->keys;
	struct spx_ib_keys grown = { .mask = 2 * keys->mask + 1, .count = keys->count };

	/* Charged to no cgroup, whose reclaim the whole fabric would wait for. */
	grown.slots = kvcalloc(grown.mask + 1, sizeof(*grown.slots), GFP_KERNEL);
	if (!grown.slots || spx_charge_add(&pd->charge, (keys->mask + 1) * sizeof(*keys->slots))) {
		kvfree(grown.slots);
		return -ENOMEM;
	}

	/* Keys that differ under the old mask differ under the wider one too. */
	for (u32 i = 0; i <= keys->mask; i++) {
		if (keys->slots[i])
			*spx_ib_key_slot(&grown, keys->slots[i]->key) = keys->slots[i];
	}
	kvfree(keys->slots);
	*keys = grown;
	return 0;
}

/*
 * All 32 bits of a key are random. Drawing until one falls in a free slot takes
 * two tries on average at worst, and spares lookups any probing.
 */
static int draw_key(struct spx_ib_pd *pd, struct spx_ib_region *region)
{
	struct spx_ib_keys *keys = &pd->keys;

	if (keys->count > keys->mask / 2 && grow_keys(pd))
		return -ENOMEM;

	/* Programs use 0 for "no key". */
	do {
		region->key = get_random_u32();
	} while (!(region->key >> SPX_KEY_SLOT_SHIFT) || *spx_ib_key_slot(keys, region->key));

	*spx_ib_key_slot(keys, region->key) = region;
	keys->count++;
	return 0;
}

/* Gives @region a key. Takes the lock. */
int spx_ib_key_add(struct spx_ib_region *region)
{
	struct spx_ib_dev *dev = to_spx_dev(region->pd->device);
	int err;

	if (!spx_ib_charge(&dev->key_count, SPX_IB_MAX_KEYS))
		return -ENOMEM;
	spx_core_lock(dev->core);
	err = draw_key(to_spx_pd(region->pd), region);
	spx_core_unlock(dev->core);
	if (err)
		atomic_dec(&dev->key_count);
	return err;
}

/* The rest need the lock. */

void spx_ib_key_remove(struct spx_ib_region *region)
{
	struct spx_ib_keys *keys = &to_spx_pd(region->pd)->keys;

	*spx_ib_key_slot(keys, region->key) = NULL;
	keys->count--;
	atomic_dec(&to_spx_dev(region->pd->device)->key_count);
}

/* The region in @pd, free or not, whose key is @key but for the low byte. */
struct spx_ib_region *spx_ib_key_find(const struct ib_pd *pd, u32 key)
{
	struct spx_ib_region *region = *spx_ib_key_slot(&to_spx_pd(pd)->keys, key);

	if (!region || (region->key ^ key) >> SPX_KEY_SLOT_SHIFT)
		return NULL;
	return region;
}

/* False if the QP, or with @remote its peer, may not. A key that is free stays so. */
bool spx_ib_invalidate(const struct ib_qp *ibqp, u32 key, bool remote)
{
	struct spx_ib_region *region = spx_ib_key_find(ibqp->pd, key);

	if (!region || region->key != key || (remote && region->qpn && region->qpn != ibqp->qp_num))
		return false;

	switch (region->kind) {
	case SPX_REGION_FAST:
		if (remote && region->access && !(region->access & SPX_ACCESS_REMOTE))
			return false;
		region->access = 0;
		return true;
	case SPX_REGION_WINDOW_2:
		spx_ib_unbind_window(region);
		return true;
	default:
		return false;
	}
}
