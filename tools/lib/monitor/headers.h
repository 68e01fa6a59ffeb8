/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a frame's headers, for people. */
#ifndef SPX_LIB_HEADERS_H
#define SPX_LIB_HEADERS_H

#include <jansson.h>

#include "tools/lib/base/units.h"

/* An object with the fields that @bytes reach, and never any payload. */
json_t *headers_to_json(const u8 *bytes, u32 length);
struct value_text ip_format(struct spx_ip ip);

#endif /* SPX_LIB_HEADERS_H */
