#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Tenants with BGP EVPN, and EVPN by hand.  The tests share one fabric, in their order.

source "$(dirname "$0")/../guest/routing_lib.sh"
source "$TOP/selftests/guest/manual_lib.sh"

test_evpn_carries_the_routes()
{
	local lost

	lost=$(lost_sessions true)
	add_tenants
	assert_contains "$(ip -n lab-leaf0 route show vrf red 198.18.0.4/31)" "dev br4001 proto bgp"
	assert_eq "$(lost_sessions true)" "$lost" "the sessions lost"
	pings h0 h1-6
}

has_far_end()
{
	[[ $(ip -4 -n lab-leaf0 neigh show dev br4001 nud permanent) ]]
}

# As zebra may do while no spxd runs.
test_a_new_daemon_restores_far_ends()
{
	stop_daemon KILL
	ip -n lab-leaf0 neigh del "$(ip -4 -j -n lab-leaf0 neigh show dev br4001 nud all | jq -r '.[0].dst')" \
		dev br4001
	start_daemon
	wait_for 30 has_far_end
	pings h0 h1
}

test_perftest()
{
	local before

	before=$(spine_bytes)
	pair ib_write_bw -R -n 100
	spines_passed $((before + 100 * 65536))
}

# The two learn each other's address and QP number over a veth pair.
test_no_rdma_across()
{
	local received

	ip link add side netns lab-h0 type veth peer side netns lab-h3
	defer ip -n lab-h0 link del side
	ip -n lab-h0 -b - <<<$'address add 192.0.2.1/24 dev side\nlink set side up'
	ip -n lab-h3 -b - <<<$'address add 192.0.2.2/24 dev side\nlink set side up'
	received=$(counter h0 rx_packets)

	serve ibv_rc_pingpong -g 3
	assert_fails "retry counter exceeded" on h3 ibv_rc_pingpong -g 3 192.0.2.1
	kill "$server"
	wait "$server" || true

	serve rping -s
	! fab exec h2 timeout 5 rping -c -C 1 -a h0 || fail "blue connected to red"
	assert_eq "$(counter h0 rx_packets)" "$received" "the packets that h0 received"
	fab -j drops | jq -e 'map(select(.dst == "198.18.0.1" and .reason == "blackhole_route").node)
			      | unique == ["leaf0", "leaf1"]'
}

test_tshark_decodes_the_tunnel()
{
	spx -b - <<-EOT
	capture leaf0:swp3 $TEST_DIR/pcap count 40
	run pair tenant red size 1M
	EOT
	assert_eq "$(tshark -n -r "$TEST_DIR/pcap" -Y 'infiniband.bth.opcode == 7' -T fields -E separator=' ' \
		-e vxlan.vni -e ip.dst -e ip.dsfield.dscp -e frame.len -e _ws.malformed | sort -u)" \
		"4001 198.19.255.253,198.18.0.5 26,26 $((4096 + 58 + 50)) " "the middle of a write"
}

# Whichever link the best EVPN paths came by, they change.
test_link_loss()
{
	local link

	for link in leaf1:swp3 leaf1:swp4 leaf0:swp3; do
		fab link set $link down
		fab -j run bisection tenant red size 1M | jq -e '.drops == 0'
		pings h0 h1-6
		fab link set $link up
	done
}

test_a_vni_can_be_used_again()
{
	fab tenant add grey hosts h2,h3 vni 4002
	defer fab tenant del grey
	pings h2 h3
}

# Runs the manual's script.  h0 and h1 then share a subnet, and h3 is in another.
test_layer_2_by_hand()
{
	fab tenant del red
	manual_file Documentation/tenants.md evpn-by-hand.sh >"$TEST_DIR/script"
	bash -e "$TEST_DIR/script"

	wait_for 60 pings h1 10.1.1.1
	wait_for 60 pings h3 10.1.1.1
	for host in h1 h3; do
		serve rping -s -V -C 20 -S 60000
		on $host rping -c -V -C 20 -S 60000 -a 10.1.1.1 2>&1 | tee "$TEST_DIR/client"
		wait "$server"
		assert_clean_rping
	done
	assert_contains "$(bridge -n lab-leaf1 fdb show dev vni10)" "extern_learn"
}

spx fabric add lab clos leaves 2 spines 1 links 2 hosts 2 rails 2 routing bgp ipv6 || exit
trap 'spx fabric del lab' EXIT
tests=(test_evpn_carries_the_routes test_rdma_in_a_tenant test_perftest test_no_ping_across
       test_no_rdma_across test_tshark_decodes_the_tunnel test_link_loss
       test_a_new_daemon_restores_far_ends test_tenant_del
       test_a_vni_can_be_used_again test_layer_2_by_hand)
run_tests "${@:-${tests[@]}}"
