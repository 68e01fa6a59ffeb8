// SPDX-License-Identifier: GPL-2.0
/* Verbs between two hosts on different leaves. A is the requester, and B the responder. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ip.h>
#include <sys/param.h>

#include "selftests/guest/verbs_rig.h"

static struct end a, b;

static bool set_up(enum ibv_qp_type type)
{
	if (!open_end(&a, "h0") || !open_end(&b, "h1"))
		return false;
	fill(a.buffer, BUFFER_SIZE, 1);
	return create_qp(&a, type) && create_qp(&b, type) && connect_ends(&a, &b);
}

static bool is_zero(const uint8_t *bytes, size_t length)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, length - 1);
}

/* Cuts @length bytes into random pieces, some empty, with gaps between. Returns how many. */
static int scatter(const struct end *end, struct ibv_sge *sge, uint32_t length)
{
	int count = 1 + random() % MAX_SGE;
	size_t offset = 0;

	for (int i = 0; i < count; i++) {
		uint32_t share = random() % 4 ? random() % (length + 1) : 0;

		offset += random() % 5000;
		sge[i] = piece(end, offset, i == count - 1 ? length : share);
		offset += sge[i].length;
		length -= sge[i].length;
	}
	return count;
}

/* What the fabric should do, done with memcpy() on @image, a copy of @end's buffer. */
static void expect_transfer(uint8_t *image, const struct end *end, const struct ibv_sge *to,
			    const struct ibv_sge *from, int from_count)
{
	uint32_t filled = 0;

	for (int i = 0; i < from_count; i++) {
		for (uint32_t done = 0, run; done < from[i].length; done += run, filled += run) {
			for (; filled == to->length; filled = 0)
				to++;
			run = MIN(from[i].length - done, to->length - filled);
			memcpy(image + (to->addr - (uintptr_t)end->buffer) + filled,
			       (uint8_t *)from[i].addr + done, run);
		}
	}
}

/* Random operations, sizes and layouts. Every byte of the target is checked, touched or not. */
static void check_transfers(struct __test_metadata *_metadata, int count)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	static uint8_t image[192 << 10];

	for (int i = 0; i < count; i++) {
		uint32_t length = random() % (2 << random() % 17);
		struct ibv_sge local[MAX_SGE], remote[MAX_SGE];
		int pieces = scatter(&a, local, length);
		struct ibv_send_wr wr = request(opcodes[i % 3], local, pieces, &b);
		struct end *target = wr.opcode == IBV_WR_RDMA_READ ? &a : &b;

		fill(target == &a ? b.buffer : a.buffer, sizeof(image), i);
		remote[0] = piece(&b, random() % 5000, length);
		wr.wr.rdma.remote_addr = remote[0].addr;
		if (wr.opcode == IBV_WR_SEND)
			ASSERT_EQ(0, post_receive(&b, i, remote, scatter(&b, remote, length)));
		memcpy(image, target->buffer, sizeof(image));
		if (target == &a)
			expect_transfer(image, &a, local, remote, 1);
		else
			expect_transfer(image, &b, remote, local, wr.num_sge);

		ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
		if (wr.opcode == IBV_WR_SEND) {
			ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
			EXPECT_EQ(i, b.wc.wr_id);
			EXPECT_EQ(length, b.wc.byte_len);
		}
		ASSERT_EQ(0, memcmp(image, target->buffer, sizeof(image)));
	}
}

TEST(random_layouts)
{
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	check_transfers(_metadata, 150);
}

FIXTURE(lossy) {
};

FIXTURE_SETUP(lossy)
{
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ASSERT_TRUE(run_spx("-f " FABRIC " link set h0:p0 loss 5%"));
}

FIXTURE_TEARDOWN(lossy)
{
	EXPECT_TRUE(run_spx("-f " FABRIC " link set h0:p0 loss 0"));
}

TEST_F(lossy, random_layouts)
{
	check_transfers(_metadata, 150);
}

TEST_F(lossy, full_queue_completes_in_order)
{
	const uint32_t size = 3 * 4096 + 1;

	for (int i = 0; i < DEPTH; i++) {
		struct ibv_sge from = piece(&a, (size_t)i * size, size);
		struct ibv_sge to = piece(&b, (size_t)i * size, size);
		struct ibv_send_wr wr = request(IBV_WR_SEND, &from, 1, &b);

		wr.wr_id = i;
		ASSERT_EQ(0, post_receive(&b, i, &to, 1));
		ASSERT_EQ(0, post(&a, &wr));
	}
	for (int i = 0; i < DEPTH; i++) {
		ASSERT_EQ(IBV_WC_SUCCESS, completion(&a));
		ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
		EXPECT_EQ(i, a.wc.wr_id);
		EXPECT_EQ(i, b.wc.wr_id);
	}
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, (size_t)DEPTH * size));
}

TEST(immediate_data)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	sge = piece(&a, 0, 10000);
	wr = request(IBV_WR_RDMA_WRITE_WITH_IMM, &sge, 1, &b);
	wr.imm_data = htonl(0xcafe);
	ASSERT_EQ(0, post_receive(&b, 7, NULL, 0));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_RDMA_WRITE, a.wc.opcode);
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(IBV_WC_RECV_RDMA_WITH_IMM, b.wc.opcode);
	EXPECT_EQ(IBV_WC_WITH_IMM, b.wc.wc_flags);
	EXPECT_EQ(htonl(0xcafe), b.wc.imm_data);
	EXPECT_EQ(10000, b.wc.byte_len);
	EXPECT_EQ(b.qp->qp_num, b.wc.qp_num);
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, 10000));

	wr = request(IBV_WR_SEND_WITH_IMM, NULL, 0, &b);
	wr.imm_data = htonl(0xbeef);
	ASSERT_EQ(0, post_receive(&b, 8, NULL, 0));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(IBV_WC_RECV, b.wc.opcode);
	EXPECT_EQ(htonl(0xbeef), b.wc.imm_data);
	EXPECT_EQ(0, b.wc.byte_len);
}

TEST(empty_rdma_needs_no_key)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED };

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	wr.opcode = IBV_WR_RDMA_READ;
	EXPECT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
}

TEST(inline_data_are_taken_at_the_post)
{
	char first[] = "sent ", second[] = "inline";
	struct ibv_sge sge[] = { { (uintptr_t)first, 5, 0 }, { (uintptr_t)second, 7, 0 } };
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	wr = request(IBV_WR_SEND, sge, 2, &b);
	wr.send_flags |= IBV_SEND_INLINE;
	ASSERT_EQ(0, post(&a, &wr));
	memset(second, 0, sizeof(second));

	sge[0] = piece(&b, 0, 100);
	ASSERT_EQ(0, post_receive(&b, 0, sge, 1));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_STREQ("sent inline", (char *)b.buffer);
}

/* Here the provider leaves out the inline flag, and miscounts a list's length. */
TEST(work_request_builders)
{
	struct ibv_sge list[2], room;
	struct ibv_qp_ex *qp;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	qp = ibv_qp_to_qp_ex(a.qp);
	list[0] = piece(&a, 0, 10);
	list[1] = piece(&a, 10, 5000);
	for (int i = 0; i < 2; i++) {
		room = piece(&b, (size_t)i * 8192, 8192);
		ASSERT_EQ(0, post_receive(&b, i, &room, 1));
	}

	ibv_wr_start(qp);
	ibv_wr_send(qp);
	ibv_wr_set_sge_list(qp, 2, list);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, a.buffer, MAX_INLINE);
	ASSERT_EQ(0, ibv_wr_complete(qp));

	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(5010, b.wc.byte_len);
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, 5010));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(MAX_INLINE, b.wc.byte_len);
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + 8192, MAX_INLINE));
}

TEST(fence_waits_for_read)
{
	const uint32_t size = BUFFER_SIZE / 2;
	struct ibv_send_wr read, write;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	fill(b.buffer, size, 2);
	sge = piece(&a, 0, size);
	read = request(IBV_WR_RDMA_READ, &sge, 1, &b);
	write = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	read.send_flags = 0;
	read.next = &write;
	write.send_flags |= IBV_SEND_FENCE;
	write.wr.rdma.remote_addr += size;

	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &read));
	EXPECT_EQ(IBV_WC_RDMA_WRITE, a.wc.opcode);
	EXPECT_EQ(0, memcmp(b.buffer, b.buffer + size, size));
}

TEST(region_with_its_own_addresses)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;
	struct ibv_mr *mr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	mr = ibv_reg_mr_iova(b.pd, b.buffer + 4000, 20000, 0x7000 + 4000, ALL_ACCESS);
	ASSERT_NE(NULL, mr);
	sge = piece(&a, 0, 19999);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	wr.wr.rdma.rkey = mr->rkey;
	wr.wr.rdma.remote_addr = 0x7000 + 4001;
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + 4001, 19999));
}

TEST(huge_pages)
{
	const size_t huge = 2 << 20, offset = huge - 5001;
	FILE *pool = fopen("/proc/sys/vm/nr_overcommit_hugepages", "w");
	struct ibv_send_wr wr;
	struct ibv_sge sge;
	struct ibv_mr *mr;
	uint8_t *pages;

	ASSERT_NE(NULL, pool);
	fputs("2", pool);
	ASSERT_EQ(0, fclose(pool));
	pages = mmap(NULL, 2 * huge, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	ASSERT_NE(MAP_FAILED, pages);

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	mr = ibv_reg_mr(b.pd, pages + offset, BUFFER_SIZE, ALL_ACCESS | IBV_ACCESS_HUGETLB);
	ASSERT_NE(NULL, mr);
	sge = piece(&a, 0, BUFFER_SIZE);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	wr.wr.rdma.rkey = mr->rkey;
	wr.wr.rdma.remote_addr = (uintptr_t)mr->addr;
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(0, memcmp(a.buffer, pages + offset, BUFFER_SIZE));
}

TEST(many_regions_keep_their_keys)
{
	struct ibv_mr *mrs[200];

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	for (size_t i = 0; i < ARRAY_SIZE(mrs); i++) {
		mrs[i] = ibv_reg_mr(b.pd, b.buffer + i, 1, ALL_ACCESS);
		ASSERT_NE(NULL, mrs[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(mrs); i++) {
		struct ibv_sge sge = piece(&a, i, 1);
		struct ibv_send_wr wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);

		wr.wr.rdma.rkey = mrs[i]->rkey;
		wr.wr.rdma.remote_addr += i;
		ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	}
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, ARRAY_SIZE(mrs)));
}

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
}

TEST(silent_peer)
{
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ASSERT_EQ(0, ibv_destroy_qp(b.qp));
	wr = request(IBV_WR_RDMA_WRITE, NULL, 0, &b);
	EXPECT_EQ(IBV_WC_RETRY_EXC_ERR, execute(&a, &wr));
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

TEST(solicited_events)
{
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	wr = request(IBV_WR_SEND, NULL, 0, &b);
	ASSERT_EQ(0, ibv_req_notify_cq(b.cq, 1));
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_FALSE(readable(b.channel->fd, 0));

	wr.send_flags |= IBV_SEND_SOLICITED;
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_TRUE(readable(b.channel->fd, 0));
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
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ASSERT_TRUE(run_spx("-f " FABRIC " link set h0:p0 down"));
	EXPECT_EQ(IBV_EVENT_PORT_ERR, next_event(&a));
	ASSERT_TRUE(run_spx("-f " FABRIC " link set h0:p0 up"));
	EXPECT_EQ(IBV_EVENT_PORT_ACTIVE, next_event(&a));
	check_transfers(_metadata, 3);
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

TEST(datagrams)
{
	const struct iphdr *ip;
	struct ibv_ah_attr path;
	struct ibv_sge sge, room;
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_UD));
	path = path_to(&b);
	path.grh.traffic_class = 106;
	sge = piece(&a, 0, 4096);
	room = piece(&b, 0, GRH_SIZE + 4096);
	wr = request(IBV_WR_SEND, &sge, 1, &b);
	wr.wr.ud.ah = ibv_create_ah(a.pd, &path);
	ASSERT_NE(NULL, wr.wr.ud.ah);
	wr.wr.ud.remote_qpn = b.qp->qp_num;
	ASSERT_EQ(0, post_receive(&b, 0, &room, 1));

	wr.wr.ud.remote_qkey = QKEY + 1;
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(NO_COMPLETION, completion_within(&b, 50));

	wr.wr.ud.remote_qkey = QKEY;
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(GRH_SIZE + 4096, b.wc.byte_len);
	EXPECT_EQ(IBV_WC_GRH, b.wc.wc_flags);
	EXPECT_EQ(a.qp->qp_num, b.wc.src_qp);
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + GRH_SIZE, 4096));

	ip = (const struct iphdr *)(b.buffer + GRH_SIZE - sizeof(*ip));
	EXPECT_EQ(0, memcmp(&ip->saddr, &a.gid.raw[12], sizeof(ip->saddr)));
	EXPECT_EQ(106, ip->tos);
	EXPECT_EQ(IPDEFTTL - 3, ip->ttl);
	EXPECT_NE(NULL, ibv_create_ah_from_wc(b.pd, &b.wc, (struct ibv_grh *)b.buffer, 1));

	sge.length++;
	EXPECT_EQ(IBV_WC_LOC_LEN_ERR, execute(&a, &wr));
}

TEST(loopback)
{
	ASSERT_TRUE(open_end(&a, "h0") && open_end(&b, "h0"));
	ASSERT_TRUE(create_qp(&a, IBV_QPT_RC) && create_qp(&b, IBV_QPT_RC) && connect_ends(&a, &b));
	check_transfers(_metadata, 9);
}

int main(int argc, char **argv)
{
	int status;

	if (!run_spx("fabric add " FABRIC " clos leaves 2 spines 2 hosts 1"))
		ksft_exit_fail_msg("cannot add the fabric\n");
	/* The harness exits when it is done. */
	if (!fork())
		return test_harness_run(argc, argv);
	if (wait(&status) < 0 || !run_spx("fabric del " FABRIC))
		return KSFT_FAIL;
	return WIFEXITED(status) ? WEXITSTATUS(status) : KSFT_FAIL;
}
