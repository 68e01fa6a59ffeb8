/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Registered memory. No request keeps a pointer to a region: each packet looks
 * its keys up again under the lock, so a region can go at any time.
 */
#ifndef SPX_NIC_MR_H
#define SPX_NIC_MR_H

#include "kernel/nic/nic.h"
#include "kernel/nic/paging.h"

/* The low byte of a key is its owner's to change, in a bind or a fast registration. */
#define SPX_KEY_SLOT_SHIFT	8

/* Beside IB_ACCESS_*: all but windows grant it, since a window has no local key. */
#define SPX_ACCESS_LOCAL_READ	BIT(31)
#define SPX_ACCESS_REMOTE	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_ATOMIC)

enum spx_region_kind {
	SPX_REGION_FIXED,
	SPX_REGION_FAST,
	SPX_REGION_WINDOW_1,
	SPX_REGION_WINDOW_2,
};

/* What a key stands for. All of it is under the lock. */
struct spx_ib_region {
	u32 key;
	u32 access;		/* 0 while it is free */
	const struct ib_pd *pd;
	u64 start;
	u64 length;
	u64 page_origin;	/* the address, as users name it, of the first page's start */
	/* With neither of these two, addresses are the kernel's own. */
	void **pages;
	struct spx_paging *paging;
	u32 qpn;		/* if not 0, the only QP that may use it */
	u8 page_shift;
	u8 kind;		/* enum spx_region_kind */
};

struct spx_ib_mr {
	struct spx_ib_region region;
	struct ib_umem *umem;
	u32 windows;		/* bound to it; under the lock */
	struct spx_charge charge;

	/* A fast registration's next pages. Its owner may map them while the last are in use. */
	void **mapped;
	u32 mapped_count;
	u32 max_pages;

	struct ib_mr ibmr;
};

/* A work request that gives a window or a fast registration a new @key. */
struct spx_ib_binding {
	u32 key;
	u32 access;
	/* Only for a window: */
	u32 window_key;
	u32 region_key;
	u64 start;
	u64 length;
};

/* A place in a list of buffers. */
struct spx_cursor {
	const struct ib_pd *pd;		/* NULL: kernel addresses that need no key */
	const struct ib_sge *sge;
	u32 offset;			/* from the start of @sge; may lie in a later one */
	u32 access;			/* that the keys must grant */
	u32 qpn;			/* for a remote access, the QP that it came to */
};

enum spx_copy_result {
	SPX_COPIED,
	SPX_BAD_SOURCE,
	SPX_BAD_TARGET,
	SPX_ABSENT,		/* a page is being brought in: try again */
};

/* key.c */
int spx_ib_keys_init(struct spx_ib_keys *keys);
void spx_ib_keys_destroy(struct spx_ib_keys *keys);
int spx_ib_key_add(struct spx_ib_region *region);
void spx_ib_key_remove(struct spx_ib_region *region);
struct spx_ib_region *spx_ib_key_find(const struct ib_pd *pd, u32 key);
bool spx_ib_invalidate(const struct ib_qp *ibqp, u32 key, bool remote);

/* mr.c */
extern const struct ib_device_ops spx_ib_mr_ops;
bool spx_ib_register_fast(const struct ib_qp *ibqp, const struct spx_ib_binding *binding);

/* mw.c */
extern const struct ib_device_ops spx_ib_mw_ops;
bool spx_ib_bind_window(const struct ib_qp *ibqp, const struct spx_ib_binding *binding);
void spx_ib_unbind_window(struct spx_ib_region *window);

/* copy.c. These need the lock and lists that are long enough, and move the cursors. */
enum spx_copy_result spx_ib_copy(struct spx_cursor *to, struct spx_cursor *from, u32 length);
enum spx_copy_result spx_ib_copy_in(struct spx_cursor *to, const void *bytes, u32 length);
enum spx_copy_result spx_ib_copy_out(void *bytes, struct spx_cursor *from, u32 length);
void *spx_ib_locate(struct spx_cursor *cursor);

static inline struct spx_ib_mr *spx_ib_region_mr(struct spx_ib_region *region)
{
	return container_of(region, struct spx_ib_mr, region);
}

static inline struct spx_ib_region **spx_ib_key_slot(const struct spx_ib_keys *keys, u32 key)
{
	return &keys->slots[(key >> SPX_KEY_SLOT_SHIFT) & keys->mask];
}

static __always_inline bool spx_ib_region_covers(const struct spx_ib_region *region, u64 start,
						 u64 length)
{
	u64 offset = start - region->start;

	return offset <= region->length && length <= region->length - offset;
}

/* The region that lets @cursor at all of its buffer, or NULL. Needs the lock. */
static __always_inline const struct spx_ib_region *spx_ib_grantor(const struct spx_cursor *cursor)
{
	const struct ib_sge *sge = cursor->sge;
	const struct spx_ib_region *region =
		*spx_ib_key_slot(&to_spx_pd(cursor->pd)->keys, sge->lkey);

	if (unlikely(!region || region->key != sge->lkey || !(region->access & cursor->access) ||
		     (region->qpn && region->qpn != cursor->qpn) ||
		     !spx_ib_region_covers(region, sge->addr, sge->length)))
		return NULL;
	return region;
}

#endif /* SPX_NIC_MR_H */
