// SPDX-License-Identifier: GPL-2.0
/* FRR's configuration: the bandwidths in it, and the commands that change it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/routing/bgp_config.h"
#include "tools/lib/routing/config_diff.h"

#undef fail	/* cmocka has its own */
#include <cmocka.h>

#define LAB	"fabric add lab clos leaves 2 spines 2 hosts 1 spare-ports 1 routing bgp"

static struct backend *be;
static struct session *session;

static void ignore(void *data, const char *text)
{
}

static bool never(void *data)
{
	return false;
}

static int set_up(void **state)
{
	static const struct session_ops ops = { ignore, ignore, never, NULL, ignore };

	be = sim_backend_new();
	session = session_new(be, &ops, NULL);
	return 0;
}

static int tear_down(void **state)
{
	session_free(session);
	be->ops->free(be);
	return 0;
}

static struct fabric *execute(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	struct request request = { .kind = REQUEST_COMMAND, .words = words };
	struct fabric *fabric;

	assert_int_equal(session_execute(session, &request, NULL), OUTCOME_OK);
	fabric = session_fabric(session, NULL, NULL);
	assert_true(fabric_load(fabric, NULL));
	return fabric;
}

static void assert_policy(const struct fabric *fabric, const char *port,
			  struct bandwidth_policy expected)
{
	struct bandwidth_policy policy;
	struct bandwidths bandwidths;
	struct place place;

	assert_true(place_parse(fabric, port, PLACE_SWITCH | PLACE_PORT, &place, NULL));
	bandwidths_init(&bandwidths, fabric);
	policy = bandwidth_policy(&bandwidths, place);
	bandwidths_destroy(&bandwidths);
	assert_memory_equal(&policy, &expected, sizeof(policy));
}

#define POLICY(...)	((struct bandwidth_policy){ { __VA_ARGS__ } })

static char *config_of_leaf0(const struct fabric *fabric)
{
	struct bandwidths bandwidths;
	char *config;

	bandwidths_init(&bandwidths, fabric);
	config = bgp_config(&bandwidths, fabric_find_node(fabric, "leaf0"));
	bandwidths_destroy(&bandwidths);
	return config;
}

/* What leaf0 is told because of the command @line. The caller frees it. */
static char *changes(const char *line)
{
	g_autofree char *before = config_of_leaf0(execute("fabric show"));
	g_autofree char *after = config_of_leaf0(execute(line));

	return config_diff(before, after);
}

static void assert_changes(const char *line, const char *expected)
{
	g_autofree char *actual = changes(line);

	assert_string_equal(actual, expected);
}

static void bandwidth__counts_in_the_largest_unit_that_fits(void **state)
{
	assert_policy(execute(LAB), "leaf0:swp2", POLICY(4));
	assert_policy(execute("link set leaf1:swp3 speed 25G"), "leaf0:swp2", POLICY(16));
	assert_policy(execute("link set leaf1:swp3 speed 100M"), "leaf0:swp2", POLICY(100));
	assert_policy(execute("fabric show"), "leaf1:swp3", POLICY(1, 0, 1));
}

/* spine0 sums 4 for the other leaf of its pod, and 2 x 4 for those beyond its two cores. */
static void bandwidth__scales_the_sums_on_a_slow_link(void **state)
{
	execute("fabric add lab clos leaves 2 spines 2 hosts 1 pods 2 cores 4");
	assert_policy(execute("link set leaf0:swp2 speed 100G"), "spine0:swp1", POLICY(1, 1, 0, 2));
	assert_policy(execute("fabric show"), "spine0:swp2", POLICY(4));
}

static void bandwidth__compares_links_within_a_tier(void **state)
{
	execute("fabric add lab clos leaves 2 spines 2 hosts 1 pods 2 cores 4");
	assert_policy(execute("link set core0-core3 speed 200G"), "core0:swp1", POLICY(2));
}

static void diff__has_nothing_for_carrier(void **state)
{
	execute(LAB);
	assert_changes("link set leaf0:swp2 down", "");
}

static void diff__adds_and_removes_a_link(void **state)
{
	execute(LAB);
	assert_changes("link add leaf0:swp4 spine0:swp3",
		       "interface swp4\n description spine0:swp3\n ipv6 nd ra-interval 3\nexit\n"
		       "router bgp 4200000000\n neighbor swp4 interface peer-group FABRIC\n"
		       " address-family ipv4 unicast\n  neighbor swp4 route-map BANDWIDTH-4 out\n"
		       " exit\nexit\n");
	assert_changes("link del leaf0:swp4",
		       "router bgp 4200000000\n address-family ipv4 unicast\n"
		       "  no neighbor swp4 route-map BANDWIDTH-4 out\n exit\n"
		       " no neighbor swp4 interface peer-group FABRIC\nexit\n"
		       "interface swp4\n no ipv6 nd ra-interval 3\n no description\nexit\n");
}

static void diff__removes_a_block_whole(void **state)
{
	execute(LAB);
	execute("tenant add red hosts all");
	assert_changes("tenant del red", "no router bgp 4200000000 vrf red\nno vrf red\n");
}

static void diff__closes_an_empty_clause(void **state)
{
	g_autofree char *text = NULL;

	execute(LAB);
	text = changes("link set leaf0:swp2 speed 800G");
	assert_non_null(strstr(text, "\nroute-map BANDWIDTH-8 permit 100\nexit\n"));
}

#define TEST(name)	cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(bandwidth__counts_in_the_largest_unit_that_fits),
		TEST(bandwidth__scales_the_sums_on_a_slow_link),
		TEST(bandwidth__compares_links_within_a_tier),
		TEST(diff__has_nothing_for_carrier),
		TEST(diff__adds_and_removes_a_link),
		TEST(diff__removes_a_block_whole),
		TEST(diff__closes_an_empty_clause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
