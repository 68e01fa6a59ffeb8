# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Helpers for the tests of installation.  The host compiles, which under
# emulation would take an hour, and installs nothing outside $WORK.

# shellcheck source=../guest/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../guest/lib.sh"

PATH=$PATH:/usr/sbin:/sbin
KERNEL=${XDG_CACHE_HOME:-$HOME/.cache}/spx/6.12
RELEASE=$(<"$KERNEL/release")
WORK=$SPX_BUILD/install/$(basename "$0" .sh)
unset MAKEFLAGS MAKELEVEL

rm -rf "$WORK"
mkdir -p "$WORK"

# stock_modules ROOT MODULE-FILE...: those of Debian's that these and the tests need.
# The guest's depmod would take minutes over all of them.
stock_modules()
{
	local tree=$1/lib/modules/$RELEASE needed

	shift
	mapfile -t needed < <(modinfo -F depends "$@" | tr , '\n' | grep -v -e ^spx_ -e '^$')
	mkdir -p "$tree"
	cp "$KERNEL"/modules/modules.{order,builtin,builtin.modinfo} "$tree"
	modprobe -C /dev/null -d "$KERNEL/root" -S "$RELEASE" --show-depends -a \
		"${needed[@]}" rdma_ucm tcp_diag |
		sed -n 's|^insmod .*/\(kernel/[^ ]*\).*|\1|p' | sort -u |
		(cd "$KERNEL/modules" && xargs cp --parents -t "$tree")
	# Enough to tell the kernel by, and too little to compile.
	mkdir "$tree/build"
	ln -s "$KERNEL"/headers/{include,.config} "$tree/build"
	depmod -b "${tree%/lib/modules/*}" "$RELEASE"
}

# in_guest WAY MODULE-FILE...: has a guest that knows nothing of spx install it in this way.
in_guest()
{
	local build=$SPX_BUILD empty=$WORK/empty

	[[ -e $2 ]] || fail "the modules have not been built"
	stock_modules "$empty/modules/6.12/root" "${@:2}"
	SPX_BUILD=$empty SPX_NO_BUILD=1 "$TOP/tools/vm" --timeout 1800 -- \
		env VERBOSE="${VERBOSE-}" "$TOP/selftests/install/guest" "$1" "$build"
}
