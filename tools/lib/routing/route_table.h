/* SPDX-License-Identifier: GPL-2.0 */
/* One switch's static routes. Adjacent ranges with the same next hops share prefixes. */
#ifndef SPX_LIB_ROUTE_TABLE_H
#define SPX_LIB_ROUTE_TABLE_H

#include "tools/lib/backend.h"

struct route_table {
	GArray *routes;			/* struct route */
	GPtrArray *hop_sets;		/* owns the routes' hops */

	/* The range that is still growing, from @first to before @end */
	u64 first;
	u64 end;
	const struct next_hop *hops;
	u32 hop_count;
};

/* The fabric's own network, or a tenant's */
struct network {
	GArray *switches;		/* their indexes */
	struct route_table *tables;	/* one for each of @switches */
};

void network_init(struct network *network);
void network_add_switch(struct network *network, u32 index);
void network_destroy(struct network *network);

void route_table_init(struct route_table *table);
/* Does nothing to a table that is all zeros. */
void route_table_destroy(struct route_table *table);
/* Ranges aggregate if they are added in rising order. */
void route_table_add(struct route_table *table, u32 first, u32 last,
		     const struct next_hop *hops, u32 hop_count);
/* The range that was added last now goes on to @last. */
void route_table_extend(struct route_table *table, u32 last);
/* One that may overlap others, and so must keep its length. */
void route_table_add_prefix(struct route_table *table, struct prefix prefix,
			    const struct next_hop *hops, u32 hop_count);
/* Completes @routes. */
void route_table_flush(struct route_table *table);

#endif /* SPX_LIB_ROUTE_TABLE_H */
