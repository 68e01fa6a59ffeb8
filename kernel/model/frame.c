// SPDX-License-Identifier: GPL-2.0
/* Ethernet frames from and to Linux: parsed once on the way in, edited once on the way out. */
#include "kernel/model/nic.h"
#include "kernel/model/switch.h"
#include "kernel/model/wire.h"

/* The outside sends on while the fabric's clock slips or is held. */
#define MAX_UPLINK_FRAMES	8192

/* Frees the frame if it fails. */
static struct spx_packet *wrap(struct spx_fabric *fabric, void *frame, struct spx_parsed origin,
			       const u8 *head, unsigned int length)
{
	struct spx_packet *packet = spx_packet_alloc(fabric, SPX_PACKET_FRAME);

	if (!packet) {
		fabric->ops->free_frame(frame);
		return NULL;
	}
	*packet = (struct spx_packet){
		.time = fabric->wheel.now,
		.kind = SPX_PACKET_FRAME,
		.flags = SPX_PKT_OWNS,
		.sent = fabric->wheel.now,
		.parsed = origin,
		.frame = frame,
	};
	spx_frame_parse(packet, head, length);
	return packet;
}

static struct spx_packet *take_in(struct spx_port *port, void *frame, const u8 *head,
				  unsigned int length, bool from_outside)
{
	static const struct spx_packet unknown = {
		.kind = SPX_PACKET_FRAME,
		.flags = SPX_PKT_NOT_IP,
	};
	struct spx_fabric *fabric = port->node->fabric;
	struct spx_packet *packet;

	fabric->totals.intruders++;
	if (length < SPX_ETH_HEADER || length > SPX_MAX_FRAME) {
		spx_port_count_drop(port, &unknown, SPX_REASON_OVERSIZE);
		fabric->ops->free_frame(frame);
		return NULL;
	}
	packet = wrap(fabric, frame, (struct spx_parsed){ .from_outside = from_outside }, head,
		      length);
	if (!packet)
		spx_port_count_drop(port, &unknown, SPX_REASON_NO_MEMORY);
	return packet;
}

struct spx_packet *spx_frame_inner(struct spx_fabric *fabric, const struct spx_packet *outer)
{
	struct spx_parsed origin = {
		.start = outer->parsed.network + VXLAN_HEADERS,
		.from_outside = outer->parsed.from_outside,
	};
	void *frame = fabric->ops->copy_frame(outer->frame);
	u8 head[SPX_FRAME_HEAD];
	unsigned int length;

	if (!frame)
		return NULL;
	length = fabric->ops->read_frame(frame, head, sizeof(head));
	return wrap(fabric, frame, origin, head, length);
}

void spx_frame_send(struct spx_node *node, unsigned int index, void *frame, const u8 *head,
		    unsigned int length)
{
	struct spx_port *port = &node->ports[index < node->port_count ? index : 0];
	struct spx_packet *packet = take_in(port, frame, head, length, false);

	if (!packet)
		return;
	if (node->kind == SPX_NODE_SWITCH) {
		spx_switch_send_frame(port, packet);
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
	packet->flags = 0;
	packet->paused = 0;
	packet->named = control[PFC_CLASSES + 1];
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		if (spx_load(control + PFC_TIMES + 2 * class, 2))
			packet->paused |= packet->named & BIT(class);
}

void spx_frame_receive(struct spx_port *port, void *frame, const u8 *head, unsigned int length)
{
	u8 control[PFC_TIMES + 2 * SPX_CLASSES] = {};
	struct spx_port_extra *extra = spx_port_extra(port);
	struct spx_node *node = port->node;
	u64 now = spx_now(node);
	struct spx_packet *packet;

	if (length >= SPX_ETH_HEADER + sizeof(control) &&
	    spx_load(head + ETH_TYPE, 2) == ETH_TYPE_CONTROL)
		memcpy(control, head + SPX_ETH_HEADER, sizeof(control));
	packet = take_in(port, frame, head, length, true);
	if (!packet)
		return;
	if (extra->uplink_frames == MAX_UPLINK_FRAMES) {
		spx_port_drop(port, packet, SPX_REASON_UPLINK_FULL);
		return;
	}
	if (spx_load(control, 2) == PFC_OPCODE)
		parse_pause(port, packet, control);

	/* Frames that Linux hands over together still take their time on the cable. */
	if (!extra->uplink_frames++ || spx_before(extra->uplink_free_at, now))
		extra->uplink_free_at = now;
	extra->uplink_free_at += spx_port_wire_time(port, packet->length);
	spx_port_arrive_at(port, packet, extra->uplink_free_at + port->delay +
					 node->params[SPX_PARAM_SWITCH_LATENCY]);
}

bool spx_frame_floods(const u8 *head, unsigned int length)
{
	const u8 *ip = head + SPX_ETH_HEADER;

	if (length < SPX_ETH_HEADER)
		return false;
	if (spx_load(head + ETH_TYPE, 2) == ETH_TYPE_ARP)
		return true;
	return spx_load(head + ETH_TYPE, 2) == ETH_TYPE_IPV6 &&
	       length > SPX_ETH_HEADER + IP6_HEADER &&
	       spx_is_discovery(ip[IP6_NEXT_HEADER], ip[IP6_HEADER]);
}

void spx_frame_deliver(struct spx_port *port, struct spx_packet *packet,
		       struct spx_delivery *delivery)
{
	struct spx_node *node = port->node;

	spx_frame_edits(node->fabric, packet, port->peer, delivery);
	if (packet->kind == SPX_PACKET_TUNNEL)
		packet = packet->inner;
	packet->flags &= ~SPX_PKT_OWNS;
	node->ops->deliver(node->driver, port->index, packet->frame, delivery);
}

unsigned int spx_frame_read(struct spx_fabric *fabric, const struct spx_packet *packet,
			    const struct spx_port *from)
{
	void *frame = packet->kind == SPX_PACKET_TUNNEL ? packet->inner->frame : packet->frame;
	u8 *unedited = fabric->wire + SPX_FRAME_HEAD;
	struct spx_delivery edits;
	unsigned int length = spx_frame_edits(fabric, packet, from, &edits);

	fabric->ops->read_frame(frame, unedited, SPX_MAX_FRAME);
	memmove(fabric->wire + edits.length, unedited + edits.cut, length - edits.length);
	memcpy(fabric->wire, edits.head, edits.length);
	return length;
}
