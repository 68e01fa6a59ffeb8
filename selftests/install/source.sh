#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# make install, from a clone of what is committed.  Each test uses what those
# before it have made.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

CLONE=$WORK/clone

# As a user, who has no cached kernels.
user_make()
{
	env -u SPX_BUILD XDG_CACHE_HOME="$WORK/no-cache" make -C "$CLONE" -j"$(nproc)" "$@"
	[[ ! -e $WORK/no-cache ]] || fail "make $* has fetched kernels"
}

files_in()
{
	(cd "$1" && find . ! -type d | LC_ALL=C sort)
}

# Without kernel headers, and with only the simulator's libraries.
test_simulator_alone()
{
	local prefix=$TEST_DIR/prefix output

	git clone --quiet "file://$TOP" "$CLONE"
	mkdir "$TEST_DIR/pkgconfig"
	for library in glib-2.0 libpcre2-8 jansson zlib; do
		cp "$(pkg-config --path $library)" "$TEST_DIR/pkgconfig"
	done
	output=$(PKG_CONFIG_LIBDIR=$TEST_DIR/pkgconfig user_make install PREFIX="$prefix" \
		RUNNING_KDIR=/nonexistent)
	assert_contains "$output" "daemon: cannot find gio-unix-2.0"
	assert_contains "$output" "modules: cannot find kernel headers"
	[[ ! -e $prefix/sbin ]] || fail "the daemon is installed"
	assert_contains "$("$prefix/bin/spx" sim "$prefix/share/doc/spx/examples/incast.spx")" lossless
}

test_wrong_kdir()
{
	assert_fails "KDIR=$TEST_DIR has no headers" \
		env -u SPX_BUILD make -C "$CLONE" KDIR="$TEST_DIR"
}

test_destdir()
{
	local root="$TEST_DIR/a root" path
	local options=(PREFIX=/opt/x DESTDIR="$root" KDIR="$KERNEL/headers")

	user_make install "${options[@]}"
	for path in bin/spx sbin/spxd lib/spx/libspx-time.so share/spx/monitoring/alerts.yml \
		    share/bash-completion/completions/spx; do
		[[ -s $root/opt/x/$path ]] || fail "$path is missing"
	done
	assert_eq "$(files_in "$root" | grep -v ^./opt/x/ | xargs)" \
		"$(echo "./lib/modules/$RELEASE"/updates/spx_{core,nic,switch}.ko)" "what is elsewhere"
	grep -x ExecStart=/opt/x/sbin/spxd "$root/opt/x/lib/systemd/system/spxd.service"

	export MANPATH=$root/opt/x/share/man MANWIDTH=100
	assert_contains "$(man 1 spx)" "$("$root/opt/x/bin/spx" help link set | tail -n 1)"
	assert_contains "$(man 5 spx-fabric)" "FABRIC FILES"
	assert_contains "$(man 8 spxd)" "--http-host"

	user_make uninstall "${options[@]}"
	assert_eq "$(files_in "$root")" "" "what is left"
}

test_guest()
{
	in_guest source "$CLONE/build/modules/$RELEASE"/*.ko
}

run_tests test_simulator_alone test_wrong_kdir test_destdir test_guest
