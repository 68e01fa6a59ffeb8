// SPDX-License-Identifier: GPL-2.0
/* Reads the headers of a frame into its packet. */
#include "kernel/model/acl.h"
#include "kernel/model/wire.h"

#define PROTOCOL_HOP_BY_HOP	0
#define PROTOCOL_FRAGMENT	44
#define ARP_OPERATION		7	/* its low byte */
#define IP4_OFFSET_MASK		0x1fff

/* The frame's bytes from some header on, of which only the first @known are at hand. */
struct view {
	const u8 *bytes;
	unsigned int known;
	unsigned int length;
};

static struct view after(struct view view, unsigned int count)
{
	return (struct view){ view.bytes + count, view.known - count, view.length - count };
}

u16 spx_ip4_checksum(const u8 *ip)
{
	u32 sum = 0;

	for (unsigned int i = 0; i < spx_ip4_header(ip); i += 2)
		sum += spx_load(ip + i, 2);
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

static enum spx_reason judge_ipv4(u32 src, u32 dst)
{
	if (dst >> 24 == 127)
		return SPX_REASON_DIP_LOOPBACK;
	if (src >> 24 == 127)
		return SPX_REASON_SIP_LOOPBACK;
	if (src >> 28 == 0xe)
		return SPX_REASON_SIP_MULTICAST;
	if (src == U32_MAX)
		return SPX_REASON_SIP_BROADCAST;
	if (!(src >> 24) || !(dst >> 24) || dst >> 28 == 0xe || dst == U32_MAX)
		return SPX_REASON_NOT_ROUTED;
	return SPX_REASON_NONE;
}

static enum spx_reason judge_ipv6(struct spx_ip src, struct spx_ip dst)
{
	const struct spx_ip loopback = { 0, 1 };
	unsigned int scope = dst.high >> 48 & 0xf;

	if (spx_ip_equal(dst, loopback))
		return SPX_REASON_DIP_LOOPBACK;
	if (spx_ip_equal(src, loopback))
		return SPX_REASON_SIP_LOOPBACK;
	if (src.high >> 56 == 0xff)
		return SPX_REASON_SIP_MULTICAST;
	if (dst.high >> 56 == 0xff && scope <= 1)
		return scope ? SPX_REASON_DIP_INTERFACE_SCOPE : SPX_REASON_DIP_RESERVED_SCOPE;
	/* Unspecified, link-local or multicast */
	if (!src.high || !dst.high || src.high >> 48 >= 0xfe80 || dst.high >> 48 >= 0xfe80)
		return SPX_REASON_NOT_ROUTED;
	return SPX_REASON_NONE;
}

static void parse_udp(struct spx_packet *packet, struct view udp)
{
	struct spx_parsed *parsed = &packet->parsed;

	/* A program must not reach another's QP through a UDP socket. */
	if (parsed->dst_port == SPX_ROCE_PORT && parsed->from_outside &&
	    parsed->defect == SPX_REASON_NONE)
		packet->flags |= SPX_PKT_FOREIGN;
	if (!parsed->start && !parsed->defect && !(packet->flags & SPX_PKT_IPV6) &&
	    udp.known >= UDP_HEADER + VXLAN_HEADER + SPX_ETH_HEADER &&
	    udp.bytes[UDP_HEADER] == VXLAN_HAS_VNI) {
		parsed->vxlan = true;
		parsed->vni = spx_load(udp.bytes + UDP_HEADER + VXLAN_VNI, 3);
	}
}

static void parse_flow(struct spx_packet *packet, struct view rest)
{
	struct spx_parsed *parsed = &packet->parsed;
	bool whole = !parsed->fragment;

	packet->flags &= ~SPX_PKT_NOT_IP;
	if (!parsed->defect && !packet->dst_mac)
		parsed->defect = SPX_REASON_NOT_ROUTED;
	if (!parsed->defect)
		packet->flags |= SPX_PKT_ROUTABLE;

	if (rest.known >= 4 && (whole || (parsed->fragment & SPX_FIRST_FRAGMENT))) {
		parsed->code = rest.bytes[0];
		if (parsed->protocol == PROTOCOL_TCP || parsed->protocol == SPX_PROTOCOL_UDP) {
			parsed->src_port = spx_load(rest.bytes, 2);
			parsed->dst_port = spx_load(rest.bytes + 2, 2);
		}
	}
	if (whole && parsed->protocol == SPX_PROTOCOL_UDP)
		parse_udp(packet, rest);
	/* All fragments of a datagram take one path. */
	packet->hash = spx_flow_hash(spx_packet_src(packet), spx_packet_dst(packet),
				     parsed->protocol, whole ? parsed->src_port : 0,
				     whole ? parsed->dst_port : 0);
}

static void parse_ipv4(struct spx_packet *packet, struct view view)
{
	struct spx_parsed *parsed = &packet->parsed;
	const u8 *ip = view.bytes;
	unsigned int fragment;

	if (view.known < IP4_HEADER || ip[0] >> 4 != 4 || spx_ip4_header(ip) < IP4_HEADER ||
	    spx_ip4_header(ip) > view.known || spx_ip4_checksum(ip) ||
	    spx_load(ip + IP4_LENGTH, 2) > view.length)
		return;
	packet->tos = ip[IP4_TOS];
	packet->ttl = ip[IP4_TTL];
	packet->src = spx_load(ip + IP4_SRC, 4);
	packet->dst = spx_load(ip + IP4_DST, 4);
	parsed->protocol = ip[IP4_PROTOCOL];
	fragment = spx_load(ip + IP4_FRAGMENT, 2) & IP4_FRAGMENT_MASK;
	if (fragment)
		parsed->fragment = SPX_FRAGMENT |
				   (fragment & IP4_OFFSET_MASK ? 0 : SPX_FIRST_FRAGMENT);
	parsed->defect = judge_ipv4(packet->src, packet->dst);
	if (!parsed->defect && ip[0] != IP4_PLAIN)
		parsed->defect = SPX_REASON_NOT_ROUTED;
	parse_flow(packet, after(view, spx_ip4_header(ip)));
}

static void parse_ipv6(struct spx_packet *packet, struct view view)
{
	struct spx_parsed *parsed = &packet->parsed;
	const u8 *ip = view.bytes;

	if (view.known < IP6_HEADER || ip[0] >> 4 != 6 ||
	    spx_load(ip + IP6_LENGTH, 2) > view.length - IP6_HEADER)
		return;
	packet->flags |= SPX_PKT_IPV6;
	packet->tos = spx_load(ip, 4) >> IP6_TOS_SHIFT;
	packet->flow_label = spx_load(ip, 4) & IP6_FLOW_LABEL;
	packet->ttl = ip[IP6_HOP_LIMIT];
	packet->src6 = spx_ip_load(ip + IP6_SRC);
	packet->dst6 = spx_ip_load(ip + IP6_DST);
	packet->src = packet->src6.low;
	packet->dst = packet->dst6.low;
	parsed->protocol = ip[IP6_NEXT_HEADER];
	parsed->defect = judge_ipv6(packet->src6, packet->dst6);
	if (!parsed->defect && parsed->protocol == PROTOCOL_HOP_BY_HOP)
		parsed->defect = SPX_REASON_NOT_ROUTED;

	view = after(view, IP6_HEADER);
	if (parsed->protocol == PROTOCOL_FRAGMENT && view.known >= 8) {
		parsed->protocol = view.bytes[0];
		parsed->fragment = SPX_FRAGMENT |
				   (spx_load(view.bytes + 2, 2) >> 3 ? 0 : SPX_FIRST_FRAGMENT);
		view = after(view, 8);
	}
	parse_flow(packet, view);
}

void spx_frame_parse(struct spx_packet *packet, const u8 *head, unsigned int length)
{
	struct view view = { head, spx_min(length, SPX_FRAME_HEAD), length };
	struct spx_parsed *parsed = &packet->parsed;

	view = after(view, parsed->start);
	packet->flags |= SPX_PKT_FRAMED | SPX_PKT_NOT_IP;
	packet->length = spx_max(view.length + SPX_FCS, SPX_MIN_FRAME);
	packet->dst_mac = spx_load(view.bytes, 6);
	packet->src_mac = spx_load(view.bytes + ETH_SRC, 6);
	packet->hash = spx_mix2(packet->dst_mac, packet->src_mac);

	view = after(view, ETH_TYPE);
	while (packet->tags < SPX_MAX_TAGS && view.known >= SPX_TAG + 2 &&
	       spx_load(view.bytes, 2) == ETH_TYPE_VLAN) {
		if (packet->tags++)
			packet->inner_vlan = spx_load(view.bytes + 2, 2);
		else
			packet->vlan = spx_load(view.bytes + 2, 2);
		view = after(view, SPX_TAG);
	}
	parsed->type = spx_load(view.bytes, 2);
	view = after(view, 2);
	parsed->network = view.bytes - head;

	parsed->defect = SPX_REASON_IP_CORRUPTED;
	if (parsed->type == ETH_TYPE_IPV4) {
		parse_ipv4(packet, view);
	} else if (parsed->type == ETH_TYPE_IPV6) {
		parse_ipv6(packet, view);
	} else if (parsed->type == ETH_TYPE_ARP) {
		parsed->defect = SPX_REASON_NOT_ROUTED;
		parsed->code = view.known > ARP_OPERATION ? view.bytes[ARP_OPERATION] : 0;
	} else {
		parsed->defect = SPX_REASON_NON_IP;
	}
}
