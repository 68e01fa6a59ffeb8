// SPDX-License-Identifier: GPL-2.0
/*
 * Captures: the frames of a tapped port, kept until a netlink socket reads them.
 * So that none is lost, the clock waits for a reader that has fallen behind.
 */
#include <linux/kfifo.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "kernel/core/netlink.h"

#define SPX_MAX_CAPTURES	32	/* in one fabric */
#define SPX_CAPTURE_BYTES	SZ_4M
/* The clock stops between passes, and the other half has room for the longest pass. */
#define SPX_CAPTURE_FULL	(SPX_CAPTURE_BYTES / 2)
/* A reader that stays away for longer is not waited for. */
#define SPX_PATIENCE_NS		(2 * NSEC_PER_SEC)

struct spx_capture {
	struct sock *sk;
	struct spx_port *port;
	struct kfifo frames;		/* each a struct spx_captured, then its bytes */
	void *memory;
	u64 lost;
	u64 deadline;			/* for the reader, on the wall clock; 0 unless full */
};

struct spx_captured {
	u64 time;
	u32 length;
};

static void spx_captures_stall(struct spx_core *core)
{
	struct spx_capture *capture;
	unsigned long portid;

	core->stalled_until = 0;
	xa_for_each(&core->captures, portid, capture)
		core->stalled_until = max(core->stalled_until, capture->deadline);
}

static void spx_capture_set_deadline(struct spx_core *core, struct spx_capture *capture)
{
	bool full = kfifo_len(&capture->frames) >= SPX_CAPTURE_FULL;

	if (!full && !capture->deadline)
		return;

	capture->deadline = full ? ktime_get_ns() + SPX_PATIENCE_NS : 0;
	spx_captures_stall(core);
}

static void spx_captures_wake(struct spx_core *core)
{
	WRITE_ONCE(core->capture_news, core->capture_news + 1);
	wake_up_all(&core->capture_wait);
}

void spx_capture_frame(struct spx_core *core, struct spx_port *port, const u8 *bytes,
		       unsigned int length)
{
	struct spx_captured record = { .time = spx_engine_now(core->fabric), .length = length };
	struct spx_capture *capture;
	unsigned long portid;

	xa_for_each(&core->captures, portid, capture) {
		if (capture->port != port)
			continue;
		if (kfifo_avail(&capture->frames) < sizeof(record) + length) {
			capture->lost++;
			continue;
		}

		if (kfifo_is_empty(&capture->frames))
			spx_captures_wake(core);
		kfifo_in(&capture->frames, &record, sizeof(record));
		kfifo_in(&capture->frames, bytes, length);
		if (!capture->deadline)
			spx_capture_set_deadline(core, capture);
	}
}

static void spx_capture_free(struct spx_capture *capture)
{
	kvfree(capture->memory);
	kfree(capture);
}

static void spx_capture_end(struct spx_core *core, unsigned long portid)
{
	struct spx_capture *capture = xa_erase(&core->captures, portid), *other;
	bool shared = false;

	xa_for_each(&core->captures, portid, other)
		shared |= other->port == capture->port;
	spx_port_tap(capture->port, shared);

	core->capture_count--;
	spx_captures_stall(core);
	spx_captures_wake(core);
	sock_put(capture->sk);
	spx_capture_free(capture);
}

/* Those of one node, or all. Needs the lock. */
void spx_captures_end(struct spx_core *core, const struct spx_node *node)
{
	struct spx_capture *capture;
	unsigned long portid;

	xa_for_each(&core->captures, portid, capture)
		if (!node || spx_port_node(capture->port) == node)
			spx_capture_end(core, portid);
}

/* Needs the lock. Another socket may already have the port id of the one that closed. */
void spx_capture_end_orphan(struct spx_core *core, u32 portid)
{
	struct spx_capture *capture = xa_load(&core->captures, portid);

	if (capture && sock_flag(capture->sk, SOCK_DEAD))
		spx_capture_end(core, portid);
}

int spx_nl_capture_start(struct spx_nl_request *req)
{
	struct spx_port *port = spx_nl_port(req, SPX_A_NODE, SPX_A_PORT);
	u32 portid = NETLINK_CB(req->skb).portid;
	struct spx_core *core = req->core;
	struct spx_capture *capture;

	if (!port)
		return -ENOENT;
	if (xa_load(&core->captures, portid))
		return spx_explain(req->extack, -EBUSY,
				   "this socket has a capture in the fabric; open another socket");
	if (core->capture_count == SPX_MAX_CAPTURES)
		return spx_explain(req->extack, -ENOSPC,
				   "a fabric has at most " __stringify(SPX_MAX_CAPTURES)
				   " captures; end one");

	capture = kzalloc(sizeof(*capture), GFP_KERNEL);
	if (!capture)
		return -ENOMEM;

	capture->sk = NETLINK_CB(req->skb).sk;
	capture->port = port;
	capture->memory = kvmalloc(SPX_CAPTURE_BYTES, GFP_KERNEL);
	if (!capture->memory || kfifo_init(&capture->frames, capture->memory, SPX_CAPTURE_BYTES) ||
	    xa_insert(&core->captures, portid, capture, GFP_KERNEL)) {
		spx_capture_free(capture);
		return -ENOMEM;
	}

	sock_hold(capture->sk);
	core->capture_count++;
	spx_port_tap(port, true);
	return 0;
}

static struct spx_capture *spx_nl_capture(struct spx_nl_request *req)
{
	struct spx_capture *capture = xa_load(&req->core->captures, NETLINK_CB(req->skb).portid);

	if (capture && capture->sk == NETLINK_CB(req->skb).sk)
		return capture;

	NL_SET_ERR_MSG(req->extack, "this socket has no capture in the fabric; start one");
	return NULL;
}

int spx_nl_capture_stop(struct spx_nl_request *req)
{
	if (!spx_nl_capture(req))
		return -ENOENT;

	spx_capture_end(req->core, NETLINK_CB(req->skb).portid);
	return 0;
}

/* Moves the oldest frame to @skb, if there is one and it fits. */
static bool spx_capture_take(struct spx_capture *capture, struct sk_buff *skb)
{
	struct nlattr *nest, *bytes = NULL;
	struct spx_captured record;

	if (!kfifo_out_peek(&capture->frames, &record, sizeof(record)))
		return false;

	nest = nla_nest_start(skb, SPX_A_FRAME);
	if (!nest)
		return false;
	if (!spx_nl_put_u64(skb, SPX_FRAME_TIME, record.time))
		bytes = nla_reserve(skb, SPX_FRAME_BYTES, record.length);
	if (!bytes) {
		nla_nest_cancel(skb, nest);
		return false;
	}

	nla_nest_end(skb, nest);
	return kfifo_out(&capture->frames, &record, sizeof(record)) &&
	       kfifo_out(&capture->frames, nla_data(bytes), record.length);
}

static int spx_nl_put_frames(struct spx_nl_request *req, struct spx_capture *capture)
{
	if (spx_nl_put_u64(req->reply, SPX_A_TIME, spx_engine_now(req->core->fabric)) ||
	    spx_nl_put_u64(req->reply, SPX_A_LOST, capture->lost))
		return -EMSGSIZE;

	while (spx_capture_take(capture, req->reply))
		;
	spx_capture_set_deadline(req->core, capture);
	return 0;
}

int spx_nl_capture_read(struct spx_nl_request *req)
{
	struct spx_core *core = req->core;
	long left = spx_nl_wait_time(req);
	struct spx_capture *capture;
	unsigned long news;
	int err;

	for (;;) {
		err = spx_nl_lock(req);
		if (err)
			return err;

		capture = spx_nl_capture(req);
		if (!capture || !kfifo_is_empty(&capture->frames) || left <= 0)
			break;

		news = core->capture_news;
		spx_core_unlock(core);
		left = wait_event_interruptible_timeout(core->capture_wait,
							READ_ONCE(core->capture_news) != news,
							left);
	}

	err = capture ? spx_nl_put_frames(req, capture) : -ENOENT;
	spx_core_unlock(core);
	return err;
}
