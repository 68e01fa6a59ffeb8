#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Other simulators' files of flows and sizes, and htsim's results on its benchmark matrices.
source "$(dirname "$0")/lib.sh"

need_samples()
{
	[[ -d $SAMPLES/bench ]] || skip "there is no $SAMPLES; set SPX_SAMPLES"
}

# reading SHAPE FILE OPTIONS CONDITION
reading()
{
	need_samples
	assert_json "$(sim "fabric add lab clos $1" "run ${PATTERN:-flows} $SAMPLES/$2 $3")" "$4"
}

test_htsim_matrices()
{
	reading 'leaves 8 spines 8 hosts 16' htsim/foo2.cm '' \
		'[.hosts, .finished_flows, .triggers, .bytes] == [4, 12, 8, 24000000]'
	reading 'leaves 64 spines 1 hosts 128 model sn6800' htsim/incast_8c_16us.cm '' \
		'[.flows, .start_unit, .first_start_us, .bytes] == [8, "us", 2, 8388608]'
	reading 'leaves 27 spines 2 hosts 16' htsim/collateral_incast.cm 'duration 200us' \
		'[.flows, .endless_flows, .failed_flows] == [64, 64, 0] and .goodput_gbps > 350'
	assert_refused 'a2a.cm:2: Connections is 3600, but the file has 240 flows' \
		'fabric add lab clos leaves 4 spines 4 hosts 4' "run flows $SAMPLES/htsim/a2a.cm"
}

test_hpcc_flows()
{
	need_samples
	assert_json "$(sim "fabric add lab import $SAMPLES/hpcc/topology.txt" \
		"run flows $SAMPLES/hpcc/flow.txt csv $TEST_DIR/csv")" \
		'[.finished_flows, .first_start_us, .bytes] == [2, 2e6, 400000000]'
	assert_eq "$(cut -d, -f3,4 "$TEST_DIR/csv" | xargs)" 'src,dst h1,h0 h2,h0'
	reading 'leaves 1 spines 0 hosts 17' hpcc/flow-burstExp-10.txt 'duration 131ms' \
		'[.flows, .first_start_us, .offered_bytes] == [11, 130000, 11e12] and .bytes > 0'
}

# test_sizes FILE MEAN
test_sizes()
{
	PATTERN='poisson cdf' reading 'leaves 2 spines 2 hosts 2' "hpcc/$1" 'count 20' \
		".cdf_mean_bytes == $2 and .finished_flows == 20"
}

# test_htsim TOPOLOGY MATRIX MICROSECONDS: within 10%, set as in Documentation/traffic.md.
test_htsim()
{
	need_samples
	assert_json "$(sim "fabric add lab import $SAMPLES/bench/$1" \
		'host set all latency 0 cc none ack-every 1' \
		'switch set all ecn off static-pools 0 buffer3-threshold 60000' \
		'switch set all ar-low 200000 ar-medium 400000 ar-high 800000' \
		"run flows $SAMPLES/bench/$2")" \
		".finished_flows == .flows and .drops == 0 and (.finish_us / $3 - 1 | fabs) < 0.1"
}

# perm1024's figure is from an htsim whose receiver holds enough packets out of order.
run_tests test_htsim_matrices test_hpcc_flows \
	'test_sizes WebSearch_distribution.txt 1711250' \
	'test_sizes FbHdp_distribution.txt 120420.75' \
	'test_sizes websearch_fraction.txt 1711222.5' \
	'test_htsim ls128.topo perm128.cm 60.61' \
	'test_htsim ls1058.topo perm1024.cm 56.00' \
	'test_htsim ls128.topo incast64.cm 2653.99' \
	'test_htsim ls128.topo a2a128.cm.gz 704.98'
