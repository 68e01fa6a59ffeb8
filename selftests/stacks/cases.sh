#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Cases that have troubled the users of other NICs, and are too slow for guest/rdma.sh.

source "$(dirname "$0")/lib.sh"

address6()
{
	ip -n "$FABRIC-$1" -j -6 address show eth0 scope global |
		jq -r '[.[0].addr_info[].local | values][0]'
}

# test_rping_at ADDRESS-FUNCTION
test_rping_at()
{
	local server_address

	server_address=$("$1" h0)
	serve rping -s -V -C 100 -S 4096 -a "$server_address"
	over_rdma $((2 * 100 * 4096)) on h1 rping -c -V -C 100 -S 4096 -a "$server_address" \
		2>"$TEST_DIR/client"
	wait "$server"
	assert_clean_rping
}

gids()
{
	on h1 ibv_devinfo -v | grep 'GID\['
}

test_gids_survive_flap()
{
	local before

	before=$(gids)
	assert_contains "$before" "$(address6 h1), RoCE v2"
	fab link set h1:p0 down
	fab link set h1:p0 up
	assert_eq "$(gids)" "$before" "the GID table"
	test_rping_at address6
}

# capture_writes FRAMES OPTION...: the first frames of ib_write_bw, for write_fields.
capture_writes()
{
	local capture

	rm -f "$TEST_DIR/pcap"
	spx -f $FABRIC capture leaf0:swp1 "$TEST_DIR/pcap" count "$1" &
	capture=$!
	wait_for 30 test -s "$TEST_DIR/pcap"
	quiet_pair ib_write_bw "${@:2}"
	wait $capture
}

# write_fields FIELD...: of the packets with opcode 7, the middle of an RDMA write.
write_fields()
{
	tshark -r "$TEST_DIR/pcap" -Y 'infiniband.bth.opcode == 7' -T fields "${@/#/-e}"
}

# goodput [OPTION]: in Gb/s of fabric time, within one message, so the machine's speed plays no part.
goodput()
{
	capture_writes 1000 -s $((8 * MB)) -n 5 "$@" >&2
	# The UDP and base transport headers and the ICRC take 24 bytes.
	write_fields frame.time_relative udp.length | awk '
		NR == 1 { start = $1 }
		NR > 1 { bytes += $2 - 24; end = $1 }
		END { printf "%.0f\n", 8 * bytes / (end - start) / 1e9 }'
}

# Elsewhere, rdma_cm's own choice of MTU or traffic class has made the two differ.
test_rdma_cm_is_as_fast()
{
	local plain managed

	plain=$(goodput)
	managed=$(goodput -R)
	echo "$plain Gb/s without -R, $managed with it"
	assert_range "$plain" 350 400 "the goodput"
	assert_range "$managed" $((plain * 98 / 100)) $((plain * 102 / 100)) "the goodput with -R"
}

# test_tos TOS DSCP
test_tos()
{
	capture_writes 300 -R -T "$1" -n 50
	assert_eq "$(write_fields ip.dsfield.dscp | sort -u)" "$2" "the DSCP"
}

test_srq_server_frees_its_qps()
{
	local before clients=$((100 / SLOWDOWN))

	serve "$PROGRAMS/srq_churn" "$(address h0)"
	before=$(on h0 rdma resource show qp)
	on h1 "$PROGRAMS/srq_churn" "$(address h0)" $clients
	wait_for 30 grep -qx $clients "$TEST_DIR/server"
	assert_eq "$(on h0 rdma resource show qp)" "$before" "the list of QPs"
	pkill -P "$server"
}

resends()
{
	on h0 rdma -j statistic show | jq '.[0].roce_adp_retrans'
}

test_long_rping_with_loss()
{
	local before pings=$((10000 / SLOWDOWN))

	before=$(resends)
	defer fab link set h0:p0 loss 0
	fab link set h0:p0 loss 1%
	rping_pair -C $pings -v >"$TEST_DIR/pings"
	: >"$TEST_DIR/server"
	assert_eq "$(grep -c '^ping data' "$TEST_DIR/pings")" $pings "the number of pings"
	assert_range $(($(resends) - before)) $((pings / 100)) $pings "h0's resends"
}

share_fabric ipv6
run_tests "test_rping_at "{address,address6} test_gids_survive_flap \
	test_rdma_cm_is_as_fast "test_tos "{"106 26","162 40"} \
	test_srq_server_frees_its_qps test_long_rping_with_loss
