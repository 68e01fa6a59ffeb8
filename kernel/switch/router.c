// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the namespace's FIB, and decides whether the model routes at all. A
 * model without routes traps every packet, and Linux then forwards it.
 */
#include <net/fib_notifier.h>
#include <net/fib_rules.h>
#include <net/ip_fib.h>

#include "kernel/switch/switch.h"

struct spx_rule_event {
	struct spx_event event;
	int main_rules;		/* by how much each count changes */
	int custom_rules;
};

static void spx_router_apply_rule(struct spx_switch *sw, struct spx_event *event)
{
	struct spx_rule_event *change = container_of(event, struct spx_rule_event, event);
	struct spx_router *router = &sw->router;
	bool offloaded = spx_router_offloads(router);

	router->main_rules += change->main_rules;
	router->custom_rules += change->custom_rules;
	if (spx_router_offloads(router) != offloaded)
		spx_route4_update_all(sw);
}

static void spx_router_notify_rule(struct spx_switch *sw, struct fib_notifier_info *info, int step)
{
	const struct fib_rule *rule = container_of(info, struct fib_rule_notifier_info, info)->rule;
	struct spx_rule_event *change = spx_event_alloc(sw, sizeof(*change));

	if (!change)
		return;

	if (!fib4_rule_default(rule) || rule->flags & FIB_RULE_INVERT)
		change->custom_rules = step;
	else if (rule->table == RT_TABLE_MAIN)
		change->main_rules = step;
	change->event.apply = spx_router_apply_rule;
	spx_event_queue(sw, &change->event);
}

static int spx_router_notify(struct notifier_block *block, unsigned long type, void *data)
{
	struct spx_switch *sw = container_of(block, struct spx_switch, router.fib_notifier);
	struct fib_notifier_info *info = data;

	if (info->family != AF_INET)
		return NOTIFY_DONE;

	if (type == FIB_EVENT_RULE_ADD || type == FIB_EVENT_RULE_DEL)
		spx_router_notify_rule(sw, info, type == FIB_EVENT_RULE_ADD ? 1 : -1);
	else
		spx_route4_notify(sw, type, info);
	return NOTIFY_DONE;
}

/* The model no longer matches Linux, and must not route by what it has. */
void spx_router_fail(struct spx_switch *sw, const char *why)
{
	if (sw->router.failed)
		return;

	dev_warn(&sw->sdev->dev, "%s no longer offloads routes, until it is added again: %s\n",
		 spx_node_name(sw->sdev->node), why);
	sw->router.failed = true;
	spx_route4_forget_all(sw);
}

static void spx_router_reset(struct spx_switch *sw)
{
	spx_core_lock(sw->sdev->core);
	spx_route4_forget_all(sw);
	sw->router.main_rules = 0;
	sw->router.custom_rules = 0;
	spx_core_unlock(sw->sdev->core);
}

/* The FIB changed while Linux was replaying it, and the replay starts again. */
static void spx_router_restart(struct notifier_block *block)
{
	struct spx_switch *sw = container_of(block, struct spx_switch, router.fib_notifier);

	spx_events_flush(sw);
	spx_router_reset(sw);
}

/* Call spx_router_stop() even if this fails. */
int spx_router_start(struct spx_switch *sw, struct netlink_ext_ack *extack)
{
	struct spx_router *router = &sw->router;
	int err;

	xa_init(&router->prefixes);
	router->fib_notifier.notifier_call = spx_router_notify;
	err = register_fib_notifier(sw->sdev->net, &router->fib_notifier, spx_router_restart,
				    extack);
	if (err == -EBUSY)
		NL_SET_ERR_MSG(extack, "the namespace's routes keep changing; use an empty one");
	return err;
}

/* The events are closed. */
void spx_router_stop(struct spx_switch *sw)
{
	unregister_fib_notifier(sw->sdev->net, &sw->router.fib_notifier);
	spx_router_reset(sw);
}
