// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "tools/lib/base/prefix.h"

/* 2001:2::/48 is for benchmarks, as 198.18.0.0/15 is. */
#define IPV6_FIRST_WORD	0x20010002

bool prefix_parse(const char *keyword, const char *text, struct prefix *prefix, GError **error)
{
	const char *slash = strchrnul(text, '/');
	g_autofree char *dotted = g_strndup(text, slash - text);
	struct in_addr address;
	guint64 length;

	if (!*slash || inet_pton(AF_INET, dotted, &address) != 1 ||
	    !g_ascii_string_to_unsigned(slash + 1, 10, 0, 32, &length, NULL))
		return fail(error, "%s takes A.B.C.D/LENGTH, not '%s'", keyword, text);
	*prefix = (struct prefix){ ntohl(address.s_addr), length };
	return true;
}

bool prefix_parse_network(const char *keyword, const char *text, struct prefix *prefix,
			  GError **error)
{
	struct prefix network;

	if (!prefix_parse(keyword, text, prefix, error))
		return false;
	network = (struct prefix){ prefix_first(*prefix), prefix->length };
	return network.address == prefix->address ||
	       fail(error, "%s is not the start of its range; write %s", text,
		    prefix_format(network).text);
}

struct value_text prefix_format(struct prefix prefix)
{
	struct value_text out;

	g_snprintf(out.text, sizeof(out.text), "%s/%u",
		   unit_format(SPX_UNIT_ADDRESS, prefix.address).text, prefix.length);
	return out;
}

struct in6_addr ipv6_mirror(u32 address)
{
	return (struct in6_addr){ .s6_addr32 = { htonl(IPV6_FIRST_WORD), 0, 0, htonl(address) } };
}

struct value_text ipv6_format(u32 address)
{
	struct in6_addr mirror = ipv6_mirror(address);
	struct value_text out;

	inet_ntop(AF_INET6, &mirror, out.text, sizeof(out.text));
	return out;
}
