/* SPDX-License-Identifier: GPL-2.0 */
/* Captures in the simulator. */
#ifndef SPX_LIB_SIM_TAP_H
#define SPX_LIB_SIM_TAP_H

#include "tools/lib/backend.h"

struct sim_tap;

/* @taps has all those of @model. It is empty at first, and must be so when @model goes. */
struct sim_tap *sim_tap_new(GQueue *taps, struct spx_fabric *model, struct spx_port *port,
			    struct frame_sink *sink);
void sim_tap_free(struct sim_tap *tap);
/* Spares the model from encoding frames that are no longer wanted. */
void sim_taps_update(GQueue *taps);

#endif /* SPX_LIB_SIM_TAP_H */
