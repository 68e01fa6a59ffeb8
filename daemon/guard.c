// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <linux/pkt_cls.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <linux/tc_act/tc_gact.h>

#include "daemon/guard.h"
#include "daemon/netlink.h"
#include "daemon/netns.h"

/* Ahead of the filters that get no `pref`, and behind those with a small one */
#define PREFERENCE	VXLAN_UDP_PORT
#define INGRESS		TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_INGRESS)
#define EGRESS		TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_EGRESS)

static struct nlmsghdr *tc_request(struct netlink *nl, u16 type, struct tcmsg header,
				   const char *kind)
{
	struct nlmsghdr *request = netlink_request(nl, type, type == RTM_GETTFILTER);

	memcpy(mnl_nlmsg_put_extra_header(request, sizeof(header)), &header, sizeof(header));
	if (type == RTM_NEWQDISC || type == RTM_NEWTFILTER)
		request->nlmsg_flags |= NLM_F_CREATE;
	if (kind)
		mnl_attr_put_strz(request, TCA_KIND, kind);
	return request;
}

static void send_qdisc(struct netlink *nl, u16 type, u32 ifindex)
{
	const struct tcmsg header = {
		.tcm_ifindex = ifindex,
		.tcm_handle = TC_H_MAKE(TC_H_CLSACT, 0),
		.tcm_parent = TC_H_CLSACT,
	};

	tc_request(nl, type, header, "clsact");
	netlink_talk(nl, NULL, NULL, NULL);
}

/*
 * The switch and Linux both take a frame of VLAN 0 for an untagged one, so those
 * are dropped too. The switch knows no 802.1ad, and leaves it to Linux.
 */
static const u16 protocols[] = { ETH_P_IP, ETH_P_8021Q, ETH_P_8021AD };

static struct nlmsghdr *filter_request(struct netlink *nl, u16 type, u32 ifindex, u32 index)
{
	const struct tcmsg header = {
		.tcm_ifindex = ifindex,
		.tcm_handle = 1,
		.tcm_parent = INGRESS,
		.tcm_info = TC_H_MAKE((PREFERENCE + index) << 16, htons(protocols[index])),
	};

	return tc_request(nl, type, header, "flower");
}

static void put_drop(struct nlmsghdr *request)
{
	const struct tc_gact drop = { .action = TC_ACT_SHOT };
	struct nlattr *actions = mnl_attr_nest_start(request, TCA_FLOWER_ACT);
	struct nlattr *first = mnl_attr_nest_start(request, 1), *options;

	mnl_attr_put_strz(request, TCA_ACT_KIND, "gact");
	options = mnl_attr_nest_start(request, TCA_ACT_OPTIONS);
	mnl_attr_put(request, TCA_GACT_PARMS, sizeof(drop), &drop);
	mnl_attr_nest_end(request, options);
	mnl_attr_nest_end(request, first);
	mnl_attr_nest_end(request, actions);
}

static bool add_filter(struct netlink *nl, u32 ifindex, u32 index, GError **error)
{
	struct nlmsghdr *request = filter_request(nl, RTM_NEWTFILTER, ifindex, index);
	struct nlattr *options = mnl_attr_nest_start(request, TCA_OPTIONS);
	u16 protocol = protocols[index];

	mnl_attr_put_u32(request, TCA_FLOWER_FLAGS,
			 protocol == ETH_P_8021AD ? TCA_CLS_FLAGS_SKIP_HW : TCA_CLS_FLAGS_SKIP_SW);
	mnl_attr_put_u16(request, TCA_FLOWER_KEY_ETH_TYPE, htons(protocol));
	if (protocol == ETH_P_IP) {
		mnl_attr_put_u8(request, TCA_FLOWER_KEY_IP_PROTO, IPPROTO_UDP);
		mnl_attr_put_u16(request, TCA_FLOWER_KEY_UDP_DST, htons(VXLAN_UDP_PORT));
	} else {
		mnl_attr_put_u16(request, TCA_FLOWER_KEY_VLAN_ID, 0);
	}
	put_drop(request);
	mnl_attr_nest_end(request, options);
	return netlink_talk(nl, NULL, NULL, error);
}

/* A user may have added the qdisc already. If there is none, the filters fail. */
static bool add_guard(struct netlink *nl, u32 ifindex, GError **error)
{
	send_qdisc(nl, RTM_NEWQDISC, ifindex);
	for (u32 i = 0; i < ARRAY_SIZE(protocols); i++)
		if (!add_filter(nl, ifindex, i, error))
			return fail_in(error, "cannot add a tc filter that guards tenants: ");
	return true;
}

static void note_filter(const struct nlmsghdr *reply, void *found)
{
	*(bool *)found = true;
}

static bool has_filters(struct netlink *nl, u32 ifindex, u32 parent)
{
	const struct tcmsg header = { .tcm_ifindex = ifindex, .tcm_parent = parent };
	bool found = false;

	tc_request(nl, RTM_GETTFILTER, header, NULL);
	return !netlink_talk(nl, note_filter, &found, NULL) || found;
}

static void remove_guard(struct netlink *nl, u32 ifindex)
{
	bool removed = false;

	for (u32 i = 0; i < ARRAY_SIZE(protocols); i++) {
		filter_request(nl, RTM_DELTFILTER, ifindex, i);
		removed |= netlink_talk(nl, NULL, NULL, NULL);
	}
	if (removed && !has_filters(nl, ifindex, INGRESS) && !has_filters(nl, ifindex, EGRESS))
		send_qdisc(nl, RTM_DELQDISC, ifindex);
}

bool guard_set(const char *netns_path, u32 ifindex, bool guarded, GError **error)
{
	struct netlink *nl;
	bool ok = true;

	if (!netns_enter(netns_path, error))
		return false;
	nl = netlink_new(NETLINK_ROUTE);
	if (guarded)
		ok = add_guard(nl, ifindex, error);
	if (!guarded || !ok)
		remove_guard(nl, ifindex);
	netlink_free(nl);
	netns_leave();
	return ok;
}
