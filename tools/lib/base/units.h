/* SPDX-License-Identifier: GPL-2.0 */
/* Values as users write them. */
#ifndef SPX_LIB_UNITS_H
#define SPX_LIB_UNITS_H

#include "kernel/model/model.h"
#include "tools/lib/base/error.h"

/* Returned by value, so that a call can be an argument of printf(). */
struct value_text {
	char text[160];
};

/* Users' words match in any letter case. */
static inline bool same_word(const char *a, const char *b)
{
	return !g_ascii_strcasecmp(a, b);
}

static inline u32 gcd(u32 a, u32 b)
{
	while (b) {
		u32 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* Reads a value of @info's unit, within its range. */
bool value_parse(const struct spx_param_info *info, const char *text, u64 *value, GError **error);
/* value_parse() reads the result back exactly. */
struct value_text value_format(const struct spx_param_info *info, u64 value);
/* For the units that need no list of choices. */
struct value_text unit_format(enum spx_unit unit, u64 value);
/* What to type, such as "on|off" or "TIME". The caller frees it. */
char *value_syntax(const struct spx_param_info *info);

#endif /* SPX_LIB_UNITS_H */
