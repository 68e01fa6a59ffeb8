// SPDX-License-Identifier: GPL-2.0
/* A report as text, laid out as nccl-tests lay out theirs: all but the figures is a comment. */
#include "tools/lib/traffic/report.h"

#define COLUMN_WIDTH	11

struct column {
	const char *path;
	const char *title;
	const char *unit;
	int decimals;
};

static const struct column collective_columns[] = {
	{ "size", "size", "(B)", 0 },
	{ "step_us", "time", "(us)", 2 },
	{ "algbw_gbps", "algbw", "(Gb/s)", 2 },
	{ "busbw_gbps", "busbw", "(Gb/s)", 2 },
	{ "flow_gbps.min", "flow min", "(Gb/s)", 2 },
	{ "flow_gbps.max", "flow max", "(Gb/s)", 2 },
	{}
};

static const struct column flow_columns[] = {
	{ "size", "size", "(B)", 0 },
	{ "time_us", "time", "(us)", 2 },
	{ "flow_gbps.min", "flow min", "(Gb/s)", 2 },
	{ "flow_gbps.p01", "flow p01", "(Gb/s)", 2 },
	{ "flow_gbps.mean", "flow mean", "(Gb/s)", 2 },
	{ "flow_gbps.max", "flow max", "(Gb/s)", 2 },
	{}
};

static const struct column size_columns[] = {
	{ "max_bytes", "size up to", "(B)", 0 },
	{ "flows", "flows", "", 0 },
	{ "fct_us.p50", "fct p50", "(us)", 2 },
	{ "fct_us.p99", "fct p99", "(us)", 2 },
	{ "slowdown.p50", "slowdown", "p50", 2 },
	{ "slowdown.p95", "slowdown", "p95", 2 },
	{ "slowdown.p99", "slowdown", "p99", 2 },
	{}
};

static const struct column series_columns[] = {
	{ "t_us", "time", "(us)", 2 },
	{ "gbps", "goodput", "(Gb/s)", 2 },
	{}
};

static double number(const json_t *report, const char *path)
{
	return json_number_value(report_field(report, path));
}

static const char *string(const json_t *report, const char *path)
{
	return json_string_value(report_field(report, path));
}

static void print_heading(GString *out, const struct column *columns)
{
	g_string_append(out, "#\n#");
	for (const struct column *column = columns; column->path; column++)
		g_string_append_printf(out, " %*s", COLUMN_WIDTH, column->title);
	g_string_append(out, "\n#");
	for (const struct column *column = columns; column->path; column++)
		g_string_append_printf(out, " %*s", COLUMN_WIDTH, column->unit);
	g_string_append_c(out, '\n');
}

static void print_row(GString *out, const struct column *columns, const json_t *object)
{
	g_string_append_c(out, ' ');
	for (const struct column *column = columns; column->path; column++)
		g_string_append_printf(out, " %*.*f", COLUMN_WIDTH, column->decimals,
				       number(object, column->path));
	g_string_append_c(out, '\n');
}

static void print_table(GString *out, const struct column *columns, const json_t *rows)
{
	if (json_array_size(rows))
		print_heading(out, columns);
	for (size_t i = 0; i < json_array_size(rows); i++)
		print_row(out, columns, json_array_get(rows, i));
}

static void print_count(GString *out, const json_t *report, const char *path, const char *label)
{
	if (number(report, path) > 0)
		g_string_append_printf(out, "  %s %.0f", label, number(report, path));
}

/* How the file of a scheduled run was read */
static void print_reading(GString *out, const json_t *report)
{
	g_string_append(out, "# Read         : ");
	if (string(report, "format"))
		g_string_append_printf(out, "format %s", string(report, "format"));
	else
		g_string_append_printf(out, "mean size %.10g", number(report, "cdf_mean_bytes"));
	if (string(report, "start_unit"))
		g_string_append_printf(out, "  start-unit %s", string(report, "start_unit"));
	print_count(out, report, "offered_bytes", "bytes");
	print_count(out, report, "endless_flows", "endless");
	print_count(out, report, "triggers", "triggers");
	print_count(out, report, "failed_links", "failed links");
	g_string_append_printf(out, "  first start %.2f us\n", number(report, "first_start_us"));
}

static void print_completions(GString *out, const json_t *report)
{
	g_string_append_printf(out, "# Finished     : %.0f of %.0f flows",
			       number(report, "finished_flows"), number(report, "flows"));
	if (number(report, "finished_flows") > 0)
		g_string_append_printf(out, ", the last at %.2f us", number(report, "finish_us"));
	if (number(report, "unstarted_flows") > 0)
		g_string_append_printf(out, "; %.0f never started",
				       number(report, "unstarted_flows"));
	g_string_append_c(out, '\n');
}

static void print_totals(GString *out, const json_t *report)
{
	g_string_append_printf(out,
			       "#\n# Delivered    : %.0f bytes in %.0f packets, %.2f us, %.2f Gb/s\n",
			       number(report, "bytes"), number(report, "packets"),
			       number(report, "time_us"), number(report, "goodput_gbps"));
	if (report_field(report, "by_size"))
		print_completions(out, report);
	g_string_append_printf(out, "# Latency (us) : p50 %.2f  p99 %.2f  max %.2f\n",
			       number(report, "latency_us.p50"), number(report, "latency_us.p99"),
			       number(report, "latency_us.max"));
	g_string_append_printf(out, "# Switches     : drops %.0f  ecn_marks %.0f  pauses %.0f\n",
			       number(report, "drops"), number(report, "ecn_marks"),
			       number(report, "pauses"));
	g_string_append_printf(out,
			       "# Flows        : retransmits %.0f  reordered %.0f  jain %.3f\n",
			       number(report, "retransmits"), number(report, "reordered"),
			       number(report, "jain"));
	g_string_append_printf(out, "# Failed flows : %.0f %s\n", number(report, "failed_flows"),
			       number(report, "failed_flows") > 0 ? "FAILED" : "OK");
	g_string_append_printf(out, "# Digest       : %s\n", string(report, "digest"));
}

static void print_remarks(GString *out, const json_t *report)
{
	if (string(report, "first_failed.src"))
		g_string_append_printf(out,
				       "# The first flow that failed is from %s to %s; 'stats' shows where frames drop.\n",
				       string(report, "first_failed.src"),
				       string(report, "first_failed.dst"));
	if (json_is_true(report_field(report, "interrupted")))
		g_string_append(out, "# Interrupted: these are the figures so far.\n");
	if (json_is_true(report_field(report, "stalled")))
		g_string_append(out, "# Stopped, since nothing was delivered any more.\n");
	if (number(report, "intruders") > 0)
		g_string_append_printf(out,
				       "# Linux sent %.0f frames or requests meanwhile, which can change the digest.\n",
				       number(report, "intruders"));
	if (number(report, "late_commands") > 0)
		g_string_append_printf(out,
				       "# The run ended before %.0f of the 'at' commands, which were done then.\n",
				       number(report, "late_commands"));
}

void report_print(GString *out, const json_t *report)
{
	bool collective = json_is_number(report_field(report, "busbw_gbps"));
	const struct column *columns = collective ? collective_columns : flow_columns;
	const json_t *sizes = report_field(report, "by_size");

	g_string_append_printf(out, "# %s: pattern %s hosts %.0f flows %.0f",
			       string(report, "name"), string(report, "pattern"),
			       number(report, "hosts"), number(report, "flows"));
	if (number(report, "rounds") > 0)
		g_string_append_printf(out, " rounds %.4g", number(report, "rounds"));
	g_string_append_c(out, '\n');
	if (sizes)
		print_reading(out, report);
	print_heading(out, columns);
	print_row(out, columns, report);
	print_table(out, size_columns, sizes);
	print_totals(out, report);
	print_remarks(out, report);
	print_table(out, series_columns, report_field(report, "series"));
	g_string_append_c(out, '\n');
}
