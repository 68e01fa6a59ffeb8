#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The Debian packages.  Each test uses what those before it have made.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

test_build()
{
	make -C "$TOP" deb
	assert_eq "$(cd "$SPX_BUILD" && printf '%s\n' ./*.deb | cut -d _ -f 1 | LC_ALL=C sort | xargs)" \
		"./spx ./spx-dkms ./spxd" "the list of packages"
}

test_lintian()
{
	lintian --allow-root --display-info --fail-on error,warning "$SPX_BUILD"/*.deb
}

test_unit_is_hardened()
{
	dpkg-deb -x "$SPX_BUILD"/spxd_*.deb "$TEST_DIR"
	systemd-analyze security --offline=true --threshold=60 \
		"$TEST_DIR/lib/systemd/system/spxd.service"
}

test_dkms_builds()
{
	local module

	dpkg-deb -x "$SPX_BUILD"/spx-dkms_*.deb "$WORK"
	mkdir "$WORK"/{dkms,modules}
	module=spx/$(dpkg-deb -f "$SPX_BUILD"/spx-dkms_*.deb Version)
	dkms build "$module" -k "$RELEASE" --kernelsourcedir "$KERNEL/headers/" \
		--sourcetree "$WORK/usr/src" --dkmstree "$WORK/dkms"
	cp "$WORK/dkms/$module/$RELEASE"/*/module/spx_{core,switch,nic}.ko "$WORK/modules"
}

test_guest()
{
	in_guest packages "$WORK"/modules/*.ko
}

run_tests test_build test_lintian test_unit_is_hardened test_dkms_builds test_guest
