# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The kernel's NVMe target, for nvme.sh and tools/bench/stacks.

NVMET=/sys/kernel/config/nvmet

# export_ram_disk NQN PORT ADDRESS: PORT is any number that is not yet used.
export_ram_disk()
{
	local subsystem=$NVMET/subsystems/$1 port=$NVMET/ports/$2

	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	mkdir "$subsystem"{,/namespaces/1} "$port"
	echo 1 >"$subsystem/attr_allow_any_host"
	echo /dev/ram0 >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"

	echo rdma >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo "$3" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	ln -s "$subsystem" "$port/subsystems"
}

# withdraw_ram_disk NQN PORT
withdraw_ram_disk()
{
	rm -f "$NVMET/ports/$2/subsystems/$1"
	rmdir "$NVMET/subsystems/$1"{/namespaces/1,} "$NVMET/ports/$2"
}
