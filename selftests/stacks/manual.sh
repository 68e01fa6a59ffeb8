#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Runs those of the manual's commands that need a guest.  Arguments name pages.

source "$(dirname "$0")/lib.sh"
source "$TOP/selftests/guest/manual_lib.sh"

delete_fabrics()
{
	local fabric

	for fabric in $(spx -j fabric show | jq -r '[.] | flatten[].name'); do
		spx fabric del "$fabric"
	done
}

test_page()
{
	defer delete_fabrics
	run_page guest "$1"
}

mapfile -t pages < <(pages_with '(sh|console) guest')
(($# == 0)) || pages=("$@")
run_tests "${pages[@]/#/test_page }"
