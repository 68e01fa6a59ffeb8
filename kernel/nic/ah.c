// SPDX-License-Identifier: GPL-2.0
/* Address vectors and handles. */
#include <linux/etherdevice.h>
#include <net/ipv6.h>
#include <rdma/rdma_user_rxe.h>

#include "kernel/nic/nic.h"

static bool gid_to_ipv4(const union ib_gid *gid, struct spx_ip *address)
{
	*address = spx_ip_load(gid->raw);
	return spx_ip_is4(*address);
}

/* Leaves the QP number and the UDP port, which depend on the QPs. For any context. */
int spx_ib_av_init(struct spx_ib_dev *dev, struct spx_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *route = rdma_ah_read_grh(attr);

	if (route->sgid_attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP ||
	    !gid_to_ipv4(&route->sgid_attr->gid, &av->src) ||
	    !gid_to_ipv4(&route->dgid, &av->dst)) {
		ibdev_warn_ratelimited(&dev->ibdev,
				       "cannot route from GID index %u to %pI6c; use RoCEv2 over IPv4 (index 3) at both ends\n",
				       route->sgid_index, &route->dgid);
		return -ENETUNREACH;
	}

	av->where = spx_ip_equal(av->src, av->dst) ? SPX_ON_THIS_NIC : SPX_IN_FABRIC;
	av->dst_mac = ether_addr_to_u64(attr->roce.dmac);
	av->tos = route->traffic_class;
	/* For a user, the core has put the route's hop limit in place of the one asked for. */
	av->ttl = route->hop_limit ?: IPDEFTTL;
	return 0;
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct spx_ib_ah *ah = to_spx_ah(ibah);

	ah->route = *rdma_ah_read_grh(init->ah_attr);
	return spx_ib_av_init(to_spx_dev(ibah->device), &ah->av, init->ah_attr);
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct spx_ib_dev *dev = to_spx_dev(ibah->device);
	struct spx_ib_ah *ah = to_spx_ah(ibah);

	/* Only a user's AH has a number, and destroying one may sleep. */
	if (ah->number) {
		spx_core_lock(dev->core);
		xa_erase(&dev->user_ahs, ah->number);
		spx_core_unlock(dev->core);
	}
	return 0;
}

static int create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct spx_ib_dev *dev = to_spx_dev(ibah->device);
	struct spx_ib_ah *ah = to_spx_ah(ibah);
	struct rxe_create_ah_resp response = {};
	int err;

	/* An older provider would put addresses of its own choosing in the ring. */
	if (udata->outlen < sizeof(response))
		return -EOPNOTSUPP;

	err = create_ah(ibah, init, udata);
	if (err)
		return err;
	if (xa_alloc(&dev->user_ahs, &ah->number, ah, XA_LIMIT(1, SPX_IB_MAX_AH), GFP_KERNEL))
		return -ENOMEM;

	response.ah_num = ah->number;
	err = ib_copy_to_udata(udata, &response, sizeof(response));
	if (err)
		destroy_ah(ibah, RDMA_DESTROY_AH_SLEEPABLE);
	return err;
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	struct spx_ib_ah *ah = to_spx_ah(ibah);
	struct ib_global_route *route = &ah->route;

	attr->type = ibah->type;
	rdma_ah_set_port_num(attr, SPX_IB_PORT);
	rdma_ah_set_grh(attr, &route->dgid, route->flow_label, route->sgid_index,
			route->hop_limit, route->traffic_class);
	u64_to_ether_addr(ah->av.dst_mac, attr->roce.dmac);
	return 0;
}

const struct ib_device_ops spx_ib_ah_ops = {
	.create_ah = create_ah,
	.create_user_ah = create_user_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, spx_ib_ah, ibah),
};
