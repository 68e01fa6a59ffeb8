#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Open MPI over UCX, on four leaves of two hosts.

source "$(dirname "$0")/lib.sh"

HOSTS=(h{0..7})
# In mpi_check's largest all-to-all, each rank sends this much to the six ranks on other leaves.
RANK_BYTES=$((6 * 32768 * 8))

sent_by_h0()
{
	echo $((4 * $(nic_file h0 ports/1/counters/port_xmit_data)))
}

launch()
{
	timeout $LIMIT spx -f $FABRIC mpirun "$@" -- "$PROGRAMS/mpi_check" 2>&1 |
		tee "$TEST_DIR/output"
}

# test_collectives HOSTS RANKS-PER-HOST
test_collectives()
{
	local before

	before=$(sent_by_h0)
	over_rdma $((8 * RANK_BYTES)) launch hosts "$1" per-host "$2"
	# Nothing else, so no library has warned.
	assert_eq "$(<"$TEST_DIR/output")" "8 ranks on $((8 / $2)) hosts agree" "the output"
	assert_range $(($(sent_by_h0) - before)) $(($2 * RANK_BYTES)) $(($2 * RANK_BYTES * 3)) \
		"h0's port_xmit_data in bytes"
}

spx fabric add $FABRIC clos leaves 4 spines 2 hosts 2 || exit
keep_fabric
run_tests "test_collectives h0-h7 1" "test_collectives h0-h7/2 2"
