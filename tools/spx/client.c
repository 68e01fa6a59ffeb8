// SPDX-License-Identifier: GPL-2.0
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/lib/command.h"
#include "tools/lib/help.h"
#include "tools/spx/client.h"
#include "tools/spx/compare.h"
#include "tools/spx/exec.h"
#include "tools/spx/input.h"
#include "tools/spx/terminal.h"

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

/* The output goes to @collected if there is one, which only a live session can do. */
static enum outcome submit(struct client *client, const struct request *request, GString *collected,
			   GError **error)
{
	if (client->simulator)
		return session_execute(client->simulator, request, error);
	if (!client->daemon && !connect_daemon(client, error))
		return OUTCOME_ERROR;
	return channel_execute(client->daemon, request, &terminal_ops, collected, error);
}

static char *find_netns(struct client *client, const struct request *request, const char *node,
			GError **error)
{
	g_autoptr(GString) answer = g_string_new(NULL);
	struct request question = {
		.kind = request->kind,
		.words = (char *[]){ "netns", (char *)node, NULL },
		.fabric = request->fabric,
	};

	/* This needs no daemon. In a file, spxd must first finish what it has put off. */
	if (request->kind == REQUEST_COMMAND && request->fabric) {
		g_string_printf(answer, "%s-%s", request->fabric, node);
		if (netns_exists(answer->str))
			return g_strdup(answer->str);
		g_string_truncate(answer, 0);
	}
	if (submit(client, &question, answer, error) == OUTCOME_ERROR)
		return NULL;
	return g_strdup(g_strchomp(answer->str));
}

static bool run_program(struct client *client, const struct request *request, struct args *args,
			GError **error)
{
	const char *node = args_need(args, "the node", error);
	g_autofree char *netns = NULL;

	if (!node)
		return false;
	if (*node == '-')
		return fail(error, "'%s' is not supported; see 'spx exec help'", node);
	args_accept(args, "--");
	if (!*args->next)
		return args_need(args, "the program", error);

	netns = find_netns(client, request, node, error);
	if (!netns)
		return false;
	if (request->kind == REQUEST_COMMAND)
		client->exec_status = exec_in_netns(netns, args->next, error);
	else
		client->exec_status = spawn_in_netns(netns, args->next, error);
	return !client->exec_status;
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

enum outcome client_execute(struct client *client, const struct request *request, GError **error)
{
	struct args args = { .next = request->words };

	if (help_wanted(request->words))
		return print_answer(help_text(request->words, error));
	/* A mistyped command is that, whether or not spxd runs. */
	if (!command_find(&args, error))
		return OUTCOME_ERROR;
	if (!strcmp(args.topic, "compare"))
		return print_answer(compare(&args, request->json, error));
	if (!strcmp(args.topic, "exec"))
		return run_program(client, request, &args, error) ? OUTCOME_OK : OUTCOME_ERROR;

	terminal_catch_interrupts();
	return submit(client, request, NULL, error);
}

static enum outcome execute_line(struct client *client, char **words, struct request request,
				 GError **error)
{
	struct args args = { .next = words };

	/* Lines get pasted from a shell. */
	args_accept(&args, "spx");
	request.kind = REQUEST_LINE;
	if (!client_parse_options(&args, &request, NULL, error))
		return OUTCOME_ERROR;
	return client_execute(client, &request, error);
}

static bool must_stop(enum outcome outcome)
{
	return outcome == OUTCOME_ERROR || terminal_interrupted();
}

enum outcome client_execute_file(struct client *client, const char *path,
				 const struct request *defaults, GError **error)
{
	g_autoptr(GArray) lines = script_read(path, error);
	struct request end = { .kind = REQUEST_COMMIT };
	enum outcome worst = OUTCOME_OK;

	if (!lines)
		return OUTCOME_ERROR;
	for (guint i = 0; i < lines->len && !must_stop(worst); i++) {
		const struct script_line *line = &g_array_index(lines, struct script_line, i);
		enum outcome outcome = execute_line(client, line->words, *defaults, error);

		if (outcome == OUTCOME_ERROR)
			g_prefix_error(error, "%s:%u: ", input_name(path), line->number);
		worst = MAX(worst, outcome);
	}
	if (!client->daemon && !client->simulator)
		return worst;

	if (must_stop(worst)) {
		end.kind = REQUEST_ABORT;
		submit(client, &end, NULL, NULL);
	} else if (submit(client, &end, NULL, error) == OUTCOME_ERROR) {
		g_prefix_error(error, "%s: ", input_name(path));
		return OUTCOME_ERROR;
	}
	return worst;
}
