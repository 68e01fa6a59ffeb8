/* SPDX-License-Identifier: GPL-2.0 */
/* A limit on how often something may happen. */
#ifndef SPX_LIB_RATE_H
#define SPX_LIB_RATE_H

#include <glib.h>
#include <stdbool.h>

struct rate {
	unsigned int per_second;
	unsigned int burst;	/* how many may come at once, after a rest */
	gint64 rested;		/* when all that was allowed will have been paid for */
};

/* Whether one more may happen at @now, in microseconds. One that may not costs nothing. */
static inline bool rate_allows(struct rate *rate, gint64 now)
{
	gint64 cost = G_USEC_PER_SEC / rate->per_second;
	gint64 rested = MAX(rate->rested, now) + cost;

	if (rested - now > rate->burst * cost)
		return false;
	rate->rested = rested;
	return true;
}

#endif /* SPX_LIB_RATE_H */
