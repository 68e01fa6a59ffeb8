// SPDX-License-Identifier: GPL-2.0
/* htsim's connection matrices: flows, the triggers that chain them, and failed links. */
#include <math.h>

#include "tools/lib/traffic/tiers.h"
#include "tools/lib/traffic/traffic.h"
#include "tools/lib/traffic/triggers.h"

#define ARROW		"->"
/* As picoseconds, all earlier starts would fall within one nanosecond. */
#define SURELY_US	1e3
/* As microseconds, all later ones would be after a second of a packet-level simulation. */
#define SURELY_PS	1e6

enum header { NODES, CONNECTIONS, TRIGGERS, FAILURES, HEADER_COUNT };

static const struct {
	const char *word;
	const char *things;
	u64 most;
} headers[] = {
	[NODES] = { "Nodes", "hosts", U32_MAX },
	[CONNECTIONS] = { "Connections", "flows", SPX_MAX_FLOWS },
	[TRIGGERS] = { "Triggers", "triggers", SPX_MAX_TRIGGERS },
	[FAILURES] = { "Failures", "failures", SPX_MAX_FLOWS },
};

/* What a flow's line says that its struct flow cannot hold yet */
struct origin {
	double start;
	unsigned int line;
};

struct matrix {
	struct traffic *traffic;
	struct text *text;
	u64 declared[HEADER_COUNT];
	unsigned int declared_at[HEADER_COUNT];	/* 0: nowhere */
	u32 found[HEADER_COUNT];
	GArray *origins;			/* beside the flows */
	GArray *triggers;
	GHashTable *trigger_numbers;		/* by id */
	GHashTable *openers;			/* by a message's id: its first flow, plus 1 */
	struct tiers *tiers;			/* made for the first failure */
};

/* The words of one flow */
struct flow_line {
	struct flow flow;
	struct origin origin;
	u64 id;
	bool timed;
	bool message;
};

static bool read_number(struct matrix *matrix, const char *what, u64 least, u64 most, u64 *value,
			GError **error)
{
	return text_number(matrix->text, what, text_word(matrix->text), least, most, value, error);
}

static bool read_header(struct matrix *matrix, enum header header, GError **error)
{
	if (matrix->declared_at[header])
		return text_fail(matrix->text, error, "%s was given on line %u already",
				 headers[header].word, matrix->declared_at[header]);
	matrix->declared_at[header] = matrix->text->line;
	return read_number(matrix, headers[header].word, header <= CONNECTIONS,
			   headers[header].most, &matrix->declared[header], error);
}

static bool count_line(struct matrix *matrix, enum header header, GError **error)
{
	return matrix->found[header]++ < headers[header].most ||
	       text_fail(matrix->text, error, "a file has at most %llu %s", headers[header].most,
			 headers[header].things);
}

/* Reads a trigger's id, and gives its @number in the job. */
static bool name_trigger(struct matrix *matrix, const char *what, u64 *number, GError **error)
{
	struct trigger trigger = { .line = matrix->text->line };

	if (!read_number(matrix, what, 1, U32_MAX, &trigger.id, error))
		return false;
	*number = GPOINTER_TO_UINT(g_hash_table_lookup(matrix->trigger_numbers,
						       GUINT_TO_POINTER(trigger.id)));
	if (*number)
		return true;
	if (matrix->triggers->len == SPX_MAX_TRIGGERS)
		return text_fail(matrix->text, error, "a file has at most %u triggers",
				 SPX_MAX_TRIGGERS);
	*number = g_array_append_val(matrix->triggers, trigger)->len;
	g_hash_table_insert(matrix->trigger_numbers, GUINT_TO_POINTER(trigger.id),
			    GUINT_TO_POINTER(*number));
	return true;
}

static bool read_flow_word(struct matrix *matrix, const char *word, struct flow_line *line,
			   GError **error)
{
	struct text *text = matrix->text;
	u64 *field = line->flow.field, value;

	if (same_word(word, "size")) {
		if (!read_number(matrix, "size", 0, SPX_MAX_FLOW_SIZE, &value, error))
			return false;
		traffic_set_size(&line->flow, value);
		return true;
	}
	if (same_word(word, "start")) {
		line->timed = true;
		return traffic_decimal(text, "start", text_word(text), &line->origin.start, error);
	}
	if (same_word(word, "id"))
		return read_number(matrix, "id", 1, U32_MAX, &line->id, error);
	if (same_word(word, "trigger"))
		return name_trigger(matrix, "trigger", &field[SPX_FLOW_WAITS], error);
	if (same_word(word, "send_done_trigger"))
		return name_trigger(matrix, word, &field[SPX_FLOW_FIRES_ACKED], error);
	if (same_word(word, "recv_done_trigger"))
		return name_trigger(matrix, word, &field[SPX_FLOW_FIRES_ARRIVED], error);
	/* It orders the credits of htsim's receiver-driven transports, and RoCE has none. */
	if (same_word(word, "prio"))
		return read_number(matrix, "prio", 0, U32_MAX, &value, error);
	if (same_word(word, "msg")) {
		line->message = true;
		return !g_ascii_isdigit(*text->words) ||
		       read_number(matrix, "msg", 0, U32_MAX, &value, error);
	}
	return text_fail(text, error, "a flow has no word '%s'", word);
}

static bool share_connection(struct matrix *matrix, struct flow_line *line, GError **error)
{
	const GArray *flows = matrix->traffic->flows;
	void *id = GUINT_TO_POINTER(line->id);
	u32 opener = GPOINTER_TO_UINT(g_hash_table_lookup(matrix->openers, id));
	u64 *field = line->flow.field;

	if (!line->id)
		return text_fail(matrix->text, error, "a message needs the id of its connection");
	if (!opener) {
		g_hash_table_insert(matrix->openers, id, GUINT_TO_POINTER(flows->len + 1));
		return true;
	}
	field[SPX_FLOW_SHARES] = opener;
	if (flow_at(flows, opener - 1)[SPX_FLOW_SRC] != field[SPX_FLOW_SRC] ||
	    flow_at(flows, opener - 1)[SPX_FLOW_DST] != field[SPX_FLOW_DST])
		return text_fail(matrix->text, error,
				 "connection %llu joins other hosts on line %u", line->id,
				 g_array_index(matrix->origins, struct origin, opener - 1).line);
	return true;
}

static bool read_ends(struct matrix *matrix, char *word, struct flow *flow, GError **error)
{
	char *arrow = strstr(word, ARROW);
	u64 last = matrix->declared[NODES] - 1, src, dst;
	struct text *text = matrix->text;

	if (!matrix->declared_at[NODES] || !matrix->declared_at[CONNECTIONS])
		return text_fail(text, error, "Nodes and Connections must come before the flows");
	*arrow = '\0';
	return text_number(text, "the source", word, 0, last, &src, error) &&
	       text_number(text, "the destination", arrow + strlen(ARROW), 0, last, &dst, error) &&
	       (traffic_set_ends(matrix->traffic, flow, src, dst, error) ||
		text_fail_here(text, error));
}

static bool read_flow(struct matrix *matrix, char *word, GError **error)
{
	struct text *text = matrix->text;
	struct flow_line line = { .origin.line = text->line };

	if (!read_ends(matrix, word, &line.flow, error) || !count_line(matrix, CONNECTIONS, error))
		return false;
	while ((word = text_word(text)))
		if (!read_flow_word(matrix, word, &line, error))
			return false;
	if (!line.flow.field[SPX_FLOW_MESSAGES])
		return text_fail(text, error, "the flow has no size");
	if (line.timed == !!line.flow.field[SPX_FLOW_WAITS])
		return text_fail(text, error, "a flow needs one of 'start' and 'trigger'");
	/* Surplus flows are only counted, for the message. */
	if (matrix->found[CONNECTIONS] > matrix->declared[CONNECTIONS])
		return true;
	if (line.message && !share_connection(matrix, &line, error))
		return false;
	g_array_append_val(matrix->traffic->flows, line.flow);
	g_array_append_val(matrix->origins, line.origin);
	return true;
}

static bool read_trigger(struct matrix *matrix, GError **error)
{
	bool oneshot = false, multishot = false, barrier = false, ok = true;
	struct text *text = matrix->text;
	u64 number = 0, count = 0;
	struct trigger *trigger;

	for (const char *word; ok && (word = text_word(text));) {
		if (same_word(word, "id"))
			ok = name_trigger(matrix, "id", &number, error);
		else if (same_word(word, "count"))
			ok = read_number(matrix, "count", 1, U32_MAX, &count, error);
		else if (same_word(word, "oneshot"))
			oneshot = true;
		else if (same_word(word, "multishot"))
			multishot = true;
		else if (same_word(word, "barrier"))
			barrier = true;
		else
			ok = text_fail(text, error, "a trigger has no word '%s'", word);
	}
	if (!ok || !count_line(matrix, TRIGGERS, error))
		return false;
	if (!number || oneshot + multishot + barrier != 1 || barrier != !!count)
		return text_fail(text, error,
				 "a trigger is 'id N' with 'oneshot', 'multishot' or 'barrier count N'");
	trigger = trigger_at(matrix->triggers, number);
	if (trigger->defined)
		return text_fail(text, error, "trigger %llu was defined on line %u already",
				 trigger->id, trigger->line);
	*trigger = (struct trigger){ trigger->id, text->line, true, multishot, count ?: 1 };
	return true;
}

static bool read_failure(struct matrix *matrix, GError **error)
{
	static const char * const tier_names[NAMED_TIERS] = { "TOR", "AGG", "CORE" };
	static const struct spx_param_info tier_info = {
		.name = "switch_type",
		.unit = SPX_UNIT_CHOICE,
		.max = NAMED_TIERS - 1,
		.choices = tier_names,
	};
	u64 tier = NO_INDEX, number = NO_INDEX, link = NO_INDEX;
	struct text *text = matrix->text;
	struct place place;
	bool ok = true;

	for (const char *word; ok && (word = text_word(text));) {
		if (same_word(word, "switch_type"))
			ok = text_parse(text, &tier_info, text_word(text), &tier, error);
		else if (same_word(word, "switch_id"))
			ok = read_number(matrix, "switch_id", 0, SPX_MAX_NODES, &number, error);
		else if (same_word(word, "link_id"))
			ok = read_number(matrix, "link_id", 0, SPX_MAX_NODES, &link, error);
		else
			ok = text_fail(text, error, "a failure has no word '%s'", word);
	}
	if (!ok || !count_line(matrix, FAILURES, error))
		return false;
	if (tier == NO_INDEX || number == NO_INDEX || link == NO_INDEX)
		return text_fail(text, error, "a failure needs switch_type, switch_id and link_id");
	if (!matrix->tiers)
		matrix->tiers = tiers_new(matrix->traffic->fabric);
	if (!tiers_find_uplink(matrix->tiers, tier, number, link, &place, error))
		return text_fail_here(text, error);
	g_array_append_val(matrix->traffic->failures, place);
	return true;
}

static bool read_line(struct matrix *matrix, GError **error)
{
	struct text *text = matrix->text;
	char *word = text_word(text);

	if (strstr(word, ARROW))
		return read_flow(matrix, word, error);
	if (same_word(word, "trigger"))
		return read_trigger(matrix, error);
	if (same_word(word, "failure"))
		return read_failure(matrix, error);
	for (enum header header = 0; header < HEADER_COUNT; header++)
		if (same_word(word, headers[header].word))
			return read_header(matrix, header, error) &&
			       (!*text->words ||
				text_fail(text, error, "unexpected '%s'", text->words));
	if (!matrix->declared_at[NODES] && !matrix->declared_at[CONNECTIONS])
		return text_fail(text, error, NO_HEADING);
	return text_fail(text, error,
			 "expected Nodes, Connections, a flow like 0->1, a trigger or a failure, not '%s'",
			 word);
}

static bool check_counts(const struct matrix *matrix, GError **error)
{
	if (!matrix->declared_at[CONNECTIONS])
		return text_fail_at(matrix->text, 0, error, "the file has no Connections");
	for (enum header header = CONNECTIONS; header < HEADER_COUNT; header++)
		if (matrix->declared_at[header] &&
		    matrix->found[header] != matrix->declared[header])
			return text_fail_at(matrix->text, matrix->declared_at[header], error,
					    "%s is %llu, but the file has %u %s",
					    headers[header].word, matrix->declared[header],
					    matrix->found[header], headers[header].things);
	return true;
}

static bool chain_flows(const struct matrix *matrix, GError **error)
{
	GArray *flows = matrix->traffic->flows;
	const struct trigger *trigger;
	u32 stuck;

	for (u32 number = 1; number <= matrix->triggers->len; number++) {
		trigger = trigger_at(matrix->triggers, number);
		if (!trigger->defined)
			return text_fail_at(matrix->text, trigger->line, error,
					    "trigger %llu is not defined", trigger->id);
	}
	matrix->traffic->triggers = matrix->triggers->len;
	stuck = triggers_resolve(matrix->triggers, flows);
	if (stuck == NO_INDEX)
		return true;
	trigger = trigger_at(matrix->triggers, flow_at(flows, stuck)[SPX_FLOW_WAITS]);
	return text_fail_at(matrix->text, g_array_index(matrix->origins, struct origin, stuck).line,
			    error,
			    "the flow can never start: trigger %llu does not fire often enough",
			    trigger->id);
}

/* The file does not say, but mostly only one unit makes sense. If all are 0, any does. */
static bool settle_unit(const struct matrix *matrix, GError **error)
{
	u64 *unit = &matrix->traffic->start_unit;
	struct origin last = {};
	bool fractions = false;

	for (u32 i = 0; i < matrix->origins->len; i++) {
		const struct origin *origin = &g_array_index(matrix->origins, struct origin, i);

		fractions |= origin->start != floor(origin->start);
		if (origin->start > last.start)
			last = *origin;
	}
	if (*unit != START_AUTO || !last.line)
		return true;
	if (last.start >= SURELY_PS)
		*unit = START_PS;
	else if (last.start < SURELY_US || fractions)
		*unit = START_US;
	return *unit != START_AUTO ||
	       text_fail_at(matrix->text, last.line, error,
			    "start %.0f can be picoseconds or microseconds; add 'start-unit ps' or 'start-unit us'",
			    last.start);
}

static bool set_starts(const struct matrix *matrix, GError **error)
{
	static const u64 units[START_UNIT_COUNT] = {
		[START_PS] = 1, [START_NS] = SPX_NS, [START_US] = SPX_US,
	};
	const struct traffic *traffic = matrix->traffic;

	for (u32 i = 0; i < traffic->flows->len; i++) {
		const struct origin *origin = &g_array_index(matrix->origins, struct origin, i);

		if (!traffic_time(origin->start, units[traffic->start_unit],
				  &flow_at(traffic->flows, i)[SPX_FLOW_START], error)) {
			text_locate(matrix->text, origin->line, error);
			return false;
		}
	}
	return true;
}

bool traffic_read_htsim(struct traffic *traffic, struct text *text, GError **error)
{
	g_autoptr(GArray) origins = g_array_new(false, false, sizeof(struct origin));
	g_autoptr(GArray) triggers = g_array_new(false, false, sizeof(struct trigger));
	g_autoptr(GHashTable) trigger_numbers = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) openers = g_hash_table_new(NULL, NULL);
	struct matrix matrix = {
		.traffic = traffic,
		.text = text,
		.origins = origins,
		.triggers = triggers,
		.trigger_numbers = trigger_numbers,
		.openers = openers,
	};
	bool ok;

	do {
		ok = read_line(&matrix, error);
	} while (ok && text_next_line(text));
	g_clear_pointer(&matrix.tiers, tiers_free);
	return ok && check_counts(&matrix, error) && chain_flows(&matrix, error) &&
	       settle_unit(&matrix, error) && set_starts(&matrix, error);
}
