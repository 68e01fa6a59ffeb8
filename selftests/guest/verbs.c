// SPDX-License-Identifier: GPL-2.0
/* Each operation, on each kind of QP and address. */
#include <linux/userfaultfd.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "selftests/guest/verbs_rig.h"

#define IPV6_GID_INDEX	5
#define MULTICAST_QPN	0xffffff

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
		int pieces = scatter(&a, 0, local, length);
		struct ibv_send_wr wr = request(opcodes[i % 3], local, pieces, &b);
		struct end *target = wr.opcode == IBV_WR_RDMA_READ ? &a : &b;

		fill(target == &a ? b.buffer : a.buffer, sizeof(image), i);
		remote[0] = piece(&b, random() % MAX_GAP, length);
		wr.wr.rdma.remote_addr = remote[0].addr;
		if (wr.opcode == IBV_WR_SEND)
			ASSERT_EQ(0, post_receive(&b, i, remote, scatter(&b, 0, remote, length)));
		memcpy(image, target->buffer, sizeof(image));
		if (target == &a)
			expect_transfer(image, a.buffer, local, remote, 1);
		else
			expect_transfer(image, b.buffer, remote, local, wr.num_sge);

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
	check_transfers(_metadata, 60);
}

/* The engine's thread takes over such a stream. Its end must arrive with no further call. */
TEST(stream_of_small_writes)
{
	const int burst = DEPTH - 1, bursts = 100, length = 64;
	int ms = PATIENCE_MS, size = burst * bursts * length;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	fill(a.buffer, size, 1);
	for (int i = 0; i < burst * bursts; i++) {
		struct ibv_sge sge = piece(&a, (size_t)i * length, length);
		struct ibv_send_wr wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
		bool waits = (i + 1) % burst == 0 && i + 1 < burst * bursts;

		wr.wr.rdma.remote_addr = piece(&b, (size_t)i * length, length).addr;
		wr.send_flags = waits ? IBV_SEND_SIGNALED : 0;
		ASSERT_EQ(0, post(&a, &wr));
		if (waits)
			ASSERT_EQ(IBV_WC_SUCCESS, completion(&a));
	}
	while (memcmp(a.buffer, b.buffer, size) != 0 && ms--)
		usleep(1000);
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, size));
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

	/* Between the same places of two huge pages, the copy takes another way. */
	mr = ibv_reg_mr(a.pd, pages + 3, 70001, 0);
	ASSERT_NE(NULL, mr);
	fill(mr->addr, mr->length, 2);
	sge = (struct ibv_sge) { (uintptr_t)mr->addr, mr->length, mr->lkey };
	wr.wr.rdma.remote_addr = sge.addr + huge;
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(0, memcmp(pages + 3, pages + huge + 3, mr->length));
}

/* Puts an end's buffer under a key that pins nothing. */
static bool page_on_demand(struct end *end, bool implicit)
{
	if (ibv_dereg_mr(end->mr))
		return false;
	end->mr = ibv_reg_mr(end->pd, implicit ? NULL : end->buffer,
			     implicit ? SIZE_MAX : BUFFER_SIZE, ALL_ACCESS | IBV_ACCESS_ON_DEMAND);
	return end->mr;
}

static bool can_page(const struct end *end)
{
	struct ibv_device_attr_ex attr;

	return ibv_query_device_ex(end->context, NULL, &attr) || attr.odp_caps.general_caps;
}

TEST(on_demand_paging)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	/* Faults take longer than all its retries, and must use up none. */
	ack_timeout = 5;
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	if (!can_page(&a))
		SKIP(return, "the kernel has no on-demand paging");
	ASSERT_TRUE(connect_end(&a, &b, 0));
	ASSERT_TRUE(page_on_demand(&a, true) && page_on_demand(&b, false));
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, madvise(a.buffer, BUFFER_SIZE, MADV_DONTNEED));
		ASSERT_EQ(0, madvise(b.buffer, BUFFER_SIZE, MADV_DONTNEED));
		check_transfers(_metadata, 6);
	}

	/* The key follows the addresses to their new pages, and to none. */
	fill(a.buffer, BUFFER_SIZE, 3);
	sge = piece(&a, 0, BUFFER_SIZE);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	ASSERT_EQ(b.buffer, mmap(b.buffer, BUFFER_SIZE, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, BUFFER_SIZE));
	ASSERT_EQ(0, mprotect(b.buffer + 8192, 4096, PROT_READ));
	EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, execute(&a, &wr));

	ASSERT_TRUE(connect_ends(&a, &b));
	ASSERT_EQ(0, munmap(a.buffer + 4096, 4096));
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, execute(&a, &wr));
}

/* Makes the faults in @end's buffer wait until the result is closed. */
static int stall_faults(struct end *end)
{
	struct uffdio_register range = {
		.range = { (uintptr_t)end->buffer, BUFFER_SIZE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	int fd = syscall(SYS_userfaultfd, O_NONBLOCK);
	struct uffdio_api api = { .api = UFFD_API };

	if (fd < 0 || madvise(end->buffer, BUFFER_SIZE, MADV_DONTNEED) ||
	    ioctl(fd, UFFDIO_API, &api) || ioctl(fd, UFFDIO_REGISTER, &range))
		return -1;
	return fd;
}

FIXTURE(endless_fault) {};
FIXTURE_SETUP(endless_fault) {}
FIXTURE_TEARDOWN(endless_fault) {}

/* With SPX_PATIENT=1 it also waits for the 30 s after which such a request fails. */
TEST_F_TIMEOUT(endless_fault, holds_up_nothing_else, 60)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;
	int faults;

	ack_timeout = 0;
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	if (!can_page(&a) || syscall(SYS_userfaultfd, 0) < 0)
		SKIP(return, "the kernel has no userfaultfd, or no on-demand paging");
	ASSERT_TRUE(page_on_demand(&b, false));
	sge = piece(&a, 0, 10000);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);

	faults = stall_faults(&b);
	ASSERT_EQ(0, post(&a, &wr));
	ASSERT_TRUE(readable(faults, PATIENCE_MS));
	EXPECT_EQ(NO_COMPLETION, completion_within(&a, 20));
	ASSERT_EQ(0, close(faults));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&a));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, sge.length));

	faults = stall_faults(&b);
	ASSERT_EQ(0, post(&a, &wr));
	ASSERT_TRUE(readable(faults, PATIENCE_MS));
	if (env_number("SPX_PATIENT", 0))
		EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, completion_within(&a, 35000));
	ASSERT_EQ(0, ibv_dereg_mr(b.mr));
	if (!a.wc.status)
		EXPECT_EQ(IBV_WC_REM_ACCESS_ERR, completion(&a));
}

TEST(datagrams_wait_for_their_pages)
{
	struct ibv_sge from, to;
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up(IBV_QPT_UD));
	if (!can_page(&a))
		SKIP(return, "the kernel has no on-demand paging");
	ASSERT_TRUE(page_on_demand(&a, false));
	from = piece(&a, 3000, 4096);
	to = piece(&b, 0, GRH_SIZE + from.length);
	wr = message(&a, &from, 1, &b);
	ASSERT_EQ(0, post_receive(&b, 0, &to, 1));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(0, memcmp(a.buffer + 3000, b.buffer + GRH_SIZE, from.length));

	ASSERT_EQ(0, munmap(a.buffer + 4096, 4096));
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, execute(&a, &wr));
}

TEST(secret_memory_is_not_paged)
{
	int fd = syscall(SYS_memfd_secret, 0);
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	if (fd < 0 || !can_page(&a))
		SKIP(return, "the kernel has no secret memory, or no on-demand paging");
	ASSERT_TRUE(page_on_demand(&a, false));
	ASSERT_EQ(0, ftruncate(fd, 4096));
	ASSERT_EQ(a.buffer, mmap(a.buffer, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
				 fd, 0));
	a.buffer[0] = 1;
	sge = piece(&a, 0, 4096);
	wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, execute(&a, &wr));
	EXPECT_EQ(0, b.buffer[0]);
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
	EXPECT_EQ(2, b.wc.sl);	/* IPv4, as ConnectX says it */
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + GRH_SIZE, 4096));

	ip = (const struct iphdr *)(b.buffer + GRH_SIZE - sizeof(*ip));
	EXPECT_EQ(0, memcmp(&ip->saddr, &a.gid.raw[12], sizeof(ip->saddr)));
	EXPECT_EQ(106, ip->tos);
	EXPECT_EQ(IPDEFTTL - 3, ip->ttl);
	EXPECT_NE(NULL, ibv_create_ah_from_wc(b.pd, &b.wc, (struct ibv_grh *)b.buffer, 1));

	sge.length++;
	EXPECT_EQ(IBV_WC_LOC_LEN_ERR, execute(&a, &wr));
}

TEST(atomics)
{
	uint64_t *word, *result;
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	word = (uint64_t *)b.buffer + 1;
	result = (uint64_t *)a.buffer;
	sge = piece(&a, 0, sizeof(*result));
	*word = UINT32_MAX;

	wr = atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, &sge, &b, sizeof(*word), 2, 0);
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_FETCH_ADD, a.wc.opcode);
	EXPECT_EQ(sizeof(*result), a.wc.byte_len);
	EXPECT_EQ(UINT32_MAX, *result);

	wr = atomic(IBV_WR_ATOMIC_CMP_AND_SWP, &sge, &b, sizeof(*word), 1, 7);
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_COMP_SWAP, a.wc.opcode);
	EXPECT_EQ(UINT32_MAX + 2ULL, *result);
	EXPECT_EQ(*result, *word);

	wr.wr.atomic.compare_add = *result;
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(7, *word);
	EXPECT_EQ(3, counter("h1", "rx_atomic_requests"));
}

TEST(unreliable_connection)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	ASSERT_TRUE(set_up(IBV_QPT_UC));
	sge = piece(&a, 0, 100000);
	wr = request(IBV_WR_RDMA_WRITE_WITH_IMM, &sge, 1, &b);
	ASSERT_EQ(0, post_receive(&b, 0, NULL, 0));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(IBV_WC_RECV_RDMA_WITH_IMM, b.wc.opcode);
	EXPECT_EQ(100000, b.wc.byte_len);
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, 100000));
}

/* The receiver answers by the address that it finds in the datagram's header. */
static void check_echo(struct __test_metadata *_metadata)
{
	struct ibv_sge sge = piece(&a, 0, 1001), room = piece(&b, 0, GRH_SIZE + 1001);
	struct ibv_send_wr wr = message(&a, &sge, 1, &b);

	ASSERT_NE(NULL, wr.wr.ud.ah);
	ASSERT_EQ(0, post_receive(&b, 0, &room, 1));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer + GRH_SIZE, 1001));

	room = piece(&a, 0, GRH_SIZE);
	wr.num_sge = 0;
	wr.wr.ud.ah = ibv_create_ah_from_wc(b.pd, &b.wc, (struct ibv_grh *)b.buffer, 1);
	wr.wr.ud.remote_qpn = b.wc.src_qp;
	ASSERT_NE(NULL, wr.wr.ud.ah);
	ASSERT_EQ(0, post_receive(&a, 0, &room, 1));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&b, &wr));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(&a));
}

static void check_address(struct __test_metadata *_metadata, const char *host_b)
{
	ASSERT_TRUE(set_up_on(host_b, IBV_QPT_RC));
	check_transfers(_metadata, 6);
	ASSERT_TRUE(create_qp(&a, IBV_QPT_UD) && create_qp(&b, IBV_QPT_UD) && connect_ends(&a, &b));
	check_echo(_metadata);
}

TEST(ipv6)
{
	const struct ip6_hdr *ip;

	gid_index = IPV6_GID_INDEX;
	check_address(_metadata, "h1");
	ip = (const struct ip6_hdr *)b.buffer;
	EXPECT_EQ(0, memcmp(&ip->ip6_src, a.gid.raw, sizeof(a.gid)));
	EXPECT_EQ(0, memcmp(&ip->ip6_dst, b.gid.raw, sizeof(b.gid)));
	EXPECT_EQ(IPPROTO_UDP, ip->ip6_nxt);
	EXPECT_EQ(IPDEFTTL - 3, ip->ip6_hlim);
}

TEST(loopback_on_every_gid)
{
	char command[128], address[INET6_ADDRSTRLEN];

	/* For RoCEv2 the RDMA core wants a route, so the link-local GID must be an address. */
	gid_index = 0;
	ASSERT_TRUE(open_end(&a, "h0"));
	snprintf(command, sizeof(command), "-f " FABRIC " exec h0 ip address add %s dev eth0 nodad",
		 inet_ntop(AF_INET6, a.gid.raw, address, sizeof(address)));
	ASSERT_TRUE(run_spx(command));

	for (; gid_index <= IPV6_GID_INDEX; gid_index++)
		check_address(_metadata, "h0");
}

FIXTURE(no_carrier) {
};

FIXTURE_SETUP(no_carrier)
{
	ASSERT_TRUE(run_spx("-f " FABRIC " link set h0:p0 down"));
}

FIXTURE_TEARDOWN(no_carrier)
{
	EXPECT_TRUE(run_spx("-f " FABRIC " link set h0:p0 up"));
}

TEST_F(no_carrier, loopback)
{
	check_address(_metadata, "h0");
}

TEST(multicast)
{
	const union ibv_gid group = { .raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 } };
	struct end members[2], *leaver = &members[0], *stayer = &members[1];
	struct ibv_sge sge, room;
	struct ibv_send_wr wr;

	ASSERT_TRUE(set_up_on("h0", IBV_QPT_UD));
	for (struct end *member = members; member < members + 2; member++) {
		*member = (struct end) {};
		ASSERT_TRUE(open_end(member, "h0") && create_qp(member, IBV_QPT_UD) &&
			    connect_end(member, &a, 0));
		ASSERT_EQ(0, ibv_attach_mcast(member->qp, &group, 0));
		room = piece(member, 0, GRH_SIZE + 100);
		ASSERT_EQ(0, post_receive(member, 0, &room, 1));
		ASSERT_EQ(0, post_receive(member, 1, &room, 1));
	}
	b.gid = group;
	sge = piece(&a, 0, 100);
	wr = message(&a, &sge, 1, &b);
	ASSERT_NE(NULL, wr.wr.ud.ah);
	wr.wr.ud.remote_qpn = MULTICAST_QPN;
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	for (struct end *member = members; member < members + 2; member++) {
		ASSERT_EQ(IBV_WC_SUCCESS, completion(member));
		EXPECT_EQ(0, memcmp(a.buffer, member->buffer + GRH_SIZE, 100));
	}

	EXPECT_EQ(EBUSY, ibv_destroy_qp(leaver->qp));
	/* Its second detachment would fail, and the QP could then never be destroyed. */
	EXPECT_EQ(EINVAL, ibv_attach_mcast(leaver->qp, &group, 1));
	EXPECT_EQ(0, ibv_attach_mcast(leaver->qp, &group, 0));
	ASSERT_EQ(0, ibv_detach_mcast(leaver->qp, &group, 0));
	EXPECT_EQ(EINVAL, ibv_detach_mcast(leaver->qp, &group, 0));
	ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
	EXPECT_EQ(IBV_WC_SUCCESS, completion(stayer));
	EXPECT_EQ(NO_COMPLETION, completion_within(leaver, 20));
	EXPECT_EQ(0, ibv_destroy_qp(leaver->qp));
}

int main(int argc, char **argv)
{
	return run_on_fabric(argc, argv, "ipv6");
}
