// SPDX-License-Identifier: GPL-2.0
/* Frames of RoCEv2 with a right ICRC and any other content, as an uplink may bring them. */
#include "kernel/model/wire.h"
#include "selftests/unit/model_rig.h"

#define MTU		256
#define READ_LENGTH	1000
#define UDP		(SPX_ETH_HEADER + IP4_HEADER)
#define BTH		(UDP + 8)
#define PEER		0x0a630001

static struct rig rig;
static struct spx_qp *qps[3];
static u64 dice, placed[SPX_OP_FETCH_ADD + 1];

/* What the driver relies on to stay inside its buffers. */
static enum spx_status place(void *owner, const struct spx_segment *segment)
{
	static u8 memory[SPX_MAX_FRAME];

	assert_null(segment->source);
	assert_true((u64)segment->offset + segment->length <= segment->message_length);
	assert_true(segment->message_length <= SPX_MAX_MESSAGE);
	assert_true(!(segment->flags & SPX_MSG_FIRST) || !segment->offset);
	if (spx_op_fetches(segment->op))
		assert_int_equal(segment->message_length,
				 segment->op == SPX_OP_READ ? READ_LENGTH : 8);
	memcpy(memory, segment->bytes, segment->length);
	placed[segment->op]++;
	return rig_below(&dice, 20) ? SPX_OK : SPX_SOURCE_GONE;
}

static enum spx_status check_read(void *owner, u32 key, u64 address, u32 length)
{
	return length < 10000 ? SPX_OK : SPX_REMOTE_ACCESS;
}

static enum spx_status atomic(void *owner, const struct spx_request *request, u64 *original)
{
	*original = request->operand;
	return SPX_OK;
}

static void complete(void *owner, u32 request, enum spx_status status)
{
}

static void failed(void *owner, enum spx_status status, bool responder)
{
}

static const struct spx_qp_ops ops = {
	.place = place, .check_read = check_read, .atomic = atomic, .complete = complete,
	.failed = failed,
};

static void keep_busy(struct spx_qp *qp)
{
	struct spx_qp_path path = {
		.av = { spx_ip4(rig_address(&rig, 0)), spx_ip4(PEER), .where = SPX_BEYOND_UPLINK },
		.mtu = MTU,
		.psn = 0xfffff0,
	};
	struct spx_request request = { .op = SPX_OP_READ + rig_below(&dice, 3), .length = 8 };

	if (qp->state != SPX_QP_SENDING) {
		spx_qp_reset(qp);
		assert_int_equal(spx_qp_connect(qp, &path), 0);
		spx_qp_set_limits(qp, &(struct spx_qp_limits){ .reads = 2, .rnr_retries = 1 });
		spx_qp_start(qp, path.psn);
	}
	if (request.op == SPX_OP_READ)
		request.length = READ_LENGTH;
	if (qp->type == SPX_QP_RC && qp->requester.posted - qp->requester.completed < 4)
		spx_qp_post(qp, &request, NULL);
}

static void seal(u8 *frame, unsigned int length)
{
	u8 masked[8 + 1024], *ip = masked + 8;
	unsigned int covered = length - SPX_ETH_HEADER - 4;

	memset(masked, 0xff, 8);
	memcpy(ip, frame + SPX_ETH_HEADER, covered);
	ip[IP4_TOS] = 0xff;
	ip[IP4_TTL] = 0xff;
	memset(ip + IP4_CHECKSUM, 0xff, 2);
	memset(ip + IP4_HEADER + 6, 0xff, 2);
	ip[IP4_HEADER + 8 + 4] = 0xff;
	spx_store(frame + length - 4, 4, __builtin_bswap32(crc32(0, masked, 8 + covered)));
}

/* Likely enough to be right that it gets deep into the transport. */
static struct rig_frame *any_frame(const struct spx_qp *qp)
{
	static const u8 transports[] = { 0x00, 0x20, 0x60 };
	unsigned int headers = 4 * rig_below(&dice, 8);
	unsigned int body = rig_below(&dice, 2) ? MTU : rig_below(&dice, 3) ? READ_LENGTH % MTU :
			    rig_below(&dice, 2) * rig_below(&dice, 2 * MTU);
	unsigned int length = BTH + 12 + headers + body + 4;
	struct rig_frame *frame = rig_ops.alloc(sizeof(*frame) + length);
	u8 *bytes = frame->bytes, *ip = bytes + SPX_ETH_HEADER;
	u8 opcode = rig_below(&dice, 50) ? transports[qp->type] | rig_below(&dice, 24) :
					   rig_below(&dice, 256);
	u32 psn = opcode >= 0x0d && opcode <= 0x12 ? qp->requester.oldest : qp->responder.expected;

	frame->length = length;
	for (unsigned int i = BTH + 12; i < length; i++)
		bytes[i] = rig_below(&dice, 8) ? 0 : rig_below(&dice, 4 << 6 * (i % 3 == 0));
	spx_store(bytes, 6, 2);
	spx_store(bytes + ETH_TYPE, 2, ETH_TYPE_IPV4);
	ip[0] = IP4_PLAIN;
	ip[IP4_TOS] = rig_below(&dice, 256);
	ip[IP4_TTL] = 9;
	ip[IP4_PROTOCOL] = SPX_PROTOCOL_UDP;
	spx_store(ip + IP4_LENGTH, 2, length - SPX_ETH_HEADER);
	spx_store(ip + IP4_SRC, 4, PEER);
	spx_store(ip + IP4_DST, 4, rig_address(&rig, 0));
	spx_store(ip + IP4_CHECKSUM, 2, spx_ip4_checksum(ip));
	spx_store(bytes + UDP + 2, 2, SPX_ROCE_PORT);
	spx_store(bytes + UDP + 4, 2, rig_below(&dice, 50) ? length - UDP : spx_random(&dice));
	bytes[BTH] = opcode;
	bytes[BTH + 1] = rig_below(&dice, 8) ? 0 : rig_below(&dice, 16) << 4;
	spx_store(bytes + BTH + 2, 2, 0xffff);
	spx_store(bytes + BTH + 5, 3, spx_qp_number(qp));
	bytes[BTH + 8] = rig_below(&dice, 256);
	spx_store(bytes + BTH + 9, 3, psn + (rig_below(&dice, 4) ? 0 : rig_below(&dice, 9) - 4));
	seal(bytes, length);
	return frame;
}

static void no_frame_breaks_the_drivers_assumptions(void **state)
{
	struct spx_port *uplink;
	const char *why;

	rig_build(&rig, 1, 1, 1, 1);
	uplink = spx_node_port(rig.leaf[0][0], 1);
	spx_link_remove(uplink);
	assert_int_equal(spx_uplink_add(uplink, &why), 0);
	spx_port_set_mac(uplink, 2);
	for (enum spx_qp_type type = 0; type < ARRAY_SIZE(qps); type++)
		qps[type] = spx_qp_create(rig.host[0], type, 4, &ops, NULL);

	for (unsigned int i = 0; i < 100000; i++) {
		struct spx_qp *qp = qps[rig_below(&dice, 2) * rig_below(&dice, ARRAY_SIZE(qps))];
		struct rig_frame *frame;

		keep_busy(qp);
		frame = any_frame(qp);
		spx_frame_receive(uplink, frame, frame->bytes, frame->length);
		rig_advance(&rig, 2 * SPX_US);
	}
	assert_true(placed[SPX_OP_SEND] && placed[SPX_OP_WRITE] && placed[SPX_OP_READ] &&
		    placed[SPX_OP_FETCH_ADD]);

	for (unsigned int i = 0; i < ARRAY_SIZE(qps); i++)
		spx_qp_destroy(qps[i]);
	rig_drain(&rig);
	rig_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_frame_breaks_the_drivers_assumptions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
