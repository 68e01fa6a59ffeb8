// SPDX-License-Identifier: GPL-2.0
/* Distributions of flow sizes. */
#include "selftests/fuzz/session_lib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_run("run poisson cdf file count 3 slowdown-csv a", "", data, size);
	return 0;
}
