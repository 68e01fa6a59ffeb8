#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What each format of topology means, the options of an import, and `fabric export`.
source "$(dirname "$0")/import_lib.sh"

write_dot()
{
	cat >"$TEST_DIR/lab" <<-'EOT'
	/* Two leaves under a spine */
	strict graph lab {
	  "oob-mgmt-switch" [function="leaf"]
	  "a" [function="Leaf" memory="512"]
	  "b" [os="sonic-202305"]
	  "end" [function="fake"]
	  "idle" [function="host"]
	  # 2 servers, and one that is known by its only cable
	  "one":"eth2" -- "b":"eth1"
	  "one":"eth1" -- "a":"swp1s1"
	  "two":"eth0" -- "A":"swp2" [speed="100G" length="10m"]
	  "a":"swp9" -- "top":"swp1"; "a":"swp10" -- "top":"swp2"
	  "top":"swp1" -- "a":"swp9"
	  "b":"eth9" -- "top":"swp3"
	  "b":"eth4" -- "b":"eth5"
	  "a":"swp3" -- "end":"swp1"
	  "a":"eth0" -- "oob-mgmt-switch":"swp1"
	  "one":"eth0" -- "top":"swp4"
	}
	EOT
}

test_dot()
{
	write_dot
	diff <(links "$TEST_DIR/lab") - <<-EOT
	a:swp2 two:p0 100G 10m
	a:swp9 top:swp1 400G 30m
	a:swp10 top:swp2 400G 30m
	a:swp1s1 one:p0 400G 3m
	b:swp1 one:p1 400G 3m
	b:swp9 top:swp3 400G 30m
	EOT
	assert_remarks '2 hosts, 3 switches and 6 links' '1 management node: oob-mgmt-switch' \
		'2 management links' '1 fake node: end' '1 link to a fake node' '1 self-loop' \
		'1 repeat of a link' '1 uncabled host: idle' 'b:eth1 to swp1'
	assert_json "$(import "$TEST_DIR/lab" '' 'run alltoall size 1M')" '.bytes == 2 * 1048576'
	assert_reads_as_saved "$TEST_DIR/lab"
}

test_plain_graphviz()
{
	echo 'digraph { {u v} -> {x y}; x -> n1; y -> n2; y -> gpu; spine9 }' >"$TEST_DIR/lab"
	assert_json "$(import "$TEST_DIR/lab" '' 'host show')" 'map(.name) == ["n1", "n2", "gpu"]'
	assert_remarks '3 hosts, 5 switches and 7 links' 'took 5 nodes for switches: spine9, u, v'
}

test_names_with_both_kinds_of_word()
{
	echo 'graph { "gpu-spine1" -- {"gpu-leaf1" "gpu-leaf2"}; "gpu-leaf1" -- "server-leaf1"
		{"gpu-leaf1" "gpu-leaf2"} -- "leaf1-gpu" }' >"$TEST_DIR/lab"
	assert_json "$(import "$TEST_DIR/lab" '' 'host show')" \
		'map(.name) == ["server-leaf1", "leaf1-gpu"]'

	cat >"$TEST_DIR/lab" <<-'EOT'
	topology:
	  nodes:
	    a: {kind: linux, image: "cumulus/host:frr"}
	    b: {kind: linux, image: "lab/frr:8"}
	  links: [{endpoints: ["a:eth1", "b:eth1"]}]
	EOT
	assert_json "$(import "$TEST_DIR/lab" '' 'host show')" 'map(.name) == ["a"]'
}

test_containerlab()
{
	cat >"$TEST_DIR/lab" <<-'EOT'
	name: lab
	x-bridge: &bridge {kind: bridge}
	topology:
	  defaults: {kind: linux}
	  kinds:
	    linux: {image: alpine}
	  groups:
	    routers: {image: "quay.io/frrouting/frr:9"}
	  nodes:
	    r1: {group: routers}
	    r2:
	      <<: *bridge
	    r3: {labels: {spx-role: switch}}
	    r4:
	    a:
	    b: ~
	  links:
	    - endpoints: ["r1:eth1", r2:e1-7]
	    - type: veth
	      endpoints:
	        - {node: r2, interface: "1:1"}
	        - {node: r3, interface: eth1}
	    - endpoints: [r1:eth2, r4:eth1]
	    - endpoints: [a:eth1, r4:eth2]
	    - endpoints: [b:eth1, r3:eth2]
	    - endpoints: [r1:eth3, host:r1-eth3]
	    - {type: dummy, endpoint: {node: r1, interface: eth4}}
	EOT
	diff <(links "$TEST_DIR/lab") - <<-EOT
	r1:swp1 r2:swp7 400G 30m
	r1:swp2 r4:swp1 400G 30m
	r2:swp1 r3:swp1 400G 30m
	r3:swp2 b:p0 400G 3m
	r4:swp2 a:p0 400G 3m
	EOT
	assert_remarks '2 links to the outside' 'took 1 node for a switch: r4'
	assert_json "$(import "$TEST_DIR/lab" '' 'run pair size 1M')" '.bytes == 1048576'
	assert_reads_as_saved "$TEST_DIR/lab" no-tabs
}

test_htsim()
{
	printf '%s\n' 'Nodes 4' 'Tiers 3' 'Podsize 2' \
		'Tier 0' 'Downlink_speed_Gbps 200' 'Downlink_Latency_ns 100' 'Radix_Down 2' \
		'Radix_Up 2' 'Switch_Latency_ns 70' 'Queue_Up 100000' \
		'Tier 1' 'Downlink_speed_Gbps 100' 'Downlink_Latency_ns 1000' 'Radix_Down 1' \
		'Radix_Up 4' \
		'Tier 2' 'Downlink_speed_Gbps 50' 'Downlink_Latency_ns 5000' 'Radix_Down 4' \
		'Bundle 2' >"$TEST_DIR/lab"
	diff <(links "$TEST_DIR/lab" | grep -E '^(h3|leaf1|spine3):') - <<-EOT
	h3:p0 leaf1:swp2 200G 20m
	leaf1:swp3 spine2:swp1 100G 200m
	leaf1:swp4 spine3:swp1 100G 200m
	spine3:swp2 core1:swp3 50G 1km
	spine3:swp3 core1:swp4 50G 1km
	spine3:swp4 core3:swp3 50G 1km
	spine3:swp5 core3:swp4 50G 1km
	EOT
	assert_remarks '4 hosts, 10 switches and 24 links' 'left out 1 queue size'
	assert_json "$(import "$TEST_DIR/lab" '' 'switch show leaf0,core0')" \
		'map(.latency) == ["70ns", "0"]'
	assert_reads_as_saved "$TEST_DIR/lab"
}

# write_hpcc [HEADER]: the switches are 0 and 3, and host 5 has no cable.
write_hpcc()
{
	printf '%s\n' "${1-7 2 5}" '3 0' '1 0 25Gbps 0.001ms 0' '0 6 100000000000.0 1us 0.000000' \
		'2 3 50Gbps 1000ns 0' '4 3 400000Mbps 0.000002 0' '0 3 800Gbps 25ns 0.001' \
		'5 0 1Gbps 1us 0' 'Prose follows.' >"$TEST_DIR/lab"
}

# test_hpcc [HEADER]
test_hpcc()
{
	write_hpcc "$@"
	diff <(links "$TEST_DIR/lab") - <<-EOT
	h0:p0 switch0:swp1 25G 200m
	h1:p0 switch3:swp1 50G 200m
	h2:p0 switch3:swp2 400G 400m
	h3:p0 switch0:swp2 100G 200m
	switch0:swp3 switch3:swp3 800G 5m
	EOT
	assert_remarks '2 lines after the links' '1 uncabled host: id 5'
	assert_json "$(import "$TEST_DIR/lab" '' 'link show switch0:swp3')" '.[0].loss == "0.001"'
	assert_reads_as_saved "$TEST_DIR/lab"
}

test_rates()
{
	local rate

	for rate in 12.5GBps 12.5GB/s 100Gb/s 100000000Kbps 1e11 0.1Tbps 100GBPS; do
		printf '2 1 1\n0\n0 1 %s 1us 0' $rate >"$TEST_DIR/lab"
		assert_eq "$(links "$TEST_DIR/lab")" "h0:p0 switch0:swp1 100G 200m" "$rate"
	done
}

test_ids_survive()
{
	local saved run='run alltoall size 64K'

	write_hpcc
	saved=$(sim_text "fabric add lab import $TEST_DIR/lab" 'fabric save')
	assert_json "$(sim "$saved" 'host show')" 'map(.id) == [1, 2, 4, 6]'
	assert_eq "$(sim "$saved" "$run")" "$(import "$TEST_DIR/lab" '' "$run")" "the report"
	assert_exports "$saved"
}

# Two servers of two GPUs, on two rails
test_simai()
{
	printf '%s\n' '9 2 2 3 10 H100' '4 5 6 7 8' {0,1}' 4 2880Gbps 0.000025ms 0' \
		{2,3}' 5 2880Gbps 0.000025ms 0' {0,2}' 6 400Gbps 0.0005ms 0' \
		{1,3}' 7 400Gbps 0.0005ms 0' {6,7}' 8 400Gbps 0.0005ms 0' >"$TEST_DIR/lab"
	assert_json "$(import "$TEST_DIR/lab" '' 'switch show nvswitch5,switch6')" \
		'map(.model) == ["generic", "sn5600"]'
	assert_json "$(import "$TEST_DIR/lab" '' 'run pair hosts h0,h1 size 64M')" \
		'.flow_gbps.min > 2600'
	assert_json "$(import "$TEST_DIR/lab" 'profile ethernet' 'run pair hosts h0,h1 qps 8 size 8M' \
		'stats h0')" 'map(.tx_bytes > 0) == [true, false]'
	assert_json "$(import "$TEST_DIR/lab" '' 'run pair hosts h0,h3 size 16M')" \
		'.flow_gbps.min | . > 370 and . < 400'
	assert_json "$(import "$TEST_DIR/lab" 'speed 200G' 'link show h0')" \
		'map(.speed) == ["2880G", "200G"]'
	assert_json "$(import "$TEST_DIR/lab" '' 'run alltoall' 'fabric validate')" '.findings == []'
}

test_options()
{
	local out

	write_dot
	out=$(import "$TEST_DIR/lab" "profile lossy seed 9 speed 50G uplink-speed 200G \\
		model sn5400 spare-ports 2 addresses 10.9.0.0/24 ipv6 routing bgp netns-init two" \
		'fabric show' 'switch show a' 'host show two' 'link show a' 'run pair size 64K')
	jq -es '(.[0] | .profile == "lossy" and .seed == 9) and
		(.[1][0] | .model == "sn5400" and .ports == 12 and .pfc == false) and
		(.[2][0] | .netns == "init" and (.address | startswith("10.9.0.")) and .address6) and
		(.[3] | map(.speed) | sort == ["200G", "200G", "50G", "50G"])' <<<"$out" ||
		fail "$out"
}

test_large_switch_gets_a_larger_model()
{
	{ printf '301 1 300\n0\n' && seq -f '0 %g 100Gbps 1us 0' 300; } >"$TEST_DIR/lab"
	assert_json "$(import "$TEST_DIR/lab" '' 'switch show')" '.[0].model == "sn6800"'
	assert_remarks 'a larger model for 1 switch: switch0'
	assert_refused "switch0 needs 300 ports, but an sn5600" \
		"fabric add lab import $TEST_DIR/lab model sn5600"
}

# With the thresholds of 400G, this incast's median latency at 25G is near a millisecond.
test_ecn_suits_each_speed()
{
	local speed

	for speed in 25 100 400; do
		{
			printf '11 2 10\n9 10\n0 9 %sGbps 1us 0\n9 10 800Gbps 1us 0\n' $speed
			seq -f "%g 10 ${speed}Gbps 1us 0" 8
		} >"$TEST_DIR/lab"
		assert_json "$(import "$TEST_DIR/lab" '' 'switch show switch9:swp1-swp2')" \
			"map(.\"ecn-min\", .\"ecn-max\") == [375 * $speed, 3750 * $speed, 3e5, 3e6]"
		assert_json "$(import "$TEST_DIR/lab" 'profile ethernet' \
			"run incast size $((speed * 80))K")" \
			".drops == 0 and .latency_us.p50 < 100 and .goodput_gbps > 0.8 * $speed"
	done
}

# test_export SHAPE...
test_export()
{
	local run='run permutation size 256K seed 3' leaf=leaf1
	local lines=("fabric add lab clos leaves 4 spines 2 hosts 2 spare-ports 5 seed 5 $*")

	[[ $* != *planes* ]] || leaf=p0leaf1
	lines+=('switch add oob-mgmt model sn5400 ports 3' 'host add late planes 3 id 77'
		'switch split oob-mgmt:swp1 count 4' 'switch split oob-mgmt:swp3 count 2'
		'link add oob-mgmt:swp1s1 late:p2' "link add $leaf:swp7 $leaf:swp8"
		"link add oob-mgmt:swp2 $leaf:swp6 speed 100G length 2.5m corrupt 1e-6"
		'host set h0,h3 cc dcqcn ai-rate 20M' 'host set h1 cc rtt' 'host set h2:p0 mtu 5000'
		'switch set all ecn-min 20K' "switch set $leaf:swp3 ecn-min 10K pfc off"
		"link set $leaf:swp4 speed 50G loss 0.1%" "link set $leaf:swp3 down")
	assert_exports "${lines[@]}" 'host add uncabled'
	assert_exports "${lines[@]}"
	assert_eq "$(import "$TEST_DIR/export.dot" '' "$run")" "$(sim "${lines[@]}" "$run")" \
		"the report"
}

test_export_edges()
{
	assert_exports 'fabric add lab'
	assert_exports "$SMALL routing bgp ipv6 addresses 10.1.0.0/16"
	assert_json "$(import "$TEST_DIR/export.dot" 'profile lossy addresses 10.2.0.0/16' \
		'host show h0')" '.[0] | .address == "10.2.0.1" and .cc == "dcqcn"'
	assert_contains "$(sim_text "$SMALL" 'tenant add red hosts h0' 'fabric export' 2>&1)" \
		"leaves out tenants"
}

run_tests test_dot test_plain_graphviz test_names_with_both_kinds_of_word \
	test_containerlab test_htsim test_hpcc \
	"test_hpcc '7 2 1 5'" test_rates test_ids_survive test_simai test_options \
	test_large_switch_gets_a_larger_model test_ecn_suits_each_speed \
	'test_export profile ethernet rails 2' 'test_export planes 2 speed 200G' \
	'test_export dual-homed profile lossy' test_export_edges
