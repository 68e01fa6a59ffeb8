// SPDX-License-Identifier: GPL-2.0
/*
 * A large fabric has a hundred thousand samples, and may be scraped each second
 * in an emulated CPU. So each name, set of labels and bound is formatted once,
 * and nothing goes through printf().
 */
#include "kernel/model/reason.h"
#include "tools/lib/fabric/fabric.h"
#include "tools/lib/monitor/metrics.h"

#define NUMBER_SIZE	32
#define BYTES_PER_MBIT	125000

/* One set of labels, with the fields that all metrics of its source choose from */
struct row {
	const char *labels;		/* from the opening brace, without the closing one */
	u32 length;
	u32 kind;			/* as a bit */
	const void *fields;
};

/* Text of our own that many samples share */
struct piece {
	char text[128];
	size_t length;
};

static const struct piece brace = { "} ", 2 };

struct exposition {
	GArray *rows[METRIC_SOURCE_COUNT];
	GStringChunk *strings;
	GString *labels;		/* of the row to come */
	u32 kind;
};

static const struct {
	u64 base;
	enum metric_unit unit;
} bounds[__SPX_HISTOGRAM_COUNT] = {
	[SPX_HISTOGRAM_DEPTH] = { SPX_DEPTH_BASE, METRIC_AS_IS },
	[SPX_HISTOGRAM_WAIT] = { SPX_TIME_BASE, METRIC_PS },
	[SPX_HISTOGRAM_LATENCY] = { SPX_TIME_BASE, METRIC_PS },
};

/* Returns the end. The decimal is exact, and has no trailing zero. */
static char *put_number(char *to, u64 value, enum metric_unit unit)
{
	int decimals = unit == METRIC_PS ? 12 : unit == METRIC_NS ? 9 : 0;
	char digits[NUMBER_SIZE];
	int count = 0;

	if (unit == METRIC_MBPS)
		value *= BYTES_PER_MBIT;
	for (; decimals && value % 10 == 0; decimals--)
		value /= 10;
	for (; value || count <= decimals; value /= 10)
		digits[count++] = '0' + value % 10;
	while (count) {
		if (count == decimals)
			*to++ = '.';
		*to++ = digits[--count];
	}
	return to;
}

/* Returns the length that the labels had before. */
static gsize add_label(struct exposition *expo, const char *name, const char *value)
{
	GString *labels = expo->labels;
	gsize before = labels->len;

	g_string_append_c(labels, before ? ',' : '{');
	g_string_append(labels, name);
	g_string_append(labels, "=\"");
	for (const char *c = value; *c; c++) {
		if (*c == '\\' || *c == '"')
			g_string_append_c(labels, '\\');
		/* Only another user of the netlink family could have made such a name. */
		g_string_append_c(labels, g_ascii_isprint(*c) ? *c : '?');
	}
	g_string_append_c(labels, '"');
	return before;
}

static void add_row(struct exposition *expo, enum metric_source source, const void *fields)
{
	struct row row = {
		.labels = g_string_chunk_insert_len(expo->strings, expo->labels->str,
						    expo->labels->len),
		.length = expo->labels->len,
		.kind = expo->kind,
		.fields = fields,
	};

	g_array_append_val(expo->rows[source], row);
}

static void add_labelled_row(struct exposition *expo, enum metric_source source, const void *fields,
			     const char *label, const char *value)
{
	gsize before = add_label(expo, label, value);

	add_row(expo, source, fields);
	g_string_truncate(expo->labels, before);
}

static void add_numbered_row(struct exposition *expo, enum metric_source source, const void *fields,
			     const char *label, u32 number)
{
	char text[NUMBER_SIZE];

	*put_number(text, number, METRIC_AS_IS) = '\0';
	add_labelled_row(expo, source, fields, label, text);
}

static void add_cable(struct exposition *expo, const struct fabric_stats *stats,
		      const struct port_stats *port)
{
	const struct port_stats *peer = stats_peer(stats, port);
	const struct node_stats *node = stats_node(stats, port->node);
	gsize before = add_label(expo, "kind", kind_name(node->stats.value[SPX_NODE_STAT_KIND]));
	static const u64 one = 1;

	if (peer) {
		add_label(expo, "peer_node", stats_node(stats, peer->node)->name);
		add_label(expo, "peer_port", stats_port_name(stats, peer).text);
	}
	add_row(expo, METRIC_OF_CABLE, &one);
	g_string_truncate(expo->labels, before);
}

/* Most classes and reasons never occur, and have no series until they do. */
static void add_port(struct exposition *expo, const struct fabric_stats *stats,
		     const struct port_stats *port)
{
	gsize before = add_label(expo, "port", stats_port_name(stats, port).text);
	const struct spx_port_stats *own = &port->stats;

	add_cable(expo, stats, port);
	add_row(expo, METRIC_OF_COUNTERS, own->counters);
	add_row(expo, METRIC_OF_PORT, own->value);
	add_row(expo, METRIC_OF_HISTOGRAMS, own->histograms);
	for (u32 class = 0; class < SPX_CLASSES; class++)
		if (stats_class_is_used(port, class))
			add_numbered_row(expo, METRIC_OF_CLASS, own->classes[class], "class",
					 class);
	for (u32 reason = 0; reason < __SPX_REASON_COUNT; reason++)
		if (own->drops[reason] && spx_reason_info(reason))
			add_labelled_row(expo, METRIC_OF_REASON, &own->drops[reason], "reason",
					 spx_reason_info(reason)->name);
	g_string_truncate(expo->labels, before);
}

static void add_node(struct exposition *expo, const struct fabric_stats *stats,
		     const struct node_stats *node)
{
	gsize before = add_label(expo, "node", node->name);

	expo->kind = BIT(node->stats.value[SPX_NODE_STAT_KIND]);
	add_row(expo, METRIC_OF_NODE, node->stats.value);
	for (u32 pool = 0; pool < __SPX_POOL_COUNT; pool++)
		if (node->stats.pools[pool][SPX_POOL_STAT_SIZE])
			add_numbered_row(expo, METRIC_OF_POOL, node->stats.pools[pool], "pool",
					 pool);
	for (u32 i = 0; i < node->linked_ports; i++)
		add_port(expo, stats, stats_port_at(stats, node->first_port + i));
	g_string_truncate(expo->labels, before);
}

static void add_fabric(struct exposition *expo, const char *name, const struct fabric_stats *stats)
{
	g_string_truncate(expo->labels, 0);
	add_label(expo, "fabric", name);
	expo->kind = ~0U;
	add_row(expo, METRIC_OF_CLOCK, stats->clock);
	for (u32 i = 0; i < stats->nodes->len; i++)
		add_node(expo, stats, stats_node(stats, i));
}

static struct piece piece_of(const char *start, const char *end)
{
	struct piece piece;

	piece.length = stpcpy(stpcpy(piece.text, start), end) - piece.text;
	return piece;
}

/* @closing follows the labels. */
static void write_sample(GString *out, const struct piece *name, const struct row *row,
			 const struct piece *closing, u64 value, enum metric_unit unit)
{
	gsize start = out->len;
	char *to;

	g_string_set_size(out, start + name->length + row->length + closing->length + NUMBER_SIZE);
	to = mempcpy(out->str + start, name->text, name->length);
	to = mempcpy(to, row->labels, row->length);
	to = mempcpy(to, closing->text, closing->length);
	to = put_number(to, value, unit);
	*to++ = '\n';
	g_string_truncate(out, to - out->str);
}

static struct piece bucket_closing(const struct metric *metric, u32 bucket)
{
	char label[2 * NUMBER_SIZE];
	char *bound = stpcpy(label, ",le=\"");

	if (bucket == SPX_BUCKETS - 1)
		stpcpy(bound, "+Inf");
	else
		*put_number(bound, bounds[metric->field].base << bucket,
			    bounds[metric->field].unit) = '\0';
	return piece_of(label, "\"} ");
}

static void write_histograms(GString *out, const struct metric *metric, const GArray *rows)
{
	const struct piece bucket_name = piece_of(metric->name, "_bucket");
	const struct piece count_name = piece_of(metric->name, "_count");
	const struct piece sum_name = piece_of(metric->name, "_sum");
	struct piece closings[SPX_BUCKETS];

	for (u32 bucket = 0; bucket < SPX_BUCKETS; bucket++)
		closings[bucket] = bucket_closing(metric, bucket);

	for (u32 i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);
		const u64 *fields = row->fields;
		u64 count = 0;

		if (!(row->kind & metric->kinds))
			continue;
		fields += metric->field * __SPX_HISTOGRAM_FIELD_COUNT;
		for (u32 bucket = 0; bucket < SPX_BUCKETS; bucket++) {
			count += fields[SPX_HISTOGRAM_FIRST + bucket];
			write_sample(out, &bucket_name, row, &closings[bucket], count,
				     METRIC_AS_IS);
		}
		write_sample(out, &sum_name, row, &brace, fields[SPX_HISTOGRAM_SUM], metric->unit);
		write_sample(out, &count_name, row, &brace, count, METRIC_AS_IS);
	}
}

static void write_values(GString *out, const struct metric *metric, const GArray *rows)
{
	const struct piece name = piece_of(metric->name, "");

	for (u32 i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);
		const u64 *fields = row->fields;

		if (row->kind & metric->kinds)
			write_sample(out, &name, row, &brace, fields[metric->field], metric->unit);
	}
}

static const char *type_of(const struct metric *metric)
{
	if (metric->source == METRIC_OF_HISTOGRAMS)
		return "histogram";
	return g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge";
}

static void write_metric(GString *out, const struct metric *metric, const GArray *rows)
{
	g_autofree char *heading = g_strconcat("# HELP ", metric->name, " ", metric->help,
					       "\n# TYPE ", metric->name, " ", type_of(metric),
					       "\n", NULL);

	g_string_append(out, heading);
	if (metric->source == METRIC_OF_HISTOGRAMS)
		write_histograms(out, metric, rows);
	else
		write_values(out, metric, rows);
}

/* The samples of a metric must be together, so all fabrics are read first. */
static GString *expose(const GPtrArray *names, const GPtrArray *all_stats)
{
	struct exposition expo = {
		.strings = g_string_chunk_new(1 << 16),
		.labels = g_string_new(NULL),
	};
	GString *out = g_string_new(NULL);

	for (u32 source = 0; source < METRIC_SOURCE_COUNT; source++)
		expo.rows[source] = g_array_new(false, false, sizeof(struct row));
	for (u32 i = 0; i < names->len; i++)
		if (all_stats->pdata[i])
			add_fabric(&expo, names->pdata[i], all_stats->pdata[i]);
	for (const struct metric *metric = metrics; metric->name; metric++)
		write_metric(out, metric, expo.rows[metric->source]);

	for (u32 source = 0; source < METRIC_SOURCE_COUNT; source++)
		g_array_unref(expo.rows[source]);
	g_string_free(expo.labels, true);
	g_string_chunk_free(expo.strings);
	return out;
}

static void free_stats(void *stats)
{
	if (stats)
		stats_free(stats);
}

GString *metrics_text(struct backend *be, const char *fabric, GError **error)
{
	g_autoptr(GPtrArray) all_stats = g_ptr_array_new_with_free_func(free_stats);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (fabric)
		g_ptr_array_add(names, g_strdup(fabric));
	else if (!be->ops->fabric_list(be, names, error))
		return NULL;

	for (u32 i = 0; i < names->len; i++) {
		g_autoptr(GError) problem = NULL;

		g_ptr_array_add(all_stats, stats_read(be, names->pdata[i], &problem));
		/* One that has just been deleted must not cost the others their scrape. */
		if (problem && problem->code != ENOENT) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return NULL;
		}
	}
	return expose(names, all_stats);
}
