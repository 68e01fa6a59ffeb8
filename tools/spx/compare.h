/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPX_COMPARE_H
#define SPX_COMPARE_H

#include "tools/lib/base/args.h"

/* The output of `compare` with @args, or NULL. The caller frees it. */
char *compare(struct args *args, bool json, GError **error);

#endif /* SPX_COMPARE_H */
