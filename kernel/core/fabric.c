// SPDX-License-Identifier: GPL-2.0
/* The list of fabrics, their life cycle, and who holds their clocks. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/swap.h>
#include <net/sock.h>

#include "kernel/core/fabric.h"
#include "kernel/core/netdev.h"

/* The model leaves others this fraction of the machine's memory, or at most these pages. */
#define SPX_SPARED_FRACTION	32
#define SPX_MAX_SPARED		(SZ_256M / PAGE_SIZE)

static DEFINE_MUTEX(spx_cores_lock);
static DEFINE_XARRAY_ALLOC1(spx_cores);		/* by id, in order of creation */
static unsigned int spx_core_count;
static u32 spx_next_core_id;

/* What is too large fails, and leaves the OOM killer no reason to wake, now or for others. */
static void *spx_model_alloc(size_t size)
{
	long spared = min(totalram_pages() / SPX_SPARED_FRACTION, SPX_MAX_SPARED);

	/* A switch that cannot have a route stops routing, so small things go on for longer. */
	if (size <= PAGE_SIZE)
		spared /= 2;
	/* One request can start millions of flows. */
	cond_resched();
	if (si_mem_available() + get_nr_swap_pages() - spared < (long)PFN_UP(size))
		return NULL;
	return kvzalloc(ALIGN(size, L1_CACHE_BYTES),
			GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
}

static void *spx_model_alloc_bytes(size_t size)
{
	return kmalloc(size, GFP_KERNEL | __GFP_NOWARN);
}

static void spx_model_free(void *memory)
{
	kvfree(memory);
}

static const struct spx_fabric_ops spx_model_ops = {
	.alloc		= spx_model_alloc,
	.alloc_bytes	= spx_model_alloc_bytes,
	.free		= spx_model_free,
	.read_frame	= spx_netdev_read_frame,
	.copy_frame	= spx_netdev_copy_frame,
	.free_frame	= spx_netdev_free_frame,
};

struct spx_params *spx_core_params(struct spx_core *core)
{
	lockdep_assert_held(&core->lock);
	return memset(&core->params, 0, sizeof(core->params));
}
EXPORT_SYMBOL_GPL(spx_core_params);

static void spx_core_free(struct kref *kref)
{
	struct spx_core *core = container_of(kref, struct spx_core, kref);

	spx_events_stop(core);
	spx_core_stop(core);
	spx_fabric_destroy(core->fabric);
	xa_destroy(&core->captures);
	xa_destroy(&core->watchers);
	xa_destroy(&core->devices);
	mutex_destroy(&core->nodes_lock);
	kfree(core);
}

void spx_core_put(struct spx_core *core)
{
	kref_put(&core->kref, spx_core_free);
}

static struct spx_core *spx_core_alloc(const char *name, const char *note)
{
	struct spx_core *core;
	int err = -ENOMEM;

	core = kzalloc(sizeof(*core), GFP_KERNEL);
	if (!core)
		return ERR_PTR(err);

	kref_init(&core->kref);
	mutex_init(&core->nodes_lock);
	xa_init(&core->devices);
	xa_init(&core->captures);
	xa_init(&core->watchers);
	init_waitqueue_head(&core->capture_wait);
	strscpy(core->name, name, sizeof(core->name));
	strscpy(core->note, note, sizeof(core->note));

	core->fabric = spx_fabric_create(&spx_model_ops);
	if (!core->fabric)
		goto free_core;

	core->born = ktime_get_ns();
	spx_events_start(core);
	err = spx_core_start(core);
	if (err)
		goto destroy_model;
	return core;

destroy_model:
	spx_fabric_destroy(core->fabric);
free_core:
	kfree(core);
	return ERR_PTR(err);
}

static struct spx_core *spx_core_lookup(const char *name)
{
	struct spx_core *core;
	unsigned long id;

	lockdep_assert_held(&spx_cores_lock);
	xa_for_each(&spx_cores, id, core)
		if (!strcmp(core->name, name))
			return core;
	return NULL;
}

struct spx_core *spx_core_find(const char *name)
{
	struct spx_core *core;

	mutex_lock(&spx_cores_lock);
	core = spx_core_lookup(name);
	if (core)
		kref_get(&core->kref);
	mutex_unlock(&spx_cores_lock);
	return core;
}

/* The fabric with the lowest id that is at least @id. */
struct spx_core *spx_core_from(unsigned long id)
{
	struct spx_core *core;

	mutex_lock(&spx_cores_lock);
	core = xa_find(&spx_cores, &id, ULONG_MAX, XA_PRESENT);
	if (core)
		kref_get(&core->kref);
	mutex_unlock(&spx_cores_lock);
	return core;
}

int spx_core_create(const char *name, const char *note, struct netlink_ext_ack *extack)
{
	struct spx_core *core;
	int err;

	core = spx_core_alloc(name, note);
	if (IS_ERR(core))
		return PTR_ERR(core);

	/* A listed fabric pins the module, which may be on its way out. */
	if (!try_module_get(THIS_MODULE)) {
		err = -ENODEV;
		goto put_core;
	}

	mutex_lock(&spx_cores_lock);
	if (spx_core_lookup(name)) {
		NL_SET_ERR_MSG(extack, "a fabric of that name exists; delete it or choose another");
		err = -EEXIST;
	} else if (spx_core_count == SPX_MAX_FABRICS) {
		NL_SET_ERR_MSG(extack, "a machine has at most " __stringify(SPX_MAX_FABRICS)
			       " fabrics; delete one");
		err = -ENOSPC;
	} else {
		err = xa_alloc_cyclic(&spx_cores, &core->id, core, xa_limit_31b,
				      &spx_next_core_id, GFP_KERNEL);
		spx_core_count += err >= 0;
	}
	mutex_unlock(&spx_cores_lock);
	if (err >= 0)
		return 0;

	module_put(THIS_MODULE);
put_core:
	spx_core_put(core);
	return err;
}

static void spx_core_end_hold(struct spx_core *core)
{
	if (!core->holder)
		return;

	spx_engine_release(core->fabric);
	sock_put(core->holder);
	core->holder = NULL;
	WRITE_ONCE(core->holder_portid, 0);
}

static int spx_core_check_holder(struct spx_core *core, struct sock *sk,
				 struct netlink_ext_ack *extack)
{
	if (!core->holder || core->holder == sk)
		return 0;

	NL_SET_ERR_MSG(extack, "another program holds the fabric's clock; wait until it ends");
	return -EBUSY;
}

int spx_core_hold(struct spx_core *core, struct sock *sk, u32 portid, u64 time,
		  struct netlink_ext_ack *extack)
{
	int err = spx_core_check_holder(core, sk, extack);

	if (err)
		return err;

	if (!core->holder) {
		sock_hold(sk);
		core->holder = sk;
		WRITE_ONCE(core->holder_portid, portid);
	}
	spx_engine_hold(core->fabric, time);
	return 0;
}

int spx_core_release(struct spx_core *core, struct sock *sk, struct netlink_ext_ack *extack)
{
	int err = spx_core_check_holder(core, sk, extack);

	if (!err)
		spx_core_end_hold(core);
	return err;
}

/* Ends the holds, captures and watches of a socket that has closed. Waits for no other fabric. */
void spx_cores_forget_socket(u32 portid)
{
	struct spx_core *core;

	for (unsigned long id = 0; (core = spx_core_from(id)); spx_core_put(core)) {
		id = core->id + 1;
		if (READ_ONCE(core->holder_portid) != portid && !xa_load(&core->captures, portid) &&
		    !xa_load(&core->watchers, portid))
			continue;

		spx_core_lock(core);
		if (core->holder && sock_flag(core->holder, SOCK_DEAD))
			spx_core_end_hold(core);
		spx_capture_end_orphan(core, portid);
		spx_watcher_end_orphan(core, portid);
		spx_core_unlock(core);
	}
}

/* The caller has a reference. Requests under way fail, and the last one frees the model. */
int spx_core_delete(struct spx_core *core)
{
	struct spx_job *job;
	bool listed;

	mutex_lock(&spx_cores_lock);
	listed = xa_cmpxchg(&spx_cores, core->id, core, NULL, 0) == core;
	spx_core_count -= listed;
	mutex_unlock(&spx_cores_lock);
	if (!listed)
		return -ENOENT;

	/* The drivers leave a fabric that runs, and has nothing else to do. */
	spx_core_lock(core);
	WRITE_ONCE(core->dead, true);
	spx_core_end_hold(core);
	spx_captures_end(core, NULL);
	spx_watchers_end(core);
	while ((job = spx_job_from(core->fabric, 0)))
		spx_job_remove(job);
	spx_core_unlock(core);
	wake_up_all(&core->held_wait);

	mutex_lock(&core->nodes_lock);
	spx_devices_remove_all(core);
	mutex_unlock(&core->nodes_lock);

	spx_core_put(core);
	module_put(THIS_MODULE);
	return 0;
}
