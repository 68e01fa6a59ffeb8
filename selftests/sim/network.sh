#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Address plans, deleting links, captures, and what only a live fabric can do.
source "$(dirname "$0")/lib.sh"

test_plan_is_shown_and_saved()
{
	local lab=("$SMALL ipv6 addresses 10.7.0.0/24 netns-init h1-h3/2" 'host add x netns init'
		'switch set leaf1:swp2 prio3-dscp 26,40-47 prio5-dscp none') saved

	assert_json "$(sim "$SMALL" 'host show')" '.[0] | .address6 == null and .netns == null'
	assert_json "$(sim "${lab[@]}" 'host show')" '
		(.[1] | [.address, .address6]) == ["10.7.0.3", "2001:2::a07:3"] and
		map(select(.netns == "init").name) == ["h1", "h3", "x"]'

	saved=$(sim_text "${lab[@]}" 'fabric save')
	assert_contains "$saved" 'switch set leaf1:swp2 prio3-dscp 26,40-47 prio5-dscp none'
	assert_eq "$(sim_text "$saved" 'fabric save')" "$saved" "the file, saved again"
	assert_json "$(sim "$saved" 'fabric show')" '.ipv6 and .addresses == "10.7.0.0/24"'
	assert_json "$(sim "$saved" 'run alltoall hosts h0-h3 size 8K')" '.bytes == 12 * 8192'
}

test_bad_plans()
{
	assert_refused "write 10.7.0.0/16" "$SMALL addresses 10.7.1.0/16"
	assert_refused "give a /8 to a /28" "$SMALL addresses 10.7.0.0/30"
	assert_refused "cannot be routed" "$SMALL addresses 224.0.0.0/8"
	assert_refused "room for 4 hosts" "$SMALL hosts 3 addresses 10.7.0.0/28"
	assert_refused "no address left" "$SMALL links 2 addresses 10.7.0.0/28"
	assert_refused "from h0 to h3" "$SMALL netns-init h4"
	assert_refused "netns takes init" "$SMALL" 'host add x netns other'
}

test_link_del()
{
	assert_json "$(sim "$SMALL" 'link del spine0' 'run bisection size 64K' 'fabric show')" \
		'.links == 6'
	assert_json "$(sim "$SMALL" 'link del h0:p0,h2:p0' 'link add h0:p0 leaf1:swp1' \
		'run pair hosts h1,h0 size 64K' 'stats leaf1:swp1')" '.[0].tx_bytes > 65536'
	assert_refused "has no cable" "$SMALL" 'link del h0:p0' 'link del h0:p0'
}

test_uplinks_are_checked_and_refused()
{
	local roomy="$SMALL spare-ports 1" add='link add leaf0:swp5 uplink veth0'
	local addressed="$add address 192.0.2.1/24"

	assert_refused "use 'spx -b'" "$roomy" "$addressed route 10.7.0.0/16,default via 192.0.2.2"
	assert_refused "A.B.C.D/LENGTH" "$roomy" "$add address 192.0.2.1"
	assert_refused "inside a subnet" "$roomy" "$add address 192.0.2.0/24"
	assert_refused "is in use" "$roomy" "$add address 198.18.0.200/24"
	assert_refused "via GATEWAY" "$roomy" "$addressed route 10.7.0.0/16"
	assert_refused "cannot be the gateway" "$roomy" "$addressed route 10.7.0.0/16 via 10.7.0.1"
	assert_refused "other 'addresses'" "$roomy" "$addressed route 198.18.0.0/15 via 192.0.2.2"
	assert_refused "cannot name a namespace" "$roomy" "$add netns ../x"
	assert_refused "already cabled" "$roomy" 'link add leaf0:swp1 uplink veth0'
}

# word FILE OFFSET
word()
{
	od -An -tu4 -j "$2" -N4 "$1" | tr -d ' '
}

test_capture()
{
	local all=$TEST_DIR/all.pcap run='run pair hosts h0,h2 size 64K' out frames bytes

	head -c 1M /dev/zero >"$all"
	out=$(sim "$SMALL" "$run" "capture h2:p0 $all" "$run" 'stats h2:p0')
	assert_eq "$(jq -s '.[0].digest == .[1].digest' <<<"$out")" true "the same digest"

	# The counters have both runs, and each frame's FCS.
	frames=$(jq -s '.[2][0] | (.tx_packets + .rx_packets) / 2' <<<"$out")
	bytes=$(jq -s '.[2][0] | (.tx_bytes + .rx_bytes) / 2' <<<"$out")
	assert_json "$out" ".frames == $frames and .lost == 0"
	assert_eq "$(stat -c %s "$all")" $((24 + bytes + frames * (16 - 4))) "the file's size"
	assert_eq "$(word "$all" 0)" $((0xa1b23c4d)) "the magic number of nanosecond pcap"
	assert_range "$(word "$all" 28)" 3000 1000000 "the first frame's nanoseconds"
}

test_capture_to_standard_output()
{
	local run='run pair size 64K'

	sim "$SMALL" 'capture h0:p0 - count 3' "capture h0:p0 $TEST_DIR/file count 3" "$run" \
		>"$TEST_DIR/piped" 2>"$TEST_DIR/rest"
	cmp "$TEST_DIR/piped" "$TEST_DIR/file"
	assert_json "$(<"$TEST_DIR/rest")" '.frames == 3'
	assert_refused "another capture" "$SMALL" 'capture h0:p0 -' 'capture h1:p0 -'
}

test_capture_errors()
{
	local old=$TEST_DIR/old

	assert_eq "$(sim "$SMALL" 'run pair' "capture h0:p0 $TEST_DIR/no/file" 2>&1 || true)" \
		"spx: standard input:3: cannot write $TEST_DIR/no/file: No such file or directory"
	assert_fails "cannot write /dev/full" sim "$SMALL" 'capture h0:p0 /dev/full'

	echo precious >"$old"
	assert_refused "lacks a port" "$SMALL" "capture h0 $old"
	assert_eq "$(<"$old")" precious "the old file"
	assert_refused "no node" "$SMALL" "capture h9:p0 $TEST_DIR/new"
	[[ ! -e $TEST_DIR/new ]] || fail "an empty file was left"
}

test_mpirun_errors()
{
	assert_refused "runs no programs" "$SMALL" 'mpirun hosts h0,h1 per-host 2 -- true'
	assert_refused "put -- before" "$SMALL" 'mpirun true'
	assert_refused "per-host 0 is out of range" "$SMALL" 'mpirun per-host 0 -- true'
	assert_refused "the program is missing" "$SMALL" 'mpirun --'
}

run_tests test_plan_is_shown_and_saved test_bad_plans test_link_del \
	test_uplinks_are_checked_and_refused test_capture test_capture_to_standard_output \
	test_capture_errors test_mpirun_errors
