#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `fabric validate`: planted faults, and healthy fabrics.
source "$(dirname "$0")/lib.sh"

FABRIC='fabric add lab clos leaves 3 spines 2 hosts 2'
PLANES="$FABRIC planes 2"
PAIR='run pair hosts h0,h2 size 32M'

# first_finding PLACE CHECK LINE...
first_finding()
{
	local place=$1 check=$2

	shift 2
	assert_eq "$(sim_failing "$@" 'fabric validate' |
		jq -rs 'last.findings[0] | "\([.node, .port // empty] | join(":")) \(.check)"')" \
		"$place $check" "the first finding"
}

# mended PLACE CHECK LINE...: and the commands in that finding's message leave none.
mended()
{
	local remedy

	first_finding "$@"
	shift 2
	mapfile -t remedy < <(sim_failing "$@" 'fabric validate' |
		jq -rs 'last.findings[0].message' | grep -o "'spx [^']*'" | tr -d "'")
	assert_json "$(sim "$@" "${remedy[@]}" 'fabric validate')" '.findings == []'
}

test_cables()
{
	mended leaf1:swp3 cable-loss "$FABRIC" 'link set spine0:swp2 loss 0.1%'
	mended h3:p0 cable-errors "$FABRIC" 'link set h3:p0 corrupt 1%'
	mended leaf2:swp4 link-down "$FABRIC" 'link set leaf2:swp4 down'
	mended spine1 switch-down "$FABRIC" 'switch set spine1 down'
}

test_speeds()
{
	mended leaf0:swp4 speed "$FABRIC" 'link set leaf0:swp4 speed 100G'
	mended h5:p0 speed "$FABRIC" 'link set h5 speed 200G'
	# The plan outweighs the majority, and a saved fabric has only the majority.
	first_finding leaf0:swp3 speed "$FABRIC" 'link set leaf0-leaf1:swp3-swp4 speed 100G'
	mended leaf0:swp4 speed "$(sim_text "$FABRIC" 'link set leaf0:swp4 speed 100G' 'fabric save')"
}

test_cabling()
{
	local swap=('link del leaf0:swp3,leaf1:swp3' 'link add leaf0:swp3 spine0:swp2'
		'link add leaf1:swp3 spine0:swp1')

	mended leaf1:swp4 cabling "$FABRIC" 'link del leaf1:swp4'
	assert_json "$(sim_failing "$FABRIC" "${swap[@]}" 'fabric validate')" \
		'.findings | map(.node + .port + .check) == ["leaf0swp3cabling", "leaf1swp3cabling"]'
}

test_pfc()
{
	mended spine0:swp2 pfc "$FABRIC" 'switch set spine0:swp2 pfc off'
	mended h1:p0 pfc "$FABRIC" 'host set h1 pfc off'
	mended leaf0:swp1 pfc "$FABRIC" 'switch set leaf0:swp1 pfc-classes 4'
	mended leaf2:swp3 pfc "$FABRIC profile lossy" 'switch set leaf2:swp3 pfc on'
	first_finding leaf0:swp1 pfc "$FABRIC" 'switch set all pfc off'
	mended leaf0:swp2 pfc "$FABRIC" 'switch set all pfc off' 'host set all pfc off' \
		'switch set leaf0:swp2 pfc on'
}

test_dscp()
{
	mended leaf1:swp1 dscp "$FABRIC" 'switch set leaf1:swp1 prio3-dscp 24-25'
	mended h4:p0 dscp "$FABRIC" 'host set h4 prio5-dscp 26'
	mended spine1:swp3 dscp "$FABRIC" 'switch set spine1:swp3 trust pcp'
	mended h2:p0 dscp "$FABRIC" 'host set h2 dscp 10'
}

test_ecn()
{
	mended spine0:swp1 ecn "$FABRIC" 'switch set spine0:swp1 ecn off'
	mended leaf0:swp1 ecn "$FABRIC" 'switch set leaf0:swp1 ecn off'
	mended leaf1:swp4 ecn "$FABRIC" 'switch set leaf1:swp4 tc3-ecn-min 10K'
}

test_mtu()
{
	mended spine1:swp1 mtu "$FABRIC" 'switch set spine1:swp1 mtu 1500'
	mended leaf1:swp2 mtu "$FABRIC" 'switch set leaf1:swp2 mtu 4200'
	mended leaf2:swp3 mtu "$FABRIC" 'switch set leaf2:swp3 mtu 9100'
	mended h0:p0 mtu "$FABRIC" 'host set h0 mtu 1500'
}

test_headroom()
{
	mended leaf0:swp1 headroom "$FABRIC" 'switch set leaf0:swp1 headroom 8K'
	mended spine0:swp1 headroom "$FABRIC" 'switch set spine0:swp1 headroom 256K' \
		'link set spine0:swp1 length 2km'
	mended leaf1:swp3 headroom "$FABRIC" 'switch set leaf1:swp3 buffer3-size 32K'
	mended leaf0 headroom "$FABRIC" 'link set leaf0:swp3-swp4 length 80km'
}

test_pause_storm_is_traced_to_its_nic()
{
	local lines=("$FABRIC profile ethernet" 'switch set all buffer 1M' 'host set h3 stall on')

	mended h3:p0 nic-stall "${lines[@]}"
	lines+=('run incast hosts h3,h0,h1,h4 size 8M duration 500us')
	first_finding h3:p0 pause-storm "${lines[@]}"
	assert_json "$(sim_failing "${lines[@]}" 'fabric validate')" \
		'.findings | length == 1 and (.[0].message | contains("and 3 hosts"))'
}

test_pause_storm_is_traced_to_its_shaper()
{
	assert_json "$(sim_failing "$FABRIC" 'switch set all buffer 1M' 'host set all cc none' \
		'switch set leaf1:swp1 maxrate 1G' 'at 300us fabric validate' \
		"$PAIR duration 400us" | head -1)" \
		'.findings[0] | [.node, .port, .check] == ["leaf1", "swp1", "pause-storm"]'
}

# The watchdog keeps the storm from spreading, and is reported only while it drops.
test_watchdog()
{
	local lines=("$FABRIC" 'switch set all watchdog on watchdog-interval 100us'
		'host set h2 stall on' "$PAIR duration 1ms")

	assert_json "$(sim_failing "${lines[@]}" 'fabric validate')" '.findings |
		map([.node, .port, .check]) == [["h2", "p0", "pause-storm"], ["leaf1", "swp1", "watchdog"]]
		and (.[1].message | contains("drops priority 3, because h2:p0 keeps pausing"))'
	assert_json "$(sim "${lines[@]}" 'host set h2 stall off' \
		'run pair hosts h1,h4 size 1G duration 1ms' 'fabric validate')" '.findings == []'
}

test_dead_plane()
{
	mended h1:p1 link-down "$PLANES" 'link set h1:p1 down'
	mended p1leaf2 switch-down "$PLANES" 'switch set p1leaf2 down'
	first_finding p0leaf0:swp3 cable-loss "$PLANES" 'link set p0leaf0:swp3-swp4 loss 1' "$PAIR"
}

test_unreachable_hosts()
{
	assert_json "$(sim_failing "$FABRIC" 'link set h2 down' 'fabric validate')" \
		'.findings | map(.node + " " + .check) == ["h2 link-down", "h2 unreachable"]'
	assert_json "$(sim_failing "$FABRIC" 'link set leaf0:swp3-swp4 down' 'fabric validate')" \
		'.findings | map(.check) | .[:2] == ["link-down", "link-down"] and length > 2'
	first_finding b:p0 unreachable 'fabric add lab' 'switch add s' 'host add a' 'host add b' \
		'link add a:p0 s:swp1'
}

test_uneven_links_and_planes()
{
	local found

	mended leaf0 adaptive-routing "$FABRIC" 'switch set leaf0 ar off'
	found=$(sim_failing "$FABRIC" 'switch set leaf0 ar off' "$PAIR" 'fabric validate')
	assert_json "$found" '.findings | map(.node + " " + .check) | .[1] == "leaf0 link-balance"'
	first_finding leaf0:swp4 link-balance "$FABRIC" 'switch set leaf0:swp4 maxrate 20G' "$PAIR"
	first_finding h0:p1 plane-balance "$PLANES" 'switch set p1leaf1:swp1 maxrate 20G' "$PAIR"
}

test_healthy()
{
	local shape=$1 lines=() run

	for run in 'pair size 16M' 'incast size 2M' 'alltoall size 256K' 'permutation size 8M' \
		'incast duration 300us'; do
		lines+=('at 100us fabric validate' "run $run" 'fabric validate')
	done
	sim "fabric add lab clos $shape" "${@:2}" 'fabric validate' "${lines[@]}" |
		jq -cs 'map(.findings // empty) | [length, add]' >"$TEST_DIR/found"
	assert_eq "$(<"$TEST_DIR/found")" '[11,[]]'
}

test_healthy_tenants()
{
	local lines=("$FABRIC routing bgp" 'tenant add red hosts h0,h2,h4' 'tenant add blue hosts h1,h3')

	assert_json "$(sim "${lines[@]}" 'run permutation hosts h0,h2,h4 size 16M' 'fabric validate')" \
		'.findings == []'
}

test_healthy_after_repair()
{
	assert_json "$(sim "$FABRIC" 'link set leaf0:swp3 down' "$PAIR" 'link set leaf0:swp3 up' \
		'run pair hosts h0,h2 size 8M' 'fabric validate')" '.findings == []'
}

test_text_is_short()
{
	local text status=0

	text=$(sim_text "$FABRIC" 'switch set all mtu 1500' 'fabric validate') || status=$?
	assert_eq $status 1 "the exit status"
	assert_contains "$text" "leaf0:swp1: mtu: its MTU is 1500"
	assert_contains "$text" "and 8 more like these"
	assert_eq "$(sim_text "$FABRIC" 'fabric validate lab')" "no findings"
}

run_tests test_cables test_speeds test_cabling test_pfc test_dscp test_ecn test_mtu test_headroom \
	test_pause_storm_is_traced_to_its_nic test_pause_storm_is_traced_to_its_shaper \
	test_watchdog test_dead_plane test_unreachable_hosts test_uneven_links_and_planes \
	"test_healthy 'leaves 3 spines 2 hosts 3 links 2'" \
	"test_healthy 'leaves 3 spines 2 hosts 3 profile ethernet' 'switch set all buffer 2M'" \
	"test_healthy 'leaves 3 spines 2 hosts 3 profile lossy' 'switch set all buffer 2M'" \
	"test_healthy 'leaves 2 spines 2 hosts 4 planes 4 speed 200G rails 2'" \
	"test_healthy 'leaves 2 spines 2 hosts 4 planes 2 profile ethernet'" \
	"test_healthy 'leaves 2 spines 2 hosts 2 pods 2 cores 4 uplink-speed 200G routing bgp'" \
	"test_healthy 'leaves 4 spines 2 hosts 3 dual-homed'" \
	"test_healthy 'leaves 1 spines 0 hosts 8' 'host set all cc none' 'switch set all buffer 1M'" \
	test_healthy_tenants test_healthy_after_repair test_text_is_short
