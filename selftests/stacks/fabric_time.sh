#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perftest and Open MPI on fabric time, with more pollers than CPUs.

source "$(dirname "$0")/../guest/time_lib.sh"

MPI_TIME=${SPX_BUILD:-$TOP/build}/selftests/stacks/mpi_time
SECONDS_EACH=20
INCAST=h4:h0,h5:h0,h6:h0,h7:h0
ACROSS=h4:h0,h5:h1,h6:h2,h7:h3

two_leaves()
{
	own_fabric leaves 2 spines 4 hosts 4 "$@"
}

# total FIELD [NODE[:PORT]]
total()
{
	fab -j stats "${@:2}" | jq "map(.$1) | add"
}

cnps_to_h4()
{
	on h4 ethtool -S eth0 | awk '$1 == "rx_cnps:" { print $2 }'
}

# test_bandwidth GBPS CLOS-ARG...
test_bandwidth()
{
	own_fabric leaves 2 spines 2 hosts 1 "${@:2}"
	bandwidth h1:h0 -n 2000
	assert_figures "$1" 3
}

test_latency_follows_the_cable()
{
	local model short

	own_fabric leaves 2 spines 2 hosts 1
	model=$(model_latency h1 h0)
	latency h1:h0 -n 200
	short=${figures[0]}
	assert_range "$short" "$model" "$(calculate "$model + 1")" "the latency"

	fab link set h0:p0 length 2003m
	latency h1:h0 -n 50
	assert_near "$(calculate "(${figures[0]} - $short) / 2")" 5 3 "the nanoseconds for a metre"

	fab link set h0:p0 length 3m
	hog_cpus 2
	latency h1:h0 -n 200
	assert_figures "$short" 3
}

# These poll memory, which the library cannot see.
test_latency_of_four_pairs()
{
	local model figure

	two_leaves
	model=$(model_latency h4 h0)
	latency $ACROSS -n 100
	for figure in "${figures[@]}"; do
		assert_range "$figure" "$model" "$(calculate "$model + 1")" "the latency"
	done
}

# test_incast HOGS
test_incast()
{
	two_leaves
	hog_cpus "$1"
	bandwidth $INCAST -D $SECONDS_EACH
	assert_figures 98 $(($1 ? 3 : 10))
	assert_range "$(total max_queue_bytes leaf0:swp1)" 150000 1e9 "the queue"
	assert_range "$(total ecn_marks leaf0:swp1)" 1 1e12 "the marks"
	assert_eq "$(total drops)" 0 "the drops"
}

# Pauses are compared for the same number of bytes.
test_incast_on_a_small_buffer()
{
	local pauses

	two_leaves profile ethernet
	fab switch set all buffer 2M ecn off
	bandwidth $INCAST -D 10
	pauses=$(calculate "$(total tx_pauses) / $(total rx_bytes h0)")
	assert_range "$(total tx_pauses)" 1 1e12 "the pauses"
	assert_eq "$(total drops) $(cnps_to_h4)" "0 0" "the drops and CNPs"

	set -- "$(total tx_pauses)" "$(total rx_bytes h0)"
	fab switch set all ecn on ecn-min 20K ecn-max 200K
	bandwidth $INCAST -D 10
	assert_range "$(calculate "($(total tx_pauses) - $1) / ($(total rx_bytes h0) - $2) / $pauses")" \
		0 0.5 "the share of the pauses that is left"
	assert_range "$(cnps_to_h4)" 1 1e12 "the CNPs"
	assert_eq "$(total drops)" 0 "the drops"
}

test_adaptive_routing_gives_line_rate()
{
	two_leaves
	bandwidth $ACROSS -D $SECONDS_EACH
	assert_figures 392 3
}

# The flows get what their uplinks carry, and the hash leaves one unused.
test_ecmp_collides()
{
	local used

	two_leaves profile ethernet
	bandwidth $ACROSS -D $SECONDS_EACH
	used=$(bytes_by_spine | awk '$2 > 1e7' | wc -l)
	assert_range "$used" 1 3 "the number of spines in use"
	assert_near "$(IFS=+ && calculate "${figures[*]}")" $((392 * used)) 15 "the sum"
}

# The server takes an empty agenda, and the client this one.
test_link_changes_under_traffic()
{
	own_fabric leaves 2 spines 2 hosts 1
	# shellcheck disable=SC2317 # start_pairs calls it
	before_clients() { fab at 1ms link set h0:p0 speed 100G; }
	start_pairs h1:h0 ib_write_bw --report_gbits -D 30 -f 12
	wait_for 100 spines_passed $((10 * MB))
	fab link set leaf1:swp2 down
	finish_pairs 4
	assert_figures 98 3
}

test_the_key_expires()
{
	local ticket

	own_fabric leaves 1 spines 0 hosts 2
	ticket=$(timed h0 env | grep -E '^(SPX_FABRIC_TIME|LD_PRELOAD)=')
	mapfile -t ticket <<<"$ticket"
	assert_eq "$(env "${ticket[@]}" true 2>&1)" "" "the complaint just after the run"
	sleep 31
	assert_contains "$(env "${ticket[@]}" true 2>&1)" "cannot reach its fabric's clock"
}

all_to_all()
{
	timeout $((2 * LIMIT)) spx -f "$FABRIC" mpirun --fabric-time -- "$MPI_TIME" alltoall \
		$((2 * MB)) 3
}

test_mpi_all_to_all()
{
	local model alone

	two_leaves
	model=$(fab -j run alltoall size 2M | jq .time_us)
	alone=$(all_to_all)
	echo "the model $model us, MPI $alone us"
	assert_near "$alone" "$model" 10 "MPI's time"
	hog_cpus 1
	assert_near "$(all_to_all | tee /dev/stderr)" "$alone" 3 "MPI's time beside a hog"
}

tests=("test_bandwidth 392" "test_bandwidth 98 speed 100G" "test_bandwidth 784 planes 4 speed 200G"
       test_latency_follows_the_cable test_latency_of_four_pairs "test_incast 0" "test_incast 1"
       test_incast_on_a_small_buffer test_adaptive_routing_gives_line_rate test_ecmp_collides
       test_link_changes_under_traffic test_the_key_expires test_mpi_all_to_all)
run_tests "${@:-${tests[@]}}"
