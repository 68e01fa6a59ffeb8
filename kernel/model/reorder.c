// SPDX-License-Identifier: GPL-2.0
/*
 * Sprayed packets overtake each other, so a gap is a loss only when it lasts.
 * The receiver keeps what came early, and names the gaps that outlive a wait.
 */
#include "kernel/model/qp.h"

#define MIN_RING	64
/* Then the sender is gone, or will have to send it all again. */
#define MAX_SILENCES	6

static struct spx_packet **place_of(const struct spx_reorder *reorder, u32 psn)
{
	return &reorder->ring[psn & (reorder->size - 1)];
}

bool spx_reorder_grow(struct spx_qp *qp, struct spx_reorder *reorder, u32 ahead)
{
	const struct spx_fabric_ops *ops = spx_qp_fabric(qp)->ops;
	u32 size = spx_max(MIN_RING, 2UL << spx_highest_bit(ahead));
	long more = size - reorder->size;
	struct spx_packet **ring;

	if (!spx_qp_keep(qp, more))
		return false;
	ring = ops->alloc(size * sizeof(struct spx_packet *));
	if (!ring) {
		spx_qp_keep(qp, -more);
		return false;
	}
	for (u32 i = 0; i < reorder->size; i++)
		if (reorder->ring[i])
			ring[reorder->ring[i]->psn & (size - 1)] = reorder->ring[i];
	ops->free(reorder->ring);
	reorder->ring = ring;
	reorder->size = size;
	return true;
}

static void free_ring(struct spx_qp *qp, struct spx_reorder *reorder)
{
	spx_qp_keep(qp, -(long)reorder->size);
	spx_qp_fabric(qp)->ops->free(reorder->ring);
	reorder->ring = NULL;
	reorder->size = 0;
}

bool spx_reorder_hold(struct spx_qp *qp, struct spx_reorder *reorder, struct spx_packet *packet)
{
	u32 psn = packet->psn;

	reorder->silences = 0;
	if (unlikely(*place_of(reorder, psn))) {
		spx_packet_free(spx_qp_fabric(qp), packet);
		return false;
	}
	*place_of(reorder, psn) = packet;
	if (!reorder->held++ || spx_psn_before(reorder->edge, psn + 1))
		reorder->edge = psn + 1;
	return true;
}

/* Paths differ more the longer their queues are, so the wait grows with the delay. */
static u64 deadline(const struct spx_qp *qp, const struct spx_reorder *reorder)
{
	u64 wait = qp->nic->node.params[SPX_PARAM_REORDER_WAIT] +
		   2 * spx_min(reorder->latency, 10 * SPX_SEC);

	return reorder->since + (wait << reorder->silences);
}

void spx_reorder_watch(struct spx_qp *qp, struct spx_reorder *reorder)
{
	if (likely(spx_timer_pending(&reorder->timer)) || !reorder->held)
		return;
	reorder->since = spx_qp_wheel(qp)->now;
	reorder->overdue = reorder->edge;
	spx_timer_start(spx_qp_wheel(qp), &reorder->timer, deadline(qp, reorder));
}

static void list_gaps(struct spx_qp *qp, const struct spx_reorder *reorder, u32 psn,
		      struct spx_fifo *naks)
{
	u64 room = SPX_MAX_NAKS + spx_long_haul_bytes(&qp->nic->node) / spx_qp_mtu(qp) / 64;
	struct spx_packet *nak = NULL;

	for (; spx_psn_before(psn, reorder->overdue); psn++) {
		const struct spx_packet *held = *place_of(reorder, psn);

		if (held) {
			if (held->kind == SPX_PACKET_REQUEST && held->op == SPX_OP_READ)
				psn += spx_qp_packets(qp, held->data.message_length) - 1;
			continue;
		}
		if (!nak || psn - nak->psn >= 64) {
			if (!room--)
				return;
			nak = spx_qp_reply(qp, SPX_PACKET_GAP_NAK, SPX_GAP_NAK_FRAME);
			if (!nak)
				return;
			nak->psn = psn;
			nak->reply.missing = 0;
			spx_fifo_push(naks, nak);
		}
		nak->reply.missing |= BIT_ULL(psn - nak->psn);
	}
}

void spx_reorder_report(struct spx_qp *qp, struct spx_reorder *reorder, u32 expected,
			struct spx_fifo *naks)
{
	struct spx_wheel *wheel = spx_qp_wheel(qp);

	if (reorder->held && spx_psn_before(expected, reorder->overdue)) {
		if (spx_before(wheel->now, deadline(qp, reorder))) {
			spx_timer_start(wheel, &reorder->timer, deadline(qp, reorder));
			return;
		}
		if (reorder->silences++ == MAX_SILENCES) {
			spx_reorder_clear(qp, reorder);
			return;
		}
		list_gaps(qp, reorder, expected, naks);
	}
	/* An idle QP must not sit on a budget that its owner's others need. */
	if (!reorder->held && qp->ops->keep)
		free_ring(qp, reorder);
	reorder->latency -= reorder->latency / 4;
	spx_reorder_watch(qp, reorder);
}

void spx_reorder_clear(struct spx_qp *qp, struct spx_reorder *reorder)
{
	struct spx_fabric *fabric = spx_qp_fabric(qp);

	for (u32 i = 0; reorder->held; i++) {
		struct spx_packet *packet = spx_reorder_take(reorder, i);

		if (packet)
			spx_packet_free(fabric, packet);
	}
	spx_timer_stop(&fabric->wheel, &reorder->timer);
	free_ring(qp, reorder);
	reorder->silences = 0;
	reorder->latency = 0;
}
