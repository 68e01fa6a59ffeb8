// SPDX-License-Identifier: GPL-2.0
/* Values as users write them. Decimals are read exactly, without floating point. */
#include <arpa/inet.h>
#include <stdio.h>

#include "kernel/model/model.h"
#include "tools/lib/base/units.h"

struct suffix {
	const char *text;
	u64 scale;
};

struct unit {
	const char *syntax;
	const char *expected;
	/* Largest first. Printing takes the first that divides the value. */
	struct suffix suffixes[14];
};

static const struct unit units[] = {
	[SPX_UNIT_COUNT] = { "N", "a whole number", { { "", 1 } } },
	[SPX_UNIT_BYTES] = { "BYTES", "a size such as 4096, 64K or 2M", {
		{ "T", BIT_ULL(40) }, { "TB", BIT_ULL(40) }, { "TiB", BIT_ULL(40) },
		{ "G", BIT_ULL(30) }, { "GB", BIT_ULL(30) }, { "GiB", BIT_ULL(30) },
		{ "M", BIT_ULL(20) }, { "MB", BIT_ULL(20) }, { "MiB", BIT_ULL(20) },
		{ "K", BIT_ULL(10) }, { "KB", BIT_ULL(10) }, { "KiB", BIT_ULL(10) },
		{ "", 1 }, { "B", 1 },
	} },
	[SPX_UNIT_TIME] = { "TIME", "a time such as 100ns, 5us, 2ms or 1s", {
		{ "s", SPX_SEC }, { "ms", SPX_MS }, { "us", SPX_US }, { "\u00b5s", SPX_US },
		{ "\u03bcs", SPX_US }, { "ns", SPX_NS }, { "ps", 1 },
	} },
	[SPX_UNIT_SPEED] = { "SPEED", "a speed such as 400G", {
		{ "G", 1000 }, { "Gbps", 1000 }, { "Gb/s", 1000 }, { "Gbit", 1000 },
		{ "M", 1 }, { "Mbps", 1 }, { "Mb/s", 1 }, { "Mbit", 1 }, { "T", 1000000 },
	} },
	[SPX_UNIT_RATE] = { "RATE", "a rate such as 25G or 200M, or 0 for none", {
		{ "G", 1000000000 }, { "Gbps", 1000000000 }, { "Gbit", 1000000000 },
		{ "M", 1000000 }, { "Mbps", 1000000 }, { "Mbit", 1000000 },
		{ "K", 1000 }, { "Kbps", 1000 }, { "Kbit", 1000 }, { "bit", 1 },
	} },
	[SPX_UNIT_LENGTH] = { "LENGTH", "a length such as 3m or 80km", {
		{ "km", 1000000 }, { "m", 1000 }, { "cm", 10 }, { "mm", 1 },
	} },
	[SPX_UNIT_PROBABILITY] = { "P", "a probability such as 0.01 or 1%", {
		{ "", SPX_ONE }, { "%", SPX_ONE / 100 },
	} },
	[SPX_UNIT_FACTOR] = { "FACTOR", "a number such as 0.5 or 8", {
		{ "", SPX_ONE }, { "%", SPX_ONE / 100 },
	} },
	[SPX_UNIT_DSCPS] = { "DSCPS", "DSCPs from 0 to 63, such as 26 or 8,24-31, or none", {} },
	[SPX_UNIT_CLASSES] = { "CLASSES", "classes from 0 to 7, such as 3 or 0,3, or none", {} },
	[SPX_UNIT_ADDRESS] = { "ADDRESS", "an IPv4 address such as 198.18.0.1", {} },
};

/* The word for @value, or NULL if there is none. */
static const char *choice(const struct spx_param_info *info, u64 value)
{
	static const char * const on_off[] = { "off", "on" };
	static const char * const up_down[] = { "down", "up" };

	switch (info->unit) {
	case SPX_UNIT_ON_OFF:
		return value <= 1 ? on_off[value] : NULL;
	case SPX_UNIT_UP_DOWN:
		return value <= 1 ? up_down[value] : NULL;
	case SPX_UNIT_CHOICE:
		return value <= info->max ? info->choices[value] : NULL;
	case SPX_UNIT_CC:
		return spx_cc_name(value);
	default:
		return NULL;
	}
}

static bool parse_choice(const struct spx_param_info *info, const char *text, u64 *value)
{
	for (*value = 0; choice(info, *value); ++*value)
		if (same_word(text, choice(info, *value)))
			return true;
	return false;
}

static u64 find_scale(enum spx_unit unit, const char *text)
{
	const struct suffix *suffixes = units[unit].suffixes;

	for (size_t i = 0; i < ARRAY_SIZE(units[unit].suffixes) && suffixes[i].text; i++)
		if (same_word(text, suffixes[i].text))
			return suffixes[i].scale;
	return 0;
}

/* Reads a decimal as @digits times ten to the @exponent. Returns what follows it, or NULL. */
static const char *scan_decimal(const char *text, __uint128_t *digits, int *exponent)
{
	bool point = false, any = false;
	char *end;

	*digits = 0;
	*exponent = 0;
	for (; g_ascii_isdigit(*text) || (*text == '.' && !point); text++) {
		if (*text == '.') {
			point = true;
			continue;
		}
		if (*digits >> 76)
			return NULL;
		*digits = *digits * 10 + (*text - '0');
		*exponent -= point;
		any = true;
	}
	if (any && g_ascii_tolower(*text) == 'e') {
		gint64 power = g_ascii_strtoll(text + 1, &end, 10);

		if (end == text + 1 || power < -99 || power > 99)
			return NULL;
		*exponent += power;
		text = end;
	}
	return any ? text : NULL;
}

/* A number too large for 64 bits is left so, for the range check to refuse. */
static bool parse_number(enum spx_unit unit, const char *text, __uint128_t *number)
{
	bool exact = true;
	int exponent;
	u64 scale;

	text = scan_decimal(text, number, &exponent);
	if (!text)
		return false;
	if (!*number && !*text)
		return true;
	scale = find_scale(unit, text);
	if (!scale)
		return false;

	*number *= scale;
	for (; exponent > 0 && !(*number >> 64); exponent--)
		*number *= 10;
	for (; exponent < 0; exponent++) {
		exact &= *number % 10 == 0;
		*number /= 10;
	}
	/* 0.1M may lose part of a byte, but 1.5 is not 1, and nothing rounds to 0. */
	return exact || (scale > 1 && *number);
}

/* Numbers and ranges below @limit, such as 0,24-31. */
static bool parse_set(const char *text, unsigned int limit, u64 *mask)
{
	char *end;

	*mask = 0;
	if (same_word(text, "none"))
		return true;
	for (;; text = end + 1) {
		u64 first = g_ascii_strtoull(text, &end, 10), last = first;

		if (*end == '-' && g_ascii_isdigit(end[1]))
			last = g_ascii_strtoull(end + 1, &end, 10);
		if (!g_ascii_isdigit(*text) || first > last || last >= limit)
			return false;
		while (first <= last)
			*mask |= BIT_ULL(first++);
		if (*end != ',')
			return !*end;
	}
}

static bool parse_address(const char *text, u64 *value)
{
	struct in_addr address;

	if (inet_pton(AF_INET, text, &address) != 1)
		return false;
	*value = ntohl(address.s_addr);
	return true;
}

bool value_parse(const struct spx_param_info *info, const char *text, u64 *value, GError **error)
{
	__uint128_t number = 0;
	bool valid;

	if (info->may_be_auto && same_word(text, "auto")) {
		*value = SPX_AUTO;
		return true;
	}
	if (choice(info, 0)) {
		g_autofree char *syntax = value_syntax(info);

		return parse_choice(info, text, value) ||
		       fail(error, "%s takes %s, not '%s'", info->name, syntax, text);
	}

	if (info->unit == SPX_UNIT_DSCPS) {
		valid = parse_set(text, 64, value);
	} else if (info->unit == SPX_UNIT_CLASSES) {
		valid = parse_set(text, SPX_CLASSES, value);
	} else if (info->unit == SPX_UNIT_ADDRESS) {
		valid = parse_address(text, value);
	} else {
		valid = parse_number(info->unit, text, &number);
		*value = number;
	}
	if (!valid)
		return fail(error, "%s takes %s, not '%s'", info->name, units[info->unit].expected,
			    text);
	if (number >> 64 || *value < info->min || *value > info->max)
		return fail(error, "%s %s is out of range; give %s to %s", info->name, text,
			    unit_format(info->unit, info->min).text,
			    unit_format(info->unit, info->max).text);
	return true;
}

static void format_fraction(struct value_text *out, u64 value)
{
	char *end = out->text + sprintf(out->text, "%llu.%09llu", value / SPX_ONE, value % SPX_ONE);

	while (end[-1] == '0')
		end--;
	if (end[-1] == '.')
		end--;
	*end = '\0';
}

static void format_set(struct value_text *out, u64 mask)
{
	char *end = out->text;

	strcpy(out->text, "none");
	while (mask) {
		unsigned int first = spx_lowest_bit(mask), last = first;

		while (last < 63 && (mask & BIT_ULL(last + 1)))
			last++;
		if (last == first + 1)
			last = first;
		end += sprintf(end, "%s%u", end == out->text ? "" : ",", first);
		if (last > first)
			end += sprintf(end, "-%u", last);
		mask &= ~1ULL << last;
	}
}

struct value_text unit_format(enum spx_unit unit, u64 value)
{
	const struct suffix *suffix = units[unit].suffixes;
	struct value_text out = { "0" };

	if (unit == SPX_UNIT_PROBABILITY || unit == SPX_UNIT_FACTOR) {
		format_fraction(&out, value);
	} else if (unit == SPX_UNIT_CLASSES || unit == SPX_UNIT_DSCPS) {
		format_set(&out, value);
	} else if (unit == SPX_UNIT_ADDRESS) {
		struct in_addr address = { htonl(value) };

		inet_ntop(AF_INET, &address, out.text, sizeof(out.text));
	} else if (value) {
		while (value % suffix->scale)
			suffix++;
		snprintf(out.text, sizeof(out.text), "%llu%s", value / suffix->scale, suffix->text);
	}
	return out;
}

struct value_text value_format(const struct spx_param_info *info, u64 value)
{
	struct value_text out = { "auto" };

	if (info->may_be_auto && value == SPX_AUTO)
		return out;
	if (!choice(info, 0))
		return unit_format(info->unit, value);
	g_strlcpy(out.text, choice(info, value) ?: "unknown", sizeof(out.text));
	return out;
}

char *value_syntax(const struct spx_param_info *info)
{
	GString *syntax = g_string_new(NULL);

	if (info->unit == SPX_UNIT_ON_OFF || info->unit == SPX_UNIT_UP_DOWN)
		g_string_printf(syntax, "%s|%s", choice(info, 1), choice(info, 0));
	else if (!choice(info, 0))
		g_string_append(syntax, units[info->unit].syntax);
	else
		for (u64 i = 0; choice(info, i); i++)
			g_string_append_printf(syntax, "%s%s", i ? "|" : "", choice(info, i));
	if (info->may_be_auto)
		g_string_append(syntax, "|auto");
	return g_string_free(syntax, false);
}
