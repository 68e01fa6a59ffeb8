// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/address.h"

/* Without a range of the fabric's own, a pool is half of the first, and then of the second. */
static const struct prefix benchmark_range = { 0xc6120000, 15 };
static const struct prefix overflow_range = { 0x0a000000, 8 };

#define SHORTEST_RANGE	8
#define LONGEST_RANGE	28

struct prefix address_range(const struct fabric *fabric)
{
	return fabric->plan.range.length ? fabric->plan.range : benchmark_range;
}

static u32 subnets_per_pool(struct prefix range)
{
	return 1U << (30 - range.length);
}

/* In subnets */
static u32 address_pool_size(const struct fabric *fabric)
{
	return subnets_per_pool(address_range(fabric)) +
	       (fabric->plan.range.length ? 0 : subnets_per_pool(overflow_range));
}

u32 address_in_pool(const struct fabric *fabric, enum address_pool pool, u32 index)
{
	struct prefix range = address_range(fabric);

	if (index >= subnets_per_pool(range)) {
		index -= subnets_per_pool(range);
		range = overflow_range;
	}
	return range.address + 2 * (pool * subnets_per_pool(range) + index);
}

bool address_check_room(const struct fabric *fabric, u64 hosts, GError **error)
{
	return hosts <= address_pool_size(fabric) ||
	       fail(error, "%s has room for %u hosts; give a wider range of 'addresses'",
		    prefix_format(address_range(fabric)).text, address_pool_size(fabric));
}

/* Only links between two switches take addresses, and 198.19/16 before 10.128/9. */
u64 address_link_order(const struct fabric *fabric, struct place place)
{
	const struct port *port = fabric_port(fabric, place);

	if (fabric_node(fabric, place.node)->kind == SPX_NODE_HOST || !port->address ||
	    port->uplink)
		return 0;
	return BIT_ULL(32) + (u32)(port->address - address_in_pool(fabric, POOL_LINKS, 0));
}

bool address_check_unicast(u32 address, GError **error)
{
	u32 network = address >> IN_CLASSA_NSHIFT;

	return (network && network != IN_LOOPBACKNET && !IN_EXPERIMENTAL(address)) ||
	       fail(error, "%s cannot be routed; give a unicast address",
		    unit_format(SPX_UNIT_ADDRESS, address).text);
}

bool address_parse_range(const char *text, struct prefix *range, GError **error)
{
	if (!prefix_parse_network("addresses", text, range, error))
		return false;
	if (range->length < SHORTEST_RANGE || range->length > LONGEST_RANGE)
		return fail(error, "addresses %s is out of range; give a /%d to a /%d", text,
			    SHORTEST_RANGE, LONGEST_RANGE);
	return address_check_unicast(range->address, error);
}

struct prefix address_switch_range(const struct fabric *fabric)
{
	return (struct prefix){ address_in_pool(fabric, POOL_LINKS, 0),
				address_range(fabric).length + 1 };
}

bool address_has_loopbacks(const struct fabric *fabric)
{
	return fabric_runs_bgp(fabric) || fabric->tenants->len;
}

static u32 loopback(const struct fabric *fabric, u32 ordinal)
{
	return prefix_last(address_range(fabric)) - 1 - ordinal;
}

u32 address_loopback(const struct fabric *fabric, const struct node *node)
{
	return loopback(fabric, node->ordinal);
}

static bool on_a_link(const struct fabric *fabric, u32 address)
{
	for (u32 i = 0; i < fabric->uplinks->len; i++) {
		const struct uplink *uplink = g_ptr_array_index(fabric->uplinks, i);

		if (uplink->address.address && prefix_has(uplink->address, address))
			return true;
	}
	return g_hash_table_contains(fabric->subnets, GUINT_TO_POINTER(address_subnet(address)));
}

static bool is_loopback(const struct fabric *fabric, u32 address)
{
	return address_has_loopbacks(fabric) &&
	       loopback(fabric, 0) - address < fabric->switch_count;
}

static bool in_use(const struct fabric *fabric, u32 address)
{
	return on_a_link(fabric, address) || is_loopback(fabric, address) ||
	       is_loopback(fabric, address_peer(address));
}

/* Nothing is sent to the ends of a simulated link, so the largest fabrics can reuse those. */
static bool loopback_is_taken(const struct fabric *fabric, u32 ordinal)
{
	u32 address = loopback(fabric, ordinal);

	if (ordinal >= 2 * subnets_per_pool(address_range(fabric)) - 1)
		return true;
	if (!on_a_link(fabric, address))
		return false;
	for (u32 i = 0; !fabric->be->live && i < fabric->nodes->len; i++)
		if (address_subnet(fabric_node(fabric, i)->home_address) == address_subnet(address))
			return true;
	return fabric->be->live;
}

bool address_check_loopbacks(const struct fabric *fabric, u32 count, GError **error)
{
	for (u32 i = address_has_loopbacks(fabric) ? fabric->switch_count : 0; i < count; i++)
		if (loopback_is_taken(fabric, i))
			return fail_code(error, ENOSPC,
					 "a switch needs %s as its own address, which is taken; build fabric %s with a wider range of 'addresses'",
					 unit_format(SPX_UNIT_ADDRESS, loopback(fabric, i)).text,
					 fabric->name);
	return true;
}

bool address_next(struct fabric *fabric, enum address_pool pool, u32 *subnet, GError **error)
{
	for (u32 *next = &fabric->next_subnet[pool]; *next < address_pool_size(fabric); ++*next) {
		*subnet = address_in_pool(fabric, pool, *next);
		if (!in_use(fabric, *subnet))
			return true;
	}
	return fail_code(error, ENOSPC,
			 "fabric %s has no address left; build it with a wider range of 'addresses'",
			 fabric->name);
}

void address_claim(struct fabric *fabric, u32 address)
{
	if (address)
		g_hash_table_add(fabric->subnets, GUINT_TO_POINTER(address_subnet(address)));
}

bool address_check_host(const struct fabric *fabric, u32 address, GError **error)
{
	struct value_text name = unit_format(SPX_UNIT_ADDRESS, address);

	if (!address_check_unicast(address, error))
		return false;
	if (address == address_subnet(address))
		return fail(error, "%s is even, and so a gateway's; give a host an odd address",
			    name.text);
	if (in_use(fabric, address))
		return fail(error, "%s is in use in fabric %s; give another address", name.text,
			    fabric->name);
	return true;
}
