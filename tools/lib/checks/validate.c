// SPDX-License-Identifier: GPL-2.0
/* `fabric validate`: gathers the fabric's state, runs the checks, and prints their findings. */
#include "tools/lib/checks/check.h"
#include "tools/lib/commands/command.h"

#define PRINTED_PER_CHECK	10

struct end *end_from(const struct inspection *in, struct end *end, u32 index)
{
	u32 first = 0, count = in->stats->ports->len;

	if (index != NO_INDEX) {
		first = stats_node(in->stats, index)->first_port;
		count = stats_node(in->stats, index)->linked_ports;
	}
	for (u32 i = end ? end - in->ends : first; i < first + count; i++)
		if (in->ends[i].node)
			return &in->ends[i];
	return NULL;
}

struct value_text end_setter(const struct inspection *in, const struct end *end)
{
	struct value_text setter;

	g_snprintf(setter.text, sizeof(setter.text), "spx %s set %s", kind_name(end->node->kind),
		   end_name(in, end));
	return setter;
}

void finding_add(struct inspection *in, struct place at, const char *check, const char *format,
		 ...)
{
	const struct node *node = fabric_node(in->fabric, at.node);
	va_list args;

	if (!g_hash_table_add(in->found, g_strdup_printf("%u %u %s", at.node, at.port, check)))
		return;
	va_start(args, format);
	json_array_append_new(in->findings,
			      json_pack("{ss ss? ss so}", "node", node->name, "port",
					at.port == NO_INDEX ? NULL : port_name(node, at.port).text,
					"check", check, "message", json_vsprintf(format, args)));
	va_end(args);
}

GHashTable *tally_new(void)
{
	return g_hash_table_new(NULL, NULL);
}

u32 tally_count(GHashTable *tally, u64 value)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(tally, GSIZE_TO_POINTER(value)));
}

void tally_add(GHashTable *tally, u64 value)
{
	g_hash_table_insert(tally, GSIZE_TO_POINTER(value),
			    GUINT_TO_POINTER(tally_count(tally, value) + 1));
}

u64 tally_commonest(GHashTable *tally)
{
	void *value, *count, *best = NULL, *most = NULL;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, tally);
	while (g_hash_table_iter_next(&iter, &value, &count)) {
		if (count > most || (count == most && value > best)) {
			best = value;
			most = count;
		}
	}
	return GPOINTER_TO_SIZE(best);
}

static struct end *end_of(const struct inspection *in, const struct port_stats *port)
{
	return port ? &in->ends[port - stats_port_at(in->stats, 0)] : NULL;
}

static void take_node(const struct node_info *info, void *data)
{
	struct inspection *in = data;

	if (info->index < in->fabric->nodes->len)
		in->node_params[info->index] = info->params;
}

static void take_port(const struct port_info *info, void *data)
{
	struct inspection *in = data;
	const struct port_stats *port = stats_port(in->stats, info->node, info->port);
	struct end *end = end_of(in, port);

	if (!port || info->peer_node == info->node)
		return;
	end->place = (struct place){ info->node, info->port };
	end->node = fabric_node(in->fabric, info->node);
	end->peer = end_of(in, stats_peer(in->stats, port));
	end->stats = &port->stats;
	end->params = info->params;
}

u32 *distances_from(const struct inspection *in, u32 host)
{
	u32 count = in->fabric->nodes->len, queued = 0, *distances = g_new(u32, count);
	g_autofree u32 *queue = g_new(u32, count);

	for (u32 i = 0; i < count; i++) {
		bool starts = fabric_node(in->fabric, i)->kind == SPX_NODE_HOST &&
			      (host == NO_INDEX || host == i);

		distances[i] = starts ? 0 : NO_INDEX;
		if (starts)
			queue[queued++] = i;
	}
	for (u32 i = 0; i < queued; i++) {
		for_each_end_of(end, in, queue[i]) {
			if (end->peer && !end_is_host(end->peer) &&
			    distances[end->peer->place.node] == NO_INDEX) {
				distances[end->peer->place.node] = distances[queue[i]] + 1;
				queue[queued++] = end->peer->place.node;
			}
		}
	}
	return distances;
}

/* Another user of the netlink family may change the topology between the dumps. */
static bool is_coherent(const struct inspection *in)
{
	for_each_end(end, in)
		if (end->peer && !end->peer->node)
			return false;
	return true;
}

static bool gather(struct inspection *in, GError **error)
{
	struct fabric *fabric = in->fabric;
	struct fabric_info info;

	if (!fabric_call(fabric, fabric_get, &info, error))
		return false;
	clos_of_note(info.note, &in->plan);

	in->ends = g_new0(struct end, in->stats->ports->len);
	in->node_params = g_new0(struct spx_params, fabric->nodes->len);
	if (in->stats->nodes->len == fabric->nodes->len) {
		if (!fabric_call(fabric, node_get, NO_INDEX, take_node, in, error) ||
		    !fabric_call(fabric, port_get, NO_INDEX, take_port, in, error))
			return false;
		if (is_coherent(in)) {
			in->tiers = distances_from(in, NO_INDEX);
			return true;
		}
	}
	return fail_code(error, EAGAIN, "the fabric changed while it was checked; try again");
}

/* From the cables upwards, so that a cause comes before its effects. */
static bool inspect(struct inspection *in, GError **error)
{
	check_links(in);
	check_settings(in);
	if (!check_routing(in, error))
		return false;
	check_pauses(in);
	check_balance(in);
	return true;
}

/* An array of {"node", "port", "check", "message"}, causes before their effects. */
static json_t *validate_fabric(struct fabric *fabric, GError **error)
{
	struct inspection in = { .fabric = fabric };

	in.stats = stats_read(fabric->be, fabric->name, error);
	if (!in.stats)
		return NULL;
	in.findings = json_array();
	in.found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (!gather(&in, error) || !inspect(&in, error))
		g_clear_pointer(&in.findings, json_decref);

	g_hash_table_unref(in.found);
	g_free(in.tiers);
	g_free(in.node_params);
	g_free(in.ends);
	stats_free(in.stats);
	return in.findings;
}

static GString *findings_text(const json_t *findings)
{
	g_autoptr(GHashTable) seen = tally_new();
	GString *text = g_string_new(NULL);
	size_t count = json_array_size(findings), omitted = 0;

	for (size_t i = 0; i < count; i++) {
		const char *node, *check, *message;
		json_t *port;

		json_unpack(json_array_get(findings, i), "{ss so ss ss}", "node", &node,
			    "port", &port, "check", &check, "message", &message);
		tally_add(seen, g_str_hash(check));
		if (tally_count(seen, g_str_hash(check)) > PRINTED_PER_CHECK)
			omitted++;
		else
			g_string_append_printf(text, "%s%s%s: %s: %s\n", node,
					       json_is_null(port) ? "" : ":",
					       json_string_value(port) ?: "", check, message);
	}
	if (omitted)
		g_string_append_printf(text, "and %zu more like these; -j lists all\n", omitted);
	if (!count)
		g_string_append(text, "no findings\n");
	return text;
}

static bool do_fabric_validate(struct command *cmd, GError **error)
{
	json_t *findings;

	cmd->fabric = command_named_fabric(cmd, error);
	if (!cmd->fabric)
		return false;
	if (cmd->at)
		return command_schedule(cmd, error);
	if (!command_ready_to_look(cmd, error))
		return false;
	findings = validate_fabric(cmd->fabric, error);
	if (!findings)
		return false;

	cmd->failed = json_array_size(findings);
	if (cmd->json) {
		command_print_json(cmd, json_pack("{so}", "findings", findings));
	} else {
		command_print(cmd, findings_text(findings));
		json_decref(findings);
	}
	return true;
}

const struct command_info cmd_fabric_validate = {
	.name = "fabric validate",
	.usage = "[NAME]",
	.help =
		"Check links, cabling, PFC, DSCP, ECN, MTUs, headroom, pauses, BGP, routes and the\n"
		"balance of links and planes. Causes come first, each with what to change. Any\n"
		"finding makes the exit status 1.\n",
	.flags = SCHEDULABLE,
	.execute = do_fabric_validate,
};
