// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/base/text.h"
#include "tools/lib/commands/help.h"
#include "tools/lib/traffic/tables.h"
#include "tools/spx/output.h"

/* All else that spx and its programs print then goes to standard error. */
static bool take_stdout(struct output *output, bool is_text, GError **error)
{
	static bool taken;

	if (taken)
		return fail(error,
			    "another capture, sample or table has standard output; name a file");
	if (!is_text && isatty(STDOUT_FILENO))
		return fail(error,
			    "a capture is not text; name a file, or pipe it to 'tshark -r -'");

	taken = true;
	output->file = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	if (!output->file || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return fail(error, "cannot write to standard output: %s", strerror(errno));
	return true;
}

bool output_open_path(struct output *output, const char *path, GError **error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0)
		output->created = path;
	else if (errno == EEXIST)
		fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd >= 0)
		output->file = fdopen(fd, "w");
	return output->file || fail(error, "cannot write %s: %s", path, strerror(errno));
}

bool output_is_recording(char **words)
{
	return words[0] && (same_word(words[0], "sample") || same_word(words[0], "capture"));
}

static bool writes_to(const struct output *output, const struct stat *file)
{
	struct stat status;

	return output->file && !fstat(fileno(output->file), &status) && S_ISREG(status.st_mode) &&
	       status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

bool outputs_spare(const struct output *outputs, const char *input, GError **error)
{
	struct stat status;

	if (strcmp(input, "-") ? stat(input, &status) : fstat(STDIN_FILENO, &status))
		return true;
	for (unsigned int i = 0; i < REQUEST_FILES; i++)
		if (writes_to(&outputs[i], &status))
			return fail(error, "the output would overwrite %s; name another file",
				    input_name(input));
	return true;
}

static bool check_distinct(const struct output *outputs, GError **error)
{
	struct stat status;

	static_assert(REQUEST_FILES == 2, "there is one pair to compare");
	return !outputs[1].file || fstat(fileno(outputs[1].file), &status) ||
	       !writes_to(&outputs[0], &status) || fail(error, "the two tables need a file each");
}

bool outputs_open(struct output *outputs, struct request *request, GError **error)
{
	const char *paths[REQUEST_FILES] = {}, *input = NULL;
	char **words = request->words;
	unsigned int count = 0;

	memset(outputs, 0, REQUEST_FILES * sizeof(*outputs));
	if (g_strv_length(words) < 3 || help_wanted(words))
		return true;
	if (output_is_recording(words))
		paths[0] = words[2];
	else
		tables_find_paths(words, paths, &input);
	for (unsigned int i = 0; i < REQUEST_FILES; i++) {
		struct output *output = &outputs[count];

		if (!paths[i])
			continue;
		if (strcmp(paths[i], "-") ? !output_open_path(output, paths[i], error) :
		    !take_stdout(output, !same_word(words[0], "capture"), error)) {
			outputs_close(outputs);
			return false;
		}
		request->files[count++] = output->file;
	}
	if (check_distinct(outputs, error) && (!input || outputs_spare(outputs, input, error)))
		return true;
	outputs_close(outputs);
	return false;
}

void outputs_close(struct output *outputs)
{
	for (unsigned int i = 0; i < REQUEST_FILES; i++)
		output_close(&outputs[i]);
}

void output_close(struct output *output)
{
	struct stat status;

	if (!output->file)
		return;
	if (output->created && !fstat(fileno(output->file), &status) && !status.st_size)
		unlink(output->created);
	g_clear_pointer(&output->file, fclose);
}
