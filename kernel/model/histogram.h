/* SPDX-License-Identifier: GPL-2.0 */
/* Counts of times, in buckets that are within 0.4% of their value or 1 ns. */
#ifndef SPX_MODEL_HISTOGRAM_H
#define SPX_MODEL_HISTOGRAM_H

#include "kernel/model/model.h"

#define SPX_HISTOGRAM_UNIT	10	/* bits */
#define SPX_HISTOGRAM_DETAIL	8	/* bits */
#define SPX_HISTOGRAM_OCTAVES	28	/* up to 35 s */
#define SPX_HISTOGRAM_BUCKETS	(SPX_HISTOGRAM_OCTAVES << SPX_HISTOGRAM_DETAIL)

struct spx_histogram {
	u64 count;
	u64 min;
	u64 max;
	u64 buckets[SPX_HISTOGRAM_BUCKETS];
};

static inline void spx_histogram_add(struct spx_histogram *histogram, u64 time)
{
	u64 units = time >> SPX_HISTOGRAM_UNIT;
	u64 shift = spx_highest_bit(units | BIT(SPX_HISTOGRAM_DETAIL)) - SPX_HISTOGRAM_DETAIL;
	u64 bucket = (shift << SPX_HISTOGRAM_DETAIL) + (units >> shift);

	histogram->buckets[spx_min(bucket, SPX_HISTOGRAM_BUCKETS - 1)]++;
	histogram->min = histogram->count++ ? spx_min(histogram->min, time) : time;
	histogram->max = spx_max(histogram->max, time);
}

void spx_histogram_merge(struct spx_histogram *histogram, const struct spx_histogram *other);
u64 spx_histogram_percentile(const struct spx_histogram *histogram, unsigned int percent);

#endif /* SPX_MODEL_HISTOGRAM_H */
