// SPDX-License-Identifier: GPL-2.0
/* containerlab's topologies. */
#include "selftests/fuzz/session_lib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import(size && *data == '%' ? "" : "---\n", data, size);
	return 0;
}
