// SPDX-License-Identifier: GPL-2.0
/* UC and UD. A request completes when its last packet leaves, so packets carry copies. */
#include "kernel/model/qp.h"

static void complete(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	req->started = req->completed + 1;
	qp->ops->complete(qp->owner, req->completed++, SPX_OK);
}

bool spx_unreliable_prepare(struct spx_qp *qp)
{
	struct spx_requester *req = &qp->requester;

	while (spx_requester_ready(qp)) {
		const struct spx_request *request = &spx_qp_wqe(qp, req->completed)->request;
		enum spx_status status = request->status;

		if (!status && request->op == SPX_OP_LOCAL)
			status = qp->ops->execute(qp->owner, req->completed);
		if (status) {
			spx_qp_fail(qp, status, false);
		} else if (request->op == SPX_OP_LOCAL) {
			complete(qp);
		} else {
			if (spx_qp_is_datagram(qp)) {
				qp->av = req->avs[req->completed & req->mask];
				qp->av.tos = spx_qp_tos(qp, qp->av.tos);
				spx_peer_aim(qp->peer, &qp->av);
				qp->hash = qp->peer->hash;
			}
			return true;
		}
	}
	return false;
}

bool spx_unreliable_transmit(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_requester *req = &qp->requester;
	struct spx_wqe *wqe = spx_qp_wqe(qp, req->completed);
	enum spx_status status;
	bool last;

	if (req->started == req->completed) {
		wqe->psn = req->next;
		req->started++;
	}
	spx_requester_fill(qp, packet, req->completed, req->next++, 0);
	packet->flags &= ~SPX_PKT_ACK_REQUEST;
	packet->kind = SPX_PACKET_UNRELIABLE;
	last = packet->message_flags & SPX_MSG_LAST;
	if (spx_qp_is_datagram(qp)) {
		packet->kind = SPX_PACKET_DATAGRAM;
		spx_qp_refer(qp, packet, SPX_DETH + spx_immediate_bytes(&wqe->request),
			     packet->data.payload);
	}

	status = last || !spx_qp_is_datagram(qp) ? spx_payload_copy(qp, packet) : SPX_LOCAL_LENGTH;
	if (unlikely(status) && (packet->flags & SPX_PKT_OWNS))
		spx_packet_free_payload(spx_qp_fabric(qp), packet);
	if (unlikely(status == SPX_PAGE_ABSENT)) {
		req->next--;
		spx_completer_await_page(qp);
		return false;
	}
	if (unlikely(status)) {
		spx_qp_fail(qp, status == SPX_NOT_READY ? SPX_LOCAL_OPERATION : status, false);
		return false;
	}
	if (last)
		complete(qp);
	spx_qp_wake(qp);
	return true;
}

static enum spx_status place_datagram(struct spx_qp *qp, struct spx_packet *packet)
{
	const struct spx_port *port = packet->port;
	const struct spx_port *from = packet->flags & SPX_PKT_LOOPED ? port : port->peer;
	struct spx_segment segment;

	spx_request_segment(packet, &segment);
	segment.from = (struct spx_av){
		.src = spx_packet_src(packet),
		.dst = spx_packet_dst(packet),
		.qpn = packet->src_qpn,
		.flow_label = packet->flags & SPX_PKT_IPV6 ? packet->flow_label : 0,
		.tos = packet->tos,
		.ttl = packet->ttl,
	};
	segment.src_mac = spx_packet_src_mac(packet, from);
	return spx_payload_place(qp, packet, &segment);
}

/* After a gap, nothing counts until the next message starts. */
static enum spx_status place_connected(struct spx_qp *qp, struct spx_packet *packet)
{
	struct spx_responder *resp = &qp->responder;
	enum spx_status status;

	qp->nic->counters[SPX_OUT_OF_SEQUENCE] += packet->psn != resp->expected;
	if (packet->psn != resp->expected || (packet->message_flags & SPX_MSG_FIRST))
		resp->offset = 0;
	resp->expected = packet->psn + 1;
	status = spx_payload_accept(qp, packet);
	if (status)
		resp->offset = 0;
	return status;
}

static void dispose(struct spx_packet *packet, bool delivered)
{
	if (delivered)
		spx_packet_free(packet->port->node->fabric, packet);
	else
		spx_port_drop(packet->port, packet, SPX_REASON_OUT_OF_WINDOW);
}

void spx_unreliable_receive(struct spx_qp *qp, struct spx_packet *packet)
{
	dispose(packet, !(spx_qp_is_datagram(qp) ? place_datagram(qp, packet) :
						   place_connected(qp, packet)));
}

void spx_multicast_receive(struct spx_nic *nic, struct spx_packet *packet)
{
	bool delivered = false;

	for (u32 i = 0; i < nic->member_count; i++) {
		const struct spx_member *member = &nic->members[i];

		if (spx_ip_equal(member->group, spx_packet_dst(packet)) &&
		    spx_qp_is_open(member->qp))
			delivered |= !place_datagram(member->qp, packet);
	}
	dispose(packet, delivered);
}

static struct spx_member *find_member(const struct spx_qp *qp, struct spx_ip group)
{
	struct spx_nic *nic = qp->nic;

	for (u32 i = 0; i < nic->member_count; i++)
		if (nic->members[i].qp == qp && spx_ip_equal(nic->members[i].group, group))
			return &nic->members[i];
	return NULL;
}

static bool group_is_full(const struct spx_nic *nic, struct spx_ip group)
{
	u32 count = 0;

	for (u32 i = 0; i < nic->member_count; i++)
		count += spx_ip_equal(nic->members[i].group, group);
	return count == SPX_MAX_GROUP_MEMBERS;
}

int spx_qp_join(struct spx_qp *qp, struct spx_ip group)
{
	struct spx_nic *nic = qp->nic;
	struct spx_member *members;

	if (!spx_qp_is_datagram(qp))
		return -EINVAL;
	if (find_member(qp, group))
		return -EEXIST;
	if (nic->member_count == SPX_MAX_MEMBERS || group_is_full(nic, group))
		return -ENOMEM;
	members = spx_array_reserve(spx_qp_fabric(qp)->ops, nic->members, &nic->member_capacity,
				    nic->member_count + 1, sizeof(*members));
	if (!members)
		return -ENOMEM;
	nic->members = members;
	members[nic->member_count++] = (struct spx_member){ group, qp };
	return 0;
}

int spx_qp_leave(struct spx_qp *qp, struct spx_ip group)
{
	struct spx_member *member = find_member(qp, group);

	if (!member)
		return -ENOENT;
	*member = qp->nic->members[--qp->nic->member_count];
	return 0;
}

void spx_multicast_forget(struct spx_qp *qp)
{
	struct spx_nic *nic = qp->nic;

	for (u32 i = nic->member_count; i--;)
		if (nic->members[i].qp == qp)
			nic->members[i] = nic->members[--nic->member_count];
}
