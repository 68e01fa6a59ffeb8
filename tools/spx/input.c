// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/lib/base/room.h"
#include "tools/lib/commands/format.h"
#include "tools/spx/input.h"

#define UTF8_BOM	"\xef\xbb\xbf"
#define WORD_COST	64	/* bytes of memory */

static bool refuse_size(size_t limit, GError **error)
{
	return fail_code(error, EFBIG, "it is larger than the limit of %s",
			 unit_format(SPX_UNIT_BYTES, limit).text);
}

/* zlib passes on as it is what is not compressed. */
static bool read_stream(gzFile file, size_t limit, GString *bytes, GError **error)
{
	char buffer[65536];
	int length, status;

	while ((length = gzread(file, buffer, sizeof(buffer))) > 0) {
		if (bytes->len + length > limit)
			return refuse_size(limit, error);
		/* The string is about to double. */
		if (bytes->len + length >= bytes->allocated_len &&
		    !room_check(bytes->allocated_len, "it", error))
			return false;
		g_string_append_len(bytes, buffer, length);
	}
	gzerror(file, &status);
	if (status == Z_ERRNO)
		return fail_code(error, errno, "%s", strerror(errno));
	return status == Z_OK || fail_code(error, EILSEQ, "its gzip data is damaged or cut short");
}

static bool read_bytes(const char *path, size_t limit, GString *bytes, GError **error)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	gzFile file = fd < 0 ? NULL : gzdopen(fd, "r");
	struct stat status;
	bool ok;

	if (!file)
		ok = fail_code(error, errno, "%s", strerror(errno));
	else if (!fstat(fd, &status) && status.st_size > limit)
		ok = refuse_size(limit, error);
	else
		ok = read_stream(file, limit, bytes, error);
	gzclose(file);
	return ok || fail_in(error, "cannot read %s: ", input_name(path));
}

/* A FIFO or a terminal can keep us waiting, and Ctrl-C must end that. */
static bool read_interruptibly(const char *path, size_t limit, GString *bytes, GError **error)
{
	struct sigaction usual, breaking;
	bool ok;

	sigaction(SIGINT, NULL, &usual);
	breaking = usual;
	breaking.sa_flags &= ~SA_RESTART;
	sigaction(SIGINT, &breaking, NULL);
	ok = read_bytes(path, limit, bytes, error);
	sigaction(SIGINT, &usual, NULL);
	return ok;
}

char *input_read(const char *path, size_t limit, GError **error)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_autofree char *text = NULL;
	gsize length;
	char *from, *to;

	if (!read_interruptibly(path, limit, bytes, error))
		return NULL;

	length = bytes->len;
	if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
		text = g_convert(bytes->str, bytes->len, "UTF-8", "UTF-16", NULL, &length, NULL);
	else
		text = g_string_free(g_steal_pointer(&bytes), false);
	if (!text || strlen(text) != length) {
		g_set_error(error, SPX_ERROR, EILSEQ, "%s is not text; save it as UTF-8",
			    input_name(path));
		return NULL;
	}

	from = text + (g_str_has_prefix(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
	for (to = text; *from; from++)
		if (from[0] != '\r' || from[1] != '\n')
			*to++ = *from == '\r' ? '\n' : *from;
	*to = '\0';
	if (!g_utf8_validate(text, -1, NULL)) {
		g_autofree char *invalid = text;

		text = g_utf8_make_valid(invalid, -1);
	}
	if (strlen(text) <= limit)
		return g_steal_pointer(&text);
	refuse_size(limit, error);
	g_prefix_error(error, "cannot read %s: as UTF-8, ", input_name(path));
	return NULL;
}

static bool add_line(GArray *lines, unsigned int number, GString *text, GError **error)
{
	struct script_line line = { .number = number };
	struct args args = { .topic = "format" };
	g_autoptr(GError) problem = NULL;

	/* Quoted text may mean its no-break spaces. */
	if (!strpbrk(text->str, "'\""))
		restore_spaces(text->str);
	g_string_truncate(text, strlen(text->str));
	/* GLib sees a comment only between a space and a newline, and not an empty one. */
	for (char *tab = text->str; (tab = strstr(tab, "\t#"));)
		*tab = ' ';
	g_string_append_c(text, ' ');
	g_string_append_c(text, '\n');
	g_shell_parse_argv(text->str, NULL, &line.words, &problem);
	g_string_truncate(text, 0);
	if (problem)
		return problem->code == G_SHELL_ERROR_EMPTY_STRING ||
		       fail(error, "a quotation mark is not closed");
	g_array_append_val(lines, line);
	/* At once, as the lines of a later format may make no sense here. */
	args.next = line.words;
	return !args_accept(&args, "format") || format_check(&args, error);
}

static void clear_line(void *line)
{
	g_strfreev(((struct script_line *)line)->words);
}

static bool check_room(const char *path, const char *text, GError **error)
{
	u64 words = 0;

	for (; *text; text++)
		words += !g_ascii_isspace(*text) && (!text[1] || g_ascii_isspace(text[1]));
	return room_check(words * WORD_COST, input_name(path), error);
}

GArray *script_read(const char *path, GError **error)
{
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct script_line));
	g_autoptr(GString) command = g_string_new(NULL);
	g_autofree char *text = input_read(path, MAX_INPUT_SIZE, error);
	unsigned int first = 1;
	char *rest = text;

	if (!text || !check_room(path, text, error))
		return NULL;
	g_array_set_clear_func(lines, clear_line);
	for (unsigned int number = 1; rest; number++) {
		char *line = g_strchomp(strsep(&rest, "\n"));
		bool continued = g_str_has_suffix(line, "\\") && !strchr(line, '#');

		g_string_append_len(command, line, strlen(line) - continued);
		if (continued && rest)
			continue;
		if (!add_line(lines, first, command, error)) {
			g_prefix_error(error, "%s:%u: ", input_name(path), first);
			return NULL;
		}
		first = number + 1;
	}
	return g_steal_pointer(&lines);
}
