// SPDX-License-Identifier: GPL-2.0
/*
 * All that a client sends to spxd, here over a socket pair and with a simulator behind it.
 * "$V" stands for the version. The input's length chooses the descriptors that come with it.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "selftests/fuzz/session_lib.h"
#include "tools/lib/protocol.h"
#include "tools/lib/version.h"

#define MOST_DESCRIPTORS	(REQUEST_FILES + 1)

static int client, server;

static void drain(void)
{
	static char buffer[65536];

	while (recv(client, buffer, sizeof(buffer), MSG_DONTWAIT) > 0)
		continue;
}

/* Nobody reads meanwhile, so it must fit the socket. */
static void output(void *channel, const char *text)
{
	g_autofree char *start = g_strndup(text, 1024);

	channel_session_ops.output(channel, start);
	drain();
}

/* The whole input waits in the socket, and would be taken for interrupts at once. */
static bool interrupted(void *channel)
{
	if (!user_interrupted(NULL))
		return false;
	channel_session_ops.interrupted(channel);
	return true;
}

static void send_input(const GString *input, unsigned int descriptors)
{
	char control[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))] __attribute__((aligned(8))) = {};
	struct iovec buffer = { input->str, input->len };
	struct msghdr header = {
		.msg_iov = &buffer,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = CMSG_SPACE(descriptors * sizeof(int)),
	};
	struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
	static FILE *file;

	file = file ?: memory_file("", 0);
	*rights = (struct cmsghdr){ CMSG_LEN(descriptors * sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	for (unsigned int i = 0; i < descriptors; i++)
		memcpy(CMSG_DATA(rights) + i * sizeof(int), &(int){ fileno(file) }, sizeof(int));
	g_assert(sendmsg(client, &header, 0) == input->len);
	shutdown(client, SHUT_WR);
}

static void serve(void)
{
	struct channel *channel = channel_new(server);
	struct session_ops ops = channel_session_ops;
	const struct request *request;
	struct user user;

	ops.output = output;
	ops.interrupted = interrupted;
	user_start(&user, &ops, channel);
	while ((request = channel_read_request(channel))) {
		g_autoptr(GError) error = NULL;
		enum outcome outcome = user_execute(&user, request, &error);

		channel_send_outcome(channel, outcome, error);
		drain();
	}
	user_stop(&user);
	channel_free(channel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) input = g_string_new_len((const char *)data, size);
	int ends[2];

	g_string_replace(input, "$V", SPX_VERSION, 0);
	g_assert(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	client = ends[0];
	server = ends[1];
	/* Descriptors that leak would push it up. */
	g_assert(server < 32);
	send_input(input, size % (MOST_DESCRIPTORS + 1));
	serve();
	close(client);
	close(server);
	return 0;
}
