#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The metrics' text, and the data in a report.  Prometheus and a browser meet them in monitoring/.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

LOSSY=("$SMALL" 'link set leaf0:swp3 loss 1%' 'run incast size 8M')

metrics()
{
	sim_text "$@" metrics | grep -E '^(# HELP|# TYPE|spx_)'
}

metric_names()
{
	metrics | awk '$2 == "TYPE" { print $3 }' | sort
}

# report LINE...: prints the results, and leaves the page in $TEST_DIR/page.html.
report()
{
	printf '%s\n' "$@" | timeout 60 spx -j sim - --report "$TEST_DIR/page.html"
}

report_data()
{
	sed -n 's|^<script id="report" type="application/json">\(.*\)</script>$|\1|p' \
		"$TEST_DIR/page.html"
}

# Two fabrics, because a metric's samples must stay together.
test_exposition()
{
	local label='[a-z_]+="[^"\\]*"'

	metrics "${LOSSY[@]}" 'fabric add other clos leaves 2 spines 1 hosts 1 planes 2' \
		>"$TEST_DIR/text"
	grep -v '^# ' "$TEST_DIR/text" >"$TEST_DIR/samples"
	! grep -vE "^spx_[a-z_]+\{$label(,$label)*\} (0|[1-9][0-9]*)(\.[0-9]*[1-9])?$" \
		"$TEST_DIR/samples" || fail "these samples are malformed"
	assert_eq "$(cut -d ' ' -f 1 "$TEST_DIR/samples" | sort | uniq -d)" "" "what is there twice"
	assert_eq "$(awk -F '[ {]' '
		$2 == "TYPE" { if (name && !count) print name; name = $3; count = 0 }
		/^spx/ && $1 !~ "^" name "(_bucket|_sum|_count)?$" { print }
		/^spx/ { count++ }' "$TEST_DIR/text")" "" "what is out of place or has no sample"
	grep -qx 'spx_port_speed_bytes{fabric="other",node="h1",port="p1"} 50000000000' \
		"$TEST_DIR/samples"
}

test_metrics_agree_with_stats()
{
	local stats pair name

	stats=$(sim "${LOSSY[@]}" stats | tail -n 1)
	assert_json "$stats" 'map(.drops) | add > 0'
	metrics "${LOSSY[@]}" >"$TEST_DIR/text"
	for pair in transmit_bytes:tx_bytes receive_packets:rx_packets drops:drops \
		    ecn_marks:ecn_marks transmit_pauses:tx_pauses receive_pauses:rx_pauses; do
		name=spx_port_${pair%:*}_total
		assert_eq "$(grep "^$name{" "$TEST_DIR/text")" "$(jq -r --arg name "$name" \
			'.[] | "\($name){fabric=\"lab\",node=\"\(.node)\",port=\"\(.port)\"} \(.'"${pair#*:})\"" \
			<<<"$stats")" "$name"
	done
	assert_eq "$(awk '/^spx_port_reason_drops_total/ { sum += $2 } END { print sum }' \
		"$TEST_DIR/text")" "$(jq 'map(.drops) | add' <<<"$stats")" "the drops of all reasons"
}

# The port towards the receiver has the incast's queue.
test_histograms()
{
	local labels='{fabric="lab",node="leaf0",port="swp1"' count

	metrics "$SMALL" 'run incast size 8M' | grep -F "$labels" >"$TEST_DIR/text"
	value() { awk -v series="spx_port_$1$labels$2}" '$1 == series { print $2 }' "$TEST_DIR/text"; }

	count=$(value queue_latency_seconds_count '')
	assert_range "$count" 6144 "$(value transmit_packets_total '')" "the packets counted"
	assert_eq "$(value queue_latency_seconds_bucket ',le="+Inf"')" "$count" "the last bucket"
	assert_range "$(value queue_latency_seconds_bucket ',le="0.000000125"')" 0 $((count / 2))
	grep queue_depth_bytes_bucket "$TEST_DIR/text" | cut -d ' ' -f 2 | sort -nc
	# A packet waits for as long as the queue takes to send.
	assert_range "$(jq -n "$(value queue_depth_bytes_sum '') / $(value speed_bytes '') /
		$(value queue_latency_seconds_sum '')")" 0.85 1.15 "depth over speed and latency"
}

test_dashboard_uses_real_metrics()
{
	assert_eq "$(grep -oh 'spx_[a-z_]*' "$TOP"/tools/monitoring/* | sed 's/_bucket$//' | sort -u |
		comm -23 - <(metric_names))" "" "what the dashboard and the alerts make up"
}

test_report()
{
	local results data

	results=$(report "${LOSSY[@]}" stats)
	assert_eq "$results" "$(sim "${LOSSY[@]}" stats)" "the output with a report"
	data=$(report_data | jq -c '.fabrics[0]')
	assert_eq "$(jq -c '.frames[-1] | [.tx_bytes, .drops]' <<<"$data")" \
		"$(tail -n 1 <<<"$results" | jq -c '[map(.tx_bytes), map(.drops)]')" "the last frame"
	assert_json "$data" '.frames | length > 64 and length <= 129 and .[0].t_us == 0'
	assert_json "$data" '.frames | map(.t_us) | . == unique'
	# shellcheck disable=SC2016 # a variable of jq
	assert_json "$data" '.ports as $all | [.ports[] | $all[.peer].peer] == [range(16)]'
	assert_json "$data" ".runs | length == 1 and .[0].name == \"incast\" and
		(.[0].end_us / $(head -n 1 <<<"$results" | jq .time_us) | . > 0.99 and . < 1.05)"
	assert_json "$data" '.events[0] | .type == "drop" and (has("headers") | not)'
	assert_json "$data" '.findings[0].node | IN("leaf0", "spine0")'
	assert_json "$data" '.details["leaf0:swp1"].classes | any(.class == 3 and .max_queue_bytes > 0)'
	assert_eq "$(grep -oE 'https?://[^"'\'' ]+' "$TEST_DIR/page.html")" \
		http://www.w3.org/2000/svg "the addresses in the page"
}

# Deleted fabrics stay in it, and so does one that grows between runs or has none.
test_report_of_several_fabrics()
{
	report "$SMALL" 'run pair size 1M' 'fabric del' "$SMALL spare-ports 1" 'run pair size 1M name a' \
		'host add late' 'link add late:p0 leaf1:swp5' 'run pair hosts late,h0 size 1M name b' \
		'fabric add idle' >/dev/null
	assert_json "$(report_data)" '.fabrics | map([.name, (.ports | length), (.runs | map(.name))]) ==
		[["lab", 16, ["pair"]], ["idle", 0, []], ["lab", 18, ["a", "b"]]]'
	assert_json "$(report_data)" '.fabrics[2] | .runs[0].end_us == .runs[1].start_us and
		(.frames | .[0].speed[-1] == 0 and .[-1].tx_bytes[-1] > 1048576)'
}

test_report_path_is_checked_first()
{
	local output

	output=$(printf '%s\n' "$SMALL" 'run pair' | spx sim - --report "$TEST_DIR/no/page.html" 2>&1) &&
		fail "it succeeded"
	assert_eq "$output" "spx: cannot write $TEST_DIR/no/page.html: No such file or directory"
	assert_fails "the report's file" spx sim - --report
	assert_fails "cannot write /dev/full" spx sim - --report /dev/full
}

test_error_writes_no_report()
{
	assert_fails "unknown command" report "$SMALL" nonsense
	[[ ! -e $TEST_DIR/page.html ]] || fail "an empty page is left"
	echo old >"$TEST_DIR/page.html"
	assert_fails "unknown command" report "$SMALL" nonsense
	assert_eq "$(<"$TEST_DIR/page.html")" old "the earlier page"
}

test_interrupted_report()
{
	printf '%s\n' "$SMALL" 'run permutation duration 100s' >"$TEST_DIR/file"
	timeout -s INT 1 spx sim "$TEST_DIR/file" --report "$TEST_DIR/page.html" >/dev/null || true
	assert_json "$(report_data)" '.fabrics[0] | .runs[0].end_us > 0 and .frames[-1].tx_bytes[0] > 0'
}

test_top_needs_a_live_fabric()
{
	assert_refused "use --report" "$SMALL" top
	! ldd "$(command -v spx)" | grep -E 'curses|tinfo|microhttpd' || fail "these slow spx's start"
}

run_tests test_exposition test_metrics_agree_with_stats test_histograms \
	test_dashboard_uses_real_metrics test_report test_report_of_several_fabrics \
	test_report_path_is_checked_first test_error_writes_no_report test_interrupted_report \
	test_top_needs_a_live_fabric
