// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "tools/lib/base/names.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/monitor/page.h"
#include "tools/lib/monitor/recording.h"
#include "tools/spx/html_report.h"
#include "tools/spx/output.h"

struct html_report {
	const char *path;
	struct output output;
	struct backend *be;
	struct recording *recording;
	json_t *fabrics;	/* snapshots */
	GError *error;		/* the first in making them */
};

struct html_report *html_report_new(const char *path, struct backend *be, GError **error)
{
	g_autofree struct html_report *report = g_new0(struct html_report, 1);

	if (!output_open_path(&report->output, path, error))
		return NULL;
	report->path = path;
	report->be = be;
	report->recording = recording_new(be);
	report->fabrics = json_array();
	return g_steal_pointer(&report);
}

static void add_fabric(struct html_report *report, struct client *client, const char *name)
{
	const struct request about = { .kind = REQUEST_LINE, .fabric = (char *)name };
	g_autoptr(json_t) verdict = NULL;
	json_t *snapshot;

	if (report->error)
		return;
	snapshot = recording_finish(report->recording, name, &report->error);
	if (!snapshot)
		return;
	verdict = client_ask(client, &about, (char *[]){ "fabric", "validate", NULL },
			     &report->error);
	json_object_update(snapshot, verdict);
	json_array_append_new(report->fabrics, snapshot);
}

/* If it names none, the line itself will say so. */
static void add_doomed_fabric(struct html_report *report, struct client *client,
			      const struct request *request, char *word)
{
	g_autoptr(json_t) shown = NULL;
	const char *name;

	shown = client_ask(client, request, (char *[]){ "fabric", "show", word, NULL }, NULL);
	name = json_string_value(json_object_get(shown, "name"));
	if (name)
		add_fabric(report, client, name);
}

void html_report_prepare(struct html_report *report, struct client *client,
			 const struct request *request)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct args args = { .next = request->words };

	if (request->kind == REQUEST_LINE) {
		if (args_accept(&args, "fabric") && args_accept(&args, "del"))
			add_doomed_fabric(report, client, request, *args.next);
		return;
	}
	report->be->ops->fabric_list(report->be, names, NULL);
	sort_names(names);
	for (guint i = 0; i < names->len; i++)
		add_fabric(report, client, names->pdata[i]);
}

bool html_report_write(struct html_report *report, GError **error)
{
	g_autoptr(json_t) data = json_pack("{sO}", "fabrics", report->fabrics);
	FILE *file = report->output.file;
	g_autoptr(GString) page = NULL;

	if (report->error)
		return fail(error, "cannot make the report: %s", report->error->message);
	page = page_new(data);
	/* A pipe or a device has no old contents to cut. */
	if ((ftruncate(fileno(file), 0) && errno != EINVAL) ||
	    fwrite(page->str, page->len, 1, file) != 1 || fflush(file))
		return fail(error, "cannot write %s: %s", report->path, strerror(errno));
	return true;
}

void html_report_free(struct html_report *report)
{
	output_close(&report->output);
	recording_free(report->recording);
	json_decref(report->fabrics);
	g_clear_error(&report->error);
	g_free(report);
}
