/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPXD_UTIL_H
#define SPXD_UTIL_H

#include <fcntl.h>
#include <unistd.h>

#include "kernel/model/env.h"
#include "tools/lib/base/error.h"

#define RUN_DIR		"/run/spx"

/* Like fail(), with errno as the code and its text at the end. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A line in the daemon's log, which is standard error. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Makes another library's allocation end the daemon on failure, as GLib's do. */
static inline void *must_alloc(void *memory)
{
	if (!memory)
		g_error("out of memory");
	return memory;
}

static inline void close_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* Closes a descriptor at the end of its scope. */
#define auto_close	__attribute__((__cleanup__(close_fd)))

#endif /* SPXD_UTIL_H */
