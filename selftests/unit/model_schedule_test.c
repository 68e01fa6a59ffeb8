// SPDX-License-Identifier: GPL-2.0
/* Scheduled jobs: random flows and triggers, checked against what their times must be. */
#include <stdlib.h>

#include "selftests/unit/model_rig.h"

#define SEEDS		40
#define FLOWS		60
#define TRIGGERS	12

static struct rig rig;
static u64 flows[FLOWS][__SPX_FLOW_FIELD_COUNT];

static void build(void)
{
	rig_build(&rig, 2, 2, 2, 1);
	rig.settings[SPX_JOB_SCHEDULED] = true;
}

static int add_flow(const u64 *flow)
{
	const char *why;
	u32 id;

	if (!rig.job) {
		assert_int_equal(spx_job_add(rig.fabric, "job", "", rig.settings, &id, &why), 0);
		rig.job = spx_job_find(rig.fabric, id);
	}
	return spx_job_add_flow(rig.job, flow, &why);
}

/* A flow waits only for firings of earlier ones, so all can start. Returns their bytes. */
static u64 flows_at_random(u64 dice)
{
	u32 firers[TRIGGERS + 1] = {};
	u64 total = 0;

	memset(flows, 0, sizeof(flows));
	for (u32 i = 0; i < FLOWS; i++) {
		u32 trigger = 1 + rig_below(&dice, TRIGGERS), other = rig_below(&dice, i + 1);
		u64 *flow = flows[i];

		flow[SPX_FLOW_SRC] = rig_below(&dice, rig.hosts);
		flow[SPX_FLOW_DST] = (flow[SPX_FLOW_SRC] + 1 + rig_below(&dice, 3)) % rig.hosts;
		if (other < i && !flows[other][SPX_FLOW_SHARES] && rig_below(&dice, 2)) {
			flow[SPX_FLOW_SRC] = flows[other][SPX_FLOW_SRC];
			flow[SPX_FLOW_DST] = flows[other][SPX_FLOW_DST];
			flow[SPX_FLOW_SHARES] = other + 1;
		}
		flow[SPX_FLOW_SIZE] = 4 + rig_below(&dice, rig_below(&dice, 2) ? 200000 : 3000);
		flow[SPX_FLOW_MESSAGES] = 1 + rig_below(&dice, 4);
		flow[SPX_FLOW_START] = rig_below(&dice, 3) * rig_below(&dice, 20) * SPX_US;
		flow[SPX_FLOW_FIRINGS] = firers[trigger];
		flow[SPX_FLOW_WAITS] = firers[trigger] ? trigger : 0;
		for (u32 id = SPX_FLOW_FIRES_ACKED; id <= SPX_FLOW_FIRES_ARRIVED; id++) {
			flow[id] = rig_below(&dice, 3) ? 0 : 1 + rig_below(&dice, TRIGGERS);
			firers[flow[id]]++;
		}
		assert_int_equal(add_flow(flow), 0);
		total += flow[SPX_FLOW_SIZE];
	}
	return total;
}

static int compare_times(const void *a, const void *b)
{
	const u64 *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static u64 expected_start(const u64 *waiter)
{
	u64 trigger = waiter[SPX_FLOW_WAITS], times[2 * FLOWS], hosts = 0, time;
	u32 count = 0;

	if (!trigger)
		return waiter[SPX_FLOW_START];
	for (u32 i = 0; i < FLOWS; i++) {
		const u64 *flow = flows[i];

		if (flow[SPX_FLOW_WAITS] == trigger || flow[SPX_FLOW_FIRES_ACKED] == trigger)
			hosts |= BIT(flow[SPX_FLOW_SRC]);
		if (flow[SPX_FLOW_FIRES_ACKED] == trigger)
			times[count++] = flow[SPX_FLOW_COMPLETED];
		if (flow[SPX_FLOW_FIRES_ARRIVED] == trigger) {
			hosts |= BIT(flow[SPX_FLOW_DST]);
			times[count++] = flow[SPX_FLOW_ELAPSED];
		}
	}
	qsort(times, count, sizeof(*times), compare_times);
	time = times[waiter[SPX_FLOW_FIRINGS] - 1] + (hweight64(hosts) > 1) * SPX_TRIGGER_DELAY;
	return spx_max(time, waiter[SPX_FLOW_START]);
}

static u32 open_qps(void)
{
	u32 count = 0;

	for (u32 i = 0; i < rig.hosts; i++)
		count += spx_nic_of(rig.host[i])->qps.count + spx_nic_of(rig.host[i])->peers.count;
	return count;
}

/* Lost acknowledgments reach sinks that have closed. */
static void flows_start_when_their_triggers_say_and_survive_loss(void **state)
{
	u64 retransmits = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		u64 bytes;

		build();
		rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_TRANSPORT, seed % 2);
		rig_set_port(rig.host[0], 0, SPX_PARAM_LOSS, seed % 3 * SPX_ONE / 20);
		bytes = flows_at_random(spx_mix(seed));
		rig_run(&rig);
		retransmits += rig.results[SPX_RESULT_RETRANSMITS];
		assert_int_equal(rig.results[SPX_RESULT_BYTES], bytes);
		assert_int_equal(rig_flows_in(&rig, SPX_FLOW_FINISHED), FLOWS);
		for (u32 i = 0; i < FLOWS; i++)
			spx_job_flow(rig.job, i, flows[i]);
		for (u32 i = 0; i < FLOWS; i++)
			assert_int_equal(flows[i][SPX_FLOW_STARTED] - 1, expected_start(flows[i]));
		rig_destroy(&rig);
	}
	assert_true(retransmits > 100);
}

static void the_engines_steps_do_not_matter(void **state)
{
	for (u64 seed = 0; seed < SEEDS / 2; seed++) {
		u64 dice = spx_mix(~seed), digests[2];

		for (int pass = 0; pass < 2; pass++) {
			build();
			flows_at_random(spx_mix(seed));
			rig_start(&rig);
			while (pass && rig.fabric->jobs_running)
				rig_advance(&rig, rig_below(&dice, SPX_US));
			rig_finish(&rig);
			digests[pass] = rig.results[SPX_RESULT_DIGEST];
			rig_destroy(&rig);
		}
		assert_int_equal(digests[0], digests[1]);
	}
}

static void a_flow_has_qps_only_while_it_runs(void **state)
{
	u64 flow[__SPX_FLOW_FIELD_COUNT] = {
		[SPX_FLOW_DST] = 3, [SPX_FLOW_SIZE] = 200000, [SPX_FLOW_MESSAGES] = 1,
	};

	build();
	for (u32 i = 0; i < 100; i++) {
		flow[SPX_FLOW_START] = (1 + 20 * i) * SPX_US;
		assert_int_equal(add_flow(flow), 0);
	}
	rig_start(&rig);
	for (u32 i = 0; i < 100; i++) {
		assert_int_equal(open_qps(), 0);
		rig_advance(&rig, 6 * SPX_US);
		assert_int_equal(open_qps(), 3);
		rig_advance(&rig, 14 * SPX_US);
	}
	rig_destroy(&rig);
}

/* A source that finds no memory fails its flow. Nothing leaks, wherever the job is stopped. */
static void allocations_may_fail(void **state)
{
	u32 refused = 0, failed = 0;

	for (long nth = 1; nth < 200; nth++) {
		const char *why;

		build();
		flows_at_random(spx_mix(nth));
		rig_failing = nth;
		refused += !!spx_jobs_start(rig.fabric, &why);
		rig_advance(&rig, nth * SPX_US / 2);
		rig_failing = 0;
		failed += rig_flows_in(&rig, SPX_FLOW_FAILED);
		rig_destroy(&rig);
	}
	assert_true(refused && failed);
}

static void bad_plans_are_refused(void **state)
{
	static const u64 bad[][2] = {
		{ SPX_FLOW_START, SPX_MAX_TIME + 1 }, { SPX_FLOW_STOP, ~0ULL },
		{ SPX_FLOW_DSCP, 65 }, { SPX_FLOW_SHARES, 1 }, { SPX_FLOW_SHARES, 2 },
		{ SPX_FLOW_WAITS, SPX_MAX_TRIGGERS + 1 }, { SPX_FLOW_FIRINGS, BIT_ULL(32) },
		{ SPX_FLOW_FIRES_ACKED, ~0ULL }, { SPX_FLOW_FIRES_ARRIVED, ~0ULL },
		{ SPX_FLOW_MESSAGES, 2 }, { SPX_FLOW_AFTER, 1 }, { SPX_FLOW_LEAD, 1 },
	};
	u64 flow[__SPX_FLOW_FIELD_COUNT] = {
		[SPX_FLOW_DST] = 1, [SPX_FLOW_SIZE] = 1, [SPX_FLOW_MESSAGES] = 1,
		[SPX_FLOW_WAITS] = 1, [SPX_FLOW_FIRINGS] = 2,
	};
	const char *why;

	build();
	assert_int_equal(add_flow(flow), 0);
	flow[SPX_FLOW_DST] = 2;
	flow[SPX_FLOW_FIRINGS] = 1;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		u64 good = flow[bad[i][0]];

		flow[bad[i][0]] = bad[i][1];
		assert_true(add_flow(flow) < 0);
		flow[bad[i][0]] = good;
	}
	assert_int_equal(add_flow(flow), 0);
	assert_int_equal(spx_jobs_start(rig.fabric, &why), -EINVAL);
	rig_destroy(&rig);
}

static void what_a_job_would_ignore_is_refused(void **state)
{
	static const u32 settings[] = { SPX_JOB_LOAD, SPX_JOB_ROUNDS, SPX_JOB_COMPUTE };
	u64 flow[__SPX_FLOW_FIELD_COUNT] = { [SPX_FLOW_DST] = 1, [SPX_FLOW_MESSAGES] = 1 };
	const char *why;
	u32 id;

	build();
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		u64 good = rig.settings[settings[i]];

		rig.settings[settings[i]] = SPX_ONE / 2;
		assert_int_equal(spx_job_add(rig.fabric, "", "", rig.settings, &id, &why), -EINVAL);
		rig.settings[settings[i]] = good;
	}
	rig.settings[SPX_JOB_SCHEDULED] = false;
	for (id = SPX_FLOW_START; id <= SPX_FLOW_FIRES_ARRIVED; id++) {
		flow[id] = 1;
		assert_int_equal(add_flow(flow), -EINVAL);
		flow[id] = 0;
	}
	assert_int_equal(add_flow(flow), 0);
	rig_destroy(&rig);
}

/* Mostly values that are accepted, in combinations that spx never sends. */
static void add_raw_flow(u64 *dice)
{
	u64 flow[__SPX_FLOW_FIELD_COUNT] = {};

	for (u32 id = SPX_FLOW_SRC; id < SPX_FLOW_STATE; id++) {
		bool rare = id == SPX_FLOW_AFTER || id == SPX_FLOW_LEAD || id == SPX_FLOW_SHARES;

		if (!rig_below(dice, 100))
			flow[id] = spx_mix(*dice) >> rig_below(dice, 64);
		else if (!rig_below(dice, rare ? 8 : 2) || id <= SPX_FLOW_MESSAGES)
			flow[id] = rig_below(dice, 4);
	}
	flow[SPX_FLOW_SIZE] <<= rig_below(dice, 2) * 14;
	flow[SPX_FLOW_MESSAGES] <<= rig_below(dice, 2) * 6;
	flow[SPX_FLOW_START] *= 3 * SPX_US;
	flow[SPX_FLOW_STOP] *= 4 * SPX_US;
	add_flow(flow);
}

static void any_plan_is_refused_or_runs_to_an_end(void **state)
{
	u32 finished = 0, stopped = 0;

	for (u64 seed = 0; seed < 10 * SEEDS; seed++) {
		u64 dice = spx_mix(seed);
		const char *why;

		build();
		rig.settings[SPX_JOB_DURATION] = 40 * SPX_US;
		rig_set_port(rig.host[0], 0, SPX_PARAM_LOSS, seed % 3 * SPX_ONE / 20);
		for (u32 i = 0; i <= seed % 20; i++)
			add_raw_flow(&dice);
		if (!spx_jobs_start(rig.fabric, &why)) {
			rig_finish(&rig);
			rig_drain(&rig);
			finished += rig_flows_in(&rig, SPX_FLOW_FINISHED);
			stopped += rig_flows_in(&rig, SPX_FLOW_STOPPED);
			assert_int_equal(open_qps(), 0);
		}
		rig_destroy(&rig);
	}
	assert_true(finished > SEEDS && stopped > SEEDS);
}

static void a_stopped_flow_closes_its_sink(void **state)
{
	u64 flow[__SPX_FLOW_FIELD_COUNT] = {
		[SPX_FLOW_DST] = 3, [SPX_FLOW_MESSAGES] = 1, [SPX_FLOW_STOP] = 20 * SPX_US,
	};

	build();
	assert_int_equal(add_flow(flow), 0);
	flow[SPX_FLOW_START] = SPX_SEC;
	assert_int_equal(add_flow(flow), 0);
	rig_start(&rig);
	rig_advance(&rig, 20 * SPX_MS);
	assert_int_equal(rig_flows_in(&rig, SPX_FLOW_STOPPED), 1);
	assert_int_equal(open_qps(), 0);
	rig_destroy(&rig);
}

static void both_ends_keep_the_mtu_of_the_start(void **state)
{
	u64 flow[__SPX_FLOW_FIELD_COUNT] = {
		[SPX_FLOW_DST] = 3, [SPX_FLOW_SIZE] = 40960, [SPX_FLOW_MESSAGES] = 1,
	};

	build();
	assert_int_equal(add_flow(flow), 0);
	rig_start(&rig);
	rig_advance(&rig, 100 * SPX_NS);
	rig_set_all(&rig, SPX_NODE_HOST, SPX_PARAM_ROCE_MTU, 1024);
	rig_finish(&rig);
	assert_int_equal(rig_flows_in(&rig, SPX_FLOW_FINISHED), 1);
	assert_int_equal(rig.results[SPX_RESULT_PACKETS], 10);
	rig_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flows_start_when_their_triggers_say_and_survive_loss),
		cmocka_unit_test(the_engines_steps_do_not_matter),
		cmocka_unit_test(a_flow_has_qps_only_while_it_runs),
		cmocka_unit_test(allocations_may_fail),
		cmocka_unit_test(bad_plans_are_refused),
		cmocka_unit_test(what_a_job_would_ignore_is_refused),
		cmocka_unit_test(any_plan_is_refused_or_runs_to_an_end),
		cmocka_unit_test(a_stopped_flow_closes_its_sink),
		cmocka_unit_test(both_ends_keep_the_mtu_of_the_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
