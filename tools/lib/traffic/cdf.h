/* SPDX-License-Identifier: GPL-2.0 */
/* A distribution of flow sizes: lines of bytes and a cumulative share, linear between them. */
#ifndef SPX_LIB_CDF_H
#define SPX_LIB_CDF_H

#include "tools/lib/base/text.h"

/* Its points, or NULL. The caller unrefs them. */
GArray *cdf_read(struct text *text, GError **error);
double cdf_mean(const GArray *cdf);
/* The size, of at least a byte, below which lies @share, which is less than 1. */
u64 cdf_size(const GArray *cdf, double share);

#endif /* SPX_LIB_CDF_H */
