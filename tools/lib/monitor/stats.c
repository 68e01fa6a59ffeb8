// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/fabric.h"
#include "tools/lib/monitor/stats.h"

struct fabric_stats *stats_read(struct backend *be, const char *fabric, GError **error)
{
	struct fabric_stats *stats = g_new0(struct fabric_stats, 1);

	stats->nodes = g_array_new(false, true, sizeof(struct node_stats));
	stats->ports = g_array_new(false, true, sizeof(struct port_stats));
	if (!be->ops->telemetry->stats_get(be, fabric, stats, error))
		g_clear_pointer(&stats, stats_free);
	return stats;
}

void stats_free(struct fabric_stats *stats)
{
	g_array_unref(stats->nodes);
	g_array_unref(stats->ports);
	g_free(stats);
}

struct spx_node_stats *stats_add_node(struct fabric_stats *stats, const char *name)
{
	struct node_stats *node;

	g_array_set_size(stats->nodes, stats->nodes->len + 1);
	node = stats_node(stats, stats->nodes->len - 1);
	g_strlcpy(node->name, name, sizeof(node->name));
	node->first_port = stats->ports->len;
	return &node->stats;
}

struct spx_port_stats *stats_add_port(struct fabric_stats *stats, u32 index)
{
	struct port_stats *port;

	g_array_set_size(stats->ports, stats->ports->len + 1);
	port = stats_port_at(stats, stats->ports->len - 1);
	port->node = stats->nodes->len - 1;
	port->port = index;
	stats_node(stats, port->node)->linked_ports++;
	return &port->stats;
}

static int compare_port(const void *index, const void *port)
{
	return (int)*(const u32 *)index - (int)((const struct port_stats *)port)->port;
}

struct port_stats *stats_port(const struct fabric_stats *stats, u32 index, u32 port)
{
	const struct node_stats *node = index < stats->nodes->len ? stats_node(stats, index) : NULL;

	if (!node || !node->linked_ports)
		return NULL;
	return bsearch(&port, stats_port_at(stats, node->first_port), node->linked_ports,
		       sizeof(struct port_stats), compare_port);
}

struct port_stats *stats_peer(const struct fabric_stats *stats, const struct port_stats *port)
{
	return stats_port(stats, port->stats.value[SPX_PORT_STAT_PEER_NODE] - 1,
			  port->stats.value[SPX_PORT_STAT_PEER_PORT]);
}

struct value_text stats_name_port(const struct fabric_stats *stats, u32 node, u32 index)
{
	const u64 *value = stats_node(stats, node)->stats.value;
	const struct port_stats *port = stats_port(stats, node, index);
	u32 cages = value[SPX_NODE_STAT_PORTS];

	return port_name_of(value[SPX_NODE_STAT_KIND], cages, index,
			    port ? port->stats.value[SPX_PORT_STAT_PARTS] : 1 + (index >= cages));
}

struct value_text stats_port_name(const struct fabric_stats *stats, const struct port_stats *port)
{
	return stats_name_port(stats, port->node, port->port);
}
