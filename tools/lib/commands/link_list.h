/* SPDX-License-Identifier: GPL-2.0 */
/* Links in words, in the order in which adding them gives each its addresses again. */
#ifndef SPX_LIB_LINK_LIST_H
#define SPX_LIB_LINK_LIST_H

#include "tools/lib/fabric/fabric.h"

struct listed_link {
	u64 order;
	struct place place;
	char *text;
};

#define listed_link_at(links, i)	(&g_array_index(links, struct listed_link, i))

GArray *link_list_new(void);
/* Takes over @text. */
void link_list_add(GArray *links, const struct fabric *fabric, struct place place, GString *text);
void link_list_sort(GArray *links);

#endif /* SPX_LIB_LINK_LIST_H */
