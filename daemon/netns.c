// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "daemon/netns.h"
#include "tools/lib/backend.h"

#define THREAD_NETNS	"/proc/thread-self/ns/net"
#define RETRY_US	10000

static int home = -1;

static int share_netns_dir(void)
{
	return mount("", NETNS_DIR, "none", MS_SHARED | MS_REC, NULL);
}

bool netns_init(GError **error)
{
	home = open(THREAD_NETNS, O_RDONLY | O_CLOEXEC);
	if (home < 0)
		return fail_errno(error, "cannot open " THREAD_NETNS);
	if (g_mkdir_with_parents(NETNS_DIR, 0755))
		return fail_errno(error, "cannot create " NETNS_DIR);

	/* Only a mount point can pass new names on to other mount namespaces. */
	if (share_netns_dir() &&
	    (mount(NETNS_DIR, NETNS_DIR, "none", MS_BIND | MS_REC, NULL) || share_netns_dir()))
		return fail_errno(error, "cannot make " NETNS_DIR " a shared mount");
	return true;
}

bool netns_enter_new(GError **error)
{
	if (!unshare(CLONE_NEWNET))
		return true;
	if (errno == ENOSPC)
		return fail_code(error, ENOSPC,
				 "too many network namespaces: raise user.max_net_namespaces");
	return fail_errno(error, "cannot create a network namespace");
}

bool netns_enter(const char *path, GError **error)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || setns(fd, CLONE_NEWNET))
		return fail_errno(error, "cannot enter the namespace %s", path);
	return true;
}

void netns_leave(void)
{
	/* Going on would configure the wrong namespace. */
	while (setns(home, CLONE_NEWNET)) {
		if (errno != ENOMEM)
			g_error("cannot return to the daemon's namespace: %s", g_strerror(errno));
		g_usleep(RETRY_US);
	}
}

bool netns_mount(const char *path, GError **error)
{
	if (mknod(path, S_IFREG, 0))
		return fail_errno(error, "cannot create %s", path);
	if (mount(THREAD_NETNS, path, "none", MS_BIND, NULL)) {
		fail_errno(error, "cannot mount a namespace on %s", path);
		unlink(path);
		return false;
	}
	return true;
}

void netns_unmount(const char *path)
{
	umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW);
	unlink(path);
}

static bool same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool netns_same(const char *path, const char *other_path)
{
	struct stat one, other;

	return !lstat(path, &one) && !lstat(other_path, &other) && same_file(&one, &other);
}

enum netns_kind netns_kind(const char *path)
{
	struct stat one, other;

	if (lstat(path, &one) || fstat(home, &other) || !S_ISREG(one.st_mode))
		return NETNS_UNKNOWN;
	if (one.st_dev != other.st_dev)
		return NETNS_UNMOUNTED;
	return same_file(&one, &other) ? NETNS_HOME : NETNS_OTHER;
}

char *netns_path_of(const char *name)
{
	return *name ? g_build_filename(NETNS_DIR, name, NULL) : g_strdup(THREAD_NETNS);
}
