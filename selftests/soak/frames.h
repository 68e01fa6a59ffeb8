/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Frames from a careless neighbour. Each header is mostly right and aimed at something
 * that exists, so that the wrong ones get far. Nothing here is the model's own code.
 */
#ifndef SPX_SELFTESTS_FRAMES_H
#define SPX_SELFTESTS_FRAMES_H

#include <linux/if_ether.h>
#include <netinet/in.h>

#include "selftests/soak/dice.h"

#define FRAME_ROOM	16384
#define ROCE_PORT	4791
#define VXLAN_PORT	4789
#define FAR_MAC		0x020000fa0000ULL

enum aimed_qp {
	AIMED_RC,
	AIMED_UC,
	AIMED_UD,
	AIMED_BYSTANDER,	/* RC, connected inside the fabric */
	AIMED_QPS
};

struct aim {
	u64 router_mac;
	struct spx_ip far[2];		/* IPv4's and IPv6's */
	struct spx_ip host[2];
	u32 vtep;
	u32 vni;
	u16 vid;
	u32 qpns[AIMED_QPS];
	u32 first_psn;			/* of all QPs, in both directions */
	u32 mtu;
	u32 qkey;
	u32 rkey;
	u64 address;			/* of what @rkey grants */
	u32 length;
	u32 sent[AIMED_QPS];		/* requests so far; the caller resets this with the QPs */
};

struct frame {
	struct dice *dice;
	struct aim *aim;
	unsigned int length;
	u8 bytes[FRAME_ROOM];
};

static inline void put(struct frame *frame, unsigned int size, u64 value)
{
	spx_store(frame->bytes + frame->length, size, value);
	frame->length += size;
}

static inline void put_mostly(struct frame *frame, unsigned int size, u64 value)
{
	if (one_in(frame->dice, 64))
		value = one_in(frame->dice, 2) ? roll_extreme(frame->dice) :
						 roll_bytes(frame->dice, size);
	put(frame, size, value);
}

static inline void put_filler(struct frame *frame, unsigned int size)
{
	memset(frame->bytes + frame->length, 0xa5, size);
	frame->length += size;
}

static inline void put_noise(struct frame *frame, unsigned int size)
{
	while (size--)
		put(frame, 1, roll_bytes(frame->dice, 1));
}

/* For a length that is known only once what follows has been put */
static inline void patch_length(struct frame *frame, unsigned int at, unsigned int from)
{
	unsigned int end = frame->length;

	frame->length = at;
	put_mostly(frame, 2, end - from);
	frame->length = end;
}

static inline u32 roll_payload(struct frame *frame, bool last)
{
	if (one_in(frame->dice, 32))
		return roll_magnitude(frame->dice, ETH_DATA_LEN * 7);
	return last ? roll(frame->dice, frame->aim->mtu + 1) : frame->aim->mtu;
}

#define OPCODES(first, last)	(BIT((last) + 1) - BIT(first))
#define WITH_RETH		(BIT(0x06) | OPCODES(0x0a, 0x0c))
#define WITH_AETH		(BIT(0x0d) | OPCODES(0x0f, 0x12))
#define WITH_ATOMIC		OPCODES(0x13, 0x14)
#define WITH_IMMEDIATE		(BIT(0x03) | BIT(0x05) | BIT(0x09) | BIT(0x0b))
#define WITH_INVALIDATE		OPCODES(0x16, 0x17)
#define WITHOUT_PAYLOAD		(BIT(0x0c) | OPCODES(0x11, 0x15))
#define NOT_LAST		(OPCODES(0x00, 0x01) | OPCODES(0x06, 0x07) | OPCODES(0x0d, 0x0e))
#define RESPONSES		OPCODES(0x0d, 0x12)

static inline void put_extended_headers(struct frame *frame, u64 op, u32 payload)
{
	const struct aim *aim = frame->aim;
	struct dice *dice = frame->dice;

	if (op & (WITH_RETH | WITH_ATOMIC)) {
		/* Often across either end of the region */
		u64 offset = roll_magnitude(dice, aim->length) & (op & WITH_ATOMIC ? ~7 : ~0);

		put_mostly(frame, 8, aim->address - 8 + (one_in(dice, 2) ? offset :
									   aim->length - offset));
		put_mostly(frame, 4, aim->rkey);
	}
	if (op & WITH_RETH)
		put_mostly(frame, 4, op & (NOT_LAST | WITHOUT_PAYLOAD) ? roll(dice, 3 * aim->mtu) :
									 payload);
	if (op & WITH_AETH) {
		put(frame, 1, one_in(dice, 4) ? roll_bytes(dice, 1) : 0);
		put_mostly(frame, 3, 0);
	}
	if (op & (WITH_IMMEDIATE | WITH_INVALIDATE))
		put_mostly(frame, 4, 0);
	put_filler(frame, op & WITH_ATOMIC ? 16 : op & BIT(0x12) ? 8 : 0);
}

/* Up to the ICRC, for which it leaves room */
static inline void put_roce(struct frame *frame)
{
	static const u8 transports[AIMED_QPS] = { [AIMED_UC] = 0x20, [AIMED_UD] = 0x60 };
	struct dice *dice = frame->dice;
	struct aim *aim = frame->aim;
	enum aimed_qp qp = roll(dice, AIMED_QPS + 2) % AIMED_QPS;
	unsigned int code = qp == AIMED_UD ? 4 + roll(dice, 2) : roll(dice, 0x18);
	u64 op = BIT(code);
	u32 payload = op & WITHOUT_PAYLOAD ? 0 : roll_payload(frame, !(op & NOT_LAST));
	bool cnp = one_in(dice, 16);

	put_mostly(frame, 1, cnp ? 0x81 : transports[qp] | code);
	put_mostly(frame, 1, -payload % 4 << 4);
	put_mostly(frame, 2, 0xffff);
	put_mostly(frame, 1, 0);
	put_mostly(frame, 3, aim->qpns[qp]);
	put(frame, 1, roll(dice, 4) << 6);
	if (op & RESPONSES || one_in(dice, 4))
		put_mostly(frame, 3, aim->first_psn + roll_magnitude(dice, 12));
	else
		put_mostly(frame, 3, aim->first_psn + aim->sent[qp]++);

	if (qp == AIMED_UD) {
		put_mostly(frame, 4, aim->qkey);
		put_mostly(frame, 4, 2);
	}
	put_extended_headers(frame, op, payload);
	put_filler(frame, payload + -payload % 4 + 4);
}

/* The last four bytes become the ICRC of the packet whose headers are at @ip and @udp. */
static inline void seal_roce(struct frame *frame, unsigned int ip, unsigned int udp, bool ipv6)
{
	static u8 masked[8 + FRAME_ROOM];
	unsigned int length = frame->length - 4 - ip;
	u8 *header = masked + 8;

	memset(masked, 0xff, 8);
	memcpy(header, frame->bytes + ip, length);
	if (ipv6) {
		spx_store(header, 4, 0x6fffffff);
		header[7] = 0xff;
	} else {
		header[1] = 0xff;
		header[8] = 0xff;
		spx_store(header + 10, 2, 0xffff);
	}
	spx_store(header + udp - ip + 6, 2, 0xffff);
	header[udp - ip + 12] = 0xff;
	frame->length -= 4;
	put_mostly(frame, 4, __builtin_bswap32(crc32(0, masked, 8 + length)));
}

static inline void seal_ipv4(u8 *ip)
{
	u32 sum = 0;

	for (unsigned int i = 0; i < (ip[0] & 0xf) * 4; i += 2)
		sum += spx_load(ip + i, 2);
	sum = (sum & 0xffff) + (sum >> 16);
	spx_store(ip + 10, 2, ~(sum + (sum >> 16)));
}

static inline void put_ipv4(struct frame *frame, u8 protocol, u32 dst)
{
	unsigned int options = one_in(frame->dice, 32) ? roll(frame->dice, 11) : 0;

	put_mostly(frame, 1, 0x45 + options);
	put_noise(frame, 1);
	put(frame, 4, 0);
	put_mostly(frame, 2, 0x4000);
	put_mostly(frame, 1, 64);
	put_mostly(frame, 1, protocol);
	put(frame, 2, 0);
	put_mostly(frame, 4, frame->aim->far[0].low);
	put_mostly(frame, 4, dst);
	put_noise(frame, 4 * options);
}

static inline void put_ipv6(struct frame *frame, u8 protocol)
{
	static const u8 extensions[] = {
		IPPROTO_HOPOPTS, IPPROTO_ROUTING, IPPROTO_FRAGMENT, IPPROTO_DSTOPTS,
	};
	struct dice *dice = frame->dice;
	unsigned int next = frame->length + 6;

	put_mostly(frame, 4, 6U << 28 | roll_bytes(dice, 1) << 20);
	put(frame, 3, 0);
	put_mostly(frame, 1, 64);
	put_mostly(frame, 8, frame->aim->far[1].high);
	put_mostly(frame, 8, frame->aim->far[1].low);
	put_mostly(frame, 8, frame->aim->host[1].high);
	put_mostly(frame, 8, frame->aim->host[1].low);
	for (unsigned int count = one_in(dice, 8) ? roll_magnitude(dice, 12) : 0; count; count--) {
		frame->bytes[next] = extensions[roll(dice, ARRAY_SIZE(extensions))];
		next = frame->length;
		put_mostly(frame, 2, 0);
		put_mostly(frame, 6, 0);
	}
	frame->bytes[next] = protocol;
}

static inline void put_ethernet(struct frame *frame, unsigned int depth);

/* Returns whether it is RoCE. */
static inline bool put_udp(struct frame *frame, bool tunnel, unsigned int depth)
{
	unsigned int udp = frame->length;

	put_mostly(frame, 2, 0xc000);
	put_mostly(frame, 2, tunnel ? VXLAN_PORT : ROCE_PORT);
	put(frame, 4, 0);
	if (tunnel) {
		put_mostly(frame, 4, 0x08000000);
		put_mostly(frame, 4, frame->aim->vni << 8);
		put_ethernet(frame, depth + 1);
	} else {
		put_roce(frame);
	}
	patch_length(frame, udp + 4, udp);
	return !tunnel;
}

static inline void put_ip(struct frame *frame, bool ipv6, unsigned int depth)
{
	static const u8 others[] = { IPPROTO_TCP, IPPROTO_ICMP, IPPROTO_ICMPV6 };
	struct dice *dice = frame->dice;
	u8 protocol = one_in(dice, 8) ? others[roll(dice, ARRAY_SIZE(others))] : IPPROTO_UDP;
	bool tunnel = depth < 2 && one_in(dice, 6), roce = false;
	unsigned int ip = frame->length, transport;

	if (ipv6)
		put_ipv6(frame, protocol);
	else
		put_ipv4(frame, protocol, tunnel ? frame->aim->vtep : frame->aim->host[0].low);
	transport = frame->length;
	if (protocol == IPPROTO_UDP) {
		roce = put_udp(frame, tunnel, depth);
	} else {
		put_noise(frame, roll(dice, 5));
		put_filler(frame, roll_payload(frame, true));
	}

	patch_length(frame, ip + (ipv6 ? 4 : 2), ipv6 ? ip + 40 : ip);
	if (!ipv6 && !one_in(dice, 64))
		seal_ipv4(frame->bytes + ip);
	if (roce)
		seal_roce(frame, ip, transport, ipv6);
}

static inline void put_pause(struct frame *frame)
{
	put_mostly(frame, 2, 0x0101);
	put_mostly(frame, 2, roll_bytes(frame->dice, 1));
	for (unsigned int priority = 0; priority < 8; priority++)
		put(frame, 2, roll_extreme(frame->dice));
	put_filler(frame, 26);
}

static inline void put_ethernet(struct frame *frame, unsigned int depth)
{
	static const u64 others[] = { ~0ULL, 0x0180c2000001, 0x333300000001, FAR_MAC + 1, 0 };
	struct dice *dice = frame->dice;

	put(frame, 6, one_in(dice, 8) ? others[roll(dice, ARRAY_SIZE(others))] :
					frame->aim->router_mac);
	put_mostly(frame, 6, FAR_MAC + one_in(dice, 8));
	for (unsigned int tags = one_in(dice, 6) ? 1 + roll_magnitude(dice, 3) : 0; tags; tags--) {
		put(frame, 2, one_in(dice, 8) ? ETH_P_8021AD : ETH_P_8021Q);
		put_mostly(frame, 2, roll(dice, 8) << 13 | frame->aim->vid);
	}

	switch (roll(dice, 16)) {
	case 0 ... 10:
		put_mostly(frame, 2, ETH_P_IP);
		put_ip(frame, false, depth);
		break;
	case 11 ... 13:
		put_mostly(frame, 2, ETH_P_IPV6);
		put_ip(frame, true, depth);
		break;
	case 14:
		put(frame, 2, ETH_P_PAUSE);
		put_pause(frame);
		break;
	default:
		put_mostly(frame, 2, ETH_P_ARP);
		put_mostly(frame, 7, 0x00010800060400);
		put_noise(frame, roll(dice, 22));
	}
}

/* Besides what its headers have wrong, it may be cut short or have a bit flipped. */
static inline void make_frame(struct frame *frame)
{
	struct dice *dice = frame->dice;
	unsigned int bit;

	frame->length = 0;
	put_ethernet(frame, 0);
	if (one_in(dice, 16)) {
		bit = roll_magnitude(dice, frame->length * 8 - 1);
		frame->bytes[bit / 8] ^= BIT(bit % 8);
	}
	if (one_in(dice, 16))
		frame->length = roll(dice, spx_min(frame->length, 160));
}

#endif /* SPX_SELFTESTS_FRAMES_H */
