#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Fills a switch's largest tables.  It must refuse what is too much, and keep routing.
#
#	h0, h1 - leaf0

source "$(dirname "$0")/lib.sh"

readonly ROUTES=262144 OBJECTS=65536 TABLES=4096

leaf()
{
	ip -n limits-leaf0 "$@"
}

assert_routes_rdma()
{
	spx -f limits run pair hosts h0,h1 size 64K timeout 2ms
}

test_routes()
{
	local own

	own=$(leaf -4 route show table all | wc -l)
	awk -v count=$((ROUTES - own)) 'BEGIN {
		for (i = 0; i < count; i++)
			printf "route add 10.%d.%d.%d dev swp1\n", i / 65536, i / 256 % 256, i % 256
	}' | leaf -batch -
	assert_fails "262144 routes of each IP version" leaf route add 192.0.2.1 dev swp1
	leaf route add 2001:db8::1 dev swp1
	assert_routes_rdma

	# Linux does not ask before it adds an address's routes.
	leaf address add 203.0.113.1/24 dev swp2
	assert_routes_rdma
	assert_contains "$(leaf route get fibmatch 203.0.113.2)" offload_failed
	leaf address del 203.0.113.1/24 dev swp2

	leaf route del 10.0.0.0
	wait_for 5 leaf route add 192.0.2.1 dev swp1
	assert_routes_rdma
	assert_contains "$(leaf route get fibmatch 192.0.2.1)" "offload "
}

# The main table is one of them.
test_tables()
{
	local last=$((1000 + TABLES))

	seq -f 'route add blackhole default table %.0f' 1001 $last | leaf -batch -
	assert_routes_rdma
	assert_contains "$(leaf route show table $((last - 1)))" "offload "
	assert_contains "$(leaf route show table $last)" offload_failed
	assert_contains "$(dmesg)" "leaf0 has no room for table $last"
	seq -f 'route del blackhole default table %.0f' 1001 $last | leaf -batch -
}

test_next_hop_objects()
{
	seq -f 'nexthop add id %.0f blackhole' $OBJECTS | leaf -batch -
	assert_fails "65536 next-hop objects" leaf nexthop add id $((OBJECTS + 1)) blackhole
	leaf nexthop replace id 1 dev swp1
	leaf nexthop del id 2
	leaf nexthop add id $((OBJECTS + 1)) blackhole
	assert_routes_rdma
}

spx fabric add limits clos leaves 1 spines 0 hosts 2 ipv6 >&2 || exit
trap 'spx fabric del limits' EXIT
# A table cannot be filled in part, so a short run leaves out the larger ones.
if (($(soak_share 100) < 100)); then
	run_tests test_tables
fi
run_tests test_tables test_next_hop_objects test_routes
