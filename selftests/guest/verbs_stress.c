// SPDX-License-Identifier: GPL-2.0
/*
 * Random traffic on many QPs under loss, reordering and link flaps, and what
 * reordering does to a program that polls memory. $SPX_SEED picks the traffic.
 */
#define FLOWS		24		/* two on each connection, one each way */
#define SLOTS		8		/* a flow's requests under way */
#define MAX_LENGTH_BITS	16
#define AREA		(128 << 10)	/* a slot's memory, at each end */
#define BUFFER_SIZE	(FLOWS * (SLOTS + 1) * AREA)

#include "selftests/guest/verbs_rig.h"

#define MIN_REQUESTS	3000
#define SET		"spx -f " FABRIC " link set "
#define FLAP(port)	SET port " down && " SET port " up"

enum window_state { FREE, CHANGING, BOUND };

struct slot {
	struct ibv_send_wr wr;
	uint32_t length;
	bool through_window;
	bool awaits_receive;
	uint8_t *target;		/* the area that the request changes, or NULL */
	uint8_t image[AREA];		/* what that must then hold */
};

/* Requests count up from 0, and use the slots in turn. */
struct flow {
	struct end end;
	struct flow *back;		/* the other way on the same connection */
	size_t offset;			/* of its areas, in both ends' buffers */
	uint32_t posted, completed, received;
	uint64_t word;			/* the target of its atomics, after the last one posted */
	struct ibv_mw *window;		/* on its end's buffer, for @back to use */
	enum window_state window_state;
	int window_users;
	struct slot slots[SLOTS];
};

static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_SEND_WITH_INV, IBV_WR_RDMA_WRITE,
	IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP,
	IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_BIND_MW, IBV_WR_LOCAL_INV,
};

static struct flow flows[FLOWS];
static int done_by_opcode[IBV_WR_SEND_WITH_INV + 1];
static int done;

static uint32_t random_length(void)
{
	return random() % (2 << random() % MAX_LENGTH_BITS);
}

static bool may_close_window(const struct flow *flow)
{
	return flow->window_state == BOUND && !flow->window_users;
}

static enum ibv_wr_opcode choose_opcode(const struct flow *flow)
{
	for (;;) {
		enum ibv_wr_opcode opcode = opcodes[random() % ARRAY_SIZE(opcodes)];

		if ((opcode != IBV_WR_BIND_MW || flow->window_state == FREE) &&
		    (opcode != IBV_WR_LOCAL_INV || may_close_window(flow)) &&
		    (opcode != IBV_WR_SEND_WITH_INV || may_close_window(flow->back)))
			return opcode;
	}
}

static void expect(struct slot *slot, uint8_t *target, const struct ibv_sge *to,
		   const struct ibv_sge *from, int from_count)
{
	slot->target = target;
	memcpy(slot->image, target, AREA);
	expect_transfer(slot->image, target, to, from, from_count);
}

static void fill_pieces(const struct ibv_sge *sge, int count)
{
	for (int i = 0; i < count; i++)
		fill((uint8_t *)sge[i].addr, sge[i].length, random());
}

static void plan_window(struct flow *flow, struct ibv_send_wr *wr)
{
	struct ibv_mr *mr = flow->end.mr;

	flow->window_state = CHANGING;
	if (wr->opcode == IBV_WR_LOCAL_INV) {
		wr->invalidate_rkey = flow->window->rkey;
		return;
	}
	flow->window->rkey = ibv_inc_rkey(flow->window->rkey);
	wr->bind_mw.mw = flow->window;
	wr->bind_mw.rkey = flow->window->rkey;
	wr->bind_mw.bind_info = (struct ibv_mw_bind_info) {
		mr, (uintptr_t)mr->addr, mr->length, REMOTE_ACCESS
	};
}

/* An atomic that ran twice, or out of turn, gives a later one the wrong result. */
static void plan_atomic(struct flow *flow, struct slot *slot, size_t area)
{
	struct ibv_sge original = { (uintptr_t)&flow->word, sizeof(flow->word), 0 };
	struct ibv_send_wr *wr = &slot->wr;
	bool adds = wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD, matches = random() % 2;
	uint64_t operand = (uint64_t)random() << 33 | random();

	*wr = atomic(wr->opcode, wr->sg_list, &flow->back->end, flow->offset + SLOTS * AREA,
		     adds ? operand : flow->word + !matches, operand);
	wr->num_sge = scatter(&flow->end, area, wr->sg_list, original.length);
	expect(slot, flow->end.buffer + area, wr->sg_list, &original, 1);
	if (adds)
		flow->word += operand;
	else if (matches)
		flow->word = operand;
}

/* Returns what posting a receive did, if the request needs one. */
static int plan_transfer(struct flow *flow, struct slot *slot, size_t area)
{
	struct ibv_send_wr *wr = &slot->wr;
	bool reads = wr->opcode == IBV_WR_RDMA_READ;
	bool is_rdma = reads || wr->opcode <= IBV_WR_RDMA_WRITE_WITH_IMM;
	struct flow *back = flow->back;
	struct ibv_sge remote[MAX_SGE];
	int remote_count = 0;

	slot->length = random_length();
	wr->num_sge = scatter(&flow->end, area, wr->sg_list, slot->length);
	wr->imm_data = random();
	if (wr->opcode == IBV_WR_SEND_WITH_INV) {
		wr->invalidate_rkey = back->window->rkey;
		back->window_state = CHANGING;
	}

	if (is_rdma) {
		remote[0] = piece(&back->end, area + random() % MAX_GAP, slot->length);
		wr->wr.rdma.remote_addr = remote[0].addr;
		slot->through_window = back->window_state == BOUND;
		back->window_users += slot->through_window;
		if (slot->through_window)
			wr->wr.rdma.rkey = back->window->rkey;
	} else {
		remote_count = scatter(&back->end, area, remote, slot->length + random() % 100);
	}

	if (reads) {
		fill_pieces(remote, 1);
		expect(slot, flow->end.buffer + area, wr->sg_list, remote, 1);
		return 0;
	}
	fill_pieces(wr->sg_list, wr->num_sge);
	expect(slot, back->end.buffer + area, remote, wr->sg_list, wr->num_sge);
	if (slot->length <= MAX_INLINE && random() % 2)
		wr->send_flags |= IBV_SEND_INLINE;
	slot->awaits_receive = wr->opcode != IBV_WR_RDMA_WRITE;
	return slot->awaits_receive ? post_receive(&back->end, flow->posted, remote, remote_count) :
				      0;
}

static void post_next(struct __test_metadata *_metadata, struct flow *flow, bool signaled)
{
	struct slot *slot = &flow->slots[flow->posted % SLOTS];
	size_t area = flow->offset + flow->posted % SLOTS * AREA;
	enum ibv_wr_opcode opcode = choose_opcode(flow);
	struct ibv_sge local[MAX_SGE];

	slot->wr = request(opcode, local, 0, &flow->back->end);
	slot->through_window = false;
	slot->target = NULL;
	if (opcode == IBV_WR_BIND_MW || opcode == IBV_WR_LOCAL_INV)
		plan_window(flow, &slot->wr);
	else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		plan_atomic(flow, slot, area);
	else
		ASSERT_EQ(0, plan_transfer(flow, slot, area));

	slot->wr.wr_id = flow->posted++;
	if (!signaled)
		slot->wr.send_flags &= ~IBV_SEND_SIGNALED;
	if (random() % 8 == 0)
		slot->wr.send_flags |= IBV_SEND_FENCE;
	ASSERT_EQ(0, post(&flow->end, &slot->wr));
	slot->wr.sg_list = NULL;
}

static bool has_room(const struct flow *flow, uint32_t number)
{
	return number - flow->completed < SLOTS && !flow->slots[number % SLOTS].awaits_receive;
}

static bool target_is_right(const struct slot *slot)
{
	return !slot->target || !memcmp(slot->target, slot->image, AREA);
}

/* A completion stands for the unsignaled requests before it too. */
static void check_send(struct __test_metadata *_metadata, struct flow *flow, uint32_t number)
{
	ASSERT_LT(number - flow->completed, flow->posted - flow->completed);
	for (; flow->completed <= number; flow->completed++) {
		const struct slot *slot = &flow->slots[flow->completed % SLOTS];

		ASSERT_EQ(flow->completed == number, !!(slot->wr.send_flags & IBV_SEND_SIGNALED));
		ASSERT_TRUE(target_is_right(slot))
			TH_LOG("request %u, opcode %d", flow->completed, slot->wr.opcode);
		flow->back->window_users -= slot->through_window;
		if (slot->wr.opcode == IBV_WR_BIND_MW)
			flow->window_state = BOUND;
		else if (slot->wr.opcode == IBV_WR_LOCAL_INV)
			flow->window_state = FREE;
		done_by_opcode[slot->wr.opcode]++;
		done++;
	}
}

/* @flow is the sender's. */
static void check_receive(struct __test_metadata *_metadata, struct flow *flow,
			  const struct ibv_wc *wc)
{
	struct slot *slot = &flow->slots[wc->wr_id % SLOTS];
	enum ibv_wr_opcode opcode = slot->wr.opcode;

	ASSERT_TRUE(slot->awaits_receive);
	ASSERT_EQ(slot->wr.wr_id, wc->wr_id);
	ASSERT_LE(flow->received, wc->wr_id);
	ASSERT_EQ(slot->length, wc->byte_len);
	ASSERT_EQ(opcode == IBV_WR_RDMA_WRITE_WITH_IMM ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
		  wc->opcode);
	if (opcode != IBV_WR_SEND) {
		ASSERT_EQ(opcode == IBV_WR_SEND_WITH_INV ? IBV_WC_WITH_INV : IBV_WC_WITH_IMM,
			  wc->wc_flags);
		ASSERT_EQ(slot->wr.imm_data, wc->imm_data);
	}
	ASSERT_TRUE(target_is_right(slot));
	if (opcode == IBV_WR_SEND_WITH_INV)
		flow->back->window_state = FREE;
	slot->awaits_receive = false;
	flow->received = wc->wr_id + 1;
}

/* Returns whether the flow still waits for something. */
static bool tend(struct __test_metadata *_metadata, struct flow *flow, bool posts)
{
	const struct ibv_wc *wc = &flow->end.wc;
	bool waits = false;
	int status;

	while ((status = completion_within(&flow->end, 0)) != NO_COMPLETION) {
		ASSERT_EQ(IBV_WC_SUCCESS, status);
		if (wc->opcode & IBV_WC_RECV)
			check_receive(_metadata, flow->back, wc);
		else
			check_send(_metadata, flow, wc->wr_id);
	}
	while (posts && has_room(flow, flow->posted))
		post_next(_metadata, flow, !has_room(flow, flow->posted + 1) || random() % 2);
	for (int i = 0; i < SLOTS; i++)
		waits |= flow->slots[i].awaits_receive;
	return waits || flow->completed != flow->posted;
}

static bool open_flows(void)
{
	if (!open_end(&a, "h0") || !open_end(&b, "h1"))
		return false;
	for (int i = 0; i < FLOWS; i++) {
		struct flow *flow = &flows[i];

		flow->end = i % 2 ? b : a;
		flow->back = &flows[i ^ 1];
		flow->offset = (size_t)i * (SLOTS + 1) * AREA;
		flow->end.cq = ibv_create_cq(flow->end.context, 2 * SLOTS, NULL, NULL, 0);
		flow->window = ibv_alloc_mw(flow->end.pd, IBV_MW_TYPE_2);
		if (!flow->end.cq || !flow->window || !create_qp(&flow->end, IBV_QPT_RC) ||
		    (i % 2 && !connect_ends(&flow->end, &flow->back->end)))
			return false;
	}
	return true;
}

TEST(reliable_mix)
{
	long seed = env_number("SPX_SEED", 1);
	bool posts = true, waits = true;
	FILE *flaps;

	TH_LOG("seed %ld", seed);
	srandom(seed);
	/* Seven time-outs must outlast a flap. */
	ack_timeout = slowdown() > 1 ? 19 : 17;
	ASSERT_TRUE(open_flows());
	/* NOLINTNEXTLINE(cert-env33-c): the commands are our own */
	flaps = popen(FLAP("leaf0:swp2") " && " FLAP("h1:p0") " && " FLAP("leaf1:swp3"), "r");
	ASSERT_NE(NULL, flaps);

	while (waits) {
		int before = done;

		posts = posts && (done < MIN_REQUESTS || !readable(fileno(flaps), 0));
		waits = posts;
		for (int i = 0; i < FLOWS; i++)
			waits |= tend(_metadata, &flows[i], posts);
		if (done == before)
			usleep(1000);
	}
	EXPECT_EQ(0, pclose(flaps));

	TH_LOG("%d requests", done);
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		EXPECT_LT(0, done_by_opcode[opcodes[i]]);
	for (struct flow *flow = flows; flow < flows + FLOWS; flow++) {
		const uint8_t *word = flow->back->end.buffer + flow->offset + SLOTS * AREA;

		EXPECT_EQ(0, memcmp(&flow->word, word, sizeof(flow->word)));
		EXPECT_EQ(NO_COMPLETION, completion_within(&flow->end, 0));
	}
	EXPECT_LT(0, counter("h0", "roce_adp_retrans"));
	EXPECT_LT(0, counter("h1", "out_of_sequence"));
}

/* A message may be lost, but none comes damaged, twice or out of order. */
static void check_unreliable(struct __test_metadata *_metadata, enum ibv_qp_type type, int longest)
{
	const int count = 400;
	int next = 0, arrived = 0;
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(create_qp(&a, type) && create_qp(&b, type) && connect_ends(&a, &b));
	wr = message(&a, &sge, 1, &b);
	wr.opcode = IBV_WR_SEND_WITH_IMM;
	for (int i = 0; i < DEPTH; i++) {
		sge = piece(&b, (size_t)i * AREA, AREA);
		ASSERT_EQ(0, post_receive(&b, i, &sge, 1));
	}

	/* Message N starts at byte N, and its number gives its length. */
	for (int i = 0; i < count; i++) {
		sge = piece(&a, i, i * 997 % longest);
		wr.imm_data = i;
		ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
		for (; completion_within(&b, 0) == IBV_WC_SUCCESS; arrived++) {
			int number = b.wc.imm_data, length = number * 997 % longest;

			sge = piece(&b, b.wc.wr_id * AREA, AREA);
			ASSERT_LE(next, number);
			ASSERT_EQ(header_size(&b) + length, b.wc.byte_len);
			ASSERT_EQ(0, memcmp(a.buffer + number,
					    (uint8_t *)sge.addr + header_size(&b), length));
			ASSERT_EQ(0, post_receive(&b, b.wc.wr_id, &sge, 1));
			next = number + 1;
		}
	}
	EXPECT_LT(count / 2, arrived);
	EXPECT_LT(arrived, next);
	ASSERT_EQ(0, ibv_destroy_qp(b.qp));
	while (completion_within(&b, 0) != NO_COMPLETION)
		;
}

TEST(unreliable_messages)
{
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	check_unreliable(_metadata, IBV_QPT_UC, 20000);
	check_unreliable(_metadata, IBV_QPT_UD, 4096);
}

/* Waits for a WRITE as too many programs do. Returns whether the rest of it was there. */
static bool last_byte_tells_truth(struct __test_metadata *_metadata)
{
	const uint32_t size = 512 << 10;
	struct ibv_sge sge = piece(&a, 0, size);
	struct ibv_send_wr wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	bool whole;

	memset(b.buffer, 0, size);
	a.buffer[size - 1] = 1;
	ASSERT_EQ(0, post(&a, &wr));
	while (!__atomic_load_n(&b.buffer[size - 1], __ATOMIC_ACQUIRE))
		usleep(100);
	whole = !memcmp(a.buffer, b.buffer, size);

	/* A completion is right either way. */
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&a));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, size));
	return whole;
}

TEST(direct_placement_breaks_a_last_byte_poll)
{
	int tries = 0;

	ack_timeout = 16;
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	/* Most of these messages lose a packet. Leave the hole for long enough to be seen. */
	ASSERT_TRUE(run_spx("-f " FABRIC " host set h1 placement direct reorder-wait 20ms"));
	while (tries < 100 && last_byte_tells_truth(_metadata))
		tries++;
	EXPECT_GT(100, tries);

	ASSERT_TRUE(run_spx("-f " FABRIC " host set h1 placement ordered"));
	for (int i = 0; i < 10 + tries; i++)
		EXPECT_TRUE(last_byte_tells_truth(_metadata));
}

/* One spine is further away than the other, and a host's link loses frames both ways. */
int main(int argc, char **argv)
{
	return run_on_fabric(argc, argv,
			     "&& " SET "leaf0:swp2 length 2000m && " SET "h0:p0 loss 2%");
}
