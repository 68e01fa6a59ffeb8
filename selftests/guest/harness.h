/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's test harness, with time limits that allow for the debug kernel. */
#ifndef SPX_SELFTESTS_HARNESS_H
#define SPX_SELFTESTS_HARNESS_H

#include "kselftest_harness.h"

static inline long env_number(const char *name, long otherwise)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 0) : otherwise;
}

static inline int slowdown(void)
{
	return env_number("SPX_SLOWDOWN", 1);
}

static inline int run_tests(int argc, char **argv)
{
	for (struct __fixture_metadata *group = __fixture_list; group; group = group->next) {
		for (struct __test_metadata *test = group->tests; test; test = test->next)
			test->timeout *= slowdown();
	}
	return test_harness_run(argc, argv);
}

#endif /* SPX_SELFTESTS_HARNESS_H */
