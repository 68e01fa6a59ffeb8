// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/routing/route_table.h"

void route_table_init(struct route_table *table)
{
	*table = (struct route_table){
		.routes = g_array_new(false, false, sizeof(struct route)),
		.hop_sets = g_ptr_array_new_with_free_func(g_free),
	};
}

void route_table_destroy(struct route_table *table)
{
	g_clear_pointer(&table->routes, g_array_unref);
	g_clear_pointer(&table->hop_sets, g_ptr_array_unref);
}

void route_table_flush(struct route_table *table)
{
	while (table->first < table->end) {
		/* The largest aligned block that starts here and fits */
		unsigned int bits = spx_min(spx_lowest_bit(table->first | BIT_ULL(32)),
					    spx_highest_bit(table->end - table->first));
		struct route route = {
			.prefix = table->first,
			.length = 32 - bits,
			.hop_count = table->hop_count,
			.hops = table->hops,
		};

		g_array_append_val(table->routes, route);
		table->first += BIT_ULL(bits);
	}
}

void route_table_add(struct route_table *table, u32 first, u32 last,
		     const struct next_hop *hops, u32 hop_count)
{
	size_t size = hop_count * sizeof(*hops);
	bool same_hops = hop_count == table->hop_count &&
			 (!hop_count || !memcmp(hops, table->hops, size));

	if (!same_hops || first != table->end) {
		route_table_flush(table);
		table->first = first;
	}
	if (!same_hops) {
		void *copy = g_memdup2(hops, size);

		g_ptr_array_add(table->hop_sets, copy);
		table->hops = copy;
		table->hop_count = hop_count;
	}
	route_table_extend(table, last);
}

void route_table_extend(struct route_table *table, u32 last)
{
	table->end = last + 1ULL;
}

void route_table_add_prefix(struct route_table *table, struct prefix prefix,
			    const struct next_hop *hops, u32 hop_count)
{
	route_table_flush(table);
	route_table_add(table, prefix_first(prefix), prefix_last(prefix), hops, hop_count);
	route_table_flush(table);
}

void network_init(struct network *network)
{
	*network = (struct network){ .switches = g_array_new(false, false, sizeof(u32)) };
}

void network_add_switch(struct network *network, u32 index)
{
	g_array_append_val(network->switches, index);
	network->tables = g_renew(struct route_table, network->tables, network->switches->len);
	route_table_init(&network->tables[network->switches->len - 1]);
}

void network_destroy(struct network *network)
{
	for (u32 i = 0; i < network->switches->len; i++)
		route_table_destroy(&network->tables[i]);
	g_free(network->tables);
	g_array_unref(network->switches);
}
