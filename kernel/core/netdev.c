// SPDX-License-Identifier: GPL-2.0
/* The netdev over a switch port or a host's ports, and its settings. */
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>
#include <linux/sched/signal.h>

#include "kernel/compat.h"
#include "kernel/core/netdev.h"

/*
 * The RDMA connection manager's neighbour events and DCB's table go by ifindex,
 * whatever the namespace, so no other netdev on the machine may share ours.
 */
#define SPX_IFINDEX_BASE	1000000
/* Locally administered; then 24 bits for the node and 16 for the port. */
#define SPX_MAC_BASE		(0x02ULL << 40)

static bool spx_netdev_event_pending(const struct net_device *netdev)
{
	return netif_running(netdev) && test_bit(__LINK_STATE_LINKWATCH_PENDING, &netdev->state);
}

/*
 * Linux announces carrier changes once a second and a hundred at a time, except
 * for a netdev that is stacked on another. Ours pass for such while one is due,
 * at the price that a dump in that moment shows them with a link of 0.
 */
static int spx_netdev_get_iflink(const struct net_device *netdev)
{
	const struct spx_netdev *priv = netdev_priv(netdev);

	if (READ_ONCE(priv->carrier_changing) || spx_netdev_event_pending(netdev))
		return 0;
	return netdev->ifindex;
}

void spx_netdev_port_changed(struct spx_netdev *priv, unsigned int port)
{
	struct net_device *netdev = priv->netdev;
	u32 speed = 0;

	for (unsigned int i = 0; i < priv->port_count; i++) {
		struct spx_port *member = spx_netdev_model_port(priv, i);

		if (spx_port_carrier(member))
			speed += spx_port_param(member, SPX_PARAM_SPEED);
	}
	WRITE_ONCE(priv->speed, speed);

	WRITE_ONCE(priv->carrier_changing, true);
	if (speed)
		netif_carrier_on(netdev);
	else
		netif_carrier_off(netdev);
	WRITE_ONCE(priv->carrier_changing, false);

	if (spx_port_param(spx_node_port(priv->sdev->node, port), SPX_PARAM_MTU) != netdev->mtu) {
		priv->mtu_port = port;
		schedule_work(&priv->mtu_work);
	}
}

/* Follows an MTU that was set in the model. That needs RTNL, which nests outside the lock. */
static void spx_netdev_follow_mtu(struct work_struct *work)
{
	struct spx_netdev *priv = container_of(work, struct spx_netdev, mtu_work);
	struct spx_device *sdev = priv->sdev;
	unsigned int mtu;

	rtnl_lock();
	spx_core_lock(sdev->core);
	mtu = spx_port_param(spx_node_port(sdev->node, priv->mtu_port), SPX_PARAM_MTU);
	spx_core_unlock(sdev->core);
	if (priv->netdev->reg_state == NETREG_REGISTERED)
		dev_set_mtu(priv->netdev, mtu);
	rtnl_unlock();
}

static int spx_netdev_change_mtu(struct net_device *netdev, int mtu)
{
	struct spx_netdev *priv = netdev_priv(netdev);

	spx_core_lock(priv->sdev->core);
	WRITE_ONCE(netdev->mtu, mtu);
	for (unsigned int i = 0; i < priv->port_count; i++)
		spx_port_set_mtu(spx_netdev_model_port(priv, i), mtu);
	spx_core_unlock(priv->sdev->core);
	return 0;
}

static void spx_netdev_offload_mac(struct spx_netdev *priv)
{
	u64 mac = ether_addr_to_u64(priv->netdev->dev_addr);

	for (unsigned int i = 0; i < priv->port_count; i++)
		spx_port_set_mac(spx_netdev_model_port(priv, i), mac);
}

static int spx_netdev_set_mac(struct net_device *netdev, void *address)
{
	struct spx_netdev *priv = netdev_priv(netdev);
	int err;

	err = eth_mac_addr(netdev, address);
	if (err)
		return err;

	spx_core_lock(priv->sdev->core);
	spx_netdev_offload_mac(priv);
	spx_core_unlock(priv->sdev->core);
	return 0;
}

static int spx_netdev_open(struct net_device *netdev)
{
	spx_datapath_start(netdev_priv(netdev));
	return 0;
}

static int spx_netdev_stop(struct net_device *netdev)
{
	spx_datapath_stop(netdev_priv(netdev));
	return 0;
}

/* What crossed the wire, so with RDMA and with what a switch forwarded. */
static void spx_netdev_get_stats(struct net_device *netdev, struct rtnl_link_stats64 *stats)
{
	u64 counters[__SPX_COUNTER_COUNT];

	spx_netdev_counters(netdev, counters);
	stats->tx_bytes = counters[SPX_COUNTER_TX_BYTES];
	stats->tx_packets = counters[SPX_COUNTER_TX_PACKETS];
	stats->rx_bytes = counters[SPX_COUNTER_RX_BYTES];
	stats->rx_packets = counters[SPX_COUNTER_RX_PACKETS];
	stats->rx_errors = counters[SPX_COUNTER_FCS_ERRORS];
	stats->rx_crc_errors = counters[SPX_COUNTER_FCS_ERRORS];
}

static int spx_netdev_setup_tc(struct net_device *netdev, enum tc_setup_type type, void *offload)
{
	struct spx_netdev *priv = netdev_priv(netdev);
	const struct spx_driver *driver = priv->sdev->driver;

	if (type == TC_SETUP_BLOCK)
		return spx_filter_setup_block(priv, offload);
	return driver->setup_tc ? driver->setup_tc(netdev, type, offload) : -EOPNOTSUPP;
}

static __maybe_unused struct devlink_port *spx_netdev_devlink_port(struct net_device *netdev)
{
	struct spx_netdev *priv = netdev_priv(netdev);

	return priv->devlink_port;
}

static const struct net_device_ops spx_netdev_ops = {
	.ndo_init		= spx_datapath_init,
	.ndo_uninit		= spx_datapath_uninit,
	.ndo_open		= spx_netdev_open,
	.ndo_stop		= spx_netdev_stop,
	.ndo_start_xmit		= spx_netdev_xmit,
	.ndo_change_mtu		= spx_netdev_change_mtu,
	.ndo_set_mac_address	= spx_netdev_set_mac,
	.ndo_validate_addr	= eth_validate_addr,
	.ndo_get_stats64	= spx_netdev_get_stats,
	.ndo_setup_tc		= spx_netdev_setup_tc,
	.ndo_get_iflink		= spx_netdev_get_iflink,
	SPX_NDO_DEVLINK_PORT(spx_netdev_devlink_port)
};

static void spx_netdev_setup(struct net_device *netdev)
{
	ether_setup(netdev);
	netdev->netdev_ops = &spx_netdev_ops;
	netdev->ethtool_ops = &spx_ethtool_ops;
	netdev->max_mtu = SPX_MAX_MTU;
	netdev->priv_flags |= IFF_LIVE_ADDR_CHANGE;
	netdev->priv_flags &= ~IFF_TX_SKB_SHARING;
	/* No segmentation offload: the model must see each frame of the wire. */
	netdev->hw_features = NETIF_F_SG | NETIF_F_HW_CSUM;
	netdev->features = netdev->hw_features | NETIF_F_RXCSUM | NETIF_F_HIGHDMA;
	/* Fixed, because Linux would not report the deletion of a qdisc while it is off. */
	netdev->features |= NETIF_F_HW_TC;
	spx_netdev_set_netns_local(netdev);
	netif_carrier_off(netdev);
}

static void spx_netdev_set_owner(struct spx_netdev *priv, struct spx_netdev *owner)
{
	for (unsigned int i = 0; i < priv->port_count; i++)
		priv->sdev->netdevs[priv->first_port + i] = owner;
}

static int spx_netdev_register(struct spx_netdev *priv)
{
	struct spx_core *core = priv->sdev->core;
	int err;

	spx_core_lock(core);
	priv->netdev->mtu = spx_port_param(spx_netdev_model_port(priv, 0), SPX_PARAM_MTU);
	spx_netdev_offload_mac(priv);
	for (unsigned int i = 0; i < priv->port_count; i++)
		spx_port_enable(spx_netdev_model_port(priv, i), false);
	spx_core_unlock(core);

	/* Under RTNL, so that nobody opens the netdev before the model can reach it. */
	rtnl_lock();
	err = register_netdevice(priv->netdev);
	if (!err) {
		spx_core_lock(core);
		spx_netdev_set_owner(priv, priv);
		spx_core_unlock(core);
	}
	rtnl_unlock();
	return err;
}

struct net_device *spx_netdev_add(struct spx_device *sdev, unsigned int port, const char *name,
				  struct devlink_port *devlink_port,
				  struct netlink_ext_ack *extack)
{
	struct net_device *netdev;
	struct spx_netdev *priv;
	u8 mac[ETH_ALEN];
	int err;

	netdev = alloc_netdev(sizeof(*priv), name, NET_NAME_PREDICTABLE, spx_netdev_setup);
	if (!netdev)
		return ERR_PTR(-ENOMEM);

	priv = netdev_priv(netdev);
	priv->netdev = netdev;
	priv->sdev = sdev;
	priv->devlink_port = devlink_port;
	INIT_WORK(&priv->mtu_work, spx_netdev_follow_mtu);
	if (port == SPX_ANY_PORT) {
		priv->port_count = sdev->port_count;
	} else {
		priv->first_port = port;
		priv->port_count = 1;
	}

	netdev->ifindex = SPX_IFINDEX_BASE + sdev->id * SPX_MAX_SWITCH_PORTS + priv->first_port;
	netdev->dcbnl_ops = sdev->driver->dcbnl_ops ?: &spx_dcb_ops;
	dev_net_set(netdev, sdev->net);
	SET_NETDEV_DEV(netdev, &sdev->dev);
	SET_NETDEV_DEVLINK_PORT(netdev, devlink_port);
	u64_to_ether_addr(SPX_MAC_BASE | (u64)sdev->id << 16 | priv->first_port, mac);
	eth_hw_addr_set(netdev, mac);

	err = spx_netdev_register(priv);
	if (err) {
		if (err == -EEXIST || err == -EBUSY)
			NL_SET_ERR_MSG(extack,
				       "the namespace has a netdev of that name or index; remove that or use an empty namespace");
		else	/* Even EINVAL: that is how a name fails that found no memory. */
			NL_SET_ERR_MSG(extack,
				       "Linux cannot register a netdev; it may be out of memory");
		synchronize_net();	/* for spx_datapath_uninit() */
		free_netdev(netdev);
		return ERR_PTR(err);
	}
	return netdev;
}
EXPORT_SYMBOL_GPL(spx_netdev_add);

void spx_netdev_del(struct net_device *netdev)
{
	struct spx_netdev *priv = netdev_priv(netdev);

	spx_core_lock(priv->sdev->core);
	spx_netdev_set_owner(priv, NULL);
	spx_core_unlock(priv->sdev->core);

	unregister_netdev(netdev);
	cancel_work_sync(&priv->mtu_work);
	free_netdev(netdev);
}
EXPORT_SYMBOL_GPL(spx_netdev_del);

/* The netdev whose first port is @port, if any. */
static struct spx_netdev *spx_netdev_at(struct spx_device *sdev, unsigned int port)
{
	struct spx_netdev *priv = sdev->netdevs[port];

	return priv && priv->first_port == port ? priv : NULL;
}

/* Waits until Linux has begun to announce each change that the model made. */
int spx_netdevs_sync(struct spx_device *sdev)
{
	for (unsigned int port = 0; port < sdev->port_count; port++) {
		struct spx_netdev *priv = spx_netdev_at(sdev, port);

		if (!priv)
			continue;

		flush_work(&priv->mtu_work);
		while (spx_netdev_event_pending(priv->netdev)) {
			if (fatal_signal_pending(current))
				return -EINTR;
			usleep_range(500, 1000);
		}
	}
	return 0;
}

void spx_netdevs_queue_unregister(struct spx_device *sdev, struct list_head *list)
{
	for (unsigned int port = 0; port < sdev->port_count; port++) {
		struct spx_netdev *priv = spx_netdev_at(sdev, port);

		if (priv)
			unregister_netdevice_queue(priv->netdev, list);
	}
}

void spx_netdevs_free(struct spx_device *sdev)
{
	for (unsigned int port = 0; port < sdev->port_count; port++) {
		struct spx_netdev *priv = spx_netdev_at(sdev, port);

		if (!priv)
			continue;

		cancel_work_sync(&priv->mtu_work);
		spx_netdev_set_owner(priv, NULL);
		free_netdev(priv->netdev);
	}
}

struct spx_device *spx_netdev_device(const struct net_device *netdev)
{
	const struct spx_netdev *priv = netdev_priv(netdev);

	return netdev->netdev_ops == &spx_netdev_ops ? priv->sdev : NULL;
}
EXPORT_SYMBOL_GPL(spx_netdev_device);

unsigned int spx_netdev_port(const struct net_device *netdev)
{
	const struct spx_netdev *priv = netdev_priv(netdev);

	return priv->first_port;
}
EXPORT_SYMBOL_GPL(spx_netdev_port);

u32 spx_netdev_speed(const struct net_device *netdev)
{
	const struct spx_netdev *priv = netdev_priv(netdev);

	return READ_ONCE(priv->speed);
}
EXPORT_SYMBOL_GPL(spx_netdev_speed);
