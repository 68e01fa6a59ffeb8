// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/command.h"
#include "tools/lib/traffic/report.h"
#include "tools/spx/compare.h"
#include "tools/spx/input.h"

static const char * const figures[] = {
	"flows", "failed_flows", "bytes", "packets", "time_us", "step_us", "busbw_gbps",
	"goodput_gbps", "flow_gbps.min", "flow_gbps.p01", "flow_gbps.mean", "flow_gbps.max", "jain",
	"latency_us.p50", "latency_us.p99", "latency_us.max", "drops", "retransmits", "ecn_marks",
	"pauses", "reordered", "finish_us", "fct_us.p50", "fct_us.p99", "slowdown.p50",
	"slowdown.p99",
};

static void keep_report(json_t *reports, json_t *value)
{
	if (json_object_get(value, "pattern") && json_object_get(value, "flow_gbps"))
		json_array_append(reports, value);
}

/* The file has what `spx -j` printed: other values may come between, and `wait` gives arrays. */
static bool find_reports(const char *path, const char *text, json_t *reports, GError **error)
{
	const char *end = text + strlen(text);
	json_error_t problem;
	unsigned int line = 0;

	while (text[strspn(text, " \t\n")]) {
		g_autoptr(json_t) value = json_loadb(text, end - text, JSON_DISABLE_EOF_CHECK,
						     &problem);

		if (!value)
			return fail(error, "%s:%u: %s; save a report with 'spx -j'",
				    input_name(path), line + problem.line, problem.text);
		keep_report(reports, value);
		for (size_t i = 0; i < json_array_size(value); i++)
			keep_report(reports, json_array_get(value, i));
		for (int i = 0; i < problem.position; i++)
			line += *text++ == '\n';
	}
	return true;
}

static json_t *read_report(const char *path, GError **error)
{
	g_autofree char *text = input_read(path, MAX_INPUT_SIZE, error);
	g_autoptr(json_t) reports = json_array();

	if (!text || !find_reports(path, text, reports, error))
		return NULL;
	if (json_array_size(reports) != 1) {
		g_set_error(error, SPX_ERROR, EINVAL,
			    "%s has %zu reports; save exactly one, with 'spx -j'", input_name(path),
			    json_array_size(reports));
		return NULL;
	}
	return json_incref(json_array_get(reports, 0));
}

/* NULL if it has no meaning. */
static json_t *ratio(const json_t *a, const json_t *b)
{
	if (!json_is_number(b) || json_number_value(a) == 0)
		return NULL;
	return json_real(json_number_value(b) / json_number_value(a));
}

static char *compare_json(json_t *a, json_t *b)
{
	json_t *ratios = json_object();
	g_autoptr(json_t) result = json_pack("{sO sO so}", "a", a, "b", b, "ratio", ratios);

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		json_object_set_new(ratios, figures[i],
				    ratio(report_field(a, figures[i]),
					  report_field(b, figures[i])) ?: json_null());
	return json_line(result);
}

static void print_cell(GString *out, int width, const json_t *value)
{
	if (json_is_number(value))
		g_string_append_printf(out, " %*.*f", width, json_is_real(value) ? 3 : 0,
				       json_number_value(value));
	else
		g_string_append_printf(out, " %*s", width, json_string_value(value) ?: "-");
}

static char *compare_text(const char * const paths[2], const json_t *a, const json_t *b)
{
	int width = spx_max(16, spx_max(strlen(paths[0]), strlen(paths[1])));
	GString *out = g_string_new(NULL);

	g_string_printf(out, "%-16s %*s %*s %9s\n%-16s", "", width, paths[0], width, paths[1],
			"B/A", "pattern");
	print_cell(out, width, report_field(a, "pattern"));
	print_cell(out, width, report_field(b, "pattern"));
	g_string_append_c(out, '\n');

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		const json_t *x = report_field(a, figures[i]), *y = report_field(b, figures[i]);
		g_autoptr(json_t) quotient = ratio(x, y);

		if (!json_is_number(x) && !json_is_number(y))
			continue;
		g_string_append_printf(out, "%-16s", figures[i]);
		print_cell(out, width, x);
		print_cell(out, width, y);
		print_cell(out, 9, quotient);
		g_string_append_c(out, '\n');
	}
	return g_string_free(out, false);
}

char *compare(struct args *args, bool json, GError **error)
{
	g_autoptr(json_t) a = NULL;
	g_autoptr(json_t) b = NULL;
	const char *paths[2];

	for (int i = 0; i < 2; i++) {
		paths[i] = args_need(args, "a report's file", error);
		if (!paths[i])
			return NULL;
	}
	if (args_end(args, error))
		a = read_report(paths[0], error);
	if (a)
		b = read_report(paths[1], error);
	if (!b)
		return NULL;
	return json ? compare_json(a, b) : compare_text(paths, a, b);
}
