#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Failures, rerouting and `at`.
source "$(dirname "$0")/lib.sh"

PAIR='run pair hosts h0,h2 size 8M'

test_converged_before_a_run()
{
	local change

	for change in 'link set leaf1:swp3 down' 'switch set spine0 down'; do
		assert_json "$(sim "$SMALL convergence 300ms" "$change" "$PAIR")" \
			'.drops == 0 and .flow_gbps.min > 370'
	done
}

test_convergence_takes_fabric_time()
{
	local delay

	for delay in 2 6; do
		assert_json "$(sim "$SMALL convergence ${delay}ms" 'at 1ms link set leaf1:swp3 down' \
			"$PAIR duration 10ms sample 1ms load 0.2")" \
			".series | map(.gbps) | .[0] > 75 and .[$delay] < 60 and .[9] > 75"
	done
}

test_weights_follow_capacity()
{
	local lines=("$SMALL" 'switch set all ar off' 'link set leaf1:swp3 speed 100G')
	local run=("$PAIR qps 1000 load 0.5" 'stats leaf0:swp3-swp4')
	local share='.[0].tx_bytes / (map(.tx_bytes) | add)'

	assert_range "$(sim "${lines[@]}" "${run[@]}" | jq -s "last | $share")" 0.15 0.25 \
		"the slow path's share"
	assert_range "$(sim "${lines[@]}" 'fabric set weights off' "${run[@]}" |
		jq -s "last | $share")" 0.45 0.55 "its share without weights"
}

# test_one_link_of_two SHAPE...: traffic that is not sprayed finds the other.
test_one_link_of_two()
{
	assert_json "$(sim "fabric add lab clos leaves 4 spines 1 hosts 2 profile ethernet $*" \
		'link set h2:p0 down' 'run alltoall size 64K qps 4')" '.drops == 0'
}

test_flap()
{
	local flap='at 1ms link set h0:p0 flap 2ms count 2'

	assert_json "$(sim "$SMALL" "$flap" 'at show')" \
		'map(.t_us) == [1000, 2000, 3000, 4000] and last.command == "link set h0:p0 up"'
	assert_json "$(sim "$SMALL" "$flap" 'at clear' 'at show')" '. == []'
	assert_json "$(sim "$SMALL convergence 0" "$flap" "$PAIR duration 5ms sample 500us")" \
		'.late_commands == 0 and (.series | map(.gbps > 0) | [.[1, 3, 7]] == [true, false, false])'
}

test_late_command_is_done()
{
	local out

	out=$(sim "$SMALL" 'at 1s link set h1:p0 down' "$PAIR" 'link show h1')
	assert_json "$(head -1 <<<"$out")" '.late_commands == 1'
	assert_json "$out" '.[0].up == false'
}

# impossible_is_saved_as_a_comment WAITING CHANGE
impossible_is_saved_as_a_comment()
{
	local saved

	saved=$(sim_text "$SMALL spare-ports 1" "at 1us $1" 'at 2us link set h1 down' "$2" 'fabric save')
	assert_contains "$saved" "# at 1us $1"
	assert_json "$(sim "$saved" 'at show')" 'map(.command) == ["link set h1 down"]'
}

test_stale_commands_do_not_spoil_a_saved_file()
{
	impossible_is_saved_as_a_comment 'link set h0:p0 down' 'link del h0:p0'
	impossible_is_saved_as_a_comment 'switch set leaf0:swp5 mtu 4000' 'switch split leaf0:swp5 count 2'
	impossible_is_saved_as_a_comment 'host set h0 delay-threshold 9us' 'host set h0 cc none'
}

test_every_run_ends()
{
	assert_json "$(sim_failing "$SMALL" 'link set h2:p0 down' "$PAIR")" '.failed_flows == 1'
	assert_json "$(sim_failing "$SMALL" 'host set h2 stall on' 'run allreduce size 4M')" \
		'.failed_flows > 0'
	assert_json "$(sim_failing "$SMALL" 'host set all ack-timeout 60s' 'link set h2:p0 down' \
		"$PAIR")" '.stalled and .failed_flows == 1'
}

run_tests test_converged_before_a_run test_convergence_takes_fabric_time \
	test_weights_follow_capacity 'test_one_link_of_two planes 2' \
	'test_one_link_of_two dual-homed' test_flap test_late_command_is_done \
	test_stale_commands_do_not_spoil_a_saved_file test_every_run_ends
