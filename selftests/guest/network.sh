#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hosts in the machine's namespace, IPv6, uplinks and captures, all on one fabric.
#
#	h0 (init), h1 - leaf0 - spine0 - leaf1 - h2 (init), h3
#	                   \_ veth _ the fabric "far": leaf0 - h0

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

readonly H0=198.18.0.1 H2=198.18.0.5 H0_6=2001:2::c612:1 H2_6=2001:2::c612:5
readonly PING=(ping -qn -c 1 -W 10)

on()
{
	spx -f lab exec "$@"
}

# The machine's own network
machine()
{
	ip -b - <<<$'rule\nroute show table all\nlink'
	ip -6 rule
	echo "$(</proc/sys/kernel/hostname)"
	grep -r . /proc/sys/net/ipv[46]/conf/{all,default}/{forwarding,accept_*}
}

spine_packets()
{
	spx -j -f lab stats spine0 | jq 'map(.tx_packets) | add'
}

# crosses CMD ARG...: it succeeds, and there and back by the spine.
crosses()
{
	local before

	before=$(spine_packets)
	"$@"
	assert_range "$(spine_packets)" $((before + 2)) 1e9 "the spine's packets after '$*'"
}

listens()
{
	[[ $(on "$1" rdma resource show cm_id) == *LISTEN* ]]
}

# rpings CLIENT SERVER ADDRESS
rpings()
{
	timeout $((30 * SLOWDOWN)) spx -f lab exec "$2" rping -s -C 2 -a "$3" &
	wait_for 20 listens "$2"
	timeout $((30 * SLOWDOWN)) spx -f lab exec "$1" rping -c -V -C 2 -a "$3"
	wait $!
}

assert_gids()
{
	assert_eq "$(on h1 sh -c 'cd /sys/class/infiniband/*/ports/1 && cat gids/[35]')" \
		$'0000:0000:0000:0000:0000:ffff:c612:0003\n2001:0002:0000:0000:0000:0000:c612:0003' \
		"GIDs 3 and 5"
}

test_silent()
{
	spx -b - <<<$'link set h1,spine0 down\nlink set h1,spine0 up'
	assert_eq "$(spx -j stats | jq 'map(.tx_packets) | add')" 0 "frames on an unused fabric"
}

test_ipv6()
{
	assert_gids
	ip -n lab-h1 -b - <<<$'link set eth0 down\nlink set eth0 up'
	spx fabric reroute
	assert_gids
	assert_contains "$(on h1 "${PING[@]}" h3-6)" 2001:2::c612:7
	crosses rpings h1 h3 2001:2::c612:7
}

test_init_hosts()
{
	assert_eq "$(spx -j host show h0-h1 | jq -c 'map([.netns, .address6])')" \
		"[[\"init\",\"$H0_6\"],[null,\"2001:2::c612:3\"]]" "the hosts"
	assert_eq "$(on h2 hostname)" h2 "the host name"
	assert_eq "$(ip route show default table all)" "" "default routes"

	crosses "${PING[@]}" -I $H2 $H0
	crosses "${PING[@]}" $H2_6
	crosses on h0 "${PING[@]}" h3
	crosses rpings h0 h2 $H2
	assert_contains "$(ip route get $H0 from $H0)" "dev lo"
	assert_contains "$(ip route get $H0_6 from $H0_6)" "dev lo"
	assert_fails "give other 'addresses'" \
		spx fabric add twin clos leaves 1 spines 0 hosts 1 netns-init h0

	# Neither is the machine's own network taken over.
	defer ip link del lan
	ip link add lan type veth
	ip address add 10.1.9.9/16 dev lan
	assert_fails "give other 'addresses'" \
		spx fabric add twin clos leaves 1 spines 0 hosts 1 netns-init h0 addresses 10.1.0.0/16
}

test_capture()
{
	local pcap=$TEST_DIR/pcap capture

	spx -j capture spine0:swp1 "$pcap" >"$TEST_DIR/report" &
	capture=$!
	wait_for 20 test -s "$pcap"
	on h1 "${PING[@]}" h3
	kill -INT $capture
	wait $capture
	assert_contains "$(<"$TEST_DIR/report")" '"frames": 2, "lost": 0'
	# The file's header, and two frames with theirs
	assert_eq "$(stat -c %s "$pcap")" $((24 + 2 * (16 + 98))) "the file's size"

	assert_eq "$(spx -b - <<<$'capture h3:p0 - count 1\nexec h1 ping -c 1 h3' | wc -c)" \
		$((24 + 16 + 98)) "the bytes on standard output"
}

test_uplink_joins_fabrics()
{
	local uplink="uplink near address 192.0.2.1/24 route 10.7.0.0/16 via 192.0.2.2"

	defer ip link del near
	ip link add near mtu 4200 type veth peer far mtu 4200
	assert_fails "no interface nowhere" spx link add leaf0:swp4 uplink nowhere
	defer spx fabric del far
	spx -b - <<-EOT
	link add leaf0:swp4 $uplink speed 100G
	fabric add far clos leaves 1 spines 0 hosts 1 spare-ports 1 addresses 10.7.0.0/16
	link add leaf0:swp2 uplink far address 192.0.2.2/24 route default via 192.0.2.1
	exec h0 ${PING[*]} 198.18.0.7
	EOT
	assert_contains "$(spx -f lab link show leaf0:swp4)" "leaf0:swp4 $uplink"
	assert_contains "$(spx fabric save lab)" "link add leaf0:swp4 $uplink speed 100G"
	crosses on h3 "${PING[@]}" 10.7.0.1

	spx -f lab link del leaf0:swp4
	assert_eq "$(ip -n lab-spine0 route show 10.7.0.0/16)" "" "the route to the far fabric"
	assert_eq "$(ip -n lab-leaf0 -o address show swp4)" "" "the port's addresses"
}

test_all_undone()
{
	spx fabric del lab
	diff <(echo "$before") <(machine)
}

before=$(machine)
spx fabric add lab clos leaves 2 spines 1 hosts 2 spare-ports 1 ipv6 netns-init h0,h2 || exit
run_tests test_silent test_ipv6 test_init_hosts test_capture test_uplink_joins_fabrics \
	test_all_undone
