// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/lib/backend.h"
#include "tools/spx/exec.h"
#include "tools/spx/terminal.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNALLED	128

static bool fail_errno(GError **error, const char *action, const char *object)
{
	int err = errno;

	return fail_code(error, err, "cannot %s %s: %s%s", action, object, strerror(err),
			 err == EPERM ? "; run spx as root" : "");
}

bool netns_exists(const char *netns)
{
	g_autofree char *path = g_build_filename(NETNS_DIR, netns, NULL);

	return !strchr(netns, '/') && !access(path, F_OK);
}

static bool join(const char *netns, GError **error)
{
	g_autofree char *path = g_build_filename(NETNS_DIR, netns, NULL);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool ok;

	if (fd < 0 && errno == ENOENT)
		return fail(error,
			    "the namespace %s has lost its name; delete the fabric and add it again",
			    netns);
	if (fd < 0)
		return fail_errno(error, "open", path);
	ok = !setns(fd, CLONE_NEWNET) || fail_errno(error, "enter", netns);
	close(fd);
	return ok;
}

/* sysfs shows the devices of the namespace that mounted it. */
static bool remount_sys(const char *netns, GError **error)
{
	if (unshare(CLONE_NEWNS) || mount("", "/", "none", MS_SLAVE | MS_REC, NULL))
		return fail_errno(error, "make private mounts for", netns);
	/* If the old one cannot go, the new one covers it. */
	umount2("/sys", MNT_DETACH);
	return !mount(netns, "/sys", "sysfs", 0, NULL) || fail_errno(error, "mount", "/sys");
}

static bool bind_etc(const char *netns, GError **error)
{
	g_autofree char *folder = g_build_filename(NETNS_ETC_DIR, netns, NULL);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *source = g_build_filename(folder, name, NULL);
		g_autofree char *target = g_build_filename("/etc", name, NULL);

		if (mount(source, target, "none", MS_BIND, NULL))
			return fail_errno(error, "mount the node's own", target);
	}
	return true;
}

int exec_in_netns(const char *netns, char **argv, GError **error)
{
	int status;

	if (!join(netns, error) || !remount_sys(netns, error) || !bind_etc(netns, error))
		return EXIT_FAILURE;
	execvp(argv[0], argv);
	status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	fail_errno(error, "run", argv[0]);
	return status;
}

int spawn_in_netns(const char *netns, char **argv, GError **error)
{
	pid_t child = fork();
	int status;

	if (!child) {
		status = exec_in_netns(netns, argv, error);
		terminal_error(*error);
		_exit(status);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0) {
		fail_errno(error, "run", argv[0]);
		return EXIT_FAILURE;
	}

	status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNALLED + WTERMSIG(status);
	if (status)
		g_set_error(error, SPX_ERROR, ECHILD, "%s ended with status %d", argv[0], status);
	return status;
}
