#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Traffic on graphs that are no Clos network, and on large ones that are.
source "$(dirname "$0")/lib.sh"

# Turns lines of "A B [PARAMETER VALUE]..." into a fabric. Names that start with h are hosts.
fabric_of()
{
	awk 'function end(node) {
		return node ~ /^h/ ? node ":p" ports[node]++ : node ":swp" (++ports[node])
	}
	{
		for (i = 1; i <= 2; i++)
			if (!($i in ports))
				ports[nodes[++count] = $i] = 0
		$1 = end($1)
		$2 = end($2)
		links[NR] = "link add " $0
	}
	END {
		print "fabric add lab"
		for (i = 1; i <= count; i++)
			print (nodes[i] ~ /^h/ ? "host add " nodes[i] " planes " ports[nodes[i]] : \
						 "switch add " nodes[i] " ports " ports[nodes[i]])
		for (i = 1; i <= NR; i++)
			print links[i]
	}'
}

ring()
{
	local i

	for i in {0..8}; do
		echo "s$i s$(((i + 1) % 9))"
		echo "h$i s$i"
	done
}

torus()
{
	local i

	for i in {0..15}; do
		echo "s$i s$((i / 4 * 4 + (i + 1) % 4))"
		echo "s$i s$(((i + 4) % 16))"
		echo "h$i s$i"
	done
}

# Four groups of three switches, with one long link between any two groups
dragonfly()
{
	local i group other

	for i in {0..11}; do
		group=$((i / 3))
		other=$(((group + i % 3 + 1) % 4))
		echo "s$i s$((group * 3 + (i + 1) % 3))"
		((other < group)) || echo "s$i s$((other * 3 + 2 - i % 3)) length 1km"
		echo "h$i s$i"
	done
}

# Dual-homed hosts with their ports in either order, one on a spine, a peer link,
# parallel links, mixed speeds and a switch without hosts
campus()
{
	printf '%s\n' 's0 s1' 'h0 s0' 'h0 s1' 'h1 s1 speed 25G' 'h1 s0 speed 25G' 'h2 s2' 'h2 s3' \
		'h3 s3' 's0 s3' 's0 s3 speed 100G' 's1 s3' 's2 s3' 's2 s4' 's4 s1'
}

# Each server's GPUs share a switch that leads nowhere else.
servers()
{
	local i

	for i in {0..7}; do
		echo "h$i nv$((i / 2)) speed 800G"
		echo "h$i leaf$((i % 2)) speed 100G"
	done
	printf '%s\n' 'leaf0 s0' 'leaf0 s1' 'leaf1 s0' 'leaf1 s1'
}

# test_graph GRAPH: every pair gets through, also after the first link of s0 has failed.
test_graph()
{
	local fabric profile fault

	fabric=$($1 | fabric_of)
	for profile in spectrum-x ethernet; do
		for fault in '' 'link set s0:swp1 down'; do
			assert_json "$(sim "${fabric/add lab/add lab profile $profile}" "$fault" \
				'run alltoall size 64K')" '.drops == 0 and .failed_flows == 0'
		done
	done
}

# test_ports GRAPH FROM,TO USED [FAULT]: USED says for each of the sender's ports if it sends.
test_ports()
{
	assert_json "$(sim "$($1 | fabric_of)" "${4+link set $4 down}" "run pair hosts $2 size 1M" \
		"stats ${2%,*}")" "map(.tx_packets > 0) == $3"
}

# test_large SHAPE...: 8,192 hosts, rerouted on the way
test_large()
{
	assert_json "$(sim "fabric add lab clos $* convergence 0" \
		'at 1us link set h1:p0 speed 100G' 'run permutation size 4K')" \
		'.flows == 8192 and .failed_flows == 0 and .drops == 0'
}

run_tests 'test_graph ring' 'test_graph torus' 'test_graph dragonfly' 'test_graph campus' \
	'test_graph servers' 'test_ports servers h0,h1 [true,false]' \
	'test_ports servers h0,h2 [false,true]' 'test_ports servers h0,h1 [false,true] h0:p0' \
	'test_ports campus h0,h1 [true,true]' 'test_ports campus h0,h3 [true,true]' \
	'test_ports campus h2,h3 [false,true]' \
	'test_large leaves 128 spines 64 hosts 64 planes 2 model sn6800' \
	'test_large pods 8 leaves 32 spines 32 hosts 32 cores 256 core-links 4'
