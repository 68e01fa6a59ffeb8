# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The seed, the share of the work and the report of a soak or fuzz script.

# shellcheck source=../guest/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../guest/lib.sh"

export SPX_SEED=${SPX_SEED:-1} SPX_SOAK_PERCENT=${SPX_SOAK_PERCENT:-100}

# soak_share WHOLE: how many of WHOLE rounds or seconds this run does; at least one.
soak_share()
{
	local share=$(($1 * SPX_SOAK_PERCENT / 100))

	echo $((share ? share : 1))
}

# figure TEXT: selftests/run repeats these lines at the end.
figure()
{
	echo "# figure: $*"
}
