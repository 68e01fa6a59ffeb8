// SPDX-License-Identifier: GPL-2.0
/* Settings that the two ends of a cable, or all switches, must agree on. */
#include "kernel/model/qos.h"
#include "kernel/model/random.h"
#include "tools/lib/base/params.h"
#include "tools/lib/checks/check.h"

/* What is rarer than the other end's value by this much is wrong, even if it is the profile's. */
#define RARE		6

#define VALUE(params, name)	((params)->value[SPX_PARAM_##name])

/* Parameters that act together */
struct setting {
	const char *check;
	/* Equal for two ports exactly if they behave alike. */
	u64 (*effect)(const struct spx_params *params);
	/* Says how @params behave, where that differs from @other. */
	void (*describe)(GString *out, const struct spx_params *params,
			 const struct spx_params *other);
	bool switches_only;
	struct {
		enum spx_param first;
		enum spx_param last;
	} ranges[3];
};

static u64 lossless_of(const struct spx_params *params)
{
	return VALUE(params, PFC) ? VALUE(params, LOSSLESS_CLASSES) : 0;
}

static void describe_pfc(GString *out, const struct spx_params *params,
			 const struct spx_params *other)
{
	if (lossless_of(params))
		g_string_append_printf(out, "PFC is on for priority %s",
				       unit_format(SPX_UNIT_CLASSES, lossless_of(params)).text);
	else
		g_string_append(out, "PFC is off");
}

static u64 dscp_effect(const struct spx_params *params)
{
	u64 hash = 0;

	for (u32 dscp = 0; dscp < SPX_DSCPS; dscp++)
		hash = spx_mix2(hash, spx_dscp_priority(params->value, dscp));
	return hash;
}

/* Of the DSCPs that differ, RoCE's matters most. */
static void describe_dscp(GString *out, const struct spx_params *params,
			  const struct spx_params *other)
{
	u32 dscp = param_default(SPX_PARAM_DSCP);

	for (u32 i = 0; i < SPX_DSCPS; dscp = i++)
		if (spx_dscp_priority(params->value, dscp) != spx_dscp_priority(other->value, dscp))
			break;
	g_string_append_printf(out, "DSCP %u gets priority %u", dscp,
			       spx_dscp_priority(params->value, dscp));
}

static u64 marked_of(const struct spx_params *params)
{
	return VALUE(params, ECN) ? VALUE(params, ECN_CLASSES) : 0;
}

static u64 class_ecn_effect(const struct spx_params *params, u32 class)
{
	struct spx_ramp_setting ramp = spx_ramp_setting(params->value, class);

	if (!(marked_of(params) & BIT(class)))
		return 0;
	return spx_mix2(spx_mix2(ramp.min, ramp.max), ramp.probability);
}

static u64 ecn_effect(const struct spx_params *params)
{
	u64 hash = 0;

	for (u32 class = 0; class < SPX_CLASSES; class++)
		hash = spx_mix2(hash, class_ecn_effect(params, class));
	return hash;
}

static void describe_ecn(GString *out, const struct spx_params *params,
			 const struct spx_params *other)
{
	struct spx_ramp_setting ramp;
	u32 class = SPX_CLASSES - 1;

	while (class && class_ecn_effect(params, class) == class_ecn_effect(other, class))
		class--;
	ramp = spx_ramp_setting(params->value, class);
	if (class_ecn_effect(params, class))
		g_string_append_printf(out, "ECN marks class %u from %s to %s bytes, up to %g%%",
				       class, unit_format(SPX_UNIT_BYTES, ramp.min).text,
				       unit_format(SPX_UNIT_BYTES, ramp.max).text,
				       100.0 * ramp.probability / SPX_ONE);
	else
		g_string_append_printf(out, "ECN is off for class %u", class);
}

static const struct setting settings[] = {
	{
		"pfc", lossless_of, describe_pfc,
		.ranges = { { SPX_PARAM_PFC, SPX_PARAM_LOSSLESS_CLASSES } },
	}, {
		"dscp", dscp_effect, describe_dscp,
		.ranges = {
			{ SPX_PARAM_DSCP_MAP_FIRST, SPX_PARAM_DSCP_MAP_LAST },
			{ SPX_PARAM_TRUST, SPX_PARAM_DEFAULT_PRIO },
		},
	}, {
		"ecn", ecn_effect, describe_ecn, .switches_only = true,
		.ranges = {
			{ SPX_PARAM_ECN, SPX_PARAM_ECN_PROB },
			{ SPX_PARAM_TC_ECN_MINS, SPX_PARAM_TC_ECN_PROBS + SPX_CLASSES - 1 },
		},
	},
};

/* A switch's, as the fabric's profile sets them */
static struct spx_params profile_of(const struct inspection *in)
{
	struct spx_params params = {};

	profile_of_node(in->fabric->plan.profile, SPX_NODE_SWITCH, &params, NULL);
	return params;
}

/* Whether the value @mine is the wrong one of two that differ. It is exactly one of them. */
static bool is_odd(GHashTable *tally, u64 profile, u64 mine, u64 other)
{
	u64 my_count = tally_count(tally, mine), other_count = tally_count(tally, other);

	if (my_count * RARE < other_count || other_count * RARE < my_count)
		return my_count < other_count;
	if (mine == profile || other == profile)
		return other == profile;
	return my_count != other_count ? my_count < other_count : mine < other;
}

static void report_mismatch(struct inspection *in, const struct setting *setting,
			    const struct end *end, const struct end *model)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct spx_params wanted = {};

	for (u32 i = 0; setting->ranges[i].first; i++)
		for (u32 id = setting->ranges[i].first; id <= setting->ranges[i].last; id++)
			if (end->params.present[id])
				spx_params_put(&wanted, id, model->params.value[id]);

	setting->describe(text, &end->params, &model->params);
	g_string_append_printf(text, ", but %s %s ",
			       model == end->peer ? "across the cable at" : "at",
			       end_name(in, model));
	setting->describe(text, &model->params, &end->params);
	g_string_append_printf(text, "; use '%s", end_setter(in, end).text);
	params_print(text, &wanted, &end->params, port_scope(end->node->kind), NULL);
	finding_add(in, end->place, setting->check, "%s'", text->str);
}

/*
 * A host has no such setting, so the port that faces one is held against the
 * others that do, at the same speed.
 */
static void check_host_facing(struct inspection *in, const struct setting *setting,
			      GHashTable *tally, u64 profile)
{
	g_autoptr(GHashTable) models = g_hash_table_new(NULL, NULL);

	for (u32 pass = 0; pass < 2; pass++) {
		for_each_end(end, in) {
			void *speed = GSIZE_TO_POINTER(end_param(end, SPEED));
			const struct end *model = g_hash_table_lookup(models, speed) ?: end;
			u64 mine, usual;

			if (end_is_host(end) || !end->peer || !end_is_host(end->peer))
				continue;
			mine = setting->effect(&end->params);
			usual = setting->effect(&model->params);
			if (pass && mine != usual)
				report_mismatch(in, setting, end, model);
			else if (model == end ||
				 (mine != usual && is_odd(tally, profile, usual, mine)))
				g_hash_table_insert(models, speed, end);
		}
	}
}

static void check_setting(struct inspection *in, const struct setting *setting)
{
	struct spx_params profile_params = profile_of(in);
	u64 profile = setting->effect(&profile_params);
	g_autoptr(GHashTable) tally = tally_new();

	for_each_end(end, in)
		if (!setting->switches_only || !end_is_host(end))
			tally_add(tally, setting->effect(&end->params));

	for_each_end(end, in) {
		u64 mine, other;

		if (!end->peer ||
		    (setting->switches_only && (end_is_host(end) || end_is_host(end->peer))))
			continue;
		mine = setting->effect(&end->params);
		other = setting->effect(&end->peer->params);
		if (mine != other && is_odd(tally, profile, mine, other))
			report_mismatch(in, setting, end, end->peer);
	}
	if (setting->switches_only)
		check_host_facing(in, setting, tally, profile);
}

static bool is_lossless(const struct spx_params *params, u32 dscp)
{
	return lossless_of(params) & BIT(spx_dscp_priority(params->value, dscp));
}

/* A host that has lossless priorities, and sends RoCE in none of them */
static void check_roce_class(struct inspection *in, const struct end *end)
{
	u32 dscp = VALUE(&in->node_params[end->place.node], DSCP), usual;
	u64 lossless = lossless_of(&end->params);

	if (!lossless || is_lossless(&end->params, dscp))
		return;
	usual = param_default(SPX_PARAM_DSCP);
	for (u32 i = 0; i < SPX_DSCPS && !is_lossless(&end->params, usual); i++)
		usual = i;
	if (is_lossless(&end->params, usual))
		finding_add(in, end->place, "dscp",
			    "RoCE has DSCP %u, which gets priority %u, and PFC does not cover that; use 'spx host set %s dscp %u'",
			    dscp, spx_dscp_priority(end->params.value, dscp), end->node->name,
			    usual);
	else
		finding_add(in, end->place, "dscp",
			    "no DSCP gets a priority that PFC covers; use '%s prio%u-dscp %u'",
			    end_setter(in, end).text, spx_lowest_bit(lossless), dscp);
}

static void report_mtu(struct inspection *in, const struct end *end, const char *relation, u64 mtu)
{
	finding_add(in, end->place, "mtu", "its MTU is %llu, but %s %llu; use '%s mtu %llu'",
		    end_param(end, MTU), relation, mtu, end_setter(in, end).text, mtu);
}

/* Hosts agree, switches agree, and a switch has room for what hosts send. */
static void check_mtus(struct inspection *in)
{
	g_autoptr(GHashTable) switches = tally_new();
	g_autoptr(GHashTable) hosts = tally_new();
	u64 usual, host_mtu;

	for_each_end(end, in)
		if (end->peer)
			tally_add(end_is_host(end) ? hosts : switches, end_param(end, MTU));
	host_mtu = tally_commonest(hosts);
	usual = tally_commonest(switches);

	for_each_end(end, in) {
		u64 mtu = end_param(end, MTU);
		g_autofree char *across = NULL;

		if (!end->peer)
			continue;
		if (end_is_host(end)) {
			if (mtu != host_mtu)
				report_mtu(in, end, "other hosts have", host_mtu);
		} else if (mtu < host_mtu) {
			finding_add(in, end->place, "mtu",
				    "its MTU is %llu, too small for the hosts' %llu; use '%s mtu %llu'",
				    mtu, host_mtu, end_setter(in, end).text, MAX(usual, host_mtu));
		} else if (!end_is_host(end->peer) && end_param(end->peer, MTU) >= host_mtu &&
			   mtu != end_param(end->peer, MTU) &&
			   is_odd(switches, usual, mtu, end_param(end->peer, MTU))) {
			across = g_strdup_printf("across the cable %s has",
						 end_name(in, end->peer));
			report_mtu(in, end, across, end_param(end->peer, MTU));
		}
	}
}

static void check_headroom(struct inspection *in, const struct end *end)
{
	u64 needed = end->stats->value[SPX_PORT_STAT_HEADROOM_NEEDED];

	for (u32 priority = 0; end->peer && priority < SPX_CLASSES; priority++) {
		u64 size = end->stats->classes[priority][SPX_CLASS_STAT_HEADROOM];
		g_autoptr(GString) remedy = NULL;

		if (!(lossless_of(&end->params) & BIT(priority)) || size >= needed)
			continue;
		remedy = g_string_new(end_param(end, HEADROOM) == SPX_AUTO ? "" : " headroom auto");
		for (u32 i = 0; !end_is_host(end) && i < SPX_CLASSES; i++)
			if (end->params.value[SPX_PARAM_BUFFER_SIZES + i] < needed)
				g_string_append_printf(remedy, " buffer%u-size auto", i);
		finding_add(in, end->place, "headroom",
			    "priority %u has %llu bytes of headroom, but a cable of %s at %s needs %llu; use '%s%s'",
			    priority, size,
			    unit_format(SPX_UNIT_LENGTH, end_param(end, LENGTH)).text,
			    unit_format(SPX_UNIT_SPEED, end_param(end, SPEED)).text, needed,
			    end_setter(in, end).text, remedy->str);
	}
}

/* Priorities that share a buffer share its headroom. */
static u64 headroom_of(const struct end *end)
{
	u64 sizes[SPX_CLASSES] = {}, sum = 0;

	for (u32 priority = 0; priority < SPX_CLASSES; priority++) {
		u64 buffer = end->params.value[SPX_PARAM_PRIO_BUFFERS + priority];

		if (buffer == SPX_AUTO)
			buffer = end->params.value[SPX_PARAM_PRIO_TCS + priority];
		sizes[buffer] = MAX(sizes[buffer],
				    end->stats->classes[priority][SPX_CLASS_STAT_HEADROOM]);
	}
	for (u32 buffer = 0; buffer < SPX_CLASSES; buffer++)
		sum += sizes[buffer];
	return sum;
}

/*
 * The model grants any headroom besides the buffer, out of which a real switch takes it.
 * A buffer that is set low, to provoke pauses, leaves the switch its memory.
 */
static void check_total_headroom(struct inspection *in, const struct node *node)
{
	u64 buffer = VALUE(&in->node_params[node->index], BUFFER), total = 0;

	for_each_end_of(end, in, node->index)
		total += headroom_of(end);
	if (total > MAX(buffer, param_default(SPX_PARAM_BUFFER)))
		finding_add(in, (struct place){ node->index, NO_INDEX }, "headroom",
			    "its ports have %llu bytes of headroom in all, more than its buffer of %llu; give it fewer, slower or shorter lossless links, or use 'spx switch set %s buffer %lluM'",
			    total, buffer, node->name, spx_div_up(total, BIT_ULL(20)));
}

static void check_adaptive_routing(struct inspection *in)
{
	struct spx_params profile = profile_of(in);
	g_autoptr(GHashTable) tally = tally_new();

	for (u32 i = 0; i < in->fabric->nodes->len; i++)
		if (in->tiers[i])
			tally_add(tally, VALUE(&in->node_params[i], AR));
	if (g_hash_table_size(tally) < 2 || !VALUE(&profile, AR))
		return;
	for (u32 i = 0; i < in->fabric->nodes->len; i++)
		if (in->tiers[i] && !VALUE(&in->node_params[i], AR))
			finding_add(in, (struct place){ i, NO_INDEX }, "adaptive-routing",
				    "adaptive routing is off, but other switches have it; use 'spx switch set %s ar on'",
				    fabric_node(in->fabric, i)->name);
}

void check_settings(struct inspection *in)
{
	size_t before = json_array_size(in->findings);

	check_mtus(in);
	in->mtus_differ = json_array_size(in->findings) > before;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		check_setting(in, &settings[i]);
	for_each_end(end, in)
		if (end_is_host(end))
			check_roce_class(in, end);
	for_each_end(end, in)
		check_headroom(in, end);
	for (u32 i = 0; i < in->fabric->nodes->len; i++)
		if (fabric_node(in->fabric, i)->kind == SPX_NODE_SWITCH)
			check_total_headroom(in, fabric_node(in->fabric, i));
	check_adaptive_routing(in);
}
