// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/text.h"

#define BLANKS		" \t\v\f"
#define NO_BREAK_SPACE	"\u00a0"
#define MAX_QUOTED	200

const char *input_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

/* g_string_replace() would take quadratic time. */
void restore_spaces(char *bytes)
{
	char *to = strstr(bytes, NO_BREAK_SPACE);
	size_t length = strlen(NO_BREAK_SPACE);

	if (!to)
		return;
	for (const char *from = to; *from; to++) {
		bool is_space = !strncmp(from, NO_BREAK_SPACE, length);

		*to = is_space ? ' ' : *from;
		from += is_space ? length : 1;
	}
	*to = '\0';
}

struct text *text_new(const char *name, char *bytes)
{
	struct text *text = g_new(struct text, 1);

	restore_spaces(bytes);
	*text = (struct text){
		.name = name,
		.bytes = bytes,
		.words = strchr(bytes, '\0'),
		.rest = bytes,
	};
	return text;
}

void text_free(struct text *text)
{
	g_free(text->bytes);
	g_free(text);
}

bool text_next_line(struct text *text)
{
	while (text->rest && *text->rest) {
		char *line = strsep(&text->rest, "\n");

		text->line++;
		*strchrnul(line, '#') = '\0';
		text->words = line + strspn(line, BLANKS);
		if (*text->words)
			return true;
	}
	return false;
}

char *text_word(struct text *text)
{
	char *word = text->words, *end = word + strcspn(word, BLANKS);

	if (end == word)
		return NULL;
	text->words = end + strspn(end, BLANKS);
	*end = '\0';
	return word;
}

char *text_token(struct text *text)
{
	return *text->words || text_next_line(text) ? text_word(text) : NULL;
}

unsigned int text_word_count(const struct text *text)
{
	unsigned int count = 0;

	for (const char *next = text->words; *next; count++) {
		next += strcspn(next, BLANKS);
		next += strspn(next, BLANKS);
	}
	return count;
}

bool text_parse(const struct text *text, const struct spx_param_info *info, const char *word,
		u64 *value, GError **error)
{
	if (!word)
		return text_fail(text, error, "%s is missing", info->name);
	if (value_parse(info, word, value, error))
		return true;
	text_locate(text, text->line, error);
	return false;
}

bool text_number(const struct text *text, const char *what, const char *word, u64 least, u64 most,
		 u64 *value, GError **error)
{
	const struct spx_param_info info = {
		.name = what,
		.unit = SPX_UNIT_COUNT,
		.min = least,
		.max = most,
	};

	return text_parse(text, &info, word, value, error);
}

void text_locate(const struct text *text, unsigned int line, GError **error)
{
	char *message = error && *error ? (*error)->message : "";

	/* It may quote a word as long as the file. */
	if (g_utf8_strlen(message, -1) > MAX_QUOTED + 3)
		memcpy(g_utf8_offset_to_pointer(message, MAX_QUOTED), "...", sizeof("..."));
	if (line)
		g_prefix_error(error, "%s:%u: ", text->name, line);
	else
		g_prefix_error(error, "%s: ", text->name);
}
