// SPDX-License-Identifier: GPL-2.0
#include "selftests/fuzz/words_lib.h"
#include "tools/lib/base/params.h"
#include "tools/lib/commands/command.h"

#define pick(list)	((list)[roll(ARRAY_SIZE(list))])

static const char * const places[] = {
	"all", "h0", "h1", "h0-h1", "h0:p0", "h1:p1", "leaf0", "leaf1", "spine0", "leaf0:swp1",
	"leaf0:swp2", "leaf0:swp3", "leaf1:swp3", "leaf0:swp3s0", "spine0:swp3", "s:swp1", "h:p0",
};

static const char * const values[] = {
	"0", "1", "2", "3", "4", "8", "63", "1000", "4294967295", "18446744073709551615",
	"0s", "1ps", "1ns", "1us", "86400s", "1M", "800G", "1T", "1mm", "80km", "0.001", "100%",
	"0.0.0.0/0", "10.0.0.0/28", "198.18.0.0/15", "255.255.255.255", "10.0.0.1",
};

static unsigned int state;

static unsigned int roll(unsigned int sides)
{
	return rand_r(&state) % sides;
}

static char *any_parameter(void)
{
	for (;;) {
		enum spx_param id = 1 + roll(__SPX_PARAM_COUNT - 1);
		const struct spx_param_info *info = param_settable(id, ~0U, roll(2));
		u64 value;

		if (!info)
			continue;
		value = roll(2) ? info->max >> (roll(2) * roll(40)) : info->min + roll(2);
		return g_strjoin(" ", "", info->unit == SPX_UNIT_UP_DOWN ? "" : info->name,
				 value_format(info, value).text, NULL);
	}
}

static const struct command_info *any_command(void)
{
	return commands[roll(g_strv_length((char **)commands))];
}

/* A word from the usage of the command that @line starts with, or of another */
static char *any_option(const char *line)
{
	const struct command_info *info = any_command();
	g_auto(GStrv) words = NULL;

	for (unsigned int i = 0; commands[i]; i++)
		if (g_str_has_prefix(line, commands[i]->name))
			info = commands[i];
	words = g_strsplit_set(roll(4) && *info->usage ? info->usage : info->help, " |[],\n", 0);
	return g_strjoin(" ", "", words[roll(g_strv_length(words))], roll(4) ? pick(values) : NULL,
			 NULL);
}

static char *any_line(void)
{
	g_autofree char *parameter = roll(2) ? any_parameter() : NULL;

	return g_strjoin(" ", roll(8) ? "\n" : "\nat 1ns", any_command()->name,
			 roll(4) ? pick(places) : "", parameter, NULL);
}

size_t mutate_words(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	g_autoptr(GString) text = g_string_new_len((char *)data, size);
	g_autofree char *addition = NULL;
	size_t from, to, line;

	state = seed;
	from = roll(size + 1);
	line = from;
	while (line && text->str[line - 1] != '\n')
		line--;
	to = from + strcspn(text->str + from, "\n");

	switch (roll(8)) {
	case 0:
		addition = any_parameter();
		break;
	case 1:
		addition = any_option(text->str + line);
		break;
	case 2:
		addition = any_line();
		break;
	case 3:
		/* The line moves elsewhere, or is done twice. */
		addition = g_strdup_printf("\n%.*s", (int)(to - line), text->str + line);
		if (roll(2))
			g_string_erase(text, line, to - line);
		to = roll(text->len + 1);
		to += strcspn(text->str + to, "\n");
		break;
	case 4:
	case 5:
		to = from + strcspn(text->str + from, " |\n");
		while (from && !strchr(" |\n", text->str[from - 1]))
			from--;
		addition = g_strdup(g_ascii_isdigit(text->str[from]) ? pick(values) : pick(places));
		g_string_erase(text, from, to - from);
		to = from;
		break;
	default:
		return LLVMFuzzerMutate(data, size, max_size);
	}
	g_string_insert(text, to, addition);
	size = MIN(text->len, max_size);
	memcpy(data, text->str, size);
	return size;
}
