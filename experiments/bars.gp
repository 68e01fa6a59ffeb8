# SPDX-License-Identifier: GPL-2.0
#
# Published figures beside ours.  "data" has a line for each: measure, published, ours.
set datafile separator "\t"
stats data using 0 nooutput
set terminal svg size 640, 90 + 44 * STATS_records font "sans,12" background "white" noenhanced
set title name
set xlabel unit
set xrange [0:*]
set yrange [STATS_records - 0.5:-0.5]
set ytics scale 0
set border 3
set tics nomirror
set key outside right top
set style fill solid noborder
plot data using (0):0:(0):2:($0 - 0.36):($0 - 0.02) with boxxyerror lc "#9aa0a6" title "published", \
     "" using (0):0:(0):3:($0 + 0.02):($0 + 0.36):ytic(1) with boxxyerror lc "#1a73e8" title "spx"
