/* SPDX-License-Identifier: GPL-2.0 */
/* The back end whose fabrics are in the kernel, and whose nodes are namespaces. */
#ifndef SPXD_LIVE_H
#define SPXD_LIVE_H

#include "tools/lib/session.h"

struct backend *live_backend_new(void);
/* In a session of its own, which takes its turn as a client's does. @output may be NULL. */
enum outcome live_execute(const struct request *request, GString *output, GError **error);

#endif /* SPXD_LIVE_H */
