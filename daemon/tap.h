/* SPDX-License-Identifier: GPL-2.0 */
/* The back end's captures. Each has a thread, so that it goes on between its session's commands. */
#ifndef SPXD_TAP_H
#define SPXD_TAP_H

#include "tools/lib/backend.h"

bool tap_start(struct backend *be, const char *fabric, u32 node, u32 port, struct frame_sink *sink,
	       void **tap, GError **error);
u64 tap_stop(struct backend *be, void *tap);

#endif /* SPXD_TAP_H */
