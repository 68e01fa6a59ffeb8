// SPDX-License-Identifier: GPL-2.0
/* The transport as the verbs driver uses it, with real bytes. */
#include <stdlib.h>

#include "selftests/unit/model_rig.h"

#define DEPTH		16
#define REQUESTS	120
#define SLOT		40000	/* the most that a request moves */
#define GOOD_KEY	7

/* Request N moves bytes between slot N of its own end and slot N of the other. */
struct end {
	struct spx_qp *qp;
	u8 local[REQUESTS][SLOT];
	u8 remote[REQUESTS][SLOT];
	struct spx_request requests[REQUESTS];
	enum spx_status statuses[REQUESTS];
	u32 posted, completed;
	u32 arrived;		/* the peer's requests up to here are in place */
	u32 next_offset;
	u32 refusals;		/* SENDs still to find no receive */
	u32 failures;
};

static enum spx_status place(void *owner, const struct spx_segment *segment)
{
	struct end *end = owner, *source = segment->source;
	u32 slot = segment->request, offset = segment->offset;

	if (segment->op == SPX_OP_READ) {
		assert_int_equal(slot, end->completed);
		memcpy(&end->local[slot][offset], &source->remote[slot][offset], segment->length);
		return SPX_OK;
	}
	if (segment->op == SPX_OP_WRITE && segment->key != GOOD_KEY)
		return SPX_REMOTE_ACCESS;
	if (segment->op == SPX_OP_SEND && !offset && end->refusals) {
		end->refusals--;
		return SPX_NOT_READY;
	}
	/* In order, exactly once, and before the sender hears of it. */
	assert_true(slot >= end->arrived && slot >= source->completed);
	assert_int_equal(offset, end->next_offset);
	memcpy(&end->remote[slot][offset], &source->local[slot][offset], segment->length);
	end->next_offset += segment->length;
	if (segment->flags & SPX_MSG_LAST) {
		assert_int_equal(end->next_offset, source->requests[slot].length);
		assert_int_equal(segment->immediate, slot);
		end->next_offset = 0;
		end->arrived = slot + 1;
	}
	return SPX_OK;
}

static enum spx_status check_read(void *owner, u32 key, u64 address, u32 length)
{
	return key == GOOD_KEY && address + length <= SLOT ? SPX_OK : SPX_REMOTE_ACCESS;
}

static void complete(void *owner, u32 request, enum spx_status status)
{
	struct end *end = owner;

	assert_int_equal(request, end->completed++);
	end->statuses[request] = status;
}

static void failed(void *owner, enum spx_status status, bool responder)
{
	((struct end *)owner)->failures++;
}

static enum spx_status snapshot(void *owner, u32 request, void **copy)
{
	*copy = rig_ops.alloc(sizeof(request));
	memcpy(*copy, &request, sizeof(request));
	return SPX_OK;
}

static void free_copy(void *copy)
{
	rig_ops.free(copy);
}

static enum spx_status place_datagram(void *owner, const struct spx_segment *segment)
{
	struct end *end = owner;

	assert_int_equal(*(u32 *)segment->source, end->arrived++);
	assert_int_equal(segment->from.ttl, SPX_DEFAULT_TTL - 3);
	return SPX_OK;
}

static const struct spx_qp_ops rc_ops = { place, check_read, complete, failed, NULL, NULL };
static const struct spx_qp_ops ud_ops = {
	place_datagram, NULL, complete, failed, snapshot, free_copy
};

static struct rig rig;
static struct end ends[2];
static const struct spx_qp_limits limits = {
	.timeout = 4 * SPX_MS, .rnr_delay = 10 * SPX_US, .retries = 7,
	.rnr_retries = SPX_RNR_RETRY_FOREVER, .reads = 4,
};

static struct spx_av av_from(unsigned int side)
{
	return (struct spx_av){
		.src = rig_address(&rig, side), .dst = rig_address(&rig, !side),
		.qpn = spx_qp_number(ends[!side].qp), .ttl = SPX_DEFAULT_TTL,
	};
}

static void open_ends(enum spx_qp_type type, u32 mtu, u32 psn)
{
	memset(ends, 0, sizeof(ends));
	for (unsigned int side = 0; side < 2; side++)
		ends[side].qp = spx_qp_create(rig.host[side], type, DEPTH,
					      type == SPX_QP_RC ? &rc_ops : &ud_ops, &ends[side]);
	for (unsigned int side = 0; side < 2; side++) {
		struct spx_qp_path path = { av_from(side), mtu, psn };

		assert_int_equal(spx_qp_connect(ends[side].qp, &path), 0);
		spx_qp_set_limits(ends[side].qp, &limits);
		spx_qp_start(ends[side].qp, psn);
	}
}

static void close_ends(void)
{
	for (unsigned int side = 0; side < 2; side++)
		if (ends[side].qp)
			spx_qp_destroy(ends[side].qp);
	rig_drain(&rig);
	rig_destroy(&rig);
}

static void post(unsigned int side, enum spx_op op, u32 length, u32 key)
{
	struct end *end = &ends[side];
	u32 slot = end->posted++;
	u8 *bytes = op == SPX_OP_READ ? ends[!side].remote[slot] : end->local[slot];
	struct spx_av av = av_from(side);

	for (u32 i = 0; i < length; i++)
		bytes[i] = (i + slot) % 251 + 1;
	end->requests[slot] = (struct spx_request){
		.op = op, .length = length, .key = key, .immediate = slot,
		.flags = slot % 7 ? SPX_MSG_IMMEDIATE : SPX_MSG_FENCE,
	};
	spx_qp_post(end->qp, &end->requests[slot], &av);
}

static void assert_all_moved(unsigned int side)
{
	assert_int_equal(ends[side].completed, ends[side].posted);
	for (u32 slot = 0; slot < ends[side].posted; slot++) {
		assert_int_equal(ends[side].statuses[slot], SPX_OK);
		assert_int_equal(memcmp(ends[side].local[slot], ends[!side].remote[slot], SLOT), 0);
	}
}

static void post_at_random(unsigned int side, u64 *dice)
{
	struct end *end = &ends[side];

	while (end->posted < REQUESTS && end->posted - end->completed < DEPTH && rig_below(dice, 8))
		post(side, rig_below(dice, 3), rig_below(dice, 4) ? rig_below(dice, SLOT) :
		     rig_below(dice, 3) * 256, GOOD_KEY);
	if (!rig_below(dice, 200))
		end->refusals++;
}

static void mix_operations(u64 seed)
{
	u64 dice = spx_mix(seed);
	unsigned int planes = 1 << rig_below(&dice, 3);
	bool up = true;

	rig_build(&rig, 2, 3, 1, planes);
	rig_set_cc(&rig, spx_cc_name(rig_below(&dice, 3)));
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_TRANSPORT, !rig_below(&dice, 3));
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_PLB, rig_below(&dice, 3));
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_WINDOW, 1 << rig_below(&dice, 11));
	/* Cables of different lengths reorder. */
	for (unsigned int spine = 0; spine < 3; spine++) {
		rig_set_port(rig.spine[0][spine], 0, SPX_PARAM_LENGTH, rig_below(&dice, 900000));
		rig_set_port(rig.spine[0][spine], 1, SPX_PARAM_LOSS,
			     rig_below(&dice, 4) * SPX_ONE / 100);
	}
	open_ends(SPX_QP_RC, 256 << rig_below(&dice, 5), seed % 2 ? U32_MAX - 500 : 77);
	rig_failing = seed % 5 ? 0 : -3;

	while (ends[0].completed + ends[1].completed < 2 * REQUESTS) {
		post_at_random(0, &dice);
		post_at_random(1, &dice);
		if (!rig_below(&dice, up ? 300 : 20)) {
			up = !up;
			rig_set_port(rig.host[1], 0, SPX_PARAM_LINK_UP, up);
		}
		rig_advance(&rig, rig_below(&dice, 10 * SPX_US));
		if (ends[0].failures || ends[1].failures || spx_engine_now(rig.fabric) > SPX_SEC)
			fail_msg("seed %llu got stuck", seed);
	}
	assert_all_moved(0);
	assert_all_moved(1);
	close_ends();
}

static void every_byte_arrives_once_under_loss_and_reordering(void **state)
{
	for (u64 seed = 0; seed < 60; seed++)
		mix_operations(seed);
}

static void a_lost_tail_is_probed_long_before_the_timeout(void **state)
{
	for (enum spx_op op = SPX_OP_SEND; op <= SPX_OP_READ; op++) {
		rig_build(&rig, 2, 2, 1, 1);
		open_ends(SPX_QP_RC, 4096, 0);
		rig_set_port(rig.host[0], 0, SPX_PARAM_LOSS, SPX_ONE);
		post(0, op, SLOT, GOOD_KEY);
		rig_advance(&rig, 10 * SPX_US);
		rig_set_port(rig.host[0], 0, SPX_PARAM_LOSS, 0);
		rig_advance(&rig, 200 * SPX_US);
		assert_all_moved(0);
		close_ends();
	}
}

static void a_bad_key_fails_both_ends_after_the_earlier_requests(void **state)
{
	for (enum spx_op op = SPX_OP_WRITE; op <= SPX_OP_READ; op++) {
		rig_build(&rig, 2, 2, 1, 1);
		open_ends(SPX_QP_RC, 1024, 0);
		post(0, SPX_OP_WRITE, 100, GOOD_KEY);
		post(0, SPX_OP_READ, SLOT, GOOD_KEY);
		post(0, op, 5000, GOOD_KEY + 1);
		post(0, SPX_OP_SEND, 100, 0);
		rig_advance(&rig, 100 * SPX_US);
		assert_int_equal(ends[0].completed, 4);
		assert_int_equal(ends[0].statuses[1], SPX_OK);
		assert_int_equal(ends[0].statuses[2], SPX_REMOTE_ACCESS);
		assert_int_equal(ends[0].statuses[3], SPX_FLUSHED);
		assert_int_equal(ends[0].failures + ends[1].failures, 2);
		close_ends();
	}
}

static void only_timeouts_use_up_the_retries(void **state)
{
	rig_build(&rig, 2, 2, 1, 1);
	open_ends(SPX_QP_RC, 4096, 0);
	rig_set_port(rig.host[1], 0, SPX_PARAM_LINK_UP, 0);
	post(0, SPX_OP_WRITE, SLOT, GOOD_KEY);
	rig_advance(&rig, 8 * limits.timeout - SPX_US);
	assert_int_equal(ends[0].completed, 0);
	rig_advance(&rig, 2 * SPX_US);
	assert_int_equal(ends[0].statuses[0], SPX_RETRY_EXCEEDED);
	rig_drain(&rig);
	close_ends();
}

static void rnr_retries_run_out(void **state)
{
	struct spx_qp_limits few = limits;

	rig_build(&rig, 2, 2, 1, 1);
	open_ends(SPX_QP_RC, 4096, 0);
	few.rnr_retries = 2;
	spx_qp_set_limits(ends[0].qp, &few);
	ends[1].refusals = 10;
	post(0, SPX_OP_SEND, SLOT, 0);
	rig_advance(&rig, SPX_MS);
	assert_int_equal(ends[0].statuses[0], SPX_RNR_RETRY_EXCEEDED);
	assert_int_equal(ends[1].refusals, 10 - 3);
	close_ends();
}

static void packets_of_a_destroyed_qp_are_dropped(void **state)
{
	rig_build(&rig, 2, 2, 1, 1);
	open_ends(SPX_QP_RC, 4096, 0);
	post(0, SPX_OP_WRITE, SLOT, GOOD_KEY);
	rig_advance(&rig, 2 * SPX_US);
	spx_qp_destroy(ends[0].qp);
	ends[0].qp = NULL;
	rig_drain(&rig);
	assert_int_equal(ends[1].next_offset + ends[1].arrived, 0);
	assert_true(rig_counter(rig.host[1], 0, SPX_COUNTER_DROPS) > 0);
	close_ends();
}

static void datagrams_arrive_in_order_and_outlive_their_qp(void **state)
{
	rig_build(&rig, 2, 2, 1, 2);
	open_ends(SPX_QP_UD, 4096, 0);
	for (unsigned int i = 0; i < DEPTH; i++)
		post(0, SPX_OP_SEND, 1000, 0);
	rig_advance(&rig, SPX_US);
	assert_int_equal(ends[0].completed, DEPTH);
	spx_qp_destroy(ends[0].qp);
	ends[0].qp = NULL;
	rig_drain(&rig);
	assert_int_equal(ends[1].arrived, DEPTH);
	close_ends();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_arrives_once_under_loss_and_reordering),
		cmocka_unit_test(a_lost_tail_is_probed_long_before_the_timeout),
		cmocka_unit_test(a_bad_key_fails_both_ends_after_the_earlier_requests),
		cmocka_unit_test(only_timeouts_use_up_the_retries),
		cmocka_unit_test(rnr_retries_run_out),
		cmocka_unit_test(packets_of_a_destroyed_qp_are_dropped),
		cmocka_unit_test(datagrams_arrive_in_order_and_outlive_their_qp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
