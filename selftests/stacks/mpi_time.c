// SPDX-License-Identifier: GPL-2.0
/*
 * mpi_time alltoall|allreduce BYTES ROUNDS: prints the microseconds of an all-to-all with
 * BYTES for each pair, or of a sum of BYTES.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	int rank, ranks, bytes, rounds;
	double start = 0, took, longest;
	char *out, *in;
	bool reduces;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (argc != 4)
		MPI_Abort(MPI_COMM_WORLD, 2);
	reduces = !strcmp(argv[1], "allreduce");
	bytes = atoi(argv[2]);
	rounds = atoi(argv[3]);
	out = calloc(ranks, bytes);
	in = calloc(ranks, bytes);

	/* The first round makes the connections and registers the memory. */
	for (int round = -1; round < rounds; round++) {
		if (!round) {
			MPI_Barrier(MPI_COMM_WORLD);
			start = MPI_Wtime();
		}
		if (reduces)
			MPI_Allreduce(out, in, bytes / (int)sizeof(long), MPI_LONG, MPI_SUM,
				      MPI_COMM_WORLD);
		else
			MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
	}
	took = (MPI_Wtime() - start) / rounds;

	MPI_Reduce(&took, &longest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
	if (!rank)
		printf("%.3f\n", longest * 1e6);
	free(out);
	free(in);
	return MPI_Finalize();
}
