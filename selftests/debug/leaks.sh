#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The last program on the debug kernel: unload the modules, then ask kmemleak
# what the tests before it have lost.

source "$(dirname "$0")/../guest/lib.sh"

KMEMLEAK=/sys/kernel/debug/kmemleak
SYMBOLS=/run/spx-symbols

# With one, the tests before this could have met few races.
test_both_cpus_ran()
{
	assert_eq "$(nproc)" 2 "the number of CPUs"
}

test_unload()
{
	local fabric

	grep '\[spx_' /proc/kallsyms | LC_ALL=C sort >$SYMBOLS
	for fabric in /run/spx/fabrics/*/; do
		[[ ! -d $fabric ]] || spx fabric del "$(basename "$fabric")"
	done
	rmmod spx_nic spx_switch spx_core
}

# The kernel can no longer name an address in a module that is gone.
name_addresses()
{
	awk 'NR == FNR { start[NR] = "0x" $1; name[NR] = $3 " " $4; count = NR; next }
	     $NF ~ /^0xffffffff/ {
		for (i = count; i && start[i] > $NF ""; i--)
			;
		if (i && i < count)
			$0 = $0 " " name[i]
	     }
	     { print }' $SYMBOLS -
}

# What Linux itself loses when soak/allocations.* make it fail: the inner nodes of a
# radix tree, after an insertion that got only some of them.
drop_linux_leaks()
{
	awk 'function flush() { if (leak !~ /radix_tree_insert.*uapi_add_get_elm/) printf "%s", leak }
	     /^unreferenced object/ { flush(); leak = "" }
	     { leak = leak $0 "\n" }
	     END { flush() }'
}

test_no_leaks()
{
	local leaks

	# kmemleak reports an object that is 5 seconds old and the same in two scans.
	echo scan >$KMEMLEAK
	sleep 6
	echo scan >$KMEMLEAK
	leaks=$(drop_linux_leaks <$KMEMLEAK)
	[[ -z $leaks ]] || fail "$(name_addresses <<<"$leaks")"
}

run_tests test_both_cpus_ran test_unload test_no_leaks
