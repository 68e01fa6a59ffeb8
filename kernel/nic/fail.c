// SPDX-License-Identifier: GPL-2.0
/* How a queue pair fails, and how its requests are flushed. */
#include <linux/sched.h>

#include "kernel/nic/qp.h"

#define FLUSH_INTERVAL		(HZ / 50)

/* A user's receive rings no doorbell, so those posted to a QP in error are polled for. */
void spx_ib_flush_timer(struct work_struct *work)
{
	struct spx_ib_dev *dev = container_of(work, struct spx_ib_dev, flush_timer.work);
	struct spx_ib_qp *qp;

	spx_core_lock(dev->core);
	list_for_each_entry(qp, &dev->failed_qps, failed_entry) {
		if (spx_ib_receives_to_flush(qp))
			spx_ib_kick(qp);
	}
	if (!list_empty(&dev->failed_qps))
		schedule_delayed_work(&dev->flush_timer, FLUSH_INTERVAL);
	spx_core_unlock(dev->core);
}

/* The driver's half of entering the error state. It does not call the model. */
static void note_error(struct spx_ib_qp *qp, u32 budget)
{
	bool is_new = qp->state != IB_QPS_ERR;

	WRITE_ONCE(qp->state, IB_QPS_ERR);
	qp->draining = false;
	/* Pairs with spx_ib_post_recv(): it sees the state, or we see its request. */
	smp_mb();
	spx_ib_flush_receives(qp, budget);
	if (!is_new)
		return;

	if (qp->ibqp.srq) {
		spx_ib_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	} else if (qp->is_user) {
		list_add_tail(&qp->failed_entry, &qp->dev->failed_qps);
		schedule_delayed_work(&qp->dev->flush_timer, FLUSH_INTERVAL);
	}
}

/* For a QP that is in error already, only flushes. */
void spx_ib_enter_error(struct spx_ib_qp *qp, u32 budget)
{
	note_error(qp, budget);
	spx_qp_flush(qp->transport);
	spx_ib_start_sends(qp, budget);
}

/* An event tells of an error that no completion could. */
static void report_bad_request(struct spx_ib_qp *qp, enum spx_status status)
{
	qp->dev->counters[SPX_IB_ACCESS_ERRORS] += status == SPX_REMOTE_ACCESS;
	if (qp->error_completed)
		return;
	if (status == SPX_REMOTE_ACCESS)
		spx_ib_qp_event(qp, IB_EVENT_QP_ACCESS_ERR);
	else if (status == SPX_REMOTE_INVALID)
		spx_ib_qp_event(qp, IB_EVENT_QP_REQ_ERR);
	else
		spx_ib_qp_event(qp, IB_EVENT_QP_FATAL);
}

void spx_ib_qp_failed(void *owner, enum spx_status status, bool responder)
{
	struct spx_ib_qp *qp = owner;

	spx_ib_kick(qp);
	if (!spx_ib_is_reliable(qp)) {
		WRITE_ONCE(qp->state, IB_QPS_SQE);
		qp->draining = false;
		return;
	}
	if (responder)
		report_bad_request(qp, status);
	note_error(qp, SPX_IB_BUDGET);
}

/* A completion of this QP found its CQ overrun. */
void spx_ib_qp_overran(struct spx_ib_qp *qp)
{
	if (qp->must_fail || qp->state == IB_QPS_ERR)
		return;
	qp->must_fail = true;
	spx_ib_qp_event(qp, IB_EVENT_QP_FATAL);
	spx_ib_kick(qp);
}

/* Takes the lock. */
void spx_ib_fail_user_qps(struct spx_ib_dev *dev)
{
	struct spx_ib_qp *qp;

	spx_core_lock(dev->core);
	list_for_each_entry(qp, &dev->user_qps, user_entry) {
		spx_ib_enter_error(qp, SPX_IB_WHOLE_QUEUE);
		cond_resched();
	}
	spx_core_unlock(dev->core);
}
