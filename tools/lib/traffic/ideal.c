// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/packet.h"
#include "tools/lib/routing/paths.h"
#include "tools/lib/traffic/ideal.h"
#include "tools/lib/traffic/traffic.h"

/* What of a node's delays the snapshot lacks */
struct delays {
	u64 latency;
	u32 port_count;
	u32 millimetres[];	/* by port */
};

struct survey {
	struct fabric *fabric;
	struct paths *paths;
	struct delays **delays;	/* by node, as they are needed */
	u32 goals[SPX_MAX_PLANES];
	u32 goal_count;
};

/* A flow's frames, with their gaps */
struct frames {
	u64 all;
	u64 first;
	u64 last;
};

/* There and back, without the time on a host's own cable, if the data is one of its frames */
struct trips {
	u64 first;
	u64 last;
	u64 bare;	/* without what the data's time on any one cable can hide */
};

static void note_latency(const struct node_info *node, void *data)
{
	struct delays *delays = data;
	bool host = node->kind == SPX_NODE_HOST;

	delays->latency =
		node->params.value[host ? SPX_PARAM_NIC_LATENCY : SPX_PARAM_SWITCH_LATENCY];
}

static void note_length(const struct port_info *port, void *data)
{
	struct delays *delays = data;

	if (port->port < delays->port_count)
		delays->millimetres[port->port] = port->params.value[SPX_PARAM_LENGTH];
}

static const struct delays *delays_of(struct survey *survey, const struct node *node,
				      GError **error)
{
	struct delays **delays = &survey->delays[node->index];

	if (*delays)
		return *delays;
	*delays = g_malloc0(sizeof(**delays) + node->port_count * sizeof(u32));
	(*delays)->port_count = node->port_count;
	if (!fabric_call(survey->fabric, node_get, node->index, note_latency, *delays, error) ||
	    !fabric_call(survey->fabric, port_get, node->index, note_length, *delays, error))
		return NULL;
	return *delays;
}

static bool is_up(const struct port *port)
{
	return port_is_cabled(port) && port->carrier;
}

static u64 wire_time(u64 bytes, u64 speed)
{
	return (__uint128_t)bytes * 8 * SPX_US / speed;
}

static struct frames frames_of(const u64 *flow)
{
	u64 size = flow[SPX_FLOW_SIZE], mtu = flow[SPX_FLOW_MTU];
	u64 extra = SPX_ROCE_FRAME + SPX_FRAME_GAP;

	return (struct frames){
		.all = size + spx_div_up(size, mtu) * extra + SPX_RETH,
		.first = spx_min(size, mtu) + extra,
		.last = (size - 1) % mtu + 1 + extra,
	};
}

/* Searches anew only for a host that hangs on other switches than the last. */
static void aim(struct survey *survey, const struct node *host)
{
	u32 goals[SPX_MAX_PLANES] = {}, count = 0;

	for (u32 i = 0; i < host->port_count; i++)
		if (is_up(&host->ports[i]) &&
		    fabric_node(survey->fabric, host->ports[i].peer_node)->kind == SPX_NODE_SWITCH)
			goals[count++] = host->ports[i].peer_node;
	if (count == survey->goal_count && !memcmp(goals, survey->goals, sizeof(goals)))
		return;
	memcpy(survey->goals, goals, sizeof(goals));
	survey->goal_count = count;
	if (count)
		paths_search(survey->paths, goals, count);
}

static bool leads_to(const struct survey *survey, const struct port *port, const struct node *dst)
{
	if (!is_up(port))
		return false;
	if (fabric_node(survey->fabric, port->peer_node)->kind == SPX_NODE_HOST)
		return port->peer_node == dst->index;
	return survey->goal_count && paths_reach(survey->paths, port->peer_node);
}

/* The port by which the switch @node sends to @dst, for which the survey is aimed. */
static u32 way_on(const struct survey *survey, const struct node *node, const struct node *dst)
{
	const struct next_hop *hops;
	u32 port = 0;

	if (paths_next_hops(survey->paths, node->index, &hops))
		return hops->port;
	while (!is_up(&dst->ports[port]) || dst->ports[port].peer_node != node->index)
		port++;
	return dst->ports[port].peer_port;
}

/* Lowers @best to what the way from @src's @port takes. */
static bool walk(struct survey *survey, const struct node *src, u32 port, const struct node *dst,
		 struct frames frames, struct trips *best, GError **error)
{
	const u64 ack = SPX_ROCE_FRAME + SPX_AETH + SPX_FRAME_GAP;
	const struct delays *delays = delays_of(survey, src, error);
	const struct node *node = src;
	struct trips trips = {};
	u64 both, longest = 0;

	if (!delays)
		return false;
	both = 2 * delays->latency + wire_time(ack, src->ports[port].speed);
	for (;; port = way_on(survey, node, dst)) {
		u64 speed = node->ports[port].speed;

		both += 2 * SPX_PS_PER_MM * delays->millimetres[port];
		node = fabric_node(survey->fabric, node->ports[port].peer_node);
		delays = delays_of(survey, node, error);
		if (!delays)
			return false;
		if (node == dst)
			break;
		/* A switch's pipeline starts at a frame's first bit, but waits for its last. */
		trips.first += spx_max(wire_time(frames.first, speed), delays->latency);
		trips.last += spx_max(wire_time(frames.last, speed), delays->latency);
		trips.bare += delays->latency;
		longest = spx_max(longest, delays->latency);
		both += spx_max(wire_time(ack, speed), delays->latency);
	}
	both += 2 * delays->latency;
	best->first = spx_min(best->first, both + trips.first);
	best->last = spx_min(best->last, both + trips.last);
	best->bare = spx_min(best->bare, both + trips.bare - longest);
	return true;
}

/* What the switches can carry of that which leaves a host's @port. */
static u64 capacity_from(const struct survey *survey, const struct port *port)
{
	if (fabric_node(survey->fabric, port->peer_node)->kind == SPX_NODE_HOST)
		return port->speed;
	return spx_min(port->speed, paths_capacity(survey->paths, port->peer_node));
}

/*
 * Either the first frame travels, and all then queue for the receiver's cables; or
 * all but the last leave by the sender's, and that one then travels; or all queue
 * for slower links in between.
 */
static bool ideal_time(struct survey *survey, const u64 *flow, u64 *time, GError **error)
{
	const struct node *src = fabric_node(survey->fabric, flow[SPX_FLOW_SRC]);
	const struct node *dst = fabric_node(survey->fabric, flow[SPX_FLOW_DST]);
	struct frames frames = frames_of(flow);
	struct trips trips = { ~0ULL, ~0ULL, ~0ULL };
	u64 sending = 0, between = 0, receiving = 0;

	aim(survey, dst);
	for (u32 i = 0; i < dst->port_count; i++)
		receiving += is_up(&dst->ports[i]) ? dst->ports[i].speed : 0;
	for (u32 i = 0; i < src->port_count; i++) {
		if (!leads_to(survey, &src->ports[i], dst))
			continue;
		if (!walk(survey, src, i, dst, frames, &trips, error))
			return false;
		sending += src->ports[i].speed;
		between += capacity_from(survey, &src->ports[i]);
	}
	if (!between || !sending || !receiving)
		return true;
	*time = spx_max(trips.first + wire_time(frames.all, receiving),
			trips.last + wire_time(frames.all - frames.last, sending) +
			wire_time(frames.last, receiving));
	if (between < spx_min(sending, receiving))
		*time = spx_max(*time, trips.bare + wire_time(frames.all, between));
	return true;
}

static gint compare_keys(gconstpointer a, gconstpointer b)
{
	const u64 *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

/* Finished flows' indices, as low halves. Those to the hosts of one switch come together. */
static GArray *order_by_goal(const struct fabric *fabric, const GArray *flows)
{
	GArray *order = g_array_new(false, false, sizeof(u64));

	for (u32 i = 0; i < flows->len; i++) {
		const struct node *dst = fabric_node(fabric, flow_at(flows, i)[SPX_FLOW_DST]);
		u64 goals = 0, key;

		if (flow_at(flows, i)[SPX_FLOW_STATE] != SPX_FLOW_FINISHED)
			continue;
		for (u32 port = 0; port < dst->port_count; port++)
			goals = spx_mix2(goals, dst->ports[port].peer_node);
		key = goals << 32 | i;
		g_array_append_val(order, key);
	}
	g_array_sort(order, compare_keys);
	return order;
}

bool ideal_times(struct fabric *fabric, const GArray *flows, u64 *times, GError **error)
{
	struct survey survey = { .fabric = fabric };
	g_autoptr(GArray) order = NULL;
	bool ok = true;

	if (!fabric_load(fabric, error))
		return false;
	order = order_by_goal(fabric, flows);
	survey.paths = paths_new(fabric, false);
	survey.delays = g_new0(struct delays *, fabric->nodes->len);
	for (u32 i = 0; ok && i < order->len; i++) {
		u32 index = g_array_index(order, u64, i);

		ok = ideal_time(&survey, flow_at(flows, index), &times[index], error);
	}
	for (u32 i = 0; i < fabric->nodes->len; i++)
		g_free(survey.delays[i]);
	g_free(survey.delays);
	paths_free(survey.paths);
	return ok;
}
