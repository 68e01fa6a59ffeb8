// SPDX-License-Identifier: GPL-2.0
/* Properties of the importers, over seeded random networks and damaged files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/lib/commands/command.h"

#undef fail	/* cmocka has its own */
#include <cmocka.h>

#define NETWORKS	12
#define DAMAGES		120
#define MAX_NODES	16
#define MAX_LINKS	64

/* Switches first */
struct network {
	u32 switches;
	u32 nodes;
	u32 link_count;
	struct {
		u32 nodes[2];
		u32 ports[2];
	} links[MAX_LINKS];
	u32 ports[MAX_NODES];
};

static struct {
	struct backend *be;
	struct session *session;
	GRand *dice;
	GString *file;
	GString *output;
	GError *error;
} rig;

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

static char *read_file(void *data, const char *path, size_t limit, GError **error)
{
	return g_strdup(rig.file->str);
}

static int set_up(void **state)
{
	static const struct session_ops ops = { collect, ignore, never, read_file, ignore };

	rig.be = sim_backend_new();
	rig.session = session_new(rig.be, &ops, NULL);
	rig.dice = g_rand_new_with_seed(1);
	rig.file = g_string_new(NULL);
	rig.output = g_string_new(NULL);
	return 0;
}

static int tear_down(void **state)
{
	session_free(rig.session);
	rig.be->ops->free(rig.be);
	g_rand_free(rig.dice);
	g_string_free(rig.file, true);
	g_string_free(rig.output, true);
	g_clear_error(&rig.error);
	return 0;
}

static u32 roll(u32 sides)
{
	return g_rand_int_range(rig.dice, 0, sides);
}

static bool attempt(const char *line)
{
	g_auto(GStrv) words = words_split(line);
	struct request request = { .kind = REQUEST_COMMAND, .words = words };

	g_clear_error(&rig.error);
	g_string_truncate(rig.output, 0);
	return session_execute(rig.session, &request, &rig.error) == OUTCOME_OK;
}

static const char *spx(const char *line)
{
	if (!attempt(line))
		fail_msg("%s: %s\n%s", line, rig.error ? rig.error->message : rig.output->str,
			 rig.file->str);
	return rig.output->str;
}

static void add_link(struct network *network, u32 a, u32 b)
{
	network->links[network->link_count++] = (typeof(network->links[0])){
		{ a, b }, { ++network->ports[a], ++network->ports[b] }
	};
}

/* Connected, with parallel links and loops, and with hosts on one to three of any switches. */
static struct network random_network(void)
{
	struct network network = { .switches = 1 + roll(8) };

	network.nodes = network.switches + 2 + roll(6);
	for (u32 i = 1; i < network.switches; i++)
		for (u32 links = 1 + roll(3); links; links--)
			add_link(&network, i, roll(i));
	for (u32 i = network.switches; i < network.nodes; i++)
		for (u32 links = 1 + roll(3); links; links--)
			add_link(&network, i, roll(network.switches));
	return network;
}

/* As an import of HPCC's format names it */
static struct value_text name_of(const struct network *network, u32 node)
{
	struct value_text name;

	if (node < network->switches)
		sprintf(name.text, "switch%u", node);
	else
		sprintf(name.text, "h%u", node - network->switches);
	return name;
}

static void write_hpcc(const struct network *network)
{
	g_string_printf(rig.file, "%u %u %u\n", network->nodes, network->switches,
			network->link_count);
	for (u32 i = 0; i < network->switches; i++)
		g_string_append_printf(rig.file, "%u ", i);
	for (u32 i = 0; i < network->link_count; i++)
		g_string_append_printf(rig.file, "\n%u %u %uGbps %uns 0",
				       network->links[i].nodes[0], network->links[i].nodes[1],
				       25 << roll(5), roll(2000));
}

static void write_links(const struct network *network, bool yaml)
{
	for (u32 i = 0; i < network->link_count; i++) {
		for (int side = 0; side < 2; side++) {
			g_string_append(rig.file, !yaml ? (side ? " -- " : "") :
						  side ? ", " : "  - endpoints: [");
			g_string_append_printf(rig.file, "%s:eth%u",
					       name_of(network, network->links[i].nodes[side]).text,
					       network->links[i].ports[side]);
		}
		g_string_append(rig.file, yaml ? "]\n" : "\n");
	}
}

static void write_dot(const struct network *network)
{
	g_string_assign(rig.file, "graph {\n");
	for (u32 i = 0; i < network->nodes; i++)
		g_string_append_printf(rig.file, "%s [function=%s]\n", name_of(network, i).text,
				       i < network->switches ? "leaf" : "host");
	write_links(network, false);
	g_string_append(rig.file, "}\n");
}

static void write_clab(const struct network *network)
{
	g_string_assign(rig.file, "x: &x {kind: bridge}\ntopology:\n  nodes:\n");
	for (u32 i = 0; i < network->nodes; i++)
		g_string_append_printf(rig.file, "    %s: %s\n", name_of(network, i).text,
				       i < network->switches ? "{<<: *x}" : "{kind: linux}");
	g_string_append(rig.file, "  links:\n");
	write_links(network, true);
}

static void write_export(const struct network *network)
{
	write_hpcc(network);
	spx("fabric add lab import file");
	g_string_assign(rig.file, spx("fabric export"));
	spx("fabric del");
}

/* Takes only its size from @network. */
static void write_htsim(const struct network *network)
{
	u32 pods = network->switches;

	g_string_printf(rig.file, "Nodes %u\nTiers 3\nPodsize 2\n", 2 * pods);
	for (u32 tier = 0; tier < 3; tier++)
		g_string_append_printf(rig.file,
				       "Tier %u\nDownlink_speed_Gbps 100\nDownlink_Latency_ns 9\nRadix_Down %u\nRadix_Up 2\n",
				       tier, tier == 2 ? pods : 2 - tier);
}

typedef void (*writer)(const struct network *network);

static void assert_cabled_as(const struct network *network)
{
	struct fabric *fabric = session_fabric(rig.session, "lab", NULL);

	assert_true(fabric_load(fabric, NULL));
	assert_int_equal(fabric->nodes->len, network->nodes);
	assert_int_equal(fabric->switch_count, network->switches);
	for (u32 i = 0; i < network->link_count; i++) {
		const struct node *a, *b;
		const struct port *port;

		a = fabric_find_node(fabric, name_of(network, network->links[i].nodes[0]).text);
		b = fabric_find_node(fabric, name_of(network, network->links[i].nodes[1]).text);
		assert_int_equal(a->port_count, network->ports[network->links[i].nodes[0]]);
		port = &a->ports[network->links[i].ports[0] - 1];
		assert_int_equal(port->peer_node, b->index);
		assert_int_equal(port->peer_port, network->links[i].ports[1] - 1);
	}
}

static void every_format_gives_the_network_and_carries_traffic(void **state)
{
	static const writer writers[] = { write_hpcc, write_dot, write_clab, write_export };

	for (u32 i = 0; i < NETWORKS; i++) {
		struct network network = random_network();

		for (size_t j = 0; j < ARRAY_SIZE(writers); j++) {
			writers[j](&network);
			spx(i % 2 ? "fabric add lab import file" :
				    "fabric add lab import file profile ethernet");
			assert_cabled_as(&network);
			spx("run alltoall size 20K timeout 5ms");
			if (writers[j] == write_export && i % 2)
				assert_string_equal(spx("fabric export"), rig.file->str);
			spx("fabric del");
		}
	}
}

static void damage(GString *file)
{
	static const char * const pieces[] = {
		"{", "}", "[", "]", "\"", ":", ",", "\n", " ", "-", "--", "0", "7", "*x", "&x ",
		"#", "=", "<", "@", "s1", "4294967296", "\u00e9",
	};
	u32 at = roll(file->len);

	while (at && (file->str[at] & 0xc0) == 0x80)
		at--;
	if (roll(2))
		g_string_insert(file, at, pieces[roll(ARRAY_SIZE(pieces))]);
	else if (g_str_is_ascii(file->str))
		g_string_erase(file, at, spx_min(1 + roll(8), file->len - at));
}

static void a_damaged_file_is_built_or_leaves_nothing(void **state)
{
	static const writer writers[] = {
		write_hpcc, write_dot, write_clab, write_export, write_htsim
	};
	u32 refused = 0;

	for (u32 i = 0; i < DAMAGES; i++) {
		struct network network = random_network();

		writers[i % ARRAY_SIZE(writers)](&network);
		for (u32 times = 1 + roll(2); times; times--)
			damage(rig.file);
		if (attempt("fabric add lab import file")) {
			spx("fabric del");
			continue;
		}
		refused++;
		if (!g_str_has_prefix(rig.error->message, "file:") ||
		    strstr(rig.error->message, "libcgraph failed"))
			fail_msg("%s\n%s", rig.error->message, rig.file->str);
		assert_false(attempt("fabric del lab"));
	}
	assert_in_range(refused, DAMAGES / 4, DAMAGES - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(every_format_gives_the_network_and_carries_traffic,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_damaged_file_is_built_or_leaves_nothing, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
