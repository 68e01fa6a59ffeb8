/* SPDX-License-Identifier: GPL-2.0 */
/* How long flows would take if each had the fabric to itself: the base of a slowdown. */
#ifndef SPX_LIB_IDEAL_H
#define SPX_LIB_IDEAL_H

#include "tools/lib/fabric/fabric.h"

/*
 * Gives zeroed @times, for each finished one of a job's @flows, the time from its start to
 * its last acknowledgment: as fast as the shortest paths that are up now allow, if any are.
 */
bool ideal_times(struct fabric *fabric, const GArray *flows, u64 *times, GError **error);

#endif /* SPX_LIB_IDEAL_H */
