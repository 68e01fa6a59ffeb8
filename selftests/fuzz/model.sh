#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The model, under any requests and any frames.

source "$(dirname "$0")/lib.sh"

run_tests "fuzz model -max_len=256 -len_control=0" "fuzz frames -len_control=0"
