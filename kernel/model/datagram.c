// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams. A request completes when its packet leaves, with a copy of the bytes. */
#include "kernel/model/qp.h"

void spx_datagram_aim(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	qp->av = req->avs[req->completed & req->mask];
	qp->av.tos = spx_qp_tos(qp, qp->av.tos);
	spx_peer_aim(qp->peer, &qp->av);
	qp->hash = qp->peer->hash;
}

bool spx_datagram_transmit(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	const struct spx_request *request = &spx_qp_wqe(qp, req->completed)->request;
	enum spx_status status = request->status;
	void *copy = NULL;

	if (!status)
		status = qp->ops->snapshot(qp->owner, req->completed, &copy);
	if (unlikely(status)) {
		spx_qp_fail(qp, status, false);
		return false;
	}
	spx_qp_address(qp, packet);
	spx_qp_refer(qp, packet, SPX_DETH + spx_immediate_bytes(request), request->length);
	packet->kind = SPX_PACKET_DATAGRAM;
	packet->psn = req->next++;
	packet->op = SPX_OP_SEND;
	packet->message_flags = request->flags & (SPX_MSG_IMMEDIATE | SPX_MSG_SOLICITED);
	packet->data.copy = copy;
	packet->data.key = request->key;
	packet->data.immediate = request->immediate;

	qp->ops->complete(qp->owner, req->completed++, SPX_OK);
	spx_qp_wake(qp);
	return true;
}

void spx_datagram_receive(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_port *port = packet->port;
	struct spx_segment segment = {
		.op = SPX_OP_SEND,
		.flags = packet->message_flags | SPX_MSG_FIRST | SPX_MSG_LAST,
		.length = packet->data.payload,
		.message_length = packet->data.payload,
		.immediate = packet->data.immediate,
		.key = packet->data.key,
		.source = packet->data.copy,
		.latency = packet->event.time - packet->sent,
		.from = {
			.dst_mac = packet->dst_mac,
			.src = packet->src,
			.dst = packet->dst,
			.qpn = packet->src_qpn,
			.tos = packet->tos,
			.ttl = packet->ttl,
		},
		.src_mac = port->peer ? port->peer->mac : 0,
	};

	if ((segment.length && !segment.source) || qp->ops->place(qp->owner, &segment))
		spx_port_drop(port, packet);
	else
		spx_packet_free(spx_qp_fabric(qp), packet);
}
