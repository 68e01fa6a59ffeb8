// SPDX-License-Identifier: GPL-2.0
/* The states of a queue pair, and its attributes. */
#include "kernel/nic/qp.h"

#define ACK_TIMEOUT_UNIT	(4096 * SPX_NS)
#define MAX_TIMER_CODE		31
#define MAX_RETRIES		7

void spx_ib_qp_event(struct spx_ib_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
		.event = type,
	};

	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
}

/* What a doorbell or spx_ib_kick() runs. */
void spx_ib_qp_work(struct spx_work *work)
{
	struct spx_ib_qp *qp = container_of(work, struct spx_ib_qp, work);

	if (unlikely(qp->state == IB_QPS_ERR || qp->must_fail || spx_ib_oldest_send_is_doomed(qp)))
		spx_ib_enter_error(qp, SPX_IB_BUDGET);
	else if (likely(qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQE))
		spx_ib_start_sends(qp, SPX_IB_BUDGET);
}

/* Attributes */

static int check_attr(const struct spx_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	if ((mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state) ||
	    (mask & IB_QP_PORT && attr->port_num != SPX_IB_PORT) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index) ||
	    (mask & IB_QP_DEST_QPN && attr->dest_qp_num > SPX_IB_MAX_QPN) ||
	    (mask & IB_QP_PATH_MTU &&
	     (attr->path_mtu < IB_MTU_256 || attr->path_mtu > spx_ib_port_mtu(qp->dev))) ||
	    (mask & IB_QP_TIMEOUT && attr->timeout > MAX_TIMER_CODE) ||
	    (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > MAX_TIMER_CODE) ||
	    (mask & IB_QP_RETRY_CNT && attr->retry_cnt > MAX_RETRIES) ||
	    (mask & IB_QP_RNR_RETRY && attr->rnr_retry > MAX_RETRIES) ||
	    (mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > SPX_MAX_READS) ||
	    (mask & IB_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > SPX_MAX_READS))
		return -EINVAL;

	/* A connection keeps its path. */
	if (mask & IB_QP_AV && qp->state != IB_QPS_INIT)
		return -EOPNOTSUPP;
	return 0;
}

static void store_attr(struct ib_qp_attr *to, const struct ib_qp_attr *from, int mask)
{
#define FIELD(bit, name) { bit, offsetof(struct ib_qp_attr, name), sizeof(to->name) }
	static const struct {
		int bit;
		size_t offset;
		size_t size;
	} fields[] = {
		FIELD(IB_QP_ACCESS_FLAGS, qp_access_flags),
		FIELD(IB_QP_PORT, port_num),
		FIELD(IB_QP_QKEY, qkey),
		FIELD(IB_QP_AV, ah_attr),
		FIELD(IB_QP_PATH_MTU, path_mtu),
		FIELD(IB_QP_DEST_QPN, dest_qp_num),
		FIELD(IB_QP_RQ_PSN, rq_psn),
		FIELD(IB_QP_SQ_PSN, sq_psn),
		FIELD(IB_QP_TIMEOUT, timeout),
		FIELD(IB_QP_RETRY_CNT, retry_cnt),
		FIELD(IB_QP_RNR_RETRY, rnr_retry),
		FIELD(IB_QP_MIN_RNR_TIMER, min_rnr_timer),
		FIELD(IB_QP_MAX_QP_RD_ATOMIC, max_rd_atomic),
		FIELD(IB_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
	};
#undef FIELD

	for (int i = 0; i < ARRAY_SIZE(fields); i++) {
		if (mask & fields[i].bit)
			memcpy((u8 *)to + fields[i].offset, (const u8 *)from + fields[i].offset,
			       fields[i].size);
	}
	/* The reference is the core's. */
	to->ah_attr.grh.sgid_attr = NULL;
}

static void set_limits(struct spx_ib_qp *qp)
{
	const struct ib_qp_attr *attr = &qp->attr;
	const struct spx_qp_limits limits = {
		.timeout = attr->timeout ? ACK_TIMEOUT_UNIT << attr->timeout : 0,
		.rnr_timer = attr->min_rnr_timer,
		.retries = attr->retry_cnt,
		.rnr_retries = attr->rnr_retry,
		.reads = attr->max_rd_atomic,
	};

	spx_qp_set_limits(qp->transport, &limits);
}

/* Transitions */

static int connect_transport(struct spx_ib_qp *qp, const struct ib_qp_attr *attr)
{
	struct spx_qp_path path;
	int err;

	if (spx_ib_is_datagram(qp))
		return spx_qp_connect(qp->transport, NULL);

	if (spx_ib_is_multicast(&attr->ah_attr))
		return -EINVAL;
	err = spx_ib_av_init(qp->dev, &path.av, &attr->ah_attr);
	if (err)
		return err;
	if (spx_ib_is_beyond_uplink(qp->dev, &attr->ah_attr.grh.dgid))
		path.av.where = SPX_BEYOND_UPLINK;
	path.av.qpn = attr->dest_qp_num;
	path.av.udp_port = rdma_get_udp_sport(path.av.flow_label, qp->ibqp.qp_num, path.av.qpn);
	path.mtu = ib_mtu_enum_to_int(attr->path_mtu);
	path.psn = attr->rq_psn;
	return spx_qp_connect(qp->transport, &path);
}

static void enter_reset(struct spx_ib_qp *qp)
{
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	spx_qp_reset(qp->transport);
	spx_ib_sq_reset(&qp->sq);
	if (!qp->ibqp.srq)
		spx_ib_rq_reset(qp->rq);
	list_del_init(&qp->failed_entry);
	memset(&qp->attr, 0, sizeof(qp->attr));
	qp->receive.taken = false;
	qp->established = false;
	qp->draining = false;
	qp->must_fail = false;
	qp->error_completed = false;
}

void spx_ib_qp_drained(struct spx_ib_qp *qp)
{
	qp->draining = false;
	if (qp->attr.en_sqd_async_notify)
		spx_ib_qp_event(qp, IB_EVENT_SQ_DRAINED);
}

static void enter_sending(struct spx_ib_qp *qp)
{
	/* What was posted in SQE must not be sent. */
	if (qp->state == IB_QPS_SQE)
		spx_ib_start_sends(qp, SPX_IB_WHOLE_QUEUE);
	if (qp->state != IB_QPS_SQD) {
		qp->sq.failed = false;
		qp->sq.local_requests = 0;
		spx_qp_start(qp->transport, qp->attr.sq_psn);
	}
	WRITE_ONCE(qp->state, IB_QPS_RTS);
	spx_ib_start_sends(qp, SPX_IB_BUDGET);
}

static void enter_draining(struct spx_ib_qp *qp)
{
	WRITE_ONCE(qp->state, IB_QPS_SQD);
	qp->draining = true;
	if (qp->sq.completed == qp->sq.posted)
		spx_ib_qp_drained(qp);
}

static void enter_state(struct spx_ib_qp *qp, enum ib_qp_state state)
{
	switch (state) {
	case IB_QPS_RESET:
		enter_reset(qp);
		break;
	case IB_QPS_RTS:
		enter_sending(qp);
		break;
	case IB_QPS_SQD:
		enter_draining(qp);
		break;
	case IB_QPS_ERR:
		spx_ib_enter_error(qp, SPX_IB_WHOLE_QUEUE);
		break;
	default:
		WRITE_ONCE(qp->state, state);
	}
}

static int modify_locked(struct spx_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state state = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	int err;

	if (!ib_modify_qp_is_ok(qp->state, state, qp->ibqp.qp_type, mask))
		return -EINVAL;
	/* Only an error or a reset cuts a drain short. */
	if (qp->draining && state != IB_QPS_ERR && state != IB_QPS_RESET)
		return -EINVAL;
	err = check_attr(qp, attr, mask);
	if (!err && state == IB_QPS_RTR)
		err = connect_transport(qp, attr);
	if (err)
		return err;

	store_attr(&qp->attr, attr, mask);
	set_limits(qp);
	if (state == qp->state && state != IB_QPS_RESET)
		return 0;

	qp->attr.en_sqd_async_notify = mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
				       attr->en_sqd_async_notify;
	enter_state(qp, state);
	return 0;
}

int spx_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata)
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;

	spx_core_lock(qp->dev->core);
	err = modify_locked(qp, attr, mask);
	spx_core_unlock(qp->dev->core);
	return err;
}
