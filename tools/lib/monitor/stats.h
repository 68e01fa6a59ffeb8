/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every counter and gauge of a fabric, with its names and cables, from one dump.
 * It needs no session, no turn and no fabric_load(): only a back end that no
 * other thread is using.
 */
#ifndef SPX_LIB_STATS_H
#define SPX_LIB_STATS_H

#include "tools/lib/backend.h"

struct node_stats {
	char name[SPX_NAME_SIZE];
	struct spx_node_stats stats;
	/* Its ports that have a link, in the fabric's @ports */
	u32 first_port;
	u32 linked_ports;
};

struct port_stats {
	u32 node;
	u32 port;
	struct spx_port_stats stats;
};

struct fabric_stats {
	u64 clock[__SPX_CLOCK_STAT_COUNT];
	GArray *nodes;			/* struct node_stats, by index */
	GArray *ports;			/* struct port_stats, by node and then port */
};

static inline struct node_stats *stats_node(const struct fabric_stats *stats, u32 index)
{
	return &g_array_index(stats->nodes, struct node_stats, index);
}

static inline struct port_stats *stats_port_at(const struct fabric_stats *stats, u32 i)
{
	return &g_array_index(stats->ports, struct port_stats, i);
}

/* Whether the class has carried or paused anything, or is lossless. */
static inline bool stats_class_is_used(const struct port_stats *port, u32 class)
{
	static const u64 unused[__SPX_CLASS_STAT_COUNT];

	return memcmp(port->stats.classes[class], unused, sizeof(unused));
}

struct fabric_stats *stats_read(struct backend *be, const char *fabric, GError **error);
void stats_free(struct fabric_stats *stats);

/* For back ends, in order: a node, and then its ports. Both return it zeroed. */
struct spx_node_stats *stats_add_node(struct fabric_stats *stats, const char *name);
struct spx_port_stats *stats_add_port(struct fabric_stats *stats, u32 port);

/* NULL if it has no link. */
struct port_stats *stats_port(const struct fabric_stats *stats, u32 node, u32 port);
/* The other end of its cable, or NULL. */
struct port_stats *stats_peer(const struct fabric_stats *stats, const struct port_stats *port);
/* "swp1" or "p0". The first is for a port that may have no link. */
struct value_text stats_name_port(const struct fabric_stats *stats, u32 node, u32 port);
struct value_text stats_port_name(const struct fabric_stats *stats, const struct port_stats *port);

#endif /* SPX_LIB_STATS_H */
