// SPDX-License-Identifier: GPL-2.0
/* What holds on any fabric, under any traffic and any faults. */
#include "selftests/unit/model_rig.h"

#define SEEDS	60

static struct rig rig;

static struct spx_node *any_node(u64 *dice)
{
	return rig.fabric->nodes[rig_below(dice, rig.fabric->node_count)];
}

static void set_any_link(u64 *dice, enum spx_param id, u64 value)
{
	struct spx_node *node = any_node(dice);

	rig_set_port(node, rig_below(dice, node->port_count), id, value);
}

static void build_at_random(u64 *dice)
{
	static const u64 speeds[] = { 25000, 100000, 200000, 800000 };
	unsigned int leaves = 1 + rig_below(dice, 4), spines = 1 + rig_below(dice, 3);
	unsigned int per_leaf = 2 + rig_below(dice, 4), planes = 1 << rig_below(dice, 3);

	rig_build(&rig, leaves, spines, per_leaf, planes);
	rig_set_cc(&rig, rig_any_cc(dice));
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_TRANSPORT, rig_below(dice, 2));
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_PLB, rig_below(dice, 3));
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_ROCE_MTU, 1024 << rig_below(dice, 3));
	rig_set_all(&rig, SPX_NODE_SWITCH, SPX_PARAM_BUFFER, 64 * KB << rig_below(dice, 6));
	rig_set_all(&rig, SPX_NODE_SWITCH, SPX_PARAM_ALPHA, SPX_ONE / 16 << rig_below(dice, 9));
	/* Quick nodes shorten the engine's steps. */
	if (!rig_below(dice, 4))
		rig_set_all(&rig, SPX_NODE_SWITCH, SPX_PARAM_SWITCH_LATENCY, 0);
	for (unsigned int i = 0; i < 4; i++) {
		set_any_link(dice, SPX_PARAM_SPEED, speeds[rig_below(dice, 4)]);
		set_any_link(dice, SPX_PARAM_LENGTH, rig_below(dice, 500000));
	}
}

/* Returns the bytes of all flows. Many go to one host, so that buffers fill. */
static u64 flows_at_random(u64 *dice)
{
	u64 total = 0;

	for (unsigned int i = 1 + rig_below(dice, 24); i--;) {
		unsigned int src = rig_below(dice, rig.hosts);
		unsigned int dst = rig_below(dice, 2) ? 0 : rig_below(dice, rig.hosts);
		u64 size = 1 + rig_below(dice, rig_below(dice, 4) ? MB : 5000);

		rig_flow(&rig, src, dst, size);
		total += size;
	}
	return total;
}

static void a_lossless_class_never_overflows(void **state)
{
	u64 pauses = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		u64 dice = spx_mix(seed), bytes;

		build_at_random(&dice);
		bytes = flows_at_random(&dice);
		rig_run(&rig);
		pauses += rig.results[SPX_RESULT_PAUSES];
		assert_int_equal(rig.results[SPX_RESULT_BYTES], bytes);
		assert_int_equal(rig_total(&rig, SPX_COUNTER_DROPS), 0);
		assert_int_equal(rig_total(&rig, SPX_COUNTER_TX_BYTES),
				 rig_total(&rig, SPX_COUNTER_RX_BYTES));
		rig_destroy(&rig);
	}
	assert_true(pauses > 1000);
}

static void break_something(u64 *dice)
{
	switch (rig_below(dice, 7)) {
	case 0:
		set_any_link(dice, SPX_PARAM_LINK_UP, 0);
		break;
	case 1:
		set_any_link(dice, SPX_PARAM_LOSS, SPX_ONE / 20);
		break;
	case 2:
		set_any_link(dice, SPX_PARAM_CORRUPT, SPX_ONE / 20);
		break;
	case 3:
		set_any_link(dice, SPX_PARAM_SPEED, 50000);
		break;
	case 4:
		set_any_link(dice, SPX_PARAM_PFC, 0);
		break;
	case 5:
		rig_set_all(&rig, SPX_NODE_SWITCH, SPX_PARAM_BUFFER, 32 * KB);
		break;
	default:
		rig_set_all(&rig, SPX_NODE_SWITCH, SPX_PARAM_SWITCH_UP, 0);
		rig_advance(&rig, rig_below(dice, 5 * SPX_US));
		rig_set_all(&rig, SPX_NODE_SWITCH, SPX_PARAM_SWITCH_UP, 1);
	}
}

static void mend_links(void)
{
	for (u32 i = 0; i < rig.fabric->node_count; i++)
		for (unsigned int port = 0; port < rig.fabric->nodes[i]->port_count; port++)
			rig_set_port(rig.fabric->nodes[i], port, SPX_PARAM_LINK_UP, 1);
}

/* Draining checks that every packet and cell has come back. */
static void every_run_ends_and_only_lasting_faults_fail_it(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		u64 dice = spx_mix(seed + SEEDS), bytes;
		bool mended = seed % 3;

		build_at_random(&dice);
		bytes = flows_at_random(&dice);
		rig_start(&rig);
		for (unsigned int i = 0; i < 6; i++) {
			rig_advance(&rig, rig_below(&dice, 10 * SPX_US));
			break_something(&dice);
		}
		rig_advance(&rig, rig_below(&dice, 3 * SPX_MS));
		if (mended)
			mend_links();
		rig_finish(&rig);
		rig_drain(&rig);
		assert_int_equal(rig_flows_in(&rig, SPX_FLOW_UNFINISHED), 0);
		assert_true(!mended || !rig_flows_in(&rig, SPX_FLOW_FAILED));
		assert_true(rig.results[SPX_RESULT_BYTES] <= bytes);
		assert_true(rig.results[SPX_RESULT_BYTES] == bytes ||
			    rig_flows_in(&rig, SPX_FLOW_FAILED));
		rig_destroy(&rig);
	}
}

/* Neither the past, nor how the engine is driven, nor the clock's wrapping matters. */
static void the_same_job_gives_the_same_digest(void **state)
{
	for (u64 seed = 0; seed < SEEDS / 3; seed++) {
		u64 dice = spx_mix(seed), again, digest;

		build_at_random(&dice);
		set_any_link(&dice, SPX_PARAM_LOSS, SPX_ONE / 100);
		again = dice;
		flows_at_random(&dice);
		rig_run(&rig);
		digest = rig.results[SPX_RESULT_DIGEST];

		flows_at_random(&dice);
		rig_run(&rig);
		for (unsigned int quarter = 0; quarter < 3; quarter++)
			rig_advance(&rig, BIT_ULL(62));
		rig_advance(&rig, 0 - spx_engine_now(rig.fabric) - 5 * SPX_US);
		flows_at_random(&again);
		rig_start(&rig);
		for (unsigned int i = 0; i < 300; i++)
			spx_engine_run(rig.fabric, spx_engine_now(rig.fabric) +
				       rig_below(&dice, SPX_US), 1 + rig_below(&dice, 50));
		rig_finish(&rig);
		assert_int_equal(rig.results[SPX_RESULT_DIGEST], digest);
		rig_destroy(&rig);
	}
}

static void run_if_possible(void)
{
	u64 flow[__SPX_FLOW_FIELD_COUNT] = {
		[SPX_FLOW_DST] = 3, [SPX_FLOW_SIZE] = 300000, [SPX_FLOW_MESSAGES] = 2,
	};
	const char *why;
	u32 id;

	rig.settings[SPX_JOB_LOAD] = SPX_ONE / 10 * 9;
	if (spx_job_add(rig.fabric, "job", "", rig.settings, &id, &why))
		return;
	rig.job = spx_job_find(rig.fabric, id);
	for (; flow[SPX_FLOW_SRC] < 3; flow[SPX_FLOW_SRC]++)
		if (spx_job_add_flow(rig.job, flow, &why))
			return;
	if (spx_jobs_start(rig.fabric, &why))
		rig_start(&rig);
	rig_finish(&rig);
	assert_int_equal(rig.results[SPX_RESULT_BYTES], 3 * 300000);
}

static void any_allocation_may_fail(void **state)
{
	long nth = 0;

	do {
		rig_allocated = 0;
		rig_failing = ++nth;
		if (rig_try_build(&rig, 2, 2, 2, 2))
			run_if_possible();
		rig_destroy(&rig);
	} while (!rig_failing);
	assert_true(nth > 100);
}

static void a_fabric_can_be_destroyed_under_traffic(void **state)
{
	for (u64 seed = 0; seed < SEEDS / 3; seed++) {
		u64 dice = spx_mix(seed);

		build_at_random(&dice);
		flows_at_random(&dice);
		rig_start(&rig);
		rig_advance(&rig, rig_below(&dice, 30 * SPX_US));
		rig_destroy(&rig);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lossless_class_never_overflows),
		cmocka_unit_test(every_run_ends_and_only_lasting_faults_fail_it),
		cmocka_unit_test(the_same_job_gives_the_same_digest),
		cmocka_unit_test(any_allocation_may_fail),
		cmocka_unit_test(a_fabric_can_be_destroyed_under_traffic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
