// SPDX-License-Identifier: GPL-2.0
/* `sample`: queues or flows at short intervals, as CSV or as a trace for Perfetto. */
#include "tools/lib/fabric/places.h"
#include "tools/lib/monitor/observation.h"

#define DEFAULT_INTERVAL	(10 * SPX_US)

enum format {
	FORMAT_CSV,
	FORMAT_PERFETTO,
};

static const char * const format_names[] = { "csv", "perfetto" };

enum scale {
	SCALE_NONE,
	SCALE_GBPS,		/* from the interval's bytes */
	SCALE_FROM_MBPS,
	SCALE_US,
};

struct column {
	const char *name;
	u32 field;
	enum scale scale;
};

/* The first two columns name the target. */
struct layout {
	const char *keys;
	const char *separator;
	struct column columns[9];	/* ends with an empty one */
};

static const struct layout queue_layout = { "node,port", ":", {
	{ "queue_bytes", SPX_QUEUE_BYTES, SCALE_NONE },
	{ "tx_bytes", SPX_QUEUE_TX_BYTES, SCALE_NONE },
	{ "tx_gbps", SPX_QUEUE_TX_BYTES, SCALE_GBPS },
	{ "rx_gbps", SPX_QUEUE_RX_BYTES, SCALE_GBPS },
	{ "ecn_marks", SPX_QUEUE_MARKS, SCALE_NONE },
	{ "drops", SPX_QUEUE_DROPS, SCALE_NONE },
	{ "paused", SPX_QUEUE_PAUSED, SCALE_NONE },
	{ "pausing", SPX_QUEUE_PAUSING, SCALE_NONE },
} };

static const struct layout flow_layout = { "src,dst", " to ", {
	{ "rx_bytes", SPX_TRAFFIC_RX_BYTES, SCALE_NONE },
	{ "tx_gbps", SPX_TRAFFIC_TX_BYTES, SCALE_GBPS },
	{ "rx_gbps", SPX_TRAFFIC_RX_BYTES, SCALE_GBPS },
	{ "ecn_marks", SPX_TRAFFIC_MARKS, SCALE_NONE },
	{ "drops", SPX_TRAFFIC_DROPS, SCALE_NONE },
	{ "allowed_gbps", SPX_TRAFFIC_RATE, SCALE_FROM_MBPS },
	{ "window_bytes", SPX_TRAFFIC_WINDOW, SCALE_NONE },
	{ "rtt_us", SPX_TRAFFIC_RTT, SCALE_US },
} };

/* Names have only letters, digits and "_.-", so neither format has to quote them. */
struct label {
	char first[SPX_NAME_SIZE];
	char second[SPX_NAME_SIZE];
};

struct sampler {
	struct observation observation;
	const struct layout *layout;
	GArray *labels;		/* by target */
	u64 interval;
	u64 format;
	u64 limit;		/* of rows, or 0 */
	char *path;
	void *watch;

	/* The sink's, until the watch has stopped */
	FILE *file;
	u64 rows;
	struct spx_row *last;	/* by target */
	int write_errno;
};

static void write_value(struct sampler *sampler, const struct column *column,
			const struct spx_row *row)
{
	const double divisors[] = {
		[SCALE_GBPS] = sampler->interval / 8000.0,
		[SCALE_FROM_MBPS] = 1000,
		[SCALE_US] = SPX_US,
	};

	if (column->scale == SCALE_NONE)
		fprintf(sampler->file, "%llu", row->field[column->field]);
	else
		fprintf(sampler->file, "%.3f", row->field[column->field] / divisors[column->scale]);
}

static void write_time(struct sampler *sampler, const struct spx_row *row)
{
	u64 time = row->field[SPX_ROW_TIME];

	fprintf(sampler->file, "%llu.%03llu", time / SPX_US, time % SPX_US / SPX_NS);
}

static void write_line(struct sampler *sampler, const struct spx_row *row)
{
	const struct label *label = &g_array_index(sampler->labels, struct label,
						   row->field[SPX_ROW_TARGET]);

	write_time(sampler, row);
	fprintf(sampler->file, ",%s,%s", label->first, label->second);
	for (const struct column *column = sampler->layout->columns; column->name; column++) {
		fputc(',', sampler->file);
		write_value(sampler, column, row);
	}
	fputc('\n', sampler->file);
}

/* In the Trace Event Format, a target is a process, and a counter keeps its value. */
static void write_counters(struct sampler *sampler, const struct spx_row *row)
{
	struct spx_row *last = &sampler->last[row->field[SPX_ROW_TARGET]];

	for (const struct column *column = sampler->layout->columns; column->name; column++) {
		if (last->field[SPX_ROW_TIME] &&
		    last->field[column->field] == row->field[column->field])
			continue;
		fprintf(sampler->file, ",\n{\"ph\":\"C\",\"pid\":%llu,\"name\":\"%s\",\"ts\":",
			row->field[SPX_ROW_TARGET] + 1, column->name);
		write_time(sampler, row);
		fputs(",\"args\":{\"value\":", sampler->file);
		write_value(sampler, column, row);
		fputs("}}", sampler->file);
	}
	*last = *row;
}

static void write_preamble(struct sampler *sampler)
{
	const struct layout *layout = sampler->layout;

	if (sampler->format == FORMAT_CSV) {
		fprintf(sampler->file, "time_us,%s", layout->keys);
		for (const struct column *column = layout->columns; column->name; column++)
			fprintf(sampler->file, ",%s", column->name);
		fputc('\n', sampler->file);
		return;
	}

	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", sampler->file);
	for (u32 i = 0; i < sampler->labels->len; i++) {
		const struct label *label = &g_array_index(sampler->labels, struct label, i);

		fprintf(sampler->file,
			"%s\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":\"%s%s%s\"}}",
			i ? "," : "", i + 1, label->first, layout->separator, label->second);
	}
}

/* A file keeps its old contents until the sampling has really started. */
static void begin_file(struct sampler *sampler)
{
	if (!command_empty_file(sampler->file, sampler->path))
		sampler->write_errno = errno;
	write_preamble(sampler);
}

static bool write_row(struct row_sink *sink, const struct spx_row *row)
{
	struct sampler *sampler = container_of(sink, struct sampler, observation.sink);

	if (!sampler->rows++)
		begin_file(sampler);
	if (sampler->format == FORMAT_CSV)
		write_line(sampler, row);
	else
		write_counters(sampler, row);
	if (ferror(sampler->file))
		sampler->write_errno = errno ?: EIO;
	return !sampler->write_errno && sampler->rows != sampler->limit;
}

static void sampler_free(struct sampler *sampler)
{
	g_clear_pointer(&sampler->file, fclose);
	g_array_unref(sampler->labels);
	g_free(sampler->last);
	g_free(sampler->path);
	g_free(sampler);
}

static void report(struct sampler *sampler, u64 lost)
{
	struct command *cmd = &sampler->observation.cmd;

	if (cmd->json)
		command_print_json(cmd, json_pack("{ss sI sI}", "file", sampler->path,
						  "rows", (json_int_t)sampler->rows,
						  "lost", (json_int_t)lost));
	else
		command_printf(cmd, "sample %s: %llu row%s written, %llu lost\n", sampler->path,
			       sampler->rows, sampler->rows == 1 ? "" : "s", lost);
}

static bool end_sampling(struct observation *observation, GError **error)
{
	struct sampler *sampler = container_of(observation, struct sampler, observation);
	u64 lost = observation_stop_watch(observation, sampler->watch);
	bool ok;
	int err;

	session_step_aside(observation->cmd.session);
	if (!sampler->rows)
		begin_file(sampler);
	if (sampler->format == FORMAT_PERFETTO)
		fputs("\n]}\n", sampler->file);
	err = fclose(g_steal_pointer(&sampler->file)) ? errno : sampler->write_errno;
	session_step_in(observation->cmd.session);

	ok = observation_check_written(sampler->path, err, error);
	if (ok)
		report(sampler, lost);
	sampler_free(sampler);
	return ok;
}

static const struct observation_ops sampler_ops = {
	.progress = "sampling; Ctrl-C ends it",
	.end = end_sampling,
};

static void add_target(struct sampler *sampler, GArray *targets, const struct spx_target *target,
		       const char *first, const char *second)
{
	struct label label;

	g_strlcpy(label.first, first, sizeof(label.first));
	g_strlcpy(label.second, second, sizeof(label.second));
	g_array_append_val(sampler->labels, label);
	g_array_append_val(targets, *target);
}

/* A node stands for its ports that have a link. */
static bool add_queues(struct sampler *sampler, GArray *targets, const struct fabric *fabric,
		       const char *list, u64 class, GError **error)
{
	g_autoptr(GArray) places = places_parse(fabric, list, PLACE_NODE | PLACE_PORT, error);
	struct spx_target target = { .field[SPX_TARGET_KIND] = SPX_TARGET_QUEUE };

	sampler->layout = &queue_layout;
	target.field[SPX_TARGET_CLASS] = class < SPX_CLASSES ? class + 1 : 0;
	for (u32 i = 0; places && i < places->len; i++) {
		struct place place = place_at(places, i);
		const struct node *node = fabric_node(fabric, place.node);

		for (u32 port = 0; port < node->port_count; port++) {
			if (place.port == NO_INDEX ? !port_has_link(&node->ports[port]) :
						     place.port != port)
				continue;
			target.field[SPX_TARGET_NODE] = place.node;
			target.field[SPX_TARGET_PORT] = port;
			add_target(sampler, targets, &target, node->name,
				   port_name(node, port).text);
		}
	}
	return places;
}

static bool add_flows(struct sampler *sampler, GArray *targets, const struct fabric *fabric,
		      const char *from, const char *to, GError **error)
{
	g_autoptr(GArray) sources = places_parse(fabric, from, PLACE_HOST, error);
	g_autoptr(GArray) sinks = sources ? places_parse(fabric, to, PLACE_HOST, error) : NULL;
	struct spx_target target = { .field[SPX_TARGET_KIND] = SPX_TARGET_FLOW };

	sampler->layout = &flow_layout;
	for (u32 i = 0; sinks && i < sources->len && targets->len <= SPX_MAX_TARGETS; i++) {
		for (u32 j = 0; j < sinks->len; j++) {
			const struct node *src = fabric_node(fabric, place_at(sources, i).node);
			const struct node *dst = fabric_node(fabric, place_at(sinks, j).node);

			target.field[SPX_TARGET_NODE] = src->index;
			target.field[SPX_TARGET_PEER] = dst->index;
			if (src != dst)
				add_target(sampler, targets, &target, src->name, dst->name);
		}
	}
	return sinks;
}

static bool parse(struct command *cmd, struct sampler *sampler, GArray *targets, GError **error)
{
	const char *list = args_need(&cmd->args, "the list of ports or hosts", error);
	const char *path = list ? args_need(&cmd->args, "the file", error) : NULL, *to = NULL;
	u64 class = SPX_CLASSES;
	const struct keyword keywords[] = {
		KEYWORD_TEXT("to", &to),
		KEYWORD_TIME("every", SPX_MIN_INTERVAL, &sampler->interval),
		KEYWORD_COUNT("class", 0, SPX_CLASSES - 1, &class),
		KEYWORD_COUNT("count", 1, U32_MAX, &sampler->limit),
		{
			.info = SPX_PARAM("format", 0, CHOICE, 0, FORMAT_PERFETTO, 0, NULL,
					  .choices = format_names),
			.value = &sampler->format,
		},
		{}
	};

	if (!path)
		return false;
	sampler->path = g_strdup(path);
	sampler->interval = DEFAULT_INTERVAL;
	sampler->format = g_str_has_suffix(path, ".json") ? FORMAT_PERFETTO : FORMAT_CSV;
	if (!args_parse(&cmd->args, keywords, error))
		return false;
	if (to && class < SPX_CLASSES)
		return fail(error, "'class' chooses a port's queue; leave it out with 'to'");
	if (to ? !add_flows(sampler, targets, cmd->fabric, list, to, error) :
		 !add_queues(sampler, targets, cmd->fabric, list, class, error))
		return false;
	if (!targets->len)
		return fail(error, "there is nothing to sample; name %s",
			    to ? "two different hosts" : "a port, or a node that has links");

	sampler->limit *= targets->len;
	sampler->last = g_new0(struct spx_row, targets->len);
	return true;
}

static bool do_sample(struct command *cmd, GError **error)
{
	g_autoptr(GArray) targets = g_array_new(false, false, sizeof(struct spx_target));
	struct sampler *sampler = g_new0(struct sampler, 1);

	sampler->labels = g_array_new(false, false, sizeof(struct label));
	sampler->observation.sink.row = write_row;
	if (parse(cmd, sampler, targets, error))
		sampler->file = command_take_file(cmd, sampler->path, error);
	if (sampler->file &&
	    telemetry_call(cmd->fabric, watch_start, (struct spx_target *)targets->data,
			   targets->len, sampler->interval, &sampler->observation.sink,
			   &sampler->watch, error))
		return observation_run(&sampler->observation, &sampler_ops, cmd, error);
	sampler_free(sampler);
	return false;
}

const struct command_info cmd_sample = {
	.name = "sample",
	.usage = "LIST FILE [class N | to HOSTS] [every T] [count N] [format csv|perfetto]",
	.help =
		"Write the queues of the listed ports, or the flows from the listed hosts to HOSTS,\n"
		"every T [10us, at least 1us] while the fabric has traffic. FILE (- is standard\n"
		"output) is CSV, or a trace for Perfetto if it ends in .json. It ends at N samples\n"
		"or on Ctrl-C. In a fabric file it records the commands that follow.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_sample,
};
