// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/lib/base/json.h"

#define JSON_DIGITS	15	/* as many as a double keeps, so that 0.1 prints as 0.1 */

char *json_line(const json_t *value)
{
	char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(JSON_DIGITS));
	char *line = g_strconcat(text, "\n", NULL);

	free(text);
	return line;
}
