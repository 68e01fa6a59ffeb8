// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/room.h"
#include "tools/lib/base/units.h"
#include "tools/lib/traffic/pattern.h"

#define MIB		BIT_ULL(20)
/* A ring passes on each slice as it arrives, as NCCL does. */
#define MAX_SLICE	(128 * 1024ULL)
#define CONNECTION_COST	2160	/* bytes, beside its flow's */

/* Part @index of @total, cut into @parts that differ by at most 1. */
static u64 share(u64 total, u64 parts, u64 index)
{
	return total / parts + (index < total % parts);
}

static bool check_room(const struct workload *workload, u64 pairs, u64 pieces, GError **error)
{
	if (pairs * workload->qps > SPX_MAX_FLOWS)
		return fail(error, "%llu flows are more than a run's %u; use fewer hosts or qps",
			    pairs * workload->qps, SPX_MAX_FLOWS);
	if (workload->size < pieces * workload->qps)
		return fail(error, "size %llu cannot be cut into %llu parts; give a larger one",
			    workload->size, pieces * workload->qps);
	return room_check(pairs * workload->qps * (FLOW_COST + room_part(CONNECTION_COST)),
			  "the run", error);
}

/* @from and @to are positions in the list of hosts. */
static struct flow flow_between(const struct workload *workload, u32 from, u32 to)
{
	return (struct flow){ .field = {
		[SPX_FLOW_SRC] = workload->hosts[from],
		[SPX_FLOW_DST] = workload->hosts[to],
	} };
}

static void add_pair(const struct workload *workload, GArray *flows, u32 from, u32 to)
{
	for (u64 qp = 0; qp < workload->qps; qp++) {
		struct flow flow = flow_between(workload, from, to);
		u64 size = share(workload->size, workload->qps, qp);

		flow.field[SPX_FLOW_SIZE] = size;
		flow.field[SPX_FLOW_MESSAGES] = spx_div_up(size, SPX_MAX_MESSAGE);
		g_array_append_val(flows, flow);
	}
}

static bool pair(const struct workload *workload, GArray *flows, GError **error)
{
	if (!check_room(workload, 1, 1, error))
		return false;
	add_pair(workload, flows, 0, 1);
	return true;
}

/* False if one ends up in its own place. */
static bool try_derangement(GRand *dice, u32 *order, u32 count)
{
	for (u32 i = 0; i < count; i++)
		order[i] = i;
	for (u32 i = count; i--;) {
		u32 other = g_rand_int_range(dice, 0, i + 1);
		u32 chosen = order[other];

		order[other] = order[i];
		order[i] = chosen;
		if (chosen == i)
			return false;
	}
	return true;
}

static bool permutation(const struct workload *workload, GArray *flows, GError **error)
{
	g_autofree u32 *order = g_new(u32, workload->host_count);
	g_autoptr(GRand) dice = g_rand_new_with_seed(workload->seed);

	if (!check_room(workload, workload->host_count, 1, error))
		return false;
	/* At least one shuffle in three succeeds, and every derangement is as likely. */
	while (!try_derangement(dice, order, workload->host_count))
		;
	for (u32 i = 0; i < workload->host_count; i++)
		add_pair(workload, flows, i, order[i]);
	return true;
}

static bool bisection(const struct workload *workload, GArray *flows, GError **error)
{
	u32 half = workload->host_count / 2;

	if (!check_room(workload, 2 * half, 1, error))
		return false;
	for (u32 i = 0; i < 2 * half; i++)
		add_pair(workload, flows, i, i < half ? i + half : i - half);
	return true;
}

static bool incast(const struct workload *workload, GArray *flows, GError **error)
{
	if (!check_room(workload, workload->host_count - 1, 1, error))
		return false;
	for (u32 i = 1; i < workload->host_count; i++)
		add_pair(workload, flows, i, 0);
	return true;
}

/* Each host starts with its neighbour, so that they do not all begin on one receiver. */
static bool alltoall(const struct workload *workload, GArray *flows, GError **error)
{
	u64 count = workload->host_count;

	if (!check_room(workload, count * (count - 1), 1, error))
		return false;
	for (u32 offset = 1; offset < count; offset++)
		for (u32 i = 0; i < count; i++)
			add_pair(workload, flows, i, (i + offset) % count);
	return true;
}

/*
 * In each step a host sends one chunk, 1/n of the buffer: first its own, and
 * then the one that it has just received. Each QP is a ring of its own.
 */
static bool ring(const struct workload *workload, GArray *flows, GError **error)
{
	u64 count = workload->host_count;
	u64 steps = workload->pattern->passes * (count - 1);

	if (!check_room(workload, count, count, error))
		return false;
	for (u32 i = 0; i < count; i++) {
		u64 previous = (i + count - 1) % count;

		for (u64 qp = 0; qp < workload->qps; qp++) {
			struct flow flow = flow_between(workload, i, (i + 1) % count);
			u64 chunk = share(workload->size / count, workload->qps, qp);
			u64 slices = spx_div_up(chunk, MAX_SLICE);

			flow.field[SPX_FLOW_SIZE] = steps * chunk;
			flow.field[SPX_FLOW_MESSAGES] = steps * slices;
			flow.field[SPX_FLOW_AFTER] = previous * workload->qps + qp + 1;
			flow.field[SPX_FLOW_LEAD] = slices;
			g_array_append_val(flows, flow);
		}
	}
	return true;
}

static const struct pattern patterns[] = {
	{ "pair", 64 * MIB, .generate = pair },
	{ "permutation", 64 * MIB, .generate = permutation },
	{ "bisection", 64 * MIB, .generate = bisection },
	{ "incast", 4 * MIB, .generate = incast },
	{ "alltoall", MIB, .passes = 1, .generate = alltoall },
	{ "allreduce", 64 * MIB, .passes = 2, .generate = ring },
	{ "allgather", 64 * MIB, .passes = 1, .generate = ring },
	{ "reducescatter", 64 * MIB, .passes = 1, .generate = ring },
	{ "train", 64 * MIB, .passes = 2, .computes = true, .generate = ring },
	{ "flows", .input = INPUT_FLOWS },
	{ "poisson", .input = INPUT_CDF },
};

const struct pattern *pattern_find(const char *name, GError **error)
{
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (same_word(name, patterns[i].name))
			return &patterns[i];
	g_set_error(error, SPX_ERROR, EINVAL, "unknown pattern '%s'; see 'spx run help'", name);
	return NULL;
}
