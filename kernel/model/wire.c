// SPDX-License-Identifier: GPL-2.0
/*
 * RoCEv2 and PFC on the wire. What is particular to spx stays decodable: a
 * sprayed packet sets a reserved bit of the BTH, a gap NAK is a sequence NAK
 * with a bitmap after it, and probes have manufacturer's opcodes.
 */
#include "kernel/model/qp.h"
#include "kernel/model/wire.h"

#define BTH		12
#define BTH_CONGESTION	4	/* the byte that the ICRC leaves out */
#define BTH_SOLICITED	0x80
#define BTH_BECN	0x40
#define BTH_ACK_REQUEST	0x80
#define BTH_SPRAYED	0x40
#define DEFAULT_PKEY	0xffff
#define PKEY_BASE	0x7fff
#define ICRC		4

#define TRANSPORT_UC	0x20
#define TRANSPORT_UD	0x60
#define TRANSPORT_MASK	0xe0

#define AETH_KIND	0x60
#define AETH_CODE	0x1f	/* in an ACK: no credits are counted */
#define AETH_RNR	0x20
#define AETH_NAK	0x60

#define FIRST		SPX_MSG_FIRST
#define LAST		SPX_MSG_LAST
#define ONLY		(FIRST | LAST)
#define IMM		SPX_MSG_IMMEDIATE
#define INV		SPX_MSG_INVALIDATE

struct opcode {
	u8 code;
	u8 kind;
	u8 op;
	u8 flags;
};

/* RC's, from which those of UC and UD differ in the top bits. */
static const struct opcode opcodes[] = {
	{ 0x00, SPX_PACKET_REQUEST, SPX_OP_SEND, FIRST },
	{ 0x01, SPX_PACKET_REQUEST, SPX_OP_SEND, 0 },
	{ 0x02, SPX_PACKET_REQUEST, SPX_OP_SEND, LAST },
	{ 0x03, SPX_PACKET_REQUEST, SPX_OP_SEND, LAST | IMM },
	{ 0x04, SPX_PACKET_REQUEST, SPX_OP_SEND, ONLY },
	{ 0x05, SPX_PACKET_REQUEST, SPX_OP_SEND, ONLY | IMM },
	{ 0x06, SPX_PACKET_REQUEST, SPX_OP_WRITE, FIRST },
	{ 0x07, SPX_PACKET_REQUEST, SPX_OP_WRITE, 0 },
	{ 0x08, SPX_PACKET_REQUEST, SPX_OP_WRITE, LAST },
	{ 0x09, SPX_PACKET_REQUEST, SPX_OP_WRITE, LAST | IMM },
	{ 0x0a, SPX_PACKET_REQUEST, SPX_OP_WRITE, ONLY },
	{ 0x0b, SPX_PACKET_REQUEST, SPX_OP_WRITE, ONLY | IMM },
	{ 0x0c, SPX_PACKET_REQUEST, SPX_OP_READ, ONLY },
	{ 0x0d, SPX_PACKET_RESPONSE, SPX_OP_READ, FIRST },
	{ 0x0e, SPX_PACKET_RESPONSE, SPX_OP_READ, 0 },
	{ 0x0f, SPX_PACKET_RESPONSE, SPX_OP_READ, LAST },
	{ 0x10, SPX_PACKET_RESPONSE, SPX_OP_READ, ONLY },
	{ 0x11, SPX_PACKET_ACK, 0, 0 },
	{ 0x12, SPX_PACKET_RESPONSE, SPX_OP_COMPARE_SWAP, ONLY },
	{ 0x12, SPX_PACKET_RESPONSE, SPX_OP_FETCH_ADD, ONLY },
	{ 0x13, SPX_PACKET_REQUEST, SPX_OP_COMPARE_SWAP, ONLY },
	{ 0x14, SPX_PACKET_REQUEST, SPX_OP_FETCH_ADD, ONLY },
	{ 0x16, SPX_PACKET_REQUEST, SPX_OP_SEND, LAST | INV },
	{ 0x17, SPX_PACKET_REQUEST, SPX_OP_SEND, ONLY | INV },
	{ 0x81, SPX_PACKET_CNP, 0, 0 },
	{ 0xc0, SPX_PACKET_PROBE, 0, 0 },
	{ 0xc1, SPX_PACKET_PROBE_REPLY, 0, 0 },
};

/* By the code of a NAK, from 1. */
static const u8 nak_statuses[] = { SPX_REMOTE_INVALID, SPX_REMOTE_ACCESS, SPX_REMOTE_OPERATION };

/* Each header is written once, for both directions: a field moves one way or the other. */
struct codec {
	u8 *at;
	bool decoding;
};

static u64 field(struct codec *codec, unsigned int bytes, u64 value)
{
	if (codec->decoding)
		value = spx_load(codec->at, bytes);
	else
		spx_store(codec->at, bytes, value);
	codec->at += bytes;
	return value;
}

static bool has_payload(const struct spx_packet *packet)
{
	if (packet->kind < SPX_PACKET_REQUEST || packet->kind > SPX_PACKET_DATAGRAM)
		return false;
	return packet->op < SPX_OP_READ ||
	       (packet->op == SPX_OP_READ && packet->kind == SPX_PACKET_RESPONSE);
}

static void code_request(struct codec *codec, struct spx_packet *packet)
{
	bool atomic = packet->op > SPX_OP_READ;

	if (packet->kind == SPX_PACKET_DATAGRAM) {
		packet->data.key = field(codec, 4, packet->data.key);
		packet->src_qpn = field(codec, 4, packet->src_qpn);
	} else if (packet->op != SPX_OP_SEND && (packet->message_flags & FIRST)) {
		packet->data.address = field(codec, 8, packet->data.address);
		packet->data.key = field(codec, 4, packet->data.key);
		packet->data.message_length = atomic ? SPX_ATOMIC_BYTES :
					      field(codec, 4, packet->data.message_length);
	}
	if (atomic) {
		packet->operand = field(codec, 8, packet->operand);
		packet->compare = field(codec, 8, packet->compare);
	} else if (packet->message_flags & INV) {
		packet->data.immediate = field(codec, 4, packet->data.immediate);
	} else if (packet->message_flags & IMM) {
		u8 *bytes = (u8 *)&packet->data.immediate;

		spx_store(bytes, 4, field(codec, 4, spx_load(bytes, 4)));
	}
}

static void code_response(struct codec *codec, struct spx_packet *packet)
{
	if (packet->message_flags & ONLY) {
		field(codec, 1, AETH_CODE);
		field(codec, 3, packet->data.immediate);
	}
	if (packet->op != SPX_OP_READ) {
		packet->data.address = field(codec, 8, packet->data.address);
		packet->data.payload = SPX_ATOMIC_BYTES;
	}
}

/* Over the IP packet up to @end, with ones for what a router may change. */
static u32 icrc(const u8 *ip, unsigned int ip_header, const u8 *end)
{
	u8 head[8 + IP6_HEADER + UDP_HEADER + BTH], *masked = head + 8;
	unsigned int length = ip_header + UDP_HEADER + BTH;

	memset(head, 0xff, 8);
	memcpy(masked, ip, length);
	if (ip_header == IP6_HEADER) {
		spx_store(masked, 4, 0x6fffffff);
		masked[IP6_HOP_LIMIT] = 0xff;
	} else {
		masked[IP4_TOS] = 0xff;
		masked[IP4_TTL] = 0xff;
		spx_store(masked + IP4_CHECKSUM, 2, 0xffff);
	}
	spx_store(masked + ip_header + UDP_CHECKSUM, 2, 0xffff);
	masked[ip_header + UDP_HEADER + BTH_CONGESTION] = 0xff;
	return __builtin_bswap32(spx_crc32(spx_crc32(0, head, 8 + length), ip + length,
					   end - ip - length));
}

static u8 opcode_of(const struct spx_packet *packet)
{
	struct opcode wanted = { 0, packet->kind, 0, 0 };
	const struct opcode *opcode = opcodes;

	if (packet->kind >= SPX_PACKET_ACK && packet->kind <= SPX_PACKET_ERROR_NAK) {
		wanted.kind = SPX_PACKET_ACK;
	} else if (packet->kind >= SPX_PACKET_REQUEST && packet->kind <= SPX_PACKET_DATAGRAM) {
		wanted.op = packet->op;
		wanted.flags = packet->message_flags & (ONLY | IMM | INV);
		if (packet->kind > SPX_PACKET_RESPONSE) {
			wanted.code = packet->kind == SPX_PACKET_DATAGRAM ? TRANSPORT_UD :
									    TRANSPORT_UC;
			wanted.kind = SPX_PACKET_REQUEST;
		}
	}
	while (opcode < &opcodes[ARRAY_SIZE(opcodes) - 1] &&
	       (opcode->kind != wanted.kind || opcode->op != wanted.op ||
		opcode->flags != wanted.flags))
		opcode++;
	return wanted.code | opcode->code;
}

static u8 syndrome_of(const struct spx_packet *packet)
{
	unsigned int code = ARRAY_SIZE(nak_statuses);

	if (packet->kind == SPX_PACKET_ACK)
		return AETH_CODE;
	if (packet->kind == SPX_PACKET_RNR_NAK)
		return AETH_RNR | (packet->reply.rnr_timer & AETH_CODE);
	while (code && (packet->kind != SPX_PACKET_ERROR_NAK ||
			nak_statuses[code - 1] != packet->reply.status))
		code--;
	return AETH_NAK | code;
}

/* From the BTH up to the payload. */
static void encode_transport(struct codec *codec, struct spx_packet *packet)
{
	bool data = packet->kind >= SPX_PACKET_REQUEST && packet->kind <= SPX_PACKET_DATAGRAM;
	bool numbered = packet->kind >= SPX_PACKET_REQUEST && packet->kind != SPX_PACKET_CNP;

	field(codec, 1, opcode_of(packet));
	field(codec, 1, (data && (packet->message_flags & SPX_MSG_SOLICITED) ? BTH_SOLICITED : 0) |
			(has_payload(packet) ? -packet->data.payload % 4 << 4 : 0));
	field(codec, 2, DEFAULT_PKEY);
	field(codec, 1, packet->kind == SPX_PACKET_CNP ? BTH_BECN : 0);
	field(codec, 3, packet->dst_qpn);
	field(codec, 1, (packet->flags & SPX_PKT_ACK_REQUEST ? BTH_ACK_REQUEST : 0) |
			(packet->flags & SPX_PKT_SPRAYED ? BTH_SPRAYED : 0));
	/* An ACK names the last packet that arrived, and a NAK the next. */
	field(codec, 3, numbered ? packet->psn - (packet->kind == SPX_PACKET_ACK) : 0);

	if (packet->kind == SPX_PACKET_RESPONSE) {
		code_response(codec, packet);
	} else if (data) {
		code_request(codec, packet);
	} else if (numbered) {
		field(codec, 1, syndrome_of(packet));
		field(codec, 3, packet->reply.msn);
		if (packet->kind == SPX_PACKET_GAP_NAK)
			field(codec, 8, packet->reply.missing);
	}
}

static void encode_pause(u8 *frame, const struct spx_packet *packet)
{
	u8 *control = frame + SPX_ETH_HEADER;

	spx_store(frame, 6, PFC_MAC);
	spx_store(frame + ETH_TYPE, 2, ETH_TYPE_CONTROL);
	spx_store(control, 2, PFC_OPCODE);
	spx_store(control + PFC_CLASSES, 2, packet->named);
	for (unsigned int class = 0; class < SPX_CLASSES; class++)
		if (packet->paused & BIT(class))
			spx_store(control + PFC_TIMES + 2 * class, 2, 0xffff);
}

/* Returns false as spx_wire_encode() does. */
static bool encode_roce(struct spx_fabric *fabric, const struct spx_packet *packet, u8 *ip,
			u8 *frame_end)
{
	struct codec codec = { ip + spx_packet_ip_header(packet) + UDP_HEADER, false };
	u8 *end = frame_end - ICRC;
	struct spx_packet fields;
	bool intact = true;

	spx_packet_assign(&fields, packet);
	encode_transport(&codec, &fields);
	if (has_payload(packet)) {
		intact = spx_payload_read(fabric, packet, codec.at);
		/* Ethernet's padding of an empty packet comes after the ICRC. */
		end = codec.at + packet->data.payload + -packet->data.payload % 4;
	}
	spx_put_udp(ip, packet, SPX_ROCE_PORT, end + ICRC - ip);
	spx_store(end, ICRC, icrc(ip, spx_packet_ip_header(packet), end));
	return intact;
}

/* Writes all but the RoCE in a packet, and returns where that goes; or NULL if it has none. */
static u8 *encode_around_roce(struct spx_fabric *fabric, const struct spx_packet *packet,
			      const struct spx_port *from, const struct spx_port *to,
			      unsigned int *length)
{
	const struct spx_packet *inner = spx_packet_innermost(packet);
	u8 *frame = fabric->wire, *ip;

	if (inner->kind == SPX_PACKET_FRAME) {
		*length = spx_frame_read(fabric, packet, from);
		return NULL;
	}
	*length = packet->length - SPX_FCS;
	memset(frame, 0, *length);
	if (packet->kind == SPX_PACKET_PAUSE) {
		spx_store(frame + ETH_SRC, 6, from ? from->mac : 0);
		encode_pause(frame, packet);
		return NULL;
	}

	ip = spx_put_ethernet(frame, packet, from, to);
	if (inner != packet) {
		spx_put_vxlan(ip, packet, frame + *length - ip - VXLAN_HEADERS);
		ip = spx_put_ethernet(ip + VXLAN_HEADERS, inner, NULL, NULL);
	}
	return ip;
}

bool spx_wire_encode(struct spx_fabric *fabric, const struct spx_packet *packet,
		     const struct spx_port *from, const struct spx_port *to, unsigned int *length)
{
	u8 *ip = encode_around_roce(fabric, packet, from, to, length);

	return !ip || encode_roce(fabric, spx_packet_innermost(packet), ip, fabric->wire + *length);
}

unsigned int spx_wire_headers(const struct spx_port *port, const struct spx_packet *packet,
			      u8 *head, unsigned int size)
{
	const struct spx_port *from = packet->port == port ? port->peer : port;
	struct spx_fabric *fabric = port->node->fabric;
	struct spx_packet inner;
	unsigned int length;
	u8 *ip;

	spx_packet_assign(&inner, spx_packet_innermost(packet));
	if (inner.kind == SPX_PACKET_FRAME && !(inner.flags & SPX_PKT_OWNS))
		return 0;
	ip = encode_around_roce(fabric, packet, from, from == port ? port->peer : port, &length);
	if (ip) {
		struct codec codec = { ip + spx_packet_ip_header(&inner) + UDP_HEADER, false };

		encode_transport(&codec, &inner);
		spx_put_udp(ip, &inner, SPX_ROCE_PORT, fabric->wire + length - ip);
		length = codec.at - fabric->wire;
	}
	length = spx_min(length, size);
	memcpy(head, fabric->wire, length);
	return length;
}

static bool decode_opcode(struct spx_packet *packet, u8 code)
{
	unsigned int transport = code & TRANSPORT_MASK;
	const struct opcode *opcode = opcodes;

	if (transport != TRANSPORT_UC && transport != TRANSPORT_UD)
		transport = 0;
	while (opcode->code != code - transport)
		if (++opcode == &opcodes[ARRAY_SIZE(opcodes)])
			return false;
	packet->kind = opcode->kind;
	packet->op = opcode->op;
	packet->message_flags = opcode->flags;
	if (!transport)
		return opcode->kind >= SPX_PACKET_REQUEST;

	packet->kind = transport == TRANSPORT_UD ? SPX_PACKET_DATAGRAM : SPX_PACKET_UNRELIABLE;
	if (opcode->kind != SPX_PACKET_REQUEST || spx_op_fetches(opcode->op) ||
	    (opcode->flags & INV))
		return false;
	return transport == TRANSPORT_UC ||
	       (opcode->op == SPX_OP_SEND && (opcode->flags & ONLY) == ONLY);
}

static bool decode_syndrome(struct spx_packet *packet, u8 syndrome)
{
	unsigned int code = syndrome & AETH_CODE;

	if (!(syndrome & AETH_KIND)) {
		packet->psn++;
	} else if ((syndrome & AETH_KIND) == AETH_RNR) {
		packet->kind = SPX_PACKET_RNR_NAK;
		packet->reply.rnr_timer = code;
	} else if ((syndrome & AETH_KIND) == AETH_NAK && !code) {
		packet->kind = SPX_PACKET_SEQUENCE_NAK;
	} else if ((syndrome & AETH_KIND) == AETH_NAK && code <= ARRAY_SIZE(nak_statuses)) {
		packet->kind = SPX_PACKET_ERROR_NAK;
		packet->reply.status = nak_statuses[code - 1];
	} else {
		return false;
	}
	return true;
}

/* Headers may be read past @end, where the buffer goes on, and are then refused. */
static int decode_transport(struct spx_fabric *fabric, struct spx_packet *packet, u8 *bth,
			    const u8 *end)
{
	struct codec codec = { bth + BTH, true };
	unsigned int pad = bth[1] >> 4 & 3;

	if (!decode_opcode(packet, bth[0]) || (bth[1] & 0xf) ||
	    (spx_load(bth + 2, 2) & PKEY_BASE) != PKEY_BASE)
		return -EPROTO;
	packet->message_flags |= bth[1] & BTH_SOLICITED ? SPX_MSG_SOLICITED : 0;
	packet->dst_qpn = spx_load(bth + 5, 3);
	packet->flags |= bth[8] & BTH_ACK_REQUEST ? SPX_PKT_ACK_REQUEST : 0;
	packet->psn = spx_load(bth + 9, 3);

	if (packet->kind == SPX_PACKET_RESPONSE)
		code_response(&codec, packet);
	else if (packet->kind <= SPX_PACKET_DATAGRAM)
		code_request(&codec, packet);
	else if (packet->kind == SPX_PACKET_ACK &&
		 !decode_syndrome(packet, field(&codec, 4, 0) >> 24))
		return -EPROTO;
	if (codec.at + pad > end)
		return -EPROTO;
	if (!has_payload(packet) || codec.at + pad == end)
		return 0;

	packet->data.payload = end - pad - codec.at;
	if (packet->kind == SPX_PACKET_DATAGRAM)
		packet->data.message_length = packet->data.payload;
	packet->copy = fabric->ops->alloc_bytes(packet->data.payload);
	if (!packet->copy)
		return -ENOMEM;
	packet->flags |= SPX_PKT_OWNS;
	memcpy(packet->copy, codec.at, packet->data.payload);
	return 0;
}

int spx_wire_decode(struct spx_fabric *fabric, struct spx_packet *packet)
{
	u8 *ip = fabric->wire + SPX_ETH_HEADER + SPX_TAG * spx_packet_tags(packet);
	u8 *udp = ip + spx_packet_ip_header(packet);
	unsigned int length = spx_frame_read(fabric, packet, NULL);
	unsigned int udp_length = spx_load(udp + UDP_LENGTH, 2);
	const u8 *end;

	if (udp_length < UDP_HEADER + BTH + ICRC || udp - fabric->wire + udp_length > length)
		return -EPROTO;
	end = udp + udp_length - ICRC;
	if (spx_load(end, ICRC) != icrc(ip, spx_packet_ip_header(packet), end))
		return -EBADMSG;
	spx_packet_free_payload(fabric, packet);
	memset(&packet->data, 0, sizeof(packet->data));
	return decode_transport(fabric, packet, udp + UDP_HEADER, end);
}
