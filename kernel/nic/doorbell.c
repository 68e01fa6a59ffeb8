// SPDX-License-Identifier: GPL-2.0
/*
 * A program's system call after it has posted sends.
 *
 * A program that waits for each message is served best by running the engine in that call.
 * One that streams small WRITEs would then pay a whole round trip for each. Its requests
 * go to the engine's thread instead, on another CPU, where they share the engine's steps.
 */
#include "kernel/nic/qp.h"

/* A doorbell scores 1, or loses this much if the program may have waited before it. */
#define STREAM_SCORE		8U
/* A stream outlasts one such doorbell, as when its program collects completions. */
#define MAX_SCORE		(2 * STREAM_SCORE + 1)
/*
 * The thread wakes on its last CPU, and the scheduler moves the program away only if it
 * finds both there. So now and then the thread gets a doorbell all the same.
 */
#define DOORBELLS_PER_NUDGE	8

/* Whether the program may have waited for something since its last doorbell. */
static bool may_have_waited(struct spx_ib_qp *qp, bool was_empty)
{
	u32 messages = READ_ONCE(qp->dev->messages);

	if (messages != READ_ONCE(qp->sq.stream.messages)) {
		WRITE_ONCE(qp->sq.stream.messages, messages);
		return true;
	}
	return was_empty && READ_ONCE(qp->sq.stream.signaled);
}

/* The new request is still unread, so whatever ends a stream is handed over with it. */
static bool hand_over(struct spx_ib_qp *qp, bool was_empty)
{
	struct spx_ib_stream *stream = &qp->sq.stream;
	u32 doorbells = READ_ONCE(stream->doorbells) + 1, score = READ_ONCE(stream->score);

	if (may_have_waited(qp, was_empty) || !READ_ONCE(stream->light))
		score -= min(score, STREAM_SCORE);
	else
		score = min(score + 1, MAX_SCORE);
	WRITE_ONCE(stream->score, score);
	WRITE_ONCE(stream->doorbells, doorbells);
	return score > STREAM_SCORE &&
	       spx_work_hand_over(qp->dev->core, &qp->work, doorbells % DOORBELLS_PER_NUDGE == 0);
}

int spx_ib_doorbell(struct spx_ib_qp *qp)
{
	bool was_empty = READ_ONCE(qp->sq.posted) == READ_ONCE(qp->sq.completed);
	struct spx_core *core = qp->dev->core;

	if (likely(spx_ib_takes_sends(qp))) {
		if (!hand_over(qp, was_empty))
			spx_work_doorbell(core, &qp->work, was_empty);
		return 0;
	}

	/* The provider has already added the requests that we refuse. */
	spx_core_lock(core);
	if (!spx_ib_takes_sends(qp))
		spx_ib_sq_reset(&qp->sq);
	spx_core_unlock(core);
	return -EINVAL;
}
