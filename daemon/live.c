// SPDX-License-Identifier: GPL-2.0
#include "daemon/frr.h"
#include "daemon/frr_process.h"
#include "daemon/inventory.h"
#include "daemon/journal.h"
#include "daemon/live.h"
#include "daemon/machine.h"
#include "daemon/netns.h"
#include "daemon/network.h"
#include "daemon/rdma.h"
#include "daemon/repair.h"
#include "daemon/stack.h"
#include "daemon/store.h"
#include "daemon/tap.h"
#include "daemon/telemetry.h"

static bool is_gone(struct backend *be, const char *fabric)
{
	g_autoptr(GError) error = NULL;
	struct fabric_info info;

	return !family_fabric_get(be, fabric, &info, &error) && error->code == ENOENT;
}

static bool live_fabric_del(struct backend *be, const char *fabric, GError **error)
{
	bool was_unfinished = store_is_unfinished(fabric);
	g_autoptr(GError) cause = NULL;

	/* The next spxd finishes what this one begins. A fabric of another's has no store. */
	store_set_unfinished(fabric, true, NULL);
	/* Early, or the netdevs going down would look like a user's doing. */
	inventory_forget(fabric);
	frr_kill_fabric(fabric);
	/* A kernel that is short of memory may do as it was asked, and lose the answer. */
	if (!family_fabric_del(be, fabric, &cause) && !is_gone(be, fabric)) {
		g_propagate_error(error, g_steal_pointer(&cause));
		store_set_unfinished(fabric, was_unfinished, NULL);
		repair_schedule(fabric);
		return false;
	}
	machine_rules_sweep();
	store_remove(fabric);
	return true;
}

static bool live_fabric_new(struct backend *be, const char *fabric, const char *note,
			    GError **error)
{
	g_autoptr(GError) cause = NULL;

	/* The library has seen that the name is free. The store is first, for the next spxd. */
	inventory_forget(fabric);
	if (!rdma_require_exclusive(error) || !store_create(fabric, error))
		return false;
	if (family_fabric_new(be, fabric, note, &cause))
		return true;

	if (cause->code == EEXIST)
		store_remove(fabric);
	else
		live_fabric_del(be, fabric, NULL);
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

static bool live_fabric_keep(struct backend *be, const char *fabric, GError **error)
{
	return store_set_unfinished(fabric, false, error);
}

static bool make_namespace(const char *fabric, const struct node_info *node, GError **error)
{
	bool ok;

	/* With a name, `ip netns pids` would offer all the machine's processes as the node's. */
	if (node->init_netns)
		return machine_check_address(node->params.value[SPX_PARAM_ADDRESS], error) &&
		       store_add_node(fabric, node->name, false, error);

	if (!netns_enter_new(error))
		return false;
	ok = stack_prepare(node->kind, error) && store_add_node(fabric, node->name, true, error);
	netns_leave();
	return ok;
}

static bool make_devices(struct backend *be, struct live_fabric *fabric,
			 const struct node_info *node, GError **error)
{
	g_autofree char *path = store_netns_path(fabric->name, node->name);
	auto_close int netns = open(path, O_RDONLY | O_CLOEXEC);

	if (netns < 0)
		return fail_errno(error, "cannot open %s", path);
	if (!family_node_new(be, fabric->name, node, netns, error))
		return false;

	inventory_add_node(fabric, node->name, node->kind, node->port_count);
	return true;
}

static bool live_node_new(struct backend *be, const char *fabric_name, const struct node_info *node,
			  GError **error)
{
	struct live_fabric *fabric = inventory_get(be, fabric_name, error);

	if (!fabric || !journal_note_node(fabric_name, fabric->nodes->len, node->name, error))
		return false;
	if (!make_namespace(fabric_name, node, error)) {
		journal_clear(fabric_name, NULL);
		return false;
	}
	if (make_devices(be, fabric, node, error))
		return true;

	/* The kernel may have made it, and lost the answer. */
	journal_undo(be, fabric_name);
	store_remove_node(fabric_name, node->name);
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
	return journal_clear(fabric_name, error);
}

static bool live_link_new(struct backend *be, const char *fabric, u32 node, u32 port,
			  u32 peer_node, u32 peer_port, GError **error)
{
	if (!journal_note_link(fabric, node, port, error))
		return false;
	if (family_link_new(be, fabric, node, port, peer_node, peer_port, error))
		return true;

	/* The library has seen that the port was free. */
	journal_undo(be, fabric);
	return false;
}

struct node_visit {
	const struct live_fabric *fabric;	/* NULL unless spxd made it */
	node_visitor visit;
	void *data;
};

static void complete_node(const struct node_info *from_kernel, void *data)
{
	const struct node_visit *visit = data;
	struct node_info info = *from_kernel;
	const struct live_node *node;

	node = visit->fabric ? inventory_node(visit->fabric, info.index, NULL) : NULL;
	info.init_netns = node && node->init_netns;
	visit->visit(&info, visit->data);
}

static bool live_node_get(struct backend *be, const char *fabric, u32 node, node_visitor visit,
			  void *data, GError **error)
{
	struct node_visit completing = { inventory_get(be, fabric, NULL), visit, data };

	return family_node_get(be, fabric, node, complete_node, &completing, error);
}

static bool live_port_list(struct backend *be, const char *fabric, port_visitor visit, void *data,
			   GError **error)
{
	return family_port_get(be, fabric, NO_INDEX, visit, data, error);
}

static bool bind_uplink(struct backend *be, const char *fabric, u32 node, u32 port, int netns,
			struct nl_sock *sock, const struct uplink *uplink, GError **error)
{
	u32 ifindex;

	if (!stack_link_find(sock, uplink->interface, &ifindex, error) ||
	    !family_uplink_new(be, fabric, node, port, netns, ifindex, uplink, error))
		return false;
	if (stack_link_up(sock, ifindex, NULL, error))
		return true;
	family_link_del(be, fabric, node, port, NULL);
	return false;
}

static bool live_uplink_new(struct backend *be, const char *fabric, u32 node, u32 port,
			    const struct uplink *uplink, GError **error)
{
	g_autofree char *path = netns_path_of(uplink->netns);
	auto_close int netns = open(path, O_RDONLY | O_CLOEXEC);
	struct nl_sock *sock;
	bool ok;

	if (netns < 0 && errno == ENOENT)
		return fail_code(error, ENOENT, "there is no namespace %s; see `ip netns`",
				 uplink->netns);
	sock = stack_open(path, error);
	if (!sock)
		return false;
	ok = journal_note_link(fabric, node, port, error) &&
	     bind_uplink(be, fabric, node, port, netns, sock, uplink, error);
	nl_socket_free(sock);
	return ok;
}

static bool live_names_set(struct backend *be, const char *fabric, const struct host_name *hosts,
			   u32 count, GError **error)
{
	return inventory_get(be, fabric, error) && store_set_hosts(fabric, hosts, count, error);
}

static bool live_agenda_get(struct backend *be, const char *fabric, char **text, GError **error)
{
	return inventory_get(be, fabric, error) && store_get_text(fabric, "agenda", text, error);
}

static bool live_agenda_set(struct backend *be, const char *fabric, const char *text,
			    GError **error)
{
	return inventory_get(be, fabric, error) && store_set_text(fabric, "agenda", text, error);
}

/* A fabric that spxd did not make has none, and can still be looked at. */
static bool live_tenants_get(struct backend *be, const char *fabric, char **text, GError **error)
{
	return store_get_text(fabric, "tenants", text, error);
}

static bool live_tenants_set(struct backend *be, const char *fabric, const char *text,
			     GError **error)
{
	/* They may name the newest node. */
	return inventory_get(be, fabric, error) && journal_clear(fabric, error) &&
	       store_set_text(fabric, "tenants", text, error);
}

static const struct backend_ops live_ops = {
	.free		= family_backend_free,
	.fabric_new	= live_fabric_new,
	.fabric_keep	= live_fabric_keep,
	.fabric_del	= live_fabric_del,
	.fabric_get	= family_fabric_get,
	.fabric_list	= family_fabric_list,
	.node_new	= live_node_new,
	.node_del	= live_node_del,
	.node_get	= live_node_get,
	.link_new	= live_link_new,
	.uplink_new	= live_uplink_new,
	.link_del	= family_link_del,
	.port_split	= family_port_split,
	.port_get	= family_port_get,
	.port_list	= live_port_list,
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
	.capture_start	= tap_start,
	.capture_stop	= tap_stop,
	.telemetry	= &family_telemetry_ops,
	.router_set	= network_router_set,
	.interfaces_set	= network_interfaces_set,
	.routes_set	= network_routes_set,
	.names_set	= live_names_set,
	.settle		= network_settle,
	.frr_check	= frr_check,
	.frr_set	= frr_set,
	.frr_stop	= frr_stop,
	.frr_get	= frr_get,
	.agenda_get	= live_agenda_get,
	.agenda_set	= live_agenda_set,
	.tenants_get	= live_tenants_get,
	.tenants_set	= live_tenants_set,
};

struct backend *live_backend_new(void)
{
	return family_backend_new(&live_ops);
}

static void collect(void *output, const char *text)
{
	if (output)
		g_string_append(output, text);
}

static void discard(void *output, const char *text)
{
}

static bool never(void *output)
{
	return false;
}

enum outcome live_execute(const struct request *request, GString *output, GError **error)
{
	static const struct session_ops ops = {
		.output = collect,
		.progress = discard,
		.interrupted = never,
		.remark = discard,
	};
	struct backend *be = live_backend_new();
	struct session *session = session_new(be, &ops, output);
	enum outcome outcome = session_execute(session, request, error);

	session_free(session);
	be->ops->free(be);
	return outcome;
}
