#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Imports through spxd, which reads no file itself.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# Two GPUs with NVLink and two NICs, and a host on the spine
test_same_as_simulated()
{
	cd "$TEST_DIR"
	printf '%s\r\n' '6 2 1 2 6 A100' '0 2 4' {1,3}' 0 2400Gbps 25ns 0' {1,3}' 2 100Gbps 1us 0' \
		'2 4 400Gbps 1us 0' '5 4 25Gbps 1us 0' | gzip >topology.gz
	printf '%s\n' 'fabric add lab import topology.gz' 'run alltoall size 256K' \
		'fabric export' >file
	defer spx fabric del lab
	diff <(spx -j sim file 2>&1) <(spx -j -b file 2>&1)
	spx exec h0 ping -c 1 -W $((10 * SLOWDOWN)) h2

	spx fabric export >lab.dot
	spx fabric del lab
	spx fabric add lab import - <lab.dot
	diff lab.dot <(spx fabric export)
	assert_eq "$(spx -j host show | jq -c 'map(.id)')" "[1,3,5]" "the ids"
}

test_slow_file_holds_up_nobody()
{
	local importer

	cd "$TEST_DIR"
	mkfifo pipe
	spx fabric add lab import pipe 2>errors &
	importer=$!
	exec 3>pipe
	timeout $((20 * SLOWDOWN)) spx fabric add lab
	defer spx fabric del lab
	echo 'topology: {nodes: {leaf: }}' >&3
	exec 3>&-
	! wait $importer || fail "two fabrics have one name"
	assert_contains "$(<errors)" "fabric lab exists"

	assert_fails "cannot read missing: No such file" spx fabric add other import missing
	assert_fails "standard input:1: syntax error" spx fabric add other import - <<<'graph { ] }'
}

run_tests test_same_as_simulated test_slow_file_holds_up_nobody
