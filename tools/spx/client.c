// SPDX-License-Identifier: GPL-2.0
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/lib/commands/command.h"
#include "tools/lib/commands/help.h"
#include "tools/lib/version.h"
#include "tools/spx/client.h"
#include "tools/spx/compare.h"
#include "tools/spx/html_report.h"
#include "tools/spx/input.h"
#include "tools/spx/launch.h"
#include "tools/spx/output.h"
#include "tools/spx/terminal.h"
#include "tools/spx/top.h"

static bool accept_option(struct args *args, const char *brief, const char *full)
{
	return args_accept(args, brief) || args_accept(args, full) || args_accept(args, full + 1);
}

bool client_parse_options(struct args *args, struct request *request, const char **batch,
			  GError **error)
{
	while (*args->next && **args->next == '-' && !help_word(*args->next)) {
		if (accept_option(args, "-j", "--json")) {
			request->json = true;
		} else if (accept_option(args, "-f", "--fabric")) {
			request->fabric = (char *)args_next(args);
			if (!request->fabric)
				return fail(error, "-f needs a fabric's name");
		} else if (batch && accept_option(args, "-b", "--batch")) {
			*batch = args_next(args);
			if (!*batch)
				return fail(error, "-b needs a file, or - for standard input");
		} else {
			return fail(error, "unknown option '%s'; see 'spx help'", *args->next);
		}
	}
	request->words = args->next;
	return true;
}

static bool connect_daemon(struct client *client, GError **error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SPXD_SOCKET };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int err;

	if (fd >= 0 && !connect(fd, (struct sockaddr *)&address, sizeof(address))) {
		client->socket = fd;
		client->daemon = channel_new(fd);
		return true;
	}

	err = errno;
	if (fd >= 0)
		close(fd);
	if (err == ENOENT || err == ECONNREFUSED)
		return fail_code(error, err,
				 "spxd is not running; start it as root, or use 'spx sim FILE', which needs none");
	return fail_code(error, err, "cannot reach spxd at %s: %s%s", SPXD_SOCKET, strerror(err),
			 err == EACCES ? "; run spx as root, or use 'spx sim FILE'" : "");
}

void client_disconnect(struct client *client)
{
	if (!client->daemon)
		return;
	g_clear_pointer(&client->daemon, channel_free);
	close(client->socket);
}

/* The output goes to @collected if there is one. */
static enum outcome submit(struct client *client, const struct request *request, GString *collected,
			   GError **error)
{
	client->collected = collected;
	if (client->simulator)
		return session_execute(client->simulator, request, error);
	if (!client->daemon && !connect_daemon(client, error))
		return OUTCOME_ERROR;
	return channel_execute(client->daemon, request, &terminal_ops, &client->collected, error);
}

json_t *client_ask(struct client *client, const struct request *request, char **words,
		   GError **error)
{
	g_autoptr(GString) answer = g_string_new(NULL);
	struct request question = *request;

	question.words = words;
	question.json = true;
	if (submit(client, &question, answer, error) == OUTCOME_ERROR)
		return NULL;
	return json_loads(answer->str, JSON_DECODE_ANY, NULL);
}

/* Takes over @text, which is NULL after an error. */
static enum outcome print_answer(char *text)
{
	if (!text)
		return OUTCOME_ERROR;
	terminal_print(text);
	g_free(text);
	return OUTCOME_OK;
}

static bool can_submit(struct client *client)
{
	return client->simulator || client->daemon || connect_daemon(client, NULL);
}

static enum outcome dispatch(struct client *client, const struct request *request, GError **error)
{
	struct args args = { .next = request->words };

	if (help_wanted(request->words))
		return print_answer(help_text(request->words, error));
	/* A mistyped command is that, whether or not spxd runs. */
	if (!command_find(&args, error))
		return OUTCOME_ERROR;
	if (!strcmp(args.topic, "compare"))
		return print_answer(compare(&args, request->json, error));
	if (!strcmp(args.topic, "version") && !can_submit(client))
		return print_answer(args_end(&args, error) ? version_text(false, request->json) :
							     NULL);
	if (!strcmp(args.topic, "exec"))
		return launch_program(client, request, &args, error) ? OUTCOME_OK : OUTCOME_ERROR;
	if (!strcmp(args.topic, "mpirun"))
		return launch_mpi(client, request, &args, error) ? OUTCOME_OK : OUTCOME_ERROR;
	if (!strcmp(args.topic, "top"))
		return top_watch(client, request, &args, error) ? OUTCOME_OK : OUTCOME_ERROR;

	terminal_catch_interrupts();
	if (client->report)
		html_report_prepare(client->report, client, request);
	return submit(client, request, NULL, error);
}

/* For these, Ctrl-C is the way to end. */
static bool is_open_ended(const struct request *request)
{
	char **words = request->words;

	return output_is_recording(words) ||
	       (words[0] && (same_word(words[0], "drops") || same_word(words[0], "trace")));
}

enum outcome client_execute(struct client *client, const struct request *request, GError **error)
{
	struct output outputs[REQUEST_FILES];
	struct request with_files = *request;
	enum outcome outcome;

	if (!outputs_open(outputs, &with_files, error))
		return OUTCOME_ERROR;
	outcome = dispatch(client, &with_files, error);
	if (is_open_ended(request))
		terminal_forget_interrupt();
	outputs_close(outputs);
	return outcome;
}

/* A line of a file, ready to be executed */
struct step {
	unsigned int number;
	struct request request;
	struct output outputs[REQUEST_FILES];
};

static bool prepare(struct step *step, const struct script_line *line,
		    const struct request *defaults, GError **error)
{
	struct args args = { .next = line->words };

	*step = (struct step){ .number = line->number, .request = *defaults };
	step->request.kind = REQUEST_LINE;
	/* Lines get pasted from a shell. */
	args_accept(&args, "spx");
	return client_parse_options(&args, &step->request, NULL, error) &&
	       outputs_open(step->outputs, &step->request, error);
}

static void clear_step(void *step)
{
	outputs_close(((struct step *)step)->outputs);
}

static bool must_stop(enum outcome outcome)
{
	return outcome == OUTCOME_ERROR || terminal_interrupted();
}

static enum outcome execute_steps(struct client *client, const char *path, const GArray *steps,
				  GError **error)
{
	struct request end = { .kind = REQUEST_COMMIT };
	enum outcome worst = OUTCOME_OK;

	for (guint i = 0; i < steps->len && !must_stop(worst); i++) {
		const struct step *step = &g_array_index(steps, struct step, i);
		enum outcome outcome = dispatch(client, &step->request, error);

		if (outcome == OUTCOME_ERROR)
			g_prefix_error(error, "%s:%u: ", input_name(path), step->number);
		worst = MAX(worst, outcome);
	}
	if (!client->daemon && !client->simulator)
		return worst;

	if (client->report && worst != OUTCOME_ERROR)
		html_report_prepare(client->report, client, &end);
	if (must_stop(worst)) {
		end.kind = REQUEST_ABORT;
		submit(client, &end, NULL, NULL);
	} else if (submit(client, &end, NULL, error) == OUTCOME_ERROR) {
		g_prefix_error(error, "%s: ", input_name(path));
		return OUTCOME_ERROR;
	}
	return worst;
}

enum outcome client_execute_file(struct client *client, const char *path,
				 const struct request *defaults, GError **error)
{
	g_autoptr(GArray) lines = script_read(path, error);
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));

	if (!lines)
		return OUTCOME_ERROR;

	/* A file that cannot be written is better known now than after a long run. */
	g_array_set_clear_func(steps, clear_step);
	for (guint i = 0; i < lines->len; i++) {
		const struct script_line *line = &g_array_index(lines, struct script_line, i);
		struct step step;

		if (!prepare(&step, line, defaults, error) ||
		    !outputs_spare(step.outputs, path, error)) {
			clear_step(&step);
			g_prefix_error(error, "%s:%u: ", input_name(path), step.number);
			return OUTCOME_ERROR;
		}
		g_array_append_val(steps, step);
	}
	return execute_steps(client, path, steps, error);
}
