/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queue pairs: qp.c makes them, state.c moves them between states, send.c is
 * the requester, receive.c the receive queue, and place.c takes what arrives.
 */
#ifndef SPX_NIC_QP_H
#define SPX_NIC_QP_H

#include <rdma/ib_mad.h>

#include "kernel/nic/cq.h"
#include "kernel/nic/mr.h"

/* Our checked copy of a send work request. */
struct spx_ib_send {
	u64 wr_id;
	struct spx_request request;
	struct spx_av av;		/* UD */
	u8 wc_opcode;
	u8 sge_count;
	bool signaled;
	bool memory_gone;		/* deregistered while the request was under way */
	const struct ib_pd *pd;		/* NULL: inline; the data follow sge[0], which names them */
	struct ib_sge sge[];
};

/*
 * Requests count up modulo 2^32, as in the model. Those from @completed to
 * @posted are the model's, and those from there to @written wait for the engine.
 */
struct spx_ib_sq {
	void *sends;
	u32 stride;
	u32 mask;
	u32 written;
	u32 posted;
	u32 completed;
	u32 max_sge;
	u32 max_inline;
	bool signal_all;
	bool failed;			/* a request has completed in error */
	struct spx_ring ring;		/* only a user has one */
	spinlock_t post_lock;		/* only the kernel needs one */
};

struct spx_ib_rq {
	struct spx_ring ring;
	u32 max_sge;
	u32 written;			/* by a kernel user */
	spinlock_t post_lock;		/* among kernel users */
};

/* Our copy of the receive work request that is being filled. */
struct spx_ib_receive {
	bool taken;
	u64 wr_id;
	u64 length;
	struct ib_sge sge[SPX_IB_MAX_SGE];
};

/* All of it is under the lock. Posts read @state without. */
struct spx_ib_qp {
	struct ib_qp ibqp;
	struct spx_ib_dev *dev;
	struct spx_qp *transport;
	enum ib_qp_state state;
	bool is_user;
	bool established;		/* a packet has come since the last reset */
	bool draining;			/* in SQD, with requests under way */
	bool must_fail;			/* found out where the model could not be told */
	bool error_completed;		/* a receive's completion has told of the failure */
	struct spx_work work;
	struct spx_ib_sq sq;
	struct spx_ib_rq rq;
	struct spx_ib_receive receive;
	struct ib_qp_attr attr;		/* as last modified */
	struct list_head user_entry;
	struct list_head failed_entry;
};

static inline struct spx_ib_qp *to_spx_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct spx_ib_qp, ibqp);
}

static inline bool spx_ib_is_datagram(const struct spx_ib_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || qp->ibqp.qp_type == IB_QPT_GSI;
}

static inline struct spx_ib_send *spx_ib_send_at(const struct spx_ib_qp *qp, u32 number)
{
	return qp->sq.sends + (size_t)(number & qp->sq.mask) * qp->sq.stride;
}

static inline struct spx_cursor spx_ib_send_cursor(const struct spx_ib_send *send, u32 offset,
						   u32 access)
{
	return (struct spx_cursor) { send->pd, send->sge, offset, access };
}

/* Requests complete in order, so one that lost its memory fails when it is the oldest. */
static inline bool spx_ib_oldest_send_is_doomed(const struct spx_ib_qp *qp)
{
	return qp->sq.completed != qp->sq.posted &&
	       spx_ib_send_at(qp, qp->sq.completed)->memory_gone;
}

static inline u32 spx_ib_qkey(const struct spx_ib_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_GSI ? IB_QP1_QKEY : qp->attr.qkey;
}

/* Has the engine look at the QP, from where the model must not be called. */
static inline void spx_ib_kick(struct spx_ib_qp *qp)
{
	spx_work_queue(qp->dev->core, &qp->work);
}

/* qp.c */
extern const struct ib_device_ops spx_ib_qp_ops;

/* state.c */
int spx_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata);
void spx_ib_qp_work(struct spx_work *work);
void spx_ib_qp_event(struct spx_ib_qp *qp, enum ib_event_type type);
void spx_ib_qp_failed(void *owner, enum spx_status status, bool responder);
void spx_ib_qp_overran(struct spx_ib_qp *qp);
void spx_ib_qp_drained(struct spx_ib_qp *qp);
void spx_ib_fail_user_qps(struct spx_ib_dev *dev);
void spx_ib_flush_timer(struct work_struct *work);

/* send.c */
int spx_ib_sq_create(struct spx_ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata,
		     struct mminfo *info);
void spx_ib_sq_destroy(struct spx_ib_sq *sq);
void spx_ib_sq_reset(struct spx_ib_sq *sq);
int spx_ib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);
void spx_ib_start_sends(struct spx_ib_qp *qp);
void spx_ib_complete_send(void *owner, u32 number, enum spx_status status);
enum spx_status spx_ib_gather(void *owner, const struct spx_segment *segment, void *to);

/* receive.c */
int spx_ib_rq_create(struct spx_ib_rq *rq, struct ib_qp_cap *cap, struct ib_udata *udata,
		     struct mminfo *info);
void spx_ib_rq_reset(struct spx_ib_rq *rq);
int spx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);
bool spx_ib_take_receive(struct spx_ib_qp *qp);
void spx_ib_complete_receive(struct spx_ib_qp *qp, struct ib_wc *wc, bool solicited);
void spx_ib_fail_receive(struct spx_ib_qp *qp, enum ib_wc_status status);
void spx_ib_flush_receives(struct spx_ib_qp *qp);

/* place.c */
enum spx_status spx_ib_place(void *owner, const struct spx_segment *segment);
enum spx_status spx_ib_place_datagram(void *owner, const struct spx_segment *segment);
enum spx_status spx_ib_check_read(void *owner, u32 key, u64 address, u32 length);

#endif /* SPX_NIC_QP_H */
