// SPDX-License-Identifier: GPL-2.0
/* What a switch does not forward: it gives that to Linux, or drops it. */
#include "kernel/model/reason.h"
#include "kernel/model/transit.h"
#include "kernel/model/wire.h"

#define STP_MAC		0x0180c2000000ULL
#define TYPE_SLOW	0x8809
#define TYPE_LLDP	0x88cc
#define ARP_REQUEST	1
#define BGP_PORT	179
#define BFD_PORT	3784
#define BFD_ECHO_PORT	3785

static enum spx_reason control_reason(const struct spx_packet *packet, enum spx_reason otherwise)
{
	const struct spx_parsed *parsed = &packet->parsed;
	bool ipv6 = packet->flags & SPX_PKT_IPV6;

	if (packet->dst_mac == STP_MAC)
		return SPX_REASON_STP;
	if (parsed->type == TYPE_SLOW)
		return SPX_REASON_LACP;
	if (parsed->type == TYPE_LLDP)
		return SPX_REASON_LLDP;
	if (parsed->type == ETH_TYPE_ARP)
		return parsed->code == ARP_REQUEST ? SPX_REASON_ARP_REQUEST :
						     SPX_REASON_ARP_RESPONSE;
	if (ipv6 && spx_is_discovery(parsed->protocol, parsed->code))
		return SPX_REASON_ROUTER_SOLICIT + parsed->code - ICMPV6_FIRST_ND;
	if (parsed->protocol == PROTOCOL_TCP &&
	    (parsed->src_port == BGP_PORT || parsed->dst_port == BGP_PORT))
		return ipv6 ? SPX_REASON_IPV6_BGP : SPX_REASON_IPV4_BGP;
	if (parsed->protocol == SPX_PROTOCOL_UDP &&
	    (parsed->dst_port == BFD_PORT || parsed->dst_port == BFD_ECHO_PORT))
		return ipv6 ? SPX_REASON_IPV6_BFD : SPX_REASON_IPV4_BFD;
	return otherwise;
}

/* The traffic classes of the CPU's port are mlxsw's. */
static unsigned int cpu_class(enum spx_reason reason)
{
	switch (reason) {
	case SPX_REASON_STP ... SPX_REASON_LLDP:
	case SPX_REASON_IPV4_BFD ... SPX_REASON_IPV6_BFD:
		return 5;
	case SPX_REASON_IPV4_BGP ... SPX_REASON_IPV6_BGP:
	case SPX_REASON_ACL_TRAP:
		return 4;
	case SPX_REASON_EXTERNAL_ROUTE:
	case SPX_REASON_NOT_ROUTED:
		return 1;
	case SPX_REASON_ROUTER_LOOPBACK:
		return 0;
	default:
		return 2;
	}
}

static bool can_reach_linux(const struct spx_node *node, const struct spx_packet *packet)
{
	if (packet->kind == SPX_PACKET_TUNNEL)
		packet = packet->inner;
	return node->ops && packet->kind == SPX_PACKET_FRAME;
}

static void trap(struct spx_port *in, struct spx_packet *packet, enum spx_reason reason,
		 bool forwarded)
{
	struct spx_delivery delivery = {
		.bridged = forwarded,
		.routed = reason == SPX_REASON_ROUTER_LOOPBACK,
	};

	if (reason == SPX_REASON_NOT_ROUTED || reason == SPX_REASON_LOCAL_ROUTE)
		reason = control_reason(packet, reason);
	delivery.reason = reason;
	spx_port_extra(in)->counters[SPX_COUNTER_TRAPS]++;
	spx_buffer_pass_to_cpu(in, cpu_class(reason), packet);
	spx_frame_deliver(in, packet, &delivery);
	spx_packet_free(in->node->fabric, packet);
}

void spx_transit_commit(struct spx_transit *transit)
{
	struct spx_packet *outer = transit->outer;

	transit->committed = true;
	if (!outer)
		return;
	if (outer->kind == SPX_PACKET_TUNNEL)
		outer->flags &= ~SPX_PKT_OWNS;
	spx_packet_free(transit->sw->node.fabric, outer);
	transit->outer = NULL;
}

static struct spx_packet *as_it_came(struct spx_transit *transit)
{
	struct spx_packet *packet = transit->outer ?: transit->packet;

	if (transit->outer && packet->kind == SPX_PACKET_FRAME)
		spx_packet_free(transit->sw->node.fabric, transit->packet);
	if (transit->had_tag)
		spx_packet_push_tag(packet, transit->tag);
	return packet;
}

void spx_transit_stop(struct spx_transit *transit, enum spx_reason reason)
{
	struct spx_packet *packet = transit->committed ? transit->packet : as_it_came(transit);

	if (reason >= SPX_FIRST_EXCEPTION && !transit->committed &&
	    can_reach_linux(&transit->sw->node, packet))
		trap(transit->in, packet, reason, false);
	else
		spx_port_drop(transit->in, packet, reason);
}

void spx_transit_copy_to_linux(const struct spx_transit *transit, enum spx_reason reason)
{
	struct spx_transit branch = *transit;

	if (transit->committed || !can_reach_linux(&transit->sw->node, transit->packet))
		return;
	branch.packet = spx_packet_copy(transit->sw->node.fabric, transit->packet);
	if (branch.packet)
		trap(transit->in, as_it_came(&branch), reason, true);
}

void spx_switch_dropped(struct spx_port *port, struct spx_packet *packet, enum spx_reason reason)
{
	struct spx_switch *sw = spx_switch_of(port->node);

	if (sw->reported[reason] && can_reach_linux(&sw->node, packet)) {
		struct spx_delivery delivery = { .reason = reason, .dropped = true };

		spx_frame_deliver(packet->port ?: port, packet, &delivery);
	}
}

void spx_reason_report(struct spx_node *node, enum spx_reason reason, bool report)
{
	spx_switch_of(node)->reported[reason] = report;
}

u64 spx_reason_drops(const struct spx_node *node, enum spx_reason reason)
{
	return spx_switch_of(node)->drops[reason];
}
