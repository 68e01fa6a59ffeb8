/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Registered memory. Nothing keeps a pointer to a region: each packet looks its
 * keys up again under the lock, so a region can go at any time.
 */
#ifndef SPX_NIC_MR_H
#define SPX_NIC_MR_H

#include "kernel/nic/nic.h"

/* The low byte of a key is its owner's to change, in fast registration. */
#define SPX_KEY_SLOT_SHIFT	8

struct spx_ib_mr {
	/* What a packet reads. A key's PD is here because the core sets ibmr.pd late. */
	u32 key;
	u32 access;
	const struct ib_pd *pd;
	u64 start;
	u64 length;
	u64 page_origin;	/* the address, as users name it, of the first page's start */
	void **pages;		/* NULL: addresses are the kernel's own */

	struct ib_umem *umem;
	struct ib_mr ibmr;
};

/* A place in a list of buffers. */
struct spx_cursor {
	const struct ib_pd *pd;		/* NULL: kernel addresses that need no key */
	const struct ib_sge *sge;
	u32 offset;			/* from the start of @sge; may lie in a later one */
	u32 access;			/* that the keys must grant */
};

enum spx_copy_result {
	SPX_COPIED,
	SPX_BAD_SOURCE,
	SPX_BAD_TARGET,
};

extern const struct ib_device_ops spx_ib_mr_ops;

int spx_ib_keys_init(struct spx_ib_keys *keys);
void spx_ib_keys_destroy(struct spx_ib_keys *keys);

/* Both lists must be long enough. Moves the cursors. Needs the lock. */
enum spx_copy_result spx_ib_copy(struct spx_cursor *to, struct spx_cursor *from, u32 length);

static inline struct spx_ib_mr **spx_ib_key_slot(const struct spx_ib_keys *keys, u32 key)
{
	return &keys->slots[(key >> SPX_KEY_SLOT_SHIFT) & keys->mask];
}

/* The region that grants @access to all of @sge, or NULL. Needs the lock. */
static __always_inline const struct spx_ib_mr *
spx_ib_mr_find(const struct ib_pd *pd, const struct ib_sge *sge, u32 access)
{
	const struct spx_ib_mr *mr = *spx_ib_key_slot(&to_spx_dev(pd->device)->keys, sge->lkey);
	u64 offset;

	if (unlikely(!mr || mr->key != sge->lkey || mr->pd != pd || (access & ~mr->access)))
		return NULL;
	offset = sge->addr - mr->start;
	if (unlikely(offset > mr->length || sge->length > mr->length - offset))
		return NULL;
	return mr;
}

#endif /* SPX_NIC_MR_H */
