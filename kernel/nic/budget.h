/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a process may make the NIC hold. RLIMIT_MEMLOCK bounds four things, each by
 * itself, so that one never uses up what a program needs for another: pinned memory
 * with the queues, the kernel's records of its objects, and each kind of cache.
 */
#ifndef SPX_NIC_BUDGET_H
#define SPX_NIC_BUDGET_H

#include <linux/types.h>

/* Memory that is counted with a process's registered memory, as a real NIC's queues are. */
struct spx_pin {
	struct mm_struct *mm;
	size_t pages;
};

/* What the NIC can do without, at some cost in speed. */
enum spx_cache {
	SPX_CACHE_PACKETS,		/* that wait in a QP */
	SPX_CACHE_PAGES,		/* the tables of on-demand paging */
	SPX_CACHE_COUNT
};

/* One object's share of its process's budget. Without a @budget, there is no limit. */
struct spx_charge {
	struct spx_budget *budget;
	size_t limit;
	size_t record_bytes;
	size_t cache_bytes[SPX_CACHE_COUNT];
};

/* The two that take are for the current process, and return 0 or -ENOMEM. */
int spx_pin_take(struct spx_pin *pin, size_t size);
int spx_charge_take(struct spx_charge *charge, size_t size);
/* For an object that has grown; likewise. */
int spx_charge_add(struct spx_charge *charge, size_t size);

/* These also accept a zeroed one. */
void spx_pin_release(struct spx_pin *pin);
void spx_charge_release(struct spx_charge *charge);

/* Adds @bytes to a cache, or gives them back if negative. From any process. */
bool spx_charge_cache(struct spx_charge *charge, enum spx_cache cache, long bytes);

#endif /* SPX_NIC_BUDGET_H */
