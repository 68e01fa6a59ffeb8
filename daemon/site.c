// SPDX-License-Identifier: GPL-2.0
/*
 * All but the findings come straight from the kernel, without a session. So they
 * are answered while a command has its turn, however long that takes.
 */
#include "daemon/live.h"
#include "daemon/site.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/monitor/metrics.h"
#include "tools/lib/monitor/page.h"
#include "tools/lib/monitor/snapshot.h"

#define JSON	"application/json"

typedef struct backend backend;

static void free_backend(struct backend *be)
{
	be->ops->free(be);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(backend, free_backend)

/* Takes over @value, which is NULL after an error. */
static GString *json_body(json_t *value)
{
	g_autofree char *line = value ? json_line(value) : NULL;

	json_decref(value);
	return line ? g_string_new(line) : NULL;
}

static bool check_fabric(const struct http_query *query, GError **error)
{
	if (!query->fabric)
		return fail(error, "which fabric? add ?fabric=NAME");
	return name_check("fabric", query->fabric, "_.", error);
}

static GString *get_page(const struct http_query *query, GError **error)
{
	return page_new(NULL);
}

static GString *get_metrics(const struct http_query *query, GError **error)
{
	g_autoptr(backend) be = live_backend_new();

	if (query->fabric && !check_fabric(query, error))
		return NULL;
	return metrics_text(be, query->fabric, error);
}

static GString *get_fabrics(const struct http_query *query, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(backend) be = live_backend_new();
	json_t *list;

	if (!be->ops->fabric_list(be, names, error))
		return NULL;
	list = json_array();
	for (u32 i = 0; i < names->len; i++)
		json_array_append_new(list, json_string(names->pdata[i]));
	return json_body(list);
}

static GString *get_snapshot(const struct http_query *query, GError **error)
{
	g_autoptr(backend) be = live_backend_new();

	if (!check_fabric(query, error))
		return NULL;
	return json_body(snapshot_read(be, query->fabric, query->port, error));
}

static GString *get_events(const struct http_query *query, GError **error)
{
	g_autoptr(backend) be = live_backend_new();
	json_t *events;

	if (!check_fabric(query, error))
		return NULL;
	events = snapshot_events(be, query->fabric, error);
	return events ? json_body(json_pack("{so}", "events", events)) : NULL;
}

static GString *get_findings(const struct http_query *query, GError **error)
{
	const struct request request = {
		.kind = REQUEST_COMMAND,
		.words = (char *[]){ "fabric", "validate", NULL },
		.fabric = query->fabric,
		.json = true,
	};
	g_autoptr(GString) output = g_string_new(NULL);

	if (!check_fabric(query, error) || live_execute(&request, output, error) == OUTCOME_ERROR)
		return NULL;
	return g_steal_pointer(&output);
}

const struct http_resource site_resources[] = {
	{ "/", "text/html; charset=utf-8", .get = get_page },
	{ "/metrics", METRICS_CONTENT_TYPE, .get = get_metrics },
	{ "/api/fabrics", JSON, .get = get_fabrics },
	{ "/api/snapshot", JSON, .get = get_snapshot },
	{ "/api/events", JSON, .get = get_events },
	{ "/api/findings", JSON, .get = get_findings, .slow = true },
	{}
};
