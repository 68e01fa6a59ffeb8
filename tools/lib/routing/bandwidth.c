// SPDX-License-Identifier: GPL-2.0
/*
 * A switch announces its own prefixes with the speed of each link, and FRR passes
 * a prefix on with the sum over its paths. So a weight follows the links that are
 * left between a neighbour and the destination.
 *
 * The link to that neighbour is not in the sum, and FRR cannot scale a community.
 * On a link that is slower than its like, routes therefore get fixed values: the
 * sums of the fabric with all links up, scaled down here.
 */
#include "tools/lib/routing/bandwidth.h"

/* The community counts bytes a second in 32 bits, which real speeds would overflow. */
#define LARGEST_UNIT	100000
#define MOST_UNITS	100		/* in a link: weights are whole percents anyway */
#define MAX_VALUE	25600

#define UNREACHED	U32_MAX

static u32 find_unit(const struct fabric *fabric)
{
	u32 unit = LARGEST_UNIT, fastest = 0;

	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct node *node = fabric_node(fabric, i);

		for (u32 j = 0; node->kind == SPX_NODE_SWITCH && j < node->port_count; j++) {
			if (!port_joins_switches(fabric, &node->ports[j]))
				continue;
			unit = gcd(unit, node->ports[j].speed);
			fastest = spx_max(fastest, node->ports[j].speed);
		}
	}
	return spx_max(unit, fastest / MOST_UNITS);
}

/* Gives each switch its distance from the nodes that have 0. Returns the nodes, nearest first. */
static GArray *spread(const struct fabric *fabric, u32 *distances)
{
	GArray *queue = g_array_new(false, false, sizeof(u32));

	for (u32 i = 0; i < fabric->nodes->len; i++)
		if (!distances[i])
			g_array_append_val(queue, i);
	for (u32 i = 0; i < queue->len; i++) {
		const struct node *node = fabric_node(fabric, g_array_index(queue, u32, i));

		for (u32 j = 0; j < node->port_count; j++) {
			u32 peer = node->ports[j].peer_node;

			if (!port_joins_switches(fabric, &node->ports[j]) ||
			    distances[peer] != UNREACHED)
				continue;
			distances[peer] = distances[node->index] + 1;
			g_array_append_val(queue, peer);
		}
	}
	return queue;
}

void bandwidths_init(struct bandwidths *bandwidths, const struct fabric *fabric)
{
	u32 *tiers = g_new(u32, fabric->nodes->len);

	for (u32 i = 0; i < fabric->nodes->len; i++)
		tiers[i] = fabric_node(fabric, i)->kind == SPX_NODE_HOST ? 0 : UNREACHED;
	g_array_unref(spread(fabric, tiers));
	*bandwidths = (struct bandwidths){ fabric, find_unit(fabric), tiers };
}

void bandwidths_destroy(struct bandwidths *bandwidths)
{
	g_free(bandwidths->tiers);
}

static u32 to_value(const struct bandwidths *bandwidths, double speed)
{
	return CLAMP(speed / bandwidths->unit + 0.5, 1, MAX_VALUE);
}

/* Of the links that the far end of @place has to the tier of its near end */
static u32 fastest_like(const struct bandwidths *bandwidths, struct place place)
{
	const struct fabric *fabric = bandwidths->fabric;
	const struct node *far = fabric_node(fabric, fabric_port(fabric, place)->peer_node);
	u32 fastest = 0;

	for (u32 i = 0; i < far->port_count; i++)
		if (port_joins_switches(fabric, &far->ports[i]) &&
		    bandwidths->tiers[far->ports[i].peer_node] == bandwidths->tiers[place.node])
			fastest = spx_max(fastest, far->ports[i].speed);
	return fastest;
}

/* The largest sum that @from has for a leaf at each distance, leaving out the leaf @except. */
static void find_sums(const struct bandwidths *bandwidths, u32 from, u32 except, double *sums)
{
	const struct fabric *fabric = bandwidths->fabric;
	g_autofree double *paths = g_new0(double, fabric->nodes->len);
	g_autofree u32 *distances = g_new(u32, fabric->nodes->len);
	g_autoptr(GArray) order = NULL;

	for (u32 i = 0; i < fabric->nodes->len; i++)
		distances[i] = i == from ? 0 : UNREACHED;
	order = spread(fabric, distances);
	paths[from] = 1;
	for (u32 i = 1; i < order->len; i++) {
		const struct node *node = fabric_node(fabric, g_array_index(order, u32, i));
		u32 distance = distances[node->index];
		double sum = 0;

		for (u32 j = 0; j < node->port_count; j++) {
			const struct port *port = &node->ports[j];

			if (!port_is_cabled(port) || distances[port->peer_node] != distance - 1)
				continue;
			paths[node->index] += paths[port->peer_node];
			sum += paths[port->peer_node] * port->speed;
		}
		if (distance < BANDWIDTH_HOPS && bandwidths->tiers[node->index] == 1 &&
		    node->index != except)
			sums[distance] = MAX(sums[distance], sum);
	}
}

struct bandwidth_policy bandwidth_policy(const struct bandwidths *bandwidths, struct place place)
{
	const struct port *port = fabric_port(bandwidths->fabric, place);
	struct bandwidth_policy policy = { { to_value(bandwidths, port->speed) } };
	u32 fastest = fastest_like(bandwidths, place);
	double sums[BANDWIDTH_HOPS] = {};

	if (port->speed == fastest)
		return policy;
	find_sums(bandwidths, place.node, port->peer_node, sums);
	for (u32 hops = 1; hops < BANDWIDTH_HOPS; hops++)
		if (sums[hops])
			policy.value[hops] = to_value(bandwidths,
						      sums[hops] * port->speed / fastest);
	return policy;
}
