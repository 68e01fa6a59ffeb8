// SPDX-License-Identifier: GPL-2.0
/* Both ends of spxd's socket, with a peer that breaks the rules. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/lib/base/rate.h"
#include "tools/lib/protocol.h"
#include "tools/lib/version.h"

#undef fail	/* cmocka has its own */
#include <cmocka.h>

#define REQUEST(version) \
	"{\"version\": \"" version "\", \"kind\": 0, \"json\": false, \"words\": [\"file\"]}\n"
#define FILE_LIMIT	100000

static int client, server;
static GThread *thread;

/* Each command reads a file, and prints it. */
static void *serve(void *data)
{
	struct channel *channel = channel_new(server);

	while (channel_read_request(channel)) {
		g_autoptr(GError) error = NULL;
		g_autofree char *text = channel_session_ops.read(channel, "f", FILE_LIMIT, &error);

		if (text)
			channel_session_ops.output(channel, text);
		channel_send_outcome(channel, text ? OUTCOME_OK : OUTCOME_ERROR, error);
	}
	channel_free(channel);
	close(server);
	return NULL;
}

static void connect_ends(void)
{
	int ends[2];

	assert_return_code(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), errno);
	client = ends[0];
	server = ends[1];
	thread = g_thread_new("server", serve, NULL);
}

static void disconnect(void)
{
	close(client);
	g_thread_join(thread);
}

/* The server says @why and hangs up, without waiting for more. */
static void assert_rejected(const char *bytes, const char *why)
{
	char answer[1024] = "";

	connect_ends();
	assert_int_equal(write(client, bytes, strlen(bytes)), strlen(bytes));
	assert_true(recv(client, answer, sizeof(answer) - 1, MSG_WAITALL) > 0);
	if (!strstr(answer, why))
		fail_msg("expected '%s' in: %s", why, answer);
	disconnect();
}

static void server__names_both_versions(void **state)
{
	assert_rejected(REQUEST("0.0.7"), "spx is version 0.0.7, but spxd is " SPX_VERSION);
	assert_rejected("{\"version\": \"99.0\", \"new\": 1}\n", "spx is version 99.0, but");
	assert_rejected("{}\n", "spx is version unknown");
}

static void server__refuses_nonsense(void **state)
{
	assert_rejected("GET / HTTP/1.0\n", "not JSON");
	assert_rejected("{\"version\": \"" SPX_VERSION "\"}\n", "not a request");
}

static void server__checks_a_file_before_it_comes(void **state)
{
	assert_rejected(REQUEST(SPX_VERSION) "{\"size\": 100001}\n", "limit of 100000");
	assert_rejected(REQUEST(SPX_VERSION) "{\"size\": -1}\n", "limit of 100000");
	assert_rejected(REQUEST(SPX_VERSION) "{\"size\": 1}\n\xff", "not UTF-8");
}

static char *give_file(void *file, const char *path, size_t limit, GError **error)
{
	return g_strdup(file);
}

static void expect_file(void *file, const char *text)
{
	assert_string_equal(text, file);
}

static bool never(void *data)
{
	return false;
}

static enum outcome execute(struct channel *channel, char *word, char *file, GError **error)
{
	static const struct session_ops ops = {
		.output = expect_file,
		.interrupted = never,
		.read = give_file,
	};
	struct request request = { .words = (char *[]){ word, NULL } };

	return channel_execute(channel, &request, &ops, file, error);
}

/* The refusal comes while the client is still sending. */
static void client__passes_files_and_hears_a_refusal(void **state)
{
	g_autofree char *word = g_strnfill(2 * MAX_REQUEST, 'w');
	g_autofree char *file = g_strnfill(FILE_LIMIT, '\n');
	g_autoptr(GError) error = NULL;
	struct channel *channel;

	connect_ends();
	channel = channel_new(client);
	assert_int_equal(execute(channel, "file", file, &error), OUTCOME_OK);
	assert_int_equal(execute(channel, "file", "", &error), OUTCOME_OK);
	assert_int_equal(execute(channel, word, "", &error), OUTCOME_ERROR);
	assert_string_equal(error->message, "the command is longer than the limit of 4M");
	channel_free(channel);
	disconnect();
}

static unsigned int count_allowed(struct rate *rate, gint64 from, gint64 step)
{
	unsigned int count = 0;

	for (int i = 0; i < 1000; i++)
		count += rate_allows(rate, from + i * step);
	return count;
}

static void rate__allows_a_burst_and_then_its_pace(void **state)
{
	struct rate rate = { .per_second = 100, .burst = 200 };

	assert_int_equal(count_allowed(&rate, 0, 0), 200);
	assert_int_equal(count_allowed(&rate, 1000, 1000), 100);
	assert_int_equal(count_allowed(&rate, G_TIME_SPAN_HOUR, 0), 200);
	assert_int_equal(count_allowed(&rate, G_TIME_SPAN_DAY, 10000), 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(server__names_both_versions),
		cmocka_unit_test(server__refuses_nonsense),
		cmocka_unit_test(server__checks_a_file_before_it_comes),
		cmocka_unit_test(client__passes_files_and_hears_a_refusal),
		cmocka_unit_test(rate__allows_a_burst_and_then_its_pace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
