// SPDX-License-Identifier: GPL-2.0
#include "daemon/message.h"
#include "daemon/tap.h"

#define READ_WAIT_MS	100	/* how late the thread may notice that it is to stop */

struct tap {
	struct backend *be;	/* its own, since a capture belongs to a socket */
	char *fabric;
	struct frame_sink *sink;
	GThread *thread;
	int stopping;		/* atomic */

	bool wanted;
	u64 lost;
	/* Of the last reply */
	u64 now;
	u64 last_time;
	u32 frames;
};

static void read_frame(struct tap *tap, const struct nlattr *nest)
{
	const struct nlattr *attr, *bytes = NULL;

	mnl_attr_for_each_nested(attr, nest) {
		if (mnl_attr_get_type(attr) == SPX_FRAME_TIME)
			tap->last_time = mnl_attr_get_u64(attr);
		else if (mnl_attr_get_type(attr) == SPX_FRAME_BYTES)
			bytes = attr;
	}
	tap->frames++;
	if (bytes && tap->wanted)
		tap->wanted = tap->sink->frame(tap->sink, tap->last_time,
					       mnl_attr_get_payload(bytes),
					       mnl_attr_get_payload_len(bytes));
}

static void read_reply(const struct nlmsghdr *reply, void *data)
{
	const struct nlattr *attr;
	struct tap *tap = data;

	tap->now = message_u64(reply, SPX_A_TIME);
	tap->lost = message_u64(reply, SPX_A_LOST);
	message_for_each(attr, reply) {
		if (mnl_attr_get_type(attr) == SPX_A_FRAME)
			read_frame(tap, attr);
	}
}

/* False when the sink has had enough, or the fabric is gone. */
static bool fetch(struct tap *tap, u32 wait_ms)
{
	tap->frames = 0;
	mnl_attr_put_u32(message_new(tap->be, SPX_CMD_CAPTURE_READ, tap->fabric), SPX_A_WAIT_MS,
			 wait_ms);
	return message_send(tap->be, read_reply, tap, NULL) && tap->wanted;
}

/* Takes what the kernel has now, however fast more may come. */
static void drain(struct tap *tap)
{
	bool more = fetch(tap, 0);
	u64 end = tap->now;

	while (more && tap->frames && !spx_before(end, tap->last_time))
		more = fetch(tap, 0);
}

static void *pump(void *data)
{
	struct tap *tap = data;
	bool more = true;

	while (more && !g_atomic_int_get(&tap->stopping)) {
		if (!tap->frames)
			tap->sink->idle(tap->sink, false);
		more = fetch(tap, tap->frames ? 0 : READ_WAIT_MS);
	}
	if (more)
		drain(tap);

	/* At once, since a capture that fills up slows the fabric. */
	message_new(tap->be, SPX_CMD_CAPTURE_STOP, tap->fabric);
	message_send(tap->be, NULL, NULL, NULL);
	tap->sink->idle(tap->sink, true);
	return NULL;
}

static void tap_free(struct tap *tap)
{
	family_backend_free(tap->be);
	g_free(tap->fabric);
	g_free(tap);
}

bool tap_start(struct backend *be, const char *fabric, u32 node, u32 port, struct frame_sink *sink,
	       void **handle, GError **error)
{
	struct tap *tap = g_new0(struct tap, 1);

	tap->be = family_backend_new(be->ops);
	tap->fabric = g_strdup(fabric);
	tap->sink = sink;
	tap->wanted = true;

	message_new_at(tap->be, SPX_CMD_CAPTURE_START, fabric, node, port);
	if (message_send(tap->be, NULL, NULL, error))
		tap->thread = g_thread_try_new("capture", pump, tap, error);
	if (!tap->thread)
		g_clear_pointer(&tap, tap_free);
	*handle = tap;
	return tap;
}

u64 tap_stop(struct backend *be, void *handle)
{
	struct tap *tap = handle;
	u64 lost;

	g_atomic_int_set(&tap->stopping, true);
	g_thread_join(tap->thread);
	lost = tap->lost;
	tap_free(tap);
	return lost;
}
