/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the library needs from the place where fabrics live: the kernel (in
 * spxd) or a model in this process (in `spx sim`).
 *
 * Most operations are the request of the same name in uapi/spx.h, and use its
 * units. One that fails returns false, sets an SPX_ERROR whose code is the
 * errno, and has changed nothing unless it takes a batch. A back end serves one
 * session, and so one thread at a time. Visitors do not call the back end.
 * Under mpirun, tools/ranks passes on to all ranks each one that changes a model.
 */
#ifndef SPX_LIB_BACKEND_H
#define SPX_LIB_BACKEND_H

#include "kernel/model/panel.h"
#include "tools/lib/base/prefix.h"
#include "tools/lib/telemetry.h"

/* In place of a node or port: none, or all of them. */
#define NO_INDEX	(~0U)

#define NETNS_DIR	"/run/netns"	/* holds FABRIC-NODE */
#define NETNS_ETC_DIR	"/etc/netns"	/* FABRIC-NODE/ holds the node's own files of /etc */
#define FABRICS_DIR	"/run/spx/fabrics"
/* Of a fabric and a node: the namespace itself, whatever has become of its name. */
#define NETNS_HANDLE	FABRICS_DIR "/%s/netns/%s"
/* Of a fabric and a switch that runs FRR. Its etc and run stand for /etc/frr and /run/frr. */
#define FRR_FOLDER	FABRICS_DIR "/%s/frr/%s"

#define INTERFACE_NAME_SIZE	16
#define UPLINK_NAME_SIZE	INTERFACE_NAME_SIZE
#define UPLINK_NETNS_SIZE	256
#define MAX_UPLINK_ROUTES	32

struct fabric_info {
	char note[SPX_NOTE_SIZE];
	struct spx_params params;
	struct spx_status_report status;
};

struct node_info {
	u32 index;
	char name[SPX_NAME_SIZE];
	enum spx_node_kind kind;
	u32 port_count;			/* that it was made with, whatever is split */
	struct spx_params params;
	const char *rdma;		/* NULL if it has no RDMA device */
	bool init_netns;		/* a host in the machine's own namespace */
};

/* A switch's port on a Linux interface, and what lies beyond it. */
struct uplink {
	char interface[UPLINK_NAME_SIZE];
	char netns[UPLINK_NETNS_SIZE];	/* "": the machine's own */
	struct prefix address;		/* the port's; all zero for none */
	u32 gateway;			/* to @routes */
	u32 route_count;
	struct prefix routes[MAX_UPLINK_ROUTES];
};

struct port_info {
	u32 node;
	u32 port;
	u32 parts;			/* the ports that share its cage */
	u32 peer_node;			/* NO_INDEX without a cable */
	u32 peer_port;
	const struct uplink *uplink;	/* or NULL; it has no peer */
	bool carrier;
	struct spx_params params;
	u64 counters[__SPX_COUNTER_COUNT];
};

#define VXLAN_UDP_PORT	4789

/* A tenant in a switch: a VRF, with a bridge and a VXLAN device named after the VNI. */
struct vrf {
	char name[INTERFACE_NAME_SIZE];
	u32 vni;			/* 0: none, and so the main table */
};

/*
 * One end of a /31: a switch's port, or a host's netdev (port 0 stands for all
 * its ports). It comes up, with its peer as a permanent neighbour and, on a
 * host, as the default gateway. Several ports may have one address and MAC.
 * The library sets SPX_PARAM_ADDRESS itself, beforehand.
 *
 * An uplink has no peer, and perhaps no address. A port that has lost its link
 * has only @node and @port, and goes down. An unnumbered port has both MACs and
 * neither address: it and its peer have the link-local ones that their MACs give.
 */
struct interface {
	u32 node;
	u32 port;
	u32 address;
	u32 length;
	u32 peer_address;
	u64 mac;			/* as for spx_port_set_mac() */
	u64 peer_mac;
	u32 mtu;
	u32 metric;			/* of the route to its subnet */
	struct vrf vrf;
	bool guarded;			/* it drops the VXLAN that comes in */
	bool ipv6;			/* its address and routes are mirrored */
	bool partial;			/* for the back end: Linux may have only some of this */
};

/* What a switch has besides its ports */
struct router {
	u32 node;
	u32 loopback;			/* its address on lo, where its tunnels end */
	bool has_loopback;
	bool ipv6;
	u32 mtu;			/* inside tunnels */
	u32 vrf_count;
	const struct vrf *vrfs;		/* each has the MAC of @loopback */
};

struct bgp_peer {
	char name[INTERFACE_NAME_SIZE];	/* that of its port, unless a user added it */
	char state[16];			/* BGP's */
	char bfd[16];			/* BFD's, or "" */
	bool shut_down;
	u32 drops;			/* how often the session has ended */
};

struct frr_status {
	bool running;
	u64 activity;			/* changes while routes do */
	GArray *peers;			/* the caller's, to append each struct bgp_peer to */
};

/* In place of a port: through the VRF's tunnel, to the switch whose loopback is the gateway. */
#define TUNNEL_PORT	0xffff

struct next_hop {
	u32 gateway;
	u16 port;
	u16 weight;
};

/*
 * Never the prefix of one of the switch's own interfaces. Next hops have
 * carrier and a gateway, are sorted by port, and weigh 1 to 255.
 */
struct route {
	u32 prefix;
	u32 length;
	u32 hop_count;			/* 0: a blackhole */
	const struct next_hop *hops;
	u32 vni;			/* of its VRF, or 0 */
};

struct host_name {
	const char *name;
	u32 address;
	bool ipv6;
};

struct flow {
	u64 field[__SPX_FLOW_FIELD_COUNT];
};

typedef void (*node_visitor)(const struct node_info *node, void *data);
typedef void (*port_visitor)(const struct port_info *port, void *data);

/* Where a capture's frames go. Another thread may call these, one at a time. */
struct frame_sink {
	/* Returns whether it wants more. */
	bool (*frame)(struct frame_sink *sink, u64 time, const u8 *bytes, u32 length);
	/* No frame is waiting; or, if @ended, none will ever come. */
	void (*idle)(struct frame_sink *sink, bool ended);
};

struct backend;

struct backend_ops {
	/* Ends its hold, and leaves a live fabric as it is. */
	void (*free)(struct backend *be);

	bool (*fabric_new)(struct backend *be, const char *fabric, const char *note,
			   GError **error);
	/* Until this call a new fabric is unfinished, and does not outlive a crash. */
	bool (*fabric_keep)(struct backend *be, const char *fabric, GError **error);
	/* With its namespaces, host names and agenda. */
	bool (*fabric_del)(struct backend *be, const char *fabric, GError **error);
	bool (*fabric_get)(struct backend *be, const char *fabric, struct fabric_info *info,
			   GError **error);
	/* Appends a g_strdup() of each fabric's name. */
	bool (*fabric_list)(struct backend *be, GPtrArray *names, GError **error);

	/* It gets the next index and, if live, its namespace; of its parameters, only the model. */
	bool (*node_new)(struct backend *be, const char *fabric, const struct node_info *node,
			 GError **error);
	bool (*node_del)(struct backend *be, const char *fabric, u32 node, GError **error);
	/* Visits @node, or all in order for NO_INDEX. */
	bool (*node_get)(struct backend *be, const char *fabric, u32 node, node_visitor visit,
			 void *data, GError **error);

	bool (*link_new)(struct backend *be, const char *fabric, u32 node, u32 port,
			 u32 peer_node, u32 peer_port, GError **error);
	/* Brings the interface up. The port follows its MTU. */
	bool (*uplink_new)(struct backend *be, const char *fabric, u32 node, u32 port,
			   const struct uplink *uplink, GError **error);
	/* Of either kind */
	bool (*link_del)(struct backend *be, const char *fabric, u32 node, u32 port,
			 GError **error);
	bool (*port_split)(struct backend *be, const char *fabric, u32 node, u32 port, u32 parts,
			   GError **error);
	/* Visits in order the ports of @node, or of all for NO_INDEX. */
	bool (*port_get)(struct backend *be, const char *fabric, u32 node, port_visitor visit,
			 void *data, GError **error);
	/* Visits all ports, quickly: perhaps with no counter, and only address, speed and MTU. */
	bool (*port_list)(struct backend *be, const char *fabric, port_visitor visit, void *data,
			  GError **error);

	/* @port, or both @node and @port, may be NO_INDEX. */
	bool (*set)(struct backend *be, const char *fabric, u32 node, u32 port,
		    const struct spx_params *params, GError **error);
	bool (*reach_set)(struct backend *be, const char *fabric, u32 node,
			  const struct spx_reach *ranges, u32 count, GError **error);

	/* With a NULL @time, stops the clock now. EBUSY if another holds it. */
	bool (*hold)(struct backend *be, const char *fabric, const u64 *time,
		     struct spx_status_report *status, GError **error);
	/* Called while other sessions' commands run. All other operations take turns. */
	bool (*wait)(struct backend *be, const char *fabric, u32 wait_ms,
		     struct spx_status_report *status, GError **error);
	bool (*release)(struct backend *be, const char *fabric, GError **error);

	bool (*job_new)(struct backend *be, const char *fabric, const char *name,
			const char *note, const u64 settings[__SPX_JOB_SETTING_COUNT], u32 *job,
			GError **error);
	bool (*job_del)(struct backend *be, const char *fabric, u32 job, GError **error);
	bool (*job_start)(struct backend *be, const char *fabric, GError **error);
	bool (*job_stop)(struct backend *be, const char *fabric, u32 job, GError **error);
	/* Appends a struct spx_job_info for each job. */
	bool (*job_get)(struct backend *be, const char *fabric, GArray *jobs, GError **error);
	/* @count may be more than fits in one message. Fields that are 0 are off. */
	bool (*flow_new)(struct backend *be, const char *fabric, u32 job,
			 const struct flow *flows, u32 count, GError **error);
	/* Appends a struct flow for each flow. */
	bool (*flow_get)(struct backend *be, const char *fabric, u32 job, GArray *flows,
			 GError **error);
	/* Appends a u64 for each sample. */
	bool (*series_get)(struct backend *be, const char *fabric, u32 job, GArray *samples,
			   GError **error);

	/* Gives @sink the frames that pass a port, until *@tap is stopped. */
	bool (*capture_start)(struct backend *be, const char *fabric, u32 node, u32 port,
			      struct frame_sink *sink, void **tap, GError **error);
	/* Delivers what waits, and returns how many frames were lost. Needs no turn. */
	u64 (*capture_stop)(struct backend *be, void *tap);

	const struct telemetry_ops *telemetry;

	/* The rest is Linux's work in a live fabric. All of it must work under a hold. */

	/* Replaces the switch's VRFs, before its interfaces are set. Repeating it does no harm. */
	bool (*router_set)(struct backend *be, const char *fabric, const struct router *router,
			   GError **error);
	/* Configuring an interface again does no harm. */
	bool (*interfaces_set)(struct backend *be, const char *fabric,
			       const struct interface *interfaces, u32 count, GError **error);
	/*
	 * Replaces all static routes of a switch. Every switch gets this call after
	 * every change, mostly with the routes that it has. So does a host in the
	 * machine's namespace, which has no default route. The main table's routes
	 * come first, and then those of each VRF, which has at least one.
	 */
	bool (*routes_set)(struct backend *be, const char *fabric, u32 node,
			   const struct route *routes, u32 count, GError **error);
	/* Replaces the names that the fabric's nodes resolve. */
	bool (*names_set)(struct backend *be, const char *fabric, const struct host_name *hosts,
			  u32 count, GError **error);
	/*
	 * Waits until Linux and the model agree: carrier, permanent neighbours,
	 * offloaded routes and GIDs. Called before and after a round of routes_set().
	 */
	bool (*settle)(struct backend *be, const char *fabric, GError **error);

	/* Only a live back end has FRR. This says whether it is installed. */
	bool (*frr_check)(struct backend *be, GError **error);
	/*
	 * Gives a switch's FRR what @config changes of the last one, which leaves users'
	 * edits alone. The first call starts FRR, and must be repeated until *@ready.
	 */
	bool (*frr_set)(struct backend *be, const char *fabric, u32 node, const char *config,
			bool *ready, GError **error);
	/* The next frr_set() starts it again, with its configuration file as it is then. */
	bool (*frr_stop)(struct backend *be, const char *fabric, u32 node, GError **error);
	bool (*frr_get)(struct backend *be, const char *fabric, u32 node, struct frr_status *status,
			GError **error);

	/*
	 * The agenda is text of any length that outlives the session: the `at`
	 * commands that wait for a run. A new fabric's is "". The caller frees it.
	 */
	bool (*agenda_get)(struct backend *be, const char *fabric, char **text, GError **error);
	bool (*agenda_set)(struct backend *be, const char *fabric, const char *text,
			   GError **error);
	/* The same for the text that describes the tenants */
	bool (*tenants_get)(struct backend *be, const char *fabric, char **text, GError **error);
	bool (*tenants_set)(struct backend *be, const char *fabric, const char *text,
			    GError **error);
};

/* An implementation embeds this. */
struct backend {
	const struct backend_ops *ops;
	bool live;			/* its nodes are network namespaces */
};

struct backend *sim_backend_new(void);

/*
 * Called before and after each stretch for which a simulated clock runs. It may read the
 * fabric, and returns how far the clock may go before the next call.
 */
typedef u64 (*sim_observer)(void *data, const char *fabric, const struct spx_status_report *status);

void sim_backend_observe(struct backend *be, sim_observer observer, void *data);

/* Takes the place of spx_engine_run() for each such stretch. */
typedef void (*sim_driver)(const char *fabric, u64 until, unsigned int budget);

void sim_backend_drive(struct backend *be, sim_driver driver);

#endif /* SPX_LIB_BACKEND_H */
