// SPDX-License-Identifier: GPL-2.0
/* spxd: builds and drives the kernel's fabrics for spx. See Documentation/daemon.md. */
#include <glib-unix.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "daemon/live.h"
#include "daemon/netns.h"
#include "daemon/repair.h"
#include "daemon/server.h"
#include "tools/lib/protocol.h"

#define PID_FILE	RUN_DIR "/spxd.pid"

static const char usage[] =
	"Usage: spxd [--help]\n"
	"Serves spx on " SPXD_SOCKET ", as root and in the foreground.\n"
	"SIGTERM or SIGINT stops it. Fabrics keep running, and the next spxd finds them.\n";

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

static bool run_daemon(GError **error)
{
	g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
	struct server *server;

	if (geteuid())
		return fail_code(error, EPERM, "must run as root; `spx sim` needs no daemon");

	umask(022);
	signal(SIGPIPE, SIG_IGN);
	g_unix_signal_add(SIGTERM, on_signal, loop);
	g_unix_signal_add(SIGINT, on_signal, loop);
	if (!become_only_instance(error) || !netns_init(error) || !live_recover(error))
		return false;

	server = server_start(error);
	if (!server)
		return false;

	repair_start();
	g_main_loop_run(loop);
	server_stop(server);
	repair_stop();
	return true;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		fputs(usage, stdout);
		return EXIT_SUCCESS;
	}
	if (argc > 1) {
		say("unknown argument '%s': see `spxd --help`", argv[1]);
		return EXIT_FAILURE;
	}
	if (!run_daemon(&error)) {
		say("%s", error->message);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
