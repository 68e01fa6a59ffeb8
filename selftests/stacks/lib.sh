# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the variables are for the tests
#
# Helpers for the tests of outside RDMA software.  See Documentation/stacks.md.

source "$(dirname "${BASH_SOURCE[0]}")/../guest/rdma_lib.sh"

FABRIC=stacks
HOSTS=(h0 h1)
PROGRAMS=${SPX_BUILD:-$TOP/build}/selftests/stacks
# Writes all of a file, then reads it back and checks it.
FIO=(fio --name=verify --rw=randwrite --bsrange=4k-1m --direct=1 --ioengine=libaio --iodepth=16
     --verify=crc32c --verify_state_save=0)

services=${XDG_CACHE_HOME:-$HOME/.cache}/spx/services/root
PATH=$PATH:$services/usr/sbin:$services/sbin

# A process on each host, through which /proc shows the host's files.  That is
# far quicker than starting a program there.
declare -A resident

# keep_fabric: until the script ends.
keep_fabric()
{
	local host

	trap 'kill "${resident[@]}"; spx fabric del $FABRIC' EXIT
	for host in "${HOSTS[@]}"; do
		spx -f $FABRIC exec "$host" sleep infinity &
		resident[$host]=$!
		disown
		wait_for 30 grep -qx sleep /proc/$!/comm
	done
}

# share_fabric [CLOS-ARG...]: for all of a script's tests.  h0 and h1 are on different leaves.
# shellcheck disable=SC2120 # the arguments are optional
share_fabric()
{
	spx fabric add $FABRIC clos leaves 2 spines 2 hosts 1 "$@" || exit
	keep_fabric
}

rdma_device()
{
	local device=(/proc/"${resident[$1]}"/root/sys/class/infiniband/*)

	echo "${device[0]##*/}"
}

# What the hosts' IP stacks have sent, TCP included.
ip_bytes()
{
	local files=("${resident[@]/#//proc/}")

	awk '
		/^IpExt: [A-Z]/ { for (i = 2; i <= NF; i++) if ($i == "OutOctets") column = i }
		/^IpExt: [0-9]/ { sum += $column }
		END { printf "%.0f\n", sum }' "${files[@]/%//net/netstat}"
}

# over_rdma BYTES CMD ARG...: under CMD the spines forward BYTES that no IP stack sent.
over_rdma()
{
	local payload=$1 spines ip

	shift
	ip=$(ip_bytes)
	spines=$(spine_bytes)
	"$@"
	spines=$(($(spine_bytes) - spines))
	ip=$(($(ip_bytes) - ip))
	echo "payload $payload, spines $spines, IP stacks $ip"
	((spines - ip >= payload)) || fail "the payload did not cross the spines over RDMA"
}

# quiet FILE...: no library complained, though the program may have gone on.
quiet()
{
	! grep -iE 'warn|error|fail|mismatch' "$@" || fail "a program complained"
}

# quiet_pair CMD ARG...: leaves the client's output in $TEST_DIR/client.
quiet_pair()
{
	serve "$@"
	on h1 "$@" h0 2>&1 | tee "$TEST_DIR/client"
	wait "$server"
	quiet "$TEST_DIR"/{client,server}
}
