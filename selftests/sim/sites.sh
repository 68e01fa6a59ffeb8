#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Sites joined by long links.
source "$(dirname "$0")/lib.sh"

SITES='fabric add lab clos leaves 2 spines 2 hosts 2 sites 2'

test_cabling()
{
	local fabric='fabric add lab clos pods 2 leaves 1 spines 1 hosts 1 cores 2 sites 3' saved

	fabric+=' site-links 2 site-speed 100G site-length 80km'
	assert_json "$(sim "$fabric" 'fabric show')" '[.hosts, .switches, .links] == [6, 18, 36]'
	assert_json "$(sim "$fabric" 'run alltoall size 4K')" '.flows == 30 and .drops == 0'
	assert_json "$(sim "$fabric" 'fabric validate')" '.findings == []'
	saved=$(sim_text "$fabric" 'fabric save')
	assert_eq "$(grep -c 'speed 100G length 80km' <<<"$saved")" 12 "the number of long links"
	assert_contains "$saved" 'link add core1:swp6 core5:swp4'
	assert_contains "$saved" 'link add spine5:swp2 core4:swp2'
	assert_refused "add 'sites 2'" "$SMALL site-length 80km"
}

# test_allreduce GBPS HOSTS SHAPE...: keeps 90% of the GBPS that the links allow each ring.
test_allreduce()
{
	assert_json "$(sim "$SITES ${*:3}" "run allreduce size 192M hosts $2")" \
		".drops == 0 and .retransmits == 0 and .pauses == 0 and .busbw_gbps > 0.9 * $1"
}

# All that is on the way when a pause is sent fits in the headroom.
test_pauses_lose_nothing()
{
	assert_json "$(sim "$SITES site-length 80km" 'switch set all buffer 1M' \
		'host set all cc none' 'run incast hosts h0,h4-h7 size 64M')" \
		'.pauses > 0 and .drops == 0 and .retransmits == 0'
}

test_no_time_out_is_spurious()
{
	local out

	out=$(sim "$SITES site-length 1000km planes 2" 'run pair hosts h0,h4 size 4K' \
		'run pair hosts h0,h4 size 16M')
	assert_json "$(jq -s . <<<"$out")" 'all(.retransmits == 0 and .time_us < 5300)'
}

test_losses_are_repaired_selectively()
{
	assert_json "$(sim "$SITES site-length 80km" 'link set spine0:swp3 loss 0.1%' \
		'run pair hosts h0,h4 size 256M')" '.drops > 10 and .retransmits < 3 * .drops'
}

# Half of all packets are lost. Each further round of NAKs would add milliseconds.
test_a_failed_link_is_repaired_in_one_round()
{
	assert_json "$(sim "$SITES site-length 80km" 'at 100us link set spine0:swp3 down' \
		'run pair hosts h0,h4 size 32M')" '.drops > 4000 and .time_us < 7000'
}

test_a_set_window_holds()
{
	assert_json "$(sim "$SITES" 'host set all window 128' 'run pair hosts h0,h4 size 16M')" \
		'.goodput_gbps > 35 and .goodput_gbps < 42'
}

test_a_shortened_link_leaves_no_trace()
{
	local run='run incast size 8M' far='link set leaf0:swp3 length'

	assert_eq "$(sim "$SMALL profile ethernet" "$far 80km" "$far 30m" "$run")" \
		"$(sim "$SMALL profile ethernet" "$run")"
}

run_tests test_cabling \
	'test_allreduce 400 all' \
	'test_allreduce 100 all site-speed 50G' \
	'test_allreduce 200 h0,h4,h1,h5,h2,h6,h3,h7' \
	'test_allreduce 800 all planes 4 speed 200G' \
	'test_allreduce 400 all profile ethernet' \
	'test_allreduce 400 all site-length 80km' \
	test_pauses_lose_nothing test_no_time_out_is_spurious test_losses_are_repaired_selectively \
	test_a_failed_link_is_repaired_in_one_round test_a_set_window_holds \
	test_a_shortened_link_leaves_no_trace
