/* SPDX-License-Identifier: GPL-2.0 */
/* IPv4 prefixes, and the IPv6 addresses that mirror IPv4's. */
#ifndef SPX_LIB_PREFIX_H
#define SPX_LIB_PREFIX_H

#include <netinet/in.h>

#include "tools/lib/base/units.h"

/* An IPv6 address is this many fixed bits, and then the IPv4 address. */
#define IPV6_FIXED_BITS	96

/* An interface's has bits set beyond @length. */
struct prefix {
	u32 address;
	u32 length;
};

static inline u32 prefix_last(struct prefix prefix)
{
	return prefix.address | (u32)(BIT_ULL(32 - prefix.length) - 1);
}

static inline u32 prefix_first(struct prefix prefix)
{
	return prefix.address & ~(u32)(BIT_ULL(32 - prefix.length) - 1);
}

static inline bool prefix_has(struct prefix prefix, u32 address)
{
	return address >= prefix_first(prefix) && address <= prefix_last(prefix);
}

static inline bool prefix_covers(struct prefix outer, struct prefix inner)
{
	return outer.length <= inner.length && prefix_has(outer, inner.address);
}

static inline bool prefix_overlaps(struct prefix a, struct prefix b)
{
	return prefix_covers(a, b) || prefix_covers(b, a);
}

/* Reads A.B.C.D/LENGTH, which is the value of @keyword. */
bool prefix_parse(const char *keyword, const char *text, struct prefix *prefix, GError **error);
/* The same, with no bit set beyond the length. */
bool prefix_parse_network(const char *keyword, const char *text, struct prefix *prefix,
			  GError **error);
struct value_text prefix_format(struct prefix prefix);

struct in6_addr ipv6_mirror(u32 address);
struct value_text ipv6_format(u32 address);

#endif /* SPX_LIB_PREFIX_H */
