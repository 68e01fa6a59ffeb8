#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `routing bgp` under failures and load, on four leaves and four spines with a
# host on each leaf.  The tests share that fabric, in their order.

source "$(dirname "$0")/../guest/routing_lib.sh"

readonly H0=198.18.0.1 EVEN="swp2:25 swp3:25 swp4:25 swp5:25"

test_all_reach_each_other()
{
	assert_eq "$(sessions .established)" 32 "the sessions"
	assert_eq "$(weights leaf1 $H0)" "$EVEN" "the weights"
	fab run alltoall size 64K
	pings h3 h0
	pings spine0 h2
}

# under_rping CMD ARG...
under_rping()
{
	local client

	serve rping -s -V -S 16384
	spx exec h1 rping -c -V -S 16384 -a h0 >"$TEST_DIR/client" 2>&1 &
	client=$!
	wait_for 60 spines_passed $(($(spine_bytes) + MB))
	"$@"
	wait_for 60 spines_passed $(($(spine_bytes) + MB))
	kill $client
	assert_clean_rping
}

lose_a_link()
{
	fab link set leaf0:swp2 down
	assert_eq "$(weights leaf1 $H0)" "swp3:33 swp4:33 swp5:33" "the weights"
	fab link set leaf0:swp2 up
	assert_eq "$(weights leaf1 $H0)" "$EVEN" "the weights"
}

lose_a_spine()
{
	fab switch set spine3 down
	assert_eq "$(weights leaf1 $H0)" "swp2:33 swp3:33 swp4:33" "the weights"
	fab switch set spine3 up
	assert_eq "$(weights leaf1 $H0)" "$EVEN" "the weights"
}

test_weights_follow_speed()
{
	fab link set leaf0:swp2 speed 100G
	defer fab link set leaf0:swp2 speed 400G
	assert_eq "$(weights leaf1 $H0)" "swp2:7 swp3:30 swp4:30 swp5:30" "the weights towards it"
	assert_eq "$(weights leaf0 198.18.0.3)" "swp2:7 swp3:30 swp4:30 swp5:30" "the weights on it"
}

# Without congestion control, and over slow uplinks, queues fill and pause everywhere.
test_sessions_outlast_saturation()
{
	local before

	fab -b - <<-EOT
	host set all cc none
	link set spine0-spine3 speed 50G
	switch set all buffer 4M
	EOT
	before=$(lost_sessions true)
	timeout -s INT 40 spx -j run alltoall duration 100s >"$TEST_DIR/report" || (($? == 124))
	jq -e '.interrupted and .pauses > 0' "$TEST_DIR/report"
	assert_eq "$(lost_sessions true)" "$before" "the sessions lost"
	assert_eq "$(sessions '.established and .bfd == "Up"')" 32 "the sessions"
}

test_bfd_finds_a_silent_link()
{
	fab link set leaf1:swp5 loss 100%
	defer fab link set leaf1:swp5 loss 0
	wait_for 30 eval "[[ \$(weights leaf1 $H0) != *swp5* ]]"
}

test_a_stalled_daemon_is_told_again()
{
	local folder=/run/spx/fabrics/lab/frr/leaf2 bgpd config

	bgpd=$(<$folder/run/bgpd.pid)
	kill -STOP "$bgpd"
	defer kill -CONT "$bgpd"
	assert_fails "bgpd does not answer" fab link del leaf2:swp5
	kill -CONT "$bgpd"
	fab fabric reroute
	assert_eq "$(sessions true)" 30 "the sessions"
	config=$(fab exec leaf2 vtysh -c 'show running-config')
	assert_eq "$(grep -o 'swp.' <<<"$config" | sort -u | xargs)" "swp2 swp3 swp4" "the ports named"
}

spx fabric add lab clos leaves 4 spines 4 hosts 1 routing bgp || exit
trap 'spx fabric del lab' EXIT
tests=(test_all_reach_each_other "under_rping "lose_a_{link,spine} test_weights_follow_speed
       test_sessions_outlast_saturation test_bfd_finds_a_silent_link
       test_a_stalled_daemon_is_told_again)
run_tests "${@:-${tests[@]}}"
