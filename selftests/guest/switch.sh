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
IP=4
declare -A RESIDENTS
declare -a TO_IP FROM_IP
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

# Starting a program is what takes time.  So leaf0 has an `ip -batch` for each IP version, and
# counters are read from /proc/PID/net of a process that stays in each node.

start_ip()
{
	local pipes to from

	pipes=$(mktemp -d)
	mkfifo "$pipes/to" "$pipes/from"
	ip_on leaf0 "-$1" -force -batch - <"$pipes/to" &>"$pipes/from" &
	exec {to}>"$pipes/to" {from}<"$pipes/from"
	TO_IP[$1]=$to
	FROM_IP[$1]=$from
	rm -r "$pipes"
}

# leaf IP-ARG...: also leaves the output in $REPLY.  The complaint about "end" marks its end.
leaf()
{
	local line

	REPLY=
	printf '%s\nend\n' "$*" >&"${TO_IP[IP]}"
	while read -r -u "${FROM_IP[IP]}" line && [[ $line != *'"end"'* ]]; do
		REPLY+=$line$'\n'
	done
	read -r -u "${FROM_IP[IP]}" line || fail "ip has ended: $REPLY"
	echo -n "$REPLY" >&2
	[[ $REPLY != *"Command failed"* ]]
}

route()
{
	leaf route "$@"
}

# address NODE NETDEV
address()
{
	[[ $(ip_on "$1" "-$IP" -br address show dev "$2" scope global) =~ ([^ ]+)/ ]] &&
		echo "${BASH_REMATCH[1]}"
}

# counter NODE NETDEV NAME
counter()
{
	[[ $(on "$1" ethtool -S "$2") =~ \ $3:\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# sent NODE NETDEV: packets.
sent()
{
	[[ $(<"/proc/${RESIDENTS[$1]}/net/dev") =~ $2:(\ +[0-9]+){10} ]] &&
		echo $((BASH_REMATCH[1]))
}

# The packets that Linux, not the model, has forwarded.
slow_path()
{
	local node sum=0

	for node in "${SWITCHES[@]}"; do
		[[ $(<"/proc/${RESIDENTS[$node]}/net/snmp") =~ Ip:(\ [0-9]+){6} ]]
		sum=$((sum + BASH_REMATCH[1]))
		[[ $(<"/proc/${RESIDENTS[$node]}/net/snmp6") =~ OutForwDatagrams[^0-9]+([0-9]+) ]]
		sum=$((sum + BASH_REMATCH[1]))
	done
	echo $sum
}

# ipv6 TEST: runs it with the nodes' IPv6 addresses.
ipv6()
{
	IP=6 H1=${IPV6[0]} SPINE0=${IPV6[1]} SPINE1=${IPV6[2]}
	"test_$1"
}

# shows PATTERN NODE IP-ARG...
shows()
{
	[[ $(ip_on "${@:2}") =~ $1 ]]
}

# flagged FLAG ROUTE-SELECTOR...: on leaf0.  With "none", the route has no flag.
flagged()
{
	route show "${@:2}"
	if [[ $1 == none ]]; then
		[[ $REPLY && $REPLY != *rt_* ]]
	else
		[[ $REPLY =~ (rt_|nexthop.* )$1[^_] ]]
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
	route replace "$H1" metric "$2" "${@:3}"
	defer route flush "$H1" metric "$2"
	wait_for 5 flagged "$1" "$H1" metric "$2"
}

# shares CMD ARG...: the packets that CMD sends through spine0 and spine1, none with Linux's help.
shares()
{
	local first second before

	first=$(sent spine0 swp2)
	second=$(sent spine1 swp2)
	before=$(slow_path)
	"$@" >&2
	assert_eq "$(slow_path)" "$before" "what Linux forwarded"
	echo $(($(sent spine0 swp2) - first)) $(($(sent spine1 swp2) - second))
}

# From as many source ports.
send_200_datagrams()
{
	# shellcheck disable=SC2016 # for the inner shell
	on h0 bash -c 'for ((i = 0; i < 200; i++)); do echo >/dev/udp/$0/9; done' "$H1"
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
	local first second

	assert_contains "$(on h0 ping -c 1 -W 2 "$H1")" "ttl=61"
	read -r first second < <(shares reaches -M "do" -s 8952)
	assert_eq $((first + second)) 3 "the packets through the spines"
}

test_model_forwards_tcp()
{
	local before bytes

	before=$(slow_path)
	bytes=$(counter leaf1 swp1 tx_bytes)
	nsenter --net=/run/netns/$FABRIC-h1 iperf3 -s -1 --forceflush >"$TEST_DIR/server" &
	wait_for 20 grep -q listening "$TEST_DIR/server"
	on h0 timeout $((60 * SLOWDOWN)) iperf3 -c "$H1" -n 8M
	# iperf3 closes without waiting for what is still in its socket.
	assert_range $(($(counter leaf1 swp1 tx_bytes) - bytes)) $((1 << 20)) $((10 << 20)) "bytes"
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

	add_route offload 10 via "$SPINE1"
	flagged none "$H1" metric 20
	assert_eq "$(shares reaches)" "0 3"

	route del "$H1" metric 10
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
	read -r first second < <(shares send_200_datagrams)
	assert_eq $((first + second)) 201 "all packets"
	assert_range "$second" 20 80 "the lighter path's packets"	# 4.9 sigma
}

test_blackhole()
{
	local drops

	route add blackhole "$H1" metric 1
	defer route del blackhole "$H1" metric 1
	wait_for 5 flagged offload "$H1" type blackhole
	drops=$(counter leaf0 swp1 drops)
	assert_fails "" reaches -W 0.2
	assert_eq $(($(counter leaf0 swp1 drops) - drops)) 3 "drops"
}

test_unreachable_route_is_answered()
{
	route add prohibit "$H1"
	defer route del prohibit "$H1"
	wait_for 5 flagged trap "$H1" type prohibit
	assert_contains "$(on h0 ping -c 1 -W 2 "$H1" || true)" "Packet filtered"
}

# Linux keeps each IPv6 hop as a route of its own.
test_hops_come_and_go()
{
	add_route offload 1 via "$SPINE0"
	route append "$H1" metric 1 via "$SPINE1"
	wait_for 5 flagged offload "$H1" metric 1
	assert_range "$(shares send_200_datagrams | cut -d ' ' -f 1)" 60 140 "spine0's packets"

	route del "$H1" metric 1 via "$SPINE0"
	wait_for 5 flagged offload "$H1" metric 1
	assert_eq "$(shares send_200_datagrams)" "0 201"
}

# has_hops COUNT PATTERN: among leaf0's routes of protocol 99.
has_hops()
{
	[[ $(ip_on leaf0 -6 route show proto 99 | grep -c "nexthop.*$2") == "$1" ]]
}

# The kernel's fib_offload does this with more routes than an emulated CPU can add in time.
test_burst_of_wide_routes()
{
	local hops

	printf -v hops ' nexthop via fe80::10:%x dev swp2' {1..16}
	leaf address add fe80::6/64 dev swp2 nodad
	printf 'address add fe80::10:%x/64 dev swp1 nodad\n' {1..16} | ip_on spine0 -batch -
	# shellcheck disable=SC2059 # the hops have no %
	printf "route add 2001:db8:8:%x::/64 proto 99$hops\n" {1..256} | ip_on leaf0 -batch -
	wait_for 20 has_hops $((256 * 16)) ' offload'
	# shellcheck disable=SC2086 # a list of next hops
	add_route offload 1 $hops
	wait_for 5 shows '(offload.*){16}' leaf0 neighbour show fe80::10:0/112 dev swp2
	assert_eq "$(shares send_200_datagrams)" "201 0"

	ip_on leaf0 -6 route flush proto 99
	has_hops 0 ''
}

test_next_hop_objects()
{
	defer leaf nexthop flush
	leaf nexthop add id 1 via "$SPINE0" dev swp2
	leaf nexthop add id 2 via "$SPINE1" dev swp3
	ip_on leaf0 nexthop add id 3 group 1,3/2
	leaf nexthop show id 2
	assert_contains "$REPLY" offload
	add_route offload 1 nhid 3
	assert_range "$(shares send_200_datagrams | cut -d ' ' -f 2)" 20 80 "spine1's packets"

	leaf nexthop del id 1
	assert_eq "$(shares reaches)" "0 3"
	leaf nexthop replace id 2 via "$SPINE0" dev swp2
	assert_eq "$(shares reaches)" "3 0"
}

# As BGP unnumbered installs them.
test_link_local_gateway()
{
	ip_on spine1 address add fe80::5/64 dev swp1 nodad
	defer ip_on spine1 address del fe80::5/64 dev swp1
	IP=6 leaf address add fe80::6/64 dev swp3 nodad
	defer ip_on leaf0 address del fe80::6/64 dev swp3
	IP=6 wait_for 5 flagged trap fe80::/64

	add_route offload 1 via inet6 fe80::5 dev swp3
	wait_for 5 shows offload leaf0 neighbour show fe80::5
	assert_eq "$(shares reaches)" "0 3"
}

test_refusals()
{
	defer leaf nexthop flush
	leaf nexthop add id 1 via "$SPINE0" dev swp2
	assert_fails "use fewer" ip_on leaf0 nexthop add id 2 group 1 type resilient buckets 4097
	assert_fails "no policy routing" leaf rule add to "$H1" table 7
	IP=6 assert_fails "no policy routing" leaf rule add not table main
	assert_fails "leave out the TOS" route add "$H1" tos 0x10 via "$SPINE0"
	assert_fails "cannot encapsulate" route add "$H1" encap ip id 1 dst "$H1" via "$SPINE0"
	assert_fails "use only ports" route add "$H1" nexthop via "$SPINE0" nexthop dev lo
	reaches
}

# Linux does not ask before it promotes a route.
test_unfit_route_is_reported()
{
	add_route offload 1 via "$SPINE0"
	route add "$H1" metric 2 nexthop via "$SPINE0" nexthop dev lo
	defer route del "$H1" metric 2
	route del "$H1" metric 1
	wait_for 5 flagged offload_failed "$H1" metric 2
	assert_contains "$(dmesg)" "leaf0 sends no RDMA by a route"
}

# Nor can the driver tell this promotion from a new route by its metric.
test_unfit_appended_route_is_reported()
{
	add_route offload 1 via "$SPINE0"
	assert_fails "use only ports" route prepend "$H1" metric 1 nexthop via "$SPINE0" nexthop dev lo
	flagged offload "$H1" metric 1
	route append "$H1" metric 1 nexthop via "$SPINE1" nexthop dev lo
	route del "$H1" metric 1 via "$SPINE0"
	wait_for 5 flagged offload_failed "$H1" metric 1
}

test_resilient_group()
{
	defer leaf nexthop flush
	leaf nexthop add id 1 via "$SPINE0" dev swp2
	leaf nexthop add id 2 via "$SPINE1" dev swp3
	ip_on leaf0 nexthop add id 3 group 1/2 type resilient buckets 4 idle_timer 600
	leaf nexthop bucket get id 3 index 0
	assert_contains "$REPLY" offload
	add_route offload 1 nhid 3
	assert_range "$(shares send_200_datagrams | cut -d ' ' -f 2)" 60 140 "spine1's packets"

	# Buckets that are in use stay, until their hop goes.
	ip_on leaf0 nexthop replace id 3 group 1,100/2 type resilient
	assert_range "$(shares send_200_datagrams | cut -d ' ' -f 2)" 60 140 "spine1's packets"
	leaf nexthop del id 2
	assert_eq "$(shares send_200_datagrams)" "201 0"
}

updates_priority()
{
	[[ $(fab -j switch show leaf0) =~ \"update.priority\":\ *(true|\"on\") ]]
}

test_priority_update()
{
	local sysctl=net.ipv4.ip_forward_update_priority

	assert_eq "$(on leaf0 sysctl -n $sysctl)" 0 $sysctl
	on leaf0 sysctl -q $sysctl=1
	wait_for 5 updates_priority
	fab switch set leaf0 update-priority off
	assert_eq "$(on leaf0 sysctl -n $sysctl)" 0 $sysctl
}

test_gateway_is_resolved()
{
	local mac

	read -r _ _ mac _ < <(ip_on spine0 -br link show swp1)
	leaf neighbour del "$SPINE0" dev swp2
	defer leaf neighbour replace "$SPINE0" dev swp2 lladdr "$mac"
	add_route offload 1 via "$SPINE0"
	wait_for 5 shows "$mac offload" leaf0 neighbour show "$SPINE0"
	assert_eq "$(shares reaches)" "3 0"
}

test_dcb_app()
{
	local before

	assert_contains "$(on h0 dcb -N app show dev eth0 dscp-prio)" " 10:1 "
	on h0 dcb app replace dev eth0 dscp-prio 10:5
	defer on h0 dcb app replace dev eth0 dscp-prio 10:1
	assert_contains "$(on h0 dcb -N app show dev eth0 dscp-prio)" " 9:1 10:5 11:1 "
	assert_contains "$(on leaf0 dcb -N app show dev swp1 dscp-prio)" " 10:1 "
	assert_fails "" on h0 dcb app add dev eth0 ethtype-prio 0x8906:3

	before=$(counter h0 eth0 tx_prio5_packets)
	reaches -Q $((10 << 2))
	assert_eq $(($(counter h0 eth0 tx_prio5_packets) - before)) 3 "the packets of priority 5"
}

test_dcb_pfc()
{
	on leaf0 dcb pfc set dev swp1 prio-pfc 3:off 4:on
	defer on leaf0 dcb pfc set dev swp1 prio-pfc all:off 3:on
	assert_contains "$(on leaf0 dcb pfc show dev swp1 prio-pfc)" "3:off 4:on"
	assert_contains "$(on leaf0 dcb pfc show dev swp2 prio-pfc)" "3:on 4:off"

	fab host set h1 pfc off
	assert_contains "$(on h1 dcb pfc show dev eth0 prio-pfc)" "3:off"
	on h1 dcb pfc set dev eth0 prio-pfc 3:on
}

# Follows test_dcb_pfc, so it also shows that dcb turned the host's PFC on.
test_pauses_are_counted()
{
	fab host set h1 stall on
	defer fab host set h1 stall off
	on h0 ping -q -c 200 -l 200 -s 8000 -W 0.1 -Q $((26 << 2)) "$H1" || true
	[[ $(on h1 dcb -s pfc show dev eth0 requests) =~ \ 2:0\ 3:[1-9] ]]
	[[ $(on leaf1 dcb -s pfc show dev swp1 indications) =~ \ 2:0\ 3:[1-9] ]]
	(($(counter h1 eth0 tx_prio3_pause) && $(counter leaf1 swp1 rx_prio3_pause_duration)))
	reaches
}

test_carrier()
{
	add_route offload 1 via "$SPINE0"
	fab link set leaf0:swp2 down
	defer fab link set leaf0:swp2 up
	shows NO-CARRIER leaf0 link show swp2
	shows NO-CARRIER spine0 link show swp1
	assert_eq "$(counter leaf0 swp2 link_down_events_phy)" 1 "the link's failures"
	flagged trap "$H1" metric 1
	reaches

	fab link set leaf0:swp2 up
	shows "state UP" spine0 link show swp1
	flagged offload "$H1" metric 1
	route del "$H1" metric 1
	assert_range "$(shares send_200_datagrams | cut -d ' ' -f 1)" 60 140 "spine0's packets"
}

test_idle_fabric_sleeps()
{
	local status before

	status=/proc/$(pgrep -x spx/$FABRIC)/status
	sleep 0.2
	before=$(grep ctxt_switches "$status")
	sleep 0.5
	assert_eq "$(grep ctxt_switches "$status")" "$before" "the thread's context switches"
}

has_sent()
{
	(($(sent h0 eth0) >= $1))
}

test_delete_under_traffic()
{
	local before

	before=$(sent h0 eth0)
	nsenter --net=/run/netns/$FABRIC-h0 ping -q -f -l 100 "$H1" &
	wait_for 20 has_sent $((before + 200))
	timeout $((20 * SLOWDOWN)) spx fabric del $FABRIC
	assert_eq "$(ls /sys/bus/spx/devices)" "" "the devices left"
	assert_fails "" pgrep -x spx/$FABRIC
}

spx fabric add $FABRIC clos leaves 2 spines 2 hosts 1 ipv6 >&2 || exit
trap 'kill "${RESIDENTS[@]}"; spx fabric del $FABRIC 2>/dev/null' EXIT
for node in h0 "${SWITCHES[@]}"; do
	nsenter --net="/run/netns/$FABRIC-$node" sleep infinity &
	RESIDENTS[$node]=$!
	disown
done
start_ip 4
start_ip 6
H1=$(address h1 eth0)
SPINE0=$(address spine0 swp1)
SPINE1=$(address spine1 swp1)
IPV6=("$(IP=6 address h1 eth0)" "$(IP=6 address spine0 swp1)" "$(IP=6 address spine1 swp1)")

run_tests test_ports test_idle_fabric_sleeps test_model_forwards_ping "ipv6 model_forwards_ping" \
	test_model_forwards_tcp test_ttl_expires_at_each_hop test_mtu \
	test_best_route_is_offloaded "ipv6 best_route_is_offloaded" test_weights "ipv6 weights" \
	"ipv6 hops_come_and_go" test_blackhole "ipv6 blackhole" test_unreachable_route_is_answered \
	test_next_hop_objects "ipv6 next_hop_objects" test_refusals test_unfit_route_is_reported \
	test_unfit_appended_route_is_reported test_resilient_group test_priority_update \
	test_gateway_is_resolved test_link_local_gateway test_dcb_app test_dcb_pfc \
	test_pauses_are_counted test_carrier "ipv6 burst_of_wide_routes" \
	test_delete_under_traffic
