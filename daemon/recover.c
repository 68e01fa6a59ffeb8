// SPDX-License-Identifier: GPL-2.0
#include "daemon/family.h"
#include "daemon/journal.h"
#include "daemon/live.h"
#include "daemon/machine.h"
#include "daemon/netns.h"
#include "daemon/rdma.h"
#include "daemon/recover.h"
#include "daemon/repair.h"
#include "daemon/store.h"
#include "tools/lib/traffic/report.h"

#define CORE_MODULE	"/sys/module/spx_core"

/* A foreground run lost its client with the last daemon, and might never end. */
static void end_abandoned_runs(struct backend *be, const char *fabric)
{
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct spx_job_info));
	struct job_facts facts;

	family_job_get(be, fabric, jobs, NULL);
	for (u32 i = 0; i < jobs->len; i++) {
		const struct spx_job_info *job = &g_array_index(jobs, struct spx_job_info, i);

		if (job_facts_read(job, &facts) && !facts.background)
			family_job_del(be, fabric, job->id, NULL);
	}
}

static void recover_fabric(struct backend *be, const char *fabric)
{
	g_autoptr(GError) error = NULL;

	if (!store_is_unfinished(fabric)) {
		end_abandoned_runs(be, fabric);
		journal_undo(be, fabric);
		repair_schedule(fabric);
	} else if (be->ops->fabric_del(be, fabric, &error)) {
		say("deleted the fabric %s, which the last spxd left unfinished", fabric);
	} else {
		say("cannot delete the half-built fabric %s: %s", fabric, error->message);
	}
}

static bool recover(struct backend *be, GError **error)
{
	g_autoptr(GPtrArray) fabrics = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) problem = NULL;

	/* The family is hidden from other namespaces, where all fabrics would seem to be gone. */
	if (!family_fabric_list(be, fabrics, &problem) && problem->code == ENOPKG &&
	    !access(CORE_MODULE, F_OK))
		return fail(error, "start spxd in the machine's initial network namespace");
	if (problem)
		say("%s", problem->message);
	if (!problem || problem->code == ENOPKG) {
		store_sweep(fabrics);
		machine_rules_sweep();
	}

	/* The sooner the better: any new namespace on the machine would prevent it. */
	g_clear_error(&problem);
	if (!rdma_require_exclusive(&problem))
		say("%s", problem->message);

	for (u32 i = 0; i < fabrics->len; i++)
		recover_fabric(be, fabrics->pdata[i]);
	return true;
}

bool recover_fabrics(GError **error)
{
	struct backend *be = live_backend_new();
	bool ok = recover(be, error);

	family_backend_free(be);
	return ok;
}

static bool delete_fabrics(struct backend *be, GError **error)
{
	g_autoptr(GPtrArray) fabrics = g_ptr_array_new_with_free_func(g_free);

	/* Asking would load the module. */
	if (access(CORE_MODULE, F_OK))
		return true;
	if (!family_fabric_list(be, fabrics, error))
		return false;
	for (u32 i = 0; i < fabrics->len; i++)
		if (!be->ops->fabric_del(be, fabrics->pdata[i], error))
			return false;
	return true;
}

bool recover_clean(GError **error)
{
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	struct backend *be = live_backend_new();
	bool ok = delete_fabrics(be, error);

	family_backend_free(be);
	if (!ok)
		return false;
	store_sweep(none);
	machine_rules_sweep();
	rmdir(FABRICS_DIR);
	rmdir(NETNS_ETC_DIR);
	return true;
}
