// SPDX-License-Identifier: GPL-2.0
#include <netinet/in.h>

#include "tools/lib/address.h"

/* A pool is half of the benchmarking range 198.18.0.0/15, and then half of 10.0.0.0/8. */
#define FIRST_BASE	0xc6120000
#define FIRST_SUBNETS	(1U << 15)
#define SECOND_BASE	0x0a000000
#define SECOND_SUBNETS	(1U << 22)

u32 address_in_pool(enum address_pool pool, u32 index)
{
	if (index < FIRST_SUBNETS)
		return FIRST_BASE + 2 * (pool * FIRST_SUBNETS + index);
	return SECOND_BASE + 2 * (pool * SECOND_SUBNETS + index - FIRST_SUBNETS);
}

static bool in_use(const struct fabric *fabric, u32 address)
{
	return g_hash_table_contains(fabric->subnets, GUINT_TO_POINTER(address_subnet(address)));
}

bool address_next(struct fabric *fabric, enum address_pool pool, u32 *subnet, GError **error)
{
	for (u32 *next = &fabric->next_subnet[pool]; *next < FIRST_SUBNETS + SECOND_SUBNETS;
	     ++*next) {
		*subnet = address_in_pool(pool, *next);
		if (!in_use(fabric, *subnet))
			return true;
	}
	return fail_code(error, ENOSPC, "fabric %s has no address left; use fewer links",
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
	u32 network = address >> IN_CLASSA_NSHIFT;

	if (!network || network == IN_LOOPBACKNET || IN_EXPERIMENTAL(address))
		return fail(error, "%s cannot be routed; give a unicast address", name.text);
	if (address == address_subnet(address))
		return fail(error, "%s is even, and so a gateway's; give a host an odd address",
			    name.text);
	if (in_use(fabric, address))
		return fail(error, "%s is in use in fabric %s; give another address", name.text,
			    fabric->name);
	return true;
}
