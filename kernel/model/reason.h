/* SPDX-License-Identifier: GPL-2.0 */
/* Why packets are dropped or trapped. */
#ifndef SPX_MODEL_REASON_H
#define SPX_MODEL_REASON_H

#include "kernel/model/model.h"

#define SPX_FIRST_EXCEPTION	SPX_REASON_MTU

struct spx_reason_info {
	const char *name;	/* devlink's, where it has one */
	const char *text;
};

/* NULL if there is no such reason. */
const struct spx_reason_info *spx_reason_info(enum spx_reason reason);
/* Has a switch also deliver the frames that it drops for @reason. RoCE is never delivered. */
void spx_reason_report(struct spx_node *node, enum spx_reason reason, bool report);
/* The packets that a switch has dropped for @reason, whether it reported them or not. */
u64 spx_reason_drops(const struct spx_node *node, enum spx_reason reason);

#endif /* SPX_MODEL_REASON_H */
