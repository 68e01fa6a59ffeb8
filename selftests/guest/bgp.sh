#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `routing bgp`.  stacks/bgp.sh has the slow cases.
#
# "lab" is    h0 - leaf0 = leaf1 - h1
#
# The tests share it, in their order.

# shellcheck source=routing_lib.sh
source "$(dirname "$0")/routing_lib.sh"

readonly H1=198.18.0.3

test_missing_frr()
{
	mount -t tmpfs none /usr/lib/frr/
	defer umount /usr/lib/frr/
	assert_fails "install Debian's frr package" spx fabric add lab routing bgp
	assert_eq "$(spx -j fabric show)" "[]" "the fabrics"
}

test_carries_traffic()
{
	spx -j -b - >"$TEST_DIR/report" <<-EOT
	fabric add lab routing bgp
	switch add leaf0 ports 4
	switch add leaf1 ports 4
	host add h0
	host add h1
	link add h0:p0 leaf0:swp1
	link add h1:p0 leaf1:swp1
	link add leaf0:swp2 leaf1:swp2
	link add leaf0:swp3 leaf1:swp3 speed 100G
	run pair size 256K
	EOT
	assert_eq "$(jq .drops "$TEST_DIR/report")" 0 "drops"
	assert_eq "$(weights leaf0 $H1)" "swp2:80 swp3:20" "the weights"
	assert_eq "$(ip -n lab-leaf0 -4 -o address show dev swp2)" "" "the address of swp2"
	assert_contains "$(on leaf0 vtysh -c "show ip route $H1")" 'Known via "bgp"'
}

bgp_findings()
{
	{ spx -j fabric validate || true; } |
		jq -r '.findings[] | select(.check == "bgp") | "\(.node):\(.port): \(.message)"'
}

has_no_bgp_finding()
{
	[[ -z $(bgp_findings) ]]
}

# Only the end that was shut down is to blame, and its finding has the cure.
test_validate_finds_a_session_that_is_down()
{
	local vtysh=(on leaf1 vtysh -c configure -c 'router bgp' -c) found

	"${vtysh[@]}" 'neighbor swp2 shutdown'
	found=$(bgp_findings)
	assert_eq "${found%%;*}" \
		"leaf1:swp2: the BGP session with leaf0:swp2 is down, in state Shutdown"
	assert_eq "$(wc -l <<<"$found")" 1 "the number of findings"

	"${vtysh[@]}" "$(cut -d"'" -f2 <<<"$found")"
	wait_for 60 has_no_bgp_finding
}

test_a_new_daemon_takes_over()
{
	local lost

	lost=$(lost_sessions '.port == "swp3"')
	stop_daemon KILL
	start_daemon
	spx -b - <<-EOT
	link set leaf1:swp2 down
	link add leaf0:swp4 leaf1:swp4 speed 300G
	EOT
	assert_eq "$(weights leaf0 $H1)" "swp3:25 swp4:75" "the weights"
	assert_eq "$(lost_sessions '.port == "swp3"')" "$lost" "the sessions lost on swp3"
	assert_eq "$(sessions '.port == "swp3" and .bfd == "Up"')" 2 "BFD's sessions"
	pings h0 h1
}

test_fabric_del_stops_only_its_own()
{
	local bystander

	cp "$(command -v sleep)" "$TEST_DIR/zebra"
	spx exec leaf0 "$TEST_DIR/zebra" 1000 &
	bystander=$!
	wait_for 30 grep -qx zebra /proc/$bystander/comm
	assert_eq "$(pgrep -cu frr)" 6 "FRR's daemons"

	spx fabric del lab
	assert_eq "$(pgrep -cu frr -r R,S,D)" 0 "FRR's daemons"
	assert_eq "$(ls /var/tmp/frr)" "" "what FRR left"
	kill -0 $bystander
}

run_tests test_missing_frr test_carries_traffic test_validate_finds_a_session_that_is_down \
	test_a_new_daemon_takes_over test_fabric_del_stops_only_its_own
