# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Helpers for the shell tests, in the guest and on the host.  A test is a
# function; it fails at the first command that fails.
#
#	source "$(dirname "$0")/../guest/lib.sh"
#	test_sum() { assert_eq "$((1 + 1))" 2 "the sum"; }
#	run_tests test_sum

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=${SPX_BUILD:-$TOP/build}:$PATH
# The debug kernel is slow.  Multiply time limits by this; wait_for does.
SLOWDOWN=${SPX_SLOWDOWN:-1}

# shellcheck source=/dev/null
source "${XDG_CACHE_HOME:-$HOME/.cache}/spx/source/tools/testing/selftests/kselftest/ktap_helpers.sh" ||
	exit

fail()
{
	echo "$*" >&2
	exit 1
}

# skip REASON
skip()
{
	echo "$*" >&2
	touch "$TEST_DIR.skip"
	exit 0
}

# defer CMD ARG...: run CMD when the test ends, however it ends; last in, first out.
defer()
{
	deferred=("${*@Q}" "${deferred[@]}")
}

# assert_eq ACTUAL EXPECTED [WHAT]
assert_eq()
{
	[[ $1 == "$2" ]] || fail "${3:-value} is '$1', expected '$2'"
}

# assert_range ACTUAL MIN MAX [WHAT]: inclusive; fractions are allowed.
assert_range()
{
	{
		[[ $1 =~ ^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$ ]] &&
			awk -v x="$1" -v min="$2" -v max="$3" 'BEGIN { exit !(x >= min && x <= max) }'
	} || fail "${4:-value} is '$1', expected $2 to $3"
}

# assert_contains TEXT PART
assert_contains()
{
	[[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

# assert_fails MESSAGE CMD ARG...: CMD fails, and its standard error contains MESSAGE.
assert_fails()
{
	local message=$1 errors

	shift
	if { errors=$("$@" 2>&1 >&3); } 3>&2; then
		fail "'$*' succeeded, expected '$message'"
	fi
	assert_contains "$errors" "$message"
}

# wait_for SECONDS CMD ARG...: repeat CMD until it succeeds.
wait_for()
{
	local limit=$(($1 * SLOWDOWN)) start=$SECONDS

	shift
	until "$@"; do
		((SECONDS - start <= limit)) || fail "waited $limit s for: $*"
		sleep "${SPX_POLL_SECONDS:-0.05}"
	done
}

# stop_daemon SIGNAL
stop_daemon()
{
	defer start_daemon
	kill "-$1" "$(</run/spx/spxd.pid)"
	flock -w $((30 * SLOWDOWN)) /run/spx/spxd.pid true
}

start_daemon()
{
	flock -n /run/spx/spxd.pid true || return 0
	rm -f /run/spx/spxd.sock
	setsid -f spxd </dev/null >>/run/spx/spxd.log 2>&1
	wait_for 30 test -S /run/spx/spxd.sock
}

# Everything that a fabric adds to the machine.
footprint()
{
	shopt -s nullglob
	echo /run/netns/* /etc/netns/* /run/spx/fabrics/* /sys/bus/spx/devices/* \
		/sys/class/net/* /sys/class/infiniband/* /dev/infiniband/uverbs*
	grep -E 'nsfs|/run/spx' /proc/mounts || true
}

finish_test()
{
	local command job

	set +e
	trap - ERR
	for job in $(jobs -p); do
		kill "$job" 2>/dev/null
	done
	for command in "${deferred[@]}"; do
		eval "$command"
	done
}

# Never call this as a condition: that would turn errexit off inside it.
run_isolated()
(
	deferred=()
	set -eE -o pipefail
	shopt -s inherit_errexit
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
	trap finish_test EXIT
	eval "$1"
)

# run_tests TEST...: report each in KTAP, and exit.  A TEST is a function's name,
# optionally with arguments in the same word.  It gets an empty folder,
# $TEST_DIR.  Its output is shown if it does not pass, or if $VERBOSE is set;
# lines that start with "# figure: " always are.
run_tests()
{
	local test status scratch

	set +e
	scratch=$(mktemp -d)
	ktap_print_header
	ktap_set_plan $#
	for test; do
		TEST_DIR=$scratch/$KTAP_TESTNO
		mkdir "$TEST_DIR"
		run_isolated "$test" >"$TEST_DIR.log" 2>&1 </dev/null
		status=$?

		if [[ $status != 0 || -e $TEST_DIR.skip || ${VERBOSE-} ]]; then
			awk '{ print (/^# figure: / ? "" : "# ") $0 }' "$TEST_DIR.log"
		elif [[ -s $TEST_DIR.log ]]; then
			grep -a '^# figure: ' "$TEST_DIR.log"
		fi
		if ((status)); then
			ktap_test_fail "${test#test_}"
		elif [[ -e $TEST_DIR.skip ]]; then
			ktap_test_skip "${test#test_}"
		else
			ktap_test_pass "${test#test_}"
		fi
	done
	rm -rf "$scratch"
	ktap_finished
}
