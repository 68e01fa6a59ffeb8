# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the benchmarks in which spx and its peer take turns in one guest, so that whatever
# else the machine is doing slows both.

# shellcheck source=../guest/rdma.sh
source "$(dirname "$0")/../guest/rdma.sh"

PEER_ADDRESS=192.0.2.1
log=$(mktemp)

die()
{
	echo "$0: $*" >&2
	exit 1
}

# Traffic to its own address never leaves Soft-RoCE: that is its best case.
add_soft_roce()
{
	modprobe -a rdma_rxe dummy
	ip link add bench0 mtu 9000 up type dummy
	ip address add $PEER_ADDRESS/24 dev bench0
	rdma link add rxe0 type rxe netdev bench0
}

# in_turns WORK ARG... -- NAME UNIT [NAME UNIT]...
# The functions WORK_on_spx and WORK_on_peer print a value for each NAME.
in_turns()
{
	local work=$1 arguments=() side output values i

	while shift && [[ $1 != -- ]]; do
		arguments+=("$1")
	done
	echo "measuring $2" >&2
	for side in spx peer; do
		output=$("${work}_on_$side" "${arguments[@]}" 2>"$log") ||
			die "$2 failed on $side: $output $(<"$log")"
		read -ra values <<<"$output"
		((${#values[@]} == $# / 2)) || die "$2 gave no result on $side: $(<"$log")"
		for i in "${!values[@]}"; do
			[[ ${values[i]} == *[1-9]* ]] || die "$2 gave ${values[i]} on $side"
			printf '%s\t%s\t%s\t%s\n' "${@:2 * i + 2:2}" "$side" "${values[i]}"
		done
	done
}
