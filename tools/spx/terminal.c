// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/spx/input.h"
#include "tools/spx/terminal.h"

static volatile sig_atomic_t interrupted;
static int output_errno;

static void on_interrupt(int number)
{
	gint64 now = g_get_monotonic_time();
	static gint64 first;

	if (!interrupted) {
		interrupted = true;
		first = now;
		return;
	}
	/* timeout(1) and some shells deliver one interrupt twice. */
	if (now - first > G_TIME_SPAN_SECOND) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

void terminal_catch_interrupts(void)
{
	struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
}

bool terminal_interrupted(void)
{
	return interrupted;
}

void terminal_forget_interrupt(void)
{
	interrupted = false;
}

void terminal_print(const char *text)
{
	if (fputs(text, stdout) == EOF || fflush(stdout))
		output_errno = errno;
}

bool terminal_check(GError **error)
{
	return !output_errno ||
	       fail(error, "cannot write the output: %s", strerror(output_errno));
}

/* A message quotes the user's words, and must stay one line whatever they are. */
static void remark(void *data, const char *text)
{
	g_autofree char *line = g_strdup(text);

	for (char *c = line; *c; c++)
		if (g_ascii_iscntrl(*c))
			*c = '?';
	fprintf(stderr, "spx: %s\n", line);
}

void terminal_error(const GError *error)
{
	remark(NULL, error->message);
}

static void output(void *data, const char *text)
{
	GString *collected = *(GString **)data;

	if (collected)
		g_string_append(collected, text);
	else
		terminal_print(text);
}

static void progress(void *data, const char *text)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r%s\033[K", text);
}

static bool is_interrupted(void *data)
{
	return interrupted;
}

static char *read_file(void *data, const char *path, size_t limit, GError **error)
{
	return input_read(path, limit, error);
}

const struct session_ops terminal_ops = {
	.output = output,
	.progress = progress,
	.interrupted = is_interrupted,
	.read = read_file,
	.remark = remark,
};
