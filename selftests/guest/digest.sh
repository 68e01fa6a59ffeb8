#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A fabric file gives the same reports, and so the same digests, in the kernel
# and in the simulator.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# same_reports RUNS: the file is standard input, and makes the fabric "lab".
same_reports()
{
	cat - <(echo "fabric del lab") >"$TEST_DIR/file"
	timeout $((100 * SLOWDOWN)) spx -j sim "$TEST_DIR/file" >"$TEST_DIR/sim"
	timeout $((100 * SLOWDOWN)) spx -j -b "$TEST_DIR/file" >"$TEST_DIR/live"

	assert_eq "$(grep -o '"digest"' "$TEST_DIR/live" | wc -l)" "$1" "the number of reports"
	diff "$TEST_DIR/sim" "$TEST_DIR/live"
}

# total FIELD: over all live reports.
total()
{
	jq -s "flatten | map(.$1) | add" "$TEST_DIR/live"
}

test_profile()
{
	same_reports 3 <<-EOT
	fabric add lab clos leaves 2 spines 2 hosts 2 profile $1
	run permutation size 1M
	run incast size 2M sample 20us
	run allreduce size 1M
	EOT
	assert_eq "$(total failed_flows)" 0 "failed flows"
}

test_planes()
{
	same_reports 2 <<-EOT
	fabric add lab clos leaves 2 spines 1 hosts 1 planes 2 speed 200G
	run bisection size 1M
	at 20us link set h1:p0 down
	run pair size 4M sample 20us
	EOT
}

test_loss_faults_and_background()
{
	same_reports 5 <<-EOT
	fabric add lab clos leaves 2 spines 2 hosts 2 seed 7
	link set leaf0:swp3 loss 2%
	run bisection size 1M
	link set leaf0:swp3 loss 0
	at 10us link set leaf1:swp3 down
	at 40us link set leaf1:swp3 up
	at 60us switch set spine1 down
	run bisection size 4M sample 20us
	switch set spine1 up
	run pair hosts h0,h2 size 2M name noise background
	run pair hosts h1,h2 size 1M name victim
	wait
	run alltoall size 256K
	EOT
	assert_range "$(total drops)" 1 1000000 "drops"
	assert_range "$(total retransmits)" 1 1000000 "retransmits"
}

run_tests "test_profile spectrum-x" "test_profile ethernet" "test_profile lossy" test_planes \
	test_loss_faults_and_background
