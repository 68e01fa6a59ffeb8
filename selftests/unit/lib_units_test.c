// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/lib/base/units.h"

#undef fail	/* cmocka has its own */
#include <cmocka.h>

struct example {
	enum spx_unit unit;
	const char *text;
	u64 value;
};

static bool parse(const struct example *example, u64 *value)
{
	const struct spx_param_info info = { .name = "x", .unit = example->unit, .max = ~0ULL };

	return value_parse(&info, example->text, value, NULL);
}

static void parse__reads_what_users_write(void **state)
{
	static const struct example examples[] = {
		{ SPX_UNIT_COUNT, "18446744073709551615", ~0ULL },
		{ SPX_UNIT_COUNT, "010", 10 },
		{ SPX_UNIT_BYTES, "64k", 65536 },
		{ SPX_UNIT_BYTES, "1.5MiB", 1572864 },
		{ SPX_UNIT_BYTES, "0.1M", 104857 },
		{ SPX_UNIT_TIME, "0", 0 },
		{ SPX_UNIT_TIME, "2.5\u00b5s", 2500 * SPX_NS },
		{ SPX_UNIT_TIME, "300MS", 300 * SPX_MS },
		{ SPX_UNIT_SPEED, "1.6T", 1600000 },
		{ SPX_UNIT_SPEED, "400Gb/s", 400000 },
		{ SPX_UNIT_LENGTH, "80km", 80000000 },
		{ SPX_UNIT_PROBABILITY, "1%", SPX_ONE / 100 },
		{ SPX_UNIT_PROBABILITY, "1e-5", SPX_ONE / 100000 },
		{ SPX_UNIT_FACTOR, ".5", SPX_ONE / 2 },
		{ SPX_UNIT_CLASSES, "0,3", 9 },
		{ SPX_UNIT_ADDRESS, "198.18.0.1", 0xc6120001 },
	};
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		if (!parse(&examples[i], &value) || value != examples[i].value)
			fail_msg("misread '%s'", examples[i].text);
}

static void parse__refuses_the_doubtful(void **state)
{
	static const struct example examples[] = {
		{ SPX_UNIT_COUNT, "", 0 },
		{ SPX_UNIT_COUNT, "-1", 0 },
		{ SPX_UNIT_COUNT, "1.5", 0 },
		{ SPX_UNIT_COUNT, "18446744073709551616", 0 },
		{ SPX_UNIT_COUNT, "1e99", 0 },
		{ SPX_UNIT_BYTES, "1,024", 0 },
		{ SPX_UNIT_BYTES, "99999999999999999999999999999999999999999T", 0 },
		{ SPX_UNIT_TIME, "5", 0 },
		{ SPX_UNIT_TIME, "1.2.3s", 0 },
		{ SPX_UNIT_SPEED, "G", 0 },
		{ SPX_UNIT_PROBABILITY, "0,01", 0 },
		{ SPX_UNIT_PROBABILITY, "1e-12", 0 },
		{ SPX_UNIT_CLASSES, "8", 0 },
		{ SPX_UNIT_CLASSES, "3,", 0 },
		{ SPX_UNIT_ADDRESS, "198.18.1", 0 },
	};
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		if (parse(&examples[i], &value))
			fail_msg("took '%s' for %llu", examples[i].text, value);
}

static void assert_round_trip(const struct spx_param_info *info, u64 value)
{
	u64 again;

	if (!spx_param_in_range(info, value))
		return;
	if (!value_parse(info, value_format(info, value).text, &again, NULL) || again != value)
		fail_msg("%s %llu came back from '%s' changed", info->name, value,
			 value_format(info, value).text);
}

static void format__round_trips_every_parameter(void **state)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (unsigned int cc = 0; spx_cc_name(cc); cc++) {
		for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++) {
			const struct spx_param_info *info = spx_param_info(id, cc);

			if (!info)
				continue;
			assert_round_trip(info, info->initial);
			assert_round_trip(info, info->min);
			assert_round_trip(info, info->max);
			for (int shift = 0; shift < 64; shift++) {
				u64 value = (u64)g_rand_int(dice) * g_rand_int(dice) >> shift;

				assert_round_trip(info, value);
				assert_round_trip(info, value * 1000);
				assert_round_trip(info, value * 1024);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parse__reads_what_users_write),
		cmocka_unit_test(parse__refuses_the_doubtful),
		cmocka_unit_test(format__round_trips_every_parameter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
