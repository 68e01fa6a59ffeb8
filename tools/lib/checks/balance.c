// SPDX-License-Identifier: GPL-2.0
/*
 * Uneven use of links and planes that could take each other's traffic. Hashing
 * is uneven by nature, so only what sprayed traffic must account for is judged.
 */
#include "kernel/model/random.h"
#include "tools/lib/checks/check.h"

/* The busiest has to carry this much, and so many times more than the idlest. */
#define ENOUGH_BYTES	BIT_ULL(22)
#define LINK_FACTOR	2
#define PLANE_FACTOR	4

static u64 recent_bytes(const struct end *end)
{
	return end->stats->value[SPX_PORT_STAT_RECENT_BYTES];
}

static u64 hashed_bytes(const struct inspection *in, u32 node)
{
	return stats_node(in->stats, node)->stats.value[SPX_NODE_STAT_RECENT_HASHED];
}

/* Two switches with the same neighbours below them lead to the same hosts. */
static u64 *find_signatures(const struct inspection *in)
{
	u64 *signatures = g_new0(u64, in->fabric->nodes->len);

	for_each_end(end, in)
		if (end->peer && in->tiers[end->peer->place.node] < in->tiers[end->place.node])
			signatures[end->place.node] += spx_mix(end->peer->place.node + 1);
	return signatures;
}

/* The planes of a host, cables between two switches, and those up to switches that are alike */
static bool are_parallel(const struct inspection *in, const struct end *a, const struct end *b,
			 const u64 *signatures)
{
	if (!a->peer || !b->peer || end_is_host(a->peer) || end_is_host(b->peer))
		return false;
	if (end_is_host(a) || a->peer->node == b->peer->node)
		return true;
	return in->tiers[a->peer->place.node] > in->tiers[a->place.node] &&
	       signatures[a->peer->place.node] == signatures[b->peer->place.node];
}

static void check_end(struct inspection *in, const struct end *end, const u64 *signatures,
		      u64 hashed)
{
	u64 factor = end_is_host(end) ? PLANE_FACTOR : LINK_FACTOR;
	const struct end *busiest = end;
	double share;

	for_each_end_of(other, in, end->place.node)
		if (are_parallel(in, end, other, signatures) &&
		    recent_bytes(other) > recent_bytes(busiest))
			busiest = other;
	if (recent_bytes(busiest) < hashed + MAX(ENOUGH_BYTES, factor * recent_bytes(end)))
		return;

	share = 100.0 * recent_bytes(end) / recent_bytes(busiest);
	if (end_is_host(end))
		finding_add(in, end->place, "plane-balance",
			    "uneven planes: this one has sent %.0f%% of what %s has; look for a long, shaped or congested link on it with 'spx stats' and 'spx trace'",
			    share, end_name(in, busiest));
	else if (!in->node_params[end->place.node].value[SPX_PARAM_AR])
		finding_add(in, end->place, "link-balance",
			    "uneven links: this one has sent %.0f%% of what %s has; use 'spx switch set %s ar on'",
			    share, end_name(in, busiest), end->node->name);
	else
		finding_add(in, end->place, "link-balance",
			    "uneven links: this one has sent %.0f%% of what %s has; give both the same weight in the routes of %s, and remove any shaper",
			    share, end_name(in, busiest), end->node->name);
}

void check_balance(struct inspection *in)
{
	g_autofree u64 *signatures = NULL;
	bool adaptive = false;
	u64 hashed = 0;

	if (in->lopsided)
		return;
	signatures = find_signatures(in);
	for (u32 i = 0; i < in->fabric->nodes->len; i++) {
		hashed += hashed_bytes(in, i);
		adaptive |= in->node_params[i].value[SPX_PARAM_AR];
	}
	for_each_end(end, in)
		if (!end->peer)
			hashed += end->stats->counters[SPX_COUNTER_RX_BYTES];

	for_each_end(end, in)
		if (adaptive && !end_is_host(end))
			check_end(in, end, signatures, hashed);
	for_each_end(end, in)
		if (end_is_host(end))
			check_end(in, end, signatures, hashed_bytes(in, end->place.node));
}
