// SPDX-License-Identifier: GPL-2.0
/* The RDMA device's one port, which follows the netdev. */
#include <linux/inetdevice.h>
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "kernel/nic/nic.h"

#define GID_TABLE_SIZE	255

static bool port_is_up(const struct spx_ib_dev *dev)
{
	return netif_running(dev->netdev) && netif_carrier_ok(dev->netdev);
}

enum ib_mtu spx_ib_port_mtu(const struct spx_ib_dev *dev)
{
	return iboe_get_mtu(READ_ONCE(dev->netdev->mtu)) ?: IB_MTU_256;
}

/* Picks the lanes that come nearest to @speed from below. ib_get_eth_speed() tops out early. */
static void describe_speed(struct ib_port_attr *attr, u32 speed)
{
	static const struct {
		enum ib_port_speed code;
		u32 speed;
	} lanes[] = {
		{ IB_SPEED_NDR, 100000 }, { IB_SPEED_HDR, 50000 }, { IB_SPEED_EDR, 25000 },
		{ IB_SPEED_QDR, 10000 }, { IB_SPEED_SDR, 2500 },
	};
	static const enum ib_port_width widths[] = {
		IB_WIDTH_4X, IB_WIDTH_2X, IB_WIDTH_1X, IB_WIDTH_8X, IB_WIDTH_12X,
	};
	u32 best = 0;

	attr->active_speed = IB_SPEED_SDR;
	attr->active_width = IB_WIDTH_1X;
	for (int w = 0; w < ARRAY_SIZE(widths); w++) {
		for (int l = 0; l < ARRAY_SIZE(lanes); l++) {
			u32 total = lanes[l].speed * ib_width_enum_to_int(widths[w]);

			if (total > speed || total <= best)
				continue;
			best = total;
			attr->active_speed = lanes[l].code;
			attr->active_width = widths[w];
		}
	}
}

static int query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct spx_ib_dev *dev = to_spx_dev(ibdev);

	if (port_is_up(dev)) {
		attr->state = IB_PORT_ACTIVE;
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	} else {
		attr->state = IB_PORT_DOWN;
		attr->phys_state = netif_running(dev->netdev) ? IB_PORT_PHYS_STATE_POLLING :
								IB_PORT_PHYS_STATE_DISABLED;
	}
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = spx_ib_port_mtu(dev);
	attr->gid_tbl_len = GID_TABLE_SIZE;
	attr->pkey_tbl_len = 1;
	attr->ip_gids = true;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->max_msg_sz = SPX_MAX_MESSAGE;
	attr->max_vl_num = 1;
	attr->qkey_viol_cntr = READ_ONCE(dev->qkey_violations);
	describe_speed(attr, spx_netdev_speed(dev->netdev));
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, u32 port,
			      struct ib_port_immutable *immutable)
{
	/*
	 * With both versions the core lists each address twice, as for mlx5, and
	 * RoCEv2 over IPv4 lands at index 3.
	 */
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = GID_TABLE_SIZE;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

/* Not ib_device_set_netdev(): rdma_rxe would take a device bound so for its own. */
static struct net_device *get_netdev(struct ib_device *ibdev, u32 port)
{
	struct spx_ib_dev *dev = to_spx_dev(ibdev);

	if (!READ_ONCE(dev->enabled))
		return NULL;
	dev_hold(dev->netdev);
	return dev->netdev;
}

/*
 * The port gets its GIDs only now. If ib_cache_setup_one() fails, the core goes on adding
 * them after it has emptied the table, and they would hold the netdev for ever.
 */
static int enable_driver(struct ib_device *ibdev)
{
	WRITE_ONCE(to_spx_dev(ibdev)->enabled, true);
	rdma_roce_rescan_device(ibdev);
	return 0;
}

const struct ib_device_ops spx_ib_port_ops = {
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_pkey = query_pkey,
	.get_link_layer = get_link_layer,
	.get_netdev = get_netdev,
	.enable_driver = enable_driver,
};

/* Needs the lock. */
void spx_ib_port_changed(struct spx_ib_dev *dev)
{
	bool up = port_is_up(dev);
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = SPX_IB_PORT,
		.event = up ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	if (up == dev->port_active || !ib_device_try_get(&dev->ibdev))
		return;
	dev->port_active = up;
	ib_dispatch_event(&event);
	ib_device_put(&dev->ibdev);
}

static __be32 first_address(const struct net_device *netdev)
{
	const struct in_ifaddr *first = NULL;
	struct in_device *in_dev;
	__be32 address;

	rcu_read_lock();
	in_dev = __in_dev_get_rcu(netdev);
	if (in_dev)
		first = rcu_dereference(in_dev->ifa_list);
	address = first ? first->ifa_address : 0;
	rcu_read_unlock();
	return address;
}

/* Whether the RDMA core has caught up with the netdev's state and first address. */
static bool port_is_settled(struct spx_ib_dev *dev)
{
	__be32 address = first_address(dev->netdev);
	const struct ib_gid_attr *attr;
	enum ib_port_state state;
	union ib_gid gid;

	if (ib_get_cached_port_state(&dev->ibdev, SPX_IB_PORT, &state) ||
	    state != (port_is_up(dev) ? IB_PORT_ACTIVE : IB_PORT_DOWN))
		return false;
	if (!address || !netif_running(dev->netdev))
		return true;

	ipv6_addr_set_v4mapped(address, (struct in6_addr *)&gid);
	attr = rdma_find_gid_by_port(&dev->ibdev, &gid, IB_GID_TYPE_ROCE_UDP_ENCAP, SPX_IB_PORT,
				     dev->netdev);
	if (IS_ERR(attr))
		return false;
	rdma_put_gid_attr(attr);
	return true;
}

/* The core fills its tables from work queues that a driver cannot flush. */
int spx_ib_port_sync(struct spx_ib_dev *dev, unsigned long deadline)
{
	while (!port_is_settled(dev)) {
		if (fatal_signal_pending(current))
			return -EINTR;
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		usleep_range(250, 1000);
	}
	return 0;
}
