/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernels we build for. */
#ifndef SPX_COMPAT_H
#define SPX_COMPAT_H

#include <linux/netdevice.h>
#include <linux/version.h>
#include <net/genetlink.h>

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

static inline void spx_netdev_set_netns_local(struct net_device *netdev)
{
#if SPX_KERNEL_BEFORE(6, 12)
	netdev->features |= NETIF_F_NETNS_LOCAL;
#else
	netdev->netns_immutable = true;
#endif
}

/* The last argument of create_cq(), which is NULL for a kernel CQ, and its user data. */
#if SPX_KERNEL_BEFORE(6, 11)
#define spx_create_cq_bundle	struct ib_udata
#define spx_create_cq_udata(bundle)	(bundle)
#else
#define spx_create_cq_bundle	struct uverbs_attr_bundle
#define spx_create_cq_udata(bundle)	((bundle) ? &(bundle)->driver_udata : NULL)
#endif

#if SPX_KERNEL_BEFORE(6, 5)
#define spx_get_remote_pages(...)	get_user_pages_remote(__VA_ARGS__, NULL, NULL)
#else
#define spx_get_remote_pages(...)	get_user_pages_remote(__VA_ARGS__, NULL)
#endif

/* The provider has these whatever the kernel. */
#if SPX_KERNEL_BEFORE(6, 2)
#define IB_WR_ATOMIC_WRITE	15
#define IB_WC_ATOMIC_WRITE	9
#endif

#endif /* SPX_COMPAT_H */
