// SPDX-License-Identifier: GPL-2.0
/* htsim's topologies, from their second word on. */
#include "selftests/fuzz/session_lib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import("Nodes ", data, size);
	return 0;
}
