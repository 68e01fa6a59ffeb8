/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queue pairs. qp.c makes them, state.c moves them between states, and fail.c
 * into error. post.c and send.c are the requester, receive.c and srq.c the
 * receive queues, and place.c and datagram.c take what arrives.
 */
#ifndef SPX_NIC_QP_H
#define SPX_NIC_QP_H

#include <linux/sizes.h>
#include <rdma/ib_mad.h>

#include "kernel/nic/cq.h"
#include "kernel/nic/mr.h"

/* How many requests of one queue the engine starts or flushes before it does other work. */
#define SPX_IB_BUDGET		64
/* For a system call that is about this QP: all that its queue holds. */
#define SPX_IB_WHOLE_QUEUE	U32_MAX

/* Our checked copy of a send work request. */
struct spx_ib_send {
	u64 wr_id;
	struct spx_request request;
	union {
		struct spx_av av;	/* UD */
		struct spx_ib_binding binding;
	};
	u8 wc_opcode;
	u8 sge_count;
	bool signaled;
	bool memory_gone;		/* deregistered while the request was under way */
	const struct ib_pd *pd;		/* NULL: inline; the data follow sge[0], which names them */
	struct ib_sge sge[];
};

/* What a user's doorbells have been like. It is only a guess, and so has no lock. */
struct spx_ib_stream {
	u32 doorbells;
	u32 score;			/* how much they look like a stream */
	u32 messages;			/* the device's, at the last */
	/* Of the last request to start: */
	bool signaled;
	bool light;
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
	u32 local_requests;		/* that the model has yet to execute */
	bool signal_all;
	bool failed;			/* a request has completed in error */
	struct spx_ib_stream stream;
	struct spx_ring ring;		/* only a user has one */
	struct spx_pin pin;		/* of a user's @sends */
	spinlock_t post_lock;		/* only the kernel needs one */
};

struct spx_ib_rq {
	struct spx_ring ring;
	const struct ib_pd *pd;
	u32 max_sge;
	u32 limit;			/* of a shared queue, while armed; under the lock */
	u32 written;			/* by a kernel user */
	spinlock_t post_lock;		/* among kernel users */
};

struct spx_ib_srq {
	struct ib_srq ibsrq;
	struct spx_ib_rq rq;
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
	struct spx_ib_rq *rq;		/* @own_rq, or its SRQ's */
	struct spx_ib_rq own_rq;
	struct spx_ib_receive receive;
	struct ib_qp_attr attr;		/* as last modified */
	struct list_head user_entry;
	struct list_head failed_entry;
	struct spx_charge charge;
};

static inline struct spx_ib_qp *to_spx_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct spx_ib_qp, ibqp);
}

static inline struct spx_ib_srq *to_spx_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct spx_ib_srq, ibsrq);
}

static inline bool spx_ib_takes_sends(const struct spx_ib_qp *qp)
{
	return READ_ONCE(qp->state) >= IB_QPS_RTS;
}

/*
 * Only a stream of light requests gains from a second CPU. Longer ones fill the engine's
 * steps by themselves, and the program that has to receive a message needs that CPU.
 */
static inline void spx_ib_stream_note(struct spx_ib_stream *stream, const struct spx_ib_send *send)
{
	const struct spx_request *request = &send->request;

	WRITE_ONCE(stream->signaled, send->signaled);
	WRITE_ONCE(stream->light, request->op == SPX_OP_WRITE && request->length <= SZ_4K &&
		   !(request->flags & SPX_MSG_IMMEDIATE));
}

static inline bool spx_ib_is_reliable(const struct spx_ib_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_RC;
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

static inline struct spx_cursor spx_ib_receive_cursor(const struct spx_ib_qp *qp, u32 offset)
{
	return (struct spx_cursor) { qp->rq->pd, qp->receive.sge, offset, IB_ACCESS_LOCAL_WRITE };
}

/* The range that an RDMA request names in its responder's memory. */
static inline struct ib_sge spx_ib_remote_range(const struct spx_segment *segment)
{
	return (struct ib_sge) { segment->address, segment->message_length, segment->key };
}

static inline struct spx_cursor spx_ib_remote_cursor(const struct spx_ib_qp *responder,
						     const struct ib_sge *range, u32 offset,
						     u32 access)
{
	const struct ib_qp *ibqp = &responder->ibqp;

	return (struct spx_cursor) { ibqp->pd, range, offset, access, ibqp->qp_num };
}

static inline bool spx_ib_is_atomic(const struct spx_request *request)
{
	return request->op > SPX_OP_READ;
}

static inline size_t spx_ib_receive_size(const struct spx_ib_rq *rq)
{
	return sizeof(struct rxe_recv_wqe) + rq->max_sge * sizeof(struct ib_sge);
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
void spx_ib_qp_drained(struct spx_ib_qp *qp);

/* fail.c */
void spx_ib_enter_error(struct spx_ib_qp *qp, u32 budget);
void spx_ib_qp_failed(void *owner, enum spx_status status, bool responder);
void spx_ib_qp_overran(struct spx_ib_qp *qp);
void spx_ib_fail_user_qps(struct spx_ib_dev *dev);
void spx_ib_flush_timer(struct work_struct *work);

/* doorbell.c */
int spx_ib_doorbell(struct spx_ib_qp *qp);

/* post.c */
int spx_ib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);
void spx_ib_start_sends(struct spx_ib_qp *qp, u32 budget);

/* send.c */
int spx_ib_sq_create(struct spx_ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata,
		     struct mminfo *info);
void spx_ib_sq_destroy(struct spx_ib_sq *sq);
void spx_ib_sq_reset(struct spx_ib_sq *sq);
void spx_ib_send_lost_memory(struct spx_ib_qp *qp, struct spx_ib_send *send);
enum spx_status spx_ib_gather(void *owner, const struct spx_segment *segment, void *to);
enum spx_status spx_ib_execute(void *owner, u32 number);
void spx_ib_complete_send(void *owner, u32 number, enum spx_status status);

/* receive.c */
int spx_ib_rq_create(struct spx_ib_rq *rq, const struct ib_pd *pd, u32 *depth, u32 max_sge,
		     struct ib_udata *udata, struct mminfo *info);
void spx_ib_rq_reset(struct spx_ib_rq *rq);
int spx_ib_rq_post(struct spx_ib_rq *rq, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);
int spx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);
bool spx_ib_take_receive(struct spx_ib_qp *qp);
void spx_ib_complete_receive(struct spx_ib_qp *qp, struct ib_wc *wc, bool solicited);
enum spx_status spx_ib_refuse_message(struct spx_ib_qp *qp, enum ib_wc_status status);
u32 spx_ib_receives_to_flush(const struct spx_ib_qp *qp);
void spx_ib_flush_receives(struct spx_ib_qp *qp, u32 budget);

static inline enum spx_status spx_ib_not_ready(struct spx_ib_qp *qp)
{
	qp->dev->counters[SPX_IB_OUT_OF_BUFFER]++;
	return SPX_NOT_READY;
}

/* Completes the request that was taken, with what the last @segment says of its message. */
static __always_inline void spx_ib_complete_message(struct spx_ib_qp *qp, struct ib_wc *wc,
						    const struct spx_segment *segment)
{
	wc->byte_len += segment->message_length;
	if (segment->flags & SPX_MSG_IMMEDIATE) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = (__force __be32)segment->immediate;
	}
	spx_ib_complete_receive(qp, wc, segment->flags & SPX_MSG_SOLICITED);
}

/* srq.c */
extern const struct ib_device_ops spx_ib_srq_ops;
void spx_ib_srq_check_limit(struct ib_srq *ibsrq);

/* place.c */
enum spx_status spx_ib_place(void *owner, const struct spx_segment *segment);
enum spx_status spx_ib_check_read(void *owner, u32 key, u64 address, u32 length);
enum spx_status spx_ib_atomic(void *owner, const struct spx_request *request, u64 *original);

/* datagram.c */
extern const struct ib_device_ops spx_ib_multicast_ops;
enum spx_status spx_ib_place_datagram(void *owner, const struct spx_segment *segment);

#endif /* SPX_NIC_QP_H */
