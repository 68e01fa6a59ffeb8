// SPDX-License-Identifier: GPL-2.0
/* Ethernet frames from and to Linux: parsed once on the way in, edited once on the way out. */
#include "kernel/model/nic.h"
#include "kernel/model/switch.h"

#define ETHERTYPE		12
#define ETHERTYPE_IPV4		0x0800
#define ETHERTYPE_ARP		0x0806
#define ETHERTYPE_IPV6		0x86dd

#define IPV4_HEADER		20
#define IPV4_PLAIN		0x45	/* version 4, no options */
#define IPV4_TOS		1
#define IPV4_LENGTH		2
#define IPV4_FRAGMENT		6
#define IPV4_FRAGMENT_MASK	0x3fff
#define IPV4_TTL		8
#define IPV4_PROTOCOL		9
#define IPV4_CHECKSUM		10
#define IPV4_SRC		12
#define IPV4_DST		16

#define IPV6_HEADER		40
#define IPV6_NEXT_HEADER	6
#define PROTOCOL_TCP		6
#define PROTOCOL_ICMPV6		58
#define ICMPV6_FIRST_ND		133
#define ICMPV6_LAST_ND		136

static u64 load(const u8 *bytes, unsigned int count)
{
	u64 value = 0;

	while (count--)
		value = value << 8 | *bytes++;
	return value;
}

static void store(u8 *bytes, unsigned int count, u64 value)
{
	for (; count--; value >>= 8)
		bytes[count] = value;
}

static u16 ipv4_checksum(const u8 *ip)
{
	u32 sum = 0;

	for (unsigned int i = 0; i < IPV4_HEADER; i += 2)
		sum += load(ip + i, 2);
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

/* Not "this network", loopback, multicast or broadcast. */
static bool is_unicast(u32 address)
{
	unsigned int net = address >> 24;

	return net && net != 127 && (net < 224 || net >= 240) && address != U32_MAX;
}

static void parse_ipv4(struct spx_packet *packet, const u8 *ip, unsigned int length)
{
	u8 protocol = ip[IPV4_PROTOCOL];
	u32 ports = 0;

	if (ip[0] != IPV4_PLAIN) {
		packet->tos = ip[IPV4_TOS] & ~SPX_ECN_MASK;
		return;
	}
	packet->tos = ip[IPV4_TOS];
	packet->ttl = ip[IPV4_TTL];
	packet->src = load(ip + IPV4_SRC, 4);
	packet->dst = load(ip + IPV4_DST, 4);
	if ((protocol == PROTOCOL_TCP || protocol == SPX_PROTOCOL_UDP) &&
	    length >= IPV4_HEADER + 4 && !(load(ip + IPV4_FRAGMENT, 2) & IPV4_FRAGMENT_MASK))
		ports = load(ip + IPV4_HEADER, 4);
	packet->hash = spx_flow_hash(packet->src, packet->dst, protocol, ports >> 16, ports);

	if (ipv4_checksum(ip) || load(ip + IPV4_LENGTH, 2) > length)
		packet->tos &= ~SPX_ECN_MASK;	/* a mark would mend the checksum */
	else if (packet->dst_mac && is_unicast(packet->src) && is_unicast(packet->dst))
		packet->flags |= SPX_PKT_ROUTABLE;
}

static void parse(struct spx_packet *packet, const u8 *head, unsigned int length)
{
	unsigned int type = load(head + ETHERTYPE, 2);
	const u8 *ip = head + SPX_ETH_HEADER;

	packet->dst_mac = load(head, 6);
	length -= SPX_ETH_HEADER;
	if (type == ETHERTYPE_IPV4 && length >= IPV4_HEADER)
		parse_ipv4(packet, ip, length);
	else if (type == ETHERTYPE_IPV6 && length >= IPV6_HEADER)
		packet->tos = (load(ip, 2) >> 4) & ~SPX_ECN_MASK;
}

void spx_frame_send(struct spx_node *node, unsigned int port, void *frame, const u8 *head,
		    unsigned int length)
{
	struct spx_fabric *fabric = node->fabric;
	struct spx_packet *packet = NULL;

	fabric->totals.intruders++;
	if (length >= SPX_ETH_HEADER && length <= SPX_MAX_MTU + SPX_ETH_HEADER + 4)
		packet = spx_packet_alloc(fabric, SPX_PACKET_FRAME);
	if (!packet) {
		node->ports[port < node->port_count ? port : 0].counters[SPX_COUNTER_DROPS]++;
		fabric->totals.drops++;
		fabric->ops->free_frame(frame);
		return;
	}
	*packet = (struct spx_packet){
		.kind = SPX_PACKET_FRAME,
		.length = spx_max(length + SPX_FCS, SPX_MIN_FRAME),
		.frame = frame,
	};
	parse(packet, head, length);

	if (node->kind == SPX_NODE_SWITCH) {
		spx_switch_egress(&node->ports[port < node->port_count ? port : 0], packet);
		return;
	}
	if (port >= node->port_count)
		port = spx_plane_by_hash(spx_planes_reaching(spx_nic_of(node), packet->dst),
					 packet->hash);
	spx_nic_send(&node->ports[port], packet);
}

bool spx_frame_floods(const u8 *head, unsigned int length)
{
	const u8 *ip = head + SPX_ETH_HEADER;

	if (length < SPX_ETH_HEADER)
		return false;
	if (load(head + ETHERTYPE, 2) == ETHERTYPE_ARP)
		return true;
	return load(head + ETHERTYPE, 2) == ETHERTYPE_IPV6 &&
	       length > SPX_ETH_HEADER + IPV6_HEADER && ip[IPV6_NEXT_HEADER] == PROTOCOL_ICMPV6 &&
	       ip[IPV6_HEADER] >= ICMPV6_FIRST_ND && ip[IPV6_HEADER] <= ICMPV6_LAST_ND;
}

void spx_frame_deliver(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_node *node = port->node;
	struct spx_frame_edits edits = {
		.dst_mac = packet->dst_mac,
		.src_mac = port->peer ? port->peer->mac : 0,
		.routed = packet->flags & SPX_PKT_ROUTED,
		.tos = packet->tos,
		.ttl = packet->ttl,
	};

	if (!node->ops) {
		spx_port_drop(port, packet);
		return;
	}
	node->ops->deliver(node->driver, port->index, packet->frame, &edits);
	packet->frame = NULL;
	spx_packet_free(node->fabric, packet);
}

void spx_frame_edit(u8 *head, const struct spx_frame_edits *edits)
{
	u8 *ip = head + SPX_ETH_HEADER;

	/* Only a sound IPv4 header can have been routed or marked. */
	if (!edits->routed && (edits->tos & SPX_ECN_MASK) != SPX_ECN_CE)
		return;
	if (edits->routed) {
		store(head, 6, edits->dst_mac);
		store(head + 6, 6, edits->src_mac);
	}
	ip[IPV4_TOS] = edits->tos;
	ip[IPV4_TTL] = edits->ttl;
	store(ip + IPV4_CHECKSUM, 2, 0);
	store(ip + IPV4_CHECKSUM, 2, ipv4_checksum(ip));
}
