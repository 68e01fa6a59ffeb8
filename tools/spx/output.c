// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/help.h"
#include "tools/lib/tables.h"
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

bool outputs_open(struct output *outputs, struct request *request, GError **error)
{
	const char *paths[REQUEST_FILES] = {};
	char **words = request->words;
	unsigned int count = 0;

	memset(outputs, 0, REQUEST_FILES * sizeof(*outputs));
	if (g_strv_length(words) < 3 || help_wanted(words))
		return true;
	if (output_is_recording(words))
		paths[0] = words[2];
	else
		tables_find_paths(words, paths);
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
	return true;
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
