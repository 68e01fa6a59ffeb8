// SPDX-License-Identifier: GPL-2.0
/* From GIDs to address vectors: whether a destination can be reached, and where it is. */
#include <linux/etherdevice.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "kernel/nic/nic.h"

/* The devices whose GID tables can be read. The mutex nests inside the lock. */
static DEFINE_MUTEX(devices_lock);
static LIST_HEAD(devices);

void spx_ib_addresses_add(struct spx_ib_dev *dev)
{
	mutex_lock(&devices_lock);
	list_add_tail(&dev->entry, &devices);
	mutex_unlock(&devices_lock);
}

void spx_ib_addresses_remove(struct spx_ib_dev *dev)
{
	mutex_lock(&devices_lock);
	list_del(&dev->entry);
	mutex_unlock(&devices_lock);
}

/* Every address is in the table under both versions of RoCE. */
static bool has_gid(struct spx_ib_dev *dev, const union ib_gid *gid)
{
	const struct ib_gid_attr *attr;

	attr = rdma_find_gid_by_port(&dev->ibdev, gid, IB_GID_TYPE_ROCE_UDP_ENCAP, SPX_IB_PORT,
				     NULL);
	if (IS_ERR(attr))
		return false;
	rdma_put_gid_attr(attr);
	return true;
}

/* Whether @gid is on none of the NICs of a fabric that has an uplink. Needs the lock. */
bool spx_ib_is_beyond_uplink(const struct spx_ib_dev *dev, const union ib_gid *gid)
{
	struct spx_ib_dev *other;
	bool inside = false;

	if (!spx_fabric_has_uplink(spx_node_fabric(dev->sdev->node)))
		return false;

	mutex_lock(&devices_lock);
	list_for_each_entry(other, &devices, entry)
		inside = inside || (other->core == dev->core && has_gid(other, gid));
	mutex_unlock(&devices_lock);
	return !inside;
}

static bool is_link_local(const union ib_gid *gid)
{
	return ipv6_addr_type((const struct in6_addr *)gid) & IPV6_ADDR_LINKLOCAL;
}

/* What stands in the way of @av, or NULL. */
static const char *obstacle(const struct spx_av *av, const struct ib_global_route *route)
{
	if (spx_ip_is4(av->src) != spx_ip_is4(av->dst))
		return "the two GIDs are of different IP versions";
	if (av->where == SPX_ON_THIS_NIC)
		return NULL;
	if (route->sgid_attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		return "RoCEv1 does not cross a router";
	if (is_link_local(&route->sgid_attr->gid) || is_link_local(&route->dgid))
		return "a link-local GID does not cross a router";
	return NULL;
}

bool spx_ib_is_multicast(const struct rdma_ah_attr *attr)
{
	union ib_gid gid = rdma_ah_read_grh(attr)->dgid;

	return rdma_is_multicast_addr((struct in6_addr *)&gid);
}

/* Leaves what depends on the QPs: their number and the UDP port. For any context. */
int spx_ib_av_init(struct spx_ib_dev *dev, struct spx_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *route = rdma_ah_read_grh(attr);
	bool multicast = spx_ib_is_multicast(attr);
	const char *why;

	*av = (struct spx_av) {
		.src = spx_ip_load(route->sgid_attr->gid.raw),
		.dst = spx_ip_load(route->dgid.raw),
		.dst_mac = ether_addr_to_u64(attr->roce.dmac),
		.flow_label = route->flow_label & IB_GRH_FLOWLABEL_MASK,
		.tos = route->traffic_class,
		/* For a user, the core has put the route's in place of the one asked for. */
		.ttl = route->hop_limit ?: IPDEFTTL,
		.where = multicast || has_gid(dev, &route->dgid) ? SPX_ON_THIS_NIC : SPX_IN_FABRIC,
	};
	if (route->sgid_attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		av->ttl = SPX_IB_TTL_ROCE_V1;

	why = multicast ? NULL : obstacle(av, route);
	if (!why)
		return 0;
	ibdev_warn_ratelimited(&dev->ibdev,
			       "cannot route from GID index %u to %pI6c: %s; use RoCEv2 over IPv4 (index 3) at both ends\n",
			       route->sgid_index, &route->dgid, why);
	return -ENETUNREACH;
}
