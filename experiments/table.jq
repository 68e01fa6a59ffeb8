# SPDX-License-Identifier: GPL-2.0
#
# The rows of one experiment, $id, from all its reports:
# {measure, unit, published, ours, origin}.  See Documentation/experiments.md.

def runs($name): [.[] | select(.name == $name)];
def run($name): runs($name)[0];
def mean: add / length;
def percent($whole): 100 * . / $whole;
def row($measure; $unit; $published; ours; $origin):
	{$measure, $unit, $published, ours: ours, $origin};
def row($measure; $unit; $published; ours): row($measure; $unit; $published; ours; "emerged");

# What 400G carries of 4096-byte payloads
def goodput: 400 * 4096 / 4178;
def on_wire_1k: . * (1024 + 82) / 1024;
def mean_gbps($name): runs($name) | map(.flow_gbps.mean) | mean;

def e1:
	row("spectrum-x, p01 flow"; "Gb/s"; 377; run("spectrum-x").flow_gbps.p01),
	row("ethernet, mean flow (balls in bins)"; "Gb/s"; 0.656 * goodput;
	    mean_gbps("ethernet")),
	row("spectrum-x over ethernet"; "times"; 1.6;
	    mean_gbps("spectrum-x") / mean_gbps("ethernet"));

def e2:
	row("spectrum-x, p99"; "us"; 8.5; run("spectrum-x").latency_us.p99; "our delays"),
	row("ethernet, p99"; "us"; 13; run("ethernet").latency_us.p99; "our delays, tuned DCQCN");

def e3:
	row("spectrum-x, all-to-all"; "% of goodput"; 99.6;
	    run("spectrum-x").busbw_gbps | percent(goodput)),
	row("ethernet, all-to-all"; "% of goodput"; 86.9;
	    run("ethernet").busbw_gbps | percent(goodput); "tuned DCQCN"),
	row("spectrum-x, all-reduce"; "% of goodput"; null;
	    run("spectrum-x-ring").busbw_gbps | percent(goodput)),
	row("ethernet, all-reduce"; "% of goodput"; null;
	    run("ethernet-ring").busbw_gbps | percent(goodput); "tuned DCQCN");

def slowdown($profile): run($profile + "-noisy").time_us / run($profile + "-alone").time_us;

def e4:
	row("spectrum-x, victim keeps"; "%"; 100; 100 / slowdown("spectrum-x")),
	row("ethernet, victim keeps"; "%"; 20; 100 / slowdown("ethernet"); "tuned DCQCN");

def e5:
	row("spectrum-x, step with noise"; "times"; 668 / 667; slowdown("spectrum-x")),
	row("ethernet, step with noise"; "times"; 1180 / 735; slowdown("ethernet"); "tuned DCQCN");

def e6:
	(goodput * 13 / 16) as $allowed |
	row("p01 flow keeps"; "%"; 335.31 | percent(377.8);
	    100 * run("weighted").flow_gbps.p01 / run("healthy").flow_gbps.p01; "calibrated"),
	row("slowest flow, weighted"; "% of what remains"; null;
	    run("weighted").flow_gbps.min | percent($allowed); "calibrated"),
	row("slowest flow, unweighted"; "% of what remains"; null;
	    run("unweighted").flow_gbps.min | percent($allowed)),
	row("p99 latency"; "us"; 15.96; run("weighted").latency_us.p99);

def gbps_in($from; $to): [.series[] | select(.t_us > $from and .t_us <= $to) | .gbps] | mean;

def e7:
	("sender", "receiver") as $side | run($side) | gbps_in(1000; 2000) as $before |
	row("\($side), rate kept"; "%"; 75; gbps_in(5000; 7000) | percent($before)),
	row("\($side), 73% for good after"; "ms"; 2.68;
	    [2000, (.series[] | select(.t_us > 2000 and .gbps < 0.73 * $before) | .t_us)] |
	    (max + 100 - 2000) / 1000),
	row("\($side), after link-up"; "%"; null; gbps_in(10000; 12000) | percent($before));

def of_healthy($name): 100 * mean_gbps($name) / mean_gbps("healthy");

def e8:
	row("per-plane"; "% of healthy"; 97.5; of_healthy("per-plane")),
	row("round-robin"; "% of healthy"; 80; of_healthy("round-robin"));

def e9:
	row("per-plane"; "% of healthy"; 93.7 | percent(94.5); of_healthy("per-plane")),
	row("global context"; "% of healthy"; 47.3 | percent(94.5); of_healthy("global")),
	row("per-plane over global"; "times"; 93.7 / 47.3;
	    mean_gbps("per-plane") / mean_gbps("global"));

def e10:
	([10, 20], [100, 53], [300, 260]) as [$ms, $published] |
	row("convergence in \($ms) ms"; "% longer"; $published;
	    100 * run("\($ms)ms").time_us / run("healthy").time_us - 100);

def incast:
	row("receiver's goodput"; "%"; null;
	    run("incast") | .bytes * 8 / .time_us / 1000 | percent(goodput); "calibrated"),
	row("Jain's index"; "%"; null; 100 * run("incast").jain; "calibrated"),
	row("bystander keeps"; "%"; null; 100 * mean_gbps("bystander") / mean_gbps("alone");
	    "calibrated"),
	row("drops"; "frames"; null; map(.drops) | add),
	row("pauses after the first 2 ms"; "frames"; null;
	    run("longer").pauses - run("start").pauses);

# 40G sends 5 KB in a microsecond.
def queue_kb($senders; latency):
	5 * ((run("queue-\($senders)").latency_us | latency) - run("idle").latency_us.p50);

def dcqcn_incast:
	row("least total, 1 to 19 senders"; "Gb/s"; 39;
	    [.[] | select(.series != []) | gbps_in(40000; 100000) | on_wire_1k] | min),
	((2, 4, 6, 8, 19) as $k | row("median queue, \($k) senders"; "KB"; 100; queue_kb($k; .p50))),
	((2, 6, 19) as $k | row("peak queue, \($k) senders"; "KB"; 100; queue_kb($k; .max)));

def dcqcn_fairness:
	row("PFC only, near sender"; "Gb/s"; 20; run("pfc").flow_gbps.max | on_wire_1k),
	row("DCQCN, fastest sender"; "Gb/s"; 10; run("dcqcn").flow_gbps.max | on_wire_1k),
	row("DCQCN, slowest sender"; "Gb/s"; 10; run("dcqcn").flow_gbps.min | on_wire_1k),
	row("late flow"; "Gb/s"; 20; mean_gbps("late") | on_wire_1k),
	row("late flow, straw man (unfair)"; "Gb/s"; null; mean_gbps("late-straw-man") | on_wire_1k);

def dcqcn_victim:
	row("PFC only, 4 senders"; "Gb/s"; 10; mean_gbps("pfc-4")),
	row("PFC only, 6 senders"; "Gb/s"; 4.5; mean_gbps("pfc-6")),
	row("DCQCN, 4 senders"; "Gb/s"; 20; mean_gbps("dcqcn-4")),
	row("DCQCN, 6 senders"; "Gb/s"; 20; mean_gbps("dcqcn-6"));

flatten | map(select(.pattern)) |
if $id == "e1-bisection" then e1
elif $id == "e2-latency" then e2
elif $id == "e3-collectives" then e3
elif $id == "e4-isolation" then e4
elif $id == "e5-training" then e5
elif $id == "e6-links-down" then e6
elif $id == "e7-plane-loss" then e7
elif $id == "e8-plane-degraded" then e8
elif $id == "e9-plane-control" then e9
elif $id == "e10-convergence" then e10
elif $id == "incast" then incast
elif $id == "dcqcn-incast" then dcqcn_incast
elif $id == "dcqcn-fairness" then dcqcn_fairness
elif $id == "dcqcn-victim" then dcqcn_victim
else .[] | row("\(.name), mean flow"; "Gb/s"; null; .flow_gbps.mean)
end
