// SPDX-License-Identifier: GPL-2.0
/* `drops`: What Just Happened. */
#include "tools/lib/fabric/places.h"
#include "tools/lib/monitor/events.h"
#include "tools/lib/monitor/observation.h"

#define ANY_TYPE	__SPX_EVENT_TYPE_COUNT
#define TEXT_FORMAT	"%-16s %-10s %-24s %10s  %-15s %-15s %14s %14s\n"

struct query {
	GHashTable *places;	/* by place_key(); NULL for all */
	u64 type;
	bool headers;
};

struct follower {
	struct observation observation;
	struct query query;
	void *listener;
	GHashTable *counts;	/* what has been printed of each event, by its id */
	bool titled;
	u64 lost;
};

static void *place_key(u32 node, u32 port)
{
	return GSIZE_TO_POINTER((u64)node << 32 | port);
}

static bool matches(const struct query *query, const struct spx_event_report *event)
{
	u32 node = event->field[SPX_EVENT_NODE], port = event->field[SPX_EVENT_PORT];

	if (query->type != ANY_TYPE && query->type != event->field[SPX_EVENT_TYPE])
		return false;
	return !query->places || g_hash_table_contains(query->places, place_key(node, port)) ||
	       g_hash_table_contains(query->places, place_key(node, NO_INDEX));
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static double time_of(const json_t *object, const char *key)
{
	return json_real_value(json_object_get(object, key));
}

static void print_headers(GString *out, json_t *headers)
{
	const char *key;
	json_t *value;

	g_string_append(out, "   ");
	json_object_foreach(headers, key, value) {
		if (json_is_string(value))
			g_string_append_printf(out, " %s %s", key, json_string_value(value));
		else
			g_string_append_printf(out, " %s %lld", key, json_integer_value(value));
	}
	g_string_append_c(out, '\n');
}

static void print_event(GString *out, const json_t *event, bool with_headers)
{
	g_autofree char *port = g_strdup_printf("%s:%s", text_of(event, "node"),
						text_of(event, "port"));
	json_t *headers = json_object_get(event, "headers");
	char count[24], first[32], last[32];

	g_snprintf(count, sizeof(count), "%lld",
		   json_integer_value(json_object_get(event, "count")));
	g_snprintf(first, sizeof(first), "%.3f", time_of(event, "first_us"));
	g_snprintf(last, sizeof(last), "%.3f", time_of(event, "last_us"));
	g_string_append_printf(out, TEXT_FORMAT, port, text_of(event, "type"),
			       text_of(event, "reason"), count,
			       text_of(event, "src_host") ?: text_of(event, "src") ?: "-",
			       text_of(event, "dst_host") ?: text_of(event, "dst") ?: "-",
			       first, last);
	if (with_headers && json_is_object(headers))
		print_headers(out, headers);
}

/* What the log has forgotten is an element too, so that the counts still add up. */
static json_t *lost_to_json(u64 lost)
{
	return json_pack("{sn, sn, ss, sI, sn, sn, ss, ss}", "node", "port",
			 "reason", "events_lost", "count", (json_int_t)lost, "src", "dst",
			 "type", "lost",
			 "description", "the log was full, and forgot its stalest entries");
}

/* *@lost is how many lost events the reader knows of. */
static bool print_events(struct command *cmd, const struct query *query, GArray *events,
			 bool with_title, u64 *lost, GError **error)
{
	struct fabric_stats *stats = stats_read(cmd->be, cmd->fabric->name, error);
	g_autoptr(json_t) list = json_array();
	GString *text;
	u64 newly_lost;

	if (!stats)
		return false;
	for (u32 i = 0; i < events->len; i++)
		json_array_append_new(list, event_to_json(event_at(events, i), stats));
	/* Clearing the log starts the count again. */
	newly_lost = stats->clock[SPX_CLOCK_STAT_EVENTS_LOST];
	newly_lost -= newly_lost < *lost ? 0 : *lost;
	*lost = stats->clock[SPX_CLOCK_STAT_EVENTS_LOST];
	stats_free(stats);

	if (cmd->json) {
		if (newly_lost)
			json_array_append_new(list, lost_to_json(newly_lost));
		command_print_json(cmd, g_steal_pointer(&list));
		return true;
	}
	text = g_string_new(NULL);
	if (with_title && events->len)
		g_string_printf(text, TEXT_FORMAT, "port", "type", "reason", "count", "src", "dst",
				"first_us", "last_us");
	else if (with_title)
		g_string_assign(text, "no drops and no events\n");
	for (size_t i = 0; i < json_array_size(list); i++)
		print_event(text, json_array_get(list, i), query->headers);
	if (newly_lost)
		g_string_append_printf(text,
				       "%llu more were lost: the log keeps %d entries, the freshest\n",
				       newly_lost, SPX_MAX_EVENTS);
	command_print(cmd, text);
	return true;
}

static bool list(struct command *cmd, const struct query *query, GError **error)
{
	g_autoptr(GArray) events = events_read(cmd->be, cmd->fabric->name, error);
	u32 kept = 0;
	u64 lost = 0;

	if (!events)
		return false;
	for (u32 i = 0; i < events->len; i++)
		if (matches(query, event_at(events, i)))
			*event_at(events, kept++) = *event_at(events, i);
	g_array_set_size(events, kept);
	return print_events(cmd, query, events, true, &lost, error);
}

/* Keeps of @events what has not been printed, with only the new part of each count. */
static bool print_news(struct follower *follower, GArray *events, GError **error)
{
	bool with_title = !follower->titled;
	u32 kept = 0;

	for (u32 i = 0; i < events->len; i++) {
		struct spx_event_report *event = event_at(events, i);
		void *id = GSIZE_TO_POINTER(event->field[SPX_EVENT_ID]);
		u64 printed = GPOINTER_TO_SIZE(g_hash_table_lookup(follower->counts, id));
		u64 count = event->field[SPX_EVENT_COUNT];

		if (count <= printed || !matches(&follower->query, event))
			continue;
		g_hash_table_insert(follower->counts, id, GSIZE_TO_POINTER(count));
		event->field[SPX_EVENT_COUNT] -= printed;
		*event_at(events, kept++) = *event;
	}
	if (!kept)
		return true;
	g_array_set_size(events, kept);
	events_sort(events);
	follower->titled = true;
	return print_events(&follower->observation.cmd, &follower->query, events, with_title,
			    &follower->lost, error);
}

/* Keeps the counts of only those events that the log still has. */
static bool prune(struct follower *follower, GError **error)
{
	struct command *cmd = &follower->observation.cmd;
	g_autoptr(GHashTable) old = NULL;
	g_autoptr(GArray) events = NULL;

	if (g_hash_table_size(follower->counts) < 4 * SPX_MAX_EVENTS)
		return true;
	events = events_read(cmd->be, cmd->fabric->name, error);
	if (!events)
		return false;
	old = follower->counts;
	follower->counts = g_hash_table_new(NULL, NULL);
	for (u32 i = 0; i < events->len; i++) {
		void *id = GSIZE_TO_POINTER(event_at(events, i)->field[SPX_EVENT_ID]);

		g_hash_table_insert(follower->counts, id, g_hash_table_lookup(old, id));
	}
	return true;
}

static bool poll_news(struct observation *observation, u32 wait_ms, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct spx_event_report));
	struct follower *follower = container_of(observation, struct follower, observation);
	struct command *cmd = &observation->cmd;
	bool ok;

	session_step_aside(cmd->session);
	ok = cmd->be->ops->telemetry->listen_read(follower->listener, wait_ms, events, error);
	session_step_in(cmd->session);
	return ok && print_news(follower, events, error) && prune(follower, error);
}

static bool end_following(struct observation *observation, GError **error)
{
	g_autofree struct follower *follower = container_of(observation, struct follower,
							    observation);
	struct command *cmd = &observation->cmd;
	/* The last news may not have been sent yet. */
	g_autoptr(GArray) events = events_read(cmd->be, cmd->fabric->name, error);
	bool ok = events && print_news(follower, events, error);

	cmd->be->ops->telemetry->listen_stop(follower->listener);
	g_clear_pointer(&follower->query.places, g_hash_table_unref);
	g_hash_table_unref(follower->counts);
	return ok;
}

static const struct observation_ops follower_ops = {
	.poll = poll_news,
	.end = end_following,
};

static bool follow(struct command *cmd, const struct query *query, GError **error)
{
	struct follower *follower;
	void *listener;

	if (!telemetry_call(cmd->fabric, listen_start, &listener, error))
		return false;
	follower = g_new0(struct follower, 1);
	follower->query = *query;
	if (query->places)
		g_hash_table_ref(query->places);
	follower->listener = listener;
	follower->counts = g_hash_table_new(NULL, NULL);
	return observation_run(&follower->observation, &follower_ops, cmd, error);
}

static bool is_keyword(const struct keyword *keywords, const char *word)
{
	while (keywords->info.name && !same_word(keywords->info.name, word))
		keywords++;
	return keywords->info.name;
}

static GHashTable *parse_places(struct command *cmd, GError **error)
{
	g_autoptr(GArray) places = NULL;
	GHashTable *set;

	if (cmd->fabric->loaded || fabric_load(cmd->fabric, error))
		places = places_parse(cmd->fabric, args_next(&cmd->args), PLACE_NODE | PLACE_PORT,
				      error);
	if (!places)
		return NULL;
	set = g_hash_table_new(NULL, NULL);
	for (u32 i = 0; i < places->len; i++)
		g_hash_table_add(set,
				 place_key(place_at(places, i).node, place_at(places, i).port));
	return set;
}

/* It is called often, so it loads the fabric only to read a list. */
static bool do_drops(struct command *cmd, GError **error)
{
	struct query query = { .type = ANY_TYPE };
	g_autoptr(GHashTable) places = NULL;
	bool following = false;
	const struct keyword keywords[] = {
		{
			.info = SPX_PARAM("type", 0, CHOICE, 0, ANY_TYPE - 1, 0, NULL,
					  .choices = event_type_names),
			.value = &query.type,
		},
		KEYWORD_FLAG("headers", &query.headers),
		KEYWORD_FLAG("follow", &following),
		{}
	};

	cmd->fabric = session_fabric(cmd->session, cmd->fabric_name, error);
	if (!cmd->fabric)
		return false;
	if (args_accept(&cmd->args, "clear"))
		return args_end(&cmd->args, error) &&
		       telemetry_call(cmd->fabric, events_clear, error);

	if (*cmd->args.next && !is_keyword(keywords, *cmd->args.next)) {
		places = parse_places(cmd, error);
		if (!places)
			return false;
	}
	if (!args_parse(&cmd->args, keywords, error))
		return false;
	query.places = places;
	return following ? follow(cmd, &query, error) : list(cmd, &query, error);
}

const struct command_info cmd_drops = {
	.name = "drops",
	.usage = "[LIST] [type drop|layer-1|congestion] [headers] [follow] | clear",
	.help = "Print What Just Happened at all ports, or the listed nodes and ports: drops by\n"
		"reason and flow, the worst first; then layer-1 and congestion events.\n"
		"  headers   add those of each entry's first packet, as -j always does\n"
		"  follow    go on printing what is new, until Ctrl-C or the fabric file's end\n"
		"  clear     empty the log; the counters of 'stats' stay\n",
	.execute = do_drops,
};
