# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Helpers for the simulator's tests.

# shellcheck source=../guest/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../guest/lib.sh"

# shellcheck disable=SC2034
SMALL='fabric add lab clos leaves 2 spines 2 hosts 2'
# Other projects' files, which are no part of this one.  Tests skip without them.
# shellcheck disable=SC2034
SAMPLES=${SPX_SAMPLES:-$TOP/../shared/samples}

# sim LINE...: simulate these lines, with JSON output.
sim()
{
	printf '%s\n' "$@" | timeout 60 spx -j sim -
}

# sim_text LINE...
sim_text()
{
	printf '%s\n' "$@" | timeout 60 spx sim -
}

# sim_failing LINE...: the same as sim, where a run must fail.
sim_failing()
{
	local status=0

	sim "$@" || status=$?
	assert_eq $status 1 "the exit status"
}

# assert_json JSON CONDITION: a jq condition holds of the last value in JSON.
assert_json()
{
	jq -es "last | $2" <<<"$1" >/dev/null || fail "expected $2 of: ${1:0:2000}"
}

# assert_refused MESSAGE LINE...: the last line gets an error, of one line.
assert_refused()
{
	local message=$1 errors status=0

	shift
	errors=$(sim "$@" 2>&1 >/dev/null) || status=$?
	assert_eq $status 1 "the exit status of '${*: -1}'"
	assert_contains "$errors" "spx: standard input:$#: "
	assert_contains "$errors" "$message"
	assert_eq "$(wc -l <<<"$errors")" 1 "the number of lines in '$errors'"
}
