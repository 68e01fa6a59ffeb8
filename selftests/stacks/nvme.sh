#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's NVMe host on h1 and its target on h0.  Both work only in the
# initial namespace, so both hosts are there.

source "$(dirname "$0")/lib.sh"
source "$(dirname "$0")/nvme_lib.sh"

NQN=nqn.2014-08.org.example:spx
DISK_MB=64

add_fabric()
{
	spx -b - <<-EOT
	fabric add $FABRIC
	$(printf 'switch add %s\n' leaf0 leaf1 spine0 spine1)
	host add h0 netns init
	host add h1 netns init
	link add h0:p0 leaf0:swp1
	link add h1:p0 leaf1:swp1
	link add leaf0:swp2 spine0:swp1
	link add leaf0:swp3 spine1:swp1
	link add leaf1:swp2 spine0:swp2
	link add leaf1:swp3 spine1:swp2
	EOT
}

remove_fabric()
{
	[[ ! -e /run/netns/$FABRIC-leaf0 ]] || spx fabric del $FABRIC
}

# start_target [MODULE-PARAMETER]: exports a RAM disk, on a new fabric.
start_target()
{
	add_fabric
	defer remove_fabric
	TARGET=$(address h0)
	INITIATOR=$(address h1)
	modprobe brd rd_nr=1 rd_size=$((DISK_MB * 1024))
	modprobe nvmet_rdma "$@"
	defer rmmod nvmet_rdma brd
	defer withdraw_ram_disk $NQN 1
	export_ram_disk $NQN 1 "$TARGET"
	# The listener goes with its device, before the port does: see Documentation/stacks.md.
	defer remove_fabric
}

# from_h1 VERB [OPTION...]
from_h1()
{
	timeout $LIMIT nvme "$@" -t rdma -a "$TARGET" -s 4420 -w "$INITIATOR" \
		--hostnqn $NQN-h1 --hostid 00000000-0000-4000-8000-000000000001
}

connect()
{
	from_h1 connect -n $NQN --reconnect-delay 1
	defer nvme disconnect -n $NQN
	wait_for 30 test -b /dev/nvme0n1
}

verify_disk()
{
	timeout $LIMIT "${FIO[@]}" --filename=/dev/nvme0n1 "$@"
}

controller_is()
{
	[[ $(</sys/class/nvme/nvme0/state) == "$1" ]]
}

test_discover()
{
	start_target
	assert_contains "$(from_h1 discover)" $NQN
}

# test_fio [MODULE-PARAMETER]
test_fio()
{
	start_target "$@"
	connect
	over_rdma $((2 * DISK_MB * MB)) verify_disk
	cmp /dev/nvme0n1 /dev/ram0
}

# verify_across PORT CMD ARG...: PORT is down under fio until CMD returns.
verify_across()
{
	local fio

	verify_disk --rate=,8m &
	fio=$!
	await_traffic
	defer fab link set "$1" up
	fab link set "$1" down
	"${@:2}"
	kill -0 $fio
	fab link set "$1" up
	wait $fio
}

await_traffic()
{
	wait_for 60 spines_passed $(($(spine_bytes) + 2 * MB))
}

# The other spine takes over, and NVMe notices nothing.
test_spine_link_flap()
{
	start_target
	connect
	dmesg --clear
	over_rdma $((2 * DISK_MB * MB)) verify_across leaf1:swp2 await_traffic
	! dmesg | grep nvme || fail "NVMe noticed the flap"
}

# The only link stays down until the QPs give up, and NVMe must connect again.
test_host_link_flap()
{
	start_target
	connect
	over_rdma $((2 * DISK_MB * MB)) verify_across h1:p0 wait_for 60 controller_is connecting
	controller_is live
}

modprobe nvme_rdma || exit
# Both hosts have this script's IP stack.
resident=([h0]=$$)
run_tests test_discover test_fio "test_fio use_srq=1" test_spine_link_flap test_host_link_flap
