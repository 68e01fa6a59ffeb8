// SPDX-License-Identifier: GPL-2.0
/*
 * Each step of building a fabric and of connecting a QP, with its first allocation
 * or user copy failing, then its second, and so on until one attempt needs no more.
 * A step must succeed, or fail for want of memory and leave nothing.
 */
#define BUFFER_SIZE	(16 * 4096)

#include "selftests/soak/rig.h"

#define FAIL_NTH	"/proc/thread-self/fail-nth"
/* A slice tries so many faults of each step, and only some of the later ones. */
#define ALWAYS		24
#define MAX_WRONG	10

struct step {
	const char *name;
	/* Returns an errno, and calls arm() and disarm() around what is to fail. */
	int (*make)(void);
	/* Returns 0 if there was something to remove. */
	int (*remove)(void);
	/* Several calls, of which the first may stay done */
	bool in_parts;
	/* An errno that others' code makes of a fault */
	int other_error;
};

static struct {
	int fd;
	long nth;		/* of the next attempt; 0 for no fault */
	bool struck;
	long count;
	long refusals;
} faults;

static void arm(void)
{
	char text[24];

	if (pwrite(faults.fd, text, snprintf(text, sizeof(text), "%ld", faults.nth), 0) < 0)
		ksft_exit_fail_perror(FAIL_NTH);
}

/* These calls copy from and to the program too, and so may meet the fault themselves. */
static int disarm(int result)
{
	char left[24];

	faults.struck = pread(faults.fd, left, sizeof(left), 0) > 0 && *left == '0' && faults.nth;
	while (pwrite(faults.fd, "0", 1, 0) < 0 && errno == EFAULT)
		;
	return result;
}

/* With ENOBUFS, Linux had no memory for the acknowledgment, and the work may be done. */
static int call_armed(void)
{
	int err;

	arm();
	err = disarm(submit(&side));
	if (err)
		return err;
	err = collect(&side);
	while (recv(mnl_socket_get_fd(side.socket), NULL, 0, MSG_DONTWAIT) >= 0)
		;
	return err;
}

static int make_fabric(void)
{
	begin(&side, SPX_CMD_FABRIC_NEW);
	return call_armed();
}

static int remove_fabric(void)
{
	return simple(&side, SPX_CMD_FABRIC_DEL);
}

static int make_host(void)
{
	begin_side_node(HOST0);
	return call_armed();
}

static int remove_host(void)
{
	return with_u32(&side, SPX_CMD_NODE_DEL, SPX_A_NODE, HOST0);
}

static int make_switch(void)
{
	begin_side_node(SWITCH);
	return call_armed();
}

static int remove_switch(void)
{
	return with_u32(&side, SPX_CMD_NODE_DEL, SPX_A_NODE, SWITCH);
}

static int renew_switch(void)
{
	return remove_switch() ?: add_side_node(SWITCH);
}

static int make_link(void)
{
	begin_link(&side, HOST0, 0, SWITCH, HOST0);
	return call_armed();
}

static int remove_link(void)
{
	begin_port(&side, SPX_CMD_LINK_DEL, HOST0, 0);
	return call(&side);
}

static int make_split(void)
{
	mnl_attr_put_u32(begin_port(&side, SPX_CMD_PORT_SPLIT, SWITCH, 1), SPX_A_PARTS, 2);
	return call_armed();
}

static int remove_split(void)
{
	mnl_attr_put_u32(begin_port(&side, SPX_CMD_PORT_SPLIT, SWITCH, 1), SPX_A_PARTS, 1);
	return call(&side);
}

static int make_capture(void)
{
	begin_port(&side, SPX_CMD_CAPTURE_START, SWITCH, 0);
	return call_armed();
}

static int remove_capture(void)
{
	return simple(&side, SPX_CMD_CAPTURE_STOP);
}

/* Linux tells the switch's driver of the address and of its routes in the caller's task. */
static int make_interface(void)
{
	int fd = socket_in(SWITCH), err;

	arm();
	err = disarm(raise_netdev(fd, "swp1", gateway_of(HOST0)));
	close(fd);
	return err ?: simple(&side, SPX_CMD_SYNC);
}

/* A switch that has missed a change says so, and must be added again. */
static int remove_interface(void)
{
	return renew_switch();
}

/* The verbs' objects are those of @a. */
#define MAKE(object, expression) \
	({ arm(); (object) = (expression); disarm((object) ? 0 : errno); })
#define REMOVE(object, function) \
	({ int err = (object) ? function(object) : ENOENT; (object) = NULL; err; })

static struct ibv_context *spare_context;

static int make_context(void)
{
	int err;

	enter(namespaces[HOST0]);
	err = MAKE(spare_context, ibv_open_device(a.context->device));
	enter(home);
	return err;
}

static int remove_context(void)
{
	return REMOVE(spare_context, ibv_close_device);
}

static int make_pd(void)
{
	return MAKE(a.pd, ibv_alloc_pd(a.context));
}

static int remove_pd(void)
{
	return REMOVE(a.pd, ibv_dealloc_pd);
}

static int make_mr(void)
{
	return MAKE(a.mr, ibv_reg_mr(a.pd, a.buffer, BUFFER_SIZE, ALL_ACCESS));
}

static int remove_mr(void)
{
	return REMOVE(a.mr, ibv_dereg_mr);
}

static int make_cq(void)
{
	return MAKE(a.cq, ibv_create_cq(a.context, 2 * DEPTH, NULL, NULL, 0));
}

static int remove_cq(void)
{
	return REMOVE(a.cq, ibv_destroy_cq);
}

static int make_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = DEPTH, .max_sge = 1 } };

	return MAKE(a.srq, ibv_create_srq(a.pd, &init));
}

static int remove_srq(void)
{
	return REMOVE(a.srq, ibv_destroy_srq);
}

static int make_qp(void)
{
	arm();
	return disarm(create_qp(&a, IBV_QPT_RC) ? 0 : errno);
}

static int remove_qp(void)
{
	return REMOVE(a.qp, ibv_destroy_qp);
}

static int make_connection(void)
{
	arm();
	return disarm(connect_end(&a, &b, FOREVER) ? 0 : errno);
}

static int remove_connection(void)
{
	return move_to(&a, IBV_QPS_RESET);
}

static bool is_clear(const struct step *step, int err)
{
	return err == ENOMEM || err == ENOBUFS || err == EFAULT || err == step->other_error ||
	       strstr(side.message, "out of memory");
}

/* The number after @label in a file, or -1 */
static long read_number(const char *path, const char *label)
{
	int fd = open(path, O_RDONLY);
	char text[4096] = "";
	const char *found = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, label) : NULL;

	close(fd);
	return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

/* A netdev or RDMA device that is left would also make the next attempt fail, by its name. */
struct census {
	long nodes;
	long users[3];
	long pinned;
};

static struct census take_census(void)
{
	return (struct census){
		.nodes = count_nodes(),
		.users = { read_number("/sys/module/spx_core/refcnt", ""),
			   read_number("/sys/module/spx_switch/refcnt", ""),
			   read_number("/sys/module/spx_nic/refcnt", "") },
		.pinned = read_number("/proc/self/status", "VmPin:"),
	};
}

static bool attempt(const struct step *step, const struct census *before)
{
	int err = step->make();
	struct census after;
	bool made;

	if (err && (!faults.struck || !is_clear(step, err))) {
		printf("# %s, fault %ld: %s (%s)\n", step->name, faults.nth, strerror(err),
		       side.message);
		step->remove();
		return false;
	}
	faults.count += faults.struck;
	faults.refusals += !!err;

	made = !step->remove();
	after = take_census();
	if (err ? made && err != ENOBUFS && !step->in_parts : !made)
		printf("# %s, fault %ld: %s, yet it %s\n", step->name, faults.nth, strerror(err),
		       made ? "is there" : "cannot be removed");
	else if (memcmp(before, &after, sizeof(after)) != 0)
		printf("# %s, fault %ld: a node, a user of a module or a pinned page is left\n",
		       step->name, faults.nth);
	else
		return true;
	return false;
}

/* Ends with the step made. */
static bool exhaust(const struct step *step)
{
	long stride = MAX(100 / soak_share(100), 1), first = faults.count, wrong = 0;
	struct census before = take_census();
	time_t start = time(NULL);

	for (faults.nth = 1; wrong < MAX_WRONG; ) {
		wrong += !attempt(step, &before);
		if (!faults.struck)
			break;
		faults.nth += faults.nth < ALWAYS ? 1 : 1 + random() % (2 * stride - 1);
	}
	printf("# %s: %ld faults in %ld s\n", step->name, faults.count - first, time(NULL) - start);
	faults.nth = 0;
	return !step->make() && !wrong;
}

#define EXHAUST(what, ...) \
	exhaust(&(struct step){ .name = #what, make_##what, remove_##what, __VA_ARGS__ })

FIXTURE(faults) {
};

FIXTURE_SETUP(faults)
{
	faults.fd = open(FAIL_NTH, O_RDWR);
	if (faults.fd < 0)
		SKIP(return, "this kernel injects no faults");
	setlinebuf(stdout);
	srandom(soak_seed());
	ASSERT_TRUE(connect_client(&side));
	ASSERT_TRUE(make_namespaces());
}

FIXTURE_TEARDOWN_PARENT(faults)
{
	if (connect_client(&side))
		remove_fabric();
}

static bool carries_traffic(void)
{
	return connect_ends(&a, &b) && transfer_verified(&a, &b, BUFFER_SIZE / 2);
}

TEST_F(faults, building_a_fabric)
{
	EXPECT_TRUE(EXHAUST(fabric));
	EXPECT_TRUE(EXHAUST(host));
	ASSERT_EQ(0, add_side_node(HOST1));
	EXPECT_TRUE(EXHAUST(switch));
	EXPECT_TRUE(EXHAUST(split));
	ASSERT_EQ(0, renew_switch());
	EXPECT_TRUE(EXHAUST(interface, .in_parts = true));
	EXPECT_TRUE(EXHAUST(link));
	EXPECT_TRUE(EXHAUST(capture));
	ASSERT_EQ(0, remove_capture());

	ASSERT_EQ(0, add_side_link(HOST1));
	ASSERT_TRUE(configure_host(HOST0) && configure_host(HOST1));
	ASSERT_EQ(0, simple(&side, SPX_CMD_SYNC));
	ASSERT_TRUE(open_side_end(&a, HOST0) && open_side_end(&b, HOST1));
	EXPECT_TRUE(carries_traffic());
	figure("%ld faults while building a fabric, of which %ld gave an error", faults.count,
	       faults.refusals);
}

TEST_F(faults, connecting_a_qp)
{
	ASSERT_TRUE(build_side());
	ASSERT_TRUE(open_side_nic(&a, HOST0) && open_side_end(&b, HOST1));
	/* libibverbs reports how its second way to open a device failed. */
	EXPECT_TRUE(EXHAUST(context, .other_error = ENOENT));
	ASSERT_TRUE(EXHAUST(pd));
	ASSERT_TRUE(EXHAUST(mr));
	ASSERT_TRUE(EXHAUST(cq));
	ASSERT_TRUE(EXHAUST(srq));
	ASSERT_TRUE(EXHAUST(qp));
	/* The RDMA core waits in vain for the answer to an ARP request that was never made. */
	EXPECT_TRUE(EXHAUST(connection, .in_parts = true, .other_error = ETIMEDOUT));
	EXPECT_TRUE(carries_traffic());

	/* Whatever was left would keep the CQ or the PD busy. */
	EXPECT_EQ(0, remove_qp() ?: remove_srq() ?: remove_cq() ?: remove_mr() ?: remove_pd());
	figure("%ld faults while connecting a QP, of which %ld gave an error", faults.count,
	       faults.refusals);
}

int main(int argc, char **argv)
{
	return run_soak(argc, argv);
}
