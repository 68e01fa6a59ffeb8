// SPDX-License-Identifier: GPL-2.0
/*
 * The send queue. A work request, from a user's ring or a kernel caller, is
 * copied once into a struct spx_ib_send; only that copy is checked and used.
 */
#include <linux/nospec.h>

#include "kernel/nic/qp.h"

#define CONTROLLED_QKEY		BIT(31)	/* in a request: use the QP's own */

struct operation {
	bool connected;		/* the QP types that have it */
	bool datagram;
	u8 op;
	u8 flags;
	u8 wc_opcode;
};

/* The provider's opcodes are the kernel's. */
static const struct operation operations[] = {
	[IB_WR_SEND] = {
		.connected = true, .datagram = true, .op = SPX_OP_SEND, .wc_opcode = IB_WC_SEND,
	},
	[IB_WR_SEND_WITH_IMM] = {
		.connected = true, .datagram = true, .op = SPX_OP_SEND, .wc_opcode = IB_WC_SEND,
		.flags = SPX_MSG_IMMEDIATE,
	},
	[IB_WR_RDMA_WRITE] = {
		.connected = true, .op = SPX_OP_WRITE, .wc_opcode = IB_WC_RDMA_WRITE,
	},
	[IB_WR_RDMA_WRITE_WITH_IMM] = {
		.connected = true, .op = SPX_OP_WRITE, .wc_opcode = IB_WC_RDMA_WRITE,
		.flags = SPX_MSG_IMMEDIATE,
	},
	[IB_WR_RDMA_READ] = {
		.connected = true, .op = SPX_OP_READ, .wc_opcode = IB_WC_RDMA_READ,
	},
};

static const u8 wc_statuses[] = {
	[SPX_OK] = IB_WC_SUCCESS,
	[SPX_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[SPX_LOCAL_LENGTH] = IB_WC_LOC_LEN_ERR,
	[SPX_LOCAL_PROTECTION] = IB_WC_LOC_PROT_ERR,
	[SPX_LOCAL_OPERATION] = IB_WC_LOC_QP_OP_ERR,
	[SPX_REMOTE_INVALID] = IB_WC_REM_INV_REQ_ERR,
	[SPX_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[SPX_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[SPX_RETRY_EXCEEDED] = IB_WC_RETRY_EXC_ERR,
	[SPX_RNR_RETRY_EXCEEDED] = IB_WC_RNR_RETRY_EXC_ERR,
};

int spx_ib_sq_create(struct spx_ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata,
		     struct mminfo *info)
{
	struct ib_qp_cap *cap = &init->cap;
	struct spx_ib_sq *sq = &qp->sq;
	/* Inline data and SGEs share their room. The provider writes one SGE unasked. */
	u32 room = max_t(u32, ALIGN(cap->max_inline_data, sizeof(struct ib_sge)),
			 max(cap->max_send_sge, 1U) * sizeof(struct ib_sge));

	spin_lock_init(&sq->post_lock);
	sq->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	sq->mask = spx_ring_mask(cap->max_send_wr);
	sq->max_inline = room;
	sq->max_sge = min_t(u32, room / sizeof(struct ib_sge), SPX_IB_MAX_SGE);
	sq->stride = sizeof(struct spx_ib_send) + sizeof(struct ib_sge) + room;
	sq->sends = kvmalloc_array(sq->mask + 1, sq->stride, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!sq->sends)
		return -ENOMEM;

	cap->max_send_wr = sq->mask;
	cap->max_send_sge = sq->max_sge;
	cap->max_inline_data = sq->max_inline;
	if (!udata)
		return 0;
	return spx_ring_create(&sq->ring, sq->mask, sizeof(struct rxe_send_wqe) + room, udata,
			       info);
}

void spx_ib_sq_destroy(struct spx_ib_sq *sq)
{
	spx_ring_destroy(&sq->ring);
	kvfree(sq->sends);
}

void spx_ib_sq_reset(struct spx_ib_sq *sq)
{
	spin_lock_irq(&sq->post_lock);
	sq->written = 0;
	sq->posted = 0;
	sq->completed = 0;
	sq->failed = false;
	spin_unlock_irq(&sq->post_lock);

	if (sq->ring.shared)
		spx_ring_reset(&sq->ring);
}

/* Building our copy */

/* False if the QP has no such operation. */
static __always_inline bool begin_send(const struct spx_ib_qp *qp, struct spx_ib_send *send,
				       u64 wr_id, u32 opcode, u32 flags, __be32 immediate)
{
	const struct operation *operation;

	send->wr_id = wr_id;
	send->wc_opcode = IB_WC_SEND;
	send->signaled = qp->sq.signal_all || flags & IB_SEND_SIGNALED;
	send->memory_gone = false;
	send->pd = NULL;
	send->request = (struct spx_request) { .immediate = (__force u32)immediate };

	if (opcode >= ARRAY_SIZE(operations))
		return false;
	operation = &operations[array_index_nospec(opcode, ARRAY_SIZE(operations))];
	if (!(spx_ib_is_datagram(qp) ? operation->datagram : operation->connected))
		return false;

	send->wc_opcode = operation->wc_opcode;
	send->request.op = operation->op;
	send->request.flags = operation->flags;
	if (flags & IB_SEND_SOLICITED)
		send->request.flags |= SPX_MSG_SOLICITED;
	if (flags & IB_SEND_FENCE)
		send->request.flags |= SPX_MSG_FENCE;
	return true;
}

/* Returns where to put @length bytes, or NULL if the request cannot have them. */
static void *make_inline(const struct spx_ib_qp *qp, struct spx_ib_send *send, u64 length)
{
	void *data = &send->sge[1];

	if (length > qp->sq.max_inline || send->request.op == SPX_OP_READ)
		return NULL;
	send->sge[0] = (struct ib_sge) { .addr = (uintptr_t)data, .length = length };
	send->sge_count = 1;
	return data;
}

static __always_inline bool copy_sges(const struct spx_ib_qp *qp, struct spx_ib_send *send,
				      const struct ib_sge *sge, u32 count)
{
	if (count > qp->sq.max_sge)
		return false;
	for (u32 i = 0; i < count; i++)
		send->sge[i] = sge[i];
	/* The original may be changing; never read it again in place of the copy. */
	barrier();
	send->sge_count = count;
	send->pd = qp->ibqp.pd;
	return true;
}

static void address_datagram(const struct spx_ib_qp *qp, struct spx_ib_send *send,
			     const struct spx_ib_ah *ah, u32 qpn, u32 qkey)
{
	send->av = ah->av;
	send->av.qpn = qpn & SPX_IB_MAX_QPN;
	send->av.udp_port = rdma_get_udp_sport(ah->route.flow_label, qp->ibqp.qp_num, send->av.qpn);
	send->request.key = qkey;
}

/* False if the request makes no sense. Each field of @wqe is read once. */
static bool copy_user_send(struct spx_ib_qp *qp, struct spx_ib_send *send,
			   const struct rxe_send_wqe *wqe)
{
	const struct rxe_send_wr *wr = &wqe->wr;
	u32 sge_count = READ_ONCE(wqe->dma.num_sge);
	u32 flags = READ_ONCE(wr->send_flags);
	u32 length;
	void *data;

	if (!begin_send(qp, send, READ_ONCE(wr->wr_id), READ_ONCE(wr->opcode), flags,
			READ_ONCE(wr->ex.imm_data)))
		return false;

	if (spx_ib_is_datagram(qp)) {
		const struct spx_ib_ah *ah = xa_load(&qp->dev->user_ahs,
						     READ_ONCE(wr->wr.ud.ah_num));

		if (!ah || ah->ibah.pd != qp->ibqp.pd)
			return false;
		address_datagram(qp, send, ah, READ_ONCE(wr->wr.ud.remote_qpn),
				 READ_ONCE(wr->wr.ud.remote_qkey));
	} else {
		send->request.address = READ_ONCE(wr->wr.rdma.remote_addr);
		send->request.key = READ_ONCE(wr->wr.rdma.rkey);
	}

	/*
	 * The provider's ibv_wr_*() calls miscount the length of an SGE list, and
	 * mark inline data only by a length without SGEs.
	 */
	length = READ_ONCE(wqe->dma.length);
	if (!(flags & IB_SEND_INLINE) && (sge_count || !length))
		return copy_sges(qp, send, (const struct ib_sge *)wqe->dma.sge, sge_count);

	data = make_inline(qp, send, length);
	if (data)
		memcpy(data, wqe->dma.inline_data, length);
	return data;
}

static bool copy_kernel_send(struct spx_ib_qp *qp, struct spx_ib_send *send,
			     const struct ib_send_wr *wr)
{
	u64 length = 0;
	void *data;

	if (!begin_send(qp, send, wr->wr_id, wr->opcode, wr->send_flags, wr->ex.imm_data))
		return false;

	if (spx_ib_is_datagram(qp)) {
		address_datagram(qp, send, to_spx_ah(ud_wr(wr)->ah), ud_wr(wr)->remote_qpn,
				 ud_wr(wr)->remote_qkey);
	} else if (send->request.op != SPX_OP_SEND) {
		send->request.address = rdma_wr(wr)->remote_addr;
		send->request.key = rdma_wr(wr)->rkey;
	}

	if (!(wr->send_flags & IB_SEND_INLINE))
		return copy_sges(qp, send, wr->sg_list, wr->num_sge);

	for (int i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	data = make_inline(qp, send, length);
	if (!data)
		return false;
	for (int i = 0; i < wr->num_sge; i++) {
		memcpy(data, (void *)wr->sg_list[i].addr, wr->sg_list[i].length);
		data += wr->sg_list[i].length;
	}
	return true;
}

/* Posting */

static bool takes_sends(const struct spx_ib_qp *qp)
{
	return READ_ONCE(qp->state) >= IB_QPS_RTS;
}

static int ring_doorbell(struct spx_ib_qp *qp)
{
	struct spx_core *core = qp->dev->core;

	if (likely(takes_sends(qp))) {
		spx_work_doorbell(core, &qp->work);
		return 0;
	}

	/* The provider has already added the requests that we refuse. */
	spx_core_lock(core);
	if (!takes_sends(qp))
		spx_ib_sq_reset(&qp->sq);
	spx_core_unlock(core);
	return -EINVAL;
}

static int post_kernel_send(struct spx_ib_qp *qp, const struct ib_send_wr *wr)
{
	struct spx_ib_sq *sq = &qp->sq;

	if (!takes_sends(qp))
		return -EINVAL;
	/* Pairs with spx_ib_complete_send(). */
	if (sq->written - smp_load_acquire(&sq->completed) >= sq->mask)
		return -ENOMEM;
	if (!copy_kernel_send(qp, spx_ib_send_at(qp, sq->written), wr))
		return -EINVAL;

	/* Pairs with spx_ib_start_sends(). */
	smp_store_release(&sq->written, sq->written + 1);
	return 0;
}

int spx_ib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct spx_ib_qp *qp = to_spx_qp(ibqp);
	unsigned long flags;
	int err = 0;

	if (qp->is_user) {
		/* The provider posts through its ring, and then an empty list as a doorbell. */
		*bad_wr = wr;
		return wr ? -EOPNOTSUPP : ring_doorbell(qp);
	}

	spin_lock_irqsave(&qp->sq.post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_kernel_send(qp, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&qp->sq.post_lock, flags);

	spx_ib_kick(qp);
	return err;
}

/* The engine's side */

static void read_user_ring(struct spx_ib_qp *qp)
{
	struct spx_ib_sq *sq = &qp->sq;
	u32 count = min(spx_ring_filled(&sq->ring, sq->written),
			sq->mask - (sq->written - sq->completed));

	for (; count; count--, sq->written++) {
		struct spx_ib_send *send = spx_ib_send_at(qp, sq->written);

		if (unlikely(!copy_user_send(qp, send, spx_ring_slot(&sq->ring, sq->written))))
			send->request.status = SPX_LOCAL_OPERATION;
	}
}

/* Checks what only the lock's holder can, and completes the request for the model. */
static enum spx_status finish_send(const struct spx_ib_qp *qp, struct spx_ib_send *send)
{
	u32 access = send->request.op == SPX_OP_READ ? IB_ACCESS_LOCAL_WRITE : 0;
	u64 length = 0, limit = SPX_MAX_MESSAGE;

	for (u32 i = 0; i < send->sge_count; i++) {
		const struct ib_sge *sge = &send->sge[i];

		if (send->pd && sge->length && !spx_ib_mr_find(send->pd, sge, access))
			return SPX_LOCAL_PROTECTION;
		length += sge->length;
	}

	if (spx_ib_is_datagram(qp)) {
		limit = ib_mtu_enum_to_int(spx_ib_port_mtu(qp->dev));
		if (send->request.key & CONTROLLED_QKEY)
			send->request.key = spx_ib_qkey(qp);
	}
	if (length > limit)
		return SPX_LOCAL_LENGTH;
	send->request.length = length;
	return SPX_OK;
}

/* Gives the model all that has been posted. The QP is ready to send, or in error. */
void spx_ib_start_sends(struct spx_ib_qp *qp)
{
	struct spx_ib_sq *sq = &qp->sq;
	u32 end;

	if (qp->is_user)
		read_user_ring(qp);

	/* Pairs with post_kernel_send(). */
	end = smp_load_acquire(&sq->written);
	while (sq->posted != end) {
		struct spx_ib_send *send = spx_ib_send_at(qp, sq->posted++);

		if (likely(!send->request.status))
			send->request.status = finish_send(qp, send);
		spx_qp_post(qp->transport, &send->request, &send->av);
	}
}

enum spx_status spx_ib_gather(void *owner, const struct spx_segment *segment, void *bytes)
{
	const struct spx_ib_send *send = spx_ib_send_at(owner, segment->request);
	struct ib_sge buffer = { .addr = (uintptr_t)bytes, .length = segment->length };
	struct spx_cursor from = spx_ib_send_cursor(send, segment->offset, 0);
	struct spx_cursor to = { .sge = &buffer };

	return spx_ib_copy(&to, &from, buffer.length) == SPX_COPIED ? SPX_OK : SPX_LOCAL_PROTECTION;
}

static void count_error(struct spx_ib_dev *dev, enum spx_status status)
{
	dev->counters[SPX_IB_SEND_ERRORS]++;
	if (status == SPX_FLUSHED)
		dev->counters[SPX_IB_SEND_FLUSHES]++;
	else if (status == SPX_RETRY_EXCEEDED)
		dev->counters[SPX_IB_RETRY_ERRORS]++;
	else if (status == SPX_RNR_RETRY_EXCEEDED)
		dev->counters[SPX_IB_RNR_RETRY_ERRORS]++;
}

/* Frees the oldest slot. A program may post into it as soon as it sees the completion. */
static __always_inline void retire_send(struct spx_ib_qp *qp)
{
	struct spx_ib_sq *sq = &qp->sq;

	/* Pairs with post_kernel_send(). */
	smp_store_release(&sq->completed, sq->completed + 1);
	if (qp->is_user)
		spx_ring_set_consumer(&sq->ring, sq->completed);
}

static void report_send(struct spx_ib_qp *qp, const struct spx_ib_send *send,
			enum spx_status status)
{
	struct ib_wc wc = {
		.wr_id = send->wr_id,
		.status = wc_statuses[status],
		.opcode = send->wc_opcode,
		.byte_len = send->request.length,
		.qp = &qp->ibqp,
		.port_num = SPX_IB_PORT,
	};

	retire_send(qp);
	if (unlikely(!spx_ib_cq_add(qp->ibqp.send_cq, &wc, false)))
		spx_ib_qp_overran(qp);
}

void spx_ib_complete_send(void *owner, u32 number, enum spx_status status)
{
	struct spx_ib_qp *qp = owner;
	const struct spx_ib_send *send = spx_ib_send_at(qp, number);

	if (unlikely(status != SPX_OK)) {
		if (send->memory_gone && !qp->sq.failed)
			status = SPX_LOCAL_PROTECTION;
		qp->sq.failed = true;
		count_error(qp->dev, status);
	}

	if (send->signaled || status != SPX_OK)
		report_send(qp, send, status);
	else
		retire_send(qp);

	if (unlikely(qp->draining) && qp->sq.completed == qp->sq.posted)
		spx_ib_qp_drained(qp);
	if (unlikely(spx_ib_oldest_send_is_doomed(qp)))
		spx_ib_kick(qp);
}
