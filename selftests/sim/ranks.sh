#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The simulator under mpirun: any number of ranks prints what one process does.
source "$(dirname "$0")/lib.sh"

RACKS='clos leaves 4 spines 4 hosts 4'
MPIRUN=(mpirun --allow-run-as-root --oversubscribe --bind-to none --quiet
	--mca pml ob1 --mca btl 'self,vader')
# Otherwise mpirun takes two seconds to end a job whose status is not 0.
HASTE=(--mca odls_base_sigkill_timeout 0)

need_mpi()
{
	command -v mpirun.openmpi >/dev/null || skip "Open MPI is not installed"
}

# ranks N ARG...: spx on N ranks
ranks()
{
	timeout 120 "${MPIRUN[@]}" "${HASTE[@]}" -n "$1" spx "${@:2}"
}

# assert_alike COUNTS [OPTION]...: with each count of ranks, the fabric file on standard
# input gives the output, status and files that it gives alone.  Those stay in alone/.
assert_alike()
{
	local count status

	need_mpi
	cd "$TEST_DIR"
	cat >fabric
	for count in alone $1; do
		mkdir "$count"
		(
			cd "$count"
			status=0
			if [[ $count == alone ]]; then
				timeout 120 spx sim ../fabric "${@:2}" || status=$?
			else
				ranks "$count" sim ../fabric "${@:2}" || status=$?
			fi >output 2>errors </dev/null
			echo $status >status
		)
		! grep '^spx: ' "$count/errors" || fail "the file has an error"
		diff -r alone "$count" | cut -c-400 | head -20
	done
}

# assert_reports CONDITION: a jq condition holds of the list of all reports.
assert_reports()
{
	assert_json "$(jq -cs 'flatten | map(select(.digest) |
		{failed_flows, drops, retransmits, ecn_marks, pauses})' alone/output)" "$1"
}

test_patterns_and_profiles()
{
	local profile pattern

	assert_alike '2 4' -j < <(
		for profile in spectrum-x ethernet lossy; do
			echo "fabric add ${profile%-x} $RACKS profile $profile"
			for pattern in pair permutation bisection incast allreduce allgather \
				reducescatter 'alltoall qps 2' 'train compute 5us steps 2' \
				'permutation duration 30us load 0.5 sample 5us'; do
				echo "run $pattern size 128K"
			done
			echo 'run incast size 1M'
			echo stats
		done
	)
	assert_reports 'length == 33 and all(.failed_flows == 0) and any(.ecn_marks > 0)'
}

test_shapes()
{
	local shape n=0

	assert_alike '2 3' -j < <(
		for shape in "$RACKS planes 4" "$RACKS rails 2" "$RACKS dual-homed" "$RACKS ipv6" \
			'clos pods 2 leaves 2 spines 2 hosts 2 cores 2' 'clos leaves 1 spines 0 hosts 5'; do
			echo "fabric add lab$((n++)) $shape"
			printf '%s\n' 'run alltoall size 64K' stats 'fabric del'
		done
	)
	assert_reports 'length == 6 and all(.failed_flows == 0)'
}

test_faults()
{
	assert_alike '2 4' -j <<-EOT
	fabric add lab $RACKS convergence 20us
	at 10us link set leaf0:swp5 down
	at 15us switch set spine1 down
	at 50us switch set spine1 up
	link set leaf2:swp7 flap 12us count 3
	link set leaf1:swp8 loss 2%
	link set leaf3:swp7 corrupt 2%
	run alltoall size 256K sample 20us
	stats
	drops headers
	fabric add planes $RACKS planes 2
	at 10us link set h1:p0 down
	at 30us link set h1:p0 up
	run allreduce size 4M
	link set h2 down
	run permutation size 1M timeout 100us
	host set all ack-timeout 20us
	run permutation size 1M duration 300us
	run allreduce size 1M
	stats
	drops
	EOT
	assert_reports '(.[0] | .drops > 0 and .retransmits > 0 and .failed_flows == 0) and
		(.[2:] | length == 3 and all(.failed_flows > 0))'
	assert_eq "$(<alone/status)" 1 "the exit status"
}

test_pauses()
{
	assert_alike '2 4' -j <<-EOT
	fabric add lab $RACKS
	host set all cc none
	switch set all buffer 1M
	run incast size 1M
	switch set all watchdog on watchdog-interval 100us watchdog-polls 1
	at 10us host set h0 stall on
	at 60us trace h5 h0
	at 150us trace h5 h0
	at 150us fabric validate
	at 300us host set h0 stall off
	run incast hosts h0,h5,h9 size 2M
	host set h0 stall on
	run pair hosts h5,h0 duration 50us
	run pair hosts h6,h1 size 1M
	stats
	drops
	EOT
	assert_reports '.[0].pauses > 0 and .[0].drops == 0 and .[1].drops > 0'
}

test_tenants_and_background()
{
	assert_alike '2 4' -j <<-EOT
	fabric add lab $RACKS
	tenant add red hosts h0-h15/2 addresses 10.0.0.0/24
	tenant add blue hosts h1-h15/2 addresses 10.0.0.0/24
	run alltoall tenant red size 256K name red background
	run permutation tenant blue duration 60us name blue background
	at 10us trace h0 h14
	run incast tenant blue size 64K
	stats
	wait
	tenant del red
	tenant del blue
	run alltoall size 64K
	run permutation size 1G background
	run pair size 64K
	EOT
	assert_reports 'length == 5 and all(.failed_flows == 0)'
}

# Nodes that come after a run, or in the midst of one, and cables that are quicker than a step.
test_changes()
{
	assert_alike '2 3' -j <<-EOT
	fabric add lab $RACKS spare-ports 2 convergence 0
	run alltoall size 16K
	host add late
	link add late:p0 leaf1:swp9
	run permutation duration 60us background
	run pair hosts late,h0 size 64K
	switch add extra ports 4
	link add extra:swp1 leaf0:swp10
	link add extra:swp2 leaf1:swp10
	link add extra:swp3 leaf2:swp10
	link add extra:swp4 leaf3:swp10
	link del leaf0:swp5
	wait
	switch set all latency 20ns
	link set spine0,spine1,spine2,spine3 length 2m
	run alltoall size 16K
	link set spine0 length 2km
	run alltoall size 16K
	stats
	EOT
	assert_reports 'length == 5 and all(.failed_flows == 0)'
}

# Each flow but the first waits for a trigger that other hosts fire.
test_scheduled_flows()
{
	cat >"$TEST_DIR/triggers.cm" <<-EOT
	Nodes 16
	Connections 7
	Triggers 3
	0->5 id 1 start 0 size 200000 send_done_trigger 1 recv_done_trigger 3
	9->4 id 2 trigger 1 size 50000 recv_done_trigger 2 send_done_trigger 3
	6->12 id 3 trigger 1 size 300000 send_done_trigger 2
	13->1 id 4 trigger 2 size 100000
	7->1 id 5 trigger 2 size 100000
	14->8 id 6 trigger 3 size 10000
	2->11 id 7 trigger 3 size 10000
	trigger id 1 oneshot
	trigger id 2 barrier count 2
	trigger id 3 multishot
	EOT
	printf '%s\n' '0 0' '10000 60' '400000 100' >"$TEST_DIR/sizes"
	assert_alike '2 4' -j <<-EOT
	fabric add lab $RACKS
	link set leaf1:swp5 loss 2%
	run flows ../triggers.cm csv triggers.csv
	run flows ../triggers.cm name behind background
	run poisson cdf ../sizes count 300 load 0.5 csv flows.csv slowdown-csv slowdowns.csv
	wait
	stats
	EOT
	assert_reports 'length == 3 and all(.failed_flows == 0) and any(.retransmits > 0)'
	assert_eq "$(wc -l <alone/flows.csv)" 301 "the number of lines"
}

test_flows_that_wait_in_vain()
{
	printf '%s\n' 'Nodes 16' 'Connections 4' '0->5 start 0 size 100 send_done_trigger 1' \
		'9->4 start 0 size 50000 recv_done_trigger 2' '13->1 trigger 1 size 100' \
		'14->8 trigger 2 size 100' 'trigger id 1 oneshot' 'trigger id 2 oneshot' \
		>"$TEST_DIR/triggers.cm"
	assert_alike '2 4' -j <<-EOT
	fabric add lab $RACKS
	host set h0 ack-timeout 50us retries 1
	link set h5 down
	run flows ../triggers.cm csv triggers.csv
	EOT
	assert_json "$(<alone/output)" '[.failed_flows, .finished_flows] == [2, 2] and .time_us < 200'
}

# pick VARIABLE CHOICE...
pick()
{
	printf -v "$1" %s "${*:2 + RANDOM % ($# - 1):1}"
}

random_fabric()
{
	local profile shape pattern change spine plane='' i

	pick profile spectrum-x ethernet lossy
	pick shape 'planes 2' 'links 2' dual-homed 'pods 2 cores 2' 'sites 2 site-length 1km'
	[[ $shape != planes* ]] || plane=p1
	echo "fabric add lab clos leaves 2 spines 2 hosts 3 $shape profile $profile convergence 9us"
	for ((i = 0; i < 5; i++)); do
		spine=${plane}spine$((RANDOM % 2))
		pick change "switch set $spine down" "switch set all up" "link set $spine loss 1%" \
			"link set ${plane}leaf$((RANDOM % 2)) length $((RANDOM % 200 + 1))m" \
			"link set $spine speed 100G" "switch set all latency $((RANDOM % 900))ns" \
			"host set h$((RANDOM % 3)) stall on" "host set all stall off"
		echo "at $((RANDOM % 30000))ns $change"
	done
	echo 'at 31us host set all stall off'
	for i in background ''; do
		pick pattern permutation incast alltoall allreduce
		echo "run $pattern size $((RANDOM * 8 + 4096)) seed $RANDOM timeout 200us $i"
	done
	printf '%s\n' wait stats drops 'fabric del'
}

test_random_files()
{
	local files=${SPX_RANDOM_FILES:-8} round

	RANDOM=${SPX_SEED:-1}
	for ((round = 0; round < files; round++)); do
		random_fabric
	done >"$TEST_DIR/random"
	assert_alike '2 3' -j <"$TEST_DIR/random"
	assert_reports "length == 2 * $files"
}

test_observations()
{
	assert_alike '2 4' --report report.html <<-EOT
	fabric add lab $RACKS
	link set leaf1:swp5 loss 5%
	capture leaf0:swp5 leaf0.pcap count 100
	capture leaf1:swp5 leaf1.pcap
	sample leaf0,leaf1,spine1 queues.csv every 2us
	sample h4,h8 flows.csv to h0,h12 every 3us count 10
	trace h4 h0 packets 20 every 2
	at 10us trace h4 h0
	run incast size 512K
	run alltoall size 32K
	trace h0 h15
	fabric validate
	fabric save
	drops clear
	link set h3 down
	drops
	snapshot
	EOT
	assert_contains "$(<alone/output)" 'leaf0:swp5: 100 frames written'
	assert_range "$(wc -l <alone/queues.csv)" 100 100000 "the number of rows"
}

test_metrics()
{
	assert_alike 3 <<-EOT
	fabric add lab $RACKS
	link set leaf1:swp5 loss 5%
	run alltoall size 64K
	metrics
	EOT
	assert_contains "$(<alone/output)" cable_loss
}

test_following_drops()
{
	local file total='map(arrays | .[].count) | add'

	need_mpi
	file=$(printf '%s\n' "fabric add lab $RACKS" 'drops follow' 'link set h1,h5 loss 5%' \
		'link set leaf1:swp5 down' 'run alltoall size 64K')
	assert_eq "$(ranks 3 -j sim - <<<"$file" | jq -s "$total")" \
		"$(sim "$file" | jq -s "$total")" "the number of drops and events"
}

test_errors()
{
	local out status=0

	need_mpi
	out=$(printf '%s\n' "$SMALL" 'run pair size 1G background' 'run pair size 64K' frobnicate |
		ranks 3 sim - 2>"$TEST_DIR/errors") || status=$?
	assert_eq $status 1 "the exit status"
	assert_eq "$(grep -c Digest <<<"$out")" 1 "the number of reports"
	assert_eq "$(<"$TEST_DIR/errors")" \
		"spx: standard input:4: unknown command 'frobnicate'; see 'spx help'"
	assert_fails 'cannot read' ranks 2 sim "$TEST_DIR/none"
	assert_eq "$(ranks 2 sim help)" "$(spx sim help)" "the help"
}

# start_long_run: sets $job to mpirun, and $pids to its two ranks, once traffic flows.
start_long_run()
{
	need_mpi
	cd "$TEST_DIR"
	printf '%s\n' "$SMALL" 'sample h0 queue.csv every 1us' 'run permutation duration 60s' >fabric
	# shellcheck disable=SC2016
	timeout 60 "${MPIRUN[@]}" -n 2 \
		sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec spx -j sim fabric' >output 2>errors &
	job=$!
	wait_for 30 test -s queue.csv
	pids=("$(<pid0)" "$(<pid1)")
}

assert_job_ends()
{
	local status=0

	wait "$job" || status=$?
	assert_eq $status "$1" "the exit status"
	wait_for 10 test ! -e "/proc/${pids[0]}/exe" -a ! -e "/proc/${pids[1]}/exe"
}

# test_interrupt SIGNAL: mpirun passes on Ctrl-C as TERM.
test_interrupt()
{
	start_long_run
	kill "-$1" "${pids[@]}"
	assert_job_ends 130
	assert_json "$(jq 'select(.digest)' output)" '.interrupted and .bytes > 0'
}

# test_death RANK
test_death()
{
	start_long_run
	kill -KILL "${pids[$1]}"
	assert_job_ends 137
}

test_without_open_mpi()
{
	: >"$TEST_DIR/libmpi.so.40"
	assert_fails 'cannot load Open MPI' env LD_LIBRARY_PATH="$TEST_DIR" OMPI_COMM_WORLD_SIZE=2 \
		spx sim /dev/null
	assert_fails "use Open MPI's mpirun" env PMI_SIZE=2 spx sim /dev/null
	assert_eq "$(LD_DEBUG=files spx sim /dev/null 2>&1 | grep -c libmpi || :)" 0 "mentions of libmpi"
}

run_tests test_patterns_and_profiles test_shapes test_faults test_pauses \
	test_tenants_and_background test_changes test_scheduled_flows \
	test_flows_that_wait_in_vain test_random_files \
	test_observations test_metrics test_following_drops test_errors 'test_interrupt INT' \
	'test_interrupt TERM' 'test_death 0' 'test_death 1' test_without_open_mpi
