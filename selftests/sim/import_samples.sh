#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Other projects' topologies, against readings that were counted without spx.
source "$(dirname "$0")/import_lib.sh"

# test_sample FILE HOSTS SWITCHES LINKS [REMARK]...: LINKS counts them by speed and length.
test_sample()
{
	local file=$SAMPLES/$1 hosts=$2 switches=$3 links=$4 out
	local lines=('fabric show' 'link show' 'fabric validate')

	[[ -f $file ]] || skip "there is no $file; set SPX_SAMPLES"
	((hosts < 2)) || lines+=("run alltoall size 1 hosts $(some_hosts "$hosts")"
		'run permutation size 16K')
	out=$(import "$file" '' "${lines[@]}")

	assert_eq "$(jq -rs '.[0] | "\(.hosts) \(.switches)"' <<<"$out")" "$hosts $switches"
	assert_eq "$(jq -rs '.[1] | group_by(.speed, .length) |
		map("\(length)x\(.[0].speed)/\(.[0].length)") | join(" ")' <<<"$out")" "$links"
	assert_remarks "${@:5}"
	assert_eq "$(grep -c 'left out' "$TEST_DIR/remarks")" $(($# - 4)) "the kinds left out"
	((hosts < 2)) || assert_json "$out" ".flows == $hosts and .drops == 0"
	((hosts > 128)) || assert_exports "fabric add lab import $file"
}

# All, or of hundreds one in seven
some_hosts()
{
	(($1 > 128)) && echo "h0-h$(($1 - 1))/7" || echo all
}

# test_saved_as FILE [no-tabs]
test_saved_as()
{
	[[ -f $SAMPLES/$1 ]] || skip "there is no $SAMPLES/$1; set SPX_SAMPLES"
	assert_reads_as_saved "$SAMPLES/$1" "${2-}"
}

run_tests \
	"test_sample htsim/leaf_spine_tiny.topo 32 6 40x100G/200m" \
	"test_sample htsim/test.topo 8 12 '16x100G/200m 16x200G/200m'" \
	"test_sample htsim/fat_tree_128_4os.topo 128 68 288x100G/200m" \
	"test_sample bench/ls128.topo 128 24 256x400G/200m" \
	"test_sample bench/ls1058.topo 1058 69 2116x400G/200m" \
	"test_sample hpcc/topology.txt 65 1 65x100G/200m 'lines after the links'" \
	"test_sample hpcc/fat.txt 320 56 '320x100G/200m 160x400G/200m'" \
	"test_sample hpcc/ali_32host_10rack.txt 320 28 '160x100G/200m 640x25G/200m'" \
	"test_sample hpcc/simai_spectrum-x_128g.txt 128 88 '128x100G/100m 128x2400G/5m 512x400G/100m'" \
	"test_sample dot/cldemo.dot 5 9 '22x400G/30m 10x400G/3m' '2 management nodes' '15 management links' '12 self-loops'" \
	"test_sample dot/customer_topology.dot 6 7 '12x400G/30m 24x400G/3m' 'nodes: oob, mgmt' '14 management links'" \
	"test_sample dot/chassis.dot 6 54 '542x400G/30m 12x400G/3m' '1 uncabled host: netq-ts'" \
	"test_sample dot/air_nvue.dot 0 3 2x400G/30m" \
	"test_sample clab/clos02.clab.yml 4 10 '12x400G/30m 4x400G/3m'" \
	"test_sample clab/frr01.clab.yml 3 3 '3x400G/30m 3x400G/3m'" \
	"test_sample clab/cvx02.clab.yml 1 1 1x400G/3m" \
	"test_sample clab/link-vars-ip.clab.yml 0 3 4x400G/30m" \
	"test_saved_as htsim/test.topo" "test_saved_as hpcc/topology.txt" \
	"test_saved_as dot/cldemo.dot" "test_saved_as clab/frr01.clab.yml no-tabs"
