/* SPDX-License-Identifier: GPL-2.0 */
/* The simulator's telemetry operations. */
#ifndef SPX_LIB_SIM_TELEMETRY_H
#define SPX_LIB_SIM_TELEMETRY_H

#include "tools/lib/backend.h"

extern const struct telemetry_ops sim_telemetry_ops;

/* Hands the rows of @watches to their sinks. Called after each run of the engine. */
void sim_watches_drain(GQueue *watches);

#endif /* SPX_LIB_SIM_TELEMETRY_H */
