#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Whatever a client may send to spxd.
source "$(dirname "$0")/lib.sh"

test_socket()
{
	fuzz socket
}

run_tests test_socket
