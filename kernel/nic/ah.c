// SPDX-License-Identifier: GPL-2.0
/* Address handles. */
#include <linux/etherdevice.h>
#include <rdma/rdma_user_rxe.h>

#include "kernel/nic/nic.h"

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
		spx_charge_release(&ah->charge);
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

	err = create_ah(ibah, init, udata) ?: spx_charge_take(&ah->charge, sizeof(*ah));
	if (err)
		return err;
	if (xa_alloc(&dev->user_ahs, &ah->number, ah, XA_LIMIT(1, SPX_IB_MAX_AH), GFP_KERNEL)) {
		spx_charge_release(&ah->charge);
		return -ENOMEM;
	}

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
