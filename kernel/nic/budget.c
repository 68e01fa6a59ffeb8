// SPDX-License-Identifier: GPL-2.0
/* Counting a process's memory against its limit. */
#include <linux/capability.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "kernel/nic/budget.h"

/* Enough to work with, for a process that may pin little or nothing. */
#define LEAST_BUDGET		SZ_1M
/* About what the RDMA core keeps for each of a user's objects. */
#define CORE_RECORD_BYTES	512

struct spx_budget {
	struct hlist_node entry;
	struct mm_struct *mm;
	size_t record_bytes;		/* under budgets_lock; at 0, the budget is freed */
	atomic_long_t cache_bytes[SPX_CACHE_COUNT];
};

/* It nests inside a fabric's lock, so its holder waits for neither storage nor a cgroup. */
static DEFINE_MUTEX(budgets_lock);
static DEFINE_HASHTABLE(budgets, 8);

/* Root of a user namespace has a limit like anyone else. */
static unsigned long memlock_limit(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK) ? RLIM_INFINITY :
								 rlimit(RLIMIT_MEMLOCK);
}

int spx_pin_take(struct spx_pin *pin, size_t size)
{
	struct mm_struct *mm = current->mm;
	size_t pages = PFN_UP(size);

	if (atomic64_add_return(pages, &mm->pinned_vm) > PFN_DOWN(memlock_limit())) {
		atomic64_sub(pages, &mm->pinned_vm);
		return -ENOMEM;
	}
	mmgrab(mm);
	*pin = (struct spx_pin) { mm, pages };
	return 0;
}

void spx_pin_release(struct spx_pin *pin)
{
	if (!pin->mm)
		return;
	atomic64_sub(pin->pages, &pin->mm->pinned_vm);
	mmdrop(pin->mm);
}

static struct spx_budget *find_or_add_budget(struct mm_struct *mm)
{
	struct spx_budget *budget;

	hash_for_each_possible(budgets, budget, entry, (unsigned long)mm)
		if (budget->mm == mm)
			return budget;

	budget = kzalloc(sizeof(*budget), GFP_NOIO);
	if (!budget)
		return NULL;
	mmgrab(mm);
	budget->mm = mm;
	hash_add(budgets, &budget->entry, (unsigned long)mm);
	return budget;
}

static void free_if_unused(struct spx_budget *budget)
{
	if (budget->record_bytes)
		return;
	hash_del(&budget->entry);
	mmdrop(budget->mm);
	kfree(budget);
}

static int add_records(struct spx_charge *charge, size_t size)
{
	if (charge->budget->record_bytes + size > charge->limit)
		return -ENOMEM;
	charge->budget->record_bytes += size;
	charge->record_bytes += size;
	return 0;
}

int spx_charge_take(struct spx_charge *charge, size_t size)
{
	int err = -ENOMEM;

	charge->limit = max_t(size_t, memlock_limit(), LEAST_BUDGET);
	if (charge->limit == RLIM_INFINITY)
		return 0;

	mutex_lock(&budgets_lock);
	charge->budget = find_or_add_budget(current->mm);
	if (charge->budget)
		err = add_records(charge, size + CORE_RECORD_BYTES);
	if (charge->budget && err) {
		free_if_unused(charge->budget);
		charge->budget = NULL;
	}
	mutex_unlock(&budgets_lock);
	return err;
}

int spx_charge_add(struct spx_charge *charge, size_t size)
{
	int err;

	if (!charge->budget)
		return 0;
	mutex_lock(&budgets_lock);
	err = add_records(charge, size);
	mutex_unlock(&budgets_lock);
	return err;
}

void spx_charge_release(struct spx_charge *charge)
{
	struct spx_budget *budget = charge->budget;

	if (!budget)
		return;
	for (int cache = 0; cache < SPX_CACHE_COUNT; cache++)
		atomic_long_sub(charge->cache_bytes[cache], &budget->cache_bytes[cache]);

	mutex_lock(&budgets_lock);
	budget->record_bytes -= charge->record_bytes;
	free_if_unused(budget);
	mutex_unlock(&budgets_lock);
}

bool spx_charge_cache(struct spx_charge *charge, enum spx_cache cache, long bytes)
{
	struct spx_budget *budget = charge->budget;

	if (!budget)
		return true;
	if (atomic_long_add_return(bytes, &budget->cache_bytes[cache]) > charge->limit &&
	    bytes > 0) {
		atomic_long_sub(bytes, &budget->cache_bytes[cache]);
		return false;
	}
	charge->cache_bytes[cache] += bytes;
	return true;
}
