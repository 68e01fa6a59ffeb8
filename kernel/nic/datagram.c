// SPDX-License-Identifier: GPL-2.0
/* What a UD QP receives, and the multicast groups that it is in. */
#include <linux/etherdevice.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <net/checksum.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_pack.h>

#include "kernel/nic/qp.h"

#define NEXT_HEADER_BTH		0x1b

/* From the base transport header to the ICRC. */
static u32 transport_length(const struct spx_segment *segment)
{
	u32 immediate = segment->flags & SPX_MSG_IMMEDIATE ? sizeof(segment->immediate) : 0;

	return IB_BTH_BYTES + IB_DETH_BYTES + immediate + ALIGN(segment->length, sizeof(u32)) +
	       IB_ICRC_BYTES;
}

static void build_ipv4(struct iphdr *ip, const struct spx_segment *segment)
{
	ip->version = IPVERSION;
	ip->ihl = sizeof(*ip) / sizeof(u32);
	ip->tos = segment->from.tos;
	ip->tot_len = htons(sizeof(*ip) + IB_UDP_BYTES + transport_length(segment));
	ip->frag_off = htons(IP_DF);
	ip->ttl = segment->from.ttl;
	ip->protocol = IPPROTO_UDP;
	ip->saddr = htonl(segment->from.src.low);
	ip->daddr = htonl(segment->from.dst.low);
	ip_send_check(ip);
}

/* A GRH is laid out as an IPv6 header is. */
static void build_grh(struct ib_grh *grh, const struct spx_segment *segment, bool has_udp)
{
	ip6_flow_hdr((struct ipv6hdr *)grh, segment->from.tos, htonl(segment->from.flow_label));
	grh->paylen = htons((has_udp ? IB_UDP_BYTES : 0) + transport_length(segment));
	grh->next_hdr = has_udp ? IPPROTO_UDP : NEXT_HEADER_BTH;
	grh->hop_limit = has_udp ? segment->from.ttl : 1;
	spx_ip_store(grh->sgid.raw, segment->from.src);
	spx_ip_store(grh->dgid.raw, segment->from.dst);
}

/* A datagram's buffer starts with room for a GRH. An IPv4 header fills only its end. */
static enum rdma_network_type build_header(union rdma_network_hdr *header,
					   const struct spx_segment *segment)
{
	bool v2 = segment->from.ttl != SPX_IB_TTL_ROCE_V1;

	memset(header, 0, sizeof(*header));
	if (v2 && spx_ip_is4(segment->from.dst)) {
		build_ipv4(&header->roce4grh, segment);
		return RDMA_NETWORK_IPV4;
	}
	build_grh(&header->ibgrh, segment, v2);
	return v2 ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_ROCE_V1;
}

enum spx_status spx_ib_place_datagram(void *owner, const struct spx_segment *segment)
{
	union rdma_network_hdr header;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(header),
		.src_qp = segment->from.qpn,
		.wc_flags = IB_WC_GRH | IB_WC_WITH_SMAC | IB_WC_WITH_NETWORK_HDR_TYPE,
	};
	struct spx_ib_qp *qp = owner;
	struct spx_cursor to = spx_ib_receive_cursor(qp, 0);
	enum spx_copy_result result;

	if (segment->key != spx_ib_qkey(qp)) {
		WRITE_ONCE(qp->dev->qkey_violations, qp->dev->qkey_violations + 1);
		return SPX_REMOTE_INVALID;
	}
	if (!spx_ib_take_receive(qp))
		return spx_ib_not_ready(qp);
	if (sizeof(header) + segment->length > qp->receive.length)
		return spx_ib_refuse_message(qp, IB_WC_LOC_LEN_ERR);

	wc.network_hdr_type = build_header(&header, segment);
	result = spx_ib_copy_in(&to, &header, sizeof(header));
	if (result == SPX_COPIED)
		result = spx_ib_copy_in(&to, segment->bytes, segment->length);
	if (result == SPX_ABSENT)
		return SPX_PAGE_ABSENT;
	if (result != SPX_COPIED)
		return spx_ib_refuse_message(qp, IB_WC_LOC_PROT_ERR);

	spx_ib_count_message(qp->dev);
	u64_to_ether_addr(segment->src_mac, wc.smac);
	spx_ib_complete_message(qp, &wc, segment);
	return SPX_OK;
}

/*
 * The core counts attachments by group and LID, and expects as many detachments to
 * succeed. RoCE has no LIDs, so the same group under a second one is refused.
 */
static int change_group(struct ib_qp *ibqp, const union ib_gid *gid,
			int (*change)(struct spx_qp *qp, struct spx_ip group))
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);
	int err;

	spx_core_lock(qp->dev->core);
	err = change(qp->transport, spx_ip_load(gid->raw));
	spx_core_unlock(qp->dev->core);
	return err == -ENOENT || err == -EEXIST ? -EINVAL : err;
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return change_group(ibqp, gid, spx_qp_join);
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return change_group(ibqp, gid, spx_qp_leave);
}

const struct ib_device_ops spx_ib_multicast_ops = {
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
};
