#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# libfabric's verbs provider, and the reliable datagrams that ofi_rxm builds on it.

source "$(dirname "$0")/lib.sh"

export SERVER_PORT=47592

test_info()
{
	on h1 fi_info -p verbs -t FI_EP_MSG -v >"$TEST_DIR/info"
	assert_contains "$(<"$TEST_DIR/info")" "name: $(rdma_device h1)"
	assert_range "$(awk '/inject_size/ { print $2 }' "$TEST_DIR/info" | sort -n | head -n 1)" \
		256 $MB "the inject size"
}

# test_pingpong PROVIDER ENDPOINT SIZE [OPTION...]: -c checks the data.
test_pingpong()
{
	over_rdma $((2 * 20 * $3)) quiet_pair fi_pingpong -p "$1" -e "$2" -S "$3" -I 20 -c "${@:4}"
	assert_contains "$(<"$TEST_DIR/client")" "=20"
}

# Datagrams take GID 0 unless told otherwise, and that one is link-local.
test_datagrams()
{
	export FI_VERBS_GID_IDX=3
	test_pingpong verbs dgram 1024
}

share_fabric
run_tests test_info "test_pingpong verbs msg "{200,$MB} test_datagrams \
	"test_pingpong 'verbs;ofi_rxm' rdm "{200,65536,"$MB -m tagged"}
