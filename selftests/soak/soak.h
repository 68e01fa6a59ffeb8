/* SPDX-License-Identifier: GPL-2.0 */
/* The seed, the share of the work and the report of a soak program. */
#ifndef SPX_SELFTESTS_SOAK_H
#define SPX_SELFTESTS_SOAK_H

#include <stdarg.h>

#include "../guest/harness.h"

static inline unsigned int soak_seed(void)
{
	return env_number("SPX_SEED", 1);
}

/* How many of @whole rounds or seconds this run does: at least one. */
static inline long soak_share(long whole)
{
	return whole * env_number("SPX_SOAK_PERCENT", 100) / 100 ?: 1;
}

/* selftests/run repeats these lines at the end. */
static inline __attribute__((format(printf, 1, 2))) void figure(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	printf("# figure: ");
	vprintf(format, arguments);
	printf("\n");
	va_end(arguments);
	fflush(stdout);
}

static inline bool run_shell(const char *command)
{
	/* NOLINTNEXTLINE(cert-env33-c): the commands are our own */
	return !system(command);
}

/* A soak's length varies, so its only time limit is that of selftests/run. */
static inline int run_soak(int argc, char **argv)
{
	for (struct __fixture_metadata *group = __fixture_list; group; group = group->next) {
		for (struct __test_metadata *test = group->tests; test; test = test->next)
			test->timeout = 0;
	}
	return test_harness_run(argc, argv);
}

#endif /* SPX_SELFTESTS_SOAK_H */
