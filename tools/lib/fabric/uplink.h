/* SPDX-License-Identifier: GPL-2.0 */
/* An uplink's settings, in words and JSON. */
#ifndef SPX_LIB_UPLINK_H
#define SPX_LIB_UPLINK_H

#include <jansson.h>

#include "tools/lib/base/args.h"
#include "tools/lib/fabric/fabric.h"

/* Reads all that follows the word `uplink`. */
bool uplink_parse(struct args *args, struct uplink *uplink, struct spx_params *params,
		  GError **error);
/* Whether its addresses can be told from those that @fabric has. */
bool uplink_check(const struct fabric *fabric, const struct uplink *uplink, GError **error);
/* Appends the words of `link add`, from " uplink" on. */
void uplink_print(GString *out, const struct uplink *uplink);
void uplink_to_json(json_t *object, const struct uplink *uplink);

#endif /* SPX_LIB_UPLINK_H */
