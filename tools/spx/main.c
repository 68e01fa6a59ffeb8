// SPDX-License-Identifier: GPL-2.0
/* spx: the client of spxd, and the simulator. */
#include <signal.h>
#include <stdlib.h>

#include "tools/lib/help.h"
#include "tools/spx/client.h"
#include "tools/spx/terminal.h"

#define EXIT_INTERRUPTED	(128 + SIGINT)

static enum outcome simulate(struct client *client, struct args *args, struct request *request,
			     GError **error)
{
	enum outcome outcome;
	struct backend *be;
	const char *path;

	args->topic = "sim";
	request->json |= args_accept(args, "-j");
	path = args_need(args, "the fabric file", error);
	if (!path || !args_end(args, error))
		return OUTCOME_ERROR;

	be = sim_backend_new();
	client->simulator = session_new(be, &terminal_ops, NULL);
	outcome = client_execute_file(client, path, request, error);
	g_clear_pointer(&client->simulator, session_free);
	be->ops->free(be);
	return outcome;
}

static enum outcome run(struct client *client, char **words, GError **error)
{
	struct request request = { .kind = REQUEST_COMMAND };
	g_auto(GStrv) help = g_strsplit("help", " ", 0);
	struct args args = { .next = words };
	const char *batch = NULL;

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
	else if (!help_wanted(args.next) && args_accept(&args, "sim"))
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
