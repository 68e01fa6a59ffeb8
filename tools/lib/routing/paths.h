/* SPDX-License-Identifier: GPL-2.0 */
/* Shortest paths between switches, over the links that have carrier, with their capacity. */
#ifndef SPX_LIB_PATHS_H
#define SPX_LIB_PATHS_H

#include "tools/lib/fabric/fabric.h"

struct paths;

/* Unless @weighted, every next hop weighs 1. */
struct paths *paths_new(const struct fabric *fabric, bool weighted);
void paths_free(struct paths *paths);
/* The same for switches that reach each other: a plane, or what failures have cut off. */
u32 paths_island(const struct paths *paths, u32 node);

/* Finds the way from every switch to the nearest of the switches @goals. */
void paths_search(struct paths *paths, const u32 *goals, u32 count);
/* The switches whose way may differ from the search before, among them the goals of both. */
const GArray *paths_changed(const struct paths *paths);
bool paths_reach(const struct paths *paths, u32 node);
/* In Mb/s, from a @node that reaches the goals; U32_MAX from one of them. */
u32 paths_capacity(const struct paths *paths, u32 node);
/* Returns how many @node has: none if it is a goal or cut off. They last until the next search. */
u32 paths_next_hops(const struct paths *paths, u32 node, const struct next_hop **hops);

#endif /* SPX_LIB_PATHS_H */
