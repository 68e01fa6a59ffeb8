# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For scripts that start RDMA servers and clients in a guest.

# listening_on_tcp [NAMESPACE]: on $SERVER_PORT, or that of perftest and the pingpong programs.
listening_on_tcp()
{
	[[ $(ss ${1:+-N "$1"} -Hltn sport = "${SERVER_PORT:-18515}") ]]
}

# listening [NAMESPACE]: on TCP or on rdma_cm.
listening()
{
	listening_on_tcp "${1-}" ||
		[[ $(${1:+ip netns exec "$1"} rdma resource show cm_id) == *LISTEN* ]]
}

# await_server PID [NAMESPACE]: fails if the server ends before it listens.
await_server()
{
	until listening "${2-}"; do
		kill -0 "$1" 2>/dev/null || return
		sleep "${SPX_POLL_SECONDS:-0.05}"
	done
}

# perftest_field N: of the last line of results in perftest's output.
perftest_field()
{
	awk -v field="$1" '$1 ~ /^[0-9]+$/ && NF >= 4 { value = $field } END { print value }'
}
