#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What does not fit into memory is refused, and spx is not killed half-way.
source "$(dirname "$0")/lib.sh"

# refused_within OPTION KB MESSAGE: the file on standard input, under this ulimit.
refused_within()
{
	local errors status=0

	errors=$(ulimit "$1" "$2" && timeout 60 spx sim - 2>&1) || status=$?
	assert_eq $status 1 "the exit status, with '$errors',"
	assert_contains "$errors" "$3"
	assert_contains "$errors" "MiB is available under 'ulimit $1'"
}

test_clos()
{
	local large='fabric add lab clos pods 32 leaves 64 spines 64 hosts 64 cores 1024 core-links 4'

	refused_within -v 300000 ":1: the fabric needs about 794 MiB of memory" <<<"$large"
	refused_within -d 300000 ":1: the fabric needs about 794 MiB of memory" <<<"$large"
}

test_import()
{
	printf '%s\n' 'Nodes 262144' 'Tiers 2' 'Podsize 262144' \
		'Tier 0' 'Downlink_speed_Gbps 1' 'Downlink_Latency_ns 1' 'Radix_Down 256' 'Radix_Up 1' \
		'Oversubscribed 256' \
		'Tier 1' 'Downlink_speed_Gbps 1' 'Downlink_Latency_ns 1' 'Radix_Down 1024' >"$TEST_DIR/t"
	refused_within -v 300000 "t: the fabric needs about" <<<"fabric add lab import $TEST_DIR/t"
}

test_node_by_node()
{
	{
		echo 'fabric add lab'
		seq -f 'switch add s%g model generic ports 2048' 200
	} | refused_within -d 120000 "another node needs about"
}

test_run()
{
	echo 9 1 >"$TEST_DIR/sizes"
	refused_within -v 300000 ":2: the run needs about" <<-EOT
	$SMALL
	run poisson cdf $TEST_DIR/sizes count 4000000
	EOT
	{ echo 200000 && seq -f '0 1 3 %g 0' 200000; } >"$TEST_DIR/flows"
	refused_within -d 150000 ":2: the run needs about" <<-EOT
	$SMALL
	run flows $TEST_DIR/flows
	EOT
	refused_within -v 300000 ":2: the run needs about" <<-EOT
	fabric add lab clos leaves 16 spines 1 hosts 32
	run alltoall
	EOT
}

test_memory_of_a_run_serves_the_next()
{
	ulimit -d 320000
	sim 'fabric add lab clos leaves 8 spines 8 hosts 32' 'run alltoall size 1' 'run alltoall size 1'
}

test_file()
{
	refused_within -v 300000 "standard input needs about" < <(yes a | head -c 20M)
	refused_within -d 30000 "cannot read standard input: it needs about" < <(yes '#' | head -c 200M)
}

# What is refused would not have fitted, and what is let in does.
test_estimate()
{
	local lab='fabric add lab clos leaves 128 spines 64 hosts 64' need used

	need=$( (ulimit -d 10000 && ! sim "$lab") 2>&1 | grep -oP 'needs about \K\d+')
	used=$(printf '%s\n' "$lab" 'run pair size 1' | command time -f %M spx sim - 2>&1 >/dev/null)
	assert_range $((used / 1024)) $((need * 2 / 3)) $((need * 4 / 3)) "the MiB that it took"
}

run_tests test_clos test_import test_node_by_node test_run test_memory_of_a_run_serves_the_next \
	test_file test_estimate
