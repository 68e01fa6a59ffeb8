// SPDX-License-Identifier: GPL-2.0
/*
 * A program's system call after it has posted sends.
 *
 * A program that waits for each message is served best by running the engine in that call.
 * One that streams small messages would then pay a whole round trip for each. Its requests
 * go to the engine's thread instead, on another CPU, where they share the engine's steps.
 */
#include "kernel/nic/qp.h"

/* More than one exchange of a protocol is likely to post. */
#define STREAM_DOORBELLS	8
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
	return was_empty && READ_ONCE(qp->sq.stream.awaited);
}

static bool hand_over(struct spx_ib_qp *qp, bool was_empty)
{
	struct spx_ib_stream *stream = &qp->sq.stream;
	u32 doorbells = READ_ONCE(stream->doorbells) + 1;

	if (may_have_waited(qp, was_empty) || !READ_ONCE(stream->light))
		doorbells = 0;
	WRITE_ONCE(stream->doorbells, doorbells);
	return doorbells > STREAM_DOORBELLS &&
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
