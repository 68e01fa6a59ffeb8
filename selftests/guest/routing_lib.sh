# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Helpers for the tests of BGP and of tenants, on the fabric named in $FABRIC.

# shellcheck source=selftests/guest/rdma_lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/rdma_lib.sh"

FABRIC=lab

# pings NODE DESTINATION
pings()
{
	on "$1" ping -qn -c 1 -W $((20 * SLOWDOWN)) "$2"
}

# weights SWITCH ADDRESS: those of its next hops, by port.
weights()
{
	ip -j -n "$FABRIC-$1" route get fibmatch "$2" |
		jq -r '.[0] | .nexthops // [.] | sort_by(.dev) | map("\(.dev):\(.weight // 1)") | join(" ")'
}

# sessions CONDITION: how many ends of BGP sessions meet a jq condition.
sessions()
{
	fab -j bgp show | jq "map(select($1)) | length"
}

# lost_sessions [CONDITION]: how often they have ended.  Some do while FRR starts.
lost_sessions()
{
	fab -j bgp show | jq "map(select(${1:-true}).drops) | add"
}

# counter NODE FIELD: over its ports.
counter()
{
	fab -j stats "$1" | jq "map(.$2) | add"
}

# h0 and h2 are on leaf0, h1 and h3 on leaf1.  h3 has the address of h1.
add_tenants()
{
	fab -b - <<-EOT
	tenant add red hosts h0,h1
	tenant add blue hosts h3,h2 addresses 198.18.0.4/30
	EOT
}

# In tunnels that the model ends: Linux sees next to nothing.
test_rdma_in_a_tenant()
{
	local traps received

	assert_eq "$(address h3)" "$(address h1)" "the address of h3"
	received=$(counter h2,h3 rx_packets)
	traps=$(counter leaf0:swp1,leaf1:swp1 traps)
	rping_pair -C 20 -S 60000
	assert_eq "$(counter h2,h3 rx_packets)" "$received" "the packets that blue received"
	assert_eq "$(counter leaf0:swp1,leaf1:swp1 traps)" "$traps" "the packets that went to Linux"
	pings h2 h3
}

test_no_ping_across()
{
	local received

	received=$(counter h0 rx_packets)
	if on h2 ping -qn -c 1 -W 1 h0 || on h3 ping -qn -c 1 -W 1 h0; then
		fail "blue reached red"
	fi
	assert_eq "$(counter h0 rx_packets)" "$received" "the packets that h0 received"
}

test_tenant_del()
{
	local received

	fab tenant del blue
	assert_eq "$(address h3)" 198.18.0.7 "the address of h3"
	assert_eq "$(nic_file h3 ports/1/gids/3)" 0000:0000:0000:0000:0000:ffff:c612:0007 "GID 3"
	assert_eq "$(ip -j -n $FABRIC-leaf0 link show | jq -r 'map(.ifname | select(test("swp") | not)) | join(" ")')" \
		"lo red br4001 vni4001" "the devices of leaf0"
	assert_eq "$(ip -n $FABRIC-leaf0 route show table all | grep -c 'table 104002')" 0 "blue's routes"
	pings h2 h3
	pings h0 h1

	received=$(counter h0 rx_packets)
	! on h2 ping -qn -c 1 -W 1 h0 || fail "a host in no tenant reached red"
	assert_eq "$(counter h0 rx_packets)" "$received" "the packets that h0 received"
}
