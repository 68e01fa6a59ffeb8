// SPDX-License-Identifier: GPL-2.0
/* BGP's sessions, and whether every way that the switches offer between two hosts leads there. */
#include "tools/lib/checks/check.h"
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/monitor/events.h"
#include "tools/lib/monitor/headers.h"
#include "tools/lib/routing/bgp.h"

/* Beyond this many pairs of hosts, each is tried from only some of the others. */
#define MAX_PAIRS	BIT(24)
/* Beyond this many hosts times ports, only the ways to some hosts are tried. */
#define MAX_CROSSINGS	BIT(27)

/* What is lost at one node, for one reason */
struct fault {
	struct spx_row first;
	u32 destinations;
	u64 last_dst;
};

struct search {
	struct inspection *in;
	GArray *faults;
	u32 *distances;		/* of each node from @measured, or NULL */
	u32 measured;
};

/* Of the ports round a loop, those that lead no nearer to the destination are to blame. */
static bool leads_astray(struct search *search, const u64 *field)
{
	const struct fabric *fabric = search->in->fabric;
	u32 node = field[SPX_FAULT_NODE], dst = field[SPX_FAULT_DST], peer;

	if (!search->distances || search->measured != dst) {
		g_free(search->distances);
		search->distances = distances_from(search->in, dst);
		search->measured = dst;
	}
	peer = fabric_port(fabric, (struct place){ node, field[SPX_FAULT_PORT] })->peer_node;
	return peer == NO_INDEX || search->distances[peer] >= search->distances[node];
}

static void add_fault(const struct spx_row *row, void *data)
{
	const u64 *field = row->field;
	struct search *search = data;

	if (field[SPX_FAULT_NODE] >= search->in->fabric->nodes->len ||
	    (field[SPX_FAULT_REASON] == SPX_REASON_TTL && !leads_astray(search, field)))
		return;
	for (u32 i = 0; i < search->faults->len; i++) {
		struct fault *fault = &g_array_index(search->faults, struct fault, i);

		if (fault->first.field[SPX_FAULT_NODE] == field[SPX_FAULT_NODE] &&
		    fault->first.field[SPX_FAULT_REASON] == field[SPX_FAULT_REASON]) {
			fault->destinations += fault->last_dst != field[SPX_FAULT_DST];
			fault->last_dst = field[SPX_FAULT_DST];
			return;
		}
	}
	g_array_append_vals(search->faults, &(struct fault){ *row, 1, field[SPX_FAULT_DST] }, 1);
}

static void report_fault(struct inspection *in, const struct fault *fault)
{
	const u64 *field = fault->first.field;
	const struct node *dst = fabric_node(in->fabric, field[SPX_FAULT_DST]);
	struct place place = { field[SPX_FAULT_NODE], field[SPX_FAULT_PORT] };
	const struct spx_reason_info *reason = reason_info(field[SPX_FAULT_REASON]);
	const struct node *node = fabric_node(in->fabric, place.node);
	g_autoptr(GString) what = g_string_new(NULL);
	g_autofree char *remedy = NULL;

	g_string_printf(what, "packets from %s to %s",
			fabric_node(in->fabric, field[SPX_FAULT_SRC])->name, dst->name);
	if (fault->destinations > 1)
		g_string_append_printf(what, ", and to %u more host%s,", fault->destinations - 1,
				       fault->destinations == 2 ? "" : "s");
	if (in->fabric->be->live)
		remedy = g_strdup_printf("mend any fault above, or correct what 'spx exec %s ip "
					 "route show match %s table all' lists",
					 node->name, ip_format(spx_ip4(dst->address)).text);
	else
		remedy = g_strdup("mend any fault above, or join the two with 'spx link add'");

	switch (field[SPX_FAULT_REASON]) {
	case SPX_REASON_TTL:
		finding_add(in, place, "loop",
			    "%s leave by this port and come back in a routing loop, or need "
			    "more hops than their TTL allows; %s",
			    what->str, remedy);
		break;
	case SPX_REASON_BLACKHOLE_ROUTE:
	case SPX_REASON_BLACKHOLE_NEXTHOP:
		finding_add(in, place, "blackhole",
			    "%s come in here and meet a blackhole route; %s",
			    what->str, remedy);
		break;
	case SPX_REASON_MTU:
	case SPX_REASON_OVERSIZE:
		if (!in->mtus_differ)
			finding_add(in, place, "mtu",
				    "%s come in here, and are too long to go on; raise the MTU of the next interface, or lower the hosts'",
				    what->str);
		break;
	case SPX_REASON_INGRESS_ACL:
	case SPX_REASON_EGRESS_ACL:
		finding_add(in, place, "unreachable",
			    "%s are dropped by an ACL here; correct what 'spx exec %s tc filter show dev %s %s' lists",
			    what->str, node->name, port_name(node, place.port).text,
			    field[SPX_FAULT_REASON] == SPX_REASON_INGRESS_ACL ? "ingress" :
									      "egress");
		break;
	default:
		finding_add(in, place, "unreachable", "%s are dropped here (%s: %s); %s", what->str,
			    reason->name, reason->text, remedy);
	}
}

static bool is_connected(struct inspection *in, const struct node *host)
{
	const struct end *first = end_from(in, NULL, host->index);

	for_each_end_of(end, in, host->index)
		if (end_has_carrier(end))
			return true;
	if (first)
		finding_add(in, first->place, "unreachable",
			    "the host is unreachable, since none of its links is up; mend one");
	else
		finding_add(in, (struct place){ host->index, 0 }, "unreachable",
			    "the host is unreachable, since it has no cable; use 'spx link add %s:p0 SWITCH:PORT'",
			    host->name);
	return false;
}

/* A host is meant to reach those of its tenant, or those that have none either. */
static bool search_among(struct search *search, const struct tenant *tenant, GError **error)
{
	g_autoptr(GArray) hosts = g_array_new(false, false, sizeof(u32));
	struct inspection *in = search->in;
	const u32 *indexes;
	u64 step;

	for (u32 i = 0; i < in->fabric->nodes->len; i++)
		if (!in->tiers[i] && fabric_node(in->fabric, i)->tenant == tenant &&
		    is_connected(in, fabric_node(in->fabric, i)))
			g_array_append_val(hosts, i);

	indexes = (u32 *)hosts->data;
	step = 1 + (u64)hosts->len * in->stats->ports->len / MAX_CROSSINGS;
	for (u64 i = 0; i < hosts->len; i += step) {
		u32 count = MIN(hosts->len, MAX_PAIRS / hosts->len);
		u32 first = i * count % (hosts->len - count + 1);

		if (!telemetry_call(in->fabric, faults_get, indexes + first, count, indexes[i],
				    add_fault, search, error))
			return false;
	}
	return true;
}

static void report_session(struct inspection *in, const struct bgp_session *session)
{
	const struct node *node = fabric_node(in->fabric, session->place.node);
	struct place peer = port_peer(fabric_port(in->fabric, session->place));
	struct value_text port = port_name(node, session->place.port);
	g_autofree char *remedy = NULL;

	if (!strcmp(session->state, "Stopped"))
		remedy = g_strdup_printf("FRR does not run; use 'spx bgp restart %s'", node->name);
	else if (!strcmp(session->state, "Shutdown"))
		remedy = g_strdup_printf("enter 'no neighbor %s shutdown' under 'router bgp' in "
					 "'spx exec %s vtysh'",
					 port.text, node->name);
	else
		remedy = g_strdup_printf("correct what \"spx exec %s vtysh -c 'show bgp "
					 "neighbors %s'\" reports",
					 node->name, port.text);
	finding_add(in, session->place, "bgp", "the BGP session with %s is down, in state %s; %s",
		    place_name(in->fabric, peer).text, session->state, remedy);
	in->lopsided = true;
}

static bool is_silent(const struct bgp_session *session)
{
	return !strcmp(session->state, "Stopped") || !strcmp(session->state, "Shutdown") ||
	       !strcmp(session->state, "Unconfigured");
}

/* A session has two ends: the one that will not talk is reported, or else both. */
static bool check_bgp(struct inspection *in, GError **error)
{
	g_autoptr(GArray) sessions = bgp_sessions(in->fabric, error);

	for (u32 i = 0; sessions && i < sessions->len; i++) {
		const struct bgp_session *session = &g_array_index(sessions, struct bgp_session, i);
		const struct port_stats *port = stats_port(in->stats, session->place.node,
							   session->place.port);

		if (!session->established && port && port->stats.value[SPX_PORT_STAT_CARRIER] &&
		    (session->expected || is_silent(session)))
			report_session(in, session);
	}
	return sessions;
}

bool check_routing(struct inspection *in, GError **error)
{
	g_autoptr(GArray) faults = g_array_new(false, false, sizeof(struct fault));
	struct search search = { .in = in, .faults = faults };
	bool ok;

	if (!check_bgp(in, error))
		return false;
	ok = search_among(&search, NULL, error);
	for (u32 i = 0; ok && i < in->fabric->tenants->len; i++)
		ok = search_among(&search, tenant_at(in->fabric->tenants, i), error);
	g_free(search.distances);

	for (u32 i = 0; i < faults->len; i++)
		report_fault(in, &g_array_index(faults, struct fault, i));
	in->lopsided |= faults->len > 0;
	return ok;
}
