/* SPDX-License-Identifier: GPL-2.0 */
/* The netdevs of switches and hosts, as the rest of the core sees them. */
#ifndef SPX_CORE_NETDEV_H
#define SPX_CORE_NETDEV_H

#include <linux/skbuff.h>

#include "kernel/core/core.h"

/* On the machine. Each has a range of ifindexes. */
#define SPX_MAX_DEVICES		524288

/* A netdev's private area. It lasts as long as any frame that it sent. */
struct spx_netdev {
	struct net_device *netdev;
	struct spx_device *sdev;
	struct devlink_port *devlink_port;
	unsigned int first_port;
	unsigned int port_count;
	bool up;			/* under the lock */
	bool carrier_changing;
	u32 speed;

	struct sk_buff_head inbox;	/* from Linux, for the engine */
	struct spx_work send_work;
	atomic_t in_flight;		/* frames in the inbox or the fabric */
	int tx_frames;			/* at which the queue stops */

	struct sk_buff_head outbox;	/* from the engine, for Linux */
	struct spx_work receive_work;
	struct napi_struct napi;
	u64 out_of_buffer;		/* frames that Linux had no room for */

	struct spx_uplink *uplink;	/* written under nodes_lock, RTNL and the lock */
	atomic_t foreign_frames;	/* those from an uplink that are under way */

	struct ieee_ets ets;		/* as dcb last wrote it; under the lock */
	bool ets_written;

	struct work_struct mtu_work;
	unsigned int mtu_port;		/* whose MTU the netdev is to take; under the lock */
};

struct spx_uplink {
	struct spx_netdev *port;
	/* These two are written under RTNL and the lock. */
	struct net_device *netdev;	/* NULL once it has gone */
	char name[IFNAMSIZ];

	struct sk_buff_head inbox;	/* from the interface, for the engine */
	struct spx_work work;
	unsigned int former_mtu;	/* the port's own */
	char note[SPX_NOTE_SIZE];
};

static inline struct spx_port *spx_netdev_model_port(const struct spx_netdev *priv, unsigned int i)
{
	return spx_node_port(priv->sdev->node, priv->first_port + i);
}

/* netdev.c */
void spx_netdev_port_changed(struct spx_netdev *priv, unsigned int port);
int spx_netdevs_sync(struct spx_device *sdev);
void spx_netdevs_queue_unregister(struct spx_device *sdev, struct list_head *list);
void spx_netdevs_free(struct spx_device *sdev);

/* datapath.c */
int spx_datapath_init(struct net_device *netdev);
void spx_datapath_uninit(struct net_device *netdev);
void spx_datapath_start(struct spx_netdev *priv);
void spx_datapath_stop(struct spx_netdev *priv);
netdev_tx_t spx_netdev_xmit(struct sk_buff *skb, struct net_device *netdev);
/* @priv may be NULL. */
void spx_netdev_deliver(struct spx_netdev *priv, struct sk_buff *skb,
			const struct spx_delivery *delivery);
void spx_netdev_free_frame(void *frame);
unsigned int spx_netdev_read_frame(void *frame, u8 *bytes, unsigned int limit);
void *spx_netdev_copy_frame(void *frame);
bool spx_frame_admit_foreign(struct spx_netdev *port, struct sk_buff *skb);

/* uplink.c */
int spx_uplink_notifier_register(void);
void spx_uplink_notifier_unregister(void);
int spx_uplink_create(struct spx_device *sdev, unsigned int index, struct net_device *netdev,
		      const char *note, struct netlink_ext_ack *extack);
void spx_uplink_destroy(struct spx_netdev *port);
void spx_uplinks_destroy(struct spx_device *sdev);
void spx_uplink_emit(struct spx_netdev *port, const u8 *bytes, unsigned int length);

/* dcb.c */
extern const struct dcbnl_rtnl_ops spx_dcb_ops;

/* filter.c */
struct flow_block_offload;
int spx_filter_setup_block(struct spx_netdev *priv, struct flow_block_offload *offload);

/* ethtool.c */
extern const struct ethtool_ops spx_ethtool_ops;

#endif /* SPX_CORE_NETDEV_H */
