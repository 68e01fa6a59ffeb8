// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/traffic/completion.h"
#include "tools/lib/traffic/ideal.h"
#include "tools/lib/traffic/traffic.h"

/* Sizes are grouped by decades: up to 1,000 bytes, up to 10,000, and so on. */
#define FIRST_BOUND	1000ULL
#define SIZE_GROUPS	14

static const char * const statistics[] = { "mean", "p50", "p95", "p99", "max" };

/* Of flows that have finished */
struct group {
	GArray *times;		/* doubles, in microseconds */
	GArray *slowdowns;
};

static u64 upper_bound(unsigned int group)
{
	return group ? 10 * upper_bound(group - 1) : FIRST_BOUND;
}

static unsigned int group_of(u64 size)
{
	unsigned int group = 0;

	for (u64 bound = FIRST_BOUND; size > bound; bound *= 10)
		group++;
	return group;
}

static u64 start_of(const u64 *flow)
{
	return flow[SPX_FLOW_STARTED] - 1;
}

static u64 completion_time(const u64 *flow)
{
	return flow[SPX_FLOW_COMPLETED] - start_of(flow);
}

static void add_flow(struct group *group, const u64 *flow, u64 ideal)
{
	double time = completion_time(flow), us = time / SPX_US;

	g_array_append_val(group->times, us);
	if (ideal)
		g_array_append_vals(group->slowdowns, &(double){ time / ideal }, 1);
}

/* The least value that @percent of the sorted @values do not exceed. */
static json_t *percentile(const GArray *values, u64 percent)
{
	u32 rank = spx_div_up(values->len * percent, 100);

	return report_real(g_array_index(values, double, rank - 1));
}

static json_t *summary(GArray *values)
{
	double sum = 0;

	if (!values->len)
		return json_null();
	g_array_sort(values, compare_reals);
	for (u32 i = 0; i < values->len; i++)
		sum += g_array_index(values, double, i);
	return json_pack("{so, so, so, so, so}", "mean", report_real(sum / values->len),
			 "p50", percentile(values, 50), "p95", percentile(values, 95),
			 "p99", percentile(values, 99), "max", percentile(values, 100));
}

static void add_summaries(json_t *object, struct group *group)
{
	json_object_set_new(object, "fct_us", summary(group->times));
	json_object_set_new(object, "slowdown", summary(group->slowdowns));
}

static json_t *by_size(struct group *groups)
{
	json_t *rows = json_array();

	for (unsigned int i = 0; i < SIZE_GROUPS; i++) {
		json_int_t least = i ? upper_bound(i - 1) + 1 : 1, most = upper_bound(i);
		json_t *row;

		if (!groups[i].times->len)
			continue;
		row = json_pack("{sI sI si}", "min_bytes", least, "max_bytes", most,
				"flows", groups[i].times->len);
		add_summaries(row, &groups[i]);
		json_array_append_new(rows, row);
	}
	return rows;
}

static void add_statistics(json_t *report, const GArray *flows, const u64 *ideals)
{
	struct group groups[SIZE_GROUPS + 1], *all = &groups[SIZE_GROUPS];
	u32 unstarted = 0;
	u64 finish = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(groups); i++) {
		groups[i].times = g_array_new(false, false, sizeof(double));
		groups[i].slowdowns = g_array_new(false, false, sizeof(double));
	}
	for (u32 i = 0; i < flows->len; i++) {
		const u64 *flow = flow_at(flows, i);

		unstarted += !flow[SPX_FLOW_STARTED];
		if (flow[SPX_FLOW_STATE] != SPX_FLOW_FINISHED)
			continue;
		finish = spx_max(finish, flow[SPX_FLOW_COMPLETED]);
		add_flow(all, flow, ideals[i]);
		add_flow(&groups[group_of(flow[SPX_FLOW_SIZE])], flow, ideals[i]);
	}
	json_object_set_new(report, "finished_flows", json_integer(all->times->len));
	json_object_set_new(report, "unstarted_flows", json_integer(unstarted));
	json_object_set_new(report, "finish_us", finish ? report_us(finish) : json_null());
	add_summaries(report, all);
	json_object_set_new(report, "by_size", by_size(groups));
	for (unsigned int i = 0; i < ARRAY_SIZE(groups); i++) {
		g_array_unref(groups[i].times);
		g_array_unref(groups[i].slowdowns);
	}
}

/* In microseconds, exactly. */
static void append_time(GString *out, bool known, u64 time)
{
	if (known)
		g_string_append_printf(out, ",%llu.%06llu", time / SPX_US, time % SPX_US);
	else
		g_string_append_c(out, ',');
}

static void write_flows(GString *out, const struct fabric *fabric, const char *job,
			const GArray *flows, const u64 *ideals)
{
	static const char * const states[] = {
		[SPX_FLOW_UNFINISHED] = "unfinished",
		[SPX_FLOW_FINISHED] = "finished",
		[SPX_FLOW_FAILED] = "failed",
		[SPX_FLOW_STOPPED] = "stopped",
	};

	for (u32 i = 0; i < flows->len; i++) {
		const u64 *flow = flow_at(flows, i);
		bool finished = flow[SPX_FLOW_STATE] == SPX_FLOW_FINISHED;

		g_string_append_printf(out, "%s,%u,%s,%s,%llu,%llu,%s", job, i + 1,
				       fabric_node(fabric, flow[SPX_FLOW_SRC])->name,
				       fabric_node(fabric, flow[SPX_FLOW_DST])->name,
				       flow[SPX_FLOW_SIZE], flow[SPX_FLOW_BYTES],
				       flow[SPX_FLOW_STARTED] ? states[flow[SPX_FLOW_STATE]] :
								"unstarted");
		append_time(out, flow[SPX_FLOW_STARTED], start_of(flow));
		append_time(out, finished, completion_time(flow));
		append_time(out, ideals[i], ideals[i]);
		if (ideals[i])
			g_string_append_printf(out, ",%.4f\n",
					       (double)completion_time(flow) / ideals[i]);
		else
			g_string_append(out, ",\n");
	}
}

static void append_summary(GString *out, const json_t *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(statistics); i++) {
		const json_t *value = json_object_get(summary, statistics[i]);

		g_string_append_c(out, ',');
		if (value)
			g_string_append_printf(out, "%.4f", json_number_value(value));
	}
}

static void write_sizes(GString *out, const char *job, const json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);

		g_string_append_printf(out, "%s,%lld,%lld,%lld", job,
				       json_integer_value(json_object_get(row, "min_bytes")),
				       json_integer_value(json_object_get(row, "max_bytes")),
				       json_integer_value(json_object_get(row, "flows")));
		append_summary(out, json_object_get(row, "slowdown"));
		append_summary(out, json_object_get(row, "fct_us"));
		g_string_append_c(out, '\n');
	}
}

bool completion_report(struct fabric *fabric, const char *job, const GArray *flows, json_t *report,
		       struct tables *tables, GError **error)
{
	g_autofree u64 *ideals = g_new0(u64, flows->len);

	if (!ideal_times(fabric, flows, ideals, error))
		return false;
	add_statistics(report, flows, ideals);
	if (tables->rows[TABLE_FLOWS])
		write_flows(tables->rows[TABLE_FLOWS], fabric, job, flows, ideals);
	if (tables->rows[TABLE_SIZES])
		write_sizes(tables->rows[TABLE_SIZES], job, json_object_get(report, "by_size"));
	return true;
}
