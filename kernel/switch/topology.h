/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The devices stacked on a switch's ports: VLANs, bridges, tunnels and VRFs.
 *
 * Their notifiers only refuse what the model cannot do, and wake a work item.
 * That makes a pass over all the namespace's devices under RTNL, and brings the
 * model in line with what it finds. So the order of Linux's changes does not
 * matter, and nothing here holds a reference to a device.
 */
#ifndef SPX_SWITCH_TOPOLOGY_H
#define SPX_SWITCH_TOPOLOGY_H

#include <linux/if_bridge.h>
#include <linux/rtnetlink.h>
#include <net/switchdev.h>
#include <net/vxlan.h>

#include "kernel/switch/switch.h"

enum spx_role {
	SPX_ROLE_FOREIGN,	/* Linux forwards for it */
	SPX_ROLE_PORT,
	SPX_ROLE_SUBPORT,	/* a VLAN on a port */
	SPX_ROLE_TUNNEL,	/* a VXLAN device in a bridge */
	SPX_ROLE_BRIDGE,	/* unless it has ports, and only foreign ones */
	SPX_ROLE_SVI,		/* a VLAN on a bridge */
	SPX_ROLE_MACVLAN,	/* one more MAC of an interface */
};

/* One attachment of a bridge's member, as the model has it or is about to. */
struct spx_brport {
	struct spx_key key;
	struct spx_attachment at;
	struct spx_bridge_port_config config;
	int member;		/* an ifindex; the bridge's own at SPX_CPU */
	u32 pass;
	bool changed;
};

/* A domain is numbered by its bridge's interface and its VLAN, which is 0 if it is unaware. */
static inline u32 spx_domain(unsigned int interface, u16 vid)
{
	return interface * VLAN_N_VID + vid;
}

static inline u16 spx_domain_vid(u32 domain)
{
	return domain % VLAN_N_VID;
}

/* role.c */
enum spx_role spx_role_of(struct net_device *netdev);
struct spx_attachment spx_subport_attachment(const struct net_device *subport);
u16 spx_native_vlan(const struct net_device *netdev);
const char *spx_link_refusal(struct net_device *lower, struct net_device *upper);
const char *spx_attribute_refusal(struct net_device *netdev, const struct switchdev_attr *attr);
const char *spx_vlan_refusal(struct net_device *netdev, const struct switchdev_obj_port_vlan *vlan);

/* topology.c */
extern struct notifier_block spx_switchdev_notifier, spx_switchdev_blocking_notifier;

int spx_topology_register(void);
void spx_topology_unregister(void);
void spx_topology_init(struct spx_swdev *sw);
void spx_topology_wake(struct spx_swdev *sw, bool stale);
void spx_topology_flush(struct spx_swdev *sw);
void spx_topology_stop(struct spx_swdev *sw);

/* interface.c */
int spx_interface_id(struct spx_swdev *sw, int ifindex);
int spx_egress_interface_id(struct spx_swdev *sw, int ifindex);
struct net_device *spx_interface_netdev(struct spx_swdev *sw, unsigned int id);
bool spx_interfaces_plan(struct spx_swdev *sw);
void spx_interfaces_offload(struct spx_swdev *sw);
void spx_interfaces_free(struct spx_swdev *sw);

/* bridge.c */
struct spx_brport *spx_brport_find(struct spx_swdev *sw, struct spx_attachment at);
struct spx_attachment spx_member_attachment(struct spx_swdev *sw, struct net_device *member,
					    u32 domain);
void spx_member_release(struct spx_swdev *sw, struct net_device *member);
void spx_members_claim(struct spx_swdev *sw);
bool spx_bridges_offload(struct spx_swdev *sw);

/* fdb.c */
int spx_fdb_notify(struct spx_swdev *sw, unsigned long type, struct switchdev_notifier_info *info);
void spx_fdb_learned(struct spx_swdev *sw, u32 domain, u64 mac, struct spx_attachment at,
		     u32 remote);
void spx_fdb_update(struct spx_swdev *sw, bool ports_changed);
void spx_fdb_init(struct spx_swdev *sw);
void spx_fdb_stop(struct spx_swdev *sw);

/* tunnel.c. @tunnel is a VXLAN device. */
u32 spx_tunnel_vni(const struct net_device *tunnel);
const char *spx_tunnel_refusal(const struct net_device *tunnel);
const char *spx_tunnel_entry_refusal(const struct switchdev_notifier_vxlan_fdb_info *entry);
const char *spx_tunnel_entries_refusal(const struct net_device *tunnel);
void spx_tunnel_describe(const struct net_device *tunnel, struct spx_bridge_port_config *config);
int spx_tunnel_offload_flood(struct spx_swdev *sw, struct net_device *tunnel, const char **why);
u32 spx_tunnel_find_remote(struct net_device *tunnel, const u8 *mac);
void spx_tunnel_report(struct net_device *tunnel, const u8 *mac, u32 remote, unsigned long type);

#endif /* SPX_SWITCH_TOPOLOGY_H */
