// SPDX-License-Identifier: GPL-2.0
/*
 * The ranks run in steps no longer than the quickest cable between them, and meet after
 * each. So a packet always reaches its rank before its time.
 */
#include "tools/ranks/cut.h"
#include "tools/ranks/partition.h"
#include "tools/ranks/slice.h"

/* What a rank tells all others at a meeting */
struct summary {
	u64 events;
	u64 packets;		/* with those that it is sending */
	u64 quiet_for;
};

static u32 far_owner(const struct slice *slice, const struct spx_port *port)
{
	return slice_owner(slice, spx_port_far_node(port)->index);
}

static void send_packet(struct spx_port *port, struct spx_packet *packet)
{
	struct slice *slice = slice_of(port->node->fabric);

	cut_send(slice->cut, far_owner(slice, port), port, packet);
}

static u64 quiet_for(const struct slice *slice)
{
	u64 now = spx_engine_now(slice->model), quiet = SPX_MAX_TIME, next;

	if (spx_wheel_next(&slice->model->wheel, &next))
		quiet = spx_before(now, next) ? next - now : 0;
	return cut_first_arrival(slice->cut, &next) ? spx_min(quiet, next - now) : quiet;
}

u64 slice_meet(struct slice *slice, u64 events)
{
	struct spx_fabric *model = slice->model;
	struct summary all = { .events = events, .quiet_for = quiet_for(slice) };

	model->pool.in_use -= slice->packets_elsewhere;
	all.packets = model->pool.in_use;
	cut_put(slice->cut, model);
	for_each_other_rank(rank)
		put_item(world.out[rank], &all);
	results_put(slice);

	world_trade();

	cut_take(slice->cut, model);
	for_each_other_rank(rank) {
		const struct summary *other = take_item(&world.in[rank], struct summary);

		all.events += other->events;
		all.packets += other->packets;
		all.quiet_for = spx_min(all.quiet_for, other->quiet_for);
	}
	results_take(slice);

	slice->packets_elsewhere = all.packets - model->pool.in_use;
	model->pool.in_use = all.packets;
	slice->quiet_until = spx_engine_now(model) + all.quiet_for;
	slice->changed = false;
	return all.events;
}

/* In whole steps of the engine, since a short one fetches each node's state for little. */
static u64 find_longest_step(const struct slice *slice)
{
	const struct spx_fabric *model = slice->model;
	u64 longest = LONGEST_STEP, lookahead = spx_lookahead(slice->model);

	for (u32 i = 0; longest > lookahead && i < model->node_count; i++) {
		const struct spx_node *node = model->nodes[i];

		for (u32 j = 0; j < node->port_count; j++) {
			const struct spx_port *port = spx_node_port(node, j);

			if (port->peer && far_owner(slice, port) != slice_owner(slice, i))
				longest = spx_min(longest, spx_port_least_flight(port));
		}
	}
	return longest - longest % lookahead;
}

static u64 end_of_step(const struct slice *slice)
{
	u64 now = spx_engine_now(slice->model);

	return (spx_before(now, slice->quiet_until) ? slice->quiet_until : now) +
	       slice->longest_step;
}

static unsigned int step(struct spx_fabric *model, u64 end)
{
	struct slice *slice = slice_of(model);
	u64 events = 0;

	if (spx_take_flag(&slice->rewired))
		slice->longest_step = find_longest_step(slice);
	if (spx_before(end_of_step(slice), end))
		end = end_of_step(slice);
	while (spx_before(spx_engine_now(model), end))
		events += spx_engine_step(model, end);
	events = slice_meet(slice, events);
	/* The triggers that are applied next may start flows. */
	if (model->jobs_running && model->reap_at == end)
		slice->quiet_until = end;
	return events;
}

void slice_place(struct slice *slice)
{
	struct spx_fabric *model = slice->model;

	if (slice->owners->len == model->node_count)
		return;
	/* So far they have all logged the same, and rank 0 answers for that. */
	if (!slice->owners->len && world.rank)
		model->observer.log.lost = 0;
	partition_extend(slice->owners, model, world.size);
	for (u32 i = 0; i < model->node_count; i++)
		model->nodes[i]->remote = !slice_owns(slice, i);
	for (u32 i = 0; i < model->node_count; i++)
		for (u32 j = 0; j < model->nodes[i]->port_count; j++)
			spx_port_review(spx_node_port(model->nodes[i], j));
	slice->rewired = true;
}

void slice_new(struct spx_fabric *model)
{
	struct slice *slice = g_new(struct slice, 1);

	*slice = (struct slice){
		.ops = {
			.send = send_packet,
			.fire = results_fire,
			.step = step,
			.merge_job = results_merge_job,
			.follow_scout = probe_follow,
		},
		.model = model,
		.owners = g_array_new(false, false, sizeof(u32)),
		.changed = true,
		.rewired = true,
		.cut = cut_new(),
		.firings = g_string_new(NULL),
		.watches = g_ptr_array_new(),
		.taps = g_ptr_array_new(),
	};
	model->slice = &slice->ops;
}

void slice_free(struct slice *slice)
{
	cut_free(slice->cut);
	g_string_free(slice->firings, true);
	g_array_unref(slice->owners);
	g_ptr_array_unref(slice->watches);
	g_ptr_array_unref(slice->taps);
	g_free(slice);
}
