// SPDX-License-Identifier: GPL-2.0
/*
 * What a packet does to memory when it arrives. A reliable packet carries no
 * bytes: they come straight from the memory of the QP at the other end.
 */
#include <linux/etherdevice.h>
#include <linux/ip.h>
#include <net/checksum.h>
#include <net/ip.h>
#include <rdma/ib_pack.h>

#include "kernel/nic/qp.h"

#define DATAGRAM_OVERHEAD	(IB_IP4_BYTES + IB_UDP_BYTES + IB_BTH_BYTES + IB_DETH_BYTES + \
				 IB_ICRC_BYTES)

static void note_arrival(struct spx_ib_qp *qp)
{
	if (likely(qp->established))
		return;
	qp->established = true;
	if (qp->state == IB_QPS_RTR)
		spx_ib_qp_event(qp, IB_EVENT_COMM_EST);
}

static enum spx_status not_ready(struct spx_ib_qp *qp)
{
	qp->dev->counters[SPX_IB_OUT_OF_BUFFER]++;
	return SPX_NOT_READY;
}

static enum spx_status refuse_access(struct spx_ib_qp *qp)
{
	qp->dev->counters[SPX_IB_ACCESS_ERRORS]++;
	return SPX_REMOTE_ACCESS;
}

static struct spx_cursor receive_cursor(const struct spx_ib_qp *qp, u32 offset)
{
	return (struct spx_cursor) { qp->ibqp.pd, qp->receive.sge, offset, IB_ACCESS_LOCAL_WRITE };
}

/* The range that an RDMA request names in its responder's memory. */
static struct ib_sge remote_range(const struct spx_segment *segment)
{
	return (struct ib_sge) {
		.addr = segment->address,
		.length = segment->message_length,
		.lkey = segment->key,
	};
}

static __always_inline void complete_message(struct spx_ib_qp *qp, struct ib_wc *wc,
					     const struct spx_segment *segment)
{
	wc->byte_len += segment->message_length;
	if (segment->flags & SPX_MSG_IMMEDIATE) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = (__force __be32)segment->immediate;
	}
	spx_ib_complete_receive(qp, wc, segment->flags & SPX_MSG_SOLICITED);
}

static void complete_connected(struct spx_ib_qp *qp, const struct spx_segment *segment,
			       enum ib_wc_opcode opcode)
{
	struct ib_wc wc = { .opcode = opcode, .src_qp = qp->attr.dest_qp_num };

	complete_message(qp, &wc, segment);
}

/* Copies a SEND's or WRITE's segment, and tells the requester if its memory is gone. */
static __always_inline enum spx_copy_result copy_from_requester(struct spx_cursor *to,
								const struct spx_segment *segment)
{
	struct spx_ib_send *send = spx_ib_send_at(segment->source, segment->request);
	struct spx_cursor from = spx_ib_send_cursor(send, segment->offset, 0);
	enum spx_copy_result result = spx_ib_copy(to, &from, segment->length);

	if (unlikely(result == SPX_BAD_SOURCE)) {
		send->memory_gone = true;
		spx_ib_kick(segment->source);
	}
	return result;
}

static enum spx_status refuse_send(struct spx_ib_qp *qp, enum ib_wc_status status)
{
	spx_ib_fail_receive(qp, status);
	qp->error_completed = true;
	return status == IB_WC_LOC_LEN_ERR ? SPX_REMOTE_INVALID : SPX_REMOTE_OPERATION;
}

static enum spx_status place_send(struct spx_ib_qp *qp, const struct spx_segment *segment)
{
	struct spx_cursor to = receive_cursor(qp, segment->offset);
	enum spx_copy_result result;

	if (unlikely(!spx_ib_take_receive(qp)))
		return not_ready(qp);
	if (unlikely(segment->message_length > qp->receive.length))
		return refuse_send(qp, IB_WC_LOC_LEN_ERR);

	result = copy_from_requester(&to, segment);
	if (unlikely(result != SPX_COPIED))
		return result == SPX_BAD_SOURCE ? SPX_SOURCE_GONE :
						  refuse_send(qp, IB_WC_LOC_PROT_ERR);

	if (segment->flags & SPX_MSG_LAST)
		complete_connected(qp, segment, IB_WC_RECV);
	return SPX_OK;
}

static enum spx_status place_write(struct spx_ib_qp *qp, const struct spx_segment *segment)
{
	struct ib_sge range = remote_range(segment);
	struct spx_cursor to = { qp->ibqp.pd, &range, segment->offset, IB_ACCESS_REMOTE_WRITE };
	bool completes = segment->flags & SPX_MSG_LAST && segment->flags & SPX_MSG_IMMEDIATE;
	enum spx_copy_result result;

	if (unlikely(!(qp->attr.qp_access_flags & IB_ACCESS_REMOTE_WRITE)))
		return SPX_REMOTE_INVALID;
	if (completes && unlikely(!spx_ib_take_receive(qp)))
		return not_ready(qp);

	/* An empty WRITE touches no memory, and so needs no key. */
	result = copy_from_requester(&to, segment);
	if (unlikely(result != SPX_COPIED))
		return result == SPX_BAD_SOURCE ? SPX_SOURCE_GONE : refuse_access(qp);

	if (segment->flags & SPX_MSG_LAST)
		qp->dev->counters[SPX_IB_RX_WRITES]++;
	if (completes)
		complete_connected(qp, segment, IB_WC_RECV_RDMA_WITH_IMM);
	return SPX_OK;
}

static enum spx_status place_response(struct spx_ib_qp *qp, const struct spx_segment *segment)
{
	const struct spx_ib_qp *responder = segment->source;
	struct ib_sge range = remote_range(segment);
	struct spx_cursor from = {
		responder->ibqp.pd, &range, segment->offset, IB_ACCESS_REMOTE_READ
	};
	struct spx_cursor to = spx_ib_send_cursor(spx_ib_send_at(qp, segment->request),
						  segment->offset, IB_ACCESS_LOCAL_WRITE);

	switch (spx_ib_copy(&to, &from, segment->length)) {
	case SPX_COPIED:
		return SPX_OK;
	case SPX_BAD_SOURCE:
		return SPX_REMOTE_ACCESS;
	default:
		return SPX_LOCAL_PROTECTION;
	}
}

enum spx_status spx_ib_place(void *owner, const struct spx_segment *segment)
{
	note_arrival(owner);
	if (segment->op == SPX_OP_WRITE)
		return place_write(owner, segment);
	if (segment->op == SPX_OP_SEND)
		return place_send(owner, segment);
	return place_response(owner, segment);
}

enum spx_status spx_ib_check_read(void *owner, u32 key, u64 address, u32 length)
{
	struct ib_sge range = { .addr = address, .length = length, .lkey = key };
	struct spx_ib_qp *qp = owner;

	note_arrival(qp);
	if (!(qp->attr.qp_access_flags & IB_ACCESS_REMOTE_READ))
		return SPX_REMOTE_INVALID;
	if (length && !spx_ib_mr_find(qp->ibqp.pd, &range, IB_ACCESS_REMOTE_READ))
		return refuse_access(qp);
	qp->dev->counters[SPX_IB_RX_READS]++;
	return SPX_OK;
}

/* A datagram's buffer starts with room for a GRH; over IPv4 the header fills its end. */
static void build_header(union rdma_network_hdr *header, const struct spx_segment *segment)
{
	u32 immediate = segment->flags & SPX_MSG_IMMEDIATE ? sizeof(segment->immediate) : 0;
	struct iphdr *ip = &header->roce4grh;

	memset(header, 0, sizeof(*header));
	ip->version = IPVERSION;
	ip->ihl = sizeof(*ip) / sizeof(u32);
	ip->tos = segment->from.tos;
	ip->tot_len = htons(DATAGRAM_OVERHEAD + immediate + ALIGN(segment->length, sizeof(u32)));
	ip->frag_off = htons(IP_DF);
	ip->ttl = segment->from.ttl;
	ip->protocol = IPPROTO_UDP;
	ip->saddr = htonl(segment->from.src.low);
	ip->daddr = htonl(segment->from.dst.low);
	ip_send_check(ip);
}

enum spx_status spx_ib_place_datagram(void *owner, const struct spx_segment *segment)
{
	union rdma_network_hdr header;
	const struct ib_sge pieces[] = {
		{ .addr = (uintptr_t)&header, .length = sizeof(header) },
		{ .addr = (uintptr_t)segment->bytes, .length = segment->length },
	};
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(header),
		.src_qp = segment->from.qpn,
		.wc_flags = IB_WC_GRH | IB_WC_WITH_SMAC | IB_WC_WITH_NETWORK_HDR_TYPE,
		.network_hdr_type = RDMA_NETWORK_IPV4,
	};
	u32 length = sizeof(header) + segment->length;
	struct spx_cursor from = { .sge = pieces };
	struct spx_ib_qp *qp = owner;
	struct spx_cursor to = receive_cursor(qp, 0);

	if (segment->key != spx_ib_qkey(qp))
		return SPX_REMOTE_INVALID;
	if (!spx_ib_take_receive(qp))
		return not_ready(qp);
	/* Any host can send a long datagram, so that must not stop the QP. */
	if (length > qp->receive.length) {
		spx_ib_fail_receive(qp, IB_WC_LOC_LEN_ERR);
		return SPX_LOCAL_LENGTH;
	}

	build_header(&header, segment);
	if (spx_ib_copy(&to, &from, length) != SPX_COPIED) {
		spx_ib_fail_receive(qp, IB_WC_LOC_PROT_ERR);
		qp->must_fail = true;
		spx_ib_kick(qp);
		return SPX_LOCAL_PROTECTION;
	}

	u64_to_ether_addr(segment->src_mac, wc.smac);
	complete_message(qp, &wc, segment);
	return SPX_OK;
}
