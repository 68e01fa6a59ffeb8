// SPDX-License-Identifier: GPL-2.0
/* The back end of `spx sim`: the model, called directly, with no Linux around it. */
#include <stdlib.h>

#include "tools/lib/sim/memory.h"
#include "tools/lib/sim/router.h"
#include "tools/lib/sim/tap.h"
#include "tools/lib/sim/telemetry.h"

#define EVENT_BUDGET	50000	/* between looks at the wall clock */

struct sim_fabric {
	struct spx_fabric *model;
	char *note;
	char *agenda;
	char *tenants;
	GHashTable *routers;		/* struct sim_router, by the index of its switch */
	GHashTable *init_hosts;		/* their indexes, only for `show` and `save` */
	GQueue taps;
	GQueue watches;
	bool holding;
};

struct sim {
	struct backend be;
	GHashTable *fabrics;
	sim_observer observer;
	void *observer_data;
	sim_driver driver;
};

static const struct spx_fabric_ops model_ops = {
	.alloc = model_alloc,
	.alloc_late = model_alloc_late,
	.alloc_sparse = model_alloc_sparse,
	.free = model_free,
};

static GHashTable *fabrics(struct backend *be)
{
	return container_of(be, struct sim, be)->fabrics;
}

/* Nothing but its session changes a simulation, so all that it names exists. */
static struct sim_fabric *find(struct backend *be, const char *fabric)
{
	return g_hash_table_lookup(fabrics(be), fabric);
}

struct spx_fabric *sim_model(struct backend *be, const char *fabric)
{
	return find(be, fabric)->model;
}

GQueue *sim_watches(struct backend *be, const char *fabric)
{
	return &find(be, fabric)->watches;
}

static struct spx_node *find_node(struct backend *be, const char *fabric, u32 node)
{
	return spx_fabric_node(find(be, fabric)->model, node);
}

static struct spx_port *find_port(struct backend *be, const char *fabric, u32 node, u32 port)
{
	return spx_node_port(find_node(be, fabric, node), port);
}

static struct spx_job *find_job(struct backend *be, const char *fabric, u32 job)
{
	return spx_job_find(find(be, fabric)->model, job);
}

/* Takes @why by reference, as the call in the first argument has yet to set it. */
static bool check(int err, const char **why, GError **error)
{
	return !err || fail_code(error, -err, "%s", *why);
}

static void free_fabric(void *data)
{
	struct sim_fabric *fabric = data;

	spx_fabric_destroy(fabric->model);
	g_hash_table_unref(fabric->init_hosts);
	g_hash_table_unref(fabric->routers);
	g_free(fabric->tenants);
	g_free(fabric->agenda);
	g_free(fabric->note);
	g_free(fabric);
}

static void sim_free(struct backend *be)
{
	g_hash_table_unref(fabrics(be));
	g_free(container_of(be, struct sim, be));
}

static bool sim_fabric_new(struct backend *be, const char *name, const char *note, GError **error)
{
	struct spx_fabric *model = spx_fabric_create(&model_ops);
	struct sim_fabric *fabric;

	if (!model)
		return fail_code(error, ENOMEM, "out of memory");
	fabric = g_new0(struct sim_fabric, 1);
	fabric->model = model;
	fabric->note = g_strdup(note);
	fabric->agenda = g_strdup("");
	fabric->tenants = g_strdup("");
	fabric->routers = g_hash_table_new_full(NULL, NULL, NULL, sim_router_free);
	fabric->init_hosts = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(fabrics(be), g_strdup(name), fabric);
	return true;
}

static bool sim_fabric_del(struct backend *be, const char *fabric, GError **error)
{
	g_hash_table_remove(fabrics(be), fabric);
	return true;
}

static bool sim_fabric_get(struct backend *be, const char *name, struct fabric_info *info,
			   GError **error)
{
	struct sim_fabric *fabric = find(be, name);

	*info = (struct fabric_info){};
	g_strlcpy(info->note, fabric->note, sizeof(info->note));
	spx_params_get(fabric->model, NULL, NULL, &info->params);
	spx_engine_status(fabric->model, &info->status);
	return true;
}

static void list_fabric(void *name, void *fabric, void *names)
{
	g_ptr_array_add(names, g_strdup(name));
}

static bool sim_fabric_list(struct backend *be, GPtrArray *names, GError **error)
{
	g_hash_table_foreach(fabrics(be), list_fabric, names);
	return true;
}

static bool sim_node_new(struct backend *be, const char *name, const struct node_info *info,
			 GError **error)
{
	struct sim_fabric *fabric = find(be, name);
	struct spx_node *node;
	const char *why;
	int err;

	if (info->kind == SPX_NODE_SWITCH)
		err = spx_switch_add(fabric->model, info->name,
				     info->params.value[SPX_PARAM_SWITCH_MODEL], info->port_count,
				     &node, &why);
	else
		err = spx_node_add(fabric->model, info->name, info->kind, info->port_count, &node,
				   &why);
	if (!check(err, &why, error))
		return false;
	if (info->kind == SPX_NODE_SWITCH)
		g_hash_table_insert(fabric->routers, GUINT_TO_POINTER(spx_node_index(node)),
				    sim_router_new(node));
	if (info->init_netns)
		g_hash_table_add(fabric->init_hosts, GUINT_TO_POINTER(spx_node_index(node)));
	return true;
}

static bool sim_node_del(struct backend *be, const char *fabric, u32 node, GError **error)
{
	const char *why;

	g_hash_table_remove(find(be, fabric)->routers, GUINT_TO_POINTER(node));
	g_hash_table_remove(find(be, fabric)->init_hosts, GUINT_TO_POINTER(node));
	return check(spx_node_remove(find_node(be, fabric, node), &why), &why, error);
}

/* The nodes that @index stands for are from *@first to before the result. */
static u32 node_span(const struct spx_fabric *model, u32 index, u32 *first)
{
	*first = index == NO_INDEX ? 0 : index;
	return index == NO_INDEX ? spx_fabric_node_count(model) : index + 1;
}

static bool sim_node_get(struct backend *be, const char *fabric, u32 index, node_visitor visit,
			 void *data, GError **error)
{
	GHashTable *init_hosts = find(be, fabric)->init_hosts;
	struct spx_fabric *model = find(be, fabric)->model;

	for (u32 end = node_span(model, index, &index); index < end; index++) {
		struct spx_node *node = spx_fabric_node(model, index);
		struct node_info info = {
			.index = index,
			.kind = spx_node_kind(node),
			.port_count = spx_node_cages(node),
			.init_netns = g_hash_table_contains(init_hosts, GUINT_TO_POINTER(index)),
		};

		g_strlcpy(info.name, spx_node_name(node), sizeof(info.name));
		spx_params_get(model, node, NULL, &info.params);
		visit(&info, data);
	}
	return true;
}

static bool sim_link_new(struct backend *be, const char *fabric, u32 node, u32 port, u32 peer_node,
			 u32 peer_port, GError **error)
{
	const char *why;

	return check(spx_link_add(find_port(be, fabric, node, port),
				  find_port(be, fabric, peer_node, peer_port), &why), &why, error);
}

static bool sim_uplink_new(struct backend *be, const char *fabric, u32 node, u32 port,
			   const struct uplink *uplink, GError **error)
{
	return fail_code(error, EOPNOTSUPP,
			 "a simulation has no interface %s for an uplink; use 'spx -b' for a live fabric",
			 uplink->interface);
}

static bool sim_link_del(struct backend *be, const char *fabric, u32 node, u32 port, GError **error)
{
	spx_link_remove(find_port(be, fabric, node, port));
	return true;
}

static bool sim_port_split(struct backend *be, const char *fabric, u32 node, u32 port, u32 parts,
			   GError **error)
{
	const char *why;

	return check(spx_port_split(find_port(be, fabric, node, port), parts, &why), &why, error);
}

static void read_wiring(struct spx_port *port, struct port_info *info)
{
	static const enum spx_param ids[] = { SPX_PARAM_ADDRESS, SPX_PARAM_MTU, SPX_PARAM_SPEED };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		spx_params_put(&info->params, ids[i], spx_port_param(port, ids[i]));
	info->params.present[SPX_PARAM_SPEED] = spx_port_peer(port);
}

static void read_everything(struct spx_port *port, struct port_info *info)
{
	struct spx_node *node = spx_port_node(port);

	spx_params_get(spx_node_fabric(node), node, port, &info->params);
	spx_port_counters(port, info->counters);
}

static void visit_ports(struct spx_fabric *model, u32 index,
			void (*read)(struct spx_port *port, struct port_info *info),
			port_visitor visit, void *data)
{
	struct port_info info = {};

	for (u32 end = node_span(model, index, &info.node); info.node < end; info.node++) {
		struct spx_node *node = spx_fabric_node(model, info.node);

		for (info.port = 0; info.port < spx_node_port_count(node); info.port++) {
			struct spx_port *port = spx_node_port(node, info.port);
			struct spx_port *peer = spx_port_peer(port);

			info.parts = spx_port_parts(port);
			if (!info.parts)
				continue;
			info.peer_node = peer ? spx_node_index(spx_port_node(peer)) : NO_INDEX;
			info.peer_port = peer ? spx_port_index(peer) : NO_INDEX;
			info.carrier = spx_port_carrier(port);
			read(port, &info);
			visit(&info, data);
		}
	}
}

static bool sim_port_get(struct backend *be, const char *fabric, u32 index, port_visitor visit,
			 void *data, GError **error)
{
	visit_ports(find(be, fabric)->model, index, read_everything, visit, data);
	return true;
}

static bool sim_port_list(struct backend *be, const char *fabric, port_visitor visit, void *data,
			  GError **error)
{
	visit_ports(find(be, fabric)->model, NO_INDEX, read_wiring, visit, data);
	return true;
}

static bool sim_set(struct backend *be, const char *fabric, u32 index, u32 port,
		    const struct spx_params *params, GError **error)
{
	struct spx_node *node = index == NO_INDEX ? NULL : find_node(be, fabric, index);
	const char *why;

	return check(spx_params_set(find(be, fabric)->model, node,
				    port == NO_INDEX ? NULL : spx_node_port(node, port), params,
				    &why), &why, error);
}

static bool sim_reach_set(struct backend *be, const char *fabric, u32 node,
			  const struct spx_reach *ranges, u32 count, GError **error)
{
	const char *why;

	return check(spx_reach_set(find_node(be, fabric, node), ranges, count, &why), &why, error);
}

static bool sim_hold(struct backend *be, const char *name, const u64 *time,
		     struct spx_status_report *status, GError **error)
{
	struct sim_fabric *fabric = find(be, name);

	fabric->holding = true;
	spx_engine_hold(fabric->model, time ? *time : spx_engine_now(fabric->model));
	spx_engine_status(fabric->model, status);
	return true;
}

void sim_backend_observe(struct backend *be, sim_observer observer, void *data)
{
	struct sim *sim = container_of(be, struct sim, be);

	sim->observer = observer;
	sim->observer_data = data;
}

void sim_backend_drive(struct backend *be, sim_driver driver)
{
	container_of(be, struct sim, be)->driver = driver;
}

/* Sets @status, and returns the time to which the clock may run. */
static u64 look(struct backend *be, const char *fabric, struct spx_status_report *status)
{
	struct sim *sim = container_of(be, struct sim, be);

	spx_engine_status(find(be, fabric)->model, status);
	if (!sim->observer)
		return status->now + SPX_MAX_TIME;
	return status->now + sim->observer(sim->observer_data, fabric, status);
}

/* The clock moves only here, and only towards a hold. */
static bool sim_wait(struct backend *be, const char *name, u32 wait_ms,
		     struct spx_status_report *status, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + wait_ms * G_TIME_SPAN_MILLISECOND;
	sim_driver driver = container_of(be, struct sim, be)->driver;
	struct sim_fabric *fabric = find(be, name);
	u64 until;

	sim_taps_update(&fabric->taps);
	until = look(be, name, status);
	while (fabric->holding && !status->held && g_get_monotonic_time() < deadline) {
		if (driver)
			driver(name, until, EVENT_BUDGET);
		else
			spx_engine_run(fabric->model, until, EVENT_BUDGET);
		sim_watches_drain(&fabric->watches);
		until = look(be, name, status);
	}
	return true;
}

static bool sim_release(struct backend *be, const char *name, GError **error)
{
	struct sim_fabric *fabric = find(be, name);

	fabric->holding = false;
	spx_engine_release(fabric->model);
	return true;
}

static bool sim_job_new(struct backend *be, const char *fabric, const char *name, const char *note,
			const u64 settings[__SPX_JOB_SETTING_COUNT], u32 *job, GError **error)
{
	const char *why;

	return check(spx_job_add(find(be, fabric)->model, name, note, settings, job, &why), &why,
		     error);
}

static bool sim_job_del(struct backend *be, const char *fabric, u32 job, GError **error)
{
	spx_job_remove(find_job(be, fabric, job));
	return true;
}

static bool sim_job_start(struct backend *be, const char *fabric, GError **error)
{
	const char *why;

	return check(spx_jobs_start(find(be, fabric)->model, &why), &why, error);
}

static bool sim_job_stop(struct backend *be, const char *fabric, u32 job, GError **error)
{
	spx_job_stop(find_job(be, fabric, job));
	return true;
}

static bool sim_job_get(struct backend *be, const char *fabric, GArray *jobs, GError **error)
{
	struct spx_fabric *model = find(be, fabric)->model;
	struct spx_job_info info;

	for (struct spx_job *job = spx_job_from(model, 1); job;
	     job = spx_job_from(model, info.id + 1)) {
		spx_job_describe(job, &info);
		g_array_append_val(jobs, info);
	}
	return true;
}

static bool sim_flow_new(struct backend *be, const char *fabric, u32 id, const struct flow *flows,
			 u32 count, GError **error)
{
	struct spx_job *job = find_job(be, fabric, id);
	const char *why;

	for (u32 i = 0; i < count; i++)
		if (!check(spx_job_add_flow(job, flows[i].field, &why), &why, error))
			return false;
	return true;
}

static bool sim_flow_get(struct backend *be, const char *fabric, u32 id, GArray *flows,
			 GError **error)
{
	struct spx_job *job = find_job(be, fabric, id);
	struct flow flow;

	for (u32 i = 0; spx_job_flow(job, i, flow.field); i++)
		g_array_append_val(flows, flow);
	return true;
}

static bool sim_series_get(struct backend *be, const char *fabric, u32 id, GArray *samples,
			   GError **error)
{
	struct spx_job *job = find_job(be, fabric, id);
	u64 bytes;

	for (u32 i = 0; spx_job_sample(job, i, &bytes); i++)
		g_array_append_val(samples, bytes);
	return true;
}

static bool sim_capture_start(struct backend *be, const char *name, u32 node, u32 port,
			      struct frame_sink *sink, void **tap, GError **error)
{
	struct sim_fabric *fabric = find(be, name);

	*tap = sim_tap_new(&fabric->taps, fabric->model, find_port(be, name, node, port), sink);
	return true;
}

/* The model waits for the sink, so no frame is lost. */
static u64 sim_capture_stop(struct backend *be, void *tap)
{
	sim_tap_free(tap);
	return 0;
}

/* NULL for a host */
static struct sim_router *find_router(struct backend *be, const char *fabric, u32 node)
{
	return g_hash_table_lookup(find(be, fabric)->routers, GUINT_TO_POINTER(node));
}

static bool sim_set_router(struct backend *be, const char *fabric, const struct router *router,
			   GError **error)
{
	const char *why;

	return check(sim_router_set(find_router(be, fabric, router->node), router, &why), &why,
		     error);
}

static bool sim_interfaces_set(struct backend *be, const char *fabric,
			       const struct interface *interfaces, u32 count, GError **error)
{
	const char *why;

	for (u32 i = 0; i < count; i++) {
		struct sim_router *router = find_router(be, fabric, interfaces[i].node);
		struct spx_node *node = find_node(be, fabric, interfaces[i].node);

		for (u32 j = 0; !router && j < spx_node_port_count(node); j++)
			spx_port_set_mac(spx_node_port(node, j), interfaces[i].mac);
		if (router &&
		    !check(sim_router_interface_set(router, &interfaces[i], &why), &why, error))
			return false;
	}
	return true;
}

static bool sim_routes_set(struct backend *be, const char *fabric, u32 index,
			   const struct route *routes, u32 count, GError **error)
{
	const char *why;

	return check(sim_router_routes_set(find_router(be, fabric, index), routes, count, &why),
		     &why, error);
}

/* No program runs on a simulated host, so none resolves a name. */
static bool sim_names_set(struct backend *be, const char *fabric, const struct host_name *hosts,
			  u32 count, GError **error)
{
	return true;
}

/* A direct call has taken effect when it returns, and no fabric outlives a crash. */
static bool sim_nothing_to_do(struct backend *be, const char *fabric, GError **error)
{
	return true;
}

static bool sim_agenda_get(struct backend *be, const char *fabric, char **text, GError **error)
{
	*text = g_strdup(find(be, fabric)->agenda);
	return true;
}

static bool sim_agenda_set(struct backend *be, const char *name, const char *text, GError **error)
{
	struct sim_fabric *fabric = find(be, name);

	g_free(fabric->agenda);
	fabric->agenda = g_strdup(text);
	return true;
}

static bool sim_tenants_get(struct backend *be, const char *fabric, char **text, GError **error)
{
	*text = g_strdup(find(be, fabric)->tenants);
	return true;
}

static bool sim_tenants_set(struct backend *be, const char *name, const char *text, GError **error)
{
	struct sim_fabric *fabric = find(be, name);

	g_free(fabric->tenants);
	fabric->tenants = g_strdup(text);
	return true;
}

static const struct backend_ops sim_ops = {
	.free = sim_free,
	.fabric_new = sim_fabric_new,
	.fabric_keep = sim_nothing_to_do,
	.fabric_del = sim_fabric_del,
	.fabric_get = sim_fabric_get,
	.fabric_list = sim_fabric_list,
	.node_new = sim_node_new,
	.node_del = sim_node_del,
	.node_get = sim_node_get,
	.link_new = sim_link_new,
	.uplink_new = sim_uplink_new,
	.link_del = sim_link_del,
	.port_split = sim_port_split,
	.port_get = sim_port_get,
	.port_list = sim_port_list,
	.set = sim_set,
	.reach_set = sim_reach_set,
	.hold = sim_hold,
	.wait = sim_wait,
	.release = sim_release,
	.job_new = sim_job_new,
	.job_del = sim_job_del,
	.job_start = sim_job_start,
	.job_stop = sim_job_stop,
	.job_get = sim_job_get,
	.flow_new = sim_flow_new,
	.flow_get = sim_flow_get,
	.series_get = sim_series_get,
	.capture_start = sim_capture_start,
	.capture_stop = sim_capture_stop,
	.router_set = sim_set_router,
	.telemetry = &sim_telemetry_ops,
	.interfaces_set = sim_interfaces_set,
	.routes_set = sim_routes_set,
	.names_set = sim_names_set,
	.settle = sim_nothing_to_do,
	.agenda_get = sim_agenda_get,
	.agenda_set = sim_agenda_set,
	.tenants_get = sim_tenants_get,
	.tenants_set = sim_tenants_set,
};

struct backend *sim_backend_new(void)
{
	struct sim *sim = g_new0(struct sim, 1);

	sim->be.ops = &sim_ops;
	sim->fabrics = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_fabric);
	return &sim->be;
}
