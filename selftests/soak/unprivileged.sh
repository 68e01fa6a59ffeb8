#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Neither an ordinary user nor root of a user namespace can change a fabric, or see
# its packets, even from inside a node.  guest/netlink.c has the netlink family.

# shellcheck source=selftests/soak/lib.sh
source "$(dirname "$0")/lib.sh"

FABRIC=guarded
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# choose_user nobody|namespace_root: sets $user to the words that run a command as that one.
choose_user()
{
	user=("${NOBODY[@]}")
	[[ $1 == nobody ]] || user+=(unshare --map-root-user)
}

# refused NODE COMMAND...: each is refused for want of privilege, so it was understood.
refused()
{
	local node=$1

	shift
	# shellcheck disable=SC2016 # for the inner shell
	spx -f $FABRIC exec "$node" "${user[@]}" bash -c '
		for command; do
			if answer=$($command 2>&1) || [[ $answer != *"not permitted"* ]]; then
				echo "$command: $answer"
				exit 1
			fi
		done' - "$@"
}

test_daemon_is_out_of_reach()
{
	local command

	choose_user "$1"
	for command in "fabric del $FABRIC" "capture leaf0:swp1 - count 1" drops; do
		# shellcheck disable=SC2086 # its words
		assert_fails "run spx as root" "${user[@]}" spx -f $FABRIC $command
	done
	assert_fails "not permitted" "${user[@]}" nsenter --net=/run/netns/$FABRIC-h0 true
}

test_devices_cannot_be_changed()
{
	local devlink rdma

	choose_user "$1"
	devlink=$(spx -f $FABRIC exec leaf0 devlink dev)
	rdma=$(spx -f $FABRIC exec h0 ls /sys/class/infiniband)
	refused leaf0 "ip link set swp1 down" "ip route add blackhole 10.9.0.0/16" \
		"ethtool -A swp1 rx on" "tc qdisc add dev swp1 clsact" \
		"devlink port split swp1 count 2" \
		"devlink trap set $devlink trap blackhole_route action trap"
	refused h0 "ip link set eth0 mtu 1500" "ip address add 10.9.0.1/32 dev eth0" \
		"rdma dev set $rdma name mine" "rdma link delete $rdma"

	# Debian's dcb hides refusals, so look at the effect.
	spx -f $FABRIC exec leaf0 "${user[@]}" dcb pfc set dev swp1 prio-pfc all:off || true
	assert_contains "$(spx -f $FABRIC exec leaf0 dcb pfc show dev swp1 prio-pfc)" 3:on
}

test_no_file_is_writable()
{
	local folders=(/sys/bus/spx /sys/module/spx_* /sys/class/misc/spx-clock/ /run/spx /run/netns)
	local node

	choose_user "$1"
	# A node sees its own netdevs and RDMA device.
	for node in h0 leaf0; do
		# shellcheck disable=SC2016 # for the inner shell
		spx -f $FABRIC exec $node "${user[@]}" bash -c \
			'find "$@" /sys/bus/spx/devices/*/ ! -type l \( -writable -printf "w %p\n" -o -print \)' \
			- "${folders[@]}" >"$TEST_DIR/$node" 2>/dev/null || true
		assert_eq "$(grep '^w ' "$TEST_DIR/$node")" "" "what is writable in $node"
	done
	grep -q /hw_counters/lifespan "$TEST_DIR/h0"
	grep -q /parameters/ "$TEST_DIR/h0"
	grep -q /swp1/mtu "$TEST_DIR/leaf0"
}

test_keys_are_not_listed()
{
	choose_user "$1"
	spx -f $FABRIC exec h0 ibv_rc_pingpong -g 3 -p 0 >/dev/null &
	wait_for 30 lists_a_key
	spx -f $FABRIC exec h0 "${user[@]}" rdma resource show mr >"$TEST_DIR/regions"
	grep -q mrlen "$TEST_DIR/regions"
	! grep key "$TEST_DIR/regions" || fail "the user sees a key"
}

lists_a_key()
{
	[[ $(spx -f $FABRIC exec h0 rdma resource show mr) == *rkey* ]]
}

spx fabric add $FABRIC clos leaves 1 spines 0 hosts 2 || exit
trap 'spx fabric del $FABRIC' EXIT

run_tests {test_daemon_is_out_of_reach,test_devices_cannot_be_changed}" "{nobody,namespace_root} \
	{test_no_file_is_writable,test_keys_are_not_listed}" "{nobody,namespace_root}
