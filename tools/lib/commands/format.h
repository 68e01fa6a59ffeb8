/* SPDX-License-Identifier: GPL-2.0 */
/* The version of fabric files. */
#ifndef SPX_LIB_FORMAT_H
#define SPX_LIB_FORMAT_H

#include "tools/lib/base/args.h"

/* Takes the word after `format` from @args, and refuses a format that is later than ours. */
bool format_check(struct args *args, GError **error);

#endif /* SPX_LIB_FORMAT_H */
