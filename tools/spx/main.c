// SPDX-License-Identifier: GPL-2.0
/* spx: the client of spxd, and the simulator. */
#include <signal.h>
#include <stdlib.h>

#include "tools/lib/commands/help.h"
#include "tools/lib/version.h"
#include "tools/ranks/ranks.h"
#include "tools/spx/client.h"
#include "tools/spx/html_report.h"
#include "tools/spx/terminal.h"

#define EXIT_INTERRUPTED	(128 + SIGINT)

static bool parse_sim(struct args *args, struct request *request, const char **path,
		      const char **report, GError **error)
{
	args->topic = "sim";
	while (*args->next) {
		if (args_accept(args, "-j")) {
			request->json = true;
		} else if (args_accept(args, "--report")) {
			*report = args_need(args, "the report's file", error);
			if (!*report)
				return false;
			if (**report == '-')
				return fail(error, "--report takes a file, not '%s'", *report);
		} else if (!*path) {
			*path = args_next(args);
		} else {
			break;
		}
	}
	return (*path || args_need(args, "the fabric file", error)) && args_end(args, error);
}

static enum outcome simulate_on(struct backend *be, struct client *client, const char *path,
				const struct request *request, GError **error)
{
	enum outcome outcome;

	client->simulator = session_new(be, &terminal_ops, &client->collected);
	outcome = client_execute_file(client, path, request, error);
	g_clear_pointer(&client->simulator, session_free);
	if (client->report && outcome != OUTCOME_ERROR && !html_report_write(client->report, error))
		return OUTCOME_ERROR;
	return outcome;
}

static enum outcome simulate(struct client *client, struct args *args, struct request *request,
			     GError **error)
{
	const char *path = NULL, *report = NULL;
	enum outcome outcome = OUTCOME_ERROR;
	struct backend *be = ranks_backend_new(error);

	if (!be)
		return OUTCOME_ERROR;
	if (help_wanted(request->words)) {
		outcome = client_execute(client, request, error);
	} else if (parse_sim(args, request, &path, &report, error)) {
		if (report)
			client->report = html_report_new(report, be, error);
		if (!report || client->report)
			outcome = simulate_on(be, client, path, request, error);
	}
	g_clear_pointer(&client->report, html_report_free);
	be->ops->free(be);
	return outcome;
}

static enum outcome run(struct client *client, char **words, GError **error)
{
	struct request request = { .kind = REQUEST_COMMAND };
	g_auto(GStrv) help = g_strsplit("help", " ", 0);
	struct args args = { .next = words };
	const char *batch = NULL;

	if (args_accept(&args, "--version") || args_accept(&args, "-V")) {
		terminal_print("spx " SPX_VERSION "\n");
		return OUTCOME_OK;
	}
	if (!client_parse_options(&args, &request, &batch, error))
		return OUTCOME_ERROR;
	if (batch && *args.next) {
		g_set_error(error, SPX_ERROR, EINVAL,
			    "unexpected '%s'; give either -b or a command",
			    *args.next);
		return OUTCOME_ERROR;
	}
	if (batch)
		return client_execute_file(client, batch, &request, error);
	if (!*args.next)
		request.words = help;
	else if (args_accept(&args, "sim"))
		return simulate(client, &args, &request, error);
	return client_execute(client, &request, error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct client client = {};
	enum outcome outcome = run(&client, argv + (argc > 0), &error);

	client_disconnect(&client);
	if (outcome == OUTCOME_ERROR || !terminal_check(&error))
		terminal_error(error);
	if (terminal_interrupted())
		return EXIT_INTERRUPTED;
	if (client.exec_status)
		return client.exec_status;
	return outcome == OUTCOME_OK && !error ? EXIT_SUCCESS : EXIT_FAILURE;
}
