// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/lib/report.h"

#define NOTE_FORMAT	"hosts %u qps %u size %llu round %llu background %d"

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
	return g_strdup_printf("%s " NOTE_FORMAT, facts->pattern->name, facts->hosts, facts->qps,
			       facts->size, facts->round_bytes, facts->background);
}

bool job_facts_read(const struct spx_job_info *job, struct job_facts *facts)
{
	char pattern[SPX_NAME_SIZE];
	int background;

	if (sscanf(job->note, "%31s " NOTE_FORMAT, pattern, &facts->hosts, &facts->qps,
		   &facts->size, &facts->round_bytes, &background) != 6)
		return false;
	facts->pattern = pattern_find(pattern, NULL);
	facts->background = background;
	return facts->pattern && facts->hosts > 1 && facts->qps && facts->round_bytes;
}

static double gbps(double bytes, double picoseconds)
{
	return picoseconds > 0 ? bytes * 8 * SPX_NS / picoseconds : 0;
}

static json_t *rounded(double value)
{
	return json_real(round(value * 1e4) / 1e4);
}

static json_t *microseconds(double picoseconds)
{
	return rounded(picoseconds / SPX_US);
}

static int compare_rates(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

/* A flow that is merely unfinished has failed too, unless the job was @cut_short. */
static struct pair_summary summarise(const GArray *flows, u32 qps, bool cut_short)
{
	struct pair_summary summary = { .count = flows->len / qps };
	g_autofree double *rates = g_new(double, summary.count);
	double sum = 0, squares = 0;

	if (!summary.count)
		return summary;
	for (u32 i = 0; i < summary.count; i++) {
		u64 bytes = 0, elapsed = 0;
		bool failed = false;

		for (u32 qp = 0; qp < qps; qp++) {
			const u64 *flow = g_array_index(flows, struct flow, i * qps + qp).field;

			bytes += flow[SPX_FLOW_BYTES];
			elapsed = spx_max(elapsed, flow[SPX_FLOW_ELAPSED]);
			failed |= flow[SPX_FLOW_STATE] == SPX_FLOW_FAILED ||
				  (flow[SPX_FLOW_STATE] == SPX_FLOW_UNFINISHED && !cut_short);
		}
		if (failed && !summary.failed++)
			summary.first_failed = g_array_index(flows, struct flow, i * qps).field;
		rates[i] = gbps(bytes, elapsed);
		sum += rates[i];
		squares += rates[i] * rates[i];
	}

	qsort(rates, summary.count, sizeof(*rates), compare_rates);
	summary.min = rates[0];
	summary.p01 = rates[(summary.count - 1) / 100];
	summary.mean = sum / summary.count;
	summary.max = rates[summary.count - 1];
	summary.jain = squares > 0 ? sum * sum / (summary.count * squares) : 0;
	return summary;
}

static json_t *series(const GArray *samples, u64 interval)
{
	json_t *points = json_array();

	for (u32 i = 0; i < samples->len; i++) {
		json_t *end = microseconds((i + 1.0) * interval);
		json_t *rate = rounded(gbps(g_array_index(samples, u64, i), interval));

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
	double rounds = bytes / facts->round_bytes;
	double computing = ceil(rounds) * job->settings[SPX_JOB_COMPUTE];
	double bus = gbps(bytes / facts->hosts, time - computing);
	double passes = facts->pattern->passes * (facts->hosts - 1.0) / facts->hosts;

	json_object_set_new(report, "busbw_gbps", passes > 0 ? rounded(bus) : json_null());
	json_object_set_new(report, "algbw_gbps", passes > 0 ? rounded(bus / passes) : json_null());
	json_object_set_new(report, "goodput_gbps", rounded(gbps(bytes, time)));
	json_object_set_new(report, "rounds", rounded(rounds));
	json_object_set_new(report, "step_us",
			    rounds > 0 ? microseconds(time / rounds) : json_null());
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
	pairs = summarise(flows, facts.qps, interrupted || duration);

	json_object_set_new(report, "pattern", json_string(facts.pattern->name));
	add_count(report, "hosts", facts.hosts);
	add_count(report, "size", facts.size);
	add_count(report, "flows", pairs.count);
	add_count(report, "failed_flows", pairs.failed);
	json_object_set_new(report, "first_failed", flow_ends(fabric, pairs.first_failed));
	add_count(report, "bytes", results[SPX_RESULT_BYTES]);
	add_count(report, "packets", results[SPX_RESULT_PACKETS]);
	json_object_set_new(report, "time_us", microseconds(results[SPX_RESULT_ELAPSED]));
	add_bandwidths(report, job, &facts);
	json_object_set_new(report, "flow_gbps",
			    json_pack("{so, so, so, so}", "min", rounded(pairs.min),
				      "p01", rounded(pairs.p01), "mean", rounded(pairs.mean),
				      "max", rounded(pairs.max)));
	json_object_set_new(report, "jain", rounded(pairs.jain));
	json_object_set_new(report, "latency_us",
			    json_pack("{so so so}",
				      "p50", microseconds(results[SPX_RESULT_LATENCY_P50]),
				      "p99", microseconds(results[SPX_RESULT_LATENCY_P99]),
				      "max", microseconds(results[SPX_RESULT_LATENCY_MAX])));
	add_count(report, "drops", results[SPX_RESULT_DROPS]);
	add_count(report, "retransmits", results[SPX_RESULT_RETRANSMITS]);
	add_count(report, "ecn_marks", results[SPX_RESULT_ECN_MARKS]);
	add_count(report, "pauses", results[SPX_RESULT_PAUSES]);
	add_count(report, "reordered", results[SPX_RESULT_REORDERED]);
	add_count(report, "intruders", results[SPX_RESULT_INTRUDERS]);
	json_object_set_new(report, "interrupted", json_boolean(interrupted));
	json_object_set_new(report, "series", series(samples, job->settings[SPX_JOB_SAMPLE]));
	json_object_set_new(report, "digest", json_sprintf("%016llx", results[SPX_RESULT_DIGEST]));
	return report;
}

json_t *report_new(struct fabric *fabric, const struct spx_job_info *job, bool interrupted,
		   GError **error)
{
	g_autoptr(GArray) flows = g_array_new(false, false, sizeof(struct flow));
	g_autoptr(GArray) samples = g_array_new(false, false, sizeof(u64));

	if (!fabric_call(fabric, flow_get, job->id, flows, error) ||
	    !fabric_call(fabric, series_get, job->id, samples, error))
		return NULL;
	return build_report(fabric, job, flows, samples, interrupted);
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
