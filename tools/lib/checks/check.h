/* SPDX-License-Identifier: GPL-2.0 */
/* What the checks of `fabric validate` share. */
#ifndef SPX_LIB_CHECK_H
#define SPX_LIB_CHECK_H

#include <jansson.h>

#include "tools/lib/fabric/clos.h"
#include "tools/lib/monitor/stats.h"

/* One end of a link. A cable between two ports of one switch is the user's affair, and has none. */
struct end {
	struct place place;
	const struct node *node;
	struct end *peer;		/* NULL on an uplink */
	const struct spx_port_stats *stats;
	struct spx_params params;
};

struct inspection {
	struct fabric *fabric;
	struct fabric_stats *stats;
	struct clos plan;		/* no leaves unless the fabric was made as a Clos */
	struct end *ends;		/* beside the ports of @stats; @node is NULL in a gap */
	struct spx_params *node_params;
	u32 *tiers;			/* by node: cables to the nearest host */
	json_t *findings;
	GHashTable *found;		/* so that a check names a port once */
	bool mtus_differ;
	bool lopsided;			/* a finding explains any uneven traffic */
};

/* The first end at or after @end that belongs to @node, or to any for NO_INDEX; or NULL. */
struct end *end_from(const struct inspection *in, struct end *end, u32 node);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @it */
#define for_each_end_of(it, in, node) \
	for (struct end *it = end_from(in, NULL, node); it; it = end_from(in, it + 1, node))
/* NOLINTEND(bugprone-macro-parentheses) */
#define for_each_end(it, in)	for_each_end_of(it, in, NO_INDEX)

static inline bool end_is_host(const struct end *end)
{
	return end->node->kind == SPX_NODE_HOST;
}

static inline bool end_has_carrier(const struct end *end)
{
	return end->stats->value[SPX_PORT_STAT_CARRIER];
}

/* Each link is reported at one end: that nearer to the hosts. */
static inline bool end_leads(const struct inspection *in, const struct end *end)
{
	u32 tier = in->tiers[end->place.node];

	return !end->peer || tier < in->tiers[end->peer->place.node] ||
	       (tier == in->tiers[end->peer->place.node] && end < end->peer);
}

#define end_param(end, name)	((end)->params.value[SPX_PARAM_##name])
#define end_name(in, end)	(place_name((in)->fabric, (end)->place).text)

/* By node, the cables from @host to each switch; or from the nearest host, for NO_INDEX. */
u32 *distances_from(const struct inspection *in, u32 host);

/* The message says what is wrong and then, after a semicolon, what to change. */
void finding_add(struct inspection *in, struct place at, const char *check, const char *format,
		 ...) G_GNUC_PRINTF(4, 5);
/* "spx switch set leaf0:swp1" or "spx host set h0:p0" */
struct value_text end_setter(const struct inspection *in, const struct end *end);

/* How often each value occurs */
GHashTable *tally_new(void);
void tally_add(GHashTable *tally, u64 value);
u32 tally_count(GHashTable *tally, u64 value);
/* The larger of two that tie; 0 if there is none. */
u64 tally_commonest(GHashTable *tally);

void check_links(struct inspection *in);
void check_settings(struct inspection *in);
void check_pauses(struct inspection *in);
bool check_routing(struct inspection *in, GError **error);
void check_balance(struct inspection *in);

#endif /* SPX_LIB_CHECK_H */
