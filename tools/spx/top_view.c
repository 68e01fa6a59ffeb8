// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tools/lib/commands/command.h"
#include "tools/spx/top_view.h"

#define BAR			"##########"
#define BAR_WIDTH		((int)sizeof(BAR) - 1)
#define NOTABLE_PAUSE		0.02	/* as on the web page */
#define ROWS_ABOVE_PORTS	3
#define MAX_EVENT_ROWS		5

const struct top_order top_orders[] = {
	{ "load", "load" },
	{ "backlog", "queue_bytes" },
	{ "pauses", "paused" },
	{ "marks", "ecn_marks" },
	{ "drops", "drops" },
	{}
};

struct writer {
	line_writer write;
	void *data;
};

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static json_t *element(const json_t *object, const char *key, size_t index)
{
	return json_array_get(json_object_get(object, key), index);
}

static json_int_t reading(const json_t *snapshot, const char *column, size_t port)
{
	return json_integer_value(element(element(snapshot, "frames", 0), column, port));
}

static json_int_t growth(const json_t *before, const json_t *after, const char *column, size_t port)
{
	return MAX(reading(after, column, port) - reading(before, column, port), 0);
}

static const json_t *node_of(const json_t *snapshot, const json_t *port)
{
	return element(snapshot, "nodes", number(port, "node"));
}

static json_t *port_rates(const json_t *before, const json_t *after, size_t i, double ns)
{
	const json_t *port = element(after, "ports", i);
	double gbps = reading(after, "speed", i) / 1000.0;
	double per_ns = ns > 0 ? 1 / ns : 0;
	double tx = 8 * growth(before, after, "tx_bytes", i) * per_ns;

	return json_pack("{ss, ss, sb, sf, sf, sf, sI, sf, sI, sI}",
			 "node", text(node_of(after, port), "name"), "port", text(port, "name"),
			 "carrier", gbps > 0, "load", gbps ? MIN(tx / gbps, 1) : 0, "tx_gbps", tx,
			 "rx_gbps", 8 * growth(before, after, "rx_bytes", i) * per_ns,
			 "queue_bytes", reading(after, "queue_bytes", i),
			 "paused", MIN(growth(before, after, "paused_ns", i) * per_ns, 1),
			 "ecn_marks", growth(before, after, "ecn_marks", i),
			 "drops", growth(before, after, "drops", i));
}

static gint compare_ports(gconstpointer a, gconstpointer b, void *field)
{
	double first = number(*(json_t * const *)a, field);
	double second = number(*(json_t * const *)b, field);

	return (first < second) - (first > second);
}

json_t *top_view_new(json_t *before, json_t *after, double wall_us, const struct top_order *order)
{
	g_autoptr(GPtrArray) ports = g_ptr_array_new();
	double now = number(element(after, "frames", 0), "t_us"), interval, sent = 0;
	json_t *sorted = json_array();

	if (!json_equal(json_object_get(before, "ports"), json_object_get(after, "ports")))
		before = after;
	interval = MAX(now - number(element(before, "frames", 0), "t_us"), 0);
	for (size_t i = 0; element(after, "ports", i); i++) {
		g_ptr_array_add(ports, port_rates(before, after, i, 1000 * interval));
		if (!strcmp(text(node_of(after, element(after, "ports", i)), "kind"), "host"))
			sent += number(ports->pdata[i], "tx_gbps");
	}
	g_ptr_array_sort_with_data(ports, compare_ports, (char *)order->field);
	for (guint i = 0; i < ports->len; i++)
		json_array_append_new(sorted, ports->pdata[i]);

	return json_pack("{ss, sf, sf, sf, sf, ss, so, sO}", "fabric", text(after, "name"),
			 "t_us", now, "interval_us", interval, "wall_us", wall_us,
			 "host_gbps", sent, "sort", order->name, "ports", sorted,
			 "events", json_object_get(after, "events"));
}

static G_GNUC_PRINTF(3, 4)
void write_line(const struct writer *writer, enum line_style style, const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	writer->write(writer->data, style, g_strchomp(line));
}

static void write_port(const struct writer *writer, const json_t *port)
{
	g_autofree char *name = g_strconcat(text(port, "node"), ":", text(port, "port"), NULL);
	bool down = json_is_false(json_object_get(port, "carrier"));
	enum line_style style = LINE_PLAIN;
	double load = number(port, "load");

	if (down || number(port, "drops"))
		style = LINE_ALARM;
	else if (number(port, "paused") >= NOTABLE_PAUSE)
		style = LINE_WARNING;
	write_line(writer, style, "%-16s %3.0f%% %-*.*s %7.2f %7.2f %8.0fK %5.0f%% %6.0f %6.0f",
		   name, 100 * load, BAR_WIDTH, down ? BAR_WIDTH : (int)round(load * BAR_WIDTH),
		   down ? "down" : BAR, number(port, "tx_gbps"), number(port, "rx_gbps"),
		   ceil(number(port, "queue_bytes") / 1024), 100 * number(port, "paused"),
		   number(port, "ecn_marks"), number(port, "drops"));
}

static void write_event(const struct writer *writer, const json_t *event, double now)
{
	g_autofree char *name = g_strconcat(text(event, "node"), ":", text(event, "port"), NULL);
	const char *src = text(event, *text(event, "src_host") ? "src_host" : "src");
	const char *dst = text(event, *text(event, "dst_host") ? "dst_host" : "dst");

	write_line(writer, strcmp(text(event, "type"), "drop") ? LINE_PLAIN : LINE_ALARM,
		   "%-16s %-20s %7.0f %7.1fs %s%s%s", name, text(event, "reason"),
		   number(event, "count"), MAX(now - number(event, "last_us"), 0) / 1e6,
		   src, *src ? " > " : "", dst);
}

void top_view_write(json_t *view, size_t rows, line_writer write, void *data)
{
	size_t events = MIN(json_array_size(json_object_get(view, "events")),
			    MIN(rows / 4, MAX_EVENT_ROWS));
	size_t reserved = ROWS_ABOVE_PORTS + (events ? events + 1 : 0);
	double wall = number(view, "wall_us");
	const struct writer writer = { write, data };

	write_line(&writer, LINE_TITLE, "%s: hosts send %.2f Gb/s; sorted by %s",
		   text(view, "fabric"), number(view, "host_gbps"), text(view, "sort"));
	write_line(&writer, LINE_PLAIN, "fabric time %.6f s, at %.3g%% of the wall clock's speed",
		   number(view, "t_us") / 1e6,
		   wall ? MIN(100 * number(view, "interval_us") / wall, 100) : 0);
	write_line(&writer, LINE_HEADING, "%-16s %4s %*s %7s %7s %9s %6s %6s %6s", "PORT", "LOAD",
		   BAR_WIDTH, "", "TX Gb/s", "RX Gb/s", "BACKLOG", "PAUSED", "MARKS", "DROPS");
	for (size_t i = 0; element(view, "ports", i) && reserved + i < rows; i++)
		write_port(&writer, element(view, "ports", i));

	if (events)
		write_line(&writer, LINE_HEADING, "%-16s %-20s %7s %8s %s", "PORT", "DROP OR EVENT",
			   "COUNT", "AGE", "FLOW");
	for (size_t i = 0; i < events; i++)
		write_event(&writer, element(view, "events", i), number(view, "t_us"));
}
