// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tools/lib/traffic/cdf.h"
#include "tools/lib/traffic/traffic.h"

/* Shares that a script has added up may miss their total by this part of it. */
#define ROUNDING	0.000001

struct point {
	double size;
	double share;
};

#define point_at(cdf, i)	(&g_array_index(cdf, struct point, i))

static bool read_point(struct text *text, GArray *cdf, GError **error)
{
	unsigned int words = text_word_count(text);
	struct point point, last;

	if (!traffic_decimal(text, "the size", text_word(text), &point.size, error) ||
	    !traffic_decimal(text, "the share", text_word(text), &point.share, error))
		return false;
	if (words > 2)
		return text_fail(text, error, "a line has bytes and a share, not %u words", words);
	if (point.size > SPX_MAX_FLOW_SIZE)
		return text_fail(text, error, "a flow has at most %llu bytes", SPX_MAX_FLOW_SIZE);
	/* What lies below the first point has that point's size. */
	if (!cdf->len)
		g_array_append_vals(cdf, &(struct point){ .size = point.size }, 1);
	last = *point_at(cdf, cdf->len - 1);
	if (point.size < last.size)
		return text_fail(text, error, "the size falls from %.10g to %.10g", last.size,
				 point.size);
	if (point.share < last.share)
		return text_fail(text, error,
				 "the share falls from %g to %g; it must be cumulative",
				 last.share, point.share);
	g_array_append_val(cdf, point);
	return true;
}

static bool read_points(struct text *text, GArray *cdf, GError **error)
{
	unsigned int last_line = 0;
	double total;

	for (; text_next_line(text); last_line = text->line)
		if (!read_point(text, cdf, error))
			return false;
	if (!last_line)
		return text_fail_at(text, 0, error, "the file is empty");
	total = point_at(cdf, cdf->len - 1)->share;
	if (fabs(total - 1) > ROUNDING && fabs(total / 100 - 1) > ROUNDING)
		return text_fail_at(text, last_line, error, "the shares end at %g, not at 1 or 100",
				    total);
	for (u32 i = 0; i < cdf->len; i++)
		point_at(cdf, i)->share /= total;
	return cdf_mean(cdf) >= 1 ||
	       text_fail_at(text, 0, error, "the mean size is below a byte; sizes must be bytes");
}

GArray *cdf_read(struct text *text, GError **error)
{
	g_autoptr(GArray) cdf = g_array_new(false, false, sizeof(struct point));

	return read_points(text, cdf, error) ? g_steal_pointer(&cdf) : NULL;
}

double cdf_mean(const GArray *cdf)
{
	double mean = 0;

	for (u32 i = 1; i < cdf->len; i++) {
		const struct point *low = point_at(cdf, i - 1), *high = point_at(cdf, i);

		mean += (high->share - low->share) * (low->size + high->size) / 2;
	}
	return mean;
}

u64 cdf_size(const GArray *cdf, double share)
{
	const struct point *low = point_at(cdf, 0);

	for (u32 count = cdf->len - 1; count > 1; count -= count / 2)
		low += low[count / 2].share <= share ? count / 2 : 0;
	return spx_max(llround(low->size + (low[1].size - low->size) * (share - low->share) /
				       (low[1].share - low->share)), 1);
}
