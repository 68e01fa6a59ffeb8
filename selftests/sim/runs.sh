#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The traffic patterns, their options and their reports.
source "$(dirname "$0")/lib.sh"

MIB=1048576
RACKS='fabric add lab clos leaves 4 spines 4 hosts 4'

# test_pattern FLOWS MIB PATTERN...: on 16 hosts
test_pattern()
{
	assert_json "$(sim "$RACKS" "run ${*:3}")" \
		"[.pattern, .flows, .bytes, .failed_flows, .drops] == [\"$3\", $1, $2 * $MIB, 0, 0]"
}

test_report_fields()
{
	assert_json "$(sim "$SMALL" 'run pair size 1M')" '(["name", "pattern", "flows",
		"failed_flows", "bytes", "packets", "time_us", "busbw_gbps", "flow_gbps",
		"latency_us", "drops", "retransmits", "ecn_marks", "pauses", "reordered", "series",
		"digest"] - keys == []) and .busbw_gbps == null and .packets == 256'
	assert_contains "$(sim_text "$SMALL" 'run allreduce size 1M')" busbw
}

test_line_rate_over_all_spines()
{
	local out

	out=$(sim "$RACKS" 'run pair hosts h0,h4 size 64M' 'stats leaf0:swp5-swp8')
	assert_range "$(head -1 <<<"$out" | jq .flow_gbps.mean)" 389 392 "the goodput"
	assert_json "$out" 'map(.tx_packets) | add >= 16384 and min > 0.9 * max'
}

test_incast()
{
	local small='switch set all buffer 256K' run='run incast size 2M'

	assert_json "$(sim "$RACKS" "$run")" '.drops == 0'
	assert_json "$(sim "$RACKS" "$small" "$run")" '.drops == 0 and .pauses > 0'
	assert_json "$(sim "$RACKS" "$small pfc off" "$run")" \
		".drops > 0 and .pauses == 0 and .bytes == 30 * $MIB"
}

test_bus_bandwidth()
{
	assert_json "$(sim "$SMALL" 'run allreduce size 32M')" \
		'.busbw_gbps > 370 and (.size * 8e-3 / .time_us * 1.5 - .busbw_gbps | fabs) < 0.01'
	assert_json "$(sim "$SMALL" 'run train compute 1ms steps 2 size 32M')" \
		'.busbw_gbps > 370 and .busbw_gbps < 393 and .step_us > 2000 and .step_us < 2100'
}

test_load_duration_and_series()
{
	assert_json "$(sim "$SMALL" 'run pair size 1M load 50% duration 1ms sample 250us')" \
		'.time_us == 1000 and (.series | map(.t_us) == [250, 500, 750, 1000] and
		 all(.gbps > 190 and .gbps < 202))'
}

test_seed_decides()
{
	local run='run permutation size 256K' digests

	mapfile -t digests < <(sim "$RACKS" "$run" "$run seed 2" "$run" | jq -r .digest)
	assert_eq "${digests[2]}" "${digests[0]}" "the digest of a repeated run"
	[[ ${digests[1]} != "${digests[0]}" ]] || fail "the seed changed nothing"
}

test_failures_are_named()
{
	assert_json "$(sim_failing "$SMALL" 'link set h2 down' 'run incast timeout 1ms')" \
		'.first_failed == {src: "h2", dst: "h0"}'
	assert_fails "never started; add 'wait'" sim "$SMALL" 'run pair background'
}

test_background()
{
	local out

	out=$(sim "$SMALL" 'run pair hosts h1,h0 duration 1ms name noise background' \
		'run pair hosts h2,h0 size 8M' wait)
	assert_json "$(head -1 <<<"$out")" '.flow_gbps.max < 300'
	assert_json "$out" 'map([.name, .time_us]) == [["noise", 1000]]'
	assert_json "$(sim "$SMALL" wait)" '. == []'
}

test_timeout_is_a_result()
{
	local out

	out=$(sim_failing "$SMALL" 'run bisection timeout 100us' 'fabric show')
	assert_json "$(head -1 <<<"$out")" '.failed_flows == 4 and .time_us == 100'
	assert_json "$out" '.name == "lab"'
}

test_interrupt_reports()
{
	local out status=0

	out=$(printf '%s\n' "$SMALL" 'run allgather size 1T' 'fabric show' |
		timeout --preserve-status -k 20 -s INT 1 spx -j sim -) || status=$?
	assert_eq $status 130 "the exit status"
	assert_json "$out" '.interrupted and .bytes > 0 and .failed_flows == 0'
}

run_tests \
	'test_pattern 1 3 pair size 3M qps 7' \
	'test_pattern 16 16 permutation size 1M' \
	'test_pattern 4 4 bisection size 1M hosts h0-h15/4' \
	'test_pattern 15 15 incast size 1M dscp 24' \
	'test_pattern 240 15 alltoall size 64K' \
	'test_pattern 16 120 allreduce size 4M qps 2' \
	'test_pattern 16 60 allgather size 4M' \
	'test_pattern 16 15 reducescatter size 1M' \
	'test_pattern 16 90 train compute 50us steps 3 size 1M' \
	test_report_fields test_line_rate_over_all_spines test_incast test_bus_bandwidth \
	test_load_duration_and_series test_seed_decides test_background test_failures_are_named \
	test_timeout_is_a_result \
	test_interrupt_reports
