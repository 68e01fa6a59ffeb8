// SPDX-License-Identifier: GPL-2.0
/*
 * The flow files of ns-3's RDMA forks: a count, and that many flows. What follows
 * them is never read.
 *
 *	HPCC		src dst priority dport bytes start
 *	ConWeave	src dst priority bytes start
 *	ns3-rdma	src dst priority packets start stop
 */
#include "tools/lib/traffic/traffic.h"

#define MAX_PORT		65535
#define NS3_RDMA_PAYLOAD	1000	/* its default PACKET_PAYLOAD_SIZE */
#define MAX_WORDS		6
#define ACROSS_LINES		"; with 'format', line ends do not matter"

static unsigned int words_of(enum traffic_format format)
{
	return format == FORMAT_CONWEAVE ? 5 : 6;
}

/*
 * Where HPCC has a port and a size, ns3-rdma has a count of packets and a time.
 * FORMAT_AUTO if both make sense.
 */
static enum traffic_format guess_format(char **words, unsigned int count)
{
	if (count != MAX_WORDS)
		return count == words_of(FORMAT_CONWEAVE) ? FORMAT_CONWEAVE : FORMAT_HPCC;
	if (g_ascii_strtod(words[3], NULL) > MAX_PORT)
		return FORMAT_NS3_RDMA;
	if (g_ascii_strtod(words[4], NULL) >= g_ascii_strtod(words[5], NULL))
		return FORMAT_HPCC;
	return strchr(words[4], '.') ? FORMAT_NS3_RDMA : FORMAT_AUTO;
}

static bool read_time(const struct text *text, const char *what, const char *word, u64 *time,
		      GError **error)
{
	double seconds;

	return traffic_decimal(text, what, word, &seconds, error) &&
	       (traffic_time(seconds, SPX_SEC, time, error) || text_fail_here(text, error));
}

static bool read_size(const struct text *text, const char *what, const char *word, u64 unit,
		      struct flow *flow, GError **error)
{
	u64 count;

	if (!text_number(text, what, word, 1, SPX_MAX_FLOW_SIZE / unit, &count, error))
		return false;
	traffic_set_size(flow, count * unit);
	return true;
}

static bool read_amount(enum traffic_format format, const struct text *text, char **words,
			struct flow *flow, GError **error)
{
	u64 *field = flow->field, port;

	if (format == FORMAT_HPCC &&
	    !text_number(text, "the port", *words++, 0, MAX_PORT, &port, error))
		return false;
	if (format != FORMAT_NS3_RDMA)
		return read_size(text, "the size", words[0], 1, flow, error) &&
		       read_time(text, "the start", words[1], &field[SPX_FLOW_START], error);
	return read_size(text, "the count of packets", words[0], NS3_RDMA_PAYLOAD, flow, error) &&
	       read_time(text, "the start", words[1], &field[SPX_FLOW_START], error) &&
	       read_time(text, "the stop", words[2], &field[SPX_FLOW_STOP], error) &&
	       (field[SPX_FLOW_STOP] > field[SPX_FLOW_START] ||
		text_fail(text, error, "the flow stops before it starts"));
}

static bool take_line(struct traffic *traffic, struct text *text, char **words, GError **error)
{
	unsigned int count = text_word_count(text);

	for (unsigned int i = 0; i < MAX_WORDS; i++)
		words[i] = text_word(text);
	if (traffic->format == FORMAT_AUTO)
		traffic->format = guess_format(words, count);
	if (traffic->format == FORMAT_AUTO)
		return text_fail(text, error,
				 "'%s' can be a size or a start; add 'format hpcc' or 'format ns3-rdma'",
				 words[4]);
	return count == words_of(traffic->format) ||
	       text_fail(text, error, "a flow in %s format has %u words, not %u" ACROSS_LINES,
			 traffic_formats[traffic->format], words_of(traffic->format), count);
}

static bool read_flow(struct traffic *traffic, const struct text *text, char **words,
		      GError **error)
{
	struct flow flow = {};
	u64 src, dst, priority;

	if (!text_number(text, "the source", words[0], 0, U32_MAX, &src, error) ||
	    !text_number(text, "the destination", words[1], 0, U32_MAX, &dst, error) ||
	    !text_number(text, "the priority", words[2], 0, SPX_CLASSES - 1, &priority, error) ||
	    !read_amount(traffic->format, text, words + 3, &flow, error))
		return false;
	if (!traffic_set_ends(traffic, &flow, src, dst, error))
		return text_fail_here(text, error);
	/* Priority 3 gets RoCE's usual 26. */
	flow.field[SPX_FLOW_DSCP] = (priority << 3 | 2) + 1;
	g_array_append_val(traffic->flows, flow);
	return true;
}

/* ns-3 reads word by word. Only the lines tell the formats apart, or show a missing word. */
bool traffic_read_hpcc(struct traffic *traffic, struct text *text, GError **error)
{
	bool by_line = traffic->format == FORMAT_AUTO;
	unsigned int header = text->line;
	char *words[MAX_WORDS] = {};
	u64 count;

	if (by_line && text_word_count(text) > 1)
		return text_fail(text, error, NO_HEADING);
	if (!text_number(text, "the count of flows", text_word(text), 1, SPX_MAX_FLOWS, &count,
			 error))
		return false;
	while (traffic->flows->len < count) {
		if (!*text->words && !text_next_line(text))
			return text_fail_at(text, header, error,
					    "the count is %llu, but the file has %u flows", count,
					    traffic->flows->len);
		for (unsigned int i = 0; !by_line && i < words_of(traffic->format); i++)
			words[i] = text_token(text);
		if ((by_line && !take_line(traffic, text, words, error)) ||
		    !read_flow(traffic, text, words, error))
			return false;
	}
	return true;
}
