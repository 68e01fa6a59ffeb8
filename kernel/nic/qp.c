// SPDX-License-Identifier: GPL-2.0
/* Creating, querying and destroying queue pairs. */
#include "kernel/nic/qp.h"

static bool keep_packets(void *owner, long bytes)
{
	struct spx_ib_qp *qp = owner;

	return spx_charge_cache(&qp->charge, SPX_CACHE_PACKETS, bytes);
}

static const struct spx_qp_ops connected_ops = {
	.place = spx_ib_place,
	.check_read = spx_ib_check_read,
	.atomic = spx_ib_atomic,
	.execute = spx_ib_execute,
	.complete = spx_ib_complete_send,
	.failed = spx_ib_qp_failed,
	.gather = spx_ib_gather,
	.keep = keep_packets,
};

static const struct spx_qp_ops datagram_ops = {
	.place = spx_ib_place_datagram,
	.complete = spx_ib_complete_send,
	.failed = spx_ib_qp_failed,
	.gather = spx_ib_gather,
};

static int transport_type(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return SPX_QP_RC;
	case IB_QPT_UC:
		return SPX_QP_UC;
	case IB_QPT_UD:
		return SPX_QP_UD;
	case IB_QPT_GSI:
		return SPX_QP_GSI;
	default:
		return -EOPNOTSUPP;
	}
}

static int check_init_attr(const struct ib_qp_init_attr *init, const struct ib_udata *udata)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (transport_type(init->qp_type) < 0 || init->create_flags)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq || cap->max_send_wr > SPX_IB_MAX_WR ||
	    cap->max_send_sge > SPX_IB_MAX_SGE || cap->max_inline_data > SPX_IB_MAX_INLINE)
		return -EINVAL;
	if (!init->srq && (cap->max_recv_wr > SPX_IB_MAX_WR || cap->max_recv_sge > SPX_IB_MAX_SGE))
		return -EINVAL;
	if (udata && udata->outlen < sizeof(struct rxe_create_qp_resp))
		return -EINVAL;
	return 0;
}

/* Raises @init->cap to what the queues really hold. */
static int create_queues(struct spx_ib_qp *qp, struct ib_qp_init_attr *init,
			 struct ib_udata *udata)
{
	struct rxe_create_qp_resp response = {};
	int err;

	err = spx_ib_sq_create(qp, init, udata, &response.sq_mi);
	if (err)
		return err;
	if (init->srq) {
		qp->rq = &to_spx_srq(init->srq)->rq;
		init->cap.max_recv_wr = 0;
		init->cap.max_recv_sge = 0;
	} else {
		qp->rq = &qp->own_rq;
		err = spx_ib_rq_create(qp->rq, qp->ibqp.pd, &init->cap.max_recv_wr,
				       init->cap.max_recv_sge, udata, &response.rq_mi);
		if (err)
			return err;
	}
	return udata ? ib_copy_to_udata(udata, &response, sizeof(response)) : 0;
}

static int create_transport(struct spx_ib_qp *qp)
{
	struct spx_ib_dev *dev = qp->dev;

	spx_core_lock(dev->core);
	qp->transport = spx_qp_create(dev->sdev->node, transport_type(qp->ibqp.qp_type),
				      qp->sq.mask,
				      spx_ib_is_datagram(qp) ? &datagram_ops : &connected_ops, qp);
	if (qp->transport) {
		qp->ibqp.qp_num = spx_qp_number(qp->transport);
		if (qp->is_user) {
			list_add_tail(&qp->user_entry, &dev->user_qps);
			spx_core_expect_rdma(dev->core);
		}
	}
	spx_core_unlock(dev->core);
	return qp->transport ? 0 : -ENOMEM;
}

static void release_qp(struct spx_ib_qp *qp)
{
	spx_ring_destroy(&qp->own_rq.ring);
	spx_ib_sq_destroy(&qp->sq);
	spx_charge_release(&qp->charge);
	atomic_dec(&qp->dev->qp_count);
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);
	int err;

	err = check_init_attr(init, udata);
	if (err)
		return err;

	qp->dev = to_spx_dev(ibqp->device);
	if (!spx_ib_charge(&qp->dev->qp_count, SPX_IB_MAX_QP))
		return -ENOMEM;
	qp->is_user = udata;
	spx_work_init(&qp->work, spx_ib_qp_work);
	INIT_LIST_HEAD(&qp->user_entry);
	INIT_LIST_HEAD(&qp->failed_entry);

	err = udata ? spx_charge_take(&qp->charge, sizeof(*qp) + SPX_QP_BYTES) : 0;
	if (!err)
		err = create_queues(qp, init, udata) ?: create_transport(qp);
	if (err)
		release_qp(qp);
	return err;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);
	struct spx_core *core = qp->dev->core;

	spx_core_lock(core);
	spx_qp_destroy(qp->transport);
	spx_work_cancel(core, &qp->work);
	list_del(&qp->user_entry);
	list_del(&qp->failed_entry);
	spx_core_unlock(core);

	release_qp(qp);
	return 0;
}

static int query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);

	spx_core_lock(qp->dev->core);
	*attr = qp->attr;
	attr->qp_state = qp->state;
	attr->cur_qp_state = qp->state;
	attr->sq_draining = qp->draining;
	spx_core_unlock(qp->dev->core);

	attr->cap = (struct ib_qp_cap) {
		.max_send_wr = qp->sq.mask,
		.max_send_sge = qp->sq.max_sge,
		.max_inline_data = qp->sq.max_inline,
		.max_recv_wr = qp->own_rq.ring.mask,
		.max_recv_sge = qp->own_rq.max_sge,
	};
	*init = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->sq.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = SPX_IB_PORT,
	};
	return 0;
}

const struct ib_device_ops spx_ib_qp_ops = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.query_qp = query_qp,
	.modify_qp = spx_ib_modify_qp,
	.post_send = spx_ib_post_send,
	.post_recv = spx_ib_post_recv,

	INIT_RDMA_OBJ_SIZE(ib_qp, spx_ib_qp, ibqp),
};
