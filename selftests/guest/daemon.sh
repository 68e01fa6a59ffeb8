#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# spxd: its nodes, its clients, its errors, and what it leaves behind.
#
# "lab" is    h0 - leaf0 = spine0, spine1 = leaf1 - h1

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

readonly MODULES=(spx_nic spx_switch spx_core)

add_lab()
{
	defer spx fabric del lab
	spx fabric add lab clos leaves 2 spines 2 hosts 1
}

# Everything that a fabric adds to the machine.
footprint()
{
	shopt -s nullglob
	echo /run/netns/* /etc/netns/* /run/spx/fabrics/* /sys/bus/spx/devices/* \
		/sys/class/net/* /sys/class/infiniband/* /dev/infiniband/uverbs*
	grep -E 'nsfs|/run/spx' /proc/mounts || true
}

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
	spx -j stats "$@" | jq 'map(.tx_packets) | add'
}

has_sent()
{
	(($(packets_sent "$1") > $2))
}

# paths NODE COUNT: its route to h1 has that many next hops.
paths()
{
	local address

	address=$(awk '$2 == "h1" { print $1; exit }' /etc/netns/lab-h0/hosts)
	[[ $(ip -n "lab-$1" route get fibmatch "$address" | grep -c via) == "$2" ]]
}

# stop_daemon SIGNAL
stop_daemon()
{
	defer start_daemon
	kill "-$1" "$(</run/spx/spxd.pid)"
	flock -w $((30 * SLOWDOWN)) /run/spx/spxd.pid true
}

start_daemon()
{
	flock -n /run/spx/spxd.pid true || return 0
	rm -f /run/spx/spxd.sock
	setsid -f spxd </dev/null >>/run/spx/spxd.log 2>&1
	wait_for 30 test -S /run/spx/spxd.sock
}

test_nodes()
{
	local port hops status=0

	add_lab
	assert_eq "$(packets_sent)" 0 "frames on a new fabric"
	assert_contains "$(ip -n lab-h0 link show eth0)" "mtu 9000"
	assert_contains "$(ip -n lab-spine0 link show lo)" "UP"
	assert_eq "$(ip netns exec lab-h1 ls /sys/class/infiniband)" \
		"$(spx -j host show h1 | jq -r '.[0].rdma')" "h1's RDMA devices"

	port='/sys/class/infiniband/*/ports/1'
	assert_contains "$(spx exec h1 sh -c "cat $port/gids/3")" ":ffff:c61"
	assert_eq "$(spx exec h1 sh -c "cat $port/gid_attrs/types/3")" "RoCE v2" "GID 3"

	pings h0 h1
	assert_eq "$(packets_sent)" 8 "frames for a ping over four cables"
	ip netns exec lab-h1 getent hosts h0
	spx exec h0 getent hosts localhost

	hops=$(spx exec h0 traceroute -n -N 1 -q 8 -w 10 h1 | tail -n +2)
	assert_eq "$(wc -l <<<"$hops")" 4 "hops"
	[[ $hops != *'*'* ]] || fail "a probe got no answer: $hops"

	spx exec h0 sh -c 'exit 42' || status=$?
	assert_eq "$status" 42 "the exit status"
	assert_fails "no-such-program" spx exec h0 no-such-program
}

test_port_down_and_up()
{
	add_lab
	ip -n lab-leaf0 route add blackhole 192.0.2.0/24

	ip -n lab-leaf0 link set swp2 down
	wait_for 20 paths leaf0 1
	pings h0 h1

	ip -n lab-leaf0 link set swp2 up
	wait_for 20 paths leaf0 2
	assert_contains "$(ip -n lab-leaf0 neigh show dev swp2)" PERMANENT

	ip -n lab-h0 link set eth0 down
	ip -n lab-h0 link set eth0 up
	wait_for 20 pings h0 h1

	spx link set leaf0:swp3 down
	paths leaf0 1
	spx link set leaf0:swp3 up
	paths leaf0 2
	assert_contains "$(ip -n lab-leaf0 neigh show dev swp3)" PERMANENT
	assert_contains "$(ip -n lab-leaf0 route)" "blackhole 192.0.2.0/24"
}

test_built_by_hand_and_saved()
{
	defer spx fabric del lab
	spx fabric add lab
	spx switch add left ports 4
	spx host add a
	spx link add a:p0 left:swp1
	spx switch add right ports 4
	spx host add b
	spx link add b:p0 right:swp1 speed 100G
	spx link add left:swp4 right:swp4 length 100m
	pings a b

	spx switch set left ecn off
	spx fabric save >"$TEST_DIR/saved"
	spx -j run pair size 256K >"$TEST_DIR/report"
	spx fabric del lab

	spx -b "$TEST_DIR/saved"
	spx fabric save | diff "$TEST_DIR/saved" -
	spx -j run pair size 256K | diff "$TEST_DIR/report" -
	pings b a
}

test_bad_commands()
{
	defer ip netns del other-h1
	ip netns add other-h1
	refuses "ip netns del other-h1" spx fabric add other clos leaves 2 spines 1 hosts 1
	refuses "ports" spx fabric add big clos leaves 1 spines 1 hosts 600
	refuses "lab" spx fabric del lab

	add_lab
	refuses "exists" spx fabric add lab
	refuses "ports" spx switch add wide ports 600
	refuses "h0" spx host add h0
	refuses "h9" spx exec h9 true
	refuses "h9" spx link set h9:p0 down
	refuses "lnik" spx lnik show
	refuses "already running" spxd
	refuses "--help" spxd --bogus
	assert_eq "$(stat -c '%a %U' /run/spx/spxd.sock)" "600 root" "the socket's access"
	pings h0 h1
}

test_failed_file()
{
	printf '%s\n' "fabric add lab clos leaves 1 spines 0 hosts 2" "link set h7:p0 down" \
		>"$TEST_DIR/file"
	refuses "file:2" spx -b "$TEST_DIR/file"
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

short_run_is_alone()
{
	[[ $(spx -j run pair size 64K | jq .digest) == "$1" ]]
}

test_clients_at_once()
{
	local client digest

	add_lab
	digest=$(spx -j run pair size 64K | jq .digest)

	start_long_run
	pings h0 h1
	spx link set leaf0:swp2 down
	spx link set leaf0:swp2 up
	kill -INT "$client"
	wait "$client" || true
	assert_range "$(jq .packets "$TEST_DIR/report")" 1 1e12 "packets before Ctrl-C"
	short_run_is_alone "$digest"

	start_long_run
	kill -KILL "$client"
	wait_for 20 short_run_is_alone "$digest"
	assert_eq "$(spx -j wait)" "[]" "the runs left over"
}

is_quiet()
{
	[[ $(packets_sent) == "$(packets_sent)" ]]
}

test_daemon_killed()
{
	local before saved client digest

	before=$(footprint)
	add_lab
	saved=$(spx fabric save)
	digest=$(spx -j run pair size 64K | jq .digest)

	start_long_run
	stop_daemon KILL
	wait "$client" && fail "the run did not notice"
	refuses "spxd" spx fabric show
	ip netns exec lab-h0 ping -qn -c 1 -W 10 h1
	ip -n lab-leaf0 link set swp2 down
	ip -n lab-leaf0 link set swp2 up

	start_daemon
	wait_for 20 paths leaf0 2
	assert_eq "$(spx fabric save)" "$saved" "the fabric"
	wait_for 20 is_quiet
	short_run_is_alone "$digest"

	stop_daemon TERM
	refuses "spxd" spx fabric show
	start_daemon
	spx fabric del lab
	assert_eq "$(footprint)" "$before" "the machine"
}

test_name_deleted()
{
	local before

	before=$(footprint)
	add_lab
	ip netns del lab-leaf0
	ip netns del lab-spine0
	defer ip netns del lab-spine0
	ip netns add lab-spine0

	spx link set leaf0:swp2 down
	pings h0 h1
	spx fabric del lab
	ip netns del lab-spine0
	assert_eq "$(footprint)" "$before" "the machine"
}

is_listening()
{
	[[ $(ss -N lab-h0 -Hltn) ]]
}

test_waiting_program_fails()
{
	local server status=0

	add_lab
	timeout $((60 * SLOWDOWN)) spx exec h0 ib_write_bw &
	server=$!
	wait_for 30 is_listening
	spx fabric del lab
	wait "$server" || status=$?
	assert_eq "$status" 1 "the server's exit status"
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

# In KiB. Slabs count their objects exactly only after a shrink.
kernel_memory()
{
	local cache

	for cache in /sys/kernel/slab/kmalloc-*/shrink; do
		echo 1 >"$cache"
	done
	awk '/^kmalloc-/ { sum += $2 * $4 / 1024 } /^VmallocUsed/ { sum += $2 }
	     END { print int(sum) }' /proc/slabinfo /proc/meminfo
}

memory_below()
{
	(($(kernel_memory) < $1))
}

# use_and_unload: leaves in $peak the memory with the fabric.
use_and_unload()
{
	modprobe -a "${MODULES[@]}"
	add_lab
	spx run bisection size 256K
	pings h0 h1
	peak=$(kernel_memory)
	spx fabric del lab
	rmmod "${MODULES[@]}"
	set_rdma_mode shared
	set_rdma_mode exclusive
}

test_nothing_left()
{
	local before memory peak

	before=$(footprint)
	defer modprobe -a "${MODULES[@]}"
	# The first round also fills caches that Linux keeps.
	use_and_unload
	memory=$(kernel_memory)
	use_and_unload

	assert_eq "$(footprint)" "$before" "the machine"
	echo "KiB: $memory before, $peak with the fabric, $(kernel_memory) after"
	wait_for 20 memory_below $((memory + (peak - memory) / 10))
}

run_tests test_nodes test_port_down_and_up test_built_by_hand_and_saved test_bad_commands \
	test_failed_file test_clients_at_once test_daemon_killed test_name_deleted \
	test_waiting_program_fails test_missing_modules test_rdma_mode test_nothing_left
