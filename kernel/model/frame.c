// SPDX-License-Identifier: GPL-2.0
/* Ethernet frames from and to Linux: parsed once on the way in, edited once on the way out. */
#include "kernel/model/nic.h"
#include "kernel/model/switch.h"
#include "kernel/model/wire.h"

/* The outside sends on while the fabric's clock slips or is held. */
#define MAX_UPLINK_FRAMES	8192

#define PROTOCOL_HOP_BY_HOP	0
#define PROTOCOL_TCP		6
#define PROTOCOL_ICMPV6		58
#define ICMPV6_FIRST_ND		133
#define ICMPV6_LAST_ND		136
#define MLD_REPORT_MAC	0x333300000016ULL

u16 spx_ip4_checksum(const u8 *ip)
{
	u32 sum = 0;

	for (unsigned int i = 0; i < IP4_HEADER; i += 2)
		sum += spx_load(ip + i, 2);
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

/* Not unspecified, loopback, link-local, multicast or broadcast. */
static bool may_be_routed(struct spx_ip ip, bool ipv6)
{
	unsigned int net = (u32)ip.low >> 24;

	if (ipv6)
		return ip.high && ip.high >> 48 < 0xfe80;
	return net && net != 127 && (net < 224 || net >= 240) && (u32)ip.low != U32_MAX;
}

/* @rest is what follows the IP header, or NULL if that is not a start of a datagram. */
static void parse_flow(struct spx_packet *packet, struct spx_ip src, struct spx_ip dst,
		       u8 protocol, const u8 *rest)
{
	bool has_ports = rest && (protocol == PROTOCOL_TCP || protocol == SPX_PROTOCOL_UDP);
	u32 ports = has_ports ? spx_load(rest, 4) : 0;
	bool ipv6 = packet->flags & SPX_PKT_IPV6;

	spx_packet_set_ips(packet, src, dst);
	packet->hash = spx_flow_hash(src, dst, protocol, ports >> 16, ports);
	if (packet->dst_mac && may_be_routed(src, ipv6) && may_be_routed(dst, ipv6) &&
	    protocol != PROTOCOL_HOP_BY_HOP)
		packet->flags |= SPX_PKT_ROUTABLE;
	if (protocol == SPX_PROTOCOL_UDP && (u16)ports == SPX_ROCE_PORT)
		packet->flags |= SPX_PKT_FOREIGN;
}

static void parse_ipv4(struct spx_packet *packet, const u8 *ip, unsigned int length)
{
	bool whole = !(spx_load(ip + IP4_FRAGMENT, 2) & IP4_FRAGMENT_MASK);

	packet->tos = ip[IP4_TOS];
	if (ip[0] != IP4_PLAIN || spx_ip4_checksum(ip) || spx_load(ip + IP4_LENGTH, 2) > length) {
		packet->tos &= ~SPX_ECN_MASK;	/* a mark would mend the checksum */
		return;
	}
	packet->ttl = ip[IP4_TTL];
	parse_flow(packet, spx_ip4(spx_load(ip + IP4_SRC, 4)), spx_ip4(spx_load(ip + IP4_DST, 4)),
		   ip[IP4_PROTOCOL], whole && length >= IP4_HEADER + 4 ? ip + IP4_HEADER : NULL);
}

static void parse_ipv6(struct spx_packet *packet, const u8 *ip, unsigned int length)
{
	if (ip[0] >> 4 != 6 || spx_load(ip + IP6_LENGTH, 2) > length - IP6_HEADER)
		return;
	packet->flags |= SPX_PKT_IPV6;
	packet->tos = spx_load(ip, 4) >> IP6_TOS_SHIFT;
	packet->flow_label = spx_load(ip, 4) & IP6_FLOW_LABEL;
	packet->ttl = ip[IP6_HOP_LIMIT];
	parse_flow(packet, spx_ip_load(ip + IP6_SRC), spx_ip_load(ip + IP6_DST),
		   ip[IP6_NEXT_HEADER], length >= IP6_HEADER + 4 ? ip + IP6_HEADER : NULL);
}

/* Frees the frame if it fails. */
static struct spx_packet *parse(struct spx_port *port, void *frame, const u8 *head,
				unsigned int length)
{
	struct spx_fabric *fabric = port->node->fabric;
	const u8 *ip = head + SPX_ETH_HEADER;
	struct spx_packet *packet = NULL;
	unsigned int type;

	fabric->totals.intruders++;
	if (length >= SPX_ETH_HEADER && length <= SPX_MAX_FRAME)
		packet = spx_packet_alloc(fabric, SPX_PACKET_FRAME);
	if (!packet) {
		port->counters[SPX_COUNTER_DROPS]++;
		fabric->totals.drops++;
		fabric->ops->free_frame(frame);
		return NULL;
	}
	*packet = (struct spx_packet){
		.kind = SPX_PACKET_FRAME,
		.flags = SPX_PKT_OWNS,
		.length = spx_max(length + SPX_FCS, SPX_MIN_FRAME),
		.dst_mac = spx_load(head, 6),
		.sent = fabric->wheel.now,
		.frame = frame,
	};
	type = spx_load(head + ETH_TYPE, 2);
	length -= SPX_ETH_HEADER;
	if (type == ETH_TYPE_IPV4 && length >= IP4_HEADER)
		parse_ipv4(packet, ip, length);
	else if (type == ETH_TYPE_IPV6 && length >= IP6_HEADER)
		parse_ipv6(packet, ip, length);
	return packet;
}

void spx_frame_send(struct spx_node *node, unsigned int index, void *frame, const u8 *head,
		    unsigned int length)
{
	struct spx_port *port = &node->ports[index < node->port_count ? index : 0];
	struct spx_packet *packet;

	/* No node snoops, and Linux cannot be kept from reporting at each change of carrier. */
	if (!port->uplink && length >= SPX_ETH_HEADER && spx_load(head, 6) == MLD_REPORT_MAC) {
		node->fabric->ops->free_frame(frame);
		return;
	}
	packet = parse(port, frame, head, length);
	if (!packet)
		return;
	/* A program must not reach another's QP through a UDP socket. */
	packet->flags &= ~SPX_PKT_FOREIGN;
	if (node->kind == SPX_NODE_SWITCH) {
		packet->class = spx_port_classify(port, packet->tos);
		spx_switch_egress(port, packet);
		return;
	}
	if (index >= node->port_count)
		port += spx_plane_by_hash(spx_planes_reaching(spx_nic_of(node), packet->dst),
					  packet->hash);
	spx_nic_send(port, packet);
}

/* Any time but 0 counts as the longest. */
static void parse_pause(struct spx_port *port, struct spx_packet *packet, const u8 *control)
{
	spx_packet_free_payload(port->node->fabric, packet);
	packet->kind = SPX_PACKET_PAUSE;
	packet->class = SPX_NO_CLASS;
	packet->named = control[PFC_CLASSES + 1];
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		if (spx_load(control + PFC_TIMES + 2 * class, 2))
			packet->paused |= packet->named & BIT(class);
}

void spx_frame_receive(struct spx_port *port, void *frame, const u8 *head, unsigned int length)
{
	u8 control[PFC_TIMES + 2 * SPX_CLASSES] = {};
	struct spx_node *node = port->node;
	u64 now = spx_now(node);
	struct spx_packet *packet;

	if (length >= SPX_ETH_HEADER + sizeof(control) &&
	    spx_load(head + ETH_TYPE, 2) == ETH_TYPE_CONTROL)
		memcpy(control, head + SPX_ETH_HEADER, sizeof(control));
	packet = parse(port, frame, head, length);
	if (!packet)
		return;
	if (port->uplink_frames == MAX_UPLINK_FRAMES) {
		spx_port_drop(port, packet);
		return;
	}
	if (spx_load(control, 2) == PFC_OPCODE)
		parse_pause(port, packet, control);

	/* Frames that Linux hands over together still take their time on the cable. */
	if (!port->uplink_frames++ || spx_before(port->uplink_free_at, now))
		port->uplink_free_at = now;
	port->uplink_free_at += spx_port_wire_time(port, packet->length);
	packet->port = port;
	packet->event.node = node->index;
	packet->event.order = SPX_ORDER_ARRIVAL + port->index;
	spx_wheel_add(spx_wheel_of(node), &packet->event,
		      port->uplink_free_at + port->delay + node->params[SPX_PARAM_SWITCH_LATENCY]);
}

bool spx_frame_floods(const u8 *head, unsigned int length)
{
	const u8 *ip = head + SPX_ETH_HEADER;

	if (length < SPX_ETH_HEADER)
		return false;
	if (spx_load(head + ETH_TYPE, 2) == ETH_TYPE_ARP)
		return true;
	return spx_load(head + ETH_TYPE, 2) == ETH_TYPE_IPV6 &&
	       length > SPX_ETH_HEADER + IP6_HEADER && ip[IP6_NEXT_HEADER] == PROTOCOL_ICMPV6 &&
	       ip[IP6_HEADER] >= ICMPV6_FIRST_ND && ip[IP6_HEADER] <= ICMPV6_LAST_ND;
}

static struct spx_frame_edits edits_of(const struct spx_packet *packet, const struct spx_port *from)
{
	return (struct spx_frame_edits){
		.dst_mac = packet->dst_mac,
		.src_mac = from ? from->mac : 0,
		.routed = packet->flags & SPX_PKT_ROUTED,
		.ipv6 = packet->flags & SPX_PKT_IPV6,
		.tos = packet->tos,
		.ttl = packet->ttl,
	};
}

void spx_frame_deliver(struct spx_port *port, struct spx_packet *packet)
{
	struct spx_frame_edits edits = edits_of(packet, port->peer);
	struct spx_node *node = port->node;

	if (!node->ops) {
		spx_port_drop(port, packet);
		return;
	}
	packet->flags &= ~SPX_PKT_OWNS;
	node->ops->deliver(node->driver, port->index, packet->frame, &edits);
	spx_packet_free(node->fabric, packet);
}

unsigned int spx_frame_read(struct spx_fabric *fabric, const struct spx_packet *packet,
			    const struct spx_port *from)
{
	unsigned int length = fabric->ops->read_frame(packet->frame, fabric->wire);
	struct spx_frame_edits edits = edits_of(packet, from);

	spx_frame_edit(fabric->wire, &edits);
	return length;
}

void spx_frame_edit(u8 *head, const struct spx_frame_edits *edits)
{
	u8 *ip = head + SPX_ETH_HEADER;

	/* Only a sound IP header can have been routed or marked. */
	if (!edits->routed && (edits->tos & SPX_ECN_MASK) != SPX_ECN_CE)
		return;
	if (edits->routed) {
		spx_store(head, 6, edits->dst_mac);
		spx_store(head + ETH_SRC, 6, edits->src_mac);
	}
	if (edits->ipv6) {
		spx_store(ip, 2, 6 << 12 | edits->tos << 4 | (ip[1] & 0xf));
		ip[IP6_HOP_LIMIT] = edits->ttl;
		return;
	}
	ip[IP4_TOS] = edits->tos;
	ip[IP4_TTL] = edits->ttl;
	spx_store(ip + IP4_CHECKSUM, 2, 0);
	spx_store(ip + IP4_CHECKSUM, 2, spx_ip4_checksum(ip));
}
