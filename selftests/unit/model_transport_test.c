// SPDX-License-Identifier: GPL-2.0
/* The transport as the verbs driver uses it, with real bytes. */
#include <limits.h>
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
	u32 posted, completed, executed, messages;
	u32 arrived;		/* the peer's requests up to here are in place */
	u32 next_offset;
	u32 refusals;		/* SENDs still to find no receive */
	u32 failures;
	u32 early;
	bool revoked;
	bool absent;		/* its memory is being brought in */
	u64 word;		/* for the peer's atomics to count up */
	u64 additions;
	long kept;		/* bytes, for packets that wait */
	u32 denials;		/* of more */
};

static struct rig rig;
static struct end ends[2];
static struct spx_av shape;	/* what the next QPs' addresses are like */
static bool ipv6;
static long room = LONG_MAX;	/* for what each end keeps */

static struct end *other(const struct end *end)
{
	return &ends[end == ends];
}

static enum spx_status place_response(struct end *end, const struct spx_segment *segment)
{
	u32 slot = segment->request, offset = segment->offset;

	if (segment->op != SPX_OP_READ)
		assert_int_equal(*(const u64 *)segment->bytes, end->additions++);
	else if (segment->length)
		memcpy(&end->local[slot][offset],
		       segment->source ? &other(end)->remote[slot][offset] : segment->bytes,
		       segment->length);
	return SPX_OK;
}

static enum spx_status place(void *owner, const struct spx_segment *segment)
{
	struct end *end = owner, *source = other(end);
	u32 slot = end->arrived, offset = segment->offset;
	bool early;

	if (end->absent || (segment->source && source->absent))
		return SPX_PAGE_ABSENT;
	if (spx_op_fetches(segment->op))
		return place_response(end, segment);
	if (segment->op == SPX_OP_WRITE && segment->key != GOOD_KEY)
		return SPX_REMOTE_ACCESS;
	if (segment->op == SPX_OP_SEND && !offset && end->refusals) {
		end->refusals--;
		return SPX_NOT_READY;
	}
	/* In order and exactly once, unless placement is direct. */
	while (source->requests[slot].op > SPX_OP_WRITE)
		slot++;
	early = segment->source && (segment->request != slot || offset != end->next_offset ||
				    (!offset && !segment->flags));
	assert_true(early || offset == end->next_offset);
	if (early)
		slot = segment->request;
	if (segment->op == SPX_OP_WRITE)
		assert_int_equal(segment->address, slot * SLOT);
	if (segment->length)
		memcpy(&end->remote[slot][offset],
		       segment->source ? &source->local[slot][offset] : segment->bytes,
		       segment->length);
	end->early += early;
	if (early)
		return SPX_OK;

	end->next_offset += spx_qp_mtu(end->qp);
	if (segment->flags & SPX_MSG_LAST) {
		assert_int_equal(segment->message_length, source->requests[slot].length);
		assert_int_equal(segment->flags & SPX_MSG_IMMEDIATE ? segment->immediate : 0,
				 source->requests[slot].immediate);
		end->next_offset = 0;
		end->arrived = slot + 1;
	}
	return SPX_OK;
}

/* Here a message starts with its slot's number, since some get lost. */
static enum spx_status place_unreliable(void *owner, const struct spx_segment *segment)
{
	struct end *end = owner;
	u32 slot;

	if (!segment->offset) {
		assert_true(*(const u8 *)segment->bytes > end->arrived);
		end->arrived = *(const u8 *)segment->bytes;
		end->next_offset = 0;
	}
	slot = end->arrived - 1;
	assert_int_equal(segment->offset, end->next_offset);
	assert_memory_equal(segment->bytes, &other(end)->local[slot][segment->offset],
			    segment->length);
	end->next_offset += segment->length;
	end->messages += !!(segment->flags & SPX_MSG_LAST);
	return SPX_OK;
}

static enum spx_status check_read(void *owner, u32 key, u64 address, u32 length)
{
	return key == GOOD_KEY && !((struct end *)owner)->revoked ? SPX_OK : SPX_REMOTE_ACCESS;
}

static enum spx_status atomic(void *owner, const struct spx_request *request, u64 *original)
{
	struct end *end = owner;

	if (end->absent)
		return SPX_PAGE_ABSENT;
	assert_int_equal(request->compare, request->address + 1);
	*original = end->word;
	end->word += request->operand;
	return SPX_OK;
}

static enum spx_status execute(void *owner, u32 request)
{
	struct end *end = owner;

	assert_true(request >= end->executed);
	if (end->requests[request].flags & SPX_MSG_BARRIER)
		assert_int_equal(end->completed, request);
	end->executed = request + 1;
	return SPX_OK;
}

static void complete(void *owner, u32 request, enum spx_status status)
{
	struct end *end = owner;

	assert_int_equal(request, end->completed++);
	assert_true(status || end->requests[request].op != SPX_OP_LOCAL || end->executed > request);
	end->statuses[request] = status;
}

static void failed(void *owner, enum spx_status status, bool responder)
{
	((struct end *)owner)->failures++;
}

static enum spx_status gather(void *owner, const struct spx_segment *segment, void *to)
{
	struct end *end = owner;

	if (end->absent)
		return SPX_PAGE_ABSENT;
	memcpy(to, segment->op == SPX_OP_READ ? (u8 *)end->remote + segment->address :
						&end->local[segment->request][segment->offset],
	       segment->length);
	return SPX_OK;
}

static bool keep(void *owner, long bytes)
{
	struct end *end = owner;
	bool fits = end->kept + bytes <= room;

	end->kept += fits ? bytes : 0;
	end->denials += !fits;
	return fits;
}

static const struct spx_qp_ops reliable_ops = {
	place, check_read, atomic, execute, complete, failed, gather, keep
};

static const struct spx_qp_ops unreliable_ops = {
	place_unreliable, NULL, NULL, execute, complete, failed, gather, keep
};

static const struct spx_qp_limits limits = {
	.timeout = 4 * SPX_MS, .rnr_timer = 1, .retries = 7, .rnr_retries = SPX_RNR_RETRY_FOREVER,
	.reads = 4,
};

static unsigned int host_of(unsigned int side)
{
	return shape.where == SPX_ON_THIS_NIC ? 0 : side;
}

static struct spx_av av_from(unsigned int side)
{
	struct spx_av av = shape;

	av.src = rig_ip(rig_address(&rig, host_of(side)), ipv6);
	if (!av.qpn) {
		av.dst = rig_ip(rig_address(&rig, host_of(!side)), ipv6);
		av.qpn = spx_qp_number(ends[!side].qp);
	}
	av.ttl = SPX_DEFAULT_TTL;
	return av;
}

static void open_deep_ends(enum spx_qp_type type, u32 mtu, u32 psn, u32 depth)
{
	memset(ends, 0, sizeof(ends));
	for (unsigned int side = 0; side < 2; side++)
		ends[side].qp = spx_qp_create(rig.host[host_of(side)], type, depth,
					      type == SPX_QP_RC ? &reliable_ops : &unreliable_ops,
					      &ends[side]);
	for (unsigned int side = 0; side < 2; side++) {
		struct spx_qp_path path = { av_from(side), mtu, psn };

		assert_int_equal(spx_qp_connect(ends[side].qp, &path), 0);
		spx_qp_set_limits(ends[side].qp, &limits);
		spx_qp_start(ends[side].qp, psn);
	}
}

static void open_ends(enum spx_qp_type type, u32 mtu, u32 psn)
{
	open_deep_ends(type, mtu, psn, DEPTH);
}

static void close_ends(void)
{
	for (unsigned int side = 0; side < 2; side++)
		if (ends[side].qp)
			spx_qp_destroy(ends[side].qp);
	assert_int_equal(ends[0].kept | ends[1].kept, 0);
	rig_drain(&rig);
	rig_destroy(&rig);
	shape = (struct spx_av){};
	ipv6 = false;
	room = LONG_MAX;
}

static void post_flagged(unsigned int side, enum spx_op op, u32 length, u32 key, u8 flags)
{
	struct end *end = &ends[side];
	u32 slot = end->posted++;
	u8 *bytes = op == SPX_OP_READ ? ends[!side].remote[slot] : end->local[slot];
	struct spx_av av = av_from(side);
	bool moves = op != SPX_OP_LOCAL && op <= SPX_OP_READ;

	for (u32 i = 0; moves && i < length; i++)
		bytes[i] = (i + slot) % 251 + 1;
	end->requests[slot] = (struct spx_request){
		.op = op, .flags = flags, .length = moves ? length : 8, .key = key,
		.immediate = flags & SPX_MSG_IMMEDIATE ? slot : 0,
		.address = slot * SLOT, .compare = slot * SLOT + 1, .operand = 1,
	};
	spx_qp_post(end->qp, &end->requests[slot], &av);
}

static void post(unsigned int side, enum spx_op op, u32 length, u32 key)
{
	static const u8 flags[] = {
		SPX_MSG_FENCE, 0, SPX_MSG_IMMEDIATE, SPX_MSG_BARRIER, SPX_MSG_IMMEDIATE,
	};

	post_flagged(side, op, length, key, flags[ends[side].posted % ARRAY_SIZE(flags)]);
}

static void assert_all_moved(unsigned int side)
{
	assert_int_equal(ends[side].completed, ends[side].posted);
	assert_int_equal(ends[side].additions, ends[!side].word);
	for (u32 slot = 0; slot < ends[side].posted; slot++) {
		assert_int_equal(ends[side].statuses[slot], SPX_OK);
		assert_int_equal(memcmp(ends[side].local[slot], ends[!side].remote[slot], SLOT), 0);
	}
}

static void post_at_random(unsigned int side, u64 *dice)
{
	struct end *end = &ends[side];

	while (end->posted < REQUESTS && end->posted - end->completed < DEPTH && rig_below(dice, 8))
		post(side, rig_below(dice, SPX_OP_FETCH_ADD + 1),
		     rig_below(dice, 4) ? rig_below(dice, SLOT) : rig_below(dice, 3) * 256,
		     GOOD_KEY);
	if (!rig_below(dice, 200))
		end->refusals++;
}

static void mix_operations(u64 seed, u64 *dice)
{
	bool up = true;

	ipv6 = rig_below(dice, 2);
	rig_set_cc(&rig, rig_any_cc(dice));
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_WINDOW, 1 << rig_below(dice, 11));
	open_ends(SPX_QP_RC, 256 << rig_below(dice, 5), seed % 2 ? U32_MAX - 500 : 77);
	rig_failing = seed % 5 ? 0 : shape.where == SPX_BEYOND_UPLINK ? -101 : -3;

	while (ends[0].completed + ends[1].completed < 2 * REQUESTS) {
		post_at_random(0, dice);
		post_at_random(1, dice);
		if (!rig_below(dice, up ? 300 : 20)) {
			up = !up;
			rig_set_port(rig.host[1], 0, SPX_PARAM_LINK_UP, up);
		}
		rig_advance(&rig, rig_below(dice, 10 * SPX_US));
		if (ends[0].failures || ends[1].failures || spx_engine_now(rig.fabric) > SPX_SEC)
			fail_msg("seed %llu got stuck after %u and %u requests, at %llu us", seed,
				 ends[0].completed, ends[1].completed,
				 spx_engine_now(rig.fabric) / SPX_US);
	}
	assert_all_moved(0);
	assert_all_moved(1);
}

static void every_byte_arrives_once_under_loss_and_reordering(void **state)
{
	u32 early = 0;

	for (u64 seed = 0; seed < 60; seed++) {
		u64 dice = spx_mix(seed);
		bool direct = seed % 3 == 0;

		rig_build(&rig, 2, 3, 1, 1 << rig_below(&dice, 3));
		rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_TRANSPORT, !rig_below(&dice, 3));
		rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_PLB, rig_below(&dice, 3));
		rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_PLACEMENT, direct);
		/* Cables of different lengths reorder. */
		for (unsigned int spine = 0; spine < 3; spine++) {
			rig_set_port(rig.spine[0][spine], 0, SPX_PARAM_LENGTH,
				     rig_below(&dice, 900000));
			rig_set_port(rig.spine[0][spine], 1, SPX_PARAM_LOSS,
				     rig_below(&dice, 4) * SPX_ONE / 100);
		}
		mix_operations(seed, &dice);
		assert_true(direct || !ends[0].early);
		early += ends[0].early;
		close_ends();
	}
	assert_true(early > 100);
}

static void without_room_for_early_packets_every_byte_still_arrives(void **state)
{
	u32 denials = 0;

	for (u64 seed = 0; seed < 10; seed++) {
		u64 dice = spx_mix(seed);

		rig_build(&rig, 2, 2, 1, 1);
		rig_set_port(rig.spine[0][0], 0, SPX_PARAM_LENGTH, 500000);
		rig_set_port(rig.spine[0][1], 1, SPX_PARAM_LOSS, SPX_ONE / 100);
		room = seed % 2 * 64 * SPX_KEPT_PACKET_BYTES;
		mix_operations(5 * seed + 1, &dice);
		denials += ends[0].denials;
		close_ends();
	}
	assert_true(denials > 100);
}

static void an_idle_qp_gives_back_its_room_for_early_packets(void **state)
{
	rig_build(&rig, 2, 2, 1, 1);
	rig_set_port(rig.spine[0][0], 0, SPX_PARAM_LENGTH, 500000);
	open_deep_ends(SPX_QP_RC, 4096, 0, REQUESTS);
	for (unsigned int request = 0; request < REQUESTS; request++)
		post_flagged(0, SPX_OP_WRITE, SLOT, GOOD_KEY, 0);
	rig_drain(&rig);
	assert_true(ends[1].qp->reordered);
	assert_int_equal(ends[1].kept, 0);
	close_ends();
}

static void reads_that_find_no_room_are_repeated(void **state)
{
	struct spx_qp_limits many = limits;

	many.reads = SPX_MAX_READS;
	for (unsigned int i = 0; i < 4; i++) {
		rig_build(&rig, 2, 2, 1, 1);
		rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_TRANSPORT, i & 1);
		open_deep_ends(SPX_QP_RC, 4096, 0, REQUESTS);
		spx_qp_set_limits(ends[0].qp, &many);
		room = i & 2 ? 0 : LONG_MAX;
		for (unsigned int request = 0; request < REQUESTS; request++)
			post_flagged(0, SPX_OP_READ, SLOT, GOOD_KEY, 0);
		rig_drain(&rig);
		assert_all_moved(0);
		assert_true(room ? ends[1].kept : ends[1].denials);
		close_ends();
	}
}

static void loopback_needs_no_cable(void **state)
{
	u64 dice = 1;

	rig_build(&rig, 2, 1, 1, 1);
	rig_set_port(rig.host[0], 0, SPX_PARAM_LINK_UP, 0);
	shape.where = SPX_ON_THIS_NIC;
	mix_operations(1, &dice);
	assert_int_equal(rig_total(&rig, SPX_COUNTER_TX_PACKETS), 0);
	close_ends();
}

/* The leaves' uplinks, joined outside the model. What one emits, the other gets later. */
static struct rig_frame *outside[2][4096];
static unsigned int outside_count[2];
static struct spx_timer carriers[2];
static u64 emitted;

static void carry(struct spx_timer *timer)
{
	unsigned int to = timer - carriers;

	for (unsigned int i = 0; i < outside_count[to]; i++)
		spx_frame_receive(spx_node_port(rig.leaf[0][to], 1), outside[to][i],
				  outside[to][i]->bytes, outside[to][i]->length);
	outside_count[to] = 0;
}

static void emit(void *driver, unsigned int port, const u8 *bytes, unsigned int length)
{
	struct rig_frame *frame = rig_ops.alloc(sizeof(*frame) + length);
	unsigned int to = driver == rig.leaf[0][0];

	if (!frame)
		return;
	frame->length = length;
	memcpy(frame->bytes, bytes, length);
	if (++emitted % 97 == 0)
		frame->bytes[length - 3] ^= 1;
	outside[to][outside_count[to]++] = frame;
	if (!spx_timer_pending(&carriers[to]))
		spx_timer_start(&rig.fabric->wheel, &carriers[to],
				spx_engine_now(rig.fabric) + SPX_US);
}

static void port_changed(void *driver, unsigned int port)
{
}

static void build_with_uplinks(void)
{
	static const struct spx_node_ops ops = { .port_changed = port_changed, .emit = emit };
	const char *why;

	rig_build(&rig, 2, 1, 1, 1);
	for (unsigned int side = 0; side < 2; side++) {
		struct spx_node *leaf = rig.leaf[0][side];
		struct spx_port *port = spx_node_port(leaf, 1);

		spx_link_remove(port);
		assert_int_equal(spx_uplink_add(port, &why), 0);
		spx_port_set_mac(port, 2);
		assert_int_equal(spx_neighbour_set(port->node, port->index, spx_ip4(1), 2, &why),
				 0);
		spx_node_bind(leaf, &ops, leaf);
		spx_timer_init(&carriers[side], leaf, carry);
	}
	shape.where = SPX_BEYOND_UPLINK;
}

static void every_operation_survives_the_wire(void **state)
{
	u64 bad_icrcs = 0;

	for (u64 seed = 0; seed < 20; seed++) {
		u64 dice = spx_mix(seed);

		build_with_uplinks();
		mix_operations(seed, &dice);
		bad_icrcs += spx_transport_counter(rig.host[0], SPX_ICRC_ERRORS);
		close_ends();
	}
	assert_true(bad_icrcs > 100);
}

static void unreliable_messages_arrive_whole_or_not_at_all(void **state)
{
	for (unsigned int variant = 0; variant < 8; variant++) {
		enum spx_qp_type type = variant & 1 ? SPX_QP_UC : SPX_QP_UD;

		if (variant & 2)
			build_with_uplinks();
		else
			rig_build(&rig, 2, 2, 1, 2);
		ipv6 = variant & 4;
		for (unsigned int plane = 0; plane < rig.planes; plane++)
			rig_set_port(rig.host[1], plane, SPX_PARAM_LOSS, SPX_ONE / 20);
		open_ends(type, 1024, 5);
		for (unsigned int i = 0; i < REQUESTS; i++) {
			post(0, type == SPX_QP_UC ? i % 3 : SPX_OP_SEND, 1 + i * 33, GOOD_KEY);
			rig_advance(&rig, SPX_US);
		}
		assert_int_equal(ends[0].completed, REQUESTS);
		/* Packets have their own copies, so they outlive the QP. */
		spx_qp_destroy(ends[0].qp);
		ends[0].qp = NULL;
		rig_drain(&rig);
		assert_in_range(ends[1].messages, REQUESTS / 2, REQUESTS - 1);
		close_ends();
	}
}

static void multicast_reaches_the_members_on_this_nic(void **state)
{
	rig_build(&rig, 1, 0, 1, 1);
	shape = (struct spx_av){
		.dst = spx_ip4(0xe0000105), .qpn = SPX_QPN_MULTICAST, .where = SPX_ON_THIS_NIC
	};
	open_ends(SPX_QP_UD, 4096, 0);
	for (unsigned int i = 0; i < 3; i++) {
		if (i == 1)
			assert_int_equal(spx_qp_join(ends[1].qp, shape.dst), 0);
		if (i == 2)
			assert_int_equal(spx_qp_leave(ends[1].qp, shape.dst), 0);
		post(0, SPX_OP_SEND, 100, 0);
		rig_drain(&rig);
	}
	assert_int_equal(ends[1].messages, 1);
	assert_int_equal(ends[1].arrived, 2);
	close_ends();
}

static void a_full_group_takes_a_member_when_one_leaves(void **state)
{
	struct spx_qp *qps[SPX_MAX_GROUP_MEMBERS + 1];
	struct spx_ip group = spx_ip4(0xe0000105);
	const u32 last = SPX_MAX_GROUP_MEMBERS;

	rig_build(&rig, 1, 0, 1, 1);
	for (u32 i = 0; i <= last; i++) {
		qps[i] = spx_qp_create(rig.host[0], SPX_QP_UD, 1, &unreliable_ops, ends);
		assert_int_equal(spx_qp_join(qps[i], group), i < last ? 0 : -ENOMEM);
	}
	assert_int_equal(spx_qp_join(qps[last], spx_ip4(0xe0000106)), 0);
	assert_int_equal(spx_qp_leave(qps[0], group), 0);
	assert_int_equal(spx_qp_join(qps[last], group), 0);
	for (u32 i = 0; i <= last; i++)
		spx_qp_destroy(qps[i]);
	rig_destroy(&rig);
}

static void a_lost_tail_is_probed_long_before_the_timeout(void **state)
{
	for (enum spx_op op = SPX_OP_SEND; op <= SPX_OP_FETCH_ADD; op++) {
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
	for (enum spx_op op = SPX_OP_WRITE; op <= SPX_OP_READ; op += 2) {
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

/* The memory of @side is absent for far longer than any time-out or probe would last. */
static void outlast_fault(enum spx_qp_type type, enum spx_op op, unsigned int side, u64 timeout)
{
	struct spx_qp_limits impatient = { .timeout = timeout, .rnr_timer = 1, .reads = 4 };

	open_ends(type, 4096, 0);
	spx_qp_set_limits(ends[0].qp, &impatient);
	ends[side].absent = true;
	for (unsigned int i = 0; i < 3; i++)
		post(0, op, type == SPX_QP_UD ? 1000 : SLOT, GOOD_KEY);
	rig_advance(&rig, 300 * SPX_MS);
	assert_int_equal(ends[0].completed, 0);
	ends[side].absent = false;
	rig_advance(&rig, 5 * SPX_MS);
	if (type == SPX_QP_RC)
		assert_all_moved(0);
	else
		assert_int_equal(ends[1].messages, 3);
	close_ends();
}

static void a_slow_page_fault_only_delays_a_request(void **state)
{
	static const u8 ops[] = { SPX_OP_SEND, SPX_OP_WRITE, SPX_OP_READ, SPX_OP_FETCH_ADD };

	/* Each operation, side, time-out and transport. */
	for (unsigned int i = 0; i < 32; i++) {
		rig_build(&rig, 2, 2, 1, 1);
		rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_TRANSPORT,
			    i & 16 ? SPX_TRANSPORT_GO_BACK_N : SPX_TRANSPORT_SELECTIVE);
		outlast_fault(SPX_QP_RC, ops[i & 3], !!(i & 4), i & 8 ? 100 * SPX_US : 0);
	}
	for (enum spx_qp_type type = SPX_QP_UC; type <= SPX_QP_UD; type++) {
		rig_build(&rig, 2, 2, 1, 1);
		outlast_fault(type, SPX_OP_SEND, 0, 0);
	}
	build_with_uplinks();
	outlast_fault(SPX_QP_RC, SPX_OP_WRITE, 0, 0);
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

static void a_nic_counts_its_rdma_traffic_and_its_discards(void **state)
{
	struct spx_nic_counters sender, receiver;

	rig_build(&rig, 2, 2, 1, 1);
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_PFC, 0);
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_STALL, 1);
	open_ends(SPX_QP_UC, 4096, 0);
	for (unsigned int i = 0; i < DEPTH; i++)
		post(0, SPX_OP_SEND, 8 * 4096, 0);
	rig_advance(&rig, SPX_MS);
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_STALL, 0);

	spx_nic_counters(rig.host[0], &sender);
	spx_nic_counters(rig.host[1], &receiver);
	assert_int_equal(sender.tx.packets, DEPTH * 8);
	assert_near(sender.tx.bytes, DEPTH * 8 * (4096 + SPX_ROCE_FRAME), DEPTH * SPX_IMMEDIATE);
	assert_in_range(receiver.buffer_discards[3], 1, DEPTH * 8 - 1);
	assert_int_equal(receiver.buffer_discards[3],
			 rig_counter(rig.host[1], 0, SPX_COUNTER_DROPS));
	assert_in_range(receiver.rx.packets, DEPTH * 8 - receiver.buffer_discards[3],
			DEPTH * 8 - 1);
	close_ends();
}

static void a_late_repeat_of_a_read_harms_nobody(void **state)
{
	rig_build(&rig, 2, 2, 1, 1);
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_TAIL_WAIT, 10 * SPX_US);
	rig_set_port(rig.spine[0][0], 0, SPX_PARAM_LENGTH, 400000000);
	open_ends(SPX_QP_RC, 4096, 0);
	for (unsigned int i = 0; i < 10; i++) {
		ends[1].revoked = false;
		post(0, SPX_OP_READ, 64, GOOD_KEY);
		while (ends[0].completed == i)
			rig_advance(&rig, SPX_US);
		ends[1].revoked = true;
		rig_drain(&rig);
	}
	assert_true(spx_transport_counter(rig.host[1], SPX_DUPLICATE_REQUESTS) > 0);
	assert_int_equal(ends[0].failures + ends[1].failures, 0);
	close_ends();
}

static void sparse_messages_and_their_repeats_take_all_planes(void **state)
{
	rig_build(&rig, 2, 1, 1, 4);
	rig_set_port(rig.host[1], 0, SPX_PARAM_LINK_UP, 0);
	open_ends(SPX_QP_RC, 4096, 0);
	for (unsigned int i = 0; i < 40; i++) {
		post(0, SPX_OP_WRITE, 4096, GOOD_KEY);
		rig_advance(&rig, 150 * SPX_US);
		assert_int_equal(ends[0].completed, i + 1);
	}
	for (unsigned int plane = 1; plane < 4; plane++)
		assert_in_range(rig_counter(rig.host[1], plane, SPX_COUNTER_RX_BYTES) / 4096,
				12, 15);
	close_ends();
}

static void a_wrong_first_psn_costs_little(void **state)
{
	for (u32 ahead = 2000; ahead < BIT(23); ahead *= 4) {
		rig_build(&rig, 2, 2, 1, 1);
		open_ends(SPX_QP_RC, 4096, ahead);
		ends[1].qp->responder.expected = 0;
		post(0, SPX_OP_WRITE, 8, GOOD_KEY);
		rig_drain(&rig);
		assert_int_equal(ends[0].statuses[0], SPX_RETRY_EXCEEDED);
		assert_true(rig_counter(rig.host[1], 0, SPX_COUNTER_TX_PACKETS) < 4000);
		close_ends();
	}
}

static void an_uplink_keeps_a_bounded_number_of_frames(void **state)
{
	build_with_uplinks();
	for (unsigned int i = 0; i < 10000; i++) {
		struct rig_frame *frame = rig_ops.alloc(sizeof(*frame) + 60);

		frame->length = 60;
		spx_frame_receive(spx_node_port(rig.leaf[0][0], 1), frame, frame->bytes, 60);
	}
	assert_int_equal(rig.fabric->pool.in_use, 8192);
	assert_int_equal(rig_total(&rig, SPX_COUNTER_DROPS), 10000 - 8192);
	rig_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_arrives_once_under_loss_and_reordering),
		cmocka_unit_test(a_lost_tail_is_probed_long_before_the_timeout),
		cmocka_unit_test(a_bad_key_fails_both_ends_after_the_earlier_requests),
		cmocka_unit_test(only_timeouts_use_up_the_retries),
		cmocka_unit_test(rnr_retries_run_out),
		cmocka_unit_test(a_slow_page_fault_only_delays_a_request),
		cmocka_unit_test(packets_of_a_destroyed_qp_are_dropped),
		cmocka_unit_test(a_nic_counts_its_rdma_traffic_and_its_discards),
		cmocka_unit_test(a_late_repeat_of_a_read_harms_nobody),
		cmocka_unit_test(sparse_messages_and_their_repeats_take_all_planes),
		cmocka_unit_test(a_wrong_first_psn_costs_little),
		cmocka_unit_test(without_room_for_early_packets_every_byte_still_arrives),
		cmocka_unit_test(an_idle_qp_gives_back_its_room_for_early_packets),
		cmocka_unit_test(reads_that_find_no_room_are_repeated),
		cmocka_unit_test(loopback_needs_no_cable),
		cmocka_unit_test(every_operation_survives_the_wire),
		cmocka_unit_test(unreliable_messages_arrive_whole_or_not_at_all),
		cmocka_unit_test(multicast_reaches_the_members_on_this_nic),
		cmocka_unit_test(a_full_group_takes_a_member_when_one_leaves),
		cmocka_unit_test(an_uplink_keeps_a_bounded_number_of_frames),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
