# SPDX-License-Identifier: GPL-2.0
#
# Turns samples (NAME UNIT spx|peer VALUE, with tabs) into a table of medians.
# One of many samples is followed by its 95% confidence interval.

function median(name, side,    n)
{
	n = count[name, side]
	return (sorted[name, side, int((n + 1) / 2)] + sorted[name, side, int(n / 2) + 1]) / 2
}

# How many samples lie below the true median is binomial, whatever their distribution.
function interval(name,    n, rank)
{
	n = count[name, "spx"]
	rank = int((n + 1 - 1.96 * sqrt(n)) / 2)
	return sprintf("  (%.2f to %.2f)", sorted[name, "spx", rank], sorted[name, "spx", n + 1 - rank])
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
		} else if (count[name, "spx"] >= 10) {
			printf "%s", interval(name)
		}
		print ""
	}
}
