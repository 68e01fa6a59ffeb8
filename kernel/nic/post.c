// SPDX-License-Identifier: GPL-2.0
/*
 * From a send work request to the model. A request, from a user's ring or a
 * kernel caller, is copied once into a struct spx_ib_send; only that copy is
 * checked and used.
 */
#include <linux/nospec.h>

#include "kernel/nic/qp.h"

#define CONTROLLED_QKEY		BIT(31)	/* in a request: use the QP's own */

#define RELIABLE		BIT(IB_QPT_RC)
#define CONNECTED		(RELIABLE | BIT(IB_QPT_UC))
#define ANY_QP			(CONNECTED | BIT(IB_QPT_UD) | BIT(IB_QPT_GSI))

struct operation {
	u8 qp_types;		/* that have it */
	u8 op;
	u8 wc_opcode;
	u8 flags;
};

/*
 * The provider's opcodes are the kernel's. A payload is read only when it
 * arrives, so an invalidation waits for the requests that may need the key.
 */
static const struct operation operations[] = {
	[IB_WR_SEND] = { ANY_QP, SPX_OP_SEND, IB_WC_SEND },
	[IB_WR_SEND_WITH_IMM] = { ANY_QP, SPX_OP_SEND, IB_WC_SEND, SPX_MSG_IMMEDIATE },
	[IB_WR_SEND_WITH_INV] = { RELIABLE, SPX_OP_SEND, IB_WC_SEND, SPX_MSG_INVALIDATE },
	[IB_WR_RDMA_WRITE] = { CONNECTED, SPX_OP_WRITE, IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { CONNECTED, SPX_OP_WRITE, IB_WC_RDMA_WRITE,
					SPX_MSG_IMMEDIATE },
	[IB_WR_ATOMIC_WRITE] = { RELIABLE, SPX_OP_WRITE, IB_WC_ATOMIC_WRITE },
	[IB_WR_RDMA_READ] = { RELIABLE, SPX_OP_READ, IB_WC_RDMA_READ },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { RELIABLE, SPX_OP_COMPARE_SWAP, IB_WC_COMP_SWAP },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { RELIABLE, SPX_OP_FETCH_ADD, IB_WC_FETCH_ADD },
	[IB_WR_LOCAL_INV] = { CONNECTED, SPX_OP_LOCAL, IB_WC_LOCAL_INV, SPX_MSG_BARRIER },
	[IB_WR_BIND_MW] = { CONNECTED, SPX_OP_LOCAL, IB_WC_BIND_MW },
	[IB_WR_REG_MR] = { CONNECTED, SPX_OP_LOCAL, IB_WC_REG_MR },
};

/* Building our copy */

/* False if the QP has no such operation. @immediate is the union that also holds a key. */
static __always_inline bool begin_send(const struct spx_ib_qp *qp, struct spx_ib_send *send,
				       u64 wr_id, u32 opcode, u32 flags, u32 immediate)
{
	const struct operation *operation;

	send->wr_id = wr_id;
	send->wc_opcode = IB_WC_SEND;
	send->sge_count = 0;
	send->signaled = qp->sq.signal_all || flags & IB_SEND_SIGNALED;
	send->memory_gone = false;
	send->pd = NULL;
	send->request = (struct spx_request) { .immediate = immediate };

	if (opcode >= ARRAY_SIZE(operations))
		return false;
	operation = &operations[array_index_nospec(opcode, ARRAY_SIZE(operations))];
	if (!(operation->qp_types & BIT(qp->ibqp.qp_type)))
		return false;

	send->wc_opcode = operation->wc_opcode;
	send->request.op = operation->op;
	send->request.flags = operation->flags;
	if (operation->flags & SPX_MSG_INVALIDATE)
		send->request.immediate = (__force u32)cpu_to_be32(immediate);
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

	if (length > qp->sq.max_inline || send->request.op >= SPX_OP_READ)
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
	send->av.udp_port = rdma_get_udp_sport(ah->av.flow_label, qp->ibqp.qp_num, send->av.qpn);
	send->request.key = qkey;
}

static void describe_atomic(struct spx_request *request, u64 address, u32 key, u64 compare_add,
			    u64 swap)
{
	request->address = address;
	request->key = key;
	if (request->op == SPX_OP_FETCH_ADD) {
		request->operand = compare_add;
	} else {
		request->compare = compare_add;
		request->operand = swap;
	}
}

/* False if the request makes no sense. Here and below, each field of the ring is read once. */
static __always_inline bool copy_user_target(struct spx_ib_qp *qp, struct spx_ib_send *send,
					     const struct rxe_send_wr *wr)
{
	if (spx_ib_is_datagram(qp)) {
		const struct spx_ib_ah *ah = xa_load(&qp->dev->user_ahs,
						     READ_ONCE(wr->wr.ud.ah_num));

		if (!ah || ah->ibah.pd != qp->ibqp.pd)
			return false;
		address_datagram(qp, send, ah, READ_ONCE(wr->wr.ud.remote_qpn),
				 READ_ONCE(wr->wr.ud.remote_qkey));
	} else if (unlikely(spx_ib_is_atomic(&send->request))) {
		describe_atomic(&send->request, READ_ONCE(wr->wr.atomic.remote_addr),
				READ_ONCE(wr->wr.atomic.rkey), READ_ONCE(wr->wr.atomic.compare_add),
				READ_ONCE(wr->wr.atomic.swap));
	} else {
		send->request.address = READ_ONCE(wr->wr.rdma.remote_addr);
		send->request.key = READ_ONCE(wr->wr.rdma.rkey);
	}
	return true;
}

static bool copy_user_local(struct spx_ib_send *send, const struct rxe_send_wr *wr)
{
	send->binding = (struct spx_ib_binding) {
		.key = READ_ONCE(wr->wr.mw.rkey),
		.access = READ_ONCE(wr->wr.mw.access),
		.window_key = READ_ONCE(wr->wr.mw.mw_rkey),
		.region_key = READ_ONCE(wr->wr.mw.mr_lkey),
		.start = READ_ONCE(wr->wr.mw.addr),
		.length = READ_ONCE(wr->wr.mw.length),
	};
	return send->wc_opcode != IB_WC_REG_MR;
}

static bool copy_user_send(struct spx_ib_qp *qp, struct spx_ib_send *send,
			   const struct rxe_send_wqe *wqe)
{
	const struct rxe_send_wr *wr = &wqe->wr;
	u32 sge_count = READ_ONCE(wqe->dma.num_sge);
	u32 flags = READ_ONCE(wr->send_flags);
	u32 length;
	void *data;

	if (!begin_send(qp, send, READ_ONCE(wr->wr_id), READ_ONCE(wr->opcode), flags,
			READ_ONCE(wr->ex.invalidate_rkey)))
		return false;
	if (unlikely(send->request.op == SPX_OP_LOCAL))
		return copy_user_local(send, wr);
	if (!copy_user_target(qp, send, wr))
		return false;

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

static bool copy_kernel_local(struct spx_ib_send *send, const struct ib_send_wr *wr)
{
	if (wr->opcode == IB_WR_REG_MR)
		send->binding = (struct spx_ib_binding) { reg_wr(wr)->key, reg_wr(wr)->access };
	return wr->opcode != IB_WR_BIND_MW;
}

static bool copy_kernel_send(struct spx_ib_qp *qp, struct spx_ib_send *send,
			     const struct ib_send_wr *wr)
{
	u64 length = 0;
	void *data;

	if (!begin_send(qp, send, wr->wr_id, wr->opcode, wr->send_flags, wr->ex.invalidate_rkey))
		return false;
	if (send->request.op == SPX_OP_LOCAL)
		return copy_kernel_local(send, wr);

	if (spx_ib_is_datagram(qp)) {
		address_datagram(qp, send, to_spx_ah(ud_wr(wr)->ah), ud_wr(wr)->remote_qpn,
				 ud_wr(wr)->remote_qkey);
	} else if (spx_ib_is_atomic(&send->request)) {
		describe_atomic(&send->request, atomic_wr(wr)->remote_addr, atomic_wr(wr)->rkey,
				atomic_wr(wr)->compare_add, atomic_wr(wr)->swap);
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

static int post_kernel_send(struct spx_ib_qp *qp, const struct ib_send_wr *wr)
{
	struct spx_ib_sq *sq = &qp->sq;
	struct spx_ib_send *send = spx_ib_send_at(qp, sq->written);

	if (!spx_ib_takes_sends(qp))
		return -EINVAL;
	/* Pairs with retire_send(). */
	if (sq->written - smp_load_acquire(&sq->completed) >= sq->mask)
		return -ENOMEM;
	if (!copy_kernel_send(qp, send, wr)) {
		/* ib_drain_sq() posts a WRITE, whatever the QP's type. */
		if (READ_ONCE(qp->state) != IB_QPS_ERR)
			return -EINVAL;
		send->request.status = SPX_FLUSHED;
	}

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
		return wr ? -EOPNOTSUPP : spx_ib_doorbell(qp);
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

static void read_user_ring(struct spx_ib_qp *qp, u32 limit)
{
	struct spx_ib_sq *sq = &qp->sq;
	u32 count = min3(spx_ring_filled(&sq->ring, sq->written),
			 sq->mask - (sq->written - sq->completed), limit);

	for (; count; count--, sq->written++) {
		struct spx_ib_send *send = spx_ib_send_at(qp, sq->written);

		if (unlikely(!copy_user_send(qp, send, spx_ring_slot(&sq->ring, sq->written))))
			send->request.status = SPX_LOCAL_OPERATION;
	}
}

/*
 * Every packet checks its keys. Doing so here too keeps a bad request off the
 * wire, but is wrong while an earlier request has yet to register one.
 */
static bool keys_look_right(const struct spx_ib_qp *qp, const struct spx_ib_send *send)
{
	u32 access = send->request.op >= SPX_OP_READ ? IB_ACCESS_LOCAL_WRITE :
						       SPX_ACCESS_LOCAL_READ;
	struct spx_cursor cursor = spx_ib_send_cursor(send, 0, access);

	if (!send->pd || qp->sq.local_requests)
		return true;
	for (; cursor.sge < send->sge + send->sge_count; cursor.sge++) {
		if (cursor.sge->length && !spx_ib_grantor(&cursor))
			return false;
	}
	return true;
}

/* Checks what only the lock's holder can, and completes the request for the model. */
static enum spx_status finish_send(struct spx_ib_qp *qp, struct spx_ib_send *send)
{
	struct spx_request *request = &send->request;
	u64 length = 0, limit = SPX_MAX_MESSAGE;

	if (!keys_look_right(qp, send))
		return SPX_LOCAL_PROTECTION;
	for (u32 i = 0; i < send->sge_count; i++)
		length += send->sge[i].length;

	if (spx_ib_is_datagram(qp)) {
		limit = ib_mtu_enum_to_int(spx_ib_port_mtu(qp->dev));
		if (request->key & CONTROLLED_QKEY)
			request->key = spx_ib_qkey(qp);
	} else if (unlikely(request->op == SPX_OP_LOCAL)) {
		qp->sq.local_requests++;
	} else if (unlikely(spx_ib_is_atomic(request))) {
		if (length < sizeof(u64))
			return SPX_LOCAL_LENGTH;
		length = sizeof(u64);
	} else if (unlikely(send->wc_opcode == IB_WC_ATOMIC_WRITE)) {
		/* It travels as a WRITE, whose aligned words land whole. */
		if (length != sizeof(u64) || !IS_ALIGNED(request->address, sizeof(u64)))
			return SPX_REMOTE_INVALID;
	}
	if (length > limit)
		return SPX_LOCAL_LENGTH;
	request->length = length;
	return SPX_OK;
}

/*
 * Gives the model up to @budget of the posted requests, and has the engine come
 * back for the rest. The QP is ready to send, or flushes them.
 */
void spx_ib_start_sends(struct spx_ib_qp *qp, u32 budget)
{
	struct spx_ib_sq *sq = &qp->sq;
	u32 count;

	if (qp->is_user)
		read_user_ring(qp, budget);

	/* Pairs with post_kernel_send(). */
	count = min(smp_load_acquire(&sq->written) - sq->posted, budget);
	if (unlikely(count == budget))
		spx_ib_kick(qp);
	while (count--) {
		struct spx_ib_send *send = spx_ib_send_at(qp, sq->posted++);

		if (likely(!send->request.status))
			send->request.status = finish_send(qp, send);
		spx_ib_stream_note(&sq->stream, send);
		spx_qp_post(qp->transport, &send->request,
			    send->request.status ? NULL : &send->av);
	}
}
