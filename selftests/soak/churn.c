// SPDX-License-Identifier: GPL-2.0
/*
 * Fabrics, links, QPs, memory regions, programs and modules come and go. Meanwhile
 * a bystander checks every byte of its own traffic, which must never fail.
 */
#define BUFFER_SIZE	(32 * 4096)

#include "selftests/soak/rig.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#define ROUNDS		1000
#define UNLOADS		100
#define RXE_ROUNDS	10
/* In one of so many rounds, the side fabric is whole and has traffic of its own. */
#define WHOLE_EVERY	10
#define PAUSE_US	(20000 * slowdown())
#define QUEUED		8
#define ALL_MODULES	"spx_core spx_switch spx_nic"

/* As spxd numbers the nodes of the lasting fabric, whose leaves have a host on port 0 */
enum { LEAF0 = 2, SPINE0 = 4 };

static struct client lasting;

static struct {
	volatile unsigned long transfers;
	volatile unsigned long bytes;
	volatile bool stop;
} *bystander;

static uint32_t any_length(void)
{
	return 1 + random() % (BUFFER_SIZE / 2);
}

/* It ends with the test. Returns 0 in the child. */
static pid_t start_child(void)
{
	pid_t child = fork();

	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

static bool stand_by(void)
{
	if (!set_up(IBV_QPT_RC))
		return false;
	while (!bystander->stop) {
		uint32_t length = any_length();

		if (!transfer_verified(&a, &b, length))
			return false;
		bystander->bytes += 2UL * length;
		bystander->transfers++;
		usleep(PAUSE_US);
	}
	return true;
}

static pid_t start_bystander(void)
{
	pid_t child;

	bystander = mmap(NULL, sizeof(*bystander), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = start_child();
	if (!child)
		_exit(!stand_by());
	return child;
}

static bool bystander_passed(pid_t child, unsigned long transfers)
{
	while (bystander->transfers <= transfers) {
		if (waitpid(child, NULL, WNOHANG))
			return false;
		usleep(PAUSE_US);
	}
	return true;
}

static bool stop_bystander(pid_t child)
{
	int status;

	bystander->stop = true;
	return waitpid(child, &status, 0) == child && !status;
}

static bool queue_writes(struct end *from, struct end *to)
{
	struct ibv_sge sge = piece(from, 0, BUFFER_SIZE);
	struct ibv_send_wr wr = request(IBV_WR_RDMA_WRITE, &sge, 1, to);

	for (int i = 0; i < QUEUED; i++)
		if (post(from, &wr))
			return false;
	return true;
}

/* With whatever status: a program must never be left waiting. */
static bool all_complete(struct end *end)
{
	for (int i = 0; i < QUEUED; i++)
		if (completion(end) == NO_COMPLETION)
			return false;
	return true;
}

static struct end with_new_region(const struct end *end)
{
	struct end copy = *end;

	copy.mr = ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, ALL_ACCESS);
	copy.cq = ibv_create_cq(end->context, 2 * DEPTH, NULL, NULL, 0);
	return copy;
}

/* Two QPs and two regions are used once, and then go in any order, under traffic. */
static bool churn_verbs(void)
{
	struct end ends[2] = { with_new_region(&a), with_new_region(&b) };
	unsigned int first = random(), step = random() % 2 ? 1 : 3;

	for (int i = 0; i < 2; i++)
		if (!ends[i].mr || !ends[i].cq || !create_qp(&ends[i], IBV_QPT_RC))
			return false;
	if (!connect_ends(&ends[0], &ends[1]) ||
	    !transfer_verified(&ends[0], &ends[1], any_length()) ||
	    !queue_writes(&ends[0], &ends[1]))
		return false;

	for (unsigned int i = 0; i < 4; i++) {
		unsigned int which = (first + i * step) % 4;
		struct end *end = &ends[which % 2];

		if (which < 2 ? ibv_dereg_mr(end->mr) : ibv_destroy_qp(end->qp))
			return false;
	}
	return !ibv_destroy_cq(ends[0].cq) && !ibv_destroy_cq(ends[1].cq);
}

/* A cable between a leaf and a spine, unknown to spxd. The ports keep their addresses. */
static bool churn_link(void)
{
	uint32_t leaf = random() % 2, spine = random() % 2;

	begin_port(&lasting, SPX_CMD_LINK_DEL, LEAF0 + leaf, 1 + spine);
	if (call(&lasting))
		return false;
	begin_link(&lasting, LEAF0 + leaf, 1 + spine, SPINE0 + spine, leaf);
	return !call(&lasting) && !simple(&lasting, SPX_CMD_SYNC);
}

/* It dies with its QPs busy, and with its hold on the clock if it has one. */
static bool kill_a_program(void)
{
	bool holds = random() % 2;
	int ready[2], status;
	pid_t child;
	char byte;

	if (pipe(ready))
		return false;
	child = start_child();
	if (!child) {
		if (!set_up(IBV_QPT_RC) || !connect_client(&lasting) || !queue_writes(&a, &b) ||
		    (holds && simple(&lasting, SPX_CMD_HOLD)) || write(ready[1], "", 1) != 1)
			_exit(1);
		while (holds || (all_complete(&a) && queue_writes(&a, &b)))
			usleep(1000);
		_exit(1);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) == 1)
		usleep(random() % PAUSE_US);
	close(ready[0]);
	kill(child, SIGKILL);
	return waitpid(child, &status, 0) == child && WIFSIGNALED(status);
}

/* After the device has gone, these can only fail, and free what the library has. */
static void close_end(struct end *end)
{
	ibv_destroy_qp(end->qp);
	ibv_destroy_cq(end->cq);
	ibv_dereg_mr(end->mr);
	ibv_dealloc_pd(end->pd);
	ibv_close_device(end->context);
	munmap(end->buffer, BUFFER_SIZE);
}

static bool start_side_traffic(struct end ends[2])
{
	bool ok = open_side_end(&ends[0], HOST0) && open_side_end(&ends[1], HOST1) &&
		  connect_ends(&ends[0], &ends[1]) &&
		  transfer_verified(&ends[0], &ends[1], any_length());

	gid_index = GID_INDEX;
	return ok;
}

/* The hold keeps the requests from ending before the fabric does. */
static bool delete_under_traffic(struct end ends[2])
{
	return (random() % 2 || !simple(&side, SPX_CMD_HOLD)) && queue_writes(&ends[0], &ends[1]) &&
	       !simple(&side, SPX_CMD_FABRIC_DEL) && all_complete(&ends[0]);
}

static bool churn_whole_fabric(void)
{
	struct end ends[2];

	if (!build_side() || !start_side_traffic(ends) || !delete_under_traffic(ends))
		return false;
	close_end(&ends[0]);
	close_end(&ends[1]);
	return true;
}

static bool churn_small_fabric(void)
{
	if (simple(&side, SPX_CMD_FABRIC_NEW) || add_side_node(random() % 2 ? HOST0 : SWITCH))
		return false;
	return !simple(&side, SPX_CMD_FABRIC_DEL);
}

FIXTURE(churn) {
};

FIXTURE_SETUP(churn)
{
	setlinebuf(stdout);
	srandom(soak_seed());
	/* Linux takes a second to trust a link again, and fabric time may keep up with it. */
	ack_timeout = 18;
	ASSERT_TRUE(connect_client(&side));
	ASSERT_TRUE(make_namespaces());
}

FIXTURE_TEARDOWN_PARENT(churn)
{
	if (!run_shell("modprobe -a " ALL_MODULES) || !connect_client(&side))
		return;
	simple(&side, SPX_CMD_FABRIC_DEL);
	if (!access("/run/spx/fabrics/" FABRIC, F_OK))
		run_spx("fabric del " FABRIC);
}

TEST_F(churn, under_traffic)
{
	long rounds = soak_share(ROUNDS), whole = 0, kills = 0;
	unsigned long transfers = 0;
	int nodes;
	pid_t child;

	ASSERT_TRUE(run_spx("fabric add " FABRIC " clos leaves 2 spines 2 hosts 1"));
	ASSERT_TRUE(connect_client(&lasting));
	nodes = count_nodes();
	child = start_bystander();
	ASSERT_TRUE(bystander_passed(child, transfers));
	ASSERT_TRUE(open_end(&a, "h0") && open_end(&b, "h1"));

	for (long round = 0; round < rounds; round++) {
		bool is_whole = round % WHOLE_EVERY == 0, kill = round % WHOLE_EVERY == 1;

		transfers = bystander->transfers;
		ASSERT_TRUE(churn_link()) TH_LOG("round %ld: %s", round, lasting.message);
		ASSERT_TRUE(churn_verbs()) TH_LOG("round %ld", round);
		ASSERT_TRUE(!kill || kill_a_program()) TH_LOG("round %ld", round);
		ASSERT_TRUE(is_whole ? churn_whole_fabric() : churn_small_fabric())
			TH_LOG("round %ld: %s", round, side.message);
		ASSERT_EQ(nodes, count_nodes());
		ASSERT_TRUE(bystander_passed(child, transfers)) TH_LOG("round %ld", round);
		whole += is_whole;
		kills += kill;
	}
	ASSERT_TRUE(stop_bystander(child));
	figure("%ld rounds of a fabric, a link, 2 QPs and 2 regions, beside %lu MB of traffic",
	       rounds, bystander->bytes >> 20);
	figure("%ld of those fabrics deleted under traffic, and %ld programs killed", whole, kills);
}

static int unload(const char *module)
{
	return syscall(SYS_delete_module, module, O_NONBLOCK) ? errno : 0;
}

/* Loading it disturbs nothing. Unloading takes spx's devices too, which then come back. */
TEST_F(churn, soft_roce)
{
	long rounds = soak_share(RXE_ROUNDS);
	struct end ends[2];

	ASSERT_TRUE(build_side());
	for (long round = 0; round < rounds; round++) {
		ASSERT_TRUE(start_side_traffic(ends));
		ASSERT_TRUE(run_shell("modprobe rdma_rxe"));
		ASSERT_TRUE(run_shell("rdma link add soft type rxe netdev lo"));
		ASSERT_TRUE(transfer_verified(&ends[0], &ends[1], any_length()));

		ASSERT_EQ(0, simple(&side, SPX_CMD_HOLD));
		ASSERT_TRUE(queue_writes(&ends[0], &ends[1]));
		ASSERT_EQ(0, unload("rdma_rxe"));
		ASSERT_TRUE(all_complete(&ends[0]));
		ASSERT_EQ(0, simple(&side, SPX_CMD_RELEASE) ?: simple(&side, SPX_CMD_SYNC));
		close_end(&ends[0]);
		close_end(&ends[1]);
	}
	ASSERT_TRUE(start_side_traffic(ends));
	figure("%ld rounds of loading and unloading rdma_rxe", rounds);
}

/* A program still has its QPs when the fabric goes. Their mapped rings hold the NIC's module. */
TEST_F(churn, modules)
{
	long rounds = soak_share(UNLOADS);
	struct end ends[2];

	for (long round = 0; round < rounds; round++) {
		ASSERT_TRUE(build_side() && start_side_traffic(ends));
		ASSERT_EQ(EAGAIN, unload(random() % 2 ? "spx_nic" : "spx_switch"));
		ASSERT_TRUE(delete_under_traffic(ends));

		ASSERT_EQ(EAGAIN, unload("spx_nic"));
		queue_writes(&ends[0], &ends[1]);
		close_end(&ends[0]);
		close_end(&ends[1]);
		ASSERT_EQ(0, unload("spx_nic") ?: unload("spx_switch") ?: unload("spx_core"));
		mnl_socket_close(side.socket);

		ASSERT_TRUE(run_shell("exec modprobe -a " ALL_MODULES));
		ASSERT_TRUE(connect_client(&side));
	}
	figure("%ld rounds of unloading the modules, each after traffic", rounds);
}

int main(int argc, char **argv)
{
	return run_soak(argc, argv);
}
