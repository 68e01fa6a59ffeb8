/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and what their session does for them. */
#ifndef SPX_LIB_COMMAND_H
#define SPX_LIB_COMMAND_H

#include "tools/lib/base/args.h"
#include "tools/lib/base/json.h"
#include "tools/lib/base/text.h"
#include "tools/lib/fabric/fabric.h"
#include "tools/lib/session.h"

/* Of fabric files. A reader refuses a later one. */
#define FILE_FORMAT	1

struct command {
	struct session *session;
	struct backend *be;
	struct args args;
	const char *fabric_name;	/* from -f, or NULL */
	struct fabric *fabric;		/* loaded, for a command with NEEDS_FABRIC */
	const u64 *at;			/* under `at`: check it, and put it on the agenda */
	bool only_check;		/* with @at: leave the agenda as it is */
	char **words;			/* all of them */
	FILE * const *files;		/* the request's, or NULL */
	unsigned int files_taken;
	bool in_file;			/* it is a line of a fabric file */
	bool json;
	bool failed;			/* the outcome is OUTCOME_FAILED */
	bool failed_meanwhile;		/* likewise, through a command of the agenda */
	bool timed;			/* it comes from the agenda */
};

#define NEEDS_FABRIC	BIT(0)
#define SCHEDULABLE	BIT(1)

struct command_info {
	const char *name;		/* one word or two */
	const char *usage;
	const char *help;
	unsigned int flags;
	unsigned int scope;		/* of the parameters that its help lists */
	/* NULL for those that the client does itself */
	bool (*execute)(struct command *cmd, GError **error);
};

#define COMMAND(name)	extern const struct command_info cmd_##name;
#include "tools/lib/commands/list.h"
#undef COMMAND

/* Ends with NULL. */
extern const struct command_info * const commands[];

/* Takes the command's name from @args, and makes it their topic. */
const struct command_info *command_find(struct args *args, GError **error);
/* Executes @words, with the rest of @cmd as given. */
bool command_execute(struct command *cmd, char **words, GError **error);
/* The same for one of the agenda, which reports as the request that it interrupts does. */
bool command_execute_timed(struct command *cmd, char **words, GError **error);
/* Puts a command that came under `at` on the agenda. */
bool command_schedule(struct command *cmd, GError **error);
/* Routes the command's fabric, if that was put off. */
bool command_ready_to_look(struct command *cmd, GError **error);
/* The user's file @path, of at most @limit bytes; or NULL. It may renew the snapshot. */
struct text *command_read_text(struct command *cmd, const char *path, size_t limit, GError **error);
/* A stream of its own on the request's next file, which is named @path; or NULL. */
FILE *command_take_file(struct command *cmd, const char *path, GError **error);
/* Discards its old contents, unless it is standard output. Sets errno on failure. */
bool command_empty_file(FILE *file, const char *path);

/* These take over @text and @value. */
void command_print(struct command *cmd, GString *text);
void command_print_json(struct command *cmd, json_t *value);
/* A file's contents, which with -j are the field "file". */
void command_print_file(struct command *cmd, GString *text);
/* Whole lines of text. */
void command_printf(struct command *cmd, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A line for standard error, with or without -j. */
void command_remark(struct command *cmd, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Every fabric's name, sorted. */
GPtrArray *session_fabric_names(struct session *session, GError **error);
/* The view, perhaps not loaded, of the fabric @name; if NULL, of the one that is meant. */
struct fabric *session_fabric(struct session *session, const char *name, GError **error);
/* Takes over a fabric just made, which is deleted unless the command or file succeeds. */
void session_adopt(struct session *session, struct fabric *fabric);
/* Deletes @fabric, and its view. */
bool session_delete(struct session *session, struct fabric *fabric, GError **error);
/* Does what the session has put off, for every fabric, and lets their clocks run. */
bool session_make_ready(struct session *session, GError **error);

/* Whether the current command or file has made the fabric, and deletes it if it fails. */
bool session_is_building(const struct fabric *fabric);
bool session_interrupted(struct session *session);
void session_progress(struct session *session, const char *text);
/* Lets other sessions execute commands. Any snapshot may be stale afterwards. */
void session_step_aside(struct session *session);
void session_step_in(struct session *session);

/* The fabric that a last, optional word names, loaded. */
struct fabric *command_named_fabric(struct command *cmd, GError **error);

#endif /* SPX_LIB_COMMAND_H */
