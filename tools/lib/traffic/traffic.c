// SPDX-License-Identifier: GPL-2.0
/* What the files of flows have in common: hosts, sizes and times. */
#include <math.h>

#include "tools/lib/base/room.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/traffic/host_id.h"
#include "tools/lib/traffic/pattern.h"
#include "tools/lib/traffic/traffic.h"

const char * const traffic_formats[] = { "auto", "htsim", "hpcc", "conweave", "ns3-rdma" };
const char * const start_units[] = { "auto", "ps", "ns", "us" };

/* Such a flow has a connection only while it runs. */
bool traffic_check_room(u64 flows, GError **error)
{
	return room_check(flows * FLOW_COST, "the run", error);
}

static bool find_host(const struct traffic *traffic, u64 number, u64 *node, GError **error)
{
	const struct node *host;

	if (!traffic->ids) {
		if (number >= traffic->hosts->len)
			return fail(error, "there is no host %llu; the run's hosts are 0 to %u",
				    number, traffic->hosts->len - 1);
		*node = place_at(traffic->hosts, number).node;
		return true;
	}
	host = host_with_id(traffic->ids, number);
	if (!host)
		return fail(error, "fabric %s has no host with the id %llu", traffic->fabric->name,
			    number);
	*node = host->index;
	return true;
}

bool traffic_set_ends(const struct traffic *traffic, struct flow *flow, u64 src, u64 dst,
		      GError **error)
{
	if (src == dst)
		return fail(error, "the flow goes from host %llu to itself", src);
	return find_host(traffic, src, &flow->field[SPX_FLOW_SRC], error) &&
	       find_host(traffic, dst, &flow->field[SPX_FLOW_DST], error);
}

void traffic_set_size(struct flow *flow, u64 size)
{
	flow->field[SPX_FLOW_SIZE] = size;
	flow->field[SPX_FLOW_MESSAGES] = spx_max(spx_div_up(size, SPX_MAX_MESSAGE), 1);
}

bool traffic_decimal(const struct text *text, const char *what, const char *word, double *value,
		     GError **error)
{
	char *end;

	if (!word)
		return text_fail(text, error, "%s is missing", what);
	*value = g_ascii_strtod(word, &end);
	if (*end || strpbrk(word, "xX") || !isfinite(*value) || *value < 0)
		return text_fail(text, error, "%s takes a number such as 2 or 0.15, not '%s'", what,
				 word);
	return true;
}

bool traffic_time(double number, u64 unit, u64 *time, GError **error)
{
	if (number * unit > SPX_MAX_TIME)
		return fail(error, "%g s is later than the limit of a day",
			    number * unit / SPX_SEC);
	*time = llround(number * unit);
	return true;
}

u64 traffic_first_start(const GArray *flows)
{
	u64 first = SPX_MAX_TIME;

	for (u32 i = 0; i < flows->len; i++)
		if (!flow_at(flows, i)[SPX_FLOW_WAITS])
			first = spx_min(first, flow_at(flows, i)[SPX_FLOW_START]);
	return first;
}

/* An htsim file begins with a word, and the others with their count. */
static bool read_any_format(struct traffic *traffic, struct text *text, GError **error)
{
	g_autoptr(GHashTable) ids = hosts_by_id(traffic->fabric);

	if (!text_next_line(text))
		return text_fail_at(text, 0, error, "the file is empty");
	if (traffic->format == FORMAT_AUTO && !g_ascii_isdigit(*text->words))
		traffic->format = FORMAT_HTSIM;
	if (traffic->format == FORMAT_HTSIM)
		return traffic_read_htsim(traffic, text, error);
	if (traffic->start_unit != START_AUTO)
		return text_fail_at(text, 0, error,
				    "its times are seconds; 'start-unit' is for htsim's files");
	traffic->ids = traffic->by_id ? ids : NULL;
	return traffic_read_hpcc(traffic, text, error);
}

bool traffic_read_flows(struct traffic *traffic, struct text *text, GError **error)
{
	return read_any_format(traffic, text, error) &&
	       traffic_check_room(traffic->flows->len, error);
}
