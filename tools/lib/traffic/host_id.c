// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/traffic/host_id.h"

GHashTable *hosts_by_id(const struct fabric *fabric)
{
	GHashTable *hosts = g_hash_table_new(NULL, NULL);
	u32 position = 0;

	for (u32 i = 0; i < fabric->nodes->len; i++) {
		struct node *node = fabric_node(fabric, i);

		if (node->kind != SPX_NODE_HOST)
			continue;
		if (node->id != NO_INDEX)
			g_hash_table_insert(hosts, GUINT_TO_POINTER(node->id), node);
		else if (!host_with_id(hosts, position))
			g_hash_table_insert(hosts, GUINT_TO_POINTER(position), node);
		position++;
	}
	return hosts;
}

struct node *host_with_id(GHashTable *hosts, u64 id)
{
	return id < NO_INDEX ? g_hash_table_lookup(hosts, GUINT_TO_POINTER(id)) : NULL;
}

void host_id_print(GString *out, const struct node *node)
{
	if (node->kind == SPX_NODE_HOST && node->id != NO_INDEX)
		g_string_append_printf(out, " id %u", node->id);
}
