/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of nodes and ports, such as h0-h15,h20 or leaf0-leaf3:swp9-swp16/2. */
#ifndef SPX_LIB_PLACES_H
#define SPX_LIB_PLACES_H

#include "tools/lib/fabric/fabric.h"

/* What a list may name */
#define PLACE_SWITCH	BIT(SPX_NODE_SWITCH)
#define PLACE_HOST	BIT(SPX_NODE_HOST)
#define PLACE_NODE	(PLACE_SWITCH | PLACE_HOST)
#define PLACE_PORT	BIT(__SPX_NODE_KIND_COUNT)

#define place_at(places, i)	g_array_index(places, struct place, i)

/* Returns each struct place in the order given, or NULL. Only `all` can be empty. */
GArray *places_parse(const struct fabric *fabric, const char *text, unsigned int allowed,
		     GError **error);
/* Appends a list that places_parse() reads as the @count @nodes. */
void places_print(GString *out, const struct fabric *fabric, const u32 *nodes, u32 count);
/* As places_parse(), for links: a node stands for its cabled ports, and each link comes once. */
GArray *places_parse_links(const struct fabric *fabric, const char *text, GError **error);
/* Exactly one node, or one port if @allowed has PLACE_PORT. */
bool place_parse(const struct fabric *fabric, const char *text, unsigned int allowed,
		 struct place *place, GError **error);

#endif /* SPX_LIB_PLACES_H */
