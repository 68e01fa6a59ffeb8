// SPDX-License-Identifier: GPL-2.0
/* `capture`: a port's frames, written to a pcap file that the client has opened. */
#include "tools/lib/fabric/places.h"
#include "tools/lib/monitor/libpcap.h"
#include "tools/lib/monitor/observation.h"

struct capture {
	struct observation observation;
	struct frame_sink sink;
	struct libpcap pcap;
	void *tap;
	struct value_text node;
	struct value_text port;
	char *path;
	u64 limit;

	/* The sink's thread shares these. */
	GMutex lock;
	FILE *file;
	pcap_dumper_t *dumper;	/* owns @file; NULL until something is written */
	u64 frames;
	int write_errno;
};

/* Atomic, since a slow reader of the file keeps the lock held. */
static void mark_ended(struct capture *capture)
{
	g_atomic_int_set(&capture->observation.sink.ended, true);
}

static void note_write_error(struct capture *capture)
{
	capture->write_errno = capture->write_errno ?: errno ?: EIO;
	mark_ended(capture);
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
			mark_ended(capture);
	}
	g_mutex_unlock(&capture->lock);
	return !g_atomic_int_get(&capture->observation.sink.ended);
}

static void flush(struct frame_sink *sink, bool ended)
{
	struct capture *capture = container_of(sink, struct capture, sink);

	g_mutex_lock(&capture->lock);
	if (begin_file(capture) && capture->pcap.dump_flush(capture->dumper))
		note_write_error(capture);
	g_mutex_unlock(&capture->lock);
	if (ended)
		mark_ended(capture);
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

static void report(struct capture *capture, u64 lost)
{
	struct command *cmd = &capture->observation.cmd;

	if (cmd->json)
		command_print_json(cmd, json_pack("{ss ss sI sI}", "node", capture->node.text,
						  "port", capture->port.text,
						  "frames", (json_int_t)capture->frames,
						  "lost", (json_int_t)lost));
	else
		command_printf(cmd, "capture %s:%s: %llu frame%s written, %llu lost\n",
			       capture->node.text, capture->port.text, capture->frames,
			       capture->frames == 1 ? "" : "s", lost);
}

static bool end_capture(struct observation *observation, GError **error)
{
	struct capture *capture = container_of(observation, struct capture, observation);
	struct command *cmd = &observation->cmd;
	bool ok;
	u64 lost;

	session_step_aside(cmd->session);
	lost = cmd->be->ops->capture_stop(cmd->be, capture->tap);
	flush(&capture->sink, true);
	session_step_in(cmd->session);

	ok = observation_check_written(capture->path, capture->write_errno, error);
	if (ok)
		report(capture, lost);
	capture_free(capture);
	return ok;
}

static const struct observation_ops capture_ops = {
	.progress = "capturing; Ctrl-C ends it",
	.ends_first = true,
	.end = end_capture,
};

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
	capture->file = file;
	g_mutex_init(&capture->lock);
	return capture;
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
	return observation_run(&capture->observation, &capture_ops, cmd, error);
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
