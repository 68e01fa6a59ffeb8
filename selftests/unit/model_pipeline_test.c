// SPDX-License-Identifier: GPL-2.0
/* Frames through a switch's bridges, router, tunnels and ACLs, byte for byte. */
#include "selftests/unit/model_bench.h"

#define BROADCAST	SPX_BROADCAST_MAC
#define ROUTER_MAC	0x020000000300ULL
#define LINUX		BIT(BENCH_LINUX)
#define VTEP		0x0b000001
#define REMOTE		0x0b000002
#define VNI		5000
#define VXLAN_PORT	4789

#define BRIDGE(port, tag, ...) \
	bench_bridge(port, tag, (struct spx_bridge_port_config){ __VA_ARGS__ })
#define SEND(from, ...)		bench_send(from, (struct headers){ __VA_ARGS__ })
#define EXPECT(inbox, ...)	bench_expect(inbox, (struct headers){ __VA_ARGS__ })

static const char *why;

static int set_up(void **state)
{
	bench_build();
	return 0;
}

static int tear_down(void **state)
{
	rig_destroy(&bench.rig);
	return 0;
}

static void assert_dropped(enum spx_reason reason, u64 count)
{
	assert_int_equal(spx_reason_drops(bench.sw, reason), count);
}

static void add_interface(unsigned int id, u32 port, u32 tag, u32 table)
{
	struct spx_interface_config config = { { port, tag }, { ROUTER_MAC }, table, 1500, false };

	assert_int_equal(spx_interface_set(bench.sw, id, &config, &why), 0);
}

static void a_bridge_floods_until_it_has_learned(void **state)
{
	for (unsigned int port = 0; port < 3; port++)
		BRIDGE(port, 0, .domain = 1);
	BRIDGE(SPX_CPU, 1, .domain = 1, .floods = SPX_FLOOD_BROADCAST);

	assert_int_equal(SEND(0, .dst_mac = HOST_MAC(1), .tag = 7), BIT(1) | BIT(2));
	EXPECT(2, .dst_mac = HOST_MAC(1), .src_mac = HOST_MAC(0), .tag = 7);
	assert_int_equal(SEND(1, .dst_mac = HOST_MAC(0)), BIT(0));
	assert_int_equal(SEND(0, .dst_mac = HOST_MAC(1)), BIT(1));
	assert_int_equal(bench.learned, 2);
	assert_true(spx_mac_was_used(bench.sw, 1, HOST_MAC(0)));
	assert_false(spx_mac_was_used(bench.sw, 1, HOST_MAC(0)));

	assert_int_equal(SEND(0, .dst_mac = BROADCAST), BIT(1) | BIT(2) | LINUX);
	assert_true(bench.inboxes[BENCH_LINUX].delivery.bridged);
	assert_int_equal(SEND(0, .dst_mac = HOST_MAC(0)), 0);
	assert_dropped(SPX_REASON_PORT_LOOPBACK, 1);

	BRIDGE(1, 0, .domain = 1, .state = SPX_STP_BLOCKING);
	assert_int_equal(SEND(1, .dst_mac = HOST_MAC(0)), 0);
	assert_int_equal(SEND(1, .dst_mac = 0x0180c2000000), LINUX);
	assert_int_equal(bench.inboxes[BENCH_LINUX].delivery.reason, SPX_REASON_STP);
	assert_int_equal(SEND(0, .dst_mac = BROADCAST), BIT(2) | LINUX);
}

static void vlans_keep_apart_and_keep_their_priority(void **state)
{
	BRIDGE(0, 10, .domain = 10, .pvid = true, .untagged = true);
	BRIDGE(1, 10, .domain = 10);
	BRIDGE(1, 20, .domain = 20);
	BRIDGE(2, 21, .domain = 20);
	spx_port_filter_vlans(spx_node_port(bench.sw, 1), true);

	assert_int_equal(SEND(0, .dst_mac = BROADCAST), BIT(1));
	EXPECT(1, .dst_mac = BROADCAST, .src_mac = HOST_MAC(0), .tag = 10);
	assert_int_equal(SEND(1, .dst_mac = BROADCAST, .tag = 10), BIT(0));
	EXPECT(0, .dst_mac = BROADCAST, .src_mac = HOST_MAC(1));
	assert_int_equal(SEND(1, .dst_mac = BROADCAST, .tag = 0xa000 | 20), BIT(2));
	EXPECT(2, .dst_mac = BROADCAST, .src_mac = HOST_MAC(1), .tag = 0xa000 | 21);
	assert_int_equal(SEND(1, .dst_mac = BROADCAST, .tag = 30), 0);
	assert_int_equal(SEND(1, .dst_mac = BROADCAST), 0);
	assert_dropped(SPX_REASON_VLAN_FILTER, 2);
}

static void each_interface_routes_by_its_own_table(void **state)
{
	add_interface(SPX_MAX_SWITCH_PORTS, 0, 5, 7);
	add_interface(SPX_MAX_SWITCH_PORTS + 1, SPX_CPU, 1, 7);
	BRIDGE(2, 9, .domain = 1);
	bench_route(SPX_MAIN_TABLE, HOST_IP(1), 1, HOST_MAC(1));
	bench_route(7, HOST_IP(1), SPX_MAX_SWITCH_PORTS + 1, HOST_MAC(2));

	assert_int_equal(SEND(0, .dst_mac = PORT_MAC(0)), BIT(1));
	EXPECT(1, .dst_mac = HOST_MAC(1), .src_mac = PORT_MAC(1), .ttl = 63);
	assert_int_equal(SEND(0, .dst_mac = ROUTER_MAC, .tag = 5), BIT(2));
	EXPECT(2, .dst_mac = HOST_MAC(2), .src_mac = ROUTER_MAC, .ttl = 63, .tag = 9);

	/* Linux gets an exception as it came. */
	assert_int_equal(SEND(0, .dst_mac = ROUTER_MAC, .tag = 5, .payload = 1480), LINUX);
	EXPECT(BENCH_LINUX, .dst_mac = ROUTER_MAC, .src_mac = HOST_MAC(0), .tag = 5,
	       .payload = 1480);
	assert_int_equal(bench.inboxes[BENCH_LINUX].delivery.reason, SPX_REASON_MTU);

	spx_interface_remove(bench.sw, SPX_MAX_SWITCH_PORTS + 1);
	assert_int_equal(SEND(0, .dst_mac = ROUTER_MAC, .tag = 5), 0);
	spx_reason_report(bench.sw, SPX_REASON_ERIF_DISABLED, true);
	assert_int_equal(SEND(0, .dst_mac = ROUTER_MAC, .tag = 5), LINUX);
	assert_true(bench.inboxes[BENCH_LINUX].delivery.dropped);
	assert_dropped(SPX_REASON_ERIF_DISABLED, 2);
}

static void only_the_flows_of_a_replaced_bucket_move(void **state)
{
	struct spx_route_key key = { spx_ip4(HOST_IP(1)), 32, SPX_MAIN_TABLE };
	struct spx_next_hop buckets[8], other = { spx_ip4(1), 3, 1 };
	unsigned int before[64], moved = 0, counted = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(buckets); i++)
		buckets[i] = (struct spx_next_hop){ spx_ip4(1), 1 + i % 2, 1 };
	assert_int_equal(spx_resilient_set(bench.sw, 1, buckets, 8, &why), 0);
	assert_int_equal(spx_route_set_resilient(bench.sw, key, 1, &why), 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(before); i++)
		before[i] = SEND(0, .dst_mac = PORT_MAC(0), .dst_port = i + 1);
	for (unsigned int i = 0; i < ARRAY_SIZE(buckets); i++)
		counted += spx_bucket_take_packets(bench.sw, 1, i);
	assert_int_equal(counted, ARRAY_SIZE(before));
	assert_int_equal(spx_bucket_take_packets(bench.sw, 1, 0), 0);

	assert_int_equal(spx_bucket_set(bench.sw, 1, 0, &other, false), -EBUSY);
	assert_true(spx_bucket_was_used(bench.sw, 1, 0));
	assert_int_equal(spx_bucket_set(bench.sw, 1, 0, &other, false), 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(before); i++) {
		unsigned int after = SEND(0, .dst_mac = PORT_MAC(0), .dst_port = i + 1);

		assert_true(after == before[i] || (before[i] == BIT(1) && after == BIT(3)));
		moved += after != before[i];
	}
	assert_in_range(moved, 2, 16);
}

/* Host 0 is in the overlay, and host 1 stands for the underlay. */
static void build_tunnel(void)
{
	struct spx_route_key local = { spx_ip4(VTEP), 32, SPX_MAIN_TABLE };
	const u32 remote = REMOTE;

	BRIDGE(0, 0, .domain = 1);
	BRIDGE(SPX_TUNNEL, VNI, .domain = 1, .tunnel = { VTEP, 0, VXLAN_PORT, 100, 0, true });
	assert_int_equal(spx_tunnel_set_flood(bench.sw, VNI, &remote, 1, &why), 0);
	assert_int_equal(spx_route_set(bench.sw, local, SPX_ROUTE_LOCAL, NULL, 0, &why), 0);
	bench_route(SPX_MAIN_TABLE, REMOTE, 1, HOST_MAC(1));
}

static void a_tunnel_wraps_a_frame(void **state)
{
	static const u8 outer_ecn[] = { 0, 1, 2, 2 };

	build_tunnel();
	for (unsigned int ecn = 0; ecn < 4; ecn++) {
		struct headers headers = { HOST_MAC(9), HOST_MAC(0), .tos = 0x68 | ecn };
		struct frame inner = bench_frame(headers);

		assert_int_equal(bench_send(0, headers), BIT(1));
		EXPECT(1, HOST_MAC(1), PORT_MAC(1), .src = VTEP, .dst = REMOTE, .ttl = 100,
		       .tos = 0x68 | outer_ecn[ecn], .dst_port = VXLAN_PORT, .vni = VNI,
		       .inner = &inner);
	}
}

static void a_tunnel_unwraps_a_frame(void **state)
{
	/* By the inner and the outer marks, as in RFC 6040; -1 is an error. */
	static const int merged[4][4] = {
		{ 0, 0, 0, -1 }, { 1, 1, 1, 3 }, { 2, 1, 2, 3 }, { 3, 3, 3, 3 },
	};
	struct frame inner;
	struct headers outer = { PORT_MAC(1), HOST_MAC(1), .src = REMOTE, .dst = VTEP,
				 .dst_port = VXLAN_PORT, .vni = VNI, .inner = &inner };

	build_tunnel();
	for (unsigned int i = 0; i < 16; i++) {
		int ecn = merged[i / 4][i % 4];

		inner = bench_frame((struct headers){ HOST_MAC(0), HOST_MAC(9), .tos = i / 4 });
		outer.tos = i % 4;
		assert_int_equal(bench_send(1, outer), ecn < 0 ? LINUX : BIT(0));
		if (ecn < 0)
			bench_expect(BENCH_LINUX, outer);
		else
			EXPECT(0, HOST_MAC(0), HOST_MAC(9), .tos = ecn);
	}
	assert_int_equal(bench.learned, 1);
	outer.vni++;
	assert_int_equal(bench_send(1, outer), LINUX);
}

static void add_rule(unsigned int port, bool egress, u64 id, struct spx_acl_rule rule)
{
	assert_int_equal(spx_acl_add(spx_node_port(bench.sw, port), egress, id, &rule, &why), 0);
}

static void rules_edit_mirror_and_go_on(void **state)
{
	bench_route(SPX_MAIN_TABLE, HOST_IP(1), 1, HOST_MAC(1));
	add_rule(0, false, 1, (struct spx_acl_rule){ .action_count = 3, .actions = {
		{ SPX_ACL_MIRROR, .value = 2 }, { SPX_ACL_SET_TOS, 0xfc, 0x68 },
		{ SPX_ACL_GOTO, .value = 4 } } });
	add_rule(0, false, 2, (struct spx_acl_rule){
		.key = { .chain = 4, .dst_port = 53 }, .mask.dst_port = 0xffff,
		.action_count = 1, .actions = { { SPX_ACL_TRAP } } });
	add_rule(1, true, 3, (struct spx_acl_rule){
		.spares_linux = true, .action_count = 1,
		.actions = { { SPX_ACL_PUSH_VLAN, .value = 6 } } });

	assert_int_equal(SEND(0, .dst_mac = PORT_MAC(0), .tos = 1), BIT(1) | BIT(2));
	EXPECT(1, HOST_MAC(1), PORT_MAC(1), .tag = 6, .tos = 0x69, .ttl = 63);
	EXPECT(2, PORT_MAC(0), HOST_MAC(0), .tos = 1);
	assert_int_equal(SEND(0, .dst_mac = PORT_MAC(0), .dst_port = 53), BIT(2) | LINUX);
	assert_int_equal(SEND(BENCH_LINUX + 1, HOST_MAC(1), .src_mac = PORT_MAC(1)), BIT(1));
	EXPECT(1, HOST_MAC(1), .src_mac = PORT_MAC(1));
}

#define RULES	200

static unsigned int first_match(const struct spx_acl_rule *rules, u32 dst, u16 dst_port)
{
	unsigned int best = RULES;

	for (unsigned int i = 0; i < RULES; i++)
		if (!((dst ^ rules[i].key.dst.low) & rules[i].mask.dst.low) &&
		    !((dst_port ^ rules[i].key.dst_port) & rules[i].mask.dst_port) &&
		    (best == RULES || rules[i].priority < rules[best].priority))
			best = i;
	return best;
}

static void the_first_matching_rule_wins(void **state)
{
	static struct spx_acl_rule rules[RULES];
	struct spx_acl_hits hits;
	u64 dice = 1;

	for (unsigned int i = 0; i < RULES; i++) {
		rules[i].key.dst.low = HOST_IP(rig_below(&dice, 256));
		rules[i].mask.dst.low = U32_MAX << (8 + rig_below(&dice, 4));
		rules[i].key.dst_port = 1 + rig_below(&dice, 3);
		rules[i].mask.dst_port = rig_below(&dice, 2) ? 0xffff : 0;
		rules[i].priority = rig_below(&dice, 20);
		add_rule(0, false, i, rules[i]);
	}
	for (unsigned int round = 0; round < 500; round++) {
		u32 dst = HOST_IP(rig_below(&dice, 256));
		u16 dst_port = 1 + rig_below(&dice, 3);

		SEND(0, .dst_mac = PORT_MAC(0), .dst = dst, .dst_port = dst_port);
		for (unsigned int i = 0; i < RULES; i++) {
			assert_true(spx_acl_take_hits(spx_node_port(bench.sw, 0), false, i, &hits));
			assert_int_equal(hits.packets, i == first_match(rules, dst, dst_port));
		}
	}
}

static void a_policer_passes_its_burst_and_its_rate(void **state)
{
	struct frame frame = bench_frame((struct headers){ PORT_MAC(0), .payload = 954 });

	bench_route(SPX_MAIN_TABLE, HOST_IP(1), 1, HOST_MAC(1));
	add_rule(0, false, 1, (struct spx_acl_rule){ .action_count = 1, .actions = {
		{ SPX_ACL_POLICE, .bytes_per_second = 100000000, .burst = 20000 } } });
	for (unsigned int i = 0; i < 1000; i++) {
		bench_post(0, &frame);
		rig_advance(&bench.rig, SPX_US);
	}
	rig_drain(&bench.rig);
	assert_near(bench.inboxes[1].count, 20 + 100, 1);
}

#define TEST(name)	cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_bridge_floods_until_it_has_learned),
		TEST(vlans_keep_apart_and_keep_their_priority),
		TEST(each_interface_routes_by_its_own_table),
		TEST(only_the_flows_of_a_replaced_bucket_move),
		TEST(a_tunnel_wraps_a_frame),
		TEST(a_tunnel_unwraps_a_frame),
		TEST(rules_edit_mirror_and_go_on),
		TEST(the_first_matching_rule_wins),
		TEST(a_policer_passes_its_burst_and_its_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
