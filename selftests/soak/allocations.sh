#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `spx fabric add`, while one allocation or user copy fails in the thread that spxd
# has for it.  There are too many to try them all, so they are spread evenly.

# shellcheck source=daemon_lib.sh
source "$(dirname "$0")/daemon_lib.sh"

ATTEMPTS=40
NEVER=1000000000
# Linux makes many errnos of a fault, such as ENFILE and ENOSPC.  Those must come with the step.
CAUSES='[mM]emory|buffer space|Bad address|cannot [^:]+: '
GRAPH='graph { "h0":"eth1" -- "leaf0":"swp1"; "h1":"eth1" -- "leaf0":"swp2" }'

# Sets $thread to the folder of a client's thread.
find_client()
{
	local name

	for thread in /proc/"$(</run/spx/spxd.pid)"/task/*; do
		! read -r name 2>/dev/null <"$thread/comm" || [[ $name != client ]] || return 0
	done
	return 1
}

# start_add NTH: spxd waits for the graph until its fault is set.
start_add()
{
	local graph

	while find_client; do
		pause_us 10000
	done
	exec {graph}> >(exec spx fabric add small import - &>"$TEST_DIR/said")
	client=$!
	wait_for 30 find_client
	echo "$1" >"$thread/fail-nth"
	echo "$GRAPH" >&"$graph"
	exec {graph}>&-
}

# Sets $allocations.
count_allocations()
{
	local left

	start_add $NEVER
	while read -r left 2>/dev/null <"$thread/fail-nth"; do
		allocations=$((NEVER - left))
		pause_us 20000
	done
	wait "$client"
	spx fabric del small
}

test_fabric_add()
{
	local attempts allocations pristine thread client nth refusals=0 unclear=0

	[[ -e /proc/self/fail-nth ]] || skip "this kernel injects no faults"
	RANDOM=$SPX_SEED
	attempts=$(soak_share $ATTEMPTS)
	pristine=$(footprint)
	count_allocations

	for ((i = 0; i < attempts; i++)); do
		draw $((allocations / attempts))
		nth=$((i * allocations / attempts + drawn + 1))
		start_add $nth
		if wait "$client"; then
			spx -b - <<<$'exec h0 ping -qn -c 1 -W 30 h1\nfabric del small' >/dev/null
		else
			refusals=$((refusals + 1))
			echo "fault $nth: $(<"$TEST_DIR/said")"
			[[ $(<"$TEST_DIR/said") =~ $CAUSES ]] || unclear=$((unclear + 1))
		fi
		assert_eq "$(footprint)" "$pristine" "after fault $nth, the machine"
	done
	figure "$attempts of the $allocations faults of a fabric add in spxd; $refusals gave an error"
	assert_eq $unclear 0 "the number of errors that do not name their cause"
}

run_tests test_fabric_add
