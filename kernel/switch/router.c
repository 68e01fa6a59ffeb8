// SPDX-License-Identifier: GPL-2.0
/* Follows the namespace's FIB and its rules, which decide whether the model routes at all. */
#include <net/fib_rules.h>

#include "kernel/switch/route.h"

struct spx_priority_event {
	struct spx_event event;
	bool update;
};

struct spx_rule_event {
	struct spx_event event;
	bool ipv6;
	int step;		/* in the count of main rules */
};

static bool spx_route_is_of(const struct spx_fib_route *route, const void *ipv6)
{
	return route->family->ipv6 == *(const bool *)ipv6;
}

static void spx_router_apply_rule(struct spx_swdev *sw, struct spx_event *event)
{
	struct spx_rule_event *change = container_of(event, struct spx_rule_event, event);
	int *rules = &sw->router.main_rules[change->ipv6];
	bool routed = *rules > 0;

	*rules += change->step;
	if (routed == (*rules > 0))
		return;

	if (routed)
		spx_switch_warn(sw, "drops RDMA until a rule leads to the main table again");
	spx_routes_update(sw, spx_route_is_of, &change->ipv6);
}

static int spx_router_notify_rule(struct spx_swdev *sw, struct fib_notifier_info *info, int step)
{
	const struct fib_rule *rule = container_of(info, struct fib_rule_notifier_info, info)->rule;
	bool ipv6 = info->family == AF_INET6;
	struct spx_rule_event *change;
	bool plain;

	/* The model looks in an interface's table, wherever the rule of VRFs stands. */
	plain = rule->l3mdev || (ipv6 ? fib6_rule_default(rule) : fib4_rule_default(rule));
	if (!plain || rule->flags & FIB_RULE_INVERT)
		return spx_veto(info->extack, -EOPNOTSUPP,
				"an spx switch has no policy routing; use the main table or a VRF");

	change = rule->table == RT_TABLE_MAIN ? spx_event_alloc(sw, sizeof(*change)) : NULL;
	if (change) {
		change->ipv6 = ipv6;
		change->step = step;
		change->event.apply = spx_router_apply_rule;
		spx_event_queue(sw, &change->event);
	}
	return NOTIFY_DONE;
}

static int spx_router_notify(struct notifier_block *block, unsigned long type, void *data)
{
	struct spx_swdev *sw = container_of(block, struct spx_swdev, router.fib_notifier);
	struct fib_notifier_info *info = data;

	if (info->family != AF_INET && info->family != AF_INET6)
		return NOTIFY_DONE;
	if (type == FIB_EVENT_RULE_ADD || type == FIB_EVENT_RULE_DEL)
		return spx_router_notify_rule(sw, info, type == FIB_EVENT_RULE_ADD ? 1 : -1);
	if (info->family == AF_INET6)
		return spx_route6_notify(sw, type, info);
	return spx_route4_notify(sw, type, info);
}

/* The model no longer matches Linux, and must not route by what it has. */
void spx_router_fail(struct spx_swdev *sw, const char *why)
{
	if (sw->router.failed)
		return;

	dev_warn(&sw->sdev->dev, "%s routes no RDMA until it is added again: %s\n",
		 spx_node_name(sw->sdev->node), why);
	WRITE_ONCE(sw->router.failed, true);
	spx_routes_forget(sw);
}

static bool spx_route_is_stacked(const struct spx_fib_route *route, const void *unused)
{
	return route->stacked;
}

/* Devices have become interfaces of the model, or ceased to be. */
void spx_router_follow_interfaces(struct spx_swdev *sw)
{
	spx_objects_follow_interfaces(sw);
	spx_routes_update(sw, spx_route_is_stacked, NULL);
}

/* Has net.ipv4.ip_forward_update_priority show the parameter, which spx can set too. */
void spx_router_show_priority(struct spx_swdev *sw)
{
	WRITE_ONCE(sw->sdev->net->ipv4.sysctl_ip_fwd_update_priority,
		   spx_node_param(sw->sdev->node, SPX_PARAM_UPDATE_PRIORITY));
}

static void spx_router_apply_priority(struct spx_swdev *sw, struct spx_event *event)
{
	struct spx_priority_event *change = container_of(event, struct spx_priority_event, event);
	struct spx_params *params = spx_core_params(sw->sdev->core);
	struct spx_node *node = sw->sdev->node;
	const char *why;

	spx_params_put(params, SPX_PARAM_UPDATE_PRIORITY, change->update);
	if (spx_params_set(spx_node_fabric(node), node, NULL, params, &why))
		spx_switch_warn(sw, "cannot follow ip_forward_update_priority: %s", why);
	spx_router_show_priority(sw);
}

/* Under RCU. */
void spx_router_notify_priority(const struct net *net)
{
	struct spx_swdev *sw = spx_switch_in(net);
	struct spx_priority_event *change = sw ? spx_event_alloc(sw, sizeof(*change)) : NULL;

	if (!change)
		return;

	change->update = READ_ONCE(net->ipv4.sysctl_ip_fwd_update_priority);
	change->event.apply = spx_router_apply_priority;
	spx_event_queue(sw, &change->event);
}

static void spx_router_reset(struct spx_swdev *sw)
{
	spx_core_lock(sw->sdev->core);
	spx_routes_forget(sw);
	memset(sw->router.main_rules, 0, sizeof(sw->router.main_rules));
	spx_core_unlock(sw->sdev->core);
}

/* The FIB changed while Linux was replaying it, and the replay starts again. */
static void spx_router_restart(struct notifier_block *block)
{
	struct spx_swdev *sw = container_of(block, struct spx_swdev, router.fib_notifier);

	spx_events_flush(sw);
	spx_router_reset(sw);
}

/* Call spx_router_stop() even if this fails. */
int spx_router_start(struct spx_swdev *sw, struct netlink_ext_ack *extack)
{
	struct spx_router *router = &sw->router;
	int err;

	spx_tables_init(sw);

	/* First, so that a route never names an object that is unknown here. */
	err = spx_objects_start(sw, extack);
	if (err)
		return err;

	router->fib_notifier.notifier_call = spx_router_notify;
	err = register_fib_notifier(sw->sdev->net, &router->fib_notifier, spx_router_restart,
				    extack);
	if (err == -EBUSY)
		NL_SET_ERR_MSG(extack, "the namespace's routes keep changing; use an empty one");
	return err;
}

/* The events are closed. */
void spx_router_stop(struct spx_swdev *sw)
{
	unregister_fib_notifier(sw->sdev->net, &sw->router.fib_notifier);
	spx_router_reset(sw);
	spx_objects_stop(sw);
	spx_tables_free(sw);
}
