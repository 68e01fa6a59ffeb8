/* SPDX-License-Identifier: GPL-2.0 */
/* A user's file, read by lines and words, with errors that name the file and the line. */
#ifndef SPX_LIB_TEXT_H
#define SPX_LIB_TEXT_H

#include "tools/lib/base/units.h"

struct text {
	const char *name;	/* for messages */
	char *bytes;		/* UTF-8 with "\n" to end lines; reading cuts it up */
	unsigned int line;	/* the current one, from 1 */
	char *words;		/* what remains of that line */
	char *rest;		/* the lines after it, or NULL */
};

/* What messages call @path. "-" is standard input. */
const char *input_name(const char *path);

/* Web pages turn spaces into no-break spaces. This turns them back. */
void restore_spaces(char *bytes);

/* Takes over @bytes. @name must outlive the result. */
struct text *text_new(const char *name, char *bytes);
void text_free(struct text *text);

static inline void text_clear(struct text **text)
{
	g_clear_pointer(text, text_free);
}

#define auto_text	__attribute__((cleanup(text_clear)))

/* Moves to the next line that has a word. '#' starts a comment. */
bool text_next_line(struct text *text);
/* The next word of the current line, or NULL. */
char *text_word(struct text *text);
/* The next word of this line or a later one, or NULL at the end of the file. */
char *text_token(struct text *text);
/* How many words remain on the current line. */
unsigned int text_word_count(const struct text *text);

/* Reads @word, which is NULL if it is missing, as a value of @info. */
bool text_parse(const struct text *text, const struct spx_param_info *info, const char *word,
		u64 *value, GError **error);
/* The same for a whole number, which errors call @what. */
bool text_number(const struct text *text, const char *what, const char *word, u64 least, u64 most,
		 u64 *value, GError **error);

/* Puts "FILE:LINE: " before @error, or only the file if @line is 0. */
void text_locate(const struct text *text, unsigned int line, GError **error);

/* As fail(), at a line or at the current one. */
#define text_fail_at(text, line, error, ...) \
	((void)fail(error, __VA_ARGS__), text_locate(text, line, error), false)
#define text_fail(text, error, ...)	text_fail_at(text, (text)->line, error, __VA_ARGS__)
/* Says that @error, which is set already, is the current line's. */
#define text_fail_here(text, error)	(text_locate(text, (text)->line, error), false)

#endif /* SPX_LIB_TEXT_H */
