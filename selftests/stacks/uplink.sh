#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The wire, as others see it: Soft-RoCE, a second fabric, tshark and scapy.
#
#	                  swp4 -- near0 (veth) far0 -- Soft-RoCE
#	h0, h1, h2 -- leaf0
#	                  swp5 -- near1 (veth) far1 -- the fabric "other": leaf0 -- h0
#
# Soft-RoCE works only in the initial namespace.

source "$(dirname "$0")/../guest/rdma_lib.sh"

FABRIC=lab
CAPTURES=${SPX_OUT:-$(mktemp -d)}
FILES=("$CAPTURES"/{uplink,sender,receiver}.pcap)
declare -A ADDRESS=([spx]=198.18.0.1 [rxe]=192.0.2.2 [other]=10.7.0.1)
declare -A ADDRESS6=([spx]=2001:2::c612:1 [rxe]=2001:db8::2)
declare -A NAMESPACE=([spx]=lab-h0 [rxe]="" [other]=other-h0)
declare -A IPV4_GID=([spx]=3 [rxe]=1 [other]=3)

set_up()
{
	modprobe rdma_rxe
	ip -batch - <<-EOT
	link add near0 mtu 4200 type veth peer far0 mtu 4200
	link add near1 mtu 4200 type veth peer far1 mtu 4200
	link set far0 up
	address add ${ADDRESS[rxe]}/24 dev far0
	route add 198.18.0.0/15 via 192.0.2.1
	EOT
	spx -b - <<-EOT
	fabric add lab clos leaves 1 spines 0 hosts 3 spare-ports 2 ipv6
	link add leaf0:swp4 uplink near0 address 192.0.2.1/24
	link add leaf0:swp5 uplink near1 address 203.0.113.1/24 route 10.7.0.0/16 via 203.0.113.2
	fabric add other clos leaves 1 spines 0 hosts 1 spare-ports 1 addresses 10.7.0.0/16
	link add leaf0:swp2 uplink far1 address 203.0.113.2/24 route default via 203.0.113.1
	EOT
	rdma link add rxe0 type rxe netdev far0

	ip address add "${ADDRESS6[rxe]}/64" dev far0 nodad
	ip route add 2001:2::/48 via 2001:db8::1
	ip -n lab-leaf0 address add 2001:db8::1/64 dev swp4 nodad
	ip -n lab-h0 route add 2001:db8::/64 via 2001:2::c612:0
}

tear_down()
{
	rdma link del rxe0
	spx fabric del other
	spx fabric del lab
	ip -batch - <<<$'link del near0\nlink del near1'
	rmmod rdma_rxe
}

# at END CMD ARG...
at()
{
	local namespace=${NAMESPACE[$1]}

	timeout $((60 * SLOWDOWN)) ${namespace:+ip netns exec "$namespace"} "${@:2}"
}

# serve_at END CMD ARG...
serve_at()
{
	at "$@" >"$TEST_DIR/server" 2>&1 &
	server=$!
	defer cat "$TEST_DIR/server"
	await_server $server "${NAMESPACE[$1]}"
}

# test_rping CLIENT SERVER [ADDRESS]: SEND, READ and WRITE of several packets, with checked data.
test_rping()
{
	local options=(-V -C 5 -S 10001 -a "${3:-${ADDRESS[$2]}}")

	serve_at "$2" rping -s "${options[@]}"
	at "$1" rping -c -v "${options[@]}" >"$TEST_DIR/pings" 2>"$TEST_DIR/client"
	wait $server
	assert_clean_rping
	assert_eq "$(wc -l <"$TEST_DIR/pings")" 5 "the number of pings"
}

# test_pair CLIENT SERVER GID-OPTION PROGRAM [OPTION...]
test_pair()
{
	serve_at "$2" "${@:4}" "$3" "${IPV4_GID[$2]}"
	at "$1" "${@:4}" "$3" "${IPV4_GID[$1]}" "${ADDRESS[$2]}" | tee "$TEST_DIR/client"
	wait $server
}

# test_perftest CLIENT SERVER PROGRAM [OPTION...]: a time-out of 1 s, as Soft-RoCE is on wall time.
test_perftest()
{
	test_pair "$1" "$2" -x "${@:3}" -n 200 -u 18
	assert_eq "$(perftest_field 2 <"$TEST_DIR/client")" 200 "the iterations"
}

# test_pingpong CLIENT SERVER PROGRAM SIZE
test_pingpong()
{
	test_pair "$1" "$2" -g "$3" -s "$4" -c -e -n 20
	assert_contains "$(<"$TEST_DIR/client")" "20 iters in"
	! grep "invalid data" "$TEST_DIR/server" || fail "the data are wrong"
}

test_loss()
{
	defer fab link set leaf0:swp4 loss 0
	fab link set leaf0:swp4 loss 1%
	test_perftest "$@"
}

# Linux leaves segmentation and checksums to the veth, and the far side checks neither.
send_over_tcp()
{
	serve_at spx iperf3 -s -1 -p 18515
	at rxe iperf3 -c "${ADDRESS[spx]}" -p 18515 -n 512K
	wait $server
}

test_capture_uplink()
{
	local capture

	spx -j -f lab capture leaf0:swp4 "$CAPTURES/uplink.pcap" >"$TEST_DIR/report" &
	capture=$!
	wait_for 20 test -s "$CAPTURES/uplink.pcap"
	send_over_tcp
	test_rping spx rxe
	test_rping rxe spx "${ADDRESS6[spx]}"
	test_pair spx rxe -x ib_atomic_bw -n 5
	kill -INT $capture
	wait $capture
	assert_contains "$(<"$TEST_DIR/report")" '"lost": 0'
}

# With loss, marks and pauses, and both kinds of congestion control.
test_capture_congestion()
{
	spx -f lab -b - <<-EOT
	switch set leaf0 buffer 256K ecn-min 12K ecn-max 48K
	link set h0:p0 loss 3%
	host set h1 cc dcqcn
	capture h1:p0 $CAPTURES/sender.pcap count 200
	capture h0:p0 $CAPTURES/receiver.pcap count 300
	run incast size 1M
	EOT
}

# frames CONDITION: how many of tshark's lines meet it.
frames()
{
	awk -F '\t' "{ opcode = \$1; syndrome = \$2; pause = \$3; ipv6 = \$4; tcp = \$5; fault = \$6 }
		$1 { count++ } END { print count + 0 }" "$TEST_DIR/fields"
}

test_tshark()
{
	local condition

	mergecap -a -w "$TEST_DIR/all.pcap" "${FILES[@]}"
	tshark -n -r "$TEST_DIR/all.pcap" -o ip.check_checksum:TRUE -o tcp.check_checksum:TRUE \
		-T fields -e infiniband.bth.opcode -e infiniband.aeth.syndrome -e macc.opcode \
		-e ipv6.src -e tcp.checksum.status -e _ws.malformed >"$TEST_DIR/fields"

	assert_eq "$(frames 'fault != ""')" 0 "malformed frames"
	assert_eq "$(frames 'tcp != "" && tcp != 1')" 0 "wrong TCP checksums"
	# SEND, WRITE, READ, its response, two for atomics, UD, CNP, a probe and its reply
	for condition in "opcode == "{4,6,12,13,18,20,100,129,192,193} 'syndrome == 31' \
		'syndrome == 96' 'pause == "0x0101"' 'opcode != "" && ipv6 != ""' 'tcp == 1'; do
		assert_range "$(frames "$condition")" 1 10000 "the frames with $condition"
	done
}

test_scapy()
{
	local counts

	counts=$(/usr/bin/python3 "$TOP/selftests/stacks/icrc.py" "${FILES[@]}")
	assert_range "${counts% *}" 400 10000 "the frames over IPv4"
	assert_range "${counts#* }" 50 10000 "the frames over IPv6"
}

test_interface_goes_under_traffic()
{
	local client status=0 before

	before=$(</sys/class/net/far1/statistics/rx_bytes)
	serve_at other ib_write_bw -x 3 -D 50
	at spx ib_write_bw -x 3 -D 50 "${ADDRESS[other]}" &
	client=$!
	wait_for 30 has_received $((before + 20 * MB))
	ip link set near1 netns lab-h2
	defer ip -n lab-h2 link set near1 netns 1
	wait $client || status=$?
	assert_eq $status 1 "the client's exit status"
	assert_contains "$(ip -n lab-leaf0 link show swp5)" NO-CARRIER
}

has_received()
{
	(($(</sys/class/net/far1/statistics/rx_bytes) > $1))
}

tests=()
for ends in "spx rxe" "rxe spx" "spx other"; do
	tests+=("test_rping $ends" "test_perftest $ends ib_"{write,read,send,atomic}_bw)
	tests+=("test_pingpong $ends ibv_"{"uc_pingpong 10001","ud_pingpong 1001"})
done
tests+=("test_rping other spx" "test_rping spx rxe ${ADDRESS6[rxe]}")
tests+=("test_loss "{"spx rxe","rxe spx"}" ib_"{write,read}"_bw -s 16384")
tests+=(test_interface_goes_under_traffic test_capture_{uplink,congestion} test_tshark test_scapy)

trap tear_down EXIT
set -e
set_up >&2
set +e
run_tests "${@:-${tests[@]}}"
