// SPDX-License-Identifier: GPL-2.0
/* `devlink trap`: a trap for each reason that a switch has to drop a frame or give it to Linux. */
#include <linux/etherdevice.h>

#include "kernel/model/reason.h"
#include "kernel/switch/devlink.h"

#define GROUP(id, policer)	DEVLINK_TRAP_GROUP_GENERIC(id, SPX_POLICER_##policer)

static const struct devlink_trap_group spx_trap_groups[] = {
	GROUP(L2_DROPS, DROPS),
	GROUP(L3_DROPS, DROPS),
	GROUP(BUFFER_DROPS, DROPS),
	GROUP(TUNNEL_DROPS, DROPS),
	GROUP(ACL_DROPS, DROPS),
	GROUP(L3_EXCEPTIONS, EXCEPTIONS),
	GROUP(STP, STP),
	GROUP(LACP, LACP),
	GROUP(LLDP, LLDP),
	GROUP(NEIGH_DISCOVERY, NEIGH_DISCOVERY),
	GROUP(BFD, BFD),
	GROUP(BGP, BGP),
	GROUP(IPV6, IPV6),
	GROUP(UC_LB, UC_LOOPBACK),
	GROUP(LOCAL_DELIVERY, LOCAL),
	GROUP(EXTERNAL_DELIVERY, EXTERNAL),
	GROUP(ACL_TRAP, ACL),
};

#define GENERIC(reason, type, action, id, group)					\
	[SPX_REASON_##reason] = DEVLINK_TRAP_GENERIC(type, action, id,			\
						     DEVLINK_TRAP_GROUP_GENERIC_ID_##group, \
						     DEVLINK_TRAP_METADATA_TYPE_F_IN_PORT)
#define OWN(reason, type, action, group)						\
	[SPX_REASON_##reason] = DEVLINK_TRAP_DRIVER(type, action,			\
						    __DEVLINK_TRAP_GENERIC_ID_MAX +	\
						    SPX_REASON_##reason, NULL,		\
						    DEVLINK_TRAP_GROUP_GENERIC_ID_##group, \
						    DEVLINK_TRAP_METADATA_TYPE_F_IN_PORT)
#define DROP_TRAP(reason, id, group)		GENERIC(reason, DROP, DROP, id, group)
#define OWN_DROP_TRAP(reason, group)		OWN(reason, DROP, DROP, group)
#define EXCEPTION_TRAP(reason, id, group)	GENERIC(reason, EXCEPTION, TRAP, id, group)
#define CONTROL_TRAP(reason, id, group)		GENERIC(reason, CONTROL, TRAP, id, group)

/* By reason. Those of cables and NICs have no trap. Our own traps take the reason's name. */
static const struct devlink_trap spx_trap_table[__SPX_REASON_COUNT] = {
	DROP_TRAP(TAIL_DROP, TAIL_DROP, BUFFER_DROPS),
	DROP_TRAP(EARLY_DROP, EARLY_DROP, BUFFER_DROPS),
	OWN_DROP_TRAP(HEADROOM_FULL, BUFFER_DROPS),
	OWN_DROP_TRAP(WATCHDOG, BUFFER_DROPS),
	DROP_TRAP(INGRESS_ACL, INGRESS_FLOW_ACTION_DROP, ACL_DROPS),
	DROP_TRAP(EGRESS_ACL, EGRESS_FLOW_ACTION_DROP, ACL_DROPS),
	OWN_DROP_TRAP(POLICER, ACL_DROPS),
	DROP_TRAP(SMAC_MULTICAST, SMAC_MC, L2_DROPS),
	DROP_TRAP(VLAN_FILTER, INGRESS_VLAN_FILTER, L2_DROPS),
	DROP_TRAP(STP_FILTER, INGRESS_STP_FILTER, L2_DROPS),
	DROP_TRAP(PORT_LIST_EMPTY, EMPTY_TX_LIST, L2_DROPS),
	DROP_TRAP(PORT_LOOPBACK, PORT_LOOPBACK_FILTER, L2_DROPS),
	DROP_TRAP(NON_IP, NON_IP_PACKET, L3_DROPS),
	DROP_TRAP(UC_DIP_MC_DMAC, UC_DIP_MC_DMAC, L3_DROPS),
	DROP_TRAP(DIP_LOOPBACK, DIP_LB, L3_DROPS),
	DROP_TRAP(SIP_MULTICAST, SIP_MC, L3_DROPS),
	DROP_TRAP(SIP_LOOPBACK, SIP_LB, L3_DROPS),
	DROP_TRAP(SIP_BROADCAST, IPV4_SIP_BC, L3_DROPS),
	DROP_TRAP(IP_CORRUPTED, CORRUPTED_IP_HDR, L3_DROPS),
	DROP_TRAP(DIP_RESERVED_SCOPE, IPV6_MC_DIP_RESERVED_SCOPE, L3_DROPS),
	DROP_TRAP(DIP_INTERFACE_SCOPE, IPV6_MC_DIP_INTERFACE_LOCAL_SCOPE, L3_DROPS),
	DROP_TRAP(BLACKHOLE_ROUTE, BLACKHOLE_ROUTE, L3_DROPS),
	DROP_TRAP(BLACKHOLE_NEXTHOP, BLACKHOLE_NEXTHOP, L3_DROPS),
	OWN_DROP_TRAP(IRIF_DISABLED, L3_DROPS),
	OWN_DROP_TRAP(ERIF_DISABLED, L3_DROPS),
	OWN_DROP_TRAP(NESTED_TUNNEL, TUNNEL_DROPS),

	EXCEPTION_TRAP(MTU, MTU_ERROR, L3_EXCEPTIONS),
	EXCEPTION_TRAP(TTL, TTL_ERROR, L3_EXCEPTIONS),
	EXCEPTION_TRAP(REJECT_ROUTE, REJECT_ROUTE, L3_EXCEPTIONS),
	EXCEPTION_TRAP(UNRESOLVED_NEIGH, UNRESOLVED_NEIGH, L3_EXCEPTIONS),
	EXCEPTION_TRAP(IPV4_LPM_MISS, IPV4_LPM_UNICAST_MISS, L3_EXCEPTIONS),
	EXCEPTION_TRAP(IPV6_LPM_MISS, IPV6_LPM_UNICAST_MISS, L3_EXCEPTIONS),
	EXCEPTION_TRAP(DECAP_ERROR, DECAP_ERROR, TUNNEL_DROPS),

	CONTROL_TRAP(STP, STP, STP),
	CONTROL_TRAP(LACP, LACP, LACP),
	CONTROL_TRAP(LLDP, LLDP, LLDP),
	CONTROL_TRAP(ARP_REQUEST, ARP_REQUEST, NEIGH_DISCOVERY),
	CONTROL_TRAP(ARP_RESPONSE, ARP_RESPONSE, NEIGH_DISCOVERY),
	CONTROL_TRAP(ROUTER_SOLICIT, IPV6_ROUTER_SOLICIT, IPV6),
	CONTROL_TRAP(ROUTER_ADVERT, IPV6_ROUTER_ADVERT, IPV6),
	CONTROL_TRAP(NEIGH_SOLICIT, IPV6_NEIGH_SOLICIT, NEIGH_DISCOVERY),
	CONTROL_TRAP(NEIGH_ADVERT, IPV6_NEIGH_ADVERT, NEIGH_DISCOVERY),
	CONTROL_TRAP(IPV4_BGP, IPV4_BGP, BGP),
	CONTROL_TRAP(IPV6_BGP, IPV6_BGP, BGP),
	CONTROL_TRAP(IPV4_BFD, IPV4_BFD, BFD),
	CONTROL_TRAP(IPV6_BFD, IPV6_BFD, BFD),
	CONTROL_TRAP(LOCAL_ROUTE, LOCAL_ROUTE, LOCAL_DELIVERY),
	CONTROL_TRAP(EXTERNAL_ROUTE, EXTERNAL_ROUTE, EXTERNAL_DELIVERY),
	GENERIC(ROUTER_LOOPBACK, CONTROL, MIRROR, UC_LB, UC_LB),
	CONTROL_TRAP(ACL_TRAP, FLOW_ACTION_TRAP, ACL_TRAP),
	OWN(NOT_ROUTED, CONTROL, TRAP, LOCAL_DELIVERY),
};

/* devlink wants them without gaps. */
static struct devlink_trap spx_traps[__SPX_REASON_COUNT] __ro_after_init;
static u8 spx_trap_reasons[__SPX_REASON_COUNT] __ro_after_init;
static unsigned int spx_trap_count __ro_after_init;

void __init spx_traps_init(void)
{
	for (enum spx_reason reason = 0; reason < __SPX_REASON_COUNT; reason++) {
		struct devlink_trap *trap = &spx_traps[spx_trap_count];

		if (!spx_trap_table[reason].metadata_cap)
			continue;
		*trap = spx_trap_table[reason];
		trap->name = trap->name ?: spx_reason_info(reason)->name;
		spx_trap_reasons[spx_trap_count++] = reason;
	}
}

static enum spx_reason spx_trap_reason(const struct devlink_trap *trap)
{
	return spx_trap_reasons[trap - spx_traps];
}

/* From NAPI. Returns whether Linux may have the frame. */
bool spx_switch_trapped(struct spx_device *sdev, unsigned int port, struct sk_buff *skb,
			enum spx_reason reason, bool dropped)
{
	struct spx_swdev *sw = dev_get_drvdata(&sdev->dev);
	struct spx_devlink *dl = sw->devlink;

	/* It has no trap, or one that was turned off while the frame waited. */
	if (!READ_ONCE(dl->traps.enabled[reason]))
		return true;
	if (!spx_policer_admits(&dl->traps, spx_trap_table[reason].init_group_id))
		return false;

	skb_push(skb, ETH_HLEN);
	devlink_trap_report(dl->devlink, skb, dl->traps.contexts[reason],
			    &dl->ports[port]->devlink_port, NULL);
	skb_pull(skb, ETH_HLEN);
	return true;
}

int spx_trap_init(struct devlink *devlink, const struct devlink_trap *trap, void *context)
{
	struct spx_devlink *dl = devlink_priv(devlink);
	enum spx_reason reason = spx_trap_reason(trap);

	dl->traps.contexts[reason] = context;
	dl->traps.enabled[reason] = trap->init_action != DEVLINK_TRAP_ACTION_DROP;
	return 0;
}

/* Users can change only a drop trap. devlink turns all off before it waits for RCU to free them. */
int spx_trap_action_set(struct devlink *devlink, const struct devlink_trap *trap,
			enum devlink_trap_action action, struct netlink_ext_ack *extack)
{
	struct spx_devlink *dl = devlink_priv(devlink);
	bool enabled = action != DEVLINK_TRAP_ACTION_DROP;
	enum spx_reason reason = spx_trap_reason(trap);

	if (trap->type == DEVLINK_TRAP_TYPE_DROP && action == DEVLINK_TRAP_ACTION_MIRROR)
		return spx_explain(extack, -EOPNOTSUPP,
				   "a dropped packet cannot be mirrored; use action trap");
	if (enabled == dl->traps.enabled[reason])
		return 0;

	WRITE_ONCE(dl->traps.enabled[reason], enabled);
	if (trap->type == DEVLINK_TRAP_TYPE_DROP) {
		spx_core_lock(dl->sdev->core);
		spx_reason_report(dl->sdev->node, reason, enabled);
		spx_core_unlock(dl->sdev->core);
	}
	return 0;
}

int spx_trap_drops_get(struct devlink *devlink, const struct devlink_trap *trap, u64 *drops)
{
	struct spx_devlink *dl = devlink_priv(devlink);

	spx_core_lock(dl->sdev->core);
	*drops = spx_reason_drops(dl->sdev->node, spx_trap_reason(trap));
	spx_core_unlock(dl->sdev->core);
	return 0;
}

static void spx_trap_group_bind(struct spx_devlink *dl, u16 group, enum spx_policer_id policer)
{
	spin_lock_bh(&dl->traps.lock);
	dl->traps.group_policers[group] = policer;
	spin_unlock_bh(&dl->traps.lock);
}

int spx_trap_group_init(struct devlink *devlink, const struct devlink_trap_group *group)
{
	spx_trap_group_bind(devlink_priv(devlink), group->id, group->init_policer_id);
	return 0;
}

int spx_trap_group_set(struct devlink *devlink, const struct devlink_trap_group *group,
		       const struct devlink_trap_policer *policer, struct netlink_ext_ack *extack)
{
	spx_trap_group_bind(devlink_priv(devlink), group->id,
			    policer ? policer->id : SPX_POLICER_NONE);
	return 0;
}

int spx_traps_register(struct spx_devlink *dl)
{
	int err;

	err = spx_policers_register(dl);
	if (err)
		return err;

	err = devl_trap_groups_register(dl->devlink, spx_trap_groups, ARRAY_SIZE(spx_trap_groups));
	if (err)
		goto unregister_policers;

	err = devl_traps_register(dl->devlink, spx_traps, spx_trap_count, NULL);
	if (err)
		goto unregister_groups;
	return 0;

unregister_groups:
	devl_trap_groups_unregister(dl->devlink, spx_trap_groups, ARRAY_SIZE(spx_trap_groups));
unregister_policers:
	spx_policers_unregister(dl);
	return err;
}

void spx_traps_unregister(struct spx_devlink *dl)
{
	devl_traps_unregister(dl->devlink, spx_traps, spx_trap_count);
	devl_trap_groups_unregister(dl->devlink, spx_trap_groups, ARRAY_SIZE(spx_trap_groups));
	spx_policers_unregister(dl);
}
