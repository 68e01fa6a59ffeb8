/* SPDX-License-Identifier: GPL-2.0 */
/* A session's view of one fabric: a snapshot of its topology, and the work that is owed to it. */
#ifndef SPX_LIB_FABRIC_H
#define SPX_LIB_FABRIC_H

#include "tools/lib/backend.h"
#include "tools/lib/fabric/profile.h"

struct port {
	u32 peer_node;		/* NO_INDEX without a cable */
	u32 peer_port;
	const struct uplink *uplink;	/* in place of a cable, or NULL */
	u32 address;		/* on a switch, for a cable */
	u32 speed;		/* 0 without a link; see node_record_speed() */
	/* These two are right only just after fabric_load(). */
	u32 mtu;
	bool carrier;
	u8 parts;		/* of the cage with this index; see port_parts() */
	bool described;		/* by build_configure() */
};

struct node {
	char name[SPX_NAME_SIZE];
	u32 index;
	enum spx_node_kind kind;
	enum spx_switch_model model;
	u32 address;		/* a host's; its gateway has the other one of the /31 */
	u32 home_address;	/* a host's outside its tenant, which stays reserved */
	struct tenant *tenant;	/* a host's, or NULL */
	u32 ordinal;		/* a switch's: how many came before it */
	u32 id;			/* a host's in files of flows, or NO_INDEX; see host_id.h */
	u32 cc;
	bool init_netns;
	u32 cages;		/* the ports that it was made with */
	u32 port_count;		/* more after a split, with unused slots that have no link */
	u64 load;		/* the sum of their speeds */
	struct port *ports;
};

/* A node (@port is NO_INDEX) or one of its ports. Unlike a pointer, it survives fabric_load(). */
struct place {
	u32 node;
	u32 port;
};

/* What is fixed when a fabric is made, and kept in its note. */
struct fabric_plan {
	const struct profile *profile;
	struct prefix range;	/* of its addresses; all zero for the default */
	bool ipv6;
	bool bgp;
};

struct fabric {
	struct session *session;
	struct backend *be;
	char name[SPX_NAME_SIZE];

	/* The snapshot */
	bool loaded;
	struct fabric_plan plan;
	struct spx_params params;
	GPtrArray *nodes;
	u32 switch_count;
	GHashTable *nodes_by_name;
	GPtrArray *uplinks;		/* owns the ports' */
	GPtrArray *tenants;		/* struct tenant */
	GHashTable *subnets;		/* the /31s in use, by their even address */
	GHashTable *hosts_by_id;	/* those that were given one */
	u32 next_subnet[2];		/* by enum address_pool; all before it are in use */

	/* What fabric_commit() has to do */
	GArray *new_interfaces;		/* struct place */
	bool impaired;			/* this session has made a link lose frames */
	bool lost_tenants;		/* switches may have VRFs that are no longer wanted */
	bool unrouted;			/* nodes or links were added or deleted */
	bool unconverged;		/* a change calls for new routes, after the delay */
	bool bgp_busy;			/* BGP may not have caught up with a change */
	bool bgp_new;			/* all of it was just started, so all of it must work */

	/* The clock, while this session holds it */
	bool holding;
	struct spx_status_report status;
	GQueue timeline;		/* struct event, in order of time */

	GQueue observations;
};

/* Calls an operation of the back end on @fabric. */
#define fabric_call(fabric, op, ...) \
	((fabric)->be->ops->op((fabric)->be, (fabric)->name, __VA_ARGS__))

static inline struct node *fabric_node(const struct fabric *fabric, u32 index)
{
	return g_ptr_array_index(fabric->nodes, index);
}

static inline struct port *fabric_port(const struct fabric *fabric, struct place place)
{
	return &fabric_node(fabric, place.node)->ports[place.port];
}

/* How many ports share the cage of @port. */
static inline u32 port_parts(const struct node *node, u32 port)
{
	return node->ports[spx_panel_cage(node->cages, port)].parts;
}

static inline bool port_is_cabled(const struct port *port)
{
	return port->peer_node != NO_INDEX;
}

static inline bool port_has_link(const struct port *port)
{
	return port_is_cabled(port) || port->uplink;
}

static inline struct place port_peer(const struct port *port)
{
	return (struct place){ port->peer_node, port->peer_port };
}

/* Whether @port, of a switch, is cabled to another. A loop has no address. */
static inline bool port_joins_switches(const struct fabric *fabric, const struct port *port)
{
	return port_is_cabled(port) && port->address &&
	       fabric_node(fabric, port->peer_node)->kind == SPX_NODE_SWITCH;
}

/* A simulation has no FRR, and computes the routes that BGP would settle on. */
static inline bool fabric_runs_bgp(const struct fabric *fabric)
{
	return fabric->plan.bgp && fabric->be->live;
}

static inline const char *kind_name(enum spx_node_kind kind)
{
	return kind == SPX_NODE_HOST ? "host" : "switch";
}

struct fabric *fabric_view_new(struct session *session, struct backend *be, const char *name);
/* The timeline and observations must be empty. */
void fabric_view_free(struct fabric *fabric);
/* Takes a new snapshot, and so frees every struct node of the old. */
bool fabric_load(struct fabric *fabric, GError **error);
/* In the words of `fabric add`, which are also the fabric's note. The caller frees it. */
char *fabric_plan_text(const struct fabric_plan *plan);

/* Enters a node that the back end has. */
struct node *fabric_record_node(struct fabric *fabric, const struct node_info *info);
/* This may move the node's ports. */
void node_record_parts(struct node *node, u32 port, u32 parts);
void node_record_speed(struct node *node, u32 port, u32 speed);
/* NULL if there is none. Letter case does not matter. */
struct node *fabric_find_node(const struct fabric *fabric, const char *name);
/* Whether its link is listed by @place: an uplink, a host's end, or else the even address. */
bool fabric_link_starts_at(const struct fabric *fabric, struct place place);

/* "swp1", "swp1s0" or "p0" */
struct value_text port_name_of(enum spx_node_kind kind, u32 cages, u32 port, u32 parts);
struct value_text port_name(const struct node *node, u32 port);
/* "leaf0" or "leaf0:swp1" */
struct value_text place_name(const struct fabric *fabric, struct place place);

#endif /* SPX_LIB_FABRIC_H */
