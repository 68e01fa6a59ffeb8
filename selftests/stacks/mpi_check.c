// SPDX-License-Identifier: GPL-2.0
/* An all-reduce and an all-to-all, whose every word each rank checks. */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>

#define MAX_WORDS 32768

static int rank, ranks;

/* What rank @from gives to rank @to. No two are alike, and no byte stays constant. */
static uint64_t word(int from, int to, int index, int words)
{
	return ((((uint64_t)words * ranks + from) * ranks + to) * MAX_WORDS + index) *
	       0x9e3779b97f4a7c15;
}

static void expect(const char *what, int index, uint64_t actual, uint64_t expected)
{
	if (actual == expected)
		return;
	fprintf(stderr, "rank %d: word %d of the %s is %#" PRIx64 ", expected %#" PRIx64 "\n",
		rank, index, what, actual, expected);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void all_reduce(uint64_t *out, uint64_t *in, int words)
{
	for (int i = 0; i < words; i++)
		out[i] = word(rank, 0, i, words);

	MPI_Allreduce(out, in, words, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);

	for (int i = 0; i < words; i++) {
		uint64_t sum = 0;

		for (int from = 0; from < ranks; from++)
			sum += word(from, 0, i, words);
		expect("all-reduce", i, in[i], sum);
	}
}

static void all_to_all(uint64_t *out, uint64_t *in, int words)
{
	for (int i = 0; i < ranks * words; i++)
		out[i] = word(rank, i / words, i % words, words);

	MPI_Alltoall(out, words, MPI_UINT64_T, in, words, MPI_UINT64_T, MPI_COMM_WORLD);

	for (int i = 0; i < ranks * words; i++)
		expect("all-to-all", i, in[i], word(i / words, rank, i % words, words));
}

static int count_hosts(void)
{
	int local_rank, first, hosts;
	MPI_Comm host;

	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
	MPI_Comm_rank(host, &local_rank);
	MPI_Comm_free(&host);
	first = !local_rank;
	MPI_Allreduce(&first, &hosts, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	return hosts;
}

int main(int argc, char **argv)
{
	uint64_t *out, *in;
	int hosts;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Alloc_mem(sizeof(*out) * MAX_WORDS * ranks, MPI_INFO_NULL, &out);
	MPI_Alloc_mem(sizeof(*in) * MAX_WORDS * ranks, MPI_INFO_NULL, &in);

	/* From inline messages, through copied ones, to rendezvous. */
	for (int words = 1; words <= MAX_WORDS; words *= 32) {
		all_reduce(out, in, words);
		all_to_all(out, in, words);
	}

	hosts = count_hosts();
	if (!rank)
		printf("%d ranks on %d hosts agree\n", ranks, hosts);

	MPI_Free_mem(out);
	MPI_Free_mem(in);
	MPI_Finalize();
	return 0;
}
