/* SPDX-License-Identifier: GPL-2.0 */
/* Network namespaces, and the mounts that keep and name them. */
#ifndef SPXD_NETNS_H
#define SPXD_NETNS_H

#include "daemon/util.h"

/* What a file stands for */
enum netns_kind {
	NETNS_UNKNOWN,
	NETNS_UNMOUNTED,	/* nothing: its maker ended before the mount */
	NETNS_HOME,		/* the daemon's own namespace, which is the machine's */
	NETNS_OTHER,
};

/* Notes the daemon's own namespace, and prepares NETNS_DIR as `ip netns` does. */
bool netns_init(GError **error);

/* These move the calling thread only. It returns with netns_leave(). */
bool netns_enter_new(GError **error);
bool netns_enter(const char *path, GError **error);
void netns_leave(void);

/* Mounts the thread's namespace on a new file. EEXIST if there is one. */
bool netns_mount(const char *path, GError **error);
void netns_unmount(const char *path);
bool netns_same(const char *path, const char *other_path);
enum netns_kind netns_kind(const char *path);
/* The namespace of `ip netns` called @name, or the daemon's own for "". The caller frees it. */
char *netns_path_of(const char *name);

#endif /* SPXD_NETNS_H */
