#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The examples do what their first lines say, and the shell completes commands.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=../../packaging/completion.bash
source "$TOP/packaging/completion.bash"

# Of each example's reports, by name
declare -A CLAIMS=(
	[adaptive-routing]='.adaptive.time_us < .hashed.time_us * 0.7'
	[by-hand]='[.first, .second] | all(.goodput_gbps > 40 and .goodput_gbps < 60)'
	[incast]='.lossless.drops == 0 and .lossless.pauses > 0 and .lossy.drops > 0'
	[link-failure]='.degraded.failed_flows == 0 and .degraded.time_us > .healthy.time_us'
	[tenants]='.red.flows == 12 and .blue.flows == 4'
)

test_example()
{
	local reports

	reports=$(timeout 60 spx -j sim "$TOP/examples/$1.spx" |
		jq -s 'flatten | map(select(.pattern)) | INDEX(.name)')
	assert_json "$reports" "${CLAIMS[$1]}"
}

# completions WORDS: what Tab offers after "spx WORDS".  A last _ stands for a space.
completions()
{
	read -ra COMP_WORDS <<<"spx $1"
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	COMP_WORDS[-1]=${COMP_WORDS[-1]%_}
	_spx spx "${COMP_WORDS[-1]}" || true
	echo "${COMPREPLY[*]}"
}

# assert_completes WORDS EXPECTED
assert_completes()
{
	assert_eq "$(completions "$1")" "$2" "the completion of '$1'"
}

test_completion()
{
	assert_completes 'fa' fabric
	assert_completes '-j -f lab link _' 'add del set show'
	assert_completes 'help switch sp' split
	assert_completes 'fabric add lab clos leaves 2 sp' 'spare-ports speed spines'
	assert_completes 'fabric add lab profile _' 'ethernet lossy spectrum-x'
	assert_completes 'fabric add lab clos leaves _' ''
	assert_completes 'host set all cc dc' dcqcn
	assert_completes 'switch set all ecn-m' 'ecn-max ecn-min'
	assert_completes 'link set h0:p0 do' down
	assert_completes 'run all' 'allgather allreduce alltoall'
	assert_completes 'sim lab.spx --r' --report
	assert_completes 'sim _' ''
	assert_completes '-b _' ''
	assert_completes 'frobnicate _' ''
}

mapfile -t examples < <(basename -s .spx "$TOP"/examples/*.spx)
run_tests "${examples[@]/#/test_example }" test_completion
