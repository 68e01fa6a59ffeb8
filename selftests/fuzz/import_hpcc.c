// SPDX-License-Identifier: GPL-2.0
/* The topologies of HPCC, PowerTCP and SimAI. */
#include "selftests/fuzz/session_lib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import(size && g_ascii_isdigit(*data) ? "" : "3", data, size);
	return 0;
}
