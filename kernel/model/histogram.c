// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/histogram.h"

void spx_histogram_merge(struct spx_histogram *histogram, const struct spx_histogram *other)
{
	if (!other->count)
		return;
	histogram->min = histogram->count ? spx_min(histogram->min, other->min) : other->min;
	histogram->max = spx_max(histogram->max, other->max);
	histogram->count += other->count;
	for (unsigned int i = 0; i < SPX_HISTOGRAM_BUCKETS; i++)
		histogram->buckets[i] += other->buckets[i];
}

u64 spx_histogram_percentile(const struct spx_histogram *histogram, unsigned int percent)
{
	u64 rank = spx_div_up(histogram->count * percent, 100), bucket = 0, shift, middle;

	for (u64 seen = histogram->buckets[0]; seen < rank;)
		seen += histogram->buckets[++bucket];
	shift = spx_max(bucket >> SPX_HISTOGRAM_DETAIL, 1) - 1;
	middle = (2 * (bucket - (shift << SPX_HISTOGRAM_DETAIL)) + 1)
		 << (shift + SPX_HISTOGRAM_UNIT - 1);
	return spx_min(spx_max(middle, histogram->min), histogram->max);
}
