// SPDX-License-Identifier: GPL-2.0
/*
 * Uplinks: switch ports whose cable is a Linux interface. Like a bridge, an
 * uplink takes all the frames that its interface receives.
 */
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "kernel/compat.h"
#include "kernel/core/fabric.h"
#include "kernel/core/netdev.h"

static struct spx_port *spx_uplink_port(const struct spx_uplink *uplink)
{
	return spx_netdev_model_port(uplink->port, 0);
}

static void spx_uplink_receive(struct spx_work *work)
{
	struct spx_uplink *uplink = container_of(work, struct spx_uplink, work);

	/* Later frames queue this work again. */
	for (u32 count = skb_queue_len_lockless(&uplink->inbox); count; count--) {
		struct sk_buff *skb = skb_dequeue(&uplink->inbox);

		spx_frame_receive(spx_uplink_port(uplink), skb, skb->data, skb->len);
	}
}

static void spx_uplink_queue(struct spx_uplink *uplink, struct sk_buff *skb)
{
	if (skb_vlan_tag_present(skb))
		skb = __vlan_hwaccel_push_inside(skb);

	if (skb && spx_frame_admit_foreign(uplink->port, skb)) {
		skb_queue_tail(&uplink->inbox, skb);
	} else {
		dev_core_stats_rx_dropped_inc(uplink->port->netdev);
		kfree_skb(skb);
	}
}

/* The model must see each frame of the wire, so what Linux has merged is cut up again. */
static void spx_uplink_segment(struct spx_uplink *uplink, struct sk_buff *merged)
{
	struct sk_buff *segments = __skb_gso_segment(merged, 0, false);
	struct sk_buff *skb, *next;

	if (IS_ERR_OR_NULL(segments)) {
		dev_core_stats_rx_dropped_inc(uplink->port->netdev);
		kfree_skb(merged);
		return;
	}

	consume_skb(merged);
	skb_list_walk_safe(segments, skb, next) {
		skb_mark_not_on_list(skb);
		spx_uplink_queue(uplink, skb);
	}
}

static rx_handler_result_t spx_uplink_handle_frame(struct sk_buff **pskb)
{
	struct spx_uplink *uplink = rcu_dereference((*pskb)->dev->rx_handler_data);
	struct sk_buff *skb;

	if ((*pskb)->pkt_type == PACKET_LOOPBACK)
		return RX_HANDLER_PASS;

	skb = skb_share_check(*pskb, GFP_ATOMIC);
	if (!skb)
		return RX_HANDLER_CONSUMED;

	skb_push_rcsum(skb, ETH_HLEN);
	if (skb_is_gso(skb))
		spx_uplink_segment(uplink, skb);
	else
		spx_uplink_queue(uplink, skb);
	spx_work_queue(uplink->port->sdev->core, &uplink->work);
	return RX_HANDLER_CONSUMED;
}

/* The interface's own queue is the only one on the way out. */
static bool spx_uplink_transmit(struct net_device *netdev, const u8 *bytes, unsigned int length)
{
	unsigned int headroom;
	struct sk_buff *skb;
	int result;

	if (!netdev || length > READ_ONCE(netdev->mtu) + VLAN_ETH_HLEN)
		return false;

	/* Once, since a tunnel or a veth changes it with no lock that we hold. */
	headroom = LL_RESERVED_SPACE(netdev) - ETH_HLEN;
	skb = alloc_skb(headroom + length + netdev->needed_tailroom, GFP_KERNEL | __GFP_NOWARN);
	if (!skb)
		return false;

	skb_reserve(skb, headroom);
	skb_put_data(skb, bytes, length);
	skb_reset_mac_header(skb);
	skb_set_network_header(skb, ETH_HLEN);
	skb->protocol = eth_hdr(skb)->h_proto;
	skb->dev = netdev;
	result = dev_queue_xmit(skb);
	return !net_xmit_eval(result);
}

void spx_uplink_emit(struct spx_netdev *port, const u8 *bytes, unsigned int length)
{
	if (!spx_uplink_transmit(port->uplink->netdev, bytes, length))
		dev_core_stats_tx_dropped_inc(port->netdev);
}

static struct spx_uplink *spx_uplink_of(const struct net_device *netdev)
{
	if (rcu_access_pointer(netdev->rx_handler) != spx_uplink_handle_frame)
		return NULL;
	return rtnl_dereference(netdev->rx_handler_data);
}

/* Takes the interface's name, carrier and MTU. */
static void spx_uplink_follow(struct spx_uplink *uplink, bool mtu)
{
	struct spx_core *core = uplink->port->sdev->core;
	struct net_device *netdev = uplink->netdev;

	spx_core_lock(core);
	strscpy(uplink->name, netdev->name, sizeof(uplink->name));
	if (mtu)
		spx_port_set_mtu(spx_uplink_port(uplink), max_t(u32, netdev->mtu, ETH_MIN_MTU));
	spx_uplink_set_carrier(spx_uplink_port(uplink),
			       netif_running(netdev) && netif_carrier_ok(netdev));
	spx_core_unlock(core);
}

static int spx_uplink_attach(struct spx_uplink *uplink, struct net_device *netdev)
{
	struct spx_core *core = uplink->port->sdev->core;
	int err;

	err = dev_set_promiscuity(netdev, 1);
	if (err)
		return err;

	err = netdev_rx_handler_register(netdev, spx_uplink_handle_frame, uplink);
	if (err) {
		dev_set_promiscuity(netdev, -1);
		return err;
	}
	dev_disable_lro(netdev);

	spx_core_lock(core);
	uplink->netdev = netdev;
	spx_core_unlock(core);
	spx_uplink_follow(uplink, true);
	return 0;
}

static void spx_uplink_detach(struct spx_uplink *uplink)
{
	struct spx_core *core = uplink->port->sdev->core;
	struct sk_buff *skb;

	netdev_rx_handler_unregister(uplink->netdev);
	dev_set_promiscuity(uplink->netdev, -1);

	spx_core_lock(core);
	uplink->netdev = NULL;
	spx_uplink_set_carrier(spx_uplink_port(uplink), false);
	spx_work_cancel(core, &uplink->work);
	while ((skb = skb_dequeue(&uplink->inbox)))
		spx_netdev_free_frame(skb);
	spx_core_unlock(core);
}

static int spx_uplink_find_own(struct net_device *lower, struct netdev_nested_priv *priv)
{
	return !!spx_netdev_device(lower);
}

/* Whether @netdev is one end of a veth, and the other an uplink of @core. */
static bool spx_uplink_leads_back(struct spx_core *core, struct net_device *netdev)
{
	struct spx_uplink *other = NULL;
	struct net_device *peer = NULL;

	rcu_read_lock();
	if (netdev->netdev_ops->ndo_get_peer_dev)
		peer = netdev->netdev_ops->ndo_get_peer_dev(netdev);
	if (peer)
		other = spx_uplink_of(peer);
	rcu_read_unlock();
	return other && other->port->sdev->core == core;
}

/* Any interface that is up has a link-local address, so that does not count. */
static bool spx_uplink_has_address(const struct net_device *netdev)
{
	const struct in_device *inet = __in_dev_get_rtnl(netdev);
	struct inet6_dev *inet6 = __in6_dev_get(netdev);
	bool found = inet && rcu_access_pointer(inet->ifa_list);
	const struct inet6_ifaddr *address;

	if (!inet6)
		return found;
	read_lock_bh(&inet6->lock);
	list_for_each_entry(address, &inet6->addr_list, if_list)
		found |= address->scope != IFA_LINK;
	read_unlock_bh(&inet6->lock);
	return found;
}

static int spx_uplink_check(struct spx_core *core, struct net_device *netdev,
			    struct netlink_ext_ack *extack)
{
	struct netdev_nested_priv walk = {};

	if (netdev->type != ARPHRD_ETHER || netdev->priv_flags & IFF_NO_RX_HANDLER)
		return spx_explain(extack, -EINVAL,
				   "the interface does not carry plain Ethernet; use a veth or a NIC");
	if (spx_netdev_device(netdev) ||
	    netdev_walk_all_lower_dev(netdev, spx_uplink_find_own, &walk))
		return spx_explain(extack, -ELOOP,
				   "the interface is part of a fabric; join fabrics with a veth pair");
	if (spx_uplink_leads_back(core, netdev))
		return spx_explain(extack, -ELOOP,
				   "the interface leads back into this fabric; use a cable instead");
	if (netdev_is_rx_handler_busy(netdev))
		return spx_explain(extack, -EBUSY,
				   "an uplink, bridge, bond or macvlan has taken the interface; choose another");
	if (spx_uplink_has_address(netdev))
		return spx_explain(extack, -EADDRINUSE,
				   "the interface has an address, which an uplink would cut off; remove it first");
	return 0;
}

/* Needs RTNL. */
void spx_uplink_destroy(struct spx_netdev *port)
{
	struct spx_uplink *uplink = port->uplink;

	if (uplink->netdev)
		spx_uplink_detach(uplink);

	spx_core_lock(port->sdev->core);
	spx_uplink_remove(spx_uplink_port(uplink));
	spx_port_set_mtu(spx_uplink_port(uplink), uplink->former_mtu);
	port->uplink = NULL;
	spx_core_unlock(port->sdev->core);
	kfree(uplink);
}

/* Needs RTNL. */
int spx_uplink_create(struct spx_device *sdev, unsigned int index, struct net_device *netdev,
		      const char *note, struct netlink_ext_ack *extack)
{
	struct spx_port *port = spx_node_port(sdev->node, index);
	struct spx_uplink *uplink;
	const char *why = NULL;
	int err;

	err = spx_uplink_check(sdev->core, netdev, extack);
	if (err)
		return err;

	uplink = kzalloc(sizeof(*uplink), GFP_KERNEL);
	if (!uplink)
		return -ENOMEM;

	uplink->port = sdev->netdevs[index];
	skb_queue_head_init(&uplink->inbox);
	spx_work_init(&uplink->work, spx_uplink_receive);
	strscpy(uplink->note, note, sizeof(uplink->note));

	spx_core_lock(sdev->core);
	err = spx_uplink_add(port, &why);
	if (!err) {
		spx_uplink_set_carrier(port, false);
		uplink->former_mtu = spx_port_param(port, SPX_PARAM_MTU);
		uplink->port->uplink = uplink;
	}
	spx_core_unlock(sdev->core);
	if (err) {
		kfree(uplink);
		return spx_explain(extack, err, why);
	}

	err = spx_uplink_attach(uplink, netdev);
	if (err)
		spx_uplink_destroy(uplink->port);
	return err;
}

/* Needs RTNL. */
void spx_uplinks_destroy(struct spx_device *sdev)
{
	for (unsigned int port = 0; port < sdev->port_count; port++)
		if (sdev->netdevs[port] && sdev->netdevs[port]->uplink)
			spx_uplink_destroy(sdev->netdevs[port]);
}

static int spx_uplink_notify(struct notifier_block *block, unsigned long event, void *data)
{
	struct spx_uplink *uplink = spx_uplink_of(netdev_notifier_info_to_dev(data));

	if (!uplink || !uplink->netdev)
		return NOTIFY_DONE;

	switch (event) {
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGENAME:
	case NETDEV_CHANGEMTU:
		spx_uplink_follow(uplink, event == NETDEV_CHANGEMTU);
		break;
	case NETDEV_UNREGISTER:		/* also on leaving its namespace */
		spx_uplink_detach(uplink);
		break;
	case NETDEV_PRE_TYPE_CHANGE:
		return NOTIFY_BAD;
	}
	return NOTIFY_DONE;
}

static struct notifier_block spx_uplink_notifier = {
	.notifier_call = spx_uplink_notify,
};

int spx_uplink_notifier_register(void)
{
	return register_netdevice_notifier(&spx_uplink_notifier);
}

void spx_uplink_notifier_unregister(void)
{
	unregister_netdevice_notifier(&spx_uplink_notifier);
}
