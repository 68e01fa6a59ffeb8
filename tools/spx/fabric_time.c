// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/lib/commands/command.h"
#include "tools/preload/servable.h"
#include "tools/spx/fabric_time.h"

/*
 * The automatic slowdown makes a signal cost this much fabric time. A trapped rdtsc
 * is one, and a doorbell costs about the same.
 */
#define SIGNAL_NS		10
#define MIN_SLOWDOWN		100
#define MAX_SLOWDOWN		5000
#define TRIALS			32

/* From the folder of spx: in a build folder, and once installed. */
static const char * const library_folders[] = { ".", "../lib/spx" };

bool time_options_parse(struct args *args, struct time_options *options, GError **error)
{
	const struct keyword slowdown = KEYWORD_COUNT("slowdown", 1, SPX_CLOCK_MAX_SLOWDOWN, NULL);
	const char *text;

	for (;;) {
		if (args_accept(args, "--fabric-time")) {
			options->fabric_time = true;
		} else if (args_accept(args, "--slowdown")) {
			text = args_need(args, "the slowdown", error);
			if (!text || !value_parse(&slowdown.info, text, &options->slowdown, error))
				return false;
		} else {
			return options->fabric_time || !options->slowdown ||
			       fail(error, "--slowdown is for fabric time; add --fabric-time");
		}
	}
}

bool fabric_time_check_inherited(const char *fabric, GError **error)
{
	const char *ticket = g_getenv(TICKET_VARIABLE);
	g_autofree char *ours = ticket ? g_strndup(ticket, strcspn(ticket, ":")) : NULL;

	return !ours || !strcmp(ours, fabric) ||
	       fail(error, "this runs on the time of %s; start programs in %s from outside it",
		    ours, fabric);
}

/* We may be on fabric time ourselves. */
static u64 wall_ns(void)
{
	struct timespec now;

	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return now.tv_sec * (SPX_SEC / SPX_NS) + now.tv_nsec;
}

static void do_nothing(int number)
{
}

/* The best trial is the one that nothing disturbed, so the machine's load does not matter. */
static u32 measure_slowdown(void)
{
	sighandler_t old = signal(SIGURG, do_nothing);
	u64 best = UINT64_MAX;

	for (int i = 0; i < TRIALS; i++) {
		u64 start = wall_ns(), took;

		raise(SIGURG);
		took = wall_ns() - start;
		best = MIN(best, took);
	}
	signal(SIGURG, old);
	return CLAMP(best / SIGNAL_NS, MIN_SLOWDOWN, MAX_SLOWDOWN);
}

static char *find_library(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	g_autofree char *home = self ? g_path_get_dirname(self) : NULL;

	if (!home)
		return NULL;
	if (strpbrk(home, " :")) {
		g_set_error(error, SPX_ERROR, EINVAL,
			    "nothing can be preloaded from %s; move spx to a path with no space or colon",
			    home);
		return NULL;
	}

	for (size_t i = 0; i < ARRAY_SIZE(library_folders); i++) {
		g_autofree char *name = g_build_filename(library_folders[i], PRELOAD_LIBRARY, NULL);
		g_autofree char *path = g_canonicalize_filename(name, home);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	g_set_error(error, SPX_ERROR, ENOENT, "%s is missing from %s; build it with 'make'",
		    PRELOAD_LIBRARY, home);
	return NULL;
}

static char **make_environment(const struct program *program, const char *library, u64 key)
{
	char **environment = program->environment ? g_strdupv(program->environment) :
						    g_get_environ();
	const char *others = g_environ_getenv(environment, "LD_PRELOAD") ?: "";
	g_autofree char *ticket = g_strdup_printf("%s:%llx", program->fabric, key);
	g_autofree char *preload = g_strconcat(others, *others ? ":" : "", library, NULL);

	if (!strstr(others, PRELOAD_LIBRARY))
		environment = g_environ_setenv(environment, "LD_PRELOAD", preload, true);
	return g_environ_setenv(environment, TICKET_VARIABLE, ticket, true);
}

static bool start_clock(struct fabric_time *time, struct spx_clock_start *start, GError **error)
{
	int err;

	time->device = open(CLOCK_DEVICE, O_RDONLY | O_CLOEXEC);
	if (time->device >= 0 && !ioctl(time->device, SPX_CLOCK_START, start) &&
	    !ioctl(time->device, SPX_CLOCK_REPORT, &time->start))
		return true;

	err = errno;
	return fail_code(error, err, "cannot use the clock of %s through %s: %s%s", start->fabric,
			 CLOCK_DEVICE, strerror(err), err == EPERM ? "; run spx as root" : "");
}

int fabric_time_begin(struct fabric_time *time, const struct program *program, u64 slowdown,
		      GError **error)
{
	struct spx_clock_start start = {
		.slowdown = slowdown ?: measure_slowdown(),
		.flags = slowdown ? 0 : SPX_CLOCK_KEEP_SLOWDOWN,
	};
	g_autofree char *library = NULL;
	const char *obstacle;
	char found[PATH_MAX];

	*time = (struct fabric_time){ .device = -1, .wall_start = wall_ns() };
	obstacle = program_obstacle(program_in_path(program->argv[0], found));
	if (obstacle) {
		g_set_error(error, SPX_ERROR, ENOEXEC,
			    "%s %s, so it cannot be given fabric time; use an ordinary dynamic build, or leave out --fabric-time",
			    program->argv[0], obstacle);
		return EXIT_CANNOT_RUN;
	}

	g_strlcpy(start.fabric, program->fabric, sizeof(start.fabric));
	library = find_library(error);
	if (!library || !start_clock(time, &start, error))
		return EXIT_FAILURE;
	time->environment = make_environment(program, library, start.key);
	return 0;
}

/* Of the run alone. */
static bool read_report(const struct fabric_time *time, struct spx_clock_report *report)
{
	if (ioctl(time->device, SPX_CLOCK_REPORT, report))
		return false;

	report->time -= time->start.time;
	report->active -= time->start.active;
	report->software -= time->start.software;
	report->software = MIN(report->software, report->active);
	report->overruns -= time->start.overruns;
	return true;
}

static void print_json(const struct spx_clock_report *report, double wall_seconds)
{
	g_autoptr(json_t) object =
		json_pack("{sf, sf, sf, sf, sI, sI}", "time_us", (double)report->time / SPX_US,
			  "active_us", (double)report->active / SPX_US,
			  "software_us", (double)report->software / SPX_US,
			  "wall_seconds", wall_seconds, "slowdown", (json_int_t)report->slowdown,
			  "overruns", (json_int_t)report->overruns);
	g_autofree char *line = json_line(object);

	fputs(line, stderr);
}

void fabric_time_report(const struct fabric_time *time, bool json)
{
	double wall_seconds = (double)(wall_ns() - time->wall_start) * SPX_NS / SPX_SEC;
	struct spx_clock_report report;

	if (!read_report(time, &report))
		return;
	if (json) {
		print_json(&report, wall_seconds);
		return;
	}

	if (report.active)
		fprintf(stderr,
			"spx: RDMA took %.3f ms of fabric time, %.1f%% of it waiting for software (slowdown %llu)\n",
			(double)report.active / SPX_MS, 100.0 * report.software / report.active,
			report.slowdown);
	else
		fprintf(stderr,
			"spx: %.3f ms of fabric time passed, with no RDMA and so no waiting for software (slowdown %llu)\n",
			(double)report.time / SPX_MS, report.slowdown);
	if (report.overruns)
		fprintf(stderr,
			"spx: the fabric went on without a program that was short of CPU (overruns: %llu); the figures may be off\n",
			report.overruns);
}

void fabric_time_end(struct fabric_time *time)
{
	if (time->device >= 0)
		close(time->device);
	g_strfreev(time->environment);
}
