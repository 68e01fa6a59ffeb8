// SPDX-License-Identifier: GPL-2.0
/* htsim's files of flows. */
#include "selftests/fuzz/session_lib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_run("run flows file format htsim duration 1s csv a slowdown-csv b", "", data, size);
	return 0;
}
