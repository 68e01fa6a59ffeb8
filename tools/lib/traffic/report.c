// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/lib/commands/command.h"
#include "tools/lib/traffic/completion.h"
#include "tools/lib/traffic/report.h"
#include "tools/lib/traffic/traffic.h"

#define NOTE_FORMAT	"hosts %u qps %u size %llu round %llu background %d"
#define TRAFFIC_FORMAT \
	" last-start %llu format %u unit %u endless %u triggers %u failures %u mean %lf"

/* Over pairs of hosts, however many QPs join each. */
struct pair_summary {
	const u64 *first_failed;	/* the fields of a flow, or NULL */
	u32 count;
	u32 failed;
	double min;
	double p01;
	double mean;
	double max;
	double jain;
};

char *job_note(const struct job_facts *facts)
{
	return g_strdup_printf("%s " NOTE_FORMAT TRAFFIC_FORMAT, facts->pattern->name, facts->hosts,
			       facts->qps, facts->size, facts->round_bytes, facts->background,
			       facts->last_start, facts->format, facts->start_unit, facts->endless,
			       facts->triggers, facts->failures, facts->cdf_mean);
}

bool job_facts_read(const struct spx_job_info *job, struct job_facts *facts)
{
	char pattern[SPX_NAME_SIZE];
	int background;

	if (sscanf(job->note, "%31s " NOTE_FORMAT TRAFFIC_FORMAT, pattern, &facts->hosts,
		   &facts->qps, &facts->size, &facts->round_bytes, &background, &facts->last_start,
		   &facts->format, &facts->start_unit, &facts->endless, &facts->triggers,
		   &facts->failures, &facts->cdf_mean) != 13)
		return false;
	facts->pattern = pattern_find(pattern, NULL);
	facts->background = background;
	return facts->pattern && facts->hosts > 1 && facts->qps &&
	       (facts->round_bytes || facts->endless) && facts->format < FORMAT_COUNT &&
	       facts->start_unit < START_UNIT_COUNT;
}

static double gbps(double bytes, double picoseconds)
{
	return picoseconds > 0 ? bytes * 8 * SPX_NS / picoseconds : 0;
}

json_t *report_real(double value)
{
	return json_real(round(value * 1e4) / 1e4);
}

json_t *report_us(double picoseconds)
{
	return report_real(picoseconds / SPX_US);
}

int compare_reals(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

/* For how long it has sent. In a scheduled job, that is 0 if it never started. */
static u64 active_time(const u64 *flow, bool scheduled)
{
	bool stopped = flow[SPX_FLOW_STATE] == SPX_FLOW_STOPPED;

	if (!scheduled)
		return flow[SPX_FLOW_ELAPSED];
	if (!flow[SPX_FLOW_STARTED])
		return 0;
	return flow[stopped ? SPX_FLOW_COMPLETED : SPX_FLOW_ELAPSED] - (flow[SPX_FLOW_STARTED] - 1);
}

/* A flow that is merely unfinished has failed too, unless the job was @cut_short. */
static struct pair_summary summarise(const GArray *flows, u32 qps, bool scheduled, bool cut_short)
{
	struct pair_summary summary = { .count = flows->len / qps };
	g_autofree double *rates = g_new(double, summary.count);
	double sum = 0, squares = 0;
	u32 active = 0;

	for (u32 i = 0; i < summary.count; i++) {
		u64 bytes = 0, elapsed = 0;
		bool failed = false;

		for (u32 qp = 0; qp < qps; qp++) {
			const u64 *flow = g_array_index(flows, struct flow, i * qps + qp).field;

			bytes += flow[SPX_FLOW_BYTES];
			elapsed = spx_max(elapsed, active_time(flow, scheduled));
			failed |= flow[SPX_FLOW_STATE] == SPX_FLOW_FAILED ||
				  (flow[SPX_FLOW_STATE] == SPX_FLOW_UNFINISHED && !cut_short);
		}
		if (failed && !summary.failed++)
			summary.first_failed = g_array_index(flows, struct flow, i * qps).field;
		if (!elapsed)
			continue;
		rates[active] = gbps(bytes, elapsed);
		sum += rates[active];
		squares += rates[active] * rates[active];
		active++;
	}
	if (!active)
		return summary;

	qsort(rates, active, sizeof(*rates), compare_reals);
	summary.min = rates[0];
	summary.p01 = rates[(active - 1) / 100];
	summary.mean = sum / active;
	summary.max = rates[active - 1];
	summary.jain = squares > 0 ? sum * sum / (active * squares) : 0;
	return summary;
}

/* From the interval in which the first flow starts */
static json_t *series(const GArray *samples, u64 interval, const GArray *flows)
{
	json_t *points = json_array();

	if (!interval)
		return points;
	for (u64 i = traffic_first_start(flows) / interval; i < samples->len; i++) {
		json_t *end = report_us((i + 1.0) * interval);
		json_t *rate = report_real(gbps(g_array_index(samples, u64, i), interval));

		json_array_append_new(points, json_pack("{so so}", "t_us", end, "gbps", rate));
	}
	return points;
}

static void add_count(json_t *report, const char *key, u64 count)
{
	json_object_set_new(report, key, json_integer(count));
}

/* As nccl-tests define them, over the time that is not spent computing. */
static void add_bandwidths(json_t *report, const struct spx_job_info *job,
			   const struct job_facts *facts)
{
	double bytes = job->results[SPX_RESULT_BYTES], time = job->results[SPX_RESULT_ELAPSED];
	double rounds = facts->pattern->input ? 0 : bytes / facts->round_bytes;
	double computing = ceil(rounds) * job->settings[SPX_JOB_COMPUTE];
	double bus = gbps(bytes / facts->hosts, time - computing);
	double passes = facts->pattern->passes * (facts->hosts - 1.0) / facts->hosts;

	json_object_set_new(report, "busbw_gbps", passes > 0 ? report_real(bus) : json_null());
	json_object_set_new(report, "algbw_gbps",
			    passes > 0 ? report_real(bus / passes) : json_null());
	json_object_set_new(report, "goodput_gbps", report_real(gbps(bytes, time)));
	json_object_set_new(report, "rounds", report_real(rounds));
	json_object_set_new(report, "step_us",
			    rounds > 0 ? report_us(time / rounds) : json_null());
}

static json_t *word_or_null(const char * const *words, u32 index)
{
	return index ? json_string(words[index]) : json_null();
}

/* What was read. Goodput counts from the first start, which HPCC's files put at 2 s. */
static void add_traffic(json_t *report, const struct spx_job_info *job,
			const struct job_facts *facts, const GArray *flows)
{
	const u64 *results = job->results;
	u64 first = traffic_first_start(flows);

	json_object_set_new(report, "goodput_gbps",
			    report_real(gbps(results[SPX_RESULT_BYTES],
					     (double)results[SPX_RESULT_ELAPSED] - first)));
	json_object_set_new(report, "format", word_or_null(traffic_formats, facts->format));
	json_object_set_new(report, "start_unit", word_or_null(start_units, facts->start_unit));
	json_object_set_new(report, "cdf_mean_bytes",
			    facts->cdf_mean > 0 ? report_real(facts->cdf_mean) : json_null());
	add_count(report, "offered_bytes", facts->round_bytes);
	add_count(report, "endless_flows", facts->endless);
	add_count(report, "triggers", facts->triggers);
	add_count(report, "failed_links", facts->failures);
	json_object_set_new(report, "first_start_us", report_us(first));
}

static json_t *flow_ends(const struct fabric *fabric, const u64 *flow)
{
	if (!flow || spx_max(flow[SPX_FLOW_SRC], flow[SPX_FLOW_DST]) >= fabric->nodes->len)
		return json_null();
	return json_pack("{ss ss}", "src", fabric_node(fabric, flow[SPX_FLOW_SRC])->name,
			 "dst", fabric_node(fabric, flow[SPX_FLOW_DST])->name);
}

static json_t *build_report(const struct fabric *fabric, const struct spx_job_info *job,
			    const GArray *flows, const GArray *samples, bool interrupted)
{
	const u64 *results = job->results;
	u64 duration = job->settings[SPX_JOB_DURATION];
	json_t *report = json_pack("{ss}", "name", job->name);
	struct pair_summary pairs;
	struct job_facts facts;

	job_facts_read(job, &facts);
	pairs = summarise(flows, facts.qps, facts.pattern->input, interrupted || duration);

	json_object_set_new(report, "pattern", json_string(facts.pattern->name));
	add_count(report, "hosts", facts.hosts);
	add_count(report, "size", facts.size);
	add_count(report, "flows", pairs.count);
	add_count(report, "failed_flows", pairs.failed);
	json_object_set_new(report, "first_failed", flow_ends(fabric, pairs.first_failed));
	add_count(report, "bytes", results[SPX_RESULT_BYTES]);
	add_count(report, "packets", results[SPX_RESULT_PACKETS]);
	json_object_set_new(report, "time_us", report_us(results[SPX_RESULT_ELAPSED]));
	add_bandwidths(report, job, &facts);
	json_object_set_new(report, "flow_gbps",
			    json_pack("{so, so, so, so}", "min", report_real(pairs.min),
				      "p01", report_real(pairs.p01),
				      "mean", report_real(pairs.mean),
				      "max", report_real(pairs.max)));
	json_object_set_new(report, "jain", report_real(pairs.jain));
	json_object_set_new(report, "latency_us",
			    json_pack("{so so so}",
				      "p50", report_us(results[SPX_RESULT_LATENCY_P50]),
				      "p99", report_us(results[SPX_RESULT_LATENCY_P99]),
				      "max", report_us(results[SPX_RESULT_LATENCY_MAX])));
	add_count(report, "drops", results[SPX_RESULT_DROPS]);
	add_count(report, "retransmits", results[SPX_RESULT_RETRANSMITS]);
	add_count(report, "ecn_marks", results[SPX_RESULT_ECN_MARKS]);
	add_count(report, "pauses", results[SPX_RESULT_PAUSES]);
	add_count(report, "reordered", results[SPX_RESULT_REORDERED]);
	add_count(report, "intruders", results[SPX_RESULT_INTRUDERS]);
	json_object_set_new(report, "interrupted", json_boolean(interrupted));
	json_object_set_new(report, "series",
			    series(samples, job->settings[SPX_JOB_SAMPLE], flows));
	json_object_set_new(report, "digest", json_sprintf("%016llx", results[SPX_RESULT_DIGEST]));
	if (facts.pattern->input)
		add_traffic(report, job, &facts, flows);
	return report;
}

json_t *report_new(struct fabric *fabric, const struct spx_job_info *job, bool interrupted,
		   struct tables *tables, GError **error)
{
	g_autoptr(GArray) flows = g_array_new(false, false, sizeof(struct flow));
	g_autoptr(GArray) samples = g_array_new(false, false, sizeof(u64));
	g_autoptr(json_t) report = NULL;

	if (!fabric_call(fabric, flow_get, job->id, flows, error) ||
	    !fabric_call(fabric, series_get, job->id, samples, error))
		return NULL;
	report = build_report(fabric, job, flows, samples, interrupted);
	if (job->settings[SPX_JOB_SCHEDULED] &&
	    !completion_report(fabric, job->name, flows, report, tables, error))
		return NULL;
	return g_steal_pointer(&report);
}

bool report_failed(const json_t *report)
{
	return json_integer_value(json_object_get(report, "failed_flows")) ||
	       json_is_true(json_object_get(report, "interrupted"));
}

json_t *report_field(const json_t *report, const char *path)
{
	const char *dot = strchr(path, '.');

	if (!dot)
		return json_object_get(report, path);
	return json_object_get(json_object_getn(report, path, dot - path), dot + 1);
}
