/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which rank runs each node. No result of a run depends on that. */
#ifndef SPX_RANKS_PARTITION_H
#define SPX_RANKS_PARTITION_H

#include <glib.h>

#include "kernel/model/model.h"

/* Appends to @owners a u32 for each node that it lacks. The others stay where they are. */
void partition_extend(GArray *owners, const struct spx_fabric *model, u32 ranks);

#endif /* SPX_RANKS_PARTITION_H */
