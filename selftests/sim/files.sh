#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Fabric files as editors save them, `fabric save`, and `compare`.
source "$(dirname "$0")/lib.sh"

# test_saved_as FILTER...: the file gives the same result after this filter.
test_saved_as()
{
	local lines=('# a comment, with an apostrophe'\''s quote' '' "$SMALL \\" '  speed 200G # slow'
		'host set h1 cc dcqcn' 'run incast hosts h0-h3 size 1M')

	printf '%s\n' "${lines[@]}" | "$@" >"$TEST_DIR/lab"
	assert_eq "$(spx -j sim "$TEST_DIR/lab")" "$(sim "${lines[@]}")" "the report"
}

# test_round_trip SHAPE...
test_round_trip()
{
	local run='run permutation size 1M seed 3' saved
	local lines=("fabric add lab clos leaves 4 spines 2 hosts 2 spare-ports 2 seed 5 $*"
		'switch add extra model sn5400 ports 3' 'host add late' 'link add extra:swp1 late:p0'
		'link add extra:swp2 LEAF:swp6 speed 100G length 2.5m'
		'host set h0,h3 cc dcqcn ai-rate 20M' 'switch set all ecn-min 20K'
		'switch set LEAF:swp3 ecn-min 10K pfc off' 'link set LEAF:swp4 speed 50G loss 0.1%'
		'at 5us link set LEAF:swp3 down')

	[[ $* == *planes* ]] && lines=("${lines[@]//LEAF/p0leaf1}") || lines=("${lines[@]//LEAF/leaf1}")
	saved=$(sim_text "${lines[@]}" 'fabric save')
	assert_eq "${saved%%$'\n'*}" "format 1" "the first line"
	assert_eq "$(sim_text "$saved" 'fabric save')" "$saved" "the second save"
	assert_eq "$(sim "$saved" "$run")" "$(sim "${lines[@]}" "$run")" "the report"
}

test_compare()
{
	cd "$TEST_DIR"
	sim "$SMALL" 'fabric show' 'run pair size 8M' >a.json
	sim "$SMALL speed 200G" 'run pair size 8M background' wait | jq . >b.json
	assert_json "$(spx -j compare a.json b.json)" \
		'.ratio | .bytes == 1 and .drops == null and (.time_us - 2 | fabs) < 0.05'
	spx compare a.json b.json | grep -E '^bytes +8388608 +8388608 +1.000$'

	cat a.json a.json >two.json
	assert_fails "two.json has 2 reports" spx compare a.json two.json
	sim_text "$SMALL" 'run pair size 1M' >text
	assert_fails "text:1: " spx compare text a.json
}

run_tests \
	"test_saved_as sed 's/$/\\r/'" \
	"test_saved_as tr '\\n' '\\r'" \
	"test_saved_as tr ' ' '\\t'" \
	"test_saved_as tr a-z A-Z" \
	"test_saved_as sed '1s/^/\\xef\\xbb\\xbf/'" \
	"test_saved_as sed 's/ /\\xc2\\xa0/g'" \
	"test_saved_as iconv -t UTF-16" \
	"test_saved_as head -c -1" \
	'test_round_trip profile ethernet rails 2' \
	'test_round_trip planes 2' \
	'test_round_trip dual-homed profile lossy' \
	test_compare
