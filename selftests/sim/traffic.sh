#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Users' own traffic: files of flows, Poisson arrivals, and the tables of results.
source "$(dirname "$0")/lib.sh"

# matrix LINE...: an htsim file for four hosts, with the right count of flows.
matrix()
{
	printf '%s\n' 'Nodes 4' "Connections $(printf '%s\n' "$@" | grep -c -e '->')" "$@" \
		>"$TEST_DIR/flows"
}

# lines LINE...: any other file of flows or sizes.
lines()
{
	printf '%s\n' "$@" >"$TEST_DIR/flows"
}

# run_flows [OPTION]...: runs that file, and prints the report.
run_flows()
{
	sim "$SMALL" "run flows $TEST_DIR/flows csv $TEST_DIR/flows.csv $*"
}

# assert_rows CONDITION: of the table of flows, as an array of objects with "done" added.
assert_rows()
{
	assert_json "$(jq -Rn '[inputs | split(",")] | .[0] as $keys | .[1:] |
		map([$keys, map(tonumber? // .)] | transpose | map({(.[0]): .[1]}) | add |
		    .done = ((.start_us + .fct_us)? // null))' "$TEST_DIR/flows.csv")" \
		"def near(a; b): a - b | fabs < 1e-5; $1"
}

test_times_and_slowdown()
{
	matrix '0->1 start 0 size 100' '0->2 start 20.5 size 100' '2->0 size 1000000 start 50' \
		'1->3 start 100 size 4000000 prio 1' '2->3 start 100 size 4000000'
	assert_json "$(run_flows slowdown-csv "$TEST_DIR/sizes.csv")" '
		[.format, .start_unit, .flows, .finished_flows, .bytes, .offered_bytes] ==
		["htsim", "us", 5, 5, 9000200, 9000200] and
		(.by_size | map([.max_bytes, .flows])) == [[1e3, 2], [1e6, 1], [1e7, 2]]'
	assert_rows 'map(.start_us) == [0, 20.5, 50, 100, 100] and
		(.[:3] | all(.slowdown >= 1 and .slowdown < 1.02)) and
		.[1].fct_us > .[0].fct_us + 2 and
		(.[3:] | all(.slowdown > 1.8 and .slowdown < 2.2))'
	assert_eq "$(cut -d, -f1-4,6 "$TEST_DIR/sizes.csv" | head -2 | xargs)" \
		'job,min_bytes,max_bytes,flows,slowdown_p50 flows,1,1000,2,1.0000'
}

# test_ideal SHAPE...: a lone flow takes its ideal time, on any fabric.
test_ideal()
{
	matrix '0->3 start 0 size 300000'
	assert_json "$(sim "fabric add lab clos $*" 'switch set all latency 50ns' \
		'host set all roce-mtu 1024' "run flows $TEST_DIR/flows")" \
		'.slowdown.max >= 0.999 and .slowdown.max < 1.03'
}

test_triggers()
{
	matrix '0->1 id 1 start 0 size 9000 send_done_trigger 7 recv_done_trigger 8' \
		'0->2 id 2 trigger 7 size 9000 send_done_trigger 9' \
		'1->3 id 3 trigger 8 size 900000 send_done_trigger 9' \
		'2->0 id 4 trigger 9 size 9000 send_done_trigger 5' \
		'3->0 id 5 trigger 9 size 900000 send_done_trigger 5' \
		'1->2 id 6 trigger 5 size 100' '1->0 id 7 trigger 5 size 100 send_done_trigger 5' \
		'trigger id 7 oneshot' 'trigger id 8 oneshot' 'trigger id 9 barrier count 2' \
		'trigger id 5 multishot'
	assert_json "$(run_flows)" '.triggers == 4 and .finished_flows == 7 and .start_unit == null'
	assert_rows 'near(.[1].start_us; .[0].done) and .[2].start_us < .[0].done - 1 and
		near(.[3].start_us; .[2].done + 2) and .[4].start_us == .[3].start_us and
		near(.[5].start_us; .[3].done + 2) and near(.[6].start_us; .[4].done + 2)'
}

test_messages_share_a_connection()
{
	matrix '0->2 id 1 msg 1 start 0 size 1000000' '0->2 id 1 msg start 1 size 100' \
		'1->3 id 2 start 0 size 1000000' '1->3 id 3 start 1 size 100'
	run_flows
	assert_rows '.[1].done >= .[0].done and .[3].done < .[2].done - 10'
}

test_endless_flows()
{
	matrix '1->0 start 0 size 0' '2->0 start 900 size 100'
	assert_refused "1 of its flows are endless; add 'duration T'" "$SMALL" \
		"run flows $TEST_DIR/flows"
	assert_refused "add 'duration T'" "$SMALL" "run flows $TEST_DIR/flows timeout 1ms"
	assert_json "$(run_flows duration 500us)" '.goodput_gbps > 385 and
		[.endless_flows, .unstarted_flows, .failed_flows, .fct_us] == [1, 1, 0, null]'
	assert_rows 'map([.state, .fct_us]) == [["unfinished", ""], ["unstarted", ""]]'
}

test_failures_last_for_the_run()
{
	local out

	matrix '0->3 start 0 size 1000000' 'failure switch_type AGG switch_id 1 link_id 0'
	out=$(sim 'fabric add lab clos pods 2 leaves 1 spines 2 hosts 2 cores 4' \
		"run flows $TEST_DIR/flows" 'stats spine1:swp2-swp3' 'run pair hosts h0,h3 size 1M' \
		'stats spine1:swp2')
	assert_json "$(head -1 <<<"$out")" '[.failed_links, .drops, .finished_flows] == [1, 0, 1]'
	assert_json "$(sed -n 2p <<<"$out")" '.[0].tx_packets == 0 and .[1].tx_packets > 50'
	assert_json "$out" '.[0].tx_packets > 30'
	assert_refused 'flows:4: there is no uplink 0 on spine1' "$SMALL" \
		"run flows $TEST_DIR/flows"
}

test_a_failed_flow_fails_its_waiters()
{
	matrix '0->2 id 1 start 0 size 100 send_done_trigger 1' '1->3 id 2 trigger 1 size 100' \
		'1->0 start 0 size 100' 'trigger id 1 oneshot'
	assert_json "$(sim_failing "$SMALL" 'link set h2 down' \
		"run flows $TEST_DIR/flows csv $TEST_DIR/flows.csv")" '
		.failed_flows == 2 and .stalled == false'
	assert_rows 'map(.state) == ["failed", "unstarted", "finished"]'
}

test_a_stop_hides_no_failure()
{
	lines 1 '0 2 3 50 0.0 0.002'
	sim_failing "$SMALL" 'link set h2 down' "run flows $TEST_DIR/flows csv $TEST_DIR/flows.csv"
	assert_rows 'map(.state) == ["failed"]'
}

test_a_queued_message_has_not_failed()
{
	matrix '0->2 id 1 msg start 0 size 100000000' '0->2 id 1 msg start 1 size 100'
	assert_json "$(sim "$SMALL" 'link set h2 loss 1%' "run flows $TEST_DIR/flows duration 300us")" \
		'.retransmits > 0 and .failed_flows == 0'
}

test_times_count_from_zero()
{
	local run="run flows $TEST_DIR/flows"

	lines 1 '0 2 3 100 5000 2'
	assert_refused "starts at 2s, and 'duration'" "$SMALL" "$run duration 1ms"
	assert_refused "starts at 2s, and 'timeout'" "$SMALL" "$run timeout 2s"
	assert_json "$(run_flows sample 10us)" '.series | map([.t_us, .gbps]) == [[2000010, 4]]'
}

test_tables_overwrite_no_input()
{
	cd "$TEST_DIR"
	lines '5000 100'
	ln flows alias
	assert_refused 'would overwrite flows' "$SMALL" 'run flows flows csv alias'
	assert_refused 'would overwrite flows' "$SMALL" 'run poisson slowdown-csv ./flows cdf flows'
	assert_refused 'a file each' "$SMALL" 'run poisson cdf flows csv new slowdown-csv ./new'
	assert_eq "$(<flows)" '5000 100'
	[[ ! -e new ]] || fail "a refused run left its file"
	lines "$SMALL" 'wait csv alias'
	assert_contains "$(spx sim flows 2>&1)" 'flows:2: the output would overwrite flows'
}

test_interrupt_ends_the_wait_for_a_file()
{
	local pid

	cd "$TEST_DIR"
	mkfifo fifo
	lines "$SMALL" 'run flows fifo'
	timeout 20 spx sim flows 2>errors &
	pid=$!
	exec 3>fifo
	sleep 0.2
	kill -INT $pid
	wait $pid || true
	assert_contains "$(<errors)" 'cannot read fifo: Interrupted'
}

test_no_slowdown_without_a_path()
{
	matrix '0->2 start 0 size 100' '1->0 start 50 size 100'
	sim "$SMALL" 'at 20us link set h2 down' "run flows $TEST_DIR/flows csv $TEST_DIR/flows.csv"
	assert_rows 'map([.state, .slowdown]) == [["finished", ""], ["finished", 1]]'
}

test_start_unit()
{
	matrix '0->1 start 3000000 size 100'
	assert_json "$(run_flows)" '[.start_unit, .first_start_us] == ["ps", 3]'
	assert_json "$(run_flows start-unit us)" '.first_start_us == 3e6 and .finished_flows == 1'
	assert_contains "$(sim_text "$SMALL" "run flows $TEST_DIR/flows")" 'start-unit ps'
	matrix '0->1 start 5000 size 100'
	assert_refused "flows:3: start 5000 can be picoseconds or microseconds; add 'start-unit" \
		"$SMALL" "run flows $TEST_DIR/flows"
	assert_json "$(run_flows start-unit ps)" '.first_start_us == 0.005'
}

test_ns3_formats()
{
	lines 2 '0 2 3 100 5000 2' '1 3 1 100 7000 2.000001' '2 0 3 100 1 3' 'src dst and so on'
	assert_json "$(run_flows)" '[.format, .bytes] == ["hpcc", 12000] and .goodput_gbps > 10'
	assert_rows 'map(.start_us) == [2000000, 2000001]'
	assert_refused "give a longer 'sample'" "$SMALL" "run flows $TEST_DIR/flows sample 1us"
	lines 1 '0 2 3 5000 2.5'
	assert_json "$(run_flows)" '[.format, .bytes] == ["conweave", 5000]'
	lines 2 '0 2 3 50 2.0 9.5' '1 3 3 10000000 2.0 2.0001'
	assert_json "$(run_flows)" '.format == "ns3-rdma" and .failed_flows == 0'
	assert_rows 'map(.state) == ["finished", "stopped"] and .[0].size_bytes == 50000 and
		.[1].delivered_bytes > 4.5e6 and .[1].delivered_bytes < 5e6'
	lines 1 '0 2 3 50 2 10'
	assert_refused "add 'format hpcc' or 'format ns3-rdma'" "$SMALL" "run flows $TEST_DIR/flows"
	assert_json "$(run_flows format ns3-rdma)" '.bytes == 50000'
	lines '2 0 2 3 100' '5000 2 1 3 3 100 7000' '2 and prose'
	assert_json "$(run_flows format hpcc)" '.bytes == 12000'
}

test_hosts_by_id_or_list()
{
	printf '%s\n' '3 1 2' 0 '1 0 100Gbps 1us 0' '2 0 100Gbps 1us 0' >"$TEST_DIR/topology"
	lines 1 '2 1 3 100 5000 0'
	sim "fabric add lab import $TEST_DIR/topology" \
		"run flows $TEST_DIR/flows csv $TEST_DIR/flows.csv"
	assert_rows 'map([.src, .dst]) == [["h1", "h0"]]'
	run_flows hosts h1,h0,h3
	assert_rows 'map([.src, .dst]) == [["h3", "h0"]]'
}

test_files_as_people_save_them()
{
	local clean

	matrix '0->2 id 1 start 1 size 9000 send_done_trigger 1' '1->3 id 2 trigger 1 size 100' \
		'trigger id 1 oneshot'
	clean=$(run_flows)
	{ printf '\xef\xbb\xbf# mine\r\n\r\n'; sed 's/ /\t /g; s/.*/\U&\r\n/' "$TEST_DIR/flows"; } |
		head -c -3 | gzip >"$TEST_DIR/saved"
	mv "$TEST_DIR/saved" "$TEST_DIR/flows"
	assert_eq "$(run_flows)" "$clean"
}

# refused WRITER MESSAGE LINE...
refused()
{
	"$1" "${@:3}"
	assert_refused "$TEST_DIR/flows$2" "$SMALL" "run ${PATTERN:-flows} $TEST_DIR/flows"
}

test_bad_flows()
{
	local flow='0->1 start 0 size 1'

	refused lines ': the file is empty' ''
	refused lines ':2: Connections is 2, but the file has 1 flows' \
		'Nodes 4' 'Connections 2' "$flow"
	refused lines ':2: Nodes and Connections must come before' 'Nodes 4' "$flow"
	refused lines ":1: a file of flows begins with htsim's 'Nodes', or with a count" 'My flows' 1
	refused lines ':2: expected Nodes' 'Nodes 4' 'My flows'
	refused lines ':3: there is no host 8' 'Nodes 9' 'Connections 1' '0->8 start 0 size 1'
	refused matrix ':3: the destination' '0->4 start 0 size 1'
	refused matrix ':3: the flow goes from host 1 to itself' '1->1 start 0 size 1'
	refused matrix ":3: a flow has no word 'colour'" "$flow colour 3"
	refused matrix ':3: the flow has no size' '0->1 start 0'
	refused matrix ":3: a flow needs one of 'start' and 'trigger'" '0->1 size 1'
	refused matrix ":3: start takes a number" '0->1 start -1 size 1'
	refused matrix ':3: 1e+18 s is later than' '0->1 start 1e30 size 1'
	refused matrix ':4: trigger 3 is not defined' "$flow" '0->1 trigger 3 size 1'
	refused matrix ':4: the flow can never start' "$flow send_done_trigger 3" \
		'0->1 trigger 3 size 1 send_done_trigger 3' 'trigger id 3 barrier count 2'
	refused matrix ':4: a trigger is' "$flow" 'trigger id 3 barrier'
	refused matrix ':5: trigger 3 was defined on line 4' "$flow" 'trigger id 3 oneshot' \
		'trigger id 3 oneshot'
	refused matrix ':4: connection 1 joins other hosts on line 3' "$flow id 1 msg" \
		'0->2 start 0 size 1 id 1 msg'
	refused lines ':1: the count is 2, but the file has 1 flows' 2 '0 1 3 100 9 2'
	refused lines ':3: a flow in hpcc format has 6 words, not 5' 2 '0 1 3 100 9 2' '0 1 3 1 2'
	refused lines ':2: fabric lab has no host with the id 4' 1 '0 4 3 100 9 2'
	refused lines ':2: the flow stops before it starts' 1 '0 1 3 70000 2.0 1.0'
}

test_bad_sizes_and_options()
{
	local PATTERN='poisson cdf'

	refused lines ':2: the shares end at 97, not at 1 or 100' '0 0' '10 97' ''
	refused lines ':3: the share falls from 60 to 40' '0 0' '10 60' '20 40'
	refused lines ':2: the size falls from 20 to 10' '20 0' '10 1'
	refused lines ':1: a line has bytes and a share, not 3 words' '6 1 1'
	refused lines ":1: the size takes a number" 'bytes percent' '10 100'
	assert_refused "add 'cdf FILE'" "$SMALL" 'run poisson'
	assert_refused "add 'cdf FILE'" "$SMALL" 'run poisson sizes.txt load 0.5'
	assert_refused 'the file of flows is missing' "$SMALL" 'run flows'
	assert_refused "takes no 'size'" "$SMALL" 'run flows file size 1M'
	assert_refused 'belong to flows and poisson' "$SMALL" "run pair csv $TEST_DIR/new"
	assert_refused 'name the CSV files there' "$SMALL" \
		"run flows f background csv $TEST_DIR/new"
	[[ ! -e $TEST_DIR/new ]] || fail "a refused run left its file"
}

test_limits()
{
	ulimit -v 400000
	refused lines ':2: Connections' 'Nodes 4' 'Connections 4194305'
	refused lines ':1: the count of flows' 99999999999
	refused lines ':1: the count is 4194304, but' 4194304
	lines '100 100'
	assert_refused "more than a run's 4194304" "$SMALL" \
		"run poisson cdf $TEST_DIR/flows duration 1s"
	truncate -s 257M "$TEST_DIR/flows"
	assert_refused 'larger than the limit of 256M' "$SMALL" "run flows $TEST_DIR/flows"
	assert_refused 'larger than the limit of 1M' "$SMALL" "run poisson cdf $TEST_DIR/flows"
}

# Two hosts at 400G and two at 100G offer 40% of that for 5 ms: 250 MB, in 12,500 flows.
# shellcheck disable=SC2016
test_poisson()
{
	local slow='link set h2-h3 speed 100G' run="run poisson cdf $TEST_DIR/flows" out

	lines '0 0' '1000 0' '9000 0.5' '9000 0.75' '113000 1'
	out=$(sim "$SMALL" "$slow" "$run load 0.4 duration 5ms csv $TEST_DIR/flows.csv")
	assert_json "$out" '
		.cdf_mean_bytes == 20000 and (.flows / 12500 - 1 | fabs) < 0.03 and
		(.bytes / 250e6 - 1 | fabs) < 0.05 and .finished_flows == .flows'
	assert_rows 'def share(f): (map(select(f)) | length) / length;
		all(.size_bytes >= 1000 and .src != .dst and .start_us < 5000 and .slowdown >= 1) and
		(share(.size_bytes == 9000) - 0.25 | fabs) < 0.02 and
		(share(.src == "h0") - 0.4 | fabs) < 0.02 and
		(share(.src == "h3") - 0.1 | fabs) < 0.02 and
		([range(1; length) as $i | .[$i].start_us - .[$i - 1].start_us] |
		 share(. > 0.4) - (-1 | exp) | fabs) < 0.02'
	out=$(sim "$SMALL" "$run count 50" "$run count 50" "$run count 50 seed 2" | jq -s .)
	assert_json "$out" '.[0] == .[1] and .[0].digest != .[2].digest and .[0].flows == 50'
}

test_background_reports_to_wait()
{
	lines '5000 100'
	sim "$SMALL" "run poisson cdf $TEST_DIR/flows count 3 name mice background" \
		'run pair size 1M name elephant background' "wait csv $TEST_DIR/flows.csv"
	assert_rows 'map([.job, .flow]) == [["mice", 1], ["mice", 2], ["mice", 3]]'
	assert_eq "$(sim "$SMALL" "run poisson cdf $TEST_DIR/flows count 3 csv -" | wc -l)" 4
}

run_tests test_times_and_slowdown \
	'test_ideal leaves 2 spines 2 hosts 2 speed 25G' \
	'test_ideal leaves 1 spines 1 hosts 2 pods 2 cores 1 planes 2' \
	'test_ideal leaves 1 spines 1 hosts 2 sites 2 site-length 80km' \
	'test_ideal leaves 2 spines 1 hosts 2 uplink-speed 100G' \
	test_triggers test_messages_share_a_connection test_endless_flows \
	test_failures_last_for_the_run test_a_failed_flow_fails_its_waiters test_start_unit \
	test_no_slowdown_without_a_path test_a_stop_hides_no_failure \
	test_a_queued_message_has_not_failed test_times_count_from_zero \
	test_tables_overwrite_no_input test_interrupt_ends_the_wait_for_a_file \
	test_ns3_formats test_hosts_by_id_or_list test_files_as_people_save_them test_bad_flows \
	test_bad_sizes_and_options test_limits test_poisson test_background_reports_to_wait
