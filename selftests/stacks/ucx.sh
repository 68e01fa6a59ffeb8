#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# UCX: its transports one by one (UCT), and the protocols above them (UCP).

source "$(dirname "$0")/lib.sh"

export SERVER_PORT=13337

test_info()
{
	local transport

	on h1 ucx_info -d >"$TEST_DIR/info" 2>&1
	for transport in rc_verbs ud_verbs; do
		assert_contains "$(grep -A 1 "Transport: $transport" "$TEST_DIR/info")" \
			"Device: $(rdma_device h1):1"
	done
	! grep -E 'UCX +(WARN|ERROR)|< failed' "$TEST_DIR/info" || fail "UCX complained"
}

# batch [TRANSPORT]: standard input has ucx_perftest's options for one test on each line,
# the size last.  Only UCT tests name a transport and a device.
batch()
{
	local host payload

	cat >"$TEST_DIR/tests"
	payload=$(awk '{ sum += $NF } END { print sum * 50 }' "$TEST_DIR/tests")
	# The server takes the client's options, even its device.  Only a batch file overrides them.
	for host in h0 h1; do
		sed "s/^/test ${1:+-x $1 -d $(rdma_device $host):1} /" "$TEST_DIR/tests" \
			>"$TEST_DIR/$host"
	done
	serve ucx_perftest -b "$TEST_DIR/h0"
	over_rdma "$payload" client -b "$TEST_DIR/h1"
	assert_eq "$(grep -cE '^ *test +50 ' "$TEST_DIR/client")" "$(wc -l <"$TEST_DIR/tests")" \
		"the number of results"
}

client()
{
	on h1 ucx_perftest h0 -n 50 -w 5 -f "$@" 2>&1 | tee "$TEST_DIR/client"
	wait "$server"
	quiet "$TEST_DIR"/{client,server}
}

test_uct_rc()
{
	batch rc_verbs <<-EOT
	-t am_lat -D short -s 32
	-t am_bw -D bcopy -s 4096
	-t am_bw -D zcopy -s 8192
	-t put_lat -D short -s 32
	-t put_bw -D zcopy -s 65536
	-t get -D zcopy -s 65536
	-t fadd -s 8
	-t cswap -s 8
	EOT
}

test_uct_ud()
{
	batch ud_verbs <<-EOT
	-t am_lat -D short -s 32
	-t am_bw -D bcopy -s 2048
	-t am_bw -D zcopy -s 2048
	EOT
}

# test_ucp TRANSPORTS: rc_v is rc_verbs, with ud_verbs only to connect.
test_ucp()
{
	export UCX_TLS=$1
	batch <<-EOT
	-t tag_lat -s 1024
	-t tag_bw -s $MB
	-t ucp_put_bw -s 65536
	-t ucp_get -s 65536
	EOT
}

# Each host has a network namespace, but UCX finds that they share their memory.
test_ucp_without_shared_memory()
{
	export UCX_TLS=^sm
	batch <<<"-t tag_bw -s $MB"
}

share_fabric
run_tests test_info test_uct_rc test_uct_ud "test_ucp "{rc_v,ud_verbs} \
	test_ucp_without_shared_memory
