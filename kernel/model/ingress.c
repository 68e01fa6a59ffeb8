// SPDX-License-Identifier: GPL-2.0
/* The two ends of a switch's pipeline: ACLs, and VLAN tags. */
#include "kernel/model/classifier.h"
#include "kernel/model/transit.h"
#include "kernel/model/wire.h"

#define LINK_LOCAL_MACS		0x0180c2000000ULL	/* and the next 15 */

/* False if the list has taken the packet. */
static bool passes(struct spx_transit *transit, struct spx_port *port, bool egress)
{
	enum spx_verdict verdict;

	if (!port->extra->acls[egress])
		return true;
	verdict = spx_acl_apply(port, egress, transit->packet);
	if (verdict == SPX_VERDICT_TRAP)
		spx_transit_stop(transit, SPX_REASON_ACL_TRAP);
	if (verdict == SPX_VERDICT_PASS_EDITED)
		transit->rewrites_dscp = false;
	return verdict == SPX_VERDICT_PASS || verdict == SPX_VERDICT_PASS_EDITED;
}

static void take_tag(struct spx_transit *transit)
{
	transit->had_tag = transit->packet->tags;
	if (transit->had_tag)
		transit->tag = spx_packet_pop_tag(transit->packet);
}

void spx_ingress(struct spx_transit *transit)
{
	struct spx_packet *packet = transit->packet;
	struct spx_interface *interface = NULL;
	struct spx_port *in = transit->in;
	struct spx_bridge_port *member;
	unsigned int vid;

	spx_port_frame_packet(in->peer, packet);
	transit->rewrites_dscp = in->qos->rewrites_dscp && !(packet->flags & SPX_PKT_NOT_IP);
	if (!passes(transit, in, false))
		return;
	if (((u64)packet->dst_mac & ~0xfULL) == LINK_LOCAL_MACS) {
		spx_transit_stop(transit, SPX_REASON_NOT_ROUTED);
		return;
	}

	vid = packet->tags ? packet->vlan & SPX_VID : 0;
	member = vid ? spx_bridge_port_find(transit->sw, in->index, vid) : in->extra->native;
	if (vid)
		interface = spx_interface_at(transit->sw,
					     (struct spx_attachment){ in->index, vid });

	if (interface) {
		take_tag(transit);
		spx_router_input(transit, interface);
	} else if (member) {
		take_tag(transit);
		spx_bridge_input(transit, member, 0);
	} else if (in->extra->whole) {
		spx_bridge_input(transit, in->extra->whole, 0);
	} else if (in->extra->filters_vlans) {
		spx_transit_stop(transit, SPX_REASON_VLAN_FILTER);
	} else if (vid) {
		spx_transit_stop(transit, SPX_REASON_NOT_ROUTED);
	} else {
		take_tag(transit);
		spx_router_input(transit, in->extra->interface);
	}
}

void spx_transit_send(struct spx_transit *transit, struct spx_port *out, unsigned int vid)
{
	struct spx_packet *packet = transit->packet;
	u16 pcp = transit->had_tag ? transit->tag & ~SPX_VID : packet->class << SPX_PCP_SHIFT;

	if ((vid && !spx_packet_push_tag(packet, pcp | vid)) || spx_port_oversize(out, packet)) {
		spx_port_drop(out, packet, SPX_REASON_OVERSIZE);
		return;
	}
	if (transit->rewrites_dscp)
		packet->tos = out->qos->dscp_of[packet->class] << 2 | (packet->tos & SPX_ECN_MASK);
	if (passes(transit, out, true))
		spx_switch_egress(out, packet);
}

void spx_switch_send_frame(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_transit transit = { .packet = packet };

	packet->class = spx_port_priority(port, packet);
	if (passes(&transit, port, true))
		spx_switch_egress(port, packet);
}
