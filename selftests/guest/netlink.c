// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family, spoken directly. */
#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <time.h>

#define FABRIC		"nltest"

#include "selftests/guest/family_rig.h"

#define MILLISECOND	1000000000ULL
#define NOBODY		65534

/* From port 0 of node 0. */
static int add_link(struct client *client, uint32_t peer, uint32_t peer_port)
{
	begin_link(client, 0, 0, peer, peer_port);
	return call(client);
}

/* On port 0 of node 0, along with an MTU. */
static int set_port(struct client *client, uint64_t mtu, uint16_t param, uint64_t value)
{
	struct nlmsghdr *request = begin_port(client, SPX_CMD_SET, 0, 0);
	struct nlattr *nest = mnl_attr_nest_start(request, SPX_A_PARAMS);

	mnl_attr_put_u64(request, SPX_PARAM_MTU, mtu);
	mnl_attr_put_u64(request, param, value);
	mnl_attr_nest_end(request, nest);
	return call(client);
}

static int hold_until(struct client *client, uint64_t time)
{
	mnl_attr_put_u64(begin(client, SPX_CMD_HOLD), SPX_A_TIME, time);
	return call(client);
}

static uint64_t fabric_time(struct client *client)
{
	return simple(client, SPX_CMD_FABRIC_GET) ? 0 : client->last[SPX_A_TIME];
}

static uint64_t wall_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec * 1000ULL;
}

static struct client us, them;

static bool said(const struct client *client, const char *part)
{
	if (strstr(client->message, part))
		return true;

	printf("# the message was: %s\n", client->message);
	return false;
}

FIXTURE(fabric) {
};

FIXTURE_SETUP(fabric)
{
	ASSERT_TRUE(connect_client(&us));
	ASSERT_TRUE(connect_client(&them));
	ASSERT_EQ(0, simple(&us, SPX_CMD_FABRIC_NEW));
}

/* In the parent, so that it happens however the test ends. */
FIXTURE_TEARDOWN_PARENT(fabric)
{
	if (connect_client(&us))
		simple(&us, SPX_CMD_FABRIC_DEL);
}

TEST_F(fabric, names)
{
	EXPECT_EQ(EEXIST, simple(&us, SPX_CMD_FABRIC_NEW));
	EXPECT_TRUE(said(&us, "exists"));

	mnl_attr_put_strz(begin_bare(&us, SPX_CMD_FABRIC_NEW), SPX_A_FABRIC, "");
	EXPECT_EQ(EINVAL, call(&us));
	mnl_attr_put_strz(begin_bare(&us, SPX_CMD_FABRIC_NEW), SPX_A_FABRIC,
			  "thirty_two_characters_are_1_over");
	EXPECT_EQ(EINVAL, call(&us));

	ASSERT_EQ(0, simple(&us, SPX_CMD_FABRIC_DEL));
	EXPECT_EQ(ENOENT, simple(&us, SPX_CMD_FABRIC_GET));
	EXPECT_TRUE(said(&us, "no such fabric"));
	begin(&us, SPX_CMD_NODE_GET);
	EXPECT_EQ(ENOENT, dump(&us));
	EXPECT_TRUE(said(&us, "no such fabric"));
}

TEST_F(fabric, bad_attributes)
{
	uint64_t requests = 0, dumps = 0;	/* those that work without attributes */

	for (int cmd = SPX_CMD_FABRIC_NEW; cmd < __SPX_CMD_COUNT; cmd++) {
		begin_bare(&us, cmd);
		requests |= (uint64_t)!call(&us) << cmd;
		begin_bare(&us, cmd);
		dumps |= (uint64_t)!dump(&us) << cmd;
	}
	EXPECT_EQ(0, requests);
	EXPECT_EQ(1 << SPX_CMD_FABRIC_GET, dumps);

	EXPECT_EQ(EINVAL, simple(&us, SPX_CMD_NODE_DEL));
	EXPECT_TRUE(said(&us, "lacks an attribute"));
	EXPECT_EQ(EINVAL, with_u32(&us, SPX_CMD_SYNC, SPX_A_JOB, 1));
	EXPECT_TRUE(said(&us, "does not take"));
	EXPECT_EQ(EINVAL, with_u32(&us, SPX_CMD_SYNC, __SPX_A_COUNT, 1));
	EXPECT_NE(0, with_u32(&us, SPX_CMD_HOLD, SPX_A_TIME, 1));
	EXPECT_EQ(EINVAL, set_port(&us, 1500, __SPX_PARAM_COUNT, 1));
	EXPECT_EQ(EINVAL, set_port(&us, 1500, SPX_PARAM_UNSPEC, 1));
}

TEST_F(fabric, refused_nodes_leave_nothing)
{
	int netns = new_netns();

	ASSERT_EQ(0, add_node_in(&us, "a", SPX_NODE_SWITCH, 2, netns));

	EXPECT_EQ(EEXIST, add_node(&us, "a", SPX_NODE_SWITCH, 2));
	EXPECT_TRUE(said(&us, "a node of that name"));
	EXPECT_EQ(EEXIST, add_node_in(&us, "b", SPX_NODE_SWITCH, 2, netns));
	EXPECT_TRUE(said(&us, "empty namespace"));
	EXPECT_EQ(EINVAL, add_node_in(&us, "b", SPX_NODE_SWITCH, 2, STDERR_FILENO));
	EXPECT_TRUE(said(&us, "not a network namespace"));
	EXPECT_EQ(ERANGE, add_node_in(&us, "b", __SPX_NODE_KIND_COUNT, 2, netns));
	EXPECT_NE(0, add_node_in(&us, "b", SPX_NODE_SWITCH, 0, netns));
	EXPECT_TRUE(said(&us, "port"));
	EXPECT_NE(0, add_node_in(&us, "b", SPX_NODE_SWITCH, UINT32_MAX, netns));
	EXPECT_TRUE(said(&us, "port"));

	ASSERT_EQ(0, add_node(&us, "b", SPX_NODE_SWITCH, 2));
	EXPECT_EQ(1, us.last[SPX_A_NODE]);
}

TEST_F(fabric, refused_switch_leaves_the_other_alone)
{
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	ASSERT_EQ(0, add_node_in(&us, "a", SPX_NODE_SWITCH, 1, open_netns()));
	ASSERT_EQ(0, system("ip route add blackhole 192.0.2.0/24"));
	ASSERT_EQ(0, simple(&us, SPX_CMD_SYNC));
	ASSERT_EQ(EEXIST, add_node_in(&us, "b", SPX_NODE_SWITCH, 1, open_netns()));
	EXPECT_EQ(0, system("ip route show | grep -q offload"));
}

/* Ends the batch's current message, if it has one, and begins another. */
static struct nlmsghdr *nft_message(struct nlmsghdr *last, uint16_t type)
{
	void *at = last ? mnl_nlmsg_get_payload_tail(last) : them.buffer;
	struct nlmsghdr *message = mnl_nlmsg_put_header(at);
	struct nfgenmsg *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_CREATE;
	header->nfgen_family = NFPROTO_NETDEV;
	header->res_id = htons(NFNL_SUBSYS_NFTABLES);
	return message;
}

static void put_nft_drop(struct nlmsghdr *message)
{
	struct nlattr *expression = mnl_attr_nest_start(message, NFTA_EXPR_DATA), *data, *verdict;

	mnl_attr_put_u32(message, NFTA_IMMEDIATE_DREG, htonl(NFT_REG_VERDICT));
	data = mnl_attr_nest_start(message, NFTA_IMMEDIATE_DATA);
	verdict = mnl_attr_nest_start(message, NFTA_DATA_VERDICT);
	mnl_attr_put_u32(message, NFTA_VERDICT_CODE, htonl(NF_DROP));
	mnl_attr_nest_end(message, verdict);
	mnl_attr_nest_end(message, data);
	mnl_attr_nest_end(message, expression);
}

/* An offloaded chain on swp1, with a rule that matches on nothing. */
static int offload_nft_rule(void)
{
	const uint16_t nft = NFNL_SUBSYS_NFTABLES << 8;
	struct nlmsghdr *message = nft_message(NULL, NFNL_MSG_BATCH_BEGIN);
	struct nlattr *outer, *inner;

	message = nft_message(message, nft | NFT_MSG_NEWTABLE);
	mnl_attr_put_strz(message, NFTA_TABLE_NAME, "table");

	message = nft_message(message, nft | NFT_MSG_NEWCHAIN);
	mnl_attr_put_strz(message, NFTA_CHAIN_TABLE, "table");
	mnl_attr_put_strz(message, NFTA_CHAIN_NAME, "chain");
	mnl_attr_put_u32(message, NFTA_CHAIN_FLAGS, htonl(NFT_CHAIN_HW_OFFLOAD));
	outer = mnl_attr_nest_start(message, NFTA_CHAIN_HOOK);
	mnl_attr_put_u32(message, NFTA_HOOK_HOOKNUM, htonl(NF_NETDEV_INGRESS));
	mnl_attr_put_u32(message, NFTA_HOOK_PRIORITY, htonl(1));
	mnl_attr_put_strz(message, NFTA_HOOK_DEV, "swp1");
	mnl_attr_nest_end(message, outer);

	message = nft_message(message, nft | NFT_MSG_NEWRULE);
	message->nlmsg_flags |= NLM_F_ACK;
	mnl_attr_put_strz(message, NFTA_RULE_TABLE, "table");
	mnl_attr_put_strz(message, NFTA_RULE_CHAIN, "chain");
	outer = mnl_attr_nest_start(message, NFTA_RULE_EXPRESSIONS);
	inner = mnl_attr_nest_start(message, NFTA_LIST_ELEM);
	mnl_attr_put_strz(message, NFTA_EXPR_NAME, "immediate");
	put_nft_drop(message);
	mnl_attr_nest_end(message, inner);
	mnl_attr_nest_end(message, outer);

	message = nft_message(message, NFNL_MSG_BATCH_END);
	if (mnl_socket_sendto(them.socket, them.buffer,
			      (char *)mnl_nlmsg_get_payload_tail(message) - them.buffer) < 0)
		return errno;
	return collect(&them);
}

TEST_F(fabric, nftables_is_not_offloaded)
{
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	ASSERT_EQ(0, add_node_in(&us, "a", SPX_NODE_SWITCH, 1, open_netns()));
	them.socket = mnl_socket_open(NETLINK_NETFILTER);
	if (!them.socket)
		SKIP(return, "the kernel has no netfilter");
	ASSERT_EQ(0, system("modprobe nf_tables"));
	EXPECT_EQ(EOPNOTSUPP, offload_nft_rule());
}

TEST_F(fabric, links_and_node_removal)
{
	ASSERT_EQ(0, add_node(&us, "a", SPX_NODE_SWITCH, 2));
	ASSERT_EQ(0, add_node(&us, "b", SPX_NODE_SWITCH, 2));

	EXPECT_EQ(ENOENT, add_link(&us, 2, 0));
	EXPECT_TRUE(said(&us, "no such node"));
	EXPECT_EQ(ENOENT, add_link(&us, 1, 2));
	EXPECT_TRUE(said(&us, "no such port"));
	ASSERT_EQ(0, add_link(&us, 1, 0));
	EXPECT_NE(0, add_link(&us, 1, 1));

	EXPECT_EQ(EBUSY, with_u32(&us, SPX_CMD_NODE_DEL, SPX_A_NODE, 0));
	EXPECT_TRUE(said(&us, "newest"));
	EXPECT_EQ(EBUSY, with_u32(&us, SPX_CMD_NODE_DEL, SPX_A_NODE, 1));
	EXPECT_TRUE(said(&us, "cable"));

	begin_port(&us, SPX_CMD_LINK_DEL, 1, 0);
	EXPECT_EQ(0, call(&us));
	begin_port(&us, SPX_CMD_LINK_DEL, 0, 0);
	EXPECT_EQ(ENOLINK, call(&us));
	EXPECT_EQ(0, with_u32(&us, SPX_CMD_NODE_DEL, SPX_A_NODE, 1));

	begin(&us, SPX_CMD_NODE_GET);
	ASSERT_EQ(0, dump(&us));
	EXPECT_EQ(1, us.replies);
}

TEST_F(fabric, set_is_all_or_nothing)
{
	ASSERT_EQ(0, add_node(&us, "a", SPX_NODE_SWITCH, 1));
	ASSERT_EQ(0, set_port(&us, 4000, SPX_PARAM_ECN_PROB, SPX_ONE));
	EXPECT_NE(0, set_port(&us, 5000, SPX_PARAM_ECN_PROB, SPX_ONE + 1));
	EXPECT_STRNE("", us.message);

	begin(&us, SPX_CMD_PORT_GET);
	ASSERT_EQ(0, dump(&us));
	EXPECT_EQ(4000, us.params[SPX_PARAM_MTU]);
	EXPECT_EQ(SPX_ONE, us.params[SPX_PARAM_ECN_PROB]);
}

static int listen_for_events(struct client *client)
{
	return mnl_socket_setsockopt(client->socket, NETLINK_ADD_MEMBERSHIP, &client->group,
				     sizeof(client->group)) ? errno : 0;
}

static bool may_only_read(struct client *client)
{
	static const uint8_t reads[__SPX_CMD_COUNT] = {
		[SPX_CMD_FABRIC_GET] = 1, [SPX_CMD_NODE_GET] = 1, [SPX_CMD_PORT_GET] = 1,
		[SPX_CMD_JOB_GET] = 1, [SPX_CMD_FLOW_GET] = 1, [SPX_CMD_SERIES_GET] = 1,
		[SPX_CMD_STATS_GET] = 1, [SPX_CMD_EVENT_GET] = 1,
	};

	if (!connect_client(client) || listen_for_events(client) != EPERM)
		return false;
	begin(client, SPX_CMD_EVENT_GET);
	if (dump(client) != EPERM)
		return false;

	for (int cmd = SPX_CMD_FABRIC_NEW; cmd < __SPX_CMD_COUNT; cmd++)
		if (!reads[cmd] && simple(client, cmd) != EPERM)
			return false;
	return !simple(client, SPX_CMD_FABRIC_GET);
}

static int become_nobody(void)
{
	return setuid(NOBODY);
}

static int enter_user_namespace(void)
{
	return unshare(CLONE_NEWUSER);
}

static bool is_refused_after(int (*lose_privilege)(void))
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(lose_privilege() || !may_only_read(&them));
	return waitpid(child, &status, 0) == child && !status;
}

TEST_F(fabric, changes_need_privilege)
{
	EXPECT_EQ(0, listen_for_events(&them));
	EXPECT_TRUE(is_refused_after(become_nobody));
	EXPECT_TRUE(is_refused_after(enter_user_namespace));
}

TEST_F(fabric, clock_follows_the_wall)
{
	uint64_t wall = wall_time();
	uint64_t start = fabric_time(&us);
	uint64_t elapsed;

	usleep(50000);
	elapsed = fabric_time(&us) - start;
	EXPECT_GE(elapsed, 49 * MILLISECOND);
	EXPECT_LE(elapsed, wall_time() - wall);
}

TEST_F(fabric, hold_stops_the_clock_on_time)
{
	uint64_t time;

	ASSERT_EQ(0, simple(&us, SPX_CMD_HOLD));
	EXPECT_TRUE(us.seen[SPX_A_HELD]);
	time = us.last[SPX_A_TIME] + 20 * MILLISECOND;

	/* The time spent standing is not made up for. */
	usleep(40000);
	ASSERT_EQ(0, hold_until(&us, time));
	EXPECT_FALSE(us.seen[SPX_A_HELD]);
	ASSERT_EQ(0, with_u32(&us, SPX_CMD_WAIT, SPX_A_WAIT_MS, SPX_MAX_WAIT_MS));
	EXPECT_TRUE(us.seen[SPX_A_HELD]);

	usleep(10000);
	EXPECT_LT(fabric_time(&us) - time, 5000);	/* a tick */
	EXPECT_EQ(0, simple(&us, SPX_CMD_RELEASE));
	usleep(10000);
	EXPECT_GT(fabric_time(&us), time + MILLISECOND);
}

TEST_F(fabric, hold_belongs_to_its_socket)
{
	ASSERT_EQ(0, simple(&them, SPX_CMD_HOLD));
	EXPECT_EQ(EBUSY, simple(&us, SPX_CMD_HOLD));
	EXPECT_TRUE(said(&us, "another program"));
	EXPECT_EQ(EBUSY, simple(&us, SPX_CMD_RELEASE));

	mnl_socket_close(mnl_socket_open(NETLINK_GENERIC));
	ASSERT_EQ(0, simple(&us, SPX_CMD_FABRIC_GET));
	EXPECT_TRUE(us.seen[SPX_A_HELD]);

	mnl_socket_close(them.socket);
	ASSERT_EQ(0, simple(&us, SPX_CMD_FABRIC_GET));
	EXPECT_FALSE(us.seen[SPX_A_HELD]);
}

TEST_F(fabric, delete_under_a_hold)
{
	ASSERT_EQ(0, add_node(&us, "a", SPX_NODE_SWITCH, 2));
	ASSERT_EQ(0, add_node(&us, "h", SPX_NODE_HOST, 1));
	ASSERT_EQ(0, simple(&them, SPX_CMD_HOLD));
	EXPECT_EQ(0, simple(&us, SPX_CMD_FABRIC_DEL));
	EXPECT_EQ(ENOENT, simple(&them, SPX_CMD_RELEASE));
}

TEST_F(fabric, long_port_dump)
{
	const unsigned int ports = 48;

	ASSERT_EQ(0, add_node(&us, "a", SPX_NODE_SWITCH, ports));
	ASSERT_EQ(0, add_node(&us, "b", SPX_NODE_SWITCH, ports));

	begin(&us, SPX_CMD_PORT_GET);
	ASSERT_EQ(0, dump(&us));
	EXPECT_GT(us.parts, 1);
	EXPECT_EQ(2 * ports, us.replies);
	EXPECT_EQ(ports * (ports - 1), us.sum[SPX_A_PORT]);
	EXPECT_EQ(ports, us.sum[SPX_A_NODE]);

	mnl_attr_put_u32(begin(&us, SPX_CMD_PORT_GET), SPX_A_NODE, 1);
	ASSERT_EQ(0, dump(&us));
	EXPECT_EQ(ports, us.replies);
	EXPECT_EQ(ports, us.sum[SPX_A_NODE]);
}

/* From node 0, with the sizes @first and up. */
static int add_flows(struct client *client, uint32_t job, uint64_t dst, uint64_t first, int count)
{
	struct nlmsghdr *request = begin(client, SPX_CMD_FLOW_NEW);

	mnl_attr_put_u32(request, SPX_A_JOB, job);
	for (int i = 0; i < count; i++) {
		struct nlattr *nest = mnl_attr_nest_start(request, SPX_A_FLOW);

		mnl_attr_put_u64(request, SPX_FLOW_DST, dst);
		mnl_attr_put_u64(request, SPX_FLOW_SIZE, first + i);
		mnl_attr_put_u64(request, SPX_FLOW_MESSAGES, 1);
		mnl_attr_nest_end(request, nest);
	}
	return call(client);
}

TEST_F(fabric, long_flow_dump)
{
	const unsigned int flows = 5000, batch = 500;
	struct nlmsghdr *request;
	struct nlattr *nest;
	uint32_t job;

	ASSERT_EQ(0, add_node(&us, "h0", SPX_NODE_HOST, 1));
	ASSERT_EQ(0, add_node(&us, "h1", SPX_NODE_HOST, 1));

	request = begin(&us, SPX_CMD_JOB_NEW);
	mnl_attr_put_strz(request, SPX_A_NAME, "job");
	nest = mnl_attr_nest_start(request, SPX_A_SETTINGS);
	mnl_attr_put_u64(request, SPX_JOB_ROUNDS, 1);
	mnl_attr_nest_end(request, nest);
	ASSERT_EQ(0, call(&us));
	job = us.last[SPX_A_JOB];

	EXPECT_EQ(ENOENT, add_flows(&us, job + 1, 1, 1, 1));
	EXPECT_TRUE(said(&us, "no such job"));
	EXPECT_EQ(ENOENT, add_flows(&us, job, (1ULL << 32) + 1, 1, 1));
	for (unsigned int size = 1; size <= flows; size += batch)
		ASSERT_EQ(0, add_flows(&us, job, 1, size, batch));

	mnl_attr_put_u32(begin(&us, SPX_CMD_FLOW_GET), SPX_A_JOB, job);
	ASSERT_EQ(0, dump(&us));
	EXPECT_GT(us.parts, 1);
	EXPECT_EQ(flows, us.seen[SPX_A_FLOW]);
	EXPECT_EQ(flows * (flows + 1) / 2, us.flow_sizes);

	EXPECT_EQ(EBUSY, with_u32(&us, SPX_CMD_NODE_DEL, SPX_A_NODE, 1));
	EXPECT_TRUE(said(&us, "job"));
	EXPECT_EQ(0, with_u32(&us, SPX_CMD_JOB_DEL, SPX_A_JOB, job));
	EXPECT_EQ(0, with_u32(&us, SPX_CMD_NODE_DEL, SPX_A_NODE, 1));
}

#define FRAME_SIZE	9000

/* Leaves the test in a namespace with a veth pair, "near" and "far", and a switch elsewhere. */
static bool prepare_uplink(void)
{
	return !add_node(&us, "a", SPX_NODE_SWITCH, 2) && !unshare(CLONE_NEWNET) &&
	       !system("ip -batch - <<EOF\n"
		       "link add near mtu 9000 type veth peer far mtu 9000\n"
		       "link set near addrgenmode none\n"
		       "link set far addrgenmode none\n"
		       "link set near up\n"
		       "link set far up\n"
		       "EOF");
}

static int add_uplink(uint32_t node, uint32_t port, const char *name)
{
	struct nlmsghdr *request = begin_port(&us, SPX_CMD_LINK_NEW, node, port);
	int netns = open_netns(), err;

	mnl_attr_put_u32(request, SPX_A_NETNS_FD, netns);
	mnl_attr_put_u32(request, SPX_A_IFINDEX, if_nametoindex(name));
	err = call(&us);
	close(netns);
	return err;
}

static int get_ports(void)
{
	begin(&us, SPX_CMD_PORT_GET);
	return dump(&us);
}

TEST_F(fabric, unfit_uplinks)
{
	ASSERT_TRUE(prepare_uplink());
	ASSERT_EQ(0, add_node_in(&us, "h", SPX_NODE_HOST, 1, open_netns()));

	EXPECT_EQ(ENODEV, add_uplink(0, 0, "none"));
	EXPECT_EQ(EINVAL, add_uplink(0, 0, "lo"));
	EXPECT_EQ(ELOOP, add_uplink(0, 0, "eth0"));
	EXPECT_EQ(EINVAL, add_uplink(1, 0, "near"));
	EXPECT_TRUE(said(&us, "of a switch"));
	begin_port(&us, SPX_CMD_LINK_NEW, 0, 0);
	EXPECT_EQ(EINVAL, call(&us));

	ASSERT_EQ(0, system("ip address add 192.0.2.1/24 dev far"));
	EXPECT_EQ(EADDRINUSE, add_uplink(0, 0, "far"));
	ASSERT_EQ(0, add_uplink(0, 0, "near"));
	EXPECT_EQ(EBUSY, add_uplink(0, 1, "near"));
	EXPECT_TRUE(said(&us, "taken"));
	EXPECT_EQ(ELOOP, add_uplink(0, 1, "far"));
	EXPECT_EQ(EBUSY, add_link(&us, 1, 0));

	begin_port(&us, SPX_CMD_LINK_DEL, 0, 0);
	EXPECT_EQ(0, call(&us));
	EXPECT_EQ(0, add_uplink(0, 1, "near"));
}

/* A switch of one port in the test's own namespace, so that ip can raise that port. */
static bool raise_uplink(void)
{
	return prepare_uplink() && !with_u32(&us, SPX_CMD_NODE_DEL, SPX_A_NODE, 0) &&
	       !add_node_in(&us, "a", SPX_NODE_SWITCH, 1, open_netns()) &&
	       !system("ip link set swp1 addrgenmode none && ip link set swp1 up") &&
	       !add_uplink(0, 0, "near");
}

TEST_F(fabric, uplink_follows_its_interface)
{
	ASSERT_TRUE(raise_uplink());
	ASSERT_EQ(0, get_ports());
	EXPECT_TRUE(us.seen[SPX_A_CARRIER]);
	EXPECT_EQ(if_nametoindex("near"), us.last[SPX_A_UPLINK_IFINDEX]);
	EXPECT_EQ(9000, us.params[SPX_PARAM_MTU]);

	ASSERT_EQ(0, system("ip link set near down && ip link set near mtu 1500 name other"));
	ASSERT_EQ(0, get_ports());
	EXPECT_FALSE(us.seen[SPX_A_CARRIER]);
	EXPECT_STREQ("other", us.uplink_name);
	EXPECT_EQ(1500, us.params[SPX_PARAM_MTU]);

	ASSERT_EQ(0, system("ip link set other up && ip link del other"));
	ASSERT_EQ(0, get_ports());
	EXPECT_FALSE(us.seen[SPX_A_CARRIER] || us.seen[SPX_A_UPLINK_IFINDEX]);
	EXPECT_STREQ("other", us.uplink_name);

	begin_port(&us, SPX_CMD_LINK_DEL, 0, 0);
	ASSERT_EQ(0, call(&us));
	ASSERT_EQ(0, get_ports());
	EXPECT_FALSE(us.seen[SPX_A_UPLINK_NAME]);
	EXPECT_EQ(9216, us.params[SPX_PARAM_MTU]);
}

/* Into the uplink. */
static bool send_frames(unsigned int count)
{
	struct sockaddr_ll to = { .sll_family = AF_PACKET, .sll_ifindex = if_nametoindex("far") };
	static const uint8_t frame[FRAME_SIZE] = { 2 };
	int fd = socket(AF_PACKET, SOCK_RAW, 0);

	while (count && sendto(fd, frame, sizeof(frame), 0, (void *)&to, sizeof(to)) > 0)
		count--;
	close(fd);
	return !count;
}

static int start_capture(struct client *client)
{
	begin_port(client, SPX_CMD_CAPTURE_START, 0, 0);
	return call(client);
}

static int read_capture(struct client *client, uint32_t wait_ms)
{
	return with_u32(client, SPX_CMD_CAPTURE_READ, SPX_A_WAIT_MS, wait_ms);
}

/* Returns how many frames it read before @count were read or lost. */
static unsigned int drain_capture(struct client *client, unsigned int count)
{
	unsigned int frames = 0;

	while (!read_capture(client, SPX_MAX_WAIT_MS) && client->seen[SPX_A_FRAME]) {
		frames += client->seen[SPX_A_FRAME];
		if (frames + client->last[SPX_A_LOST] >= count)
			break;
	}
	return frames;
}

TEST_F(fabric, capture_belongs_to_its_socket)
{
	uint64_t start;

	ASSERT_TRUE(raise_uplink());
	ASSERT_EQ(0, start_capture(&us));
	EXPECT_EQ(EBUSY, start_capture(&us));
	EXPECT_EQ(ENOENT, read_capture(&them, 0));
	ASSERT_EQ(0, start_capture(&them));
	mnl_socket_close(them.socket);

	start = fabric_time(&us);
	ASSERT_TRUE(send_frames(1));
	ASSERT_EQ(0, read_capture(&us, SPX_MAX_WAIT_MS));
	EXPECT_EQ(FRAME_SIZE, us.frame_bytes);
	EXPECT_GT(us.frame_time, start);
	EXPECT_LE(us.frame_time, us.last[SPX_A_TIME]);
	ASSERT_EQ(0, read_capture(&us, 1));
	EXPECT_EQ(0, us.seen[SPX_A_FRAME]);

	EXPECT_EQ(0, simple(&us, SPX_CMD_CAPTURE_STOP));
	EXPECT_EQ(ENOENT, simple(&us, SPX_CMD_CAPTURE_STOP));
}

TEST_F(fabric, capture_ends_with_its_node)
{
	ASSERT_EQ(0, add_node(&us, "a", SPX_NODE_SWITCH, 1));
	ASSERT_EQ(0, start_capture(&us));
	ASSERT_EQ(0, with_u32(&us, SPX_CMD_NODE_DEL, SPX_A_NODE, 0));
	EXPECT_EQ(ENOENT, read_capture(&us, 0));
}

static bool clock_stands(void)
{
	uint64_t time = fabric_time(&us);

	usleep(20000);
	return fabric_time(&us) == time;
}

/* Sends more than a capture holds, all at one moment of fabric time. */
static bool overfill_capture(unsigned int frames)
{
	if (simple(&us, SPX_CMD_HOLD) || !send_frames(frames) || simple(&us, SPX_CMD_RELEASE))
		return false;

	for (int tries = 0; tries < 100; tries++)
		if (clock_stands())
			return true;
	return false;
}

TEST_F(fabric, full_capture_stops_the_clock_for_a_while)
{
	const unsigned int frames = 600;
	unsigned int kept;

	ASSERT_TRUE(raise_uplink());
	ASSERT_EQ(0, start_capture(&us));
	ASSERT_TRUE(overfill_capture(frames));
	EXPECT_EQ(frames, drain_capture(&us, frames));
	EXPECT_EQ(0, us.last[SPX_A_LOST]);

	ASSERT_TRUE(overfill_capture(frames));
	while (clock_stands() || us.last[SPX_A_PACKETS])
		;
	kept = drain_capture(&us, frames);
	EXPECT_LT(kept, frames);
	EXPECT_EQ(frames - kept, us.last[SPX_A_LOST]);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
