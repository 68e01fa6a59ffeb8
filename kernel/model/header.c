// SPDX-License-Identifier: GPL-2.0
/* Writes a packet's headers, up to UDP, as the fabric has left them. */
#include "kernel/model/wire.h"

u8 *spx_put_ethernet(u8 *at, const struct spx_packet *packet, const struct spx_port *from,
		     const struct spx_port *to)
{
	spx_store(at, 6, packet->dst_mac || !to ? packet->dst_mac : to->mac);
	spx_store(at + ETH_SRC, 6, spx_packet_src_mac(packet, from));
	at += ETH_TYPE;
	for (unsigned int i = 0; i < spx_packet_tags(packet); i++, at += SPX_TAG)
		spx_store(at, SPX_TAG, (u32)ETH_TYPE_VLAN << 16 | spx_packet_tag(packet, i));
	spx_store(at, 2, spx_packet_type(packet));
	return at + 2;
}

static void set_tos_and_ttl(u8 *ip, const struct spx_packet *packet)
{
	if (packet->flags & SPX_PKT_IPV6) {
		spx_store(ip, 4, 6U << 28 | packet->tos << IP6_TOS_SHIFT |
				 (packet->flow_label & IP6_FLOW_LABEL));
		ip[IP6_HOP_LIMIT] = packet->ttl;
		return;
	}
	ip[IP4_TOS] = packet->tos;
	ip[IP4_TTL] = packet->ttl;
	spx_store(ip + IP4_CHECKSUM, 2, 0);
	spx_store(ip + IP4_CHECKSUM, 2, spx_ip4_checksum(ip));
}

void spx_put_udp(u8 *ip, const struct spx_packet *packet, u16 dst_port, unsigned int length)
{
	u8 *udp = ip + spx_packet_ip_header(packet);

	memset(ip, 0, udp + UDP_HEADER - ip);
	if (packet->flags & SPX_PKT_IPV6) {
		spx_store(ip + IP6_LENGTH, 2, length - IP6_HEADER);
		ip[IP6_NEXT_HEADER] = SPX_PROTOCOL_UDP;
		spx_ip_store(ip + IP6_SRC, packet->src6);
		spx_ip_store(ip + IP6_DST, packet->dst6);
	} else {
		ip[0] = IP4_PLAIN;
		spx_store(ip + IP4_LENGTH, 2, length);
		spx_store(ip + IP4_FRAGMENT, 2, IP4_DONT_FRAGMENT);
		ip[IP4_PROTOCOL] = SPX_PROTOCOL_UDP;
		spx_store(ip + IP4_SRC, 4, packet->src);
		spx_store(ip + IP4_DST, 4, packet->dst);
	}
	set_tos_and_ttl(ip, packet);
	spx_store(udp, 2, packet->hash);
	spx_store(udp + 2, 2, dst_port);
	spx_store(udp + UDP_LENGTH, 2, length - (udp - ip));
}

void spx_put_vxlan(u8 *ip, const struct spx_packet *packet, unsigned int inner_length)
{
	spx_put_udp(ip, packet, packet->parsed.dst_port, VXLAN_HEADERS + inner_length);
	spx_store(ip + IP4_HEADER + UDP_HEADER, VXLAN_HEADER,
		  (u64)VXLAN_HAS_VNI << 56 | packet->parsed.vni << 8);
}

unsigned int spx_frame_edits(struct spx_fabric *fabric, const struct spx_packet *packet,
			     const struct spx_port *from, struct spx_delivery *delivery)
{
	const struct spx_packet *frame = packet->kind == SPX_PACKET_TUNNEL ? packet->inner : packet;
	u8 *outer_ip = NULL, *at = spx_put_ethernet(delivery->head, packet, from, NULL);
	u8 old[SPX_FRAME_HEAD];
	unsigned int length = fabric->ops->read_frame(frame->frame, old, sizeof(old));

	if (frame != packet) {
		outer_ip = at;
		at = spx_put_ethernet(at + VXLAN_HEADERS, frame, NULL, NULL);
	}
	delivery->cut = frame->parsed.network;
	if (!(frame->flags & SPX_PKT_NOT_IP)) {
		set_tos_and_ttl(old + delivery->cut, frame);
		memcpy(at, old + delivery->cut, spx_packet_ip_header(frame));
		delivery->cut += spx_packet_ip_header(frame);
		at += spx_packet_ip_header(frame);
	}
	delivery->length = at - delivery->head;
	length -= delivery->cut;
	if (outer_ip)
		spx_put_vxlan(outer_ip, packet, at - outer_ip - VXLAN_HEADERS + length);
	return delivery->length + length;
}
