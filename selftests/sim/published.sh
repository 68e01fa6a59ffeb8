#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The published behaviour, with the defaults, on other sizes and seeds than
# those of experiments/.
source "$(dirname "$0")/lib.sh"

CLOS='fabric add lab clos leaves 4 spines 8 hosts 8 seed 7'
GOODPUT=392.15

# expect FILTER COMMAND...: FILTER holds of the array of all the reports.
expect()
{
	assert_json "$(sim "${@:2}" | jq -cs flatten)" "$1"
}

test_bisection()
{
	local seed runs=()

	for seed in 1 2 3 4; do
		runs+=("run bisection size 8M seed $seed")
	done
	expect '.[0].flow_gbps.p01 >= 384 and .[0].drops == 0 and
		(.[1:] | map(.flow_gbps.mean) | add / length | . > 220 and . < 388 / 1.4)' \
		"$CLOS" 'run bisection size 32M' 'fabric del' "$CLOS profile ethernet" "${runs[@]}"
}

test_latency_under_load()
{
	local run='run bisection size 16M load 0.75'

	expect '.[0].latency_us.p99 <= 9 and .[1].latency_us.p99 >= 1.5 * .[0].latency_us.p99' \
		"$CLOS" "$run" 'fabric del' "$CLOS profile ethernet" "$run"
}

# test_collectives SHAPE...
test_collectives()
{
	expect "all(.busbw_gbps >= 0.95 * $GOODPUT)" \
		"fabric add lab clos $*" 'run alltoall size 1M' 'run allreduce size 32M'
}

test_isolation()
{
	local noise='run alltoall hosts h1-h31/4,h2-h31/4,h3-h31/4 size 1M duration 1ms background'
	local job='run alltoall hosts h0-h31/4 size 4M'
	local runs=("$job" "$noise" "$job" wait)

	expect '.[1].time_us <= 1.03 * .[0].time_us and .[4].time_us >= 1.2 * .[3].time_us' \
		"$CLOS" "${runs[@]}" 'fabric del' "$CLOS profile ethernet" "${runs[@]}"
}

# Six of eight paths are left between the first leaf and the third.
test_links_down()
{
	expect ".[0].flow_gbps.min >= 0.95 * $GOODPUT * 6 / 8 and
		.[1].flow_gbps.min < 0.95 * .[0].flow_gbps.min" \
		'fabric add lab clos leaves 4 spines 4 hosts 8 links 2 seed 3' \
		'link set leaf0:swp9,leaf2:swp12,leaf3:swp15 down' 'run bisection size 64M' \
		'fabric set weights off' 'run bisection size 64M'
}

# Two leaves share what is left of the way to the cores: three links of four.
test_core_link_down()
{
	expect ".[0].flow_gbps.min >= 0.95 * $GOODPUT * 3 / 4 and .[0].retransmits == 0" \
		'fabric add lab clos leaves 2 spines 2 hosts 2 pods 2 cores 4 seed 4' \
		'link set spine0:swp3 down' 'run bisection size 128M'
}

test_a_flow_that_delivers_nothing_has_failed()
{
	assert_json "$(sim_failing "$CLOS" 'link set h0:p0 down' 'run pair duration 1ms')" \
		'.failed_flows == 1'
}

# test_plane_loss HOST
test_plane_loss()
{
	expect '.[0] | .failed_flows == 0 and ([.series[].gbps] |
		(.[3:8] | min) >= 0.73 * .[1] and .[-1] >= 0.99 * .[1])' \
		'fabric add lab clos leaves 2 spines 2 hosts 1 planes 4 speed 100G' \
		"at 2ms link set $1:p2 down" "at 8ms link set $1:p2 up" \
		'run pair duration 12ms sample 1ms'
}

test_degraded_plane()
{
	expect '.[0].flow_gbps.mean >= 1.5 * .[1].flow_gbps.mean' \
		'fabric add lab clos leaves 2 spines 2 hosts 2 planes 4' \
		'link set p1leaf0:swp3,p1leaf0:swp4 speed 100G' 'run bisection size 256M' \
		'host set all plb global' 'run bisection size 256M'
}

test_convergence()
{
	local delay runs=()

	for delay in 1ms 10ms 30ms; do
		runs+=("fabric set convergence $delay" 'at 100us link set leaf1:swp2 down'
		       'run allreduce size 256M' 'link set leaf1:swp2 up')
	done
	expect 'all(.failed_flows == 0) and .[0].time_us < .[1].time_us and
		.[1].time_us < .[2].time_us' \
		'fabric add lab clos leaves 3 spines 3 hosts 1 speed 100G' "${runs[@]}"
}

# test_incast SENDERS
test_incast()
{
	expect "all(.drops == 0) and .[0].pauses > 0 and .[1].pauses == .[0].pauses and
		.[1].jain >= 0.95 and .[1].flow_gbps.mean * $1 >= 0.95 * $GOODPUT" \
		'fabric add lab clos leaves 8 spines 8 hosts 8 seed 5' 'switch set all buffer 4M' \
		"run incast hosts h0-h$1 duration 2ms" "run incast hosts h0-h$1 duration 6ms"
}

test_bystander()
{
	expect ".[0].flow_gbps.min >= 0.9 * $GOODPUT" \
		"$CLOS" 'run incast hosts h0,h2-h8,h10-h31 duration 2ms background' \
		'run pair hosts h9,h1 size 64M' wait
}

# The paper's own settings, and so its own files.
test_dcqcn_checks()
{
	local name

	for name in dcqcn-fairness dcqcn-victim; do
		assert_json "$(timeout 120 spx -j sim "$TOP/experiments/$name.spx" |
			       jq -cs --arg id $name -f "$TOP/experiments/table.jq" | jq -cs .)" \
			'all(if .measure == "DCQCN, 6 senders" then .ours >= .published
			     elif .published then (.ours / .published - 1 | fabs) <= 0.1
			     else .ours > 30 end)'
	done
}

run_tests test_bisection test_latency_under_load \
	"test_collectives leaves 4 spines 4 hosts 4 rails 4" \
	"test_collectives leaves 2 spines 4 hosts 4 pods 2 cores 8" \
	"test_collectives leaves 4 spines 4 hosts 4 planes 2 speed 200G" \
	test_isolation test_links_down test_core_link_down \
	test_a_flow_that_delivers_nothing_has_failed "test_plane_loss h0" "test_plane_loss h1" \
	test_degraded_plane test_convergence "test_incast 63" "test_incast 20" test_bystander \
	test_dcqcn_checks
