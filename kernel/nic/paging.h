/* SPDX-License-Identifier: GPL-2.0 */
/* On-demand paging: regions whose pages are not pinned. */
#ifndef SPX_NIC_PAGING_H
#define SPX_NIC_PAGING_H

#include <linux/err.h>
#include <linux/types.h>

struct spx_paging;

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

int spx_paging_init(void);
void spx_paging_exit(void);

/* For whole pages of the caller's memory. Returns an ERR_PTR() on failure. */
struct spx_paging *spx_paging_create(unsigned long start, unsigned long size);
/* Nothing can reach it any more. Waits for no fault. Also takes NULL. */
void spx_paging_destroy(struct spx_paging *paging);

/* Between these two, which do not allow sleeping, no page is taken away. */
void spx_paging_enter(void);
void spx_paging_leave(void);

/*
 * The byte at @offset, or NULL if the program has no such memory. For a page
 * that is absent, returns ERR_PTR(-EAGAIN) and starts to bring in some of the
 * @wanted bytes. Needs the lock, and spx_paging_enter().
 */
void *spx_paging_locate(struct spx_paging *paging, u64 offset, u32 wanted, bool write);

#else

static inline int spx_paging_init(void)
{
	return 0;
}

static inline struct spx_paging *spx_paging_create(unsigned long start, unsigned long size)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static inline void spx_paging_exit(void) {}
static inline void spx_paging_destroy(struct spx_paging *paging) {}
static inline void spx_paging_enter(void) {}
static inline void spx_paging_leave(void) {}

static inline void *spx_paging_locate(struct spx_paging *paging, u64 offset, u32 wanted, bool write)
{
	return NULL;
}

#endif

#endif /* SPX_NIC_PAGING_H */
