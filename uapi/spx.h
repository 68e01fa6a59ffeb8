/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink family "spx".
 *
 * A fabric is named, its nodes are numbered in order of creation, and a node's
 * ports are numbered from 0. Times are picoseconds of fabric time, speeds Mb/s,
 * lengths millimetres, ratios parts of SPX_ONE, and addresses IPv4 in host
 * byte order.
 *
 * Parameters, counters, job settings and job results each travel as a nest of
 * u64 attributes, whose types are the values of the matching enum below. In
 * replies, attributes of type 0 are padding.
 */
#ifndef _UAPI_SPX_H
#define _UAPI_SPX_H

#define SPX_GENL_NAME		"spx"
#define SPX_GENL_VERSION	1

#define SPX_NAME_SIZE		32	/* of a fabric, node or job, with its NUL */
#define SPX_NOTE_SIZE		1024
#define SPX_ONE			1000000000ULL
#define SPX_AUTO		(~0ULL)	/* the model derives the value */
#define SPX_CC_PARAMS		16
#define SPX_CLASSES		8	/* priorities, headroom buffers and traffic classes */
#define SPX_MAX_FABRICS		1024	/* on one machine */
#define SPX_MAX_WAIT_MS		1000	/* a longer WAIT_MS counts as this */
#define SPX_MAX_REPLY		32768	/* bytes in one netlink message */

/**
 * enum spx_cmd - requests, with their attributes ([optional]) and replies
 * @SPX_CMD_UNSPEC: unused
 * @SPX_CMD_FABRIC_NEW: FABRIC [NOTE]
 * @SPX_CMD_FABRIC_DEL: FABRIC
 * @SPX_CMD_FABRIC_GET: FABRIC, or a dump of all; gives FABRIC NOTE PARAMS and
 *	the status: TIME [HELD] PACKETS JOBS_RUNNING
 * @SPX_CMD_NODE_NEW: FABRIC NAME KIND PORT_COUNT NETNS_FD [MODEL]; gives NODE
 *	[RDMA_NAME]
 * @SPX_CMD_NODE_DEL: FABRIC NODE; only the newest node, without cables
 * @SPX_CMD_NODE_GET: dump of FABRIC [NODE]; gives NODE NAME KIND PORT_COUNT
 *	PARAMS [RDMA_NAME]
 * @SPX_CMD_LINK_NEW: FABRIC NODE PORT PEER_NODE PEER_PORT; or, for an uplink
 *	from a switch to a Linux interface, FABRIC NODE PORT NETNS_FD IFINDEX [NOTE]
 * @SPX_CMD_LINK_DEL: FABRIC NODE PORT; a cable or an uplink
 * @SPX_CMD_PORT_GET: dump of FABRIC [NODE]; gives NODE PORT PARTS IFINDEX IFNAME
 *	[CARRIER] [PEER_NODE PEER_PORT] [UPLINK_NAME NOTE [UPLINK_IFINDEX]] PARAMS
 *	COUNTERS. An uplink whose interface was deleted or left its namespace has
 *	no UPLINK_IFINDEX and no carrier, and stays until LINK_DEL.
 * @SPX_CMD_SET: FABRIC [NODE [PORT]] PARAMS; sets all of them or none
 * @SPX_CMD_REACH_SET: FABRIC NODE [REACH]...; replaces a host's list
 * @SPX_CMD_SYNC: FABRIC; returns when all that Linux has told the drivers is in
 *	the model, and all carrier changes are in Linux
 * @SPX_CMD_HOLD: FABRIC [TIME]; lets the clock run to TIME, or to the end of a
 *	job if that is sooner, and stops it there; without TIME, stops it now.
 *	One socket at a time can hold a fabric. Gives the status.
 * @SPX_CMD_WAIT: FABRIC WAIT_MS; sleeps until the clock has stopped, or for
 *	WAIT_MS of wall time. Gives the status.
 * @SPX_CMD_RELEASE: FABRIC; ends the hold, as closing its socket does
 * @SPX_CMD_JOB_NEW: FABRIC NAME [NOTE] SETTINGS; gives JOB
 * @SPX_CMD_JOB_DEL: FABRIC JOB
 * @SPX_CMD_JOB_START: FABRIC; starts all staged jobs together
 * @SPX_CMD_JOB_STOP: FABRIC JOB
 * @SPX_CMD_JOB_GET: dump of FABRIC; gives JOB NAME NOTE SETTINGS RESULTS
 * @SPX_CMD_FLOW_NEW: FABRIC JOB FLOW...; appends flows to a staged job, up to
 *	the first that is refused
 * @SPX_CMD_FLOW_GET: dump of FABRIC JOB; gives FLOW..., in order
 * @SPX_CMD_SERIES_GET: dump of FABRIC JOB; gives SAMPLE..., in order
 * @SPX_CMD_CAPTURE_START: FABRIC NODE PORT; keeps the frames that the port sends
 *	and receives for this socket, which can have one capture in each fabric
 * @SPX_CMD_CAPTURE_READ: FABRIC WAIT_MS; sleeps until there is a frame, or for
 *	WAIT_MS of wall time. Gives TIME LOST [FRAME]...: the oldest frames that
 *	fit in SPX_MAX_REPLY, once each. Fails with ENOENT if the fabric is gone.
 * @SPX_CMD_CAPTURE_STOP: FABRIC; ends the capture and discards what was not read,
 *	as closing its socket does
 * @SPX_CMD_PORT_SPLIT: FABRIC NODE PORT PARTS; splits a switch's port in 2 or 4, or
 *	with 1 undoes that. The new ports' numbers are in kernel/model/panel.h, and
 *	lie beyond the node's PORT_COUNT.
 * @SPX_CMD_STATS_GET: dump of FABRIC; gives the clock's STATS; then for each node
 *	NODE NAME STATS POOLS, and for each of its ports that has a link NODE PORT
 *	COUNTERS STATS DROPS CLASSES HISTOGRAMS. Values that are 0 are left out.
 * @SPX_CMD_EVENT_GET: dump of FABRIC; gives EVENT HEAD for each record of the
 *	log. The group SPX_GENL_EVENTS gets FABRIC (EVENT HEAD)... of those that change.
 * @SPX_CMD_EVENT_CLEAR: FABRIC; empties the log
 * @SPX_CMD_WATCH_START: FABRIC TARGET... [TIME]; keeps rows for this socket, which
 *	can have one watch in each fabric. TIME is the interval of samples.
 * @SPX_CMD_WATCH_READ: FABRIC; gives LOST [ROW]...: the oldest that fit, once each
 * @SPX_CMD_WATCH_STOP: FABRIC; makes the last rows. Closing the socket ends the watch.
 * @SPX_CMD_PROBE: FABRIC TARGET; gives a ROW for each step that a packet would take
 * @SPX_CMD_FAULTS_GET: FABRIC NODE SOURCES; gives a ROW for each of the first
 *	places where packets from the SOURCES to the host NODE would be lost
 * @__SPX_CMD_COUNT: not a request
 */
enum spx_cmd {
	SPX_CMD_UNSPEC,
	SPX_CMD_FABRIC_NEW,
	SPX_CMD_FABRIC_DEL,
	SPX_CMD_FABRIC_GET,
	SPX_CMD_NODE_NEW,
	SPX_CMD_NODE_DEL,
	SPX_CMD_NODE_GET,
	SPX_CMD_LINK_NEW,
	SPX_CMD_LINK_DEL,
	SPX_CMD_PORT_GET,
	SPX_CMD_SET,
	SPX_CMD_REACH_SET,
	SPX_CMD_SYNC,
	SPX_CMD_HOLD,
	SPX_CMD_WAIT,
	SPX_CMD_RELEASE,
	SPX_CMD_JOB_NEW,
	SPX_CMD_JOB_DEL,
	SPX_CMD_JOB_START,
	SPX_CMD_JOB_STOP,
	SPX_CMD_JOB_GET,
	SPX_CMD_FLOW_NEW,
	SPX_CMD_FLOW_GET,
	SPX_CMD_SERIES_GET,
	SPX_CMD_CAPTURE_START,
	SPX_CMD_CAPTURE_READ,
	SPX_CMD_CAPTURE_STOP,
	SPX_CMD_PORT_SPLIT,
	SPX_CMD_STATS_GET,
	SPX_CMD_EVENT_GET,
	SPX_CMD_EVENT_CLEAR,
	SPX_CMD_WATCH_START,
	SPX_CMD_WATCH_READ,
	SPX_CMD_WATCH_STOP,
	SPX_CMD_PROBE,
	SPX_CMD_FAULTS_GET,
	__SPX_CMD_COUNT
};

enum spx_attr {
	SPX_A_UNSPEC,
	SPX_A_FABRIC,		/* string */
	SPX_A_NAME,		/* string */
	SPX_A_NOTE,		/* string that the kernel only keeps */
	SPX_A_NODE,		/* u32 */
	SPX_A_KIND,		/* u32, enum spx_node_kind */
	SPX_A_PORT_COUNT,	/* u32 */
	SPX_A_NETNS_FD,		/* u32 */
	SPX_A_RDMA_NAME,	/* string */
	SPX_A_PORT,		/* u32 */
	SPX_A_PEER_NODE,	/* u32 */
	SPX_A_PEER_PORT,	/* u32 */
	SPX_A_IFINDEX,		/* u32; a host's ports share one netdev */
	SPX_A_CARRIER,		/* flag */
	SPX_A_PARAMS,		/* nest, enum spx_param */
	SPX_A_COUNTERS,		/* nest, enum spx_counter */
	SPX_A_REACH,		/* nest, enum spx_reach_attr; repeats */
	SPX_A_TIME,		/* u64 */
	SPX_A_HELD,		/* flag: the clock stands at its hold */
	SPX_A_PACKETS,		/* u32, now in the fabric */
	SPX_A_JOBS_RUNNING,	/* u32 */
	SPX_A_WAIT_MS,		/* u32 */
	SPX_A_JOB,		/* u32 */
	SPX_A_SETTINGS,		/* nest, enum spx_job_setting */
	SPX_A_RESULTS,		/* nest, enum spx_job_result */
	SPX_A_FLOW,		/* nest, enum spx_flow_field; repeats */
	SPX_A_SAMPLE,		/* u64, bytes in one interval; repeats */
	SPX_A_IFNAME,		/* string */
	SPX_A_UPLINK_NAME,	/* string, the name of the Linux interface */
	SPX_A_UPLINK_IFINDEX,	/* u32, in that interface's namespace */
	SPX_A_FRAME,		/* nest, enum spx_frame_attr; repeats */
	SPX_A_LOST,		/* u64, frames that the capture has missed in all */
	SPX_A_MODEL,		/* u32, a value of SPX_PARAM_SWITCH_MODEL */
	SPX_A_PARTS,		/* u32, the ports that share a cage */
	/* spx_telemetry.h has these enums. A table is a nest of nests, of type index + 1. */
	SPX_A_STATS,		/* nest, enum spx_clock_stat, spx_node_stat or spx_port_stat */
	SPX_A_POOLS,		/* table, enum spx_pool_stat */
	SPX_A_CLASSES,		/* table, enum spx_class_stat */
	SPX_A_HISTOGRAMS,	/* table, enum spx_histogram_field */
	SPX_A_DROPS,		/* nest, enum spx_reason */
	SPX_A_EVENT,		/* nest, enum spx_event_field; repeats */
	SPX_A_HEAD,		/* binary: the start of the first frame of the EVENT before */
	SPX_A_TARGET,		/* nest, enum spx_target_field; repeats */
	SPX_A_ROW,		/* nest, enum spx_row_field; repeats */
	SPX_A_SOURCES,		/* binary: a u32 for each host */
	__SPX_A_COUNT
};

enum spx_frame_attr {
	SPX_FRAME_UNSPEC,
	SPX_FRAME_TIME,		/* u64 */
	SPX_FRAME_BYTES,	/* binary: an Ethernet frame without its FCS */
	__SPX_FRAME_COUNT
};

enum spx_node_kind {
	SPX_NODE_SWITCH,
	SPX_NODE_HOST,
	__SPX_NODE_KIND_COUNT
};

/* A switch's buffer pools, numbered as in mlxsw. There are four of the first two kinds. */
enum spx_pool_id {
	SPX_POOL_INGRESS,
	SPX_POOL_EGRESS = 4,
	SPX_POOL_FLOOD = 8,
	SPX_POOL_FROM_CPU,
	SPX_POOL_TO_CPU,
	__SPX_POOL_COUNT
};

/* Keywords, units, ranges and defaults are in kernel/model/param.c. */
enum spx_param {
	SPX_PARAM_UNSPEC,

	/* A fabric's */
	SPX_PARAM_SEED,
	SPX_PARAM_CONVERGENCE,
	SPX_PARAM_WEIGHTS,

	/* A link's, named by either of its ports */
	SPX_PARAM_LINK_UP,
	SPX_PARAM_SPEED,
	SPX_PARAM_LENGTH,
	SPX_PARAM_LOSS,
	SPX_PARAM_CORRUPT,

	/* A port's; set on a node, they apply to all its ports */
	SPX_PARAM_ADDRESS,
	SPX_PARAM_MTU,
	SPX_PARAM_DSCP_MAP_FIRST,	/* for each priority, a mask of DSCPs */
	SPX_PARAM_DSCP_MAP_LAST = SPX_PARAM_DSCP_MAP_FIRST + 7,
	SPX_PARAM_PFC,
	SPX_PARAM_LOSSLESS_CLASSES,
	SPX_PARAM_STRICT_CLASSES,
	SPX_PARAM_HEADROOM,
	SPX_PARAM_ALPHA,
	SPX_PARAM_LOSSY_ALPHA,
	SPX_PARAM_ECN,
	SPX_PARAM_ECN_CLASSES,
	SPX_PARAM_ECN_MIN,
	SPX_PARAM_ECN_MAX,
	SPX_PARAM_ECN_PROB,

	/* A switch's */
	SPX_PARAM_SWITCH_UP,
	SPX_PARAM_SWITCH_MODEL,
	SPX_PARAM_SWITCH_LATENCY,
	SPX_PARAM_BUFFER,
	SPX_PARAM_AR,
	SPX_PARAM_AR_LOW,
	SPX_PARAM_AR_MEDIUM,
	SPX_PARAM_AR_HIGH,

	/* A host's */
	SPX_PARAM_NIC_LATENCY,
	SPX_PARAM_STALL,
	SPX_PARAM_DSCP,
	SPX_PARAM_TRANSPORT,
	SPX_PARAM_PLACEMENT,
	SPX_PARAM_WINDOW,
	SPX_PARAM_FOREIGN_WINDOW,
	SPX_PARAM_ACK_EVERY,
	SPX_PARAM_REORDER_WAIT,
	SPX_PARAM_TAIL_WAIT,
	SPX_PARAM_ROCE_MTU,
	SPX_PARAM_ACK_TIMEOUT,
	SPX_PARAM_RETRIES,
	SPX_PARAM_PLB,
	SPX_PARAM_PROBE_TIMEOUT,
	SPX_PARAM_PROBE_MISSES,
	SPX_PARAM_CNP_INTERVAL,
	SPX_PARAM_HOST_ID,
	SPX_PARAM_CC,		/* setting it resets the algorithm's own: */
	SPX_PARAM_CC_FIRST,
	SPX_PARAM_CC_LAST = SPX_PARAM_CC_FIRST + SPX_CC_PARAMS - 1,

	/* More of a port's. The plural ones are the first of a row. */
	SPX_PARAM_TRUST,
	SPX_PARAM_DEFAULT_PRIO,
	SPX_PARAM_DSCP_REWRITE,
	SPX_PARAM_PFC_DELAY,
	SPX_PARAM_WATCHDOG,
	SPX_PARAM_WATCHDOG_INTERVAL,
	SPX_PARAM_WATCHDOG_POLLS,
	SPX_PARAM_RED_CLASSES,
	SPX_PARAM_MAXRATE,
	SPX_PARAM_BURST,
	SPX_PARAM_PRIO_TCS,
	SPX_PARAM_PRIO_BUFFERS		= SPX_PARAM_PRIO_TCS + SPX_CLASSES,
	SPX_PARAM_BUFFER_SIZES		= SPX_PARAM_PRIO_BUFFERS + SPX_CLASSES,
	SPX_PARAM_BUFFER_POOLS		= SPX_PARAM_BUFFER_SIZES + SPX_CLASSES,
	SPX_PARAM_BUFFER_THRESHOLDS	= SPX_PARAM_BUFFER_POOLS + SPX_CLASSES,
	SPX_PARAM_TC_POOLS		= SPX_PARAM_BUFFER_THRESHOLDS + SPX_CLASSES,
	SPX_PARAM_TC_THRESHOLDS		= SPX_PARAM_TC_POOLS + SPX_CLASSES,
	SPX_PARAM_TC_WEIGHTS		= SPX_PARAM_TC_THRESHOLDS + SPX_CLASSES,
	SPX_PARAM_TC_MAXRATES		= SPX_PARAM_TC_WEIGHTS + SPX_CLASSES,
	SPX_PARAM_TC_BURSTS		= SPX_PARAM_TC_MAXRATES + SPX_CLASSES,
	SPX_PARAM_TC_ECN_MINS		= SPX_PARAM_TC_BURSTS + SPX_CLASSES,
	SPX_PARAM_TC_ECN_MAXES		= SPX_PARAM_TC_ECN_MINS + SPX_CLASSES,
	SPX_PARAM_TC_ECN_PROBS		= SPX_PARAM_TC_ECN_MAXES + SPX_CLASSES,
	SPX_PARAM_POOL_THRESHOLDS	= SPX_PARAM_TC_ECN_PROBS + SPX_CLASSES,

	/* More of a switch's */
	SPX_PARAM_POOL_SIZES		= SPX_PARAM_POOL_THRESHOLDS + SPX_POOL_FLOOD + 1,
	SPX_PARAM_STATIC_POOLS		= SPX_PARAM_POOL_SIZES + SPX_POOL_FLOOD,
	SPX_PARAM_UPDATE_PRIORITY,

	__SPX_PARAM_COUNT
};

/* A port's counters. Bytes are whole frames, without preamble and gap. */
enum spx_counter {
	SPX_COUNTER_UNSPEC,
	SPX_COUNTER_TX_BYTES,
	SPX_COUNTER_TX_PACKETS,
	SPX_COUNTER_RX_BYTES,
	SPX_COUNTER_RX_PACKETS,
	SPX_COUNTER_DROPS,
	SPX_COUNTER_ECN_MARKS,
	SPX_COUNTER_TX_PAUSES,
	SPX_COUNTER_RX_PAUSES,
	SPX_COUNTER_MAX_QUEUE_BYTES,
	SPX_COUNTER_TRAPS,		/* frames that a switch gave to Linux */
	SPX_COUNTER_FCS_ERRORS,		/* also among the drops */
	SPX_COUNTER_RETRANSMITS,
	SPX_COUNTER_TX_CNPS,
	SPX_COUNTER_RX_CNPS,
	__SPX_COUNTER_COUNT
};

/* Why a packet was dropped, or trapped to Linux. The names are in kernel/model/reason.c. */
enum spx_reason {
	SPX_REASON_NONE,

	/* Drops on a cable, or for want of room */
	SPX_REASON_LINK_DOWN,
	SPX_REASON_CABLE_LOSS,
	SPX_REASON_FCS_ERROR,
	SPX_REASON_OVERSIZE,
	SPX_REASON_UPLINK_FULL,
	SPX_REASON_NO_MEMORY,
	SPX_REASON_TAIL_DROP,
	SPX_REASON_EARLY_DROP,
	SPX_REASON_HEADROOM_FULL,
	SPX_REASON_WATCHDOG,

	/* Drops in a NIC */
	SPX_REASON_NIC_STALLED,
	SPX_REASON_WRONG_MAC,
	SPX_REASON_BAD_ICRC,
	SPX_REASON_MALFORMED,
	SPX_REASON_NO_QP,
	SPX_REASON_OUT_OF_WINDOW,
	SPX_REASON_STALE_PAYLOAD,

	/* Drops in a switch's pipeline */
	SPX_REASON_INGRESS_ACL,
	SPX_REASON_EGRESS_ACL,
	SPX_REASON_POLICER,
	SPX_REASON_SMAC_MULTICAST,
	SPX_REASON_VLAN_FILTER,
	SPX_REASON_STP_FILTER,
	SPX_REASON_PORT_LIST_EMPTY,
	SPX_REASON_PORT_LOOPBACK,
	SPX_REASON_NON_IP,
	SPX_REASON_UC_DIP_MC_DMAC,
	SPX_REASON_DIP_LOOPBACK,
	SPX_REASON_SIP_MULTICAST,
	SPX_REASON_SIP_LOOPBACK,
	SPX_REASON_SIP_BROADCAST,
	SPX_REASON_IP_CORRUPTED,
	SPX_REASON_DIP_RESERVED_SCOPE,
	SPX_REASON_DIP_INTERFACE_SCOPE,
	SPX_REASON_BLACKHOLE_ROUTE,
	SPX_REASON_BLACKHOLE_NEXTHOP,
	SPX_REASON_IRIF_DISABLED,
	SPX_REASON_ERIF_DISABLED,
	SPX_REASON_NESTED_TUNNEL,

	/* Exceptions, which Linux handles if it can: it cannot take RoCE */
	SPX_REASON_MTU,
	SPX_REASON_TTL,
	SPX_REASON_REJECT_ROUTE,
	SPX_REASON_UNRESOLVED_NEIGH,
	SPX_REASON_IPV4_LPM_MISS,
	SPX_REASON_IPV6_LPM_MISS,
	SPX_REASON_DECAP_ERROR,

	/* Meant for Linux */
	SPX_REASON_STP,
	SPX_REASON_LACP,
	SPX_REASON_LLDP,
	SPX_REASON_ARP_REQUEST,
	SPX_REASON_ARP_RESPONSE,
	SPX_REASON_ROUTER_SOLICIT,
	SPX_REASON_ROUTER_ADVERT,
	SPX_REASON_NEIGH_SOLICIT,
	SPX_REASON_NEIGH_ADVERT,
	SPX_REASON_IPV4_BGP,
	SPX_REASON_IPV6_BGP,
	SPX_REASON_IPV4_BFD,
	SPX_REASON_IPV6_BFD,
	SPX_REASON_LOCAL_ROUTE,
	SPX_REASON_EXTERNAL_ROUTE,
	SPX_REASON_ROUTER_LOOPBACK,
	SPX_REASON_ACL_TRAP,
	SPX_REASON_NOT_ROUTED,		/* anything else that is not for the router */
	__SPX_REASON_COUNT
};

/* Destinations that only some of a host's ports lead to. All are u32. */
enum spx_reach_attr {
	SPX_REACH_UNSPEC,
	SPX_REACH_FIRST,
	SPX_REACH_LAST,
	SPX_REACH_PORTS,	/* bit mask */
	__SPX_REACH_COUNT
};

/* A job is a set of built-in flows. A setting that is 0 is off. */
enum spx_job_setting {
	SPX_JOB_UNSPEC,
	SPX_JOB_SEED,		/* of the flows' UDP source ports and the nodes' dice */
	SPX_JOB_DSCP,		/* plus 1; off: each sender's default */
	SPX_JOB_LOAD,		/* each sender's share of its line rate */
	SPX_JOB_ROUNDS,		/* off: repeat until DURATION */
	SPX_JOB_COMPUTE,	/* a pause before each round */
	SPX_JOB_DURATION,	/* ends the job; unfinished flows have not failed */
	SPX_JOB_TIMEOUT,	/* ends the job; unfinished flows have failed */
	SPX_JOB_SAMPLE,		/* the interval of the series */
	SPX_JOB_SCHEDULED,	/* each flow runs once, and starts at a time of its own */
	__SPX_JOB_SETTING_COUNT
};

enum spx_job_state {
	SPX_JOB_STAGED,
	SPX_JOB_RUNNING,
	SPX_JOB_ENDED,
};

enum spx_job_result {
	SPX_RESULT_UNSPEC,
	SPX_RESULT_STATE,	/* enum spx_job_state */
	SPX_RESULT_START,	/* on the fabric's clock */
	SPX_RESULT_ELAPSED,	/* to the last delivery, or to where it was cut off */
	SPX_RESULT_FLOWS,
	SPX_RESULT_SAMPLES,
	SPX_RESULT_BYTES,
	SPX_RESULT_PACKETS,
	SPX_RESULT_LATENCY_P50,
	SPX_RESULT_LATENCY_P99,
	SPX_RESULT_LATENCY_MAX,
	SPX_RESULT_RETRANSMITS,
	SPX_RESULT_REORDERED,
	SPX_RESULT_DIGEST,
	/* The whole fabric's, while the job ran: */
	SPX_RESULT_DROPS,
	SPX_RESULT_ECN_MARKS,
	SPX_RESULT_PAUSES,
	SPX_RESULT_INTRUDERS,	/* frames and RDMA requests from Linux */
	__SPX_RESULT_COUNT
};

enum spx_flow_state {
	SPX_FLOW_UNFINISHED,
	SPX_FLOW_FINISHED,
	SPX_FLOW_FAILED,
	SPX_FLOW_STOPPED,	/* at its STOP */
};

/*
 * A flow is one reliable connection. Each round it writes SIZE bytes, cut into
 * MESSAGES equal messages. A flow that depends on another, which ends at its
 * source and has as many messages, may be LEAD messages ahead of what that one
 * has delivered, and starts a round when that one has delivered the last. All
 * fields are u64.
 *
 * In a scheduled job a SIZE of 0 is endless, and triggers take the place of AFTER.
 * They are numbered from 1, and a flow that WAITS for one starts at that trigger's
 * firing number FIRINGS. Of two flows that wait for one trigger, the later needs no
 * fewer firings. Times count from the job's start.
 */
enum spx_flow_field {
	SPX_FLOW_UNSPEC,
	SPX_FLOW_SRC,
	SPX_FLOW_DST,
	SPX_FLOW_SIZE,
	SPX_FLOW_MESSAGES,
	SPX_FLOW_AFTER,		/* the index of the flow it depends on, plus 1 */
	SPX_FLOW_LEAD,
	/* Only in a scheduled job: */
	SPX_FLOW_START,		/* the earliest time */
	SPX_FLOW_STOP,		/* if not 0, when it gives up what is left */
	SPX_FLOW_DSCP,		/* plus 1; 0: the job's */
	SPX_FLOW_SHARES,	/* the index, plus 1, of the flow whose connection it uses */
	SPX_FLOW_WAITS,
	SPX_FLOW_FIRINGS,
	SPX_FLOW_FIRES_ACKED,	/* the trigger to fire when all is acknowledged, */
	SPX_FLOW_FIRES_ARRIVED,	/* and the one for when all has arrived */
	/* Only in replies: */
	SPX_FLOW_STATE,		/* enum spx_flow_state */
	SPX_FLOW_BYTES,		/* delivered */
	SPX_FLOW_ELAPSED,	/* to its last delivery if finished, else the job's */
	SPX_FLOW_STARTED,	/* if scheduled: when, plus 1; 0 if it has not */
	SPX_FLOW_COMPLETED,	/* if scheduled: its last acknowledgment, failure or STOP */
	SPX_FLOW_MTU,		/* of its packets' payload */
	__SPX_FLOW_FIELD_COUNT
};

#endif /* _UAPI_SPX_H */
