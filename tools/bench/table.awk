# SPDX-License-Identifier: GPL-2.0
#
# Turns samples (NAME UNIT spx|peer VALUE, with tabs) into a table of medians.
# The spread is that of the last figure in its row: the least and the most, or with
# many samples the 95% confidence interval.  Ratios are of samples taken in turn.

function median(name, side,    n)
{
	n = count[name, side]
	return (sorted[name, side, int((n + 1) / 2)] + sorted[name, side, int(n / 2) + 1]) / 2
}

# How many samples lie below the true median is binomial, whatever their distribution.
function spread(name, side,    n, rank)
{
	n = count[name, side]
	rank = n < 10 ? 1 : int((n + 1 - 1.96 * sqrt(n)) / 2)
	if (n > 1)
		return sprintf("%.2f to %.2f", sorted[name, side, rank], sorted[name, side, n + 1 - rank])
}

function add(name, side, value,    i)
{
	for (i = ++count[name, side]; i > 1 && sorted[name, side, i - 1] > value; i--)
		sorted[name, side, i] = sorted[name, side, i - 1]
	sorted[name, side, i] = value
}

BEGIN { FS = "\t" }

{
	if (!($1 in unit))
		names[++rows] = $1
	unit[$1] = $2
	add($1, $3, $4 + 0)
	if ($3 == "spx")
		ours[$1] = $4
	else
		add($1, "ratio", $2 ~ /\// ? ours[$1] / $4 : $4 / ours[$1])
}

END {
	format = "%-40s %-16s %9s %9s %7s  %s\n"
	printf format, "benchmark", "unit", "spx", "peer", "better", "spread"
	for (row = 1; row <= rows; row++) {
		name = names[row]
		paired = count[name, "peer"]
		printf format, name, unit[name], sprintf("%.2f", median(name, "spx")),
			paired ? sprintf("%.2f", median(name, "peer")) : "",
			paired ? sprintf("%.1fx", median(name, "ratio")) : "",
			spread(name, paired ? "ratio" : "spx")
	}
}
