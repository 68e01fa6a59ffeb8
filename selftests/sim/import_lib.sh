# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Helpers for the tests of `fabric add NAME import`.

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# import FILE [OPTIONS [LINE]...]: as sim, with the remarks in $TEST_DIR/remarks.
import()
{
	sim "fabric add lab import $1 ${2-}" "${@:3}" 2>"$TEST_DIR/remarks" ||
		fail "$(<"$TEST_DIR/remarks")"
}

# links FILE [OPTIONS]: a line for each link.
links()
{
	import "$1" "${2-}" 'link show' |
		jq -r '.[] | "\(.node):\(.port) \(.peer_node):\(.peer_port) \(.speed) \(.length)"'
}

# assert_remarks TEXT...: the last import said each.
assert_remarks()
{
	local text

	for text; do
		assert_contains "$(<"$TEST_DIR/remarks")" "$text"
	done
}

# assert_exports LINE...: the fabric that these make is the same after an export and an import.
assert_exports()
{
	sim_text "$@" 'fabric export' >"$TEST_DIR/export.dot"
	diff <(sim_text "$@" 'fabric save') \
		<(sim_text "fabric add lab import $TEST_DIR/export.dot" 'fabric save')
}

# assert_reads_as_saved FILE [no-tabs]: as editors and people save it, it gives the same fabric.
assert_reads_as_saved()
{
	local expected actual filter filters=(
		"sed 's/\r*$/\r/'" "tr -d '\r' | tr '\n' '\r'" "sed '1s/^/\xef\xbb\xbf/'"
		"iconv -t UTF-16" "gzip" "tr a-z A-Z" "tr A-Z a-z" "sed G" "sed 's/\r*$/  /'"
		"sed '1i # A title, with 3 spines'" "sed 's/ /\xc2\xa0/g'"
		"sed 's/\([^ -]\) /\1\t/g'"
	)

	[[ ${2-} ]] || filters+=("tr ' ' '\t'")
	expected=$(import "$1" '' 'fabric export')
	for filter in "${filters[@]}"; do
		eval "$filter" <"$1" >"$TEST_DIR/variant"
		actual=$(import "$TEST_DIR/variant" '' 'fabric export')
		[[ ${actual,,} == "${expected,,}" ]] || fail "$1 reads differently after: $filter"
	done
}
