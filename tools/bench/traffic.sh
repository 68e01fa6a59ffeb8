# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What something costs traffic, in a guest.  A machine's speed drifts by more than these
# costs, so traffic runs throughout, and short turns with the burden are each held against
# the turns just before and after.  A turn starts no process.

# shellcheck source=../guest/rdma.sh
source "$(dirname "$0")/../guest/rdma.sh"

# From 100 to 999
TURN_MS=100
PERFTEST=(ib_write_bw -s 65536 -D 3600 -f 1 --mtu 4096 --CPU-freq)

# "bench" has four hosts.  All that h0 sends enters leaf0 at swp1.
add_fabric()
{
	local sysfs

	spx fabric add bench clos leaves 2 spines 2 hosts 2 spare-ports 1
	sysfs=$(mktemp -d)
	spx exec leaf0 nsenter --target $$ --mount mount -t sysfs none "$sysfs"
	counter=$sysfs/class/net/swp1/statistics/rx_packets
	exec {silence}<> <(:)
}

# Both set $senders.
start_perftest()
{
	spx exec h2 "${PERFTEST[@]}" &>/dev/null &
	senders=($!)
	await_server $! bench-h2
	spx exec h0 "${PERFTEST[@]}" h2 &>/dev/null &
	senders+=($!)
}

start_built_in()
{
	spx run permutation size 1G duration 100s &>/dev/null &
	senders=($!)
}

# turn [CMD]: sets $rate, in packets per second.
# shellcheck disable=SC2120 # scrape passes one
turn()
{
	local start end before after

	read -r before <"$counter"
	start=${EPOCHREALTIME/./}
	"$@"
	read -rt "0.$TURN_MS" -u "$silence" || true
	read -r after <"$counter"
	end=${EPOCHREALTIME/./}
	rate=$(((after - before) * 10 ** 6 / (end - start)))
}

await_traffic()
{
	local busy=0 deadline=$((SECONDS + 60))

	while ((busy * TURN_MS < 1000)); do
		if ((SECONDS > deadline)); then
			echo "$0: the traffic does not start" >&2
			return 1
		fi
		turn
		busy=$((rate > 100 ? busy + 1 : 0))
	done
}

# sample NAME TURN DILUTION: follows a plain turn, and ends with one.
sample()
{
	local before=$rate burdened

	$2
	burdened=$rate
	turn
	((before + rate)) || return 0
	samples+=("$1"$'\t% of its rate\tspx\t'"$((10 ** 6 * (before + rate - 2 * burdened) /
						    (before + rate) / $3))e-4")
}

# costs NAME TURN COUNT [DILUTION]: prints COUNT samples for each kind of traffic, and as many
# of a control.  The function TURN makes a turn with the burden, which is DILUTION times as
# dense there as NAME says.
costs()
{
	local traffic name samples=() i

	echo "measuring $1" >&2
	for traffic in perftest built_in; do
		name=${traffic/built_in/spx run}
		"start_$traffic"
		await_traffic
		for ((i = 0; i < $3; i++)); do
			sample "$1: cost to $name" "$2" "${4-1}"
			sample "$1: control, $name" turn "${4-1}"
		done
		# Fails if the traffic has ended by itself.
		kill "${senders[@]}"
		wait "${senders[@]}" || true
	done
	printf '%s\n' "${samples[@]}"
}
