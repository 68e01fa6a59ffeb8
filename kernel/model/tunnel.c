// SPDX-License-Identifier: GPL-2.0
/*
 * VXLAN. The outer headers are a packet of their own, which owns the inner one,
 * so the switches on the way treat it as they do any other.
 */
#include "kernel/model/transit.h"
#include "kernel/model/wire.h"

/* RFC 3168's full functionality, as in Linux: congestion so far is the inner header's to tell. */
static u8 outer_tos(const struct spx_tunnel_config *config, const struct spx_packet *inner)
{
	u8 tos = inner->flags & SPX_PKT_NOT_IP ? 0 : inner->tos;
	u8 ecn = tos & SPX_ECN_MASK;

	return ((config->inherit_tos ? tos : config->tos) & ~SPX_ECN_MASK) |
	       (ecn == SPX_ECN_CE ? SPX_ECN_ECT0 : ecn);
}

void spx_tunnel_enter(struct spx_transit *transit, const struct spx_bridge_port *port, u32 remote)
{
	const struct spx_tunnel_config *config = &port->config.tunnel;
	struct spx_packet *inner = transit->packet, *outer;
	u16 src_port = inner->hash >> 16 | SPX_FIRST_UDP_PORT;

	if (inner->kind == SPX_PACKET_TUNNEL) {
		spx_transit_stop(transit, SPX_REASON_NESTED_TUNNEL);
		return;
	}
	outer = spx_packet_alloc(transit->sw->node.fabric, SPX_PACKET_TUNNEL);
	if (!outer) {
		spx_transit_stop(transit, SPX_REASON_NO_MEMORY);
		return;
	}

	outer->time = inner->time;
	outer->port = inner->port;
	outer->dst_mac = 0;
	outer->flags = SPX_PKT_ROUTABLE | SPX_PKT_OWNS | (inner->flags & SPX_PKT_INHERITED);
	outer->length = inner->length + SPX_ETH_HEADER + VXLAN_HEADERS;
	outer->class = inner->class;
	outer->sent = inner->sent;
	outer->src = config->local;
	outer->dst = remote;
	outer->hash = spx_flow_hash(spx_ip4(config->local), spx_ip4(remote), SPX_PROTOCOL_UDP,
				    src_port, config->udp_port);
	outer->tos = outer_tos(config, inner);
	outer->ttl = config->ttl ?: SPX_DEFAULT_TTL;
	outer->parsed = (struct spx_parsed){
		.type = ETH_TYPE_IPV4,
		.protocol = SPX_PROTOCOL_UDP,
		.src_port = src_port,
		.dst_port = config->udp_port,
		.vxlan = true,
		.vni = port->at.tag,
	};
	outer->inner = inner;
	inner->flags &= ~SPX_PKT_FLOODED;

	transit->packet = outer;
	spx_router_output(transit, config->table);
}

static struct spx_bridge_port *end_of(struct spx_transit *transit, u32 table)
{
	const struct spx_packet *packet = transit->packet;
	const struct spx_tunnel_config *config;
	struct spx_bridge_port *port;

	if (transit->outer || transit->committed || !spx_packet_is_parsed(packet) ||
	    !packet->parsed.vxlan)
		return NULL;
	port = spx_bridge_port_find(transit->sw, SPX_TUNNEL, packet->parsed.vni);
	if (!port)
		return NULL;
	config = &port->config.tunnel;
	if (config->local != packet->dst || config->udp_port != packet->parsed.dst_port ||
	    config->table != table)
		return NULL;
	return port;
}

/* RFC 6040. False if the outer header tells of congestion, and the inner one cannot. */
static bool merge_ecn(struct spx_packet *inner, unsigned int outer)
{
	unsigned int ecn = inner->tos & SPX_ECN_MASK;

	if (!ecn)
		return outer != SPX_ECN_CE;
	if (outer == SPX_ECN_CE || (outer == SPX_ECN_ECT1 && ecn == SPX_ECN_ECT0))
		inner->tos = (inner->tos & ~SPX_ECN_MASK) | outer;
	return true;
}

void spx_tunnel_leave(struct spx_transit *transit, u32 table)
{
	struct spx_bridge_port *port = end_of(transit, table);
	struct spx_packet *outer = transit->packet, *inner;

	if (!port) {
		spx_transit_stop(transit, outer->kind == SPX_PACKET_TUNNEL ?
					  SPX_REASON_DECAP_ERROR : SPX_REASON_LOCAL_ROUTE);
		return;
	}
	inner = outer->kind == SPX_PACKET_TUNNEL ? outer->inner :
		spx_frame_inner(transit->sw->node.fabric, outer);
	if (!inner) {
		spx_transit_stop(transit, SPX_REASON_NO_MEMORY);
		return;
	}

	inner->time = outer->time;
	inner->port = outer->port;
	inner->class = outer->class;
	transit->packet = inner;
	transit->outer = outer;
	transit->rewrites_dscp &= !(inner->flags & SPX_PKT_NOT_IP);
	if (merge_ecn(inner, outer->tos & SPX_ECN_MASK))
		spx_bridge_input(transit, port, outer->src);
	else
		spx_transit_stop(transit, SPX_REASON_DECAP_ERROR);
}
