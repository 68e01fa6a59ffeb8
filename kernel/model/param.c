// SPDX-License-Identifier: GPL-2.0
/* The one home of the parameters. Documentation/model.md says where the defaults come from. */
#include "kernel/model/cc.h"
#include "kernel/model/port.h"

#define ON_PORTS	(SPX_ON_SWITCH | SPX_ON_SWITCH_PORT | SPX_ON_HOST | SPX_ON_HOST_PORT)
#define ON_SWITCH_PORTS	(SPX_ON_SWITCH | SPX_ON_SWITCH_PORT)
#define MAX_BUFFER	BIT_ULL(36)

#define DSCP_MAP(priority)								\
	SPX_PARAM("prio" #priority "-dscp", ON_PORTS, DSCPS, 0, ~0ULL, SPX_PLAIN_DSCPS(priority), \
		  "the highest priority that has a DSCP gets it, else 0")

static const char * const placements[] = { "ordered", "direct" };
static const char * const switch_models[] = { "sn5600", "sn5400" };
static const char * const transports[] = { "selective", "go-back-n" };
static const char * const balancers[] = { "per-plane", "global", "round-robin" };

static const struct spx_param_info table[SPX_PARAM_CC_FIRST] = {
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
		SPX_PARAM("speed", SPX_ON_LINK, SPEED, 100, 1600000, 400000, "in each direction"),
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
			  "the classes that PFC covers"),
	[SPX_PARAM_STRICT_CLASSES] =
		SPX_PARAM("strict-classes", ON_PORTS, CLASSES, 0, 0xff, BIT(6) | BIT(7),
			  "served first; the others share equally"),
	[SPX_PARAM_HEADROOM] =
		SPX_PARAM("headroom", ON_PORTS, BYTES, 0, MAX_BUFFER, SPX_AUTO,
			  "per port and class, for what comes after a pause", .may_be_auto = true),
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
		SPX_PARAM("model", SPX_ON_SWITCH, CHOICE, 0, ARRAY_SIZE(switch_models) - 1, 0,
			  "limits the ports and their speeds",
			  .choices = switch_models, .internal = true),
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
		SPX_PARAM("window", SPX_ON_HOST, COUNT, 1, 32768, 1024,
			  "unacknowledged packets per QP and plane"),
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
	[SPX_PARAM_CC] =
		SPX_PARAM("cc", SPX_ON_HOST, CC, 0, 255, 0, "congestion control"),
};

const struct spx_param_info *spx_param_info(enum spx_param id, unsigned int cc)
{
	const struct spx_cc_algorithm *algorithm = spx_cc_algorithm(cc);

	if (id < SPX_PARAM_CC_FIRST)
		return id == SPX_PARAM_UNSPEC ? NULL : &table[id];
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

static void init_params(u64 *params, enum spx_param first, enum spx_param last, unsigned int cc)
{
	for (enum spx_param id = first; id <= last; id++)
		params[id] = spx_param_info(id, cc) ? spx_param_info(id, cc)->initial : 0;
}

void spx_params_init(u64 *params, enum spx_param first, enum spx_param last)
{
	init_params(params, first, last, table[SPX_PARAM_CC].initial);
}

static unsigned int scope_of(const struct spx_node *node, const struct spx_port *port)
{
	if (!node)
		return SPX_ON_FABRIC;
	if (!port)
		return node->kind == SPX_NODE_HOST ? SPX_ON_HOST : SPX_ON_SWITCH;
	return (node->kind == SPX_NODE_HOST ? SPX_ON_HOST_PORT : SPX_ON_SWITCH_PORT) |
	       (spx_port_cabled(port) ? SPX_ON_LINK : 0);
}

static const struct spx_param_info *info_in(unsigned int scope, enum spx_param id, unsigned int cc)
{
	const struct spx_param_info *info = spx_param_info(id, cc);

	return info && (info->scope & scope) ? info : NULL;
}

static void store(struct spx_fabric *fabric, struct spx_node *node, struct spx_port *port,
		  enum spx_param id, u64 value)
{
	if (!node) {
		fabric->params[id] = value;
	} else if (port) {
		port->params[id] = value;
		if (table[id].scope == SPX_ON_LINK && port->peer)
			port->peer->params[id] = value;
	} else {
		node->params[id] = value;
		if (id == SPX_PARAM_CC)
			init_params(node->params, SPX_PARAM_CC_FIRST, SPX_PARAM_CC_LAST, value);
		for (u32 i = 0; id < ARRAY_SIZE(port->params) && i < node->port_count; i++)
			node->ports[i].params[id] = value;
	}
}

int spx_params_set(struct spx_fabric *fabric, struct spx_node *node, struct spx_port *port,
		   const struct spx_params *params, const char **why)
{
	unsigned int scope, cc = 0;
	enum spx_param id;

	if (port)
		node = port->node;
	scope = scope_of(node, port);
	if (node)
		cc = params->present[SPX_PARAM_CC] ? params->value[SPX_PARAM_CC] :
						     node->params[SPX_PARAM_CC];
	for (id = 0; id < __SPX_PARAM_COUNT; id++) {
		if (!params->present[id])
			continue;
		if (port && !spx_port_cabled(port) && info_in(SPX_ON_LINK, id, cc))
			return spx_refuse(why, -ENOLINK, "the port has no cable");
		if (!info_in(scope, id, cc))
			return spx_refuse(why, -EINVAL, "this object has no such parameter");
		if (!spx_param_in_range(info_in(scope, id, cc), params->value[id]))
			return spx_refuse(why, -ERANGE, "a parameter is out of range");
	}

	for (id = 0; id < __SPX_PARAM_COUNT; id++)
		if (params->present[id])
			store(fabric, node, port, id, params->value[id]);
	if (port)
		spx_link_configure(port);
	else if (node)
		spx_node_configure(node);
	else if (params->present[SPX_PARAM_SEED])
		spx_fabric_reseed(fabric);
	return 0;
}

void spx_params_get(const struct spx_fabric *fabric, const struct spx_node *node,
		    const struct spx_port *port, struct spx_params *params)
{
	const u64 *values = port ? port->params : node ? node->params : fabric->params;

	if (port)
		node = port->node;
	memset(params, 0, sizeof(*params));
	for (enum spx_param id = 0; id < __SPX_PARAM_COUNT; id++)
		if (info_in(scope_of(node, port), id, node ? node->params[SPX_PARAM_CC] : 0))
			spx_params_put(params, id, values[id]);
}
