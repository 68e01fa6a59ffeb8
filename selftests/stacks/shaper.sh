#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Runs perftest through a shaper that tc has set.

source "$(dirname "$0")/lib.sh"

test_perftest_meets_a_shaper()
{
	local perftest=(ib_write_bw -F --report_gbits -s 65536 -n 200)

	own_fabric leaves 1 spines 0 hosts 2
	fab host set all cc none
	on leaf0 tc qdisc add dev swp1 root tbf rate 10Gbit burst 16K limit 1M
	fab exec --fabric-time h0 "${perftest[@]}" &
	await_server $! "$FABRIC-h0"
	assert_range "$(fab exec --fabric-time h1 "${perftest[@]}" h0 | awk '$1 == 65536 { print $4 }')" \
		9 10.2 "the rate in Gb/s"
}

run_tests test_perftest_meets_a_shaper
