// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "tools/lib/commands/command.h"
#include "tools/spx/terminal.h"
#include "tools/spx/top.h"
#include "tools/spx/top_view.h"

#define SLICE_MS	100	/* between looks for Ctrl-C */
#define KEYS		"q quits. Sort by l load, b backlog, p pauses, m marks, d drops."

struct top {
	struct client *client;
	const struct request *request;
	struct screen *screen;		/* NULL: views are printed one after another */
	const struct top_order *order;
	u64 interval;
	u64 count;
	bool quit;

	/* The last two snapshots, and their wall times */
	json_t *before;
	json_t *after;
	gint64 before_at;
	gint64 after_at;
};

static bool parse(struct top *top, struct args *args, GError **error)
{
	const char *sort = top_orders->name;
	const struct keyword keywords[] = {
		KEYWORD_TIME("interval", 100 * SPX_MS, &top->interval),
		KEYWORD_COUNT("count", 1, U32_MAX, &top->count),
		KEYWORD_TEXT("sort", &sort),
		{}
	};

	if (!args_parse(args, keywords, error))
		return false;
	for (top->order = top_orders; top->order->name; top->order++)
		if (same_word(sort, top->order->name))
			return true;
	return fail(error, "cannot sort by '%s'; see 'spx top help'", sort);
}

static bool take_snapshot(struct top *top, GError **error)
{
	json_decref(top->before);
	top->before = top->after;
	top->before_at = top->after_at;
	top->after_at = g_get_monotonic_time();
	top->after = client_ask(top->client, top->request, (char *[]){ "snapshot", NULL }, error);
	return top->after;
}

static void draw_line(void *screen, enum line_style style, const char *text)
{
	screen_add(screen, style, text);
}

static void append_line(void *out, enum line_style style, const char *text)
{
	g_string_append_printf(out, "%s\n", text);
}

static void show(const struct top *top)
{
	gint64 wall = top->before ? top->after_at - top->before_at : 0;
	g_autoptr(json_t) view = top_view_new(top->before, top->after, wall, top->order);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *line = NULL;

	if (top->screen) {
		screen_clear(top->screen);
		top_view_write(view, screen_rows(top->screen) - 1, draw_line, top->screen);
		screen_add(top->screen, LINE_TITLE, KEYS);
	} else if (top->request->json) {
		line = json_line(view);
		terminal_print(line);
	} else {
		top_view_write(view, SIZE_MAX, append_line, text);
		terminal_print(text->str);
	}
}

static void press(struct top *top, int key)
{
	if (key == NO_KEY)
		return;
	top->quit = key == 'q';
	for (const struct top_order *order = top_orders; order->name; order++)
		if (key == *order->name)
			top->order = order;
	show(top);
}

/* Returns whether to go on. */
static bool rest(struct top *top)
{
	gint64 end = top->after_at + top->interval / SPX_US;

	do {
		if (top->screen)
			press(top, screen_key(top->screen, SLICE_MS));
		else
			g_usleep(SLICE_MS * G_TIME_SPAN_MILLISECOND);
		top->quit |= terminal_interrupted() || !terminal_check(NULL);
	} while (!top->quit && g_get_monotonic_time() < end);
	return !top->quit;
}

static bool watch(struct top *top, GError **error)
{
	bool full_screen = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !top->request->json &&
			   !top->count;

	if (!take_snapshot(top, error))
		return false;
	if (full_screen) {
		top->screen = screen_open(error);
		if (!top->screen)
			return false;
		show(top);
	}
	for (u64 shown = 0; (full_screen || shown < MAX(top->count, 1)) && rest(top); shown++) {
		if (!take_snapshot(top, error))
			return false;
		show(top);
	}
	return true;
}

bool top_watch(struct client *client, const struct request *request, struct args *args,
	       GError **error)
{
	struct top top = { .client = client, .request = request, .interval = SPX_SEC };
	bool ok;

	if (request->kind != REQUEST_COMMAND)
		return fail(error,
			    "'top' works only on the command line; for a simulation, use --report");
	terminal_catch_interrupts();
	ok = parse(&top, args, error) && watch(&top, error);
	/* Ctrl-C is one way in which it is meant to end. */
	terminal_forget_interrupt();
	g_clear_pointer(&top.screen, screen_close);
	json_decref(top.before);
	json_decref(top.after);
	return ok;
}
