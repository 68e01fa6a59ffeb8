// SPDX-License-Identifier: GPL-2.0
/* The flows of HPCC, ConWeave and ns3-rdma. The last byte chooses the format. */
#include "selftests/fuzz/session_lib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char * const runs[] = {
		"run flows file format hpcc", "run flows file format conweave",
		"run flows file csv a", "run flows file format ns3-rdma",
	};

	if (size)
		fuzz_run(runs[data[size - 1] % ARRAY_SIZE(runs)], "", data, size - 1);
	return 0;
}
