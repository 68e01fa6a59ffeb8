// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "daemon/util.h"

bool fail_errno(GError **error, const char *format, ...)
{
	g_autofree char *what = NULL;
	int code = errno;
	va_list args;

	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	return fail_code(error, code, "%s: %s", what, g_strerror(code));
}

void say(const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	fprintf(stderr, "spxd: %s\n", line);
}
