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

# The settings are those of the profiles ethernet and lossy, without building a fabric for each.
test_modes_loss_faults_and_background()
{
	same_reports 7 <<-EOT
	fabric add lab clos leaves 2 spines 2 hosts 2 seed 7
	run allreduce size 512K
	link set leaf0:swp3 loss 2%
	run bisection size 512K
	link set leaf0:swp3 loss 0
	at 5us link set leaf1:swp3 down
	at 15us link set leaf1:swp3 up
	at 20us switch set spine1 down
	run bisection size 1M sample 10us
	switch set spine1 up
	run pair hosts h0,h2 size 1M name noise background
	run pair hosts h1,h2 size 512K name victim
	wait
	switch set all ar off
	host set all cc dcqcn transport go-back-n
	run incast size 1M sample 20us
	switch set all pfc off
	host set all pfc off
	run permutation size 512K
	EOT
	assert_range "$(total drops)" 1 1000000 "drops"
	assert_range "$(total retransmits)" 1 1000000 "retransmits"
	assert_eq "$(total failed_flows)" 0 "failed flows"
}

# With IPv6, which must stay silent when a link comes back.
test_planes()
{
	same_reports 1 <<-EOT
	fabric add lab clos leaves 1 spines 0 hosts 2 planes 2 speed 200G ipv6
	at 10us link set h1:p0 down
	at 30us link set h1:p0 up
	run bisection size 2M sample 20us
	EOT
}

test_tenants()
{
	same_reports 4 <<-EOT
	fabric add lab clos leaves 2 spines 2 hosts 2 convergence 5us
	tenant add red hosts h0,h2 addresses 10.0.0.0/24
	tenant add blue hosts h1,h3 addresses 10.0.0.0/24
	run bisection size 512K
	at 5us link set leaf1:swp3 down
	run allreduce tenant red size 1M
	switch set all ar off
	run pair tenant blue size 256K qps 4
	tenant del blue
	run pair hosts h1,h3 size 256K
	EOT
	assert_eq "$(total intruders)" 0 "frames from Linux"
}

# The last live run leaves its tables, which the simulator must then write again.
test_own_traffic_across_sites()
{
	printf '%s\n' '0 0' '20000 1' >"$TEST_DIR/sizes"
	printf '%s\n' 'Nodes 4' 'Connections 3' '0->2 id 1 start 5 size 90000 recv_done_trigger 1' \
		'3->1 id 2 msg trigger 1 size 50000' '3->1 id 2 msg trigger 1 size 100' \
		'trigger id 1 oneshot' 'failure switch_type TOR switch_id 0 link_id 1' \
		>"$TEST_DIR/matrix"
	same_reports 2 <<-EOT
	fabric add lab clos leaves 1 spines 2 hosts 2 sites 2
	run flows $TEST_DIR/matrix
	link set h0 loss 2%
	run poisson cdf $TEST_DIR/sizes count 200 csv $TEST_DIR/flows slowdown-csv $TEST_DIR/by-size
	EOT
	cat "$TEST_DIR/flows" "$TEST_DIR/by-size" >"$TEST_DIR/tables"
	assert_eq "$(grep -c ,finished, "$TEST_DIR/tables")" 200 "the number of finished flows"
	timeout $((100 * SLOWDOWN)) spx sim "$TEST_DIR/file" >/dev/null
	cat "$TEST_DIR/flows" "$TEST_DIR/by-size" | diff - "$TEST_DIR/tables"
}

run_tests test_modes_loss_faults_and_background test_planes test_tenants \
	test_own_traffic_across_sites
