// SPDX-License-Identifier: GPL-2.0
/* The wheel, the router's table, the histogram and the parameters, each alone. */
#include "selftests/unit/model_rig.h"

#define TIMERS	300
#define ROUTES	200

static struct rig rig;
static u64 dice;

static struct alarm {
	struct spx_timer timer;
	bool armed;
	u64 due;
} alarms[TIMERS];
static u64 last_rung;
static unsigned int rings;

/* From the same window to several turns of the coarse wheel ahead. */
static void meddle(struct alarm *alarm)
{
	struct spx_wheel *wheel = &rig.fabric->wheel;

	alarm->armed = rig_below(&dice, 5);
	if (!alarm->armed) {
		spx_timer_stop(wheel, &alarm->timer);
		return;
	}
	alarm->due = wheel->now + ((u64)spx_random(&dice) << 12 >> rig_below(&dice, 44));
	spx_timer_start(wheel, &alarm->timer, alarm->due);
}

static void ring(struct spx_timer *timer)
{
	struct alarm *alarm = container_of(timer, struct alarm, timer);

	assert_true(alarm->armed);
	assert_int_equal(alarm->due, spx_engine_now(rig.fabric));
	assert_false(spx_before(alarm->due, last_rung));
	last_rung = alarm->due;
	alarm->armed = false;
	for (unsigned int i = 0; rings < 100000 && i < 4; i++)
		meddle(&alarms[rig_below(&dice, TIMERS)]);
	rings++;
}

static void timers_fire_on_time_and_in_order(void **state)
{
	u64 until;

	rig_build(&rig, 1, 0, 1, 1);
	rig_failing = -2;
	for (unsigned int i = 0; i < TIMERS; i++) {
		spx_timer_init(&alarms[i].timer, rig.host[0], ring);
		meddle(&alarms[i]);
	}
	while (spx_engine_next(rig.fabric, &until)) {
		for (unsigned int i = 0; i < TIMERS && rings % 64 == 0; i++)
			assert_false(alarms[i].armed && alarms[i].due < until - SPX_SLOT);
		if (rig_below(&dice, 2))
			until += rig_below(&dice, SPX_MS);
		spx_engine_run(rig.fabric, until, 9);
	}
	assert_true(rings >= 100000);
	for (unsigned int i = 0; i < TIMERS; i++)
		assert_false(alarms[i].armed);
	rig_destroy(&rig);
}

static void the_clock_stops_at_a_hold_or_at_the_end_of_a_job(void **state)
{
	struct spx_status_report status;

	rig_build(&rig, 1, 0, 2, 1);
	rig_flow(&rig, 0, 1, MB);
	rig_start(&rig);
	spx_engine_hold(rig.fabric, 10 * SPX_US);
	rig_advance(&rig, SPX_SEC);
	spx_engine_status(rig.fabric, &status);
	assert_true(status.held && status.jobs_running && status.packets);
	assert_int_equal(status.now, 10 * SPX_US);

	spx_engine_hold(rig.fabric, SPX_MS);
	rig_advance(&rig, SPX_SEC);
	spx_engine_status(rig.fabric, &status);
	assert_true(status.held && !status.jobs_running);
	assert_in_range(status.now, 21 * SPX_US, 25 * SPX_US + SPX_WINDOW);
	rig_destroy(&rig);
}

/* That half is several times the size of the rest, and a large fabric has no room for it. */
static void plain_traffic_gives_no_port_its_cold_half(void **state)
{
	rig_build(&rig, 2, 2, 2, 2);
	rig_flow(&rig, 0, 2, MB);
	rig_run(&rig);
	for (u32 i = 0; i < spx_fabric_node_count(rig.fabric); i++) {
		struct spx_node *node = spx_fabric_node(rig.fabric, i);

		for (u32 port = 0; port < node->port_count; port++)
			assert_false(spx_port_has_extra(&node->ports[port]));
	}
	rig_destroy(&rig);
}

struct prefix {
	spx_u128 address;
	unsigned int host_bits;
	bool present;
};

static spx_u128 network_of(spx_u128 address, unsigned int host_bits)
{
	return host_bits < 128 ? address >> host_bits << host_bits : 0;
}

static struct spx_ip ip_of(spx_u128 address, unsigned int bits)
{
	return bits == 32 ? spx_ip4(address) : (struct spx_ip){ address >> 64, address };
}

/* The gateway of a route's hop is its index, plus 1. */
static u32 longest_match(const struct prefix *routes, spx_u128 address)
{
	u32 best = 0;

	for (u32 i = 0; i < ROUTES; i++)
		if (routes[i].present &&
		    network_of(address, routes[i].host_bits) == routes[i].address &&
		    (!best || routes[i].host_bits < routes[best - 1].host_bits))
			best = i + 1;
	return best;
}

static void look_up(struct spx_node *node, const struct prefix *routes, unsigned int bits)
{
	spx_u128 near = routes[rig_below(&dice, ROUTES)].address;
	struct spx_switch *sw = spx_switch_of(node);
	u64 target;

	near += ((spx_u128)1 << rig_below(&dice, bits)) - rig_below(&dice, 3);
	near = bits == 32 ? (u32)near : near;
	target = spx_route_lookup(sw, &sw->main.fibs[bits != 32], ip_of(near, bits));
	assert_int_equal(spx_lone_gateway(target), longest_match(routes, near));
}

static void change_and_look_up(struct spx_node *node, struct prefix *routes, unsigned int bits)
{
	struct prefix *route = &routes[rig_below(&dice, ROUTES)];
	struct spx_route_key key = { ip_of(route->address, bits), bits - route->host_bits, 0 };
	struct spx_next_hop hop = { .gateway = spx_ip4(route - routes + 1), .weight = 1 };
	const char *why;

	for (u32 i = 0; i < ROUTES; i++)
		routes[i].present &= routes[i].address != route->address ||
				     routes[i].host_bits != route->host_bits;
	route->present = rig_below(&dice, 3) == 0;
	if (route->present)
		assert_int_equal(spx_route_set(node, key, SPX_ROUTE_FORWARD, &hop, 1, &why), 0);
	else
		spx_route_remove(node, key);
	/* The first few walk the trie, and the rest search the spans. */
	for (unsigned int i = 0; i < 8; i++)
		look_up(node, routes, bits);
}

/* Blocks of 6 addresses, each of three prefixes, with a hole in the middle of the row */
static void equal_ranges_share_a_span(void **state)
{
	enum { BASE = 0x0a000000, BLOCK = 6, BLOCKS = 100, HOLE = 40 };
	struct spx_switch *sw;
	const char *why;

	rig_build(&rig, 1, 0, 1, 1);
	sw = spx_switch_of(rig.leaf[0][0]);
	spx_route_flush(&sw->node, false);
	for (u32 offset = 0; offset < BLOCK * BLOCKS; offset += 2) {
		struct spx_next_hop hop = { .gateway = spx_ip4(offset / BLOCK + 1), .weight = 1 };
		struct spx_route_key key = { spx_ip4(BASE + offset), 31, SPX_MAIN_TABLE };

		if (offset / BLOCK != HOLE)
			assert_int_equal(spx_route_set(&sw->node, key, SPX_ROUTE_FORWARD, &hop, 1,
						       &why), 0);
	}
	for (u32 offset = BLOCK * BLOCKS + 100; offset + BLOCK; offset--) {
		u64 target = spx_route_lookup(sw, &sw->main.fibs[0], spx_ip4(BASE + offset));
		u32 block = offset / BLOCK;

		assert_int_equal(spx_lone_gateway(target),
				 block < BLOCKS && block != HOLE ? block + 1 : 0);
	}
	assert_int_equal(sw->main.fibs[0].span_count, 3);
	rig_destroy(&rig);
}

static void a_sealed_table_routes_until_it_is_flushed(void **state)
{
	struct spx_route_key key = { spx_ip4(0x0a000000), 8, SPX_MAIN_TABLE };
	struct spx_node *leaf;
	const char *why;

	rig_build(&rig, 2, 2, 2, 1);
	leaf = rig.leaf[0][0];
	spx_route_seal(leaf);
	assert_null(spx_switch_of(leaf)->main.fibs[0].root);
	assert_int_equal(spx_route_set(leaf, key, SPX_ROUTE_BLACKHOLE, NULL, 0, &why), -EBUSY);
	rig_flow(&rig, 0, 2, MB);
	rig_run(&rig);
	assert_int_equal(rig.results[SPX_RESULT_BYTES], MB);

	spx_route_flush(leaf, false);
	assert_int_equal(spx_switch_of(leaf)->route_counts[0], 0);
	assert_int_equal(spx_route_set(leaf, key, SPX_ROUTE_BLACKHOLE, NULL, 0, &why), 0);
	spx_route_seal(leaf);
	rig_destroy(&rig);
}

static void lookups_find_the_longest_prefix(void **state)
{
	struct prefix routes[ROUTES];

	for (unsigned int bits = 32; bits <= 128; bits += 96) {
		rig_build(&rig, 1, 0, 1, 1);
		spx_route_flush(rig.leaf[0][0], bits != 32);
		/* Few bits vary, from either end of the space, so that prefixes nest. */
		for (u32 i = 0; i < ROUTES; i++) {
			spx_u128 address = i % 2 ? 0 : ~(spx_u128)0 >> (128 - bits);

			for (unsigned int bit = bits / 8 - 1; bit < bits; bit += bits / 8)
				address ^= (spx_u128)!rig_below(&dice, 3) << bit;
			routes[i] = (struct prefix){ .host_bits = rig_below(&dice, bits + 1) };
			routes[i].address = network_of(address, routes[i].host_bits);
		}
		for (unsigned int step = 0; step < 5000; step++)
			change_and_look_up(rig.leaf[0][0], routes, bits);
		rig_destroy(&rig);
	}
}

static void percentiles_are_within_half_a_percent(void **state)
{
	static struct spx_histogram histogram;

	for (u64 step = 7 * SPX_NS; step < 10 * SPX_MS; step *= 5) {
		memset(&histogram, 0, sizeof(histogram));
		for (u64 i = 1; i <= 1000; i++)
			spx_histogram_add(&histogram, i * step);
		assert_near((double)spx_histogram_percentile(&histogram, 50) / step, 500, 2.5);
		assert_near((double)spx_histogram_percentile(&histogram, 99) / step, 990, 5);
	}
}

static void every_default_is_in_range(void **state)
{
	for (unsigned int cc = 0; spx_cc_name(cc); cc++) {
		assert_true(spx_cc_algorithm(cc)->param_count <= SPX_CC_PARAMS);
		for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++) {
			const struct spx_param_info *info = spx_param_info(id, cc);

			if (!info)
				continue;
			assert_true(info->name && info->help && info->scope);
			assert_true(spx_param_in_range(info, info->initial));
		}
	}
}

static void a_bad_parameter_changes_nothing(void **state)
{
	struct spx_params params = {};
	const char *why;

	rig_build(&rig, 1, 0, 1, 1);
	spx_params_put(&params, SPX_PARAM_PFC, 0);
	spx_params_put(&params, SPX_PARAM_BUFFER, 1);
	assert_int_equal(spx_params_set(rig.fabric, rig.leaf[0][0], NULL, &params, &why), -ERANGE);
	assert_int_equal(spx_params_set(rig.fabric, rig.host[0], NULL, &params, &why), -EINVAL);
	assert_int_equal(spx_port_param(spx_node_port(rig.leaf[0][0], 0), SPX_PARAM_PFC), 1);
	assert_int_equal(spx_port_param(spx_node_port(rig.host[0], 0), SPX_PARAM_PFC), 1);
	rig_destroy(&rig);
}

/* The sanitizers judge: no value in range may divide by zero, overflow or hang. */
static void a_run_ends_with_any_parameter_at_either_limit(void **state)
{
	for (unsigned int cc = 0; spx_cc_name(cc); cc++) {
		for (u32 step = 2 * SPX_PARAM_SPEED; spx_param_info(step / 2, cc); step++) {
			const struct spx_param_info *info = spx_param_info(step / 2, cc);
			u64 value = step % 2 ? info->max : info->min;

			if (info->internal || info->unit == SPX_UNIT_CC)
				continue;
			rig_build(&rig, 2, 2, 2, 1);
			rig_set_cc(&rig, spx_cc_name(cc));
			if (info->scope & SPX_ON_LINK)
				rig_set_port(rig.host[1], 0, step / 2, value);
			else
				rig_set_all(&rig, info->scope & SPX_ON_HOST ? SPX_NODE_HOST :
					    SPX_NODE_SWITCH, step / 2, value);
			rig.settings[SPX_JOB_TIMEOUT] = 30 * SPX_MS;
			for (unsigned int src = 1; src < 4; src++)
				rig_flow(&rig, src, 0, MB);
			rig_start(&rig);
			rig_finish(&rig);
			rig_destroy(&rig);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timers_fire_on_time_and_in_order),
		cmocka_unit_test(the_clock_stops_at_a_hold_or_at_the_end_of_a_job),
		cmocka_unit_test(plain_traffic_gives_no_port_its_cold_half),
		cmocka_unit_test(lookups_find_the_longest_prefix),
		cmocka_unit_test(equal_ranges_share_a_span),
		cmocka_unit_test(a_sealed_table_routes_until_it_is_flushed),
		cmocka_unit_test(percentiles_are_within_half_a_percent),
		cmocka_unit_test(every_default_is_in_range),
		cmocka_unit_test(a_bad_parameter_changes_nothing),
		cmocka_unit_test(a_run_ends_with_any_parameter_at_either_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
