/* SPDX-License-Identifier: GPL-2.0 */
/* Whether there is memory for something, asked before it is made. */
#ifndef SPX_LIB_ROOM_H
#define SPX_LIB_ROOM_H

#include "tools/lib/base/units.h"

struct room {
	u64 bytes;
	const char *limit;	/* what sets it, as the end of "12M is available ..." */
};

/* Bytes that the simulator has freed, and keeps to use again. */
extern u64 room_kept;

/*
 * Whether @bytes more fit. @what is the subject of "needs about 3G of memory". It is quick
 * enough to call for each small thing, as it looks only once for every few megabytes.
 */
bool room_check(u64 bytes, const char *what, GError **error);
/* This process is one of @all ranks, and @here of them take as much of this machine's memory. */
void room_share(u32 here, u32 all);
/* This rank's part of @bytes that all ranks divide. */
u64 room_part(u64 bytes);
/* What this process may still take. @root has proc and sys, and is "/" but in tests. */
struct room room_measure(const char *root);

#endif /* SPX_LIB_ROOM_H */
