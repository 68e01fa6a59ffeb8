#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# rdma-core's own test suite, on one host.  A lost feature shows there only as a
# skip, so pyverbs.passes names what must pass, and pyverbs.skips what may skip.

source "$(dirname "$0")/lib.sh"

SUITE=/usr/share/doc/rdma-core/tests
LISTS=$TOP/selftests/stacks/pyverbs
LOG=/tmp/pyverbs.log
LIMIT=$((600 * SLOWDOWN))

# From unittest's output, a line for each test: its name, a tab, and its outcome.
outcomes()
{
	awk '
		/^test_[^ ]* \(tests\./ { name = $2; gsub(/^\(tests\.|\)$/, "", name) }
		name && match($0, /(^| \.\.\. )(ok|FAIL|ERROR|skipped .*)$/) {
			outcome = substr($0, RSTART)
			sub(/^ \.\.\. /, "", outcome)
			print name "\t" outcome
			name = ""
		}' "$LOG"
}

test_nothing_fails()
{
	local pages

	cp -r $SUITE "$TEST_DIR"
	gunzip "$TEST_DIR"/tests/*.gz
	pages=$(sysctl -n vm.nr_hugepages)
	defer sysctl -q "vm.nr_hugepages=$pages"
	sysctl -q vm.nr_hugepages=32

	on h0 env PYTHONPATH="$TEST_DIR" /usr/bin/python3 "$TEST_DIR/tests/run_tests.py" \
		--dev "$(rdma_device h0)" --gid 3 -v >"$LOG" 2>&1 ||
		fail "$(sed -n '/^=====/,$p' "$LOG"; tail -n 3 "$LOG")"
	assert_contains "$(tail -n 3 "$LOG")" "Ran $(outcomes | wc -l) tests"
}

test_the_listed_tests_pass()
{
	outcomes | sed -n 's/\tok$//p' | LC_ALL=C sort | diff -u "$LISTS.passes" -
	assert_range "$(wc -l <"$LISTS.passes")" 100 1000 "the number of passes"
}

test_each_skip_is_explained()
{
	! outcomes | grep -v $'\tok$' | grep -vE -f <(grep -v '^#\|^$' "$LISTS.skips") ||
		fail "pyverbs.skips does not explain these"
}

# shellcheck disable=SC2119 # the usual shape will do
share_fabric
run_tests test_nothing_fails test_the_listed_tests_pass test_each_skip_is_explained
