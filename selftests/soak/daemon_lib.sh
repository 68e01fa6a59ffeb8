# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the soak's tests of spxd.  On the debug kernel a program takes a second to
# start, so these helpers start none.

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# A read from it never ends.
exec {silence}<> <(:)

pause_us()
{
	local seconds

	printf -v seconds %d.%06d $(($1 / 1000000)) $(($1 % 1000000))
	read -rt "$seconds" -u "$silence" || true
}

# draw LIMIT: sets $drawn below LIMIT.  A subshell would not keep to the seed.
draw()
{
	# shellcheck disable=SC2034 # for the tests
	drawn=$(((RANDOM << 15 | RANDOM) % $1))
}
