# SPDX-License-Identifier: GPL-2.0
#
# Turns samples (NAME UNIT spx|peer VALUE, with tabs) into a table of medians.

function median(name, side,    n)
{
	n = count[name, side]
	return (sorted[name, side, int((n + 1) / 2)] + sorted[name, side, int(n / 2) + 1]) / 2
}

BEGIN { FS = "\t" }

{
	if (!($1 in unit))
		names[++rows] = $1
	unit[$1] = $2
	for (i = ++count[$1, $3]; i > 1 && sorted[$1, $3, i - 1] > $4 + 0; i--)
		sorted[$1, $3, i] = sorted[$1, $3, i - 1]
	sorted[$1, $3, i] = $4 + 0
}

END {
	printf "%-38s %-16s %9s %10s %9s\n", "benchmark", "unit", "spx", "Soft-RoCE", "speed-up"
	for (row = 1; row <= rows; row++) {
		name = names[row]
		ours = median(name, "spx")
		printf "%-38s %-16s %9.2f", name, unit[name], ours
		if (count[name, "peer"]) {
			theirs = median(name, "peer")
			printf " %10.2f %8.1fx", theirs, unit[name] == "us" ? theirs / ours : ours / theirs
		}
		print ""
	}
}
