// SPDX-License-Identifier: GPL-2.0
/*
 * Next-hop groups: weighted ECMP and adaptive routing.
 *
 * Both draw a hop by weight, one from the flow's hash and the other at random.
 * Adaptive routing then moves the packet to a port of a better grade, if there
 * is one among the hops that have at least the drawn one's weight. A path that
 * is narrow further on looks idle from here, and must not attract the overflow.
 */
#include "kernel/model/switch.h"

static unsigned int port_words(const struct spx_switch *sw)
{
	return spx_div_up(sw->node.port_count, 64);
}

static u64 hop_key(const struct spx_hop *hop)
{
	return (u64)hop->interface << 48 | (u64)(u32)hop->gateway.low << 16 | hop->weight;
}

/* Sorting makes the choice of hop independent of how Linux lists them. */
static void insert_hop(struct spx_group *group, const struct spx_next_hop *next_hop)
{
	struct spx_hop hop = {
		.gateway = next_hop->gateway,
		.interface = next_hop->interface,
		.weight = next_hop->weight,
	};
	unsigned int i = group->count++;

	for (; i && hop_key(&group->hops[i - 1]) > hop_key(&hop); i--)
		group->hops[i] = group->hops[i - 1];
	group->hops[i] = hop;
}

static bool same_group(const struct spx_group *a, const struct spx_group *b)
{
	if (a->action != b->action || a->count != b->count)
		return false;
	for (unsigned int i = 0; i < a->count; i++)
		if (hop_key(&a->hops[i]) != hop_key(&b->hops[i]) ||
		    !spx_ip_equal(a->hops[i].gateway, b->hops[i].gateway))
			return false;
	return true;
}

/* Gives each different weight its place in @ports, and returns how many there are. */
static unsigned int place_weights(struct spx_group *group, unsigned int words)
{
	unsigned int weights = 0;

	for (unsigned int i = 0; i < group->count; i++) {
		struct spx_hop *hop = &group->hops[i], *first = group->hops;

		while (first->weight != hop->weight)
			first++;
		hop->as_wide = first == hop ? weights++ * words : first->as_wide;
		group->total_weight += hop->weight;
		hop->running_total = group->total_weight;
	}
	return weights;
}

static bool index_ports(struct spx_switch *sw, struct spx_group *group)
{
	unsigned int words = port_words(sw), weights = place_weights(group, words), next = 0;
	const struct spx_hop *end = group->hops + group->count, *hop, *other;

	group->uniform = weights == 1;
	group->direct = group->count && end[-1].interface < sw->node.port_count;
	for (hop = group->hops + 1; hop < end; hop++)
		if (hop->interface == hop[-1].interface)
			return true;
	if (group->count < 2 || !group->direct)
		return true;

	group->words = words;
	group->ports = sw->node.fabric->ops->alloc(sizeof(u64) * weights * words);
	if (!group->ports)
		return false;
	for (hop = group->hops; hop < end; hop++) {
		if (hop->as_wide != next)
			continue;
		for (other = group->hops; other < end; other++)
			if (other->weight >= hop->weight)
				group->ports[next + other->interface / 64] |=
					BIT_ULL(other->interface % 64);
		next += words;
	}
	return true;
}

struct spx_group *spx_group_get(struct spx_switch *sw, enum spx_route_action action,
				const struct spx_next_hop *hops, unsigned int count)
{
	const struct spx_fabric_ops *ops = sw->node.fabric->ops;
	struct spx_group *group = ops->alloc(sizeof(*group) + count * sizeof(group->hops[0]));
	struct spx_entry *entry;
	u64 key = action;

	if (!group)
		return NULL;
	group->action = action;
	for (unsigned int i = 0; i < count; i++)
		insert_hop(group, &hops[i]);
	for (unsigned int i = 0; i < count; i++)
		key = spx_mix(key + hop_key(&group->hops[i]));

	for (entry = spx_table_find(&sw->groups, key); entry; entry = spx_table_next(entry)) {
		struct spx_group *twin = container_of(entry, struct spx_group, entry);

		if (same_group(group, twin)) {
			ops->free(group);
			twin->users++;
			return twin;
		}
	}
	if (!index_ports(sw, group)) {
		ops->free(group);
		return NULL;
	}
	group->users = 1;
	spx_table_add(ops, &sw->groups, &group->entry, key);
	return group;
}

void spx_group_put(struct spx_switch *sw, struct spx_group *group)
{
	const struct spx_fabric_ops *ops = sw->node.fabric->ops;

	if (--group->users)
		return;
	if (!group->resilient)
		spx_table_remove(&sw->groups, &group->entry);
	ops->free(group->ports);
	ops->free(group);
}

struct spx_hop *spx_group_weighted(struct spx_group *group, u32 draw)
{
	struct spx_hop *hop = group->hops;
	u32 point = spx_scale(draw, group->total_weight);

	for (unsigned int count = group->count; count > 1; count -= count / 2)
		hop += hop[count / 2 - 1].running_total <= point ? count / 2 : 0;
	return hop;
}

static struct spx_hop *hop_on_port(struct spx_group *group, unsigned int port)
{
	struct spx_hop *hop = group->hops;

	for (unsigned int count = group->count; count > 1; count -= count / 2)
		hop += hop[count / 2].interface <= port ? count / 2 : 0;
	return hop;
}

/* One of the hops whose ports are in both bitmaps, at random. */
static struct spx_hop *any_hop(struct spx_switch *sw, struct spx_group *group, const u64 *a,
			       const u64 *b)
{
	unsigned int words = group->words, count = 0, word, pick;

	for (word = 0; word < words; word++)
		count += hweight64(a[word] & b[word]);
	if (!count)
		return NULL;
	pick = spx_scale(spx_random(&sw->node.dice), count);
	for (word = 0; pick >= (count = hweight64(a[word] & b[word])); word++)
		pick -= count;
	return hop_on_port(group, word * 64 + spx_nth_bit(a[word] & b[word], pick));
}

static u32 live_weight(const struct spx_switch *sw, const struct spx_hop *hop)
{
	if (hop->interface < sw->node.port_count && !sw->node.ports[hop->interface].carrier)
		return 0;
	return hop->weight;
}

/* Only the flows of a dead hop move, and they spread over the rest by weight. */
static struct spx_hop *live_hop(const struct spx_switch *sw, struct spx_group *group, u32 draw)
{
	struct spx_hop *hop = group->hops;
	u32 total = 0, point;

	for (unsigned int i = 0; i < group->count; i++)
		total += live_weight(sw, &group->hops[i]);
	if (!total)
		return NULL;
	for (point = spx_scale(spx_mix(draw), total); point >= live_weight(sw, hop); hop++)
		point -= live_weight(sw, hop);
	return hop;
}

struct spx_hop *spx_group_divert(struct spx_switch *sw, struct spx_group *group,
				 struct spx_hop *drawn, u32 draw, bool adaptive)
{
	unsigned int grade = sw->node.ports[drawn->interface].grade;

	for (unsigned int better = 0; adaptive && group->ports && better < grade; better++) {
		struct spx_hop *hop = any_hop(sw, group, sw->at_most[better],
					      group->ports + drawn->as_wide);

		if (hop)
			return hop;
	}
	return grade == SPX_GRADE_DEAD ? live_hop(sw, group, draw) : drawn;
}

struct spx_hop *spx_group_hashed(struct spx_switch *sw, struct spx_group *group, u32 draw,
				 bool uses)
{
	struct spx_hop *hop = group->uniform ? &group->hops[spx_scale(draw, group->count)] :
					       spx_group_weighted(group, draw);

	hop->used |= uses;
	if (!live_weight(sw, hop))
		hop = live_hop(sw, group, draw);
	if (group->resilient && hop)
		hop->packets += uses;
	return hop;
}
