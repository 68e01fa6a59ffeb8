// SPDX-License-Identifier: GPL-2.0
/* What the engine's shortcuts must not change: steps, keys, cables as queues, small counters. */
#include "selftests/unit/model_rig.h"

static struct rig rig;
static u64 dice = 11;

/* Marks, pauses, losses and two planes, from @origin on. */
static u64 digest_from(u64 origin, u64 longest_advance)
{
	struct spx_status_report status;
	u64 digest;

	rig_build(&rig, 2, 2, 3, 2);
	rig_set_all(&rig, SPX_NODE_SWITCH, SPX_PARAM_BUFFER, 256 * KB);
	rig_set_port(rig.leaf[0][0], 3, SPX_PARAM_LOSS, SPX_ONE / 100);
	for (u64 rest = origin; rest; rest -= spx_min(rest, SPX_MAX_TIME))
		rig_advance(&rig, spx_min(rest, SPX_MAX_TIME));
	for (unsigned int host = 1; host < rig.hosts; host++)
		rig_flow(&rig, host, 0, 512 * KB);
	rig_start(&rig);
	do {
		spx_engine_short_steps(rig.fabric, rig_below(&dice, 2));
		rig_advance(&rig, 1 + rig_below(&dice, longest_advance));
		spx_engine_status(rig.fabric, &status);
	} while (status.jobs_running);
	rig_finish(&rig);
	assert_int_equal(rig_flows_in(&rig, SPX_FLOW_FINISHED), rig.hosts - 1);
	assert_true(rig.results[SPX_RESULT_PAUSES] && rig.results[SPX_RESULT_DROPS]);
	digest = rig.results[SPX_RESULT_DIGEST];
	rig_drain(&rig);
	rig_destroy(&rig);
	return digest;
}

static void results_depend_on_neither_the_steps_nor_the_clock(void **state)
{
	/* The fine wheel turns, the coarse one does, keys get a new base, and the clock wraps. */
	static const u64 edges[] = { BIT_ULL(30), BIT_ULL(42), BIT_ULL(51), 0 };
	u64 digest = digest_from(0, SPX_MS);

	assert_int_equal(digest_from(0, 20 * SPX_NS), digest);
	for (unsigned int i = 0; i < ARRAY_SIZE(edges); i++)
		assert_int_equal(digest_from(edges[i] - 1 - rig_below(&dice, 20 * SPX_US),
					     3 * SPX_US), digest);

	rig_ops.alloc_late = rig_ops.alloc;
	assert_int_equal(digest_from(0, SPX_MS), digest);
	assert_int_equal(digest_from(BIT_ULL(51) - 9 * SPX_US, 3 * SPX_US), digest);
	rig_ops.alloc_late = NULL;
}

static void a_shortened_cable_keeps_its_packets_in_order(void **state)
{
	rig_build(&rig, 1, 0, 2, 1);
	rig_set_port(rig.host[0], 0, SPX_PARAM_LENGTH, 1000000);
	rig_flow(&rig, 0, 1, MB);
	rig_start(&rig);
	rig_advance(&rig, 3 * SPX_US);
	rig_set_port(rig.host[0], 0, SPX_PARAM_LENGTH, 1000);
	rig_finish(&rig);
	assert_int_equal(rig.results[SPX_RESULT_BYTES], MB);
	assert_int_equal(rig.results[SPX_RESULT_REORDERED], 0);
	rig_drain(&rig);
	rig_destroy(&rig);
}

static void steps_are_as_long_as_the_quickest_cable_now_allows(void **state)
{
	u64 at_first;

	rig_build(&rig, 1, 0, 2, 1);
	at_first = spx_lookahead(rig.fabric);
	rig_set_port(rig.host[0], 0, SPX_PARAM_LENGTH, 1000);
	assert_int_equal(spx_lookahead(rig.fabric), at_first - 10 * SPX_NS);
	rig_set_port(rig.host[0], 0, SPX_PARAM_LENGTH, 13000);
	assert_int_equal(spx_lookahead(rig.fabric), at_first);
	spx_link_remove(spx_node_port(rig.host[1], 0));
	assert_int_equal(spx_lookahead(rig.fabric), at_first + 50 * SPX_NS);
	rig_set_port(rig.host[0], 0, SPX_PARAM_LENGTH, 1000000);
	assert_int_equal(spx_lookahead(rig.fabric), SPX_WINDOW);
	rig_destroy(&rig);
}

static void cables_can_be_pulled_and_plugged_with_packets_on_them(void **state)
{
	const char *why;

	rig_build(&rig, 1, 0, 2, 1);
	rig_flow(&rig, 0, 1, 4 * MB);
	rig_flow(&rig, 1, 0, 4 * MB);
	rig_start(&rig);
	for (unsigned int i = 0; i < 100; i++) {
		struct spx_port *port = spx_node_port(rig.host[i % 2], 0), *peer = port->peer;

		rig_advance(&rig, rig_below(&dice, 2 * SPX_US));
		spx_link_remove(port);
		rig_advance(&rig, rig_below(&dice, SPX_US));
		assert_int_equal(spx_link_add(port, peer, &why), 0);
	}
	rig_finish(&rig);
	assert_int_equal(rig.results[SPX_RESULT_BYTES], 8 * MB);
	assert_true(rig.results[SPX_RESULT_DROPS]);
	rig_drain(&rig);
	rig_destroy(&rig);
}

static void a_histogram_counts_past_16_bits(void **state)
{
	static struct spx_port_stats stats;
	u64 count = 0;

	rig_build(&rig, 1, 0, 2, 1);
	rig_flow(&rig, 0, 1, 70000ULL * 4096);
	rig_run(&rig);
	spx_port_stats(spx_node_port(rig.host[1], 0), &stats);
	for (unsigned int i = 0; i < SPX_BUCKETS; i++)
		count = spx_max(count,
				stats.histograms[SPX_HISTOGRAM_LATENCY][SPX_HISTOGRAM_FIRST + i]);
	assert_int_equal(count, 70000);
	rig_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(results_depend_on_neither_the_steps_nor_the_clock),
		cmocka_unit_test(a_shortened_cable_keeps_its_packets_in_order),
		cmocka_unit_test(steps_are_as_long_as_the_quickest_cable_now_allows),
		cmocka_unit_test(cables_can_be_pulled_and_plugged_with_packets_on_them),
		cmocka_unit_test(a_histogram_counts_past_16_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
