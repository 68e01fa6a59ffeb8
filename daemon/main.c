// SPDX-License-Identifier: GPL-2.0
/* spxd: builds and drives the kernel's fabrics for spx. See Documentation/daemon.md. */
#include <glib-unix.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "daemon/netns.h"
#include "daemon/recover.h"
#include "daemon/repair.h"
#include "daemon/server.h"
#include "daemon/site.h"
#include "tools/lib/protocol.h"
#include "tools/lib/version.h"

#define PID_FILE	RUN_DIR "/spxd.pid"
#define STOP_SECONDS	20

static const char summary[] =
	"Serves spx on " SPXD_SOCKET ", as root and in the foreground.\n"
	"SIGTERM or SIGINT stops it. Fabrics keep running, and the next spxd finds them.";

static char *http_address;
static char **http_names;
static gboolean clean_wanted;
static gboolean version_wanted;

static const GOptionEntry options[] = {
	{ "http", 0, 0, G_OPTION_ARG_STRING, &http_address,
	  "Of the metrics and the page [" HTTP_DEFAULT_ADDRESS "]", "ADDRESS:PORT|off" },
	{ "http-host", 0, 0, G_OPTION_ARG_STRING_ARRAY, &http_names,
	  "Answer to this host name too; may be repeated", "NAME" },
	{ "clean", 0, 0, G_OPTION_ARG_NONE, &clean_wanted,
	  "Delete every fabric and all of spxd's files, and exit", NULL },
	{ "version", 0, 0, G_OPTION_ARG_NONE, &version_wanted, "Print the version", NULL },
	{}
};

/* The file stays open and locked for as long as the process lives. */
static bool become_only_instance(GError **error)
{
	int fd;

	if (g_mkdir_with_parents(RUN_DIR, 0755))
		return fail_errno(error, "cannot create " RUN_DIR);
	fd = open(PID_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno(error, "cannot open " PID_FILE);
	if (flock(fd, LOCK_EX | LOCK_NB))
		return fail(error, "already running: use it, or stop the process in " PID_FILE);
	if (ftruncate(fd, 0) || dprintf(fd, "%d\n", getpid()) < 0)
		return fail_errno(error, "cannot write " PID_FILE);
	return true;
}

static gboolean on_signal(void *loop)
{
	g_main_loop_quit(loop);
	return G_SOURCE_CONTINUE;
}

/* A command can be stuck for good, as on a pipe that no one reads. */
static void *stop_regardless(void *data)
{
	g_usleep((gulong)STOP_SECONDS * G_USEC_PER_SEC);
	say("a command has not ended in %d s; the next spxd tidies up after it", STOP_SECONDS);
	_exit(EXIT_SUCCESS);
}

/* A switch with tenants takes two, and the usual limit is 1,024. */
static void allow_descriptors(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

/* Fabrics are of use without HTTP, so only an address that was asked for must work. */
static bool start_site(struct http **http, GError **error)
{
	g_autoptr(GError) problem = NULL;

	if (!g_strcmp0(http_address, "off"))
		return true;
	*http = http_start(http_address ?: HTTP_DEFAULT_ADDRESS, http_names, site_resources,
			   &problem);
	if (problem && http_address)
		return fail(error, "%s; give --http another address", problem->message);
	if (problem)
		say("%s; going on without it: see `spxd --help`", problem->message);
	return true;
}

static bool clean(GError **error)
{
	if (!recover_clean(error))
		return false;
	unlink(SPXD_SOCKET);
	unlink(PID_FILE);
	rmdir(RUN_DIR);
	return true;
}

static bool run_daemon(GError **error)
{
	g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
	struct http *http = NULL;
	struct server *server;

	if (version_wanted)
		return puts("spxd " SPX_VERSION) >= 0 || fail_errno(error, "cannot print");
	if (geteuid())
		return fail_code(error, EPERM, "must run as root; `spx sim` needs no daemon");

	umask(022);
	allow_descriptors();
	signal(SIGPIPE, SIG_IGN);
	g_unix_signal_add(SIGTERM, on_signal, loop);
	g_unix_signal_add(SIGINT, on_signal, loop);
	if (!become_only_instance(error) || !netns_init(error))
		return false;
	if (clean_wanted)
		return clean(error);
	if (!recover_fabrics(error))
		return false;

	server = start_site(&http, error) ? server_start(error) : NULL;
	if (!server)
		return false;

	/* FRR must not inherit systemd's socket. */
	sd_notify(true, "READY=1");
	repair_start();
	g_main_loop_run(loop);
	g_thread_unref(g_thread_new("deadline", stop_regardless, NULL));
	server_stop(server);
	g_clear_pointer(&http, http_stop);
	repair_stop();
	return true;
}

static bool parse_options(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) problem = NULL;

	g_option_context_set_summary(context, summary);
	g_option_context_add_main_entries(context, options, NULL);
	g_option_context_set_ignore_unknown_options(context, true);
	if (!g_option_context_parse(context, &argc, &argv, &problem))
		return fail(error, "%s: see `spxd --help`", problem->message);
	return argc <= 1 || fail(error, "unknown argument '%s': see `spxd --help`", argv[1]);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (!parse_options(argc, argv, &error) || !run_daemon(&error)) {
		say("%s", error->message);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
