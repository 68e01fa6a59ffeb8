/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Open MPI, loaded only under mpirun. Its handles are pointers, which the library's
 * soname promises, so building needs none of its files.
 */
#ifndef SPX_RANKS_OPENMPI_H
#define SPX_RANKS_OPENMPI_H

#include "tools/lib/base/error.h"

/* Room for an MPI_Status */
struct mpi_status {
	size_t opaque[8];
};

/* The functions never fail: MPI ends all ranks instead. */
struct openmpi {
	void *comm_world;
	void *byte;

	int (*init)(int *argc, char ***argv);
	int (*finalize)(void);
	int (*comm_rank)(void *comm, int *rank);
	int (*comm_size)(void *comm, int *size);
	int (*isend)(const void *items, int count, void *type, int to, int tag, void *comm,
		     void **request);
	int (*irecv)(void *items, int count, void *type, int from, int tag, void *comm,
		     void **request);
	int (*iprobe)(int from, int tag, void *comm, int *found, struct mpi_status *status);
	int (*get_count)(const struct mpi_status *status, void *type, int *count);
	int (*test)(void **request, int *done, struct mpi_status *status);
};

bool openmpi_load(struct openmpi *mpi, GError **error);

#endif /* SPX_RANKS_OPENMPI_H */
