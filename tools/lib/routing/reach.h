/* SPDX-License-Identifier: GPL-2.0 */
/* Which of its ports a host uses for each address. */
#ifndef SPX_LIB_REACH_H
#define SPX_LIB_REACH_H

#include "tools/lib/routing/paths.h"

struct reach;

struct reach *reach_new(const struct paths *paths);
void reach_free(struct reach *reach);
/* The addresses are on the switches @goals. Those of one @tenant, or of none, must rise. */
void reach_add(struct reach *reach, const struct tenant *tenant, u32 first, u32 last,
	       const u32 *goals, u32 count);
/* A new array of struct spx_reach: where @host uses only some of its cabled ports. */
GArray *reach_of(const struct reach *reach, const struct node *host);

#endif /* SPX_LIB_REACH_H */
