#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Topologies that are wrong, or past a limit.
source "$(dirname "$0")/import_lib.sh"

# refused MESSAGE [OPTIONS]: for standard input, saved as the file "t", in 400 MB of memory.
refused()
{
	cd "$TEST_DIR"
	cat >t
	(
		ulimit -v 400000
		assert_refused "$1" "fabric add lab import t ${2-}"
	)
}

# bad MESSAGE LINE...
bad()
{
	printf '%s\n' "${@:2}" | refused "$1"
}

test_any_format()
{
	assert_refused "cannot read /no/such: No such file" 'fabric add lab import /no/such'
	assert_refused "Is a directory" 'fabric add lab import /'
	assert_refused "the value of 'import' is missing" 'fabric add lab import'
	assert_refused "name is missing; put it before 'import'" 'fabric add import t'
	assert_refused "the file gives the shape" 'fabric add lab import t planes 2'
	assert_refused "the file gives the shape" "$SMALL import t"
	bad "t: it is empty" '' '# nothing'
	bad "t:2: no topology (DOT, containerlab, htsim, HPCC) starts with 'My'" '' 'My lab' '3 1 2'
	printf 'graph\0' | refused "t is not text"
	seq 1000 | gzip | head -c 100 | refused "damaged or cut short"
	echo 'graph { leaf -- h0; leaf -- h1; leaf -- h2; leaf -- h3; leaf -- h4 }' >"$TEST_DIR/five"
	refused "has room for 4 hosts" 'addresses 10.0.0.0/28' <"$TEST_DIR/five"
	refused "netns-init: " 'netns-init h9' <"$TEST_DIR/five"
}

test_dot()
{
	bad "t:4: syntax error near ']'" '# 70 spines' 'graph {' 'a -- b' 'c [function=]' '}'
	bad "t:2: the graph ends too early" 'graph {' 'a -- b'
	bad "a quotation mark, '<' or comment is not closed" 'graph {' '"a -- b' '}'
	bad "t:2: syntax error near 'c'" 'graph { a -- b }' 'c -- d }'
	bad "t:2: a second graph" 'graph { a -- b }' 'graph { c -- d }'
	bad "t:2: a name with '-1' in it needs quotation marks" 'graph {' 'leaf-1 -- h0' '}'
	bad "t:2: a word that starts with 100G needs quotation" 'graph {' 'a -- b [speed=100G]' '}'
	bad "t:2: speed takes a speed such as 400G" 'graph {' 'leaf -- h0 [speed=fast]' '' '}'
	bad "t:4: leaf:swp1 has a cable already, from line 2" 'graph {' 'leaf:swp1 -- h0:eth1' '' \
		'h1:eth1 -- leaf:swp1' '' '}'
	bad "t:3: 'my host' cannot name a host" 'graph {' 'leaf' 'leaf -- "my host"' '' '}'
	bad "t:3: a and A are different things" 'graph {' 'a [function=host]' 'A [function=leaf]' '}'
	bad "t:2: the host h0 has 9 cables, but at most 8" 'graph {' "h0 -- {$(echo sw{1..9})}" '}'
	bad "hosts cannot be cabled to each other" 'graph { h0 -- h1 }'
	bad "t:2: unknown word 'colour'" 'graph {' 'leaf [spx="colour red"]' '}'
	bad "t:3: h0 has the id 4" 'graph {' 'h0 [spx="id 4"]' 'h1 [spx="id 4"]' '}'
	bad "t:2: split takes a list" 'graph {' 'leaf [spx="ports 2 split swp3:2"]' '}'
	bad "t:2: loss 7 is out of range" 'graph {' 'leaf -- h0 [spx="loss 7"]' '}'
	bad "cannot give a shape" 'graph { spx="import /etc/passwd"; leaf }'
	bad "there is no graph" '// nothing'
}

test_containerlab()
{
	local top=('topology:' '  nodes:' '    a: {kind: bridge}' '    b:')

	bad "t:1: it looks like YAML, but lacks" 'name: lab'
	bad "t:2: 'topology' needs 'nodes'" 'topology:' '  nodes: [a, b]'
	bad "t:3: YAML does not allow a tab" 'topology:' '  nodes:' $'\t\ta:'
	bad "t:5: there is a node A already, at line 3" "${top[@]}" '    A:'
	bad "t:5: the node c needs settings" "${top[@]}" '    c: linux'
	bad "t:5: the label spx-role takes" "${top[@]}" '    c: {labels: {spx-role: leaf}}'
	bad "t:6: the endpoint's node c is not" "${top[@]}" '  links:' '  - endpoints: [a:e1, c:e1]'
	bad "t:6: a link needs two endpoints" "${top[@]}" '  links:' '  - endpoints: [a:e1]'
	bad "t:6: an endpoint is like" "${top[@]}" '  links:' '  - endpoints: [a, b]'
	bad "t:6: 'links' is a list" "${top[@]}" '  links:' '    endpoints: [a:e1, b:e1]'
	bad "t:5: the alias *x has no finished anchor" "${top[@]}" '    c: &x {<<: *x}'
	bad "if this is a template" "${top[@]}" '{{- range .leaves }}' '    c:'
	bad "t:6: a second document" "${top[@]}" '---' 'name: other'
	bad "t:5: control characters are not allowed" "${top[@]}" $'    c\a:'
	bad "t:5: did not find expected key" "${top[@]}" '   c:'
}

test_htsim()
{
	local good=('Nodes 4' 'Tiers 2' 'Podsize 4' 'Tier 0' 'Downlink_speed_Gbps 100'
		'Downlink_Latency_ns 1' 'Radix_Down 2' 'Radix_Up 2' 'Tier 1'
		'Downlink_speed_Gbps 100' 'Downlink_Latency_ns 1' 'Radix_Down 2')

	bad "t:2: 'Connections' is no key of an htsim topology; a connection matrix" 'Nodes 4' \
		'Connections 1'
	bad "t:2: there are 2 tiers, but no 'Tier 1'" "${good[@]:0:8}"
	bad "t:9: this tier lacks Radix_Down" "${good[@]:0:11}"
	bad "t:13: Radix_Down was given already, at line 12" "${good[@]}" 'Radix_Down 2'
	bad "t:13: Nodes belongs before the first 'Tier'" "${good[@]}" 'Nodes 2'
	bad "t:13: Tier 2 is out of range" "${good[@]}" 'Tier 2'
	bad "t:12: Radix_Down must be 2" "${good[@]:0:11}" 'Radix_Down 3'
	bad "t:8: Radix_Up 2 is no multiple of the next tier's Bundle, 4" "${good[@]}" 'Bundle 4'
	bad "t:8: Radix_Up 0 is no multiple" "${good[@]/Up 2/Up 0}"
	bad "t:3: two tiers make one pod" "${good[@]/Podsize 4/Podsize 2}"
	bad "t:5: Downlink_speed_Gbps takes a whole number, not 'fast'" "${good[@]/100/fast}"
	bad "t:1: unexpected 'hosts'" 'Nodes 4 hosts'
}

test_hpcc()
{
	bad "t:1: a topology's header has 3 words" 2 '0 1 3 100 1000 2'
	bad "t:1: the header counts 3 switches among 2 nodes" '2 3 1'
	bad "t:2: a switch's id 3 is out of range" '3 1 2' 3
	bad "t:2: switch 0 comes twice" '3 2 2' '0 0'
	bad "t:3: the file ends after 1 of the 2 links" '3 1 2' 0 '0 1 1Gbps 1us 0'
	bad "t:3: a node's id 3 is out of range" '3 1 1' 0 '0 3 1Gbps 1us 0'
	bad "t:11: the host h0 has 9 cables" '2 1 9' 0 '0 1 '{1..9}'Gbps 1us 0'
	bad "t:3: a link has 5 words" '3 1 2' 0 '0 1 1Gbps 1us' '0 2 1Gbps 1us'
	bad "t:3: a link's rate is like 100Gbps, not '100GB/S'" '2 1 1' 0 '0 1 100GB/S 1us 0'
	bad "t:3: the rate 1Mbps is out of range" '2 1 1' 0 '0 1 1Mbps 1us 0'
	bad "t:3: a link's delay takes a time" '2 1 1' 0 '0 1 1Gbps 0,001ms 0'
	bad "t:3: a link's delay 1s is out of range" '2 1 1' 0 '0 1 1Gbps 1s 0'
	bad "t:3: a link's error rate is from 0 to 1, not 'nan'" '2 1 1' 0 '0 1 1Gbps 1us nan'
}

test_limits_of_size()
{
	truncate -s 129M "$TEST_DIR/sparse"
	assert_refused "larger than the limit of 128M" "fabric add lab import $TEST_DIR/sparse"
	assert_refused "larger than the limit of 128M" "fabric add lab import /dev/zero"
	head -c 1M /dev/zero | gzip >"$TEST_DIR/part"
	for _ in {1..1000}; do echo "$TEST_DIR/part"; done | xargs cat |
		refused "larger than the limit of 128M"

	bad "t:1: 4000000000 nodes are more than the limit" '4000000000 1 1'
	bad "t:1: 4000000000 links are more than the limit" '3 1 4000000000'
	bad "t:1: the count of nodes 99999999999999999999 is out of" '99999999999999999999 1 1'
	bad "nodes are more than the limit" 'Nodes 4194304' 'Tiers 2' \
		'Tier '{0,1}$'\nDownlink_speed_Gbps 1\nDownlink_Latency_ns 1\nRadix_Down 2048\nRadix_Up 1'
	bad "links are more than the limit" 'Nodes 2048' 'Tiers 2' \
		'Tier 0'$'\nDownlink_speed_Gbps 1\nDownlink_Latency_ns 1\nRadix_Down 1\nRadix_Up 2047' \
		'Tier 1'$'\nDownlink_speed_Gbps 1\nDownlink_Latency_ns 1\nRadix_Down 2048'
	bad "more ports than the limit" 'graph {' s{1..1100}{a:swp2048--,b:swp2048} '}'
}

test_limits_of_yaml()
{
	local lines=('a0: &a0 [x, x, x, x, x, x, x, x]') i

	for i in {1..30}; do
		lines+=("a$i: &a$i [$(printf "*a$((i - 1)), %.0s" {1..8})]")
	done
	bad "t:7: with its aliases followed, it has more values than the limit" "${lines[@]}"
	lines=('a0: &a0 {x: y}')
	for i in {1..100}; do
		lines+=("a$i: &a$i {<<: *a$((i - 1))}")
	done
	bad "nests deeper than the limit of 64" "${lines[@]}"
	bad "more %TAG directives than the limit" '%TAG !'{1..99}'! x' '---' 'name: lab'
	{ echo -n 'topology: ' && head -c 5M /dev/zero | tr '\0' '['; } |
		refused "t:1: it nests deeper than the limit of 64"
}

test_limits_of_dot()
{
	local expands="past the limit for a file of its size"

	bad "$expands" "graph { {$(echo a{1..5000})} -- {$(echo b{1..5000})} }"
	bad "$expands" "graph { $(echo a{1..5000},) a -- $(echo b{1..5000},) b }"
	bad "for a file of its size" 'graph {' a{1..9000} "a [$(echo k{1..9000}=1)]" '}'
	bad "$expands" 'graph {' "node [os=$(printf 'x%.0s' {1..9000})]" a{1..9000} '}'
	{ echo -n 'graph ' && head -c 1M /dev/zero | tr '\0' '{'; } |
		refused "t:1: subgraphs nest deeper than the limit of 32"
	bad "a chain of edges is too long" "graph { $(echo a{1..9000}--) b }"
}

run_tests test_any_format test_dot test_containerlab test_htsim test_hpcc test_limits_of_size \
	test_limits_of_yaml test_limits_of_dot
