// SPDX-License-Identifier: GPL-2.0
/*
 * The engine cannot wait for a page fault. A worker brings an absent page in, while
 * the transport tries the packet again until the page is there or cannot be had.
 *
 * A program can make its own fault last for ever, as with a file system that never
 * answers. So nothing waits for the worker, and it has a work queue of its own.
 */
#include <linux/kfifo.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/module.h>
#include <linux/sched/mm.h>

#include "kernel/nic/nic.h"
#include "kernel/nic/paging.h"

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

#define FAULT_PAGES	64	/* at a time */
#define FAULT_QUEUE	64
#define FORGET_PAGES	512	/* in one hold of pages_lock */
/* A fault that copies a page invalidates its own first try. */
#define FAULT_TRIES	4
/* The program may yet map memory there, and nothing would tell us. */
#define FAILURE_LIFE	(HZ / 4)
/* After one fault has taken this long, absent pages count as missing until it ends. */
#define FAULT_PATIENCE	(30 * HZ)
#define WRITABLE	1	/* a page's tag */
#define NO_PAGE		ULONG_MAX

/* Pages are numbered by their addresses in the program. */
struct fault {
	unsigned long first;
	u32 count;
	bool write;
};

struct spx_paging {
	struct mmu_interval_notifier notifier;
	unsigned long start;
	struct xarray pages;
	DECLARE_KFIFO(faults, struct fault, FAULT_QUEUE);	/* from the engine to @work */
	struct work_struct work;
	struct kref kref;		/* one for the region, and one for each run of @work */
	struct spx_charge charge;	/* under regions_lock */
	struct list_head entry;
	bool abandoned;			/* by the region */
	unsigned long busy_since;	/* with the present fault; 0 if there is none */
	unsigned long failed_page;
	unsigned long failed_at;
	unsigned long doubted_page;	/* whose last failure was too old to report */
};

static struct workqueue_struct *fault_queue;
static DEFINE_MUTEX(regions_lock);
static LIST_HEAD(regions);

/*
 * Read while a packet is copied, and written to change a table of pages. One for
 * all, since a copy joins two NICs. The fabric's lock will not do: its holder
 * allocates, and so can cause an invalidation.
 */
static DEFINE_RWLOCK(pages_lock);

void spx_paging_enter(void)
	__acquires(&pages_lock)
{
	read_lock(&pages_lock);
}

void spx_paging_leave(void)
	__releases(&pages_lock)
{
	read_unlock(&pages_lock);
}

static void forget_pages(struct spx_paging *paging, unsigned long first, unsigned long last,
			 bool may_sleep)
{
	unsigned long number, count = 0;
	void *entry;

	write_lock(&pages_lock);
	xa_for_each_range(&paging->pages, number, entry, first, last) {
		if (xa_pointer_tag(entry) == WRITABLE)
			set_page_dirty(xa_untag_pointer(entry));
		xa_erase(&paging->pages, number);
		if (++count % FORGET_PAGES)
			continue;
		write_unlock(&pages_lock);
		if (may_sleep)
			cond_resched();
		write_lock(&pages_lock);
	}
	write_unlock(&pages_lock);
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	/* From here on, no fault adds a page. */
	write_lock(&pages_lock);
	mmu_interval_set_seq(notifier, sequence);
	write_unlock(&pages_lock);

	forget_pages(container_of(notifier, struct spx_paging, notifier), PFN_DOWN(range->start),
		     PFN_DOWN(range->end - 1), mmu_notifier_range_blockable(range));
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = invalidate,
};

static struct page *find_page(struct spx_paging *paging, unsigned long number, bool write)
{
	void *entry = xa_load(&paging->pages, number);

	return !write || xa_pointer_tag(entry) == WRITABLE ? xa_untag_pointer(entry) : NULL;
}

/* How many nodes the table lacks on the way to this page. */
static unsigned int missing_nodes(struct spx_paging *paging, unsigned long number)
{
	unsigned int count = 0;

	for (int shift = XA_CHUNK_SHIFT; shift < BITS_PER_LONG - PAGE_SHIFT;
	     shift += XA_CHUNK_SHIFT, count++) {
		unsigned long first = number >> shift << shift;

		if (xa_find(&paging->pages, &first, first + BIT(shift) - 1, XA_PRESENT))
			break;
	}
	return count;
}

/*
 * The tables only spare faults, so a process that is at its limit loses all of them.
 * That also settles the account for the nodes that invalidations have freed.
 */
static void pay_for_table(struct spx_paging *paging, unsigned long first, unsigned long last)
{
	unsigned int nodes = missing_nodes(paging, first);
	struct spx_paging *other;

	if (first >> XA_CHUNK_SHIFT != last >> XA_CHUNK_SHIFT)
		nodes += missing_nodes(paging, last);

	mutex_lock(&regions_lock);
	if (!spx_charge_cache(&paging->charge, SPX_CACHE_PAGES, nodes * sizeof(struct xa_node))) {
		list_for_each_entry(other, &regions, entry) {
			if (other->charge.budget != paging->charge.budget)
				continue;
			forget_pages(other, 0, ULONG_MAX, true);
			spx_charge_cache(&other->charge, SPX_CACHE_PAGES,
					 -other->charge.cache_bytes[SPX_CACHE_PAGES]);
		}
	}
	mutex_unlock(&regions_lock);
}

/*
 * Brings in at least the first page; -EBUSY if an invalidation came between. Not
 * hmm_range_fault(), which also gives pages that the kernel has no address for.
 */
static int try_fault(struct spx_paging *paging, const struct fault *fault)
{
	unsigned long sequence = mmu_interval_read_begin(&paging->notifier);
	struct mm_struct *mm = paging->notifier.mm;
	struct page *pages[FAULT_PAGES];
	int count, locked = 1, err = 0;

	mmap_read_lock(mm);
	count = spx_get_remote_pages(mm, fault->first << PAGE_SHIFT, fault->count,
				     fault->write ? FOLL_WRITE : 0, pages, &locked);
	if (locked)
		mmap_read_unlock(mm);
	if (count <= 0)
		return count ?: -EFAULT;
	if (paging->charge.budget)
		pay_for_table(paging, fault->first, fault->first + count - 1);
	for (int i = 0; !err && i < count; i++)
		err = xa_reserve(&paging->pages, fault->first + i, GFP_KERNEL);

	write_lock(&pages_lock);
	if (mmu_interval_read_retry(&paging->notifier, sequence))
		err = -EBUSY;
	for (int i = 0; !err && i < count; i++) {
		if (!find_page(paging, fault->first + i, fault->write))
			xa_store(&paging->pages, fault->first + i,
				 xa_tag_pointer(pages[i], fault->write ? WRITABLE : 0), GFP_NOWAIT);
	}
	write_unlock(&pages_lock);

	/* The notifier, not a reference, keeps the table right. */
	for (int i = 0; i < count; i++) {
		if (err)
			xa_release(&paging->pages, fault->first + i);
		put_page(pages[i]);
	}
	return err;
}

/* False if the program has no such memory. A fault that is only unlucky will be asked for again. */
static bool serve_fault(struct spx_paging *paging, const struct fault *fault)
{
	struct mm_struct *mm = paging->notifier.mm;
	struct mem_cgroup *memcg, *own_memcg;
	int err = -EBUSY;

	if (!mmget_not_zero(mm))
		return false;
	/* The table of pages is the program's to pay for. */
	memcg = get_mem_cgroup_from_mm(mm);
	own_memcg = set_active_memcg(memcg);
	for (int i = 0; err == -EBUSY && i < FAULT_TRIES; i++)
		err = try_fault(paging, fault);
	set_active_memcg(own_memcg);
	mem_cgroup_put(memcg);
	mmput(mm);
	return !err || err == -EBUSY || err == -ENOMEM;
}

static void free_paging(struct kref *kref)
{
	struct spx_paging *paging = container_of(kref, struct spx_paging, kref);

	mutex_lock(&regions_lock);
	list_del(&paging->entry);
	mutex_unlock(&regions_lock);

	/* The pages are ours to touch only while the notifier still watches them. */
	forget_pages(paging, 0, ULONG_MAX, true);
	mmu_interval_notifier_remove(&paging->notifier);
	xa_destroy(&paging->pages);
	spx_charge_release(&paging->charge);
	kfree(paging);
	module_put(THIS_MODULE);
}

static void serve_faults(struct work_struct *work)
{
	struct spx_paging *paging = container_of(work, struct spx_paging, work);
	struct fault fault;

	while (!READ_ONCE(paging->abandoned) && kfifo_get(&paging->faults, &fault)) {
		WRITE_ONCE(paging->busy_since, jiffies ?: 1);
		cond_resched();
		if (find_page(paging, fault.first, fault.write) || serve_fault(paging, &fault))
			continue;

		write_lock(&pages_lock);
		paging->failed_page = fault.first;
		paging->failed_at = jiffies;
		write_unlock(&pages_lock);
	}
	WRITE_ONCE(paging->busy_since, 0);
	kref_put(&paging->kref, free_paging);
}

/*
 * An old failure is doubted only once: on a very slow fabric each one is old by
 * the next try, and the transport never gives up by itself.
 */
static bool take_failure(struct spx_paging *paging, unsigned long number)
{
	bool believed;

	if (paging->failed_page != number)
		return false;
	believed = paging->doubted_page == number ||
		   time_before(jiffies, paging->failed_at + FAILURE_LIFE);
	paging->failed_page = NO_PAGE;
	paging->doubted_page = believed ? NO_PAGE : number;
	return believed;
}

/* False if the worker is stuck. */
static bool request_fault(struct spx_paging *paging, const struct fault *fault)
{
	unsigned long since = READ_ONCE(paging->busy_since);

	if (since && time_after(jiffies, since + FAULT_PATIENCE))
		return false;

	/* What does not fit will be asked for again. */
	kfifo_put(&paging->faults, *fault);
	kref_get(&paging->kref);
	if (!queue_work(fault_queue, &paging->work))
		refcount_dec(&paging->kref.refcount);
	return true;
}

void *spx_paging_locate(struct spx_paging *paging, u64 offset, u32 wanted, bool write)
{
	const struct fault fault = {
		.first = PFN_DOWN(paging->start + offset),
		.count = min_t(u64, PFN_UP(offset_in_page(offset) + wanted), FAULT_PAGES),
		.write = write,
	};
	struct page *page = find_page(paging, fault.first, write);

	if (page)
		return page_address(page) + offset_in_page(offset);
	if (take_failure(paging, fault.first) || !request_fault(paging, &fault))
		return NULL;
	return ERR_PTR(-EAGAIN);
}

struct spx_paging *spx_paging_create(unsigned long start, unsigned long size)
{
	struct spx_paging *paging = kzalloc(sizeof(*paging), GFP_KERNEL_ACCOUNT);
	int err;

	if (!paging)
		return ERR_PTR(-ENOMEM);
	paging->start = start;
	paging->failed_page = NO_PAGE;
	paging->doubted_page = NO_PAGE;
	xa_init_flags(&paging->pages, XA_FLAGS_ACCOUNT);
	INIT_KFIFO(paging->faults);
	kref_init(&paging->kref);
	INIT_WORK(&paging->work, serve_faults);

	err = spx_charge_take(&paging->charge, sizeof(*paging)) ?:
	      mmu_interval_notifier_insert(&paging->notifier, current->mm, start, size,
					   &notifier_ops);
	if (err) {
		spx_charge_release(&paging->charge);
		kfree(paging);
		return ERR_PTR(err);
	}
	__module_get(THIS_MODULE);
	mutex_lock(&regions_lock);
	list_add(&paging->entry, &regions);
	mutex_unlock(&regions_lock);
	return paging;
}

void spx_paging_destroy(struct spx_paging *paging)
{
	if (!paging)
		return;
	WRITE_ONCE(paging->abandoned, true);
	kref_put(&paging->kref, free_paging);
}

int spx_paging_init(void)
{
	fault_queue = alloc_workqueue("spx_paging", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return fault_queue ? 0 : -ENOMEM;
}

void spx_paging_exit(void)
{
	destroy_workqueue(fault_queue);
}

#endif /* CONFIG_INFINIBAND_ON_DEMAND_PAGING */
