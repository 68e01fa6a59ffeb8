/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every host and every link between switches has a /31. A host has the odd
 * address; every switch port that it is cabled to has the even one. With BGP
 * or tenants each switch also has a loopback address, from the end of the range.
 */
#ifndef SPX_LIB_ADDRESS_H
#define SPX_LIB_ADDRESS_H

#include "tools/lib/fabric/fabric.h"

#define LINK_PREFIX_LENGTH	31

enum address_pool {
	POOL_HOSTS,
	POOL_LINKS,
};

static inline u32 address_subnet(u32 address)
{
	return address & ~1U;
}

static inline u32 address_peer(u32 address)
{
	return address ^ 1;
}

/* Locally administered. Following the address, a gateway's is the same on every plane. */
static inline u64 address_mac(u32 address)
{
	return 0x025300000000ULL | address;
}

/* Where the fabric takes its addresses from, at least at first. */
struct prefix address_range(const struct fabric *fabric);
bool address_parse_range(const char *text, struct prefix *range, GError **error);
bool address_check_room(const struct fabric *fabric, u64 hosts, GError **error);
/* Links that are added in this order, by the end that lists each, get their addresses again. */
u64 address_link_order(const struct fabric *fabric, struct place place);
/* The even address of a pool's subnet number @index. */
u32 address_in_pool(const struct fabric *fabric, enum address_pool pool, u32 index);
/* The even address of the first free subnet. It stays free until it is claimed. */
bool address_next(struct fabric *fabric, enum address_pool pool, u32 *subnet, GError **error);
void address_claim(struct fabric *fabric, u32 address);
/* The half of the range that links and loopbacks take */
struct prefix address_switch_range(const struct fabric *fabric);
bool address_has_loopbacks(const struct fabric *fabric);
u32 address_loopback(const struct fabric *fabric, const struct node *node);
/* Whether nothing else has the loopback addresses of the first @count switches. */
bool address_check_loopbacks(const struct fabric *fabric, u32 count, GError **error);
bool address_check_unicast(u32 address, GError **error);
/* Whether a new host can have @address. */
bool address_check_host(const struct fabric *fabric, u32 address, GError **error);

#endif /* SPX_LIB_ADDRESS_H */
