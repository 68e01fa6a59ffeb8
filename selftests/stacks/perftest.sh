#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Every perftest program, on every transport that the provider has.

source "$(dirname "$0")/lib.sh"

# test_all_sizes PROGRAM LARGEST [OPTION...]
test_all_sizes()
{
	local largest=$2

	over_rdma $((5 * (2 * largest - 2))) quiet_pair "$1" -a -n 5 "${@:3}"
	assert_eq "$(perftest_field 1 <"$TEST_DIR/client")" "$largest" "the last size"
}

# test_size PROGRAM SIZE [OPTION...]
test_size()
{
	over_rdma $((100 * $2)) quiet_pair "$1" -s "$2" -n 100 "${@:3}"
	assert_eq "$(perftest_field 1 <"$TEST_DIR/client")" "$2" "the size"
}

# test_many_qps PROGRAM QPS [OPTION...]
test_many_qps()
{
	over_rdma $(($2 * 20 * 8192)) quiet_pair "$1" -q "$2" -s 8192 -n 20 "${@:3}"
	assert_eq "$(perftest_field 2 <"$TEST_DIR/client")" $(($2 * 20)) "the iterations"
}

# test_atomic PROGRAM OPERATION [OPTION...]
test_atomic()
{
	local counter=ports/1/hw_counters/rx_atomic_requests before

	before=$(nic_file h0 $counter)
	over_rdma $((1000 * 8)) quiet_pair "$1" -A "$2" -n 1000 "${@:3}"
	assert_range $(($(nic_file h0 $counter) - before)) 1000 1100 "the atomic requests"
}

tests=()
for program in ib_{write,read,send}_{bw,lat}; do
	tests+=("test_all_sizes $program $((8 * MB))" "test_size $program 65536 -R")
done
for program in ib_{write,send}_{bw,lat}; do
	tests+=("test_size $program 65536 -c UC")
done
for program in ib_send_{bw,lat}; do
	tests+=("test_all_sizes $program 4096 -c UD" "test_size $program 4096 -c UD -R")
	tests+=("test_size $program 65536 --use-srq")
done
for program in ib_{read,send}_{bw,lat}; do
	tests+=("test_size $program 65536 -e")
done
for program in ib_atomic_{bw,lat}; do
	tests+=("test_atomic $program FETCH_AND_ADD" "test_atomic $program CMP_AND_SWAP -R")
done
for program in ib_{write,read,send}_bw; do
	tests+=("test_size $program 65536 -b" "test_many_qps $program 128")
done

share_fabric
run_tests "${tests[@]}" "test_many_qps ib_send_bw 16 --use-srq" "test_many_qps ib_write_bw 16 -R" \
	"test_size ib_write_bw 65536 -l 10" "test_size ib_write_bw 65536 --use_old_post_send"
