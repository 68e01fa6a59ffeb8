#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Stock RDMA programs across the fabric.  Servers run on h0 and clients on h1.
#
#	            swp2 .-- spine0 --.
#	h0 -- swp1 leaf0 ---- ... ---- leaf1 -- h1
#	            swp5 '-- spine3 --'

source "$(dirname "$0")/rdma_lib.sh"

FABRIC=rdma

# test_bandwidth PROGRAM [OPTION]
test_bandwidth()
{
	local before payload=$((200 * 65536))

	before=$(spine_bytes)
	pair "$@" -n 200
	# Headers and acknowledgments add 2%; perftest's warm-up may add a little more.
	assert_range $(($(spine_bytes) - before)) $payload $((payload * 110 / 100)) "the spines' bytes"
}

# test_latency PROGRAM [OPTION]
test_latency()
{
	local before

	before=$(spine_bytes)
	pair "$@" -n 50 -s 4096
	assert_range $(($(spine_bytes) - before)) $((50 * 4096)) $((50 * 4096 * 3)) "the spines' bytes"
}

test_pingpong()
{
	pair "$1" -g 3 -c -n 100 | tee "$TEST_DIR/client"
	assert_contains "$(<"$TEST_DIR/client")" "100 iters in"
	! grep "invalid data" "$TEST_DIR/server" || fail "the data are wrong"
}

test_completion_events()
{
	pair ibv_rc_pingpong -g 3 -e -n 100
}

test_rping()
{
	rping_pair -C 100
}

# Such a program leaves its requests to the engine's thread.
test_rping_at_a_low_priority()
{
	renice -n 5 $BASHPID
	rping_pair -C 100
}

test_rping_with_loss()
{
	local counter=ports/1/hw_counters/roce_adp_retrans before

	before=$(nic_file h0 $counter)
	defer fab link set h0:p0 loss 0
	serve rping -s -V -C 300 -S 20000
	on h1 rping -c -V -v -C 300 -S 20000 -a h0 >"$TEST_DIR/pings" \
		2>"$TEST_DIR/client" &
	# The connection manager waits for seconds before it repeats itself.
	wait_for 30 test -s "$TEST_DIR/pings"
	fab link set h0:p0 loss 1%
	wait $!
	assert_clean_rping
	assert_eq "$(wc -l <"$TEST_DIR/pings")" 300 "the number of pings"
	assert_range $(($(nic_file h0 $counter) - before)) 1 10000 "h0's resends"
	assert_contains "$(on h0 rdma statistic show)" roce_adp_retrans
}

test_all_read_sizes()
{
	pair ib_read_bw -a -n 5 | tee "$TEST_DIR/client"
	assert_eq "$(perftest_field 1 <"$TEST_DIR/client")" $((8 * MB)) "the last size"
}

test_one_qp_uses_all_spines()
{
	local before spine old new

	before=$(bytes_by_spine)
	pair ib_write_bw -n 512
	join <(echo "$before") <(bytes_by_spine) >"$TEST_DIR/spines"
	assert_eq "$(wc -l <"$TEST_DIR/spines")" 4 "the number of spines"
	while read -r spine old new; do
		assert_range $((new - old)) $((7 * MB)) $((9 * MB)) "$spine's share of 32 MB"
	done <"$TEST_DIR/spines"
}

test_counters()
{
	local words writes

	words=$(nic_file h1 ports/1/counters/port_xmit_data)
	writes=$(nic_file h0 ports/1/hw_counters/rx_write_requests)
	pair ib_write_bw -n 64
	assert_range $((4 * ($(nic_file h1 ports/1/counters/port_xmit_data) - words))) \
		$((4 * MB)) $((5 * MB)) "the bytes sent"
	assert_eq $(($(nic_file h0 ports/1/hw_counters/rx_write_requests) - writes)) 64 "the writes"
}

# vport NODE rx|tx packets|bytes
vport()
{
	on "$1" ethtool -S eth0 | awk -v name="$2_vport_rdma_unicast_$3:" '$1 == name { print $2 }'
}

test_vport_counters()
{
	local sent received packets

	sent=$(vport h1 tx bytes) received=$(vport h0 rx bytes) packets=$(vport h0 rx packets)
	pair ib_write_bw -n 64
	# 16 frames of 4,158 bytes for each write, and its 16 bytes of address.
	assert_eq $(($(vport h0 rx packets) - packets)) 1024 "the packets received"
	assert_eq $(($(vport h0 rx bytes) - received)) $((64 * (16 * 4158 + 16))) "the bytes received"
	assert_eq $(($(vport h1 tx bytes) - sent)) $((64 * (16 * 4158 + 16))) "the bytes sent"
}

test_host_sees_only_its_nic()
{
	assert_eq "$(on h1 ibv_devices | awk 'NR > 2 { print $1 }')" \
		"$(fab -j host show h1 | jq -r '.[0].rdma')" "the list of devices"
}

test_sysfs()
{
	assert_eq "$(on h1 sh -c 'ls /sys/class/infiniband/*/device/net')" eth0 "the netdev"
	assert_contains "$(on h1 sh -c 'readlink /sys/class/infiniband/*/device/driver')" spx_nic
	assert_eq "$(nic_file h1 ports/1/rate)" "400 Gb/sec (4X NDR)" "the rate"
}

assert_gid_3()
{
	assert_contains "$(on h1 ibv_devinfo -v | grep 'GID\[ *3\]')" "::ffff:$(address h1), RoCE v2"
}

port_is()
{
	[[ $(nic_file h1 ports/1/state) == *"$1" ]]
}

test_gid_survives_flap()
{
	assert_gid_3
	fab link set h1:p0 down
	defer fab link set h1:p0 up
	wait_for 10 port_is DOWN
	fab link set h1:p0 up
	wait_for 10 port_is ACTIVE
	assert_gid_3
}

test_unroutable_gid()
{
	serve ibv_rc_pingpong -g 0
	if on h1 ibv_rc_pingpong -g 0 h0; then
		fail "a link-local GID was accepted"
	fi
	assert_contains "$(dmesg | tail)" "use RoCEv2 over IPv4 (index 3)"
}

test_rxe_comes_and_goes()
{
	local devices

	devices=$(fab -j host show)
	modprobe rdma_rxe
	# Its netdev notifier must leave our devices alone.
	ip -n $FABRIC-h1 link set eth0 mtu 8000
	ip -n $FABRIC-h1 link set eth0 mtu 9000
	rmmod rdma_rxe
	assert_eq "$(fab -j host show)" "$devices" "the list of hosts"
	assert_gid_3
	rping_pair -C 10
}

# Two programs keep running while a plane, a link and a spine fail, one after the other.
test_failures_under_traffic()
{
	local fault writer pinger

	own_fabric leaves 2 spines 3 hosts 1 planes 2
	serve rping -s -V -S 20000
	spx -f $FABRIC exec h1 rping -c -V -S 20000 -a h0 >"$TEST_DIR/client" 2>&1 &
	pinger=$!

	spx -f $FABRIC exec h0 ib_write_bw --run_infinitely >"$TEST_DIR/target" 2>&1 &
	wait_for 30 listening_on_tcp $FABRIC-h0
	spx -f $FABRIC exec h1 nice -n 19 ib_write_bw --run_infinitely h0 \
		>"$TEST_DIR/writer" 2>&1 &
	writer=$!
	defer cat "$TEST_DIR/writer" "$TEST_DIR/client"
	await_progress

	for fault in "link set h0:p0 down" "link set p1leaf1:swp2 down" "switch set p1spine1 down"; do
		# shellcheck disable=SC2086 # the words of a command
		fab $fault
		await_progress
	done
	kill -0 $writer $pinger
	assert_clean_rping
	assert_eq "$(hw_counter $server req_cqe_error)" 0 "h0's failed requests"
	assert_eq "$(hw_counter $pinger req_cqe_error)" 0 "h1's failed requests"
}

# hw_counter PID NAME: of the NIC that a process sees.  It starts no program, which is slow
# beside a busy one.
hw_counter()
{
	local file=(/proc/"$1"/root/sys/class/infiniband/*/ports/1/hw_counters/"$2")

	echo "$(<"${file[0]}")"
}

# counted PID NAME VALUE
counted()
{
	(($(hw_counter "$1" "$2") >= $3))
}

# Waits for more requests than could have been under way.  Only ib_write_bw writes to h0, and
# only rping reads from h1.
await_progress()
{
	local writes reads

	writes=$(hw_counter "$server" rx_write_requests)
	reads=$(hw_counter "$pinger" rx_read_requests)
	wait_for 60 counted "$server" rx_write_requests $((writes + 200))
	wait_for 60 counted "$pinger" rx_read_requests $((reads + 3))
}

machine_state()
{
	rdma dev
	ip -br link
	ip netns
	ls /sys/class/infiniband_verbs /sys/bus/spx/devices
}

# ends_with_error PID
ends_with_error()
{
	local status=0

	wait "$1" || status=$?
	((status && status != 124)) || fail "the program ended with status $status"
}

test_fabric_del_under_programs()
{
	local before writer start

	before=$(machine_state)
	own_fabric leaves 2 spines 2 hosts 1
	serve ib_write_bw -D 600
	spx -f $FABRIC exec h1 timeout $LIMIT nice -n 19 ib_write_bw -D 600 h0 &
	writer=$!
	spx -f $FABRIC exec h1 rping -s -a h1 >"$TEST_DIR/rping" 2>&1 &
	wait_for 30 listening $FABRIC-h1
	wait_for 30 spines_passed $((10 * MB))

	start=$SECONDS
	spx fabric del $FABRIC
	# Far more than it needs, and far less than the programs would run.
	assert_range $((SECONDS - start)) 0 $((30 * SLOWDOWN)) "the seconds that it took"
	ends_with_error $writer
	wait_for 10 grep -q "DEVICE_REMOVAL\|device removal" "$TEST_DIR/rping"
	assert_eq "$(machine_state)" "$before" "the machine's state"
}

test_netns_del_then_fabric_del()
{
	local before

	before=$(machine_state)
	own_fabric leaves 1 spines 0 hosts 2
	ip netns del $FABRIC-h0
	spx fabric del $FABRIC
	assert_eq "$(machine_state)" "$before" "the machine's state"
}

tests=()
for option in "" " -R"; do
	for verb in write read send; do
		tests+=("test_bandwidth ib_${verb}_bw$option" "test_latency ib_${verb}_lat$option")
	done
done

spx fabric add $FABRIC clos leaves 2 spines 4 hosts 1 || exit
trap 'spx fabric del rdma' EXIT
run_tests "${tests[@]}" "test_pingpong ibv_rc_pingpong" "test_pingpong ibv_ud_pingpong" \
	test_completion_events test_rping test_rping_at_a_low_priority test_rping_with_loss \
	test_all_read_sizes test_one_qp_uses_all_spines test_counters test_vport_counters \
	test_host_sees_only_its_nic test_sysfs test_gid_survives_flap test_unroutable_gid \
	test_rxe_comes_and_goes \
	test_failures_under_traffic test_fabric_del_under_programs test_netns_del_then_fabric_del
