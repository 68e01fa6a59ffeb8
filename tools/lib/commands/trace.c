// SPDX-License-Identifier: GPL-2.0
/* `trace`: each hop's queue and delay, for a probe or for packets of real traffic. */
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/monitor/events.h"
#include "tools/lib/monitor/observation.h"

#define MAX_PACKETS	10000
#define NOT_GIVEN	(~0ULL)

#define step_at(steps, i)	(g_array_index(steps, struct spx_row, i).field)

struct tracer {
	struct observation observation;
	u64 limit;
	void *watch;

	/* The sink's, until the watch has stopped */
	GPtrArray *packets;	/* each a GArray of its steps, in the order of sending */
	GHashTable *underway;	/* the same, by SPX_STEP_PACKET */
};

static bool is_last(const u64 *step)
{
	return step[SPX_STEP_KIND] == SPX_STEP_ARRIVED || step[SPX_STEP_KIND] == SPX_STEP_DROPPED;
}

static struct place place_of(const u64 *step)
{
	return (struct place){ step[SPX_STEP_NODE], step[SPX_STEP_PORT] };
}

static json_t *hop_to_json(const struct fabric *fabric, const u64 *step)
{
	const struct node *node = fabric_node(fabric, step[SPX_STEP_NODE]);
	json_t *hop = json_pack("{ss ss sI sf}", "node", node->name,
				"port", port_name(node, step[SPX_STEP_PORT]).text,
				"queue_bytes", (json_int_t)step[SPX_STEP_QUEUE_BYTES],
				"latency_ns", (double)step[SPX_STEP_LATENCY] / SPX_NS);

	if (step[SPX_STEP_KIND] == SPX_STEP_PAUSED)
		json_object_set_new(hop, "paused", json_true());
	if (step[SPX_STEP_REASON])
		json_object_set_new(hop, "reason",
				    json_string(reason_info(step[SPX_STEP_REASON])->name));
	return hop;
}

static bool is_hop(const u64 *step)
{
	return step[SPX_STEP_KIND] != SPX_STEP_SENT && step[SPX_STEP_KIND] != SPX_STEP_ARRIVED;
}

static const u64 *last_step(GArray *steps)
{
	return step_at(steps, steps->len - 1);
}

static bool has_arrived(GArray *steps)
{
	return last_step(steps)[SPX_STEP_KIND] == SPX_STEP_ARRIVED;
}

static json_t *packet_to_json(const struct fabric *fabric, GArray *steps)
{
	const u64 *first = step_at(steps, 0), *last = last_step(steps);
	json_t *hops = json_array();

	for (u32 i = 0; i < steps->len; i++)
		if (is_hop(step_at(steps, i)))
			json_array_append_new(hops, hop_to_json(fabric, step_at(steps, i)));
	return json_pack("{so sb so sf ss}", "hops", hops, "delivered", has_arrived(steps),
			 "latency_ns", has_arrived(steps) ?
				       json_real((double)last[SPX_STEP_LATENCY] / SPX_NS) :
				       json_null(),
			 "t_us", (double)first[SPX_ROW_TIME] / SPX_US,
			 "src_port", port_name(fabric_node(fabric, first[SPX_STEP_NODE]),
					       first[SPX_STEP_PORT]).text);
}

static void print_packet(GString *out, const struct fabric *fabric, GArray *steps)
{
	const u64 *first = step_at(steps, 0), *last = last_step(steps);
	const struct spx_reason_info *reason = reason_info(last[SPX_STEP_REASON]);
	struct value_text end = place_name(fabric, place_of(last));

	g_string_append_printf(out, "from %s at %.3f us\n  %-20s %12s %12s\n",
			       place_name(fabric, place_of(first)).text,
			       (double)first[SPX_ROW_TIME] / SPX_US, "hop", "queue_bytes",
			       "latency_ns");
	for (u32 i = 0; i < steps->len; i++) {
		const u64 *step = step_at(steps, i);

		if (is_hop(step) && !is_last(step))
			g_string_append_printf(out, "  %-20s %12llu %12.1f%s\n",
					       place_name(fabric, place_of(step)).text,
					       step[SPX_STEP_QUEUE_BYTES],
					       (double)step[SPX_STEP_LATENCY] / SPX_NS,
					       step[SPX_STEP_KIND] == SPX_STEP_PAUSED ?
					       "  and paused" : "");
	}
	if (has_arrived(steps))
		g_string_append_printf(out, "reaches %s after %.1f ns\n", end.text,
				       (double)last[SPX_STEP_LATENCY] / SPX_NS);
	else if (is_last(last))
		g_string_append_printf(out, "is dropped at %s: %s (%s)\n", end.text, reason->name,
				       reason->text);
	else
		g_string_append_printf(out, "is still on its way, beyond %s\n", end.text);
}

/* Whether the snapshot has every node of @packets; one may have come and gone meanwhile. */
static bool knows_nodes(const struct fabric *fabric, GPtrArray *packets)
{
	for (u32 i = 0; i < packets->len; i++) {
		GArray *steps = packets->pdata[i];

		for (u32 j = 0; j < steps->len; j++)
			if (step_at(steps, j)[SPX_STEP_NODE] >= fabric->nodes->len)
				return false;
	}
	return true;
}

/* In JSON, real packets are an array, and a probe stands alone. */
static bool print_packets(struct command *cmd, GPtrArray *packets, bool probe, GError **error)
{
	struct fabric *fabric = cmd->fabric;
	g_autoptr(json_t) list = json_array();
	GString *out;

	if (!fabric->loaded && !fabric_load(fabric, error))
		return false;
	if (!knows_nodes(fabric, packets))
		return fail(error, "a node was added or removed during the trace; try again");

	if (cmd->json) {
		for (u32 i = 0; i < packets->len; i++)
			json_array_append_new(list, packet_to_json(fabric, packets->pdata[i]));
		command_print_json(cmd, json_incref(probe ? json_array_get(list, 0) : list));
		return true;
	}
	out = g_string_new(packets->len ? "" : "no packet went from the one host to the other\n");
	for (u32 i = 0; i < packets->len; i++) {
		g_string_append(out, i ? "\n" : "");
		print_packet(out, fabric, packets->pdata[i]);
	}
	command_print(cmd, out);
	return true;
}

static GPtrArray *packets_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static GArray *add_packet(GPtrArray *packets)
{
	GArray *steps = g_array_new(false, false, sizeof(struct spx_row));

	g_ptr_array_add(packets, steps);
	return steps;
}

static void add_step(const struct spx_row *row, void *steps)
{
	g_array_append_vals(steps, row, 1);
}

static bool trace_probe(struct command *cmd, const struct spx_target *probe, GError **error)
{
	g_autoptr(GPtrArray) packets = packets_new();
	GArray *steps = add_packet(packets);

	if (!command_ready_to_look(cmd, error) ||
	    !telemetry_call(cmd->fabric, probe, probe, add_step, steps, error))
		return false;
	cmd->failed = !has_arrived(steps);
	return print_packets(cmd, packets, true, error);
}

static bool take_step(struct row_sink *sink, const struct spx_row *row)
{
	struct tracer *tracer = container_of(sink, struct tracer, observation.sink);
	void *id = GSIZE_TO_POINTER(row->field[SPX_STEP_PACKET]);
	GArray *steps;

	if (row->field[SPX_STEP_KIND] == SPX_STEP_SENT && tracer->packets->len < tracer->limit)
		g_hash_table_insert(tracer->underway, id, add_packet(tracer->packets));
	steps = g_hash_table_lookup(tracer->underway, id);
	if (steps)
		add_step(row, steps);
	if (is_last(row->field))
		g_hash_table_remove(tracer->underway, id);
	return tracer->packets->len < tracer->limit || g_hash_table_size(tracer->underway);
}

static void tracer_free(struct tracer *tracer)
{
	g_hash_table_unref(tracer->underway);
	g_ptr_array_unref(tracer->packets);
	g_free(tracer);
}

static bool end_tracing(struct observation *observation, GError **error)
{
	struct tracer *tracer = container_of(observation, struct tracer, observation);
	bool ok;

	observation_stop_watch(observation, tracer->watch);
	ok = print_packets(&observation->cmd, tracer->packets, false, error);
	tracer_free(tracer);
	return ok;
}

static const struct observation_ops tracer_ops = {
	.progress = "waiting for packets; Ctrl-C ends it",
	.end = end_tracing,
};

static bool trace_packets(struct command *cmd, const struct spx_target *target, u64 limit,
			  GError **error)
{
	struct tracer *tracer = g_new0(struct tracer, 1);

	tracer->limit = limit;
	tracer->packets = packets_new();
	tracer->underway = g_hash_table_new(NULL, NULL);
	tracer->observation.sink.row = take_step;
	if (telemetry_call(cmd->fabric, watch_start, target, 1, 0, &tracer->observation.sink,
			   &tracer->watch, error))
		return observation_run(&tracer->observation, &tracer_ops, cmd, error);
	tracer_free(tracer);
	return false;
}

static bool parse_host(struct command *cmd, const char *what, u64 *index, GError **error)
{
	const char *name = args_need(&cmd->args, what, error);
	struct place place;

	if (!name || !place_parse(cmd->fabric, name, PLACE_HOST, &place, error))
		return false;
	*index = place.node;
	return true;
}

/* A probe for another tenant's host must not follow one of its own with the same address. */
static bool check_address(const struct fabric *fabric, u32 from, u32 to, GError **error)
{
	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct node *node = fabric_node(fabric, i);

		if (node->tenant == fabric_node(fabric, from)->tenant &&
		    node->address == fabric_node(fabric, to)->address)
			return tenant_check_pair(fabric, from, to, error);
	}
	return true;
}

static bool do_trace(struct command *cmd, GError **error)
{
	struct spx_target target = {};
	u64 *field = target.field, packets = 0, dscp = NOT_GIVEN;
	const struct keyword keywords[] = {
		keyword_like("dscp", SPX_PARAM_DSCP, &dscp),
		KEYWORD_VALUE("size", SPX_UNIT_BYTES, 1, 4096, &field[SPX_TARGET_LENGTH]),
		KEYWORD_COUNT("udp-port", 1, G_MAXUINT16, &field[SPX_TARGET_UDP_PORT]),
		KEYWORD_COUNT("packets", 1, MAX_PACKETS, &packets),
		KEYWORD_COUNT("every", 1, U32_MAX, &field[SPX_TARGET_EVERY]),
		{}
	};

	if (!parse_host(cmd, "the sending host", &field[SPX_TARGET_NODE], error) ||
	    !parse_host(cmd, "the receiving host", &field[SPX_TARGET_PEER], error) ||
	    !args_parse(&cmd->args, keywords, error))
		return false;
	field[SPX_TARGET_DSCP] = dscp == NOT_GIVEN ? 0 : dscp + 1;
	field[SPX_TARGET_KIND] = packets ? SPX_TARGET_PACKETS : SPX_TARGET_PROBE;

	if (field[SPX_TARGET_NODE] == field[SPX_TARGET_PEER])
		return fail(error, "a host's packets to itself cross no switch; name two hosts");
	if (!check_address(cmd->fabric, field[SPX_TARGET_NODE], field[SPX_TARGET_PEER], error))
		return false;
	if (!packets && field[SPX_TARGET_EVERY])
		return fail(error, "'every' picks among real packets; add 'packets N'");
	if (packets &&
	    (field[SPX_TARGET_DSCP] || field[SPX_TARGET_LENGTH] || field[SPX_TARGET_UDP_PORT]))
		return fail(error,
			    "dscp, size and udp-port describe a probe; leave them out with 'packets'");
	if (cmd->at)
		return command_schedule(cmd, error);
	return packets ? trace_packets(cmd, &target, packets, error) :
			 trace_probe(cmd, &target, error);
}

const struct command_info cmd_trace = {
	.name = "trace",
	.usage = "HOST HOST [dscp N] [size BYTES] [udp-port N]\n"
		 "        | HOST HOST packets N [every M]",
	.help = "Print each switch on the way, with its egress port, queue and delay, for a probe\n"
		"that disturbs nothing. With 'packets', follow N real ones instead, picking one in\n"
		"M [1]; in a fabric file, from the commands that follow.\n",
	.flags = NEEDS_FABRIC | SCHEDULABLE,
	.execute = do_trace,
};
