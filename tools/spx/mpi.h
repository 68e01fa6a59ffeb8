/* SPDX-License-Identifier: GPL-2.0 */
/* What Open MPI's mpirun needs to start a job on a fabric's hosts. */
#ifndef SPX_MPI_H
#define SPX_MPI_H

#include <jansson.h>

#include "tools/lib/base/args.h"

struct mpi_job {
	const char *hosts;	/* a list */
	u64 per_host;
	char **words;		/* for mpirun: its options, the program and its arguments */
};

bool mpi_parse(struct args *args, struct mpi_job *job, GError **error);
/* @hosts is what `host show` says of them. The caller frees both results, which may be NULL. */
char **mpi_command(const struct mpi_job *job, const json_t *hosts, GError **error);
char **mpi_environment(const char *fabric, GError **error);

#endif /* SPX_MPI_H */
