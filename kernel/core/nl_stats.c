// SPDX-License-Identifier: GPL-2.0
/* The dump of all statistics. It is scraped often, so it leaves out whatever is 0. */
#include <linux/slab.h>

#include "kernel/core/netlink.h"
#include "kernel/model/telemetry.h"

/* As spx_nl_put_values(), without those that are 0. */
int spx_nl_put_sparse(struct sk_buff *skb, int type, const u64 *values, unsigned int count)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest)
		return -EMSGSIZE;

	for (unsigned int i = 1; i < count; i++) {
		if (values[i] && spx_nl_put_u64(skb, i, values[i])) {
			nla_nest_cancel(skb, nest);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(skb, nest);
	return 0;
}

/* A nest of the rows that are not all 0, each with its index plus 1 as its type. */
static int spx_nl_put_rows(struct sk_buff *skb, enum spx_attr type, const u64 *values,
			   unsigned int rows, unsigned int columns)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest)
		return -EMSGSIZE;

	for (unsigned int i = 0; i < rows; i++, values += columns)
		if (memchr_inv(values, 0, columns * sizeof(*values)) &&
		    spx_nl_put_sparse(skb, i + 1, values, columns))
			return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

#define PUT_ARRAY(skb, type, array)	spx_nl_put_sparse(skb, type, array, ARRAY_SIZE(array))
#define PUT_TABLE(skb, type, table) \
	spx_nl_put_rows(skb, type, (u64 *)(table), ARRAY_SIZE(table), ARRAY_SIZE((table)[0]))

static int spx_nl_put_clock_stats(struct sk_buff *skb, struct spx_core *core)
{
	u64 stats[__SPX_CLOCK_STAT_COUNT];
	u64 age = ktime_get_ns() - core->born;

	spx_clock_stats(core->fabric, stats);
	stats[SPX_CLOCK_STAT_WALL_NS] = age;
	/* In picoseconds both clocks wrap alike. */
	stats[SPX_CLOCK_STAT_SLIP_NS] = (age * SPX_NS - stats[SPX_CLOCK_STAT_TIME]) / SPX_NS;
	return PUT_ARRAY(skb, SPX_A_STATS, stats);
}

static int spx_nl_put_node_stats(struct sk_buff *skb, struct spx_node *node)
{
	struct spx_node_stats stats;

	spx_node_stats(node, &stats);
	if (nla_put_u32(skb, SPX_A_NODE, spx_node_index(node)) ||
	    nla_put_string(skb, SPX_A_NAME, spx_node_name(node)) ||
	    PUT_ARRAY(skb, SPX_A_STATS, stats.value) ||
	    PUT_TABLE(skb, SPX_A_POOLS, stats.pools))
		return -EMSGSIZE;
	return 0;
}

static int spx_nl_put_port_stats(struct sk_buff *skb, struct spx_port *port,
				 struct spx_port_stats *stats)
{
	spx_port_stats(port, stats);
	if (nla_put_u32(skb, SPX_A_NODE, spx_node_index(spx_port_node(port))) ||
	    nla_put_u32(skb, SPX_A_PORT, spx_port_index(port)) ||
	    PUT_ARRAY(skb, SPX_A_COUNTERS, stats->counters) ||
	    PUT_ARRAY(skb, SPX_A_STATS, stats->value) ||
	    PUT_ARRAY(skb, SPX_A_DROPS, stats->drops) ||
	    PUT_TABLE(skb, SPX_A_CLASSES, stats->classes) ||
	    PUT_TABLE(skb, SPX_A_HISTOGRAMS, stats->histograms))
		return -EMSGSIZE;
	return 0;
}

/* Puts the next port of @node that has a link, or returns SPX_NL_END. */
static int spx_nl_next_port_stats(struct spx_nl_request *req, struct spx_node *node)
{
	struct spx_port_stats *stats;
	struct spx_port *port;
	int err;

	while ((port = spx_node_port(node, req->cursor->port - 1)) && !spx_port_cabled(port))
		req->cursor->port++;
	if (!port)
		return SPX_NL_END;

	stats = kmalloc(sizeof(*stats), GFP_KERNEL);
	if (!stats)
		return -ENOMEM;
	err = spx_nl_put_port_stats(req->reply, port, stats);
	kfree(stats);
	return err;
}

/* The cursor's item and port are indexes plus 1, and 0 for the fabric and for the node itself. */
int spx_nl_stats_dump(struct spx_nl_request *req)
{
	struct spx_nl_cursor *cursor = req->cursor;
	struct spx_device *sdev;
	int err;

	if (!cursor->item) {
		err = spx_nl_put_clock_stats(req->reply, req->core);
		cursor->item = !err;
		return err;
	}

	while ((sdev = xa_load(&req->core->devices, cursor->item - 1))) {
		err = cursor->port ? spx_nl_next_port_stats(req, sdev->node) :
				     spx_nl_put_node_stats(req->reply, sdev->node);
		if (err != SPX_NL_END) {
			cursor->port += !err;
			return err;
		}
		cursor->item++;
		cursor->port = 0;
	}
	return SPX_NL_END;
}
