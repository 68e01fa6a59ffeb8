/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the simulator's back end share. */
#ifndef SPX_LIB_SIM_H
#define SPX_LIB_SIM_H

#include "tools/lib/backend.h"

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
	struct backend_ops ops;
	GHashTable *fabrics;
	sim_observer observer;
	void *observer_data;
	sim_driver driver;
};

static inline struct sim *sim_of(struct backend *be)
{
	return container_of(be, struct sim, be);
}

/* Nothing but its session changes a simulation, so all that it names exists. */
static inline struct sim_fabric *sim_fabric(struct backend *be, const char *fabric)
{
	return g_hash_table_lookup(sim_of(be)->fabrics, fabric);
}

static inline struct spx_fabric *sim_model(struct backend *be, const char *fabric)
{
	return sim_fabric(be, fabric)->model;
}

static inline struct spx_node *sim_node(struct backend *be, const char *fabric, u32 node)
{
	return spx_fabric_node(sim_model(be, fabric), node);
}

static inline struct spx_port *sim_port(struct backend *be, const char *fabric, u32 node, u32 port)
{
	return spx_node_port(sim_node(be, fabric, node), port);
}

/* Takes @why by reference, as the call in the first argument has yet to set it. */
static inline bool check(int err, const char **why, GError **error)
{
	return !err || fail_code(error, -err, "%s", *why);
}

/* Each fills in its share of the operations. */
void sim_nodes_install(struct backend_ops *ops);
void sim_clock_install(struct backend_ops *ops);
void sim_jobs_install(struct backend_ops *ops);
void sim_network_install(struct backend_ops *ops);

#endif /* SPX_LIB_SIM_H */
