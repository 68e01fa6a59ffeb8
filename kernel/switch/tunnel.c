// SPDX-License-Identifier: GPL-2.0
/* VXLAN devices: their settings, and their own FDB, which gives each MAC its VTEP. */
#include <linux/etherdevice.h>
#include <linux/slab.h>

#include "kernel/switch/topology.h"

/* What `tos inherit` sets. */
#define SPX_TOS_INHERIT		1

/* One walk over a device's FDB. */
struct spx_tunnel_walk {
	struct notifier_block block;
	const char *refusal;
	u32 *remotes;			/* those that are flooded to; optional */
	unsigned int count;
};

static const struct vxlan_config *spx_tunnel_config(const struct net_device *tunnel)
{
	return &((const struct vxlan_dev *)netdev_priv(tunnel))->cfg;
}

u32 spx_tunnel_vni(const struct net_device *tunnel)
{
	return ntohl(spx_tunnel_config(tunnel)->vni);
}

const char *spx_tunnel_refusal(const struct net_device *tunnel)
{
	const struct vxlan_dev *vxlan = netdev_priv(tunnel);
	const struct vxlan_config *config = &vxlan->cfg;

	if (config->flags & VXLAN_F_COLLECT_METADATA)
		return "an spx switch has no external VXLAN devices; make one for each VNI";
	if (config->flags & VXLAN_F_IPV6)
		return "an spx switch has VXLAN only over IPv4; give IPv4 addresses";
	if (!config->saddr.sin.sin_addr.s_addr)
		return "an spx switch needs a tunnel's source address; give local";
	if (config->remote_ifindex || !net_eq(vxlan->net, dev_net(tunnel)))
		return "an spx switch routes VXLAN by its main table; leave out dev and group";
	if (config->flags & (VXLAN_F_PROXY | VXLAN_F_RSC | VXLAN_F_L2MISS | VXLAN_F_L3MISS))
		return "an spx switch only bridges VXLAN; leave out proxy, rsc, l2miss and l3miss";
	if (config->flags & (VXLAN_F_GBP | VXLAN_F_GPE | VXLAN_F_REMCSUM_TX | VXLAN_F_REMCSUM_RX))
		return "an spx switch has plain VXLAN headers; leave out gbp, gpe and remcsum";
	if (config->flags & VXLAN_F_TTL_INHERIT)
		return "an spx switch gives a tunnel's packets one TTL; give ttl a number";
	return NULL;
}

const char *spx_tunnel_entry_refusal(const struct switchdev_notifier_vxlan_fdb_info *entry)
{
	const struct vxlan_config *config = spx_tunnel_config(entry->info.dev);

	if (entry->remote_ip.sa.sa_family != AF_INET ||
	    ipv4_is_multicast(entry->remote_ip.sin.sin_addr.s_addr))
		return "an spx switch tunnels only to IPv4 unicast addresses; give such a dst";
	if (entry->remote_port != config->dst_port || entry->remote_vni != config->vni ||
	    entry->vni != config->vni || entry->remote_ifindex)
		return "an spx switch takes only a dst for a MAC; leave out port, vni and via";
	if (is_multicast_ether_addr(entry->eth_addr))
		return "an spx switch floods all multicast alike; use the MAC 00:00:00:00:00:00";
	return NULL;
}

static int spx_tunnel_visit(struct notifier_block *block, unsigned long type, void *data)
{
	struct spx_tunnel_walk *walk = container_of(block, struct spx_tunnel_walk, block);
	const struct switchdev_notifier_vxlan_fdb_info *entry = data;
	u32 remote = ntohl(entry->remote_ip.sin.sin_addr.s_addr);

	walk->refusal = walk->refusal ?: spx_tunnel_entry_refusal(entry);
	if (!walk->remotes || !remote || !is_zero_ether_addr(entry->eth_addr))
		return NOTIFY_DONE;

	if (walk->count < SPX_MAX_FLOOD_REMOTES)
		walk->remotes[walk->count++] = remote;
	else
		walk->refusal = "an spx switch floods to " __stringify(SPX_MAX_FLOOD_REMOTES)
				" VTEPs at most; use fewer";
	return NOTIFY_DONE;
}

static void spx_tunnel_walk(const struct net_device *tunnel, struct spx_tunnel_walk *walk)
{
	walk->block.notifier_call = spx_tunnel_visit;
	vxlan_fdb_replay(tunnel, spx_tunnel_config(tunnel)->vni, &walk->block, NULL);
}

const char *spx_tunnel_entries_refusal(const struct net_device *tunnel)
{
	struct spx_tunnel_walk walk = {};

	spx_tunnel_walk(tunnel, &walk);
	return walk.refusal;
}

/* Completes a bridge port's @config. */
void spx_tunnel_describe(const struct net_device *tunnel, struct spx_bridge_port_config *config)
{
	const struct vxlan_config *vxlan = spx_tunnel_config(tunnel);

	config->learning &= !!(vxlan->flags & VXLAN_F_LEARN);
	config->tunnel.local = ntohl(vxlan->saddr.sin.sin_addr.s_addr);
	config->tunnel.table = SPX_MAIN_TABLE;
	config->tunnel.udp_port = ntohs(vxlan->dst_port);
	config->tunnel.ttl = vxlan->ttl;
	config->tunnel.inherit_tos = vxlan->tos == SPX_TOS_INHERIT;
	config->tunnel.tos = config->tunnel.inherit_tos ? 0 : vxlan->tos;
}

/* Fails too if it has had to leave out a VTEP. */
int spx_tunnel_offload_flood(struct spx_swdev *sw, struct net_device *tunnel, const char **why)
{
	static const u8 flood_mac[ETH_ALEN] __aligned(2);
	struct spx_tunnel_walk walk = {};
	int err;

	walk.remotes = kvmalloc_array(SPX_MAX_FLOOD_REMOTES, sizeof(*walk.remotes), GFP_KERNEL);
	if (!walk.remotes)
		return -ENOMEM;

	spx_tunnel_walk(tunnel, &walk);
	err = spx_tunnel_set_flood(sw->sdev->node, spx_tunnel_vni(tunnel), walk.remotes, walk.count,
				   why);
	for (unsigned int i = 0; !err && i < walk.count; i++)
		spx_tunnel_report(tunnel, flood_mac, walk.remotes[i],
				  SWITCHDEV_VXLAN_FDB_OFFLOADED);
	kvfree(walk.remotes);
	if (err || !walk.refusal)
		return err;

	*why = walk.refusal;
	return -EOPNOTSUPP;
}

/* 0 if the MAC has no VTEP. */
u32 spx_tunnel_find_remote(struct net_device *tunnel, const u8 *mac)
{
	struct switchdev_notifier_vxlan_fdb_info entry;

	if (vxlan_fdb_find_uc(tunnel, mac, spx_tunnel_config(tunnel)->vni, &entry))
		return 0;
	return ntohl(entry.remote_ip.sin.sin_addr.s_addr);
}

/* Tells the device that a MAC is offloaded, learned or aged. A user's entry is only ever marked. */
void spx_tunnel_report(struct net_device *tunnel, const u8 *mac, u32 remote, unsigned long type)
{
	const struct vxlan_config *config = spx_tunnel_config(tunnel);
	struct switchdev_notifier_vxlan_fdb_info entry;

	if (!remote ||
	    (type != SWITCHDEV_VXLAN_FDB_OFFLOADED &&
	     !vxlan_fdb_find_uc(tunnel, mac, config->vni, &entry) && entry.added_by_user))
		return;

	entry = (struct switchdev_notifier_vxlan_fdb_info) {
		.remote_ip.sin = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(remote) },
		.remote_port = config->dst_port,
		.remote_vni = config->vni,
		.vni = config->vni,
		.offloaded = true,
	};
	memcpy(entry.eth_addr, mac, ETH_ALEN);
	call_switchdev_notifiers(type, tunnel, &entry.info, NULL);
}
