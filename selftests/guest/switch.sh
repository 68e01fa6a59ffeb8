#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Linux's own traffic across the fabric, and what the switches offload.
#
#	            swp2 .-- spine0 --. swp2
#	h0 -- swp1 leaf0                leaf1 swp1 -- h1
#	            swp3 '-- spine1 --' swp3

source "$(dirname "$0")/lib.sh"

FABRIC=swtest
SWITCHES=(leaf0 leaf1 spine0 spine1)

fab()
{
	spx -f $FABRIC "$@"
}

# on NODE CMD ARG...: much quicker than `ip netns exec`, but /sys stays the machine's.
on()
{
	nsenter --net="/run/netns/$FABRIC-$1" "${@:2}"
}

# ip_on NODE ARG...
ip_on()
{
	on "$1" ip "${@:2}"
}

# address NODE NETDEV
address()
{
	ip_on "$1" -4 -br address show dev "$2" | awk '{ sub("/.*", "", $3); print $3 }'
}

# counter NODE NETDEV NAME
counter()
{
	[[ $(on "$1" ethtool -S "$2") =~ \ $3:\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# The packets that Linux, not the model, has forwarded.
slow_path()
{
	local node

	for node in "${SWITCHES[@]}"; do
		on "$node" cat /proc/net/snmp
	done | awk '$1 == "Ip:" && $2 ~ /^[0-9]/ { sum += $7 } END { print sum }'
}

# shows PATTERN NODE IP-ARG...
shows()
{
	[[ $(ip_on "${@:2}") =~ $1 ]]
}

# flagged FLAG ROUTE-SELECTOR...: on leaf0.  With "none", the route has no flag.
flagged()
{
	if [[ $1 == none ]]; then
		[[ $(ip_on leaf0 route show "${@:2}") != *rt_* ]]
	else
		shows "rt_$1\b" leaf0 route show "${@:2}"
	fi
}

# reaches [PING-OPTION...]
reaches()
{
	on h0 ping -q -c 3 -i 0.01 -W 2 "$@" "$H1"
}

# add_route FLAG METRIC ARG...: a route to h1 on leaf0, until the test ends.
add_route()
{
	ip_on leaf0 route replace "$H1" metric "$2" "${@:3}"
	defer ip_on leaf0 route flush "$H1" metric "$2"
	wait_for 5 flagged "$1" "$H1" metric "$2"
}

# shares CMD ARG...: the packets that CMD sends through spine0 and spine1.
shares()
{
	local first second

	first=$(counter spine0 swp2 tx_packets)
	second=$(counter spine1 swp2 tx_packets)
	"$@" >&2
	echo $(($(counter spine0 swp2 tx_packets) - first)) \
	     $(($(counter spine1 swp2 tx_packets) - second))
}

# From as many source ports.
send_400_datagrams()
{
	# shellcheck disable=SC2016 # for the inner shell
	on h0 bash -c 'for ((i = 0; i < 400; i++)); do echo >/dev/udp/$0/9; done' "$H1"
	reaches -c 1
}

test_ports()
{
	local link

	link=$(ip_on leaf0 -d link show swp1)
	assert_contains "$link" "mtu 9216"
	assert_contains "$link" "maxmtu 10000"
	assert_contains "$(on leaf0 ethtool swp1)" "Speed: 400000Mb/s"
	assert_contains "$(on leaf0 ethtool -i swp1)" "driver: spx_switch"
	assert_fails "" ip_on leaf0 link set swp1 netns 1
	assert_fails "in use" rmmod spx_switch
}

test_model_forwards_ping()
{
	local before first second

	before=$(slow_path)
	assert_contains "$(on h0 ping -c 1 -W 2 "$H1")" "ttl=61"
	read -r first second < <(shares reaches -M "do" -s 8972)
	assert_eq $((first + second)) 3 "the packets through the spines"
	assert_eq "$(slow_path)" "$before" "what Linux forwarded"
}

test_model_forwards_tcp()
{
	local before sent

	before=$(slow_path)
	sent=$(counter leaf1 swp1 tx_bytes)
	ip netns exec $FABRIC-h1 iperf3 -s -1 --forceflush >"$TEST_DIR/server" &
	wait_for 20 grep -q listening "$TEST_DIR/server"
	on h0 timeout $((60 * SLOWDOWN)) iperf3 -c "$H1" -n 16M
	# iperf3 closes without waiting for what is still in its socket.
	assert_range $(($(counter leaf1 swp1 tx_bytes) - sent)) $((8 << 20)) $((20 << 20)) "bytes"
	assert_eq "$(slow_path)" "$before" "what Linux forwarded"
}

test_ttl_expires_at_each_hop()
{
	local hops

	mapfile -t hops < <(on h0 traceroute -n -q 1 -N 1 -w 2 "$H1" | awk 'NR > 1 { print $2 }')
	assert_eq "${#hops[@]}" 4 "the number of hops"
	assert_eq "${hops[0]}" "$(address leaf0 swp1)" "the first hop"
	assert_contains " $SPINE0 $SPINE1 " " ${hops[1]} "
	assert_eq "${hops[3]}" "$H1" "the last hop"
}

test_mtu()
{
	ip_on leaf1 link set swp1 mtu 1500
	defer ip_on leaf1 link set swp1 mtu 9216
	defer ip_on h0 route flush cache
	assert_contains "$(on h0 ping -c 1 -W 2 -M "do" -s 2000 "$H1" || true)" "mtu = 1500"
}

test_best_route_is_offloaded()
{
	add_route offload 20 via "$SPINE0"
	assert_eq "$(shares reaches)" "3 0"

	add_route offload 10 via "$SPINE1"
	flagged none "$H1" metric 20
	assert_eq "$(shares reaches)" "0 3"

	ip_on leaf0 route del "$H1" metric 10
	wait_for 5 flagged offload "$H1" metric 20
	assert_eq "$(shares reaches)" "3 0"

	add_route offload 20 via "$SPINE1"
	assert_eq "$(shares reaches)" "0 3"
	flagged trap table local "$(address leaf0 swp1)"
}

test_weights()
{
	local first second

	add_route offload 1 nexthop via "$SPINE0" weight 3 nexthop via "$SPINE1" weight 1
	read -r first second < <(shares send_400_datagrams)
	assert_eq $((first + second)) 401 "all packets"
	assert_range "$second" 50 150 "the lighter path's packets"	# 5.8 sigma
}

test_blackhole()
{
	local drops

	ip_on leaf0 route add blackhole "$H1"
	defer ip_on leaf0 route del blackhole "$H1"
	wait_for 5 flagged offload "$H1" type blackhole
	drops=$(counter leaf0 swp1 drops)
	assert_fails "" reaches -W 0.2
	assert_eq $(($(counter leaf0 swp1 drops) - drops)) 3 "drops"
}

test_unreachable_route_is_answered()
{
	ip_on leaf0 route add prohibit "$H1"
	defer ip_on leaf0 route del prohibit "$H1"
	wait_for 5 flagged trap "$H1" type prohibit
	assert_contains "$(on h0 ping -c 1 -W 2 "$H1" || true)" "Packet filtered"
}

test_next_hop_object_is_trapped()
{
	local before

	ip_on leaf0 nexthop add id 7 via "$SPINE1" dev swp3
	defer ip_on leaf0 nexthop del id 7
	add_route trap 1 nhid 7
	before=$(slow_path)
	assert_eq "$(shares reaches)" "0 3"
	assert_eq $(($(slow_path) - before)) 3 "what Linux forwarded"
}

test_custom_rule_suspends_offload()
{
	add_route offload 1 via "$SPINE0"
	ip_on leaf0 route add "$H1" via "$SPINE1" table 7
	defer ip_on leaf0 route flush table 7
	ip_on leaf0 rule add to "$H1" table 7
	defer ip_on leaf0 rule flush table 7
	wait_for 5 flagged none "$H1" metric 1
	assert_eq "$(shares reaches)" "0 3"

	ip_on leaf0 rule del table 7
	wait_for 5 flagged offload "$H1" metric 1
	assert_eq "$(shares reaches)" "3 0"
}

test_gateway_is_resolved()
{
	local before mac

	mac=$(ip_on spine0 -br link show swp1 | awk '{ print $3 }')
	ip_on leaf0 neighbour del "$SPINE0" dev swp2
	defer ip_on leaf0 neighbour replace "$SPINE0" dev swp2 lladdr "$mac"
	add_route offload 1 via "$SPINE0"
	wait_for 5 shows "$mac offload" leaf0 neighbour show "$SPINE0"

	before=$(slow_path)
	assert_eq "$(shares reaches)" "3 0"
	assert_eq "$(slow_path)" "$before" "what Linux forwarded"
}

test_carrier()
{
	fab link set leaf0:swp2 down
	defer fab link set leaf0:swp2 up
	shows NO-CARRIER leaf0 link show swp2
	shows NO-CARRIER spine0 link show swp1
	assert_eq "$(shares send_400_datagrams)" "0 401"

	fab link set leaf0:swp2 up
	shows "state UP" spine0 link show swp1
	assert_range "$(shares send_400_datagrams | cut -d ' ' -f 1)" 140 260 "spine0's packets"
}

test_route_without_carrier_gives_way()
{
	add_route offload 1 via "$SPINE0"
	fab link set leaf0:swp2 down
	defer fab link set leaf0:swp2 up
	flagged trap "$H1" metric 1
	reaches

	fab link set leaf0:swp2 up
	flagged offload "$H1" metric 1
}

test_idle_fabric_sleeps()
{
	local status before

	status=/proc/$(pgrep -x spx/$FABRIC)/status
	sleep 0.2
	before=$(grep ctxt_switches "$status")
	sleep 1
	assert_eq "$(grep ctxt_switches "$status")" "$before" "the thread's context switches"
}

has_sent()
{
	(($(counter h0 eth0 tx_packets) >= $1))
}

test_delete_under_traffic()
{
	local sent

	sent=$(counter h0 eth0 tx_packets)
	ip netns exec $FABRIC-h0 ping -q -f -l 100 "$H1" &
	wait_for 20 has_sent $((sent + 200))
	timeout $((20 * SLOWDOWN)) spx fabric del $FABRIC
	assert_eq "$(ls /sys/bus/spx/devices)" "" "the devices left"
	assert_fails "" pgrep -x spx/$FABRIC
}

spx fabric add $FABRIC clos leaves 2 spines 2 hosts 1 >&2 || exit
trap 'spx fabric del $FABRIC 2>/dev/null' EXIT
H1=$(address h1 eth0)
SPINE0=$(address spine0 swp1)
SPINE1=$(address spine1 swp1)

run_tests test_ports test_idle_fabric_sleeps test_model_forwards_ping test_model_forwards_tcp \
	test_ttl_expires_at_each_hop test_mtu test_best_route_is_offloaded test_weights \
	test_blackhole test_unreachable_route_is_answered test_next_hop_object_is_trapped \
	test_custom_rule_suspends_offload test_gateway_is_resolved test_carrier \
	test_route_without_carrier_gives_way test_delete_under_traffic
