/* SPDX-License-Identifier: GPL-2.0 */
/* `spx sim` under mpirun. Without mpirun, a process is rank 0 of 1, and these do nothing. */
#ifndef SPX_RANKS_RANKS_H
#define SPX_RANKS_RANKS_H

#include "tools/lib/backend.h"

/*
 * Returns only in rank 0, with a simulator that spans all ranks. The others serve it, and
 * exit when it is freed.
 */
struct backend *ranks_backend_new(GError **error);

#endif /* SPX_RANKS_RANKS_H */
