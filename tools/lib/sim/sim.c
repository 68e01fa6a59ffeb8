// SPDX-License-Identifier: GPL-2.0
/* The back end of `spx sim`: the model, called directly, with no Linux around it. */
#include "tools/lib/sim/memory.h"
#include "tools/lib/sim/router.h"
#include "tools/lib/sim/sim.h"
#include "tools/lib/sim/tap.h"
#include "tools/lib/sim/telemetry.h"

static const struct spx_fabric_ops model_ops = {
	.alloc = model_alloc,
	.alloc_late = model_alloc_late,
	.alloc_sparse = model_alloc_sparse,
	.free = model_free,
};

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
	g_hash_table_unref(sim_of(be)->fabrics);
	g_free(sim_of(be));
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
	g_hash_table_insert(sim_of(be)->fabrics, g_strdup(name), fabric);
	return true;
}

static bool sim_fabric_del(struct backend *be, const char *fabric, GError **error)
{
	g_hash_table_remove(sim_of(be)->fabrics, fabric);
	return true;
}

static bool sim_fabric_get(struct backend *be, const char *name, struct fabric_info *info,
			   GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);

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
	g_hash_table_foreach(sim_of(be)->fabrics, list_fabric, names);
	return true;
}

static bool sim_capture_start(struct backend *be, const char *name, u32 node, u32 port,
			      struct frame_sink *sink, void **tap, GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);

	*tap = sim_tap_new(&fabric->taps, fabric->model, sim_port(be, name, node, port), sink);
	return true;
}

/* The model waits for the sink, so no frame is lost. */
static u64 sim_capture_stop(struct backend *be, void *tap)
{
	sim_tap_free(tap);
	return 0;
}

/* A direct call has taken effect when it returns, and no fabric outlives a crash. */
static bool sim_nothing_to_do(struct backend *be, const char *fabric, GError **error)
{
	return true;
}

static bool sim_agenda_get(struct backend *be, const char *fabric, char **text, GError **error)
{
	*text = g_strdup(sim_fabric(be, fabric)->agenda);
	return true;
}

static bool sim_agenda_set(struct backend *be, const char *name, const char *text, GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);

	g_free(fabric->agenda);
	fabric->agenda = g_strdup(text);
	return true;
}

static bool sim_tenants_get(struct backend *be, const char *fabric, char **text, GError **error)
{
	*text = g_strdup(sim_fabric(be, fabric)->tenants);
	return true;
}

static bool sim_tenants_set(struct backend *be, const char *name, const char *text, GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);

	g_free(fabric->tenants);
	fabric->tenants = g_strdup(text);
	return true;
}

/* The other files fill in the rest. */
static const struct backend_ops fabric_ops = {
	.free = sim_free,
	.fabric_new = sim_fabric_new,
	.fabric_keep = sim_nothing_to_do,
	.fabric_del = sim_fabric_del,
	.fabric_get = sim_fabric_get,
	.fabric_list = sim_fabric_list,
	.capture_start = sim_capture_start,
	.capture_stop = sim_capture_stop,
	.telemetry = &sim_telemetry_ops,
	.settle = sim_nothing_to_do,
	.agenda_get = sim_agenda_get,
	.agenda_set = sim_agenda_set,
	.tenants_get = sim_tenants_get,
	.tenants_set = sim_tenants_set,
};

struct backend *sim_backend_new(void)
{
	struct sim *sim = g_new0(struct sim, 1);

	sim->ops = fabric_ops;
	sim_nodes_install(&sim->ops);
	sim_clock_install(&sim->ops);
	sim_jobs_install(&sim->ops);
	sim_network_install(&sim->ops);
	sim->be.ops = &sim->ops;
	sim->fabrics = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_fabric);
	return &sim->be;
}
