#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Bad input gets one line, with its place, cause and remedy.
source "$(dirname "$0")/lib.sh"

test_words()
{
	assert_refused "unknown command 'fabrik'; see 'spx help'" 'fabrik add lab'
	assert_refused "use 'link add|del|set|show'" 'link sett h0:p0 down'
	assert_refused "unknown word 'leafs'; see 'spx fabric add help'" 'fabric add x clos leafs 2'
	assert_refused "the value of 'hosts' is missing" 'fabric add x clos leaves 1 spines 0 hosts'
	assert_refused "put 'clos' after the name" 'fabric add x leaves 2 spines 2 hosts 2'
	assert_refused "routing takes static|bgp, not 'ospf'" "$SMALL routing ospf"
	assert_refused "a quotation mark is not closed" "$SMALL" 'host show "h0'
	assert_refused "put 'cc dcqcn' before it" "$SMALL" 'host set all ai-rate 5M'
	assert_refused "leave out the port" "$SMALL" 'switch set leaf0:swp1 buffer 1M'
	assert_refused "nothing to set" "$SMALL" 'link set h0:p0'
	assert_refused "upgrade spx" 'format 2'
	assert_refused "runs no programs" "$SMALL" 'exec h0 true'
}

test_values()
{
	assert_refused "a speed such as 400G, not '400'" "$SMALL speed 400"
	assert_refused "loss 2 is out of range; give 0 to 1" "$SMALL" 'link set h0:p0 loss 2'
	assert_refused "pfc takes on|off, not 'yes'" "$SMALL" 'switch set all pfc yes'
	assert_refused "spectrum-x|ethernet|lossy" "$SMALL profile infiniband"
	assert_refused "size 0 is out of range" "$SMALL" 'run pair size 0'
	assert_refused "cannot name a fabric" 'fabric add my-lab'
	assert_refused "odd address" "$SMALL" 'host add x address 192.0.2.2'
	assert_refused "198.18.0.1 is in use" "$SMALL" 'host add x address 198.18.0.1'
}

test_names()
{
	assert_refused "no fabric; make one with 'spx fabric add'" 'host show'
	assert_refused "no fabric named other; choose from lab" "$SMALL" '-f other host show'
	assert_refused "fabric lab exists" "$SMALL" "$SMALL"
	assert_refused "no host 'h4'; see 'spx host show'" "$SMALL" 'run incast hosts h0-h4000000000'
	assert_refused "leaf0 is a switch; name a host" "$SMALL" 'host set leaf0 stall on'
	assert_refused "its ports are swp1 to swp4" "$SMALL" 'link set leaf0:swp0 down'
	assert_refused "already has a node 'H0'" "$SMALL" 'host add H0'
	assert_refused "already cabled to h0:p0" "$SMALL" 'host add x' 'link add x:p0 leaf0:swp1'
	assert_refused "has no cable" "$SMALL" 'host add x' 'link set x:p0 down'
	assert_refused "h1 is listed twice" "$SMALL" 'run incast hosts h0-h2,h1'
	assert_refused "at least two hosts" "$SMALL" 'run allreduce hosts h0'
}

test_limits()
{
	local clos='fabric add lab clos'

	assert_refused "an sn5600 has at most 256" 'fabric add lab' 'switch add s ports 257'
	assert_refused "each leaf needs 51.6 Tb/s" "$clos leaves 2 spines 1 hosts 128"
	assert_refused "each spine needs 300 ports" "$clos leaves 300 spines 1 hosts 1 speed 100G"
	assert_refused "an sn5400 stops at 400G" "$SMALL model sn5400" 'link set h0:p0 speed 800G'
	assert_refused "leaf0 needs 51.6 Tb/s" "$clos leaves 1 spines 0 hosts 128" \
		'link set h0:p0 speed 800G'
	assert_refused "nothing joins the leaves" "$clos leaves 2 spines 0 hosts 2"
	assert_refused "use a multiple of 2" "$SMALL pods 2 cores 3"
	assert_refused "make it smaller" "$clos leaves 128 spines 1 hosts 128 pods 128 cores 1 speed 1G"
	assert_refused "use fewer hosts or qps" "$clos leaves 8 spines 1 hosts 16" 'run alltoall qps 1000'
	assert_refused "a list names at most 16777216" "$clos leaves 16 spines 1 hosts 64" \
		"host set $(printf 'all,%.0s' {1..16384})all mtu 1500"
}

# Without its words, a command works or gives one error.
test_bare_commands()
{
	local command errors

	spx help | sed -nE '/^Commands/,/^$/s/^  ([a-z]+( [a-z]+)?)\b.*/\1/p' >"$TEST_DIR/commands"
	grep -qx netns "$TEST_DIR/commands"
	while read -r command; do
		errors=$(sim 'fabric add lab' "$command" 2>&1 >/dev/null) || assert_eq $? 1 "$command"
		[[ $errors =~ ^(spx:\ [^$'\n']+)?$ ]] || fail "'$command' says: $errors"
	done <"$TEST_DIR/commands"
}

test_at_is_checked_when_typed()
{
	assert_refused "has no node 'leaf9'" "$SMALL" 'at 1ms link set leaf9:swp1 down'
	assert_refused "'at' takes a 'set' command" "$SMALL" 'at 1ms fabric del'
	assert_refused "a time such as" "$SMALL" 'at 5 link set h0:p0 down'
}

test_files()
{
	assert_fails "cannot read $TEST_DIR/none: No such file" spx sim "$TEST_DIR/none"
	assert_fails "Is a directory" spx sim "$TEST_DIR"
	assert_fails "is not text" spx sim "$(command -v spx)"
	printf '%s\n' "$SMALL" 'fabric show' >"$TEST_DIR/lab"
	assert_fails "cannot write the output" sh -c "spx sim $TEST_DIR/lab >/dev/full"
}

test_error_stops_the_file()
{
	assert_eq "$(sim_failing "$SMALL" 'host show h9' 'fabric show')" "" "the output"
}

run_tests test_words test_values test_names test_limits test_at_is_checked_when_typed test_files \
	test_bare_commands test_error_stops_the_file
