// SPDX-License-Identifier: GPL-2.0
/* The one home of the parameters. Documentation/model.md says where the defaults come from. */
#include "kernel/model/cc.h"
#include "kernel/model/port.h"

#define ON_PORTS	(SPX_ON_SWITCH | SPX_ON_SWITCH_PORT | SPX_ON_HOST | SPX_ON_HOST_PORT)
#define ON_SWITCH_PORTS	(SPX_ON_SWITCH | SPX_ON_SWITCH_PORT)
#define MAX_BUFFER	BIT_ULL(36)
#define MAX_RATE	1600000000000ULL
#define MAX_BURST	BIT_ULL(32)
#define FLOOD_BYTES	90000

#define DSCP_MAP(priority)								\
	SPX_PARAM("prio" #priority "-dscp", ON_PORTS, DSCPS, 0, ~0ULL, SPX_PLAIN_DSCPS(priority), \
		  "the highest priority that has a DSCP gets it, else default-prio")

#define ITEM(n, before, after, ...)	SPX_PARAM(before #n after, __VA_ARGS__, .in_row = true)
#define ROW(...)									\
	ITEM(0, __VA_ARGS__), ITEM(1, __VA_ARGS__), ITEM(2, __VA_ARGS__), ITEM(3, __VA_ARGS__),	\
	ITEM(4, __VA_ARGS__), ITEM(5, __VA_ARGS__), ITEM(6, __VA_ARGS__), ITEM(7, __VA_ARGS__)
#define AUTO_ROW(before, after, kind, most, text)					\
	ROW(before, after, ON_SWITCH_PORTS, kind, 0, most, SPX_AUTO, text, .may_be_auto = true)
#define PRIO_TC(n)									\
	ITEM(n, "prio", "-tc", ON_SWITCH_PORTS, COUNT, 0, 7, n,			\
	     "its queue; priority N starts in tc N")
#define POOL_SIZE(n, first)								\
	ITEM(n, "pool", "-size", SPX_ON_SWITCH, BYTES, 0, MAX_BUFFER, first,		\
	     "pools 0 and 4 start at auto: all of the buffer", .may_be_auto = true)

static const char * const trusts[] = { "dscp", "pcp" };
static const char * const placements[] = { "ordered", "direct" };
static const char * const transports[] = { "selective", "go-back-n" };
static const char * const balancers[] = { "per-plane", "global", "round-robin" };

static const struct spx_param_info table[__SPX_PARAM_COUNT] = {
	[SPX_PARAM_SEED] =
		SPX_PARAM("seed", SPX_ON_FABRIC, COUNT, 0, U32_MAX, 1,
			  "of all chance, and of the ECMP hashes"),
	[SPX_PARAM_CONVERGENCE] =
		SPX_PARAM("convergence", SPX_ON_FABRIC, TIME, 0, 10 * SPX_SEC, SPX_MS,
			  "from a change of a link to the new routes"),
	[SPX_PARAM_WEIGHTS] =
		SPX_PARAM("weights", SPX_ON_FABRIC, ON_OFF, 0, 1, 1,
			  "weigh next hops by the capacity that remains"),

	[SPX_PARAM_LINK_UP] =
		SPX_PARAM("state", SPX_ON_LINK, UP_DOWN, 0, 1, 1, "the cable works"),
	[SPX_PARAM_SPEED] =
		SPX_PARAM("speed", SPX_ON_LINK, SPEED, 100, SPX_MAX_SPEED, 400000,
			  "in each direction"),
	[SPX_PARAM_LENGTH] =
		SPX_PARAM("length", SPX_ON_LINK, LENGTH, 0, 2000000000, 30000,
			  "5 ns per metre; a host's cable starts at 3m"),
	[SPX_PARAM_LOSS] =
		SPX_PARAM("loss", SPX_ON_LINK, PROBABILITY, 0, SPX_ONE, 0, "frames that vanish"),
	[SPX_PARAM_CORRUPT] =
		SPX_PARAM("corrupt", SPX_ON_LINK, PROBABILITY, 0, SPX_ONE, 0,
			  "frames that arrive with a bad FCS"),

	[SPX_PARAM_ADDRESS] =
		SPX_PARAM("address", ON_PORTS, ADDRESS, 0, U32_MAX, 0, "in the address plan",
			  .internal = true),
	[SPX_PARAM_MTU] =
		SPX_PARAM("mtu", ON_PORTS, BYTES, 68, SPX_MAX_MTU, 9216,
			  "longest IP packet; a host starts at 9000"),
	[SPX_PARAM_DSCP_MAP_FIRST] =
		DSCP_MAP(0), DSCP_MAP(1), DSCP_MAP(2), DSCP_MAP(3),
		DSCP_MAP(4), DSCP_MAP(5), DSCP_MAP(6), DSCP_MAP(7),
	[SPX_PARAM_PFC] =
		SPX_PARAM("pfc", ON_PORTS, ON_OFF, 0, 1, 1, "send and obey pause frames"),
	[SPX_PARAM_LOSSLESS_CLASSES] =
		SPX_PARAM("pfc-classes", ON_PORTS, CLASSES, 0, 0xff, BIT(3),
			  "the priorities that PFC covers"),
	[SPX_PARAM_STRICT_CLASSES] =
		SPX_PARAM("strict-classes", ON_PORTS, CLASSES, 0, 0xff, BIT(6) | BIT(7),
			  "served first; the others share by weight"),
	[SPX_PARAM_HEADROOM] =
		SPX_PARAM("headroom", ON_PORTS, BYTES, 0, MAX_BUFFER, SPX_AUTO,
			  "per lossless buffer, for what comes after a pause", .may_be_auto = true),
	[SPX_PARAM_ALPHA] =
		SPX_PARAM("alpha", ON_SWITCH_PORTS, FACTOR, SPX_ONE / 128, 64 * SPX_ONE, SPX_ONE,
			  "dynamic threshold of the pfc-classes"),
	[SPX_PARAM_LOSSY_ALPHA] =
		SPX_PARAM("lossy-alpha", ON_SWITCH_PORTS, FACTOR, SPX_ONE / 128, 64 * SPX_ONE,
			  8 * SPX_ONE, "dynamic threshold of the other classes"),
	[SPX_PARAM_ECN] =
		SPX_PARAM("ecn", ON_SWITCH_PORTS, ON_OFF, 0, 1, 1, "mark on leaving a queue"),
	[SPX_PARAM_ECN_CLASSES] =
		SPX_PARAM("ecn-classes", ON_SWITCH_PORTS, CLASSES, 0, 0xff, BIT(0) | BIT(3),
			  "the classes that are marked"),
	[SPX_PARAM_ECN_MIN] =
		SPX_PARAM("ecn-min", ON_SWITCH_PORTS, BYTES, 0, MAX_BUFFER, 150000,
			  "queue above which marking starts"),
	[SPX_PARAM_ECN_MAX] =
		SPX_PARAM("ecn-max", ON_SWITCH_PORTS, BYTES, 0, MAX_BUFFER, 1500000,
			  "queue above which all is marked"),
	[SPX_PARAM_ECN_PROB] =
		SPX_PARAM("ecn-prob", ON_SWITCH_PORTS, PROBABILITY, 0, SPX_ONE, SPX_ONE,
			  "of a mark at ecn-max"),

	[SPX_PARAM_SWITCH_UP] =
		SPX_PARAM("state", SPX_ON_SWITCH, UP_DOWN, 0, 1, 1, "the switch has power"),
	[SPX_PARAM_SWITCH_MODEL] =
		SPX_PARAM("model", SPX_ON_SWITCH, CHOICE, 0, __SPX_MODEL_COUNT - 1, 0,
			  "limits the ports and their speeds",
			  .choices = spx_switch_model_names, .internal = true),
	[SPX_PARAM_SWITCH_LATENCY] =
		SPX_PARAM("latency", SPX_ON_SWITCH, TIME, 0, SPX_MS, 500 * SPX_NS,
			  "from first bit in to first bit out"),
	[SPX_PARAM_BUFFER] =
		SPX_PARAM("buffer", SPX_ON_SWITCH, BYTES, 16384, MAX_BUFFER, 158229504,
			  "shared by all ports; headroom is extra"),
	[SPX_PARAM_AR] =
		SPX_PARAM("ar", SPX_ON_SWITCH, ON_OFF, 0, 1, 1, "route sprayed packets adaptively"),
	[SPX_PARAM_AR_LOW] =
		SPX_PARAM("ar-low", SPX_ON_SWITCH, BYTES, 1, MAX_BUFFER, 190ULL * SPX_CELL,
			  "queue at which a port drops to the second grade"),
	[SPX_PARAM_AR_MEDIUM] =
		SPX_PARAM("ar-medium", SPX_ON_SWITCH, BYTES, 1, MAX_BUFFER, 800ULL * SPX_CELL,
			  "to the third"),
	[SPX_PARAM_AR_HIGH] =
		SPX_PARAM("ar-high", SPX_ON_SWITCH, BYTES, 1, MAX_BUFFER, 2000ULL * SPX_CELL,
			  "to the last"),

	[SPX_PARAM_NIC_LATENCY] =
		SPX_PARAM("latency", SPX_ON_HOST, TIME, 0, SPX_MS, 400 * SPX_NS,
			  "in the NIC, each way"),
	[SPX_PARAM_STALL] =
		SPX_PARAM("stall", SPX_ON_HOST, ON_OFF, 0, 1, 0, "stop draining the pfc-classes"),
	[SPX_PARAM_DSCP] =
		SPX_PARAM("dscp", SPX_ON_HOST, COUNT, 0, 63, 26, "of RoCE that asks for no class"),
	[SPX_PARAM_TRANSPORT] =
		SPX_PARAM("transport", SPX_ON_HOST, CHOICE, 0, ARRAY_SIZE(transports) - 1, 0,
			  "of new connections; only selective is sprayed", .choices = transports),
	[SPX_PARAM_PLACEMENT] =
		SPX_PARAM("placement", SPX_ON_HOST, CHOICE, 0, ARRAY_SIZE(placements) - 1, 0,
			  "direct writes early packets to memory at once", .choices = placements),
	[SPX_PARAM_WINDOW] =
		SPX_PARAM("window", SPX_ON_HOST, COUNT, 1, 32768, SPX_AUTO,
			  "packets in flight per QP and plane; auto: 1024, more for long links",
			  .may_be_auto = true),
	[SPX_PARAM_FOREIGN_WINDOW] =
		SPX_PARAM("foreign-window", SPX_ON_HOST, COUNT, 1, 32768, 128,
			  "unacknowledged packets per QP, beyond an uplink"),
	[SPX_PARAM_ACK_EVERY] =
		SPX_PARAM("ack-every", SPX_ON_HOST, COUNT, 1, 1024, 4,
			  "packets per acknowledgment, besides a message's last"),
	[SPX_PARAM_REORDER_WAIT] =
		SPX_PARAM("reorder-wait", SPX_ON_HOST, TIME, SPX_US, SPX_SEC, 20 * SPX_US,
			  "beyond twice the path's delay, until a gap is a loss"),
	[SPX_PARAM_TAIL_WAIT] =
		SPX_PARAM("tail-wait", SPX_ON_HOST, TIME, SPX_US, SPX_SEC, 100 * SPX_US,
			  "beyond two round trips, until a silent tail is sent again"),
	[SPX_PARAM_ROCE_MTU] =
		SPX_PARAM("roce-mtu", SPX_ON_HOST, BYTES, 256, 4096, 4096,
			  "of built-in flows, rounded down to a power of two"),
	[SPX_PARAM_ACK_TIMEOUT] =
		SPX_PARAM("ack-timeout", SPX_ON_HOST, TIME, 8 * SPX_US, 60 * SPX_SEC,
			  4096 * SPX_NS << 14, "of built-in flows"),
	[SPX_PARAM_RETRIES] =
		SPX_PARAM("retries", SPX_ON_HOST, COUNT, 0, 7, 7, "of built-in flows"),
	[SPX_PARAM_PLB] =
		SPX_PARAM("plb", SPX_ON_HOST, CHOICE, 0, ARRAY_SIZE(balancers) - 1, 0,
			  "the plane load balancer", .choices = balancers),
	[SPX_PARAM_PROBE_TIMEOUT] =
		SPX_PARAM("probe-timeout", SPX_ON_HOST, TIME, 10 * SPX_US, SPX_SEC, 300 * SPX_US,
			  "until an RTT probe counts as missed; doubles"),
	[SPX_PARAM_PROBE_MISSES] =
		SPX_PARAM("probe-misses", SPX_ON_HOST, COUNT, 1, 8, 3,
			  "in a row, until a plane has failed"),
	[SPX_PARAM_CNP_INTERVAL] =
		SPX_PARAM("cnp-interval", SPX_ON_HOST, TIME, 0, SPX_SEC, 4 * SPX_US,
			  "least time between a QP's CNPs"),
	[SPX_PARAM_HOST_ID] =
		SPX_PARAM("id", SPX_ON_HOST, COUNT, 0, U32_MAX - 1, SPX_AUTO,
			  "its number in files of flows", .may_be_auto = true, .internal = true),
	[SPX_PARAM_CC] =
		SPX_PARAM("cc", SPX_ON_HOST, CC, 0, 255, 0, "congestion control"),

	[SPX_PARAM_TRUST] =
		SPX_PARAM("trust", ON_SWITCH_PORTS, CHOICE, 0, ARRAY_SIZE(trusts) - 1, 0,
			  "what gives the priority; pcp while no DSCP is mapped",
			  .choices = trusts),
	[SPX_PARAM_DEFAULT_PRIO] =
		SPX_PARAM("default-prio", ON_PORTS, COUNT, 0, 7, 0, "where nothing else gives one"),
	[SPX_PARAM_DSCP_REWRITE] =
		SPX_PARAM("dscp-rewrite", ON_SWITCH_PORTS, ON_OFF, 0, 1, 0,
			  "what comes in here gets the egress port's DSCP"),
	[SPX_PARAM_PFC_DELAY] =
		SPX_PARAM("pfc-delay", ON_PORTS, COUNT, 0, 0xffff, 0,
			  "bits to allow for in auto headroom, beyond the cable's"),
	[SPX_PARAM_WATCHDOG] =
		SPX_PARAM("watchdog", ON_SWITCH_PORTS, ON_OFF, 0, 1, 0,
			  "drop the packets of a queue that stays paused"),
	[SPX_PARAM_WATCHDOG_INTERVAL] =
		SPX_PARAM("watchdog-interval", ON_SWITCH_PORTS, TIME, 100 * SPX_US, 10 * SPX_SEC,
			  100 * SPX_MS, "between polls; one with no pause restores the queue"),
	[SPX_PARAM_WATCHDOG_POLLS] =
		SPX_PARAM("watchdog-polls", ON_SWITCH_PORTS, COUNT, 1, 100, 3,
			  "paused throughout, until it acts"),
	[SPX_PARAM_RED_CLASSES] =
		SPX_PARAM("red-classes", ON_SWITCH_PORTS, CLASSES, 0, 0xff, 0,
			  "drop on the ECN ramp what they cannot mark"),
	[SPX_PARAM_MAXRATE] =
		SPX_PARAM("maxrate", ON_SWITCH_PORTS, RATE, 0, MAX_RATE, 0, "of a whole port"),
	[SPX_PARAM_BURST] =
		SPX_PARAM("burst", ON_SWITCH_PORTS, BYTES, 0, MAX_BURST, 0, "above maxrate"),
	[SPX_PARAM_PRIO_TCS] =
		PRIO_TC(0), PRIO_TC(1), PRIO_TC(2), PRIO_TC(3),
		PRIO_TC(4), PRIO_TC(5), PRIO_TC(6), PRIO_TC(7),
	[SPX_PARAM_PRIO_BUFFERS] =
		AUTO_ROW("prio", "-buffer", COUNT, 7, "its ingress buffer; auto is its tc"),
	[SPX_PARAM_BUFFER_SIZES] =
		AUTO_ROW("buffer", "-size", BYTES, MAX_BUFFER, "its headroom; auto is `headroom`"),
	[SPX_PARAM_BUFFER_POOLS] =
		ROW("buffer", "-pool", ON_SWITCH_PORTS, COUNT, SPX_POOL_INGRESS,
		    SPX_POOL_EGRESS - 1, SPX_POOL_INGRESS, "an ingress pool"),
	[SPX_PARAM_BUFFER_THRESHOLDS] =
		AUTO_ROW("buffer", "-threshold", COUNT, MAX_BUFFER,
			 "3 to 16 for alpha 2^(t-10); bytes in a static pool"),
	[SPX_PARAM_TC_POOLS] =
		ROW("tc", "-pool", ON_SWITCH_PORTS, COUNT, SPX_POOL_EGRESS, SPX_POOL_FLOOD - 1,
		    SPX_POOL_EGRESS, "an egress pool"),
	[SPX_PARAM_TC_THRESHOLDS] =
		AUTO_ROW("tc", "-threshold", COUNT, MAX_BUFFER, "likewise; auto goes by alpha"),
	[SPX_PARAM_TC_WEIGHTS] =
		ROW("tc", "-weight", ON_PORTS, COUNT, 0, 0xffff, 1, "among the classes not strict"),
	[SPX_PARAM_TC_MAXRATES] =
		ROW("tc", "-maxrate", ON_SWITCH_PORTS, RATE, 0, MAX_RATE, 0, "of one class"),
	[SPX_PARAM_TC_BURSTS] =
		ROW("tc", "-burst", ON_SWITCH_PORTS, BYTES, 0, MAX_BURST, 0, "above its maxrate"),
	[SPX_PARAM_TC_ECN_MINS] =
		AUTO_ROW("tc", "-ecn-min", BYTES, MAX_BUFFER, "auto is ecn-min"),
	[SPX_PARAM_TC_ECN_MAXES] =
		AUTO_ROW("tc", "-ecn-max", BYTES, MAX_BUFFER, "auto is ecn-max"),
	[SPX_PARAM_TC_ECN_PROBS] =
		AUTO_ROW("tc", "-ecn-prob", PROBABILITY, SPX_ONE, "auto is ecn-prob"),
	[SPX_PARAM_POOL_THRESHOLDS] =
		AUTO_ROW("pool", "-threshold", COUNT, MAX_BUFFER, "of a port in it; auto is none"),
		SPX_PARAM("flood-threshold", ON_SWITCH_PORTS, BYTES, 0, MAX_BUFFER, FLOOD_BYTES,
			  "of flooded and mirrored frames on a port"),
	[SPX_PARAM_POOL_SIZES] =
		POOL_SIZE(0, SPX_AUTO), POOL_SIZE(1, 0), POOL_SIZE(2, 0), POOL_SIZE(3, 0),
		POOL_SIZE(4, SPX_AUTO), POOL_SIZE(5, 0), POOL_SIZE(6, 0), POOL_SIZE(7, 0),
	[SPX_PARAM_STATIC_POOLS] =
		SPX_PARAM("static-pools", SPX_ON_SWITCH, CLASSES, 0, 0xff, 0,
			  "those whose thresholds are bytes"),
	[SPX_PARAM_UPDATE_PRIORITY] =
		SPX_PARAM("update-priority", SPX_ON_SWITCH, ON_OFF, 0, 1, 0,
			  "as net.ipv4.ip_forward_update_priority"),
};

const struct spx_param_info *spx_param_info(enum spx_param id, unsigned int cc)
{
	const struct spx_cc_algorithm *algorithm = spx_cc_algorithm(cc);

	if (id < SPX_PARAM_CC_FIRST || id > SPX_PARAM_CC_LAST)
		return id && id < __SPX_PARAM_COUNT ? &table[id] : NULL;
	if (!algorithm || id - SPX_PARAM_CC_FIRST >= algorithm->param_count)
		return NULL;
	return &algorithm->params[id - SPX_PARAM_CC_FIRST];
}

bool spx_param_in_range(const struct spx_param_info *info, u64 value)
{
	if (info->may_be_auto && value == SPX_AUTO)
		return true;
	return value >= info->min && value <= info->max &&
	       (info->unit != SPX_UNIT_CC || spx_cc_name(value));
}
