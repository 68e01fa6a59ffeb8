/* SPDX-License-Identifier: GPL-2.0 */
/* A packet is a pooled descriptor: parsed headers, and a reference to its payload. */
#ifndef SPX_MODEL_PACKET_H
#define SPX_MODEL_PACKET_H

#include "kernel/model/buffer.h"
#include "kernel/model/random.h"
#include "kernel/model/rdma.h"

/* Bytes on the wire */
#define SPX_ETH_HEADER		14
#define SPX_TAG			4
#define SPX_FCS			4
#define SPX_MIN_FRAME		64
#define SPX_FRAME_GAP		20	/* with the preamble */
#define SPX_ROCE_FRAME		62	/* Ethernet, IPv4, UDP, BTH, ICRC and FCS */
#define SPX_IPV6_EXTRA		20
#define SPX_RETH		16
#define SPX_AETH		4
#define SPX_DETH		8
#define SPX_ATOMIC_ETH		28
#define SPX_ATOMIC_BYTES	8
#define SPX_IMMEDIATE		4
#define SPX_CNP_FRAME		78
#define SPX_GAP_NAK_FRAME	102
#define SPX_PROBE_FRAME		138
#define SPX_PROBE_REPLY_FRAME	118

#define SPX_NO_CLASS		SPX_CLASSES	/* a pause frame's */
#define SPX_PROTOCOL_UDP	17
#define SPX_ROCE_PORT		4791
#define SPX_FIRST_UDP_PORT	0xc000		/* of the dynamic ones, for a source */
#define SPX_DEFAULT_TTL		64
#define SPX_CONTROL_TOS		(48 << 2)	/* of CNPs and probe replies */

#define SPX_MAX_TAGS		2
#define SPX_VID			0xfff
#define SPX_PCP_SHIFT		13
#define SPX_BROADCAST_MAC	0xffffffffffffULL

#define SPX_ECN_MASK		3
#define SPX_ECN_ECT1		1
#define SPX_ECN_ECT0		2
#define SPX_ECN_CE		3

enum spx_packet_kind {
	SPX_PACKET_FREE,
	SPX_PACKET_PAUSE,
	SPX_PACKET_FRAME,	/* from Linux */
	SPX_PACKET_TUNNEL,	/* VXLAN's headers, around any other kind */
	SPX_PACKET_PROBE,
	SPX_PACKET_PROBE_REPLY,
	/* The rest are for a QP. */
	SPX_PACKET_REQUEST,
	SPX_PACKET_RESPONSE,	/* to a READ or an atomic */
	SPX_PACKET_UNRELIABLE,	/* UC */
	SPX_PACKET_DATAGRAM,
	SPX_PACKET_ACK,
	SPX_PACKET_GAP_NAK,	/* selective: these are missing */
	SPX_PACKET_SEQUENCE_NAK,	/* go back to this one */
	SPX_PACKET_RNR_NAK,
	SPX_PACKET_ERROR_NAK,
	SPX_PACKET_CNP,
};

#define SPX_PKT_ROUTABLE	BIT(0)	/* plain unicast IP */
#define SPX_PKT_FRAMED		BIT(1)	/* has @src_mac and @tags, not its sender's MAC */
#define SPX_PKT_SPRAYED		BIT(2)	/* may be routed adaptively, and reordered */
#define SPX_PKT_ACK_REQUEST	BIT(3)
#define SPX_PKT_BUILTIN		BIT(4)	/* of a job: no payload */
#define SPX_PKT_IPV6		BIT(5)
#define SPX_PKT_LOOPED		BIT(6)	/* stays in its NIC */
#define SPX_PKT_FOREIGN		BIT(7)	/* RoCE from beyond an uplink */
#define SPX_PKT_OWNS		BIT(8)	/* its @frame, @copy or @inner */
#define SPX_PKT_PLACED		BIT(9)	/* already in memory, out of order */
#define SPX_PKT_NOT_IP		BIT(10)	/* or not a sound header */
#define SPX_PKT_FLOODED		BIT(11)	/* a copy that a bridge or a mirror has just made */
#define SPX_PKT_SCOUT		BIT(12)	/* only asks the way: see scout.h */
/* What a tunnel takes from the packet that enters it */
#define SPX_PKT_INHERITED	(SPX_PKT_SPRAYED | SPX_PKT_FLOODED | SPX_PKT_SCOUT)

/* The headers of a frame or a tunnel, beyond those that every packet has. */
struct spx_parsed {
	u32 vni;
	u16 type;
	u16 src_port;
	u16 dst_port;
	u8 start;		/* in the frame: past the headers of a tunnel that it has left */
	u8 network;		/* in the frame: past the Ethernet header */
	u8 protocol;
	u8 code;		/* ARP's operation, or ICMP's type */
	u8 fragment;		/* as in acl.h */
	u8 defect;		/* enum spx_reason: why it is not routable */
	bool vxlan;
	bool from_outside;
};

struct spx_packet {
	/* A switch touches only the fields before @sent. */
	struct spx_packet *next;	/* in a queue, or on a cable */
	union {
		u64 time;		/* of its arrival at the node that has it */
		u64 next_at;		/* on a cable: of the arrival of @next */
	};
	struct spx_port *port;		/* where it arrived */
	u64 dst_mac : 48;
	u64 inner_vlan : 16;
	u32 dst;			/* as @src, the last 32 bits of an IPv6 address */
	u32 hash;			/* of the five-tuple; the low half is the source port */
	u16 length;			/* of the frame, with its FCS */
	u16 flags;
	u8 tos;
	u8 ttl;
	u8 kind;
	u8 class : 4;			/* its priority, in the node that has it */
	u8 plane : 4;			/* the sender's port; replies echo it */

	u64 sent;			/* in a probe's reply, the probe's */
	u32 src;
	u32 psn;
	u32 dst_qpn : 24;
	u32 op : 5;
	u32 tags : 2;
	u32 compact : 1;		/* it ends at SPX_COMPACT_PACKET */
	u32 src_qpn : 24;
	u32 message_flags : 8;
	u64 src_mac : 48;
	u64 vlan : 16;			/* the outer tag */
	union {
		struct {
			u32 key;
			u32 offset;
			u32 message_length;
			u32 payload;
			u64 address;	/* in an atomic's response, its result */
			u32 immediate;	/* in a response, the message sequence number */
			/* With @src_qpn, these name the memory to copy from. */
			u32 src_node;
			u32 generation;
			u32 request;
		} data;
		struct {
			u64 echo;	/* when the packet that it answers was sent */
			u32 msn;
			u16 round;	/* gap NAKs sent together share one */
			u8 status;
			u8 rnr_timer;
			u64 missing;	/* a bit for each PSN from @psn */
		} reply;
		struct {
			u64 through;	/* the path's bytes up to the probe */
			u32 peer;
			bool express;
		} probe;
		struct spx_parsed parsed;	/* only if spx_packet_is_parsed(): not compact */
		struct {
			u8 named;	/* the classes that a pause frame speaks of, */
			u8 paused;	/* and those of them that are to stop */
		};
	};

	/* Plain RC over IPv4 never touches the rest. */
	union {
		void *frame;
		void *copy;		/* of the payload */
		struct spx_packet *inner;
		u64 compare;
	};
	struct spx_ip src6;
	struct spx_ip dst6;
	u64 operand;
	u32 flow_label;
};

/*
 * Packets in flight are most of a large simulation. Over IPv4, probes, the data of
 * built-in flows and all replies but gap NAKs need only this much.
 */
#define SPX_COMPACT_PACKET	offsetof(struct spx_packet, data.address)

static_assert(SPX_COMPACT_PACKET == 96);
static_assert(offsetof(struct spx_packet, data.payload) < SPX_COMPACT_PACKET);
static_assert(offsetof(struct spx_packet, reply.rnr_timer) < SPX_COMPACT_PACKET);
static_assert(offsetof(struct spx_packet, probe.express) < SPX_COMPACT_PACKET);

static inline size_t spx_packet_size(const struct spx_packet *packet)
{
	return packet->compact ? SPX_COMPACT_PACKET : sizeof(*packet);
}

/* Copies the fields of any packet into one of full size. */
static inline void spx_packet_assign(struct spx_packet *to, const struct spx_packet *from)
{
	size_t size = spx_packet_size(from);

	memcpy(to, from, size);
	memset((u8 *)to + size, 0, sizeof(*to) - size);
	to->compact = false;
}

/* Takes NULL. */
static inline void spx_packet_prefetch(const struct spx_packet *packet, bool for_nic)
{
	spx_prefetch(packet, 0);
	spx_prefetch(packet, offsetof(struct spx_packet, sent) - 1);
	if (for_nic)
		spx_prefetch(packet, SPX_COMPACT_PACKET - 1);
}

struct spx_fifo {
	struct spx_packet *head;
	struct spx_packet *tail;
};

static inline void spx_fifo_push(struct spx_fifo *fifo, struct spx_packet *packet)
{
	packet->next = NULL;
	if (fifo->head)
		fifo->tail->next = packet;
	else
		fifo->head = packet;
	fifo->tail = packet;
}

static inline struct spx_packet *spx_fifo_pop(struct spx_fifo *fifo)
{
	struct spx_packet *packet = fifo->head;

	if (packet)
		fifo->head = packet->next;
	return packet;
}

static inline struct spx_ip spx_packet_src(const struct spx_packet *packet)
{
	return unlikely(packet->flags & SPX_PKT_IPV6) ? packet->src6 : spx_ip4(packet->src);
}

static inline struct spx_ip spx_packet_dst(const struct spx_packet *packet)
{
	return unlikely(packet->flags & SPX_PKT_IPV6) ? packet->dst6 : spx_ip4(packet->dst);
}

/* Adds to the flags. */
static inline void spx_packet_set_ips(struct spx_packet *packet, struct spx_ip src,
				      struct spx_ip dst)
{
	packet->src = src.low;
	packet->dst = dst.low;
	if (unlikely(!spx_ip_is4(dst))) {
		packet->flags |= SPX_PKT_IPV6;
		packet->src6 = src;
		packet->dst6 = dst;
	}
}

/* From what the frame's length would be over IPv4. */
static inline void spx_packet_set_length(struct spx_packet *packet, u32 length)
{
	packet->length = spx_max(length + (packet->flags & SPX_PKT_IPV6 ? SPX_IPV6_EXTRA : 0),
				 SPX_MIN_FRAME);
}

static inline bool spx_packet_is_parsed(const struct spx_packet *packet)
{
	return packet->kind == SPX_PACKET_FRAME || packet->kind == SPX_PACKET_TUNNEL;
}

static inline bool spx_packet_is_scout(const struct spx_packet *packet)
{
	return unlikely(packet->flags & SPX_PKT_SCOUT);
}

static inline const struct spx_packet *spx_packet_innermost(const struct spx_packet *packet)
{
	return packet->kind == SPX_PACKET_TUNNEL ? packet->inner : packet;
}

static inline unsigned int spx_packet_tags(const struct spx_packet *packet)
{
	return packet->flags & SPX_PKT_FRAMED ? packet->tags : 0;
}

/* 0 is the outer tag. */
static inline u16 spx_packet_tag(const struct spx_packet *packet, unsigned int index)
{
	return index ? packet->inner_vlan : packet->vlan;
}

/* For a packet that has no tag. */
static inline void spx_packet_set_src_mac(struct spx_packet *packet, u64 mac)
{
	packet->flags |= SPX_PKT_FRAMED;
	packet->src_mac = mac;
	packet->tags = 0;
}

static inline bool spx_mac_is_multicast(u64 mac)
{
	return mac & BIT_ULL(40);
}

static inline bool spx_op_fetches(unsigned int op)
{
	return op >= SPX_OP_READ;
}

static __always_inline u32 spx_cells(u64 bytes)
{
	return spx_div_up(bytes, SPX_CELL);
}

static inline u64 spx_ip_hash(struct spx_ip ip)
{
	return spx_mix2(ip.high, ip.low);
}

static inline u32 spx_flow_hash(struct spx_ip src, struct spx_ip dst, u8 protocol, u16 src_port,
				u16 dst_port)
{
	u64 ports = (u64)protocol << 32 | (u32)src_port << 16 | dst_port;

	return spx_mix2(spx_ip_hash(src) + ports, spx_ip_hash(dst)) << 16 | src_port;
}

struct spx_pool_block;

struct spx_pool {
	struct spx_packet *free[2];		/* by @compact, as are the blocks */
	struct spx_pool_block *blocks[2];
	u32 in_use;
};

bool spx_pool_grow(struct spx_fabric *fabric, bool compact);
void spx_pool_destroy(struct spx_fabric *fabric);
/* NULL if out of memory. */
struct spx_packet *spx_packet_copy(struct spx_fabric *fabric, const struct spx_packet *packet);
/* These two are for a framed packet. False if it has no room for another tag. */
bool spx_packet_push_tag(struct spx_packet *packet, u16 tag);
u16 spx_packet_pop_tag(struct spx_packet *packet);
void spx_packet_free_payload(struct spx_fabric *fabric, struct spx_packet *packet);
void spx_fifo_free(struct spx_fabric *fabric, struct spx_fifo *fifo);

#endif /* SPX_MODEL_PACKET_H */
