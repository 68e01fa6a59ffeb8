// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "selftests/unit/model_rig.h"

#define MAX_EVENTS	400000000ULL

long rig_failing;
long rig_allocated;

static void *rig_alloc(size_t size)
{
	static long calls;

	if (rig_failing > 0 && !--rig_failing)
		return NULL;
	if (rig_failing < 0 && ++calls % -rig_failing == 0)
		return NULL;
	rig_allocated++;
	return calloc(1, size);
}

static void rig_free(void *memory)
{
	rig_allocated -= !!memory;
	free(memory);
}

static unsigned int read_frame(void *frame, u8 *bytes, unsigned int limit)
{
	const struct rig_frame *from = frame;

	memcpy(bytes, from->bytes, spx_min(from->length, limit));
	return from->length;
}

static void *copy_frame(void *frame)
{
	size_t size = sizeof(struct rig_frame) + ((struct rig_frame *)frame)->length;
	void *copy = rig_alloc(size);

	return copy ? memcpy(copy, frame, size) : NULL;
}

struct spx_fabric_ops rig_ops = {
	.alloc = rig_alloc,
	.alloc_bytes = rig_alloc,
	.read_frame = read_frame,
	.copy_frame = copy_frame,
	.free = rig_free,
	.free_frame = rig_free,
};

void rig_assert_near(double value, double expected, double tolerance, const char *text,
		     const char *file, int line)
{
	if (fabs(value - expected) <= tolerance)
		return;
	print_error("%s is %g, not within %g of %g\n", text, value, tolerance, expected);
	_fail(file, line);
}

u32 rig_below(u64 *dice, u32 range)
{
	return spx_scale(spx_random(dice), range);
}

/* 10.LEAF.0.HOST */
u32 rig_address(const struct rig *rig, unsigned int host)
{
	return 10U << 24 | host / rig->per_leaf << 16 | (host % rig->per_leaf + 1);
}

struct spx_ip rig_ip(u32 address, bool ipv6)
{
	return ipv6 ? (struct spx_ip){ 0x20010002ULL << 32, address } : spx_ip4(address);
}

static bool route(struct spx_node *node, u32 prefix, unsigned int length, unsigned int first,
		  unsigned int count)
{
	struct spx_next_hop hops[RIG_MAX_SWITCHES];
	const char *why;

	for (unsigned int i = 0; i < count; i++) {
		hops[i] = (struct spx_next_hop){ spx_ip4(1), first + i, 1 };
		if (spx_neighbour_set(node, first + i, spx_ip4(1), 0, &why))
			return false;
	}
	for (unsigned int ipv6 = 0; ipv6 < 2; ipv6++) {
		struct spx_route_key key = { rig_ip(prefix, ipv6), length + 96 * ipv6, 0 };

		if (spx_route_set(node, key, SPX_ROUTE_FORWARD, hops, count, &why))
			return false;
	}
	return true;
}

static bool cable(struct spx_node *a, unsigned int a_port, struct spx_node *b, unsigned int b_port)
{
	const char *why;

	return !spx_link_add(spx_node_port(a, a_port), spx_node_port(b, b_port), &why);
}

static bool build_plane(struct rig *rig, unsigned int plane)
{
	struct spx_node **leaf = rig->leaf[plane], **spine = rig->spine[plane];
	const char *why;

	for (unsigned int s = 0; s < rig->spines; s++)
		if (spx_node_add(rig->fabric, "spine", SPX_NODE_SWITCH, rig->leaves, &spine[s],
				 &why))
			return false;
	for (unsigned int l = 0; l < rig->leaves; l++) {
		if (spx_node_add(rig->fabric, "leaf", SPX_NODE_SWITCH, rig->per_leaf + rig->spines,
				 &leaf[l], &why))
			return false;
		for (unsigned int h = l * rig->per_leaf, i = 0; i < rig->per_leaf; h++, i++)
			if (!cable(rig->host[h], plane, leaf[l], i) ||
			    !route(leaf[l], rig_address(rig, h), 32, i, 1))
				return false;
		for (unsigned int s = 0; s < rig->spines; s++)
			if (!cable(leaf[l], rig->per_leaf + s, spine[s], l) ||
			    !route(spine[s], 10U << 24 | l << 16, 16, l, 1))
				return false;
		if (rig->spines && !route(leaf[l], 0, 0, rig->per_leaf, rig->spines))
			return false;
	}
	return true;
}

bool rig_try_build(struct rig *rig, unsigned int leaves, unsigned int spines,
		   unsigned int per_leaf, unsigned int planes)
{
	const char *why;

	*rig = (struct rig){
		.fabric = spx_fabric_create(&rig_ops),
		.leaves = leaves, .spines = spines, .per_leaf = per_leaf, .planes = planes,
		.hosts = leaves * per_leaf,
		.settings[SPX_JOB_ROUNDS] = 1,
	};
	if (!rig->fabric)
		return false;
	for (unsigned int h = 0; h < rig->hosts; h++) {
		if (spx_node_add(rig->fabric, "h", SPX_NODE_HOST, planes, &rig->host[h], &why))
			return false;
		rig_set_port(rig->host[h], 0, SPX_PARAM_ADDRESS, rig_address(rig, h));
	}
	for (unsigned int plane = 0; plane < planes; plane++)
		if (!build_plane(rig, plane))
			return false;
	return true;
}

void rig_build(struct rig *rig, unsigned int leaves, unsigned int spines, unsigned int per_leaf,
	       unsigned int planes)
{
	rig_allocated = 0;
	rig_failing = 0;
	assert_true(rig_try_build(rig, leaves, spines, per_leaf, planes));
}

void rig_destroy(struct rig *rig)
{
	if (rig->fabric)
		spx_fabric_destroy(rig->fabric);
	assert_int_equal(rig_allocated, 0);
}

static void set(struct spx_node *node, struct spx_port *port, enum spx_param id, u64 value)
{
	struct spx_params params = {};
	const char *why;

	spx_params_put(&params, id, value);
	assert_int_equal(spx_params_set(node->fabric, node, port, &params, &why), 0);
}

void rig_set_all(struct rig *rig, enum spx_node_kind kind, enum spx_param id, u64 value)
{
	for (u32 i = 0; i < rig->fabric->node_count; i++)
		if (rig->fabric->nodes[i]->kind == kind)
			set(rig->fabric->nodes[i], NULL, id, value);
}

void rig_set_port(struct spx_node *node, unsigned int port, enum spx_param id, u64 value)
{
	set(node, spx_node_port(node, port), id, value);
}

void rig_set_cc(struct rig *rig, const char *name)
{
	unsigned int cc = 0;

	while (strcmp(spx_cc_name(cc), name) != 0)
		cc++;
	rig_set_all(rig, SPX_NODE_HOST, SPX_PARAM_CC, cc);
}

const char *rig_any_cc(u64 *dice)
{
	unsigned int count = 0;

	while (spx_cc_name(count))
		count++;
	return spx_cc_name(rig_below(dice, count));
}

u64 rig_counter(struct spx_node *node, unsigned int port, enum spx_counter id)
{
	u64 counters[__SPX_COUNTER_COUNT];

	spx_port_counters(spx_node_port(node, port), counters);
	return counters[id];
}

u64 rig_total(const struct rig *rig, enum spx_counter id)
{
	u64 total = 0;

	for (u32 i = 0; i < rig->fabric->node_count; i++)
		for (unsigned int port = 0; port < rig->fabric->nodes[i]->port_count; port++)
			total += rig_counter(rig->fabric->nodes[i], port, id);
	return total;
}

void rig_flow(struct rig *rig, unsigned int src, unsigned int dst, u64 size)
{
	u64 flow[__SPX_FLOW_FIELD_COUNT] = {
		[SPX_FLOW_SRC] = src, [SPX_FLOW_DST] = dst, [SPX_FLOW_SIZE] = size,
		[SPX_FLOW_MESSAGES] = 1,
	};
	const char *why;
	u32 id;

	if (rig->job && rig->job->info.results[SPX_RESULT_STATE] == SPX_JOB_ENDED) {
		spx_job_remove(rig->job);
		rig->job = NULL;
	}
	if (!rig->job) {
		assert_int_equal(spx_job_add(rig->fabric, "job", "", rig->settings, &id, &why), 0);
		rig->job = spx_job_find(rig->fabric, id);
	}
	assert_int_equal(spx_job_add_flow(rig->job, flow, &why), 0);
}

void rig_start(struct rig *rig)
{
	const char *why;

	assert_int_equal(spx_jobs_start(rig->fabric, &why), 0);
}

void rig_advance(struct rig *rig, u64 time)
{
	spx_engine_run(rig->fabric, spx_engine_now(rig->fabric) + time, U32_MAX);
}

static void run_while(struct rig *rig, const u32 *count)
{
	u64 events = 0, until;

	while ((!count || *count) && spx_engine_next(rig->fabric, &until)) {
		events += spx_engine_run(rig->fabric, until + 10 * SPX_US, 100000);
		assert_true(events < MAX_EVENTS);
	}
}

void rig_finish(struct rig *rig)
{
	struct spx_job_info info;

	run_while(rig, &rig->fabric->jobs_running);
	spx_job_describe(rig->job, &info);
	memcpy(rig->results, info.results, sizeof(rig->results));
	assert_int_equal(rig->results[SPX_RESULT_STATE], SPX_JOB_ENDED);
}

void rig_run(struct rig *rig)
{
	rig_start(rig);
	rig_finish(rig);
	rig_drain(rig);
}

static void assert_port_empty(const struct spx_port *port)
{
	assert_int_equal(port->cells, 0);
	assert_int_equal(port->paused | port->pausing, 0);
	for (unsigned int class = 0; class < SPX_CLASSES; class++) {
		assert_int_equal(spx_class_read(port, class)->queue_cells, 0);
		assert_int_equal(spx_class_read(port, class)->ingress_cells, 0);
		assert_int_equal(spx_class_read(port, class)->headroom_cells, 0);
	}
}

void rig_drain(struct rig *rig)
{
	run_while(rig, NULL);
	assert_int_equal(rig->fabric->pool.in_use, 0);
	for (u32 i = 0; i < rig->fabric->node_count; i++) {
		struct spx_node *node = rig->fabric->nodes[i];

		if (node->kind == SPX_NODE_SWITCH)
			assert_int_equal(spx_switch_of(node)->used_cells, 0);
		for (unsigned int port = 0; port < node->port_count; port++)
			assert_port_empty(&node->ports[port]);
	}
}

double rig_flow_gbps(const struct rig *rig, unsigned int flow)
{
	u64 fields[__SPX_FLOW_FIELD_COUNT];

	assert_true(spx_job_flow(rig->job, flow, fields));
	return 8000.0 * (double)fields[SPX_FLOW_BYTES] / (double)fields[SPX_FLOW_ELAPSED];
}

unsigned int rig_flows_in(const struct rig *rig, enum spx_flow_state state)
{
	u64 fields[__SPX_FLOW_FIELD_COUNT];
	unsigned int count = 0;

	for (u32 i = 0; spx_job_flow(rig->job, i, fields); i++)
		count += fields[SPX_FLOW_STATE] == state;
	return count;
}
