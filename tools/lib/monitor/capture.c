// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/monitor/capture.h"
#include "tools/lib/monitor/libpcap.h"

#define POLL_US		(50 * G_TIME_SPAN_MILLISECOND)

struct capture {
	struct frame_sink sink;
	struct libpcap pcap;
	void *tap;
	struct value_text node;
	struct value_text port;
	char *path;
	bool json;
	u64 limit;

	/* The sink's thread shares these. */
	GMutex lock;
	FILE *file;
	pcap_dumper_t *dumper;	/* owns @file; NULL until something is written */
	u64 frames;
	int write_errno;
	int ended;		/* atomic, since a slow reader of the file keeps the lock held */
};

static void note_write_error(struct capture *capture)
{
	capture->write_errno = capture->write_errno ?: errno ?: EIO;
	g_atomic_int_set(&capture->ended, true);
}

/* A file keeps its old contents until the capture has really started. */
static bool begin_file(struct capture *capture)
{
	pcap_t *pcap;

	if (capture->dumper || capture->write_errno)
		return !capture->write_errno;

	if (!command_empty_file(capture->file, capture->path)) {
		note_write_error(capture);
		return false;
	}
	pcap = capture->pcap.open_dead_with_tstamp_precision(DLT_EN10MB, SPX_MAX_FRAME,
							     PCAP_TSTAMP_PRECISION_NANO);
	if (pcap) {
		capture->dumper = capture->pcap.dump_fopen(pcap, capture->file);
		capture->pcap.close(pcap);
	}
	if (!capture->dumper)
		note_write_error(capture);
	return capture->dumper;
}

static bool write_frame(struct frame_sink *sink, u64 time, const u8 *bytes, u32 length)
{
	struct capture *capture = container_of(sink, struct capture, sink);
	/* At this precision, tv_usec holds nanoseconds. */
	struct pcap_pkthdr header = {
		.ts = { .tv_sec = time / SPX_SEC, .tv_usec = time % SPX_SEC / SPX_NS },
		.caplen = length,
		.len = length,
	};

	g_mutex_lock(&capture->lock);
	if (begin_file(capture)) {
		capture->pcap.dump((u_char *)capture->dumper, &header, bytes);
		if (ferror(capture->file))
			note_write_error(capture);
		else if (++capture->frames == capture->limit)
			g_atomic_int_set(&capture->ended, true);
	}
	g_mutex_unlock(&capture->lock);
	return !g_atomic_int_get(&capture->ended);
}

static void flush(struct frame_sink *sink, bool ended)
{
	struct capture *capture = container_of(sink, struct capture, sink);

	g_mutex_lock(&capture->lock);
	if (begin_file(capture) && capture->pcap.dump_flush(capture->dumper))
		note_write_error(capture);
	g_mutex_unlock(&capture->lock);
	if (ended)
		g_atomic_int_set(&capture->ended, true);
}

static void capture_free(struct capture *capture)
{
	if (capture->dumper)
		capture->pcap.dump_close(capture->dumper);
	else
		fclose(capture->file);
	g_mutex_clear(&capture->lock);
	g_free(capture->path);
	g_free(capture);
}

static void report(struct fabric *fabric, const struct capture *capture, u64 lost)
{
	struct command cmd = { .session = fabric->session };
	GString *text;

	if (capture->json) {
		command_print_json(&cmd, json_pack("{ss ss sI sI}", "node", capture->node.text,
						   "port", capture->port.text,
						   "frames", (json_int_t)capture->frames,
						   "lost", (json_int_t)lost));
		return;
	}
	text = g_string_new(NULL);
	g_string_printf(text, "capture %s:%s: %llu frame%s written, %llu lost\n",
			capture->node.text, capture->port.text, capture->frames,
			capture->frames == 1 ? "" : "s", lost);
	command_print(&cmd, text);
}

static bool end_capture(struct fabric *fabric, struct capture *capture, GError **error)
{
	int err;
	u64 lost;

	session_step_aside(fabric->session);
	lost = fabric->be->ops->capture_stop(fabric->be, capture->tap);
	flush(&capture->sink, true);
	session_step_in(fabric->session);

	/* A reader such as `head` may leave when it has seen enough. */
	err = capture->write_errno == EPIPE ? 0 : capture->write_errno;
	if (err)
		g_set_error(error, SPX_ERROR, err, "cannot write %s: %s", capture->path,
			    g_strerror(err));
	else
		report(fabric, capture, lost);
	capture_free(capture);
	return !err;
}

bool captures_end(struct fabric *fabric, GError **error)
{
	bool ok = true;

	while (!g_queue_is_empty(&fabric->captures))
		ok &= end_capture(fabric, g_queue_pop_head(&fabric->captures), ok ? error : NULL);
	return ok;
}

static struct capture *capture_new(struct command *cmd, struct place place, const char *path,
				   GError **error)
{
	const struct node *node = fabric_node(cmd->fabric, place.node);
	FILE *file = command_take_file(cmd, path, error);
	struct capture *capture;

	if (!file)
		return NULL;

	capture = g_new0(struct capture, 1);
	capture->sink = (struct frame_sink){ .frame = write_frame, .idle = flush };
	capture->node = place_name(cmd->fabric, (struct place){ place.node, NO_INDEX });
	capture->port = port_name(node, place.port);
	capture->path = g_strdup(path);
	capture->json = cmd->json;
	capture->file = file;
	g_mutex_init(&capture->lock);
	return capture;
}

static void await_end(struct session *session, struct capture *capture)
{
	session_progress(session, "capturing; Ctrl-C ends it");
	session_step_aside(session);
	while (!g_atomic_int_get(&capture->ended) && !session_interrupted(session))
		g_usleep(POLL_US);
	session_step_in(session);
	session_progress(session, "");
}

static bool do_capture(struct command *cmd, GError **error)
{
	const char *port = args_need(&cmd->args, "a NODE:PORT", error);
	const char *path = port ? args_need(&cmd->args, "the file", error) : NULL;
	u64 limit = 0;
	const struct keyword keywords[] = { KEYWORD_COUNT("count", 1, G_MAXINT64, &limit), {} };
	struct fabric *fabric = cmd->fabric;
	struct capture *capture;
	struct place place;

	if (!path || !args_parse(&cmd->args, keywords, error) ||
	    !place_parse(fabric, port, PLACE_NODE | PLACE_PORT, &place, error))
		return false;

	capture = capture_new(cmd, place, path, error);
	if (!capture)
		return false;
	capture->limit = limit;
	if (!libpcap_load(&capture->pcap, error) ||
	    !fabric_call(fabric, capture_start, place.node, place.port, &capture->sink,
			 &capture->tap, error)) {
		capture_free(capture);
		return false;
	}
	g_queue_push_tail(&fabric->captures, capture);

	/* The end of the command, or of its file, ends the capture. */
	if (!cmd->in_file)
		await_end(cmd->session, capture);
	return true;
}

const struct command_info cmd_capture = {
	.name = "capture",
	.usage = "NODE:PORT FILE [count N]",
	.help = "Write a port's frames, both ways, to a pcap file (- is standard output), stamped\n"
		"with fabric time. It ends at N frames or on Ctrl-C. In a fabric file it records\n"
		"the commands that follow.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_capture,
};
