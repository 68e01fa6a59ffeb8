// SPDX-License-Identifier: GPL-2.0
/*
 * What an ordinary user, and root of a user namespace, can make a NIC hold, do or
 * tell. unprivileged.sh has the ways to change a fabric, and guest/netlink.c the
 * commands of the netlink family.
 */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <sys/ioctl.h>

#define BUFFER_SIZE	(512 << 10)

#include "selftests/soak/user.h"
#include "uapi/spx.h"
#include "uapi/spx_clock.h"

#define MEMLOCK		(4 << 20)
#define PAGE		4096
/* No object takes less of the kernel's memory. */
#define LEAST_RECORD	512
#define PACKET_BYTES	192

FIXTURE(user) {};

FIXTURE_VARIANT(user) {
	bool is_root_of_namespace;
};

FIXTURE_VARIANT_ADD(user, nobody) { false };
FIXTURE_VARIANT_ADD(user, namespace_root) { true };

FIXTURE_SETUP(user)
{
	ASSERT_TRUE(become_nobody(MEMLOCK));
	if (variant->is_root_of_namespace)
		ASSERT_TRUE(become_root_of_a_namespace());
	ASSERT_TRUE(open_own_end(&a, 0) && open_own_end(&b, 1));
}

FIXTURE_TEARDOWN(user) {}

/* Netlink */

struct replies {
	uint16_t family;
	uint32_t packets;	/* now in the fabric */
	long bytes;
	bool dirty;
};

/* The direct map, vmalloc space, and modules or the kernel's text. */
static bool has_kernel_address(const void *start, size_t length)
{
	for (size_t i = 0; i + sizeof(uint64_t) <= length; i += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, start + i, sizeof(word));
		if ((word >> 47 == 0x1ffff && word >> 40 != 0xffffff) ||
		    (word >> 31 == 0x1ffffffff && word < 0xffffffffff000000))
			return true;
	}
	return false;
}

static int inspect_attr(const struct nlattr *attr, void *data)
{
	const uint8_t *value = mnl_attr_get_payload(attr);
	size_t length = mnl_attr_get_payload_len(attr), padding = MNL_ALIGN(length) - length;
	struct replies *replies = data;

	if (attr->nla_type & NLA_F_NESTED)
		return mnl_attr_parse_nested(attr, inspect_attr, data);
	replies->dirty |= has_kernel_address(value, length) ||
			  (padding && !is_zero(value + length, padding));
	return MNL_CB_OK;
}

static int inspect_message(const struct nlmsghdr *message, void *data)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(message);
	struct replies *replies = data;
	const struct nlattr *attr;

	replies->bytes += message->nlmsg_len;
	replies->dirty |= header->reserved;
	mnl_attr_for_each(attr, message, sizeof(*header)) {
		if (message->nlmsg_type == GENL_ID_CTRL && attr->nla_type == CTRL_ATTR_FAMILY_ID)
			replies->family = mnl_attr_get_u16(attr);
		else if (header->cmd == SPX_CMD_FABRIC_GET && attr->nla_type == SPX_A_PACKETS)
			replies->packets = mnl_attr_get_u32(attr);
		inspect_attr(attr, data);
	}
	return MNL_CB_OK;
}

static bool ask(struct replies *replies, uint16_t family, uint8_t command, uint16_t flags,
		uint16_t type, const char *name)
{
	static char buffer[SPX_MAX_REPLY];
	struct mnl_socket *socket = mnl_socket_open(NETLINK_GENERIC);
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	ssize_t result;

	if (!socket)
		return false;
	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	header->cmd = command;
	mnl_attr_put_strz(request, type, name);
	result = mnl_socket_sendto(socket, request, request->nlmsg_len);
	while (result > 0) {
		result = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (result > 0)
			result = mnl_cb_run(buffer, result, 0, 0, inspect_message, replies);
	}
	mnl_socket_close(socket);
	return result == MNL_CB_STOP;
}

static bool ask_fabric(struct replies *replies, uint8_t command, uint16_t flags)
{
	return ask(replies, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK, CTRL_ATTR_FAMILY_NAME,
		   SPX_GENL_NAME) &&
	       ask(replies, replies->family, command, flags, SPX_A_FABRIC, FABRIC);
}

TEST_F(user, cannot_take_the_clock)
{
	struct spx_clock_start start = { .fabric = FABRIC, .slowdown = 1 };
	struct spx_clock_join join = { .fabric = FABRIC };
	int fd = open("/dev/" SPX_CLOCK_NAME, O_RDONLY);

	ASSERT_LE(0, fd);
	EXPECT_EQ(EPERM, ioctl(fd, SPX_CLOCK_START, &start) ? errno : 0);
	/* A fabric that has never had a key does not have the key 0. */
	EXPECT_EQ(ENOENT, ioctl(fd, SPX_CLOCK_JOIN, &join) ? errno : 0);
	EXPECT_EQ(ENOTTY, ioctl(fd, SPX_CLOCK_WAIT) ? errno : 0);
}

/* Memory */

TEST_F(user, cannot_pin_beyond_the_limit)
{
	int count = 2;

	while (count < 100 && ibv_reg_mr(a.pd, a.buffer, BUFFER_SIZE, ALL_ACCESS))
		count++;
	EXPECT_EQ(ENOMEM, errno);
	EXPECT_EQ(MEMLOCK / BUFFER_SIZE - 1, count);
}

TEST_F(user, pays_for_a_ring_as_long_as_it_is_mapped)
{
	void *kept[100];
	size_t size = 0;
	int count;

	for (count = 0; count < ARRAY_SIZE(kept); count++) {
		struct ibv_cq *cq = ibv_create_cq(a.context, 8000, NULL, NULL, 0);

		if (!cq)
			break;
		size = last_ring.size;
		kept[count] = mmap(NULL, size, PROT_READ, MAP_SHARED, a.context->cmd_fd,
				   last_ring.offset);
		ASSERT_NE(MAP_FAILED, kept[count]);
		ASSERT_EQ(0, ibv_destroy_cq(cq));
	}
	ASSERT_LT(0, count);
	EXPECT_GE(MEMLOCK, count * size);

	/* Both parts of a split mapping must go. */
	ASSERT_EQ(0, munmap(kept[0] + PAGE, PAGE));
	ASSERT_EQ(0, munmap(kept[0], PAGE));
	EXPECT_EQ(NULL, ibv_create_cq(a.context, 8000, NULL, NULL, 0));
	ASSERT_EQ(0, munmap(kept[0], size));
	EXPECT_NE(NULL, ibv_create_cq(a.context, 8000, NULL, NULL, 0));
}

enum kind { DOMAIN, WINDOW, ADDRESS, PAGED_REGION, KINDS };

static void *make_object(enum kind kind, const struct end *end)
{
	struct ibv_ah_attr path = path_to(end);

	if (kind == DOMAIN)
		return ibv_alloc_pd(end->context);
	if (kind == WINDOW)
		return ibv_alloc_mw(end->pd, IBV_MW_TYPE_1);
	/* A multicast address needs no look-up, and so is quick. */
	path.grh.dgid.raw[12] = 239;
	if (kind == ADDRESS)
		return ibv_create_ah(end->pd, &path);
	return ibv_reg_mr(end->pd, end->buffer, PAGE, IBV_ACCESS_ON_DEMAND);
}

static int destroy_object(enum kind kind, void *object)
{
	if (kind == DOMAIN)
		return ibv_dealloc_pd(object);
	if (kind == WINDOW)
		return ibv_dealloc_mw(object);
	return kind == ADDRESS ? ibv_destroy_ah(object) : ibv_dereg_mr(object);
}

/* The two NICs share one limit. Each kind finds what the one before has given back. */
TEST_F(user, has_a_bounded_number_of_objects)
{
	static void *objects[MEMLOCK / LEAST_RECORD];

	for (enum kind kind = 0; kind < KINDS; kind++) {
		size_t count = 0;

		for (; count < ARRAY_SIZE(objects); count++) {
			objects[count] = make_object(kind, count % 2 ? &a : &b);
			if (!objects[count])
				break;
		}
		EXPECT_EQ(ENOMEM, errno);
		EXPECT_GT(ARRAY_SIZE(objects), count);
		EXPECT_LT(1000, count);
		while (count--)
			ASSERT_EQ(0, destroy_object(kind, objects[count]));
	}
}

static bool connect_with_small_packets(struct end *sender, struct end *receiver)
{
	struct ibv_qp_attr slow = { .min_rnr_timer = 28 };	/* 164 ms */

	for (int i = 0; i < 2; i++) {
		struct end *end = i ? receiver : sender;
		struct ibv_qp_init_attr init = {
			.send_cq = end->cq,
			.recv_cq = end->cq,
			.cap = { 1, 1, 1, 1 },
			.qp_type = IBV_QPT_RC,
		};

		end->qp = ibv_create_qp(end->pd, &init);
		if (!end->qp)
			return false;
	}
	path_mtu = IBV_MTU_256;
	ack_timeout = 18;
	return connect_ends(sender, receiver) &&
	       !ibv_modify_qp(receiver->qp, &slow, IBV_QP_MIN_RNR_TIMER);
}

/* The fewest packets that are in the fabric, once their number has stopped growing. */
static uint32_t settled_packets(void)
{
	uint32_t least = UINT32_MAX, most = 0;

	for (int calm = 0; calm < 10; calm++) {
		struct replies replies = {};

		usleep(100000);
		if (!ask_fabric(&replies, SPX_CMD_FABRIC_GET, NLM_F_ACK))
			return UINT32_MAX;
		least = MIN(least, replies.packets);
		if (replies.packets > most) {
			most = replies.packets;
			least = UINT32_MAX;
			calm = 0;
		}
	}
	return least;
}

/* With no receive posted, a QP would keep the whole window behind the first packet. */
TEST_F(user, cannot_park_packets_beyond_the_limit)
{
	enum { PAIRS = 48, LENGTH = 256 * 1000 };
	struct ibv_sge from = piece(&a, 0, LENGTH), to = piece(&b, 0, LENGTH);
	struct ibv_send_wr wr = request(IBV_WR_SEND, &from, 1, &b);
	struct ibv_qp *receivers[PAIRS];
	uint32_t packets;

	fill(a.buffer, LENGTH, 1);
	for (int i = 0; i < PAIRS; i++) {
		ASSERT_TRUE(connect_with_small_packets(&a, &b));
		ASSERT_EQ(0, post(&a, &wr));
		receivers[i] = b.qp;
	}
	packets = settled_packets();
	figure("unprivileged: %d QPs with no receive kept %u of %d packets", PAIRS, packets,
	       PAIRS * LENGTH / 256);
	EXPECT_GE(MEMLOCK / PACKET_BYTES, packets);
	EXPECT_LE(MEMLOCK / PACKET_BYTES / 2, packets);

	/* Those that found no room are only slower. */
	for (int i = 0; i < PAIRS; i++) {
		b.qp = receivers[i];
		ASSERT_EQ(0, post_receive(&b, 0, &to, 1));
	}
	for (int i = 0; i < PAIRS; i++)
		ASSERT_EQ(IBV_WC_SUCCESS, completion_within(&a, PATIENCE_MS * 4 * slowdown()));
	EXPECT_EQ(0, memcmp(a.buffer, b.buffer, LENGTH));
}

static long retransmissions(const struct end *end)
{
	char text[IBV_SYSFS_PATH_MAX + 64];
	FILE *file;
	bool read;

	/* The core keeps the counters for 10 ms. */
	usleep(30000);
	snprintf(text, sizeof(text), "%s/ports/1/hw_counters/roce_adp_retrans",
		 end->context->device->ibdev_path);
	file = fopen(text, "r");
	if (!file)
		return -1;
	read = fgets(text, sizeof(text), file);
	return !fclose(file) && read ? strtol(text, NULL, 10) : -1;
}

static bool read_byte(const struct ibv_mr *region, size_t offset)
{
	struct ibv_sge sge = piece(&a, 0, 1);
	struct ibv_send_wr wr = request(IBV_WR_RDMA_READ, &sge, 1, &b);

	wr.wr.rdma.remote_addr = (uintptr_t)region->addr + offset;
	wr.wr.rdma.rkey = region->rkey;
	return execute(&a, &wr) == IBV_WC_SUCCESS;
}

/* A page that the NIC has had to forget shows as a request that is repeated. */
TEST_F(user, cannot_grow_tables_of_pages_beyond_the_limit)
{
	/* At this distance each page takes three nodes of 576 bytes. */
	const size_t stride = 1UL << 30, count = MEMLOCK / (3 * 576) + 1;
	void *sparse = mmap(NULL, count * stride, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *regions[2];
	long before;

	ASSERT_NE(MAP_FAILED, sparse);
	ASSERT_TRUE(create_qp(&a, IBV_QPT_RC) && create_qp(&b, IBV_QPT_RC) && connect_ends(&a, &b));
	for (int i = 0; i < 2; i++) {
		regions[i] = ibv_reg_mr(b.pd, sparse, count * stride,
					IBV_ACCESS_ON_DEMAND | IBV_ACCESS_REMOTE_READ);
		ASSERT_NE(NULL, regions[i]);
	}
	ASSERT_TRUE(read_byte(regions[0], 0));
	before = retransmissions(&a);
	ASSERT_TRUE(read_byte(regions[0], 0));
	EXPECT_EQ(before, retransmissions(&a));

	for (size_t i = 0; i < count; i++)
		ASSERT_TRUE(read_byte(regions[1], i * stride));
	before = retransmissions(&a);
	ASSERT_TRUE(read_byte(regions[0], 0));
	EXPECT_LT(before, retransmissions(&a));
}

/* Keys */

static uint32_t draw_key(struct ibv_pd *pd)
{
	struct ibv_mw *window = ibv_alloc_mw(pd, IBV_MW_TYPE_2);
	uint32_t key = window ? window->rkey : 0;

	return window && !ibv_dealloc_mw(window) ? key : 0;
}

/* Every bound is more than six standard deviations away. */
TEST_F(user, cannot_guess_a_key)
{
	enum { DRAWS = 2048, SLACK = 150 };
	struct ibv_pd *own = ibv_alloc_pd(a.context);
	int ones[32] = {}, changes[32] = {}, alike = 0;
	uint32_t last = 0;

	ASSERT_NE(NULL, own);
	for (int i = 0; i < DRAWS; i++) {
		uint32_t key = draw_key(own);

		ASSERT_NE(0, key);
		for (int bit = 0; bit < 32; bit++) {
			ones[bit] += key >> bit & 1;
			changes[bit] += (key ^ last) >> bit & 1;
		}
		alike += !((key ^ a.mr->rkey) & 0xf00);
		last = key;
	}
	for (int bit = 0; bit < 32; bit++) {
		EXPECT_GT(SLACK, abs(ones[bit] - DRAWS / 2));
		EXPECT_GT(SLACK, abs(changes[bit] - DRAWS / 2));
	}
	/* If new keys avoided another PD's place in a table, they would give it away. */
	EXPECT_GT(SLACK / 2, abs(alike - DRAWS / 16));
}

/* What the kernel writes */

static bool is_blank(const struct ring *ring)
{
	size_t start = offsetof(struct rxe_queue_buf, pad_1);

	return is_zero((uint8_t *)ring->shared + start, ring->size - start);
}

TEST_F(user, gets_blank_rings)
{
	for (int i = 0; i < 20; i++) {
		struct ibv_cq *cq = ibv_create_cq(a.context, 1 + 100 * i, NULL, NULL, 0);
		struct ring rings[3] = { last_ring };

		ASSERT_NE(NULL, cq);
		ASSERT_TRUE(create_qp(&a, IBV_QPT_RC));
		rings[1] = ring_before;
		rings[2] = last_ring;
		for (struct ring *ring = rings; ring < rings + ARRAY_SIZE(rings); ring++) {
			ASSERT_TRUE(is_blank(ring));
			memset((void *)ring->shared, 0xa5, ring->size);
		}
		ASSERT_EQ(0, ibv_destroy_qp(a.qp));
		ASSERT_EQ(0, ibv_destroy_cq(cq));
	}
}

/* Short messages follow long ones through the same slots and packets, inline and not. */
static void check_messages(struct __test_metadata *_metadata, enum ibv_qp_type type)
{
	ASSERT_TRUE(create_qp(&a, type) && create_qp(&b, type) && connect_ends(&a, &b));
	for (int i = 0; i < 3 * DEPTH; i++) {
		struct ibv_sge from = piece(&a, 0, i % 2 ? i % 7 : MAX_INLINE);
		struct ibv_sge to = piece(&b, 0, PAGE);
		struct ibv_send_wr wr = message(&a, &from, 1, &b);
		size_t end = header_size(&b) + from.length;

		wr.send_flags |= i % 4 < 2 ? IBV_SEND_INLINE : 0;
		memset(a.buffer, 1 + i, MAX_INLINE);
		memset(b.buffer, 0, PAGE);
		ASSERT_EQ(0, post_receive(&b, 0, &to, 1));
		ASSERT_EQ(IBV_WC_SUCCESS, execute(&a, &wr));
		ASSERT_EQ(IBV_WC_SUCCESS, completion(&b));
		ASSERT_EQ(0, memcmp(a.buffer, b.buffer + header_size(&b), from.length));
		ASSERT_TRUE(is_zero(b.buffer + end, PAGE - end));
		/* An IPv4 header leaves the first half of the GRH's room empty. */
		if (type == IBV_QPT_UD)
			ASSERT_TRUE(is_zero(b.buffer, GRH_SIZE / 2));
		ASSERT_EQ(0, a.wc.imm_data | b.wc.imm_data | a.wc.src_qp | a.wc.vendor_err);
	}
}

TEST_F(user, finds_no_kernel_memory_in_completions_or_messages)
{
	struct ring cq;

	a.cq = ibv_create_cq(a.context, 1000, NULL, NULL, 0);
	cq = last_ring;
	ASSERT_NE(NULL, a.cq);
	for (int type = IBV_QPT_RC; type <= IBV_QPT_UD; type++)
		check_messages(_metadata, type);

	/* An error's completion is built on another path. */
	ASSERT_EQ(0, post_receive(&a, 0, NULL, 0));
	ASSERT_EQ(0, move_to(&a, IBV_QPS_ERR));
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, completion(&a));
	EXPECT_FALSE(has_kernel_address((void *)cq.shared, cq.size));
	EXPECT_FALSE(has_kernel_address((void *)last_ring.shared, last_ring.size));
	ASSERT_EQ(0, ibv_resize_cq(a.cq, DEPTH));
	EXPECT_TRUE(is_blank(&last_ring));
}

TEST_F(user, finds_no_kernel_memory_in_netlink_messages)
{
	static const uint8_t dumps[] = { SPX_CMD_NODE_GET, SPX_CMD_PORT_GET, SPX_CMD_STATS_GET };
	struct replies replies = {};

	EXPECT_TRUE(ask_fabric(&replies, SPX_CMD_FABRIC_GET, NLM_F_ACK));
	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++)
		EXPECT_TRUE(ask_fabric(&replies, dumps[i], NLM_F_DUMP));
	EXPECT_LT(10000, replies.bytes);
	EXPECT_FALSE(replies.dirty);
}

/* The engine */

/* The share of its CPU that a process gets while it computes for @seconds. */
static double share_of_cpu(double seconds)
{
	double start = seconds_on(CLOCK_MONOTONIC), used = seconds_on(CLOCK_THREAD_CPUTIME_ID);

	while (seconds_on(CLOCK_MONOTONIC) < start + seconds)
		;
	return (seconds_on(CLOCK_THREAD_CPUTIME_ID) - used) / (seconds_on(CLOCK_MONOTONIC) - start);
}

/* Each request reads half a megabyte, so that the engine has work for a long time. */
static bool flood(int count, struct ring *queue)
{
	struct ibv_qp_init_attr init = {
		.send_cq = a.cq,
		.recv_cq = a.cq,
		.cap = { count, 1, 1, 1 },
		.qp_type = IBV_QPT_RC,
	};
	struct ibv_sge sge = piece(&a, 0, BUFFER_SIZE);
	struct ibv_send_wr wr = request(IBV_WR_RDMA_READ, &sge, 1, &b);

	a.qp = ibv_create_qp(a.pd, &init);
	*queue = last_ring;
	if (!a.qp || !create_qp(&b, IBV_QPT_RC) || !connect_ends(&a, &b) ||
	    move_to(&a, IBV_QPS_SQD))
		return false;
	wr.send_flags = 0;
	while (count--) {
		if (post(&a, &wr))
			return false;
	}
	return !move_to(&a, IBV_QPS_RTS);
}

/* The engine's thread has real-time priority, and promises others an eighth of its CPU. */
TEST(a_flood_leaves_other_processes_their_share)
{
	double alone, beside = 0;
	int rounds = 3 + soak_share(17);
	cpu_set_t first = {};

	CPU_SET(0, &first);
	/* NOLINTNEXTLINE(cert-env33-c): the command is our own */
	ASSERT_EQ(0, system("taskset -pc 0 $(pgrep -x spx/" FABRIC ") >/dev/null"));
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(first), &first));
	ASSERT_TRUE(become_nobody(2L * MEMLOCK));
	ASSERT_TRUE(open_own_end(&a, 0) && open_own_end(&b, 1));
	alone = share_of_cpu(0.5);

	for (int i = 0; i < rounds; i++) {
		struct ring queue;

		ASSERT_TRUE(flood(8191, &queue));
		beside += share_of_cpu(0.5) / rounds;
		/* The engine had work all the time. */
		ASSERT_EQ(IBV_QPS_RTS, state_of(&a));
		ASSERT_NE(queue.shared->producer_index, queue.shared->consumer_index);
		ASSERT_EQ(0, ibv_destroy_qp(a.qp) || ibv_destroy_qp(b.qp));
	}
	figure("unprivileged: beside a flood, a process had %.1f%% of a CPU; alone, %.1f%%",
	       100 * beside, 100 * alone);
	/* Switching takes some of the eighth. Linux alone would leave it a twentieth. */
	EXPECT_TRUE(beside > alone / 12);
}

int main(int argc, char **argv)
{
	return run_on_fabric_by(run_soak, argc, argv, OPEN_NICS);
}
