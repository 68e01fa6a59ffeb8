// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/command.h"
#include "tools/spx/fabric_time.h"
#include "tools/spx/launch.h"
#include "tools/spx/mpi.h"
#include "tools/spx/terminal.h"

/* Sets the names of the fabric and the node, as they are spelt in the path of its namespace. */
static bool find_node(struct client *client, const struct request *request, const char *word,
		      char **fabric, char **node, GError **error)
{
	g_autoptr(json_t) answer = NULL;
	const char *path;

	/* This needs no daemon. In a file, spxd must first finish what it has put off. */
	if (request->kind == REQUEST_COMMAND && request->fabric &&
	    node_exists(request->fabric, word)) {
		*fabric = g_strdup(request->fabric);
		*node = g_strdup(word);
		return true;
	}

	answer = client_ask(client, request, (char *[]){ "netns", (char *)word, "path", NULL },
			    error);
	if (!answer)
		return false;
	path = json_string_value(answer) + strlen(FABRICS_DIR "/");
	*fabric = g_strndup(path, strcspn(path, "/"));
	*node = g_path_get_basename(path);
	return true;
}

/* Sets @held if there are `at` commands. The clock then stands until they are played. */
static bool hold_agenda(struct client *client, const struct request *line, bool *held,
			GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(json_t) count = client_ask(client, line, (char *[]){ "at", "hold", NULL },
					     &problem);

	*held = json_integer_value(count);
	/* Programs need no spxd, and the agenda can wait for one. */
	if (!problem || !client->daemon)
		return true;
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

static bool has_ended(void *data)
{
	return program_has_ended();
}

static void print_remark(void *data, const char *text)
{
	fprintf(stderr, "spx: %s", text);
}

/* Until the last `at` command is done, or the program has ended. */
static bool play_agenda(struct client *client, const struct request *line, GError **error)
{
	struct session_ops ops = terminal_ops;
	struct request play = *line;

	ops.output = print_remark;
	ops.interrupted = has_ended;
	play.words = (char *[]){ "at", "play", NULL };
	return channel_execute(client->daemon, &play, &ops, NULL, error) == OUTCOME_OK;
}

static bool run_timed(struct client *client, const struct request *request,
		      const struct program *program, const struct fabric_time *time, GError **error)
{
	/* The hold would not outlast a whole command. */
	struct request line = { .kind = REQUEST_LINE, .fabric = (char *)program->fabric };
	bool held, ok;

	if (!hold_agenda(client, &line, &held, error) || !program_start(program, error))
		return false;
	ok = !held || play_agenda(client, &line, error);
	if (request->kind == REQUEST_COMMAND)
		client_disconnect(client);

	client->exec_status = program_wait();
	fabric_time_report(time, request->json);
	return ok;
}

static bool launch_timed(struct client *client, const struct request *request,
			 const struct program *program, u64 slowdown, GError **error)
{
	struct program timed = *program;
	struct fabric_time time;
	bool ok;

	client->exec_status = fabric_time_begin(&time, program, slowdown, error);
	timed.environment = time.environment;
	ok = !client->exec_status && run_timed(client, request, &timed, &time, error);
	fabric_time_end(&time);
	return ok;
}

static bool launch(struct client *client, const struct request *request,
		   const struct program *program, const struct time_options *options,
		   GError **error)
{
	if (!fabric_time_check_inherited(program->fabric, error))
		return false;

	if (!options->fabric_time && request->kind == REQUEST_COMMAND) {
		client->exec_status = program_exec(program, error);
		return false;
	}

	if (options->fabric_time) {
		if (!launch_timed(client, request, program, options->slowdown, error))
			return false;
	} else {
		if (!program_start(program, error))
			return false;
		client->exec_status = program_wait();
	}
	/* A file stops there, and must say why. */
	return !client->exec_status || request->kind == REQUEST_COMMAND ||
	       fail_code(error, ECHILD, "%s ended with status %d", program->argv[0],
			 client->exec_status);
}

static bool parse_options(struct args *args, bool *shell, struct time_options *options,
			  GError **error)
{
	*shell = args_accept(args, "--shell");
	if (!time_options_parse(args, options, error))
		return false;
	*shell |= args_accept(args, "--shell");
	return true;
}

bool launch_program(struct client *client, const struct request *request, struct args *args,
		    GError **error)
{
	struct time_options options = {};
	g_autofree char *fabric = NULL;
	g_autofree char *script = NULL;
	g_autofree char *node = NULL;
	const char *word;
	bool shell;

	if (!parse_options(args, &shell, &options, error))
		return false;
	word = args_need(args, "the node", error);
	if (!word)
		return false;
	if (*word == '-')
		return fail(error, "'%s' is not supported; see 'spx exec help'", word);
	args_accept(args, "--");
	if (!*args->next)
		return args_need(args, "the program", error);
	if (!find_node(client, request, word, &fabric, &node, error))
		return false;

	script = g_strjoinv(" ", args->next);
	return launch(client, request, &(struct program){
		.fabric = fabric,
		.node = node,
		.argv = shell ? (char *[]){ "/bin/sh", "-c", script, NULL } : args->next,
	}, &options, error);
}

/* mpirun runs in the first host, where the others can reach it. */
bool launch_mpi(struct client *client, const struct request *request, struct args *args,
		GError **error)
{
	struct time_options options = {};
	g_auto(GStrv) environment = NULL;
	g_autoptr(json_t) hosts = NULL;
	g_autofree char *fabric = NULL;
	g_autofree char *node = NULL;
	g_auto(GStrv) argv = NULL;
	struct mpi_job job;
	const char *first;

	if (!time_options_parse(args, &options, error) || !mpi_parse(args, &job, error))
		return false;
	if (client->simulator)
		return fail(error,
			    "a simulated node runs no programs; use 'spx -b' for a live fabric");

	hosts = client_ask(client, request, (char *[]){ "host", "show", (char *)job.hosts, NULL },
			   error);
	argv = hosts ? mpi_command(&job, hosts, error) : NULL;
	if (!argv)
		return false;
	first = json_string_value(json_object_get(json_array_get(hosts, 0), "name"));
	if (!find_node(client, request, first, &fabric, &node, error))
		return false;

	environment = mpi_environment(fabric, error);
	return environment &&
	       launch(client, request, &(struct program){ fabric, node, argv, environment },
		      &options, error);
}
