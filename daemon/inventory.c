// SPDX-License-Identifier: GPL-2.0
#include "daemon/inventory.h"
#include "daemon/keeper.h"
#include "daemon/netns.h"
#include "daemon/store.h"

static GHashTable *fabrics;

static void free_node(void *data)
{
	struct live_node *node = data;

	g_clear_pointer(&node->keeper, keeper_free);
	g_free(node->name);
	g_free(node->netns_path);
	g_free(node->ifindexes);
	g_free(node->netdevs);
	g_free(node);
}

static void free_fabric(void *data)
{
	struct live_fabric *fabric = data;

	g_clear_pointer(&fabric->watch, watch_free);
	g_ptr_array_unref(fabric->nodes);
	g_free(fabric->name);
	g_free(fabric);
}

struct live_node *inventory_add_node(struct live_fabric *fabric, const char *name,
				     enum spx_node_kind kind, u32 port_count)
{
	struct live_node *node = g_new0(struct live_node, 1);

	node->index = fabric->nodes->len;
	node->kind = kind;
	node->name = g_strdup(name);
	node->netns_path = store_netns_path(fabric->name, name);
	node->init_netns = netns_kind(node->netns_path) == NETNS_HOME;
	node->netdev_count = kind == SPX_NODE_HOST ? 1 : port_count;
	node->netdev_slots = kind == SPX_NODE_HOST ? 1 : port_count * SPX_MAX_SPLIT;
	node->ifindexes = g_new0(u32, node->netdev_slots);
	node->netdevs = g_new0(struct live_netdev, node->netdev_slots);
	g_ptr_array_add(fabric->nodes, node);
	return node;
}

struct live_node *inventory_node(const struct live_fabric *fabric, u32 node, GError **error)
{
	if (node < fabric->nodes->len)
		return fabric->nodes->pdata[node];

	g_set_error(error, SPX_ERROR, ENODEV, "spxd did not make node %u of %s", node,
		    fabric->name);
	return NULL;
}

static void scan_port(const struct port_info *port, void *data)
{
	struct live_node *node = inventory_node(data, port->node, NULL);
	struct live_netdev *netdev;
	u32 index;

	if (!node)
		return;

	index = MIN(port->port, node->netdev_slots - 1);
	node->netdev_count = MAX(node->netdev_count, index + 1);
	netdev = &node->netdevs[index];
	if (index == port->port) {
		node->ifindexes[index] = container_of(port, struct family_port, info)->ifindex;
		netdev->carrier = false;
	}
	netdev->carrier |= port->carrier;
}

bool inventory_scan(struct backend *be, struct live_fabric *fabric, GError **error)
{
	return family_port_get(be, fabric->name, NO_INDEX, scan_port, fabric, error);
}

static void load_node(const struct node_info *info, void *fabric)
{
	inventory_add_node(fabric, info->name, info->kind, info->port_count)->unchecked = true;
}

static bool load_fabric(struct backend *be, struct live_fabric *fabric, GError **error)
{
	if (!family_node_get(be, fabric->name, NO_INDEX, load_node, fabric, error))
		return false;
	if (!store_exists(fabric->name))
		return fail_code(error, EPERM,
				 "spxd did not make the fabric %s: delete it and add it again",
				 fabric->name);

	fabric->watch = watch_new(fabric->name, error);
	return fabric->watch && inventory_scan(be, fabric, error);
}

struct live_fabric *inventory_get(struct backend *be, const char *name, GError **error)
{
	struct live_fabric *fabric;

	if (!fabrics)
		fabrics = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_fabric);
	fabric = g_hash_table_lookup(fabrics, name);
	if (fabric)
		return fabric;

	fabric = g_new0(struct live_fabric, 1);
	fabric->name = g_strdup(name);
	fabric->nodes = g_ptr_array_new_with_free_func(free_node);
	if (!load_fabric(be, fabric, error)) {
		free_fabric(fabric);
		return NULL;
	}
	g_hash_table_insert(fabrics, fabric->name, fabric);
	return fabric;
}

void inventory_forget(const char *fabric)
{
	if (fabrics)
		g_hash_table_remove(fabrics, fabric);
}
