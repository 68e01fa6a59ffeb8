/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model as its drivers and the simulator see it. RDMA is in rdma.h, and a
 * switch's tables are in forward.h, buffer.h and acl.h.
 *
 * The model has no locks: the caller serialises all calls on one fabric. An
 * operation is called from inside such a call, and must not call back unless
 * it says so. A function with @why returns a negative errno and a static
 * sentence on failure, and has then changed nothing.
 */
#ifndef SPX_MODEL_MODEL_H
#define SPX_MODEL_MODEL_H

#include "kernel/model/ip.h"
#include "kernel/model/param.h"

#define SPX_NS			1000ULL
#define SPX_US			(1000 * SPX_NS)
#define SPX_MS			(1000 * SPX_US)
#define SPX_SEC			(1000 * SPX_MS)

#define SPX_MAX_NODES		(1U << 20)
#define SPX_MAX_SWITCH_PORTS	2048
#define SPX_MAX_PLANES		8
#define SPX_MAX_SPEED		8000000		/* of a link, in Mb/s: enough for NVLink */
#define SPX_PS_PER_MM		5ULL		/* in a cable */
#define SPX_HOST_MTU		9000
#define SPX_MAX_MTU		10000
#define SPX_MAX_FRAME		(SPX_MAX_MTU + 22)	/* with two VLAN tags, without FCS */
#define SPX_MAX_REACH		4096		/* on one host */
#define SPX_MAX_JOBS		256
#define SPX_MAX_FLOWS		(1U << 22)	/* in one job */
#define SPX_MAX_FLOW_SIZE	BIT_ULL(50)
#define SPX_MAX_TRIGGERS	SPX_MAX_FLOWS
#define SPX_TRIGGER_DELAY	(2 * SPX_US)	/* of one whose flows are on several hosts */
#define SPX_MAX_SAMPLES		(1U << 20)	/* a longer series is cut there */
#define SPX_MAX_MESSAGE		(1U << 30)
#define SPX_MAX_TIME		(86400 * SPX_SEC)	/* of any interval */

struct spx_fabric;
struct spx_node;
struct spx_port;
struct spx_job;

/* The clock wraps, so times compare by difference. */
static inline bool spx_before(u64 a, u64 b)
{
	return (s64)(a - b) < 0;
}

static inline u64 spx_earlier(u64 a, u64 b)
{
	return spx_before(a, b) ? a : b;
}

/* Fabrics, nodes and cables */

struct spx_fabric_ops {
	/* Zeroed, and best aligned to a cache line. May fail. */
	void *(*alloc)(size_t size);
	/*
	 * Optional. As alloc(), but it never fails, so that a port can do without what it seldom
	 * needs until it does.
	 */
	void *(*alloc_late)(size_t size);
	/* Optional. As alloc(), for memory of which most may never be touched. */
	void *(*alloc_sparse)(size_t size);
	/* For a copy of a payload: not zeroed. */
	void *(*alloc_bytes)(size_t size);
	void (*free)(void *memory);		/* takes any of these, and NULL */
	/* Copies out a frame, or its first @limit bytes, and returns its whole length. */
	unsigned int (*read_frame)(void *frame, u8 *bytes, unsigned int limit);
	/* Another frame with the same bytes. May fail. */
	void *(*copy_frame)(void *frame);
	/* Frees a frame given to spx_frame_send() that was not delivered. */
	void (*free_frame)(void *frame);
};

/* The model looks no further into a frame than this. */
#define SPX_FRAME_HEAD		128

/* What goes with a frame that leaves the model for Linux. */
struct spx_delivery {
	/* The fabric's edits: the frame's first @cut bytes give way to @length of @head. */
	u16 cut;
	u16 length;
	u8 head[SPX_FRAME_HEAD];

	/* From a switch: */
	u8 reason;		/* enum spx_reason */
	bool dropped;		/* only to be reported, as spx_reason_report() has asked */
	bool bridged;		/* the switch has flooded it, so Linux's bridge must not */
	bool routed;		/* the switch has routed it too */
};

/* Where a bridge's frames come and go: see forward.h. */
struct spx_attachment {
	u32 port;		/* an index, SPX_TUNNEL or SPX_CPU */
	u32 tag;		/* for these: a VLAN or 0, a VNI, a domain */
};

/* A node's driver. The simulator has none. */
struct spx_node_ops {
	/* Takes over a frame that reached a host, or that a switch trapped. */
	void (*deliver)(void *driver, unsigned int port, void *frame,
			const struct spx_delivery *delivery);
	/* The port's carrier, speed, MTU or QoS may have changed. May read the model. */
	void (*port_changed)(void *driver, unsigned int port);
	/* A switch dropped a packet for want of this neighbour. Called per packet. */
	void (*resolve)(void *driver, unsigned int interface, struct spx_ip address);
	/* A switch has added or moved a MAC. @remote is its VTEP, if @at is a tunnel. */
	void (*learned)(void *driver, u32 domain, u64 mac, struct spx_attachment at, u32 remote);
	/* A frame, without its FCS, leaves by an uplink. */
	void (*emit)(void *driver, unsigned int port, const u8 *bytes, unsigned int length);
	/* A frame leaves or has reached a tapped port, at spx_engine_now(), which it may call. */
	void (*capture)(void *driver, unsigned int port, const u8 *bytes, unsigned int length);
};

struct spx_fabric *spx_fabric_create(const struct spx_fabric_ops *ops);
/* The drivers have destroyed their QPs. Calls no node operation. */
void spx_fabric_destroy(struct spx_fabric *fabric);
unsigned int spx_fabric_node_count(const struct spx_fabric *fabric);
/* NULL if there is none, as from all lookups here. */
struct spx_node *spx_fabric_node(const struct spx_fabric *fabric, unsigned int index);

/* The node gets the next index. Keeping names unique is the caller's job. */
int spx_node_add(struct spx_fabric *fabric, const char *name, enum spx_node_kind kind,
		 unsigned int ports, struct spx_node **added, const char **why);
/* The same for a switch of any @model. */
int spx_switch_add(struct spx_fabric *fabric, const char *name, enum spx_switch_model model,
		   unsigned int ports, struct spx_node **added, const char **why);
/* Only the newest node can go, and only with no cable and no job. */
int spx_node_may_remove(const struct spx_node *node, const char **why);
/* Undoes spx_node_add(), once the driver has destroyed its QPs. */
int spx_node_remove(struct spx_node *node, const char **why);
/* With NULL @ops, frames for the driver are dropped, as at first. */
void spx_node_bind(struct spx_node *node, const struct spx_node_ops *ops, void *driver);
const char *spx_node_name(const struct spx_node *node);
struct spx_fabric *spx_node_fabric(const struct spx_node *node);
unsigned int spx_node_index(const struct spx_node *node);
enum spx_node_kind spx_node_kind(const struct spx_node *node);
unsigned int spx_node_port_count(const struct spx_node *node);
struct spx_port *spx_node_port(const struct spx_node *node, unsigned int index);

int spx_link_add(struct spx_port *a, struct spx_port *b, const char **why);
void spx_link_remove(struct spx_port *port);

/* An uplink is a switch port whose cable leads out of the model. It has a link's parameters. */
int spx_uplink_add(struct spx_port *port, const char **why);
void spx_uplink_remove(struct spx_port *port);
/* Whether the outside has carrier, as it does at first. */
void spx_uplink_set_carrier(struct spx_port *port, bool carrier);
bool spx_fabric_has_uplink(const struct spx_fabric *fabric);
void spx_port_tap(struct spx_port *port, bool tapped);

struct spx_node *spx_port_node(const struct spx_port *port);
unsigned int spx_port_index(const struct spx_port *port);
struct spx_port *spx_port_peer(const struct spx_port *port);
/* To another port, or as an uplink */
bool spx_port_cabled(const struct spx_port *port);
/* Carrier needs a link that is up, between enabled ports of nodes that are up. */
bool spx_port_carrier(const struct spx_port *port);
/* The netdev's administrative state. Ports start enabled. */
void spx_port_enable(struct spx_port *port, bool enabled);
/* A MAC is a 48-bit number, first byte highest, as from ether_addr_to_u64(). */
void spx_port_set_mac(struct spx_port *port, u64 mac);

enum spx_class_counter {
	/* Of a priority */
	SPX_CLASS_TX_PAUSES,
	SPX_CLASS_RX_PAUSES,
	SPX_CLASS_TX_PAUSE_TIME,
	SPX_CLASS_RX_PAUSE_TIME,
	SPX_CLASS_DROPS,
	SPX_CLASS_MARKS,	/* made by a switch, or received by a host */
	SPX_CLASS_STORMS,	/* that the watchdog has ended */
	/* Of a switch's traffic class */
	SPX_CLASS_QUEUE_DROPS,	/* for want of room */
	SPX_CLASS_EARLY_DROPS,
	SPX_CLASS_QUEUE_MARKS,
	/* Of a priority */
	SPX_CLASS_TX_BYTES,
	SPX_CLASS_TX_PACKETS,
	SPX_CLASS_RX_BYTES,
	SPX_CLASS_RX_PACKETS,
	SPX_CLASS_COUNTER_COUNT
};

/* These two only read the port, so they need not be serialised. */
void spx_port_counters(const struct spx_port *port, u64 counters[__SPX_COUNTER_COUNT]);
void spx_class_counters(const struct spx_port *port, unsigned int class,
			u64 counters[SPX_CLASS_COUNTER_COUNT]);

/*
 * Parameters of the fabric (@node and @port NULL), of a node (@port NULL), or
 * of a port and its link. Reading a node's gives, for its ports' parameters,
 * what was last set on the whole node. See also spx_params_spare().
 */
int spx_params_set(struct spx_fabric *fabric, struct spx_node *node, struct spx_port *port,
		   const struct spx_params *params, const char **why);
void spx_params_get(const struct spx_fabric *fabric, const struct spx_node *node,
		    const struct spx_port *port, struct spx_params *params);
/* One parameter that only a node has. */
u64 spx_node_param(const struct spx_node *node, enum spx_param id);
/* One parameter of a port or its link. */
u64 spx_port_param(const struct spx_port *port, enum spx_param id);
void spx_port_set_mtu(struct spx_port *port, unsigned int mtu);

/* The clock */

struct spx_status_report {
	u64 now;
	bool held;		/* the clock stands at its hold */
	u32 packets;		/* in the fabric; 0 when it is idle */
	u32 jobs_running;
};

u64 spx_engine_now(const struct spx_fabric *fabric);
/* While programs read the clock, short steps let it stop soon after an event. */
void spx_engine_short_steps(struct spx_fabric *fabric, bool on);
void spx_engine_status(const struct spx_fabric *fabric, struct spx_status_report *status);
/*
 * Runs the events before @until and moves the clock there, unless it meets the
 * hold first, or has run about @budget events. Returns how many it ran.
 */
unsigned int spx_engine_run(struct spx_fabric *fabric, u64 until, unsigned int budget);
/*
 * An @until for which spx_engine_run() may have work, at most 262 ns late, or the hold.
 * False if there is none: the fabric is idle or held.
 */
bool spx_engine_next(struct spx_fabric *fabric, u64 *until);
/* Stops the clock at @time (now, if past), or sooner when a job ends. */
void spx_engine_hold(struct spx_fabric *fabric, u64 time);
void spx_engine_release(struct spx_fabric *fabric);

/* Frames from and to Linux */

#define SPX_ANY_PORT		(~0U)

/*
 * Queues an Ethernet frame of @length bytes (no FCS) on @port, and owns it from
 * then on. A host passes SPX_ANY_PORT, and its NIC chooses. @head is the first
 * SPX_FRAME_HEAD bytes, or all of a shorter frame.
 */
void spx_frame_send(struct spx_node *node, unsigned int port, void *frame, const u8 *head,
		    unsigned int length);
/* As spx_frame_send(), for a frame that comes in by an uplink. */
void spx_frame_receive(struct spx_port *port, void *frame, const u8 *head, unsigned int length);
/* Whether a host's frame must go out on all its planes, as one copy each. */
bool spx_frame_floods(const u8 *head, unsigned int length);

/* What a host knows of routes */

struct spx_reach {
	u32 first;
	u32 last;
	u32 ports;
};

/*
 * Tells a host which destinations only some of its ports lead to, for traffic
 * that is not sprayed. The ranges rise and do not overlap. An IPv6 address counts
 * as its last 32 bits.
 */
int spx_reach_set(struct spx_node *node, const struct spx_reach *ranges, unsigned int count,
		  const char **why);

/* Jobs: the built-in workloads. The arrays are indexed by the enums of uapi/spx.h. */

struct spx_job_info {
	u32 id;
	char name[SPX_NAME_SIZE];
	char note[SPX_NOTE_SIZE];
	u64 settings[__SPX_JOB_SETTING_COUNT];
	u64 results[__SPX_RESULT_COUNT];
};

/* Stages a job. Ids rise, from 1. */
int spx_job_add(struct spx_fabric *fabric, const char *name, const char *note,
		const u64 settings[__SPX_JOB_SETTING_COUNT], u32 *id, const char **why);
/* The job with the lowest id that is at least @id. */
struct spx_job *spx_job_from(const struct spx_fabric *fabric, u32 id);
struct spx_job *spx_job_find(const struct spx_fabric *fabric, u32 id);
int spx_job_add_flow(struct spx_job *job, const u64 flow[__SPX_FLOW_FIELD_COUNT],
		     const char **why);
/* Starts all staged jobs now. On an idle fabric, first resets all that is random. */
int spx_jobs_start(struct spx_fabric *fabric, const char **why);
/* Ends a running job now. Its unfinished flows have not failed. */
void spx_job_stop(struct spx_job *job);
void spx_job_remove(struct spx_job *job);
void spx_job_describe(const struct spx_job *job, struct spx_job_info *info);
/* Both return false past the last one. */
bool spx_job_flow(const struct spx_job *job, u32 index, u64 flow[__SPX_FLOW_FIELD_COUNT]);
bool spx_job_sample(const struct spx_job *job, u32 index, u64 *bytes);

#endif /* SPX_MODEL_MODEL_H */
