// SPDX-License-Identifier: GPL-2.0
/* Statistics, and the faults that no command of the simulator can plant. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "kernel/model/forward.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/monitor/stats.h"
#include "tools/lib/sim/sim.h"

#undef fail	/* cmocka has its own */
#include <cmocka.h>

enum { H0, H1, H2, H3, H4, H5, LEAF0, LEAF1, LEAF2, SPINE0, SPINE1 };

static struct {
	struct backend *be;
	struct session *session;
	json_t *last;		/* that a command printed */
} rig;

static void collect(void *data, const char *text)
{
	json_decref(rig.last);
	rig.last = json_loads(text, 0, NULL);
}

static void ignore(void *data, const char *text)
{
}

static bool never(void *data)
{
	return false;
}

static const struct session_ops session_ops = { collect, ignore, never, NULL, ignore };

static json_t *spx(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	struct request request = { .kind = REQUEST_LINE, .words = words, .json = true };
	g_autoptr(GError) error = NULL;

	if (session_execute(rig.session, &request, &error) == OUTCOME_ERROR)
		fail_msg("%s: %s", line, error->message);
	return rig.last;
}

static int set_up(void **state)
{
	rig.be = sim_backend_new();
	rig.session = session_new(rig.be, &session_ops, NULL);
	spx("fabric add lab clos leaves 3 spines 2 hosts 2");
	spx("fabric validate");
	return 0;
}

static int tear_down(void **state)
{
	session_free(rig.session);
	rig.be->ops->free(rig.be);
	g_clear_pointer(&rig.last, json_decref);
	return 0;
}

static struct spx_node *node(u32 index)
{
	return spx_fabric_node(sim_model(rig.be, "lab"), index);
}

static struct spx_ip address_of(const struct spx_port *port)
{
	return spx_ip4(spx_port_param(port, SPX_PARAM_ADDRESS));
}

/* Sends what is for h2 out of @port, or with NO_INDEX into a blackhole. */
static void misroute(u32 index, u32 port)
{
	struct spx_route_key key = { address_of(spx_node_port(node(H2), 0)), 32, SPX_MAIN_TABLE };
	struct spx_next_hop hop = { .interface = port, .weight = 1 };
	const char *why;

	if (port != NO_INDEX)
		hop.gateway = address_of(spx_port_peer(spx_node_port(node(index), port)));
	assert_int_equal(spx_route_set(node(index), key,
				       port == NO_INDEX ? SPX_ROUTE_BLACKHOLE : SPX_ROUTE_FORWARD,
				       &hop, 1, &why), 0);
}

/* Each element of @list as "NODE:PORT WHAT;" */
static void assert_places(const json_t *list, const char *what, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *name, *port, *value;

		assert_int_equal(json_unpack(json_array_get(list, i), "{ss ss ss}", "node", &name,
					     "port", &port, what, &value), 0);
		g_string_append_printf(text, "%s:%s %s;", name, port, value);
	}
	assert_string_equal(text->str, expected);
}

static void assert_findings(const char *expected)
{
	assert_places(json_object_get(spx("fabric validate"), "findings"), "check", expected);
}

static void validate__finds_a_blackhole_on_one_way(void **state)
{
	misroute(SPINE1, NO_INDEX);
	assert_findings("spine1:swp1 blackhole;");
	spx("run pair hosts h0,h2 size 64K duration 20us");
	assert_places(spx("drops"), "reason", "spine1:swp1 blackhole_route;");
}

/* leaf2 is part of the loop, and does nothing wrong. */
static void validate__blames_the_port_that_leads_astray(void **state)
{
	misroute(SPINE0, 2);
	assert_findings("spine0:swp3 loop;");
}

static void validate__finds_a_loop_behind_the_spines(void **state)
{
	misroute(LEAF1, 3);
	assert_findings("leaf1:swp4 loop;");
	assert_int_equal(json_array_size(json_object_get(spx("trace h0 h2"), "hops")), 64);
}

static void validate__finds_the_deadlock_that_a_loop_makes(void **state)
{
	spx("switch set all buffer 256K");
	spx("host set all cc none");
	misroute(LEAF0, 2);
	misroute(SPINE0, 0);
	spx("run pair hosts h0,h2 size 8M duration 200us");
	assert_findings("spine0:swp1 loop;spine0:swp1 pfc-deadlock;");
}

static u64 total_of(const u64 *values, u32 first, u32 end)
{
	u64 total = 0;

	while (first < end)
		total += values[first++];
	return total;
}

static u64 histogram_count(const struct spx_port_stats *port, enum spx_histogram_id id)
{
	return total_of(port->histograms[id], SPX_HISTOGRAM_FIRST, __SPX_HISTOGRAM_FIELD_COUNT);
}

/* An idle fabric of three hops takes 2.7 us, which is in the bucket up to 125 ns times 2^5. */
static void stats__count_latency_in_its_bucket(void **state)
{
	struct fabric_stats *stats;
	const u64 *latency;

	spx("run pair hosts h0,h2 size 400K");
	stats = stats_read(rig.be, "lab", NULL);
	latency = stats_port(stats, H2, 0)->stats.histograms[SPX_HISTOGRAM_LATENCY];
	assert_int_equal(latency[SPX_HISTOGRAM_FIRST + 5], 100);
	assert_in_range(latency[SPX_HISTOGRAM_SUM], 100 * 2700, 100 * 2750);
	stats_free(stats);
}

static void stats__add_up(void **state)
{
	const struct spx_port_stats *hot;
	struct fabric_stats *stats;
	double depth, wait;

	spx("link set h3 loss 1%");
	spx("run incast size 2M");
	stats = stats_read(rig.be, "lab", NULL);
	for (u32 i = 0; i < stats->ports->len; i++) {
		const struct port_stats *port = stats_port_at(stats, i);
		const u64 *counters = port->stats.counters;

		assert_int_equal(total_of(port->stats.drops, 0, __SPX_REASON_COUNT),
				 counters[SPX_COUNTER_DROPS]);
		assert_ptr_equal(stats_peer(stats, stats_peer(stats, port)), port);
		if (port->node >= LEAF0)
			assert_int_equal(histogram_count(&port->stats, SPX_HISTOGRAM_WAIT),
					 counters[SPX_COUNTER_TX_PACKETS]);
	}

	/* Little's law: a port of 400 Gb/s drains 50 bytes of its queue in a nanosecond. */
	hot = &stats_port(stats, LEAF0, 0)->stats;
	depth = hot->histograms[SPX_HISTOGRAM_DEPTH][SPX_HISTOGRAM_SUM];
	wait = hot->histograms[SPX_HISTOGRAM_WAIT][SPX_HISTOGRAM_SUM];
	assert_in_range(depth / wait, 45, 56);
	assert_true(stats_node(stats, LEAF0)->stats.value[SPX_NODE_STAT_AR_GRADE_CHANGES] > 0);
	assert_true(stats_port(stats, H1, 0)->stats.value[SPX_PORT_STAT_RATE_CUTS] > 0);
	assert_true(stats_port(stats, LEAF1, 1)->stats.drops[SPX_REASON_CABLE_LOSS] > 0);
	stats_free(stats);
}

static void watch__counts_the_rows_that_nobody_reads(void **state)
{
	const struct spx_target queue = { .field[SPX_TARGET_NODE] = LEAF0 };
	const struct spx_target targets[] = { queue, queue };
	struct spx_watch *watch;
	const char *why;
	u64 rows = 0;

	assert_int_equal(spx_watch_add(sim_model(rig.be, "lab"), targets, ARRAY_SIZE(targets),
				       SPX_US, &watch, &why), 0);
	spx("run pair size 4K load 0.001 duration 40ms");
	for (; spx_watch_peek(watch); rows++)
		spx_watch_pop(watch);
	assert_int_equal(rows, SPX_WATCH_ROWS);
	assert_in_range(rows + spx_watch_lost(watch), 80000, 80100);
	spx_watch_remove(watch);
}

#define TEST(name)	cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(validate__finds_a_blackhole_on_one_way),
		TEST(validate__blames_the_port_that_leads_astray),
		TEST(validate__finds_a_loop_behind_the_spines),
		TEST(validate__finds_the_deadlock_that_a_loop_makes),
		TEST(stats__count_latency_in_its_bucket),
		TEST(stats__add_up),
		TEST(watch__counts_the_rows_that_nobody_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
