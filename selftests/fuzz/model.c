// SPDX-License-Identifier: GPL-2.0
/* All that netlink can ask of the model, in any order, on a fabric of two planes with traffic. */
#include "kernel/model/panel.h"
#include "selftests/fuzz/fuzz_lib.h"
#include "selftests/soak/requests.h"
#include "selftests/unit/model_rig.h"

#define MAX_STEPS	40
#define STEP_EVENTS	150
#define SPARE_NODES	2

static struct rig rig;
static struct cast cast;
static struct spx_watch *watch;
static const char *why;

static struct spx_node *roll_node(struct dice *dice)
{
	return spx_fabric_node(rig.fabric, roll(dice, spx_fabric_node_count(rig.fabric)));
}

/* One that is in use, as the kernel sees to. */
static struct spx_port *roll_port(struct dice *dice)
{
	struct spx_node *node = roll_node(dice);
	struct spx_port *port = spx_node_port(node, roll(dice, spx_node_port_count(node)));

	return spx_port_parts(port) ? port : spx_node_port(node, 0);
}

static void set_params(struct dice *dice, struct spx_node *node, struct spx_port *port,
		       unsigned int scope)
{
	struct spx_params params = {};

	do
		roll_param(dice, scope, &params);
	while (one_in(dice, 2));
	spx_params_set(rig.fabric, node, port, &params, &why);
}

static void set_fabric(struct dice *dice)
{
	set_params(dice, NULL, NULL, SPX_ON_FABRIC);
}

static void set_node(struct dice *dice)
{
	struct spx_node *node = roll_node(dice);

	set_params(dice, node, NULL, node->kind == SPX_NODE_HOST ? SPX_ON_HOST : SPX_ON_SWITCH);
}

/* Most of a NIC's parameters act only together with those of the other end. */
static void set_hosts(struct dice *dice)
{
	struct spx_params params = {};

	roll_param(dice, SPX_ON_HOST, &params);
	for (unsigned int i = 0; i < rig.hosts; i++)
		assert_int_equal(spx_params_set(rig.fabric, rig.host[i], NULL, &params, &why), 0);
}

static void set_port(struct dice *dice)
{
	struct spx_port *port = roll_port(dice);

	set_params(dice, port->node, port,
		   port->node->kind == SPX_NODE_HOST ? SPX_ON_HOST_PORT : SPX_ON_SWITCH_PORT);
}

static void set_link(struct dice *dice)
{
	struct spx_port *port = roll_port(dice);

	set_params(dice, port->node, port, SPX_ON_LINK);
}

static void replug(struct dice *dice)
{
	struct spx_port *port = roll_port(dice);

	if (port->uplink)
		spx_uplink_remove(port);
	else if (spx_port_peer(port))
		spx_link_remove(port);
	else if (one_in(dice, 4))
		spx_uplink_add(port, &why);
	else
		spx_link_add(port, roll_port(dice), &why);
}

static void change_port(struct dice *dice)
{
	struct spx_port *port = roll_port(dice);

	if (port->node->kind == SPX_NODE_SWITCH && one_in(dice, 2))
		spx_port_split(port, BIT(roll(dice, 3)), &why);
	else
		spx_port_enable(port, !port->enabled);
}

static void change_nodes(struct dice *dice)
{
	u32 count = spx_fabric_node_count(rig.fabric), kind = roll(dice, __SPX_NODE_KIND_COUNT);
	struct spx_node *node;

	if (count > cast.nodes - SPARE_NODES && one_in(dice, 2))
		spx_node_remove(spx_fabric_node(rig.fabric, count - 1), &why);
	else if (count < cast.nodes)
		spx_node_add(rig.fabric, "spare", kind, 1 + roll(dice, 4), &node, &why);
}

static void set_reach(struct dice *dice)
{
	struct spx_reach ranges[2] = { roll_reach(dice, 0) };
	unsigned int count = roll(dice, ARRAY_SIZE(ranges) + 1);

	ranges[1] = roll_reach(dice, ranges[0].last);
	spx_reach_set(roll_node(dice), ranges, count, &why);
}

static void start_job(struct dice *dice)
{
	u64 settings[__SPX_JOB_SETTING_COUNT] = {};
	struct spx_job *job;
	u32 id;

	roll_settings(dice, settings);
	assert_int_equal(spx_job_add(rig.fabric, "job", "", settings, &id, &why), 0);
	job = spx_job_find(rig.fabric, id);
	for (unsigned int count = 1 + roll(dice, 4); count; count--) {
		u64 flow[__SPX_FLOW_FIELD_COUNT] = {};

		roll_flow(dice, &cast, settings[SPX_JOB_SCHEDULED], flow);
		spx_job_add_flow(job, flow, &why);
	}
	if (spx_jobs_start(rig.fabric, &why))
		spx_job_remove(job);
}

static void end_job(struct dice *dice)
{
	struct spx_job *job = spx_job_from(rig.fabric, roll(dice, 4));
	u64 flow[__SPX_FLOW_FIELD_COUNT];
	struct spx_job_info info;

	if (!job)
		return;
	spx_job_describe(job, &info);
	assert_true(spx_job_flow(job, 0, flow));
	if (one_in(dice, 2))
		spx_job_remove(job);
	else
		spx_job_stop(job);
}

static void remove_watch(void)
{
	if (watch)
		spx_watch_remove(watch);
	watch = NULL;
}

static void change_watch(struct dice *dice)
{
	struct spx_target target = {};

	if (watch && one_in(dice, 2)) {
		spx_watch_end(watch);
	} else if (watch) {
		remove_watch();
	} else {
		roll_target(dice, &cast, false, &target);
		spx_watch_add(rig.fabric, &target, 1,
			      roll_within(dice, SPX_MIN_INTERVAL, SPX_MAX_TIME), &watch, &why);
	}
}

static void check_row(const struct spx_row *row, void *unused)
{
	assert_in_range(row->field[SPX_STEP_NODE], 0, spx_fabric_node_count(rig.fabric) - 1);
}

static void scout(struct dice *dice)
{
	struct spx_target target = {};
	u32 source;

	roll_target(dice, &cast, true, &target);
	source = target.field[SPX_TARGET_NODE];
	spx_scout_probe(rig.fabric, &target, check_row, NULL, &why);
	spx_scout_faults(rig.fabric, &source, 1, target.field[SPX_TARGET_PEER], check_row, NULL,
			 &why);
}

static void read_stats(struct dice *dice)
{
	struct spx_port *port = roll_port(dice);
	struct spx_port_stats port_stats;
	struct spx_node_stats node_stats;

	spx_port_stats(port, &port_stats);
	spx_node_stats(port->node, &node_stats);
	if (one_in(dice, 4))
		spx_events_clear(rig.fabric);
}

static void hold(struct dice *dice)
{
	if (rig.fabric->holding)
		spx_engine_release(rig.fabric);
	else
		spx_engine_hold(rig.fabric, roll_magnitude(dice, ~0ULL));
}

static void run_for(u64 time)
{
	spx_engine_run(rig.fabric, spx_engine_now(rig.fabric) + time, STEP_EVENTS);
}

static void run(struct dice *dice)
{
	run_for(roll_magnitude(dice, SPX_MAX_TIME));
}

static void start_incast(struct dice *dice)
{
	rig.job = NULL;
	for (unsigned int i = 1; i < rig.hosts; i++)
		rig_flow(&rig, i, 0, MB);
	rig_start(&rig);
	run_for(SPX_MAX_TIME);
}

static void (* const steps[])(struct dice *dice) = {
	run, set_fabric, set_node, set_hosts, set_port, set_link, replug, change_port, change_nodes,
	set_reach, start_job, start_incast, end_job, change_watch, scout, read_stats, hold,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dice dice = { data, size };

	rig_build(&rig, 2, 1, 2, 2);
	cast = (struct cast){
		.nodes = spx_fabric_node_count(rig.fabric) + SPARE_NODES,
		.hosts = rig.hosts,
		.ports = rig.per_leaf + rig.spines,
	};
	for (unsigned int i = 0; dice.left && i < MAX_STEPS; i++)
		steps[roll(&dice, ARRAY_SIZE(steps))](&dice);
	start_incast(&dice);
	remove_watch();
	rig_destroy(&rig);
	return 0;
}
