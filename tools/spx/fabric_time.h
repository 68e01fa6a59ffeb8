/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a program on its fabric's time, and saying afterwards how that went. */
#ifndef SPX_FABRIC_TIME_H
#define SPX_FABRIC_TIME_H

#include "tools/lib/base/args.h"
#include "tools/spx/exec.h"
#include "uapi/spx_clock.h"

struct time_options {
	bool fabric_time;
	u64 slowdown;		/* 0: automatic */
};

struct fabric_time {
	int device;
	char **environment;	/* the program's, with the library and its ticket */
	struct spx_clock_report start;
	u64 wall_start;
};

/* Takes --fabric-time and --slowdown N from the front of @args. */
bool time_options_parse(struct args *args, struct time_options *options, GError **error);
/* A program that is on one fabric's time cannot start others in a second fabric. */
bool fabric_time_check_inherited(const char *fabric, GError **error);

/* Returns 0, or the exit status that a shell would give. */
int fabric_time_begin(struct fabric_time *time, const struct program *program, u64 slowdown,
		      GError **error);
/* On standard error, because standard output is the program's. */
void fabric_time_report(const struct fabric_time *time, bool json);
void fabric_time_end(struct fabric_time *time);

#endif /* SPX_FABRIC_TIME_H */
