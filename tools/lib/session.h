/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session executes one client's commands on one back end. Sessions may run on
 * threads of their own: the library makes their commands take turns, and lets
 * the others in while one waits for a fabric's clock.
 */
#ifndef SPX_LIB_SESSION_H
#define SPX_LIB_SESSION_H

#include <stdio.h>

#include "tools/lib/backend.h"

enum outcome {
	OUTCOME_OK,
	OUTCOME_FAILED,		/* a result, such as a failed flow: a file goes on */
	OUTCOME_ERROR,
};

/* All are called on the session's thread, from inside session_execute(). */
struct session_ops {
	/* Whole lines of UTF-8, for standard output. */
	void (*output)(void *data, const char *text);
	/* A line, without its newline, that replaces the last. "" clears it. */
	void (*progress)(void *data, const char *text);
	/* Whether the user pressed Ctrl-C during this command, or has gone. */
	bool (*interrupted)(void *data);
	/*
	 * The text of a user's file, of at most @limit bytes, or NULL. The client reads it,
	 * with its own rights and folder: spxd opens no path that a command names.
	 */
	char *(*read)(void *data, const char *path, size_t limit, GError **error);
	/* A line, without its newline, for standard error: no result, but worth knowing. */
	void (*remark)(void *data, const char *text);
};

enum request_kind {
	REQUEST_COMMAND,	/* complete when it returns */
	REQUEST_LINE,		/* of a file: routing may be put off until it matters */
	REQUEST_COMMIT,		/* the file has ended: does what was put off */
	REQUEST_ABORT,		/* the file has failed: deletes the fabrics that it made */
};

#define REQUEST_FILES	2

struct request {
	enum request_kind kind;
	char **words;		/* ends with NULL; empty for a commit or an abort */
	char *fabric;		/* from -f, or NULL */
	bool json;
	FILE *files[REQUEST_FILES];	/* to write to, from the first on; they stay the caller's */
};

struct session;

/* @be stays the caller's, and must outlive the session. */
struct session *session_new(struct backend *be, const struct session_ops *ops, void *data);
/* Aborts a file that was neither committed nor aborted. */
void session_free(struct session *session);
/* Sets @error exactly when it returns OUTCOME_ERROR. */
enum outcome session_execute(struct session *session, const struct request *request,
			     GError **error);

#endif /* SPX_LIB_SESSION_H */
