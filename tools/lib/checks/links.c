// SPDX-License-Identifier: GPL-2.0
/* Layer 1: power, carrier, cabling, loss and speed. */
#include "tools/lib/checks/check.h"

static bool has_power(const struct inspection *in, const struct node *node)
{
	return node->kind == SPX_NODE_HOST ||
	       in->node_params[node->index].value[SPX_PARAM_SWITCH_UP];
}

static void check_power(struct inspection *in)
{
	for (u32 i = 0; i < in->fabric->nodes->len; i++) {
		const struct node *node = fabric_node(in->fabric, i);

		if (!has_power(in, node))
			finding_add(in, (struct place){ i, NO_INDEX }, "switch-down",
				    "the switch is down, and so are its links; use 'spx switch set %s up'",
				    node->name);
	}
}

static struct value_text far_name(const struct inspection *in, const struct end *end)
{
	if (end->peer)
		return place_name(in->fabric, end->peer->place);
	return (struct value_text){ "the outside" };
}

static void check_carrier(struct inspection *in, const struct end *end)
{
	const struct uplink *uplink = fabric_port(in->fabric, end->place)->uplink;

	if (end_has_carrier(end) || !has_power(in, end->node))
		return;
	if (end->stats->value[SPX_PORT_STAT_DISABLED])
		finding_add(in, end->place, "link-down",
			    "the port is administratively down, and so is its link to %s; use 'spx exec %s ip link set %s up'",
			    far_name(in, end).text, end->node->name,
			    end_is_host(end) ? "eth0" : port_name(end->node, end->place.port).text);
	else if (!end_param(end, LINK_UP) && end_leads(in, end))
		finding_add(in, end->place, "link-down",
			    "the link to %s is down; use 'spx link set %s up'",
			    far_name(in, end).text, end_name(in, end));
	else if (uplink)
		finding_add(in, end->place, "link-down",
			    "the uplink's interface %s is gone or has no carrier; bring it up, or use 'spx link del %s'",
			    uplink->interface, end_name(in, end));
}

static bool check_cable(struct place a, struct place b, u64 speed, void *data, GError **error)
{
	struct inspection *in = data;
	const struct fabric *fabric = in->fabric;
	struct value_text a_name, b_name;
	const struct port *port;

	/* The note may be another program's. */
	if (MAX(a.node, b.node) >= fabric->nodes->len ||
	    a.port >= fabric_node(fabric, a.node)->port_count ||
	    b.port >= fabric_node(fabric, b.node)->port_count)
		return false;
	port = fabric_port(fabric, a);
	if (port->peer_node == b.node && port->peer_port == b.port)
		return true;

	a_name = place_name(fabric, a);
	b_name = place_name(fabric, b);
	if (port_has_link(port))
		finding_add(in, a, "cabling",
			    "it is miscabled to %s, and the plan has %s; use 'spx link del %s' and 'spx link add %s %s'",
			    port->uplink ? "the outside" : place_name(fabric, port_peer(port)).text,
			    b_name.text, a_name.text, a_name.text, b_name.text);
	else
		finding_add(in, a, "cabling",
			    "the plan's cable to %s is missing; use 'spx link add %s %s'",
			    b_name.text, a_name.text, b_name.text);
	return true;
}

static u64 drops_on_link(const struct end *end, enum spx_reason reason)
{
	return end->stats->drops[reason] + (end->peer ? end->peer->stats->drops[reason] : 0);
}

static void check_loss(struct inspection *in, const struct end *end)
{
	const double percent = SPX_ONE / 100.0;

	if (end_param(end, LOSS))
		finding_add(in, end->place, "cable-loss",
			    "the cable to %s loses %g%% of frames, %llu so far; replace it with 'spx link set %s loss 0'",
			    far_name(in, end).text, end_param(end, LOSS) / percent,
			    drops_on_link(end, SPX_REASON_CABLE_LOSS), end_name(in, end));
	if (end_param(end, CORRUPT))
		finding_add(in, end->place, "cable-errors",
			    "the cable to %s corrupts %g%% of frames, with %llu FCS errors so far; replace it with 'spx link set %s corrupt 0'",
			    far_name(in, end).text, end_param(end, CORRUPT) / percent,
			    drops_on_link(end, SPX_REASON_FCS_ERROR), end_name(in, end));
}

/* A host's link that no Ethernet switch could take. It is not like the host's others. */
static bool is_nvlink(const struct end *end)
{
	return end_is_host(end) &&
	       end_param(end, SPEED) > spx_switch_spec(SPX_MODEL_SN6800)->cage_speed;
}

static bool rises_from(const struct inspection *in, const struct end *end, u32 tier)
{
	return end->peer && end_leads(in, end) && in->tiers[end->place.node] == tier &&
	       !is_nvlink(end);
}

/*
 * Both ends of a cable have its one speed, so a link is held against the others
 * of its tier: those that keep to the plan, or else at least half of them.
 */
static bool check_speeds(struct inspection *in, u32 tier)
{
	u64 usual = tier ? in->plan.uplink_speed : in->plan.speed, links = 0;
	g_autoptr(GHashTable) speeds = tally_new();

	for_each_end(end, in) {
		in->lopsided |= is_nvlink(end);
		if (rises_from(in, end, tier)) {
			tally_add(speeds, end_param(end, SPEED));
			links++;
		}
	}
	if (!tally_count(speeds, usual)) {
		usual = tally_commonest(speeds);
		if (2 * tally_count(speeds, usual) < links)
			usual = 0;
	}

	for_each_end(end, in)
		if (rises_from(in, end, tier) && end_param(end, SPEED) < usual)
			finding_add(in, end->place, "speed",
				    "the link to %s is slow: it runs at %s, and others like it at %s; use 'spx link set %s speed %s'",
				    end_name(in, end->peer),
				    unit_format(SPX_UNIT_SPEED, end_param(end, SPEED)).text,
				    unit_format(SPX_UNIT_SPEED, usual).text, end_name(in, end),
				    unit_format(SPX_UNIT_SPEED, usual).text);
	in->lopsided |= g_hash_table_size(speeds) > 1;
	return links;
}

void check_links(struct inspection *in)
{
	check_power(in);
	for_each_end(end, in)
		check_carrier(in, end);
	if (in->plan.leaves)
		clos_visit_cables(&in->plan, check_cable, in, NULL);
	for_each_end(end, in)
		if (end_leads(in, end))
			check_loss(in, end);
	for (u32 tier = 0; check_speeds(in, tier); tier++)
		;
	in->lopsided |= json_array_size(in->findings) > 0;
}
