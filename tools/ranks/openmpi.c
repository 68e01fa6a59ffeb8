// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>

#include "tools/ranks/openmpi.h"

/* Of every release from 3.0 to 5.0 */
#define SONAME			"libmpi.so.40"
#define FIND(field, symbol)	(mpi->field = dlsym(library, symbol))

/* The library is never unloaded. Its plug-ins need its symbols to be global. */
bool openmpi_load(struct openmpi *mpi, GError **error)
{
	void *library = dlopen(SONAME, RTLD_LAZY | RTLD_GLOBAL);

	if (library && FIND(comm_world, "ompi_mpi_comm_world") && FIND(byte, "ompi_mpi_byte") &&
	    FIND(init, "MPI_Init") && FIND(finalize, "MPI_Finalize") &&
	    FIND(comm_rank, "MPI_Comm_rank") && FIND(comm_size, "MPI_Comm_size") &&
	    FIND(isend, "MPI_Isend") && FIND(irecv, "MPI_Irecv") && FIND(iprobe, "MPI_Iprobe") &&
	    FIND(get_count, "MPI_Get_count") && FIND(test, "MPI_Test"))
		return true;
	return fail_code(error, ENOPKG,
			 "cannot load Open MPI (%s); install libopenmpi3, or run without mpirun",
			 dlerror());
}
