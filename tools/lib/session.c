// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/names.h"
#include "tools/lib/clock.h"
#include "tools/lib/monitor/observation.h"

struct session {
	struct backend *be;
	const struct session_ops *ops;
	void *data;
	GHashTable *fabrics;	/* struct fabric, by name */
	GPtrArray *made;	/* the names of those that the current command or file added */
	struct command *current;	/* the request that is being executed */
};

/* Commands take turns. Snapshots hold for as long as one session has every turn. */
static GMutex turn;
static const struct session *last_turn;

void session_step_in(struct session *session)
{
	GHashTableIter iter;
	void *fabric;

	g_mutex_lock(&turn);
	if (last_turn == session)
		return;
	last_turn = session;
	g_hash_table_iter_init(&iter, session->fabrics);
	while (g_hash_table_iter_next(&iter, NULL, &fabric))
		((struct fabric *)fabric)->loaded = false;
}

void session_step_aside(struct session *session)
{
	g_mutex_unlock(&turn);
}

bool session_is_building(const struct fabric *fabric)
{
	return g_ptr_array_find_with_equal_func(fabric->session->made, fabric->name, g_str_equal,
						NULL);
}

bool session_interrupted(struct session *session)
{
	return session->ops->interrupted(session->data);
}

/* A client that reads slowly must not hold up the others, here or when printing. */
void session_progress(struct session *session, const char *text)
{
	session_step_aside(session);
	session->ops->progress(session->data, text);
	session_step_in(session);
}

static void print(struct session *session, const char *text)
{
	session_step_aside(session);
	session->ops->output(session->data, text);
	session_step_in(session);
}

void command_print(struct command *cmd, GString *text)
{
	if (text->len)
		print(cmd->session, text->str);
	g_string_free(text, true);
}

void command_print_json(struct command *cmd, json_t *value)
{
	g_autofree char *line = json_line(value);

	json_decref(value);
	print(cmd->session, line);
}

void command_print_file(struct command *cmd, GString *text)
{
	if (cmd->json) {
		command_print_json(cmd, json_pack("{ss}", "file", text->str));
		g_string_truncate(text, 0);
	}
	command_print(cmd, text);
}

void command_remark(struct command *cmd, const char *format, ...)
{
	struct session *session = cmd->session;
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	session_step_aside(session);
	session->ops->remark(session->data, text);
	session_step_in(session);
}

struct text *command_read_text(struct command *cmd, const char *path, size_t limit, GError **error)
{
	struct session *session = cmd->session;
	g_autofree char *bytes = NULL;

	session_step_aside(session);
	bytes = session->ops->read(session->data, path, limit, error);
	session_step_in(session);
	if (!bytes || (cmd->fabric && !cmd->fabric->loaded && !fabric_load(cmd->fabric, error)))
		return NULL;
	return text_new(input_name(path), g_steal_pointer(&bytes));
}

bool command_execute_timed(struct command *cmd, char **words, GError **error)
{
	struct command *current = cmd->session->current;
	bool ok;

	cmd->timed = true;
	cmd->in_file = true;
	cmd->json = current && current->json;
	ok = command_execute(cmd, words, error);
	if (current)
		current->failed_meanwhile |= cmd->failed;
	return ok;
}

bool command_ready_to_look(struct command *cmd, GError **error)
{
	struct fabric *fabric = cmd->fabric;

	/* In the midst of a run, that would change the run. */
	if (cmd->timed || (fabric->holding && fabric->status.jobs_running))
		return true;
	return fabric_commit(fabric, error) && (fabric->loaded || fabric_load(fabric, error));
}

GPtrArray *session_fabric_names(struct session *session, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (!session->be->ops->fabric_list(session->be, names, error))
		return NULL;
	sort_names(names);
	return g_steal_pointer(&names);
}

static const char *choose_fabric(GPtrArray *names, const char *name, GError **error)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < names->len; i++) {
		const char *known = g_ptr_array_index(names, i);

		if (name ? same_word(name, known) : names->len == 1)
			return known;
		g_string_append_printf(list, "%s%s", i ? ", " : "", known);
	}

	if (!names->len)
		g_set_error(error, SPX_ERROR, ENOENT,
			    "there is no fabric%s%s; make one with 'spx fabric add'",
			    name ? " named " : "", name ?: "");
	else if (name)
		g_set_error(error, SPX_ERROR, ENOENT, "there is no fabric named %s; choose from %s",
			    name, list->str);
	else
		g_set_error(error, SPX_ERROR, EINVAL,
			    "there are several fabrics; choose from %s with -f", list->str);
	return NULL;
}

struct fabric *session_fabric(struct session *session, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = session_fabric_names(session, error);
	struct fabric *fabric;

	if (!names)
		return NULL;
	/* The lines of a file mean the fabric that it added last. */
	if (!name && session->made->len)
		name = g_ptr_array_index(session->made, session->made->len - 1);
	name = choose_fabric(names, name, error);
	if (!name)
		return NULL;

	fabric = g_hash_table_lookup(session->fabrics, name);
	if (!fabric) {
		fabric = fabric_view_new(session, session->be, name);
		g_hash_table_insert(session->fabrics, fabric->name, fabric);
	}
	return fabric;
}

void session_adopt(struct session *session, struct fabric *fabric)
{
	g_hash_table_replace(session->fabrics, fabric->name, fabric);
	g_ptr_array_add(session->made, g_strdup(fabric->name));
}

bool session_delete(struct session *session, struct fabric *fabric, GError **error)
{
	guint index;
	bool ok;

	while (g_ptr_array_find_with_equal_func(session->made, fabric->name, g_str_equal, &index))
		g_ptr_array_remove_index(session->made, index);
	clock_forget(fabric);
	ok = observations_end(fabric, error);
	ok &= fabric_call(fabric, fabric_del, ok ? error : NULL);
	g_hash_table_remove(session->fabrics, fabric->name);
	return ok;
}

bool session_make_ready(struct session *session, GError **error)
{
	g_autoptr(GList) fabrics = g_hash_table_get_values(session->fabrics);

	for (GList *item = fabrics; item; item = item->next)
		if (!fabric_commit(item->data, error) || !clock_release(item->data, error))
			return false;
	return true;
}

static void free_view(void *fabric)
{
	clock_forget(fabric);
	fabric_view_free(fabric);
}

struct session *session_new(struct backend *be, const struct session_ops *ops, void *data)
{
	struct session *session = g_new0(struct session, 1);

	session->be = be;
	session->ops = ops;
	session->data = data;
	session->fabrics = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_view);
	session->made = g_ptr_array_new_with_free_func(g_free);
	return session;
}

/* Leaves every fabric routed and running free. Reports the first error. */
static bool commit(struct session *session, GError **error)
{
	g_autoptr(GList) fabrics = g_hash_table_get_values(session->fabrics);
	bool ok = true;

	for (GList *item = fabrics; item; item = item->next) {
		ok &= clock_finish(item->data, ok ? error : NULL);
		ok &= observations_end(item->data, ok ? error : NULL);
	}
	for (guint i = 0; ok && i < session->made->len; i++)
		ok = session->be->ops->fabric_keep(session->be, session->made->pdata[i], error);
	if (ok)
		g_ptr_array_set_size(session->made, 0);
	return ok;
}

/* A live fabric's staged runs can start later, but a simulation ends with its file. */
static bool check_nothing_staged(struct session *session, GError **error)
{
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct spx_job_info));
	struct backend *be = session->be;

	for (guint i = 0; !be->live && i < session->made->len; i++)
		if (!be->ops->job_get(be, session->made->pdata[i], jobs, error))
			return false;
	for (guint i = 0; i < jobs->len; i++) {
		const struct spx_job_info *job = &g_array_index(jobs, struct spx_job_info, i);

		if (job->results[SPX_RESULT_STATE] == SPX_JOB_STAGED)
			return fail(error, "the background run '%s' never started; add 'wait'",
				    job->name);
	}
	return true;
}

static void roll_back(struct session *session)
{
	while (session->made->len) {
		const char *name = g_ptr_array_index(session->made, 0);

		session_delete(session, g_hash_table_lookup(session->fabrics, name), NULL);
	}
	commit(session, NULL);
}

void session_free(struct session *session)
{
	session_step_in(session);
	roll_back(session);
	session_step_aside(session);

	g_hash_table_unref(session->fabrics);
	g_ptr_array_unref(session->made);
	g_free(session);
}

enum outcome session_execute(struct session *session, const struct request *request,
			     GError **error)
{
	struct command cmd = {
		.session = session,
		.be = session->be,
		.fabric_name = request->fabric,
		.json = request->json,
		.files = request->files,
		.in_file = request->kind == REQUEST_LINE,
	};
	bool ok = true;

	session_step_in(session);
	session->current = &cmd;
	switch (request->kind) {
	case REQUEST_COMMAND:
		ok = command_execute(&cmd, request->words, error) && commit(session, error);
		if (!ok)
			roll_back(session);
		break;
	case REQUEST_LINE:
		ok = command_execute(&cmd, request->words, error);
		break;
	case REQUEST_COMMIT:
		ok = check_nothing_staged(session, error) && commit(session, error);
		if (!ok)
			roll_back(session);
		break;
	case REQUEST_ABORT:
		roll_back(session);
		break;
	}
	session->current = NULL;
	session_step_aside(session);

	if (!ok)
		return OUTCOME_ERROR;
	return cmd.failed || cmd.failed_meanwhile ? OUTCOME_FAILED : OUTCOME_OK;
}
