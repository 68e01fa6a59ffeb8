/* SPDX-License-Identifier: GPL-2.0 */
/* The checks of `fabric validate`. */
#ifndef SPX_LIB_VALIDATE_H
#define SPX_LIB_VALIDATE_H

#include <jansson.h>

#include "tools/lib/fabric/fabric.h"

/*
 * An array of {"node", "port", "check", "message"}, causes before their effects;
 * "port" is null for a whole node. @fabric has just been loaded. This reads every
 * parameter and follows every route, so it is too slow to call each second.
 */
json_t *validate_fabric(struct fabric *fabric, GError **error);

#endif /* SPX_LIB_VALIDATE_H */
