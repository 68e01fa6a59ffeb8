// SPDX-License-Identifier: GPL-2.0
#include "daemon/inventory.h"
#include "daemon/live.h"
#include "daemon/netns.h"
#include "daemon/network.h"
#include "daemon/rdma.h"
#include "daemon/repair.h"
#include "daemon/stack.h"
#include "daemon/store.h"
#include "tools/lib/report.h"

static bool live_fabric_del(struct backend *be, const char *fabric, GError **error)
{
	/* First, or the netdevs going down would look like a user's doing. */
	inventory_forget(fabric);
	if (!family_fabric_del(be, fabric, error)) {
		repair_schedule(fabric);
		return false;
	}
	store_remove(fabric);
	return true;
}

static bool live_fabric_new(struct backend *be, const char *fabric, const char *note,
			    GError **error)
{
	if (!family_fabric_new(be, fabric, note, error))
		return false;

	inventory_forget(fabric);
	if (rdma_require_exclusive(error) && store_create(fabric, error))
		return true;

	family_fabric_del(be, fabric, NULL);
	return false;
}

static bool make_namespace(const char *fabric, const char *node, enum spx_node_kind kind,
			   GError **error)
{
	bool ok;

	if (!netns_enter_new(error))
		return false;
	ok = stack_prepare(kind, error) && store_add_node(fabric, node, error);
	netns_leave();
	return ok;
}

static bool make_devices(struct backend *be, struct live_fabric *fabric, const char *name,
			 enum spx_node_kind kind, u32 port_count, GError **error)
{
	g_autofree char *path = store_netns_path(fabric->name, name);
	auto_close int netns = open(path, O_RDONLY | O_CLOEXEC);

	if (netns < 0)
		return fail_errno(error, "cannot open %s", path);
	if (!family_node_new(be, fabric->name, name, kind, port_count, netns, error))
		return false;

	inventory_add_node(fabric, name, kind, port_count);
	return true;
}

static bool live_node_new(struct backend *be, const char *fabric_name, const char *name,
			  enum spx_node_kind kind, u32 port_count, GError **error)
{
	struct live_fabric *fabric = inventory_get(be, fabric_name, error);

	if (!fabric || !make_namespace(fabric_name, name, kind, error))
		return false;
	if (make_devices(be, fabric, name, kind, port_count, error))
		return true;

	store_remove_node(fabric_name, name);
	return false;
}

static bool live_node_del(struct backend *be, const char *fabric_name, u32 index, GError **error)
{
	struct live_fabric *fabric = inventory_get(be, fabric_name, error);
	struct live_node *node = fabric ? inventory_node(fabric, index, error) : NULL;

	if (!node || !family_node_del(be, fabric_name, index, error))
		return false;

	store_remove_node(fabric_name, node->name);
	store_clear_interfaces(fabric_name, index);
	g_ptr_array_remove_index(fabric->nodes, index);
	return true;
}

static bool live_names_set(struct backend *be, const char *fabric, const struct host_name *hosts,
			   u32 count, GError **error)
{
	return inventory_get(be, fabric, error) && store_set_hosts(fabric, hosts, count, error);
}

static bool live_agenda_get(struct backend *be, const char *fabric, char **text, GError **error)
{
	return inventory_get(be, fabric, error) && store_get_agenda(fabric, text, error);
}

static bool live_agenda_set(struct backend *be, const char *fabric, const char *text,
			    GError **error)
{
	return inventory_get(be, fabric, error) && store_set_agenda(fabric, text, error);
}

static const struct backend_ops live_ops = {
	.free		= family_backend_free,
	.fabric_new	= live_fabric_new,
	.fabric_del	= live_fabric_del,
	.fabric_get	= family_fabric_get,
	.fabric_list	= family_fabric_list,
	.node_new	= live_node_new,
	.node_del	= live_node_del,
	.node_get	= family_node_get,
	.link_new	= family_link_new,
	.link_del	= family_link_del,
	.port_get	= family_port_get,
	.set		= family_set,
	.reach_set	= family_reach_set,
	.hold		= family_hold,
	.wait		= family_wait,
	.release	= family_release,
	.job_new	= family_job_new,
	.job_del	= family_job_del,
	.job_start	= family_job_start,
	.job_stop	= family_job_stop,
	.job_get	= family_job_get,
	.flow_new	= family_flow_new,
	.flow_get	= family_flow_get,
	.series_get	= family_series_get,
	.interfaces_set	= network_interfaces_set,
	.routes_set	= network_routes_set,
	.names_set	= live_names_set,
	.settle		= network_settle,
	.agenda_get	= live_agenda_get,
	.agenda_set	= live_agenda_set,
};

struct backend *live_backend_new(void)
{
	return family_backend_new(&live_ops);
}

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

void live_recover(void)
{
	g_autoptr(GPtrArray) fabrics = g_ptr_array_new_with_free_func(g_free);
	struct backend *be = live_backend_new();
	g_autoptr(GError) error = NULL;

	/* The sooner the better: any new namespace on the machine would prevent it. */
	if (!rdma_require_exclusive(&error)) {
		say("%s", error->message);
		g_clear_error(&error);
	}

	if (!family_fabric_list(be, fabrics, &error))
		say("%s", error->message);
	if (!error || error->code == ENOPKG)
		store_sweep(fabrics);

	for (u32 i = 0; i < fabrics->len; i++) {
		end_abandoned_runs(be, fabrics->pdata[i]);
		repair_schedule(fabrics->pdata[i]);
	}
	family_backend_free(be);
}
