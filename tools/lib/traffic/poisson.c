// SPDX-License-Identifier: GPL-2.0
/* Flows that arrive at random, at each host in proportion to its line rate. */
#include <math.h>

#include "tools/lib/fabric/places.h"
#include "tools/lib/traffic/cdf.h"
#include "tools/lib/traffic/traffic.h"

#define PS_PER_BYTE_AT_1M	8e6

static bool joins_switches(const struct fabric *fabric, const struct node *node)
{
	for (u32 i = node->port_count; node->kind == SPX_NODE_SWITCH && i--;)
		if (port_joins_switches(fabric, &node->ports[i]))
			return true;
	return false;
}

/* In Mb/s. Beside a port into the fabric, one to a switch that leads nowhere is NVLink. */
static u64 line_rate(const struct fabric *fabric, const struct node *host)
{
	u64 all = 0, onward = 0;

	for (u32 i = 0; i < host->port_count; i++) {
		const struct port *port = &host->ports[i];

		if (!port_is_cabled(port))
			continue;
		all += port->speed;
		if (joins_switches(fabric, fabric_node(fabric, port->peer_node)))
			onward += port->speed;
	}
	return onward ?: all;
}

/* @before has for each host the sum of the rates of those before it. */
static u32 host_at_rate(const u64 *before, u32 hosts, u64 rate)
{
	u32 host = 0;

	for (u32 count = hosts; count > 1; count -= count / 2)
		host += before[host + count / 2] <= rate ? count / 2 : 0;
	return host;
}

static bool refuse_count(const struct traffic *traffic, double gap, GError **error)
{
	return fail(error, "about %.0f flows are more than a run's %u; lower 'duration' or 'load'",
		    traffic->duration / gap, SPX_MAX_FLOWS);
}

static bool check_count(const struct traffic *traffic, double gap, GError **error)
{
	double count = fmin(traffic->count ?: INFINITY,
			    traffic->duration ? traffic->duration / gap : INFINITY);

	if (count > SPX_MAX_FLOWS)
		return refuse_count(traffic, gap, error);
	return traffic_check_room(count, error);
}

static bool generate(struct traffic *traffic, const GArray *cdf, const u64 *before, GError **error)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(traffic->seed);
	u32 hosts = traffic->hosts->len;
	double rate = (double)before[hosts] * traffic->load / SPX_ONE;
	double gap = traffic->cdf_mean * PS_PER_BYTE_AT_1M / rate, time = 0;

	if (!check_count(traffic, gap, error))
		return false;
	while (!traffic->count || traffic->flows->len < traffic->count) {
		u32 src = host_at_rate(before, hosts, g_rand_double(dice) * before[hosts]);
		u32 dst = (src + g_rand_int_range(dice, 1, hosts)) % hosts;
		struct flow flow = {};

		time -= gap * log(1 - g_rand_double(dice));
		if (traffic->duration && time >= traffic->duration)
			break;
		if (traffic->flows->len == SPX_MAX_FLOWS)
			return refuse_count(traffic, gap, error);
		if (!traffic_time(time, 1, &flow.field[SPX_FLOW_START], error) ||
		    !traffic_set_ends(traffic, &flow, src, dst, error))
			return false;
		traffic_set_size(&flow, cdf_size(cdf, g_rand_double(dice)));
		g_array_append_val(traffic->flows, flow);
	}
	return traffic->flows->len ||
	       fail(error, "no flow arrives so soon, as one comes every %.4g us; raise 'duration'",
		    gap / SPX_US);
}

bool traffic_poisson(struct traffic *traffic, struct text *text, GError **error)
{
	const struct fabric *fabric = traffic->fabric;
	const GArray *hosts = traffic->hosts;
	g_autofree u64 *before = g_new0(u64, hosts->len + 1);
	g_autoptr(GArray) cdf = cdf_read(text, error);

	if (!cdf)
		return false;
	traffic->cdf_mean = cdf_mean(cdf);
	for (u32 i = 0; i < hosts->len; i++)
		before[i + 1] = before[i] +
				line_rate(fabric, fabric_node(fabric, place_at(hosts, i).node));
	if (!before[hosts->len])
		return fail(error, "none of the hosts has a cable");
	return generate(traffic, cdf, before, error);
}
