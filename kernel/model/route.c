// SPDX-License-Identifier: GPL-2.0
/* Routing tables. One lasts while it has a route or an interface. */
#include "kernel/model/switch.h"

struct spx_vrf *spx_vrf_find(struct spx_switch *sw, u32 id)
{
	if (id == SPX_MAIN_TABLE)
		return &sw->main;
	return (struct spx_vrf *)spx_table_find(&sw->vrfs, spx_mix(id));
}

int spx_vrf_get(struct spx_switch *sw, u32 id, struct spx_vrf **vrf, const char **why)
{
	*vrf = spx_vrf_find(sw, id);
	if (!*vrf) {
		if (sw->vrfs.count == SPX_MAX_TABLES)
			return spx_refuse(why, -ENOSPC, "a switch has at most 4096 VRFs");
		*vrf = spx_switch_ops(sw)->alloc(sizeof(**vrf));
		if (!*vrf)
			return spx_no_memory(why);
		(*vrf)->id = id;
		spx_table_add(spx_switch_ops(sw), &sw->vrfs, &(*vrf)->entry, spx_mix(id));
	}
	(*vrf)->users++;
	return 0;
}

static void free_if_unused(struct spx_switch *sw, struct spx_vrf *vrf)
{
	if (vrf == &sw->main || vrf->users || vrf->fibs[0].root || vrf->fibs[1].root)
		return;
	spx_table_remove(&sw->vrfs, &vrf->entry);
	spx_switch_ops(sw)->free(vrf);
}

void spx_vrf_put(struct spx_switch *sw, struct spx_vrf *vrf)
{
	vrf->users--;
	free_if_unused(sw, vrf);
}

static bool is_ipv6(struct spx_route_key key)
{
	return !spx_ip_is4(key.prefix);
}

static u64 mapped_length(struct spx_route_key key)
{
	return key.length + (is_ipv6(key) ? 0ULL : 96);
}

static bool is_prefix(struct spx_route_key key)
{
	return mapped_length(key) <= 128 &&
	       !(spx_ip_number(key.prefix) & spx_host_bits(mapped_length(key)));
}

static void put_target(struct spx_switch *sw, u64 target)
{
	if (spx_group_of(target))
		spx_group_put(sw, spx_group_of(target));
}

static int enter(struct spx_switch *sw, struct spx_fib *fib, struct spx_route_key key, u64 *target,
		 const char **why)
{
	u64 old = spx_fib_get(fib, spx_ip_number(key.prefix), mapped_length(key));
	u32 *count = &sw->route_counts[is_ipv6(key)];

	if (sw->sealed && fib == &sw->main.fibs[0])
		return spx_refuse(why, -EBUSY, "the table is sealed; flush it first");
	if (!old && *count == SPX_MAX_ROUTES)
		return spx_refuse(why, -ENOSPC, "a switch has at most 262144 routes");
	if (!spx_fib_set(spx_switch_ops(sw), fib, spx_ip_number(key.prefix), mapped_length(key),
			 *target))
		return spx_no_memory(why);
	*count += !old;
	*target = old;
	return 0;
}

/* Uses up the caller's reference to the group of @target. */
static int install(struct spx_switch *sw, struct spx_route_key key, u64 target, const char **why)
{
	struct spx_vrf *vrf;
	int err;

	spx_observe_change(&sw->node.fabric->observer);
	if (is_prefix(key))
		err = spx_vrf_get(sw, key.table, &vrf, why);
	else
		err = spx_refuse(why, -EINVAL, "the prefix has bits set beyond its length");
	if (!err) {
		err = enter(sw, &vrf->fibs[is_ipv6(key)], key, &target, why);
		spx_vrf_put(sw, vrf);
	}
	put_target(sw, target);
	return err;
}

static bool fits_target(const struct spx_node *node, const struct spx_next_hop *hop)
{
	return hop->interface < node->port_count &&
	       (spx_ip_is4(hop->gateway) ? (u32)hop->gateway.low : !spx_ip_is_set(hop->gateway));
}

int spx_route_set(struct spx_node *node, struct spx_route_key key, enum spx_route_action action,
		  const struct spx_next_hop *hops, unsigned int hop_count, const char **why)
{
	struct spx_group *group;

	if (spx_need_switch(node, why))
		return -EINVAL;
	if (action != SPX_ROUTE_FORWARD)
		hop_count = 0;
	else if (!hop_count || hop_count > SPX_MAX_SWITCH_PORTS)
		return spx_refuse(why, -EINVAL, "a route has 1 to 2048 next hops");
	for (unsigned int i = 0; i < hop_count; i++)
		if (!hops[i].weight)
			return spx_refuse(why, -EINVAL, "a next hop needs a weight");

	if (hop_count == 1 && fits_target(node, hops))
		return install(spx_switch_of(node), key,
			       spx_lone_hop(hops->interface, hops->gateway.low), why);
	group = spx_group_get(spx_switch_of(node), action, hops, hop_count);
	if (!group)
		return spx_no_memory(why);
	return install(spx_switch_of(node), key, (uintptr_t)group, why);
}

int spx_route_set_resilient(struct spx_node *node, struct spx_route_key key, u32 id,
			    const char **why)
{
	struct spx_group *group;

	if (spx_need_switch(node, why))
		return -EINVAL;
	group = spx_resilient_find(spx_switch_of(node), id);
	if (!group)
		return spx_refuse(why, -ENOENT, "there is no such resilient group");
	group->users++;
	return install(spx_switch_of(node), key, (uintptr_t)group, why);
}

static bool forget(struct spx_switch *sw, bool ipv6, u64 target)
{
	if (!target)
		return false;
	sw->route_counts[ipv6]--;
	spx_observe_change(&sw->node.fabric->observer);
	put_target(sw, target);
	return true;
}

void spx_route_remove(struct spx_node *node, struct spx_route_key key)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_vrf *vrf = spx_vrf_find(sw, key.table);

	if (!vrf || !is_prefix(key))
		return;
	forget(sw, is_ipv6(key), spx_fib_remove(spx_switch_ops(sw), &vrf->fibs[is_ipv6(key)],
						spx_ip_number(key.prefix), mapped_length(key)));
	free_if_unused(sw, vrf);
}

static void flush(struct spx_switch *sw, struct spx_vrf *vrf, bool ipv6)
{
	while (forget(sw, ipv6, spx_fib_remove_any(spx_switch_ops(sw), &vrf->fibs[ipv6])))
		;
	free_if_unused(sw, vrf);
}

/* The spans alone remain, and each of their targets holds its group. */
void spx_route_seal(struct spx_node *node)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_fib *fib = &sw->main.fibs[0], flat;

	spx_fib_flatten(spx_switch_ops(sw), fib);
	if (sw->sealed || !fib->span_count)
		return;
	for (u32 i = 0; i < fib->target_count; i++)
		if (spx_group_of(fib->targets[i]))
			spx_group_of(fib->targets[i])->users++;
	flat = *fib;
	flat.root = NULL;
	fib->spans = NULL;
	flush(sw, &sw->main, false);
	*fib = flat;
	sw->route_counts[0] += fib->route_count;
	sw->sealed = true;
}

static void flush_sealed(struct spx_switch *sw)
{
	struct spx_fib *fib = &sw->main.fibs[0];

	for (u32 i = 0; i < fib->target_count; i++)
		put_target(sw, fib->targets[i]);
	sw->route_counts[0] -= fib->route_count;
	spx_switch_ops(sw)->free(fib->spans);
	memset(fib, 0, sizeof(*fib));
	spx_observe_change(&sw->node.fabric->observer);
}

void spx_route_flush(struct spx_node *node, bool ipv6)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_entry *entry, *next;

	if (!ipv6 && spx_take_flag(&sw->sealed))
		flush_sealed(sw);
	flush(sw, &sw->main, ipv6);
	for (entry = spx_table_after(&sw->vrfs, NULL); entry; entry = next) {
		next = spx_table_after(&sw->vrfs, entry);
		flush(sw, (struct spx_vrf *)entry, ipv6);
	}
}
