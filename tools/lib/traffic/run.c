// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/tenant.h"
#include "tools/lib/traffic/run.h"

#define MAX_SIZE	BIT_ULL(40)
#define MAX_QPS		1024
#define MAX_STEPS	1000000
#define MAX_DSCP	63
#define NO_DSCP		(~0ULL)
#define POISSON_LOAD	(SPX_ONE / 10 * 3)	/* as HPCC's generator */
#define POISSON_FLOWS	10000
#define NO_CDF		"poisson needs the sizes of its flows; add 'cdf FILE'"

#define KEYWORD_CHOICE(word, list, where)						\
	{ .info = { .name = (word), .unit = SPX_UNIT_CHOICE, .max = ARRAY_SIZE(list) - 1,	\
		    .choices = (list) },							\
	  .value = (where) }

static bool check_samples(const struct run *run, u64 time, GError **error)
{
	u64 interval = run->settings[SPX_JOB_SAMPLE];

	return !interval || time / interval <= SPX_MAX_SAMPLES ||
	       fail(error, "a series has at most %u samples; give a longer 'sample'",
		    SPX_MAX_SAMPLES);
}

static bool check_options(const struct run *run, const char *cdf, GError **error)
{
	const struct pattern *pattern = run->workload.pattern;
	const struct traffic *traffic = &run->traffic;
	const u64 *settings = run->settings;

	if (!pattern->computes && (settings[SPX_JOB_COMPUTE] || settings[SPX_JOB_ROUNDS]))
		return fail(error,
			    "'compute' and 'steps' belong to train; repeat %s with 'duration'",
			    pattern->name);
	if (pattern->input != INPUT_FLOWS && (traffic->format || traffic->start_unit))
		return fail(error, "'format' and 'start-unit' belong to flows");
	if (pattern->input != INPUT_CDF && (cdf || traffic->count))
		return fail(error, "'cdf' and 'count' belong to poisson");
	if (pattern->input == INPUT_CDF && !cdf)
		return fail(error, NO_CDF);
	if (pattern->input && (run->workload.size || run->workload.qps))
		return fail(error, "%s takes no 'size' or 'qps'; its file decides", pattern->name);
	if (pattern->input == INPUT_FLOWS && settings[SPX_JOB_LOAD])
		return fail(error, "flows takes no 'load'; its file decides");
	if (tables_wanted(&run->tables) && !pattern->input)
		return fail(error, "'csv' and 'slowdown-csv' belong to flows and poisson");
	if (tables_wanted(&run->tables) && run->facts.background)
		return fail(error, "a background run reports to 'wait'; name the CSV files there");
	return check_samples(run, settings[SPX_JOB_DURATION], error);
}

/* Its load and duration are those of the arrivals. Each flow then runs freely, to its end. */
static void settle_poisson(struct run *run)
{
	struct traffic *traffic = &run->traffic;
	u64 *settings = run->settings;

	traffic->seed = run->workload.seed;
	traffic->load = settings[SPX_JOB_LOAD] ?: POISSON_LOAD;
	traffic->duration = settings[SPX_JOB_DURATION];
	if (!traffic->duration && !traffic->count)
		traffic->count = POISSON_FLOWS;
	settings[SPX_JOB_LOAD] = 0;
	settings[SPX_JOB_DURATION] = 0;
}

static void fill_in_defaults(struct run *run)
{
	struct workload *workload = &run->workload;
	u64 *settings = run->settings;

	workload->size = workload->size ?: workload->pattern->default_size;
	workload->qps = workload->qps ?: 1;
	if (workload->pattern->input == INPUT_CDF)
		settle_poisson(run);
	if (!settings[SPX_JOB_ROUNDS] && (!settings[SPX_JOB_DURATION] || workload->pattern->input))
		settings[SPX_JOB_ROUNDS] = 1;
	settings[SPX_JOB_SEED] = workload->seed;
	settings[SPX_JOB_SCHEDULED] = workload->pattern->input != INPUT_NONE;
}

static bool has_word(char **words, const char *word)
{
	while (*words && !same_word(*words, word))
		words++;
	return *words;
}

bool run_parse(struct command *cmd, struct run *run, GError **error)
{
	const char *pattern = args_need(&cmd->args, "the pattern", error), *cdf = NULL;
	struct workload *workload = &run->workload;
	u64 *settings = run->settings;
	u64 dscp = NO_DSCP;
	const struct keyword keywords[] = {
		KEYWORD_TEXT("hosts", &run->hosts),
		KEYWORD_TEXT("tenant", &run->tenant),
		KEYWORD_TEXT("name", &run->name),
		KEYWORD_FLAG("background", &run->facts.background),
		KEYWORD_VALUE("size", SPX_UNIT_BYTES, 1, MAX_SIZE, &workload->size),
		KEYWORD_COUNT("qps", 1, MAX_QPS, &workload->qps),
		keyword_like("seed", SPX_PARAM_SEED, &workload->seed),
		KEYWORD_COUNT("dscp", 0, MAX_DSCP, &dscp),
		KEYWORD_VALUE("load", SPX_UNIT_FACTOR, SPX_ONE / 1000, SPX_ONE,
			      &settings[SPX_JOB_LOAD]),
		KEYWORD_TIME("duration", SPX_NS, &settings[SPX_JOB_DURATION]),
		KEYWORD_TIME("timeout", SPX_NS, &settings[SPX_JOB_TIMEOUT]),
		KEYWORD_TIME("sample", SPX_US, &settings[SPX_JOB_SAMPLE]),
		KEYWORD_TIME("compute", 0, &settings[SPX_JOB_COMPUTE]),
		KEYWORD_COUNT("steps", 1, MAX_STEPS, &settings[SPX_JOB_ROUNDS]),
		KEYWORD_CHOICE("format", traffic_formats, &run->traffic.format),
		KEYWORD_CHOICE("start-unit", start_units, &run->traffic.start_unit),
		KEYWORD_TEXT("cdf", &cdf),
		KEYWORD_COUNT("count", 1, SPX_MAX_FLOWS, &run->traffic.count),
		KEYWORD_TABLE(TABLE_FLOWS, &run->tables),
		KEYWORD_TABLE(TABLE_SIZES, &run->tables),
		{}
	};

	workload->pattern = pattern ? pattern_find(pattern, error) : NULL;
	if (!workload->pattern)
		return false;
	if (workload->pattern->input == INPUT_FLOWS) {
		run->path = args_need(&cmd->args, "the file of flows", error);
		if (!run->path)
			return false;
	}
	/* Before a bare file's name is taken for an unknown option */
	if (workload->pattern->input == INPUT_CDF && !has_word(cmd->args.next, "cdf"))
		return fail(error, NO_CDF);
	workload->seed = cmd->fabric->params.value[SPX_PARAM_SEED];
	run->name = workload->pattern->name;
	if (!args_parse(&cmd->args, keywords, error) ||
	    !name_check("job", run->name, "_.-", error) || !check_options(run, cdf, error))
		return false;
	run->path = run->path ?: cdf;
	settings[SPX_JOB_DSCP] = dscp == NO_DSCP ? 0 : dscp + 1;
	fill_in_defaults(run);
	return true;
}

static bool check_hosts(const struct fabric *fabric, const struct run *run, const GArray *places,
			GError **error)
{
	g_autofree bool *listed = g_new0(bool, fabric->nodes->len);

	for (u32 i = 0; i < places->len; i++) {
		u32 host = place_at(places, i).node;

		if (listed[host])
			return fail(error, "%s is listed twice; name each host once",
				    fabric_node(fabric, host)->name);
		listed[host] = true;
	}
	return places->len > 1 || fail(error, "%s needs at least two hosts, but has %u",
				       run->workload.pattern->name, places->len);
}

static bool plan_pattern(struct run *run, const GArray *places, GError **error)
{
	g_autofree u32 *hosts = g_new(u32, places->len);
	struct workload workload = run->workload;

	for (u32 i = 0; i < places->len; i++)
		hosts[i] = place_at(places, i).node;
	workload.host_count = places->len;
	workload.hosts = hosts;
	run->facts.hosts = places->len;
	run->facts.size = workload.size;
	return workload.pattern->generate(&workload, run->flows, error);
}

static void describe_traffic(struct run *run)
{
	const struct traffic *traffic = &run->traffic;
	g_autofree bool *busy = g_new0(bool, traffic->fabric->nodes->len);
	struct job_facts *facts = &run->facts;
	double bytes = 0;

	for (u32 i = 0; i < run->flows->len; i++) {
		const u64 *flow = flow_at(run->flows, i);

		for (enum spx_flow_field end = SPX_FLOW_SRC; end <= SPX_FLOW_DST; end++) {
			facts->hosts += !busy[flow[end]];
			busy[flow[end]] = true;
		}
		facts->last_start = spx_max(facts->last_start, flow[SPX_FLOW_START]);
		facts->endless += !flow[SPX_FLOW_SIZE];
		bytes += flow[SPX_FLOW_SIZE];
	}
	facts->size = bytes / spx_max(run->flows->len - facts->endless, 1);
	facts->format = traffic->format;
	facts->start_unit = traffic->start_unit;
	facts->triggers = traffic->triggers;
	facts->failures = run->failures->len;
	facts->cdf_mean = traffic->cdf_mean;
}

static bool check_end(const struct run *run, const char *keyword, u64 end, const struct text *text,
		      GError **error)
{
	u64 first = traffic_first_start(run->flows);

	return !end || end > first ||
	       text_fail_at(text, 0, error,
			    "the first flow starts at %s, and '%s' counts from 0; give a longer one",
			    unit_format(SPX_UNIT_TIME, first).text, keyword);
}

static bool plan_traffic(const struct fabric *fabric, struct run *run, const GArray *places,
			 struct text *text, GError **error)
{
	bool random = run->workload.pattern->input == INPUT_CDF;
	struct traffic *traffic = &run->traffic;
	const u64 *settings = run->settings;

	traffic->fabric = fabric;
	traffic->hosts = places;
	traffic->by_id = !random && !run->hosts && !run->tenant;
	traffic->flows = run->flows;
	traffic->failures = run->failures;
	if (!(random ? traffic_poisson : traffic_read_flows)(traffic, text, error))
		return false;
	describe_traffic(run);
	for (u32 i = 0; settings[SPX_JOB_DSCP] && i < run->flows->len; i++)
		flow_at(run->flows, i)[SPX_FLOW_DSCP] = 0;

	if (!check_end(run, "duration", settings[SPX_JOB_DURATION], text, error) ||
	    !check_end(run, "timeout", settings[SPX_JOB_TIMEOUT], text, error))
		return false;
	if (run->facts.endless && !settings[SPX_JOB_DURATION])
		return text_fail_at(text, 0, error, "%u of its flows are endless; add 'duration T'",
				    run->facts.endless);
	if (run->failures->len && run->facts.background)
		return text_fail_at(text, 0, error,
				    "its failures take links down, so it cannot run in the background");
	return settings[SPX_JOB_DURATION] || check_samples(run, run->facts.last_start, error);
}

static bool check_flows(const struct fabric *fabric, struct run *run, GError **error)
{
	for (u32 i = 0; i < run->flows->len; i++) {
		const u64 *flow = flow_at(run->flows, i);

		if (fabric->tenants->len &&
		    !tenant_check_pair(fabric, flow[SPX_FLOW_SRC], flow[SPX_FLOW_DST], error))
			return false;
		run->facts.round_bytes += flow[SPX_FLOW_SIZE];
		if (run->facts.round_bytes > G_MAXINT64)
			return fail(error, "a run has less than 2^63 bytes");
	}
	return true;
}

bool run_plan(struct command *cmd, struct run *run, GError **error)
{
	auto_text struct text *text = NULL;
	size_t limit = run->workload.pattern->input == INPUT_CDF ? MAX_CDF_FILE : MAX_FLOW_FILE;
	g_autoptr(GArray) places = NULL;
	const struct fabric *fabric = cmd->fabric;

	run->flows = g_array_new(false, false, sizeof(struct flow));
	run->failures = g_array_new(false, false, sizeof(struct place));
	run->facts.pattern = run->workload.pattern;
	run->facts.qps = run->workload.qps;
	if (run->path) {
		text = command_read_text(cmd, run->path, limit, error);
		if (!text)
			return false;
	}
	places = tenant_choose_hosts(fabric, run->hosts, run->tenant, error);
	return places && check_hosts(fabric, run, places, error) &&
	       (text ? plan_traffic(fabric, run, places, text, error) :
		       plan_pattern(run, places, error)) &&
	       check_flows(fabric, run, error);
}

void run_clear(struct run *run)
{
	g_clear_pointer(&run->flows, g_array_unref);
	g_clear_pointer(&run->failures, g_array_unref);
	tables_clear(&run->tables);
}
