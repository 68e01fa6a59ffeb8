// SPDX-License-Identifier: GPL-2.0
/* Sessions on a simulator whose operations are watched, or made to fail. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/routing/paths.h"

#undef fail	/* cmocka has its own */
#include <cmocka.h>

#define MAX_NODES	64
#define LAB		"fabric add lab clos leaves 2 spines 2 hosts 2"

struct rig {
	struct backend *be;
	const struct backend_ops *sim_ops;
	struct backend_ops ops;
	struct session *session;
	GString *output;
	GArray *routes[MAX_NODES];	/* as last set, each with a copy of its hops */
	int links_left;			/* until link_new() fails, if positive */
};

static struct rig rig;

static void collect(void *data, const char *text)
{
	g_string_append(rig.output, text);
}

static void ignore(void *data, const char *text)
{
}

static bool never(void *data)
{
	return false;
}

static const struct session_ops session_ops = { collect, ignore, never, NULL, ignore };

static void clear_route(void *route)
{
	g_free((void *)((struct route *)route)->hops);
}

static bool watch_routes(struct backend *be, const char *fabric, u32 node,
			 const struct route *routes, u32 count, GError **error)
{
	g_array_set_size(rig.routes[node], 0);
	for (u32 i = 0; i < count; i++) {
		struct route copy = routes[i];

		copy.hops = g_memdup2(copy.hops, copy.hop_count * sizeof(*copy.hops));
		g_array_append_val(rig.routes[node], copy);
	}
	return rig.sim_ops->routes_set(be, fabric, node, routes, count, error);
}

static bool ration_links(struct backend *be, const char *fabric, u32 node, u32 port, u32 peer_node,
			 u32 peer_port, GError **error)
{
	if (!--rig.links_left)
		return fail_code(error, ENOMEM, "out of memory");
	return rig.sim_ops->link_new(be, fabric, node, port, peer_node, peer_port, error);
}

static int set_up(void **state)
{
	rig = (struct rig){ .be = sim_backend_new(), .output = g_string_new(NULL) };
	rig.sim_ops = rig.be->ops;
	rig.ops = *rig.sim_ops;
	rig.ops.routes_set = watch_routes;
	rig.ops.link_new = ration_links;
	rig.be->ops = &rig.ops;
	/* So that every command routes at once, and to the switches' addresses too. */
	rig.be->live = true;
	rig.session = session_new(rig.be, &session_ops, NULL);
	for (int i = 0; i < MAX_NODES; i++) {
		rig.routes[i] = g_array_new(false, false, sizeof(struct route));
		g_array_set_clear_func(rig.routes[i], clear_route);
	}
	return 0;
}

static int tear_down(void **state)
{
	for (int i = 0; i < MAX_NODES; i++)
		g_array_unref(rig.routes[i]);
	session_free(rig.session);
	rig.be->ops->free(rig.be);
	g_string_free(rig.output, true);
	return 0;
}

static enum outcome attempt(enum request_kind kind, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	struct request request = { .kind = kind, .words = words, .json = true };
	g_autoptr(GError) error = NULL;

	g_string_truncate(rig.output, 0);
	return session_execute(rig.session, &request, &error);
}

/* Returns the output. */
static G_GNUC_PRINTF(1, 2) const char *spx(const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	if (attempt(REQUEST_COMMAND, line) != OUTCOME_OK)
		fail_msg("'%s' failed", line);
	return rig.output->str;
}

static void reconnect(void)
{
	session_free(rig.session);
	rig.session = session_new(rig.be, &session_ops, NULL);
}

static struct fabric *lab(void)
{
	struct fabric *fabric = session_fabric(rig.session, "lab", NULL);

	assert_true(fabric && fabric_load(fabric, NULL));
	return fabric;
}

static const struct route *look_up(u32 node, u32 address)
{
	const struct route *best = NULL;

	for (u32 i = 0; i < rig.routes[node]->len; i++) {
		const struct route *route = &g_array_index(rig.routes[node], struct route, i);

		if ((address ^ route->prefix) >> (32 - route->length) == 0 &&
		    (!best || route->length > best->length))
			best = route;
	}
	return best;
}

/* In links, from every node to @goal, by relaxation; MAX_NODES if there is no way. */
static void measure(const struct fabric *fabric, u32 goal, u32 *distance)
{
	for (u32 i = 0; i < MAX_NODES; i++)
		distance[i] = i == goal ? 0 : MAX_NODES;
	for (u32 step = 0; step < fabric->nodes->len * fabric->nodes->len; step++) {
		const struct node *node = fabric_node(fabric, step % fabric->nodes->len);
		u32 *own = &distance[node->index];

		for (u32 i = 0; node->kind == SPX_NODE_SWITCH && i < node->port_count; i++)
			if (node->ports[i].carrier)
				*own = spx_min(*own, distance[node->ports[i].peer_node] + 1);
	}
}

/* The route uses every port that leads nearer, and no other: so it arrives, without a loop. */
static void check_route(const struct node *node, u32 address, const u32 *distance)
{
	const struct route *route = look_up(node->index, address);
	u32 count = 0;

	for (u32 i = 0; i < node->port_count; i++) {
		const struct port *port = &node->ports[i];

		/* The connected route does the rest. */
		if (port->address == address_peer(address) && (!route || route->length < 32)) {
			assert_true(port->carrier);
			return;
		}
	}
	assert_non_null(route);
	for (u32 i = 0; i < node->port_count; i++) {
		const struct port *port = &node->ports[i];

		if (!port->carrier || distance[port->peer_node] >= distance[node->index])
			continue;
		assert_true(count < route->hop_count);
		assert_int_equal(route->hops[count].port, i);
		assert_int_equal(route->hops[count].gateway, address_peer(port->address));
		assert_in_range(route->hops[count].weight, 1, 255);
		count++;
	}
	assert_int_equal(route->hop_count, count);
}

static void check_routes(const struct fabric *fabric)
{
	u32 distance[MAX_NODES];

	for (u32 host = 0; host < fabric->nodes->len; host++) {
		if (fabric_node(fabric, host)->kind != SPX_NODE_HOST)
			continue;
		measure(fabric, host, distance);
		for (u32 i = 0; i < fabric->nodes->len; i++)
			if (fabric_node(fabric, i)->kind == SPX_NODE_SWITCH)
				check_route(fabric_node(fabric, i),
					    fabric_node(fabric, host)->address, distance);
	}
}

static void build_at_random(GRand *dice)
{
	int switches = g_rand_int_range(dice, 2, 9), used[8] = {};

	spx("fabric add lab");
	for (int i = 0; i < switches; i++)
		spx("switch add s%d ports 48", i);
	for (int host = 0; host < 8; host++) {
		int ports = g_rand_int_range(dice, 1, 3);

		spx("host add h%d planes %d", host, ports);
		while (ports--) {
			int at = g_rand_int_range(dice, 0, switches);

			spx("link add h%d:p%d s%d:swp%d", host, ports, at, ++used[at]);
		}
	}
	for (int i = g_rand_int_range(dice, 0, 20); i; i--) {
		int a = g_rand_int_range(dice, 0, switches);
		int b = (a + g_rand_int_range(dice, 1, switches)) % switches;

		spx("link add s%d:swp%d s%d:swp%d speed %dG", a, ++used[a], b, ++used[b],
		    g_rand_int_range(dice, 1, 801));
	}
}

/* Groups of twins, joined at random, with hosts on the same places of each member or pair. */
static void build_twins_at_random(GRand *dice)
{
	enum { GROUPS = 4, TWINS = 4 };
	int used[GROUPS * TWINS] = {}, hosts = 0;

	spx("fabric add lab");
	for (int i = 0; i < GROUPS * TWINS; i++)
		spx("switch add s%d ports 48", i);
	for (int bundles = g_rand_int_range(dice, 1, 6); bundles; bundles--) {
		int from = g_rand_int_range(dice, 0, GROUPS);
		int to = (from + g_rand_int_range(dice, 1, GROUPS)) % GROUPS;
		int speed = 100 * g_rand_int_range(dice, 1, 5);

		for (int i = 0; i < TWINS * TWINS; i++) {
			int a = from * TWINS + i / TWINS, b = to * TWINS + i % TWINS;

			spx("link add s%d:swp%d s%d:swp%d speed %dG", a, ++used[a], b, ++used[b],
			    speed);
		}
	}
	for (int rows = 0; rows < 3; rows++) {
		int ports = g_rand_int_range(dice, 1, 3), groups[2];

		for (int port = 0; port < ports; port++)
			groups[port] = g_rand_int_range(dice, 0, GROUPS);
		for (int i = 0; i < TWINS; i++, hosts++) {
			spx("host add h%d planes %d", hosts, ports);
			for (int port = 0; port < ports; port++) {
				int at = groups[port] * TWINS + (i + port) % TWINS;

				spx("link add h%d:p%d s%d:swp%d", hosts, port, at, ++used[at]);
			}
		}
	}
}

/* A search that builds on the one before finds the hops and weights that a first one does. */
static void check_searches(const struct fabric *fabric)
{
	struct paths *paths = paths_new(fabric, true);

	for (u32 i = fabric->switch_count; i < fabric->nodes->len; i++) {
		const struct node *host = fabric_node(fabric, i);
		struct paths *first = paths_new(fabric, true);
		u32 goals[SPX_MAX_PLANES];

		for (u32 port = 0; port < host->port_count; port++)
			goals[port] = host->ports[port].peer_node;
		paths_search(paths, goals, host->port_count);
		paths_search(first, goals, host->port_count);
		for (u32 node = 0; node < fabric->switch_count; node++) {
			const struct next_hop *hops, *expected;
			u32 count = paths_next_hops(first, node, &expected);

			assert_int_equal(paths_reach(paths, node), paths_reach(first, node));
			assert_int_equal(paths_next_hops(paths, node, &hops), count);
			assert_memory_equal(hops, expected, count * sizeof(*hops));
		}
		paths_free(first);
	}
	paths_free(paths);
}

static void check_with_faults(void (*build)(GRand *dice), int seeds)
{
	for (int seed = 0; seed < seeds; seed++) {
		g_autoptr(GRand) dice = g_rand_new_with_seed(seed);

		build(dice);
		spx("fabric reroute");
		for (int faults = 0; faults < 5; faults++) {
			struct fabric *fabric = lab();
			g_autoptr(GArray) links = places_parse_links(fabric, "all", NULL);
			struct place link = place_at(links, g_rand_int_range(dice, 0, links->len));

			check_routes(fabric);
			check_searches(fabric);
			spx("link set %s down", place_name(fabric, link).text);
			spx("fabric reroute");
		}
		spx("fabric del");
	}
}

static void routing__takes_all_shortest_paths_on_random_graphs(void **state)
{
	check_with_faults(build_at_random, 40);
}

static void routing__takes_all_shortest_paths_among_twins(void **state)
{
	rig.be->live = false;
	check_with_faults(build_twins_at_random, 30);
}

static void assert_weights(const char *from, const char *to, const char *expected)
{
	struct fabric *fabric = lab();
	const struct route *route = look_up(fabric_find_node(fabric, from)->index,
					    fabric_find_node(fabric, to)->address);
	g_autoptr(GString) weights = g_string_new(NULL);

	for (u32 i = 0; i < route->hop_count; i++)
		g_string_append_printf(weights, "%s%u", i ? ":" : "", route->hops[i].weight);
	assert_string_equal(weights->str, expected);
}

static void routing__weighs_parallel_links(void **state)
{
	spx(LAB " links 2");
	assert_weights("leaf0", "h2", "1:1:1:1");
	spx("link set leaf1:swp3 down");
	assert_weights("leaf0", "h2", "1:1:2:2");
	assert_weights("leaf1", "h0", "1:1:1");
	spx("link set leaf1:swp4 speed 1G");
	assert_weights("leaf0", "h2", "1:1:255:255");
	spx("fabric set weights off");
	assert_weights("leaf0", "h2", "1:1:1:1");
}

static void routing__sees_a_bottleneck_behind_the_cores(void **state)
{
	spx(LAB " pods 2 cores 8");
	spx("link set leaf2:swp3 speed 100G");
	assert_weights("leaf0", "h4", "1:4");
	assert_weights("leaf0", "h6", "1:1");
}

static void routing__weighs_the_links_between_sites(void **state)
{
	spx(LAB " spare-ports 3");
	spx("switch add far0");
	spx("switch add far1");
	spx("switch add leaf2");
	spx("host add h4");
	spx("link add h4:p0 leaf2:swp3");
	for (int i = 0; i < 2; i++) {
		spx("link add far%d:swp1 leaf2:swp%d", i, i + 1);
		for (int port = 3; port <= 5; port++)
			spx("link add spine%d:swp%d far%d:swp%d length 10km", i, port, i, port);
	}
	assert_weights("leaf0", "h4", "1:1");
	spx("link set spine0:swp3 down");
	assert_weights("leaf0", "h4", "2:3");
}

static void routing__aggregates_rails_by_leaf(void **state)
{
	rig.be->live = false;
	spx("fabric add lab clos leaves 4 spines 1 hosts 8 rails 4");
	spx("fabric reroute");
	assert_int_equal(rig.routes[fabric_find_node(lab(), "spine0")->index]->len, 4);
}

static void routing__reaches_every_link_address(void **state)
{
	struct fabric *fabric;
	u32 leaf0;

	spx(LAB);
	fabric = lab();
	leaf0 = fabric_find_node(fabric, "leaf0")->index;
	for (u32 port = 2; port < 4; port++)
		assert_int_not_equal(look_up(leaf0, fabric_find_node(fabric, "leaf1")->ports[port]
						    .address)->hop_count, 0);
}

static void session__leaves_nothing_half_built(void **state)
{
	for (int link = 1; link <= 8; link++) {
		rig.links_left = link;
		assert_int_equal(attempt(REQUEST_COMMAND, LAB), OUTCOME_ERROR);
		assert_string_equal(spx("fabric show"), "[]\n");
	}

	spx(LAB " spare-ports 1");
	rig.links_left = 1;
	assert_int_equal(attempt(REQUEST_COMMAND, "link add leaf0:swp5 leaf1:swp5"), OUTCOME_ERROR);
	spx("link add leaf0:swp5 leaf1:swp5");
}

static void session__deletes_only_what_a_broken_file_made(void **state)
{
	spx(LAB);
	assert_int_equal(attempt(REQUEST_LINE, "fabric add other"), OUTCOME_OK);
	reconnect();
	assert_non_null(strstr(spx("fabric show"), "{\"name\": \"lab\""));
	assert_null(strstr(rig.output->str, "other"));
}

static void session__keeps_agenda_and_background_runs(void **state)
{
	static const char * const lines[] = {
		"at 20us link set leaf0:swp3 down", "run incast size 1M background",
		"run pair hosts h1,h3 size 2M",
	};
	g_autofree char *expected = NULL;

	spx(LAB);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_int_equal(attempt(REQUEST_LINE, lines[i]), OUTCOME_OK);
	expected = g_strdup(rig.output->str);
	spx("fabric del");

	spx(LAB);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		reconnect();
		spx("%s", lines[i]);
	}
	assert_string_equal(rig.output->str, expected);
	reconnect();
	assert_non_null(strstr(spx("wait"), "\"bytes\": 3145728"));
}

#define TEST(name)	cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(routing__takes_all_shortest_paths_on_random_graphs),
		TEST(routing__takes_all_shortest_paths_among_twins),
		TEST(routing__weighs_parallel_links),
		TEST(routing__weighs_the_links_between_sites),
		TEST(routing__sees_a_bottleneck_behind_the_cores),
		TEST(routing__aggregates_rails_by_leaf),
		TEST(routing__reaches_every_link_address),
		TEST(session__leaves_nothing_half_built),
		TEST(session__deletes_only_what_a_broken_file_made),
		TEST(session__keeps_agenda_and_background_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
