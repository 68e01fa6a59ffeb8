#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# spx's version, and the fabric files of other versions.
source "$(dirname "$0")/lib.sh"

VERSION=$(cut -sd '"' -f2 "$TOP/uapi/spx_version.h")

test_version()
{
	[[ $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]
	assert_eq "$(spx --version)" "spx $VERSION"
	assert_json "$(sim version)" ".spx == \"$VERSION\" and .spxd == null"
	grep -q "^## $VERSION" "$TOP/CHANGELOG.md" || fail "the changelog lacks $VERSION"
}

# words: of a saved file, one on a line.
words()
{
	grep -vE '^(#|format )' | grep -oE '[^ \\]+'
}

# test_opens_whole RELEASE: saved again, it may have gained words, but has lost none.
test_opens_whole()
{
	local file=$TOP/selftests/sim/saved/$1.spx lost

	sim_text "$(<"$file")" 'fabric save' | words >"$TEST_DIR/again"
	lost=$(diff --minimal --new-line-format= --unchanged-line-format= <(words <"$file") \
		"$TEST_DIR/again") || true
	assert_eq "$lost" "" "what was lost"
	assert_json "$(sim "$(<"$file")" 'run pair hosts h1,h3 size 64K')" '.bytes == 65536'
}

test_format()
{
	local saved

	saved=$(sim_text "$SMALL" 'fabric save')
	assert_eq "$(sim_text "${saved#*$'\n'}" 'fabric save')" "$saved" "the file without a format"
	assert_fails ":1: this file has format 2, but this spx reads up to 1; upgrade spx" \
		sim 'format 2' '--option-of-the-future fabric add "lab'
}

run_tests test_version 'test_opens_whole 0.1.0' test_format
