// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/lib/commands/command.h"
#include "tools/lib/protocol.h"
#include "tools/lib/version.h"

#define POLL_MS		100	/* how late a client may notice Ctrl-C */
#define FOREVER		(-1)

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(REQUEST_FILES * sizeof(int))];
};

struct channel {
	int fd;
	bool closed;		/* nothing more is read */
	bool unheard;		/* nothing more can be sent, but a refusal may wait to be read */
	GError *fault;		/* the peer's, for which it was closed */
	GString *input;
	size_t scanned;		/* how much of @input has no newline */
	FILE *incoming[REQUEST_FILES];	/* for the request that is being read */

	/* The server's */
	bool interrupted;
	struct request request;
};

struct channel *channel_new(int fd)
{
	struct channel *channel = g_new0(struct channel, 1);

	channel->fd = fd;
	channel->input = g_string_new(NULL);
	return channel;
}

static void close_files(FILE **files)
{
	for (int i = 0; i < REQUEST_FILES; i++)
		g_clear_pointer(&files[i], fclose);
}

static void clear_request(struct request *request)
{
	g_clear_pointer(&request->words, g_strfreev);
	g_clear_pointer(&request->fabric, g_free);
	close_files(request->files);
}

void channel_free(struct channel *channel)
{
	clear_request(&channel->request);
	close_files(channel->incoming);
	g_string_free(channel->input, true);
	g_clear_error(&channel->fault);
	g_free(channel);
}

static bool await(struct channel *channel, short events, int timeout_ms)
{
	struct pollfd poller = { .fd = channel->fd, .events = events };

	return poll(&poller, 1, timeout_ms) > 0;
}

static ssize_t send_bytes(struct channel *channel, char *bytes, size_t length, FILE * const *files)
{
	struct iovec buffer = { bytes, length };
	struct msghdr header = { .msg_iov = &buffer, .msg_iovlen = 1 };
	union descriptor_space control = {
		.header = {
			.cmsg_level = SOL_SOCKET,
			.cmsg_type = SCM_RIGHTS,
		},
	};
	int fds[REQUEST_FILES], count = 0;

	for (; files && count < REQUEST_FILES && files[count]; count++)
		fds[count] = fileno(files[count]);
	if (count) {
		memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
		control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}
	return sendmsg(channel->fd, &header, MSG_NOSIGNAL);
}

static ssize_t receive_bytes(struct channel *channel, char *bytes, size_t size)
{
	struct iovec buffer = { bytes, size };
	union descriptor_space control;
	struct msghdr header = {
		.msg_iov = &buffer,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(REQUEST_FILES * sizeof(int)),
	};
	ssize_t length = recvmsg(channel->fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (length <= 0 || !CMSG_FIRSTHDR(&header) || control.header.cmsg_type != SCM_RIGHTS)
		return length;

	close_files(channel->incoming);
	for (size_t i = 0; CMSG_LEN(i * sizeof(int)) < control.header.cmsg_len; i++) {
		int fd;

		memcpy(&fd, CMSG_DATA(&control.header) + i * sizeof(fd), sizeof(fd));
		channel->incoming[i] = fdopen(fd, "w");
		if (!channel->incoming[i])
			close(fd);
	}
	return length;
}

/* @files may be NULL. */
static void send_all(struct channel *channel, char *bytes, FILE * const *files)
{
	size_t length = strlen(bytes);

	for (size_t done = 0; done < length && !channel->unheard;) {
		ssize_t sent = send_bytes(channel, bytes + done, length - done,
					  done ? NULL : files);

		if (sent >= 0)
			done += sent;
		else if (errno == EAGAIN)
			await(channel, POLLOUT, FOREVER);
		else if (errno != EINTR)
			channel->unheard = true;
	}
}

/* Takes over @message. */
static void send_with_files(struct channel *channel, json_t *message, FILE * const *files)
{
	g_autofree char *line = json_line(message);

	json_decref(message);
	send_all(channel, line, files);
}

static void send_message(struct channel *channel, json_t *message)
{
	send_with_files(channel, message, NULL);
}

/* JSON carries only UTF-8, and a user's words may be anything. */
static json_t *text_value(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_string(valid);
}

/* Closes the channel for a fault of the peer's. */
#define reject(channel, ...) \
	((channel)->closed = true, fail_code(&(channel)->fault, EPROTO, __VA_ARGS__))

/* False if nothing has come in time, or the channel has closed. */
static bool receive_more(struct channel *channel, int timeout_ms)
{
	char buffer[16384];
	ssize_t length;

	if (channel->closed || !await(channel, POLLIN, timeout_ms))
		return false;
	length = receive_bytes(channel, buffer, sizeof(buffer));
	if (length > 0)
		g_string_append_len(channel->input, buffer, length);
	else if (!length || (errno != EAGAIN && errno != EINTR))
		channel->closed = true;
	return !channel->closed;
}

static json_t *take_message(struct channel *channel, size_t limit)
{
	GString *input = channel->input;
	char *end = memchr(input->str + channel->scanned, '\n', input->len - channel->scanned);
	size_t length = end ? end - input->str : input->len;
	json_t *message;

	if (length > limit) {
		(void)reject(channel, "the command is longer than the limit of %s",
			     unit_format(SPX_UNIT_BYTES, limit).text);
		return NULL;
	}
	channel->scanned = end ? 0 : length;
	if (!end)
		return NULL;
	message = json_loadb(input->str, length, 0, NULL);
	g_string_erase(input, 0, length + 1);
	if (!message)
		(void)reject(channel, "the message is not JSON; use spx to talk to spxd");
	return message;
}

/* NULL if no whole message has come in time, or the channel has closed. */
static json_t *receive_message(struct channel *channel, int timeout_ms, size_t limit)
{
	while (!channel->closed) {
		json_t *message = take_message(channel, limit);

		if (message || !receive_more(channel, timeout_ms))
			return message;
	}
	return NULL;
}

/* The @size bytes that follow a message; or NULL, and the channel is closed. */
static char *receive_text(struct channel *channel, json_int_t size, size_t limit)
{
	GString *text = channel->input;

	if (size < 0 || size > limit) {
		(void)reject(channel, "the file is larger than the limit of %s",
			     unit_format(SPX_UNIT_BYTES, limit).text);
		return NULL;
	}
	while (text->len < size && !channel->closed)
		receive_more(channel, FOREVER);
	if (channel->closed)
		return NULL;
	if (!g_utf8_validate_len(text->str, size, NULL)) {
		(void)reject(channel, "the file is not UTF-8 text");
		return NULL;
	}
	channel->input = g_string_new_len(text->str + size, text->len - size);
	return g_string_free(g_string_truncate(text, size), false);
}

static void server_output(void *channel, const char *text)
{
	send_message(channel, json_pack("{so}", "output", text_value(text)));
}

static void server_progress(void *channel, const char *text)
{
	send_message(channel, json_pack("{so}", "progress", text_value(text)));
}

static void server_remark(void *channel, const char *text)
{
	send_message(channel, json_pack("{so}", "remark", text_value(text)));
}

/* During a command, a client has nothing else to say. */
static bool server_interrupted(void *data)
{
	struct channel *channel = data;
	g_autoptr(json_t) message = receive_message(channel, 0, MAX_REQUEST);

	channel->interrupted |= message || channel->closed || channel->unheard;
	return channel->interrupted;
}

/* The client's next message but for interrupts, or NULL if the channel has closed. */
static json_t *receive_past_interrupts(struct channel *channel)
{
	while (!channel->closed) {
		g_autoptr(json_t) message = receive_message(channel, FOREVER, MAX_REQUEST);

		if (json_object_get(message, "interrupt"))
			channel->interrupted = true;
		else if (message)
			return g_steal_pointer(&message);
	}
	return NULL;
}

static char *server_read(void *data, const char *path, size_t limit, GError **error)
{
	const char *why = "the client has not sent the file";
	g_autoptr(json_t) answer = NULL;
	struct channel *channel = data;
	char *text = NULL;
	json_int_t size;

	send_message(channel, json_pack("{so sI}", "read", text_value(path),
					"limit", (json_int_t)limit));
	answer = receive_past_interrupts(channel);
	if (!json_unpack(answer, "{sI}", "size", &size))
		text = receive_text(channel, size, limit);
	else
		json_unpack(answer, "{ss}", "error", &why);
	if (!text && channel->fault)
		g_propagate_error(error, g_steal_pointer(&channel->fault));
	else if (!text)
		g_set_error_literal(error, SPX_ERROR, EIO, why);
	return text;
}

const struct session_ops channel_session_ops = {
	.output = server_output,
	.progress = server_progress,
	.interrupted = server_interrupted,
	.read = server_read,
	.remark = server_remark,
};

static bool parse_request(json_t *message, struct request *request)
{
	const char *fabric = NULL;
	json_t *words;
	int kind, json;

	if (json_unpack(message, "{si so sb s?s}", "kind", &kind, "words", &words, "json", &json,
			"fabric", &fabric) || kind < 0 || kind > REQUEST_ABORT ||
	    !json_is_array(words))
		return false;

	request->kind = kind;
	request->json = json;
	request->fabric = g_strdup(fabric);
	request->words = g_new0(char *, json_array_size(words) + 1);
	for (size_t i = 0; i < json_array_size(words); i++) {
		request->words[i] = g_strdup(json_string_value(json_array_get(words, i)));
		if (!request->words[i])
			return false;
	}
	return true;
}

static bool accept_request(struct channel *channel, json_t *message)
{
	const char *version = json_string_value(json_object_get(message, "version"));

	for (int i = 0; i < REQUEST_FILES; i++)
		channel->request.files[i] = g_steal_pointer(&channel->incoming[i]);
	channel->interrupted = false;
	channel->closed = !version_check_client(version, &channel->fault);
	return !channel->closed && (parse_request(message, &channel->request) ||
				    reject(channel, "the message is not a request"));
}

const struct request *channel_read_request(struct channel *channel)
{
	g_autoptr(json_t) message = NULL;

	clear_request(&channel->request);
	message = receive_past_interrupts(channel);
	if (message && accept_request(channel, message))
		return &channel->request;
	if (channel->fault)
		channel_send_outcome(channel, OUTCOME_ERROR, channel->fault);
	return NULL;
}

void channel_send_outcome(struct channel *channel, enum outcome outcome, const GError *error)
{
	/* Whoever reads a pipe waits for its last writer to close it. */
	close_files(channel->request.files);
	send_message(channel, json_pack("{si so*}", "outcome", outcome,
					"error", error ? text_value(error->message) : NULL));
}

static void send_request(struct channel *channel, const struct request *request)
{
	json_t *words = json_array();

	for (char **word = request->words; word && *word; word++)
		json_array_append_new(words, text_value(*word));
	send_with_files(channel,
			json_pack("{ss si so so* sb}", "version", SPX_VERSION,
				  "kind", request->kind, "words", words,
				  "fabric", request->fabric ? text_value(request->fabric) : NULL,
				  "json", request->json), request->files);
}

static void send_text(struct channel *channel, const char *path, size_t limit,
		      const struct session_ops *ops, void *data)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = ops->read(data, path, limit, &error);

	if (!text) {
		send_message(channel, json_pack("{so}", "error", text_value(error->message)));
		return;
	}
	send_message(channel, json_pack("{sI}", "size", (json_int_t)strlen(text)));
	send_all(channel, text, NULL);
}

enum outcome channel_execute(struct channel *channel, const struct request *request,
			     const struct session_ops *ops, void *data, GError **error)
{
	bool interrupted = false;

	send_request(channel, request);
	for (;;) {
		g_autoptr(json_t) message = receive_message(channel, POLL_MS, G_MAXSIZE);
		const char *text = "spxd gave no reason";
		json_int_t limit;
		int outcome;

		if (!message && channel->closed)
			break;
		if (!interrupted && ops->interrupted(data)) {
			interrupted = true;
			send_message(channel, json_pack("{sb}", "interrupt", true));
		}
		if (!message)
			continue;

		if (!json_unpack(message, "{ss}", "output", &text)) {
			ops->output(data, text);
		} else if (!json_unpack(message, "{ss}", "progress", &text)) {
			ops->progress(data, text);
		} else if (!json_unpack(message, "{ss}", "remark", &text)) {
			ops->remark(data, text);
		} else if (!json_unpack(message, "{ss sI}", "read", &text, "limit", &limit)) {
			send_text(channel, text, limit, ops, data);
		} else if (!json_unpack(message, "{si s?s}", "outcome", &outcome, "error", &text)) {
			if (outcome == OUTCOME_OK || outcome == OUTCOME_FAILED)
				return outcome;
			g_set_error_literal(error, SPX_ERROR, EINVAL, text);
			return OUTCOME_ERROR;
		}
	}
	g_set_error(error, SPX_ERROR, ECONNRESET,
		    "spxd closed the connection; start it again, and it finds its fabrics");
	return OUTCOME_ERROR;
}
