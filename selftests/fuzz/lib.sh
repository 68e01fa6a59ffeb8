# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Running the libFuzzer targets.  NAME.c may have a dictionary, NAME.dict, and
# seeds in seeds/NAME/.  An input that fails is kept in the build folder; to
# see it fail again, give it to the target as its only argument.

# shellcheck source=../soak/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../soak/lib.sh"

FUZZERS=${SPX_BUILD:-$TOP/build}/selftests/fuzz

# fuzz NAME [OPTION|FOLDER]...: libFuzzer's options, and folders with further seeds.
# $INPUTS is how many a whole soak tries.
fuzz()
{
	local name=$1 sources=$TOP/selftests/fuzz log=$TEST_DIR/log more=() counts

	shift
	[[ ! -e $sources/$name.dict ]] || more+=("-dict=$sources/$name.dict")
	[[ ! -d $sources/seeds/$name ]] || more+=("$sources/seeds/$name")
	mkdir "$TEST_DIR/corpus"
	# GLib's own allocator would hide its blocks from the sanitizer.  Its warnings trap.
	export G_SLICE=always-malloc G_DEBUG=fatal-warnings
	# A target holds so little at a time that a short quarantine does.
	export ASAN_OPTIONS=handle_sigtrap=1:quarantine_size_mb=16:malloc_context_size=6
	if ! TMPDIR=$TEST_DIR "$FUZZERS/$name" \
		-seed="$SPX_SEED" -runs="$(soak_share "${INPUTS:-1000000}")" -max_len=1024 -timeout=60 \
		-entropic_scale_per_exec_time=1 \
		-artifact_prefix="$FUZZERS/$name-" "$TEST_DIR/corpus" "${more[@]}" "$@" 2>"$log"; then
		fail "$(grep -vE '^#[0-9]+\s+(NEW|REDUCE|pulse)' "$log" | tail -n 100)"
	fi
	counts=$(awk '$2 == "DONE" { edges = $4 }
		    $1 == "Done" { print $2 " inputs in " $5 " s, " edges " edges" }' "$log" | grep .)
	figure "fuzz $name: $counts"
}
