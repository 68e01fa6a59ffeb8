/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernels we build for. */
#ifndef SPX_COMPAT_H
#define SPX_COMPAT_H

#include <linux/netdevice.h>
#include <linux/version.h>
#include <net/devlink.h>
#include <net/genetlink.h>
#include <net/nexthop.h>

#define SPX_KERNEL_BEFORE(major, minor)	(LINUX_VERSION_CODE < KERNEL_VERSION(major, minor, 0))

#if !SPX_KERNEL_BEFORE(6, 5)
#include <net/gso.h>
#endif

/* A bus_type, const where the kernel allows. */
#define spx_bus_type		typeof(*((struct device *)NULL)->bus)

/* The driver argument of a bus's match(). */
#if SPX_KERNEL_BEFORE(6, 11)
#define spx_match_driver	struct device_driver
#else
#define spx_match_driver	const struct device_driver
#endif

static inline struct nlattr **spx_dump_attrs(struct netlink_callback *cb)
{
#if SPX_KERNEL_BEFORE(6, 6)
	return genl_dumpit_info(cb)->attrs;
#else
	return genl_info_dump(cb)->attrs;
#endif
}

/* Statistics of next-hop groups. @packets has a count, as a value, for each member's id. */
#if SPX_KERNEL_BEFORE(6, 9)
#define NEXTHOP_EVENT_HW_STATS_REPORT_DELTA	ULONG_MAX
#endif

static inline u32 spx_next_hop_id(const struct nh_notifier_single_info *hop)
{
#if SPX_KERNEL_BEFORE(6, 9)
	return 0;
#else
	return hop->id;
#endif
}

static inline void spx_group_report_packets(const struct nh_notifier_info *info,
					    struct xarray *packets)
{
#if !SPX_KERNEL_BEFORE(6, 9)
	struct nh_notifier_grp_hw_stats_info *group = info->nh_grp_hw_stats;

	for (unsigned int i = 0; i < group->num_nh; i++)
		nh_grp_hw_stats_report_delta(group, i,
					     xa_to_value(xa_load(packets, group->stats[i].id)));
#endif
}

static inline void spx_netdev_set_netns_local(struct net_device *netdev)
{
#if SPX_KERNEL_BEFORE(6, 12)
	netdev->features |= NETIF_F_NETNS_LOCAL;
#elif LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 114)
	netdev->netns_local = true;
#else
	netdev->netns_immutable = true;
#endif
}

/* Later kernels name a devlink instance's driver themselves. */
static inline int spx_devlink_put_driver_name(struct devlink_info_req *req, const char *name)
{
#if SPX_KERNEL_BEFORE(6, 2)
	return devlink_info_driver_name_put(req, name);
#else
	return 0;
#endif
}

/* Splitting moved from the instance's operations to the port's. Give it to both. */
#if SPX_KERNEL_BEFORE(6, 5)
struct spx_devlink_port_ops {};
#define SPX_DEVLINK_SPLIT_OPS(split, unsplit)		.port_split = split, .port_unsplit = unsplit
#define SPX_DEVLINK_PORT_SPLIT_OPS(...)
#define spx_devl_port_register(devlink, port, index, ops) \
	((void)(ops), devl_port_register(devlink, port, index))
#else
#define spx_devlink_port_ops				devlink_port_ops
#define SPX_DEVLINK_SPLIT_OPS(...)
#define SPX_DEVLINK_PORT_SPLIT_OPS(split, unsplit)	.port_split = split, .port_unsplit = unsplit
#define spx_devl_port_register				devl_port_register_with_ops
#endif

/* Later kernels tie a devlink port to its netdev while that is registered, given the pointer. */
#if SPX_KERNEL_BEFORE(6, 2)
#define SPX_NDO_DEVLINK_PORT(get)			.ndo_get_devlink_port = get
#define SET_NETDEV_DEVLINK_PORT(netdev, port)		((void)(netdev), (void)(port))
#define spx_devlink_port_attach				devlink_port_type_eth_set
#define spx_devlink_port_detach				devlink_port_type_clear
#else
#define SPX_NDO_DEVLINK_PORT(...)
#define spx_devlink_port_attach(port, netdev)		((void)(port), (void)(netdev))
#define spx_devlink_port_detach(port)			((void)(port))
#endif

/* Negative where ethtool has no name for it. */
#if SPX_KERNEL_BEFORE(6, 2)
#define SPX_LINK_MODE_800G	(-1)
#else
#define SPX_LINK_MODE_800G	ETHTOOL_LINK_MODE_800000baseCR8_Full_BIT
#endif

/* The last argument of create_cq(), which is NULL for a kernel CQ, and its user data. */
#if SPX_KERNEL_BEFORE(6, 11)
#define spx_create_cq_bundle	struct ib_udata
#define spx_create_cq_udata(bundle)	(bundle)
#else
#define spx_create_cq_bundle	struct uverbs_attr_bundle
#define spx_create_cq_udata(bundle)	((bundle) ? &(bundle)->driver_udata : NULL)
#endif

#if SPX_KERNEL_BEFORE(6, 5)
#define spx_get_remote_pages(mm, start, count, flags, pages, locked) \
	get_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#else
#define spx_get_remote_pages	get_user_pages_remote
#endif

/* The provider has these whatever the kernel. */
#if SPX_KERNEL_BEFORE(6, 2)
#define IB_WR_ATOMIC_WRITE	15
#define IB_WC_ATOMIC_WRITE	9
#endif

#endif /* SPX_COMPAT_H */
