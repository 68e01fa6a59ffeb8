# SPDX-License-Identifier: GPL-2.0
#
# Read one test program's TAP output, which ends with the "# exit STATUS" line
# that selftests/run adds.  Print "pass", "fail" or "skip" and a name for each
# result, and one more failure if the program itself went wrong.

function result(kind, name)
{
	print kind, program ": " name
}

# cmocka prints a plan for each group.
/^1\.\.[0-9]+/ {
	plans++
	planned += substr($1, 4)
	if ($0 ~ /^1\.\.0 +# SKIP/) {
		skipped_all = 1
		result("skip", $0)
	}
}

/^(not )?ok [0-9]+/ {
	ran++
	if (/# SKIP/ && (/^ok/ || program ~ /^unit/)) {
		# cmocka reports a skip as "not ok".
		result("skip", $0)
	} else if (/^ok/) {
		result("pass", $0)
	} else {
		failed++
		result("fail", $0)
	}
}

/^# exit [0-9]+$/ {
	status = $3
}

END {
	if (status == "")
		result("fail", "did not finish")
	else if (status == 124)
		result("fail", "timed out")
	else if (!plans || (!planned && !skipped_all))
		result("fail", "printed no plan, and exited with status " status)
	else if (ran != planned)
		result("fail", "ran " ran + 0 " of " planned " tests, and exited with status " status)
	else if (status && !failed && !(skipped_all && status == 4))
		result("fail", "exited with status " status)
}
