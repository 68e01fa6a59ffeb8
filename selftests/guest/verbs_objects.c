// SPDX-License-Identifier: GPL-2.0
/* Memory windows, shared receive queues, and resizing. */
#include "selftests/guest/verbs_rig.h"

#define WINDOW_START	5000
#define WINDOW_SIZE	10000

static struct ibv_mw_bind_info window_on(struct ibv_mr *mr, unsigned int access)
{
	return (struct ibv_mw_bind_info) {
		mr, (uintptr_t)b.buffer + WINDOW_START, WINDOW_SIZE, access
	};
}

/* Binds a window of B's, of either type, to its next key. Returns the status. */
static int bind_window(struct ibv_mw *mw, struct ibv_mw_bind_info info)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED, .bind_info = info };
	struct ibv_send_wr wr = request(IBV_WR_BIND_MW, NULL, 0, &a);

	if (mw->type == IBV_MW_TYPE_1)
		return ibv_bind_mw(b.qp, mw, &bind) ? NO_COMPLETION : completion(&b);
	mw->rkey = ibv_inc_rkey(mw->rkey);
	wr.bind_mw.mw = mw;
	wr.bind_mw.rkey = mw->rkey;
	wr.bind_mw.bind_info = info;
	return execute(&b, &wr);
}

/* A's RDMA on a window's worth of bytes. After an error, connects the QPs again. */
static int reach(enum ibv_wr_opcode opcode, uint32_t key, uint64_t address)
{
	struct ibv_sge sge = piece(&a, 0, WINDOW_SIZE);
	struct ibv_send_wr wr = request(opcode, &sge, 1, &b);
	int status;

	wr.wr.rdma.rkey = key;
	wr.wr.rdma.remote_addr = address;
	status = execute(&a, &wr);
	return !status || connect_ends(&a, &b) ? status : NO_COMPLETION;
}

static int write_window(uint32_t key)
{
	return reach(IBV_WR_RDMA_WRITE, key, (uintptr_t)b.buffer + WINDOW_START);
}

static int invalidate(struct end *end, enum ibv_wr_opcode opcode, uint32_t key)
{
	struct ibv_send_wr wr = request(opcode, NULL, 0, &b);

	wr.invalidate_rkey = key;
	return execute(end, &wr);
}

FIXTURE(window) {
	struct ibv_mw *mw;
};

FIXTURE_VARIANT(window) {
	enum ibv_mw_type type;
};

FIXTURE_VARIANT_ADD(window, type1) { IBV_MW_TYPE_1 };
FIXTURE_VARIANT_ADD(window, type2) { IBV_MW_TYPE_2 };

FIXTURE_SETUP(window)
{
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	self->mw = ibv_alloc_mw(b.pd, variant->type);
	ASSERT_NE(NULL, self->mw);
}

FIXTURE_TEARDOWN(window)
{
}

TEST_F(window, grants_only_what_was_bound)
{
	uint64_t start = (uintptr_t)b.buffer + WINDOW_START;
	struct ibv_sge sge = piece(&b, WINDOW_START, 1);
	struct ibv_send_wr wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &a);
	uint32_t old_key = self->mw->rkey, key;

	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, write_window(old_key));
	ASSERT_EQ(IBV_WC_SUCCESS, bind_window(self->mw, window_on(b.mr, IBV_ACCESS_REMOTE_WRITE)));
	EXPECT_EQ(IBV_WC_BIND_MW, b.wc.opcode);
	key = self->mw->rkey;

	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, write_window(old_key));
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, reach(IBV_WR_RDMA_WRITE, key, start - 1));
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, reach(IBV_WR_RDMA_WRITE, key, start + 1));
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, reach(IBV_WR_RDMA_READ, key, start));
	EXPECT_TRUE(is_zero(b.buffer, BUFFER_SIZE));
	EXPECT_EQ(IBV_WC_SUCCESS, write_window(key));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + WINDOW_START, WINDOW_SIZE));

	sge.lkey = key;
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, execute(&b, &wr));
}

TEST_F(window, holds_its_region)
{
	ASSERT_EQ(IBV_WC_SUCCESS, bind_window(self->mw, window_on(b.mr, REMOTE_ACCESS)));
	EXPECT_EQ(EBUSY, ibv_dereg_mr(b.mr));
	EXPECT_EQ(IBV_WC_SUCCESS, write_window(self->mw->rkey));
	ASSERT_EQ(0, ibv_dealloc_mw(self->mw));
	EXPECT_EQ(0, ibv_dereg_mr(b.mr));
}

TEST_F(window, bad_binds)
{
	struct ibv_mr *regions[] = {
		ibv_reg_mr(b.pd, b.buffer, BUFFER_SIZE, ALL_ACCESS & ~IBV_ACCESS_MW_BIND),
		ibv_reg_mr(b.pd, b.buffer, BUFFER_SIZE, IBV_ACCESS_MW_BIND),
		ibv_reg_mr(b.pd, b.buffer, WINDOW_START + WINDOW_SIZE - 1, ALL_ACCESS),
	};

	for (size_t i = 0; i < ARRAY_SIZE(regions); i++) {
		ASSERT_NE(NULL, regions[i]);
		EXPECT_EQ(IBV_WC_MW_BIND_ERR,
			  bind_window(self->mw, window_on(regions[i], REMOTE_ACCESS)));
		ASSERT_TRUE(connect_ends(&a, &b));
		EXPECT_EQ(0, ibv_dereg_mr(regions[i]));
	}
}

TEST_F(window, on_another_qp)
{
	ASSERT_EQ(IBV_WC_SUCCESS, bind_window(self->mw, window_on(b.mr, REMOTE_ACCESS)));
	ASSERT_TRUE(create_qp(&b, IBV_QPT_RC) && connect_ends(&a, &b));
	EXPECT_EQ(variant->type == IBV_MW_TYPE_1 ? IBV_WC_SUCCESS : IBV_WC_REM_ACCESS_ERR,
		  write_window(self->mw->rkey));
}

TEST(invalidation)
{
	struct ibv_mw *mw;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	mw = ibv_alloc_mw(b.pd, IBV_MW_TYPE_2);
	ASSERT_NE(NULL, mw);
	ASSERT_EQ(IBV_WC_SUCCESS,
		  bind_window(mw, window_on(b.mr, REMOTE_ACCESS | IBV_ACCESS_ZERO_BASED)));
	EXPECT_EQ(IBV_WC_SUCCESS, reach(IBV_WR_RDMA_WRITE, mw->rkey, 0));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + WINDOW_START, WINDOW_SIZE));
	EXPECT_EQ(IBV_WC_SUCCESS, invalidate(&b, IBV_WR_LOCAL_INV, mw->rkey));
	EXPECT_EQ(IBV_WC_LOCAL_INV, b.wc.opcode);
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, reach(IBV_WR_RDMA_WRITE, mw->rkey, 0));

	ASSERT_EQ(IBV_WC_SUCCESS, bind_window(mw, window_on(b.mr, REMOTE_ACCESS)));
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	EXPECT_EQ(IBV_WC_SUCCESS, invalidate(&a, IBV_WR_SEND_WITH_INV, mw->rkey));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(IBV_WC_WITH_INV, b.wc.wc_flags);
	EXPECT_EQ(mw->rkey, b.wc.invalidated_rkey);
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, write_window(mw->rkey));

	/* Only a free window of type 2 can be bound. */
	ASSERT_EQ(IBV_WC_SUCCESS, bind_window(mw, window_on(b.mr, REMOTE_ACCESS)));
	EXPECT_EQ(IBV_WC_MW_BIND_ERR, bind_window(mw, window_on(b.mr, REMOTE_ACCESS)));
}

TEST(ordinary_region_cannot_be_invalidated)
{
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	EXPECT_EQ(IBV_WC_MW_BIND_ERR, invalidate(&b, IBV_WR_LOCAL_INV, b.mr->rkey));
	ASSERT_TRUE(connect_ends(&a, &b));
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, invalidate(&a, IBV_WR_SEND_WITH_INV, b.mr->rkey));
	EXPECT_EQ(IBV_WC_MW_BIND_ERR, completion(&b));
	ASSERT_TRUE(connect_ends(&a, &b));
	EXPECT_EQ(IBV_WC_SUCCESS, write_window(b.mr->rkey));
}

/* Two connections whose responders share a receive queue. Request N receives at byte N. */
static struct end senders[2], receivers[2];
static uint64_t posted, received;

FIXTURE(shared) {
};

static int post_shared(int count)
{
	for (; count; count--, posted++) {
		struct ibv_sge sge = piece(&b, posted, 1);
		struct ibv_recv_wr wr = { posted, NULL, &sge, 1 }, *bad;
		int err = ibv_post_srq_recv(b.srq, &wr, &bad);

		if (err)
			return err;
	}
	return 0;
}

static bool deliver(int connection)
{
	struct ibv_sge sge = piece(&a, received, 1);
	struct ibv_send_wr wr = request(IBV_WR_SEND, &sge, 1, &b);

	return !execute(&senders[connection], &wr) && !completion(&b) &&
	       b.wc.wr_id == received++ && b.wc.qp_num == receivers[connection].qp->qp_num &&
	       !memcmp(a.buffer, b.buffer, received);
}

FIXTURE_SETUP(shared)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 7, .max_sge = 1 } };

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	b.srq = ibv_create_srq(b.pd, &init);
	ASSERT_NE(NULL, b.srq);
	for (int i = 0; i < 2; i++) {
		senders[i] = a;
		receivers[i] = b;
		/* A receive's keys are in the SRQ's domain, not the QP's. */
		receivers[i].pd = ibv_alloc_pd(b.context);
		ASSERT_TRUE(create_qp(&senders[i], IBV_QPT_RC) &&
			    create_qp(&receivers[i], IBV_QPT_RC) &&
			    connect_ends(&senders[i], &receivers[i]));
	}
	ASSERT_EQ(ENOMEM, post_shared(init.attr.max_wr + 1));
	ASSERT_EQ(7, posted);
}

FIXTURE_TEARDOWN(shared)
{
}

TEST_F(shared, limit_event_comes_once)
{
	struct ibv_srq_attr attr = { .srq_limit = 8 };

	EXPECT_EQ(EINVAL, ibv_modify_srq(b.srq, &attr, IBV_SRQ_LIMIT));
	attr.srq_limit = 5;
	ASSERT_EQ(0, ibv_modify_srq(b.srq, &attr, IBV_SRQ_LIMIT));
	ASSERT_TRUE(deliver(0) && deliver(1));
	EXPECT_FALSE(readable(b.context->async_fd, 0));
	ASSERT_TRUE(deliver(1));
	EXPECT_EQ(IBV_EVENT_SRQ_LIMIT_REACHED, next_event(&b));
	ASSERT_TRUE(deliver(0));
	EXPECT_FALSE(readable(b.context->async_fd, 0));
	ASSERT_EQ(0, ibv_query_srq(b.srq, &attr));
	EXPECT_EQ(0, attr.srq_limit);
}

TEST_F(shared, failed_qp_leaves_the_requests)
{
	ASSERT_EQ(0, move_to(&receivers[0], IBV_QPS_ERR));
	EXPECT_EQ(IBV_EVENT_QP_LAST_WQE_REACHED, next_event(&b));
	EXPECT_EQ(NO_COMPLETION, completion_within(&b, 50));
	ASSERT_EQ(0, move_to(&receivers[0], IBV_QPS_RESET));
	EXPECT_TRUE(deliver(1));
	EXPECT_FALSE(readable(b.context->async_fd, 0));
	EXPECT_EQ(EBUSY, ibv_destroy_srq(b.srq));
}

TEST_F(shared, resize_keeps_the_requests)
{
	struct ibv_srq_attr attr = { .max_wr = 6 };

	ASSERT_TRUE(deliver(0) && deliver(1));
	ASSERT_EQ(0, post_shared(2));
	EXPECT_EQ(EINVAL, ibv_modify_srq(b.srq, &attr, IBV_SRQ_MAX_WR));
	attr.max_wr = 30;
	ASSERT_EQ(0, ibv_modify_srq(b.srq, &attr, IBV_SRQ_MAX_WR));
	ASSERT_EQ(0, ibv_query_srq(b.srq, &attr));
	EXPECT_LE(30, attr.max_wr);
	ASSERT_EQ(0, post_shared(23));
	for (int i = 0; i < 30; i++)
		ASSERT_TRUE(deliver(i % 2));
}

TEST(cq_resize_keeps_the_completions)
{
	struct ibv_send_wr wr;
	uint64_t polled = 0;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	b.cq = ibv_create_cq(b.context, 7, NULL, NULL, 0);
	ASSERT_TRUE(b.cq && create_qp(&b, IBV_QPT_RC) && connect_ends(&a, &b));
	wr = request(IBV_WR_SEND, NULL, 0, &b);
	for (int i = 0; i < 30; i++) {
		/* By then six wait, across the end of the ring. */
		if (i == 11) {
			EXPECT_EQ(EINVAL, ibv_resize_cq(b.cq, 5));
			ASSERT_EQ(0, ibv_resize_cq(b.cq, 25));
		}
		ASSERT_EQ(0, post_receive(&b, i, NULL, 0));
		ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
		if (i < 5)
			polled += !completion(&b);
	}
	for (; polled < 30; polled++) {
		ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
		EXPECT_EQ(polled, b.wc.wr_id);
	}
	EXPECT_EQ(0, ibv_resize_cq(b.cq, 1));
	EXPECT_EQ(NO_COMPLETION, completion_within(&b, 0));
}

int main(int argc, char **argv)
{
	return run_on_fabric(argc, argv, "");
}
