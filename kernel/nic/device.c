// SPDX-License-Identifier: GPL-2.0
/* The RDMA device: what it offers, its registration, user contexts and PDs. */
#include <linux/module.h>
#include <net/addrconf.h>

#include "kernel/nic/cq.h"
#include "kernel/nic/mr.h"
#include "kernel/nic/qp.h"

/* rdma-core picks its provider by these two, whatever the device's name. */
#define PROVIDER_ID	RDMA_DRIVER_RXE
#define PROVIDER_ABI	2

/* A locally administered OUI. Programs take 0 and 0xffffff for Soft-RoCE. */
#define VENDOR_ID	0x025350
#define PART_ID		1

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	if (udata->inlen || udata->outlen)
		return -EINVAL;

	*attr = (struct ib_device_attr) {
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = VENDOR_ID,
		.vendor_part_id = PART_ID,
		.device_cap_flags = IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_CURR_QP_STATE_MOD |
				    IB_DEVICE_BAD_QKEY_CNTR | IB_DEVICE_SRQ_RESIZE |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_pd = SPX_IB_MAX_PD,
		.max_ah = SPX_IB_MAX_AH,
		.max_mr = SPX_IB_MAX_KEYS,
		.max_mw = SPX_IB_MAX_KEYS,
		.max_fast_reg_page_list_len = SPX_IB_MAX_FAST_PAGES,
		.max_mr_size = U64_MAX,
		.page_size_cap = PAGE_MASK,
		.max_cq = SPX_IB_MAX_CQ,
		.max_cqe = SPX_IB_MAX_CQE,
		.max_qp = SPX_IB_MAX_QP,
		.max_qp_wr = SPX_IB_MAX_WR,
		.max_send_sge = SPX_IB_MAX_SGE,
		.max_recv_sge = SPX_IB_MAX_SGE,
		.max_sge_rd = SPX_IB_MAX_SGE,
		.max_qp_rd_atom = SPX_MAX_READS,
		.max_qp_init_rd_atom = SPX_MAX_READS,
		.max_res_rd_atom = SPX_MAX_READS * SPX_IB_MAX_QP,
		.max_srq = SPX_IB_MAX_SRQ,
		.max_srq_wr = SPX_IB_MAX_WR,
		.max_srq_sge = SPX_IB_MAX_SGE,
		.max_mcast_grp = SPX_MAX_MEMBERS,
		.max_mcast_qp_attach = SPX_MAX_GROUP_MEMBERS,
		.max_total_mcast_qp_attach = SPX_MAX_MEMBERS,
		.max_pkeys = 1,
		.local_ca_ack_delay = 16,
	};
	if (IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING)) {
		attr->kernel_cap_flags = IBK_ON_DEMAND_PAGING;
		attr->odp_caps.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT;
		attr->odp_caps.per_transport_caps.rc_odp_caps =
			IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV |
			IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ | IB_ODP_SUPPORT_ATOMIC;
		/* A sender can wait for a page. Only on RC can a receiver make it wait. */
		attr->odp_caps.per_transport_caps.uc_odp_caps = IB_ODP_SUPPORT_SEND;
		attr->odp_caps.per_transport_caps.ud_odp_caps = IB_ODP_SUPPORT_SEND;
	}
	return 0;
}

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

/*
 * A context holds nothing of ours. Having disassociate_ucontext() at all is
 * what lets the device go while programs have it open.
 */
static void release_ucontext(struct ib_ucontext *context)
{
}

static int dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct spx_ib_pd *pd = to_spx_pd(ibpd);

	spx_ib_keys_destroy(&pd->keys);
	spx_charge_release(&pd->charge);
	atomic_dec(&to_spx_dev(ibpd->device)->pd_count);
	return 0;
}

static int alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct spx_ib_pd *pd = to_spx_pd(ibpd);
	int err;

	if (!spx_ib_charge(&to_spx_dev(ibpd->device)->pd_count, SPX_IB_MAX_PD))
		return -ENOMEM;
	err = udata ? spx_charge_take(&pd->charge, sizeof(*pd)) : 0;
	if (!err)
		err = spx_ib_keys_init(&pd->keys);
	if (err)
		dealloc_pd(ibpd, udata);
	return err;
}

/* The last step of unregistering, whether we or rdma_rxe asked for it. */
static void dealloc_driver(struct ib_device *ibdev)
{
	struct spx_ib_dev *dev = to_spx_dev(ibdev);

	cancel_delayed_work_sync(&dev->flush_timer);
	xa_destroy(&dev->user_ahs);
	WRITE_ONCE(dev->unregistered, true);
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.driver_id = PROVIDER_ID,
	.uverbs_abi_ver = PROVIDER_ABI,

	.query_device = query_device,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = release_ucontext,
	.disassociate_ucontext = release_ucontext,
	.alloc_pd = alloc_pd,
	.dealloc_pd = dealloc_pd,
	.dealloc_driver = dealloc_driver,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, spx_ib_ucontext, ibucontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, spx_ib_pd, ibpd),
};

static void init_ibdev(struct spx_ib_dev *dev)
{
	struct ib_device *ibdev = &dev->ibdev;

	ibdev->dev.parent = &dev->sdev->dev;
	/* Moving it there later would set up and tear down every client twice. */
	write_pnet(&ibdev->coredev.rdma_net, dev->sdev->net);

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_possible_cpus();
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, dev->netdev->dev_addr);
	strscpy(ibdev->node_desc, spx_node_name(dev->sdev->node), sizeof(ibdev->node_desc));
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);

	ib_set_device_ops(ibdev, &device_ops);
	ib_set_device_ops(ibdev, &spx_ib_port_ops);
	ib_set_device_ops(ibdev, &spx_ib_counter_ops);
	ib_set_device_ops(ibdev, &spx_ib_ring_ops);
	ib_set_device_ops(ibdev, &spx_ib_ah_ops);
	ib_set_device_ops(ibdev, &spx_ib_mr_ops);
	ib_set_device_ops(ibdev, &spx_ib_mw_ops);
	ib_set_device_ops(ibdev, &spx_ib_cq_ops);
	ib_set_device_ops(ibdev, &spx_ib_srq_ops);
	ib_set_device_ops(ibdev, &spx_ib_qp_ops);
	ib_set_device_ops(ibdev, &spx_ib_multicast_ops);
}

/* The result stays valid until spx_ib_dev_remove(), even if rdma_rxe unregisters it. */
struct spx_ib_dev *spx_ib_dev_add(struct spx_device *sdev, struct net_device *netdev,
				  const char *name)
{
	struct spx_ib_dev *dev;
	int err;

	dev = ib_alloc_device(spx_ib_dev, ibdev);
	if (!dev)
		return ERR_PTR(-ENOMEM);
	get_device(&dev->ibdev.dev);

	dev->sdev = sdev;
	dev->core = sdev->core;
	dev->netdev = netdev;
	xa_init_flags(&dev->user_ahs, XA_FLAGS_ALLOC1);
	INIT_LIST_HEAD(&dev->user_qps);
	INIT_LIST_HEAD(&dev->failed_qps);
	INIT_DELAYED_WORK(&dev->flush_timer, spx_ib_flush_timer);
	init_ibdev(dev);

	err = ib_register_device(&dev->ibdev, name, NULL);
	if (err) {
		ib_dealloc_device(&dev->ibdev);
		put_device(&dev->ibdev.dev);
		return ERR_PTR(err);
	}
	return dev;
}

void spx_ib_dev_remove(struct spx_ib_dev *dev)
{
	ib_unregister_device(&dev->ibdev);
	put_device(&dev->ibdev.dev);
}
