// SPDX-License-Identifier: GPL-2.0
/* DOT files, through libcgraph in its process. That is slow: see import_air.c. */
#include "selftests/fuzz/session_lib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import("//\n", data, size);
	return 0;
}
