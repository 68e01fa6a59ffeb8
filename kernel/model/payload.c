// SPDX-License-Identifier: GPL-2.0
/* Where a RoCE packet's bytes are, and handing them to the QP's owner. */
#include "kernel/model/qp.h"

/* The sender's QP, unless it has been reset or has completed the request since. */
static inline struct spx_qp *find_source(struct spx_fabric *fabric, const struct spx_packet *packet)
{
	const struct spx_requester *req;
	struct spx_qp *source;

	if (packet->data.src_node >= fabric->node_count ||
	    fabric->nodes[packet->data.src_node]->kind != SPX_NODE_HOST)
		return NULL;
	source = spx_qp_find(spx_nic_of(fabric->nodes[packet->data.src_node]), packet->src_qpn);
	if (!source || source->generation != packet->data.generation)
		return NULL;
	req = &source->requester;
	if (packet->kind == SPX_PACKET_REQUEST &&
	    packet->data.request - req->completed >= req->posted - req->completed)
		return NULL;
	return source;
}

static inline bool by_reference(const struct spx_packet *packet)
{
	return packet->kind <= SPX_PACKET_RESPONSE && packet->op <= SPX_OP_READ &&
	       !(packet->flags & (SPX_PKT_BUILTIN | SPX_PKT_FOREIGN | SPX_PKT_PLACED));
}

enum spx_status spx_payload_place(struct spx_qp *qp, struct spx_packet *packet,
				  struct spx_segment *segment)
{
	segment->length = packet->flags & SPX_PKT_PLACED ? 0 : packet->data.payload;
	segment->latency = packet->time - packet->sent;
	segment->source = NULL;
	if (by_reference(packet)) {
		struct spx_qp *source = find_source(spx_qp_fabric(qp), packet);

		if (unlikely(!source || source->ops != qp->ops))
			return SPX_SOURCE_GONE;
		segment->source = source->owner;
	} else {
		/* With no copy, it is an atomic's result, or there is nothing to read. */
		segment->bytes = &packet->data.address;
		if (packet->flags & SPX_PKT_OWNS)
			segment->bytes = packet->copy;
	}
	return qp->ops->place(qp->owner, segment);
}

/* What goes wrong here goes wrong again in the packet's turn, and is reported then. */
void spx_payload_place_early(struct spx_qp *qp, struct spx_packet *packet,
			     struct spx_segment *segment)
{
	segment->flags = 0;
	if (by_reference(packet) && !spx_payload_place(qp, packet, segment))
		packet->flags |= SPX_PKT_PLACED;
}

/* On the wire, only a WRITE's first packet says where it goes, and a SEND has no length. */
static bool fit_foreign_to_message(struct spx_responder *resp, struct spx_packet *packet)
{
	bool first = packet->message_flags & SPX_MSG_FIRST;
	u32 end;

	if (first == !!resp->offset)
		return false;
	packet->data.offset = resp->offset;
	end = resp->offset + packet->data.payload;
	if (packet->op == SPX_OP_SEND) {
		resp->message_length = end;
	} else if (first) {
		resp->message_length = packet->data.message_length;
		resp->key = packet->data.key;
		resp->address = packet->data.address;
	}
	packet->data.message_length = resp->message_length;
	packet->data.key = resp->key;
	packet->data.address = resp->address;
	return end <= resp->message_length && resp->message_length <= SPX_MAX_MESSAGE &&
	       (end == resp->message_length || !(packet->message_flags & SPX_MSG_LAST));
}

/* The two ends may have been given different MTUs or first PSNs. */
static inline bool continues_message(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_responder *resp = &qp->responder;

	if (resp->offset && packet->op != resp->op)
		return false;
	if (unlikely(packet->flags & SPX_PKT_FOREIGN) && !fit_foreign_to_message(resp, packet))
		return false;
	if (packet->data.offset != resp->offset ||
	    (resp->offset && packet->data.message_length != resp->message_length))
		return false;
	return packet->message_flags & SPX_MSG_LAST ? packet->data.payload <= spx_qp_mtu(qp) :
						      packet->data.payload == spx_qp_mtu(qp);
}

enum spx_status spx_payload_accept(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_responder *resp = &qp->responder;
	struct spx_segment segment;
	enum spx_status status;

	if (unlikely(!continues_message(qp, packet)))
		return SPX_REMOTE_INVALID;
	spx_request_segment(packet, &segment);
	status = spx_payload_place(qp, packet, &segment);
	if (unlikely(status))
		return status;
	resp->expected = packet->psn + 1;
	resp->op = segment.op;
	resp->message_length = segment.message_length;
	resp->offset = segment.flags & SPX_MSG_LAST ? 0 : segment.offset + packet->data.payload;
	return SPX_OK;
}

static enum spx_status gather(struct spx_qp *qp, const struct spx_packet *packet, void *to)
{
	struct spx_segment segment;

	spx_request_segment(packet, &segment);
	segment.length = packet->data.payload;
	if (packet->kind == SPX_PACKET_RESPONSE) {
		segment.offset = 0;
		segment.message_length = segment.length;
	}
	return qp->ops->gather(qp->owner, &segment, to);
}

enum spx_status spx_payload_copy(struct spx_qp *qp, struct spx_packet *packet)
{
	if (!packet->data.payload)
		return SPX_OK;
	packet->copy = spx_qp_fabric(qp)->ops->alloc_bytes(packet->data.payload);
	if (!packet->copy)
		return SPX_NOT_READY;
	packet->flags |= SPX_PKT_OWNS;
	return gather(qp, packet, packet->copy);
}

bool spx_payload_read(struct spx_fabric *fabric, const struct spx_packet *packet, u8 *to)
{
	enum spx_status status = SPX_SOURCE_GONE;
	struct spx_qp *source;

	if (packet->flags & SPX_PKT_OWNS) {
		memcpy(to, packet->copy, packet->data.payload);
		return true;
	}
	source = by_reference(packet) ? find_source(fabric, packet) : NULL;
	if (source && source->ops->gather)
		status = gather(source, packet, to);
	if (!status)
		return true;
	/* No responder will see this packet, and so none can ask the requester to wait. */
	if (status == SPX_PAGE_ABSENT && packet->kind == SPX_PACKET_REQUEST &&
	    source->av.where == SPX_BEYOND_UPLINK)
		spx_completer_await_page(source);
	memset(to, 0, packet->data.payload);
	return !packet->data.payload || (packet->flags & SPX_PKT_BUILTIN);
}
