#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `routing bgp` with three tiers, planes, dual-homed hosts, IPv6, uplinks and edits.

source "$(dirname "$0")/../guest/routing_lib.sh"

# leaf0 - spine0 = core0 = spine2 - leaf1, and the same through spine1, core1 and spine3
test_three_tiers()
{
	own_fabric leaves 1 spines 2 hosts 1 pods 2 cores 2 core-links 2 routing bgp ipv6
	assert_eq "$(weights leaf0 198.18.0.3)" "swp2:50 swp3:50" "the weights"
	fab link set core0:swp3 down
	assert_eq "$(weights leaf0 198.18.0.3)" "swp2:33 swp3:66" "the weights"
	assert_eq "$(weights leaf0 2001:2::198.18.0.3)" "swp2:33 swp3:66" "IPv6's weights"
	rping_pair -C 5
	pings h0 h1-6
}

test_planes()
{
	own_fabric leaves 2 spines 1 hosts 1 planes 2 routing bgp
	fab link set h1:p1 down
	fab -j run pair size 1M | jq -e '.drops == 0'
	fab link set h1:p1 up
	fab -j run pair size 8M | jq -e '.goodput_gbps > 600'
}

# Each host is left with one leaf, and leaf0 must go round its dead link to h1.
test_dual_homed_and_an_uplink()
{
	own_fabric leaves 2 spines 1 hosts 2 dual-homed spare-ports 1 routing bgp
	fab link set h0:p1,h1:p0 down
	fab run bisection size 256K

	ip link add near type veth peer far
	defer ip link del near
	ip address add 192.0.2.2/24 dev far
	ip address add 203.0.113.1/32 dev far
	ip link set far up
	ip route add 198.18.0.0/15 via 192.0.2.1
	fab link add spine0:swp3 uplink near address 192.0.2.1/24 route default via 192.0.2.2
	pings h0 192.0.2.2
	pings h1 203.0.113.1
	fab link del spine0:swp3
	assert_eq "$(ip -n own-leaf0 route show default)" "" "the default route"
}

test_edits_last()
{
	local config=/run/spx/fabrics/own/frr/leaf0/etc/frr.conf

	own_fabric leaves 1 spines 1 hosts 1 links 3 routing bgp
	sed -i 's/^ neighbor swp2 interface.*/&\n neighbor swp2 shutdown/' $config
	fab link set leaf0:swp3 speed 100G
	echo "no such command" >>$config
	assert_fails "no such command" fab bgp restart leaf0
	assert_eq "$(sessions '.state == "Shutdown"')" 1 "the sessions shut down"
	assert_eq "$(weights spine0 198.18.0.1)" "swp2:20 swp3:80" "the weights"
}

# What spx withdraws is sent to the daemons and then read from an edited file.
test_frr_takes_every_removal()
{
	local known

	own_fabric leaves 2 spines 1 hosts 1 links 2 spare-ports 1 ipv6 routing bgp
	echo "! edited" >>/run/spx/fabrics/own/frr/leaf0/etc/frr.conf
	known=$(grep -c "FRR refused" /run/spx/spxd.log || true)
	ip link add near type veth peer far
	defer ip link del near

	fab link set leaf0:swp3 speed 100G
	fab fabric set weights off
	fab link add leaf0:swp4 uplink near address 192.0.2.1/24 route default via 192.0.2.2
	fab tenant add red hosts all
	fab tenant del red
	fab link del leaf0:swp4
	fab fabric set weights on
	fab link del leaf0:swp3
	assert_eq "$(grep "FRR refused" /run/spx/spxd.log | tail -n +$((known + 1)))" "" "the refusals"

	fab bgp restart leaf0
	assert_eq "$(sessions .established)" 6 "the sessions"
	pings h1 h0
}

# Red is older than the edit, and blue newer.
test_tenants_come_back_to_an_edited_file()
{
	local config=/run/spx/fabrics/own/frr/leaf0/etc/frr.conf

	own_fabric leaves 2 spines 1 hosts 2 routing bgp
	fab tenant add red hosts h0,h2
	echo "! edited" >>$config
	fab tenant add blue hosts h1,h3
	echo "! edited again" >>$config
	fab tenant del red
	fab tenant del blue
	fab tenant add red hosts h0,h2 vni 5000
	fab tenant add blue hosts h1,h3 vni 5001
	assert_eq "$(grep -E '^! (edited|Added)' $config | xargs)" \
		"! edited ! Added by spx ! edited again" "the file's comments"

	fab bgp restart leaf0
	pings h0 h2
	pings h1 h3
}

tests=(test_three_tiers test_planes test_dual_homed_and_an_uplink test_edits_last
       test_frr_takes_every_removal test_tenants_come_back_to_an_edited_file)
run_tests "${@:-${tests[@]}}"
