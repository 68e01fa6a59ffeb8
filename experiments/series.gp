# SPDX-License-Identifier: GPL-2.0
#
# Goodput over time.  "data" has a block for each run: its name, then ms and Gb/s.
set terminal svg size 640, 300 font "sans,12" background "white" noenhanced
set title name
set xlabel "fabric time, ms"
set ylabel "Gb/s"
set yrange [0:*]
set border 3
set tics nomirror
set key outside right top
plot for [run = 0:*] data index run using 1:2 with lines lw 2 dt run + 1 title columnheader(1)
