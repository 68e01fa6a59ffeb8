// SPDX-License-Identifier: GPL-2.0
/*
 * Two processes send random requests to a routed fabric, and damage a third of them.
 * A fabric soon loses its cables and its sane parameters, so each round has a new one.
 */
#include <sys/mman.h>
#include <sys/socket.h>

#define FABRIC		"nlfuzz"

/* First, so that the harness takes the model's ARRAY_SIZE() */
#include "selftests/soak/requests.h"

#include "selftests/guest/family_rig.h"
#include "selftests/soak/soak.h"

#define REQUESTS	40000
#define ROUND_REQUESTS	1000
#define OVERTIME_ROUNDS	4	/* of a short run that has yet to cover all commands */
#define WORKERS		2
#define NAMESPACES	3
#define KEPT_JOBS	6
#define DUMP_PARTS	8
#define MAX_WEIGHT	16

#define SHAPE		"clos leaves 2 spines 1 hosts 2 spare-ports 2"
#define SWITCHES	3
#define HOSTS		4
#define PORTS		5

#define tally(counter, count)	__atomic_add_fetch(&shared->counter, count, __ATOMIC_RELAXED)

/* The first is the fabric's, which no mutation may put into FABRIC_DEL. */
static const char * const names[] = {
	FABRIC, "x", "y", "%s/%n", "thirty_one_characters_just_fits",
	"", "thirty_two_characters_are_1_over",
};

static struct {
	unsigned long accepted[__SPX_CMD_COUNT];
	unsigned long refused[__SPX_CMD_COUNT];
	unsigned long seen[__SPX_A_COUNT];
} *shared;

static struct cast cast = { SWITCHES + HOSTS + 1, 0, HOSTS, PORTS };
static struct client client, dawdler;
static struct dice randomness, *dice = &randomness;
static int namespaces[NAMESPACES];
static u32 veth_index, job;
static bool scheduled;
/* Each attribute of the request is damaged one time in so many, or with 0 never. */
static unsigned int damage_odds;

enum damage { OMIT, DOUBLE, CUT, EXTEND, EXTREME, RETYPE, MISMEASURE, DAMAGES, NONE };

static enum damage roll_damage(void)
{
	return damage_odds && one_in(dice, damage_odds) ? roll(dice, DAMAGES) : NONE;
}

/* Follows putting @attr, which is the request's last. */
static void damage_attr(struct nlattr *attr, enum damage damage)
{
	struct nlmsghdr *request = client.request;
	size_t size = MNL_ALIGN(attr->nla_len);

	switch (damage) {
	case OMIT:
		request->nlmsg_len -= size;
		break;
	case DOUBLE:
		memcpy(mnl_nlmsg_get_payload_tail(request), attr, size);
		request->nlmsg_len += size;
		break;
	case CUT:
	case EXTEND:
		attr->nla_len = MNL_ATTR_HDRLEN + roll(dice, mnl_attr_get_payload_len(attr) + 1) +
				(damage == EXTEND ? mnl_attr_get_payload_len(attr) : 0);
		request->nlmsg_len += MNL_ALIGN(attr->nla_len) - size;
		break;
	case RETYPE:
		attr->nla_type ^= one_in(dice, 4) ? NLA_F_NESTED : roll(dice, 64);
		break;
	case MISMEASURE:
		attr->nla_len = roll_magnitude(dice, UINT16_MAX);
		break;
	default:
		break;
	}
}

static void put_bytes(u16 type, const void *bytes, size_t size, enum damage damage)
{
	struct nlattr *attr = mnl_nlmsg_get_payload_tail(client.request);

	mnl_attr_put(client.request, type, size, bytes);
	damage_attr(attr, damage);
}

static void put_u32(u16 type, u32 value)
{
	enum damage damage = roll_damage();

	if (damage == EXTREME)
		value = roll_extreme(dice);
	put_bytes(type, &value, sizeof(value), damage);
}

static void put_u64(u16 type, u64 value)
{
	enum damage damage = roll_damage();

	if (damage == EXTREME)
		value = roll_extreme(dice);
	put_bytes(type, &value, sizeof(value), damage);
}

static void put_string(u16 type, const char *text)
{
	put_bytes(type, text, strlen(text) + 1, roll_damage());
}

static void put_name(u16 type)
{
	put_string(type, names[1 + roll(dice, ARRAY_SIZE(names) - 1)]);
}

static void put_note(void)
{
	static char note[SPX_NOTE_SIZE + 1];

	memset(note, 'n', SPX_NOTE_SIZE);
	if (one_in(dice, 2))
		put_string(SPX_A_NOTE, note + roll_magnitude(dice, SPX_NOTE_SIZE));
}

/* Without @present, those that are not 0 */
static void put_values(u16 type, const u64 *values, const bool *present, unsigned int count)
{
	struct nlattr *nest = mnl_attr_nest_start(client.request, type);

	for (unsigned int i = 1; i < count; i++)
		if (present ? present[i] : values[i])
			put_u64(i, values[i]);
	mnl_attr_nest_end(client.request, nest);
	damage_attr(nest, roll_damage());
}

static u32 put_node(void)
{
	u32 node = roll(dice, cast.nodes);

	put_u32(SPX_A_NODE, node);
	return node;
}

static bool is_host(u32 node)
{
	return node - cast.first_host < cast.hosts;
}

/* Now and then one that only a split makes */
static u32 roll_port(u32 node)
{
	return is_host(node) ? one_in(dice, 16) : roll(dice, one_in(dice, 8) ? 4 * PORTS : PORTS);
}

static void put_port(void)
{
	put_u32(SPX_A_PORT, roll_port(put_node()));
}

static void put_fabric_new(void)
{
	put_name(SPX_A_FABRIC);
	put_note();
}

static void put_fabric_del(void)
{
	put_name(SPX_A_FABRIC);
}

static void put_node_new(void)
{
	put_name(SPX_A_NAME);
	put_u32(SPX_A_KIND, roll(dice, __SPX_NODE_KIND_COUNT));
	put_u32(SPX_A_PORT_COUNT, 1 + roll(dice, 3));
	put_u32(SPX_A_NETNS_FD, namespaces[roll(dice, NAMESPACES)]);
	if (one_in(dice, 2))
		put_u32(SPX_A_MODEL, roll(dice, __SPX_MODEL_COUNT + 1));
}

static void put_node_del(void)
{
	put_u32(SPX_A_NODE, cast.nodes - 1 + roll_magnitude(dice, NAMESPACES));
}

static void put_any_node(void)
{
	if (one_in(dice, 2))
		put_node();
}

static void put_link_new(void)
{
	u32 peer = roll(dice, cast.nodes);

	put_port();
	if (one_in(dice, 3)) {
		put_u32(SPX_A_NETNS_FD, namespaces[0]);
		put_u32(SPX_A_IFINDEX, veth_index + roll(dice, 3));
		put_note();
	} else {
		put_u32(SPX_A_PEER_NODE, peer);
		put_u32(SPX_A_PEER_PORT, roll_port(peer));
	}
}

static void put_split(void)
{
	put_port();
	put_u32(SPX_A_PARTS, BIT(roll(dice, 3)));
}

static void put_set(void)
{
	unsigned int scope = SPX_ON_FABRIC;
	struct spx_params params = {};

	if (!one_in(dice, 16)) {
		u32 node = put_node();

		scope = is_host(node) ? SPX_ON_HOST : SPX_ON_SWITCH;
		if (one_in(dice, 2)) {
			put_u32(SPX_A_PORT, roll_port(node));
			scope = is_host(node) ? SPX_ON_HOST_PORT : SPX_ON_SWITCH_PORT;
			scope = one_in(dice, 8) ? SPX_ON_LINK : scope;
		}
	}
	do
		roll_param(dice, scope, &params);
	while (one_in(dice, 2));
	put_values(SPX_A_PARAMS, params.value, params.present, __SPX_PARAM_COUNT);
}

static void put_reach(void)
{
	struct spx_reach range = {};

	put_node();
	for (unsigned int count = roll(dice, 3); count; count--) {
		struct nlattr *nest = mnl_attr_nest_start(client.request, SPX_A_REACH);

		range = roll_reach(dice, range.last);
		put_u32(SPX_REACH_FIRST, range.first);
		put_u32(SPX_REACH_LAST, range.last);
		put_u32(SPX_REACH_PORTS, range.ports);
		mnl_attr_nest_end(client.request, nest);
		damage_attr(nest, roll_damage());
	}
}

static void put_hold(void)
{
	if (one_in(dice, 2))
		put_u64(SPX_A_TIME, roll_magnitude(dice, ~0ULL));
}

static void put_wait(void)
{
	put_u32(SPX_A_WAIT_MS, roll(dice, 3));
}

static void put_job_new(void)
{
	u64 settings[__SPX_JOB_SETTING_COUNT] = {};

	roll_settings(dice, settings);
	scheduled = settings[SPX_JOB_SCHEDULED];
	put_name(SPX_A_NAME);
	put_note();
	put_values(SPX_A_SETTINGS, settings, NULL, ARRAY_SIZE(settings));
}

static void put_job(void)
{
	put_u32(SPX_A_JOB, job - roll_magnitude(dice, KEPT_JOBS));
}

static void put_flows(void)
{
	put_u32(SPX_A_JOB, job);
	for (unsigned int count = 1 + roll(dice, 4); count; count--) {
		u64 flow[__SPX_FLOW_FIELD_COUNT] = {};

		roll_flow(dice, &cast, scheduled, flow);
		put_values(SPX_A_FLOW, flow, NULL, ARRAY_SIZE(flow));
	}
}

static void put_target(bool probe)
{
	struct spx_target target = {};

	roll_target(dice, &cast, probe, &target);
	put_values(SPX_A_TARGET, target.field, NULL, ARRAY_SIZE(target.field));
}

static void put_watch(void)
{
	do
		put_target(false);
	while (one_in(dice, 2));
	put_u64(SPX_A_TIME, SPX_MIN_INTERVAL + roll_magnitude(dice, SPX_MS));
}

static void put_probe(void)
{
	put_target(true);
}

static void put_faults(void)
{
	u32 sources[HOSTS];

	for (unsigned int i = 0; i < HOSTS; i++)
		sources[i] = roll_host(dice, &cast);
	put_u32(SPX_A_NODE, roll_host(dice, &cast));
	put_bytes(SPX_A_SOURCES, sources, roll(dice, sizeof(sources) + 1), roll_damage());
}

static const struct command {
	void (*put)(void);
	unsigned int weight;
	bool dump;
} commands[__SPX_CMD_COUNT] = {
	[SPX_CMD_FABRIC_NEW]	= { put_fabric_new, 2 },
	[SPX_CMD_FABRIC_DEL]	= { put_fabric_del, 2 },
	[SPX_CMD_FABRIC_GET]	= { NULL, 2 },
	[SPX_CMD_NODE_NEW]	= { put_node_new, 2 },
	[SPX_CMD_NODE_DEL]	= { put_node_del, 3 },
	[SPX_CMD_NODE_GET]	= { put_any_node, 2, true },
	[SPX_CMD_LINK_NEW]	= { put_link_new, 6 },
	[SPX_CMD_LINK_DEL]	= { put_port, 1 },
	[SPX_CMD_PORT_GET]	= { put_any_node, 2, true },
	[SPX_CMD_SET]		= { put_set, MAX_WEIGHT },
	[SPX_CMD_REACH_SET]	= { put_reach, 2 },
	[SPX_CMD_SYNC]		= { NULL, 1 },
	[SPX_CMD_HOLD]		= { put_hold, 2 },
	[SPX_CMD_WAIT]		= { put_wait, 2 },
	[SPX_CMD_RELEASE]	= { NULL, 6 },
	[SPX_CMD_JOB_NEW]	= { put_job_new, 6 },
	[SPX_CMD_JOB_DEL]	= { put_job, 2 },
	[SPX_CMD_JOB_START]	= { NULL, 1 },
	[SPX_CMD_JOB_STOP]	= { put_job, 2 },
	[SPX_CMD_JOB_GET]	= { NULL, 2, true },
	[SPX_CMD_FLOW_NEW]	= { put_flows, 1 },
	[SPX_CMD_FLOW_GET]	= { put_job, 2, true },
	[SPX_CMD_SERIES_GET]	= { put_job, 2, true },
	[SPX_CMD_CAPTURE_START]	= { put_port, 3 },
	[SPX_CMD_CAPTURE_READ]	= { put_wait, 4 },
	[SPX_CMD_CAPTURE_STOP]	= { NULL, 2 },
	[SPX_CMD_PORT_SPLIT]	= { put_split, 3 },
	[SPX_CMD_STATS_GET]	= { NULL, 2, true },
	[SPX_CMD_EVENT_GET]	= { NULL, 2, true },
	[SPX_CMD_EVENT_CLEAR]	= { NULL, 1 },
	[SPX_CMD_WATCH_START]	= { put_watch, 3 },
	[SPX_CMD_WATCH_READ]	= { NULL, 3 },
	[SPX_CMD_WATCH_STOP]	= { NULL, 1 },
	[SPX_CMD_PROBE]		= { put_probe, 3 },
	[SPX_CMD_FAULTS_GET]	= { put_faults, 2 },
};

static bool has_both_outcomes(enum spx_cmd cmd)
{
	return shared->accepted[cmd] && shared->refused[cmd];
}

static enum spx_cmd roll_command(void)
{
	for (;;) {
		enum spx_cmd cmd = 1 + roll(dice, __SPX_CMD_COUNT - 1);

		if (roll(dice, MAX_WEIGHT) < commands[cmd].weight || !has_both_outcomes(cmd))
			return cmd;
	}
}

/* That ends the socket's hold, capture, watch and dump. */
static bool reconnect(struct client *whom)
{
	mnl_socket_close(whom->socket);
	return connect_client(whom);
}

static int send_request(enum spx_cmd cmd)
{
	const struct command *command = &commands[cmd];
	bool dumps = command->dump;
	int err;

	damage_odds = one_in(dice, 3) ? 2 + roll(dice, 4) : !shared->refused[cmd];
	begin_bare(&client, cmd);
	if (cmd != SPX_CMD_FABRIC_NEW && cmd != SPX_CMD_FABRIC_DEL)
		put_string(SPX_A_FABRIC, FABRIC);
	if (command->put)
		command->put();
	dumps ^= damage_odds && one_in(dice, 16);

	err = dumps ? dump(&client) : call(&client);
	if (err && err != UNFINISHED)
		tally(refused[cmd], 1);
	else
		tally(accepted[cmd], 1);
	for (unsigned int type = 0; type < __SPX_A_COUNT; type++)
		tally(seen[type], client.seen[type]);
	return err;
}

/* A job that cannot start would keep all later ones from starting. */
static void launch_job(void)
{
	job = client.last[SPX_A_JOB];
	send_request(SPX_CMD_FLOW_NEW);
	if (send_request(SPX_CMD_JOB_START))
		with_u32(&client, SPX_CMD_JOB_DEL, SPX_A_JOB, job);
	/* A short run cannot wait for chance to bring these. */
	if (!shared->seen[SPX_A_SAMPLE])
		send_request(SPX_CMD_SERIES_GET);
	if (!shared->seen[SPX_A_FRAME] && send_request(SPX_CMD_CAPTURE_READ))
		send_request(SPX_CMD_CAPTURE_START);
	with_u32(&client, SPX_CMD_JOB_DEL, SPX_A_JOB, job - KEPT_JOBS);
}

/* Reads one more part of a dump, so that the fabric changes between its parts. */
static void dawdle(void)
{
	if (recv(mnl_socket_get_fd(dawdler.socket), dawdler.buffer, 1, MSG_DONTWAIT) >= 0)
		return;
	begin(&dawdler, one_in(dice, 2) ? SPX_CMD_PORT_GET : SPX_CMD_STATS_GET);
	dump(&dawdler);
}

static unsigned long total(const unsigned long counts[__SPX_CMD_COUNT])
{
	unsigned long sum = 0;

	for (unsigned int cmd = 0; cmd < __SPX_CMD_COUNT; cmd++)
		sum += counts[cmd];
	return sum;
}

static unsigned long requests_sent(void)
{
	return total(shared->accepted) + total(shared->refused);
}

static bool work(unsigned int seed, unsigned long until)
{
	srandom(seed);
	if (!connect_client(&client) || !connect_client(&dawdler))
		return false;
	client.patience = DUMP_PARTS;
	dawdler.patience = 1;

	while (requests_sent() < until) {
		enum spx_cmd cmd = roll_command();
		int err = send_request(cmd);

		if (cmd == SPX_CMD_JOB_NEW && !err)
			launch_job();
		if ((err == UNFINISHED || one_in(dice, 64)) && !reconnect(&client))
			return false;
		if (one_in(dice, 8))
			dawdle();
	}
	return true;
}

static int with_name(u8 cmd, const char *name)
{
	mnl_attr_put_strz(begin_bare(&client, cmd), SPX_A_FABRIC, name);
	return call(&client);
}

static bool make_namespaces(void)
{
	int home = open_netns();
	bool made;

	for (unsigned int i = 0; i < NAMESPACES; i++)
		namespaces[i] = new_netns();
	made = !setns(namespaces[0], CLONE_NEWNET) &&
	       run_shell("ip link add near up type veth peer far");
	veth_index = if_nametoindex("far");
	return !setns(home, CLONE_NEWNET) && made;
}

static bool find_hosts(void)
{
	for (cast.first_host = 0; cast.first_host < cast.nodes; cast.first_host++) {
		mnl_attr_put_u32(begin(&client, SPX_CMD_NODE_GET), SPX_A_NODE, cast.first_host);
		if (!dump(&client) && client.last[SPX_A_KIND] == SPX_NODE_HOST)
			return true;
	}
	return false;
}

static bool run_workers(unsigned int round, unsigned long until)
{
	bool passed = true;
	int status;

	for (unsigned int i = 0; i < WORKERS; i++)
		if (!fork())
			_exit(!work((soak_seed() << 16) + round * WORKERS + i, until));
	for (unsigned int i = 0; i < WORKERS; i++)
		passed &= wait(&status) > 0 && !status;
	return passed;
}

static bool is_covered(void)
{
	for (unsigned int cmd = 1; cmd < __SPX_CMD_COUNT; cmd++)
		if (!has_both_outcomes(cmd))
			return false;
	return shared->seen[SPX_A_FRAME] && shared->seen[SPX_A_SAMPLE];
}

TEST(random_requests)
{
	unsigned long wanted = soak_share(REQUESTS), per_round = spx_min(wanted, ROUND_REQUESTS);
	unsigned int rounds = wanted / per_round, round;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	ASSERT_NE(MAP_FAILED, shared);
	ASSERT_TRUE(connect_client(&client) && make_namespaces());

	for (round = 0; round < rounds + (is_covered() ? 0 : OVERTIME_ROUNDS); round++) {
		ASSERT_TRUE(run_shell("spx fabric add " FABRIC " " SHAPE));
		EXPECT_TRUE(find_hosts() && run_workers(round, requests_sent() + per_round));

		/* All that the workers' sockets held has ended with them. */
		EXPECT_EQ(0, simple(&client, SPX_CMD_FABRIC_GET));
		EXPECT_EQ(0, client.seen[SPX_A_HELD]);
		EXPECT_EQ(0, simple(&client, SPX_CMD_SYNC));
		for (unsigned int i = 1; i < ARRAY_SIZE(names); i++)
			with_name(SPX_CMD_FABRIC_DEL, names[i]);
		ASSERT_TRUE(run_shell("spx fabric del " FABRIC));
		ASSERT_TRUE(run_shell("! ls /sys/bus/spx/devices | grep ."));
	}

	for (unsigned int cmd = 1; cmd < __SPX_CMD_COUNT; cmd++)
		printf("# command %2u: %5lu accepted, %5lu refused\n", cmd, shared->accepted[cmd],
		       shared->refused[cmd]);
	EXPECT_TRUE(is_covered());
	figure("netlink: %lu requests to %u fabrics, %lu accepted; read %lu frames and %lu rows",
	       requests_sent(), round, total(shared->accepted), shared->seen[SPX_A_FRAME],
	       shared->seen[SPX_A_ROW]);
}

static int with_number(u8 cmd, unsigned int number)
{
	char name[SPX_NAME_SIZE];

	snprintf(name, sizeof(name), FABRIC "%u", number);
	return with_name(cmd, name);
}

TEST(fabrics_have_a_limit)
{
	unsigned int count = 0;

	ASSERT_TRUE(connect_client(&client));
	while (count <= SPX_MAX_FABRICS && !with_number(SPX_CMD_FABRIC_NEW, count))
		count++;
	EXPECT_EQ(SPX_MAX_FABRICS, count);
	EXPECT_STREQ("a machine has at most 1024 fabrics; delete one", client.message);
	EXPECT_EQ(0, with_number(SPX_CMD_FABRIC_DEL, 0));
	EXPECT_EQ(0, with_number(SPX_CMD_FABRIC_NEW, 0));
	while (count--)
		EXPECT_EQ(0, with_number(SPX_CMD_FABRIC_DEL, count));
}

int main(int argc, char **argv)
{
	return run_soak(argc, argv);
}
