// SPDX-License-Identifier: GPL-2.0
/* Offloads tc's flower and matchall, on a switch's ports and on a NIC alike. */
#include <net/pkt_cls.h>

#include "kernel/core/filter.h"

/* Under RTNL, as all of this file is. */
static LIST_HEAD(spx_filter_blocks);

/* One direction of a netdev, and a filter in it. */
struct spx_filter_place {
	struct spx_netdev *priv;
	bool egress;
	unsigned long cookie;
};

static int spx_filter_install(struct spx_filter_place at,
			      const struct flow_cls_common_offload *common,
			      const struct flow_rule *match, const struct flow_action *actions)
{
	struct spx_filter filter = { .port = at.priv, .extack = common->extack };
	struct spx_port *port = spx_netdev_model_port(at.priv, 0);
	const char *why = NULL;
	int err;

	err = spx_filter_match(&filter, common->protocol, match) ?:
	      spx_filter_act(&filter, actions);
	if (err)
		return err;
	filter.rule.key.chain = common->chain_index;
	filter.rule.priority = common->prio;
	/* Linux tells a driver of skip_sw, as of verbose, only by asking why it refuses. */
	filter.rule.spares_linux = at.egress && !common->extack;

	spx_core_lock(at.priv->sdev->core);
	err = spx_acl_add(port, at.egress, at.cookie, &filter.rule, &why);
	spx_core_unlock(at.priv->sdev->core);
	return spx_explain(common->extack, err, why);
}

/* Linux also asks for the removal of filters that were refused. */
static int spx_filter_remove(struct spx_filter_place at)
{
	struct spx_port *port = spx_netdev_model_port(at.priv, 0);
	bool removed;

	spx_core_lock(at.priv->sdev->core);
	removed = spx_acl_remove(port, at.egress, at.cookie);
	spx_core_unlock(at.priv->sdev->core);
	return removed ? 0 : -ENOENT;
}

static int spx_filter_count(struct spx_filter_place at, struct flow_stats *stats)
{
	struct spx_port *port = spx_netdev_model_port(at.priv, 0);
	struct spx_acl_hits hits;
	bool found;

	spx_core_lock(at.priv->sdev->core);
	found = spx_acl_take_hits(port, at.egress, at.cookie, &hits);
	spx_core_unlock(at.priv->sdev->core);
	if (!found)
		return -ENOENT;

	flow_stats_update(stats, hits.bytes, hits.packets, hits.drops, hits.packets ? jiffies : 0,
			  FLOW_ACTION_HW_STATS_IMMEDIATE);
	return 0;
}

static int spx_filter_flower(struct spx_filter_place at, struct flow_cls_offload *offload)
{
	at.cookie = offload->cookie;
	switch (offload->command) {
	case FLOW_CLS_REPLACE:
		return spx_filter_install(at, &offload->common, offload->rule,
					  &offload->rule->action);
	case FLOW_CLS_DESTROY:
		return spx_filter_remove(at);
	case FLOW_CLS_STATS:
		return spx_filter_count(at, &offload->stats);
	default:
		return -EOPNOTSUPP;
	}
}

static int spx_filter_matchall(struct spx_filter_place at, struct tc_cls_matchall_offload *offload)
{
	at.cookie = offload->cookie;
	switch (offload->command) {
	case TC_CLSMATCHALL_REPLACE:
		return spx_filter_install(at, &offload->common, NULL, &offload->rule->action);
	case TC_CLSMATCHALL_DESTROY:
		return spx_filter_remove(at);
	case TC_CLSMATCHALL_STATS:
		return spx_filter_count(at, &offload->stats);
	default:
		return -EOPNOTSUPP;
	}
}

static int spx_filter_call(struct spx_filter_place at, enum tc_setup_type type, void *offload)
{
	if (type == TC_SETUP_CLSFLOWER)
		return spx_filter_flower(at, offload);
	return type == TC_SETUP_CLSMATCHALL ? spx_filter_matchall(at, offload) : -EOPNOTSUPP;
}

static int spx_filter_ingress(enum tc_setup_type type, void *offload, void *priv)
{
	return spx_filter_call((struct spx_filter_place){ .priv = priv }, type, offload);
}

static int spx_filter_egress(enum tc_setup_type type, void *offload, void *priv)
{
	return spx_filter_call((struct spx_filter_place){ .priv = priv, .egress = true }, type,
			       offload);
}

/* Linux removes each filter when a block is unbound, unless its actions have become unfit. */
static void spx_filter_flush(struct spx_netdev *priv, bool egress)
{
	spx_core_lock(priv->sdev->core);
	spx_acl_flush(spx_netdev_model_port(priv, 0), egress);
	spx_core_unlock(priv->sdev->core);
}

static void spx_filter_release_ingress(void *priv)
{
	spx_filter_flush(priv, false);
}

static void spx_filter_release_egress(void *priv)
{
	spx_filter_flush(priv, true);
}

int spx_filter_setup_block(struct spx_netdev *priv, struct flow_block_offload *offload)
{
	bool egress = offload->binder_type == FLOW_BLOCK_BINDER_TYPE_CLSACT_EGRESS;
	int err;

	if (!egress && offload->binder_type != FLOW_BLOCK_BINDER_TYPE_CLSACT_INGRESS)
		return -EOPNOTSUPP;
	/* nftables binds as tc does, but with no qdisc, no RTNL, and rules that lack tc's keys. */
	if (!offload->sch)
		return -EOPNOTSUPP;

	err = flow_block_cb_setup_simple(offload, &spx_filter_blocks,
					 egress ? spx_filter_egress : spx_filter_ingress,
					 priv, priv, false);
	if (!err && offload->command == FLOW_BLOCK_BIND)
		list_last_entry(&offload->cb_list, struct flow_block_cb, list)->release =
			egress ? spx_filter_release_egress : spx_filter_release_ingress;
	return err;
}
