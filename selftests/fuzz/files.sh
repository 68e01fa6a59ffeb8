#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Fabric files, topologies and traffic, however wrong.
source "$(dirname "$0")/lib.sh"

# Other projects' files, which are no part of this one, are further seeds where they exist.
SAMPLES=${SPX_SAMPLES:-$TOP/../shared/samples}

# help_dictionary: every word of spx's help, so that new commands and parameters get their turn.
help_dictionary()
{
	{
		spx help
		spx fabric add help
		spx run help
		for object in host switch link; do
			spx $object set help | grep -oE '^ +\S+ +\S+'
		done
		echo 0 1 1ps 1s 1% 1T 4294967295 18446744073709551615 0.0.0.0/0 auto all h0-h1 leaf0:swp1
	} | grep -oE '\b[a-z0-9][a-z0-9%:./T-]*' | sort -u | sed 's/.*/" &"/' >"$TEST_DIR/dict"
	echo "-dict=$TEST_DIR/dict"
}

# test_commands TARGET: one whose input has spx's own words.
test_commands()
{
	fuzz "$1" -max_len=512 "$(help_dictionary)"
}

# test_format TARGET [FOLDER]: FOLDER is among the samples.
test_format()
{
	local samples=()

	[[ ! ${2-} || ! -d $SAMPLES/$2 ]] || samples=("$SAMPLES/$2")
	fuzz "$1" "${samples[@]}"
}

# Each input takes a process, and most of that is libcgraph's work.
test_libcgraph()
{
	INPUTS=20000 test_format import_dot dot
}

run_tests 'test_commands fabric_file' 'test_commands import_air' test_libcgraph \
	'test_format import_clab clab' 'test_format import_htsim' 'test_format import_hpcc hpcc' \
	'test_format flows_htsim htsim' 'test_format flows_hpcc hpcc' 'test_format flows_cdf hpcc'
