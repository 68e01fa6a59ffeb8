// SPDX-License-Identifier: GPL-2.0
/* Resilient groups: a fixed row of buckets, which Linux deals out among the next hops. */
#include "kernel/model/switch.h"

struct spx_group *spx_resilient_find(struct spx_switch *sw, u32 id)
{
	return (struct spx_group *)spx_table_find(&sw->resilient_groups, spx_mix(id));
}

static void fill(struct spx_hop *bucket, const struct spx_next_hop *hop)
{
	bucket->gateway = hop->gateway;
	bucket->interface = hop->interface;
	bucket->weight = 1;
}

int spx_resilient_set(struct spx_node *node, u32 id, const struct spx_next_hop *buckets,
		      unsigned int count, const char **why)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_group *group;

	if (spx_need_switch(node, why))
		return -EINVAL;
	if (!count || count > SPX_MAX_BUCKETS)
		return spx_refuse(why, -ERANGE, "a resilient group has 1 to 4096 buckets");
	group = spx_resilient_find(sw, id);
	if (group && group->count != count)
		return spx_refuse(why, -EINVAL, "a resilient group keeps its number of buckets");
	if (!group) {
		group = spx_switch_ops(sw)->alloc(sizeof(*group) + count * sizeof(group->hops[0]));
		if (!group)
			return spx_no_memory(why);
		group->users = 1;
		group->count = count;
		group->uniform = true;
		group->resilient = true;
		spx_table_add(spx_switch_ops(sw), &sw->resilient_groups, &group->entry,
			      spx_mix(id));
	}
	for (unsigned int i = 0; i < count; i++)
		fill(&group->hops[i], &buckets[i]);
	return 0;
}

void spx_resilient_remove(struct spx_node *node, u32 id)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_group *group = spx_resilient_find(sw, id);

	if (!group)
		return;
	spx_table_remove(&sw->resilient_groups, &group->entry);
	spx_group_put(sw, group);
}

static struct spx_hop *find_bucket(struct spx_node *node, u32 id, unsigned int index)
{
	struct spx_group *group = spx_resilient_find(spx_switch_of(node), id);

	return group && index < group->count ? &group->hops[index] : NULL;
}

int spx_bucket_set(struct spx_node *node, u32 id, unsigned int index,
		   const struct spx_next_hop *hop, bool force)
{
	struct spx_hop *bucket = find_bucket(node, id, index);

	if (!bucket)
		return -ENOENT;
	if (bucket->used && !force)
		return -EBUSY;
	fill(bucket, hop);
	return 0;
}

bool spx_bucket_was_used(struct spx_node *node, u32 id, unsigned int index)
{
	struct spx_hop *bucket = find_bucket(node, id, index);

	return bucket && spx_take_flag(&bucket->used);
}

u64 spx_bucket_take_packets(struct spx_node *node, u32 id, unsigned int index)
{
	struct spx_hop *bucket = find_bucket(node, id, index);
	u64 packets = bucket ? bucket->packets : 0;

	if (bucket)
		bucket->packets = 0;
	return packets;
}
