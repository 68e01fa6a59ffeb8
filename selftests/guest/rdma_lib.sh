# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Helpers for tests that run RDMA programs on the fabric named in $FABRIC.
# Servers run on h0 and clients on h1.

# shellcheck source=selftests/guest/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
source "$TOP/tools/guest/rdma.sh"

# shellcheck disable=SC2034 # for the tests
MB=$((1 << 20))
LIMIT=$((200 * SLOWDOWN))

fab()
{
	spx -f "$FABRIC" "$@"
}

# on NODE CMD ARG...
on()
{
	fab exec "$1" timeout $LIMIT "${@:2}"
}

# own_fabric CLOS-ARG...: for a test that breaks things.
own_fabric()
{
	FABRIC=own
	spx fabric add $FABRIC clos "$@"
	defer spx fabric del $FABRIC
}

address()
{
	fab -j host show "$1" | jq -r '.[0].address'
}

# nic_file NODE FILE: under the RDMA device's folder in sysfs.
nic_file()
{
	on "$1" sh -c "cat /sys/class/infiniband/*/$2"
}

# serve CMD ARG...: leaves the process id in $server.
serve()
{
	spx -f "$FABRIC" exec h0 timeout $LIMIT "$@" >"$TEST_DIR/server" 2>&1 &
	server=$!
	defer cat "$TEST_DIR/server"
	await_server $server "$FABRIC-h0"
}

# pair CMD ARG...: both ends of a program whose client takes the server's name last.
pair()
{
	serve "$@"
	on h1 "$@" h0
	wait $server
}

# rping_pair ARG...: the client's messages are kept apart, or they would split its lines of output.
rping_pair()
{
	serve rping -s -V "$@"
	defer cat "$TEST_DIR/client"
	on h1 rping -c -V -a h0 "$@" 2>"$TEST_DIR/client"
	wait $server
	assert_clean_rping
}

# rping can exit with 0 after an error.
assert_clean_rping()
{
	! grep -iE 'mismatch|error|failed' "$TEST_DIR/client" || fail "rping reported an error"
}

# The bytes that each spine has sent, one spine on a line.
bytes_by_spine()
{
	fab stats | awk -F '[: ]+' '
		/spine/ { sent[$1] += $3 }
		END { for (spine in sent) printf "%s %.0f\n", spine, sent[spine] }' | sort
}

spine_bytes()
{
	bytes_by_spine | awk '{ sum += $2 } END { printf "%.0f\n", sum }'
}

# spines_passed BYTES
spines_passed()
{
	(($(spine_bytes) > $1))
}
