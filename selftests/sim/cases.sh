#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What users of other simulators have had trouble with.
source "$(dirname "$0")/lib.sh"

# On a terminal, where Ctrl-C is typed once there is progress to see.
test_progress_and_interrupt()
{
	local screen=$TEST_DIR/screen status=0

	printf '%s\n' 'fabric add lab clos leaves 8 spines 8 hosts 8' 'run allgather size 1G' \
		'fabric show' >"$TEST_DIR/lab"
	# shellcheck disable=SC2094
	{
		wait_for 60 grep -qs 'allgather: [0-9]*% after' "$screen"
		printf '\003'
		wait_for 60 test -s "$TEST_DIR/report"
	} | timeout 120 script -qefc "exec spx -j sim $TEST_DIR/lab >$TEST_DIR/report" /dev/null \
		>"$screen" || status=$?
	assert_eq $status 130 "the exit status"
	assert_json "$(cat "$TEST_DIR/report")" '.interrupted and .failed_flows == 0 and
		.bytes > 0 and .bytes < 63 * 1073741824 and .busbw_gbps > 300'
}

test_any_cpu_gives_the_same_output()
{
	local -a cpus

	mapfile -t cpus < <(for cpu in $(lscpu -b -p=CPU | grep -v '#'); do
		! taskset -c "$cpu" true 2>/dev/null || echo "$cpu"
	done)
	((${#cpus[@]} > 1)) || skip "there is only one CPU"
	printf '%s\n' '0 0' '50000 1' >"$TEST_DIR/sizes"
	printf '%s\n' 'fabric add lab clos leaves 4 spines 2 hosts 4 seed 5' \
		'link set leaf0:swp5 loss 1%' 'at 20us link set leaf1:swp5 down' \
		'run permutation size 1M sample 10us' \
		"run poisson cdf $TEST_DIR/sizes count 300 csv -" stats >"$TEST_DIR/lab"
	for run in {0..9}; do
		timeout 60 taskset -c "${cpus[run % ${#cpus[@]}]}" spx sim "$TEST_DIR/lab" \
			>"$TEST_DIR/out$run" 2>&1
		cmp "$TEST_DIR/out0" "$TEST_DIR/out$run"
	done
	assert_eq "$(grep -c '^# Digest' "$TEST_DIR/out0")" 2 "the number of reports"
}

# as_user ARG...: spx with no privilege. Root's folders may be closed to that user.
as_user()
{
	if ((EUID)); then
		timeout 60 spx "$@"
	else
		timeout 60 setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/3 "$@" \
			3<"$(command -v spx)"
	fi
}

# The first run would take hours, if it began.
test_no_root_and_a_path_that_cannot_be_written()
{
	local out

	assert_json "$(printf '%s\n' "$SMALL" 'run pair size 1M' | as_user -j sim -)" \
		'.bytes == 1048576'
	for line in 'run poisson cdf sizes csv /result' 'run flows csv slowdown-csv /result' \
		    'wait csv /result' 'capture h0:p0 /result'; do
		out=$(printf '%s\n' "$SMALL" 'run alltoall size 1T' "$line" | as_user sim - 2>&1) &&
			fail "'$line' was accepted"
		assert_contains "$out" 'spx: standard input:3: cannot write /result: '
		assert_eq "$(wc -l <<<"$out")" 1 "the number of lines in '$out'"
	done
}

# test_every_mode PROFILE: with each way to route, to recover and to control congestion.
test_every_mode()
{
	local -a file=("fabric add lab clos leaves 32 spines 32 hosts 32 profile $1")

	for ar in on off; do
		for transport in selective go-back-n; do
			for cc in rtt dcqcn none; do
				file+=("switch set all ar $ar"
				       "host set all cc $cc transport $transport"
				       'run permutation size 256K')
			done
		done
	done
	assert_json "$(sim "${file[@]}" | jq -s .)" 'length == 12 and
		all([.flows, .failed_flows, .bytes] == [1024, 0, 1024 * 262144])'
}

run_tests test_progress_and_interrupt test_any_cpu_gives_the_same_output \
	test_no_root_and_a_path_that_cannot_be_written 'test_every_mode spectrum-x' \
	'test_every_mode lossy'
