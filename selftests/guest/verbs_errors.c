// SPDX-License-Identifier: GPL-2.0
/* The error half of verbs: states, limits, bad requests, flushes and events. */
#include <sys/resource.h>

#include "selftests/guest/verbs_rig.h"

#define NOBODY		65534

TEST(bad_remote_keys)
{
	struct ibv_mr *local_only, *other_pd;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	local_only = ibv_reg_mr(b.pd, b.buffer, BUFFER_SIZE, IBV_ACCESS_LOCAL_WRITE);
	other_pd = ibv_reg_mr(ibv_alloc_pd(b.context), b.buffer, BUFFER_SIZE, ALL_ACCESS);
	ASSERT_TRUE(local_only && other_pd);

	const struct {
		uint32_t key;
		int64_t offset;
	} cases[] = {
		{ b.mr->rkey ^ 1, 0 },
		{ local_only->rkey, 0 },
		{ other_pd->rkey, 0 },
		{ b.mr->rkey, -1 },
		{ b.mr->rkey, BUFFER_SIZE - 9999 },
		{ b.mr->rkey, -(intptr_t)b.buffer - 1 },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		struct ibv_sge sge = piece(&a, 0, 10000);
		struct ibv_send_wr wr = request(i % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
						&sge, 1, &b);

		wr.wr.rdma.rkey = cases[i / 2].key;
		wr.wr.rdma.remote_addr += cases[i / 2].offset;
		ASSERT_EQ(IBV_WC_REM_ACCESS_ERR, execute(&a, &wr));
		ASSERT_EQ(IBV_EVENT_QP_ACCESS_ERR, next_event(&b));
		EXPECT_EQ(IBV_QPS_ERR, state_of(&a));
		EXPECT_EQ(IBV_QPS_ERR, state_of(&b));
		ASSERT_TRUE(connect_ends(&a, &b));
	}
	EXPECT_TRUE(is_zero(b.buffer, BUFFER_SIZE));
}

TEST(bad_local_key_fails_in_its_turn)
{
	struct ibv_sge good, bad;
	struct ibv_send_wr wr[3];

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	good = piece(&a, 0, 100000);
	bad = piece(&a, BUFFER_SIZE - 1, 2);
	for (int i = 0; i < 3; i++) {
		wr[i] = request(IBV_WR_RDMA_WRITE, i == 1 ? &bad : &good, 1, &b);
		wr[i].next = i < 2 ? &wr[i + 1] : NULL;
	}
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, wr));
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, completion(&a));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, completion(&a));
}

TEST(bad_receive_buffers)
{
	struct ibv_sge sge, room;
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	sge = piece(&a, 0, 5000);
	wr = request(IBV_WR_SEND, &sge, 1, &b);
	room = piece(&b, 0, 4999);
	ASSERT_EQ(0, post_receive(&b, 0, &room, 1));
	EXPECT_EQ(IBV_WC_REM_INV_REQ_ERR, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_LOC_LEN_ERR, completion(&b));

	ASSERT_TRUE(connect_ends(&a, &b));
	room = piece(&b, 0, 5000);
	room.lkey ^= 1;
	ASSERT_EQ(0, post_receive(&b, 0, &room, 1));
	EXPECT_EQ(IBV_WC_REM_OP_ERR, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, completion(&b));
}

TEST(receiver_not_ready)
{
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	wr = request(IBV_WR_SEND, NULL, 0, &b);
	ASSERT_EQ(0, post(&a, &wr));
	EXPECT_EQ(NO_COMPLETION, completion_within(&a, 50));
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&a));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&b));

	ASSERT_TRUE(connect_end(&a, &b, 2) && connect_end(&b, &a, 2));
	EXPECT_EQ(IBV_WC_RNR_RETRY_EXC_ERR, execute(&a, &wr));
	EXPECT_EQ(1, counter("h0", "req_rnr_retries_exceeded"));
}

TEST(silent_peer)
{
	struct timespec start, end;
	struct ibv_send_wr wr;
	long timeouts;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ASSERT_EQ(0, ibv_destroy_qp(b.qp));
	wr = request(IBV_WR_RDMA_WRITE, NULL, 0, &b);
	timeouts = counter("h0", "local_ack_timeout_err");
	clock_gettime(CLOCK_MONOTONIC, &start);
	EXPECT_EQ(IBV_WC_RETRY_EXC_ERR, execute(&a, &wr));
	clock_gettime(CLOCK_MONOTONIC, &end);

	/* The first try and seven more, each given the whole time-out. */
	EXPECT_EQ(timeouts + 8, counter("h0", "local_ack_timeout_err"));
	EXPECT_LE(8 * (4096L << ack_timeout),
		  (end.tv_sec - start.tv_sec) * 1000000000L + end.tv_nsec - start.tv_nsec);
}

/* It is on the peer's host, and knows the QP's number, its PSN and a key. */
TEST(a_stranger_is_not_heard)
{
	struct end stranger = {};
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ack_timeout = 5;
	ASSERT_TRUE(open_end(&stranger, "h0") && create_qp(&stranger, IBV_QPT_RC) &&
		    connect_end(&stranger, &b, 0));
	fill(stranger.buffer, 100, 2);
	sge = piece(&stranger, 0, 100);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	EXPECT_EQ(IBV_WC_RETRY_EXC_ERR, execute(&stranger, &wr));
	EXPECT_TRUE(is_zero(b.buffer, 100));

	sge = piece(&a, 0, 100);
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, 100));
}

TEST(flushes)
{
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	wr = request(IBV_WR_SEND, NULL, 0, &b);
	wr.send_flags = 0;
	ASSERT_EQ(0, post(&a, &wr));
	ASSERT_EQ(0, post_receive(&a, 0, NULL, 0));
	ASSERT_EQ(0, move_to(&a, IBV_QPS_ERR));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, completion(&a));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, completion(&a));

	/* So are requests that come later, though a receive rings no doorbell. */
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, execute(&a, &wr));
	ASSERT_EQ(0, post_receive(&a, 9, NULL, 0));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, completion(&a));
	EXPECT_EQ(9, a.wc.wr_id);
	EXPECT_EQ(NO_COMPLETION, completion_within(&a, 50));
}

TEST(states)
{
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	wr = request(IBV_WR_RDMA_WRITE, NULL, 0, &b);
	EXPECT_EQ(EINVAL, move_to(&a, IBV_QPS_RTR));

	ASSERT_EQ(0, move_to(&a, IBV_QPS_SQD));
	ASSERT_EQ(0, post(&a, &wr));
	EXPECT_EQ(NO_COMPLETION, completion_within(&a, 50));
	ASSERT_EQ(0, move_to(&a, IBV_QPS_RTS));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&a));

	ASSERT_EQ(0, move_to(&a, IBV_QPS_RESET));
	EXPECT_EQ(EINVAL, post(&a, &wr));
	EXPECT_EQ(IBV_QPS_RESET, state_of(&a));
}

TEST(limits_are_refused)
{
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RC };
	struct ibv_device_attr limits;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ASSERT_EQ(0, ibv_query_device(a.context, &limits));
	init.send_cq = a.cq;
	init.recv_cq = a.cq;

	const struct ibv_qp_cap too_much[] = {
		{ .max_send_wr = limits.max_qp_wr + 1 },
		{ .max_recv_wr = limits.max_qp_wr + 1 },
		{ .max_send_sge = limits.max_sge + 1 },
		{ .max_recv_sge = limits.max_sge + 1 },
		{ .max_inline_data = 1025 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(too_much); i++) {
		init.cap = too_much[i];
		EXPECT_EQ(NULL, ibv_create_qp(a.pd, &init));
	}
	EXPECT_EQ(NULL, ibv_create_cq(a.context, limits.max_cqe + 1, NULL, NULL, 0));
}

/* Starts a stream of requests, and deregisters @loser's buffer. Returns the first bad status. */
static int deregister_under(enum ibv_wr_opcode opcode, struct end *loser)
{
	struct ibv_sge sge = piece(&a, 0, BUFFER_SIZE);
	struct ibv_send_wr wr[DEPTH];
	int status;

	for (int i = 0; i < DEPTH; i++) {
		wr[i] = request(opcode, &sge, 1, &b);
		wr[i].next = i < DEPTH - 1 ? &wr[i + 1] : NULL;
	}
	/* A stalled NIC keeps the packets in the fabric, however slow we are. */
	if (!run_spx("-f " FABRIC " host set all stall on") || post(&a, wr) ||
	    ibv_dereg_mr(loser->mr) || munmap(loser->buffer, BUFFER_SIZE) ||
	    !run_spx("-f " FABRIC " host set all stall off"))
		return NO_COMPLETION;

	do {
		status = completion(&a);
	} while (status == IBV_WC_SUCCESS);
	return status;
}

FIXTURE(deregister) {
};

FIXTURE_VARIANT(deregister) {
	enum ibv_wr_opcode opcode;
	struct end *loser;
	int status;
};

FIXTURE_VARIANT_ADD(deregister, write_source) { IBV_WR_RDMA_WRITE, &a, IBV_WC_LOC_PROT_ERR };
FIXTURE_VARIANT_ADD(deregister, write_target) { IBV_WR_RDMA_WRITE, &b, IBV_WC_REM_ACCESS_ERR };
FIXTURE_VARIANT_ADD(deregister, read_source) { IBV_WR_RDMA_READ, &b, IBV_WC_REM_ACCESS_ERR };
FIXTURE_VARIANT_ADD(deregister, read_target) { IBV_WR_RDMA_READ, &a, IBV_WC_LOC_PROT_ERR };

FIXTURE_SETUP(deregister)
{
	ack_timeout = 0;
	ASSERT_TRUE(set_up(IBV_QPT_RC));
}

FIXTURE_TEARDOWN(deregister)
{
}

TEST_F(deregister, under_traffic)
{
	EXPECT_EQ(variant->status, deregister_under(variant->opcode, variant->loser));
}

TEST(destroy_under_traffic)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	sge = piece(&a, 0, BUFFER_SIZE);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	wr.send_flags = 0;
	for (int i = 0; i < DEPTH; i++)
		ASSERT_EQ(0, post(&a, &wr));
	ASSERT_EQ(0, ibv_destroy_qp(a.qp));

	/* Nothing lands once the QP is gone. */
	memset(b.buffer, 0, BUFFER_SIZE);
	ASSERT_TRUE(create_qp(&a, IBV_QPT_RC));
	EXPECT_EQ(NO_COMPLETION, completion_within(&b, 50));
	EXPECT_TRUE(is_zero(b.buffer, BUFFER_SIZE));
}

TEST(cq_overrun)
{
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	a.cq = ibv_create_cq(a.context, 3, NULL, NULL, 0);
	ASSERT_TRUE(a.cq && create_qp(&a, IBV_QPT_RC) && connect_ends(&a, &b));
	wr = request(IBV_WR_RDMA_WRITE, NULL, 0, &b);
	for (int i = 0; i <= a.cq->cqe; i++)
		ASSERT_EQ(0, post(&a, &wr));
	EXPECT_EQ(IBV_EVENT_CQ_ERR, next_event(&a));
	EXPECT_EQ(IBV_EVENT_QP_FATAL, next_event(&a));
	EXPECT_EQ(IBV_QPS_ERR, state_of(&a));
}

TEST(port_events)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED };

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ASSERT_TRUE(run_spx("-f " FABRIC " link set h0:p0 down"));
	EXPECT_EQ(IBV_EVENT_PORT_ERR, next_event(&a));
	ASSERT_TRUE(run_spx("-f " FABRIC " link set h0:p0 up"));
	EXPECT_EQ(IBV_EVENT_PORT_ACTIVE, next_event(&a));
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
}

TEST(unroutable_gid)
{
	struct ibv_ah_attr path;

	ASSERT_TRUE(set_up(IBV_QPT_UD));
	path = path_to(&b);
	path.grh.sgid_index = GID_INDEX - 1;	/* the same address, as RoCEv1 */
	ASSERT_EQ(NULL, ibv_create_ah(a.pd, &path));
	EXPECT_EQ(ENETUNREACH, errno);
}

TEST(operation_not_enabled)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct ibv_qp_attr no_access = {};

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct ibv_sge sge = piece(&a, 0, 8);
		struct ibv_send_wr wr = i < 2 ? request(opcodes[i], &sge, 1, &b) :
						atomic(opcodes[i], &sge, &b, 0, 1, 0);

		ASSERT_EQ(0, ibv_modify_qp(b.qp, &no_access, IBV_QP_ACCESS_FLAGS));
		EXPECT_EQ(IBV_WC_REM_INV_REQ_ERR, execute(&a, &wr));
		EXPECT_EQ(IBV_EVENT_QP_REQ_ERR, next_event(&b));
		ASSERT_TRUE(connect_ends(&a, &b));
	}
	EXPECT_TRUE(is_zero(b.buffer, BUFFER_SIZE));
}

TEST(bad_atomics)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;
	struct ibv_mr *mr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	mr = ibv_reg_mr(b.pd, b.buffer, 8, ALL_ACCESS & ~IBV_ACCESS_REMOTE_ATOMIC);
	ASSERT_NE(NULL, mr);
	sge = piece(&a, 0, 8);
	wr = atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, &sge, &b, 0, 1, 0);
	wr.wr.atomic.rkey = mr->rkey;
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, execute(&a, &wr));

	ASSERT_TRUE(connect_ends(&a, &b));
	wr = atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, &sge, &b, BUFFER_SIZE, 1, 0);
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, execute(&a, &wr));

	/* Only the builders let a misaligned address through to the NIC. */
	ASSERT_TRUE(connect_ends(&a, &b));
	ibv_wr_start(ibv_qp_to_qp_ex(a.qp));
	ibv_wr_atomic_fetch_add(ibv_qp_to_qp_ex(a.qp), b.mr->rkey, (uintptr_t)b.buffer + 4, 1);
	ibv_wr_set_sge_list(ibv_qp_to_qp_ex(a.qp), 1, &sge);
	ASSERT_EQ(0, ibv_wr_complete(ibv_qp_to_qp_ex(a.qp)));
	EXPECT_EQ(IBV_WC_REM_INV_REQ_ERR, completion(&a));
	EXPECT_TRUE(is_zero(b.buffer, BUFFER_SIZE));
}

TEST(bad_key_fails_the_receive_of_a_write)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	sge = piece(&a, 0, 8);
	wr = request(IBV_WR_RDMA_WRITE_WITH_IMM, &sge, 1, &b);
	wr.wr.rdma.rkey ^= 1;
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_LOC_ACCESS_ERR, completion(&b));
	EXPECT_FALSE(readable(b.context->async_fd, 0));
}

TEST(drain)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ibv_qp_init_attr init;
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	wr = request(IBV_WR_SEND, NULL, 0, &b);
	ASSERT_EQ(0, post(&a, &wr));
	ASSERT_EQ(0, ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	ASSERT_EQ(0, ibv_query_qp(a.qp, &attr, IBV_QP_STATE, &init));
	EXPECT_TRUE(attr.sq_draining);
	EXPECT_EQ(EINVAL, move_to(&a, IBV_QPS_RTS));

	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	EXPECT_EQ(IBV_EVENT_SQ_DRAINED, next_event(&a));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&a));
	EXPECT_EQ(0, move_to(&a, IBV_QPS_RTS));
}

/* More requests than the engine takes from one queue at a time. */
TEST(deep_queues_are_flushed)
{
	struct ibv_qp_init_attr init = { .cap = { 1000, 1000, 1, 1 }, .qp_type = IBV_QPT_RC };
	static struct ibv_send_wr wr[1000];
	uint64_t next[2] = { 0, 1000 };

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	a.cq = ibv_create_cq(a.context, 2000, NULL, NULL, 0);
	init.send_cq = a.cq;
	init.recv_cq = a.cq;
	a.qp = ibv_create_qp(a.pd, &init);
	ASSERT_TRUE(a.qp && connect_ends(&a, &b));
	ASSERT_EQ(0, move_to(&a, IBV_QPS_ERR));
	for (int i = 0; i < 1000; i++) {
		wr[i] = (struct ibv_send_wr) { .wr_id = i, .next = i < 999 ? &wr[i + 1] : NULL };
		ASSERT_EQ(0, post_receive(&a, 1000 + i, NULL, 0));
	}
	ASSERT_EQ(0, post(&a, wr));
	for (int i = 0; i < 2000; i++) {
		ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, completion(&a));
		ASSERT_EQ(next[a.wc.wr_id >= 1000], a.wc.wr_id);
		next[a.wc.wr_id >= 1000]++;
	}
}

TEST(queues_count_as_locked_memory)
{
	struct ibv_qp_init_attr init = { .cap.max_send_wr = 16000, .qp_type = IBV_QPT_RC };
	const struct rlimit limit = { 4 << 20, 4 << 20 };

	ASSERT_TRUE(open_end(&a, "h0"));
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	ASSERT_EQ(0, setuid(NOBODY));
	init.send_cq = a.cq;
	init.recv_cq = a.cq;
	EXPECT_EQ(NULL, ibv_create_qp(a.pd, &init));
	EXPECT_EQ(ENOMEM, errno);
	EXPECT_EQ(NULL, ibv_create_cq(a.context, 100000, NULL, NULL, 0));

	/* Neither a refusal nor a queue that is gone uses up the limit. */
	init.cap.max_send_wr = 2000;
	for (int i = 0; i < 8; i++) {
		struct ibv_qp *qp = ibv_create_qp(a.pd, &init);

		ASSERT_NE(NULL, qp);
		ASSERT_EQ(0, ibv_destroy_qp(qp));
	}
}

FIXTURE(unreliable) {
	struct ibv_sge sge, room;
	struct ibv_send_wr wr;
};

FIXTURE_VARIANT(unreliable) {
	enum ibv_qp_type type;
};

FIXTURE_VARIANT_ADD(unreliable, uc) { IBV_QPT_UC };
FIXTURE_VARIANT_ADD(unreliable, ud) { IBV_QPT_UD };

FIXTURE_SETUP(unreliable)
{
	ASSERT_TRUE(set_up(variant->type));
	self->sge = piece(&a, 0, 100);
	self->room = piece(&b, 0, header_size(&b) + 100);
	self->wr = message(&a, &self->sge, 1, &b);
}

FIXTURE_TEARDOWN(unreliable)
{
}

TEST_F(unreliable, send_error_stops_only_sends)
{
	struct ibv_send_wr back = message(&b, NULL, 0, &a);
	struct ibv_sge room = piece(&a, 4096, GRH_SIZE);

	ASSERT_EQ(0, post_receive(&a, 0, &room, 1));
	self->sge.lkey ^= 1;
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, execute(&a, &self->wr));
	self->sge.lkey ^= 1;
	EXPECT_EQ(IBV_QPS_SQE, state_of(&a));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, execute(&a, &self->wr));
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&b, &back));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&a));

	ASSERT_EQ(0, move_to(&a, IBV_QPS_RTS));
	ASSERT_EQ(0, post_receive(&b, 0, &self->room, 1));
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &self->wr));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + header_size(&b), 100));
}

TEST_F(unreliable, has_no_reads)
{
	self->wr.opcode = IBV_WR_RDMA_READ;
	EXPECT_EQ(IBV_WC_LOC_QP_OP_ERR, execute(&a, &self->wr));
}

TEST_F(unreliable, receive_errors)
{
	self->room.length--;
	ASSERT_EQ(0, post_receive(&b, 0, &self->room, 1));
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &self->wr));
	EXPECT_EQ(IBV_WC_LOC_LEN_ERR, completion(&b));
	EXPECT_EQ(IBV_QPS_RTS, state_of(&b));

	self->room.length++;
	self->room.lkey ^= 1;
	ASSERT_EQ(0, post_receive(&b, 0, &self->room, 1));
	ASSERT_EQ(0, post_receive(&b, 1, &self->room, 1));
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &self->wr));
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, completion(&b));
	EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, completion(&b));
	EXPECT_EQ(IBV_QPS_ERR, state_of(&b));
}

TEST(uc_drops_a_bad_write)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_UC));
	sge = piece(&a, 0, 10000);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	wr.wr.rdma.rkey ^= 1;
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));

	wr = message(&a, NULL, 0, &b);
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_TRUE(is_zero(b.buffer, BUFFER_SIZE));
}

int main(int argc, char **argv)
{
	return run_on_fabric(argc, argv, "");
}
