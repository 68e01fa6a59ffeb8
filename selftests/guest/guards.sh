#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What spxd refuses: other versions, too many requests, and fabrics beyond the memory.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

VERSION=$(spx --version | cut -d' ' -f2)

test_versions()
{
	assert_eq "$(spxd --version)" "spxd $VERSION"
	assert_eq "$(spx version)" "$(printf "%s $VERSION\n" spx spxd spx_{core,switch,nic})"
}

test_other_client()
{
	local other=${VERSION//[0-9]/9}

	sed "s/${VERSION//./\\.}/$other/g" "$(command -v spx)" >"$TEST_DIR/spx"
	chmod +x "$TEST_DIR/spx"
	assert_fails "spx is version $other, but spxd is $VERSION" "$TEST_DIR/spx" fabric show
}

test_other_module()
{
	local message="spxd is version $VERSION, but the loaded spx_nic is 0.0.7"

	spx fabric add old
	echo 0.0.7 >"$TEST_DIR/version"
	mount --bind "$TEST_DIR/version" /sys/module/spx_nic/version
	defer umount /sys/module/spx_nic/version
	assert_fails "$message" spx version
	assert_fails "$message" spx -f old host add h0
	assert_fails "$message" spx fabric add new
	spx fabric del old
}

test_memory()
{
	assert_fails "the fabric needs about" \
		spx fabric add lab clos leaves 64 spines 64 hosts 1 model generic spare-ports 1900
	assert_eq "$(ip netns)" "" "the namespaces"
}

# Without a fabric's name, the answer is a quick 400.  A slow guest may not reach the limit.
test_http_rate()
{
	local count=400 start=${EPOCHREALTIME/./} served most

	exec 3<>/dev/tcp/127.0.0.1/9731
	{
		printf 'HEAD /api/events HTTP/1.1\r\nHost: localhost\r\n\r\n%.0s' $(seq 2 $count)
		printf 'HEAD /api/events HTTP/1.0\r\n\r\n'
	} >&3 &
	cat <&3 >"$TEST_DIR/answers"
	most=$((200 + (${EPOCHREALTIME/./} - start) / 10000))
	served=$(grep -c '^HTTP/1.. 400' "$TEST_DIR/answers")
	echo "served $served of $count"
	assert_range "$served" 200 $most "the number served"
	assert_eq "$(grep -cE '^HTTP/1.. (400|429)' "$TEST_DIR/answers")" $count "the answers"
}

# It is left stopped, or it might use up its CPU time before a slow guest has looked at it.
parser_is_confined()
{
	parser=$(pgrep -P "$(</run/spx/spxd.pid)" -u 65534) && kill -STOP "$parser" || return
	grep -qE '^Max processes +0 +0' "/proc/$parser/limits" || ! kill -CONT "$parser"
}

# This graph keeps libcgraph busy.
test_dot_parser()
{
	local parser

	echo "graph { $(echo a{1..9000}) a [$(echo k{1..9000}=1)] }" >"$TEST_DIR/slow"
	spx fabric add lab import "$TEST_DIR/slow" 2>"$TEST_DIR/errors" &
	wait_for 30 parser_is_confined
	grep -E '^Max open files +0 +0' "/proc/$parser/limits"
	grep -E '^CapEff:\s+0+$' "/proc/$parser/status"
	kill -KILL "$parser"
	! wait $! || fail "the import succeeded"
	assert_contains "$(<"$TEST_DIR/errors")" "libcgraph failed on it"
}

run_tests test_versions test_other_client test_other_module test_memory test_http_rate \
	test_dot_parser
