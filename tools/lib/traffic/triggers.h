/* SPDX-License-Identifier: GPL-2.0 */
/* htsim's triggers, as those of the model: a flow starts at a trigger's n-th firing. */
#ifndef SPX_LIB_TRIGGERS_H
#define SPX_LIB_TRIGGERS_H

#include "tools/lib/backend.h"

struct trigger {
	u64 id;			/* in its file */
	unsigned int line;	/* that defines it, or until one does, that first names it */
	bool defined;
	bool multishot;		/* each firing starts one flow */
	u32 count;		/* else, the firing that starts all */
};

#define trigger_at(triggers, number)	(&g_array_index(triggers, struct trigger, (number) - 1))

/*
 * Sets SPX_FLOW_FIRINGS in the @flows that wait for @triggers. Returns the index
 * of the first flow that can never start, or NO_INDEX.
 */
u32 triggers_resolve(const GArray *triggers, GArray *flows);

#endif /* SPX_LIB_TRIGGERS_H */
