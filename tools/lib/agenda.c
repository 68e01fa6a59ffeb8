// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/agenda.h"
#include "tools/lib/clock.h"
#include "tools/lib/commands/command.h"

#define MAX_EVENTS	100000

static const struct keyword at_time = KEYWORD_TIME("at", 0, NULL);

void events_add(GQueue *events, u64 time, char **words)
{
	struct event *event = g_new(struct event, 1);
	GList *before = events->tail;

	event->time = time;
	event->words = words;
	while (before && spx_before(time, ((struct event *)before->data)->time))
		before = before->prev;
	g_queue_insert_after(events, before, event);
}

void event_free(void *event)
{
	g_strfreev(((struct event *)event)->words);
	g_free(event);
}

static bool agenda_read(struct fabric *fabric, u64 start, GQueue *events, GError **error)
{
	g_autofree char *text = NULL;
	char *line, *rest;

	if (!fabric_call(fabric, agenda_get, &text, error))
		return false;
	for (line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		/* The commands have been checked, so no word has a space. */
		g_auto(GStrv) words = g_strsplit(line, " ", 0);
		u64 time;

		if (g_strv_length(words) < 3 || !value_parse(&at_time.info, words[1], &time, NULL))
			return fail(error, "the agenda of %s is damaged; use 'spx at clear'",
				    fabric->name);
		events_add(events, start + time, g_strdupv(words + 2));
	}
	return true;
}

bool agenda_take(struct fabric *fabric, u64 start, GQueue *events, GError **error)
{
	guint before = events->length;

	return agenda_read(fabric, start, events, error) &&
	       (events->length == before || fabric_call(fabric, agenda_set, "", error));
}

static void print_event(GString *out, const struct event *event, u64 start)
{
	g_autofree char *command = g_strjoinv(" ", event->words);
	u64 delay = spx_before(event->time, start) ? 0 : event->time - start;

	g_string_append_printf(out, "at %s %s\n", unit_format(SPX_UNIT_TIME, delay).text, command);
}

bool agenda_put(struct fabric *fabric, u64 start, GQueue *events, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool ok = agenda_read(fabric, start, events, error);

	if (ok && events->length > MAX_EVENTS)
		ok = fail(error, "more than %d commands would wait for the next run; use fewer",
			  MAX_EVENTS);
	for (GList *item = events->head; item; item = item->next)
		if (((struct event *)item->data)->words)
			print_event(text, item->data, start);
	g_queue_clear_full(events, event_free);
	return ok && fabric_call(fabric, agenda_set, text->str, error);
}

bool agenda_save(const struct command *cmd, struct fabric *fabric, GString *out, GError **error)
{
	GQueue events = G_QUEUE_INIT;
	bool ok = agenda_read(fabric, 0, &events, error);

	for (GList *item = events.head; item; item = item->next) {
		const struct event *event = item->data;
		g_autoptr(GError) problem = NULL;
		struct command check = *cmd;

		check.fabric_name = fabric->name;
		check.at = &event->time;
		check.only_check = true;
		if (!command_execute(&check, event->words, &problem))
			g_string_append_printf(out, "# Left out: %s\n# ", problem->message);
		print_event(out, event, 0);
	}
	g_queue_clear_full(&events, event_free);
	return ok;
}

static bool show(struct command *cmd, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(json_t) list = json_array();
	GQueue events = G_QUEUE_INIT;
	bool ok = agenda_read(cmd->fabric, 0, &events, error);

	for (GList *item = events.head; item; item = item->next) {
		const struct event *event = item->data;
		g_autofree char *command = g_strjoinv(" ", event->words);

		print_event(text, event, 0);
		json_array_append_new(list, json_pack("{sf ss}", "t_us",
						      (double)event->time / SPX_US,
						      "command", command));
	}
	g_queue_clear_full(&events, event_free);

	if (ok && cmd->json)
		command_print_json(cmd, g_steal_pointer(&list));
	else if (ok)
		command_print(cmd, g_steal_pointer(&text));
	return ok;
}

/* Starts the agenda's time. An empty agenda leaves the clock alone, for others to hold. */
static bool hold(struct command *cmd, GError **error)
{
	struct fabric *fabric = cmd->fabric;
	g_autofree char *text = NULL;

	if (!fabric_call(fabric, agenda_get, &text, error))
		return false;
	if (*text && (!clock_hold(fabric, error) ||
		      !agenda_take(fabric, fabric->status.now, &fabric->timeline, error)))
		return false;
	if (cmd->json)
		command_print_json(cmd, json_integer(fabric->timeline.length));
	return true;
}

static bool play(struct command *cmd, GError **error)
{
	u32 late = 0;

	if (!clock_play(cmd->fabric, &late, error)) {
		clock_forget(cmd->fabric);
		return false;
	}
	if (late) {
		GString *text = g_string_new(NULL);

		g_string_printf(text,
				"the program ended before %u of the 'at' commands; they were done then\n",
				late);
		command_print(cmd, text);
	}
	return true;
}

static bool do_at(struct command *cmd, GError **error)
{
	struct command later = *cmd;
	const char *text;
	u64 time;

	if (args_accept(&cmd->args, "show"))
		return args_end(&cmd->args, error) && show(cmd, error);
	if (args_accept(&cmd->args, "clear"))
		return args_end(&cmd->args, error) &&
		       fabric_call(cmd->fabric, agenda_set, "", error);

	/* These two are how `exec --fabric-time` does what a run does. */
	if (args_accept(&cmd->args, "hold"))
		return args_end(&cmd->args, error) && hold(cmd, error);
	if (args_accept(&cmd->args, "play"))
		return args_end(&cmd->args, error) && play(cmd, error);

	text = args_need(&cmd->args, "the time", error);
	if (!text || !value_parse(&at_time.info, text, &time, error))
		return false;
	if (!*cmd->args.next)
		return args_need(&cmd->args, "the command", error);
	later.at = &time;
	return command_execute(&later, cmd->args.next, error);
}

const struct command_info cmd_at = {
	.name = "at",
	.usage = "TIME COMMAND | show | clear",
	.help = "Do a 'link set', 'switch set', 'host set', 'fabric set', 'fabric validate' or\n"
		"'trace' at TIME after the next run or 'exec --fabric-time' starts. One that it\n"
		"does not reach is done when it ends.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_at,
};
