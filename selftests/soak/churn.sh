#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# spxd is killed at seeded moments of its commands, and started again.  All the
# while, rping checks its traffic from h1 to h0, and must not notice.
#
# "lab" is    h0, h2 - leaf0 - spine0 - leaf1 - h1, h3

# shellcheck source=daemon_lib.sh
source "$(dirname "$0")/daemon_lib.sh"
# shellcheck source=../guest/routing_lib.sh
source "$TOP/selftests/guest/routing_lib.sh"

SIDE=(fabric add side clos leaves 1 spines 0 hosts 1)
TENANT=(tenant add red hosts "h2,h3" addresses 10.9.0.0/30)

# Sets $took, in microseconds.
measure()
{
	local start=${EPOCHREALTIME/./}

	fab "$@"
	took=$((${EPOCHREALTIME/./} - start))
}

# interrupt MICROSECONDS ARG...: kills spxd within that time of the command's start.
interrupt()
{
	local client

	draw "$1"
	spx -f $FABRIC "${@:2}" &
	client=$!
	pause_us "$drawn"
	stop_daemon KILL
	wait $client || interrupted=$((interrupted + 1))
	start_daemon
}

# What Linux has in the nodes that a tenant changes
describe()
{
	local node

	for node in leaf0 leaf1 h2; do
		ip -n lab-$node -4 -o -batch - <<<$'route show table all\nneighbour show nud permanent'
	done | sort
	ip -n lab-leaf1 -br link | awk '{ print $1, $2 }' | sort
	tc -n lab-leaf1 qdisc show ingress
}

is_described_by()
{
	describe >"$TEST_DIR/now"
	cmp -s "$TEST_DIR/now" "$TEST_DIR/$1"
}

# The new spxd needs a moment.
assert_state()
{
	(wait_for 20 is_described_by "$1") || diff "$TEST_DIR/$1" "$TEST_DIR/now"
}

# begin ROUNDS
begin()
{
	RANDOM=$SPX_SEED
	rounds=$(soak_share "$1")
	interrupted=0
}

report()
{
	figure "$rounds kills of spxd around $1, of which $interrupted cut it short"
}

test_fabric_add_and_del()
{
	local before adding

	begin 6
	before=$(footprint)
	measure "${SIDE[@]}"
	adding=$took
	measure fabric del side
	for ((i = 0; i < rounds; i++)); do
		interrupt "$adding" "${SIDE[@]}"
		[[ -d /run/spx/fabrics/side ]] || assert_eq "$(footprint)" "$before" "the machine"
		[[ -d /run/spx/fabrics/side ]] || fab "${SIDE[@]}"

		interrupt "$took" fabric del side
		[[ ! -d /run/spx/fabrics/side ]] || fab -b - <<<$'-f side exec h0 true\nfabric del side'
		assert_eq "$(footprint)" "$before" "the machine"
	done
	rounds=$((2 * rounds))
	report "fabric add and del"
}

test_tenant_add_and_del()
{
	local state=without adding

	begin 10
	describe >"$TEST_DIR/without"
	measure "${TENANT[@]}"
	adding=$took
	describe >"$TEST_DIR/with"
	measure tenant del red
	for ((i = 0; i < rounds; i++)); do
		if [[ $state == with ]]; then
			interrupt "$took" tenant del red
		else
			interrupt "$adding" "${TENANT[@]}"
		fi
		state=without
		[[ -z $(fab tenant show) ]] || state=with
		assert_state $state
		pings h2 h3
	done
	[[ $state == without ]] || fab tenant del red
	report "tenant add and del"
}

# A host is there whole, or can be added again.
test_host_add()
{
	begin 5
	measure host add extra window 77
	for ((i = 0; i < rounds; i++)); do
		interrupt "$took" host add extra$i window 77
		[[ -e /run/netns/lab-extra$i ]] || fab host add extra$i window 77
		assert_eq "$(fab -j host show extra$i | jq -c '.[0] | [.window, .address != "0.0.0.0"]')" \
			"[77,true]" "the host"
	done
	report "host add"
}

has_sent()
{
	(($(counter "$1" tx_packets) > $2))
}

# A run holds the fabric's clock.
test_hold()
{
	local client sent

	begin 5
	for ((i = 0; i < rounds; i++)); do
		sent=$(counter h2 tx_packets)
		spx -f $FABRIC run pair hosts h2,h3 duration 100s &
		client=$!
		wait_for 30 has_sent h2 $((sent + 100))
		stop_daemon KILL
		wait $client || interrupted=$((interrupted + 1))
		start_daemon
		wait_for 30 has_sent h1 "$(counter h1 tx_packets)"
	done
	report "a run's hold"
}

test_netns_del()
{
	ip -batch - <<<$'netns del lab-h0\nnetns del lab-leaf0\nnetns del lab-spine0'
	stop_daemon KILL
	start_daemon
	fab fabric reroute
	pings h0 h3
}

is_stuck()
{
	grep -qs pipe_write /proc/"$(</run/spx/spxd.pid)"/task/*/wchan
}

test_stop_with_an_unread_pipe()
{
	local unread

	exec {unread}< <(exec spx -f $FABRIC capture h1:p0 -)
	wait_for 60 is_stuck
	stop_daemon TERM
	exec {unread}<&-
}

test_traffic_never_noticed()
{
	wait_for 30 has_sent h1 "$(counter h1 tx_packets)"
	kill -0 "$rping_server" "$rping_client"
	assert_eq "$(<"$rping_log")" "" "what rping said"
	figure "rping checked $(($(counter h1 tx_bytes) / 2 >> 20)) MB across those kills"
}

test_nothing_is_left()
{
	kill -KILL "$rping_server" "$rping_client"
	fab fabric del
	assert_eq "$(footprint)" "$pristine" "the machine"
}

# Not through `spx exec`, so that the id is rping's own.  It must leave the others their CPU.
start_rping()
{
	ip netns exec "lab-$1" nice -n 19 rping -V -S 4000 "${@:2}" &>>"$rping_log" &
	disown
}

rping_log=/run/spx-rping.log
pristine=$(footprint)
spx fabric add lab clos leaves 2 spines 1 hosts 2 rails 2 || exit
start_rping h0 -s
rping_server=$!
await_server $rping_server lab-h0
start_rping h1 -c -a h0
rping_client=$!
tests=(test_fabric_add_and_del test_tenant_add_and_del test_host_add test_hold
       test_stop_with_an_unread_pipe test_netns_del)
run_tests "${@:-${tests[@]}}" test_traffic_never_noticed test_nothing_is_left
