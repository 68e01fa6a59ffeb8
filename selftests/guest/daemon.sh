#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# spxd: its nodes, its clients, its errors, and what it leaves behind.
#
# "lab" is    h0 - leaf0 = spine0, spine1 = leaf1 - h1
#
# The tests share it, in their order, until test_fabric_del.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

readonly MODULES=(spx_nic spx_switch spx_core)
readonly H1=198.18.0.3 H1_GID=0000:0000:0000:0000:0000:ffff:c612:0003

# refuses MESSAGE CMD ARG...: in one line, and with no change to the machine.
refuses()
{
	local message=$1 before errors

	shift
	before=$(footprint)
	if errors=$("$@" 2>&1); then
		fail "'$*' succeeded"
	fi
	assert_contains "$errors" "$message"
	[[ $errors != *$'\n'* ]] || fail "more than one line: $errors"
	assert_eq "$(footprint)" "$before" "the machine"
}

pings()
{
	spx exec "$1" ping -qn -c 1 -W 10 "$2"
}

packets_sent()
{
	spx -j -f lab stats "$@" | jq 'map(.tx_packets) | add'
}

has_sent()
{
	(($(packets_sent "$1") > $2))
}

# paths NODE COUNT: its route to h1 has that many next hops.
paths()
{
	[[ $(ip -n "lab-$1" route get fibmatch $H1 | grep -c via) == "$2" ]]
}

test_nodes()
{
	local port='/sys/class/infiniband/*/ports/1' hops status=0

	assert_eq "$(packets_sent)" 0 "frames on a new fabric"
	assert_contains "$(ip -n lab-h0 link show eth0)" "mtu 9000"
	assert_eq "$(spx exec --shell h1 "hostname; ls /sys/class/infiniband;" \
		"cat $port/gids/3 $port/gid_attrs/types/3" | tr '\n' ' ')" \
		"h1 $(spx -j host show h1 | jq -r '.[0].rdma') $H1_GID RoCE v2 " "h1"

	pings h0 h1
	assert_eq "$(packets_sent)" 8 "frames for a ping over four cables"
	ip netns exec lab-h1 getent hosts h0 localhost

	hops=$(spx exec h0 traceroute -n -N 1 -q 4 -w 10 h1 | tail -n +2)
	assert_eq "$(wc -l <<<"$hops")" 4 "hops"
	[[ $hops != *'*'* ]] || fail "a probe got no answer: $hops"

	spx exec h0 sh -c 'exit 42' || status=$?
	assert_eq "$status" 42 "the exit status"
}

test_port_down_and_up()
{
	ip -n lab-leaf0 -b - <<<$'route add blackhole 192.0.2.0/24\nlink set swp2 down'
	wait_for 20 paths leaf0 1
	ip -n lab-leaf0 link set swp2 up
	wait_for 20 paths leaf0 2
	assert_contains "$(ip -n lab-leaf0 neigh show dev swp2)" PERMANENT
	assert_contains "$(ip -n lab-leaf0 route)" "blackhole 192.0.2.0/24"

	ip -n lab-h0 -b - <<<$'link set eth0 down\nlink set eth0 up'
	wait_for 20 pings h0 h1
}

test_links_deleted_and_added()
{
	spx link del spine0
	paths leaf0 1
	spx link add leaf1:swp2 spine0:swp1
	spx link add leaf0:swp2 spine0:swp2
	paths leaf0 2
	spx link set leaf0:swp3 down
	pings h0 h1
	spx link set leaf0:swp3 up
}

test_bad_commands()
{
	defer ip netns del other-h1
	ip netns add other-h1
	refuses "ip netns del other-h1" spx fabric add other clos leaves 1 spines 0 hosts 2
	refuses "standard input:3" spx -b - <<<$'fabric add other\nhost add a\nlink set b down'
	refuses "h9" spx exec h9 true
	refuses "no-such-program" spx exec h0 no-such-program
	refuses "already running" spxd
	assert_eq "$(stat -c '%a %U' /run/spx/spxd.sock)" "600 root" "the socket's access"
}

# start_long_run: returns once it is under way, with its client in $client.
start_long_run()
{
	local sent

	sent=$(packets_sent h0)
	# A shell starts its background jobs with SIGINT ignored.
	env --default-signal=INT spx -j run pair duration 100s >"$TEST_DIR/report" &
	client=$!
	wait_for 30 has_sent h0 $((sent + 100))
}

short_run()
{
	spx -j run pair size 64K
}

short_run_gives()
{
	[[ $(short_run) == "$1" ]]
}

test_clients_at_once()
{
	local client report

	report=$(short_run)
	start_long_run
	pings h0 h1
	kill -INT "$client"
	wait "$client" || true
	assert_range "$(jq .packets "$TEST_DIR/report")" 1 1e12 "packets before Ctrl-C"

	start_long_run
	kill -KILL "$client"
	wait_for 20 short_run_gives "$report"
}

test_daemon_killed()
{
	local before saved client report

	before=$(footprint)
	saved=$(spx fabric save)
	report=$(short_run)

	start_long_run
	# The file goes on until spxd has gone.
	spx -b - <<<$'fabric add half\nhost add a\nexec a flock /run/spx/spxd.pid true' &
	wait_for 30 test -e /run/netns/half-a
	stop_daemon KILL
	wait "$client" && fail "the run did not notice"
	wait $! && fail "the file did not notice"
	assert_fails "spxd" spx fabric show
	assert_fails "initial network namespace" spx -f lab exec h0 spxd
	spx -f lab exec h0 ping -qn -c 1 -W 10 h1
	ip -n lab-leaf0 -b - <<<$'link set swp2 down\nlink set swp2 up'

	start_daemon
	assert_eq "$(footprint)" "$before" "the machine"
	wait_for 20 paths leaf0 2
	assert_eq "$(spx fabric save)" "$saved" "the fabric"
	wait_for 20 short_run_gives "$report"

	stop_daemon TERM
}

test_name_deleted()
{
	ip -b - <<<$'netns del lab-leaf0\nnetns del lab-h0\nnetns add lab-h0'
	spx link set leaf0:swp2 down
	spx -f lab exec h0 ping -qn -c 1 -W 10 h1
}

has_socket()
{
	[[ $(ss -N lab-h1 -Htn state "$1") ]]
}

# It ends a connection that would wait for ever, and spares a namespace that took a node's name.
test_fabric_del()
{
	local client status=0

	spx exec h1 iperf3 -s >/dev/null &
	wait_for 30 has_socket listening
	timeout $((60 * SLOWDOWN)) spx exec h0 bash -c 'read -r </dev/tcp/h1/5201' &
	client=$!
	wait_for 30 has_socket established

	spx fabric del lab
	wait $client || status=$?
	assert_eq "$status" 1 "the client's exit status"
	ip netns del lab-h0
	assert_eq "$(footprint)" "$pristine" "the machine"
}

test_missing_modules()
{
	defer modprobe -a "${MODULES[@]}"
	defer rm /run/modprobe.d/missing.conf
	printf 'blacklist %s\n' "${MODULES[@]}" >/run/modprobe.d/missing.conf

	rmmod spx_nic
	refuses "modprobe spx_nic" spx fabric add lab clos leaves 1 spines 0 hosts 2
	rmmod spx_switch spx_core
	refuses "modprobe" spx fabric add lab clos leaves 1 spines 0 hosts 2
}

# Linux changes the mode only when the last other namespace has been freed.
set_rdma_mode()
{
	wait_for 30 rdma system set netns "$1"
}

test_rdma_mode()
{
	defer set_rdma_mode exclusive
	set_rdma_mode shared
	defer ip netns del foreign
	ip netns add foreign
	refuses "netns_mode=0" spx fabric add lab

	ip netns del foreign
	defer spx fabric del lab
	wait_for 30 spx fabric add lab
	assert_contains "$(rdma system)" exclusive
	assert_contains "$(</run/spx/spxd.log)" "made RDMA namespaces exclusive"
}

pristine=$(footprint)
spx fabric add lab clos leaves 2 spines 2 hosts 1 || exit
run_tests test_nodes test_port_down_and_up test_links_deleted_and_added test_bad_commands \
	test_clients_at_once test_daemon_killed test_name_deleted test_fabric_del \
	test_missing_modules test_rdma_mode
