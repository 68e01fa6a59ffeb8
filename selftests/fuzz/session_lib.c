// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "selftests/fuzz/session_lib.h"
#include "tools/lib/sim/sim.h"
#include "tools/lib/sim/telemetry.h"

#define EVENTS_PER_WAIT		25
#define WAITS_PER_REQUEST	12
#define RUN_FABRIC		"fabric add lab clos leaves 2 spines 2 hosts 2"

static const struct {
	const char *path;
	const char *text;
} small_files[] = {
	{ "topology", "3 1 2\n2\n0 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n" },
	{ "flows", "2\n0 1 3 100 2000 0\n1 0 3 100 9000 0.000001\n" },
	{ "sizes", "0 0\n1000 0.5\n9000 1\n" },
};

static const struct backend_ops *sim_ops;
static unsigned int waits;

/* By events and not by wall time, so that an input always does the same. */
static bool wait_briefly(struct backend *be, const char *name, u32 wait_ms,
			 struct spx_status_report *status, GError **error)
{
	struct sim_fabric *fabric = sim_fabric(be, name);

	waits++;
	sim_ops->wait(be, name, 0, status, error);
	if (fabric->holding && !status->held)
		spx_engine_run(fabric->model, status->now + SPX_MAX_TIME, EVENTS_PER_WAIT);
	sim_watches_drain(&fabric->watches);
	return sim_ops->wait(be, name, 0, status, error);
}

/* In place of GLib's, for the commands that only Ctrl-C ends */
void g_usleep(gulong microseconds)
{
	waits++;
}

bool user_interrupted(void *data)
{
	return waits >= WAITS_PER_REQUEST;
}

static void check_text(void *data, const char *text)
{
	g_assert(g_utf8_validate(text, -1, NULL));
}

static void keep_saved(void *data, const char *text)
{
	struct user *user = data;

	check_text(data, text);
	g_assert(g_str_has_suffix(text, "\n"));
	if (!g_str_has_prefix(text, "format "))
		return;
	g_free(user->saved);
	user->saved = g_strdup(text);
}

/* Remarks and errors quote their input, cut anywhere. spxd mends them as it sends them. */
static void ignore(void *data, const char *text)
{
}

static char *read_file(void *data, const char *path, size_t limit, GError **error)
{
	const struct user *user = data;

	if (user->file)
		return g_strdup(user->file);
	for (size_t i = 0; i < ARRAY_SIZE(small_files); i++)
		if (!strcmp(path, small_files[i].path))
			return g_strdup(small_files[i].text);
	g_set_error(error, SPX_ERROR, ENOENT, "there is no such file");
	return NULL;
}

const struct session_ops user_ops = {
	.output = keep_saved,
	.progress = check_text,
	.interrupted = user_interrupted,
	.read = read_file,
	.remark = ignore,
};

void user_start(struct user *user, const struct session_ops *ops, void *data)
{
	static struct backend_ops bounded;

	*user = (struct user){ .be = sim_backend_new() };
	sim_ops = user->be->ops;
	bounded = *sim_ops;
	bounded.wait = wait_briefly;
	user->be->ops = &bounded;
	user->session = session_new(user->be, ops, data);
}

void user_stop(struct user *user)
{
	session_free(user->session);
	user->be->ops->free(user->be);
	g_free(user->file);
	g_free(user->saved);
	*user = (struct user){};
}

FILE *memory_file(const void *data, size_t size)
{
	FILE *file = fdopen(memfd_create("fuzz", MFD_CLOEXEC), "w");

	g_assert(file && fwrite(data, 1, size, file) == size && !fflush(file));
	return file;
}

enum outcome user_execute(struct user *user, const struct request *request, GError **error)
{
	struct request with_files = *request;
	static FILE *files[REQUEST_FILES];
	enum outcome outcome;

	for (int i = 0; i < REQUEST_FILES; i++) {
		files[i] = files[i] ?: memory_file("", 0);
		with_files.files[i] = request->files[i] ?: files[i];
	}
	waits = 0;
	outcome = session_execute(user->session, &with_files, error);
	g_assert((outcome == OUTCOME_ERROR) == !!*error);
	g_assert(!*error || *(*error)->message);
	return outcome;
}

static bool command(struct user *user, const char *line)
{
	g_auto(GStrv) words = words_split(line);
	g_autoptr(GError) error = NULL;

	return user_execute(user, &(struct request){ .words = words }, &error) != OUTCOME_ERROR;
}

static void set_file(struct user *user, const char *start, const uint8_t *data, size_t size)
{
	g_autofree char *text = g_utf8_make_valid((const char *)data, size);

	g_free(user->file);
	user->file = g_strconcat(start, text, NULL);
}

void fuzz_import(const char *start, const uint8_t *data, size_t size)
{
	g_autoptr(GPtrArray) fabrics = NULL;
	struct user user;
	bool made;

	user_start(&user, &user_ops, &user);
	set_file(&user, start, data, size);
	made = command(&user, "fabric add lab import file");
	fabrics = session_fabric_names(user.session, NULL);
	g_assert(fabrics->len == made);
	user_stop(&user);
}

/* A file that is refused changes nothing, so its fabric serves the next. */
void fuzz_run(const char *run, const char *start, const uint8_t *data, size_t size)
{
	static struct user user;

	if (!user.be) {
		user_start(&user, &user_ops, &user);
		g_assert(command(&user, RUN_FABRIC));
	}
	set_file(&user, start, data, size);
	if (command(&user, run) || waits)
		user_stop(&user);
}
