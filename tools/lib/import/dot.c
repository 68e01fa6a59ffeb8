// SPDX-License-Identifier: GPL-2.0
/*
 * libcgraph has global state, exits on some errors and cannot be stopped half-way.
 * So it runs in a child, without rights, and with limits on its memory and time.
 */
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/lib/import/dot_parser.h"

/* Enough for an emulated machine */
#define LEAST_SECONDS		2
#define BYTES_PER_SECOND	(256U << 10)

#define NOBODY			65534

/* The kind, the line and two names */
#define FIXED_FIELDS		4

struct reader {
	const struct text *text;
	FILE *in;
	size_t budget;		/* of bytes yet to read: defaults repeat in every item */
	u32 field_count;
	char *fields[FIXED_FIELDS + MAX_DOT_ATTRIBUTES];
	size_t sizes[FIXED_FIELDS + MAX_DOT_ATTRIBUTES];
};

/*
 * It can then open no file or socket, and start no process. Changing the user fails where
 * there is nothing to give up: without privilege, or in a user namespace of one user.
 */
static void confine(rlim_t seconds)
{
	if (!setgroups(0, NULL) && !setgid(NOBODY) && setuid(NOBODY))
		_exit(EXIT_FAILURE);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ seconds, seconds });
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){});
	setrlimit(RLIMIT_NPROC, &(struct rlimit){});
}

static void G_GNUC_NORETURN run_child(const char *text, const char * const *attributes, int fd)
{
	FILE *out;

	/* It must not keep the parent's sockets and locks alive. */
	dup2(fd, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	confine(LEAST_SECONDS + strlen(text) / BYTES_PER_SECOND);
	out = fdopen(STDIN_FILENO, "w");
	if (!out)
		_exit(EXIT_FAILURE);
	dot_parser_run(text, attributes, out);
}

static bool read_item(struct reader *reader, struct dot_item *item, GError **error)
{
	char **fields = reader->fields;

	g_assert(reader->field_count >= FIXED_FIELDS);
	for (u32 i = 0; i < reader->field_count; i++) {
		ssize_t length = getdelim(&fields[i], &reader->sizes[i], '\0', reader->in);

		if (length <= 0 || fields[i][length - 1])
			return text_fail_at(reader->text, 0, error,
					    "libcgraph failed on it, or took too long for a file of its size");
		if (length > reader->budget)
			return text_fail_at(reader->text, 0, error,
					    "its names and attributes expand past the limit for a file of its size");
		reader->budget -= length;
	}
	*item = (struct dot_item){
		.kind = g_ascii_strtoull(fields[0], NULL, 10),
		.line = g_ascii_strtoull(fields[1], NULL, 10),
		.names = { fields[2], fields[3] },
	};
	for (u32 i = FIXED_FIELDS; i < reader->field_count; i++)
		item->values[i - FIXED_FIELDS] = fields[i];
	return true;
}

static bool visit_items(struct reader *reader, dot_visitor visit, void *data, GError **error)
{
	struct dot_item item;

	while (read_item(reader, &item, error)) {
		if (item.kind == DOT_END)
			return !*item.names[0] ||
			       text_fail_at(reader->text, item.line, error, "%s", item.names[0]);
		if (!visit(&item, data, error))
			break;
	}
	return false;
}

/* Returns the child, whose output is then reader->in; or -1. */
static pid_t start_child(struct reader *reader, const char * const *attributes)
{
	pid_t child;
	int fds[2];

	if (pipe2(fds, O_CLOEXEC))
		return -1;
	reader->in = fdopen(fds[0], "r");
	child = reader->in ? fork() : -1;
	if (!child)
		run_child(reader->text->bytes, attributes, fds[1]);
	if (!reader->in)
		close(fds[0]);
	close(fds[1]);
	return child;
}

bool dot_read(const struct text *text, const char * const *attributes, dot_visitor visit,
	      void *data, GError **error)
{
	struct reader reader = {
		.text = text,
		.budget = dot_budget(strlen(text->bytes)),
		.field_count = FIXED_FIELDS + g_strv_length((char **)attributes),
	};
	pid_t child;
	bool ok;

	if (!dot_parser_load(error))
		return false;
	child = start_child(&reader, attributes);
	if (child < 0) {
		ok = fail_code(error, errno, "cannot start the DOT parser: %s", strerror(errno));
	} else {
		ok = visit_items(&reader, visit, data, error);
		/* Without CAP_KILL, it ends when it next writes. */
		g_clear_pointer(&reader.in, fclose);
		kill(child, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	}
	g_clear_pointer(&reader.in, fclose);
	for (u32 i = 0; i < reader.field_count; i++)
		free(reader.fields[i]);
	return ok;
}
