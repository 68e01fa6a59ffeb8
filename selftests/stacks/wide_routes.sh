#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Static routes that are longer than a page, and so than libnl's requests and than
# the first part of a dump.

source "$(dirname "$0")/../guest/routing_lib.sh"

LINKS=150

# Those of leaf0's route to h1.  Debian 12's ip cannot dump so wide a route.
ipv6_hops()
{
	on leaf0 cat /proc/net/ipv6_route | awk '$1 ~ /c6120002$/ { n++ } END { print n + 0 }'
}

test_wide_routes()
{
	own_fabric leaves 2 spines 1 hosts 1 links $LINKS model generic ipv6
	assert_eq "$(ipv6_hops)" $LINKS "the next hops"
	fab link set leaf0:swp2 down
	assert_eq "$(ipv6_hops)" $((LINKS - 1)) "the next hops"
	pings h0 h1-6
}

run_tests test_wide_routes
